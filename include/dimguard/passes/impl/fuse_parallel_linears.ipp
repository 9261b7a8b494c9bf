#pragma once

#include <iterator>
#include <unordered_map>

#include "dimguard/passes/fuse_parallel_linears.hpp"
#include "dimguard/passes/impl/linear.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"

namespace dimguard::passes {
namespace detail {

inline bool fuse_side_by_side(BasicRewriter& rw, const std::vector<Linear>& layers) {
  Ints widths;
  Values outputs;
  std::vector<double> bias;
  std::int64_t total = 0;
  for (const Linear& layer : layers) {
    widths.push_back(layer.outputs());
    outputs.push_back(layer.output);
    total += layer.outputs();
    if (layer.bias != nullptr) append_row(bias, layer.bias, layer.outputs());
  }
  Tensor weight(layers[0].weight->type(), {layers[0].inputs(), total});
  std::size_t column = 0;
  for (const Linear& layer : layers) {
    copy_weight(layer, weight, column);
    column += static_cast<std::size_t>(layer.outputs());
  }
  const Value joined = add_linear(rw, layers[0].input, weight, bias);
  return rw.try_replace(outputs, rw.split(joined, static_cast<std::int64_t>(joined.shape().rank()) - 1, widths),
                        "shared-input");
}

/// Whether the fused layer and its Split are fewer nodes. A Concat of the results will cancel the Split.
inline bool fusing_saves_nodes(const std::vector<Linear>& layers) {
  std::size_t before = 0;
  for (const Linear& layer : layers) before += layer.node_count();
  const Node concat = only_reader(layers[0].output);
  const auto is_joined = [&](const Linear& layer) { return only_reader(layer.output) == concat; };
  const bool cancels = concat.op() == op::Concat && std::all_of(layers.begin(), layers.end(), is_joined);
  const std::size_t fused = layers[0].bias != nullptr && !layers[0].input.shape().has_rank(2) ? 2 : 1;
  return before > fused + (cancels ? 0 : 1);
}

}  // namespace detail

DIMGUARD_INLINE void FuseParallelLinears::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  std::unordered_map<std::size_t, std::size_t> place_of_input;
  std::vector<std::vector<Linear>> by_input;  // in the graph's order
  const FusedAttention attention(rw);
  for (const Node node : rw.nodes({op::Gemm, op::MatMul})) {
    const std::optional<Linear> layer = node.input(0).use_count() > 1 ? linear_at(node) : std::nullopt;
    if (!layer || layer->output.use_count() == 0 || attention(node)) continue;
    const auto [entry, is_new] = place_of_input.emplace(layer->input.id(), by_input.size());
    if (is_new) by_input.emplace_back();
    by_input[entry->second].push_back(*layer);
  }
  for (std::vector<Linear>& remaining : by_input) {
    while (remaining.size() > 1) {
      const Linear first = remaining.front();
      const auto is_alike = [&](const Linear& layer) {
        return layer.product.graph() == first.product.graph() && (layer.bias == nullptr) == (first.bias == nullptr) &&
               layer.inputs() == first.inputs() && layer.weight->type() == first.weight->type();
      };
      std::vector<Linear> layers;
      std::copy_if(remaining.begin(), remaining.end(), std::back_inserter(layers), is_alike);
      std::erase_if(remaining, is_alike);
      if (layers.size() > 1 && weight_bytes(layers) <= most_bytes && fusing_saves_nodes(layers)) {
        if_possible([&] { return fuse_side_by_side(rw, layers); });
      } else {
        rw.decline("shared-input", first.product, "the alike layers of its input are too few, or too large");
      }
    }
  }
}

}  // namespace dimguard::passes
