// A pass that may narrow one dimension of a loaded model, and can't touch the other.
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

struct AlignSeq {  // a pass
  using needs = dg::Needs<dg::ExamplesOf<"seq">>;
  void operator()(dg::Rewriter<needs>& rw) const {
    rw.guard(rw.dim<"seq">() % 8 == 0);  // true of the example, so required from now on
    // rw.guard(rw.dim<"batch">() == 1);
  }
};

int main() {
  using Policy = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"seq">>;
  auto program = dg::load<Policy>("test/fixtures/llama.onnx", {.dimensions = {{.name = "seq", .example = 32}}});
  dg::Pipeline{AlignSeq{}, dg::passes::Optimize{}}.run(program);
  dg::save(program, "small.onnx");
  return program.proven(program.dim("seq") % 8 == 0) ? 0 : 1;
}
