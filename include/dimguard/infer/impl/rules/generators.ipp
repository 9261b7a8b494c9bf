// Operators that make a tensor from attributes, sizes or bounds.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/infer/impl/rules/families.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

inline std::shared_ptr<const Tensor> constant_tensor(const ShapeContext& ctx) {
  const Node node = ctx.node();
  if (node.attributes().size() != 1) ctx.fail("it must have just one value attribute");
  const Attribute& attribute = node.attributes().front();
  const std::string_view name = attribute.name;
  const bool sparse = name == "sparse_value" && attribute.kind == Attribute::Kind::SparseTensor;
  if (name == "value" || (sparse && !attribute.payload->tensors.empty())) {
    return {attribute.payload, sparse ? &attribute.payload->tensors.front() : node.tensor_attribute(name)};
  }
  const auto shared = [](Tensor tensor) {
    TensorAccess::seal(tensor);
    return std::make_shared<const Tensor>(std::move(tensor));
  };
  const auto list = [&](const auto* values) {
    return shared(Tensor::of({static_cast<std::int64_t>(values->size())}, *values));
  };
  if (name == "value_int") return shared(Tensor::scalar(node.int_attribute(name)));
  if (name == "value_float") return shared(Tensor::scalar(node.float_attribute(name)));
  if (name == "value_string") return shared(Tensor::scalar(std::string(node.string_attribute(name))));
  if (name == "value_ints") return list(node.ints_attribute(name));
  if (name == "value_floats") return list(node.floats_attribute(name));
  if (name == "value_strings") return list(node.strings_attribute(name));
  ctx.fail("it has no attribute ", quote(name));
}

inline bool has_integer_data(const Tensor& tensor) {
  return (is_integer(tensor.type()) || tensor.type() == ElementType::Bool) && tensor.has_data();
}

inline void infer_constant(ShapeContext& ctx) {
  std::shared_ptr<const Tensor> tensor = constant_tensor(ctx);
  ctx.set_output(0, tensor->type(), Shape::of(tensor->sizes()));
  if (tensor->count() <= limits::symbolic_elements && has_integer_data(*tensor)) {
    Dims values(tensor->count());
    bool fits = true;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::int64_t number = tensor->integer_at(index);
      fits = fits && (number >= 0 || tensor->type() != ElementType::UInt64);
      values[index] = number;
    }
    if (fits) ctx.set_elements(0, std::move(values));
  }
  if (const Value output = ctx.node().output()) data_of(output)->constant = std::move(tensor);
}

inline void infer_constant_of_shape(ShapeContext& ctx) {
  const Tensor* fill = ctx.node().tensor_attribute("value");
  if (fill != nullptr && fill->count() != 1) ctx.fail("attribute value must have one element");
  const ElementType type = fill == nullptr ? ElementType::Float : fill->type();
  expect_type(ctx, 0, ElementType::Int64);
  const std::optional<Dims> sizes = formula_list_argument(ctx, {}, 0, 0);
  if (!sizes) return ctx.set_output(0, type, {});
  for (const Dim size : *sizes) ctx.require(size >= 0);
  const Shape shape(*sizes);
  ctx.set_output(0, type, shape);

  if (!small_sizes(shape) || type == ElementType::UInt64) return;
  std::optional<Fraction> value;
  if (fill == nullptr) {
    value.emplace();
  } else if (has_integer_data(*fill)) {
    value = Fraction{fill->integer_at(0)};
  } else if (is_floating(type) && fill->has_data()) {
    value = to_fraction(fill->double_at(0));
  }
  const auto count = static_cast<std::size_t>(constant(shape.element_count()).value());
  if (value) set_followed(ctx, 0, from_fractions(Fractions(count, *value)));
}

inline Dim float_range_length(ShapeContext& ctx, ElementType type) {
  Fractions arguments;
  for (std::size_t index = 0; index < 3; ++index) {
    const Followed contents = followed(ctx.input(index));
    if (!contents || contents->values.size() != 1) return ctx.data_dependent_size();
    arguments.push_back(fraction_at(*contents, 0));
  }
  if (arguments[2].numerator.is(0)) ctx.fail("its delta is 0");
  const std::optional<Fraction> span = float_arithmetic(ctx, op::Sub, type, arguments[1], arguments[0]);
  const std::optional<double> delta = to_double(arguments[2]);
  if (!span || !delta) return ctx.data_dependent_size();
  if (const std::optional<double> width = to_double(*span)) {
    // Runtimes round the difference and the quotient at different widths. The length is known if that has no effect.
    const double length = std::ceil(*width / *delta);
    const std::optional<double> start = to_double(arguments[0]);
    const std::optional<double> limit = to_double(arguments[1]);
    const bool agreed = start && limit && std::ceil((*limit - *start) / *delta) == length;
    if (!agreed || length > 0x1p53) return ctx.data_dependent_size();
    return static_cast<std::int64_t>(std::max(length, 0.0));
  }
  const Followed parts = from_fractions({*span, arguments[2]});
  if (!parts || parts->denominator > (1 << 12)) return ctx.data_dependent_size();
  const Dim length = max(ceil_div(parts->values[0], parts->values[1]), 0);
  return std::abs(*delta) == 1 ? length
                               : known_where(ctx, max(parts->values[0], -parts->values[0]) < (1 << 24), length);
}

