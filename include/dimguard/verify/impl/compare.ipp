#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>

#include "dimguard/support/impl/text.hpp"
#include "dimguard/verify/compare.hpp"

namespace dimguard::detail::checking {

inline std::string short_number(double number, int digits = 3) {
  std::array<char, 40> text{};
  const int length = std::snprintf(text.data(), text.size(), "%.*g", digits, number);
  return {text.data(), static_cast<std::size_t>(std::max(length, 0))};
}

inline std::string outline(const Datum& datum) {
  if (datum.is_tensor()) return concat(datum.element_type(), '[', join(datum.tensor().sizes()), ']');
  return datum ? concat("a sequence of ", datum.items().size(), " of ", datum.element_type()) : "nothing";
}

inline bool same_outline(const Datum& a, const Datum& b) {
  if (a.kind() != b.kind()) return false;
  // A back end need not know the element type of an empty sequence.
  if (a.is_sequence() && a.items().empty()) return b.items().empty();
  if (a.element_type() != b.element_type()) return false;
  return a.is_sequence() ? a.items().size() == b.items().size() : !a || a.tensor().sizes() == b.tensor().sizes();
}

inline double default_relative(ElementType type) {
  switch (type) {
    case ElementType::Float:
      return 1e-4;
    case ElementType::Double:
      return 1e-7;
    case ElementType::Float16:
      return 1e-2;
    case ElementType::BFloat16:
      return 5e-2;
    default:
      return 0;
  }
}

/// A complex tensor as a real one with a last axis of 2; any other as it is.
inline Tensor as_real(const Tensor& tensor) {
  if (tensor.type() != ElementType::Complex64 && tensor.type() != ElementType::Complex128) return tensor;
  Ints sizes = tensor.sizes();
  sizes.push_back(2);
  return Tensor::borrow(tensor.type() == ElementType::Complex64 ? ElementType::Float : ElementType::Double,
                        std::move(sizes), tensor.bytes(), std::make_shared<const Tensor>(tensor));
}

/// Leaves out the huge numbers with which masks stand for infinity: they would excuse any error beside them.
inline double typical_magnitude(std::span<const double> numbers) {
  double sum = 0;
  double count = 0;
  for (const double number : numbers) {
    if (!(std::abs(number) < 1e4)) continue;
    sum += std::abs(number);
    ++count;
  }
  return count == 0 ? 0 : sum / count;
}

inline std::string element_text(const Tensor& tensor, std::size_t at) {
  if (tensor.type() == ElementType::String) return quote(tensor.data<std::string>()[at]);
  if (tensor.type() == ElementType::UInt64) return concat(static_cast<std::uint64_t>(tensor.integer_at(at)));
  return is_floating(tensor.type()) ? short_number(tensor.double_at(at), 8) : concat(tensor.integer_at(at));
}

class Comparer {
 public:
  Comparer(const Tolerance& tolerance, std::span<const Data> variants, bool scales)
      : tolerance_(tolerance), variants_(variants), scales_(scales) {}

