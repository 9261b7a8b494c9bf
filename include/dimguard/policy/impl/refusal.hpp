// Needs as data, and why a policy refuses one.
#pragma once

#include "dimguard/policy/hint.hpp"

// The compiler and the command line refuse with the same words, and a `static_assert` takes only a literal.
#define DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS                                                                       \
  "dimguard: this code needs Examples, but an Oblivious program has no example sizes; leave it out, decide with " \
  "proven(cond) instead, or use the Backed policy"
#define DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC                                                                        \
  "dimguard: this code needs Examples, but a guard could narrow a DYNAMIC dimension; leave it out, decide with " \
  "proven(cond) instead, or make the dimensions AUTO"
#define DIMGUARD_NO_EXAMPLE_OF_DYNAMIC                                                                        \
  "dimguard: this code needs ExamplesOf a dimension that the policy keeps DYNAMIC; decide with proven(cond) " \
  "instead, or make that dimension Auto in a PerDimension policy"
#define DIMGUARD_NO_EXAMPLE_OF_UNNAMED                                                                            \
  "dimguard: this code needs ExamplesOf a dimension that the policy does not name; correct the spelling, or add " \
  "the dimension to the policy as Auto"
#define DIMGUARD_NO_STATIC_SHAPES                                                                                  \
  "dimguard: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions; leave it out, or " \
  "make every dimension STATIC"
#define DIMGUARD_NO_OWN_NEED                                                                                      \
  "dimguard: this code has a need whose granted_by(policy) is false for this policy; leave the code out, or use " \
  "a policy that grants it"

namespace dimguard::detail {

/// If several needs are refused, the earliest reason here is given.
enum class Refusal : std::uint8_t { Oblivious, SomeDynamic, NamedDynamic, Unnamed, NotStatic, OwnNeed, None };

/// The dimensions whose examples a need gives.
enum class Reach : std::uint8_t { Nothing, Named, Auto, All };

struct NeedInfo {
  std::string_view name;
  Refusal (*refusal)(const PolicyInfo&);
  Reach reach = Reach::Nothing;
  std::span<const std::string_view> dimensions{};  ///< for `Reach::Named`
};

/// A set of needs as data, for the non-template core.
using NeedsValue = std::span<const NeedInfo>;

constexpr Refusal refusal_of_examples(const PolicyInfo& policy, Reach reach,
                                      std::span<const std::string_view> names = {}) {
  if (!policy.backed) return Refusal::Oblivious;
  for (const std::string_view name : names) {
    if (policy.per_dimension && !policy.names(name)) return Refusal::Unnamed;
    if (policy.hint_of(name) == Hint::Dynamic) return Refusal::NamedDynamic;
  }
  const bool tells_apart = reach == Reach::Named || (reach == Reach::Auto && policy.per_dimension);
  return policy.hint == Hint::Dynamic && !tells_apart ? Refusal::SomeDynamic : Refusal::None;
}

constexpr Refusal first_refusal(const PolicyInfo& policy, NeedsValue needs) {
  Refusal first = Refusal::None;
  for (const NeedInfo& need : needs) {
    if (const Refusal each = need.refusal(policy); each < first) first = each;
  }
  return first;
}

/// Why the policy does not grant the needs; null if it does.
constexpr const char* refusal(const PolicyInfo& policy, NeedsValue needs) {
  constexpr const char* sentences[] = {DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS,
                                       DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC,
                                       DIMGUARD_NO_EXAMPLE_OF_DYNAMIC,
                                       DIMGUARD_NO_EXAMPLE_OF_UNNAMED,
                                       DIMGUARD_NO_STATIC_SHAPES,
                                       DIMGUARD_NO_OWN_NEED,
                                       nullptr};
  return sentences[static_cast<std::size_t>(first_refusal(policy, needs))];
}

/// Whether the needs give more than `least`.
constexpr bool reaches_past(NeedsValue needs, Reach least) {
  for (const NeedInfo& need : needs) {
    if (need.reach > least) return true;
  }
  return false;
}

/// Whether the needs give the example of this dimension, provided that it is not DYNAMIC.
constexpr bool reaches(NeedsValue needs, std::string_view dimension) {
  for (const NeedInfo& need : needs) {
    for (const std::string_view name : need.dimensions) {
      if (name == dimension) return true;
    }
  }
  return reaches_past(needs, Reach::Named);
}

}  // namespace dimguard::detail
