#pragma once

#include "dimguard/passes/fuse_attention.hpp"
#include "dimguard/passes/impl/attention_mask.hpp"
#include "dimguard/passes/impl/linear.hpp"
#include "dimguard/passes/impl/non_empty.hpp"
#include "dimguard/passes/impl/runtime_fusions.hpp"

namespace dimguard::passes::detail::attention {

/// Makes ONNX's Attention where the opset has it, and else one of ONNX Runtime's operators.
class Fuser {
 public:
  Fuser(BasicRewriter& rw, const Found& found, const Masking& masking)
      : rw_(rw),
        found_(found),
        scope_(found.softmax),
        scale_(masking.scale),
        mask_(masking.mask),
        blind_(blind_queries(rw, masking.mask)),
        is_standard_(rw.has(op::Attention)) {
    if (!mask_) return;
    if (blind_ && !found.clears_nan && is_standard_)
      mask_ = rw.add(op::Where, {blind_, rw.scalar(ElementType::Float, std::nan("")), mask_});
    // ONNX Runtime broadcasts a mask over the batch and the heads only.
    mask_ = expanded(rw, scope_, mask_, {1, 1, found.grid[2], found.grid[3]});
  }

  /// The operator appends to the cache itself.
  Result with_cache() {
    const OperandFinder operands(rw_, scope_);
    const Node keys = found_.key.value.producer();
    const Node values = found_.value.value.producer();
    if (!operands.is_cache(found_.key) || !operands.is_cache(found_.value) || keys == values)
      return decline("the keys and values are no Concats that the graph returns");
    if (!rw_.proven(keys.input(1).shape()[2] > 0, scope_) ||
        !same_size(rw_, scope_, keys.input(0).shape()[2], values.input(0).shape()[2])) {
      return decline("could not prove that both caches gain the same number of entries, and at least one");
    }
    if (!is_standard_ && (is_grouped() || sizes_differ()))
      return decline("MultiHeadAttention has no cache for groups, or for values of another size");
    const auto [output, node] = attend(behind_transposes({keys.input(1)}), behind_transposes({values.input(1)}),
                                       {keys.input(0), values.input(0)});
    return replacing({found_.output, keys.output(), values.output()},
                     {finished(output), node.output(1), node.output(2)});
  }

  /// ONNX Runtime's Attention also does the three projections, which pays where they are small.
  Result with_projections() {
    if (is_standard_ || is_grouped() || sizes_differ()) return decline("the operator for this has no projections");
    std::vector<Linear> layers;
    for (const Heads& heads : {found_.query, found_.key, found_.value}) {
      const std::optional<Linear> layer = projection_of(heads);
      if (!layer || (!layers.empty() && layer->input != layers.front().input))
        return decline("queries, keys and values are no linear layers of one input, for this attention alone");
      layers.push_back(*layer);
    }
    constexpr std::size_t most_bytes = std::size_t{256} << 10U;
    if (weight_bytes(layers) > most_bytes) return decline("the weights are too large for it to pay");
    const std::int64_t width = layers.front().outputs();
    Tensor weights(ElementType::Float, {layers.front().inputs(), 3 * width});
    std::vector<double> biases;
    for (const Linear& layer : layers) {
      copy_weight(layer, weights, biases.size());
      append_row(biases, layer.bias, width);
    }
    Values inputs{layers.front().input, rw_.literal(weights),
                  rw_.literal(Tensor::from_doubles(ElementType::Float, {3 * width}, biases))};
    if (mask_) inputs.insert(inputs.end(), {Value(), Value(), mask_});
    const Attributes attributes{{"scale", scale_}, {"num_heads", constant(found_.query.count()).value()}};
    const Value rows = rw_.add_node("com.microsoft", "Attention", inputs, attributes, 1).output();
    return in_place_of_output(unpacked(rw_, rows, found_.query.count(), found_.query.size()));
  }

  Result without_cache() {
    if (is_standard_ || !is_grouped()) return in_place_of_output(attend(found_.key, found_.value, {}).first);
    if (mask_ && !mask_.shape()[1].is(1)) return decline("the queries are grouped, and each head has its own mask");
    return in_place_of_output(attend_with_groups_as_queries());
  }

 private:
  bool is_grouped() const { return !identical(found_.query.count(), found_.key.count()); }

  /// MultiHeadAttention takes such keys and values only packed.
  bool sizes_differ() const { return !identical(found_.key.size(), found_.value.size()); }

  std::optional<Linear> projection_of(const Heads& heads) const {
    if (!heads.is_packed() || heads.value.use_count() != 1) return std::nullopt;
    const Value rows = packed(rw_, scope_, heads);
    const Node last = private_producer(rows, scope_);
    const std::optional<Linear> layer = linear_at(last.op() == op::Add ? operand_from(last, op::MatMul) : last);
    return layer && layer->output == rows ? layer : std::nullopt;
  }

  Result in_place_of_output(const Heads& result) { return replacing({found_.output}, {finished(result)}); }

