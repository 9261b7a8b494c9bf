// What inference notes about the causes of its results.
#pragma once

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/symbolic/impl/facts.hpp"
#include "dimguard/symbolic/impl/symbol_table.hpp"

namespace dimguard::detail {

/// Something that a node of the main graph needs, and that was not known before it.
struct Requirement {
  Cond cond;
  const NodeData* node;
};

/// An input dimension that a node of the main graph forces to a number.
struct Freeze {
  const Symbol* symbol;
  std::int64_t size;
  const NodeData* node;
};

/// A node whose outputs have the shapes that ONNX Runtime computes, which ONNX's own inference may contradict.
struct Dispute {
  const NodeData* node;
  Cond agrees;
  bool is_about_rank;

  /// Whether it does so at every size.
  bool is_certain() const {
    const GraphData* graph = node->graph;
    return graph != nullptr && graph->facts && graph->facts->decide(agrees) == Truth::False;
  }
};

/// Where a symbol that is no input dimension arose: an axis of `value`, or one of its elements.
struct SymbolOrigin {
  const NodeData* node = nullptr;  ///< whose rule made it; null for a subgraph's input
  ValueData* value = nullptr;      ///< null if no value shows it alone
  std::size_t index = 0;
  bool is_element = false;
};

}  // namespace dimguard::detail
