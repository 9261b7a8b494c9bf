// A traced function branches in the graph with `cond`, and each branch knows its case.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

int main() {
  const auto last_or_sum = [](auto x) {
    const auto rows = x.template size<0>();
    return dg::cond(rows >= 1, [&] { return dg::slice<0>(x, -1); }, [&] { return dg::sum<0>(x); });
  };
  const auto program = dg::trace<dg::Oblivious>(last_or_sum, dg::input<float, dg::Dynamic<"rows">>("x"));

  const auto result = [&](const dg::Tensor& x) { return dg::run(program, {x})[0].tensor().to_doubles(); };
  const bool last = result(dg::Tensor::of<float>({3}, {1, 2, 3})) == std::vector<double>{3};
  const bool zero = result(dg::Tensor(dg::ElementType::Float, {0})) == std::vector<double>{0};
  return last && zero && program.proven(program.graph().outputs()[0].shape()[0] == 1) ? 0 : 1;
}
