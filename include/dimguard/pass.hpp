// All that the author of a pass needs: no kernels, no shape rules, no file formats.
#pragma once

#include "dimguard/rewrite/pipeline.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/support/error.hpp"
