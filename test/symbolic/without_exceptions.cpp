// Compiled without exceptions and RTTI. It succeeds by way of the error handler.
#include <cstdlib>
#include <string_view>

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/impl/facts.hpp"
#include "dimguard/symbolic/to_c.hpp"

namespace dg = dimguard;

int main() {  // NOLINT(bugprone-exception-escape): there are none
  dg::detail::SymbolTable symbols;
  dg::detail::Facts facts(symbols);
  const dg::Dim n = symbols.input("n");
  // The prover overflows here, and that is no error.
  if (!facts.assume(n == 4) || is_given_up(facts.simplify(n * INT64_MAX))) return 1;

  dg::set_error_handler([](const dg::Error& error) {
    std::_Exit(std::string_view(error.what()).ends_with("a size does not fit in 64 bits") ? 0 : 2);
  });
  parse_dim(symbols, "n + 99999999999999999999");
  return 3;
}
