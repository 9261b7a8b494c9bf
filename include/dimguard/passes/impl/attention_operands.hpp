// What stands between a projection and attention's products: Transposes, a scale, merged or repeated heads, a cache.
#pragma once

#include "dimguard/passes/impl/heads.hpp"

namespace dimguard::passes::detail::attention {

struct Scaling {
  Value operand;
  double factor;
};

/// The node as a product with one number, if it is that.
inline std::optional<Scaling> scaling_by(Node node) {
  if (node.op() != op::Mul && node.op() != op::Div) return std::nullopt;
  for (std::size_t i = 0; i < (node.op() == op::Mul ? 2U : 1U); ++i) {
    const std::optional<double> number = number_in(node.input(1 - i));
    // A negative factor would turn a mask around, and an extreme one may be there to keep its operand in range.
    if (!number || !(*number > 0x1p-16 && *number < 0x1p16) || !identical(node.input(i).shape(), node.output().shape()))
      continue;
    return Scaling{node.input(i), node.op() == op::Mul ? *number : 1 / *number};
  }
  return std::nullopt;
}

/// Whether the node is a view of a stack of matrices as another stack of the same matrices.
inline bool restacks(BasicRewriter& rw, Node scope, Node node) {
  if (!node.is(Trait::View)) return false;
  const Shape& from = node.input(0).shape();
  const Shape& to = node.output().shape();
  const auto is_stack = [](const Shape& sizes) { return sizes.has_rank(3) || sizes.has_rank(4); };
  return is_stack(from) && is_stack(to) && same_size(rw, scope, from[-1], to[-1]) &&
         same_size(rw, scope, from[-2], to[-2]);
}

/// Finds the tensors that attention's operands were made from.
class OperandFinder {
 public:
  OperandFinder(BasicRewriter& rw, Node scope) : rw_(rw), scope_(scope) {}

  /// `heads` before its Transposes and, if there is a `scale` to multiply them into, its factors.
  Heads source_of(Heads heads, double* scale) const {
    for (;;) {
      heads = behind_transposes(heads);
      const std::optional<Scaling> scaling = scale != nullptr ? scaling_by(heads.value.producer()) : std::nullopt;
      if (scaling) {
        heads.value = scaling->operand;
        *scale *= scaling->factor;
      } else if (!step_over_merged_heads(heads, scale)) {
        return heads;
      }
    }
  }

  /// The heads of which `heads` has each several times in a row; else `heads`.
  Heads without_repeats(const Heads& heads) const {
    const auto axis = static_cast<std::size_t>(heads.order[1]);
    const Node last = heads.value.producer();
    const Dims sizes = heads.value.shape().to_dims();
    if (last.op() == op::Gather) return {repeated_by_gather(last, axis), heads.order};
    const Node copy = last.is(Trait::View) ? last.input(0).producer() : last;
    if (copy.op() != op::Expand && copy.op() != op::Tile) return heads;
    const Value source = copy.input(0);
    if (!source.shape().ranked() || source.shape().rank() != (copy == last ? 4 : 5)) return heads;
    const Dim groups = source.shape()[axis];
    if (!is_positive_number(groups) || (copy == last && !groups.is(1))) return heads;
    Dims before = sizes;
    before[axis] = groups;
    Dims once = before;
    Dims often = sizes;
    if (copy != last) {
      once.insert(once.begin() + heads.order[1] + 1, 1);
      often = once;
      often[axis + 1] = floor_div(sizes[axis], groups);
    }
    if (!same_shape(rw_, scope_, source.shape(), once) || !same_shape(rw_, scope_, copy.output().shape(), often))
      return heads;
    if (copy == last) return {source, heads.order};
    const Node view = source.producer();
    if (view.is(Trait::View) && same_shape(rw_, scope_, view.input(0).shape(), before))
      return {view.input(0), heads.order};
    return {rw_.squeeze(source, {heads.order[1] + 1}), heads.order};
  }

  /// Whether `heads` is a cache with new entries appended, which the graph returns for the next step.
  bool is_cache(const Heads& heads) const {
    const Node join = heads.value.producer();
    return join.op() == op::Concat && join.attached() && join.graph() == scope_.graph() && join.input_count() == 2 &&
           is_in_order(heads.order) && axis_of(join) == 2U && heads.value.is_output() &&
           join.input(0).shape().has_rank(4) && join.input(1).shape().has_rank(4);
  }

 private:
  /// Steps from a view of `Transpose(view(x))` to `x`, where the views only merge and part batch and heads.
  bool step_over_merged_heads(Heads& heads, double* scale) const {
    if (!restacks(rw_, scope_, heads.value.producer())) return false;
    Value value = heads.value.producer().input(0);
    Ints order = in_order(4);
    double factor = 1;
    while (value.shape().has_rank(3)) {
      const Node node = value.producer();
      if (const std::optional<Scaling> scaling = scale != nullptr ? scaling_by(node) : std::nullopt) {
        factor *= scaling->factor;
        value = scaling->operand;
        continue;
      }
      if (order_behind(value) == Ints{0, 2, 1}) {
        std::swap(order[2], order[3]);
      } else if (!restacks(rw_, scope_, node)) {
        return false;
      }
      value = node.input(0);
    }
    if (!same_shape(rw_, scope_, permuted(value.shape().to_dims(), order), heads.value.shape())) return false;
    heads = {value, permuted(order, heads.order)};
    if (scale != nullptr) *scale *= factor;
    return true;
  }

  /// The input of a Gather that picks 0, 0, 1, 1 and so on along `axis`; else its output.
  static Value repeated_by_gather(Node gather, std::size_t axis) {
    const Shape& from = gather.input(0).shape();
    const MaybeIntegers picked = gather.input(1).constant_integers();
    if (!picked || !gather.input(1).shape().has_rank(1) || axis_in(from, gather.int_attribute("axis", 0)) != axis ||
        !is_positive_number(from[axis]) || std::ssize(*picked) % constant(from[axis]).value() != 0) {
      return gather.output();
    }
    const std::int64_t repeats = std::ssize(*picked) / constant(from[axis]).value();
    for (std::int64_t i = 0; i < std::ssize(*picked); ++i) {
      if ((*picked)[static_cast<std::size_t>(i)] != i / repeats) return gather.output();
    }
    return gather.input(0);
  }

  BasicRewriter& rw_;
  Node scope_;
};

}  // namespace dimguard::passes::detail::attention
