// Another name for `trace/impl/handle.hpp`, which declares nothing public.
#pragma once

#include "dimguard/trace/impl/handle.hpp"  // IWYU pragma: export
