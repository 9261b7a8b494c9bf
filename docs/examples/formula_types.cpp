// Under PerDimension a tensor's type has the formula of each size, and the compiler checks them.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

int main() {
  auto append = [](auto cache, auto x) {
    auto all = dg::cat<0>(cache, x);
    static_assert(dg::formula_of<decltype(all), 0> == "past + seq");
    static_assert(std::is_same_v<decltype(all), decltype(dg::cat<0>(x, cache))>);
    auto pairs = dg::reshape(all, dg::shape(dg::rest, dg::fixed<2>));
    static_assert(dg::formula_of<decltype(pairs), 0> == "4 * past + 4 * seq");
    // dg::reshape(x, dg::shape(dg::fixed<1>, dg::fixed<8>));  does not compile: it would fix seq
    return pairs;
  };
  auto program = dg::trace<dg::PerDimension<dg::Oblivious>>(  // the axes come from the inputs
      append, dg::input<float, dg::Dynamic<"past">, dg::Static<8>>("cache"),
      dg::input<float, dg::Dynamic<"seq">, dg::Static<8>>("x"));

  const dg::Value pairs = program.value("output");
  std::cout << dg::to_string(pairs.type()) << '\n';
  return program.proven(pairs.shape()[0] == 4 * (program.dim("past") + program.dim("seq"))) ? 0 : 1;
}
