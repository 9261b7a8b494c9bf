// Each of these rewrites keeps types and shapes, so the rewriter accepts it. Only running it shows the fault.
#include "cli/harness.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/verify/debug.hpp"
#include "dimguard/verify/verify.hpp"
#include "programs.hpp"

namespace wrong_rewrites_test {

namespace op = dg::op;
using dg::Node;
using dg::Value;
using programs::contains;
using Rewriter = dg::BasicRewriter;

struct WrongRewrite {
  const char* name;
  const char* model;  // the value `t` is replaced
  Value (*replacement)(Rewriter&, Node);
  const char* sizes;  // the smallest that fail
};

Value number(Rewriter& rw, dg::Dim size) { return rw.add(op::Cast, {rw.size_value(size)}, {{"to", 1}}); }
Value swapped(Rewriter& rw, Node node) { return rw.add_like(node, {node.input(1), node.input(0)}).output(); }

const WrongRewrite wrong_rewrites[] = {
    {"only at size 1",
     R"(g (float[n] x) => (float[n] y) <int64[1] one = {1}> {
          s = Shape(x)  less = Sub(s, one)  most = Max(less, one)  d = Cast<to = 1>(most)  t = Div(x, d)  y = Neg(t) })",
     [](Rewriter& rw, Node node) { return rw.add(op::Div, {node.input(0), number(rw, node.input(0).shape()[0] - 1)}); },
     "n=1"},
    {"only at size 0", "g (float[n] x) => (float y) { t = ReduceSum<keepdims = 0>(x)  y = Neg(t) }",
     [](Rewriter& rw, Node node) {
       const Value count = number(rw, node.input(0).shape()[0]);
       return rw.add(op::Mul, {rw.add(op::Div, {rw.reduce(op::ReduceSum, node.input(0), {}, false), count}), count});
     },
     "n=0"},
    {"only for unequal sizes",
     R"(g (float[a] p, float[b] q) => (float y) {
          both = Concat<axis = 0>(p, q)  t = ReduceSum<keepdims = 0>(both)  y = Neg(t) })",
     [](Rewriter& rw, Node node) {
       const Node both = node.input(0).producer();
       const auto length = [&](std::size_t i) { return number(rw, dg::max(both.input(i).shape()[0], 1)); };
       const auto sum = [&](std::size_t i) { return rw.reduce(op::ReduceSum, both.input(i), {}, false); };
       return rw.add(op::Add, {sum(0), rw.add(op::Mul, {rw.add(op::Div, {sum(1), length(1)}), length(0)})});
     },
     "a=0, b=2"},
    {"only for equal sizes", "g (float[a, b] x) => (float[a, b] y) { t = Tanh(x)  y = Neg(t) }",
     [](Rewriter& rw, Node node) {
       const dg::Shape& shape = node.input(0).shape();
       const Value scale = number(rw, dg::select(shape[0] == shape[1] && shape[0] > 1, 2, 1));
       return rw.add(op::Mul, {rw.add(op::Tanh, {node.input(0)}), scale});
     },
     "a=2, b=2"},
    {"only past a limit",
     R"(g (float[n] x) => (float[n] y) <int64[1] limit = {100}> {
          s = Shape(x)  m = Min(s, limit)  f = Cast<to = 1>(m)  t = Mul(x, f)  y = Neg(t) })",
     [](Rewriter& rw, Node node) { return rw.add(op::Mul, {node.input(0), number(rw, node.input(0).shape()[0])}); },
     "n=101"},
    {"only off a multiple",
     R"(g (float[n] x) => (float[n] y) <int64[1] two = {2}> {
          s = Shape(x)  h = Div(s, two)  even = Mul(h, two)  f = Cast<to = 1>(even)  t = Mul(x, f)  y = Neg(t) })",
     [](Rewriter& rw, Node node) { return rw.add(op::Mul, {node.input(0), number(rw, node.input(0).shape()[0])}); },
     "n=1"},
    {"an epsilon",
     R"(g (float[n, 4] x) => (float[n, 4] y) <float[4] w = {1, 2, 1, 0.5}> {
          h = Mul(x, w)  t = LayerNormalization<epsilon = 1e-5>(h, w)  y = Neg(t) })",
     [](Rewriter& rw, Node node) { return rw.add_like(node, node.inputs(), {{"epsilon", 1e-6}}).output(); }, "n=1"},
    {"an index off by one",
     R"(g (int64[n] ids) => (float[n] y) <float[5] table = {1, 2, 3, 4, 5}> { t = Gather(table, ids)  y = Neg(t) })",
     [](Rewriter& rw, Node node) {
       return rw.add(op::Gather, {node.input(0), rw.add(op::Sub, {node.input(1), rw.integers({1})})});
     },
     "n=1"},
    {"an index out of range",
     R"(g (int64[n] ids) => (float[n] y) <float[5] table = {1, 2, 3, 4, 5}> { t = Gather(table, ids)  y = Neg(t) })",
     [](Rewriter& rw, Node node) {
       return rw.add(op::Gather, {node.input(0), rw.add(op::Add, {node.input(1), rw.integers({10})})});
     },
     "n=1"},
    {"a swapped axis", "g (float[a, b] x) => (float[a, b] y) { t = Softmax<axis = 1>(x)  y = Neg(t) }",
     [](Rewriter& rw, Node node) { return rw.add(op::Softmax, {node.input(0)}, {{"axis", 0}}); }, nullptr},
    {"a dropped transpose", "g (float[n, n] x) => (float[n, n] y) { t = Transpose(x)  y = Neg(t) }",
     [](Rewriter&, Node node) { return node.input(0); }, "n=2"},
    {"the sign of a remainder", "g (int32[8] x) => (int32[8] y) <int32 k = {3}> { t = Mod(x, k)  y = Neg(t) }",
     [](Rewriter& rw, Node node) { return rw.add_like(node, node.inputs(), {{"fmod", 1}}).output(); }, ""},
    {"a dropped upper bound",
     "g (float[16] x) => (float[16] y) <float low = {0}, float high = {6}> { t = Clip(x, low, high)  y = Neg(t) }",
     [](Rewriter& rw, Node node) { return rw.add(op::Relu, {node.input(0)}); }, ""},
    {"a lost NaN", "g (float[8] x) => (float[8] y) { r = Sqrt(x)  t = Mul(r, r)  y = Neg(t) }",
     [](Rewriter&, Node node) { return node.input(0).producer().input(0); }, ""},
    {"in a branch",
     R"(g (float[n] x, float[n] z, bool c) => (float[n] y) {
          y = If(c) <then_branch = a () => (float[n] u) { t = Sub(x, z)  u = Neg(t) },
                     else_branch = b () => (float[n] v) { v = Abs(x) }> })",
     swapped, nullptr},
    {"in a loop",
     R"(g (float[n] x) => (float[n] y) <int64 trips = {3}> {
          y = Loop(trips, , x) <body = b (int64 i, bool go, float[n] s) => (bool again, float[n] next) {
            again = Identity(go)  t = Sub(s, x)  next = Tanh(t) }> })",
     swapped, "n=1"},
    {"in a function",
     R"(g (float[n] x, float[n] z) => (float[n] y) { t = local.Less(x, z)  y = Neg(t) }
        <domain: "local", opset_import: ["": 18]> Less (a, b) => (c) { c = Sub(a, b) })",
     [](Rewriter& rw, Node node) { return rw.add(op::Sub, {node.input(1), node.input(0)}); }, "n=1"},
};

