#pragma once

#include <cfloat>
#include <cmath>

#include "dimguard/passes/fold_into_convolutions.hpp"
#include "dimguard/passes/impl/channels.hpp"

namespace dimguard::passes::detail::convolutions {

using Reals = std::vector<double>;

/// `x * scale + shift`, with an entry for each channel.
struct Affine {
  Reals scale;
  Reals shift;
};

inline std::optional<Affine> affine_of_batch_norm(Node norm) {
  if (norm.output_count() != 1 || norm.int_attribute("training_mode", 0) != 0 || norm.int_attribute("spatial", 1) == 0)
    return std::nullopt;
  std::vector<Reals> lists;
  for (std::size_t i = 1; i <= 4; ++i) {
    if (norm.input(i).tensor() == nullptr || !norm.input(i).shape().has_rank(1)) return std::nullopt;
    lists.push_back(norm.input(i).tensor()->to_doubles());
  }
  Affine affine{lists[0], lists[1]};
  for (std::size_t channel = 0; channel < affine.scale.size(); ++channel) {
    affine.scale[channel] /= std::sqrt(lists[3][channel] + norm.float_attribute("epsilon", 1e-5F));
    affine.shift[channel] -= lists[2][channel] * affine.scale[channel];
  }
  return affine;
}

/// What `step` does to its operand `image`.
inline std::optional<Affine> affine_of(Node step, Value image) {
  if (step.op() == op::BatchNormalization) return affine_of_batch_norm(step);
  const bool is_first = step.input(0) == image;
  std::optional<Reals> numbers = by_channel(step.input(is_first ? 1 : 0), image.shape());
  if (!numbers) return std::nullopt;
  for (double& number : *numbers)
    number = step.op() == op::Div ? 1 / number : step.op() == op::Sub && is_first ? -number : number;
  if (step.op() == op::Mul || step.op() == op::Div) return Affine{*numbers, Reals(numbers->size())};
  return Affine{Reals(numbers->size(), step.op() == op::Sub && !is_first ? -1 : 1), *numbers};
}

/// Zeros are padded after the shift, so at the border they would have to be shifted too.
inline bool pads(Node conv) {
  const std::string_view automatic = conv.string_attribute("auto_pad", "NOTSET");
  const Ints& sizes = conv.input(1).tensor()->sizes();
  if (automatic.starts_with("SAME")) return !all_are(Ints(sizes.begin() + 2, sizes.end()), 1);
  const Ints* border = conv.ints_attribute("pads");
  return border != nullptr && !all_are(*border, 0);
}

inline bool keeps_its_digits(double number) {
  return number == 0 || (std::abs(number) >= FLT_MIN && std::abs(number) <= FLT_MAX);
}

inline Result folded(BasicRewriter& rw, Node conv, Node step, Value image) {
  // The shift is taken from sums of products instead of from each input, so it costs the digits of this much.
  constexpr double largest_cancellation = 64;
  const std::optional<Affine> affine = affine_of(step, image);
  if (!affine) return decline("the step is no scale or shift by channel");
  const auto is_zero = [](double number) { return number == 0; };
  const bool shifts = !std::all_of(affine->shift.begin(), affine->shift.end(), is_zero);
  const bool scales =
      std::any_of(affine->scale.begin(), affine->scale.end(), [](double number) { return number != 1; });
  const auto is_moderate = [](double number) { return std::abs(number) > 0x1p-16 && std::abs(number) < 0x1p16; };
  if (!std::all_of(affine->scale.begin(), affine->scale.end(), is_moderate)) return decline("a factor is 0 or extreme");
  const Tensor& weight = *conv.input(1).tensor();
  if (weight.count() == 0 || weight.rank() < 3 || !may_copy(weight)) return decline("the weight is empty or too large");
  if (scales && conv.input(1).use_count() > 1) return decline("the weight is shared");
  if (shifts && pads(conv)) return decline("the Conv pads");
  if (shifts && conv.input(2) && conv.input(2).tensor() == nullptr) return decline("the bias is computed");

  const auto outputs = static_cast<std::size_t>(weight.sizes()[0]);
  const auto inputs_per_group = static_cast<std::size_t>(weight.sizes()[1]);
  const std::size_t outputs_per_group = outputs / (affine->scale.size() / inputs_per_group);
  const std::size_t per_output = weight.count() / outputs;
  Reals numbers = weight.to_doubles();
  Reals bias = shifts && conv.input(2) ? conv.input(2).tensor()->to_doubles() : Reals(outputs);
  Reals cancellation(outputs);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::size_t output = i / per_output;
    const std::size_t channel =
        output / outputs_per_group * inputs_per_group + i % per_output / (per_output / inputs_per_group);
    bias[output] += numbers[i] * affine->shift[channel];
    cancellation[output] += std::abs(numbers[i] * affine->shift[channel]);
    numbers[i] *= affine->scale[channel];
  }
  if (!std::all_of(cancellation.begin(), cancellation.end(), [&](double sum) { return sum <= largest_cancellation; }))
    return decline("the shift is so large that digits would be lost");
  if (!std::all_of(numbers.begin(), numbers.end(), keeps_its_digits))
    return decline("a weight would leave the range of float");
  Values inputs{image, conv.input(1), conv.input(2)};
  if (scales) inputs[1] = rw.literal(Tensor::from_doubles(ElementType::Float, weight.sizes(), numbers));
  if (shifts) inputs[2] = rw.literal(Tensor::from_doubles(ElementType::Float, {std::ssize(bias)}, bias));
  if (!inputs[2]) inputs.pop_back();
  return rw.add_like(conv, inputs).output();
}

/// The half that ends a spelled-out Gelu stays, since runtimes recognize the whole.
inline bool may_end_gelu(Node step, Value image) {
  return step.op() != op::BatchNormalization && image.producer().op() == op::Mul &&
         (step.op() == op::Mul || step.op() == op::Div) && (is_single(step.input(0)) || is_single(step.input(1)));
}

inline void fold(Rewriter<Needs<>>& rw) {
  static const auto rules =
      rule_set(rule("affine-into-conv",
                    Conv(either(x * c, x / c, x + c, x - c, c - x, BatchNormalization(x, etc)).as(inner), k, etc))
                   .when(element_type(x) == ElementType::Float && shape(x) == shape(inner))
                   .unless("it may end a Gelu", may_end_gelu, inner, x)
                   .exclusive()
                   .to(folded, matched, inner, x));
  rules(rw);
}

}  // namespace dimguard::passes::detail::convolutions

namespace dimguard::passes {

DIMGUARD_INLINE void FoldIntoConvolutions::operator()(Rewriter<needs>& rw) const { detail::convolutions::fold(rw); }

}  // namespace dimguard::passes
