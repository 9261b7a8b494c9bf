// Walking the fields of a protobuf message. Unlike protozero's own reader, this checks every wire type, and gives each
// field's encoding, so that what we don't interpret can be kept.
#pragma once

#include <cstdint>
#include <cstring>
#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dimguard/onnx/impl/fields.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

/// The bytes are not the message that was expected. The readers of files turn this into a `FileError`.
struct Malformed : protozero::exception {};

inline std::uint64_t take_varint(std::string_view& bytes) {
  const char* next = bytes.data();
  const std::uint64_t value = protozero::decode_varint(&next, next + bytes.size());
  bytes.remove_prefix(static_cast<std::size_t>(next - bytes.data()));
  return value;
}

struct Field {
  using Wire = protozero::pbf_wire_type;

  std::uint32_t number = 0;
  Wire wire = Wire::unknown;
  std::uint64_t varint = 0;
  std::string_view payload;
  std::string_view encoded;  ///< key and all

  std::int64_t integer() const {
    if (wire != Wire::varint) throw Malformed();
    return static_cast<std::int64_t>(varint);
  }

  std::string_view bytes() const {
    if (wire != Wire::length_delimited) throw Malformed();
    return payload;
  }

  float real() const {
    if (wire != Wire::fixed32) throw Malformed();
    float value = 0;
    std::memcpy(&value, payload.data(), sizeof value);
    return value;
  }

  /// The items of a repeated field, packed or not.
  void append_integers(std::vector<std::int64_t>& out) const {
    if (wire == Wire::varint) return out.push_back(integer());
    for (std::string_view rest = bytes(); !rest.empty();) out.push_back(static_cast<std::int64_t>(take_varint(rest)));
  }

  /// The bytes of the items of a repeated field of `width` bytes each, packed or not.
  std::string_view fixed_items(std::size_t width) const {
    if (wire == (width == 4 ? Wire::fixed32 : Wire::fixed64)) return payload;
    if (bytes().size() % width != 0) throw Malformed();
    return payload;
  }
};

inline Field take_field(std::string_view& message) {
  Field field;
  const std::string_view start = message;
  const std::uint64_t key = take_varint(message);
  if (key < 8 || key > UINT32_MAX) throw Malformed();
  field.number = static_cast<std::uint32_t>(key >> 3U);
  field.wire = static_cast<Field::Wire>(key & 7U);
  std::uint64_t length = 0;
  switch (field.wire) {
    case Field::Wire::varint:
      field.varint = take_varint(message);
      break;
    case Field::Wire::length_delimited:
      length = take_varint(message);
      break;
    case Field::Wire::fixed32:
      length = 4;
      break;
    case Field::Wire::fixed64:
      length = 8;
      break;
    default:
      throw Malformed();
  }
  if (length > message.size()) throw protozero::end_of_buffer_exception();
  field.payload = message.substr(0, length);
  message.remove_prefix(length);
  field.encoded = {start.data(), start.size() - message.size()};
  return field;
}

/// Like `take_field`, and small enough to be inlined: most fields are small numbers or short texts, whose key and
/// value, or length, take a byte each.
[[gnu::always_inline]] inline Field take_usual_field(std::string_view& message) {
  const auto key = static_cast<std::uint8_t>(message[0]);
  const std::size_t length = message.size() < 2 ? 0x80 : static_cast<std::uint8_t>(message[1]);
  const char* const start = message.data();
  if (key >= 8 && (key & 0x87U) == 0 && length < 0x80) {
    message.remove_prefix(2);
    return {static_cast<std::uint32_t>(key) >> 3U, Field::Wire::varint, length, {}, {start, 2}};
  }
  if (key < 8 || (key & 0x87U) != 2 || length >= 0x80 || length + 2 > message.size()) return take_field(message);
  message.remove_prefix(length + 2);
  return {static_cast<std::uint32_t>(key) >> 3U,
          Field::Wire::length_delimited,
          0,
          {start + 2, length},
          {start, length + 2}};
}

template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  while (!message.empty()) visit(take_usual_field(message));
}

inline std::pair<std::string, std::string> decode_entry(std::string_view message) {
  std::pair<std::string, std::string> entry;
  for_each_field(message, [&](const Field& field) {
    if (field.number == EntryField::Key) entry.first = field.bytes();
    if (field.number == EntryField::Value) entry.second = field.bytes();
  });
  return entry;
}

/// Runs `body`. What it throws keeps its type, and gets the text of `place()` in front, unless that is empty.
template <class Place, class Body>
decltype(auto) at_place(const Place& place, const Body& body) {
  const auto placed = [&](const Error& error) {
    const std::string where = place();
    return where.empty() ? error.what() : concat(where, ": ", error.what());
  };
  try {
    return body();
  } catch (const ModelError& error) {
    throw ModelError(placed(error));
  } catch (const LimitError& error) {
    throw LimitError(placed(error));
  } catch (const FileError& error) {
    throw FileError(placed(error));
  }
}

}  // namespace dimguard::detail::proto
