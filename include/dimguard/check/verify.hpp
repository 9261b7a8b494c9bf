// Another name for `verify/verify.hpp`.
#pragma once

#include "dimguard/verify/verify.hpp"  // IWYU pragma: export
