// Converting a model to float16, with its inputs and outputs.
#include <algorithm>
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;
constexpr auto single = dg::ElementType::Float;
constexpr auto half = dg::ElementType::Float16;

struct ToFloat16 {
  using needs = dg::Needs<dg::ChangesMeaning>;

  void operator()(dg::Rewriter<needs>& rw) const {
    const auto is_single = [](dg::Value value) { return value && value.element_type() == single; };
    const auto cast = [&](dg::Value value, dg::ElementType to) { return rw.add(dg::op::Cast, {value}, {{"to", to}}); };

    // Each operator computes in float16, between casts.
    for (const dg::Node node : rw.nodes({dg::op::Add, dg::op::Mul, dg::op::MatMul, dg::op::Conv, dg::op::Relu})) {
      if (!is_single(node.output())) continue;
      dg::Values inputs = node.inputs();
      for (dg::Value& input : inputs) input = is_single(input) ? cast(input, half) : input;
      rw.replace(node.output(), cast(rw.add_like(node, inputs).output(), single));
    }
    for (const dg::Value input : rw.graph().inputs()) {
      if (!is_single(input)) continue;
      const auto restore = [&](dg::Value given) { return cast(given, single); };
      rw.editor().retype_input(input, dg::Type::tensor(half, input.shape()), restore);
    }
    for (const dg::Value output : rw.graph().outputs()) {
      if (is_single(output)) rw.editor().set_output(output.name(), cast(output, half));
    }
    rw.run(dg::passes::Optimize{});  // converts the weights, and drops the casts that cancel
  }
};

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18]>
  layer (float[batch, 2] x) => (float[batch, 2] y) <float[2, 2] w = {1, 2, 3, -4}> {
    product = MatMul(x, w)
    y = Relu(product)
  })";

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(model);
  dg::Pipeline{ToFloat16{}}.run(program);
  std::cout << dg::to_text(program);

  const dg::Tensor y = dg::run(program, {dg::Tensor::from_doubles(half, {1, 2}, std::array{1.0, 1.0})})[0].tensor();
  return program.node_count() == 2 && y.type() == half && y.to_doubles() == std::vector<double>{4, 0} ? 0 : 1;
}
