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

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(R"(
    <ir_version: 10, opset_import: ["": 18]>
    scores (float[seq] a, float[total] b) => (float[?] out) {
      target = Shape(b)
      wide = Expand(a, target)
      odds = Softmax(wide)
      out = Log(odds)
    })");

  dg::Pipeline{my_rules()}.run(program, {.explain = "idle-expand"});

  for (const dg::Finding& finding : program.findings()) std::puts(to_string(finding).c_str());
  std::puts(dg::to_text(program).c_str());
  return program.value("out").producer().op() == dg::op::LogSoftmax && program.findings().size() == 1 ? 0 : 1;
}
