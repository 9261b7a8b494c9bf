#include "dimguard/passes/decompose.hpp"

#include "same_results.hpp"

namespace {

namespace passes = dg::passes;

using programs::check_same_results;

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
