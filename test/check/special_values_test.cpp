// What `verify` has to reach before it may pass, and what it says where it can't.
#include "dimguard/verify/verify.hpp"
#include "programs.hpp"

namespace special_values_test {

using dg::detail::concat;
using programs::contains;
using programs::make;

std::string said(const dg::CheckReport& report) { return dg::detail::join(report.findings, "\n"); }

/// A model with a `#` for the part in which the two versions differ.
struct Pair {
  const char* model;
  const char* original;
  const char* rewritten;
};

dg::CheckReport verified(const Pair& pair) {
  const auto filled = [&](const char* part) {
    std::string text = pair.model;
    return make(text.replace(text.find('#'), 1, part));
  };
  return verify(filled(pair.original), filled(pair.rewritten));
}

TEST_CASE("models that differ only at special values do not pass") {
  const Pair pairs[] = {{R"(g (int64[n] ids) => (float[n] y, bool[n] pad) <int64[1] rows = {30000}, int64 token = {#}> {
            table = ConstantOfShape(rows)  y = Gather(table, ids)  pad = Equal(ids, token) })",
                         "1", "0"},
                        {R"(g (int64[n] ids) => (int64[n] y) <int64 zero = {0}, int64 one = {1}, int64 rows = {30000}> {
            all = Range(zero, rows, one)  table = Max(all, #)  y = Gather(table, ids) })",
                         "zero", "one"},
                        {R"(g (float[n] x, int64 rate) => (float[n] y) <int64 usual = {16000}> { c = Equal(rate, usual)
            y = If(c) <then_branch = a () => (u) { u = #(x) }, else_branch = b () => (v) { v = Neg(x) }> })",
                         "Abs", "Relu"},
                        {R"(g (float[n] x) => (float[n] y) <float k = {3}, float low = {0}, float high = {#}> {
            scaled = Mul(x, k)  y = Clip(scaled, low, high) })",
                         "255", "127"},
                        {R"(g (float[n] x) => (bool[n] y) <int64 zero = {0}, int64 one = {1}, int64 window = {#}> {
            n = Size(x)  places = Range(zero, n, one)  y = Less(places, window) })",
                         "256", "128"},
                        {"g (float[n] x) => (float[n] y) <float tiny = {#}> { y = Mul(x, tiny) }", "1e-9", "2e-9"},
                        {R"(g (float[n] x) => (float[n] y) <float far = {50}, float k = {#}> {
            shifted = Sub(x, far)  l = Log(shifted)  y = Mul(l, k) })",
                         "1", "2"}};
  for (const Pair& pair : pairs) {
    INFO(std::string(pair.model));
    CHECK(contains(said(verified(pair)), "[result-mismatch]"));
    CHECK(said(verified({pair.model, pair.original, pair.original})).empty());
  }
}

TEST_CASE("a mask holds only 0 and 1, and what is masked holds more") {
  for (const char* type : {"int64", "float"}) {
    const auto squared = [&](const char* name) {
      return concat("g (", type, "[b, s] ", name, ") => (y) { m = Identity(", name, ")  y = # }");
    };
    CHECK(verified({squared("attention_mask").c_str(), "Mul(m, m)", "Identity(m)"}).passed());
    CHECK(!verified({squared("masked_ids").c_str(), "Mul(m, m)", "Identity(m)"}).passed());
  }
}

TEST_CASE("integers that give only NaN are tried as a mask") {
  constexpr const char* model =
      R"(g (float[1, 64] x, int64[1, 64] in) => (y) <float one = {1}, float lowest = {-3.4e38}> {
      f = Cast<to = 1>(in)  a = Sub(one, f)  b = Mul(a, lowest)  s = Add(x, b)  p = Softmax(s)  y = # })";
  CHECK(verified({model, "Identity(p)", "Abs(p)"}).passed());
  CHECK(verified({model, "Identity(p)", "Neg(p)"}).findings.back().rule == "result-mismatch");
}

TEST_CASE("sizes that only the branches need are found") {
  const Pair pooled{R"(g (float[1, 1, n] x, bool c) => (y) <int64[3] sizes = {1, 1, 128}> { w = ConstantOfShape(sizes)
      y = If(c) <then_branch = a () => (u) { u = Conv(x, w) }, else_branch = b () => (v) { t = Conv(x, w)  v = #(t) }> })",
                    "Exp", "Neg"};
  CHECK(contains(said(verified(pooled)), "[result-mismatch]"));
  CHECK(verified({pooled.model, "Exp", "Exp"}).passed());
}

TEST_CASE("a branch may need one size to be large and two others to be equal") {
  const auto model = make(R"(g (float[a, 1, n] x, float[b, 1, 1] state, bool c) => (y) <int64[3] sizes = {1, 1, 128}> {
      w = ConstantOfShape(sizes)
      y = If(c) <then_branch = p () => (u) { s = Conv(x, w)  u = Concat<axis = 2>(s, state) },
                 else_branch = q () => (v) { t = Conv(x, w)  v = Concat<axis = 2>(state, t) }> })");
  CHECK(verify(model, model).passed());
}

TEST_CASE("what no input reached is said") {
  const char* const nowhere = "a = Abs(x)  e = Exp(a)  m = Neg(e)  y = Sqrt(m) }";
  const auto only_nan = make(concat("g (float[n] x) => (float[n] y) { ", nowhere));
  CHECK(contains(said(verify(only_nan, only_nan)), "error: nothing could be compared: the original gave only NaN"));
  const auto one_nan = make(concat("g (float[n] x) => (float[n] y, float[n] a) { ", nowhere));
  CHECK(said(verify(one_nan, one_nan)) == "warning: output 'y' was NaN or infinite in every run [not-checked]");
  const auto dead = make(R"(g (float x) => (float y) <float two = {2}> { s = Sin(x)  c = Greater(s, two)
      y = If(c) <then_branch = a () => (u) { u = Abs(x) }, else_branch = b () => (v) { v = Neg(x) }> })");
  CHECK(contains(said(verify(dead, dead)), "no input reached its then_branch"));
}

TEST_CASE("a range that a model narrows is not passed over") {
  constexpr const char* model = "g (float[s] x) => (float[s] y) { y = Relu(x) }";
  const dg::ProgramOptions narrow{.dimensions = {{.name = "s", .max = 512}}};
  const dg::ProgramOptions wide{.dimensions = {{.name = "s", .max = 4096}}};
  const dg::CheckReport asked = verify(make(model, wide), make(model, narrow));
  CHECK(!asked.passed());
  CHECK(contains(said(asked), "at s=513 [narrowed-range]"));
  const dg::CheckReport open = verify(make(model), make(model, narrow));
  CHECK(open.passed());
  CHECK(contains(said(open), "warning: the rewritten model holds only where"));
  CHECK(said(verify(make(model, narrow), make(model, wide))).empty());
}

}  // namespace special_values_test
