// Another name for `infer/impl/declared_types.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/declared_types.hpp"  // IWYU pragma: export
