// Another name for `infer/impl/inference.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/inference.hpp"  // IWYU pragma: export
