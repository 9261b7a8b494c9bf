#include "passes/rule_cases.hpp"

namespace {

constexpr const char* llama_file = "test/fixtures/llama.onnx";

template <class Policy>
dg::PipelineReport optimize(dg::Program<Policy>& program) {
  return dg::Pipeline{dg::passes::Optimize{}}.run(program);
}

/// A float initializer, for a model's text.
std::string weights_text(const std::string& name, int rows, int columns) {
  std::vector<int> numbers(static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns));
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int>(i % 11) - 5;
  return dg::detail::concat("float[", rows, ", ", columns, "] ", name, " = {", dg::detail::join(numbers), '}');
}

}  // namespace

TEST_CASE("an exported model shrinks, and a second run, or another example, changes no byte") {
  const auto optimized_bytes = [](const dg::ProgramOptions& options) {
    auto program = dg::load<programs::Oblivious>(llama_file, options);
    const std::size_t before = program.node_count();
    CHECK(optimize(program).converged);
    CHECK(3 * program.node_count() < 2 * before);
    CHECK(program.guards().empty());
    programs::check_valid(program);
    return dg::to_bytes(program);
  };
  const auto bytes = optimized_bytes({});
  CHECK((optimized_bytes({.dimensions = {{.name = "batch", .example = 1}, {.name = "seq", .example = 0}}}) == bytes));
  auto again = dg::from_bytes<programs::Oblivious>(bytes);
  CHECK_FALSE(optimize(again).changed);
  CHECK((dg::to_bytes(again) == bytes));
}

TEST_CASE("a weight that others read is not stored twice") {
  const auto operators_left = [](const char* body) {
    auto program = programs::make(dg::detail::concat("g (float[n, m, 96] x) => (y, z) <float two = {2}, ",
                                                     weights_text("w", 96, 96), "> {", body, '}'));
    optimize(program);
    return programs::operators(program);
  };
  CHECK(operators_left("t = Transpose(w) y = MatMul(x, t) z = Relu(x)") == "MatMul Relu");
  CHECK(operators_left("t = Transpose(w) y = MatMul(x, t) z = MatMul(y, w)") == "Transpose MatMul MatMul");
  CHECK(operators_left("a = MatMul(x, w) y = Mul(a, two) z = Relu(y)") == "MatMul Relu");
  CHECK(operators_left("a = MatMul(x, w) y = Mul(a, two) z = MatMul(y, w)") == "MatMul Mul MatMul");
}

TEST_CASE("what no output needs goes, but not an input or an operator that we don't know") {
  auto program = programs::make(R"(g (float[n, 1, m] x, float[n] unread) => (y) <float spare = {1}> {
    a = Relu(x)
    b = Neg(a)
    logged = local.Print(x)
    y, mask = Dropout(x)
  })");
  dg::Pipeline{dg::passes::RemoveDeadCode{}}.run(program);
  CHECK(programs::operators(program) == "Print Dropout");
  CHECK(program.value("y").producer().output_count() == 1);
  CHECK(program.graph().initializers().empty());
  CHECK(program.graph().inputs().size() == 2);
}

TEST_CASE("random draws stay apart, and a default that an input overrides is no constant") {
  auto program = programs::make(R"(g (float[n] x, float factor = {1}) => (y) <float half = {0.5}, bool on = {1}> {
    a = RandomNormalLike(x)
    b = RandomNormalLike(x)
    c = Sub(a, b)
    d = Dropout(c, half, on)
    y = Mul(d, factor)
  })");
  CHECK_FALSE(optimize(program).changed);
}

TEST_CASE("a size behind a computed target is as plain in the first run as in the second") {
  auto program = programs::make(R"(g (float[n, n] x) => (y) <int64[1] all = {-1}> {
    row = Flatten<axis = 0>(x)
    s = Shape(x)
    square = Reshape(row, s)
    flat = Reshape(square, all)
    count = Shape(flat)
    y = ConstantOfShape(count)
  })");
  CHECK(identical(program.value("flat").shape()[0], program.dim("n") * program.dim("n")));
  optimize(program);
  auto again = dg::from_bytes<programs::Oblivious>(dg::to_bytes(program));
  CHECK_FALSE(optimize(again).changed);
}

