// What the caller states about a program when it is loaded or built.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dimguard/infer/shape_rule.hpp"
#include "dimguard/ir/operator_traits.hpp"
#include "dimguard/ir/tensor.hpp"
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
  std::vector<AxisHint> axes{};     ///< For the axes of a tensor.
  std::vector<InputHints> parts{};  ///< For the members of a tuple or struct.
};

/// One axis of an input's new shape: a number, a name, or neither, which leaves it open.
struct AxisSize {
  /// An open axis. It keeps its name, if it has one.
  AxisSize() = default;
  /// A static axis.
  template <std::integral Number>
  AxisSize(Number number) : size(number) {}
  /// An axis with the dimension of this name.
  AxisSize(std::string dimension) : name(std::move(dimension)) {}
  /// Likewise.
  AxisSize(const char* dimension) : name(dimension) {}

  std::optional<std::int64_t> size{};  ///< The number, if it is one.
  std::string name{};                  ///< The name, if it is one.
};

/// Changes to a model's inputs and outputs. They are made in this order, before anything is inferred.
struct InterfaceChanges {
  /// Whole shapes, by input. What replaces a dimension's name replaces it in the other inputs too.
  std::map<std::string, std::vector<AxisSize>> shapes{};
  /// The inputs that become constants.
  std::map<std::string, Tensor> constants{};
  /// Initializers that are also inputs become constants, and leave the inputs.
  bool constant_weights = false;
  /// New names of inputs and outputs, by old name.
  std::map<std::string, std::string> names{};
};

/// How a program is set up.
struct ProgramOptions {
  /// Hints by name. One called `*` is for each dimension that has no other. One called `x_dim2` may speak of a static
  /// axis of the input `x`, which it makes a dimension.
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
  /// Made first, so the hints speak of the changed model.
  InterfaceChanges changes{};
  /// What the passes may assume of the caller's own operators.
  OperatorTraits traits{};
};

}  // namespace dimguard
