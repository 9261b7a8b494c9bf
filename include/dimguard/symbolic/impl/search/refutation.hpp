// The search for a proof that a system has no solution in integers.
//
// 1. Each quotient, min, max, broadcast and select has become an integer variable with the inequalities that define it.
// 2. Each equation is solved for a variable, over the integers.
// 3. The simplex method takes each product of variables for an unknown of its own. Products of two inequalities tie
//    those unknowns together, and Gomory's cuts exclude fractions.
// 4. Inequalities are divided by their strides: `m * (i - q) + j >= 0` and `j < m` give `i >= q`.
// 5. When nothing new follows, it splits into cases: on a choice, on a quantity with few values, or on a variable.
#pragma once

#include "dimguard/symbolic/impl/search/cancellation.hpp"

namespace dimguard::detail::search {

/// Deduces until nothing new follows, and then splits into cases. It ends at the first case that it can't refute.
class Refutation {
 public:
  explicit Refutation(Work& work) : work_(work) {}

  /// `guesses` is how many times in a row it may split on something that is not one of the system's choices.
  bool refutes(System system, int guesses = 6) {
    auto reach = Relaxation::Reach::Narrow;
    // Bounds can tighten each other without end.
    for (int cancellations = 0; work_ > 0;) {
      system.solve_equations();
      if (system.impossible) return true;
      work_ -= static_cast<Work>(256 * system.inequalities.size() + 1024);
      Relaxation relaxation(system.inequalities, reach, work_);
      if (!relaxation.solve()) return true;
      if (narrow_choices(system, relaxation)) continue;
      if (++cancellations <= 8 && Cancellation(system, relaxation, work_).run()) continue;

      std::size_t chosen = 0;
      while (chosen < system.choices.size() && holds_at_sample(system.choices[chosen], relaxation)) ++chosen;
      if (chosen == system.choices.size()) {
        // These choices may have nothing to do with the proof, and each doubles the work.
        const bool can_widen = reach == Relaxation::Reach::Narrow && system.nonlinear_variables() != 0;
        if (can_widen && (system.choices.empty() || system.choices.size() > 2)) {
          reach = Relaxation::Reach::Wide;
          add_chains(system);
          add_cofactors(system, relaxation);
          continue;
        }
        if (system.choices.empty()) return guesses > 0 && refutes_by_guess(system, relaxation, guesses - 1);
        chosen = 0;
      }
      const Choice choice = take_choice(system, chosen);
      return refutes_each(system, choice, guesses);
    }
    return false;
  }

 private:
  static Choice take_choice(System& system, std::size_t index) {
    Choice choice = std::move(system.choices[index]);
    system.choices.erase(system.choices.begin() + static_cast<std::ptrdiff_t>(index));
    return choice;
  }

  static bool holds_at_sample(const Choice& choice, const Relaxation& relaxation) {
    for (const Case& one : choice) {
      bool holds = true;
      for (const Polynomial& inequality : one.inequalities) holds = holds && relaxation.holds_at_sample(inequality);
      for (const Choice& inner : one.choices) holds = holds && holds_at_sample(inner, relaxation);
      if (holds) return true;
    }
    return false;
  }

  /// Drops the cases that can't be, and says whether that left a choice with one case or none.
  static bool narrow_choices(System& system, Relaxation& relaxation) {
    bool decided = false;
    for (std::size_t i = system.choices.size(); i-- > 0;) {
      Choice left;
      bool certain = false;
      for (Case& one : system.choices[i]) {
        certain = certain || one.is_certain();
        if (!one.impossible && !relaxation.excludes(one.inequalities)) left.push_back(std::move(one));
      }
      if (left.size() > 1 && !certain) {
        system.choices[i] = std::move(left);
        continue;
      }
      take_choice(system, i);
      if (certain) continue;
      decided = true;
      if (left.empty()) {
        system.impossible = true;
      } else {
        system.require(left[0]);
      }
    }
    return decided;
  }

  // The next two state what is implied already, so that it can be a factor of lemmas.

  /// From `i < j` and `j < n`, where only `i` and `n` are multiplied, states `i + 1 < n`.
  static void add_chains(System& system) {
    const Monomial multiplied = system.nonlinear_variables();
    const auto is_link = [](const Polynomial& p) { return p.terms.size() == 2 && p.nonlinear_variables() == 0; };
    const std::size_t most = system.inequalities.size() + 12;
    for (std::size_t i = 0; i < system.inequalities.size() && system.inequalities.size() < most; ++i) {
      for (std::size_t j = 0; j < i && is_link(system.inequalities[i]); ++j) {
        if (!is_link(system.inequalities[j])) continue;
        Polynomial sum = Polynomial(system.inequalities[i]).add(system.inequalities[j]);
        if (sum.terms.size() != 2) continue;
        const Monomial ends = sum.terms[0].monomial | sum.terms[1].monomial;
        bool skips = false;
        for (const auto& term : system.inequalities[i].terms) skips |= !divides(term.monomial, ends | multiplied);
        if (skips && (ends & multiplied) != 0) system.require(std::move(sum));
      }
    }
  }

