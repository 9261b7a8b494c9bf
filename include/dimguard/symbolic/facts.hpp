// Another name for `symbolic/impl/facts.hpp`, which declares nothing public.
#pragma once

#include "dimguard/symbolic/impl/facts.hpp"  // IWYU pragma: export
