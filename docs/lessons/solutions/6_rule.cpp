// `like` carries the axis over. Without it the new node would take the default axis, and be wrong with the right shape.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

auto log_softmax() {
  using namespace dg::pattern;
  constexpr auto x = any<"x">;
  constexpr auto odds = any<"odds">;
  return Rules("log-softmax", rule("log-softmax", Log(Softmax(x).as(odds))).exclusive().to(LogSoftmax(x).like(odds)));
}

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(R"(
    <ir_version: 10, opset_import: ["": 18]>
    columns (float[n, m] scores) => (float[n, m] y) {
      odds = Softmax<axis = 0>(scores)
      y = Log(odds)
    })");
  dg::Pipeline{log_softmax()}.run(program);
  const dg::Node fused = program.value("y").producer();
  return fused.op() == dg::op::LogSoftmax && fused.int_attribute("axis") == 0 ? 0 : 1;
}
