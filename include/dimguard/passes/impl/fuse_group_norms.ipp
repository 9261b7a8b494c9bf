#pragma once

#include "dimguard/passes/fuse_group_norms.hpp"
#include "dimguard/passes/impl/channels.hpp"
#include "dimguard/passes/impl/non_empty.hpp"

namespace dimguard::passes::detail::group_norms {

inline Value channel_list(BasicRewriter& rw, const std::vector<double>& numbers) {
  return rw.literal(Tensor::from_doubles(ElementType::Float, {std::ssize(numbers)}, numbers));
}

inline Result group_norm(BasicRewriter& rw, Value image, Node norm) {
  const Shape& sizes = image.shape();
  const Shape& grouped = norm.output().shape();
  if (!sizes.ranked() || sizes.rank() < 3 || !grouped.ranked() || !constant(sizes[1]) || !constant(grouped[1]) ||
      grouped[1].is(0) || !(sizes[1] % grouped[1]).is(0) || !same_size(rw, norm, sizes[0], grouped[0])) {
    return decline("the Reshape does not group a fixed number of channels within each sample");
  }
  if (!is_never_empty(rw, norm, sizes.to_dims(), "GroupNormalization")) return decline("the input may be empty");
  const std::int64_t groups = constant(grouped[1]).value();
  const std::int64_t channels = constant(sizes[1]).value();
  Values inputs{image};
  for (const Value by_group : {norm.input(1), norm.input(2)}) {
    std::vector<double> numbers;
    for (std::int64_t i = 0; i < channels; ++i)
      numbers.push_back(by_group.tensor()->double_at(static_cast<std::size_t>(i / (channels / groups))));
    inputs.push_back(channel_list(rw, numbers));
  }
  return rw.add(op::GroupNormalization, inputs,
                {{"num_groups", groups}, {"epsilon", norm.float_attribute("epsilon", 1e-5F)}});
}

/// A product replaces a scale of 1 before a bias of 0, and a sum replaces a bias of 0.
inline Result with_operand(BasicRewriter& rw, Node step, Node norm, Value operand) {
  const std::optional<std::vector<double>> numbers = by_channel(operand, norm.output().shape());
  if (!numbers) return decline("the constant does not vary by channel");
  const bool scales = step.op() == op::Mul;
  if (!is_filled_with(norm.input(2), 0) || (scales && !is_filled_with(norm.input(1), 1)))
    return decline("the norm has its own scale or bias");
  return with_input(rw, norm, scales ? 1 : 2, channel_list(rw, *numbers));
}

inline void fuse(Rewriter<Needs<>>& rw) {
  static const auto rules =
      rule_set(rule("group-norm", Reshape(InstanceNormalization(Reshape(x, anything), c, k).as(inner), anything))
                   .when(element_type(x) == ElementType::Float && shape(x) == shape(matched))
                   .exclusive()
                   .to(group_norm, x, inner),
               rule("group-norm-affine", one_of(Mul, Add)(GroupNormalization(x, etc).as(inner), c))
                   .when(element_type(x) == ElementType::Float)
                   .exclusive()
                   .to(with_operand, matched, inner, c));
  rules(rw);
}

}  // namespace dimguard::passes::detail::group_norms

namespace dimguard::passes {

DIMGUARD_INLINE void FuseGroupNorms::operator()(Rewriter<needs>& rw) const {
  constexpr int scale_by_channel_since = 21;
  if (rw.has(op::GroupNormalization) && rw.opset() >= scale_by_channel_since) detail::group_norms::fuse(rw);
}

}  // namespace dimguard::passes
