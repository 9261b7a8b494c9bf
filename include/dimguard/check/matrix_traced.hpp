// Another name for `matrix/traced.hpp`.
#pragma once

#include "dimguard/matrix/traced.hpp"  // IWYU pragma: export
