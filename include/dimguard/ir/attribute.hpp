// A node's named parameters.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <vector>

#include "dimguard/ir/impl/declared_type.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/symbolic/dim_type.hpp"

namespace dimguard {

namespace detail {

struct GraphData;

/// All that an attribute holds but integers and a single float. One string, tensor, graph or type is a list of one.
struct AttributePayload {
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::vector<Tensor> tensors;  ///< a sparse tensor is here in its dense form
  std::vector<DeclaredTypePtr> types;
  std::string reference;  ///< in a function's body: the function's attribute that gives the value
  std::string extra;

 private:
  friend struct Subgraphs;
  std::vector<GraphData*> graphs_;  ///< owned by the model
};

/// A pass sees a node's attributes, and must not get from there to a graph that it could change unchecked.
struct Subgraphs {
  static std::vector<GraphData*>& of(AttributePayload& payload) { return payload.graphs_; }
  static const std::vector<GraphData*>& of(const AttributePayload& payload) { return payload.graphs_; }
};

}  // namespace detail

/// One attribute, as in `{"axis", 1}`, `{"perm", Ints{1, 0}}` or `{"mode", "edge"}`.
class Attribute {
 public:
  // clang-format off
  /// The values are ONNX's.
  enum class Kind : std::int32_t {
    Undefined, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs, SparseTensor, SparseTensors,
    Type, Types,
  };
  // clang-format on

  Attribute() = default;
  /// @{
  /// A number.
  template <std::integral Integer>
  Attribute(std::string key, Integer value)
      : name(std::move(key)), kind(Kind::Int), integer(static_cast<std::int64_t>(value)) {}
  template <std::floating_point Real>
  Attribute(std::string key, Real value) : name(std::move(key)), kind(Kind::Float), real(static_cast<float>(value)) {}
  /// @}
  /// Does not compile.
  template <std::derived_from<Dim> Size>
  Attribute(std::string key, Size size) : Attribute(std::move(key), size.Dim::operator std::int64_t()) {}
  /// An element type, as its number in ONNX.
  Attribute(std::string key, ElementType type) : Attribute(std::move(key), static_cast<std::int64_t>(type)) {}
  /// @{
  /// A value of the kind that its C++ type implies.
  Attribute(std::string key, Ints values) : name(std::move(key)), kind(Kind::Ints), integers(std::move(values)) {}
  DIMGUARD_INLINE Attribute(std::string key, std::string value);
  DIMGUARD_INLINE Attribute(std::string key, std::vector<float> values);
  DIMGUARD_INLINE Attribute(std::string key, std::vector<std::string> values);
  DIMGUARD_INLINE Attribute(std::string key, Tensor value);
  DIMGUARD_INLINE Attribute(std::string key, detail::GraphData& graph);
  /// @}

  std::string name;             ///< As the operator's specification spells it.
  Kind kind = Kind::Undefined;  ///< Which of the members below holds the value.
  float real = 0;               ///< For `Kind::Float`.
  std::int64_t integer = 0;     ///< For `Kind::Int`.
  Ints integers;                ///< For `Kind::Ints`.
  /// For the other kinds, and never null for them. Read it through `Node`'s checked accessors.
  std::shared_ptr<const detail::AttributePayload> payload;
};

/// A node's attributes.
using Attributes = std::vector<Attribute>;

/// Whether name, kind and every bit of the value agree. Subgraphs are identical only to themselves.
DIMGUARD_INLINE bool identical(const Attribute& a, const Attribute& b);
/// The name in ONNX's text syntax, such as "ints".
DIMGUARD_INLINE std::string to_string(Attribute::Kind kind);

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/attribute.ipp"
#endif