struct Faulty {
  using needs = dg::Needs<>;
  static constexpr std::string_view name = "faulty";
  const WrongRewrite* rewrite;
  void operator()(dg::Rewriter<needs>& rw) const {
    const Value target = rw.program().value("t");
    rw.replace(target, rewrite->replacement(rw, target.producer()), "the-rule");
  }
};

/// Changes the graph, rightly.
struct Harmless {
  using needs = dg::Needs<>;
  static constexpr std::string_view name = "harmless";
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const Node node : rw.nodes({op::Neg, op::Tanh})) {
      rw.replace(node.output(), rw.add(node.op(), {rw.add(op::Identity, {node.input(0)})}));
    }
  }
};

std::vector<dg::Finding> errors_of(const dg::CheckReport& report) {
  std::vector<dg::Finding> errors = report.findings;
  std::erase_if(errors, [](const dg::Finding& finding) { return finding.level != dg::Level::Error; });
  return errors;
}

TEST_CASE("op-level debugging pins each wrong rewrite to its pass and node, and blames no other") {
  for (const WrongRewrite& rewrite : wrong_rewrites) {
    INFO(std::string(rewrite.name));
    auto program = programs::make(rewrite.model);
    const std::string node = program.value("t").producer().label();
    dg::DebugObserver observer;
    dg::Pipeline{Harmless{}, Faulty{&rewrite}, dg::passes::Optimize{}}.run(program, {.observers = {&observer}});
    const dg::CheckReport& report = observer.report();
    INFO(dg::detail::join(report.findings, "\n"));
    CHECK(!report.passed());
    CHECK(report.compared >= 2);
    CHECK(report.findings.size() == 1);
    if (report.findings.size() != 1) continue;
    CHECK(report.findings[0].rule == "wrong-rewrite");
    CHECK(report.findings[0].pass == "faulty");
    CHECK(report.findings[0].node == node);
    CHECK(contains(report.findings[0].message, "'the-rule'"));

    // The saved excerpts disagree on the saved inputs.
    const files::Folder folder;
    const std::string saved = folder / "case";
    REQUIRE(report.reproducers.size() == 1);
    save(report.reproducers[0], saved);
    const cli_test::Outcome again = cli_test::run(
        {"verify", saved + "/model.onnx", saved + "/rewritten.onnx", "--inputs", saved + "/test_data_set_0"});
    INFO(again.err);
    CHECK(again.status == 1);
    CHECK((contains(again.err, "[result-mismatch]") || contains(again.err, "[rewritten-fails]")));
  }
}

