// Running passes.
#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/rewrite/impl/pipeline.hpp"
