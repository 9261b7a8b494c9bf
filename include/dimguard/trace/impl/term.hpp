#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/trace/impl/handle.hpp"

namespace dimguard::detail {

struct Recipe {
  Here here;
  Handles tensors{};
  Dims sizes{};
  std::function<Values(const Operands&)> lower{};
  std::optional<InputTerm> input{};  ///< in place of `lower`
};

struct TracedTerm {
  TracePtr trace{};
  Value value{};
  std::shared_ptr<const Recipe> recipe{};  ///< if there is no trace
  std::size_t index = 0;                   ///< among the recipe's results
  std::string output_name{};
};

inline std::string line_of(const Here& here) {
  return here.line() == 0 ? "" : concat(printable(here.file_name()), ':', here.line(), ": ");
}

inline const TracedTerm& term_of(const Handle& tensor) {
  if (!tensor) throw UsageError("this traced tensor has been given no value");
  return *tensor;
}

}  // namespace dimguard::detail