  /// Where a product has three factors or more, states that the product of two variables that are not negative is not.
  static void add_cofactors(System& system, Relaxation& relaxation) {
    Monomial factors = 0;
    for (const Monomial monomial : relaxation.monomials()) {
      if (!is_variable(monomial) && !is_variable(monomial - first_variable(monomial))) factors |= support(monomial);
    }
    std::vector<Monomial> chosen;
    for (; factors != 0 && chosen.size() < 4; factors -= first_variable(factors)) {
      const Polynomial negative = -Polynomial::of(first_variable(factors)) - 1;
      if (!relaxation.excludes({&negative, 1})) continue;
      chosen.push_back(first_variable(factors));
      for (const Monomial other : chosen) system.require(Polynomial::of(other + chosen.back()));
    }
  }

  bool refutes_each(const System& system, const Choice& choice, int guesses) {
    for (const Case& one : choice) {
      System branch = system;
      branch.require(one);
      if (!refutes(std::move(branch), guesses)) return false;
    }
    return true;
  }

  bool refutes_by_guess(const System& system, const Relaxation& relaxation, int guesses) {
    // First whatever has few values, as a remainder by a small number does.
    const Polynomial* narrowest = nullptr;
    std::int64_t least = 16;
    for (std::size_t i = 0; i < system.inequalities.size(); ++i) {
      const std::int64_t room = system.leeway(i);
      if (room >= least) continue;
      if (const Residues residues = residues_for(system.inequalities[i]); residues.modulus > room + 1) {
        return refutes_each_residue(system, residues, guesses);
      }
      if (room <= 0) continue;
      narrowest = &system.inequalities[i];
      least = room;
    }
    if (narrowest != nullptr) {
      Choice values(static_cast<std::size_t>(least) + 1);
      for (std::size_t i = 0; i < values.size(); ++i) values[i].require_zero(*narrowest - static_cast<std::int64_t>(i));
      return refutes_each(system, values, guesses);
    }
    const Monomial x = most_misleading_variable(relaxation);
    if (x == 0) return false;  // the sample point is a solution
    const Polynomial distance = Polynomial::of(x) - Relaxation::whole_part(relaxation.sample(x));
    Choice sides(3);
    sides[0].require(distance - 1);
    sides[1].require_zero(distance);
    sides[2].require(-distance - 1);
    return refutes_each(system, sides, guesses);
  }

  struct Residues {
    Monomial variable = 0;
    std::int64_t modulus = 0;
  };

  /// In `n * n + n - 2 * q`, the parity of `n` tells that of the whole.
  static Residues residues_for(const Polynomial& bounded) {
    const Monomial multiplied = bounded.nonlinear_variables();
    std::int64_t modulus = 0;
    for (const auto& term : bounded.terms) {
      if ((support(term.monomial) & multiplied) == 0) modulus = gcd(term.coefficient, modulus);
    }
    if (modulus < 2 || modulus > 8) return {};
    for (const auto& term : bounded.terms) {
      if (term.coefficient % modulus != 0) return {first_variable(term.monomial), modulus};
    }
    return {};
  }

  bool refutes_each_residue(const System& system, Residues residues, int guesses) {
    for (std::int64_t residue = 0; residue < residues.modulus; ++residue) {
      System branch = system;
      Polynomial value(residue);
      value.add_term(residues.variable, residues.modulus);
      branch.change_variable(residues.variable, value);
      if (!refutes(std::move(branch), guesses)) return false;
    }
    return true;
  }

  /// The variable in most of the monomials that are not the product of their variables at the sample point, or else
  /// one that is a fraction there.
  static Monomial most_misleading_variable(const Relaxation& relaxation) {
    const auto differ = [](double a, double b) {
      return a - b > Relaxation::tolerance || b - a > Relaxation::tolerance;
    };
    Monomial best = 0;
    int most = 0;
    for (const Monomial x : relaxation.monomials()) {
      if (!is_variable(x)) break;
      const double value = relaxation.sample(x);
      int faults = differ(value, static_cast<double>(Relaxation::whole_part(value))) ? 1 : 0;
      for (const Monomial monomial : relaxation.monomials()) {
        if (!divides(x, monomial)) continue;
        double product = 1;
        for (Monomial rest = monomial; rest != 0; rest -= first_variable(rest)) {
          product *= relaxation.sample(first_variable(rest));
        }
        faults += differ(product, relaxation.sample(monomial)) ? 2 : 0;
      }
      if (faults <= most) continue;
      most = faults;
      best = x;
    }
    return best;
  }

  Work& work_;
};

}  // namespace dimguard::detail::search
