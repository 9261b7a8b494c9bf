// Another name for `matrix/exporter.hpp`.
#pragma once

#include "dimguard/matrix/exporter.hpp"  // IWYU pragma: export
