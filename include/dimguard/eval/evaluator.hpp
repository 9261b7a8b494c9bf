// Another name for `eval/impl/evaluator.hpp`, which declares nothing public.
#pragma once

#include "dimguard/eval/impl/evaluator.hpp"  // IWYU pragma: export
