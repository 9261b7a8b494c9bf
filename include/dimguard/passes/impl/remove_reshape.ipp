#pragma once

#include "dimguard/passes/impl/runtime_fusions.hpp"
#include "dimguard/passes/impl/views.hpp"
#include "dimguard/passes/remove_reshape.hpp"

namespace dimguard::detail::peephole {

/// Replaces the view `node` by a view of `source`, which has the same elements.
inline bool view_directly(BasicRewriter& rw, Node node, Value source, std::string_view rule) {
  if (const Value view = view_as(rw, node, source, node.output().shape())) return rewrite_to(rw, node, view, rule);
  // A 0 in the old target now copies another size; the rewriter refuses if that can change the shape.
  return node.op() == op::Reshape && rewrite_to(rw, node, with_input(rw, node, 0, source), rule);
}

inline bool merge_views(BasicRewriter& rw, Node node) {
  constexpr std::size_t longest_chain = 4;  // earlier links have been merged already, if they can be
  if (!is_view(node.input(0).producer()) || !is_view(node)) return false;
  Values sources;
  for (Node link = node.input(0).producer(); is_view(link) && sources.size() < longest_chain;
       link = sources.back().producer()) {
    sources.push_back(link.input(0));
  }
  return std::any_of(sources.rbegin(), sources.rend(),
                     [&](Value source) { return view_directly(rw, node, source, "view-chain"); });
}

/// Reshape(f(Reshape(x))) is Reshape(f(x)) for an elementwise `f`.
inline bool merge_views_across_elementwise(BasicRewriter& rw, Node node) {
  constexpr std::size_t most_steps = 8;
  if (!is_reshaping(node.op())) return false;
  std::vector<std::pair<Node, std::size_t>> steps;
  Node producer = private_producer(node.input(0), node);
  while (const std::optional<std::size_t> operand = steps.size() < most_steps ? lone_operand(producer) : std::nullopt) {
    steps.emplace_back(producer, *operand);
    producer = private_producer(producer.input(*operand), node);
  }
  if (steps.empty() || !is_reshaping(producer.op())) return false;
  Value value = producer.input(0);
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    value = with_input(rw, step->first, step->second, value);
  return view_directly(rw, node, value, "view-across-elementwise");
}

inline bool is_reduction(Op op) {
  // clang-format off
  switch (op) {
    case op::ArgMax: case op::ArgMin: case op::ReduceL1: case op::ReduceL2: case op::ReduceLogSum:
    case op::ReduceLogSumExp: case op::ReduceMax: case op::ReduceMean: case op::ReduceMin: case op::ReduceProd:
    case op::ReduceSum: case op::ReduceSumSquare:
      return true;
    default:
      return false;
  }
  // clang-format on
}

/// A view that only drops or restores the reduced axes is the other value of `keepdims`.
inline bool merge_view_into_reduction(BasicRewriter& rw, Node node) {
  const Node reduction = private_producer(node.input(0), node);
  if (!is_reduction(reduction.op()) || !is_reshaping(node.op())) return false;
  const bool keeps = reduction.int_attribute("keepdims", 1) != 0;
  return rewrite_to(rw, node, rw.add_like(reduction, reduction.inputs(), {{"keepdims", !keeps}}).output(), "keepdims");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveReshape::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  const peephole::FusedAttention attention(rw);
  const auto merge_views = [&](BasicRewriter& rewriter, Node node) {
    return !attention.contains(node) && peephole::merge_views(rewriter, node);
  };
  peephole::run_rules(rw, rw.nodes({op::Reshape, op::Squeeze, op::Unsqueeze, op::Flatten, op::Transpose}), merge_views,
                      peephole::merge_views_across_elementwise, peephole::merge_view_into_reduction);
}

}  // namespace dimguard::passes
