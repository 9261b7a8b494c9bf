// Another name for `matrix/matrix.hpp`.
#pragma once

#include "dimguard/matrix/matrix.hpp"  // IWYU pragma: export
