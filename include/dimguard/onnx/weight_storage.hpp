// Where a saved model keeps its weights.
#pragma once

#include <cstdint>

namespace dimguard {

/// Where the weights go. Those outside the model lie in one file beside it, named as it is with ".data" added.
enum class WeightStorage : std::uint8_t {
  Keep,      ///< Each stays inside or outside, as it was loaded. Past 2 GB, as `External`.
  Inline,    ///< All inside the model, which must then stay below 2 GB.
  External,  ///< All outside, but for strings and tensors of at most 1 KiB.
};

}  // namespace dimguard
