// What the caller states about a program when it is loaded or built.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/sizes/dimension.hpp"

namespace dimguard {

/// A hint for one axis of an input.
struct AxisHint {
  std::int64_t axis = 0;  ///< A negative one counts from the back.
  /// Without a name, the axis keeps the one that it has. A number that the input declares there becomes the example.
  DimensionHint dimension{};
};

/// Hints by input and axis, nested as the inputs are. `hints.hpp` has functions that make and change them.
struct InputHints {
  /// An input's name is that of its groups and its own, joined by dots: `cache.0.key`. Within a group, an empty name
  /// stands for the position.
  std::string name{};
  std::vector<AxisHint> axes{};
  std::vector<InputHints> parts{};
};

/// How a program is set up.
struct ProgramOptions {
  std::vector<DimensionHint> dimensions{};
  /// For the symbolic dimensions that have no hint of their own. If absent, the policy's.
  std::optional<Hint> default_hint{};
  /// Throw `ModelError`, listing them all, if declared shapes conflict with inferred ones.
  bool strict = false;
  /// Believe the declared shapes of operators that have no rule.
  bool trust_declared = false;
  /// Throw `PolicyError` at the first AUTO dimension that becomes a number.
  bool stop_if_static = false;
  /// Report a violated DYNAMIC hint as a warning, and go on.
  bool lenient = false;
  /// Shape rules for the caller's own operators, or in place of ours.
  ShapeRules rules{};
  /// Hints by input and axis. Those in `dimensions` override them.
  std::vector<InputHints> inputs{};
};

}  // namespace dimguard
