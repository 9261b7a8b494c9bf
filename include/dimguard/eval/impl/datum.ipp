#pragma once

#include <algorithm>

#include "dimguard/eval/datum.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

DIMGUARD_INLINE Datum Datum::sequence(ElementType element, std::vector<Tensor> items) {
  for (const Tensor& item : items) {
    if (item.type() == element) continue;
    throw UsageError(detail::concat("a sequence of ", element, " can't hold a tensor of ", item.type()));
  }
  Datum datum;
  datum.kind_ = Kind::Sequence;
  datum.element_ = element;
  datum.items_ = std::make_shared<const std::vector<Tensor>>(std::move(items));
  return datum;
}

DIMGUARD_INLINE const Tensor& Datum::tensor() const {
  if (is_tensor()) return tensor_;
  throw EvaluationError(is_sequence() ? "expected a tensor, not a sequence" : "expected a tensor, but there is none");
}

DIMGUARD_INLINE std::span<const Tensor> Datum::items() const {
  if (is_sequence()) return *items_;
  throw EvaluationError(is_tensor() ? "expected a sequence, not a tensor" : "expected a sequence, but there is none");
}

DIMGUARD_INLINE bool identical(const Datum& a, const Datum& b) {
  if (a.kind() != b.kind() || a.element_type() != b.element_type()) return false;
  if (!a.is_sequence()) return !a || identical(a.tensor(), b.tensor());
  return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                    [](const Tensor& p, const Tensor& q) { return identical(p, q); });
}

DIMGUARD_INLINE std::string to_string(const Datum& datum) {
  if (datum.is_sequence()) return "seq(" + detail::join(datum.items()) + ')';
  return datum ? to_string(datum.tensor()) : "nothing";
}

}  // namespace dimguard
