// Another name for `onnx/impl/model_file.hpp`, which declares nothing public.
#pragma once

#include "dimguard/onnx/impl/model_file.hpp"  // IWYU pragma: export
