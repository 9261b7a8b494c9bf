// test/peer/check_opsets.py has a sample of every change between opsets, and runs them in ONNX Runtime.
#include "dimguard/convert/opset.hpp"

#include "dimguard/passes/decompose.hpp"
#include "dimguard/pipeline.hpp"
#include "dimguard/program/opset.hpp"
#include "same_results.hpp"

namespace {

struct OpsetSample {
  int opset;
  const char* graph;
};

auto at_opset(const OpsetSample& sample, int opset) {
  return dg::convert_opset(programs::make(sample.graph, {}, sample.opset), opset);
}

std::int64_t ir_version_of(const dg::AnyProgram& program) { return dg::detail::state_of(program).model.ir_version; }

}  // namespace

TEST_CASE("a model saved at another opset means the same") {
  // clang-format off
  const OpsetSample samples[] = {
      {9, "g (float[n, 4] x) => (y, i) { a = Slice<starts=[1], ends=[9], axes=[1]>(x) b = Pad<pads=[0, 1, 0, 0], value=0.5>(a) c = Clip<min=-1.0>(b) y, i = TopK<k=2>(c) }"},
      {11, "g (float[n, 4] x) => (y, z) { a = Softmax(x) b = Unsqueeze<axes=[0]>(a) c = Squeeze<axes=[0]>(b) d, y = Split<axis=1, split=[1, 3]>(c) e = Dropout<ratio=0.3>(d) z = ReduceSum<axes=[1]>(e) }"},
      {13, "g (float[n, 4] x) => (y, z) { a, y = Split<axis=1>(x) z = ReduceMax<axes=[1]>(a) }"},
      {21, "g (float[n, 5] x) => (y, z) <int64[1] axes = {1}> { a, b = Split<axis=1, num_outputs=2>(x) y = ReduceMean(a, axes) z = Cast<to=11, saturate=1>(b) }"},
      {16, "g (float[1, 1, 3, 3] x, float[1, 2, 2, 2] at) => (y) { y = GridSample<mode=\"bicubic\">(x, at) }"},
      {20, "g (float[2, 3, 4, 1] x) => (y) { y = DFT(x) }"},
      {17, "g (float[2, 3, 4, 1] x) => (y) { y = DFT(x) }"},
  };
  // clang-format on
  for (const OpsetSample& sample : samples) {
    const auto original = programs::make(sample.graph, {}, sample.opset);
    for (const int opset : {17, 18, 20, 23, dg::newest_opset}) {
      INFO(std::string(sample.graph), " at ", opset);
      const auto converted = dg::from_bytes<programs::Oblivious>(dg::to_bytes(original, {.opset = opset}));
      CHECK(converted.opset() == opset);
      CHECK(converted.findings().empty());
      programs::check_same_results(original, converted);
    }
  }
}

