#pragma once

#include <charconv>
#include <cstring>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/support/impl/read_number.hpp"

namespace dimguard::detail::kernels {

template <class Number>
bool parse_number(std::string_view text, Number& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::from_chars_result result = read_number(text, number);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

inline Tensor parse_strings(Context& c, const Tensor& x, ElementType type, Narrowing narrowing) {
  if (!is_real(type)) fail({"can't convert string to ", type});
  Tensor y = c.allocate(type, x.sizes());
  for (std::size_t i = 0; i < x.count(); ++i) {
    const std::string_view text = x.data<std::string>()[i];
    Index integer = 0;
    double real = 0;
    std::uint64_t bits = 0;
    if (is_integer(type) && parse_number(text, integer)) {
      bits = encode_integer(type, integer);
    } else if (type != ElementType::UInt64 || !parse_number(text, bits)) {
      if (!parse_number(text, real)) fail({"the string ", text, " is no number"});
      bits = encode_double(type, real, narrowing);
    }
    store_bits(y.mutable_bytes().data(), bit_width(type), i, bits);
  }
  return y;
}

inline Tensor print_numbers(Context& c, const Tensor& x) {
  // ONNX does not say how many digits a float gets, or how true is spelled, and runtimes differ.
  if (!is_integer(x.type())) unsupported({"casting ", x.type(), " to string"});
  Tensor y = c.allocate(ElementType::String, x.sizes());
  for (std::size_t i = 0; i < x.count(); ++i) {
    const Index number = x.integer_at(i);
    y.mutable_data<std::string>()[i] =
        is_signed(x.type()) ? std::to_string(number) : std::to_string(static_cast<std::uint64_t>(number));
  }
  return y;
}

inline void run_cast(Context& c) {
  const Tensor& x = c.input(0);
  const ElementType type = c.node().op() == op::Cast ? type_of(c, "to", ElementType::Undefined) : c.input(1).type();
  const Narrowing narrowing{flag_of(c, "saturate", true),
                            static_cast<PowerRounding>(choice_of(c, "round_mode", {"up", "down", "nearest"}))};
  if (x.type() == type || (x.type() != ElementType::String && type != ElementType::String)) {
    return c.set_output(0, convert(c, x, type, narrowing));
  }
  c.set_output(0, type == ElementType::String ? print_numbers(c, x) : parse_strings(c, x, type, narrowing));
}

inline void run_bit_cast(Context& c) {
  const Tensor& x = c.input(0);
  const ElementType type = type_of(c, "to", ElementType::Undefined);
  if (bit_width(type) == 0 || bit_width(type) != bit_width(x.type()))
    fail({"can't reinterpret ", x.type(), " as ", type});
  // A bool must be 0 or 1.
  const ElementType stored = type == ElementType::Bool ? ElementType::UInt8 : type;
  Tensor y = c.allocate(stored, x.sizes());
  if (x.count() > 0) std::memcpy(y.mutable_bytes().data(), x.bytes().data(), x.byte_size());
  c.set_output(0, convert(c, y, type));
}

DIMGUARD_INLINE void add_cast_kernels(Kernels& table) {
  add_all(table, {{op::BitCast, run_bit_cast}, {op::Cast, run_cast}, {op::CastLike, run_cast}});
}

}  // namespace dimguard::detail::kernels
