// Another name for `ir/impl/by_operator.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/by_operator.hpp"  // IWYU pragma: export
