// Another name for `backend/backend.hpp`.
#pragma once

#include "dimguard/backend/backend.hpp"  // IWYU pragma: export
