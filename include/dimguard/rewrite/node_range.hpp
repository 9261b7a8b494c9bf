// The nodes that a pass visits.
#pragma once

#include <cstddef>
#include <vector>

#include "dimguard/ir/graph.hpp"

namespace dimguard {

namespace detail {

/// Fetches a node far ahead of `index`, and the output of a nearer one, which has arrived by now.
inline void prefetch_ahead(const std::vector<Node>& nodes, std::size_t index) {
  constexpr std::size_t near = 8;
  constexpr std::size_t line = 64;
  if (index + 2 * near >= nodes.size()) return;
  const auto* node = reinterpret_cast<const char*>(data_of(nodes[index + 2 * near]));
  for (std::size_t offset = 0; offset < 3 * line; offset += line) __builtin_prefetch(node + offset);
  const auto* value = reinterpret_cast<const char*>(data_of(nodes[index + near].output()));
  for (std::size_t offset = 0; value != nullptr && offset < 3 * line; offset += line)
    __builtin_prefetch(value + offset);
}

}  // namespace detail

/// The nodes that were in the program when the range was made, in order. Those removed since are skipped. It is a
/// forward range for the standard algorithms and views.
class NodeRange {
 public:
  /// Reading it tells the rewriter which node the pass is looking at.
  class Iterator {
   public:
    using value_type = Node;                              ///< For `std::iterator_traits`.
    using reference = const Node&;                        ///< Likewise.
    using pointer = const Node*;                          ///< Likewise.
    using difference_type = std::ptrdiff_t;               ///< Likewise.
    using iterator_category = std::forward_iterator_tag;  ///< Likewise.

    /// Of no range.
    Iterator() = default;
    /// The node.
    const Node& operator*() const {
      *range_->current_ = range_->nodes_[index_];
      return range_->nodes_[index_];
    }
    /// The node.
    const Node* operator->() const { return &**this; }
    /// Goes to the next node that is still in the program.
    Iterator& operator++() {
      detail::prefetch_ahead(range_->nodes_, ++index_);
      return skip_removed();
    }
    /// Likewise, and returns where it was.
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    /// Whether both are at the same place.
    bool operator==(const Iterator&) const = default;

   private:
    friend class NodeRange;
    Iterator(const NodeRange& range, std::size_t index) : range_(&range), index_(index) { skip_removed(); }
    Iterator& skip_removed() {
      while (index_ < range_->nodes_.size() && !range_->nodes_[index_].attached()) ++index_;
      return *this;
    }
    const NodeRange* range_ = nullptr;
    std::size_t index_ = 0;
  };

  /// The first node that is still in the program.
  Iterator begin() const { return {*this, 0}; }
  /// Past the last.
  Iterator end() const { return {*this, nodes_.size()}; }
  /// Whether none of its nodes is still in the program.
  bool empty() const { return begin() == end(); }

 private:
  friend class BasicRewriter;
  explicit NodeRange(Node& current) : current_(&current) {}
  std::vector<Node> nodes_;
  Node* current_;
};

}  // namespace dimguard
