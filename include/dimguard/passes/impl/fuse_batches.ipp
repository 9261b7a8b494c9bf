#pragma once

#include <unordered_map>

#include "dimguard/passes/fuse_batches.hpp"
#include "dimguard/passes/impl/linear.hpp"

namespace dimguard::passes {
namespace detail {

inline constexpr std::size_t smallest_batch = 5;
inline constexpr std::size_t largest_batch = 300;

inline bool is_pointwise(Node node) {
  return node.is(Trait::Unary) && node.input_count() == 1 && node.op() != op::Cast;
}

/// A layer norm over the last axis, whose scale and bias are constant rows.
inline bool is_row_norm(Node node) {
  if (node.op() != op::LayerNormalization || node.output_count() != 1 ||
      node.output().element_type() != ElementType::Float)
    return false;
  const Shape& shape = node.input(0).shape();
  const std::optional<std::size_t> axis = axis_in(shape, node.int_attribute("axis", -1));
  if (!axis || *axis + 1 != shape.rank() || !constant(shape[-1]) || shape[-1].is(0)) return false;
  const std::int64_t width = constant(shape[-1]).value();
  return as_row(node.input(1), width, 1) != nullptr && (!node.input(2) || as_row(node.input(2), width, 1) != nullptr);
}

inline bool is_batchable(Node node) {
  if (!node || !is_inferred(node) || !node.input(0) || node.output().use_count() == 0) return false;
  const Shape& shape = node.input(0).shape();
  if (!shape.ranked() || shape.rank() == 0 || !constant(shape[-1])) return false;
  return is_pointwise(node) || is_row_norm(node) || (shape.has_rank(2) && linear_at(node));
}

inline bool are_alike(Node a, Node b) {
  if (!is_same_operator(a, b) || a.graph() != b.graph() || a.input(0).element_type() != b.input(0).element_type())
    return false;
  return identical(a.input(0).shape(), b.input(0).shape()) && identical(a.output().shape(), b.output().shape());
}

inline const char* rule_for(Node node) {
  return is_pointwise(node) ? "pointwise-batch" : is_row_norm(node) ? "norm-batch" : "linear-batch";
}

inline bool is_batch(BasicRewriter& rw, const std::vector<Node>& nodes) {
  const auto fits = [&](Node node) {
    return node && node.attached() && is_batchable(node) && are_alike(nodes[0], node);
  };
  if (nodes.size() >= smallest_batch && nodes.size() <= largest_batch && std::ranges::all_of(nodes, fits)) return true;
  if (nodes.size() > 1 && fits(nodes[0]))
    rw.decline(rule_for(nodes[0]), nodes[0], "it is not one of 5 to 300 alike nodes");
  return false;
}

/// Alike nodes, given their inputs side by side along the last axis.
class Batch {
 public:
  Batch(BasicRewriter& rw, std::vector<Node> nodes) : rw_(rw), nodes_(std::move(nodes)) {}

  bool fuse(Value joined, std::size_t most_bytes) {
    const Node first = nodes_[0];
    for (const Node node : nodes_) outputs_.push_back(node.output());
    const Value result = is_pointwise(first)  ? rw_.add_like(first, {joined}).output()
                         : is_row_norm(first) ? add_norms(joined)
                                              : add_products(joined, most_bytes);
    if (!result) return false;
    const Ints widths(nodes_.size(), constant(first.output().shape()[-1]).value());
    return rw_.try_replace(outputs_, rw_.split(result, static_cast<std::int64_t>(result.shape().rank()) - 1, widths),
                           rule_for(first));
  }

 private:
  std::int64_t count() const { return static_cast<std::int64_t>(nodes_.size()); }

  /// [..., count * width] as [..., count, width].
  Value stack(Value joined) {
    Dims sizes = nodes_[0].input(0).shape().to_dims();
    sizes.insert(sizes.end() - 1, count());
    return view_as(rw_, nodes_[0], joined, sizes);
  }
  Value unstack(Value stacked) {
    Dims sizes = nodes_[0].output().shape().to_dims();
    sizes.back() *= count();
    return view_as(rw_, nodes_[0], stacked, sizes);
  }

  Value add_norms(Value joined) {
    const Value stacked = stack(joined);
    if (!stacked) return {};
    const std::int64_t width = constant(stacked.shape()[-1]).value();
    std::vector<double> ones;
    std::vector<double> scales;
    std::vector<double> biases;
    append_row(ones, nullptr, width, 1);
    for (const Node node : nodes_) {
      append_row(scales, node.input(1).tensor(), width);
      append_row(biases, node.input(2) ? node.input(2).tensor() : nullptr, width);
    }
    const auto table = [&](Ints sizes, const std::vector<double>& elements) {
      return rw_.literal(Tensor::from_doubles(joined.element_type(), std::move(sizes), elements));
    };
    const Value normal = rw_.add_like(nodes_[0], {stacked, table({width}, ones)}, {{"axis", -1}}).output();
    const Value scaled = rw_.add(op::Mul, {normal, table({count(), width}, scales)});
    return unstack(rw_.add(op::Add, {scaled, table({count(), width}, biases)}));
  }

