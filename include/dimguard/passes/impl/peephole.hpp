// What the built-in passes share: running small rules over nodes, and the questions that most rules ask.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "dimguard/ir/impl/tensor_origin.hpp"
#include "dimguard/pass.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::peephole {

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

/// False for a node that is invalid, which a branch that never runs may hold.
inline bool is_inferred(Node node) { return node.output() && node.output().element_type() != ElementType::Undefined; }

/// An Identity that gives an output its name. Replacing it only brings another.
inline bool names_an_output(Node node) {
  return node.op() == op::Identity && node.output() && node.output().is_output();
}

/// Offers each node to the rules in turn, until one returns true.
template <class... Rules>
void run_rules(BasicRewriter& rw, const NodeRange& nodes, const Rules&... rules) {
  for (const Node node : nodes) {
    if (is_inferred(node)) if_possible([&] { return (rules(rw, node) || ...); });
  }
}

/// Bool, or a number of 8 bits or more that runtimes compute with.
inline bool is_ordinary(ElementType type) {
  return type == ElementType::Bool || bit_width(type) >= (is_integer(type) ? 8U : is_floating(type) ? 16U : SIZE_MAX);
}

/// The floats of 8 bits and all narrower types. Runtimes have only a few of the kernels that ONNX allows for them.
inline bool is_exotic(ElementType type) { return type != ElementType::String && !is_ordinary(type); }

/// Whether a runtime that runs `replaced` has kernels for the new nodes behind `replacement`, as far as types tell.
inline bool has_kernels(Value replacement, Node replaced) {
  boost::unordered_flat_set<std::size_t> seen;
  for (Values pending{replacement}; !pending.empty();) {
    const Node node = pending.back() ? pending.back().producer() : Node();
    pending.pop_back();
    if (!node || node.attached() || !node.input(0) || !seen.insert(node.id()).second) continue;
    const ElementType type = node.input(0).element_type();
    const bool is_like_old = node.op() == replaced.op() && type == replaced.input(0).element_type();
    if (is_exotic(type) && node.op() != op::Cast && !is_like_old) return false;
    for (std::size_t i = 0; i < node.input_count(); ++i) pending.push_back(node.input(i));
  }
  return true;
}

/// Replaces the node's first output, if there is a replacement and the rewriter accepts it.
inline bool rewrite_to(BasicRewriter& rw, Node node, Value replacement, std::string_view rule) {
  return replacement && has_kernels(replacement, node) && rw.try_replace(node.output(), replacement, rule);
}

/// The first output of a copy of `node` that reads `value` as its input `index`.
inline Value with_input(BasicRewriter& rw, Node node, std::size_t index, Value value, const Attributes& changed = {}) {
  Values inputs = node.inputs();
  inputs[index] = value;
  return rw.add_like(node, inputs, changed).output();
}

/// The node whose first output `value` is, if it can be merged into `reader` and then goes; else no node. One in an
/// outer graph can't: it would run on every trip of a loop.
inline Node private_producer(Value value, Node reader) {
  if (!value || value.use_count() != 1 || value.output_index() != 0 || data_of(value)->is_pinned) return {};
  const Node producer = value.producer();
  return producer && producer.graph() == reader.graph() && is_inferred(producer) ? producer : Node();
}

inline bool same_size(const BasicRewriter& rw, Node scope, Dim a, Dim b) {
  return identical(a, b) || (!(constant(a) && constant(b)) && rw.proven(a == b, scope));
}

/// Whether the shapes are equal whenever `scope` runs. Asks the prover only if no two numbers differ.
inline bool same_shape(const BasicRewriter& rw, Node scope, const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return a.identity() != 0 && a.identity() == b.identity();
  const auto may_agree = [](Dim x, Dim y) { return identical(x, y) || !constant(x) || !constant(y); };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), may_agree) &&
         std::equal(a.begin(), a.end(), b.begin(), [&](Dim x, Dim y) { return same_size(rw, scope, x, y); });
}

/// Whether it has one element, at any rank.
inline bool is_single(Value value) {
  const Shape& shape = value.shape();
  return shape.ranked() && std::all_of(shape.begin(), shape.end(), [](Dim size) { return size.is(1); });
}

