#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/rewrite/helpers/constants.hpp"
#include "dimguard/rewrite/helpers/cost.hpp"

namespace dimguard::detail::helpers {

/// A node costs 2. Taking the shape of a computed tensor costs more: it keeps that tensor from being fused away.
inline std::int64_t cost_of(Node node) {
  if (node.op() == op::Constant) return 0;
  return (node.op() == op::Shape || node.op() == op::Size) && node.input(0).producer() ? 3 : 2;
}

inline std::size_t stored_bytes(BasicRewriter& rw) {
  std::size_t bytes = 0;
  const auto count = [&](Value value) {
    bytes += value && value.tensor() != nullptr ? value.tensor()->byte_size() : 0;
  };
  for (const Value stored : rw.graph().initializers()) count(stored);
  for (const Node node : rw.nodes(op::Constant)) count(node.output());
  return bytes;
}

}  // namespace dimguard::detail::helpers

namespace dimguard::rewriting {

DIMGUARD_INLINE bool is_cheaper(const Values& old_values, const Values& new_values) {
  std::int64_t saving = 0;
  boost::unordered_flat_set<std::size_t> counted;
  boost::unordered_flat_map<std::size_t, std::int64_t> readers;
  const auto readers_of = [&](Value value) -> std::int64_t& {
    return readers.try_emplace(value.id(), static_cast<std::int64_t>(value.use_count())).first->second;
  };
  for (const Value value : old_values) readers_of(value) = 0;

  Values pending = new_values;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const Node node = value ? value.producer() : Node();
    if (node && node.attached()) {
      readers_of(value) = INT64_MAX;
    } else if (node && counted.insert(node.id()).second) {
      saving -= detail::helpers::cost_of(node);
      for (std::size_t i = 0; i < node.input_count(); ++i) pending.push_back(node.input(i));
    }
  }

  pending = old_values;
  while (!pending.empty() && saving <= 0) {
    const Node node = pending.back().producer();
    pending.pop_back();
    if (!node) continue;
    const Values outputs = node.outputs();
    const bool is_read = std::any_of(outputs.begin(), outputs.end(), [&](Value v) { return v && readers_of(v) > 0; });
    if (is_read || !is_removable(node) || !counted.insert(node.id()).second) continue;
    saving += detail::helpers::cost_of(node);
    for (const Value input : node.inputs()) {
      if (input && --readers_of(input) == 0) pending.push_back(input);
    }
  }
  return saving > 0;
}

DIMGUARD_INLINE bool has_kernels(const Values& replacements, Node replaced) {
  boost::unordered_flat_set<std::size_t> seen;  // but for the first nodes, so that most calls allocate nothing
  detail::ShortList<detail::NodeData*, 8> pending;
  const auto reach = [&](Value value, bool is_first) {
    const Node node = value ? value.producer() : Node();
    if (node && !node.attached() && node.input(0) && (is_first || seen.insert(node.id()).second))
      pending.push_back(detail::data_of(node));
  };
  for (const Value value : replacements) reach(value, true);
  while (!pending.empty()) {
    const Node node(pending.back());
    pending.pop_back();
    const ElementType type = node.input(0).element_type();
    const bool is_like_old =
        node.op() == replaced.op() && replaced.input(0) && type == replaced.input(0).element_type();
    if (is_exotic(type) && node.op() != op::Cast && !is_like_old) return false;
    for (std::size_t i = 0; i < node.input_count(); ++i) reach(node.input(i), false);
  }
  return true;
}

DIMGUARD_INLINE bool GrowthLimit::allows(std::size_t added, std::size_t freed) {
  constexpr std::size_t always_allowed = 512;  // about what a few nodes take in a file
  constexpr std::size_t small_model = std::size_t{32} << 10U;
  constexpr std::size_t share_of_model = 512;
  if (added <= freed + always_allowed) return true;
  if (!stored_) stored_ = detail::helpers::stored_bytes(rw_);
  return added - freed <= *stored_ / share_of_model || *stored_ + (added - freed) <= small_model;
}

}  // namespace dimguard::rewriting
