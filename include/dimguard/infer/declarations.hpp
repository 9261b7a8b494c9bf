// Another name for `infer/impl/declarations.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/declarations.hpp"  // IWYU pragma: export
