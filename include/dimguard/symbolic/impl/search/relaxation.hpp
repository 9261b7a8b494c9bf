// Polynomial inequalities seen as linear ones, with an unknown for each monomial.
#pragma once

#include "dimguard/symbolic/impl/search/tableau.hpp"

namespace dimguard::detail::search {

/// What ties the monomials together are lemmas: the product of two inequalities is one too. There are many, so one
/// enters the tableau only when the sample point breaks it. Every integer solution of the inequalities solves this.
class Relaxation {
 public:
  /// Narrow has only the monomials of the inequalities. Wide also has those that their products lead to.
  enum class Reach : std::uint8_t { Narrow, Wide };

  Relaxation(const Polynomials& inequalities, Reach reach, Work& work)
      : work_(work), monomials_(monomials_of(inequalities)), tableau_(0, work) {
    bool nonlinear = false;
    for (const Monomial monomial : monomials_) nonlinear = nonlinear || !is_variable(monomial);
    if (nonlinear && reach == Reach::Wide) {
      const std::size_t known = monomials_.size();
      for (const std::size_t most_new : {1U, 2U}) widen(inequalities, known, most_new);
    }
    tableau_ = Tableau(monomials_.size(), work);
    LinearForm form;
    for (const Polynomial& inequality : inequalities) {
      if (linearize(inequality, form)) tableau_.add(form);
    }
    if (nonlinear) multiply_pairs(inequalities);
  }

  /// False only if the inequalities have no solution in integers.
  bool solve() {
    if (!solve_with_lemmas(tableau_)) return false;
    // Cuts bring large numbers, which later questions are spared.
    Tableau trial = tableau_;
    for (int cuts = 0; cuts < 12 && trial.cut(); ++cuts) {
      if (!solve_with_lemmas(trial)) return false;
    }
    return true;
  }

  /// Whether `extra` are seen not to hold together with the inequalities.
  bool excludes(std::span<const Polynomial> extra) {
    std::vector<LinearForm> forms;
    LinearForm form;
    for (const Polynomial& inequality : extra) {
      if (linearize(inequality, form)) forms.push_back(form);
    }
    for (std::size_t start = 0; start < samples_.size(); start += monomials_.size() + 1) {
      bool fits = true;
      for (const LinearForm& each : forms) fits = fits && value_at(each, start) > -tolerance;
      if (fits) return false;
    }
    Tableau trial = tableau_;
    for (const LinearForm& each : forms) trial.add(each);
    return !solve_with_lemmas(trial);
  }

  /// The value of a monomial at the sample point of `solve`; 0 for one that the inequalities lack.
  double sample(Monomial monomial) const {
    const std::size_t index = position(monomial);
    return index < monomials_.size() ? tableau_.sample(index) : 0;
  }

  bool holds_at_sample(const Polynomial& inequality) const {
    auto value = static_cast<double>(inequality.constant);
    for (const auto& term : inequality.terms) value += static_cast<double>(term.coefficient) * sample(term.monomial);
    return value > -tolerance;
  }

  const std::vector<Monomial>& monomials() const { return monomials_; }

  static constexpr double tolerance = 1e-7;

  /// A sample's value, rounded down.
  static std::int64_t whole_part(double value) {
    if (value > 1e15 || value < -1e15) return 0;
    const auto whole = static_cast<std::int64_t>(value + tolerance);
    return static_cast<double>(whole) > value + tolerance ? whole - 1 : whole;
  }

 private:
  static constexpr std::size_t most_monomials = 96;

  static std::vector<Monomial> monomials_of(const Polynomials& inequalities) {
    std::vector<Monomial> found;
    Monomial variables = 0;
    for (const Polynomial& inequality : inequalities) {
      for (const auto& term : inequality.terms) variables |= support(term.monomial);
    }
    for (; variables != 0; variables -= found.back()) found.push_back(first_variable(variables));
    for (const Polynomial& inequality : inequalities) {
      for (const auto& term : inequality.terms) {
        bool listed = found.size() == most_monomials;
        for (const Monomial other : found) listed = listed || other == term.monomial;
        if (!listed) found.push_back(term.monomial);
      }
    }
    return found;
  }

