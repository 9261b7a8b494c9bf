// All that the author of a pass needs: no kernels, no shape rules, no file formats. Running passes takes
// `pipeline.hpp`.
#pragma once

#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/support/error.hpp"
