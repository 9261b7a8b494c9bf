// Running sums of formulas, of any length, and the largest of them.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/report/cost.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/impl/expr.hpp"

namespace dimguard::detail::costs {

/// A sum is kept as a coefficient for each monomial, so adding and taking away cancel, and no formula is built for the
/// thousands of sums that turn out not to be the largest.
class Tally {
 public:
  explicit Tally(const Facts& facts) : facts_(facts) { monomials_.push_back({1, {1, 1}}); }

  /// `sign` is 1 or -1.
  void add(Dim size, int sign = 1) {
    add_term(0, algebra::offset_of(size), sign);
    if (constant(size)) return;
    for (const algebra::Term term : algebra::expr_of(size)->terms) {
      const auto [place, is_new] = places_.try_emplace(term.monomial->dim, monomials_.size());
      if (is_new) {
        monomials_.push_back({term.monomial->dim, facts_.bounds(term.monomial->dim)});
        sum_.push_back(0);
      }
      add_term(place->second, term.coefficient, sign);
    }
  }

  /// Makes the present sum a candidate for the largest.
  void mark(const NodeData* node) {
    // In a wide graph with many dimensions, most sums can't be compared. Only the latest are tried.
    const auto latest = marks_.end() - static_cast<std::ptrdiff_t>(std::min(marks_.size(), most_compared));
    if (std::any_of(latest, marks_.end(), [&](const Mark& mark) { return is_plainly_within(sum_, mark.sum); })) return;
    marks_.erase(
        std::remove_if(latest, marks_.end(), [&](const Mark& mark) { return is_plainly_within(mark.sum, sum_); }),
        marks_.end());
    marks_.push_back({sum_, node});
  }

  /// The largest of the marked sums.
  Amount largest() {
    for (std::size_t i = marks_.size(); marks_.size() <= most_compared && i-- > 0;) {
      const auto exceeds = [&](const Mark& other) {
        return &other != &marks_[i] && is_within(marks_[i].sum, other.sum);
      };
      if (std::any_of(marks_.begin(), marks_.end(), exceeds))
        marks_.erase(marks_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    Amount amount;
    for (const Mark& mark : marks_) {
      amount.sums.push_back({parts_of(mark.sum), mark.node == nullptr ? "" : label(*mark.node)});
    }
    return amount;
  }

 private:
  using Wide = algebra::Wide;
  using Coefficients = std::vector<std::int64_t>;  // by monomial; those past the end are 0
  struct Monomial {
    Dim dim;
    Interval bounds;
  };
  struct Mark {
    Coefficients sum;
    const NodeData* node;
  };
  static constexpr std::size_t most_compared = 64;

  static std::int64_t narrowed(Wide number) {
    if (!algebra::fits(number)) throw LimitError("the cost does not fit in 64 bits");
    return static_cast<std::int64_t>(number);
  }

  void add_term(std::size_t place, std::int64_t coefficient, int sign) {
    sum_[place] = narrowed(Wide{sum_[place]} + Wide{coefficient} * sign);
  }

  static std::int64_t excess(const Coefficients& a, const Coefficients& b, std::size_t place) {
    return narrowed(Wide{place < a.size() ? a[place] : 0} - (place < b.size() ? b[place] : 0));
  }

  /// Whether the monomials' bounds show that `a <= b`.
  bool is_plainly_within(const Coefficients& a, const Coefficients& b) const {
    Wide least = 0;
    for (std::size_t place = 0; place < monomials_.size(); ++place) {
      const std::int64_t room = excess(b, a, place);
      if (room == 0) continue;
      const std::int64_t bound = room > 0 ? monomials_[place].bounds.min : monomials_[place].bounds.max;
      if (!algebra::is_small(bound)) return false;
      least += Wide{room} * bound;
    }
    return least >= 0;
  }

  bool is_within(const Coefficients& a, const Coefficients& b) const {
    Coefficients room;
    for (std::size_t place = 0; place < monomials_.size(); ++place) room.push_back(excess(b, a, place));
    const Dims parts = parts_of(room);
    return parts.size() == 1 && facts_.proven(parts[0] >= 0, Effort::Thorough);
  }

  Dims parts_of(const Coefficients& sum) const {
    Dims parts{sum[0]};
    for (std::size_t place = 1; place < sum.size(); ++place) {
      if (sum[place] == 0) continue;
      const Dim term = monomials_[place].dim * sum[place];
      if (algebra::size_of(parts.back()) + algebra::size_of(term) > limits::formula_size / 2) parts.emplace_back(0);
      parts.back() += term;
    }
    return parts;
  }

  const Facts& facts_;
  std::vector<Monomial> monomials_;
  std::unordered_map<Dim, std::size_t> places_;
  Coefficients sum_{0};
  std::vector<Mark> marks_;
};

}  // namespace dimguard::detail::costs
