// Another name for `ir/impl/defined_values.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/defined_values.hpp"  // IWYU pragma: export
