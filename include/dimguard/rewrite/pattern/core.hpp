// Another name for `rewrite/pattern/impl/core.hpp`, which declares nothing public.
#pragma once

#include "dimguard/rewrite/pattern/impl/core.hpp"  // IWYU pragma: export