TEST_CASE("opsets: what the target can't spell in one node takes several") {
  // clang-format off
  const OpsetSample samples[] = {
      {11, "g (float[2, n, 3] x) => (y) { y = Softmax(x) }"},
      {7, "g (float[n, 1, 2, 2] x) => (y) { y = Upsample<scales=[1.0, 1.0, 2.0, 1.5]>(x) }"},
      {13, "g (float[n, 2, 3] x) => (y) { y = Softmax<axis=1>(x) }"},
      {14, "g (float[n, 4] x) => (y) { t = Transpose(x) s = Shape(t) y = Reshape<allowzero=1>(x, s) }"},
      {18, "g (float[n, 2] x) => (y, z) { y, z = Split<num_outputs=2>(x) }"},
      {14, "g (int8[n] x) => (y) { a = Relu(x) y = Add(a, x) }"},
      {14, "g (float[n, 3] x) => (y) { y = Trilu(x) }"},
      {23, "g (float[n, 3] x, float[3] w) => (y) { a = RMSNormalization(x, w) b = Gelu(a) y = LessOrEqual(b, x) }"},
      {14, "g (float[2, 3, 1] x, float[1, 2, 1] w, float[1, 2, 2] r) => (y, h) { y, h = RNN<hidden_size=2, layout=1>(x, w, r) }"},
      {15, "g (float[n, 2] x, double[2] s) => (y) { v = Abs(s) y = BatchNormalization(x, s, s, s, v) }"},
      {18, "g (float[n] x) => (y, z) { y = OptionalGetElement(x) z = OptionalHasElement(x) }"},
      {12, "g (float[n, 3, n] a, float[n, 3, 2] b) => (y) { y = Einsum<equation=\"iji,ijk->ki\">(a, b) }"},
      {20, "g (float[n, 2, 3, 2] x, float[n, 2, 3] theta) => (y) { s = Shape(x) at = AffineGrid(theta, s) y = GridSample(x, at) }"},
      {19, "g (float[n, 3] x) => (y) <int64[4] p = {0, 1, 0, 2}, int64[2] s = {2, 3}> { w = Pad<mode=\"wrap\">(x, p) y = CenterCropPad(w, s) }"},
      {17, "g (float[n, 9, 1] x, float[4] w) => (y) <int64 step = {2}> { s = STFT(x, step, w) y = DFT<inverse=1>(s) }"},
      {24, "g (float[2, 4, n] x, float[2, 2, n] u) => (y) <int64[2] at = {2, 1}> { y = TensorScatter(x, u, at) }"},
      {27, "g (float[n, 2, 2] x, float[2, 1, 4] w, float[2] b) => (y, z) { a, s = CausalConvWithState(x, w) y, z = CausalConvWithState<activation=\"silu\">(a, w, b, s) }"},
  };
  // clang-format on
  for (const OpsetSample& sample : samples) {
    for (const int opset : {11, 13, 23}) {
      INFO(std::string(sample.graph), " at ", opset);
      const auto converted = dg::from_bytes<programs::Oblivious>(dg::to_bytes(at_opset(sample, opset)));
      CHECK(converted.opset() == opset);
      CHECK(converted.findings().empty());
      programs::check_same_results(programs::make(sample.graph, {}, sample.opset), converted);
    }
  }
}

TEST_CASE("opsets: a range of sizes saves the nodes that empty tensors need") {
  const char* graph = "g (float[n, m, 4] x) => (y) { t = Transpose(x) s = Shape(t) y = Reshape<allowzero=1>(x, s) }";
  CHECK(programs::operators(at_opset({14, graph}, 13)) == "Transpose Shape Cast Cast Reshape Expand Reshape");
  const auto program = programs::make(graph, {.dimensions = {{.name = "*", .min = 1}}}, 14);
  const auto older = dg::convert_opset(program, 13);
  CHECK(programs::operators(older) == "Transpose Shape Reshape");
  CHECK(programs::contains(dg::to_text(older), "dimguard.ranges"));
}

TEST_CASE("opsets: a mask that may hide every key of a query is noted") {
  const auto older = at_opset({23, "g (float[1, 1, n, 4] q, bool[n, n] m) => (y) { y = Attention(q, q, q, m) }"}, 17);
  REQUIRE(older.findings().size() == 1);
  CHECK(older.findings()[0].rule == "masked-queries");
}

TEST_CASE("opsets: decomposing alone follows the specification, and says where ONNX Runtime does not") {
  const auto warning_for = [](const char* node) {
    auto program =
        programs::make(dg::detail::concat("g (float[1, 1, n, 4] q, float[1, 1, 3, 4] k, bool[n, n] m, float[n, n] b)",
                                          " => (y) { y = Attention", node, " }"),
                       {}, 23);
    dg::Pipeline{dg::passes::DecomposeAll{}}.run(program);
    REQUIRE_FALSE(programs::contains(programs::operators(program), "Attention"));
    return program.findings().empty() ? std::string() : program.findings()[0].message;
  };
  CHECK(warning_for("(q, q, q, b)").empty());
  CHECK(warning_for("<is_causal = 1>(q, q, q)").empty());
  CHECK(programs::contains(warning_for("(q, q, q, m)"), "all masked"));
  CHECK(programs::contains(warning_for("<softcap = 2.0>(q, q, q, b)"), "softcap"));
  CHECK(programs::contains(warning_for("<is_causal = 1>(q, k, k)"), "one query"));
}

