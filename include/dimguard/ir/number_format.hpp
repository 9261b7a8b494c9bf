// Another name for `ir/impl/number_format.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/number_format.hpp"  // IWYU pragma: export
