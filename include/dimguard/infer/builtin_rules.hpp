// Another name for `infer/impl/builtin_rules.hpp`, which declares nothing public.
#pragma once

#include "dimguard/infer/impl/builtin_rules.hpp"  // IWYU pragma: export
