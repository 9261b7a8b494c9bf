// The field numbers of ONNX's messages.
#pragma once

#include <cstdint>

namespace dimguard::detail::proto {

// clang-format off
struct ModelField {
  enum : std::uint32_t {
    IrVersion = 1, ProducerName = 2, ProducerVersion = 3, Domain = 4, ModelVersion = 5, DocString = 6, Graph = 7,
    OpsetImport = 8, Metadata = 14, TrainingInfo = 20, Function = 25
  };
};
struct GraphField {
  enum : std::uint32_t {
    Node = 1, Name = 2, Initializer = 5, DocString = 10, Input = 11, Output = 12, ValueInfo = 13,
    QuantizationAnnotation = 14, SparseInitializer = 15, Metadata = 16
  };
};
struct AnnotationField { enum : std::uint32_t { TensorName = 1, Parameters = 2 }; };
struct TrainingField { enum : std::uint32_t { Algorithm = 2, InitializationBinding = 3, UpdateBinding = 4 }; };
struct FunctionField {
  enum : std::uint32_t {
    Name = 1, Input = 4, Output = 5, AttributeName = 6, Node = 7, DocString = 8, OpsetImport = 9, Domain = 10,
    AttributeDefault = 11, ValueInfo = 12, Overload = 13, Metadata = 14
  };
};
struct NodeField {
  enum : std::uint32_t {
    Input = 1, Output = 2, Name = 3, OpType = 4, Attribute = 5, DocString = 6, Domain = 7, Overload = 8, Metadata = 9,
    DeviceConfiguration = 10
  };
};
struct AttributeField {
  enum : std::uint32_t {
    Name = 1, Float = 2, Int = 3, String = 4, Tensor = 5, Graph = 6, Floats = 7, Ints = 8, Strings = 9, Tensors = 10,
    Graphs = 11, DocString = 13, Type = 14, Types = 15, Kind = 20, Reference = 21, Sparse = 22, Sparses = 23
  };
};
/// The field that holds an attribute's value, by the code of its kind.
inline constexpr std::uint32_t attribute_value_fields[] = {
    0, AttributeField::Float, AttributeField::Int, AttributeField::String, AttributeField::Tensor,
    AttributeField::Graph, AttributeField::Floats, AttributeField::Ints, AttributeField::Strings,
    AttributeField::Tensors, AttributeField::Graphs, AttributeField::Sparse, AttributeField::Sparses,
    AttributeField::Type, AttributeField::Types};
struct TensorField {
  enum : std::uint32_t {
    Dims = 1, DataType = 2, Segment = 3, FloatData = 4, Int32Data = 5, StringData = 6, Int64Data = 7, Name = 8,
    RawData = 9, DoubleData = 10, Uint64Data = 11, ExternalData = 13, DataLocation = 14
  };
};
struct SparseField { enum : std::uint32_t { Values = 1, Indices = 2, Dims = 3 }; };
struct ValueInfoField { enum : std::uint32_t { Name = 1, Type = 2 }; };
struct TypeField {
  enum : std::uint32_t { Tensor = 1, Sequence = 4, Map = 5, Denotation = 6, Opaque = 7, SparseTensor = 8, Optional = 9 };
};
/// Dense and sparse.
struct TensorTypeField { enum : std::uint32_t { ElementType = 1, Shape = 2 }; };
/// Sequence and optional.
struct ContainerTypeField { enum : std::uint32_t { Item = 1 }; };
struct MapTypeField { enum : std::uint32_t { Key = 1, Item = 2 }; };
struct OpaqueTypeField { enum : std::uint32_t { Domain = 1, Name = 2 }; };
struct ShapeField { enum : std::uint32_t { Dim = 1 }; };
struct DimField { enum : std::uint32_t { Value = 1, Param = 2, Denotation = 3 }; };
struct OpsetField { enum : std::uint32_t { Domain = 1, Version = 2 }; };
struct EntryField { enum : std::uint32_t { Key = 1, Value = 2 }; };
// clang-format on

}  // namespace dimguard::detail::proto
