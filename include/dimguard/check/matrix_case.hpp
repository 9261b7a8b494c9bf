// Another name for `matrix/case.hpp`.
#pragma once

#include "dimguard/matrix/case.hpp"  // IWYU pragma: export
