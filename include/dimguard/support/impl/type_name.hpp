// What messages call a pass or a need that has no name of its own.
#pragma once

#include <string_view>

namespace dimguard::detail {

/// The name of `T` without its namespaces and template arguments. It needs no RTTI.
template <class T>
constexpr std::string_view type_name() {
  std::string_view name = __PRETTY_FUNCTION__;
  name = name.substr(name.find("T = ") + 4);
  name = name.substr(0, name.find_first_of("<];"));
  const std::size_t scope = name.rfind("::");
  return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

}  // namespace dimguard::detail
