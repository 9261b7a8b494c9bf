// Another name for `support/impl/huge_pages.hpp`, which declares nothing public.
#pragma once

#include "dimguard/support/impl/huge_pages.hpp"  // IWYU pragma: export
