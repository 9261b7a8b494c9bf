#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/simplify_expands.hpp"

namespace dimguard::passes {
namespace detail {

/// Whether the inputs of `node` still broadcast to its shape if the first that is `wide` has the shape `narrow`. The
/// last `skipped` axes are not looked at.
inline bool keeps_shape(const BasicRewriter& rw, Node node, Value wide, const Shape& narrow, std::size_t skipped = 0) {
  constexpr std::size_t most_inputs = 16;
  const Shape& result = node.output().shape();
  if (!result.ranked() || node.input_count() > most_inputs) return false;
  std::size_t index = 0;
  while (node.input(index) != wide) ++index;
  for (std::size_t from_back = skipped; from_back < result.rank(); ++from_back) {
    bool is_offered = false;
    for (std::size_t i = 0; i < node.input_count() && !is_offered; ++i) {
      const Shape& sizes = i == index ? narrow : node.input(i).shape();
      is_offered = sizes.ranked() && from_back < sizes.rank() &&
                   same_size(rw, node, size_from_back(sizes, from_back), size_from_back(result, from_back));
    }
    if (!is_offered) return false;
  }
  return true;
}

inline constexpr const char* needed_for_shape = "the result's shape depends on it";

inline Result bare_fill(BasicRewriter& rw, Node reader, Value wide) {
  const std::optional<Tensor> fill = fill_of(wide);
  if (!fill) return decline("it is no fill");
  return keeps_shape(rw, reader, wide, Shape::scalar()) ? rw.literal(*fill) : decline(needed_for_shape);
}

inline bool is_idle(BasicRewriter& rw, Node reader, Value wide, Value narrow) {
  return keeps_shape(rw, reader, wide, narrow.shape());
}

/// Broadcasting adds leading axes of size 1 by itself, up to the rank of another input.
inline bool only_adds_leading_axes(BasicRewriter& rw, Node reader, Value wide, Value narrow) {
  const Shape& result = reader.output().shape();
  if (!result.ranked() || !wide.shape().ranked() || !narrow.shape().ranked()) return false;
  const std::span<const Dim> sizes = wide.shape().dims();
  const std::size_t kept = narrow.shape().rank();
  if (kept >= sizes.size() || !product(sizes.first(sizes.size() - kept)).is(1)) return false;
  const auto has_rank = [&](Value other) { return other != wide && other.shape().has_rank(result.rank()); };
  return (has_rank(reader.input(0)) || (reader.input(1) && has_rank(reader.input(1)))) &&
         same_shape(rw, reader, sizes.last(kept), narrow.shape());
}

inline bool is_not_broadcast(Value result, Value operand) { return identical(result.shape(), operand.shape()); }

/// For a Gather of one row of a constant table, again and again: that row.
inline Result repeated_row(BasicRewriter& rw, Node reader, Value wide, Value table, Value indices) {
  const std::optional<Tensor> row = indices.tensor() == nullptr ? fill_of(indices) : std::nullopt;
  if (!row || row->integer_at(0) < 0 || row->integer_at(0) >= table.tensor()->sizes()[0])
    return decline("the indices are no computed fill within the table");
  if (!keeps_shape(rw, reader, wide, table.shape().dims().subspan(1))) return decline(needed_for_shape);
  return rw.add(op::Gather, {table, rw.literal(*row)});
}

/// ONNX Runtime does not broadcast one matrix against none.
inline bool only_repeats_matrices(BasicRewriter& rw, Node reader, Value wide, Value narrow) {
  const auto has_matrices = [](Value value) { return value.shape().ranked() && value.shape().rank() >= 2; };
  if (!has_matrices(narrow) || !has_matrices(reader.input(0)) || !has_matrices(reader.input(1))) return false;
  const std::span<const Dim> sizes = wide.shape().dims();
  return same_shape(rw, reader, narrow.shape().dims().last(2), sizes.last(2)) &&
         rw.proven(product(sizes.first(sizes.size() - 2)) != 0, reader) &&
         keeps_shape(rw, reader, wide, narrow.shape(), 2);
}

inline bool can_expand(Value value) {
  return is_ordinary(value.element_type()) && value.element_type() != ElementType::BFloat16;
}

/// Adding 0 to a float changes the sign of a negative zero.
inline bool is_neutral_fill(Node node, Value operand) {
  const bool adds = node.op() == op::Add || node.op() == op::Sub;
  if (!can_expand(node.output()) || (adds && is_floating(operand.element_type()))) return false;
  const std::optional<Tensor> fill = fill_of(operand);
  return fill && fill->double_at(0) == (adds || node.op() == op::Or || node.op() == op::Xor ? 0 : 1);
}

/// f(Expand(x)) is Expand(f(x)), which computes less and may meet a reader that broadcasts. This is `f(x)`.
inline Result applied_before_expanding(BasicRewriter& rw, Node node, Value wide) {
  const std::optional<std::size_t> operand = lone_operand(node);
  if (!operand || node.input(*operand) != wide) return decline("another operand is no single constant");
  if (!can_expand(wide) || !can_expand(node.output())) return decline("runtimes have no Expand of this type");
  if ((node.op() == op::Div || node.op() == op::Mod) && !is_floating(wide.element_type()))
    return decline("if the result is empty, the original never divides by 0");
  if (wide.producer().op() == op::Expand) return with_input(rw, node, *operand, wide.producer().input(0));
  const std::optional<Tensor> fill = fill_of(wide);
  return fill ? with_input(rw, node, *operand, rw.literal(*fill)) : Value();
}

inline Rules<Needs<>> expand_rules() {
  const auto reading = [](const auto& operand) {
    return having(Trait::Broadcasting)(before, operand.as(inner), after);
  };
  const auto reading_instead = [](const auto& operand) { return like(matched)(before, operand, after); };
  const auto widened = either(Expand(anything, y).exclusive(), ConstantOfShape(y).exclusive()).as(inner);
  return rule_set(
      rule("idle-fill", reading(either(having(Trait::Selection)(etc), ConstantOfShape(anything))))
          .to(reading_instead(computed(bare_fill, matched, inner))),
      rule("idle-expand", reading(Expand(x, anything)))
          .when("the other inputs give the result its shape", is_idle, matched, inner, x)
          .to(reading_instead(x)),
      rule("idle-view", reading(having(Trait::View)(x, etc)))
          .when("it only adds leading axes that another input has", only_adds_leading_axes, matched, inner, x)
          .unless("ONNX Runtime fuses sums of equal shapes", is_not_broadcast, matched, inner)
          .to(reading_instead(x)),
      rule("repeated-row", reading(Gather(c, y)))
          .when(rank(c) > 0 && attribute(inner, "axis", 0) == 0)
          .to(reading_instead(computed(repeated_row, matched, inner, c, y))),
      rule("expand-into-matmul", MatMul(before, Expand(x, anything).as(inner), after))
          .when("it only repeats matrices, at least once, as the other input does", only_repeats_matrices, matched,
                inner, x)
          .to(reading_instead(x)),
      rule("expand-chain", Expand(Expand(x, anything), y)).to(Expand(x, y)),
      rule("neutral-fill", one_of(Add, Sub, Or, Xor, Mul, And, Div, Pow)(x, widened))
          .when("the fill changes no element", is_neutral_fill, matched, inner)
          .to(Expand(x, y)),
      rule("expand-later", having(Trait::Elementwise)(etc, widened, etc))
          .to(Expand(computed(applied_before_expanding, matched, inner), y)));
}

}  // namespace detail

DIMGUARD_INLINE void SimplifyExpands::operator()(Rewriter<needs>& rw) const {
  static const auto rules = detail::expand_rules();
  rules(rw);
}

}  // namespace dimguard::passes
