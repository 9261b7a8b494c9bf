// From TensorProto and SparseTensorProto to `Tensor`.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>

#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/ir/impl/tensor_origin.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/onnx/impl/decoder.hpp"
#include "dimguard/onnx/impl/sparse_parts.hpp"
#include "dimguard/onnx/impl/weight_files.hpp"

namespace dimguard::detail::proto {

class TensorReader {
 public:
  /// `owner` keeps the messages alive, so raw data is used in place.
  TensorReader(std::shared_ptr<const void> owner, WeightFiles files)
      : owner_(std::move(owner)), files_(std::move(files)) {}

  /// The name goes to `name` if that is given, else it stays with the tensor.
  Tensor dense(std::string_view message, std::string_view* name = nullptr) {
    Parts parts = split(message);
    if (name == nullptr) {
      parts.origin.name = parts.name;
    } else {
      *name = parts.name;
    }
    Tensor tensor = at_place([&] { return place(parts.name); }, [&] { return contents(parts); });
    TensorAccess::seal(tensor);
    TensorOrigin& origin = parts.origin;
    if (!origin.name.empty() || !origin.extra.empty() || origin.file || !tensor.has_data()) {
      TensorAccess::set_origin(tensor, std::make_shared<const TensorOrigin>(std::move(origin)));
    }
    return tensor;
  }

