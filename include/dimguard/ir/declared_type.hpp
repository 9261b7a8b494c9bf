// Another name for `ir/impl/declared_type.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/declared_type.hpp"  // IWYU pragma: export
