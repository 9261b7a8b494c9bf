// Running Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "dimguard/support/config.hpp"

namespace dimguard::detail {

/// What `dot -Tsvg` makes of the text. No shell is involved, and no file has a name.
DIMGUARD_INLINE std::string run_graphviz(std::string_view dot);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/report/impl/graphviz.ipp"
#endif