/// The axis counted from the front; nothing if `shape` has no such axis.
inline std::optional<std::size_t> axis_in(const Shape& shape, std::int64_t axis) {
  if (!shape.ranked()) return std::nullopt;
  const auto rank = static_cast<std::int64_t>(shape.rank());
  if (axis < -rank || axis >= rank) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

/// The size that `shape` offers for the axis that is `from_back` before the end, in a broadcast.
inline Dim size_from_back(const Shape& shape, std::size_t from_back) {
  return from_back < shape.rank() ? shape[shape.rank() - 1 - from_back] : Dim(1);
}

/// A list that is an attribute in old opsets and an input in new ones. Empty if it is absent; nothing if it is
/// computed.
inline std::optional<Ints> list_of(Node node, std::string_view attribute, std::size_t input) {
  if (node.input(input)) return node.input(input).integers();
  const Ints* list = node.ints_attribute(attribute);
  return list != nullptr ? *list : Ints{};
}

inline bool all_are(const Ints& list, std::int64_t number) {
  return std::all_of(list.begin(), list.end(), [&](std::int64_t each) { return each == number; });
}

/// The floating-point types for which every runtime has Gemm and Conv.
inline bool is_common_float(ElementType type) {
  return type == ElementType::Float || type == ElementType::Double || type == ElementType::Float16;
}

/// The largest constant term that a rule may move within a sum. A larger one absorbs the digits of what it is added to,
/// so that the order shows: `(x + 1e9) - 1e9` is 0, and `(x + 12582912) - 12582912` is a way to round.
inline double largest_movable_term(ElementType type) {
  return type == ElementType::Float16 ? 16 : type == ElementType::Float ? 0x1p9 : 0x1p24;
}

/// Whether a pass may read a weight and hold a changed copy. The large ones of an external file are left there, so
/// that a model need not fit in memory.
inline bool may_copy(const Tensor& tensor) {
  constexpr std::size_t most_external_bytes = std::size_t{16} << 20U;
  const TensorOrigin* origin = TensorAccess::origin(tensor);
  return tensor.byte_size() <= (origin != nullptr && origin->file ? most_external_bytes : limits::folded_bytes);
}

/// Whether it is a constant all of whose elements equal `number`.
inline bool is_filled_with(Value value, double number) {
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !is_ordinary(tensor->type()) || !may_copy(*tensor)) return false;
  for (std::size_t i = 0; i < tensor->count(); ++i) {
    if (tensor->double_at(i) != number) return false;
  }
  return true;
}

/// The number that, as input `index` of the operator, makes it return its other input.
inline std::optional<double> neutral_element(Op op, std::size_t index) {
  if (op == op::Add || op == op::Or || op == op::Xor || (op == op::Sub && index == 1)) return 0;
  if (op == op::Mul || op == op::And || ((op == op::Div || op == op::Pow) && index == 1)) return 1;
  return std::nullopt;
}

/// Whether each element of the result is a function of the same element of the first input. Other inputs are scalars.
inline bool is_unary(Op op) {
  // clang-format off
  switch (op) {
    case op::Abs: case op::Acos: case op::Acosh: case op::Asin: case op::Asinh: case op::Atan: case op::Atanh:
    case op::BitwiseNot: case op::Cast: case op::Ceil: case op::Celu: case op::Clip: case op::Cos: case op::Cosh:
    case op::Elu: case op::Erf: case op::Exp: case op::Floor: case op::Gelu: case op::HardSigmoid: case op::HardSwish:
    case op::IsInf: case op::IsNaN: case op::LeakyRelu: case op::Log: case op::Mish: case op::Neg: case op::Not:
    case op::Reciprocal: case op::Relu: case op::Round: case op::Selu: case op::Shrink: case op::Sigmoid: case op::Sign:
    case op::Sin: case op::Sinh: case op::Softplus: case op::Softsign: case op::Sqrt: case op::Tan: case op::Tanh:
    case op::ThresholdedRelu:
      return true;
    default:
      return false;
  }
  // clang-format on
}

/// Whether it is elementwise, and broadcasts all its inputs against each other.
inline bool is_broadcasting(Node node) {
  // clang-format off
  switch (node.op()) {
    case op::Add: case op::And: case op::BitShift: case op::BitwiseAnd: case op::BitwiseOr: case op::BitwiseXor:
    case op::Div: case op::Equal: case op::Greater: case op::GreaterOrEqual: case op::Less: case op::LessOrEqual:
    case op::Mod: case op::Mul: case op::Or: case op::Pow: case op::Sub: case op::Where: case op::Xor:
      return true;
    case op::Max: case op::Mean: case op::Min: case op::Sum:
      return node.opset() >= 8;
    default:
      return false;
  }
  // clang-format on
}

inline bool is_elementwise(Node node) { return is_unary(node.op()) || is_broadcasting(node); }

/// If all inputs of an elementwise node but one are constants of one element: the index of that one.
inline std::optional<std::size_t> lone_operand(Node node) {
  if (is_unary(node.op())) return 0;
  if (!is_broadcasting(node)) return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && node.input(i).tensor() != nullptr && is_single(node.input(i))) continue;
    if (found || !node.input(i)) return std::nullopt;
    found = i;
  }
  return found;
}

}  // namespace dimguard::detail::peephole
