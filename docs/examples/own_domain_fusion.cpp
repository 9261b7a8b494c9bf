// Fusing two nodes into an operator of your own domain.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

// The rewriter accepts a replacement only if it knows its shape, so the operator needs a rule.
void infer_gate(dg::ShapeContext& context) {
  context.require(context.shape(0) == context.shape(1));
  context.set_output(0, context.input(0).type());
}

// x * Sigmoid(g) becomes org.example.Gate(x, g).
struct FuseGate {
  using needs = dg::Needs<>;

  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node product : rw.nodes(dg::op::Mul)) {
      const dg::Node sigmoid = product.input(1).producer();
      if (sigmoid.op() != dg::op::Sigmoid) continue;
      const dg::Node gate = rw.add_node("org.example", "Gate", {product.input(0), sigmoid.input(0)}, {}, 1);
      rw.try_replace(product.output(), gate.output());  // refused where the rule's requirement is not proven
    }
  }
};

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18]>
  gates (float[n, 8] x, float[n, 8] g, float[m, 8] h) => (float[n, 8] y, float[?, 8] z) {
    s = Sigmoid(g)
    y = Mul(x, s)
    t = Sigmoid(h)
    z = Mul(x, t)
  })";

int main() {
  dg::ProgramOptions options;
  options.rules.add("org.example", "Gate", infer_gate);
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(model, options);
  dg::Pipeline{FuseGate{}}.run(program);
  std::cout << dg::to_text(program);  // it now imports org.example

  const bool fused = program.value("y").producer().op_type() == "Gate";
  const bool kept = program.value("z").producer().op() == dg::op::Mul;  // h may be one row that is broadcast
  return fused && kept ? 0 : 1;
}
