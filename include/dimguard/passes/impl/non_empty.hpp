// For kernels that refuse empty tensors: the proof that none is, or the ranges that would give it.
#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// The lowest `--dim` flags under which `needed` is proven; empty if no lower bounds prove it.
inline std::string flags_that_prove(const BasicRewriter& rw, Node scope, Cond needed) {
  constexpr std::int64_t highest_bound = 4096;
  const std::vector<Dimension> dimensions = rw.program().dimensions();
  const auto is_enough = [&](const Ints& bounds) {
    Cond within(true);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      if (bounds[i] > 0 && !constant(dimensions[i].size)) within = within && dimensions[i].size >= bounds[i];
    }
    return rw.decide(within) != Truth::False && rw.proven(!within || needed, scope);
  };
  Ints bounds(dimensions.size());
  for (std::int64_t bound = 1; !is_enough(bounds); bound *= 2) {
    if (bound > highest_bound) return {};
    for (std::size_t i = 0; i < bounds.size(); ++i) bounds[i] = std::min(bound, dimensions[i].max.value_or(bound));
  }
  std::string flags;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    std::int64_t enough = bounds[i];
    for (std::int64_t too_low = -1; enough - too_low > 1;) {
      bounds[i] = too_low < 0 ? 0 : (too_low + enough) / 2;
      (is_enough(bounds) ? enough : too_low) = bounds[i];
    }
    bounds[i] = enough;
    if (enough == 0) continue;
    const Dimension& each = dimensions[i];
    const std::string range =
        each.name + '=' + std::to_string(enough) + ".." + (each.max ? std::to_string(*each.max) : "");
    const bool is_plain = std::all_of(each.name.begin(), each.name.end(), [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    });
    flags += is_plain ? " --dim " + range : " --dim '" + range + '\'';
  }
  return flags;
}

/// Whether none of `sizes` can be 0. If one can, a note says so, once for each such list, and names the remedy.
inline bool is_never_empty(BasicRewriter& rw, Node scope, const Dims& sizes, const std::string& kernel) {
  Dims open;
  Cond needed(true);
  std::string start = kernel + " is not used, because ONNX Runtime's kernel refuses empty tensors and";
  for (const Dim size : sizes) {
    const auto is_same = [&](Dim other) { return identical(size, other); };
    if (std::any_of(open.begin(), open.end(), is_same) || rw.proven(size > 0, scope)) continue;
    start += (open.empty() ? " " : " or ") + to_string(size);
    open.push_back(size);
    needed = needed && size > 0;
  }
  if (open.empty()) return true;
  start += " may be 0";
  const auto findings = rw.program().findings();
  if (std::none_of(findings.begin(), findings.end(),
                   [&](const Finding& each) { return each.message.starts_with(start); })) {
    const std::string flags = flags_that_prove(rw, scope, needed);
    rw.report(Level::Note, "may-be-empty", flags.empty() ? start : start + "; allow it with" + flags, scope);
  }
  return false;
}

}  // namespace dimguard::passes::detail
