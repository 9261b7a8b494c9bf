// Another name for `backend/onnxruntime.hpp`.
#pragma once

#include "dimguard/backend/onnxruntime.hpp"  // IWYU pragma: export
