// A fast path for a batch of 1, with a fallback for every other batch.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

// The mean over a batch of one sample is that sample.
struct SkipMeanOfOne {
  using needs = dg::Needs<>;

  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node mean : rw.nodes(dg::op::ReduceMean)) {
      const dg::Value x = mean.input(0);
      const dg::Ints* axes = mean.ints_attribute("axes");
      if (axes == nullptr || *axes != dg::Ints{0} || mean.int_attribute("keepdims", 1) != 0) continue;
      const auto fast = [&] { return rw.squeeze(x, {0}); };  // here the rewriter knows that the batch is 1
      const auto general = [&] { return rw.add_like(mean, mean.inputs()).output(); };
      rw.replace(mean.output(), rw.cond(x.shape()[0] == 1, fast, general));
    }
  }
};

constexpr const char* model = R"(
  <ir_version: 8, opset_import: ["": 17]>
  average (float[batch, 2] x) => (float[2] y) { y = ReduceMean<axes = [0], keepdims = 0>(x) })";

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(model);
  dg::Pipeline{SkipMeanOfOne{}}.run(program);
  std::cout << dg::to_text(program);

  const auto mean_of = [&](const dg::Tensor& x) { return dg::run(program, {x})[0].tensor().to_doubles(); };
  const bool branches = program.value("y").producer().op() == dg::op::If && program.guards().empty();
  const bool one = mean_of(dg::Tensor::of<float>({1, 2}, {1, 2})) == std::vector<double>{1, 2};
  const bool two = mean_of(dg::Tensor::of<float>({2, 2}, {1, 2, 3, 4})) == std::vector<double>{2, 3};
  return branches && one && two ? 0 : 1;
}
