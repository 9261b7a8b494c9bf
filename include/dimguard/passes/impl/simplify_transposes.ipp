#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/simplify_transposes.hpp"

namespace dimguard::passes {
namespace detail {

/// The permutation of `value`'s producer, if that is a Transpose of known rank; else empty.
inline Ints order_behind(Value value) {
  return value && value.producer().op() == op::Transpose ? order_of(value.producer()) : Ints{};
}

/// The one permutation that does `first` and then `second`.
inline Ints composed(const Ints& first, Ints second) {
  for (std::int64_t& axis : second) axis = first[static_cast<std::size_t>(axis)];
  return second;
}

inline Value transposed(BasicRewriter& rw, Value value, const Ints& order) {
  return std::is_sorted(order.begin(), order.end()) ? value : rw.add(op::Transpose, {value}, {{"perm", order}});
}

/// The elementwise nodes that only one Transpose depends on. Transposing what they read instead may cancel others.
class ElementwiseRegion {
 public:
  ElementwiseRegion(BasicRewriter& rw, Node transpose) : rw_(rw), transpose_(transpose), order_(order_of(transpose)) {
    note_reading(transpose.input(0));
    // A node joins after all its readers, so the list is in reverse topological order.
    for (std::size_t done = 0; done < nodes_.size();) {
      const Node node = nodes_[done++];
      for (std::size_t i = 0; i < operand_count(node); ++i) note_reading(node.input(i));
    }
  }

  /// Whether fewer Transposes are left afterwards.
  bool pays() const {
    int saved = 1;
    for (const Operand& operand : operands_) {
      if (operand.is_inner || is_free(operand.value)) continue;
      if (!operand.value.shape().has_rank(order_.size())) return false;
      const Ints first = order_behind(operand.value);
      const Ints both = first.empty() ? order_ : composed(first, order_);
      if (!std::is_sorted(both.begin(), both.end())) --saved;
      if (!first.empty() && operand.readings == operand.value.use_count()) ++saved;
    }
    return saved > 0;
  }

  Value build() {
    for (Operand& operand : operands_) {
      if (!operand.is_inner) operand.moved = transposed_leaf(operand.value);
    }
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      Values inputs = node->inputs();
      for (std::size_t i = 0; i < operand_count(*node); ++i) inputs[i] = operand_of(inputs[i]).moved;
      operand_of(node->output()).moved = rw_.add_like(*node, inputs).output();
    }
    return operands_.front().moved;
  }

 private:
  static constexpr std::size_t most_nodes = 16;
  static constexpr std::size_t most_inputs = 4;

  struct Operand {
    Value value;
    std::size_t readings = 0;
    bool is_inner = false;
    Value moved{};
  };

  static std::size_t operand_count(Node node) { return node.is(Trait::Unary) ? 1 : node.input_count(); }

  Operand& operand_of(Value value) {
    const auto found =
        std::find_if(operands_.begin(), operands_.end(), [&](auto& each) { return each.value == value; });
    return found != operands_.end() ? *found : operands_.emplace_back(Operand{value});
  }

  void note_reading(Value value) {
    Operand& operand = operand_of(value);
    const Node node = value.producer();
    operand.is_inner = ++operand.readings == value.use_count() && node.is(Trait::Elementwise) &&
                       nodes_.size() < most_nodes && node.input_count() <= most_inputs &&
                       node.graph() == transpose_.graph() && value.shape().has_rank(order_.size());
    if (operand.is_inner) nodes_.push_back(node);
  }

  /// One element, or a constant along one axis, is transposed without a node.
  static bool is_free(Value value) {
    const Tensor* tensor = value.tensor();
    if (tensor == nullptr) return is_single(value);
    return std::count_if(tensor->sizes().begin(), tensor->sizes().end(), [](auto size) { return size != 1; }) <= 1;
  }

  Value transposed_leaf(Value value) {
    if (is_single(value)) return value;
    if (is_free(value)) {
      Ints sizes = value.tensor()->sizes();
      sizes.insert(sizes.begin(), order_.size() - sizes.size(), 1);
      return rw_.literal(value.tensor()->reshaped(composed(sizes, order_)));
    }
    const Ints first = order_behind(value);
    if (first.empty()) return transposed(rw_, value, order_);
    return transposed(rw_, value.producer().input(0), composed(first, order_));
  }

  BasicRewriter& rw_;
  Node transpose_;
  Ints order_;
  std::vector<Node> nodes_;
  std::vector<Operand> operands_;
};

inline Value merged_transposes(BasicRewriter& rw, Node first, Node second) {
  const Ints order = order_of(first);
  return order.empty() ? Value() : transposed(rw, first.input(0), composed(order, order_of(second)));
}

inline Result transposed_region(BasicRewriter& rw, Node node) {
  if (order_of(node).empty()) return {};
  ElementwiseRegion region(rw, node);
  return region.pays() ? region.build() : decline("it would leave no fewer Transposes");
}

/// f(Transpose(a), Transpose(b)) is Transpose(f(a, b)), for Concat and for elementwise operators.
inline Result transposed_afterwards(BasicRewriter& rw, Node node) {
  const bool joins = node.op() == op::Concat;
  const Ints order = order_behind(node.input(0));
  Values inputs = node.inputs();
  for (Value& input : inputs) {
    if (order.empty() || !private_producer(input, node) || order_behind(input) != order)
      return decline("not every input is the same Transpose, for this node alone");
    if (!joins && !identical(input.shape(), node.output().shape())) return decline("the one Transpose would be larger");
    input = input.producer().input(0);
  }
  const Attributes changed = joins ? Attributes{{"axis", order[axis_of(node).value_or(0)]}} : Attributes{};
  return transposed(rw, rw.add_like(node, inputs, changed).output(), order);
}

inline Result with_gemm_flags(BasicRewriter& rw, Node node) {
  if (node.op() == op::MatMul && rw.opset() < 11) return decline("until opset 11, Gemm needs a bias");
  Values inputs = node.inputs();
  Attributes flags;
  for (std::size_t i = 0; i < 2; ++i) {
    if (order_behind(inputs[i]) != Ints{1, 0}) continue;
    inputs[i] = inputs[i].producer().input(0);
    const char* flag = i == 0 ? "transA" : "transB";
    flags.emplace_back(flag, node.int_attribute(flag, 0) == 0);
  }
  if (flags.empty()) return decline("the Transpose swaps nothing");
  return node.op() == op::Gemm ? rw.add_like(node, inputs, flags).output() : rw.add(op::Gemm, inputs, flags);
}

inline Rules<Needs<>> transpose_rules() {
  const auto own = Transpose(anything).exclusive();
  const auto multiply = one_of(Gemm, MatMul);
  return rule_set(rule("transpose-chain", Transpose(Transpose(x).as(inner))).to(merged_transposes, inner, matched),
                  rule("transpose-across-elementwise", Transpose(having(Trait::Elementwise)(etc).exclusive()))
                      .to(transposed_region, matched),
                  rule("shared-transpose", either(Concat(own, Transpose(anything), etc),
                                                  having(Trait::Broadcasting)(own, Transpose(anything), etc)))
                      .to(transposed_afterwards, matched),
                  rule("transpose-into-gemm", either(multiply(Transpose(x), y, etc), multiply(y, Transpose(x), etc)))
                      .when(rank(x) == 2 && rank(y) == 2)
                      .when("every runtime has a Gemm of this type", has_common_float, x)
                      .to(with_gemm_flags, matched));
}

}  // namespace detail

DIMGUARD_INLINE void SimplifyTransposes::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::transpose_rules();
  rules(rw);
}

}  // namespace dimguard::passes
