// The padding is a formula, and `shape_value` makes the nodes that compute it at run time.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

dg::Value pairs(dg::BasicBuilder& builder, dg::Value x) {
  const dg::Shape& shape = x.shape();
  const dg::Value even = builder.add(dg::op::Pad, {x, builder.shape_value({0, 0, 0, 0, shape[1] % 2, 0})});
  return builder.reshape(even, {shape[0], dg::ceil_div(shape[1], 2), 2 * shape[2]});
}

int main() {
  dg::Builder<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>> builder(
      {{"x", dg::ElementType::Float, {"batch", "seq", 8}}});
  builder.output("y", pairs(builder, builder.input("x")));
  const auto program = builder.finish();
  const dg::Tensor y = dg::run(program, {dg::Tensor(dg::ElementType::Float, {3, 5, 8})})[0].tensor();
  return y.sizes() == dg::Ints{3, 3, 16} ? 0 : 1;
}
