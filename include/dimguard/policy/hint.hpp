// Hints, guard modes, and the policy that they make.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <boost/hana/integral_constant.hpp>
#include <boost/hana/maximum.hpp>
#include <boost/hana/tuple.hpp>

namespace dimguard {

/// How far a dimension is protected, from weakest to strongest.
enum class Hint : std::uint8_t {
  Static,   ///< It is a stated size.
  Auto,     ///< It is a symbol. A pass that has the right may guard or fix it.
  Dynamic,  ///< It is a symbol that no pass can narrow.
};

/// "STATIC", "AUTO" or "DYNAMIC".
constexpr const char* to_string(Hint hint) {
  return hint == Hint::Static ? "STATIC" : hint == Hint::Auto ? "AUTO" : "DYNAMIC";
}

/// The guard mode that keeps example sizes, for code that declares `Examples`.
struct Backed {};
/// The guard mode that never stores example sizes.
struct Oblivious {};

/// `Backed` or `Oblivious`.
template <class T>
concept GuardMode = std::is_same_v<T, Backed> || std::is_same_v<T, Oblivious>;

/// What may be done to a program's sizes: its guard mode, and the strongest hint among its input dimensions.
template <GuardMode Guards, Hint Strongest>
struct Policy {
  using guards = Guards;                   ///< `Backed` or `Oblivious`.
  static constexpr Hint hint = Strongest;  ///< The strongest hint that any dimension may have.
};

/// The policy of a program whose input dimensions have these hints.
template <GuardMode Guards, Hint... Hints>
using PolicyFor = Policy<Guards, static_cast<Hint>(decltype(+boost::hana::maximum(
                                     boost::hana::tuple_c<int, 0, static_cast<int>(Hints)...>))::value)>;

/// A named axis of a `PerDimension` policy, as data.
struct AxisInfo {
  std::string_view name;         ///< The dimension's name.
  Hint hint = Hint::Auto;        ///< How far it is protected.
  std::int64_t min = 0;          ///< Its least size.
  std::int64_t max = INT64_MAX;  ///< Its greatest size.
};

/// A policy as data: what a need looks at, in the compiler and on the command line alike.
struct PolicyInfo {
  bool backed = false;               ///< Whether it keeps example sizes.
  Hint hint = Hint::Auto;            ///< The strongest hint.
  bool per_dimension = false;        ///< Whether it names its axes.
  std::span<const AxisInfo> axes{};  ///< Those axes.

  /// Whether `axes` has this name.
  constexpr bool names(std::string_view name) const {
    for (const AxisInfo& axis : axes) {
      if (axis.name == name) return true;
    }
    return false;
  }
  /// The hint of a named axis. Any other dimension may be as strong as the strongest.
  constexpr Hint hint_of(std::string_view name) const {
    for (const AxisInfo& axis : axes) {
      if (axis.name == name) return axis.hint;
    }
    return hint;
  }
};

namespace detail {

using PolicyValue = PolicyInfo;

template <class P>
inline constexpr PolicyInfo policy_value{std::is_same_v<typename P::guards, Backed>, P::hint};

}  // namespace detail
}  // namespace dimguard
