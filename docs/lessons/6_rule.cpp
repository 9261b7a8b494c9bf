// Lesson 6: a rule.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

auto idle_expands() {
  using namespace dg::pattern;
  constexpr auto x = any<"x">;
  constexpr auto y = any<"y">;
  return Rules("idle-expands", rule("idle-expand", Expand(x, any<"target">).as(y)).when(shape(x) == shape(y)).to(x));
}

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18]>
  widen (float[seq] a, float[seq] b, float[total] c) => (float[?] y) {
    like_b = Shape(b)
    same = Expand(a, like_b)
    like_c = Shape(c)
    wide = Expand(same, like_c)
    y = Relu(wide)
  })";

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(model);
  dg::Pipeline{idle_expands()}.run(program, {.explain = "idle-expand"});

  std::cout << dg::to_text(program);
  for (const dg::Finding& finding : program.findings()) std::cout << to_string(finding) << '\n';
  return program.node_count() == 3 && !program.findings().empty() ? 0 : 1;
}
