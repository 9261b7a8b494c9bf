// Finding attention around a Softmax, by what it computes.
#pragma once

#include <cmath>

#include "dimguard/passes/impl/attention_clearing.hpp"
#include "dimguard/passes/impl/attention_operands.hpp"

namespace dimguard::passes::detail::attention {

/// One thing that happens to the scores between their product and the Softmax.
struct Step {
  Node node;
  std::size_t scores;  ///< which input they are
};

/// `output = Softmax(steps(scale * query @ Transpose(key))) @ value`.
struct Found {
  Node softmax;
  Shape grid{};  ///< [batch, heads, queries, keys]
  Heads query{};
  Heads key{};
  Heads value{};
  double scale = 1;
  std::vector<Step> steps{};
  bool clears_nan = false;  ///< weights that are NaN become 0, which is how exporters treat a query that sees no key
  Value output{};
  Ints output_order = in_order(4);  ///< from [batch, heads, queries, size] to the output, if that has rank 4
};

/// A stack of matrix products: `Transpose(factor * Transpose(a, left) @ Transpose(b, right), result)`.
struct MatrixProduct {
  Ints left;
  Ints right;
  Ints result;
  double factor = 1;
};

/// For an equation such as `bhid,bhjd->bhij` or `bhij,bjhd->bihd`.
inline std::optional<MatrixProduct> product_of_equation(std::string equation) {
  std::erase(equation, ' ');
  if (equation.size() != 15 || equation[4] != ',' || equation.substr(9, 2) != "->") return std::nullopt;
  const std::string first = equation.substr(0, 4);
  const std::string second = equation.substr(5, 4);
  const std::string result = equation.substr(11);
  const auto has = [](const std::string& term, char label) { return std::count(term.begin(), term.end(), label) == 1; };
  std::string stack;
  std::string row;
  std::string summed;
  std::string column;
  for (const char label : first) (!has(second, label) ? row : has(result, label) ? stack : summed) += label;
  for (const char label : second) {
    if (!has(first, label)) column += label;
  }
  if (stack.size() != 2 || row.size() != 1 || summed.size() != 1 || column.size() != 1) return std::nullopt;
  const auto places = [](const std::string& labels, const std::string& term) {
    Ints order;
    for (const char label : labels) order.push_back(static_cast<std::int64_t>(term.find(label)));
    return order;
  };
  MatrixProduct product{places(stack + row + summed, first), places(stack + summed + column, second),
                        places(result, stack + row + column)};
  for (const Ints& order : {product.left, product.right, product.result}) {
    if (!std::is_permutation(order.begin(), order.end(), in_order(4).begin())) return std::nullopt;
  }
  return product;
}

/// The orders are for rank 4, also where the operands have rank 3.
inline std::optional<MatrixProduct> product_at(Node node) {
  const bool is_fused = node && node.op_type() == "FusedMatMul" && node.domain() == "com.microsoft";
  if ((node.op() != op::MatMul && node.op() != op::Einsum && !is_fused) || node.input_count() != 2) return std::nullopt;
  const Shape& sizes = node.output().shape();
  if (!sizes.has_rank(3) && !sizes.has_rank(4)) return std::nullopt;
  if (!node.input(0).shape().has_rank(sizes.rank()) || !node.input(1).shape().has_rank(sizes.rank()))
    return std::nullopt;
  if (node.op() == op::Einsum)
    return sizes.has_rank(4) ? product_of_equation(std::string(node.string_attribute("equation"))) : std::nullopt;
  if (node.int_attribute("transBatchA", 0) != 0 || node.int_attribute("transBatchB", 0) != 0) return std::nullopt;
  const auto order = [&](const char* flag) {
    return node.int_attribute(flag, 0) != 0 ? Ints{0, 1, 3, 2} : in_order(4);
  };
  return MatrixProduct{order("transA"), order("transB"), in_order(4), node.float_attribute("alpha", 1)};
}

class Finder {
 public:
  Finder(BasicRewriter& rw, Node softmax) : rw_(rw), softmax_(softmax), found_{softmax} {}

  /// Nothing if the Softmax, which has 3 or 4 axes, is no attention's; `reason` then says why.
  std::optional<Found> find() {
    const Shape& scores = softmax_.output().shape();
    if (axis_in(scores, softmax_.int_attribute("axis", softmax_.opset() >= 13 ? -1 : 1)) != scores.rank() - 1)
      return fail("the Softmax is not over the last axis");
    const Clearing clearing = clearing_of(softmax_);
    found_.clears_nan = static_cast<bool>(clearing.output);
    const Node scoring = scoring_behind(last_step(clearing), most_steps);
    if (!scoring) return fail("the scores are no product of matrices that only this Softmax reads, scaled and masked");
    const Node mixing = mixing_after(clearing.output ? clearing.output : softmax_.output());
    if (!mixing) return fail("the weights are not read by one product with the values alone");
    const MatrixProduct scores_product = product_at(scoring).value();
    const MatrixProduct mix = product_at(mixing).value();
    if (!is_in_order(scores_product.result) || !is_in_order(mix.left) || mix.factor != 1)
      return fail("the scores are transposed");
    if (!settle_grid(scoring, mixing)) return fail("a mask or a view changes the shape of the scores");

    found_.scale = scores_product.factor;
    found_.output = mixing.output();
    found_.output_order = mix.result;
    const OperandFinder operands(rw_, softmax_);
    const Heads query = heads_of(scoring.input(0), scores_product.left, &found_.scale);
    const Heads key = heads_of(scoring.input(1), permuted(scores_product.right, {0, 1, 3, 2}), &found_.scale);
    const Heads value = heads_of(mixing.input(1), mix.right, nullptr);
    if (!query.value || !key.value || !value.value) return fail("an operand is shared by the whole batch");
    found_.query = operands.source_of(query, &found_.scale);
    found_.key = operands.source_of(key, &found_.scale);
    found_.value = operands.source_of(value, nullptr);
    const Heads keys = operands.without_repeats(found_.key);
    const Heads values = operands.without_repeats(found_.value);
    if (identical(keys.count(), values.count())) {
      found_.key = operands.source_of(keys, &found_.scale);
      found_.value = operands.source_of(values, nullptr);
    }
    return operands_fit() ? std::optional(found_) : fail("the heads are not of fixed and matching numbers and sizes");
  }

