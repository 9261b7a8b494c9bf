#pragma once

#include <algorithm>

#include "dimguard/rewrite/helpers/shapes.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"

namespace dimguard::rewriting {

DIMGUARD_INLINE bool is_inferred(Node node) {
  return node.output() && node.output().element_type() != ElementType::Undefined;
}

DIMGUARD_INLINE bool names_an_output(Node node) {
  return node.op() == op::Identity && node.output() && node.output().is_output();
}

DIMGUARD_INLINE bool is_same_operator(Node a, Node b) {
  if (a.op() != b.op() || (a.op() == op::Other && (a.op_type() != b.op_type() || a.domain() != b.domain())))
    return false;
  return std::is_permutation(a.attributes().begin(), a.attributes().end(), b.attributes().begin(), b.attributes().end(),
                             [](const Attribute& x, const Attribute& y) { return identical(x, y); });
}

DIMGUARD_INLINE int first_opset(Op op) { return detail::op_infos[op].first_opset; }

DIMGUARD_INLINE Node private_producer(Value value, Node reader) {
  if (!value || value.use_count() != 1 || value.output_index() != 0 || value.is_pinned()) return {};
  const Node producer = value.producer();
  return producer && producer.graph() == reader.graph() && is_inferred(producer) ? producer : Node();
}

DIMGUARD_INLINE Node only_reader(Value value) {
  if (!value || value.use_count() != 1 || value.is_output() || value.is_pinned()) return {};
  return Node(detail::data_of(value)->uses.front().node);
}

DIMGUARD_INLINE std::optional<std::size_t> lone_operand(Node node) {
  if (node.is(Trait::Unary)) return 0;
  if (!node.is(Trait::Broadcasting)) return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && node.input(i).tensor() != nullptr && is_single(node.input(i))) continue;
    if (found || !node.input(i)) return std::nullopt;
    found = i;
  }
  return found;
}

DIMGUARD_INLINE Value with_input(BasicRewriter& rw, Node node, std::size_t index, Value value,
                                 const Attributes& changed) {
  Values inputs = node.inputs();
  inputs[index] = value;
  return rw.add_like(node, inputs, changed).output();
}

DIMGUARD_INLINE MaybeIntegers list_of(Node node, std::string_view attribute, std::size_t input) {
  if (node.input(input)) return node.input(input).constant_integers();
  const Ints* list = node.ints_attribute(attribute);
  return MaybeIntegers(list != nullptr ? *list : Ints{});
}

DIMGUARD_INLINE bool all_are(const Ints& list, std::int64_t number) {
  return std::all_of(list.begin(), list.end(), [&](std::int64_t each) { return each == number; });
}

}  // namespace dimguard::rewriting
