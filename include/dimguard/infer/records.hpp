// Another name for `infer/impl/records.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/records.hpp"  // IWYU pragma: export
