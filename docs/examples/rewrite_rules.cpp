// A pass written as rules: what to find, when, and what to put there.
#include <cstdio>
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

auto my_rules() {
  using namespace dg::pattern;
  constexpr auto x = any<"x">;
  constexpr auto y = any<"y">;
  return Rules("my-rules",  //
               rule("log-softmax", Log(Softmax(x).as(y))).exclusive().to(LogSoftmax(x).like(y)),
               rule("idle-expand", Expand(x, any<"target">).as(y)).when(shape(x) == shape(y)).to(x));
}

auto sum_rules() {
  using namespace dg::pattern;
  const auto as_add = [](dg::BasicRewriter& rw, dg::Node sum) -> Result {
    if (sum.input_count() != 2) return decline("it does not have two terms");
    return rw.add(dg::op::Add, sum.inputs());
  };
  return Rules("sums", rule("sum-of-two", Sum(etc)).to(as_add, matched));
}

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(R"(
    <ir_version: 10, opset_import: ["": 18]>
    scores (float[seq] a, float[total] b) => (float[?] out) {
      target = Shape(b)
      wide = Expand(a, target)
      twice = Sum(wide, wide)
      odds = Softmax(twice)
      out = Log(odds)
    })");

  dg::Pipeline{my_rules(), sum_rules()}.run(program, {.explain = "idle-expand"});

  for (const dg::Finding& finding : program.findings()) std::puts(to_string(finding).c_str());
  std::puts(dg::to_text(program).c_str());
  const dg::Node last = program.value("out").producer();
  return last.op() == dg::op::LogSoftmax && last.input(0).producer().op() == dg::op::Add &&
                 program.findings().size() == 1
             ? 0
             : 1;
}
