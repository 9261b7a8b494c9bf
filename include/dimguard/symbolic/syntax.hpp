// A formula seen as a tree of binary operators.
#pragma once

#include "dimguard/symbolic/dim_type.hpp"

namespace dimguard::detail {

/// The top of a formula as it is printed. A comparison or connective is 0 or 1, as are its conditions.
struct Syntax {
  // clang-format off
  enum Kind : std::uint8_t {
    Number, Name, Add, Subtract, Multiply, FloorDivide, Remainder, Min, Max, Broadcast, Select,
    Equal, NotEqual, Less, LessEqual, And, Or,
  };
  // clang-format on
  Kind kind = Number;
  Dims operands;  ///< none for Number and Name, condition, yes and no for Select, else two; each is smaller
};

}  // namespace dimguard::detail
