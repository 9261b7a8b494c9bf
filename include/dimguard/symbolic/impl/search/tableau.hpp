// The simplex method on exact fractions, for linear inequalities that are added one by one.
#pragma once

#include "dimguard/symbolic/impl/search/polynomial.hpp"

namespace dimguard::detail::search {

/// What is left of one search's budget, in units of about one multiplication.
using Work = std::int64_t;

/// A constant, then a coefficient for each unknown.
using LinearForm = std::vector<std::int64_t>;

/// Each row is an integer quantity: first the unknowns, then the left sides of inequalities `form >= 0`. It is written
/// as `(constant + coefficients * columns) / denominator`. A column is an unknown that no inequality has touched, or
/// such a left side. The sample point is where all columns are 0.
class Tableau {
 public:
  Tableau(std::size_t unknowns, Work& work)
      : unknowns_(unknowns), cells_(unknowns * (unknowns + 2)), column_rows_(unknowns + 1), work_(&work) {
    for (std::size_t i = 0; i < unknowns; ++i) {
      row(i)[i + 1] = denominator(i) = 1;
      column_rows_[i + 1] = static_cast<std::int64_t>(i);
    }
  }

  /// Requires `form >= 0`.
  void add(const LinearForm& form) {
    if (stuck_) return;
    const std::size_t added = append_row();
    row(added)[0] = form[0];
    for (std::size_t i = 0; i < unknowns_; ++i) {
      if (form[i + 1] == 0) continue;
      std::int64_t factor = 0;
      const std::int64_t shared = gcd(denominator(added), denominator(i));
      stuck_ = stuck_ || !add_product_to(factor, form[i + 1], denominator(added) / shared);
      if (!stuck_) combine(added, denominator(i) / shared, row(i), factor);
    }
    if (stuck_) return;
    reduce(added);
    std::size_t best = 0;
    for (std::size_t j = 1; j <= unknowns_; ++j) {
      if (row(added)[j] == 0 || !is_free(j)) continue;
      if (best == 0 || absolute(row(added)[j]) < absolute(row(added)[best])) best = j;
    }
    if (best != 0) pivot(added, best);
  }

  /// Moves the sample point until it satisfies all inequalities. False only if no fractions do.
  bool solve() {
    // Always taking the first row and column that fit cannot cycle.
    for (std::size_t r = unknowns_; r < rows_ && !is_stuck();) {
      if (row(r)[0] >= 0) {
        ++r;
        continue;
      }
      std::size_t best = 0;
      for (std::size_t j = 1; j <= unknowns_; ++j) {
        if (row(r)[j] > 0 && (best == 0 || column_rows_[j] < column_rows_[best])) best = j;
      }
      if (best == 0) return false;
      pivot(r, best);
      r = unknowns_;
    }
    return true;
  }

  /// Adds an inequality that all integer solutions satisfy and the sample point does not, if it finds one. This is
  /// Gomory's cut: the numerator of a row is a multiple of its denominator, also with each coefficient reduced by it.
  bool cut() {
    for (std::size_t r = 0; r < rows_ && !is_stuck(); ++r) {
      const std::int64_t modulus = denominator(r);
      bool fits = row(r)[0] % modulus != 0;
      for (std::size_t j = 1; j <= unknowns_ && fits; ++j) fits = !is_free(j) || row(r)[j] % modulus == 0;
      if (!fits) continue;
      const std::size_t added = append_row();
      for (std::size_t j = 0; j <= unknowns_; ++j) {
        const std::int64_t rest = row(r)[j] % modulus;
        row(added)[j] = rest < 0 ? rest + modulus : rest;
      }
      row(added)[0] -= modulus;
      denominator(added) = modulus;
      return true;
    }
    return false;
  }

  /// The value of an unknown at the sample point. It guides the search, and no proof rests on it.
  double sample(std::size_t unknown) const {
    const std::int64_t* cells = cells_.data() + unknown * width();
    return stuck_ ? 0 : static_cast<double>(cells[0]) / static_cast<double>(cells[unknowns_ + 1]);
  }

  /// Whether a number overflowed or the work ran out. Then it refutes nothing.
  bool is_stuck() const { return stuck_ || *work_ < 0; }

 private:
  std::size_t width() const { return unknowns_ + 2; }
  std::int64_t* row(std::size_t index) { return cells_.data() + index * width(); }
  std::int64_t& denominator(std::size_t index) { return row(index)[unknowns_ + 1]; }
  bool is_free(std::size_t column) const { return static_cast<std::size_t>(column_rows_[column]) < unknowns_; }

  std::size_t append_row() {
    cells_.resize(cells_.size() + width());
    denominator(rows_) = 1;
    return rows_++;
  }

  /// Multiplies a row's numerator and denominator by `scale`, and adds `factor * other` to the numerator.
  void combine(std::size_t index, std::int64_t scale, const std::int64_t* other, std::int64_t factor) {
    std::int64_t* cells = row(index);
    bool exact = true;
    for (std::size_t j = 0; scale != 1 && j < width(); ++j) {
      const std::int64_t old = cells[j];
      exact = add_product_to(cells[j] = 0, old, scale) && exact;
    }
    for (std::size_t j = 0; j <= unknowns_; ++j) {
      if (other[j] != 0) exact = add_product_to(cells[j], other[j], factor) && exact;
    }
    stuck_ = stuck_ || !exact;
    *work_ -= static_cast<Work>(width());
  }

  void reduce(std::size_t index) {
    std::int64_t* cells = row(index);
    std::int64_t shared = stuck_ ? 1 : denominator(index);
    for (std::size_t j = 0; j <= unknowns_ && shared != 1; ++j) shared = cells[j] == 0 ? shared : gcd(cells[j], shared);
    for (std::size_t j = 0; j < width() && shared != 1; ++j) cells[j] /= shared;
  }

  /// Makes the quantity of row `index` the new `column`.
  void pivot(std::size_t index, std::size_t column) {
    // The old column is `solved / entry`.
    LinearForm solved(row(index), row(index) + width());
    const std::int64_t entry = solved[column];
    solved[column] = -denominator(index);
    for (std::size_t r = 0; r < rows_ && !stuck_; ++r) {
      const std::int64_t factor = row(r)[column];
      if (factor == 0) continue;
      row(r)[column] = 0;
      combine(r, absolute(entry), solved.data(), entry < 0 ? factor : -factor);
      reduce(r);
    }
    column_rows_[column] = static_cast<std::int64_t>(index);
    *work_ -= static_cast<Work>(rows_);
  }

  std::size_t unknowns_;
  std::size_t rows_ = unknowns_;
  std::vector<std::int64_t> cells_;
  std::vector<std::int64_t> column_rows_;  // the row that each column equals
  Work* work_;
  bool stuck_ = false;
};

}  // namespace dimguard::detail::search
