// Names, numbers, types and tensors in ONNX's text syntax.
#pragma once

#include <array>
#include <cmath>

#include "dimguard/ir/impl/declared_type.hpp"
#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/ir/impl/tensor_origin.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/onnx/impl/decoder.hpp"
#include "dimguard/onnx/impl/fields.hpp"
#include "dimguard/onnx/impl/text_scanner.hpp"

namespace dimguard::detail::proto {

inline bool is_word(std::string_view text) {
  return !text.empty() && starts_word(text[0]) && std::all_of(text.begin(), text.end(), continues_word);
}

inline std::string string_text(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return out += '"';
}

inline std::string word_text(std::string_view word) { return is_word(word) ? std::string(word) : string_text(word); }
inline std::string name_text(std::string_view name) { return starts_type(name) ? string_text(name) : word_text(name); }

/// The shortest text that reads back as the same number, and not as an integer.
template <class Float>
std::string float_text(Float number) {
  std::array<char, 800> digits{};
  char* const end = digits.data() + digits.size();
  // ONNX's parser takes a subnormal number for an underflow, unless every one of its digits is given.
  std::string text(digits.data(), std::fpclassify(number) == FP_SUBNORMAL
                                      ? std::to_chars(digits.data(), end, number, std::chars_format::general, 770).ptr
                                      : std::to_chars(digits.data(), end, number).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// Empty unless the kept fields are those of an opaque type whose names are plain words.
inline std::string opaque_type_text(std::string_view fields) {
  std::string text;
  for_each_field(fields, [&](const Field& outer) {
    if (outer.number != TypeField::Opaque) return;
    std::string domain;
    std::string name;
    for_each_field(outer.bytes(), [&](const Field& field) {
      if (field.number == OpaqueTypeField::Domain) domain = field.bytes();
      if (field.number == OpaqueTypeField::Name) name = field.bytes();
    });
    const auto is_plain = [](std::string dotted) {
      std::erase(dotted, '.');
      return dotted.empty() || is_word(dotted);
    };
    if (is_plain(domain) && is_plain(name) && (domain.empty() || !name.empty()))
      text = concat("opaque(", domain, domain.empty() ? "" : ", ", name, ')');
  });
  return text;
}

/// Empty if the syntax has no way to say it.
inline std::string type_text(const DeclaredTypePtr& type) {
  using Kind = DeclaredType::Kind;
  if (!type) return {};
  if (type->kind == Kind::Other) return opaque_type_text(type->extra);
  const std::string element = to_string(type->element);
  const bool has_element = find_element_type(element) != ElementType::Undefined;
  if (type->kind == Kind::Sequence || type->kind == Kind::Optional || type->kind == Kind::Map) {
    const std::string item = type_text(type->inner);
    if (item.empty() || (type->kind == Kind::Map && !has_element)) return {};
    if (type->kind == Kind::Map) return concat("map(", element, ", ", item, ')');
    return concat(type->kind == Kind::Sequence ? "seq(" : "optional(", item, ')');
  }
  if (!has_element) return {};
  std::vector<std::string> dims;
  if (type->shape) {
    for (const DeclaredDim& dim : *type->shape)
      dims.push_back(dim.value ? concat(*dim.value) : dim.name.empty() ? "?" : word_text(dim.name));
  }
  const std::string tensor = type->shape && dims.empty() ? element : concat(element, '[', join(dims), ']');
  return type->kind == Kind::SparseTensor ? concat("sparse_tensor(", tensor, ')') : tensor;
}

inline std::string type_text(const Tensor& tensor) {
  return tensor.rank() == 0 ? to_string(tensor.type()) : concat(tensor.type(), '[', join(tensor.sizes()), ']');
}

template <class Entries>
std::string entries_text(const Entries& entries) {
  std::vector<std::string> parts;
  parts.reserve(entries.size());
  for (const auto& [key, value] : entries) parts.push_back(concat(string_text(key), ": ", string_text(value)));
  return concat('[', join(parts), ']');
}

/// Item `index` as the typed fields of the binary form hold it: see `item_width`.
inline std::string item_text(const Tensor& tensor, std::size_t width, std::size_t index) {
  const ElementType type = tensor.type();
  if (type == ElementType::String) return string_text(tensor.data<std::string>()[index]);
  const std::uint64_t bits = load_bits(tensor.bytes().data(), width, index);
  if (type == ElementType::Float || type == ElementType::Complex64) {
    return float_text(static_cast<float>(decode_double(ElementType::Float, bits)));
  }
  if (type == ElementType::Double || type == ElementType::Complex128)
    return float_text(decode_double(ElementType::Double, bits));
  const bool has_sign = is_integer(type) && is_signed(type) && width == bit_width(type);
  return has_sign ? concat(decode_integer(type, bits)) : concat(bits);
}

/// An item is an element, half of a complex one, or a byte of packed ones.
inline std::size_t item_width(ElementType type) {
  const bool is_complex = type == ElementType::Complex64 || type == ElementType::Complex128;
  return std::max<std::size_t>(bit_width(type) / (is_complex ? 2 : 1), 8);
}

/// What follows a constant's type and name.
inline std::string elements_text(const Tensor& tensor, std::size_t most_elements) {
  const TensorOrigin* origin = TensorAccess::origin(tensor);
  if (origin != nullptr && !origin->missing_file.empty()) return entries_text(origin->missing_entries);
  if (tensor.count() > most_elements || (!tensor.has_data() && most_elements != SIZE_MAX)) return "{...}";
  const std::size_t width = item_width(tensor.type());
  const std::size_t count = tensor.type() == ElementType::String ? tensor.count() : tensor.bytes().size() * 8 / width;
  std::string out = "{";
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out += ", ";
    out += item_text(tensor, width, i);
  }
  return out += '}';
}

}  // namespace dimguard::detail::proto
