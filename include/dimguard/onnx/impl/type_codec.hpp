// Between TypeProto and `DeclaredType`.
#pragma once

#include "dimguard/ir/impl/declared_type.hpp"
#include "dimguard/onnx/impl/decoder.hpp"
#include "dimguard/onnx/impl/encoder.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::proto {

inline DeclaredDim decode_dim(std::string_view message) {
  DeclaredDim dim;
  for_each_field(message, [&](const Field& field) {
    if (field.number == DimField::Value) {
      dim.value = field.integer();
      dim.name.clear();
    } else if (field.number == DimField::Param) {
      dim.name = field.bytes();
      dim.value.reset();
    } else {
      dim.extra += field.encoded;
    }
  });
  return dim;
}

/// Protobuf merges the occurrences of a message, so the unknown fields of a nested one can be kept as a second.
inline void keep_nested(std::string& extra, std::uint32_t field, std::string_view unknown) {
  if (unknown.empty()) return;
  Encoder wrapped;
  wrapped.bytes(field, unknown);
  extra += wrapped.joined();
}

/// Returns the unknown fields.
inline std::string decode_shape(std::string_view message, DeclaredType& type) {
  std::string unknown;
  if (!type.shape) type.shape.emplace();
  for_each_field(message, [&](const Field& field) {
    if (field.number != ShapeField::Dim) {
      unknown += field.encoded;
    } else if (type.shape->size() < limits::rank) {
      type.shape->push_back(decode_dim(field.bytes()));
    } else {
      throw LimitError(concat("its shape has more than ", limits::rank, " axes"));
    }
  });
  return unknown;
}

inline DeclaredType::Kind kind_of_field(std::uint32_t field) {
  using Kind = DeclaredType::Kind;
  if (field == TypeField::Tensor) return Kind::Tensor;
  if (field == TypeField::SparseTensor) return Kind::SparseTensor;
  if (field == TypeField::Sequence) return Kind::Sequence;
  if (field == TypeField::Optional) return Kind::Optional;
  return field == TypeField::Map ? Kind::Map : Kind::Other;
}

inline DeclaredTypePtr decode_type(std::string_view message, std::size_t depth = 0) {
  using Kind = DeclaredType::Kind;
  if (depth > limits::nesting) throw LimitError(concat("its type is nested more than ", limits::nesting, " deep"));
  auto type = std::make_shared<DeclaredType>();
  for_each_field(message, [&](const Field& outer) {
    const Kind kind = kind_of_field(outer.number);
    if (kind == Kind::Other) {
      type->extra += outer.encoded;
      return;
    }
    if (type->kind != Kind::Other && type->kind != kind) throw ModelError("its type is of two kinds at once");
    type->kind = kind;
    const bool is_tensor = kind == Kind::Tensor || kind == Kind::SparseTensor;
    const bool is_map = kind == Kind::Map;
    std::string unknown;
    for_each_field(outer.bytes(), [&](const Field& field) {
      if (is_tensor ? field.number == TensorTypeField::ElementType : is_map && field.number == MapTypeField::Key) {
        type->element = static_cast<ElementType>(static_cast<std::int32_t>(field.integer()));
      } else if (is_tensor && field.number == TensorTypeField::Shape) {
        keep_nested(unknown, field.number, decode_shape(field.bytes(), *type));
      } else if (is_map ? field.number == MapTypeField::Item : !is_tensor && field.number == ContainerTypeField::Item) {
        type->inner = decode_type(field.bytes(), depth + 1);
      } else {
        unknown += field.encoded;
      }
    });
    keep_nested(type->extra, outer.number, unknown);
  });
  return type;
}

inline void encode_tensor_type(Encoder& out, const DeclaredType& type) {
  out.integer(TensorTypeField::ElementType, static_cast<std::int32_t>(type.element));
  if (!type.shape) return;
  out.message(TensorTypeField::Shape, [&] {
    for (const DeclaredDim& dim : *type.shape) {
      out.message(ShapeField::Dim, [&] {
        if (dim.value) {
          out.integer(DimField::Value, *dim.value);
        } else {
          out.bytes_if_any(DimField::Param, dim.name);
        }
        out.fields(dim.extra);
      });
    }
  });
}

inline void encode_type(Encoder& out, std::uint32_t field, const DeclaredType& type) {
  using Kind = DeclaredType::Kind;
  const auto item = [&](std::uint32_t item_field) {
    if (type.inner) encode_type(out, item_field, *type.inner);
  };
  out.message(field, [&] {
    if (type.kind == Kind::Tensor || type.kind == Kind::SparseTensor) {
      out.message(type.kind == Kind::Tensor ? TypeField::Tensor : TypeField::SparseTensor,
                  [&] { encode_tensor_type(out, type); });
    } else if (type.kind == Kind::Sequence || type.kind == Kind::Optional) {
      out.message(type.kind == Kind::Sequence ? TypeField::Sequence : TypeField::Optional,
                  [&] { item(ContainerTypeField::Item); });
    } else if (type.kind == Kind::Map) {
      out.message(TypeField::Map, [&] {
        out.integer(MapTypeField::Key, static_cast<std::int32_t>(type.element));
        item(MapTypeField::Item);
      });
    }
    out.fields(type.extra);
  });
}

}  // namespace dimguard::detail::proto