TEST_CASE("verification names the first wrong pass, and the smallest sizes") {
  for (const WrongRewrite& rewrite : wrong_rewrites) {
    INFO(std::string(rewrite.name));
    auto program = programs::make(rewrite.model);
    dg::VerifyObserver observer;
    std::vector<dg::Finding> errors;
    try {
      dg::Pipeline{Harmless{}, Faulty{&rewrite}, Harmless{}}.run(program, {.observers = {&observer}});
    } catch (const dg::VerificationError& error) {
      errors = errors_of(*error.report);
    }
    CHECK(errors.size() == 1);
    if (errors.size() != 1) continue;
    CHECK(errors[0].pass == "faulty");
    CHECK(!errors[0].node.empty());
    if (rewrite.sizes != nullptr) CHECK(dg::detail::join(errors[0].sizes) == rewrite.sizes);
  }
}

TEST_CASE("in a whole model, one wrong epsilon is found among all the right edits") {
  auto program = dg::load<programs::Oblivious>(cli_test::llama);
  std::string blamed;
  const auto body = [&](auto& rw) {
    const Node root = *rw.nodes(op::Sqrt).begin();
    const Node sum = root.input(0).producer();
    dg::detail::data_of(sum)->source =
        std::make_shared<const dg::SourceLocation>(dg::SourceLocation{"norm.cpp", 12, 1});
    blamed = sum.label();
    rw.replace(sum.output(), rw.add(op::Add, {sum.input(0), rw.scalar(dg::ElementType::Float, 1e-4)}));
  };
  dg::DebugObserver observer({.sizes = {{{"batch", 1}, {"seq", 2}, {"past", 1}, {"total", 3}}}});
  dg::Pipeline{programs::Pass<decltype(body)>{body}, dg::passes::Optimize{}}.run(program, {.observers = {&observer}});
  INFO(dg::detail::join(observer.report().findings, "\n"));
  CHECK(observer.report().compared > 50);
  REQUIRE(observer.report().findings.size() == 1);
  CHECK(to_string(observer.report().findings[0]).starts_with("norm.cpp:12: error: pass test: " + blamed));
}

TEST_CASE("the commands name the wrong pass, and optimize --verify writes nothing") {
  const files::Folder folder;
  const WrongRewrite& rewrite = wrong_rewrites[0];
  const std::string model = folder.put("m.onnxtxt", dg::to_text(programs::make(rewrite.model)));
  const cli_test::Outcome refused =
      cli_test::run({"optimize", model, "-o", folder / "out.onnx", "--passes", "harmless,faulty,optimize", "--verify"},
                    Harmless{}, Faulty{&rewrite});
  CHECK(refused.status == 1);
  cli_test::check_has(refused.err, "error: pass faulty: Div -> 't': 't' is the first value that differs");
  cli_test::check_has(refused.err, "at n=1 (seed 0)");
  CHECK(folder.listing() == "m.onnxtxt");

  const cli_test::Outcome debugged = cli_test::run({"debug", model, "--passes", "faulty", "--seed", "7", "--sarif",
                                                    folder / "log.sarif", "--save", folder / "faults"},
                                                   Faulty{&rewrite});
  CHECK(debugged.status == 1);
  cli_test::check_has(debugged.err, "error: pass faulty: Div -> 't': rule 'the-rule': the replacement of 't' is wrong");
  cli_test::check_has(dg::detail::read_file(folder / "faults/1-wrong-rewrite/finding.txt"), "at n=1 (seed 7)");
  const std::string log = dg::detail::read_file(folder / "log.sarif");
  for (const char* part : {R"("ruleId": "wrong-rewrite")", R"("pass": "faulty")", R"("n": 1)", R"("seed": 7)"}) {
    cli_test::check_has(log, part);
  }

  const cli_test::Outcome fine = cli_test::run({"optimize", model, "-o", folder / "out.onnx", "--verify"});
  CHECK(fine.status == 0);
  cli_test::check_has(fine.out, "verified: ");
  CHECK(cli_test::run({"verify", model, folder / "out.onnx", "--sizes", "n=9"}).out ==
        "passed: 3 runs compared at 1 sizes, 0 skipped\n");
  CHECK(cli_test::run({"debug", model}).status == 0);
  cli_test::check_failure(cli_test::run({"verify", model, model, "--sizes", "m=9"}), 2, "did you mean 'n'?");
  cli_test::check_failure(cli_test::run({"optimize", model, "-o", model, "--seed", "1"}), 2, "needs --verify");
}

}  // namespace wrong_rewrites_test
