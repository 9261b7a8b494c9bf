// Another name for `report/draw.hpp`.
#pragma once

#include "dimguard/report/draw.hpp"  // IWYU pragma: export
