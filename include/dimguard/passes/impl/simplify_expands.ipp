#pragma once

#include "dimguard/passes/impl/fills.hpp"
#include "dimguard/passes/simplify_expands.hpp"

namespace dimguard::detail::peephole {

/// Whether the inputs of `node` still broadcast to its shape if input `index` has the shape `narrow`. The last
/// `skipped` axes are not looked at.
inline bool keeps_shape(const BasicRewriter& rw, Node node, std::size_t index, const Shape& narrow,
                        std::size_t skipped = 0) {
  const Shape& result = node.output().shape();
  if (!result.ranked()) return false;
  for (std::size_t from_back = skipped; from_back < result.rank(); ++from_back) {
    bool is_offered = false;
    for (std::size_t i = 0; i < node.input_count() && !is_offered; ++i) {
      const Shape& shape = i == index ? narrow : node.input(i).shape();
      is_offered = shape.ranked() && from_back < shape.rank() &&
                   same_size(rw, node, size_from_back(shape, from_back), size_from_back(result, from_back));
    }
    if (!is_offered) return false;
  }
  return true;
}

/// For a Gather of one row of a constant table, again and again: that row, if the reader's input `index` may be it.
inline Value repeated_row(BasicRewriter& rw, Node reader, std::size_t index) {
  const Node gather = reader.input(index).producer();
  if (gather.op() != op::Gather || gather.int_attribute("axis", 0) != 0) return {};
  const Tensor* table = gather.input(0).tensor();
  if (table == nullptr || table->rank() == 0 || gather.input(1).tensor() != nullptr) return {};
  const std::optional<Tensor> row = fill_of(gather.input(1));
  if (!row || row->integer_at(0) < 0 || row->integer_at(0) >= table->sizes()[0]) return {};
  if (!keeps_shape(rw, reader, index, gather.input(0).shape().dims().subspan(1))) return {};
  return rw.add(op::Gather, {gather.input(0), rw.literal(*row)});
}

inline bool leave_broadcast_to_reader(BasicRewriter& rw, Node node) {
  constexpr std::size_t most_inputs = 16;
  if (!is_broadcasting(node) || node.input_count() > most_inputs) return false;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const Value input = node.input(i);
    if (!input.producer() || input.tensor() != nullptr) continue;
    const auto read = [&](Value narrow, std::string_view rule) {
      return narrow && rewrite_to(rw, node, with_input(rw, node, i, narrow), rule);
    };
    const std::optional<Tensor> fill = fill_of(input);
    if (fill && keeps_shape(rw, node, i, Shape::scalar()) && read(rw.literal(*fill), "idle-fill")) return true;
    if (input.producer().op() == op::Expand) {
      const Value source = input.producer().input(0);
      if (keeps_shape(rw, node, i, source.shape()) && read(source, "idle-expand")) return true;
    }
    if (read(repeated_row(rw, node, i), "repeated-row")) return true;
  }
  return false;
}

inline bool leave_broadcast_to_matmul(BasicRewriter& rw, Node node) {
  if (node.op() != op::MatMul) return false;
  const auto has_matrices = [](Value value) { return value.shape().ranked() && value.shape().rank() >= 2; };
  for (std::size_t i = 0; i < 2; ++i) {
    if (node.input(i).producer().op() != op::Expand) continue;
    const Value source = node.input(i).producer().input(0);
    if (!has_matrices(source) || !has_matrices(node.input(0)) || !has_matrices(node.input(1))) continue;
    const Shape& wide = node.input(i).shape();
    if (!same_shape(rw, node, source.shape().dims().last(2), wide.dims().last(2))) continue;
    // ONNX Runtime does not broadcast one matrix against none.
    const bool is_filled = rw.proven(product(wide.dims().first(wide.rank() - 2)) != 0, node);
    if (is_filled && keeps_shape(rw, node, i, source.shape(), 2)) {
      return rewrite_to(rw, node, with_input(rw, node, i, source), "expand-into-matmul");
    }
  }
  return false;
}

inline bool merge_expands(BasicRewriter& rw, Node node) {
  if (node.op() != op::Expand || node.input(0).producer().op() != op::Expand) return false;
  return rewrite_to(rw, node, with_input(rw, node, 0, node.input(0).producer().input(0)), "expand-chain");
}

/// The target of an Expand or ConstantOfShape that only `reader` reads.
inline Value private_target(Value value, Node reader) {
  const Node node = private_producer(value, reader);
  return node.op() == op::Expand ? node.input(1) : node.op() == op::ConstantOfShape ? node.input(0) : Value();
}

inline bool can_expand(ElementType type) { return is_ordinary(type) && type != ElementType::BFloat16; }

/// And(x, a fill of true) only expands `x`.
inline bool expand_instead_of_neutral_fill(BasicRewriter& rw, Node node) {
  const ElementType type = node.output().element_type();
  // Adding 0 changes the sign of a negative zero.
  if (!can_expand(type) || (is_floating(type) && (node.op() == op::Add || node.op() == op::Sub))) return false;
  for (std::size_t i = 0; i < 2; ++i) {
    const std::optional<double> neutral = neutral_element(node.op(), i);
    const Value target = neutral ? private_target(node.input(i), node) : Value();
    const std::optional<Tensor> fill = target ? fill_of(node.input(i)) : std::nullopt;
    if (fill && fill->double_at(0) == neutral) {
      return rewrite_to(rw, node, rw.add(op::Expand, {node.input(1 - i), target}), "neutral-fill");
    }
  }
  return false;
}

/// f(Expand(x)) is Expand(f(x)), which computes less and may meet a reader that broadcasts.
inline bool expand_later(BasicRewriter& rw, Node node) {
  const std::optional<std::size_t> operand = lone_operand(node);
  const Value target = operand ? private_target(node.input(*operand), node) : Value();
  if (!operand || !target) return false;
  const Value input = node.input(*operand);
  if (!can_expand(input.element_type()) || !can_expand(node.output().element_type())) return false;
  // If the result is empty, the original never divides by a 0 in `x`.
  if ((node.op() == op::Div || node.op() == op::Mod) && !is_floating(input.element_type())) return false;
  Value source = input.producer().input(0);
  if (input.producer().op() == op::ConstantOfShape) {
    const std::optional<Tensor> fill = fill_of(input);
    if (!fill) return false;
    source = rw.literal(*fill);
  }
  return rewrite_to(rw, node, rw.add(op::Expand, {with_input(rw, node, *operand, source), target}), "expand-later");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void SimplifyExpands::operator()(Rewriter<needs>& rw) const {
  namespace peephole = detail::peephole;
  peephole::run_rules(rw, rw.nodes(), peephole::leave_broadcast_to_reader, peephole::leave_broadcast_to_matmul,
                      peephole::merge_expands, peephole::expand_instead_of_neutral_fill, peephole::expand_later);
}

}  // namespace dimguard::passes