  Comparison run(const Data& expected, const Data& actual) {
    for (std::size_t n = 0; n < std::min(expected.size(), actual.size()); ++n) {
      place_ = {n};
      if (!matches(expected[n], actual[n]) || !expected[n]) continue;
      if (expected[n].is_tensor()) {
        compare_tensors(expected[n].tensor(), actual[n].tensor());
        continue;
      }
      for (std::size_t item = 0; item < expected[n].items().size(); ++item) {
        place_.item = item;
        const Tensor& ours = expected[n].items()[item];
        const Tensor& theirs = actual[n].items()[item];
        if (matches(ours, theirs)) compare_tensors(ours, theirs);
      }
    }
    if (expected.size() != actual.size()) {
      place_ = {std::min(expected.size(), actual.size())};
      note_mismatch(concat(actual.size(), " results instead of ", expected.size()));
    }
    return std::move(result_);
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  void note_mismatch(std::string text) {
    if (!result_.mismatch.empty()) return;
    result_.mismatch = std::move(text);
    result_.where = place_;
    result_.expected.clear();
    result_.actual.clear();
  }

  bool matches(const Datum& expected, const Datum& actual) {
    if (same_outline(expected, actual)) return true;
    note_mismatch(outline(actual) + " instead of " + outline(expected));
    return false;
  }

  /// Per element, how far the variants are from `numbers`; infinite where only one of the two is NaN.
  std::vector<double> spread(const Tensor& expected, const std::vector<double>& numbers) const {
    std::vector<double> moved(variants_.empty() ? 0 : numbers.size());
    for (const Data& variant : variants_) {
      if (place_.result >= variant.size()) continue;
      Datum datum = variant[place_.result];
      if (place_.item && datum.is_sequence() && *place_.item < datum.items().size()) {
        datum = Tensor(datum.items()[*place_.item]);
      }
      if (!same_outline(expected, datum)) continue;
      const std::vector<double> others = as_real(datum.tensor()).to_doubles();
      for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = std::max(moved[i], distance(numbers[i], others[i]));
    }
    return moved;
  }

  /// When it scales, a tiny tensor does not agree with every other tiny one. Zeros have no scale to go by.
  double default_absolute(ElementType type, std::span<const double> numbers) const {
    const double relative = default_relative(type);
    double largest = 0;
    for (const double number : numbers) largest = std::max(largest, std::abs(number));
    if (!scales_ || largest == 0) return relative / 100;
    const double underflow = type == ElementType::Float16 ? 1e-6 : type == ElementType::Double ? 1e-300 : 1e-36;
    return std::min(relative / 100, std::max(std::max(0.01, 10 * relative) * largest, underflow));
  }

  static double distance(double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == std::isnan(b) ? 0 : infinity;
    return a == b ? 0 : std::abs(a - b);
  }

  void compare_tensors(const Tensor& whole_expected, const Tensor& whole_actual) {
    const Tensor expected = as_real(whole_expected);
    const Tensor actual = as_real(whole_actual);
    result_.elements += expected.count();
    if (identical(expected, actual)) return;
    if (expected.type() == ElementType::String) {
      for (std::size_t i = 0; i < expected.count(); ++i) {
        if (expected.data<std::string>()[i] != actual.data<std::string>()[i]) note(expected, actual, i, infinity, true);
      }
      return;
    }
    const std::vector<double> ours = expected.to_doubles();
    const std::vector<double> theirs = actual.to_doubles();
    const std::vector<double> moved = spread(whole_expected, ours);
    const bool floating = is_floating(expected.type());
    const double relative = floating ? tolerance_.relative.value_or(default_relative(expected.type())) : 0;
    const double absolute = floating ? tolerance_.absolute.value_or(default_absolute(expected.type(), ours)) : 0;
    const double typical = typical_magnitude(ours);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      double error = distance(ours[i], theirs[i]);
      // Past 2^53, two integers may be the same double.
      if (!floating && expected.integer_at(i) != actual.integer_at(i)) error = std::max(error, 1.0);
      if (error == 0) continue;
      double allowed = std::isfinite(ours[i]) ? absolute + relative * std::max(std::abs(ours[i]), typical) : 0;
      if (!moved.empty()) allowed += (floating ? 4 : 1) * moved[i];
      const bool differs = error > allowed;
      if (std::isnan(ours[i]) || std::isnan(theirs[i])) {
        result_.nan_disagreements += differs ? 1U : 0U;
      } else {
        result_.max_absolute = std::max(result_.max_absolute, error);
        const double ratio = std::isinf(ours[i]) ? infinity : error / std::abs(ours[i]);
        if (ours[i] != 0) result_.max_relative = std::max(result_.max_relative, ratio);
      }
      note(expected, actual, i, error, differs);
    }
  }

  void note(const Tensor& expected, const Tensor& actual, std::size_t at, double error, bool differs) {
    result_.differing += differs ? 1U : 0U;
    if (!result_.mismatch.empty() || std::pair(differs, error) <= worst_) return;
    worst_ = {differs, error};
    result_.expected = element_text(expected, at);
    result_.actual = element_text(actual, at);
    result_.where = place_;
    result_.where.index.resize(expected.rank());
    auto rest = static_cast<std::int64_t>(at);
    for (std::size_t axis = expected.rank(); axis-- > 0; rest /= expected.sizes()[axis]) {
      result_.where.index[axis] = rest % expected.sizes()[axis];
    }
  }

  const Tolerance& tolerance_;
  std::span<const Data> variants_;
  bool scales_;
  Comparison result_;
  ResultPlace place_;
  std::pair<bool, double> worst_{false, 0};
};

}  // namespace dimguard::detail::checking

namespace dimguard {

DIMGUARD_INLINE Comparison detail::compare_allowing(const Data& expected, const Data& actual,
                                                    const Tolerance& tolerance, std::span<const Data> variants,
                                                    bool scales) {
  return checking::Comparer(tolerance, variants, scales).run(expected, actual);
}

DIMGUARD_INLINE Comparison compare(const Data& expected, const Data& actual, const Tolerance& tolerance) {
  return detail::compare_allowing(expected, actual, tolerance, {});
}

DIMGUARD_INLINE std::string to_string(const Comparison& comparison) {
  using detail::concat;
  using detail::checking::short_number;
  const std::string item = comparison.where.item ? concat("in item ", *comparison.where.item, ' ') : "";
  if (!comparison.mismatch.empty()) return item + comparison.mismatch;
  const std::string errors = comparison.max_absolute == 0
                                 ? ""
                                 : concat("; largest error ", short_number(comparison.max_absolute), " (relative ",
                                          short_number(comparison.max_relative), ')');
  if (comparison.agrees()) return concat(comparison.elements, " elements agree", errors);
  const std::size_t nans = comparison.nan_disagreements;
  return concat(comparison.differing, " of ", comparison.elements, " elements differ",
                nans == 0 ? "" : concat(", ", nans, " in being NaN"), "; ", item, "at [",
                detail::join(comparison.where.index), "], ", comparison.actual, " instead of ", comparison.expected,
                errors);
}

}  // namespace dimguard
