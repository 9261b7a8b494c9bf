#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline Tensor constant_of(const Attribute& attribute) {
  using Kind = Attribute::Kind;
  if (attribute.kind == Kind::Int) return Tensor::scalar(attribute.integer);
  if (attribute.kind == Kind::Float) return Tensor::scalar(attribute.real);
  if (attribute.kind == Kind::Ints) return Tensor::of({length_of(attribute.integers)}, attribute.integers);
  require(attribute.payload != nullptr, "the constant has no value");
  const AttributePayload& held = *attribute.payload;
  if (attribute.kind == Kind::Floats) return Tensor::of({std::ssize(held.floats)}, held.floats);
  if (attribute.kind == Kind::Strings) return Tensor::of({std::ssize(held.strings)}, held.strings);
  if (attribute.kind == Kind::String) return Tensor::of({}, held.strings);
  require(held.tensors.size() == 1, "the constant has no value");
  return held.tensors[0].aligned();
}

inline void run_constant(Context& c) {
  require(c.node().attributes().size() == 1, "a constant must have one attribute");
  c.set_output(0, constant_of(c.node().attributes()[0]));
}

inline void run_constant_of_shape(Context& c) {
  const Ints sizes = integers(c, 0);
  const Tensor* value = c.node().tensor_attribute("value");
  if (value == nullptr) return c.set_output(0, c.allocate(ElementType::Float, sizes));
  require(value->count() == 1 && value->type() != ElementType::String, "the value must be one number");
  c.set_output(0, read_strided(c, value->aligned(), sizes, Ints(sizes.size())));
}

inline void run_eye_like(Context& c) {
  const Tensor& x = c.input(0);
  require_rank(x, 2, "the input");
  const Tensor y = c.allocate(type_of(c, "dtype", x.type()), x.sizes());
  const Index rows = x.sizes()[0];
  const Index columns = x.sizes()[1];
  const Index diagonal = std::clamp(int_of(c, "k", 0), -rows, columns);
  const Index row = std::max<Index>(-diagonal, 0);
  const Index column = std::max<Index>(diagonal, 0);
  const Tensor one = scalar_of(y.type(), 1);
  Mover(y, one).copy(row * columns + column, 0, std::min(rows - row, columns - column), 0, columns + 1);
  c.set_output(0, y);
}

inline Tensor integer_range(Context& c, Index start, Index limit, Index delta) {
  using Unsigned = std::uint64_t;
  Unsigned steps = 0;
  if (delta > 0 && limit > start) steps = (Unsigned(limit) - Unsigned(start) - 1) / Unsigned(delta) + 1;
  if (delta < 0 && limit < start) steps = (Unsigned(start) - Unsigned(limit) - 1) / (0 - Unsigned(delta)) + 1;
  const Indices y = Indices::zeros(c, {static_cast<Index>(std::min<Unsigned>(steps, INT64_MAX))});
  for (Index i = 0; i < y.count(); ++i) y[i] = i == 0 ? start : y[i - 1] + delta;
  return y.tensor;
}

inline void run_range(Context& c) {
  require_same_type(c.input(0), c.input(1));
  require_same_type(c.input(0), c.input(2));
  const double delta = scalar_real(c, 2);
  require(delta != 0, "the step is 0");
  if (is_integer(c.input(0).type())) {
    return finish(c, 0, integer_range(c, scalar_integer(c, 0), scalar_integer(c, 1), scalar_integer(c, 2)));
  }
  const double start = scalar_real(c, 0);
  double span = scalar_real(c, 1) - start;
  if (working_type(c.input(0).type()) == ElementType::Float) span = static_cast<float>(span);
  const double steps = std::ceil(span / delta);
  require(!std::isnan(steps), "the range has no length");
  const Reals y = Reals::zeros(c, {static_cast<Index>(std::clamp(steps, 0.0, 0x1p62))});
  for (Index i = 0; i < y.count(); ++i) y[i] = start + static_cast<double>(i) * delta;
  finish(c, 0, y.tensor);
}

DIMGUARD_INLINE void add_generator_kernels(Kernels& table) {
  add_all(table, {{op::Constant, run_constant},
                  {op::ConstantOfShape, run_constant_of_shape},
                  {op::EyeLike, run_eye_like},
                  {op::Range, run_range}});
}

}  // namespace dimguard::detail::kernels
