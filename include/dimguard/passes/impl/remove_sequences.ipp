#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/remove_sequences.hpp"

namespace dimguard::passes {
namespace detail {

/// The constant position that a node reads, in a sequence of `length`; `past_end` allows that of the end.
inline std::optional<std::size_t> position_in(Value position, std::size_t length, bool past_end = false) {
  const MaybeIntegers numbers = position.constant_integers();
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
    const bool is_known = known != items_.end();
    if (node.op() == op::ConcatFromSequence)
      return rewrite(node, is_known ? join(node, known->second) : decline(unknown_items), "sequence-concat");
    if (node.op() != op::SequenceAt) return is_known && note_edit(node, known->second);
    const std::optional<std::size_t> at = is_known ? position_in(node.input(1), known->second.size()) : std::nullopt;
    return rewrite(node, at ? known->second[*at] : decline(unknown_items), "sequence-item");
  }

 private:
  static constexpr const char* unknown_items = "it is not known which tensors it takes";
  /// Each edit copies the list.
  static constexpr std::size_t most_edited_items = 256;

  bool rewrite(Node node, const Result& result, std::string_view rule) {
    if (result.reason != nullptr) rw_.decline(rule, node, result.reason);
    return result.reason == nullptr && has_kernels(result.new_values, node) &&
           rw_.try_replace({node.output()}, result.new_values, rule);
  }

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
      const bool unpacks = reader.op() == op::SequenceAt ? static_cast<bool>(reader.input(1).constant_integers())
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

  Result join(Node node, Values parts) {
    const std::optional<std::size_t> axis = axis_in(node.output().shape(), node.int_attribute("axis"));
    if (!axis || parts.empty()) return decline("it is empty, or of unknown rank");
    if (node.int_attribute("new_axis", 0) != 0) {
      for (Value& part : parts) part = rw_.unsqueeze(part, {static_cast<std::int64_t>(*axis)});
    }
    const Value whole = rw_.add(op::Concat, parts, {{"axis", *axis}});
    const bool is_plain = node.input(0).producer().op() == op::SplitToSequence && parts[0].producer().op() == op::Split;
    return is_plain || is_cheaper({node.output()}, {whole}) ? whole : decline("it would save no node");
  }

  BasicRewriter& rw_;
  boost::unordered_flat_map<std::size_t, Values> items_;
};

}  // namespace detail

DIMGUARD_INLINE void RemoveSequences::operator()(Rewriter<needs>& rw) const {
  detail::SequenceTracker tracker(rw);
  for (const Node node : rw.nodes({op::SequenceEmpty, op::SequenceConstruct, op::SplitToSequence, op::SequenceInsert,
                                   op::SequenceErase, op::SequenceAt, op::ConcatFromSequence})) {
    if (rewriting::is_inferred(node)) rewriting::if_possible([&] { return tracker.visit(node); });
  }
}

}  // namespace dimguard::passes
