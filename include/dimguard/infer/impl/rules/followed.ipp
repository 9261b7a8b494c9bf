// Reading followed contents, and moving them about.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dimguard/infer/impl/rules/followed.hpp"

namespace dimguard::detail::rules {

/// Longer floating-point constants are weights, not sizes or scales.
inline constexpr std::size_t longest_followed_float_constant = 16;

DIMGUARD_INLINE std::optional<Fraction> to_fraction(double number) {
  std::int64_t denominator = 1;
  while (std::abs(number) < 0x1p62 && number != std::floor(number)) {
    if (denominator > (std::int64_t{1} << 60U)) return {};
    number *= 2;
    denominator *= 2;
  }
  if (!(std::abs(number) < 0x1p62)) return {};
  return Fraction{static_cast<std::int64_t>(number), denominator};
}

DIMGUARD_INLINE std::optional<double> to_double(Fraction fraction) {
  const MaybeConstant number = constant(fraction.numerator);
  if (!number) return {};
  return static_cast<double>(number.value()) / static_cast<double>(fraction.denominator);
}

DIMGUARD_INLINE Fraction fraction_at(const Elements& elements, std::size_t index) {
  const Dim numerator = elements.values[index];
  const MaybeConstant number = constant(numerator);
  if (elements.denominator == 1 || !number) return {numerator, elements.denominator};
  const std::int64_t common = std::gcd(number.value() % elements.denominator, elements.denominator);
  return {number.value() / common, elements.denominator / common};
}

DIMGUARD_INLINE Followed from_fractions(const Fractions& fractions) {
  Elements elements;
  for (const Fraction& each : fractions) elements.denominator = std::max(elements.denominator, each.denominator);
  elements.values.reserve(fractions.size());
  for (const Fraction& each : fractions) {
    const std::int64_t factor = elements.denominator / each.denominator;
    if (factor == 1) {
      elements.values.push_back(each.numerator);
      continue;
    }
    const MaybeConstant number = constant(each.numerator);
    const std::int64_t most = INT64_MAX / factor;
    if (number ? number.value() > most || number.value() < -most : most < INT32_MAX) return nullptr;
    elements.values.push_back(each.numerator * factor);
  }
  return std::make_shared<const Elements>(std::move(elements));
}

DIMGUARD_INLINE Followed followed(Value value) {
  if (!value) return nullptr;
  const ValueData& data = *data_of(value);
  if (data.elements || !data.constant) return data.elements;
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !is_floating(tensor->type()) || tensor->count() > longest_followed_float_constant ||
      !small_sizes(value.shape())) {
    return nullptr;
  }
  Fractions fractions;
  for (std::size_t index = 0; index < tensor->count(); ++index) {
    const std::optional<Fraction> fraction = to_fraction(tensor->double_at(index));
    if (!fraction) return nullptr;
    fractions.push_back(*fraction);
  }
  return from_fractions(fractions);
}

DIMGUARD_INLINE std::optional<std::vector<double>> known_doubles(Value value) {
  if (!value) return {};
  if (const Tensor* tensor = value.tensor()) {
    const bool real = is_floating(tensor->type()) || is_integer(tensor->type());
    if (!real || tensor->count() > limits::symbolic_elements) return {};
    return tensor->to_doubles();
  }
  const Followed contents = followed(value);
  if (!contents) return {};
  std::vector<double> numbers;
  for (const Dim numerator : contents->values) {
    const std::optional<double> number = to_double({numerator, contents->denominator});
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// The number of elements of a shape that is small enough to be followed.
inline std::optional<std::size_t> small_count(const Shape& shape) {
  if (!shape.ranked()) return {};
  constexpr auto most = static_cast<std::int64_t>(limits::symbolic_elements);
  std::int64_t count = 1;  // skips zeros, so that no loop over the other axes of an empty tensor is long
  bool empty = false;
  for (const Dim size : shape) {
    const MaybeConstant number = constant(size);
    if (!number || number.value() < 0 || number.value() > most) return {};
    empty = empty || size.is(0);
    count *= std::max<std::int64_t>(number.value(), 1);
    if (count > most) return {};
  }
  return empty ? 0 : static_cast<std::size_t>(count);
}

DIMGUARD_INLINE std::optional<Ints> small_sizes(const Shape& shape) {
  if (!small_count(shape)) return {};
  Ints sizes;
  sizes.reserve(shape.rank());
  for (const Dim size : shape) sizes.push_back(constant(size).value());
  return sizes;
}

DIMGUARD_INLINE void set_followed(ShapeContext& ctx, std::size_t output, Followed contents) {
  const Value value = ctx.node().output(output);
  if (contents && value && small_count(value.shape()) == contents->values.size()) {
    data_of(value)->elements = std::move(contents);
  }
}

DIMGUARD_INLINE void set_reshaped(ShapeContext& ctx, Shape shape) {
  ctx.set_output(0, ctx.element_type(0), std::move(shape));
  set_followed(ctx, 0, followed(ctx.input(0)));
}

DIMGUARD_INLINE Ints row_major_strides(std::span<const std::int64_t> sizes) {
  Ints strides(sizes.size(), 1);
  for (std::size_t axis = sizes.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * sizes[axis];
  return strides;
}

DIMGUARD_INLINE Ints strided_offsets(std::span<const std::int64_t> sizes, std::span<const std::int64_t> strides) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count *= size;
  Ints offsets(static_cast<std::size_t>(count));
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    auto rest = static_cast<std::int64_t>(index);
    for (std::size_t axis = sizes.size(); axis-- > 0;) {
      offsets[index] += rest % sizes[axis] * strides[axis];
      rest /= sizes[axis];
    }
  }
  return offsets;
}

DIMGUARD_INLINE Ints broadcast_offsets(const Shape& from, std::span<const std::int64_t> sizes) {
  Ints strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.rank(); ++back) {
    const std::int64_t size = constant(from[from.rank() - back]).value();
    if (size != 1) strides[sizes.size() - back] = stride;
    stride *= size;
  }
  return strided_offsets(sizes, strides);
}

DIMGUARD_INLINE Followed take(const Elements& source, std::span<const std::int64_t> offsets) {
  Elements taken{{}, source.denominator};
  taken.values.reserve(offsets.size());
  for (const std::int64_t offset : offsets) taken.values.push_back(source.values[static_cast<std::size_t>(offset)]);
  return std::make_shared<const Elements>(std::move(taken));
}

DIMGUARD_INLINE Followed take_along(const Elements& source, std::span<const std::int64_t> sizes, std::size_t axis,
                                    std::span<const std::int64_t> positions, Dim fill) {
  std::int64_t outer = 1;
  std::int64_t inner = 1;
  for (std::size_t other = 0; other < sizes.size(); ++other) {
    if (other != axis) (other < axis ? outer : inner) *= sizes[other];
  }
  Elements taken{{}, source.denominator};
  taken.values.reserve(static_cast<std::size_t>(outer * inner) * positions.size());
  for (std::int64_t block = 0; block < outer; ++block) {
    for (const std::int64_t position : positions) {
      const std::int64_t first = (block * sizes[axis] + position) * inner;
      for (std::int64_t offset = first; offset < first + inner; ++offset) {
        taken.values.push_back(position < 0 ? fill : source.values[static_cast<std::size_t>(offset)]);
      }
    }
  }
  return std::make_shared<const Elements>(std::move(taken));
}

}  // namespace dimguard::detail::rules
