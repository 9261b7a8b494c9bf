// Indices that come from sizes must be proven in range: `table[arange(n)]` with a table of 32 would cap `n`, and no
// shape would show it.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/rewrite/impl/value_range.hpp"

namespace dimguard::detail {

/// One input of a node that holds positions, and the size that they address.
struct IndexUse {
  ValueData* indices;
  Dim size;        ///< they must be below it
  bool from_back;  ///< whether they may be negative
  Dim count;       ///< of the node's reads or writes; it has none to fail if this is 0
};

inline std::vector<IndexUse> index_uses(NodeData& data) {
  std::vector<IndexUse> uses;
  const Node node(&data);
  const auto axis_of = [&](std::size_t input, std::int64_t axis) -> std::optional<Dim> {
    const Value value = node.input(input);
    const auto rank = static_cast<std::int64_t>(value && value.shape().ranked() ? value.shape().rank() : 0);
    return axis >= -rank && axis < rank ? std::optional(value.shape()[axis]) : std::nullopt;
  };
  const auto add = [&](Value indices, std::optional<Dim> size, bool from_back) {
    if (!indices || !size || !indices.shape().ranked()) return;
    uses.push_back({data_of(indices), *size, from_back, indices.shape().element_count()});
  };
  const auto plus = [](std::optional<Dim> a, std::optional<Dim> b) {
    return a && b ? std::optional(*a + *b) : std::nullopt;
  };
  switch (data.op) {
    case op::Gather:
    case op::GatherElements:
    case op::Scatter:
    case op::ScatterElements:
      add(node.input(1), axis_of(0, node.int_attribute("axis", 0)), true);
      break;
    case op::GatherND:
    case op::ScatterND: {
      const std::optional<Dim> depth = axis_of(1, -1);
      if (!depth || !constant(*depth)) break;
      // Coordinates that are joined along the last axis are checked each against its own axis.
      const Node joined = node.input(1).producer();
      const auto is_coordinate = [](Value part) {
        return part.shape().ranked() && part.shape().rank() > 0 && part.shape()[-1].is(1);
      };
      const Values parts = joined.op() == op::Concat ? joined.inputs() : Values();
      const bool is_split =
          depth->is(static_cast<std::int64_t>(parts.size())) && std::all_of(parts.begin(), parts.end(), is_coordinate);
      for (std::int64_t i = 0; i < constant(*depth).value(); ++i) {
        add(is_split ? parts[static_cast<std::size_t>(i)] : node.input(1),
            axis_of(0, node.int_attribute("batch_dims", 0) + i), true);
      }
      break;
    }
    case op::OneHot:
      if (const Dims* depth = node.input(1) ? node.input(1).elements() : nullptr;
          depth != nullptr && depth->size() == 1)
        add(node.input(0), depth->front(), true);
      break;
    case op::RotaryEmbedding:
      add(node.input(3), axis_of(1, 0), false);
      break;
    case op::NegativeLogLikelihoodLoss:
    case op::SoftmaxCrossEntropyLoss:
      if (node.attribute("ignore_index") == nullptr) add(node.input(1), axis_of(0, 1), false);
      break;
    case op::ReverseSequence:
      add(node.input(1), plus(axis_of(0, node.int_attribute("time_axis", 0)), 1), false);
      break;
    case op::GRU:
    case op::LSTM:
    case op::RNN:
      add(node.input(4), plus(axis_of(0, node.int_attribute("layout", 0)), 1), false);
      break;
    case op::RoiAlign:
      add(node.input(2), axis_of(0, 0), false);
      break;
    case op::MaxUnpool:
      if (node.output().shape().ranked()) add(node.input(1), node.output().shape().element_count(), false);
      break;
    case op::TensorScatter: {
      const std::int64_t axis = node.int_attribute("axis", -2);
      const std::optional<Dim> written = axis_of(1, axis);
      if (written && node.string_attribute("mode", "linear") == "linear")
        add(node.input(2), plus(axis_of(0, axis), 1 - *written), false);
      break;
    }
    case op::SequenceAt:
    case op::SequenceErase:
    case op::SequenceInsert:
      if (const auto& items = node.input(0).type().items) {
        const bool inserts = data.op == op::SequenceInsert;
        add(node.input(inserts ? 2 : 1), plus(items->length, inserts ? 1 : 0), true);
      }
      break;
    case op::Other:
      if (data.domain() == "com.microsoft" && data.op_type() == "RotaryEmbedding")
        add(node.input(1), axis_of(2, 0), false);
      if (data.domain() == "com.microsoft" && data.op_type() == "EmbedLayerNormalization")
        add(node.input(8), axis_of(3, 0), false);
      if (data.domain() == "com.microsoft" && data.op_type() == "GatherBlockQuantized")
        add(node.input(1), axis_of(0, node.int_attribute("gather_axis", 0)), true);
      if (data.domain() == "ai.onnx.ml" && data.op_type() == "ArrayFeatureExtractor")
        add(node.input(1), axis_of(0, -1), false);
      break;
    default:
      break;
  }
  return uses;
}

class IndexCheck {
 public:
  /// `around` is where `graph` will be, if it is a proposed branch.
  IndexCheck(ProgramState& state, GraphData& graph, const Substitutes& substitutes, const GraphData* around = nullptr)
      : state_(state), graph_(graph), around_(around == nullptr ? graph : *around), substitutes_(substitutes) {}

