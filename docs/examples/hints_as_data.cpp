// Hints that are known only at run time, in the form that PyTorch's older exporter takes.
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

int main() {
  const dg::DynamicAxes axes{{"input_ids", {{0, "rows"}}}};
  const dg::ProgramOptions options{.inputs = dg::with_default_hint(dg::from_dynamic_axes(axes), dg::Hint::Auto)};
  const auto program = dg::load<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>("test/fixtures/llama.onnx", options);
  return program.dimensions()[0].name == "rows" && program.dimensions()[0].hint == dg::Hint::Auto ? 0 : 1;
}
