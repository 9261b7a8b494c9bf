// How a file stored a sparse tensor. In the IR it is a dense one.
#pragma once

#include <string>

#include "dimguard/ir/tensor.hpp"

namespace dimguard::detail {

struct SparseParts {
  Tensor values;
  Tensor indices;
  Ints sizes;
  bool is_initializer = false;
  std::string extra;
};

}  // namespace dimguard::detail