  /// Why the replacement is refused; empty if it is not.
  std::string refusal(std::span<NodeData* const> new_nodes) {
    for (NodeData* node : new_nodes) {
      for (const IndexUse& use : index_uses(*node)) {
        // The shape rules check constants.
        if (use.indices->constant || !is_of_sizes_alone(state_, *use.indices)) continue;
        if (!is_in_range(use, {}) && !has_precedent(use)) return complaint(concat("the new ", node->op_type()), use);
      }
    }
    // A reader that stays is held to what could be proven of it before.
    for (NodeData* node : indexing_readers()) {
      for (const IndexUse& use : index_uses(*node)) {
        if (!is_of_sizes_alone(state_, *use.indices) || is_in_range(use, substitutes_)) continue;
        if (is_in_range(use, {})) return complaint(label(*node), use);
      }
    }
    return {};
  }

 private:
  static std::string complaint(const std::string& node, const IndexUse& use) {
    return concat("the indices of ", node, " come from sizes, and could not be proven to stay below ", use.size);
  }

  static Cond within(const ValueRange& range, const IndexUse& use) {
    return range.most < use.size && range.least >= (use.from_back ? -use.size : Dim(0));
  }

  /// The nodes that read an old value, or what is computed from it and from sizes alone.
  std::vector<NodeData*> indexing_readers() const {
    std::vector<NodeData*> readers;
    std::vector<ValueData*> pending;
    for (const auto& [old_value, new_value] : substitutes_) {
      const ElementType type = old_value->type.element;
      const bool is_compared = old_value->constant || has_exact_elements(*old_value);
      if (!is_compared && (is_integer(type) || type == ElementType::Bool) && !is_same_source(old_value, new_value))
        pending.push_back(old_value);
    }
    if (pending.empty()) return readers;
    boost::unordered_flat_set<std::size_t> seen;
    while (!pending.empty()) {
      ValueData& value = *pending.back();
      pending.pop_back();
      if (!is_of_sizes_alone(state_, value)) continue;
      for (const Use& use : value.uses) {
        if (!seen.insert(use.node->id).second) continue;
        readers.push_back(use.node);
        for (ValueData* output : use.node->outputs) {
          if (output != nullptr) pending.push_back(output);
        }
      }
    }
    return readers;
  }

  static bool is_same_source(const ValueData* a, const ValueData* b) {
    const auto source = [](const ValueData* value) {
      while (value->producer != nullptr && has_trait(value->producer->op, Trait::Rearrangement))
        value = value->producer->inputs[0].value;
      return value;
    };
    return source(a) == source(b);
  }

  /// Those by the nodes that run whenever `graph_` does.
  const std::vector<IndexUse>& original_uses() {
    if (original_uses_) return *original_uses_;
    original_uses_.emplace();
    for (const GraphData* graph = &around_; graph != nullptr; graph = parent_of(*graph)) {
      for (NodeData* node = graph->first; node != nullptr; node = node->next) {
        // Indices are never the only input, and OneHot does not fail.
        if (node->inputs.size() < 2 || node->op == op::OneHot) continue;
        for (const IndexUse& use : index_uses(*node)) original_uses_->push_back(use);
      }
    }
    return *original_uses_;
  }

  /// Whether the program reads as small a table with the same indices already.
  bool has_precedent(const IndexUse& use) {
    return std::ranges::any_of(original_uses(), [&](const IndexUse& known) {
      return is_same_source(known.indices, use.indices) && (use.from_back || !known.from_back) &&
             graph_.facts->proven(known.size <= use.size && (known.count != 0 || use.count == 0));
    });
  }

  bool is_in_range(const IndexUse& use, const Substitutes& substitutes) {
    Facts facts(state_.symbols, *graph_.facts);
    if (!facts.assume(use.count >= 1)) return true;
    for (const Dim size : use.indices->type.shape) facts.assume(size >= 1);
    const MaybeRange range = ValueRanges(facts, substitutes).of(use.indices);
    if (!range) return false;
    if (facts.proven(within(*range, use))) return true;
    // The promise covers only inputs on which the original runs, so its own indices are in range.
    ValueRanges original(facts, {});
    std::vector<Cond> implied;
    for (const IndexUse& known : original_uses()) {
      if (known.indices->constant || !is_of_sizes_alone(state_, *known.indices)) continue;
      const MaybeRange held = original.of(known.indices);
      if (held && held->is_attained) implied.push_back(known.count == 0 || within(*held, known));
    }
    for (const Cond cond : implied) facts.assume(facts.simplify(cond));
    return facts.proven(within(*range, use), Effort::Thorough);
  }

  ProgramState& state_;
  GraphData& graph_;
  const GraphData& around_;
  const Substitutes& substitutes_;
  std::optional<std::vector<IndexUse>> original_uses_;
};

}  // namespace dimguard::detail