TEST_CASE("a kernel's error is left for the run") {
  auto program = programs::make("g (float[n] x) => (y) <int64 a = {1}, int64[200] b = {" +
                                dg::detail::join(std::vector<int>(200, 0)) + "}> { y = Div(a, b) }");
  optimize(program);
  CHECK(programs::operators(program) == "Div");
}

TEST_CASE("a product outside a loop is not moved into it") {
  auto program = programs::make(R"(g (float[n, n] x, int64 trips) => (y) {
    p = MatMul(x, x)
    y = Loop<body = b (int64 i, bool go, float[n, n] sum) => (bool on, float[n, n] next) {
      on = Identity(go)
      next = Add(p, sum)
    }>(trips, , x)
  })");
  optimize(program);
  CHECK(programs::operators(program) == "MatMul Loop");
}

TEST_CASE("a size that is computed twice takes no more nodes") {
  auto program = programs::make("g (float[n, m, 3] x) => (y) { y = Relu(x) }");
  programs::rewrite(program, [&](auto& rw) {
    const dg::Dim n = program.dim("n");
    const dg::Dim m = program.dim("m");
    const dg::Value sum = rw.shape_value(dg::Dims{n + m});
    CHECK(rw.size_value(n + m).producer().input(0) == sum);
    const dg::Values parts = rw.shape_value(dg::Dims{n, m, 5, 7, n + m}).producer().inputs();
    REQUIRE(parts.size() == 3);
    CHECK(parts[0].producer().input(1).constant_integers().is({0, 1}));
    CHECK(parts[1].constant_integers().is({5, 7}));
    CHECK(parts[2] == sum);
  });
}

TEST_CASE("folding leaves alone what would take long") {
  const auto operators_left = [](int length) {
    auto program = programs::make(
        dg::detail::concat("g () => (y) <int64[3] line = {1, 1, -1}, ", weights_text("signal", 1, length), ", ",
                           weights_text("filter", 1, length - 1),
                           "> { x = Reshape(signal, line)  w = Reshape(filter, line)  y = Conv(x, w) }"));
    optimize(program);
    return programs::operators(program);
  };
  CHECK(operators_left(100).empty());
  CHECK(operators_left(40'000) == "Conv");
  auto regions =
      programs::make(R"(g () => (y) <float[1, 1, 1, 1] x = {1}, float[1, 4] box = {0, 0, 1, 1}, int64[1] at = {0}> {
      y = RoiAlign<sampling_ratio = 30000>(x, box, at) })");
  optimize(regions);
  CHECK(programs::operators(regions) == "RoiAlign");
}

TEST_CASE("a rule says when an unknown type, or the lack of a formula, stops it") {
  const auto explanation = [](const auto& pass, const char* rule, const char* graph) {
    auto program = programs::make(graph);
    dg::Pipeline{pass}.run(program, {.explain = rule});
    return dg::detail::join(program.findings(), "\n");
  };
  CHECK(programs::contains(explanation(dg::passes::SimplifyCasts{}, "cast-like",
                                       "g (float[n] x) => (y) { a = Unheard(x) y = CastLike(x, a) }"),
                           "the type of CastLike -> 'y' is not known"));
  CHECK(programs::contains(
      explanation(dg::passes::DecomposeAll{}, "ReduceL1", "g (int32[n] x) => (y) { y = ReduceL1(x) }"),
      "rule ReduceL1 did not fire: no formula"));
}

TEST_CASE("all runs of a Split's pieces are joined in one edit") {
  auto program = programs::make(R"(g (float[n, 9] x) => (y) {
      a, b, c, d, e, f, g, h, i = Split<axis = 1, num_outputs = 9>(x)
      y = Concat<axis = 1>(g, h, i, d, e, f, a, b, c) })");
  const dg::PipelineReport report = dg::Pipeline{dg::passes::SimplifySplitConcat{}}.run(program);
  REQUIRE(report.passes[0].rules.size() == 1);
  CHECK(report.passes[0].rules[0].count == 1);
  CHECK(program.value("y").producer().input_count() == 3);
}
