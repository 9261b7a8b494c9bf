#pragma once

#include <cmath>

#include "dimguard/passes/fold_into_weights.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"

namespace dimguard::passes {
namespace detail {

using Reals = std::vector<double>;

/// `x * scale + shift`, with an entry for each channel. An empty list changes nothing.
struct ChannelMap {
  Reals scale{};
  Reals shift{};
};

/// A node whose output, in each channel, is linear in some of its weights, plus a bias.
struct Layer {
  Node node;
  Value bias{};
  std::size_t rank = 0;      ///< of the output
  std::size_t axis = 1;      ///< of the channels in the output
  std::size_t channels = 0;  ///< 1 or more
};

/// The entries of a constant that, broadcast against the layer's output, varies along its channels only.
inline std::optional<Reals> per_channel(Value value, const Layer& layer) {
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || tensor->rank() > layer.rank || !is_common_float(tensor->type())) return std::nullopt;
  if (tensor->count() == 1) return Reals(layer.channels, tensor->double_at(0));
  const std::size_t missing = layer.rank - tensor->rank();
  if (tensor->count() != layer.channels || layer.axis < missing) return std::nullopt;
  if (tensor->sizes()[layer.axis - missing] != static_cast<std::int64_t>(layer.channels)) return std::nullopt;
  return tensor->to_doubles();
}

/// The entries of a list with one for each channel: a constant, or a fill that was too long to be folded.
inline std::optional<Reals> channel_list(Value value, const Layer& layer) {
  if (!value.shape().has_rank(1) || !value.shape()[0].is(static_cast<std::int64_t>(layer.channels)))
    return std::nullopt;
  if (value.tensor() != nullptr)
    return per_channel(value, {.node = layer.node, .rank = 1, .axis = 0, .channels = layer.channels});
  const std::optional<Tensor> fill = fill_of(value);
  return fill ? std::optional(Reals(layer.channels, fill->double_at(0))) : std::nullopt;
}

/// Before opset 14, asking for the statistics is what turns training on.
inline bool uses_stored_statistics(Node norm) {
  return norm.output_count() == 1 && norm.int_attribute("training_mode", 0) == 0 &&
         norm.int_attribute("spatial", 1) != 0;
}

/// The layer that `node` is. A MatMul's bias is the Add after it, which `layer_behind` knows.
inline std::optional<Layer> as_layer(Node node) {
  const Op op = node.op();
  const bool is_norm =
      op == op::InstanceNormalization || (op == op::BatchNormalization && uses_stored_statistics(node));
  const bool has_last_axis = op == op::MatMul || op == op::Gemm || op == op::LayerNormalization;
  if (!is_norm && !has_last_axis && op != op::Conv && op != op::ConvTranspose) return std::nullopt;
  const Tensor* weight = node.input(1).tensor();
  const Shape& shape = node.output().shape();
  if (weight == nullptr || weight->count() == 0 || node.output_count() > 1 || !is_common_float(weight->type()) ||
      weight->type() != node.output().element_type() || !axis_in(shape, has_last_axis ? -1 : 1)) {
    return std::nullopt;
  }
  Layer layer{node, node.input(2), shape.rank(), has_last_axis ? shape.rank() - 1 : 1};
  if (!constant(shape[layer.axis]) || shape[layer.axis].is(0)) return std::nullopt;
  layer.channels = static_cast<std::size_t>(constant(shape[layer.axis]).value());
  if (layer.channels > weight->count() || (op == op::MatMul && weight->rank() != 2)) return std::nullopt;
  if (op == op::LayerNormalization && axis_in(shape, node.int_attribute("axis", -1)) != layer.axis) return std::nullopt;
  if ((is_norm || op == op::LayerNormalization) && !channel_list(node.input(1), layer)) return std::nullopt;
  return layer;
}

/// The layer that computes `value` for `reader` alone.
inline std::optional<Layer> layer_behind(Value value, Node reader) {
  const Node node = private_producer(value, reader);
  if (node.op() != op::Add) return as_layer(node);
  for (std::size_t i = 0; i < 2; ++i) {
    const Node product = private_producer(node.input(i), reader);
    std::optional<Layer> layer = product.op() == op::MatMul ? as_layer(product) : std::nullopt;
    if (!layer) continue;
    layer->bias = node.input(1 - i);
    return layer;
  }
  return std::nullopt;
}

/// The numbers as a tensor, unless one of them is or becomes NaN or infinite, or is too small to keep all its digits.
inline std::optional<Tensor> faithful_tensor(ElementType type, const Ints& sizes, const Reals& numbers) {
  const bool is_half = type == ElementType::Float16;
  const double largest = largest_number(type);
  const double least_normal = is_half ? 0x1p-14 : type == ElementType::Float ? 0x1p-126 : 0x1p-1022;
  const auto fits = [&](double x) { return x == 0 || (std::abs(x) >= least_normal && std::abs(x) <= largest); };
  if (!std::all_of(numbers.begin(), numbers.end(), fits)) return std::nullopt;
  return Tensor::from_doubles(type, sizes, numbers);
}

/// What a Mul or a Div with one number multiplies by.
inline double factor_of(Node scaling, Value number) {
  return scaling.op() == op::Mul ? number.tensor()->double_at(0) : 1 / number.tensor()->double_at(0);
}

/// In float16, moving a factor could make a value overflow. An extreme one may be there to keep a value in range.
inline bool is_movable_factor(Node scaling, Value input, Value number) {
  if (number.element_type() != ElementType::Float && number.element_type() != ElementType::Double) return false;
  if (!is_single(number) || !input.shape().ranked() || number.shape().rank() > input.shape().rank()) return false;
  return std::isnormal(factor_of(scaling, number)) && std::abs(std::ilogb(factor_of(scaling, number))) <= 16;
}

class WeightFolder {
 public:
  explicit WeightFolder(BasicRewriter& rw) : rw_(rw), growth_(rw) {}

