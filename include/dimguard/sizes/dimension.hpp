// What is stated about a dimension, what has become of it, and the guards on it.
#pragma once

#include <optional>
#include <string>

#include "dimguard/policy/hint.hpp"
#include "dimguard/support/finding.hpp"
#include "dimguard/symbolic/dim.hpp"

namespace dimguard {

/// What the caller states about the input dimension of one name. A dimension that the file leaves unnamed is called
/// after its input and axis, as in `x_dim0`.
struct DimensionHint {
  std::string name{};                  ///< The dimension that is meant.
  std::optional<Hint> hint{};          ///< If absent: STATIC with a `size`, else the default hint.
  std::optional<std::int64_t> size{};  ///< Makes it this number.
  std::int64_t min = 0;                ///< Its least size.
  std::optional<std::int64_t> max{};   ///< Its greatest size, if it has one.
  /// Derives it from other dimensions, as in "past + seq". A name that no input has must get a hint of its own.
  std::string formula{};
  /// For code that may read examples, and the size of a STATIC dimension that has no other. An `Oblivious` program
  /// does not keep it.
  std::optional<std::int64_t> example{};
};

/// One named input dimension.
struct Dimension {
  std::string name;                   ///< As the inputs' shapes spell it.
  Hint hint = Hint::Auto;             ///< How far it is protected.
  std::int64_t min = 0;               ///< Its least size.
  std::optional<std::int64_t> max{};  ///< Its greatest size, if it has one.
  Dim size{};                         ///< What it is now: its own symbol, a formula of the others, or a number.
};

/// A condition on the input sizes that was taken from the example, or stated with `check`. The saved model refuses
/// inputs that break it.
struct Guard {
  Cond cond{true};          ///< What must hold.
  std::string pass{};       ///< Who asked.
  std::string node{};       ///< The label of the node that it was looking at, if any.
  SourceLocation source{};  ///< The line of traced code that asked, if any.
};

}  // namespace dimguard
