#include "dimguard/verify/verify.hpp"

#include <cmath>

#include "dimguard/backend/onnxruntime.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/report/sarif.hpp"
#include "dimguard/verify/debug.hpp"
#include "programs.hpp"

namespace verify_test {

namespace op = dg::op;
using dg::detail::join;
using programs::contains;
using programs::make;

std::string said(const dg::CheckReport& report) { return join(report.findings, "\n"); }

std::string sizes_tried(const dg::CheckReport& report) {
  std::string text = "|";
  for (const dg::NamedSizes& sizes : report.sizes) text += join(sizes, " ") + '|';
  return text;
}

/// The report of a pass that replaces `t`.
template <class Replacement>
dg::CheckReport debug_edit(std::string_view model, Replacement replacement) {
  auto program = make(model);
  const auto body = [&](auto& rw) { rw.replace(program.value("t"), replacement(rw, program.value("t").producer())); };
  dg::DebugObserver observer;
  dg::Pipeline{programs::Pass<decltype(body)>{body}}.run(program, {.observers = {&observer}});
  return observer.report();
}

TEST_CASE("the chosen sizes have 0, 1, equal and unequal ones, and both sides of each case") {
  const auto program = make(R"(g (float[a, b] x) => (float[a, ?] y)
      <int64[1] zero = {0}, int64[1] end = {200}, int64[1] one = {1}> { y = Slice(x, zero, end, one) })");
  const dg::CheckReport report = verify(program, program);
  CHECK(report.passed());
  INFO(sizes_tried(report));
  for (const char* sizes : {"|a=0 b=0|", "|a=1 b=1|", "|a=0 b=3|", "|a=2 b=0|", "|a=1 b=3|", "|a=2 b=1|", "|a=3 b=3|",
                            "|a=2 b=3|", " b=200|", " b=201|"}) {
    CHECK(contains(sizes_tried(report), sizes));
  }
}

TEST_CASE("the chosen sizes keep to conditions, ranges and formulas") {
  const auto program =
      make(R"(g (float[h] x, float[p] u, float[q] v, float[total] w) => (float[?, 32] y, float[total] z)
      <int64[2] target = {-1, 32}> { y = Reshape(x, target)  both = Concat<axis = 0>(u, v)  z = Add(both, w) })",
           {.dimensions = {{.name = "h", .min = 200}, {.name = "total", .formula = "p + q"}}});
  const dg::CheckReport report = verify(program, program);
  INFO(said(report), sizes_tried(report));
  CHECK(report.unchecked == 0);
  CHECK(report.sizes.size() >= 8);
  CHECK(contains(sizes_tried(report), "|h=224 p=0 q=0 total=0|"));
  CHECK(sizes_tried(verify(program, program, {.sizes = {{{"p", 9}, {"total", 20}}}})) == "|h=224 p=9 q=11 total=20|");
  CHECK_THROWS_AS(verify(program, program, {.sizes = {{{"h", 225}}}}), dg::UsageError);
}

TEST_CASE("a relation between sizes that only indices show is found by trying") {
  const auto program = make(R"(g (float[past] p, float[seq] s, float[total] mask) => (float[?] y)
      <int64 zero = {0}, int64 one = {1}> {
        both = Concat<axis = 0>(p, s)  n = Size(both)  places = Range(zero, n, one)  y = Gather(mask, places) })");
  for (const dg::CheckReport& report : {verify(program, program), debug(program)}) {
    INFO(said(report), sizes_tried(report));
    CHECK(report.unchecked == 0);
    CHECK(report.sizes.size() >= 10);
  }
}

TEST_CASE("made indices and axes are in range") {
  const auto program =
      make(R"(g (float[n, 3] x, int32[4, 2] ids, int64 axis, int64[2] shape, int64[k, 2] pairs, int64[2] parts)
      => (float[?, 3] y, float[n, 3] z, float[?, ?] r, float[k] p) <int64[1] flat = {-1}> {
        wide = Cast<to = 7>(ids)  list = Reshape(wide, flat)  y = Gather(x, list)
        z = CumSum(x, axis)  r = Reshape(x, shape)  p = GatherND(x, pairs)  a, b = Split(x, parts) })",
           {.dimensions = {{.name = "n", .min = 1}}});
  const dg::CheckReport report = verify(program, program);
  INFO(said(report));
  CHECK(report.passed());
  CHECK(report.unchecked == 0);
}

