// Another name for `rewrite/pattern/impl/names.hpp`, which declares nothing public.
#pragma once

#include "dimguard/rewrite/pattern/impl/names.hpp"  // IWYU pragma: export
