// The evaluator against ONNX Runtime, with all its optimizations, on one thread. The two take turns within each
// iteration and are timed by CPU time, so the ratio holds on a busy machine.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "dimguard/backend/onnxruntime.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/onnx/impl/model_file.hpp"

namespace dg = dimguard;

namespace {

// In both models, all inputs but the first become weights.
constexpr std::string_view bert_layer = R"(<ir_version: 10, opset_import: ["": 18]>
layer (float[1, 128, 768] x, float[1, 1, 1, 128] mask, float[768, 768] wq, float[768] bq, float[768, 768] wk,
       float[768] bk, float[768, 768] wv, float[768] bv, float[768, 768] wo, float[768] bo, float[768] scale1,
       float[768] shift1, float[768, 3072] w1, float[3072] b1, float[3072, 768] w2, float[768] b2, float[768] scale2,
       float[768] shift2) => (float[1, 128, 768] y)
  <int64[4] heads = {0, 0, 12, 64}, int64[3] merged = {0, 0, 768}, float eight = {8}, float root2 = {1.4142135},
   float one = {1}, float half = {0.5}> {
  q0 = MatMul(x, wq)  q1 = Add(q0, bq)  q2 = Reshape(q1, heads)  q = Transpose<perm = [0, 2, 1, 3]>(q2)
  k0 = MatMul(x, wk)  k1 = Add(k0, bk)  k2 = Reshape(k1, heads)  k = Transpose<perm = [0, 2, 3, 1]>(k2)
  v0 = MatMul(x, wv)  v1 = Add(v0, bv)  v2 = Reshape(v1, heads)  v = Transpose<perm = [0, 2, 1, 3]>(v2)
  s0 = MatMul(q, k)  s1 = Div(s0, eight)  s2 = Add(s1, mask)  s = Softmax<axis = -1>(s2)
  a0 = MatMul(s, v)  a1 = Transpose<perm = [0, 2, 1, 3]>(a0)  a = Reshape(a1, merged)
  o0 = MatMul(a, wo)  o1 = Add(o0, bo)  o2 = Add(o1, x)  o = LayerNormalization(o2, scale1, shift1)
  h0 = MatMul(o, w1)  h = Add(h0, b1)
  g0 = Div(h, root2)  g1 = Erf(g0)  g2 = Add(g1, one)  g3 = Mul(h, g2)  g = Mul(g3, half)
  f0 = MatMul(g, w2)  f1 = Add(f0, b2)  f2 = Add(f1, o)  y = LayerNormalization(f2, scale2, shift2)
})";

constexpr std::string_view resnet_basic_block = R"(<ir_version: 10, opset_import: ["": 18]>
block (float[1, 64, 56, 56] x, float[64, 64, 3, 3] w1, float[64] b1, float[64, 64, 3, 3] w2, float[64] b2)
    => (float[1, 64, 56, 56] y) {
  c1 = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)  r1 = Relu(c1)
  c2 = Conv<pads = [1, 1, 1, 1]>(r1, w2, b2)  sum = Add(c2, x)  y = Relu(sum)
})";

constexpr std::string_view resnet_bottleneck = R"(<ir_version: 10, opset_import: ["": 18]>
block (float[1, 512, 28, 28] x, float[128, 512, 1, 1] w1, float[128] b1, float[128, 128, 3, 3] w2, float[128] b2,
       float[512, 128, 1, 1] w3, float[512] b3) => (float[1, 512, 28, 28] y) {
  c1 = Conv(x, w1, b1)  r1 = Relu(c1)
  c2 = Conv<pads = [1, 1, 1, 1]>(r1, w2, b2)  r2 = Relu(c2)
  c3 = Conv(r2, w3, b3)  sum = Add(c3, x)  y = Relu(sum)
})";

dg::Tensor random_tensor(const dg::detail::ValueData& input, float deviation, std::mt19937& random) {
  dg::Ints sizes;
  for (const auto& dim : input.declared->shape.value()) sizes.push_back(dim.value.value());
  dg::Tensor tensor(dg::ElementType::Float, sizes);
  std::normal_distribution<float> normal(0, deviation);
  for (float& element : tensor.mutable_data<float>()) element = normal(random);
  return tensor;
}

double cpu_milliseconds(const dg::Runner& runner, const dg::Inputs& inputs) {
  const std::clock_t start = std::clock();
  benchmark::DoNotOptimize(runner(inputs));
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void against_onnxruntime(benchmark::State& state, std::string_view text) {
  std::vector<dg::Finding> findings;
  dg::detail::Model model = dg::detail::parse_model(text, findings);
  std::mt19937 random(1);
  std::vector<dg::detail::ValueData*>& declared = model.main->inputs;
  for (; declared.size() > 1; declared.pop_back()) {
    dg::detail::ValueData& weight = *declared.back();
    weight.is_input = false;
    weight.initializer = std::make_shared<dg::Tensor>(random_tensor(weight, 0.05F, random));
    dg::detail::add_initializer(*model.main, weight);
  }
  const dg::Inputs inputs{random_tensor(*declared[0], 1, random)};
  const dg::Runner ours = dg::AnyBackend().prepare(dg::ModelView(model));
  const dg::Runner theirs = dg::AnyBackend(dg::OnnxRuntime{.optimize = true}).prepare(dg::ModelView(model));
  const std::vector<double> got = ours(inputs)[0].tensor().to_doubles();
  const std::vector<double> expected = theirs(inputs)[0].tensor().to_doubles();
  if (!std::equal(got.begin(), got.end(), expected.begin(), expected.end(),
                  [](double a, double b) { return std::fabs(a - b) < 1e-3; })) {
    return state.SkipWithError("the results differ");
  }
  std::vector<double> our_times;
  std::vector<double> their_times;
  for ([[maybe_unused]] auto iteration : state) {
    our_times.push_back(cpu_milliseconds(ours, inputs));
    their_times.push_back(cpu_milliseconds(theirs, inputs));
  }
  state.counters["evaluator_ms"] = median(our_times);
  state.counters["onnxruntime_ms"] = median(their_times);
  state.counters["ratio"] = median(our_times) / median(their_times);
}

}  // namespace

BENCHMARK_CAPTURE(against_onnxruntime, bert_layer, bert_layer)->Iterations(25)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(against_onnxruntime, resnet_basic_block, resnet_basic_block)
    ->Iterations(25)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(against_onnxruntime, resnet_bottleneck, resnet_bottleneck)
    ->Iterations(25)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_MAIN();
