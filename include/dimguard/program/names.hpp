// Another name for `program/impl/names.hpp`, which declares nothing public.
#pragma once

#include "dimguard/program/impl/names.hpp"  // IWYU pragma: export
