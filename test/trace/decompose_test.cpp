#include "dimguard/passes/decompose.hpp"

#include <cmath>

#include "dimguard/program/run.hpp"
#include "programs.hpp"

namespace {

namespace passes = dg::passes;

/// Runs the program with `n` for each symbolic size, on inputs that depend only on their shapes.
dg::Data outputs_at(const dg::AnyProgram& program, std::int64_t n) {
  std::vector<dg::Tensor> inputs;
  double angle = 0;
  for (const dg::Value input : program.graph().inputs()) {
    dg::Ints sizes;
    for (const dg::Dim size : input.shape()) sizes.push_back(dg::constant(size) ? dg::constant(size).value() : n);
    std::vector<double> elements(dg::Tensor(input.element_type(), sizes).count());
    for (double& element : elements) element = 2 * std::sin(angle += 1.3);
    inputs.push_back(dg::Tensor::from_doubles(input.element_type(), sizes, elements));
  }
  return dg::run(program, inputs);
}

void check_same_results(const dg::AnyProgram& original, const dg::AnyProgram& changed) {
  for (const std::int64_t n : {0, 1, 3}) {
    const dg::Data wanted = outputs_at(original, n);
    const dg::Data got = outputs_at(changed, n);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      REQUIRE(got[i].tensor().sizes() == wanted[i].tensor().sizes());
      for (std::size_t at = 0; at < wanted[i].tensor().count(); ++at) {
        REQUIRE(got[i].tensor().double_at(at) == doctest::Approx(wanted[i].tensor().double_at(at)).epsilon(1e-4));
      }
    }
  }
}

struct ReluByMax {
  using needs = dg::Needs<>;
  static constexpr dg::Op decomposes = dg::op::Relu;
  dg::Value operator()(dg::Rewriter<needs>& rw, dg::Node node) const {
    return rw.add(dg::op::Max, {node.input(0), rw.scalar(dg::ElementType::Float, 0)});
  }
};

struct SumOfOne {
  using needs = dg::Needs<dg::Examples>;
  static constexpr dg::Op decomposes = dg::op::ReduceSum;
  dg::Values operator()(dg::Rewriter<needs>& rw, dg::Node node) const {
    return rw.guard(node.input(0).shape() == node.output().shape()) ? dg::Values{node.input(0)} : dg::Values{};
  }
};

struct Sample {
  int opset;
  const char* graph;
};

}  // namespace

TEST_CASE("each built-in decomposition keeps the results") {
  // clang-format off
  const Sample samples[] = {
      {24, "g (float[n, 3] x) => (y) { a = Selu(x) b = Celu<alpha=2.0>(a) c = Swish<alpha=0.5>(b) d = Softsign(c) y = ThresholdedRelu<alpha=0.2>(d) }"},
      {18, "g (float[n, 3] x, float[3] w) => (y) { y = PRelu(x, w) }"},
      {18, "g (float[n, 3] x) => (y) <float low = {-1}> { y = Clip(x, low) }"},
      {13, "g (float[n, 3] x) => (y) { a = ReduceL1<axes=[-1]>(x) b = ReduceLogSum<axes=[1], keepdims=0>(a) y = ReduceSumSquare(b) }"},
      {18, "g (float[n, 2, 3, 2] x) => (y) { y = GlobalAveragePool(x) }"},
      {11, "g (float[n, 2, 3] x) => (y) { y = LogSoftmax(x) }"},
      {18, "g (float[3, n] x, float[2, 3] w, float[2] b) => (y) { y = Gemm<transA=1, transB=1, alpha=2.0, beta=0.5>(x, w, b) }"},
      {18, "g (float[n, 2, 3] x, float[2, 3] w) => (y, m, d) { y, m, d = LayerNormalization<axis=-2>(x, w) }"},
      {18, "g (float[n, 2, 3] x, float[2] w, float[2] b) => (y) { y = InstanceNormalization(x, w, b) }"},
      {23, "g (float[2, 3, 8] q, float[2, 3, 4] k, float[2, 1, n, 4] p) => (y, a, b) { y, a, b = Attention<q_num_heads=2, kv_num_heads=1, is_causal=1, softcap=2.0>(q, k, k, , p, p) }"},
      {23, "g (float[1, 2, n, 4] x, float[1, n, 2] c, float[1, n, 2] s) => (y) { y = RotaryEmbedding(x, c, s) }"},
      {23, "g (float[n, 2, 12] x, float[3, 2] c, float[3, 2] s) => (y) <int64[1, 2] at = {2, 0}> { y = RotaryEmbedding<interleaved=1, num_heads=2, rotary_embedding_dim=4>(x, c, s, at) }"},
  };
  // clang-format on
  for (const Sample& sample : samples) {
    INFO(std::string(sample.graph));
    const auto original = programs::make(sample.graph, {}, sample.opset);
    auto program = dg::clone(original);
    dg::Pipeline{passes::DecomposeAll{}}.run(program);
    for (const dg::Node old : original.graph().nodes()) {
      for (const dg::Node node : program.graph().nodes()) CHECK(node.op_type() != old.op_type());
    }
    check_same_results(original, program);
  }
}

