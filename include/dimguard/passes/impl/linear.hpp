// Linear layers with constant weights, whether they are spelled Gemm, MatMul, or MatMul and Add.
#pragma once

#include <cstring>

#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes::detail {

/// `output = input @ weight + bias`. Nothing else reads the weight, so joining it with others frees it.
struct Linear {
  Node product;
  Value input;
  Value output;
  const Tensor* weight = nullptr;
  bool transposed = false;  ///< the weight is stored as [outputs, inputs]
  const Tensor* bias = nullptr;

  std::int64_t inputs() const { return weight->sizes()[transposed ? 1 : 0]; }
  std::int64_t outputs() const { return weight->sizes()[transposed ? 0 : 1]; }
  std::size_t node_count() const { return output.producer() == product ? 1 : 2; }
};

/// The constant `value`, if it has `size` elements, all along its last axis, and at most `most_rank` axes.
inline const Tensor* as_row(Value value, std::int64_t size, std::size_t most_rank) {
  const Tensor* tensor = value ? value.tensor() : nullptr;
  if (tensor == nullptr || tensor->rank() == 0 || tensor->rank() > most_rank) return nullptr;
  return tensor->sizes().back() == size && static_cast<std::int64_t>(tensor->count()) == size ? tensor : nullptr;
}

/// The layer whose product `node` is.
inline std::optional<Linear> linear_at(Node node) {
  if ((node.op() != op::Gemm && node.op() != op::MatMul) || !is_inferred(node)) return std::nullopt;
  Linear layer{node, node.input(0), node.output(), node.input(1).tensor()};
  if (layer.weight == nullptr || layer.weight->rank() != 2 || layer.weight->count() == 0) return std::nullopt;
  if (node.input(1).use_count() != 1 || !is_common_float(layer.weight->type()) || !layer.input.shape().ranked())
    return std::nullopt;
  if (node.op() == op::Gemm) {
    layer.transposed = node.int_attribute("transB", 0) != 0;
    layer.bias = as_row(node.input(2), layer.outputs(), 2);
    const bool plain = node.int_attribute("transA", 0) == 0 && node.float_attribute("alpha", 1.0F) == 1.0F;
    const bool plain_bias = !node.input(2) || (layer.bias != nullptr && node.float_attribute("beta", 1.0F) == 1.0F);
    return plain && plain_bias ? std::optional(layer) : std::nullopt;
  }
  const Node add = only_reader(layer.output);
  if (add.op() != op::Add || add.graph() != node.graph() || !is_inferred(add)) return layer;
  layer.bias = as_row(add.input(add.input(0) == layer.output ? 1 : 0), layer.outputs(), layer.input.shape().rank());
  if (layer.bias != nullptr) layer.output = add.output();
  return layer;
}

inline std::size_t weight_bytes(const std::vector<Linear>& layers) {
  std::size_t bytes = 0;
  for (const Linear& layer : layers) bytes += layer.weight->byte_size();
  return bytes;
}

/// Copies the layer's weight, as [inputs, outputs], into the rows of `target` from element `start` on.
inline void copy_weight(const Linear& layer, Tensor& target, std::size_t start) {
  const std::size_t width = bit_width(target.type()) / 8;
  const auto row_length = static_cast<std::size_t>(target.sizes().back());
  const auto inputs = static_cast<std::size_t>(layer.inputs());
  const auto outputs = static_cast<std::size_t>(layer.outputs());
  const std::byte* from = layer.weight->bytes().data();
  std::byte* to = target.mutable_bytes().data();
  for (std::size_t row = 0; row < inputs; ++row) {
    std::byte* row_start = to + (start + row * row_length) * width;
    if (!layer.transposed) std::memcpy(row_start, from + row * outputs * width, outputs * width);
    for (std::size_t column = 0; layer.transposed && column < outputs; ++column) {
      std::memcpy(row_start + column * width, from + (column * inputs + row) * width, width);
    }
  }
}

/// Appends the elements of `row`, or `size` times `fill` if there is none.
inline void append_row(std::vector<double>& out, const Tensor* row, std::int64_t size, double fill = 0) {
  for (std::size_t i = 0; i < static_cast<std::size_t>(size); ++i)
    out.push_back(row != nullptr ? row->double_at(i) : fill);
}

/// A new layer. An empty `bias` is none.
inline Value add_linear(BasicRewriter& rw, Value input, const Tensor& weight, const std::vector<double>& bias) {
  if (bias.empty()) return rw.add(op::MatMul, {input, rw.literal(weight)});
  const Value row = rw.literal(Tensor::from_doubles(weight.type(), {weight.sizes().back()}, bias));
  if (input.shape().has_rank(2)) return rw.add(op::Gemm, {input, rw.literal(weight), row});
  return rw.add(op::Add, {rw.add(op::MatMul, {input, rw.literal(weight)}), row});
}

}  // namespace dimguard::passes::detail
