// Lesson 5: proof against guard against branch.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

// Each pass wants to drop x[:512], which does nothing while the length is at most 512.
dg::Cond is_idle(dg::Node slice) { return slice.input(0).shape()[0] <= 512; }

struct ByProof {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node slice : rw.nodes(dg::op::Slice))
      if (rw.proven(is_idle(slice))) rw.replace(slice.output(), slice.input(0));
  }
};

struct ByGuard {
  using needs = dg::Needs<dg::Examples>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node slice : rw.nodes(dg::op::Slice))
      if (rw.guard(is_idle(slice))) rw.replace(slice.output(), slice.input(0));
  }
};

struct ByBranch {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node slice : rw.nodes(dg::op::Slice)) {
      const auto skip = [&] { return slice.input(0); };
      const auto keep = [&] { return rw.add_like(slice, slice.inputs()).output(); };
      rw.replace(slice.output(), rw.cond(is_idle(slice), skip, keep));
    }
  }
};

/// What reaches the Relu after the pass, and whether the program still takes 600 elements.
template <class Guards, class Length, class Pass>
std::string outcome(Pass pass) {
  const auto truncate = [](auto x) { return dg::relu(dg::slice<0>(x, 0, 512)); };
  auto program = dg::trace<Guards>(truncate, dg::input<float, Length>("x", {100}));
  dg::Pipeline{pass}.run(program);
  const dg::Node source = program.graph().outputs()[0].producer().input(0).producer();
  std::string text = source ? source.op_type() : "x";
  try {
    dg::run(program, {dg::Tensor(dg::ElementType::Float, {600})});
    text += ", takes 600";
  } catch (const dg::EvaluationError&) {
    text += ", refuses 600";
  }
  std::cout << text << '\n';
  return text;
}

int main() {
  const bool unproven = outcome<dg::Oblivious, dg::Dynamic<"seq">>(ByProof{}) == "Slice, takes 600";
  const bool proven = outcome<dg::Oblivious, dg::Dynamic<"seq", 0, 512>>(ByProof{}) == "x, refuses 600";
  const bool guarded = outcome<dg::Backed, dg::Auto<"seq">>(ByGuard{}) == "x, refuses 600";
  const bool branched = outcome<dg::Oblivious, dg::Dynamic<"seq">>(ByBranch{}) == "If, takes 600";
  return unproven && proven && guarded && branched ? 0 : 1;
}
