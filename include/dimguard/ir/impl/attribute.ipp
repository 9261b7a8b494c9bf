#pragma once

#include <algorithm>
#include <bit>

#include "dimguard/ir/attribute.hpp"

namespace dimguard {
namespace detail {

inline AttributePayload& start_payload(Attribute& attribute) {
  auto payload = std::make_shared<AttributePayload>();
  attribute.payload = payload;
  return *payload;
}

inline bool same_bits(float a, float b) { return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b); }

}  // namespace detail

DIMGUARD_INLINE Attribute::Attribute(std::string key, std::string value) : name(std::move(key)), kind(Kind::String) {
  detail::start_payload(*this).strings.push_back(std::move(value));
}
DIMGUARD_INLINE Attribute::Attribute(std::string key, std::vector<float> values)
    : name(std::move(key)), kind(Kind::Floats) {
  detail::start_payload(*this).floats = std::move(values);
}
DIMGUARD_INLINE Attribute::Attribute(std::string key, std::vector<std::string> values)
    : name(std::move(key)), kind(Kind::Strings) {
  detail::start_payload(*this).strings = std::move(values);
}
DIMGUARD_INLINE Attribute::Attribute(std::string key, Tensor value) : name(std::move(key)), kind(Kind::Tensor) {
  detail::start_payload(*this).tensors.push_back(detail::TensorAccess::sealed(std::move(value)));
}
DIMGUARD_INLINE Attribute::Attribute(std::string key, detail::GraphData& graph)
    : name(std::move(key)), kind(Kind::Graph) {
  detail::Subgraphs::of(detail::start_payload(*this)).push_back(&graph);
}

DIMGUARD_INLINE bool identical(const Attribute& a, const Attribute& b) {
  if (a.name != b.name || a.kind != b.kind || a.integer != b.integer || a.integers != b.integers) return false;
  if (!detail::same_bits(a.real, b.real)) return false;
  if (a.payload == b.payload) return true;
  if (!a.payload || !b.payload) return false;
  const detail::AttributePayload& x = *a.payload;
  const detail::AttributePayload& y = *b.payload;
  return x.strings == y.strings && detail::Subgraphs::of(x) == detail::Subgraphs::of(y) && x.types == y.types &&
         x.reference == y.reference && x.extra == y.extra &&
         std::equal(x.floats.begin(), x.floats.end(), y.floats.begin(), y.floats.end(), detail::same_bits) &&
         std::equal(x.tensors.begin(), x.tensors.end(), y.tensors.begin(), y.tensors.end(),
                    [](const Tensor& p, const Tensor& q) { return identical(p, q); });
}

DIMGUARD_INLINE std::string to_string(Attribute::Kind kind) {
  constexpr const char* names[] = {"undefined",      "float",      "int",        "string",  "tensor", "graph",
                                   "floats",         "ints",       "strings",    "tensors", "graphs", "sparse_tensor",
                                   "sparse_tensors", "type_proto", "type_protos"};
  const auto index = static_cast<std::size_t>(kind);
  return names[index < std::size(names) ? index : 0];
}

}  // namespace dimguard
