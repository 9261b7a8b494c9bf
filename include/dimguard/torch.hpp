// PyTorch's exported programs: with this header, `load` reads .pt2 files. It needs libzip and nlohmann-json.
#pragma once

#include "dimguard/program/load.hpp"
#include "dimguard/torch/front_end.hpp"
