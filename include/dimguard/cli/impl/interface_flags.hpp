// --shape, --set, --constant-weights and --rename.
#pragma once

#include "dimguard/cli/impl/command.hpp"
#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail::cli {

/// The values of a flag that is given as NAME=VALUE, by name.
DIMGUARD_INLINE std::map<std::string, std::string> assignments(const Arguments& arguments, std::string_view flag,
                                                               std::string_view example);

/// Changes the model as those flags say. It takes the model, since only an input's type tells what `--set x=1` means.
DIMGUARD_INLINE void apply_interface_flags(Model& model, const Arguments& arguments);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/interface_flags.ipp"
#endif
