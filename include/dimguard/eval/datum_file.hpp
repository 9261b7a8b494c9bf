// Another name for `eval/impl/datum_file.hpp`, which declares nothing public.
#pragma once

#include "dimguard/eval/impl/datum_file.hpp"  // IWYU pragma: export
