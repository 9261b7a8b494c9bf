// Codes for the standard operators, and what their schemas say at compile time.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "dimguard/ir/operator_table.hpp"
#include "dimguard/ir/traits.hpp"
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

/// What one version of an operator takes and gives.
struct Signature {
  int since;
  const char* inputs;  ///< a letter each: required, optional or variadic
  int min_inputs;
  int min_outputs;
  int max_outputs;  ///< -1: no limit
  /// Each is its name, ':' or, if it is required, '!', and a letter for its kind: a capital for a list.
  const char* attributes;

  /// -1: no limit
  constexpr int max_inputs() const {
    int count = 0;
    while (inputs[count] == 'r' || inputs[count] == 'o') ++count;
    return inputs[count] == 'v' ? -1 : count;
  }
};

/// What a schema says of all versions together. `impl/schema.hpp` answers for one version.
struct OpInfo {
  std::string_view name;
  Trait traits;
  int first_opset;
  int min_inputs;
  int max_inputs;   ///< -1: no limit
  int max_outputs;  ///< -1: no limit
};

constexpr OpInfo summary_of(std::string_view name, Trait traits, std::initializer_list<Signature> versions) {
  const auto wider = [](int a, int b) { return a < 0 || b < 0 ? -1 : a < b ? b : a; };
  OpInfo info{name, with_implied(traits), versions.begin()->since, versions.begin()->min_inputs, 0, 0};
  for (const Signature& version : versions) {
    if (version.min_inputs < info.min_inputs) info.min_inputs = version.min_inputs;
    info.max_inputs = wider(info.max_inputs, version.max_inputs());
    info.max_outputs = wider(info.max_outputs, version.max_outputs);
  }
  return info;
}

namespace schemas {
using enum Trait;
/// Indexed by `Op`.
inline constexpr OpInfo op_infos[] = {{"", None, 0, 0, -1, -1},
#define DIMGUARD_INFO(name, traits, types, ...) summary_of({#name, sizeof(#name) - 1}, traits, {__VA_ARGS__}),
                                      DIMGUARD_OPERATORS(DIMGUARD_INFO)
#undef DIMGUARD_INFO
};
}  // namespace schemas
using schemas::op_infos;
inline constexpr std::size_t op_count = sizeof(op_infos) / sizeof(op_infos[0]);

/// The default domain's operator of this name, if we know it at this opset; else `op::Other`.
DIMGUARD_INLINE Op find_op(std::string_view name, int opset);

}  // namespace detail

/// Whether a standard operator has any of `wanted`. `Node::is` knows more: the version, and other domains.
constexpr bool has_trait(Op op, Trait wanted) { return has_trait(detail::op_infos[op].traits, wanted); }

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/ir/impl/op.ipp"
#endif
