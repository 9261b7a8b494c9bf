#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/common.hpp"

namespace dimguard::detail::kernels {

template <class From, class To>
void cast_elements(const void* from, void* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) static_cast<To*>(to)[i] = static_cast<To>(static_cast<const From*>(from)[i]);
}

/// The frequent casts that C++ defines for every value.
struct DirectCast {
  ElementType from;
  ElementType to;
  void (*apply)(const void*, void*, std::size_t);
};
template <class From, class To>
inline constexpr DirectCast direct_cast{element_type_of<From>, element_type_of<To>, cast_elements<From, To>};
inline constexpr DirectCast direct_casts[] = {
    direct_cast<float, double>,        direct_cast<double, float>,       direct_cast<Index, float>,
    direct_cast<std::int32_t, Index>,  direct_cast<Index, std::int32_t>, direct_cast<std::int32_t, float>,
    direct_cast<bool, float>,          direct_cast<bool, Index>,         direct_cast<Index, bool>,
    direct_cast<std::uint8_t, double>, direct_cast<std::int8_t, double>};

DIMGUARD_INLINE Tensor convert(Context& c, const Tensor& tensor, ElementType type, Narrowing narrowing) {
  const ElementType from = tensor.type();
  if (from == type) return tensor;
  if (!is_real(from) || !is_real(type)) fail({"can't convert ", from, " to ", type});
  const std::byte* in = tensor.bytes().data();
  Tensor result = c.allocate(type, tensor.sizes());
  std::byte* out = result.mutable_bytes().data();
  for (const DirectCast& direct : direct_casts) {
    if (direct.from != from || direct.to != type) continue;
    direct.apply(in, out, tensor.count());
    return result;
  }
  const bool by_double = is_floating(from) || (from == ElementType::UInt64 && is_floating(type));
  const std::size_t from_width = bit_width(from);
  const std::size_t to_width = bit_width(type);
  for (std::size_t i = 0; i < tensor.count(); ++i) {
    const std::uint64_t bits = load_bits(in, from_width, i);
    store_bits(out, to_width, i,
               by_double ? encode_double(type, decode_double(from, bits), narrowing)
                         : encode_integer(type, decode_integer(from, bits), narrowing));
  }
  return result;
}

DIMGUARD_INLINE ElementType working_type(ElementType type) {
  if (!is_floating(type)) fail({"expected floating-point numbers, not ", type});
  return type == ElementType::Double ? type : ElementType::Float;
}

DIMGUARD_INLINE Tensor working_input(Context& c, std::size_t input) {
  return convert(c, c.input(input), working_type(c.input(input).type()));
}

DIMGUARD_INLINE Tensor scalar_of(ElementType type, double number) {
  return Tensor::from_doubles(type, {}, {&number, 1});
}

DIMGUARD_INLINE Tensor list_of(Context& c, const Ints& list) {
  const Indices result = Indices::zeros(c, {length_of(list)});
  std::copy(list.begin(), list.end(), result.data);
  return result.tensor;
}

DIMGUARD_INLINE void finish(Context& c, std::size_t output, const Tensor& tensor, std::size_t like) {
  if (wants(c, output)) c.set_output(output, convert(c, tensor, c.input(like).type()));
}

DIMGUARD_INLINE void* storage_of(const Tensor& tensor, ElementType type) {
  if (tensor.type() != type) fail({"expected a tensor of ", type, ", not of ", tensor.type()});
  return const_cast<std::byte*>(tensor.bytes().data());
}

}  // namespace dimguard::detail::kernels