  /// The result, and the node that computes it.
  std::pair<Heads, Node> attend(const Heads& key, const Heads& value, const Values& past) {
    const Heads& query = found_.query;
    const std::size_t outputs = past.empty() ? 1 : 3;
    const int packed_operands = int{query.is_packed()} + int{key.is_packed()} + int{value.is_packed()};
    const bool packs_all = packed_operands >= 2 || (!is_standard_ && (!past.empty() || sizes_differ()));
    const auto operand = [&](const Heads& heads, bool packs) {
      return packs ? packed(rw_, scope_, heads) : apart(rw_, heads);
    };
    const bool packs_query = packs_all || !is_standard_;
    Values inputs{operand(query, packs_query), operand(key, packs_all), operand(value, packs_all)};
    Attributes attributes{{"scale", scale_}};
    if (!is_standard_) {
      inputs.resize(5);
      attributes.emplace_back("num_heads", constant(query.count()).value());
    } else if (packs_all) {
      attributes.emplace_back("q_num_heads", constant(query.count()).value());
      attributes.emplace_back("kv_num_heads", constant(key.count()).value());
    }
    inputs.push_back(mask_);
    inputs.insert(inputs.end(), past.begin(), past.end());
    while (!inputs.back()) inputs.pop_back();
    const Node node = is_standard_ ? rw_.add_node(op::Attention, inputs, attributes, outputs)
                                   : rw_.add_node("com.microsoft", "MultiHeadAttention", inputs, attributes, outputs);
    return {packs_query ? unpacked(rw_, node.output(), query.count(), value.size()) : Heads{node.output()}, node};
  }

  /// MultiHeadAttention has no groups, and is no faster than the products if the keys are repeated for it. But the
  /// heads of a group can be further queries of one head.
  Heads attend_with_groups_as_queries() {
    const Heads& query = found_.query;
    const std::int64_t groups = constant(found_.key.count()).value();
    const std::int64_t members = constant(query.count()).value() / groups;
    const std::int64_t size = constant(query.size()).value();
    const std::int64_t value_size = constant(found_.value.size()).value();
    const auto reshaped = [&](Value value, const Ints& target) {
      return rw_.add(op::Reshape, {value, rw_.integers(target)});
    };
    const Ints swapped{0, 1, 3, 2, 4};

    const Value by_group = reshaped(packed(rw_, scope_, query), {0, 0, groups, members, size});
    Values inputs{reshaped(transposed(rw_, by_group, swapped), {0, -1, groups * size})};
    for (const Heads& heads : {found_.key, found_.value})
      inputs.push_back(sizes_differ() ? packed(rw_, scope_, heads) : apart(rw_, heads));
    if (mask_) {
      const Shape& sizes = mask_.shape();
      const Value repeated = rw_.add(op::Tile, {mask_, rw_.integers({1, 1, 1, members})});
      inputs.resize(5);
      inputs.push_back(rw_.reshape(repeated, Dims{sizes[0], 1, sizes[2] * members, sizes[3]}));
    }
    const Value rows =
        rw_.add_node("com.microsoft", "MultiHeadAttention", inputs, {{"scale", scale_}, {"num_heads", groups}}, 1)
            .output();
    const Value by_member = transposed(rw_, reshaped(rows, {0, -1, members, groups, value_size}), swapped);
    return unpacked(rw_, by_member, query.count(), value_size);
  }

  /// The result in the shape of the old one.
  Value finished(Heads result) {
    if (blind_ && found_.clears_nan) {
      const Value zero = rw_.scalar(ElementType::Float, 0);
      if (result.order == heads_swapped() && blind_.shape()[1].is(1)) {
        const Value cleared = rw_.add(op::Where, {rw_.squeeze(blind_, {1}), zero, packed(rw_, scope_, result)});
        result = unpacked(rw_, cleared, result.count(), result.size());
      } else {
        result = {rw_.add(op::Where, {blind_, zero, apart(rw_, result)})};
      }
    }
    const Value output = transposed(rw_, result.value, permuted(result.order, found_.output_order));
    const Shape& wanted = found_.output.shape();
    if (wanted.has_rank(4)) return output;
    return result.count().is(1) ? rw_.squeeze(output, {1}) : rw_.reshape(output, wanted.dims());
  }

  BasicRewriter& rw_;
  const Found& found_;
  Node scope_;
  double scale_;
  Value mask_;
  Value blind_;
  bool is_standard_;
};

template <Result (Fuser::*Form)()>
Result fused(BasicRewriter& rw, Node softmax) {
  Finder finder(rw, softmax);
  const std::optional<Found> found = finder.find();
  if (!found) return decline(finder.reason);
  const std::optional<Masking> masking = masking_of(rw, *found);
  if (!masking) return decline("too little is known of a mask's shape");
  if (masking->reorders && has_coarse_number(masking->mask)) return decline("the order of its masks and factors shows");
  if (!(masking->scale > 0x1p-24 && masking->scale < 0x1p24)) return decline("the scale is negative or extreme");
  const Dims sizes{found->grid[0], found->grid[2], found->grid[3]};
  if (!is_never_empty(rw, softmax, sizes, rw.has(op::Attention) ? "Attention" : "MultiHeadAttention"))
    return decline("a tensor may be empty");
  return (Fuser(rw, *found, *masking).*Form)();
}

inline Rules<Needs<>> attention_rules() {
  const auto around_softmax = [](std::string_view name) {
    // In float16, a row that a large number masks keeps other digits in the fused kernels.
    return rule(name, Softmax(x)).when(element_type(x) == ElementType::Float).when(rank(x) == 3 || rank(x) == 4);
  };
  return rule_set(around_softmax("cached-attention").to(fused<&Fuser::with_cache>, matched),
                  around_softmax("projected-attention").to(fused<&Fuser::with_projections>, matched),
                  around_softmax("attention").to(fused<&Fuser::without_cache>, matched));
}

}  // namespace dimguard::passes::detail::attention

namespace dimguard::passes {

DIMGUARD_INLINE void FuseAttention::operator()(Rewriter<needs>& rw) const {
  if (!rw.has(op::Attention) && target != Target::OnnxRuntime) return;
  static const auto rules = detail::attention::attention_rules();
  rules(rw);
}

}  // namespace dimguard::passes