inline void infer_range(ShapeContext& ctx) {
  const ElementType type = shared_type(ctx);
  for (std::size_t index = 0; index < 3; ++index) require_single(ctx, index);
  if (is_floating(type)) return ctx.set_output(0, type, {float_range_length(ctx, type)});
  Dims arguments;
  for (std::size_t index = 0; index < 3; ++index) {
    const Dims* values = ctx.elements_or_symbols(index);
    if (values == nullptr || values->size() != 1) return ctx.set_output(0, type, {ctx.data_dependent_size()});
    arguments.push_back(values->front());
  }
  const Dim start = arguments[0];
  const Dim delta = arguments[2];
  ctx.require(delta != 0);
  const Dim length = ctx.simplify(max(divide(arguments[1] - start, delta, Rounding::Up), 0));
  ctx.set_output(0, type, {length});
  if (const std::optional<Ints> sizes = small_sizes({length})) {
    Dims values;
    for (std::int64_t index = 0; index < sizes->front(); ++index) values.push_back(start + delta * index);
    ctx.set_elements(0, std::move(values));
  }
}

inline void infer_random(ShapeContext& ctx) {
  const Ints* sizes = ctx.node().ints_attribute("shape");
  if (sizes == nullptr) ctx.fail("attribute shape is missing");
  if (std::any_of(sizes->begin(), sizes->end(), [](std::int64_t size) { return size < 0; })) {
    ctx.fail("attribute shape has a negative size");
  }
  ctx.set_output(0, type_attribute(ctx, "dtype", ElementType::Float), Shape::of(*sizes));
}

inline void infer_random_like(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "dtype", ctx.element_type(0)), ctx.shape(0));
}

inline void infer_eye_like(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "dtype", ctx.element_type(0)), shape_of_rank(ctx, 0, 2));
}

inline void infer_multinomial(ShapeContext& ctx) {
  ctx.set_output(0, type_attribute(ctx, "dtype", ElementType::Int32),
                 {shape_of_rank(ctx, 0, 2)[0], positive_attribute(ctx, "sample_size", 1)});
}

inline Dim one_hot_depth(ShapeContext& ctx) {
  if (!is_floating(ctx.element_type(1))) return size_argument(ctx, 1);
  require_single(ctx, 1);
  const std::optional<Dims> depth = rounded_to_integers(ctx, ctx.input(1), Rounding::TowardZero);
  if (!depth || depth->size() != 1) return ctx.data_dependent_size();
  ctx.require(depth->front() >= 0);
  return depth->front();
}

inline void infer_one_hot(ShapeContext& ctx) {
  const Dim depth = one_hot_depth(ctx);
  require_shape(ctx, 2, {2});
  if (!ctx.shape(0).ranked()) return ctx.set_output(0, ctx.element_type(2), {});
  Dims sizes = ctx.shape(0).to_dims();
  const std::size_t axis = checked_axis(ctx, ctx.node().int_attribute("axis", -1), sizes.size() + 1);
  sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(axis), depth);
  ctx.set_output(0, ctx.element_type(2), sizes);
}

DIMGUARD_INLINE void add_generator_rules(ShapeRules& rules) {
  add_rule(rules, {op::Constant}, infer_constant);
  add_rule(rules, {op::ConstantOfShape}, infer_constant_of_shape);
  add_rule(rules, {op::EyeLike}, infer_eye_like);
  add_rule(rules, {op::Multinomial}, infer_multinomial);
  add_rule(rules, {op::OneHot}, infer_one_hot);
  add_rule(rules, {op::RandomNormal, op::RandomUniform}, infer_random);
  add_rule(rules, {op::Bernoulli, op::RandomNormalLike, op::RandomUniformLike}, infer_random_like);
  add_rule(rules, {op::Range}, infer_range);
}

}  // namespace dimguard::detail::rules
