#pragma once

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {
namespace containers {

// The fields that SequenceProto and OptionalProto share, and the codes of their contents.
inline constexpr protozero::pbf_tag_type name_field = 1;
inline constexpr protozero::pbf_tag_type kind_field = 2;
inline constexpr protozero::pbf_tag_type tensor_field = 3;
inline constexpr protozero::pbf_tag_type sequence_field = 5;
inline constexpr std::int32_t tensor_kind = 1;
inline constexpr std::int32_t sequence_kind = 3;

inline StoredDatum decode(std::string_view bytes, ElementType element, bool optional) {
  StoredDatum stored;
  std::vector<Tensor> items;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
      reader.skip();
      continue;
    }
    const protozero::pbf_tag_type field = reader.tag();
    const protozero::data_view view = reader.get_view();
    const std::string_view content(view.data(), view.size());
    if (field == name_field) {
      stored.name = content;
    } else if (field == tensor_field) {
      items.push_back(decode_tensor(content).tensor);
    } else if (field == sequence_field && optional) {
      stored.datum = decode(content, element, false).datum;
    } else {
      throw FileError(optional ? "expected an optional tensor or sequence" : "expected a sequence of tensors");
    }
  }
  if (!items.empty()) element = items[0].type();
  if (optional && !items.empty()) stored.datum = items[0];
  if (!optional) stored.datum = Datum::sequence(element, std::move(items));
  return stored;
}

inline std::string encode(const Datum& datum, bool optional, std::string_view name) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_bytes(name_field, name.data(), name.size());
  if (datum) writer.add_int32(kind_field, optional && datum.is_sequence() ? sequence_kind : tensor_kind);
  if (datum.is_tensor()) {
    writer.add_bytes(tensor_field, encode_tensor(datum.tensor()));
  } else if (datum && optional) {
    writer.add_bytes(sequence_field, encode(datum, false, {}));
  } else if (datum) {
    for (const Tensor& item : datum.items()) writer.add_bytes(tensor_field, encode_tensor(item));
  }
  return bytes;
}

}  // namespace containers

DIMGUARD_INLINE StoredDatum read_datum(const std::string& path, const Type& expected) {
  if (path.ends_with(".npy") || (expected.kind != Type::Kind::Sequence && !expected.optional)) {
    StoredTensor stored = read_tensor(path);
    return {std::move(stored.name), std::move(stored.tensor)};
  }
  const std::string bytes = read_file(path);
  try {
    return containers::decode(bytes, expected.element, expected.optional);
  } catch (const protozero::exception&) {
    throw FileError(printable(path) + ": this is not a sequence's or an optional's file");
  } catch (const Error& error) {
    throw FileError(printable(path) + ": " + error.what());
  }
}

DIMGUARD_INLINE void write_datum(const Datum& datum, const Type& type, const std::string& path, std::string_view name) {
  const bool numpy = path.ends_with(".npy");
  if (datum.is_tensor() && (numpy || !type.optional)) return write_tensor(datum.tensor(), path, name);
  if (numpy) throw FileError(printable(path) + ": a .npy file can't hold a sequence or an empty optional");
  write_file(path, containers::encode(datum, type.optional || !datum, name));
}

DIMGUARD_INLINE std::vector<StoredDatum> read_inputs(const std::string& folder, Graph graph) {
  if (!file_identity(folder + "/.")) throw FileError(printable(folder) + ": there is no such folder");
  Values free = graph.inputs();
  std::erase_if(free, [](Value input) { return static_cast<bool>(data_of(input)->initializer); });
  std::vector<StoredDatum> inputs;
  for (std::size_t n = 0;; ++n) {
    const std::string stem = concat(folder, "/input_", n);
    const std::string path = concat(stem, file_identity(concat(stem, ".pb")) ? ".pb" : ".npy");
    if (!file_identity(path)) return inputs;
    inputs.push_back(read_datum(path, n < free.size() ? free[n].type() : Type{}));
  }
}

}  // namespace dimguard::detail
