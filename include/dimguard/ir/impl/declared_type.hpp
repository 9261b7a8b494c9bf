// A type as a file spells it. It is a claim; what is known is a `Type`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dimguard/ir/element_type.hpp"

namespace dimguard::detail {

// Throughout the IR, `extra` holds the encoded protobuf fields that we do not interpret (doc strings, denotations,
// metadata, fields of later versions), to be written back as they came.

struct DeclaredDim {
  std::optional<std::int64_t> value{};
  std::string name{};
  std::string extra{};
  std::string
      placeholder{};  ///< The file's word for "any size", such as "None", where `name` was made up in its place.
};

struct DeclaredType {
  enum class Kind : std::uint8_t { Other, Tensor, SparseTensor, Sequence, Optional, Map };
  Kind kind = Kind::Other;
  ElementType element = ElementType::Undefined;  ///< of a tensor, or of a map's keys
  std::optional<std::vector<DeclaredDim>> shape{};
  std::shared_ptr<const DeclaredType> inner{};  ///< of a sequence's items, an optional's content or a map's values
  std::string extra{};
};

using DeclaredTypePtr = std::shared_ptr<const DeclaredType>;

}  // namespace dimguard::detail
