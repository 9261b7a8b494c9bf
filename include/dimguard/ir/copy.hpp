// Another name for `ir/impl/copy.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/copy.hpp"  // IWYU pragma: export
