// Another name for `program/impl/state.hpp`, which declares nothing public.
#pragma once

#include "dimguard/program/impl/state.hpp"  // IWYU pragma: export
