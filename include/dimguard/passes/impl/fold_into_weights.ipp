#pragma once

#include <cmath>

#include "dimguard/passes/fold_into_weights.hpp"
#include "dimguard/passes/impl/cost.hpp"
#include "dimguard/passes/impl/fills.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"

namespace dimguard::detail::peephole {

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
  const double largest = is_half ? 65504 : type == ElementType::Float ? 0x1.FFFFFEp127 : 0x1.FFFFFFFFFFFFFp1023;
  const double least_normal = is_half ? 0x1p-14 : type == ElementType::Float ? 0x1p-126 : 0x1p-1022;
  const auto fits = [&](double x) { return x == 0 || (std::abs(x) >= least_normal && std::abs(x) <= largest); };
  if (!std::all_of(numbers.begin(), numbers.end(), fits)) return std::nullopt;
  return Tensor::from_doubles(type, sizes, numbers);
}

class WeightFolder {
 public:
  explicit WeightFolder(BasicRewriter& rw) : rw_(rw), growth_(rw) {}

  bool fold(Node node) {
    if (node.op() == op::BatchNormalization) return fold_batch_norm(node);
    for (std::size_t i = 0; i < (node.op() == op::Div ? 1 : 2); ++i) {
      if (node.input(1 - i).tensor() != nullptr && (fold_operand(node, i) || fold_factor(node, i))) return true;
    }
    return false;
  }

 private:
  bool fold_batch_norm(Node node) {
    const std::optional<Layer> layer = uses_stored_statistics(node) ? layer_behind(node.input(0), node) : std::nullopt;
    if (!layer || layer->axis != 1) return false;
    const std::optional<Reals> scale = channel_list(node.input(1), *layer);
    const std::optional<Reals> shift = channel_list(node.input(2), *layer);
    const std::optional<Reals> mean = channel_list(node.input(3), *layer);
    const std::optional<Reals> variance = channel_list(node.input(4), *layer);
    if (!scale || !shift || !mean || !variance) return false;
    const double epsilon = node.float_attribute("epsilon", 1e-5F);
    ChannelMap map{*scale, *shift};
    for (std::size_t channel = 0; channel < layer->channels; ++channel) {
      map.scale[channel] /= std::sqrt((*variance)[channel] + epsilon);
      map.shift[channel] -= (*mean)[channel] * map.scale[channel];
    }
    return rewrite_to(rw_, node, mapped(*layer, map), "batch-norm");
  }

  /// Folds a Mul, Div, Add or Sub into the layer that is its input `index`.
  bool fold_operand(Node node, std::size_t index) {
    const std::optional<Layer> layer = layer_behind(node.input(index), node);
    const bool scales = node.op() == op::Mul || node.op() == op::Div;
    if (!layer || (!scales && layer->node.op() == op::MatMul && !layer->bias)) return false;
    std::optional<Reals> numbers = per_channel(node.input(1 - index), *layer);
    if (!numbers) return false;
    // A product with 0 has the sign of the layer's result, which a later division shows; zero weights lose it.
    if (scales && std::find(numbers->begin(), numbers->end(), 0.0) != numbers->end()) return false;
    for (double& number : *numbers) {
      if (node.op() == op::Div) number = 1 / number;
      if (node.op() == op::Sub && index == 0) number = -number;
    }
    ChannelMap map;
    (scales ? map.scale : map.shift) = std::move(*numbers);
    if (node.op() == op::Sub && index == 1) map.scale.assign(layer->channels, -1);
    return rewrite_to(rw_, node, mapped(*layer, map), scales ? "channel-factor" : "channel-offset");
  }

  /// Moves a single factor to a layer further up, or else to the one that reads the result. In float16 that could make
  /// a value between them overflow.
  bool fold_factor(Node node, std::size_t index) {
    const Tensor& number = *node.input(1 - index).tensor();
    const Value input = node.input(index);
    if ((node.op() != op::Mul && node.op() != op::Div) || number.count() != 1) return false;
    if (number.type() != ElementType::Float && number.type() != ElementType::Double) return false;
    if (!input.shape().ranked() || number.rank() > input.shape().rank()) return false;
    const double factor = node.op() == op::Mul ? number.double_at(0) : 1 / number.double_at(0);
    // An extreme factor may be there to keep the values on one side of it in range.
    if (!std::isnormal(factor) || std::abs(std::ilogb(factor)) > 16) return false;
    constexpr int most_steps = 5;
    if (rewrite_to(rw_, node, scaled_upstream(input, node, factor, most_steps), "factor-upstream")) return true;

    // The half that ends a spelled-out Gelu stays, since runtimes recognize the whole.
    if (node.output().use_count() != 1 || node.output().is_output() || input.producer().op() == op::Mul) return false;
    const Node reader = node.output().users().front();
    const Op op = reader.op();
    if (op != op::MatMul && op != op::Gemm && op != op::Conv && op != op::ConvTranspose) return false;
    const std::optional<Layer> layer =
        is_inferred(reader) && reader.input(0) == node.output() ? as_layer(reader) : std::nullopt;
    const Value weight = layer ? scaled_weight(*layer, Reals(layer->channels, factor)) : Value();
    return weight && rewrite_to(rw_, reader, rw_.add_like(reader, {input, weight, reader.input(2)}).output(),
                                "factor-downstream");
  }

  /// `value` times `factor`, if it is a linear function of a layer's output and nothing else reads what is between.
  Value scaled_upstream(Value value, Node reader, double factor, int steps) {
    if (const std::optional<Layer> layer = layer_behind(value, reader)) {
      return mapped(*layer, {.scale = Reals(layer->channels, factor)});
    }
    const Node node = steps > 0 ? private_producer(value, reader) : Node();
    const std::size_t operands = node.op() == op::MatMul ? 2 : is_reshaping(node.op()) || node.op() == op::Transpose;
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

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void FoldIntoWeights::operator()(Rewriter<needs>& rw) const {
  detail::peephole::WeightFolder folder(rw);
  const detail::peephole::FusedAttention attention(rw);
  detail::peephole::run_rules(
      rw, rw.nodes({op::BatchNormalization, op::Mul, op::Div, op::Add, op::Sub}),
      [&](BasicRewriter& /*rewriter*/, Node node) { return !attention.contains(node) && folder.fold(node); });
}

}  // namespace dimguard::passes
