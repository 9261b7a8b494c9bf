// Checking a pass on other inputs than its example.
#include <cmath>
#include <dimguard/dimguard.hpp>
#include <dimguard/matrix/matrix.hpp>
#include <dimguard/matrix/traced.hpp>
#include <iostream>

namespace dg = dimguard;

struct AbsToRelu {  // right only for positive numbers
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Abs)) rw.replace(node.output(), rw.add(dg::op::Relu, {node.input(0)}));
  }
};

dg::Data floats(const std::vector<float>& numbers) { return {dg::Tensor::of<float>({std::ssize(numbers)}, numbers)}; }

dg::Data magnitudes(const dg::Data& inputs) {
  std::vector<float> result;
  for (const float number : inputs[0].tensor().data<float>()) result.push_back(std::abs(number));
  return floats(result);
}

int main() {
  const dg::CaseData data{.examples = {floats({1, 2})}, .validation = {floats({1, -2, 3})}, .expected = magnitudes};
  const auto function = [](const auto& x) { return dg::abs(x); };
  const dg::MatrixCase abs = dg::traced_case("abs", data, function, dg::input<float, dg::Dynamic<"n">>("x"));

  const auto cells = dg::run_matrix({abs}, {.hints = {dg::Hint::Dynamic}}, AbsToRelu{});
  std::cout << dg::format_matrix(cells, dg::MatrixFormat::Table);
  return cells[0].step == dg::MatrixStep::Difference ? 0 : 1;
}
