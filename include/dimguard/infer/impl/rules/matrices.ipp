// Matrix products, Einsum and the determinant.
#pragma once

#include <algorithm>
#include <array>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/ir/impl/einsum_equation.hpp"

namespace dimguard::detail::rules {

DIMGUARD_INLINE Shape matmul_shape(ShapeContext& ctx, const Shape& a, const Shape& b) {
  if (a.has_rank(0) || b.has_rank(0)) ctx.fail("it can't multiply ", a, " by ", b, ": one is a scalar");
  if (!a.ranked() || !b.ranked()) return {};
  ctx.unify(a[-1], b[b.rank() == 1 ? -1 : -2]);
  const std::size_t batch_axes = std::max<std::size_t>({a.rank(), b.rank(), 2}) - 2;
  const auto batch_size = [&](const Shape& shape, std::size_t axis) {
    return axis + shape.rank() < batch_axes + 2 ? Dim(1) : shape[axis + shape.rank() - batch_axes - 2];
  };
  Dims sizes;
  sizes.reserve(batch_axes + 2);
  for (std::size_t axis = 0; axis < batch_axes; ++axis) {
    sizes.push_back(broadcast_sizes(ctx, batch_size(a, axis), batch_size(b, axis)));
  }
  if (a.rank() > 1) sizes.push_back(a[-2]);
  if (b.rank() > 1) sizes.push_back(b[-1]);
  return sizes;
}

DIMGUARD_INLINE Shape gemm_shape(ShapeContext& ctx, std::size_t a, std::size_t b, std::size_t c) {
  const Shape left = shape_of_rank(ctx, a, 2);
  const Shape right = shape_of_rank(ctx, b, 2);
  const int rows = flag(ctx, "transA") ? 1 : 0;
  const int columns = flag(ctx, "transB") ? 0 : 1;
  ctx.unify(left[1 - rows], right[1 - columns]);
  Shape shape{left[rows], right[columns]};
  require_broadcast_to(ctx, c, shape);
  return shape;
}

inline void infer_matmul(ShapeContext& ctx) {
  ctx.set_output(0, shared_type(ctx), matmul_shape(ctx, ctx.shape(0), ctx.shape(1)));
}

inline void infer_gemm(ShapeContext& ctx) { ctx.set_output(0, shared_type(ctx), gemm_shape(ctx, 0, 1, 2)); }

inline void infer_det(ShapeContext& ctx) {
  expect_least_rank(ctx, 0, 2);
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  ctx.unify(shape[-2], shape[-1]);
  ctx.set_output(0, ctx.element_type(0), shape.dims().first(shape.rank() - 2));
}

inline void infer_einsum(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx);
  const std::string_view equation = ctx.node().string_attribute("equation");
  const std::optional<EinsumEquation> terms = parse_einsum(equation);
  if (!terms) ctx.fail("its equation ", quote(equation), " is malformed");
  if (terms->inputs.size() != ctx.node().input_count()) ctx.fail("its equation does not have a term for each input");
  struct Label {
    Dim size = 1;
    std::size_t uses = 0;
  };
  std::array<Label, 128> labels{};
  Shape ellipsis = Shape::scalar();
  for (std::size_t index = 0; index < terms->inputs.size(); ++index) {
    const std::string& term = terms->inputs[index];
    const std::size_t dots = term.find('.');
    const Shape shape = dots == std::string::npos ? shape_of_rank(ctx, index, term.size()) : ctx.shape(index);
    if (!shape.ranked()) return ctx.set_output(0, type, {});
    if (dots != std::string::npos) expect_least_rank(ctx, index, term.size() - 1);
    const auto size_at = [&](std::size_t at) { return shape[at < dots ? at : at + shape.rank() - term.size()]; };
    for (std::size_t at = 0; at < term.size(); ++at) {
      if (at == dots) {
        ellipsis = broadcast_shapes(ctx, ellipsis, shape.dims().subspan(at, shape.rank() + 1 - term.size()));
        continue;
      }
      // Within a term a label takes a diagonal. Between terms, runtimes broadcast it as NumPy does.
      Label& label = labels[static_cast<unsigned char>(term[at])];
      label.size = broadcast_sizes(ctx, label.size, ctx.unify(size_at(term.find(term[at])), size_at(at)));
      ++label.uses;
    }
  }
  Dims sizes;
  for (const char letter : terms->output) {
    const Label& label = labels[static_cast<unsigned char>(letter)];
    if (letter == '.') {
      sizes.insert(sizes.end(), ellipsis.begin(), ellipsis.end());
    } else if (label.uses == 0) {
      ctx.fail("no input has the output's label ", letter);
    } else {
      sizes.push_back(label.size);
    }
  }
  ctx.set_output(0, type, sizes);
}

DIMGUARD_INLINE void add_matrix_rules(ShapeRules& rules) {
  add_rule(rules, {op::Det}, infer_det);
  add_rule(rules, {op::Einsum}, infer_einsum);
  add_rule(rules, {op::Gemm}, infer_gemm);
  add_rule(rules, {op::MatMul}, infer_matmul);
}

}  // namespace dimguard::detail::rules