  /// `name` is given for an initializer.
  Tensor sparse(std::string_view message, std::string_view* name = nullptr) {
    auto parts = std::make_shared<SparseParts>();
    parts->is_initializer = name != nullptr;
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case SparseField::Values:
          parts->values = dense(field.bytes(), name);
          break;
        case SparseField::Indices:
          parts->indices = dense(field.bytes());
          break;
        case SparseField::Dims:
          field.append_integers(parts->sizes);
          break;
        default:
          parts->extra += field.encoded;
      }
    });
    Tensor tensor =
        at_place([&] { return "sparse " + place(name == nullptr ? "" : *name); }, [&] { return spread(*parts); });
    TensorAccess::seal(tensor);
    auto origin = std::make_shared<TensorOrigin>();
    origin->sparse = std::move(parts);
    TensorAccess::set_origin(tensor, std::move(origin));
    return tensor;
  }

 private:
  struct Parts {
    std::string_view message;
    std::string_view name;
    ElementType type = ElementType::Undefined;
    Ints sizes;
    std::string_view raw;
    bool has_typed_data = false;
    bool is_external = false;
    bool is_segment = false;
    std::vector<std::pair<std::string, std::string>> external;
    TensorOrigin origin;
  };

  static std::string place(std::string_view name) { return name.empty() ? "tensor" : concat("tensor ", quote(name)); }

  static bool is_typed_data(std::uint32_t field) {
    return (field >= TensorField::FloatData && field <= TensorField::Int64Data) || field == TensorField::DoubleData ||
           field == TensorField::Uint64Data;
  }

  static std::uint32_t typed_field(ElementType type) {
    if (type == ElementType::String) return TensorField::StringData;
    if (type == ElementType::Float || type == ElementType::Complex64) return TensorField::FloatData;
    if (type == ElementType::Double || type == ElementType::Complex128) return TensorField::DoubleData;
    if (type == ElementType::UInt32 || type == ElementType::UInt64) return TensorField::Uint64Data;
    return type == ElementType::Int64 ? TensorField::Int64Data : TensorField::Int32Data;
  }

  static Parts split(std::string_view message) {
    Parts parts;
    parts.message = message;
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case TensorField::Dims:
          return field.append_integers(parts.sizes);
        case TensorField::ExternalData:
          return parts.external.push_back(decode_entry(field.bytes()));
        case TensorField::DataType:
          parts.type = static_cast<ElementType>(static_cast<std::int32_t>(field.integer()));
          break;
        case TensorField::Name:
          parts.name = field.bytes();
          break;
        case TensorField::RawData:
          parts.raw = field.bytes();
          break;
        case TensorField::DataLocation:
          parts.is_external = field.integer() == 1;
          break;
        case TensorField::Segment:
          parts.is_segment = true;
          break;
        default:
          if (is_typed_data(field.number)) {
            parts.has_typed_data = true;
          } else {
            parts.origin.extra += field.encoded;
          }
      }
    });
    return parts;
  }

  Tensor contents(Parts& parts) {
    if (parts.type <= ElementType::Undefined) throw ModelError("it has no element type");
    if (parts.is_segment) throw ModelError("it is stored in segments, which are not supported");
    if (parts.is_external) return external(parts);
    if (bit_width(parts.type) == 0 && parts.type != ElementType::String) {
      for_each_field(parts.message, [&](const Field& field) {
        if (field.number == TensorField::RawData || is_typed_data(field.number)) parts.origin.extra += field.encoded;
      });
      return TensorAccess::without_data(parts.type, std::move(parts.sizes));
    }
    if (parts.raw.empty() && (parts.has_typed_data || parts.type == ElementType::String)) return typed(parts);
    const Tensor tensor =
        Tensor::borrow(parts.type, std::move(parts.sizes), std::as_bytes(std::span(parts.raw)), owner_);
    return parts.type == ElementType::Bool ? tensor.aligned() : tensor;
  }

  /// The items are counted before anything is allocated: the sizes alone may ask for any amount of memory.
  static Tensor typed(const Parts& parts) {
    const Tensor shape = TensorAccess::without_data(parts.type, parts.sizes);
    const std::uint32_t expected = typed_field(parts.type);
    const bool is_fixed = expected == TensorField::FloatData || expected == TensorField::DoubleData;
    // Elements below 8 bits come packed, a byte to an item, and a complex number is two items.
    const std::size_t item_bytes =
        is_fixed ? (expected == TensorField::FloatData ? 4 : 8) : std::max<std::size_t>(bit_width(parts.type) / 8, 1);
    std::string fixed;
    std::vector<std::string_view> strings;
    Ints integers;
    for_each_field(parts.message, [&](const Field& field) {
      if (field.number != expected) return;
      if (is_fixed) {
        fixed += field.fixed_items(item_bytes);
      } else if (expected == TensorField::StringData) {
        strings.push_back(field.bytes());
      } else {
        field.append_integers(integers);
      }
    });
    const std::size_t found = fixed.size() / item_bytes + strings.size() + integers.size();
    const std::size_t needed = parts.type == ElementType::String ? shape.count() : shape.byte_size() / item_bytes;
    if (found != needed) {
      throw ModelError(concat("a ", parts.type, '[', join(parts.sizes), "] takes ", needed,
                              shape.count() > needed ? " packed bytes" : " values", ", but there are ", found));
    }

    Tensor tensor(parts.type, parts.sizes);
    if (!strings.empty()) std::copy(strings.begin(), strings.end(), tensor.mutable_data<std::string>().begin());
    std::byte* out = tensor.mutable_bytes().data();
    if (!fixed.empty()) std::memcpy(out, fixed.data(), fixed.size());
    for (std::size_t i = 0; i < integers.size(); ++i) {
      const std::int64_t item = parts.type == ElementType::Bool && integers[i] != 0 ? 1 : integers[i];
      store_bits(out, item_bytes * 8, i, static_cast<std::uint64_t>(item));
    }
    return tensor;
  }

  static std::size_t byte_count(const std::string& key, const std::string& text) {
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc{} || end != text.data() + text.size()) {
      throw ModelError(concat("the ", key, " of its external data is ", quote(text), ", not a number of bytes"));
    }
    return count;
  }

  Tensor external(Parts& parts) {
    if (parts.type == ElementType::String) throw ModelError("strings can't be external data");
    std::string location;
    std::size_t offset = 0;
    std::size_t length = 0;  // 0 if it is not stated
    for (const auto& [key, value] : parts.external) {
      if (key == "location") location = value;
      if (key == "offset") offset = byte_count(key, value);
      if (key == "length") length = byte_count(key, value);
    }
    Tensor shape = TensorAccess::without_data(parts.type, parts.sizes);
    const bool is_known = bit_width(parts.type) != 0;
    const std::shared_ptr<const MappedFile> file = files_.open(location);
    if (is_known && shape.count() == 0) return {parts.type, parts.sizes};
    if (!file) {
      parts.origin.missing_file = location;
      parts.origin.missing_entries = std::move(parts.external);
      return shape;
    }
    const std::size_t available = file->bytes().size() - std::min(offset, file->bytes().size());
    if (length == 0) length = is_known ? shape.byte_size() : available;
    if (length > available || available == 0) {
      throw FileError(concat("the weights file ", quote(location), " is truncated: it has ", file->bytes().size(),
                             " bytes, but ", length, " are needed at offset ", offset));
    }
    parts.origin.file = file;
    parts.origin.stored = file->bytes().substr(offset, length);
    return is_known ? Tensor::borrow(parts.type, parts.sizes, std::as_bytes(std::span(parts.origin.stored)), file)
                    : shape;
  }

  /// The dense form; without data if the parts have none, or it would pass the budget.
  Tensor spread(const SparseParts& parts) {
    const Tensor& values = parts.values;
    const Tensor& indices = parts.indices;
    if (values.rank() != 1) throw ModelError("its values are not a list");
    Tensor shape = TensorAccess::without_data(values.type(), parts.sizes);
    const bool is_flat = indices.sizes() == values.sizes();
    const bool fits = is_flat || indices.sizes() == Ints{values.sizes()[0], static_cast<std::int64_t>(shape.rank())};
    if (values.count() > 0 && (!fits || !is_integer(indices.type())))
      throw ModelError("its indices don't fit its values");
    const std::size_t width = bit_width(values.type());
    if (!values.has_data() || (values.count() > 0 && !indices.has_data()) || !is_real(values.type()) ||
        shape.byte_size() > spread_budget_) {
      return shape;
    }
    spread_budget_ -= shape.byte_size();

    Tensor tensor(values.type(), parts.sizes);
    const Ints extents = is_flat ? Ints{static_cast<std::int64_t>(shape.count())} : parts.sizes;
    for (std::size_t i = 0; i < values.count(); ++i) {
      std::int64_t position = 0;
      for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const std::int64_t index = indices.integer_at(i * extents.size() + axis);
        if (index < 0 || index >= extents[axis]) throw ModelError(concat("the index ", index, " is out of range"));
        position = position * extents[axis] + index;
      }
      store_bits(tensor.mutable_bytes().data(), width, static_cast<std::size_t>(position),
                 load_bits(values.bytes().data(), width, i));
    }
    return tensor;
  }

  std::shared_ptr<const void> owner_;
  WeightFiles files_;
  std::size_t spread_budget_ = std::size_t{1} << 28U;
};

}  // namespace dimguard::detail::proto
