#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "dimguard/passes/impl/cost.hpp"
#include "dimguard/passes/remove_sequences.hpp"

namespace dimguard::detail::peephole {

/// The constant position that a node reads, in a sequence of `length`; `past_end` allows that of the end.
inline std::optional<std::size_t> position_in(Value position, std::size_t length, bool past_end = false) {
  const std::optional<Ints> numbers = position.integers();
  if (!numbers || numbers->size() != 1) return std::nullopt;
  const auto count = static_cast<std::int64_t>(length);
  const std::int64_t at = numbers->front() < 0 ? numbers->front() + count : numbers->front();
  if (at < 0 || at > count || (at == count && !past_end)) return std::nullopt;
  return static_cast<std::size_t>(at);
}

/// Follows which tensor is at each place of a sequence.
class SequenceTracker {
 public:
  explicit SequenceTracker(BasicRewriter& rw) : rw_(rw) {}

  bool visit(Node node) {
    if (node.op() == op::SequenceEmpty || node.op() == op::SequenceConstruct) return note(node, node.inputs());
    if (node.op() == op::SplitToSequence) return note_split(node);
    const auto known = items_.find(node.input(0).id());
    if (known == items_.end()) return false;
    if (node.op() == op::ConcatFromSequence) return join(node, known->second);
    if (node.op() != op::SequenceAt) return note_edit(node, known->second);
    const std::optional<std::size_t> at = position_in(node.input(1), known->second.size());
    return at && rewrite_to(rw_, node, known->second[*at], "sequence-item");
  }

 private:
  /// Each edit copies the list.
  static constexpr std::size_t most_edited_items = 256;

  bool note(Node node, Values items) { return items_.emplace(node.output().id(), std::move(items)).second; }

  bool note_edit(Node node, const Values& before) {
    const bool inserts = node.op() == op::SequenceInsert;
    if (before.size() > most_edited_items || (!inserts && before.empty())) return false;
    const Value position = node.input(inserts ? 2 : 1);
    const std::optional<std::size_t> at =
        position ? position_in(position, before.size(), inserts) : before.size() - (inserts ? 0 : 1);
    if (!at) return false;
    Values items = before;
    const auto place = items.begin() + static_cast<std::ptrdiff_t>(*at);
    if (inserts) {
      items.insert(place, node.input(1));
    } else {
      items.erase(place);
    }
    return note(node, std::move(items));
  }

  /// Whether the sequence goes once its items are known. Otherwise the tensor would be split twice.
  static bool is_only_unpacked(Node split) {
    const std::vector<Node> readers = split.output().users();
    return !split.output().is_output() && std::all_of(readers.begin(), readers.end(), [&](Node reader) {
      const bool unpacks = reader.op() == op::SequenceAt ? reader.input(1).integers().has_value()
                                                         : reader.op() == op::ConcatFromSequence;
      return unpacks && reader.graph() == split.graph();
    });
  }

  bool note_split(Node node) {
    const Value source = node.input(0);
    const std::optional<std::size_t> axis = axis_in(source.shape(), node.int_attribute("axis", 0));
    const std::shared_ptr<const SequenceItems> items = node.output().type().items;
    if (!axis || !items || !items->each || items->each->empty() || !is_only_unpacked(node)) return false;
    const std::vector<Shape>& shapes = *items->each;
    const Value lengths = node.input(1);
    if (shapes.front().has_rank(source.shape().rank() - 1)) {
      Values rows;
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        const Value index = rw_.literal(Tensor::scalar(static_cast<std::int64_t>(i)));
        rows.push_back(rw_.add(op::Gather, {source, index}, {{"axis", *axis}}));
      }
      return note(node, std::move(rows));
    }
    Ints sizes;
    for (const Shape& shape : shapes) {
      if (shape.has_rank(source.shape().rank()) && constant(shape[*axis]))
        sizes.push_back(constant(shape[*axis]).value());
    }
    if (sizes.size() == shapes.size()) return note(node, rw_.split(source, static_cast<std::int64_t>(*axis), sizes));
    if (!lengths || !lengths.shape().has_rank(1) || lengths.element_type() != ElementType::Int64 || rw_.opset() < 13) {
      return false;
    }
    return note(node, rw_.add_node(op::Split, {source, lengths}, {{"axis", *axis}}, shapes.size()).outputs());
  }

  bool join(Node node, Values parts) {
    const std::optional<std::size_t> axis = axis_in(node.output().shape(), node.int_attribute("axis"));
    if (!axis || parts.empty()) return false;
    if (node.int_attribute("new_axis", 0) != 0) {
      for (Value& part : parts) part = rw_.unsqueeze(part, {static_cast<std::int64_t>(*axis)});
    }
    const Value whole = rw_.add(op::Concat, parts, {{"axis", *axis}});
    const bool is_plain = node.input(0).producer().op() == op::SplitToSequence && parts[0].producer().op() == op::Split;
    return (is_plain || is_cheaper({node.output()}, {whole})) && rewrite_to(rw_, node, whole, "sequence-concat");
  }

  BasicRewriter& rw_;
  boost::unordered_flat_map<std::size_t, Values> items_;
};

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveSequences::operator()(Rewriter<needs>& rw) const {
  detail::peephole::SequenceTracker tracker(rw);
  detail::peephole::run_rules(rw,
                              rw.nodes({op::SequenceEmpty, op::SequenceConstruct, op::SplitToSequence,
                                        op::SequenceInsert, op::SequenceErase, op::SequenceAt, op::ConcatFromSequence}),
                              [&](BasicRewriter& /*rewriter*/, Node node) { return tracker.visit(node); });
}

}  // namespace dimguard::passes
