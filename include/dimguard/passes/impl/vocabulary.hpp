// What the built-in passes are written in: the pattern language, the helpers, and names for captures. Their private
// code is in `passes::detail`, from where the `detail` of other layers is out of sight.
#pragma once

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "dimguard/pattern.hpp"
#include "dimguard/rewriting.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::passes::detail {

using namespace pattern;
using namespace rewriting;
// The names that both `dimguard` and `pattern` have.
using dimguard::Shape;
using pattern::dim;
using pattern::rest;
using pattern::shape;

inline constexpr auto x = pattern::any<"x">;
inline constexpr auto y = pattern::any<"y">;
inline constexpr auto z = pattern::any<"z">;
inline constexpr auto inner = pattern::any<"inner">;  ///< the result of a node within the match
inline constexpr auto c = pattern::literal<"c">;
inline constexpr auto k = pattern::literal<"k">;
inline constexpr auto before = rest<"before">;
inline constexpr auto after = rest<"after">;
inline constexpr auto others = rest<"others">;

inline bool has_common_float(Value value) { return is_common_float(value.element_type()); }

/// Equal for sizes that are spelled alike.
inline std::size_t hash_of_sizes(std::span<const Dim> sizes, std::size_t seed) {
  std::size_t hash = boost::hash_value(sizes.size());
  boost::hash_combine(hash, seed);
  for (const Dim size : sizes) boost::hash_combine(hash, std::hash<Dim>{}(size));
  return hash;
}

/// Of Splits and Concats.
inline bool have_same_axis(Node a, Node b) { return axis_of(a) && axis_of(a) == axis_of(b); }

/// A Concat like this one of other parts, or the only part.
inline Value joined(BasicRewriter& rw, Node concat, const Values& parts) {
  return parts.size() == 1 ? parts[0] : rw.add_like(concat, parts).output();
}

template <class... Each>
Rules<Needs<>> rule_set(Each... rules) {
  return Rules<Needs<>>("", std::move(rules)...).conservative();
}

}  // namespace dimguard::passes::detail
