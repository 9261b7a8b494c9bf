// For pass authors: a node's neighbours, operands and arguments.
#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::rewriting {

/// The result of `action`, or an empty one if it asks for a node that the opset lacks or whose sizes overflow.
template <class Action>
auto if_possible(const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const RewriteError&) {
    return {};
  } catch (const LimitError&) {
    return {};
  }
}

/// Whether the type of its first output is known. False for a node that is invalid, which a branch that never runs may
/// hold.
DIMGUARD_INLINE bool is_inferred(Node node);

/// Whether it is an Identity that gives an output its name. Replacing it only brings another.
DIMGUARD_INLINE bool names_an_output(Node node);

/// Whether the nodes have the same operator and attributes, whatever their inputs.
DIMGUARD_INLINE bool is_same_operator(Node a, Node b);

/// The oldest opset of the default domain at which we know the operator.
DIMGUARD_INLINE int first_opset(Op op);

/// The node whose first output `value` is, if it can be merged into `reader` and then goes; else no node. One in an
/// outer graph can't: it would run on every trip of a loop.
DIMGUARD_INLINE Node private_producer(Value value, Node reader);

/// The one node that reads `value`, if nothing else does.
DIMGUARD_INLINE Node only_reader(Value value);

/// If all inputs of an elementwise node but one are constants of one element: the index of that one.
DIMGUARD_INLINE std::optional<std::size_t> lone_operand(Node node);

/// The first output of a copy of `node` that reads `value` as its input `index`.
DIMGUARD_INLINE Value with_input(BasicRewriter& rw, Node node, std::size_t index, Value value,
                                 const Attributes& changed = {});

/// A list that is an attribute in old opsets and an input in new ones. Empty if it is absent; unknown if it is
/// computed.
DIMGUARD_INLINE MaybeIntegers list_of(Node node, std::string_view attribute, std::size_t input);

/// Whether each entry of `list` is `number`.
DIMGUARD_INLINE bool all_are(const Ints& list, std::int64_t number);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/structure.ipp"
#endif
