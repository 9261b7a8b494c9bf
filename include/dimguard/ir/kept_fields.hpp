// Another name for `ir/impl/kept_fields.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/kept_fields.hpp"  // IWYU pragma: export
