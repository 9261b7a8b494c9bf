// Another name for `rewrite/impl/pipeline.hpp`, which declares nothing public.
#pragma once

#include "dimguard/rewrite/impl/pipeline.hpp"  // IWYU pragma: export
