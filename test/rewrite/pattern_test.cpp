#include "dimguard/pattern.hpp"

#include "dimguard/rewrite/pass_list.hpp"
#include "programs.hpp"

namespace patterns {

using namespace programs;
using namespace dg::pattern;
using dg::pattern::Log;

namespace {

constexpr auto x = any<"x">;
constexpr auto y = any<"y">;
constexpr auto z = any<"z">;

template <class Pass>
std::string after(const Pass& pass, const char* graph) {
  auto program = make(graph);
  dg::Pipeline{pass}.run(program);
  check_valid(program);
  return operators(program);
}

template <class Pass>
std::string explanation(const Pass& pass, const char* graph) {
  auto program = make(graph);
  dg::Pipeline{pass, pass}.run(program, {.explain = "r"});
  return dg::detail::join(program.findings(), "\n");
}

constexpr const char* expansion = R"(g (float[seq] a, float[total] b) => (float[?] out) {
  s = Shape(b)
  e = Expand(a, s)
  out = Relu(e)
})";

}  // namespace

TEST_CASE("rules fire on each other's results, in subgraphs too") {
  const Rules pass("p", rule("negs", Neg(Neg(x))).to(x), rule("abs", Abs(Abs(x))).to(Abs(x)));
  CHECK(after(pass, "g (float[n] a) => (float[?] e) { b = Abs(a) c = Neg(b) d = Neg(c) e = Abs(d) }") == "Abs");
  CHECK(after(pass, R"(g (bool c, float[n] a) => (float[?] out) {
    m = Neg(a)
    out = If(c) <then_branch = t () => (float[?] p) { p = Neg(m) }, else_branch = e () => (float[?] q) { q = Relu(a) }>
  })") == "If");
}

TEST_CASE("commutative operators match either way, and a repeated capture is one value") {
  const Rules pass("p", rule("r", x * y + x * z).to(x * (y + z)));
  CHECK(after(pass,
              "g (float[n] a, float[n] b, float[n] c) => (float[?] s) { p = Mul(b, a) q = Mul(a, c) s = Add(p, q) }") ==
        "Add Mul");
  CHECK(after(pass,
              "g (float[n] a, float[n] b, float[n] c) => (float[?] s) { p = Mul(b, b) q = Mul(a, c) s = Add(p, q) }") ==
        "Mul Mul Add");
}

TEST_CASE("a number matches exactly, and is made in its neighbour's type") {
  const Rules pass("p", rule("r", x / 2).when(element_type(x) == dg::ElementType::Double).to(x * 0.5));
  CHECK(after(pass, "g (double[n] a) => (double[?] b) <double c = {2}> { b = Div(a, c) }") == "Mul");
  CHECK(after(pass, "g (double[n] a) => (double[?] b) <double c = {2.0000001}> { b = Div(a, c) }") == "Div");
  CHECK(after(pass, "g (int64[n] a) => (int64[?] b) <int64 c = {2}> { b = Div(a, c) }") == "Div");
}

TEST_CASE("lists of inputs match and are spliced, under a condition on attributes") {
  constexpr auto before = rest<"before">;
  constexpr auto inner = rest<"inner">;
  constexpr auto behind = rest<"behind">;
  const Rules pass("p", rule("r", Concat(before, Concat(inner).as(x), behind).as(y))
                            .when(attribute(x, "axis") == attribute(y, "axis"))
                            .to(Concat(before, inner, behind).like(y)));
  CHECK(
      after(
          pass,
          "g (float[n] a, float[m] b) => (float[?] d) { c = Concat<axis = 0>(a, b) d = Concat<axis = 0>(b, c, a) }") ==
      "Concat");
  CHECK(after(pass,
              "g (float[2, 1] a, float[1, 2] b) => (float[?, ?] d) { c = Concat<axis = 1>(a, a) d = Concat<axis = "
              "0>(b, c) }") == "Concat Concat");
}

TEST_CASE("outputs of one node match together") {
  const auto halves = Split(x, maybe<"sizes">).outputs(2).with({"axis", 0});
  const Rules pass("p", rule("r", Concat(halves[0], halves[1]).with({"axis", 0})).to(x));
  CHECK(
      after(
          pass,
          "g (float[4] a) => (float[?] d) { b, c = Split<axis = 0, num_outputs = 2>(a) d = Concat<axis = 0>(b, c) }") ==
      "Identity");
  CHECK(
      after(
          pass,
          "g (float[4] a) => (float[?] d) { b, c = Split<axis = 0, num_outputs = 2>(a) d = Concat<axis = 0>(c, b) }") ==
      "Split Concat");
}

