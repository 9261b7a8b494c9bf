// Another name for `ir/impl/edit.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/edit.hpp"  // IWYU pragma: export