  std::size_t position(Monomial monomial) const {
    std::size_t index = 0;
    while (index < monomials_.size() && monomials_[index] != monomial) ++index;
    return index;
  }

  /// False if it has a monomial that is no unknown.
  bool linearize(const Polynomial& polynomial, LinearForm& form) const {
    form.assign(monomials_.size() + 1, 0);
    form[0] = polynomial.constant;
    for (const auto& term : polynomial.terms) {
      const std::size_t index = position(term.monomial);
      if (index == monomials_.size()) return false;
      form[index + 1] = term.coefficient;
    }
    return !polynomial.broken;
  }

  /// Adds the monomials of each product that has one of the first `known` and at most `most_new` others.
  void widen(const Polynomials& inequalities, std::size_t known, std::size_t most_new) {
    for (std::size_t i = 0; i < inequalities.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const std::size_t count = inequalities[i].terms.size() * inequalities[j].terms.size();
        if (count > 8) continue;
        std::size_t shared = 0;
        for (const auto& a : inequalities[i].terms) {
          for (const auto& b : inequalities[j].terms) shared += position(a.monomial + b.monomial) < known ? 1U : 0U;
        }
        work_ -= static_cast<Work>(count * known);
        if (shared == 0 || count - shared != most_new) continue;
        for (const auto& term : (inequalities[i] * inequalities[j]).terms) {
          if (monomials_.size() < known + 32 && position(term.monomial) == monomials_.size())
            monomials_.push_back(term.monomial);
        }
      }
    }
  }

  void multiply_pairs(const Polynomials& inequalities) {
    LinearForm form;
    for (std::size_t i = 0; i < inequalities.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        bool known = true;
        for (const auto& a : inequalities[i].terms) {
          for (const auto& b : inequalities[j].terms)
            known = known && position(a.monomial + b.monomial) < monomials_.size();
        }
        if (known && linearize(inequalities[i] * inequalities[j], form)) lemmas_.push_back(form);
      }
      work_ -= static_cast<Work>(i * monomials_.size());
    }
    // No integer lies strictly between 0 and 1, so x * (x - 1) >= 0 for an x of any sign.
    const auto add_square = [&](const Polynomial& x) {
      for (const int step : {-1, 1}) {
        if (linearize(x * (x + step), form)) lemmas_.push_back(form);
      }
    };
    for (const Monomial x : monomials_) {
      if (position(2 * x) == monomials_.size()) continue;
      add_square(Polynomial::of(x));
      for (const Monomial y : monomials_) {
        if (y >= x || position(2 * y) == monomials_.size()) continue;
        for (const int scale : {-1, 1}) add_square(Polynomial::of(x).add(Polynomial::of(y), scale));
      }
    }
  }

  double value_at(const LinearForm& form, std::size_t sample_start) const {
    double value = 0;
    for (std::size_t j = 0; j < form.size(); ++j) {
      if (form[j] != 0) value += static_cast<double>(form[j]) * samples_[sample_start + j];
    }
    return value;
  }

  /// Keeps the sample point that it ends on.
  bool solve_with_lemmas(Tableau& tableau) {
    const std::size_t start = samples_.size();
    for (int added = 0; tableau.solve(); ++added) {
      samples_.resize(start + monomials_.size() + 1, 1);
      for (std::size_t i = 0; i < monomials_.size(); ++i) samples_[start + i + 1] = tableau.sample(i);
      const LinearForm* worst = nullptr;
      double least = -tolerance;
      for (const LinearForm& lemma : lemmas_) {
        const double value = value_at(lemma, start);
        if (value >= least) continue;
        least = value;
        worst = &lemma;
      }
      work_ -= static_cast<Work>((lemmas_.size() + 8) * monomials_.size());
      if (worst == nullptr || added == 64 || tableau.is_stuck()) return true;
      tableau.add(*worst);
    }
    samples_.resize(start);
    return false;
  }

  Work& work_;
  std::vector<Monomial> monomials_;  // the variables come first
  Tableau tableau_;
  std::vector<LinearForm> lemmas_;
  std::vector<double> samples_;  // points known to fit, each as a 1 and the unknowns; they answer most of `excludes`
};

}  // namespace dimguard::detail::search
