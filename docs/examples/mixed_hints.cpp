// A policy for each dimension of a loaded model, given as a type or as data.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

struct AlignSeq {
  using needs = dg::Needs<dg::ExamplesOf<"seq">>;
  void operator()(dg::Rewriter<needs>& rw) const {
    rw.guard(rw.dim<"seq">() % 8 == 0);
    // rw.guard(rw.dim<"batch">() == 1);
  }
};

bool hints_in_the_type() {
  using Policy = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"seq">>;
  auto program = dg::load<Policy>("test/fixtures/llama.onnx", {.dimensions = {{.name = "seq", .example = 32}}});
  dg::Pipeline{AlignSeq{}, dg::passes::Optimize{}}.run(program);
  dg::save(program, "small.onnx");
  std::cout << dg::size_report(program);
  return program.proven(program.dim("seq") % 8 == 0);
}

bool hints_as_data() {
  const dg::DynamicAxes axes{{"input_ids", {{0, "rows"}}}};
  const dg::ProgramOptions options{.inputs = dg::with_default_hint(dg::from_dynamic_axes(axes), dg::Hint::Auto)};
  const auto program = dg::load<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>("test/fixtures/llama.onnx", options);
  return program.dimensions()[0].name == "rows" && program.dimensions()[0].hint == dg::Hint::Auto;
}

int main() { return hints_in_the_type() && hints_as_data() ? 0 : 1; }
