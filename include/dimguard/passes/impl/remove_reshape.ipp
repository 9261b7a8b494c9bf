#pragma once

#include "dimguard/passes/impl/orders.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"
#include "dimguard/passes/remove_reshape.hpp"

namespace dimguard::passes {
namespace detail {

/// What the view `node` gives, from `source`, which has the same elements; or no value.
inline Value viewed_directly(BasicRewriter& rw, Node node, Value source) {
  if (const Value view = view_as(rw, node, source, node.output().shape())) return view;
  if (node.op() != op::Reshape) return {};
  // A 0 in the old target now copies another size.
  const Value view = with_input(rw, node, 0, source);
  return same_shape(rw, node, view.shape(), node.output().shape()) ? view : Value();
}

inline Result without_inner_views(BasicRewriter& rw, Node node) {
  constexpr std::size_t longest_chain = 4;  // earlier links have been merged already, if they can be
  Values sources;
  for (Node link = node.input(0).producer(); is_view(link) && sources.size() < longest_chain;)
    link = sources.emplace_back(link.input(0)).producer();
  for (; !sources.empty(); sources.pop_back()) {
    if (const Value view = viewed_directly(rw, node, sources.back())) return view;
  }
  return decline("no single view is right at every size");
}

/// Reshape(f(Reshape(x))) is Reshape(f(x)) for an elementwise `f`.
inline Result without_view_before(BasicRewriter& rw, Node node, Node producer) {
  constexpr std::size_t most_steps = 8;
  std::vector<std::pair<Node, std::size_t>> steps;
  while (const std::optional<std::size_t> operand = steps.size() < most_steps ? lone_operand(producer) : std::nullopt) {
    steps.emplace_back(producer, *operand);
    producer = private_producer(producer.input(*operand), node);
  }
  if (!producer.is(Trait::View)) return decline("the elementwise nodes do not follow a view of their own");
  Value value = producer.input(0);
  for (; !steps.empty(); steps.pop_back()) value = with_input(rw, steps.back().first, steps.back().second, value);
  return viewed_directly(rw, node, value);
}

/// Applies `map`, an operator with a constant for each channel, to the result of `layer` instead of to its view. There
/// it can become part of the layer's weights.
inline Result mapped_before_view(BasicRewriter& rw, Node map, Node view, Node layer, Value numbers) {
  const Shape& from = layer.output().shape();
  const Shape& to = view.output().shape();
  const Tensor& tensor = *numbers.tensor();
  if (!from.ranked() || !to.ranked() || from.rank() < 2 || (layer.op() == op::MatMul && from.rank() != 2))
    return decline("the layer's channels are not its second axis");
  const auto count = static_cast<std::int64_t>(tensor.count());
  const auto behind = static_cast<std::size_t>(std::find(tensor.sizes().rbegin(), tensor.sizes().rend(), count) -
                                               tensor.sizes().rbegin());
  if (count < 2 || behind == tensor.rank() || !from[1].is(count) || !size_from_back(to, behind).is(count) ||
      !same_size(rw, map, product(from.dims().subspan(2)), product(to.dims().last(behind)))) {
    return decline("the constant does not vary along the layer's channels alone");
  }
  Ints sizes(from.rank() - 1, 1);
  sizes.front() = count;
  const Value mapped = rw.add_like(map, {layer.output(), rw.literal(tensor.reshaped(sizes))}).output();
  return with_input(rw, view, 0, mapped);
}

/// ONNX Runtime's optimizer makes a Transpose of the first axis part of a MatMul that reads it, and that crashes on
/// empty tensors and in some float16 graphs.
inline bool may_crash_a_product(Value operand) {
  const Ints order = order_behind(operand);
  return !order.empty() && order[0] != 0;
}

/// The product of two stacks of matrices, whose leading axes were joined only for it, as PyTorch does for `bmm`.
inline Result unstacked_product(BasicRewriter& rw, Node node, Node product) {
  const std::span<const Dim> sizes = node.output().shape().dims();
  if (!same_shape(rw, node, sizes.last(2), product.output().shape().dims().last(2)))
    return decline("the result is no stack of the same matrices");
  Values operands;
  bool saves_a_view = false;
  for (const Value joined : product.inputs()) {
    const Node view = joined.producer();
    const Value source = view.input(0);
    Dims wanted(sizes.begin(), sizes.end() - 2);
    wanted.insert(wanted.end(), {joined.shape()[1], joined.shape()[2]});
    Value operand = view_as(rw, node, source, wanted);
    if (!operand && view.op() == op::Reshape && view.input(1).tensor() == nullptr) operand = rw.reshape(source, wanted);
    if (!operand || (operand != source && joined.use_count() > 1))
      return decline("an operand would need a costlier view");
    if (operand == source && may_crash_a_product(source))
      return decline("ONNX Runtime may crash on an operand whose first axis is transposed");
    saves_a_view = saves_a_view || operand == source;
    operands.push_back(operand);
  }
  return saves_a_view ? rw.add(op::MatMul, operands) : decline("neither operand had the result's leading axes");
}

}  // namespace detail

DIMGUARD_INLINE void RemoveReshape::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  FusedAttention attention(rw);
  const auto view = having(Trait::View);
  const auto first = either(view(etc), Transpose(anything)).as(inner);
  rule_set(
      rule("view-chain", either(view(first, etc), Transpose(first)))
          .when(
              "both only change the shape", [](Node a, Node b) { return is_view(a) && is_view(b); }, inner, matched)
          .unless(FusedAttention::reason, std::ref(attention), matched)
          .to(without_inner_views, matched),
      rule("view-across-elementwise", view(having(Trait::Elementwise)(etc).exclusive().as(inner), etc))
          .to(without_view_before, matched, inner),
      rule("channel-map-before-view",
           one_of(Add, Mul)(view(one_of(Conv, Gemm, MatMul)(x, k, etc).as(y), etc).as(inner), c))
          .when(shape(inner) == shape(matched))
          .when("it is float, double or float16", has_common_float, matched)
          .exclusive()
          .to(mapped_before_view, matched, inner, y, c),
      rule("stacked-product", view(MatMul(view(etc).as(x), view(etc).as(y)).exclusive().as(inner), etc))
          .when(rank(x) == 3 && rank(y) == 3 && rank(matched) > 3)
          .when(dim(x, 0) == dim(y, 0))
          .to(unstacked_product, matched, inner),
      // The rewriter accepts this if the view only drops or restores the reduced axes.
      rule("keepdims", view(having(Trait::Reduction)(others).exclusive().as(inner), etc))
          .to(like(inner)(others).with(
              "keepdims", [](Node reduction) { return reduction.int_attribute("keepdims", 1) == 0; }, inner)))(rw);
}

}  // namespace dimguard::passes
