// A list of integers that may not be known.
#pragma once

#include "dimguard/ir/tensor.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {

/// A list of numbers, if they are known. Unlike `std::optional` it has no comparisons, with which two unknown lists
/// would be equal to each other and different from every known one.
class MaybeIntegers {
 public:
  /// An unknown list.
  MaybeIntegers() = default;
  /// A known one.
  explicit MaybeIntegers(Ints numbers) : numbers_(std::move(numbers)), known_(true) {}

  /// Whether the numbers are known.
  explicit operator bool() const { return known_; }
  /// Whether they are known to be these. False says nothing: an unknown list may be these too.
  bool is(const Ints& numbers) const { return known_ && numbers_ == numbers; }
  /// The numbers. Throws `UsageError` if they are not known.
  const Ints& operator*() const {
    if (!known_) throw UsageError("these integers are not known; test them before reading them");
    return numbers_;
  }
  /// Likewise.
  const Ints* operator->() const { return &**this; }

 private:
  Ints numbers_;
  bool known_ = false;
};

}  // namespace dimguard
