// Another name for `verify/report.hpp`.
#pragma once

#include "dimguard/verify/report.hpp"  // IWYU pragma: export
