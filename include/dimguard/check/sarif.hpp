// Another name for `report/sarif.hpp`.
#pragma once

#include "dimguard/report/sarif.hpp"  // IWYU pragma: export