  Result with_batch_norm(Node node) {
    const std::optional<Layer> layer = layer_behind(node.input(0), node);
    if (!layer || layer->axis != 1) return decline(no_layer);
    const std::optional<Reals> scale = channel_list(node.input(1), *layer);
    const std::optional<Reals> shift = channel_list(node.input(2), *layer);
    const std::optional<Reals> mean = channel_list(node.input(3), *layer);
    const std::optional<Reals> variance = channel_list(node.input(4), *layer);
    if (!scale || !shift || !mean || !variance) return decline("its parameters are no constants");
    const double epsilon = node.float_attribute("epsilon", 1e-5F);
    ChannelMap map{*scale, *shift};
    for (std::size_t channel = 0; channel < layer->channels; ++channel) {
      map.scale[channel] /= std::sqrt((*variance)[channel] + epsilon);
      map.shift[channel] -= (*mean)[channel] * map.scale[channel];
    }
    return if_faithful(mapped(*layer, map));
  }

  /// Folds a Mul, Div, Add or Sub with a constant into the layer that computes `input`.
  Result with_operand(Node node, Value input, Value operand) {
    const std::optional<Layer> layer = layer_behind(input, node);
    const bool scales = node.op() == op::Mul || node.op() == op::Div;
    if (!layer || (!scales && layer->node.op() == op::MatMul && !layer->bias)) return decline(no_layer);
    std::optional<Reals> numbers = per_channel(operand, *layer);
    if (!numbers) return decline("the constant varies along another axis than the channels");
    if (scales && std::count(numbers->begin(), numbers->end(), 0.0) > 0)
      return decline("zero weights would lose the sign of the product, which a later division shows");
    const bool is_first = node.input(0) == input;
    for (double& number : *numbers) {
      if (node.op() == op::Div) number = 1 / number;
      if (node.op() == op::Sub && is_first) number = -number;
    }
    ChannelMap map;
    (scales ? map.scale : map.shift) = std::move(*numbers);
    if (node.op() == op::Sub && !is_first) map.scale.assign(layer->channels, -1);
    return if_faithful(mapped(*layer, map));
  }

  Result with_factor_upstream(Node scaling, Value input, Value number) {
    constexpr int most_steps = 5;
    const Value scaled = scaled_upstream(input, scaling, factor_of(scaling, number), most_steps);
    return scaled ? scaled : decline("no layer within reach can take the factor");
  }

  Result with_factor_downstream(Node reader, Node scaling, Value input, Value number) {
    if (input.producer().op() == op::Mul) return decline("it may end a spelled-out Gelu, which runtimes recognize");
    const std::optional<Layer> layer = as_layer(reader);
    if (!layer) return decline("the reader has no constant weights");
    const Value weight = scaled_weight(*layer, Reals(layer->channels, factor_of(scaling, number)));
    return if_faithful(weight ? rw_.add_like(reader, {input, weight, reader.input(2)}).output() : Value());
  }

 private:
  static constexpr const char* no_layer = "it does not follow a layer with constant weights that only it reads";

  static Result if_faithful(Value value) {
    return value ? value : decline("the new weights would lose digits, or take too much room");
  }

  /// `value` times `factor`, if it is a linear function of a layer's output and nothing else reads what is between.
  Value scaled_upstream(Value value, Node reader, double factor, int steps) {
    if (const std::optional<Layer> layer = layer_behind(value, reader)) {
      return mapped(*layer, {.scale = Reals(layer->channels, factor)});
    }
    const Node node = steps > 0 ? private_producer(value, reader) : Node();
    const std::size_t operands = node.op() == op::MatMul ? 2 : node.is(Trait::View) || node.op() == op::Transpose;
    for (std::size_t i = 0; i < operands; ++i) {
      if (const Value scaled = scaled_upstream(node.input(i), reader, factor, steps - 1))
        return with_input(rw_, node, i, scaled);
    }
    return {};
  }

