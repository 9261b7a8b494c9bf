// Loads a model with every dimension protected, and optimizes it.
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

int main() {
  using Protected = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
  auto program = dg::load<Protected>("test/fixtures/llama.onnx");
  dg::Pipeline{dg::passes::Optimize{}}.run(program);
  // dg::Pipeline{dg::passes::FreezeShapes{}}.run(program);
  dg::save(program, "small.onnx");
}
