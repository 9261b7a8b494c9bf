// Another name for `trace/impl/axis_lists.hpp`, which declares nothing public.
#pragma once

#include "dimguard/trace/impl/axis_lists.hpp"  // IWYU pragma: export
