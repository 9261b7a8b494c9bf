// Operators of later versions: those that we know, and those that only look like ones we know.
#include <doctest/doctest.h>

#include "dimguard/passes/decompose.hpp"
#include "dimguard/passes/merge_duplicates.hpp"
#include "dimguard/program/run.hpp"
#include "programs.hpp"

namespace variants_test {
using dg::detail::concat;

auto program_of(int opset, std::string_view graph, const dg::ProgramOptions& options = {}) {
  return dg::parse<programs::Oblivious>(
      concat("<ir_version: 10, opset_import: [\"\": ", opset, ", \"com.microsoft\": 1]>\n", graph), options);
}

std::string type_of(const dg::AnyProgram& program, std::size_t output = 0) {
  return concat(program.graph().outputs().at(output).type());
}

TEST_CASE("a node with more than we know of its operator is opaque") {
  for (const std::string_view call :
       {"Relu<leak = 0.5>(x)", "com.microsoft.Gelu<exact = 0>(x)", "com.microsoft.Gelu(x, x)"}) {
    INFO(call);
    auto program = program_of(18, concat("g (float[n] x) => (y) { a = ", call, " b = ", call, " y = Add(a, b) }"));
    CHECK_FALSE(program.graph().outputs()[0].shape().ranked());
    CHECK_THROWS_AS(dg::run(program, {dg::Tensor(dg::ElementType::Float, {1})}), dg::UnsupportedError);
    const std::string before = dg::to_bytes(program);
    dg::Pipeline{dg::passes::MergeDuplicates{}}.run(program);
    CHECK(dg::to_bytes(program) == before);
    CHECK(dg::from_bytes<programs::Oblivious>(before).graph().nodes()[0].op() == dg::op::Other);
  }
  CHECK(type_of(program_of(18, "g (float[n] x) => (y) { y = Relu<__note = 1>(x) }")) == "float[n]");
}

TEST_CASE("a rule of the user's own still applies to such a node") {
  dg::ProgramOptions options;
  options.rules.add("", "Relu", [](dg::ShapeContext& ctx) { ctx.set_output(0, ctx.input(0).type()); });
  CHECK(type_of(program_of(18, "g (float[n] x) => (y) { y = Relu<leak = 0.5>(x) }", options)) == "float[n]");
}

TEST_CASE("at an opset that we don't know, the outputs keep their declared shapes") {
  const auto program = program_of(dg::newest_opset + 1, "g (float[n, 3] x) => (float[n, 3] y) { y = Relu(x) }");
  CHECK(programs::contains(dg::to_text(program), "float[n, 3] y"));
}

TEST_CASE("SwiGLU does not broadcast") {
  CHECK(type_of(program_of(28, "g (float[n, m] a, float[n, 4] b) => (y) { y = SwiGLU(a, b) }")) == "float[n, 4]");
  CHECK_THROWS_AS(program_of(28, "g (float[1] a, float[4] b) => (y) { y = SwiGLU(a, b) }"), dg::ModelError);
}

TEST_CASE("a cache that holds only a window does not grow") {
  const auto cache_with = [](int is_window) {
    return type_of(
        program_of(18, concat("g (float[1, 1, 8] q, float[1, 1, 4, 8] p, int32[1] s) => (k) <int32 t = {9}> {"
                              "y, k, v = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1, "
                              "local_window_size = 4, sliding_window_cache = ",
                              is_window, ">(q, q, q, p, p, s, t) }")));
  };
  CHECK(cache_with(0) == "float[1, 1, 9, 8]");
  CHECK(cache_with(1) == "float[1, 1, 4, 8]");
}

TEST_CASE("decompositions keep a window and a gate") {
  const double numbers[] = {0.5, -1, 2, 0.25, 1.5};
  const dg::Tensor x = dg::Tensor::from_doubles(dg::ElementType::Float, {1, 1, 5, 1}, numbers);
  for (const std::string_view nodes : {"y = Attention<left_window_size = 1, right_window_size = 2>(x, x, x)",
                                       "y = Attention<left_window_size = 0>(x, k, k)",
                                       "y, a, b = Attention<is_causal = 1, left_window_size = 2>(x, x, x, , k, k)",
                                       "n = Neg(x) y = SwiGLU<alpha = 0.5>(x, n)"}) {
    INFO(nodes);
    auto program =
        program_of(28, concat("g (float[1, 1, n, 1] x) => (y) <float[1, 1, 2, 1] k = {1, 2}> {", nodes, '}'));
    const std::vector<double> expected = dg::run(program, {x})[0].tensor().to_doubles();
    dg::Pipeline{dg::passes::DecomposeAll{}}.run(program);
    CHECK_FALSE(programs::contains(programs::operators(program), "Attention"));
    CHECK_FALSE(programs::contains(programs::operators(program), "SwiGLU"));
    const std::vector<double> got = dg::run(program, {x})[0].tensor().to_doubles();
    for (std::size_t i = 0; i < expected.size(); ++i) CHECK(got.at(i) == doctest::Approx(expected[i]));
  }
}

}  // namespace variants_test
