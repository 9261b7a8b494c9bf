// Operators whose output sizes depend on what their inputs hold. Each such size is a new symbol with bounds.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

/// How many elements of a followed value are not zero.
inline std::optional<Dim> count_nonzero(const ShapeContext& ctx, Value value) {
  const Dims* values = value.elements();
  if (values == nullptr) return {};
  Dim count = 0;
  for (const Dim each : *values) count += choose(ctx, each != 0, 1, 0);
  return count;
}

/// Whether it is the output of a ConstantOfShape whose value is not zero.
inline bool is_filled_with_nonzero(Value value) {
  if (value.producer().op() != op::ConstantOfShape) return false;
  const Tensor* fill = value.producer().tensor_attribute("value");
  if (fill == nullptr || fill->count() != 1 || !fill->has_data()) return false;
  return (is_floating(fill->type()) || is_integer(fill->type()) || fill->type() == ElementType::Bool) &&
         fill->double_at(0) != 0;
}

inline void infer_non_zero(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const std::optional<Dim> total = element_count(ctx.input(0));
  // Old exporters spell `arange(n)` as NonZero of n ones.
  std::optional<Dim> count = is_filled_with_nonzero(ctx.input(0)) ? total : count_nonzero(ctx, ctx.input(0));
  if (!count) count = ctx.data_dependent_size(0, total);
  // A scalar has 0 coordinates by the spec, and 1 in ONNX Runtime.
  const Dim rank = shape.ranked() && shape.rank() > 0 ? Dim(shape.rank()) : ctx.unknown_size();
  ctx.set_output(0, ElementType::Int64, {rank, *count});
}

inline void infer_compress(ShapeContext& ctx) {
  expect_type(ctx, 1, ElementType::Bool);
  const Shape& shape = ctx.shape(0);
  const bool flattens = ctx.node().attribute("axis") == nullptr;
  if (!flattens && !shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const std::size_t axis = flattens ? 0 : checked_axis(ctx, ctx.node().int_attribute("axis"), shape.rank());
  const std::optional<Dim> size = flattens ? element_count(ctx.input(0)) : shape[axis];
  const Dim tests = shape_of_rank(ctx, 1, 1)[0];
  std::optional<Dim> count = size && ctx.proven(tests <= *size) ? count_nonzero(ctx, ctx.input(1)) : std::nullopt;
  if (!count) count = ctx.data_dependent_size(0, size ? min(*size, tests) : tests);
  ctx.set_output(0, ctx.element_type(0), flattens ? Shape{*count} : with_size(shape, axis, *count));
}

inline void infer_unique(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  const bool flattens = ctx.node().attribute("axis") == nullptr;
  std::optional<std::size_t> axis;
  if (!flattens && shape.ranked()) axis = checked_axis(ctx, ctx.node().int_attribute("axis"), shape.rank());
  std::optional<Dim> items = flattens ? element_count(ctx.input(0)) : std::nullopt;
  if (!items) items = axis ? shape[*axis] : ctx.unknown_size();
  const Dim distinct = ctx.data_dependent_size(min(*items, 1), items);
  const Shape list{distinct};
  ctx.set_output(0, ctx.element_type(0), axis ? with_size(shape, *axis, distinct) : (flattens ? list : Shape()));
  ctx.set_output(1, ElementType::Int64, list);
  ctx.set_output(2, ElementType::Int64, {*items});
  ctx.set_output(3, ElementType::Int64, list);
}

inline void infer_top_k(ShapeContext& ctx) {
  const Dim count = ctx.node().opset() < 10 ? Dim(positive_attribute(ctx, "k")) : size_argument(ctx, 1);
  Shape shape;
  if (const Shape& input = ctx.shape(0); input.ranked()) {
    const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", -1), input.rank());
    ctx.require(count <= input[axis]);
    shape = with_size(input, axis, count);
  }
  ctx.set_output(0, ctx.element_type(0), shape);
  ctx.set_output(1, ElementType::Int64, shape);
}

inline void infer_non_max_suppression(ShapeContext& ctx) {
  const Shape scores = shape_of_rank(ctx, 1, 3);
  require_shape(ctx, 0, {scores[0], scores[2], 4});
  Dim per_class = 0;
  if (has_input(ctx, 2)) {
    const Dims* most = ctx.input(2).elements();
    per_class = most != nullptr && most->size() == 1 ? min(scores[2], max(most->front(), 0)) : scores[2];
  }
  const Dim selected = per_class.is(0) ? Dim(0) : ctx.data_dependent_size(0, scores[0] * scores[1] * per_class);
  ctx.set_output(0, ElementType::Int64, {selected, 3});
}

inline void infer_string_normalizer(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ElementType::String, {});
  if (shape.rank() != 1) ctx.unify(shape_of_rank(ctx, 0, 2)[0], 1);
  const std::vector<std::string>* stopwords = ctx.node().strings_attribute("stopwords");
  // If no string is left, the output is one empty string.
  const Dim most = max(shape[-1], 1);
  const Dim left = stopwords == nullptr || stopwords->empty() ? most : ctx.data_dependent_size(1, most);
  ctx.set_output(0, ElementType::String, with_size(shape, shape.rank() - 1, left));
}

inline void infer_string_split(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  ctx.set_output(1, ElementType::Int64, shape);
  if (!shape.ranked()) return ctx.set_output(0, ElementType::String, {});
  const std::int64_t cuts = ctx.node().int_attribute("maxsplit", -1);
  Dims sizes = shape.to_dims();
  sizes.push_back(cuts < 0 || cuts > INT32_MAX ? ctx.data_dependent_size() : ctx.data_dependent_size(0, cuts + 1));
  ctx.set_output(0, ElementType::String, sizes);
}

inline void infer_tf_idf_vectorizer(ShapeContext& ctx) {
  const Ints* indexes = ctx.node().ints_attribute("ngram_indexes");
  if (indexes == nullptr || indexes->empty() || *std::min_element(indexes->begin(), indexes->end()) < 0) {
    ctx.fail("attribute ngram_indexes must have entries, and none negative");
  }
  const Dim features = Dim(*std::max_element(indexes->begin(), indexes->end())) + 1;
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ElementType::Float, {});
  ctx.set_output(0, ElementType::Float,
                 shape.rank() <= 1 ? Shape{features} : Shape{shape_of_rank(ctx, 0, 2)[0], features});
}

inline void infer_image_decoder(ShapeContext& ctx) {
  const int channels = ctx.node().string_attribute("pixel_format", "RGB") == "Grayscale" ? 1 : 3;
  ctx.set_output(0, ElementType::UInt8, {ctx.data_dependent_size(), ctx.data_dependent_size(), channels});
}

DIMGUARD_INLINE void add_data_dependent_rules(ShapeRules& rules) {
  add_rule(rules, {op::Compress}, infer_compress);
  add_rule(rules, {op::ImageDecoder}, infer_image_decoder);
  add_rule(rules, {op::NonMaxSuppression}, infer_non_max_suppression);
  add_rule(rules, {op::NonZero}, infer_non_zero);
  add_rule(rules, {op::StringNormalizer}, infer_string_normalizer);
  add_rule(rules, {op::StringSplit}, infer_string_split);
  add_rule(rules, {op::TfIdfVectorizer}, infer_tf_idf_vectorizer);
  add_rule(rules, {op::TopK}, infer_top_k);
  add_rule(rules, {op::Unique}, infer_unique);
}

}  // namespace dimguard::detail::rules
