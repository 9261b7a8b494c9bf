// The JSON forms that the commands share.
#pragma once

#include <nlohmann/json.hpp>

#include "dimguard/cli/impl/invocation.hpp"

namespace dimguard::detail::cli {

using Json = nlohmann::ordered_json;

/// In ASCII, whatever bytes the names hold.
DIMGUARD_INLINE void print_json(std::ostream& out, const Json& json);
/// As it is, or with --json as the member `text`.
DIMGUARD_INLINE void print_text(Invocation& invocation, const std::string& text);
/// A number, or else the formula.
DIMGUARD_INLINE Json size_json(Dim size);
DIMGUARD_INLINE Json findings_json(std::span<const Finding> findings);
DIMGUARD_INLINE Json dimensions_json(const AnyProgram& program);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/commands/json.ipp"
#endif
