// NumPy's .npy format: a magic string, a version, a Python dictionary, and the elements.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  ElementType type;
};

inline constexpr TypeCode type_codes[] = {
    {"b1", ElementType::Bool},      {"i1", ElementType::Int8},       {"i2", ElementType::Int16},
    {"i4", ElementType::Int32},     {"i8", ElementType::Int64},      {"u1", ElementType::UInt8},
    {"u2", ElementType::UInt16},    {"u4", ElementType::UInt32},     {"u8", ElementType::UInt64},
    {"f2", ElementType::Float16},   {"f4", ElementType::Float},      {"f8", ElementType::Double},
    {"c8", ElementType::Complex64}, {"c16", ElementType::Complex128}};

struct Header {
  ElementType type = ElementType::Undefined;
  std::size_t item_bytes = 0;
  std::size_t word_bytes = 1;  ///< the unit that has a byte order; 4 for text in UTF-32
  bool is_big_endian = false;
  bool is_column_major = false;
  Ints sizes;
};

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw FileError("the array has a structured type, and is no tensor");
        element_type(string());
      } else if (key == "fortran_order") {
        header_.is_column_major = accept("True");
        if (!header_.is_column_major) expect("False");
      } else if (key == "shape" && !has_shape) {
        has_shape = true;
        shape();
      } else {
        fail();
      }
      accept(",");
    }
    if (!has_shape || header_.type == ElementType::Undefined) fail();
    return std::move(header_);
  }

 private:
  [[noreturn]] static void fail() { throw FileError("the header of the NumPy array is damaged"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  std::string_view string() {
    const bool is_single = accept("'");
    if (!is_single) expect("\"");
    const std::size_t end = rest_.find(is_single ? '\'' : '"');
    if (end == std::string_view::npos) fail();
    const std::string_view value = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return value;
  }

  template <class Integer>
  static Integer take_number(std::string_view& text) {
    Integer value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{}) fail();
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return value;
  }

  void shape() {
    expect("(");
    while (!accept(")")) {
      if (header_.sizes.size() > limits::rank)
        throw LimitError(concat("the array has more than ", limits::rank, " axes"));
      header_.sizes.push_back(take_number<std::int64_t>(rest_));
      accept("L");  // Python 2
      accept(",");
    }
  }

  void element_type(std::string_view code) {
    header_.is_big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('O'))
      throw FileError("the array holds pickled Python objects; save it with a numeric or text dtype");
    if (code.starts_with('U') || code.starts_with('S')) {
      header_.type = ElementType::String;
      header_.word_bytes = code[0] == 'U' ? 4 : 1;
      code.remove_prefix(1);
      header_.item_bytes = header_.word_bytes * take_number<std::uint32_t>(code);
      if (header_.item_bytes == 0 || !code.empty()) fail();
      return;
    }
    const auto* known = std::find_if(std::begin(type_codes), std::end(type_codes),
                                     [&](const TypeCode& row) { return row.code == code; });
    if (known == std::end(type_codes))
      throw FileError(concat("the array's dtype ", quote(code), " is no element type of ONNX"));
    header_.type = known->type;
    header_.item_bytes = bit_width(known->type) / 8;
    header_.word_bytes = code[0] == 'c' ? header_.item_bytes / 2 : header_.item_bytes;
  }

  std::string_view rest_;
  Header header_;
};

