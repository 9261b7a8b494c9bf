// Another name for `ir/impl/model.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/model.hpp"  // IWYU pragma: export
