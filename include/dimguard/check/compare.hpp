// Another name for `verify/compare.hpp`.
#pragma once

#include "dimguard/verify/compare.hpp"  // IWYU pragma: export
