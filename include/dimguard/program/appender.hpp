// Another name for `program/impl/appender.hpp`, which declares nothing public.
#pragma once

#include "dimguard/program/impl/appender.hpp"  // IWYU pragma: export