TEST_CASE("opsets: the subgraph of an unknown operator keeps a name that hides an outer one") {
  const OpsetSample sample{11, R"(g (float[n] x) => (y) {
    y = local.Search<step = s (float[n] x) => (float[n] z) { z = ReduceSum<axes=[0]>(x) }>(x) })"};
  const auto newer = at_opset(sample, 13);
  CHECK(programs::contains(dg::to_text(newer), "s (float[n] x)"));
  CHECK_FALSE(programs::contains(dg::to_text(newer), "axes"));
}

TEST_CASE("opsets: an operator that ONNX Runtime lacks at the target is warned of, once") {
  const OpsetSample sample{13, "g (float[n] x) => (y, z) { y = RandomNormalLike(x) z = RandomNormalLike(x) }"};
  CHECK(at_opset(sample, 21).findings().empty());
  const auto newer = at_opset(sample, 22);
  REQUIRE(newer.findings().size() == 1);
  CHECK(newer.findings()[0].rule == "no-kernel");
}

TEST_CASE("opsets: only the functions that differ are inlined") {
  const OpsetSample sample{15, R"(g (float[n, 3] x) => (y) { a = local.Plain(x) y = local.Mean<over=[1]>(a) }
    <domain: "local", opset_import: ["": 15]> Plain(p) => (q) { q = Tanh(p) }
    <domain: "local", opset_import: ["": 14]> Mean<over>(p) => (q) { q = ReduceMean<axes: ints = @over>(p) })"};
  CHECK(programs::operators(at_opset(sample, 17)) == "Plain Mean");
  CHECK(programs::operators(at_opset(sample, 18)) == "Plain ReduceMean");
  CHECK(programs::operators(at_opset(sample, 13)) == "Tanh ReduceMean");
  programs::check_same_results(programs::make(sample.graph, {}, 15), at_opset(sample, 18));
}

TEST_CASE("opsets: the IR version follows the opset, and the element types") {
  const OpsetSample plain{18, "g (float[n] x) => (y) { y = Abs(x) }"};
  CHECK(ir_version_of(at_opset(plain, 11)) == 6);
  CHECK(ir_version_of(at_opset(plain, 13)) == 7);
  CHECK(ir_version_of(at_opset(plain, 17)) == 8);
  CHECK(ir_version_of(at_opset(plain, 23)) == 11);
  CHECK(ir_version_of(at_opset({21, "g (int4[n] x) => (y) { y = local.Unpack(x) }"}, 13)) == 10);
}

TEST_CASE("opsets: what another opset can't say exactly is refused, by the node's name") {
  const auto error = [](const OpsetSample& sample) {
    return programs::message_of<dg::ModelError>([&] { at_opset(sample, 13); });
  };
  using programs::contains;
  CHECK(error({18, "g (float[n] x, int64[1] a) => (y) { y = ReduceMax(x, a) }"}) ==
        "ReduceMax -> 'y' can't be converted to opset 13: input 1 is computed, and would have to be an attribute");
  CHECK(contains(error({18, "g (int32[n] x) => (y) { y = BitwiseOr(x, x) }"}), "has no BitwiseOr"));
  CHECK(contains(error({19, "g (float[n] x) => (y) { y = Cast<to=17>(x) }"}), "float8e4m3fn"));
  CHECK(contains(error({19, "g (float[1, 1, n] x) => (y) { y = AveragePool<kernel_shape=[2], dilations=[2]>(x) }"}),
                 "dilations"));
  CHECK(contains(error({9, "g (float[n] x) => (y) { y = Unheard(x) }"}), "is not known"));
  const auto gelu = programs::make("g (float[n] x) => (y) { y = Gelu(x) }", {}, 20);
  CHECK(contains(programs::message_of<dg::ModelError>([&] { dg::with_opset(gelu, 17); }), "Decompose{.opset = 17}"));
  CHECK_THROWS_AS(dg::convert_opset(gelu, 10), dg::UsageError);
  CHECK_THROWS_AS(dg::convert_opset(gelu, dg::newest_opset + 1), dg::UsageError);
}