  /// Multiplies the transposed weights by the transposed input. Moving the batch axis to the front of the input would
  /// be shorter, but ONNX Runtime fuses that Transpose into a kernel that crashes when there are no rows.
  Value add_products(Value joined, std::size_t most_bytes) {
    std::vector<Linear> layers;
    for (const Node node : nodes_) layers.push_back(*linear_at(node));
    const Linear& first = layers[0];
    if (weight_bytes(layers) > most_bytes) return {};
    Tensor weights(first.weight->type(), {count(), first.outputs(), first.inputs()});
    std::vector<double> biases;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      Linear flipped = layers[i];
      flipped.transposed = !flipped.transposed;
      if (flipped.weight->count() != first.weight->count()) return {};
      copy_weight(flipped, weights, i * first.weight->count());
      append_row(biases, layers[i].bias, first.outputs());
      outputs_[i] = layers[i].output;
    }
    const Attributes swap{{"perm", Ints{1, 0}}};
    const Dim rows = joined.shape()[0];
    const Value columns = rw_.reshape(rw_.add(op::Transpose, {joined}, swap), Dims{count(), first.inputs(), rows});
    const Value product = rw_.add(op::MatMul, {rw_.literal(weights), columns});
    const Value result = rw_.add(op::Transpose, {rw_.reshape(product, Dims{count() * first.outputs(), rows})}, swap);
    if (std::none_of(layers.begin(), layers.end(), [](const Linear& layer) { return layer.bias != nullptr; }))
      return result;
    return rw_.add(op::Add,
                   {result, rw_.literal(Tensor::from_doubles(weights.type(), {count() * first.outputs()}, biases))});
  }

  BasicRewriter& rw_;
  std::vector<Node> nodes_;
  Values outputs_;
};

/// The pieces of a Split are side by side already.
inline bool fuse_readers_of_pieces(BasicRewriter& rw, Node split, std::size_t most_bytes) {
  const std::optional<std::size_t> axis = axis_of(split);
  if (!axis || *axis + 1 != split.output().shape().rank()) return false;
  std::vector<Node> readers;
  for (const Value piece : split.outputs()) {
    const Node reader = readers.emplace_back(only_reader(piece));
    if (!reader || reader.input(0) != piece || reader.graph() != split.graph()) return false;
  }
  return is_batch(rw, readers) && Batch(rw, readers).fuse(split.input(0), most_bytes);
}

/// Groups of alike nodes that are equally many steps from the inputs, and so independent of each other.
inline std::vector<std::vector<Node>> independent_groups(BasicRewriter& rw) {
  std::unordered_map<std::size_t, std::size_t> steps;
  std::unordered_map<std::string, std::size_t> latest_group;
  std::vector<std::vector<Node>> groups;
  for (const Node node : rw.nodes()) {
    std::size_t own = 0;
    for (const Value input : node.inputs()) {
      if (input && input.producer() && input.tensor() == nullptr) own = std::max(own, steps[input.producer().id()] + 1);
    }
    steps[node.id()] = own;
    if (!is_batchable(node)) continue;
    const std::string key =
        std::to_string(own) + node.op_type() + to_string(node.input(0).type()) + to_string(node.output().type());
    const auto [entry, is_new] = latest_group.emplace(key, groups.size());
    if (is_new || groups[entry->second].size() == largest_batch || !are_alike(groups[entry->second][0], node)) {
      entry->second = groups.size();
      groups.emplace_back();
    }
    groups[entry->second].push_back(node);
  }
  return groups;
}

}  // namespace detail

DIMGUARD_INLINE void FuseBatches::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  // Each fusion ends in a new Split, whose readers may be the next batch.
  for (bool fused = true; fused;) {
    fused = false;
    for (const Node split : rw.nodes(op::Split))
      fused |= if_possible([&] { return fuse_readers_of_pieces(rw, split, most_bytes); });
  }
  if (!join_inputs) return;
  for (const std::vector<Node>& group : independent_groups(rw)) {
    if (!is_batch(rw, group)) continue;
    Values inputs;
    for (const Node node : group) inputs.push_back(node.input(0));
    const Attributes last_axis{{"axis", inputs[0].shape().rank() - 1}};
    if_possible([&] { return Batch(rw, group).fuse(rw.add(op::Concat, inputs, last_axis), most_bytes); });
  }
}

}  // namespace dimguard::passes
