// Another name for `verify/debug.hpp`.
#pragma once

#include "dimguard/verify/debug.hpp"  // IWYU pragma: export
