#pragma once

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
      // The rewriter accepts this if the view only drops or restores the reduced axes.
      rule("keepdims", view(having(Trait::Reduction)(others).exclusive().as(inner), etc))
          .to(like(inner)(others).with(
              "keepdims", [](Node reduction) { return reduction.int_attribute("keepdims", 1) == 0; }, inner)))(rw);
}

}  // namespace dimguard::passes
