// RMSNorm from an example of batch 1, with a decomposition that reads the example, under each policy.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

/// A tempting shortcut: with a batch of 1, take the mean without that axis.
struct UnbatchedMean {
  using needs = dg::Needs<dg::Examples>;
  static constexpr dg::Op decomposes = dg::op::ReduceMean;

  dg::Value operator()(dg::Rewriter<needs>& rw, dg::Node node) const {
    const dg::Value x = node.input(0);
    if (!x.shape().has_rank(3) || !node.input(1).constant_integers().is({2})) return {};
    if (!rw.guard(x.shape()[0] == 1)) return {};
    return rw.unsqueeze(rw.reduce(dg::op::ReduceMean, rw.squeeze(x, {0}), {1}, true), {0});
  }
};

int main() {
  auto rms_norm = [](auto x) { return x * dg::rsqrt(dg::mean<-1>(x * x) + 1e-6F); };
  auto hidden = dg::input<float, dg::Auto<"batch">, dg::Auto<"seq">, dg::Static<256>>("hidden", {1, 32, 256});
  const dg::Pipeline shortcut{dg::passes::Decompose{}.with(UnbatchedMean{})};

  // Backed keeps the example, so the entry may ask about it. The batch is fixed, and the report says by whom.
  auto backed = dg::trace<dg::Backed>(rms_norm, hidden);
  shortcut.run(backed);
  std::cout << dg::size_report(backed);

  // Oblivious keeps no example, so no decomposition can depend on it.
  auto oblivious = dg::trace<dg::Oblivious>(rms_norm, hidden);
  dg::Pipeline{dg::passes::Decompose{dg::passes::Decomposition::All}}.run(oblivious);
  std::cout << dg::size_report(oblivious);

#ifdef FAIL_SHORTCUT_WHEN_OBLIVIOUS
  // error: an Oblivious program has no example sizes
  shortcut.run(oblivious);  // does not compile
#endif
  static_assert(!dg::Admits<decltype(oblivious)::policy, decltype(shortcut)>);

  const bool frozen = backed.dim("batch").is(1) && backed.guards()[0].pass == "decompose-UnbatchedMean";
  const bool dynamic = !dg::constant(oblivious.dim("batch")) && oblivious.guards().empty();
  return frozen && dynamic ? 0 : 1;
}
