#pragma once

#include "dimguard/pipeline.hpp"
#include "dimguard/rewrite/pass_list.hpp"

namespace dimguard::passes {

/// How far `Decompose` goes.
enum class Decomposition : std::uint8_t {
  None,     ///< Nowhere.
  Default,  ///< The operators that the target opset lacks, and those of the caller's own entries.
  All,      ///< Down to primitives: elementwise functions, sums and maxima, products, and moving data.
};

namespace detail {

/// One step of the built-in table, so that the caller's entries see what it makes before it goes on.
struct DecomposeOnce {
  using needs = Needs<>;
  static constexpr std::string_view name = "decompose";

  /// Returns whether it changed anything.
  DIMGUARD_INLINE bool operator()(BasicRewriter& rw) const;

  Decomposition level;
  std::optional<int> opset;
};

/// Warns of the operators that are left although the target lacks them.
struct ReportUndecomposed {
  using needs = Needs<>;
  static constexpr std::string_view name = "decompose";

  DIMGUARD_INLINE void operator()(BasicRewriter& rw) const;

  DecomposeOnce step;
};

/// An entry is a pass of its own, so that it is given its own needs and not those of the others.
template <class Entry>
struct DecomposeByEntry {
  using needs = NeedsOf<Entry>;

  void operator()(Rewriter<needs>& rw) const {
    if (!is_on) return;
    for (const Node node : rw.nodes(Entry::decomposes)) {
      const Values results{entry(rw, node)};
      if (!results.empty() && results[0]) rw.replace(node.outputs(), results, node.op_type());
    }
  }

  Entry entry;
  bool is_on;
  std::string name = "decompose-" + std::string(pass_name(entry));
};

}  // namespace detail

/// Replaces operators by simpler ones that compute the same at every size. New nodes keep the source line.
struct Decompose {
  using needs = Needs<>;
  static constexpr std::string_view name = "decompose";
  static constexpr std::string_view summary = "Replace the operators that the target opset lacks by simpler ones";

  Decomposition level = Decomposition::Default;  ///< How far it goes.
  /// The opset at which the program will be saved. If absent, its own.
  std::optional<int> opset{};

  DIMGUARD_INLINE void operator()(Rewriter<needs>& rw) const;

  /// The pass with further entries, which are tried before the built-in ones. Its needs are the union of theirs.
  ///
  /// An entry is a struct with `using needs`, `static constexpr Op decomposes`, and
  /// `operator()(Rewriter<needs>&, Node) const`. That returns the new `Value`, or `Values` for each output, or no value
  /// to leave the node alone.
  template <class... Entries>
  auto with(Entries... entries) const {
    const detail::DecomposeOnce step{level, opset};
    const bool is_on = level != Decomposition::None;
    return Pipeline{Repeat{Pipeline{detail::DecomposeByEntry<Entries>{std::move(entries), is_on}..., step}},
                    detail::ReportUndecomposed{step}};
  }
};

/// `Decompose` at the level `All`, under a name of its own for the command line.
struct DecomposeAll {
  using needs = Needs<>;
  static constexpr std::string_view name = "decompose-all";
  static constexpr std::string_view summary = "Replace composite operators by primitives";

  void operator()(Rewriter<needs>& rw) const { Decompose{Decomposition::All}(rw); }
};

}  // namespace dimguard::passes

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/passes/impl/decompose.ipp"
#endif