TEST_CASE("the levels decompose nothing, what the target lacks, or all") {
  const auto operators_after = [](passes::Decompose pass) {
    auto program = programs::make("g (float[n] x) => (y) { a = Mish(x) y = Reciprocal(a) }", {}, 23);
    dg::Pipeline{pass}.run(program);
    return programs::operators(program);
  };
  CHECK(operators_after({passes::Decomposition::None, 17}) == "Mish Reciprocal");
  CHECK(operators_after({}) == "Mish Reciprocal");
  CHECK(operators_after({.opset = 18}) == "Mish Reciprocal");
  CHECK(operators_after({.opset = 17}) == "Softplus Tanh Mul Reciprocal");
  CHECK(operators_after({passes::Decomposition::All}).ends_with("Add Tanh Mul Div"));

  auto program = programs::make("g (int32[n] x) => (y) { y = BitwiseNot(x) }");
  dg::Pipeline{passes::Decompose{.opset = 17}}.run(program);
  REQUIRE(program.findings().size() == 1);
  CHECK(program.findings()[0].rule == "not-decomposed");
}

TEST_CASE("own entries see what the built-in ones make, and their needs are the table's") {
  const auto table = passes::Decompose{passes::Decomposition::All}.with(ReluByMax{}, SumOfOne{});
  static_assert(dg::Admits<programs::Backed, decltype(table)> && !dg::Admits<programs::Oblivious, decltype(table)>);
  static_assert(dg::Admits<programs::Oblivious, decltype(passes::Decompose{}.with(ReluByMax{}))>);

  auto program = programs::make<programs::Backed>("g (float[n] x) => (y) { a = ReduceL1(x) y = HardSigmoid(a) }",
                                                  {.dimensions = {{.name = "n", .example = 1}}});
  table.run(program);
  CHECK(programs::operators(program) == "Abs Mul Add Max Min");
  REQUIRE(program.guards().size() == 1);
  CHECK(program.guards()[0].pass == "decompose-SumOfOne");
}

TEST_CASE("a model saved at another opset means the same") {
  // clang-format off
  const Sample samples[] = {
      {9, "g (float[n, 4] x) => (y, i) { a = Slice<starts=[1], ends=[9], axes=[1]>(x) b = Pad<pads=[0, 1, 0, 0], value=0.5>(a) c = Clip<min=-1.0>(b) y, i = TopK<k=2>(c) }"},
      {11, "g (float[n, 4] x) => (y, z) { a = Softmax(x) b = Unsqueeze<axes=[0]>(a) c = Squeeze<axes=[0]>(b) d, y = Split<axis=1, split=[1, 3]>(c) e = Dropout<ratio=0.3>(d) z = ReduceSum<axes=[1]>(e) }"},
      {13, "g (float[n, 4] x) => (y, z) { a, y = Split<axis=1>(x) z = ReduceMax<axes=[1]>(a) }"},
      {21, "g (float[n, 5] x) => (y, z) <int64[1] axes = {1}> { a, b = Split<axis=1, num_outputs=2>(x) y = ReduceMean(a, axes) z = Cast<to=11, saturate=1>(b) }"},
      {16, "g (float[1, 1, 3, 3] x, float[1, 2, 2, 2] at) => (y) { y = GridSample<mode=\"bicubic\">(x, at) }"},
      {20, "g (float[2, 3, 4, 1] x) => (y) { y = DFT(x) }"},
      {17, "g (float[2, 3, 4, 1] x) => (y) { y = DFT(x) }"},
  };
  // clang-format on
  for (const Sample& sample : samples) {
    const auto original = programs::make(sample.graph, {}, sample.opset);
    for (int opset = 17; opset <= 23; ++opset) {
      INFO(std::string(sample.graph), " at ", opset);
      const auto converted = dg::from_bytes<programs::Oblivious>(dg::to_bytes(original, {.opset = opset}));
      CHECK(converted.opset() == opset);
      CHECK(converted.findings().empty());
      check_same_results(original, converted);
    }
  }
}

TEST_CASE("what another opset can't say exactly is refused") {
  const auto error = [](const Sample& sample) {
    return programs::message_of<dg::ModelError>(
        [&] { dg::to_bytes(programs::make(sample.graph, {}, sample.opset), {.opset = 17}); });
  };
  using programs::contains;
  CHECK(contains(error({20, "g (float[n] x) => (y) { y = Gelu(x) }"}), "Decompose{.opset = 17}"));
  CHECK(contains(error({18, "g (float[n] x, int64[1] a) => (y) { y = ReduceMax(x, a) }"}), "is computed"));
  CHECK(contains(error({18, "g (float[n] x) => (y, z) { y, z = Split<num_outputs=2>(x) }"}), "may be unequal"));
  CHECK(contains(error({11, "g (float[n, 2, 2] x) => (y) { y = Softmax(x) }"}), "several axes"));
  CHECK(contains(error({22, "g (bfloat16[n] x) => (y) { y = Sin(x) }"}), "bfloat16"));
  CHECK(contains(error({19, "g (float[1, 1, n] x) => (y) { y = AveragePool<kernel_shape=[2], dilations=[2]>(x) }"}),
                 "dilations"));
  CHECK(contains(
      error({22, "g (float[1, 1, 2] x) => (y) { y = MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>(x) }"}),
      "last window"));
  CHECK_THROWS_AS(dg::to_bytes(programs::make("g (float[n] x) => (y) { y = Abs(x) }"), {.opset = 13}), dg::UsageError);
}
