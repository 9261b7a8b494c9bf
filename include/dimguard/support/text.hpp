// Another name for `support/impl/text.hpp`, which declares nothing public.
#pragma once

#include "dimguard/support/impl/text.hpp"  // IWYU pragma: export
