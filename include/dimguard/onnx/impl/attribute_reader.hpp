// From AttributeProto to the IR.
#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/onnx/impl/tensor_reader.hpp"
#include "dimguard/onnx/impl/type_codec.hpp"

namespace dimguard::detail::proto {

class AttributeReader {
 public:
  using ReadSubgraph = std::function<GraphData*(std::string_view)>;

  AttributeReader(TensorReader& tensors, bool in_function, ReadSubgraph read_subgraph)
      : tensors_(&tensors), in_function_(in_function), read_subgraph_(std::move(read_subgraph)) {}

  /// Those of one node.
  Attributes all(std::span<const std::string_view> messages) const {
    Attributes attributes;
    attributes.reserve(messages.size());
    for (const std::string_view message : messages) attributes.push_back(one(message));
    expect_distinct(attributes);
    return attributes;
  }

  /// Only the field that its kind names gives an attribute its value. The oldest files state no kind.
  Attribute one(std::string_view message) const {
    Attribute result;
    Kind seen = Kind::Undefined;
    std::string_view values;  // from the first field that holds one to the last
    std::shared_ptr<AttributePayload> stored;
    const auto payload = [&]() -> AttributePayload& {
      if (!stored) stored = std::make_shared<AttributePayload>();
      return *stored;
    };
    for_each_field(message, [&](const Field& field) {
      if (field.number == AttributeField::Name) {
        result.name = field.bytes();
      } else if (field.number == AttributeField::Kind) {
        result.kind = static_cast<Kind>(static_cast<std::int32_t>(field.integer()));
      } else if (field.number == AttributeField::Reference) {
        payload().reference = field.bytes();
      } else if (const Kind kind = attribute_kind_of(field.number); kind != Kind::Undefined) {
        seen = kind;
        const char* const start = values.empty() ? field.encoded.data() : values.data();
        values = {start, field.encoded.data() + field.encoded.size()};
      } else {
        payload().extra += field.encoded;
      }
    });
    at_place([&] { return concat("attribute ", quote(result.name)); },
             [&] {
               const bool is_reference = stored && !stored->reference.empty();
               if (result.kind == Kind::Undefined && !is_reference) result.kind = seen;
               if (result.kind < Kind::Undefined || result.kind > Kind::Types ||
                   (result.kind == Kind::Undefined && !is_reference)) {
                 throw ModelError("it has no type that we know");
               }
               if (is_reference && !in_function_)
                 throw ModelError("it refers to a function's attribute, but is in no function");
               if (is_reference) return;
               if (result.kind != Kind::Int && result.kind != Kind::Ints && result.kind != Kind::Float) payload();
               std::size_t count = 0;
               for_each_field(values, [&](const Field& field) {
                 if (attribute_kind_of(field.number) != result.kind) return;
                 attribute_value(field, result, stored.get());
                 ++count;
               });
               check_value_count(result.kind, count, seen);
               if (result.kind == Kind::String && count == 0) stored->strings.emplace_back();
             });
    result.payload = std::move(stored);
    return result;
  }

 private:
  using Kind = Attribute::Kind;

  static void expect_distinct(const Attributes& attributes) {
    if (attributes.size() < 2) return;
    std::vector<std::string_view> names;
    names.reserve(attributes.size());
    for (const Attribute& attribute : attributes) names.push_back(attribute.name);
    std::sort(names.begin(), names.end());
    const auto twice = std::adjacent_find(names.begin(), names.end());
    if (twice != names.end()) throw ModelError(concat("attribute ", quote(*twice), " is given twice"));
  }

  /// Some writers leave out a 0 or an empty string.
  static void check_value_count(Kind kind, std::size_t count, Kind seen) {
    const bool is_message =
        kind == Kind::Tensor || kind == Kind::Graph || kind == Kind::SparseTensor || kind == Kind::Type;
    if (count == 0 && seen != Kind::Undefined)
      throw ModelError(concat("its type is ", kind, ", but its value is of type ", seen));
    if (is_message ? count != 1 : kind == Kind::String && count > 1)
      throw ModelError(concat("it must hold one ", kind));
  }

  void attribute_value(const Field& field, Attribute& attribute, AttributePayload* payload) const {
    switch (attribute.kind) {
      case Kind::Int:
        attribute.integer = field.integer();
        break;
      case Kind::Float:
        attribute.real = field.real();
        break;
      case Kind::Ints:
        return field.append_integers(attribute.integers);
      case Kind::Floats:
        for (std::string_view rest = field.fixed_items(sizeof(float)); !rest.empty();
             rest.remove_prefix(sizeof(float))) {
          std::memcpy(&payload->floats.emplace_back(), rest.data(), sizeof(float));
        }
        break;
      case Kind::String:
      case Kind::Strings:
        payload->strings.emplace_back(field.bytes());
        break;
      case Kind::Tensor:
      case Kind::Tensors:
        return payload->tensors.push_back(tensors_->dense(field.bytes()));
      case Kind::SparseTensor:
      case Kind::SparseTensors:
        return payload->tensors.push_back(tensors_->sparse(field.bytes()));
      case Kind::Graph:
      case Kind::Graphs:
        return Subgraphs::of(*payload).push_back(read_subgraph_(field.bytes()));
      default:
        payload->types.push_back(decode_type(field.bytes()));
    }
  }

  static Kind attribute_kind_of(std::uint32_t field) {
    static constexpr auto kinds = [] {
      std::array<Kind, std::ranges::max(attribute_value_fields) + 1> by_field{};
      for (std::size_t i = 0; i < std::size(attribute_value_fields); ++i)
        by_field[attribute_value_fields[i]] = static_cast<Kind>(i);
      return by_field;
    }();
    return field < kinds.size() ? kinds[field] : Kind::Undefined;
  }

  TensorReader* tensors_;
  bool in_function_;
  ReadSubgraph read_subgraph_;
};

}  // namespace dimguard::detail::proto