inline void append_utf8(std::string& out, std::uint64_t code) {
  if (code > 0x10FFFF) throw FileError("the array holds text that is not Unicode");
  const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint64_t lead = tail == 0 ? 0 : 0xFF80U >> tail;
  out += static_cast<char>((lead | code >> (6 * tail)) & 0xFFU);
  for (unsigned i = tail; i-- > 0;) out += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

/// Nothing if `text` is not UTF-8.
inline std::optional<std::u32string> code_points(std::string_view text) {
  std::u32string codes;
  for (std::size_t i = 0; i < text.size();) {
    const unsigned lead = static_cast<unsigned char>(text[i++]);
    if ((lead >= 0x80 && lead < 0xC2) || lead > 0xF4) return std::nullopt;
    const unsigned tail = lead < 0x80 ? 0 : lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    char32_t code = tail == 0 ? lead : lead & (0x3FU >> tail);
    for (unsigned k = 0; k < tail; ++k, ++i) {
      if (i == text.size() || (static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80) return std::nullopt;
      code = code << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
    }
    constexpr char32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    if (code < smallest[tail] || code > 0x10FFFF) return std::nullopt;
    codes += code;
  }
  return codes;
}

/// The items in row-major order and little-endian.
inline std::string rearranged(std::string_view stored, const Header& header) {
  std::string out(stored);
  for (std::size_t i = 0; header.is_column_major && i < stored.size() / header.item_bytes; ++i) {
    std::size_t rest = i;
    std::size_t position = 0;
    for (const std::int64_t size : header.sizes) {
      position = position * static_cast<std::size_t>(size) + rest % static_cast<std::size_t>(size);
      rest /= static_cast<std::size_t>(size);
    }
    stored.copy(out.data() + position * header.item_bytes, header.item_bytes, i * header.item_bytes);
  }
  for (std::size_t i = 0; header.is_big_endian && i < out.size(); i += header.word_bytes) {
    std::reverse(out.data() + i, out.data() + i + header.word_bytes);
  }
  return out;
}

inline Tensor decode_strings(std::span<const std::byte> items, const Header& header) {
  Tensor tensor(ElementType::String, header.sizes);
  std::size_t word = 0;
  for (std::string& text : tensor.mutable_data<std::string>()) {
    for (std::size_t i = 0; i < header.item_bytes / header.word_bytes; ++i) {
      const std::uint64_t code = load_bits(items.data(), 8 * header.word_bytes, word++);
      if (header.word_bytes == 1) {
        text += static_cast<char>(code);
      } else {
        append_utf8(text, code);
      }
    }
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return tensor;
}

/// `owner` keeps `bytes` alive.
inline Tensor decode(std::string_view bytes, std::shared_ptr<const void> owner) {
  if (!bytes.starts_with(magic)) throw FileError("the file is not a NumPy array");
  if (bytes.size() < 12) throw FileError("the file is truncated");
  if (bytes[6] < 1 || bytes[6] > 3) throw FileError("the array's format version is none of 1, 2 and 3");
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  const std::size_t length = load_bits(std::as_bytes(std::span(bytes)).data() + 8, 8 * length_bytes, 0);
  bytes.remove_prefix(8 + length_bytes);
  if (length > bytes.size()) throw FileError("the file is truncated");
  const Header header = HeaderParser(bytes.substr(0, length)).parse();
  bytes.remove_prefix(length);

  const std::size_t count = TensorAccess::without_data(header.type, header.sizes).count();
  if (bytes.size() / header.item_bytes != count || bytes.size() % header.item_bytes != 0) {
    throw FileError(concat("a ", header.type, '[', join(header.sizes), "] takes ", count, " elements of ",
                           header.item_bytes, " bytes, but there are ", bytes.size(), " bytes"));
  }
  if (header.is_big_endian || header.is_column_major) {
    auto copy = std::make_shared<const std::string>(rearranged(bytes, header));
    bytes = *copy;
    owner = std::move(copy);
  }
  const std::span<const std::byte> items = std::as_bytes(std::span(bytes));
  if (header.type == ElementType::String) return decode_strings(items, header);
  return Tensor::borrow(header.type, header.sizes, items, std::move(owner)).aligned();
}

/// All that precedes the elements, padded so that they are aligned.
inline std::string encode_header(std::string_view code, const Ints& sizes) {
  std::string text = concat("{'descr': '", code, "', 'fortran_order': False, 'shape': (", join(sizes),
                            sizes.size() == 1 ? "," : "", "), }");
  text.append(63 - (10 + text.size()) % 64, ' ');
  text += '\n';
  return concat(magic, '\1', '\0', static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256), text);
}

/// As Unicode text, or as bytes if one of the strings is not UTF-8.
inline std::string encode_strings(const Tensor& tensor) {
  const std::span<const std::string> strings = tensor.data<std::string>();
  const bool is_unicode = std::all_of(strings.begin(), strings.end(),
                                      [](const std::string& text) { return code_points(text).has_value(); });
  const auto item = [&](const std::string& text) {
    if (!is_unicode) return text;
    const std::u32string codes = *code_points(text);
    return std::string(reinterpret_cast<const char*>(codes.data()), 4 * codes.size());
  };
  std::size_t item_bytes = is_unicode ? 4 : 1;
  for (const std::string& text : strings) item_bytes = std::max(item_bytes, item(text).size());
  std::string out = encode_header(is_unicode ? concat("<U", item_bytes / 4) : concat("|S", item_bytes), tensor.sizes());
  for (const std::string& text : strings) {
    const std::size_t end = out.size() + item_bytes;
    out += item(text);
    out.resize(end);
  }
  return out;
}

/// Gives `sink` the file piece by piece.
template <class Sink>
void encode(const Tensor& tensor, const Sink& sink) {
  if (tensor.type() == ElementType::String) return sink(encode_strings(tensor));
  const auto* known = std::find_if(std::begin(type_codes), std::end(type_codes),
                                   [&](const TypeCode& row) { return row.type == tensor.type(); });
  if (known == std::end(type_codes))
    throw FileError(concat("NumPy has no type for ", tensor.type(), "; write a .pb file"));
  sink(encode_header(concat(bit_width(tensor.type()) == 8 ? '|' : '<', known->code), tensor.sizes()));
  sink(std::string_view(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.byte_size()));
}

}  // namespace dimguard::detail::npy
