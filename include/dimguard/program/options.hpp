// What the caller states about a program when it is loaded or built.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/policy/hint.hpp"

namespace dimguard {

/// What the caller states about the input dimension of one name. A dimension that the file leaves unnamed is called
/// after its input and axis, as in `x_dim0`.
struct DimensionHint {
  std::string name{};
  std::optional<Hint> hint{};          ///< If absent: STATIC with a `size`, else the default hint.
  std::optional<std::int64_t> size{};  ///< Makes it this number.
  std::int64_t min = 0;
  std::optional<std::int64_t> max{};
  /// Derives it from other dimensions, as in "past + seq". A name that no input has must get a hint of its own.
  std::string formula{};
  /// For code that declares `Examples`, and the size of a STATIC dimension that has no other. An `Oblivious` program
  /// does not keep it.
  std::optional<std::int64_t> example{};
};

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