TEST_CASE("a run that compares nothing is no pass") {
  for (const char* model : {"g (float[n] x) => (float[n] y) { y = local.Unknown(x) }",
                            R"(g (float[2] x, int64 i) => (float y) <int64 far = {100}> {
                                 j = Add(i, far)  y = Gather(x, j) })"}) {
    const auto program = make(model);
    const dg::CheckReport report = verify(program, program);
    CHECK(!report.passed());
    CHECK(contains(said(report), "[nothing-compared]"));
  }
  CHECK(contains(said(debug(make("g (float[n] x) => (float[n] y) { y = local.Unknown(x) }"))), "[nothing-compared]"));
}

TEST_CASE("the caller's inputs are used as they are") {
  const auto original = make("g (float[n] x) => (float[n] y) { y = Abs(x) }");
  const auto rewritten = make("g (float[n] x) => (float[n] y) { y = Relu(x) }");
  const auto on = [&](float x) {
    return verify(original, rewritten, {.inputs = {dg::Inputs{dg::Tensor::of<float>({2}, {1, x})}}});
  };
  CHECK(on(2).passed());
  CHECK(contains(said(on(-2)), "at [1], 0 instead of 2; largest error 2 (relative 1) at n=2 [result-mismatch]"));
  CHECK(contains(said(verify(original, make("g (float[n] x) => (float[n] z) { z = Abs(x) }"))), "has no output 'y'"));
  CHECK(contains(said(verify(original, make("g (float[2] x) => (float[2] y) { y = Abs(x) }"))), "[rewritten-fails]"));
}

TEST_CASE("rounding errors are no faults, even where they tip a tie") {
  const auto scaled = [](const char* body) {
    return make(
        dg::detail::concat("g (float[n] x) => (float[n] y) <float a = {0.1}, float b = {10}, float big = {1000.3}> {",
                           body, " y = Floor(t) }"));
  };
  const auto divided = scaled("t = Div(x, a)");
  // Each is one step below or above a tie, where x / 0.1 and x * 10 may round apart.
  std::vector<float> near_ties;
  for (int i = 1; i < 200; ++i)
    near_ties.push_back(std::nextafter(static_cast<float>(5 * i + 1) / 10, i % 2 == 0 ? 0.0F : 1e3F));
  for (int i = 1; i < 200; ++i) near_ties.push_back(static_cast<float>(5 * i + 2) / 10);
  dg::CheckOptions options{.inputs = {dg::Inputs{dg::Tensor::of<float>({398}, near_ties)}}};
  const dg::CheckReport excused = verify(divided, scaled("t = Mul(x, b)"), options);
  INFO(said(excused));
  CHECK(excused.passed());
  CHECK(!verify(divided, scaled("t = Mul(x, big)"), options).passed());
  options.tolerance.relative = 1e-4;
  CHECK(!verify(divided, scaled("t = Mul(x, b)"), options).passed());
}

TEST_CASE("a replacement may rely on what it knows of its operands") {
  const auto first = [](auto&, dg::Node node) { return node.input(0); };
  for (const char* model : {"g (float[n] x) => (float[n] y) { r = Relu(x)  t = Abs(r)  y = Neg(t) }",
                            "g (float[n] x) => (float[n] y) { r = Mul(x, x)  t = Relu(r)  y = Neg(t) }",
                            "g (int32[n] x) => (float[n] y) { r = Cast<to = 1>(x)  t = Floor(r)  y = Neg(t) }"}) {
    const dg::CheckReport report = debug_edit(model, first);
    INFO(said(report));
    CHECK(report.passed());
    CHECK(report.compared == 1);
  }
}

TEST_CASE("a replacement is checked on operands that the program does not give it") {
  const auto other_epsilon = [](auto& rw, dg::Node node) {
    return rw.add_like(node, node.inputs(), {{"epsilon", 1e-6}}).output();
  };
  const char* const models[] = {
      // The bias hides the epsilon from every input.
      R"(g (float[n, 2] x) => (float[n, 2] t) <float[2] w = {100, -100}> { h = Add(x, w)  t = LayerNormalization(h, w) })",
      // Data never chooses the branch.
      R"(g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}, float far = {1e9}> {
           sum = ReduceSum<keepdims = 0>(x)  c = Greater(sum, far)
           y = If(c) <then_branch = a () => (float[n, 2] t) { t = LayerNormalization(x, w) },
                      else_branch = b () => (float[n, 2] v) { v = Abs(x) }> })",
      // The run has to pass an operator without a kernel.
      R"(g (float[n, 2] x) => (float[n, 2] t, float[?] u) <float[2] w = {1, 2}> {
           u = local.Unknown(x)  t = LayerNormalization(x, w) })"};
  for (const std::string model : models) {
    const std::string findings = said(debug_edit(model, other_epsilon));
    INFO(model, findings);
    CHECK(contains(findings, "[wrong-rewrite]"));
  }
}

