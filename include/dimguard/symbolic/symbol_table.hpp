// Another name for `symbolic/impl/symbol_table.hpp`, which declares nothing public.
#pragma once

#include "dimguard/symbolic/impl/symbol_table.hpp"  // IWYU pragma: export
