// Python's arithmetic on sizes and numbers, and assertions.
#pragma once

#include <bit>
#include <cmath>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

/// Whether no argument is a float or a tensor, so that the result is a formula.
inline bool on_sizes(Call c) {
  for (std::size_t i = 0; i < c->argument_count(); ++i) {
    const TorchValue::Kind kind = c->argument(i).kind;
    if (kind != TorchValue::Kind::Integer && kind != TorchValue::Kind::Boolean) return false;
  }
  return true;
}

inline Term number(Call c, int index) { return c.as(index, ElementType::Double); }
inline Cond holds(Call c, int index) { return c->size(index) != 0; }

inline TorchValue either(Call c, Dim (*of_sizes)(Dim, Dim), Op op) {
  if (on_sizes(c)) return of_sizes(c->size(0), c->size(1));
  return binary(op, number(c, 0), number(c, 1));
}

inline TorchValue either(Call c, Cond (*of_sizes)(Dim, Dim), Op op) {
  if (on_sizes(c)) return of_sizes(c->size(0), c->size(1));
  return binary(op, number(c, 0), number(c, 1));
}

inline Dim power_of(Dim base, std::int64_t exponent) {
  expect(exponent >= 0 && exponent < 64, "the exponent is out of range");
  return product(Dims(static_cast<std::size_t>(exponent), base));
}

/// A float that is a size over a plain number, as `size * 1.5` and `size / 7` are. The denominator is 0 for others.
struct Fraction {
  Dim numerator;
  std::int64_t denominator = 0;

  /// Whether a double holds it without rounding, so that arithmetic can go on.
  bool is_exact() const { return denominator <= 1024 && std::has_single_bit(static_cast<std::uint64_t>(denominator)); }
};

inline Fraction fraction(Call c, int index) {
  const TorchValue& value = c->argument(index);
  if (value.kind == TorchValue::Kind::Integer) return {value.integer, 1};
  if (value.tensor || value.kind != TorchValue::Kind::Real) return {value.integer, value.denominator};
  for (std::int64_t denominator = 1; denominator <= 1024 && std::abs(value.real) < 0x1p16; denominator *= 2) {
    const double numerator = value.real * static_cast<double>(denominator);
    if (numerator == std::floor(numerator)) return {static_cast<std::int64_t>(numerator), denominator};
  }
  return {};
}

inline TorchValue real_number(const Term& computed, Fraction known) {
  TorchValue value = computed;
  value.kind = TorchValue::Kind::Real;
  value.integer = known.numerator;
  value.denominator = known.denominator;
  return value;
}

inline TorchValue python_product(Call c) {
  if (on_sizes(c)) return c->size(0) * c->size(1);
  const Fraction a = fraction(c, 0);
  const Fraction b = fraction(c, 1);
  const bool is_known = a.is_exact() && b.is_exact() && (constant(a.numerator) || constant(b.numerator));
  return real_number(number(c, 0) * number(c, 1),
                     is_known ? Fraction{a.numerator * b.numerator, a.denominator * b.denominator} : Fraction{});
}

inline TorchValue python_quotient(Call c) {
  const Fraction a = fraction(c, 0);
  const Fraction b = fraction(c, 1);
  const std::int64_t divisor = constant(b.numerator) ? constant(b.numerator).value() : 0;
  const bool is_known = a.is_exact() && b.is_exact() && divisor > 0 && divisor <= INT32_MAX;
  return real_number(number(c, 0) / number(c, 1),
                     is_known ? Fraction{a.numerator * b.denominator, a.denominator * divisor} : Fraction{});
}

inline TorchValue truncated(Call c) {
  const auto [numerator, denominator] = fraction(c, 0);
  return denominator > 0 ? trunc_div(numerator, denominator) : c.builder().item(c.as(0, ElementType::Int64));
}

