// Running passes.
#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/rewrite/pipeline.hpp"
