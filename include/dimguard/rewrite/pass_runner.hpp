// Another name for `rewrite/impl/pass_runner.hpp`, which declares nothing public.
#pragma once

#include "dimguard/rewrite/impl/pass_runner.hpp"  // IWYU pragma: export
