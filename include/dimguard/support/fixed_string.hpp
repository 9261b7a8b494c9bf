// Another name for `support/impl/fixed_string.hpp`, which declares nothing public.
#pragma once

#include "dimguard/support/impl/fixed_string.hpp"  // IWYU pragma: export
