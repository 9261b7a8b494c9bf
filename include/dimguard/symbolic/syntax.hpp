// A formula seen as a tree of binary operators.
#pragma once

#include "dimguard/symbolic/symbol.hpp"

namespace dimguard {

/// The top of a formula as it is printed. A comparison or connective is 0 or 1, as are its conditions.
struct Syntax {
  // clang-format off
  /// A number, a symbol, or an operation on the operands.
  enum Kind : std::uint8_t {
    Number, Name, Add, Subtract, Multiply, FloorDivide, Remainder, Min, Max, Broadcast, Select,
    Equal, NotEqual, Less, LessEqual, And, Or,
  };
  // clang-format on
  Kind kind = Number;       ///< What stands at the top.
  Dims operands;            ///< none for Number and Name, condition, yes and no for Select, else two; each is smaller
  std::int64_t number = 0;  ///< of a Number
  const Symbol* symbol = nullptr;  ///< of a Name
};

namespace detail {
using dimguard::Syntax;
}  // namespace detail
}  // namespace dimguard
