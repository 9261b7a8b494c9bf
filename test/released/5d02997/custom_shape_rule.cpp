// Teaching dimguard the shapes of an operator of your own.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

// Frames(signal) cuts [batch, samples] into whole frames of `length` samples.
void infer_frames(dg::ShapeContext& context) {
  const std::int64_t length = context.node().int_attribute("length");
  if (length < 1) context.fail("the length is ", length);
  const dg::Shape& signal = context.shape(0);
  context.require(signal[1] % length == 0);
  context.set_output(0, context.element_type(0), {signal[0], dg::floor_div(signal[1], length), length});
}

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18, "org.example": 1]>
  energy (float[batch, samples] signal) => (float[?, ?] energy) <int64[1] last = {-1}> {
    frames = org.example.Frames<length = 160>(signal)
    energy = ReduceSumSquare<keepdims = 0>(frames, last)
  })";

int main() {
  using Policy = dg::Policy<dg::Oblivious, dg::Hint::Auto>;

  dg::ProgramOptions options;
  options.rules.add("org.example", "Frames", infer_frames);
  const auto program = dg::parse<Policy>(model, options);

  const std::string with_rule = to_string(program.value("energy").shape());
  const std::string without_rule = to_string(dg::parse<Policy>(model).value("energy").shape());
  std::cout << "with the rule: " << with_rule << "\nwithout it:    " << without_rule << '\n';

  const bool has_learned = program.proven(program.dim("samples") % 160 == 0);
  return with_rule == "[batch, samples // 160]" && without_rule == "[...]" && has_learned ? 0 : 1;
}
