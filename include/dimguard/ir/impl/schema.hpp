// Questions to the schemas of `operator_table.hpp`, by version.
#pragma once

#include <string_view>
#include <vector>

#include "dimguard/ir/attribute.hpp"
#include "dimguard/ir/op.hpp"
#include "dimguard/ir/type.hpp"

namespace dimguard::detail {

struct AttributeRule {
  std::string_view name;
  Attribute::Kind kind;
  bool is_required;
};

/// The one in force at that opset; the oldest if the operator came later. That of `op::Other` takes any inputs.
DIMGUARD_INLINE const Signature& signature_of(Op op, int opset);
DIMGUARD_INLINE std::vector<AttributeRule> attributes_of(const Signature& signature);
DIMGUARD_INLINE bool has_attribute(Op op, int opset, std::string_view name);
/// What a new node has that the operator does not take, as in "3 inputs and 1 outputs"; empty if it fits.
DIMGUARD_INLINE std::string signature_mismatch(Op op, int opset, std::size_t inputs, std::size_t outputs,
                                               const Attributes& attributes);

/// The opset from which the operator takes `type` at `place` ("i0", "o1"), if that is after 11; else 0.
DIMGUARD_INLINE int first_opset_taking(Op op, std::string_view place, const Type& type);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/schema.ipp"
#endif