inline void add_python_operators(const Table& add) {
  add("add", [](Call c) { return either(c, [](Dim a, Dim b) { return a + b; }, op::Add); });
  add("sub", [](Call c) { return either(c, [](Dim a, Dim b) { return a - b; }, op::Sub); });
  add("mul", python_product);
  add("eq", [](Call c) { return either(c, [](Dim a, Dim b) { return a == b; }, op::Equal); });
  add("lt", [](Call c) { return either(c, [](Dim a, Dim b) { return a < b; }, op::Less); });
  add("le", [](Call c) { return either(c, [](Dim a, Dim b) { return a <= b; }, op::LessOrEqual); });
  add("gt", [](Call c) { return either(c, [](Dim a, Dim b) { return a > b; }, op::Greater); });
  add("ge", [](Call c) { return either(c, [](Dim a, Dim b) { return a >= b; }, op::GreaterOrEqual); });
  add("ne", [](Call c) { return on_sizes(c) ? TorchValue(c->size(0) != c->size(1)) : ~number(c, 0).eq(number(c, 1)); });
  add("truediv", python_quotient);
  add("floordiv", [](Call c) {
    return on_sizes(c) ? TorchValue(floor_div(c->size(0), c->size(1))) : floored_quotient(number(c, 0), number(c, 1));
  });
  add("mod", [](Call c) {
    return on_sizes(c) ? TorchValue(c->size(0) % c->size(1)) : floored_remainder(number(c, 0), number(c, 1));
  });
  add("pow", [](Call c) {
    const bool is_formula = on_sizes(c) && constant(c->size(1)) && c->integer(1) >= 0;
    return is_formula ? TorchValue(power_of(c->size(0), c->integer(1))) : number(c, 0).pow(number(c, 1));
  });
  add("neg", [](Call c) { return on_sizes(c) ? TorchValue(-c->size(0)) : -number(c, 0); });
  add("lshift", [](Call c) { return TorchValue(c->size(0) * power_of(2, c->integer(1))); });
  add("rshift", [](Call c) { return TorchValue(floor_div(c->size(0), power_of(2, c->integer(1)))); });
  add("and_", [](Call c) {
    return c->argument(0).kind == TorchValue::Kind::Boolean ? TorchValue(holds(c, 0) && holds(c, 1)) : c[0] & c[1];
  });
  add("or_", [](Call c) {
    return c->argument(0).kind == TorchValue::Kind::Boolean ? TorchValue(holds(c, 0) || holds(c, 1)) : c[0] | c[1];
  });
}

inline TorchValue required(Call c, Cond condition) {
  c->require(condition);
  return {};
}

inline TorchValue stride_of(Call c) {
  const TorchLayout layout = c->layout(0);
  expect(layout.is_dense, "the strides of a tensor with gaps or overlaps are not known");
  Dim stride = 1;
  for (auto axis = layout.order.rbegin(); axis != layout.order.rend() && *axis != c.dim(); ++axis) {
    stride *= max(c[0].size(*axis), 1);
  }
  return stride;
}

DIMGUARD_INLINE void add_scalars(const Table& add) {
  add_python_operators(add.under("_operator."));
  const Table python = add.under("");
  python("torch.sym_max", [](Call c) { return either(c, [](Dim a, Dim b) { return max(a, b); }, op::Max); });
  python("torch.sym_min", [](Call c) { return either(c, [](Dim a, Dim b) { return min(a, b); }, op::Min); });
  python("torch.sym_not", [](Call c) { return TorchValue(!holds(c, 0)); });
  python("torch.sym_ite", [](Call c) {
    return on_sizes(c) ? TorchValue(select(holds(c, 0), c->size(1), c->size(2)))
                       : where(c[0], number(c, 1), number(c, 2));
  });
  python("torch.sym_float", [](Call c) { return real_number(number(c, 0), fraction(c, 0)); });
  python("torch._sym_sqrt", [](Call c) { return number(c, 0).sqrt(); });
  python("math.trunc torch.sym_int", truncated);

  add("sym_size.int", [](Call c) { return TorchValue(c[0].size(c.dim())); });
  add("sym_numel", [](Call c) { return TorchValue(c[0].count()); });
  add("sym_stride.int", stride_of);
  add("sym_storage_offset", [](Call c) {
    expect(c->layout(0).offset.has_value(), "a symbolic offset into the storage is not known");
    return TorchValue(Dim(*c->layout(0).offset));
  });
  add("sym_is_contiguous", [](Call c) {
    expect(!c->has("memory_format"), "it has a lowering only for the default memory format");
    return TorchValue(Cond(c->layout(0).is_contiguous));
  });
  add("item _local_scalar_dense", [](Call c) { return c[0]; });

  add("_assert_tensor_metadata", [](Call) { return TorchValue(); });
  add("_assert_scalar", [](Call c) { return required(c, holds(c, 0)); });
  add("_assert_async", [](Call c) { return required(c, c.builder().item(c.as(0, ElementType::Bool)) != 0); });
  add("sym_constrain_range sym_constrain_range_for_size", [](Call c) {
    const Dim size = c->size(0);
    return required(c, size >= c->size("min", c.is("for_size") ? Dim(0) : size) && size <= c->size("max", size));
  });
}

}  // namespace dimguard::pt2::detail
