// The policy that keeps each named axis in its type.
#pragma once

#include <array>

#include "dimguard/policy/axes.hpp"

// A `static_assert` takes only a literal, and formulas refuse with the same words.
#define DIMGUARD_ONE_NAME_ONE_DIMENSION                                                                                \
  "dimguard: one name is one dimension, but here it has two hints or two ranges; declare it alike everywhere, or use " \
  "two names"

namespace dimguard {
namespace detail {

/// Has no name for an axis that is neither `Dynamic` nor `Auto`.
template <class Axis>
inline constexpr AxisInfo axis_info{};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
inline constexpr AxisInfo axis_info<Dynamic<Text, Min, Max>>{Text.view(), Hint::Dynamic, Min, Max};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
inline constexpr AxisInfo axis_info<Auto<Text, Min, Max>>{Text.view(), Hint::Auto, Min, Max};

template <class... Axes>
inline constexpr std::array<AxisInfo, sizeof...(Axes)> axis_infos{axis_info<Axes>...};

constexpr bool each_name_means_one_thing(std::span<const AxisInfo> axes) {
  for (const AxisInfo& a : axes) {
    for (const AxisInfo& b : axes) {
      if (a.name == b.name && (a.hint != b.hint || a.min != b.min || a.max != b.max)) return false;
    }
  }
  return true;
}

}  // namespace detail

/// A policy with a hint and a range for each dimension: `PerDimension<Backed, Dynamic<"batch">, Auto<"height">>`.
/// Under `Backed` it keeps the examples of its AUTO axes, and no others. A dimension that it does not name gets the
/// strongest of its hints.
template <GuardMode Guards, class... Axes>
struct PerDimension {
  static_assert((!detail::axis_info<Axes>.name.empty() && ...),
                "dimguard: each axis of PerDimension is a Dynamic or an Auto with a name; leave static sizes out");
  static_assert(detail::each_name_means_one_thing(detail::axis_infos<Axes...>), DIMGUARD_ONE_NAME_ONE_DIMENSION);

  /// `Backed` or `Oblivious`.
  using guards = Guards;
  /// The strongest hint among the axes.
  static constexpr Hint hint = detail::strongest_hint<Axes...>();
};

namespace detail {

template <class Guards, class... Axes>
inline constexpr PolicyInfo policy_value<PerDimension<Guards, Axes...>>{
    std::is_same_v<Guards, Backed>, PerDimension<Guards, Axes...>::hint, true, axis_infos<Axes...>};

}  // namespace detail
}  // namespace dimguard