  const char* reason = "";

 private:
  static constexpr int most_steps = 8;

  std::optional<Found> fail(const char* why) {
    reason = why;
    return std::nullopt;
  }

  /// Which inputs of the node may be the scores. Filling equals adding only if the fill absorbs any score.
  std::vector<std::size_t> scores_inputs(Node node) const {
    if (const std::optional<Scaling> scaling = scaling_by(node)) return {node.input(0) == scaling->operand ? 0U : 1U};
    if (node.op() == op::Add) return {0, 1};
    if (restacks(rw_, softmax_, node)) return {0};
    for (std::size_t fill = 1; node.op() == op::Where && fill <= 2; ++fill) {
      const std::optional<Tensor> element = fill_of(node.input(fill));
      if (element && element->double_at(0) <= -1e30) return {3 - fill};
    }
    return {};
  }

  /// The node that gives the Softmax its scores, if it goes with the fusion; else no node.
  Node last_step(const Clearing& clearing) const {
    const Value scores = softmax_.input(0);
    if (!clearing.reads_scores) return private_producer(scores, softmax_);
    const Node node = scores.use_count() == 2 && !scores.is_pinned() ? scores.producer() : Node();
    return node && node.output() == scores && node.graph() == softmax_.graph() && is_inferred(node) ? node : Node();
  }

  /// The product that `node` is or follows, after noting the steps since.
  Node scoring_behind(Node node, int steps_left) {
    if (!node || product_at(node)) return node;
    for (const std::size_t index : steps_left > 0 ? scores_inputs(node) : std::vector<std::size_t>{}) {
      if (const Node scoring = scoring_behind(private_producer(node.input(index), softmax_), steps_left - 1)) {
        found_.steps.push_back({node, index});
        return scoring;
      }
    }
    return {};
  }

  Node mixing_after(Value weights) {
    for (;;) {
      const Node reader = only_reader(weights);
      if (!reader || reader.input(0) != weights || reader.graph() != softmax_.graph() || !is_inferred(reader))
        return {};
      if (product_at(reader)) return reader;
      if (!restacks(rw_, softmax_, reader)) return {};
      weights = reader.output();
    }
  }

  /// The scores may be [batch, heads, ...] at some steps and [batch * heads, ...] at others.
  bool settle_grid(Node scoring, Node mixing) {
    Values stages{scoring.output()};
    for (const Step& step : found_.steps) stages.push_back(step.node.output());
    stages.push_back(mixing.input(0));
    const auto has_heads = std::find_if(stages.begin(), stages.end(), [](Value v) { return v.shape().has_rank(4); });
    const Shape& first = scoring.output().shape();
    found_.grid = has_heads != stages.end() ? has_heads->shape() : Shape{first[0], 1, first[1], first[2]};
    const Shape& grid = found_.grid;
    const Shape merged{grid[0] * grid[1], grid[2], grid[3]};
    return std::all_of(stages.begin(), stages.end(), [&](Value stage) {
      return same_shape(rw_, softmax_, stage.shape(), stage.shape().has_rank(4) ? grid : merged);
    });
  }

  /// An operand of a product at rank 4; no value if it is broadcast along the stack.
  Heads heads_of(Value operand, Ints order, double* scale) const {
    const Shape& grid = found_.grid;
    if (operand.shape().has_rank(4)) return {operand, order};
    if (!same_size(rw_, softmax_, operand.shape()[0], grid[0] * grid[1])) return {};
    if (!grid[1].is(1))
      return {rw_.reshape(operand, Dims{grid[0], grid[1], operand.shape()[1], operand.shape()[2]}), order};
    for (;; operand = operand.producer().input(0)) {
      const std::optional<Scaling> scaling = scale != nullptr ? scaling_by(operand.producer()) : std::nullopt;
      if (scaling) {
        *scale *= scaling->factor;
        operand = scaling->operand;
      }
      Ints first = order_behind(operand);
      if (first.empty()) return {rw_.unsqueeze(operand, {1}), order};
      for (std::int64_t& axis : first) axis += axis > 0 ? 1 : 0;
      first.insert(first.begin() + 1, 1);
      order = permuted(first, order);
    }
  }

  /// The products broadcast, and the fused operators do not, except for one head of keys and values.
  bool operands_fit() const {
    const auto same = [&](Dim a, Dim b) { return same_size(rw_, softmax_, a, b); };
    const auto& [query, key, value] = std::tie(found_.query, found_.key, found_.value);
    for (const Heads* heads : {&query, &key, &value}) {
      if (!is_positive_number(heads->count()) || !is_positive_number(heads->size())) return false;
      if (!same(heads->batch(), found_.grid[0])) return false;
    }
    return same(query.count(), found_.grid[1]) && same(key.count(), value.count()) && same(query.size(), key.size()) &&
           (query.count() % key.count()).is(0) && same(key.length(), value.length());
  }

  BasicRewriter& rw_;
  Node softmax_;
  Found found_;
};

}  // namespace dimguard::passes::detail::attention
