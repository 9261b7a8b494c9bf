// A pass of your own, and what the rewriter does with one that would fix a size.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

/// A slice that provably keeps every element, in order, is its input.
struct DropIdleSlice {
  using needs = dg::Needs<>;

  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node node : rw.nodes(dg::op::Slice)) {
      const bool has_steps = static_cast<bool>(node.input(4));
      if (has_steps || !rw.proven(node.input(0).shape() == node.output().shape())) continue;
      rw.replace(node.output(), node.input(0));
    }
  }
};

/// The same, without the proof.
struct DropEverySlice {
  using needs = dg::Needs<>;

  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node node : rw.nodes(dg::op::Slice)) rw.replace(node.output(), node.input(0));
  }
};

int main() {
  auto truncate = [](auto x) { return dg::relu(dg::slice<0>(x, 0, 512)); };
  auto bounded = dg::trace<dg::Oblivious>(truncate, dg::input<float, dg::Dynamic<"seq", 0, 512>>("x"));
  auto open = dg::trace<dg::Oblivious>(truncate, dg::input<float, dg::Dynamic<"seq">>("x"));

  const dg::Pipeline pipeline{DropIdleSlice{}};
  pipeline.run(bounded);  // Relu is left
  pipeline.run(open);     // Slice stays: it does something at 513
  if (bounded.node_count() != 1 || open.node_count() != 2) return 1;

  try {
    dg::Pipeline{DropEverySlice{}}.run(open);
    return 1;
  } catch (const dg::RewriteError& error) {
    std::cout << error.what() << '\n';
  }
  return open.node_count() == 2 ? 0 : 1;
}
