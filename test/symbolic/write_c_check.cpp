// Writes a C program that fails unless each formula, as `to_c` prints it, has the value that `evaluate` gives.
#include <iostream>

#include "dimguard/symbolic/to_c.hpp"

namespace dg = dimguard;

int main() try {
  dg::detail::SymbolTable table;
  const dg::Dim a = table.input("int", {});
  const dg::Dim b = table.input("batch size", {});
  const dg::Dim n = table.input("dg_mod");
  const dg::Cond odd = (a < b && n != 2) || a == 3;
  const dg::Dims formulas = {floor_div(a, b),
                             a % b,
                             ceil_div(a, b),
                             trunc_div(a, b),
                             floor_div(a - 1, 3) - a % 3,
                             floor_div(n, n * n + 1) + n % 3,
                             floor_div(7, n) + 7 % n,
                             -a * (b - n),
                             a - (b - 2) * -3,
                             min(min(a, b), n) + 1,
                             max(a - 1, 0),
                             broadcast(a, b),
                             select(odd, a, -5),
                             select(a < b, 2000000000, 1) * select(n < b, 2000000000, 3),
                             select(a < b, 1, 0) * 2000000000 + select(odd, 1, 0) * 2000000000,
                             select(odd, INT64_MIN, INT64_MAX)};
  constexpr std::int64_t values[] = {-7, -1, 0, 1, 3};

  std::cout << dg::c_prelude() << "#include <stdio.h>\nstatic int check(";
  for (const dg::Dim symbol : {a, b, n}) std::cout << "int64_t " << to_c(symbol) << ", ";
  std::cout << "const int64_t* right) {\n  const int64_t got[] = {" << to_c(odd);
  for (const dg::Dim formula : formulas) std::cout << ",\n    " << to_c(formula);
  std::cout << "};\n  for (unsigned i = 0; i < sizeof got / sizeof *got; ++i)\n"
               "    if (got[i] != right[i]) return printf(\"formula %u is wrong\\n\", i);\n"
               "  return 0;\n}\nint main(void) {\n";
  for (const std::int64_t x : values) {
    for (const std::int64_t y : values) {
      for (const std::int64_t z : {0, 1, 2}) {
        const std::vector<dg::NamedSize> sizes{{"int", x}, {"batch size", y}, {"dg_mod", z}};
        std::cout << "  if (check(" << x << ", " << y << ", " << z << ", (const int64_t[]){" << *evaluate(odd, sizes);
        for (const dg::Dim formula : formulas) std::cout << ", " << dg::to_c(evaluate(formula, sizes).value());
        std::cout << "})) return 1;\n";
      }
    }
  }
  // Each of these must be a variable of its own.
  for (const char* name :
       {"", "1", "a.b", "a_b", "a_2eb", "dg_name_a_2eb", "é", "NULL", "INT64_MAX", "int64_t", "_Bool"})
    std::cout << "  int64_t " << dg::c_identifier(name) << " = 0; (void)" << dg::c_identifier(name) << ";\n";
  std::cout << "  return 0;\n}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