  Value scaled_weight(const Layer& layer, const Reals& scale) {
    const Value old_weight = layer.node.input(1);
    const Tensor& weight = *old_weight.tensor();
    const std::size_t freed = old_weight.use_count() == 1 ? weight.byte_size() : 0;
    if (!may_copy(weight) || !growth_.allows(weight.byte_size(), freed)) return {};

    // The weights are `groups` blocks, in each of which runs of `run` weights cycle through that group's channels.
    const Op op = layer.node.op();
    std::size_t groups = 1;
    std::size_t run = 1;
    if (op == op::Conv || (op == op::Gemm && layer.node.int_attribute("transB", 0) != 0)) {
      run = weight.count() / layer.channels;
    } else if (op == op::ConvTranspose) {
      groups = layer.channels / static_cast<std::size_t>(weight.sizes()[1]);
      run = weight.count() / static_cast<std::size_t>(weight.sizes()[0] * weight.sizes()[1]);
    }
    if (groups == 0 || run == 0 || weight.count() % groups != 0) return {};
    const std::size_t block = weight.count() / groups;
    const std::size_t period = layer.channels / groups;
    Reals numbers = weight.to_doubles();
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] *= scale[i / block * period + i / run % period];
    const std::optional<Tensor> tensor = faithful_tensor(weight.type(), weight.sizes(), numbers);
    if (!tensor) return {};
    growth_.record(weight.byte_size(), freed);
    return rw_.literal(*tensor);
  }

  Value mapped_bias(const Layer& layer, const ChannelMap& map) {
    std::optional<Reals> bias = Reals(layer.channels);
    if (layer.bias)
      bias = layer.axis + 1 == layer.rank ? per_channel(layer.bias, layer) : channel_list(layer.bias, layer);
    // ONNX Runtime adds that norm's bias to mean / deviation, which on a constant row is large enough to absorb it.
    if (!bias || (layer.node.op() == op::InstanceNormalization && !map.shift.empty())) return {};
    const bool regroups = layer.bias || !map.scale.empty();
    const double largest_term = largest_movable_term(layer.node.output().element_type());
    const double beta = layer.node.float_attribute("beta", 1);
    for (std::size_t channel = 0; channel < layer.channels; ++channel) {
      (*bias)[channel] *= beta * (map.scale.empty() ? 1 : map.scale[channel]);
      const double shift = map.shift.empty() ? 0 : map.shift[channel];
      if (regroups && std::max(std::abs((*bias)[channel]), std::abs(shift)) > largest_term) return {};
      (*bias)[channel] += shift;
    }
    const std::optional<Tensor> tensor =
        faithful_tensor(layer.node.output().element_type(), {static_cast<std::int64_t>(layer.channels)}, *bias);
    return tensor ? rw_.literal(*tensor) : Value();
  }

  /// The layer's output under `map`, from a layer with other weights; no value if there are none.
  Value mapped(const Layer& layer, const ChannelMap& map) {
    const bool has_bias = layer.bias || !map.shift.empty();
    const Value bias = has_bias ? mapped_bias(layer, map) : Value();
    if (has_bias && !bias) return {};
    const Value weight = map.scale.empty() ? layer.node.input(1) : scaled_weight(layer, map.scale);
    if (!weight) return {};
    if (layer.node.op() == op::MatMul) {
      const Value product = with_input(rw_, layer.node, 1, weight);
      return has_bias ? rw_.add(op::Add, {product, bias}) : product;
    }
    Values inputs = layer.node.inputs();
    inputs.resize(std::max<std::size_t>(inputs.size(), 3));
    inputs[1] = weight;
    inputs[2] = bias;
    const bool has_beta = layer.node.attribute("beta") != nullptr;
    return rw_.add_like(layer.node, inputs, has_beta ? Attributes{{"beta", 1.0F}} : Attributes{}).output();
  }

  BasicRewriter& rw_;
  GrowthLimit growth_;
};

}  // namespace detail

DIMGUARD_INLINE void FoldIntoWeights::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  WeightFolder folder(rw);
  const FusedAttention attention(rw);
  const auto scaled = one_of(Mul, Div)(x, c).as(inner);
  const auto on_operand = [&](std::string_view rule_name, const auto& pattern) {
    return rule(rule_name, pattern)
        .unless(FusedAttention::reason, std::cref(attention), matched)
        .to([&](Node node, Value input, Value operand) { return folder.with_operand(node, input, operand); }, matched,
            x, c);
  };
  const auto on_factor = [&](std::string_view rule_name, const auto& pattern) {
    return rule(rule_name, pattern)
        .when("the factor is one moderate float or double", is_movable_factor, inner, x, c)
        .unless(FusedAttention::reason, std::cref(attention), inner);
  };
  rule_set(
      rule("batch-norm", BatchNormalization(etc))
          .when("it uses its stored statistics", uses_stored_statistics, matched)
          .to([&](Node norm) { return folder.with_batch_norm(norm); }, matched),
      on_operand("channel-factor", scaled), on_operand("channel-offset", either(x + c, x - c, c - x)),
      on_factor("factor-upstream", scaled)
          .to([&](Node node, Value input, Value number) { return folder.with_factor_upstream(node, input, number); },
              inner, x, c),
      on_factor("factor-downstream", one_of(MatMul, Gemm, Conv, ConvTranspose)(scaled, etc))
          .when(use_count(inner) == 1)
          .to([&](Node reader, Node node, Value input,
                  Value number) { return folder.with_factor_downstream(reader, node, input, number); },
              matched, inner, x, c))(rw);
}

}  // namespace dimguard::passes
