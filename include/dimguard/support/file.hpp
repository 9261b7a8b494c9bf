// Another name for `support/impl/file.hpp`, which declares nothing public.
#pragma once

#include "dimguard/support/impl/file.hpp"  // IWYU pragma: export
