// Converting a PyTorch program that calls operators which the table lacks.
#include <dimguard/dimguard.hpp>
#include <dimguard/torch.hpp>

namespace dg = dimguard;

int main() {
  dg::TorchOperators table = dg::torch_operators();
  table.add("shop.scale", [](dg::TorchCall& call) {  // scale(Tensor x, float factor)
    const dg::Value factor = call.tensor("factor", call.result_type());
    return call.builder().add(dg::op::Mul, {call.tensor("x"), factor});
  });

  // An operator that only your runtime has needs a shape rule too.
  table.add("aten.lgamma", [](dg::TorchCall& call) {
    return call.builder().add_node("org.example", "LogGamma", {call.tensor(0)}, {}, 1).output();
  });
  dg::ProgramOptions options;
  options.rules.add("org.example", "LogGamma", [](dg::ShapeContext& context) {
    context.set_output(0, context.element_type(0), context.shape(0));
  });

  using Policy = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
  auto program = dg::load_with<Policy>(dg::torch_front_end(table), "test/fixtures/custom.pt2", options);
  dg::save(program, "custom.onnx");
  return program.node_count() == 2 ? 0 : 1;
}
