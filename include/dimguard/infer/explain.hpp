// Another name for `infer/impl/explain.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/explain.hpp"  // IWYU pragma: export
