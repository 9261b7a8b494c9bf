// Another name for `ir/impl/short_list.hpp`, which declares nothing public.
#pragma once

#include "dimguard/ir/impl/short_list.hpp"  // IWYU pragma: export
