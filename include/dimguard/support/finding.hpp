// The one channel for everything that is reported without being thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dimguard/support/config.hpp"
#include "dimguard/support/impl/printable.hpp"

namespace dimguard {

/// The line of a front end's source that made a node. `file` is empty if there is none.
struct SourceLocation {
  std::string file;          ///< Empty if the place is unknown.
  std::uint32_t line = 0;    ///< From 1; 0 if unknown.
  std::uint32_t column = 0;  ///< From 1; 0 if unknown.
};

/// A number for the dimension of this name.
struct NamedSize {
  std::string name;       ///< The dimension.
  std::int64_t size = 0;  ///< Its size.
};

/// How serious a finding is.
enum class Level : std::uint8_t { Note, Warning, Error };

/// A conflict, guard, specialization or failed check.
struct Finding {
  Level level = Level::Warning;         ///< How serious it is.
  std::string rule{};                   ///< A stable id for the kind of finding, such as "shape-conflict".
  std::string message{};                ///< One printable line. It does not repeat the node or the pass.
  std::string node{};                   ///< The label of the node behind it, if any.
  std::string pass{};                   ///< The pass behind it, if any.
  SourceLocation source{};              ///< The line of code behind it, if known.
  std::vector<NamedSize> sizes{};       ///< The sizes at which it shows, if it was found by running.
  std::optional<std::uint64_t> seed{};  ///< The seed of the inputs, if it was found by running.
};

/// "note", "warning" or "error".
DIMGUARD_INLINE std::string to_string(Level level);
template <>
inline constexpr bool detail::is_printable<Level> = true;
/// As in `batch=2`.
DIMGUARD_INLINE std::string to_string(const NamedSize& size);
/// The whole finding on one line, in the manner of a compiler.
DIMGUARD_INLINE std::string to_string(const Finding& finding);
template <>
inline constexpr bool detail::is_printable<Finding> = true;

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/support/impl/finding.ipp"
#endif
