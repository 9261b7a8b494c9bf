// Another name for `report/dump.hpp`.
#pragma once

#include "dimguard/report/dump.hpp"  // IWYU pragma: export