TEST_CASE("what can't be checked is listed") {
  const dg::CheckReport random =
      debug_edit("g (float[n] x) => (float[n] t) { t = RandomUniformLike(x) }",
                 [](auto& rw, dg::Node node) { return rw.add_like(node, node.inputs()).output(); });
  CHECK(contains(said(random), "is random [not-checked]"));
  CHECK(!random.passed());
  const dg::CheckReport unknown = debug(make("g (float[n] x) => (float[n] y) { r = Relu(x)  y = local.Unknown(r) }"));
  CHECK(contains(said(unknown), "note: local.Unknown -> 'y': it could not be run"));
  CHECK(unknown.compared == 1);
  CHECK(unknown.unchecked == 1);
}

TEST_CASE("a wrong shape rule is pinned to its node") {
  dg::ProgramOptions options;
  options.rules.add("local", "Half", [](dg::ShapeContext& context) {
    context.set_output(0, context.element_type(0), {dg::floor_div(context.shape(0)[0], 2)});
  });
  dg::CheckOptions checking;
  checking.run.kernels.add("local", "Half", [](dg::KernelContext& context) {
    context.set_output(0, context.allocate(dg::ElementType::Float, {(context.input(0).sizes()[0] + 1) / 2}));
  });
  const auto program = make("g (float[n] x) => (float[?] y) { h = local.Half(x)  y = Relu(h) }", options);
  CHECK(said(debug(program, checking)) ==
        "error: local.Half -> 'h': 'h' is float[1], but was inferred as float[n // 2] at n=1 (seed 0) [wrong-shape]");
}

constexpr const char* nested = R"(
  g (float[n, 4] x, bool c) => (float[n, 4] y, float[n, 4] z) {
    y = local.Gate(x)
    z = If(c) <then_branch = a () => (float[n, 4] u) { u = Sigmoid(x) },
               else_branch = b () => (float[n, 4] v) { v = Abs(x) }> }
  <domain: "local", opset_import: ["": 18]> Gate (p) => (q) { s = Sigmoid(p)  q = Mul(p, s) })";

TEST_CASE("a wrong kernel is pinned to its nodes in functions and subgraphs") {
  dg::Evaluator faulty;
  faulty.options.kernels.add(op::Sigmoid, [](dg::KernelContext& context) { context.set_output(0, context.datum(0)); });
  const dg::CheckReport report = debug(make(nested), {.backend = faulty});
  INFO(said(report));
  CHECK(report.findings.size() == 2);
  CHECK(report.reproducers.size() == 2);
  CHECK(contains(said(report), "error: Sigmoid -> 's' in function 'Gate': "));
  CHECK(contains(said(report), "error: Sigmoid -> 'u': "));
  CHECK(said(debug(make(nested), {.backend = dg::Evaluator{}})).empty());
  if (!dg::OnnxRuntime::is_available()) return;
  CHECK(debug(make(nested), {.backend = dg::OnnxRuntime{}}).passed());
  CHECK(verify(make(nested), make(nested), {.backend = dg::OnnxRuntime{}}).passed());
}

TEST_CASE("a guarded program is checked inside its guards") {
  constexpr const char* model = "g (float[n] x) => (int64[1] y, float[n] z) { y = Shape(x)  z = Relu(x) }";
  auto program = make<programs::Backed>(model, {.dimensions = {{.name = "n", .example = 90}}});
  dg::DebugObserver observer;
  dg::Pipeline{dg::passes::FreezeShapes{}, dg::passes::Optimize{}}.run(program, {.observers = {&observer}});
  CHECK(observer.report().passed());
  CHECK(sizes_tried(observer.report()) == "|n=90|");
  const dg::CheckReport report = verify(make(model), program);
  CHECK(report.passed());
  CHECK(sizes_tried(report) == "|n=90|");
  CHECK(contains(said(report), "[guard]"));
}

TEST_CASE("SARIF has the traced source line, and escapes what names hold") {
  const dg::Finding findings[] = {
      {.level = dg::Level::Error, .rule = "own-rule", .message = "{0} \xFF", .source = {"/my src/net.cpp", 12, 3}}};
  const std::string log = to_sarif(findings, "model.onnx");
  for (const char* part :
       {R"("uri": "file:///my%20src/net.cpp")", R"("startLine": 12)", R"("level": "error")", "{{0}}"}) {
    CHECK(contains(log, part));
  }
}

}  // namespace verify_test
