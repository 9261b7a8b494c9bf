// Running a model, with a kernel for an operator of your own.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

void twice(dg::KernelContext& context) {
  const dg::Tensor& x = context.input(0);
  if (x.type() != dg::ElementType::Float) context.fail("expected float, not ", x.type());
  dg::Tensor y = context.allocate(x.type(), x.sizes());
  for (std::size_t i = 0; i < x.count(); ++i) y.mutable_data<float>()[i] = 2 * x.data<float>()[i];
  context.set_output(0, y);
}

int main() {
  const auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Auto>>(R"(
    <ir_version: 10, opset_import: ["": 18, "org.example": 1]>
    thrice (float[n] x) => (float[n] y) {
      doubled = org.example.Twice(x)
      y = Add(doubled, x)
    })");
  dg::RunOptions options;
  options.kernels.add("org.example", "Twice", twice);

  const dg::Data outputs = dg::run(program, {{"x", dg::Tensor::of<float>({2}, {1, 5})}}, options);
  const auto y = outputs[0].tensor().data<float>();
  std::cout << y[0] << ' ' << y[1] << '\n';  // 3 15
  return y[0] == 3 && y[1] == 15 ? 0 : 1;
}