TEST_CASE("several patterns are replaced together") {
  const auto exponential = Exp(x);
  const Rules pass(
      "p", rule("r", Sinh(x), Cosh(x)).to((exponential - 1 / exponential) / 2, (exponential + 1 / exponential) / 2));
  CHECK(after(pass, "g (float[n] a) => (float[?] s, float[?] c) { c = Cosh(a) s = Sinh(a) }") ==
        "Exp Div Sub Div Div Add Div");
  CHECK(after(pass, "g (float[n] a, float[n] b) => (float[?] s, float[?] c) { c = Cosh(a) s = Sinh(b) }") ==
        "Cosh Sinh");
}

TEST_CASE("lambdas see the captures, and sizes become values") {
  const Rules pass(
      "p",
      rule("r", Flatten(x).as(y))
          .when("x has axes", [](const auto& m) { return m[x].shape().rank() > 0; })
          .to(Reshape(x, shape_value(shape(y))).with({"allowzero", 1})),
      rule("s", either(Sum(x), Max(x))).to([](const auto& m) { return m.rewriter().add(dg::op::Identity, {m[x]}); }));
  CHECK(after(pass, "g (float[2, 3, 4] a) => (float[?, ?] c) { b = Flatten(a) c = Max(b) }") == "Reshape Identity");
}

TEST_CASE("an exclusive rule leaves a match whose inside is read elsewhere") {
  const Rules pass("p", rule("r", Log(Softmax(x).as(y))).exclusive().to(LogSoftmax(x).like(y)));
  CHECK(after(pass, "g (float[n] a) => (float[?] c) { b = Softmax(a) c = Log(b) }") == "LogSoftmax");
  CHECK(after(pass, "g (float[n] a) => (float[?] b, float[?] c) { b = Softmax(a) c = Log(b) }") == "Softmax Log");
}

TEST_CASE("a near match is explained, once") {
  const Rules idle("p", rule("r", Expand(x, y)).when(dim(x, 0) == element(y)).to(x));
  CHECK(explanation(idle, expansion) ==
        "note: pass p: Expand -> 'e': rule r did not fire: could not prove seq == total [near-match]");
  CHECK(contains(explanation(Rules("p", rule("r", Relu(Neg(x))).to(x)), expansion), "'e' does not come from Neg"));
  CHECK(contains(explanation(Rules("p", rule("r", Relu(x)).when(rank(x) == 2).to(x)), expansion),
                 "rank(x) == 2 is false"));
  CHECK(contains(explanation(Rules("p", rule("r", Relu(x)).to(Gelu(x))), expansion), "have no Gelu"));
  CHECK(contains(explanation(Rules("p", rule("r", Expand(x, y)).to(x)), expansion), "not provably the same"));
}

TEST_CASE("a rule may guard where the policy grants it") {
  const Rules pass("p", rule("negs", Neg(Neg(x))).to(x),
                   rule<dg::Needs<dg::Examples>>("r", Expand(x, y)).when(guard(dim(x, 0) == element(y))).to(x));
  static_assert(dg::Admits<Backed, decltype(pass)> && !dg::Admits<Oblivious, decltype(pass)>);
  auto program =
      make<Backed>(expansion, {.dimensions = {{.name = "seq", .example = 3}, {.name = "total", .example = 3}}});
  dg::Pipeline{pass}.run(program);
  CHECK(operators(program) == "Relu");
  CHECK(program.guards().size() == 1);
}

TEST_CASE("rules that never settle are stopped and reported") {
  auto program = make("g (float[n] a, float[n] b) => (float[?] c) { c = Add(a, b) }");
  CHECK(!dg::Pipeline{Rules("p", rule("swap", x + y).to(y + x))}.run(program).converged);
  CHECK(contains(program.findings().back().message, "the last being swap"));
}

TEST_CASE("a random draw is not replaced by its input") {
  const Rules pass("p", rule("r", Dropout(x, rest<"others">)).to(x));
  CHECK(after(pass, "g (float[n] a) => (float[?] b) <float r = {0.5}, bool t = {1}> { b = Dropout(a, r, t) }") ==
        "Dropout");
  CHECK(after(pass, "g (float[n] a) => (float[?] b) <float r = {0.5}, bool t = {0}> { b = Dropout(a, r, t) }") ==
        "Identity");
}

