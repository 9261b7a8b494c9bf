// Codes for the standard operators.
#pragma once

#include <cstdint>
#include <string_view>

#include "dimguard/ir/operator_table.hpp"
#include "dimguard/support/config.hpp"

namespace dimguard {

/// `op::Add`, `op::Reshape` and so on: one code for each operator of ONNX's default domain.
namespace op {
/// `Other` is an operator of another domain, a call of a local function, a version that we don't know, or a node with
/// an attribute that we don't know. So a private operator that is called "Relu" is never `op::Relu`.
enum Code : std::uint16_t {
  Other,
#define DIMGUARD_CODE(name, ...) name,
  DIMGUARD_OPERATORS(DIMGUARD_CODE)
#undef DIMGUARD_CODE
};
}  // namespace op

/// An operator's code.
using Op = op::Code;

/// The newest opset of the default domain that we know. A later one may have changed any operator.
inline constexpr int newest_opset = 28;

namespace detail {

struct OpInfo {
  std::string_view name;
  int first_opset;
  int min_inputs;
  int max_inputs;   ///< -1: no limit
  int max_outputs;  ///< -1: no limit
};

/// Indexed by `Op`.
inline constexpr OpInfo op_infos[] = {{"", 0, 0, -1, -1},
#define DIMGUARD_INFO(name, ...) {#name, __VA_ARGS__},
                                      DIMGUARD_OPERATORS(DIMGUARD_INFO)
#undef DIMGUARD_INFO
};
inline constexpr std::size_t op_count = sizeof(op_infos) / sizeof(op_infos[0]);

/// The default domain's operator of this name, if we know it at this opset; else `op::Other`.
DIMGUARD_INLINE Op find_op(std::string_view name, int opset);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/op.ipp"
#endif
