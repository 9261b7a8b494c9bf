// The metadata in which a rewritten model records what it relies on, each a condition on the input dimensions.
#pragma once

#include <string_view>

namespace dimguard::detail {

inline constexpr std::string_view ranges_key = "dimguard.ranges";
inline constexpr std::string_view guards_key = "dimguard.guards";

}  // namespace dimguard::detail
