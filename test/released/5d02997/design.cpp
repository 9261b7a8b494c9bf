// The example of the design: trace, rewrite with a pass of your own, save, and load under another policy.
// Built from the headers alone.
// clang-format off
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

struct DropIdleExpand {  // a user's pass
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Expand))
      if (rw.proven(node.input(0).shape() == node.output().shape())) rw.replace(node.output(), node.input(0));
  }
};

int main() {
  auto rms_norm = [](auto x) { return x * dg::rsqrt(dg::mean<-1>(x * x) + 1e-6F); };
  auto program = dg::trace<dg::Oblivious>(
      rms_norm, dg::input<float, dg::Dynamic<"batch">, dg::Dynamic<"seq">, dg::Static<256>>("hidden", {1, 32, 256}));

  dg::Pipeline{dg::passes::Decompose{}, DropIdleExpand{}}.run(program);
  // dg::Pipeline{dg::passes::FreezeShapes{}}.run(program);  does not compile: it needs dg::Examples
  dg::save(program, "rms_norm.onnx");

  auto loaded = dg::load<dg::Policy<dg::Oblivious, dg::Hint::Auto>>("rms_norm.onnx");  // same passes, same checks
  static_assert(!dg::Admits<decltype(loaded)::policy, dg::passes::FreezeShapes>);
}
