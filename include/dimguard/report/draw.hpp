// Pictures of a program.
#pragma once

#include "dimguard/program/program.hpp"

namespace dimguard {

/// Which part of a program to draw.
struct DrawOptions {
  std::string around{};   ///< The name of a node or a value. If it is empty, everything is drawn.
  std::size_t depth = 3;  ///< How many steps upstream and downstream of `around` are drawn.
};

/// The graph in Graphviz's language, with each value's type on its edges. Sizes are blue if dynamic, grey if static and
/// orange if open; a node that froze a dimension is red. Throws `UsageError` if `around` names nothing.
DIMGUARD_INLINE std::string to_dot(const AnyProgram& program, const DrawOptions& options = {});

/// `to_dot`, laid out by the `dot` program on the PATH. Throws `FileError` if that is missing or fails, and
/// `LimitError` past 2,000 nodes, which would take it many minutes.
DIMGUARD_INLINE std::string to_svg(const AnyProgram& program, const DrawOptions& options = {});

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/report/impl/draw.ipp"
#endif
