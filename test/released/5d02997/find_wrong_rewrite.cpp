// Finding the rewrite that changed a model's results.
#include <dimguard/check/debug.hpp>
#include <dimguard/check/verify.hpp>
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

// Wrong: a square matrix has the shape of its transpose, but not its contents.
struct DropTranspose {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Transpose)) rw.try_replace(node.output(), node.input(0));
  }
};

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18]>
  scores (float[seq, seq] x) => (float[seq, seq] y) {
    turned = Transpose(x)
    y = Softmax(turned)
  })";

int main() {
  const auto original = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Auto>>(model);

  auto program = dg::clone(original);
  dg::DebugObserver debugger;
  dg::Pipeline{DropTranspose{}, dg::passes::Optimize{}}.run(program, {.observers = {&debugger}});

  const dg::CheckReport whole = dg::verify(original, program);  // do the results differ?
  const dg::CheckReport& edits = debugger.report();             // which edit is at fault?
  for (const dg::Finding& finding : edits.findings) std::cout << to_string(finding) << '\n';
  for (const dg::Reproducer& each : edits.reproducers) dg::save(each, "fault" + std::to_string(each.finding));

  return !whole.passed() && edits.findings.size() == 1 && edits.findings[0].pass == "DropTranspose" ? 0 : 1;
}
