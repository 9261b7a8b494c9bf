#pragma once

#include <algorithm>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

DIMGUARD_INLINE Terms Call::list(TorchKey key, ElementType type) const {
  Terms terms;
  for (const TorchValue& each : call_.argument(key).items) {
    terms.push_back(each.kind == TorchValue::Kind::None ? Term() : term(each.to_tensor(builder(), type)));
  }
  return terms;
}

/// Bool, then integers, then floating point.
inline int category_of(ElementType type) { return is_floating(type) ? 2 : is_integer(type) ? 1 : 0; }

DIMGUARD_INLINE ElementType Call::promoted(TorchKey a, TorchKey b) const {
  using enum ElementType;
  // Within a category, a tensor with axes decides before one without, and that before a number.
  const auto standing = [&](TorchKey key) -> std::pair<ElementType, int> {
    const TorchValue& value = call_.argument(key);
    if (value.kind == TorchValue::Kind::Tensor) {
      return {value.tensor.element_type(), value.tensor.shape().has_rank(0) ? 1 : 2};
    }
    return {value.kind == TorchValue::Kind::Real ? Float : value.kind == TorchValue::Kind::Integer ? Int64 : Bool, 0};
  };
  const auto [first, first_rank] = standing(a);
  const auto [second, second_rank] = standing(b);
  if (category_of(first) != category_of(second)) return category_of(first) > category_of(second) ? first : second;
  if (first_rank != second_rank || first == second) return first_rank > second_rank ? first : second;
  if (bit_width(first) != bit_width(second)) return bit_width(first) > bit_width(second) ? first : second;
  return is_floating(first) ? Float : bit_width(first) == 8 ? Int16 : Int64;
}

DIMGUARD_INLINE std::int64_t Call::dim(std::optional<std::int64_t> fallback) const {
  return (*this)[0].axis(call_.integer("dim", fallback));
}

DIMGUARD_INLINE Ints Call::dims() const {
  const Term x = (*this)[0];
  Ints axes = call_.integers("dim");
  for (std::int64_t& axis : axes) axis = x.axis(axis);
  return axes.empty() ? x.axes() : axes;
}

DIMGUARD_INLINE Ints Call::each(TorchKey key, std::int64_t count, std::int64_t fallback) const {
  expect(count >= 0, "a tensor has too few axes");
  Ints numbers = call_.integers(key);
  if (numbers.size() <= 1) numbers.resize(static_cast<std::size_t>(count), numbers.empty() ? fallback : numbers[0]);
  expect(numbers.size() == static_cast<std::size_t>(count), "a list must have one number for each spatial axis");
  const auto is_modest = [](std::int64_t number) { return number >= 0 && number <= INT32_MAX; };
  expect(std::all_of(numbers.begin(), numbers.end(), is_modest), "a window's size, step or padding is out of range");
  return numbers;
}

DIMGUARD_INLINE std::int64_t Call::spatial_rank() const { return is("1d") ? 1 : is("3d") ? 3 : 2; }

DIMGUARD_INLINE void Table::add(std::string_view names, const TorchLowering& lowering) const {
  while (!names.empty()) {
    const std::size_t end = std::min(names.find(' '), names.size());
    operators_->add(prefix_ + std::string(names.substr(0, end)), lowering);
    names.remove_prefix(std::min(end + 1, names.size()));
  }
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, Term (*lower)(Call)) const {
  add(names, [lower](TorchCall& call) { return TorchValue(lower(Call(call))); });
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, Terms (*lower)(Call)) const {
  add(names, [lower](TorchCall& call) {
    const Terms results = lower(Call(call));
    return TorchValue(Values(results.begin(), results.end()));
  });
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, TorchValue (*lower)(Call)) const {
  add(names, [lower](TorchCall& call) { return lower(Call(call)); });
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, Op unary) const {
  add(names, [unary](TorchCall& call) { return TorchValue(Call(call).cast(0).apply(unary)); });
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, Term (*unary)(Term)) const {
  add(names, [unary](TorchCall& call) { return TorchValue(unary(Call(call).cast(0))); });
}

DIMGUARD_INLINE void Table::operator()(std::string_view names, Term (*binary)(Term, Term)) const {
  add(names, [binary](TorchCall& call) {
    const Term first = Call(call).cast(0);
    return TorchValue(binary(first, Call(call).cast(1)));
  });
}

DIMGUARD_INLINE void Table::adapted(std::string_view names, void (*adapt)(Call)) const {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    add(name, [adapt, plain = operators_->entries().at(concat("aten.", name))](TorchCall& call) {
      TorchCall changed = call;
      adapt(Call(changed));
      TorchValue result = plain(changed);
      if (changed.makes_views()) call.results_are_views();
      return result;
    });
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
}

}  // namespace dimguard::pt2::detail