TEST_CASE("a pattern names several operators, by a list or by a trait") {
  const Rules pass("p", rule("r", one_of(Floor, Ceil)(Round(x).as(y))).to(y),
                   rule("s", Transpose(having(dg::Trait::Unary)(Transpose(x)).as(y))).to(like(y)(x)));
  CHECK(after(pass, "g (float[n] a) => (d) { b = Round(a) c = Ceil(b) d = Floor(c) }") == "Round");
  CHECK(after(pass, "g (float[n] a) => (c) { b = Round(a) c = Neg(b) }") == "Round Neg");
  CHECK(after(pass, "g (float[n, m] a) => (d) { b = Transpose(a) c = Elu<alpha = 2.0>(b) d = Transpose(c) }") == "Elu");
  CHECK(after(pass, "g (float[n, m] a) => (d) { b = Transpose(a) c = Softmax(b) d = Transpose(c) }") ==
        "Transpose Softmax Transpose");
}

TEST_CASE("a replacement imports the domain of its operator, and a pattern finds it there") {
  dg::ProgramOptions options;
  options.rules.add("org.example", "Gate",
                    [](dg::ShapeContext& context) { context.set_output(0, context.input(0).type()); });
  options.traits.add("org.example", "Gate", dg::Trait::Pure);
  const Foreign gate{"org.example", "Gate"};
  auto program = make("g (float[n] a) => (c) { b = Sigmoid(a) c = Mul(a, b) }", options);
  dg::Pipeline{Rules("p", rule("r", x * Sigmoid(x)).to(Foreign{"org.unknown", "Gate"}(x)))}.run(program);
  CHECK(!contains(dg::to_text(program), "org.unknown"));
  dg::Pipeline{Rules("p", rule("r", x * Sigmoid(x)).to(gate(x)))}.run(program);
  CHECK(operators(program) == "Gate");
  CHECK(contains(dg::to_text(program), R"("org.example": 1)"));
  dg::Pipeline{Rules("p", rule("r", gate(x)).to(x * Sigmoid(x)))}.run(program);
  CHECK(operators(program) == "Sigmoid Mul");
}

TEST_CASE("functions take captures as values, nodes or lists, and say why they decline") {
  constexpr auto terms = rest<"terms">;
  const auto as_add = [](dg::BasicRewriter& rw, const dg::Values& inputs) -> Result {
    return inputs.size() == 2 ? rw.add(dg::op::Add, inputs) : decline("it has not two terms");
  };
  const Rules pass("p", rule("r", Sum(terms))
                            .unless(
                                "it is an output", [](dg::Node sum) { return sum.output().is_output(); }, matched)
                            .to(computed(as_add, terms)));
  CHECK(after(pass, "g (float[n] a) => (c) { b = Sum(a, a) c = Sum(b, b) }") == "Add Sum");
  const std::string notes = explanation(pass, "g (float[n] a) => (c) { b = Sum(a, a, a) c = Sum(b, b) }");
  CHECK((contains(notes, "it has not two terms") && contains(notes, "it is an output")));
}

TEST_CASE("a function may replace all outputs of a node") {
  const auto halves = [](dg::Node split, dg::Value half) { return replacing(split.outputs(), {half, half}); };
  const Rules pass("p", rule("r", Split(Concat(x, x), etc).outputs(2)).to(halves, matched, x));
  CHECK(after(pass,
              "g (float[2] a) => (e) { b = Concat<axis = 0>(a, a) c, d = Split<num_outputs = 2>(b) e = Add(c, d) }") ==
        "Add");
}

TEST_CASE("conservative rules decline where plain ones throw") {
  const Rules pass(
      "p", rule("r", Relu(x)).to([](dg::BasicRewriter& rw, dg::Value v) { return rw.add(dg::op::Gelu, {v}); }, x));
  CHECK_THROWS_AS(after(pass, expansion), dg::RewriteError);
  CHECK(after(pass.conservative(), expansion) == "Shape Expand Relu");
}

TEST_CASE("a list of passes is put together at run time") {
  dg::PassList passes;
  passes.add(Rules("first", rule("r", Abs(x)).to(Neg(Neg(Relu(x))))))
      .add(Rules("second", rule("s", Neg(Neg(x))).to(x)));
  CHECK(after(passes, "g (float[n] a) => (b) { b = Abs(a) }") == "Relu");
}

TEST_CASE("integers that are not known equal nothing") {
  static_assert(!std::equality_comparable<dg::MaybeIntegers>);
  const auto program = make("g (int64[2] a) => (c) <int64[2] b = {3, 4}> { c = Add(a, b) }");
  CHECK(program.value("b").constant_integers().is({3, 4}));
  CHECK(!program.value("a").constant_integers().is({}));
  CHECK_THROWS_AS(*program.value("a").constant_integers(), dg::UsageError);
}

}  // namespace patterns
