// Another name for `program/impl/dimensions.hpp`, which declares nothing public.
#pragma once

#include "dimguard/program/impl/dimensions.hpp"  // IWYU pragma: export
