// Finds numbers for the input dimensions that satisfy conditions, by repairing one broken condition at a time.
#pragma once

#include <algorithm>
#include <set>
#include <unordered_map>

#include "dimguard/infer/impl/explain.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/verify/impl/random.hpp"

namespace dimguard::detail::checking {

/// A relation between two formulas. It is only ever evaluated, so that checking adds nothing to a program's symbols,
/// and so that the formulas may be those of another program with the same names.
struct SizeGoal {
  enum Relation : std::uint8_t { Equal, Unequal, Less, AtMost, Divisible, Indivisible };
  Dim left;
  Relation relation = Equal;
  Dim right;
};
using SizeGoals = std::vector<SizeGoal>;

/// The parts of a conjunction. Each is `Equal`, `AtMost` or `Unequal`.
inline SizeGoals goals_of(Cond cond) {
  SizeGoals goals;
  for (Dims pending{indicator(cond)}; !pending.empty();) {
    const Dim part = pending.back();
    pending.pop_back();
    const Syntax top = syntax_of(part);
    if (top.kind == Syntax::And) {
      pending.insert(pending.end(), top.operands.begin(), top.operands.end());
    } else if (top.kind == Syntax::Equal || top.kind == Syntax::LessEqual) {
      goals.push_back(
          {top.operands[0], top.kind == Syntax::Equal ? SizeGoal::Equal : SizeGoal::AtMost, top.operands[1]});
    } else {
      goals.push_back({part, SizeGoal::Unequal, 0});
    }
  }
  return goals;
}

/// Sizes are `Ints` with one number for each of the program's dimensions, derived ones included.
class SizeSearch {
 public:
  explicit SizeSearch(const ProgramState& state) : dimensions_(state.dimensions) {
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      by_name_.emplace(dimensions_[i].stated.name, i);
      (identical(dimensions_[i].size, dimensions_[i].symbol) ? free_ : derived_).push_back(i);
      conditions_.push_back({0, SizeGoal::AtMost, dimensions_[i].symbol});
    }
    obey(state);
    for (const Requirement& required : input_conditions(state.inference)) require(required.cond);
  }

  /// Keeps to a program's ranges and guards.
  void obey(const ProgramState& state) {
    for (const Cond range : state.ranges) require(range);
    for (const Guard& guard : state.guards) require(guard.cond);
  }

  const std::vector<DimensionState>& dimensions() const { return dimensions_; }
  /// The dimensions that are neither numbers nor formulas of others.
  const std::vector<std::size_t>& free() const { return free_; }

  std::optional<std::int64_t> value(Dim dim, const Ints& sizes) const {
    if (const MaybeConstant number = constant(dim)) return number.value();
    return evaluate(dim, [&](const Symbol& symbol) -> std::optional<std::int64_t> {
      const auto found = by_name_.find(symbol.name);
      if (symbol.kind != SymbolKind::Input || found == by_name_.end()) return std::nullopt;
      return sizes[found->second];
    });
  }

  /// A goal that can't be evaluated is no obstacle.
  bool holds(const SizeGoal& goal, const Ints& sizes) const {
    const std::optional<std::int64_t> left = value(goal.left, sizes);
    const std::optional<std::int64_t> right = value(goal.right, sizes);
    if (!left || !right) return true;
    switch (goal.relation) {
      case SizeGoal::Equal:
        return *left == *right;
      case SizeGoal::Unequal:
        return *left != *right;
      case SizeGoal::Less:
        return *left < *right;
      case SizeGoal::AtMost:
        return *left <= *right;
      default:
        return *right > 0 && (*left % *right == 0) == (goal.relation == SizeGoal::Divisible);
    }
  }
  bool holds(const SizeGoals& goals, const Ints& sizes) const {
    return std::all_of(goals.begin(), goals.end(), [&](const SizeGoal& goal) { return holds(goal, sizes); });
  }
  bool admits(const Ints& sizes) const { return holds(conditions_, sizes); }

  /// `sizes` with one free dimension changed.
  Ints with(Ints sizes, std::size_t dimension, std::int64_t size) const {
    sizes[dimension] = size;
    derive(sizes);
    return sizes;
  }

  /// Admitted sizes near `start` that meet the goals. Nothing does not prove that there are none.
  std::optional<Ints> solve(const Ints& start, SizeGoals goals = {}) const {
    goals.insert(goals.end(), conditions_.begin(), conditions_.end());
    Random random(0);
    for (int attempt = 0; attempt < (free_.size() > 1 ? 4 : 1); ++attempt) {
      Ints sizes = start;
      for (const std::size_t i : free_) sizes[i] = attempt == 0 ? sizes[i] : attempt == 1 ? 1 : random.between(1, 8);
      derive(sizes);
      if (repair(sizes, goals)) return sizes;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::int64_t largest = std::int64_t{1} << 24U;

  void derive(Ints& sizes) const {
    for (const std::size_t i : derived_) sizes[i] = value(dimensions_[i].size, sizes).value_or(-1);
  }

  void require(Cond cond) {
    for (const SizeGoal& goal : goals_of(cond)) conditions_.push_back(goal);
  }

  std::set<std::size_t> free_dimensions_of(const SizeGoal& goal) const {
    std::set<std::size_t> found;
    for (const Dim side : {goal.left, goal.right}) {
      for (const Symbol* symbol : symbols_of(side)) {
        const auto named = by_name_.find(symbol->name);
        if (named == by_name_.end()) continue;
        for (const Symbol* root : symbols_of(dimensions_[named->second].size)) {
          if (const auto known = by_name_.find(root->name); known != by_name_.end()) found.insert(known->second);
        }
      }
    }
    return found;
  }

  /// Small and near numbers, powers of two, and what the goal's own numbers suggest; the nearest to `now` first.
  Ints candidates(const SizeGoal& goal, const Ints& sizes, std::int64_t now) const {
    Ints numbers{1};
    for (Dims pending{goal.left, goal.right}; !pending.empty() && numbers.size() < 8;) {
      const Dim part = pending.back();
      pending.pop_back();
      const std::int64_t number = constant(part) ? constant(part).value() : 0;
      if (number > -largest && number < largest && std::abs(number) > 1) numbers.push_back(std::abs(number));
      for (const Dim operand : syntax_of(part).operands) pending.push_back(operand);
    }
    Ints all;
    for (std::int64_t n = 0; n <= 72; ++n) all.push_back(n);
    for (std::int64_t n = 128; n <= largest; n *= 2) all.push_back(n);
    for (const std::int64_t a : numbers) {
      for (const std::int64_t b : numbers) all.insert(all.end(), {a * b - 1, a * b, a * b + 1, a * (b + 1)});
      all.push_back((now / a + 1) * a);
    }
    const auto side = [&](Dim dim) { return std::clamp(value(dim, sizes).value_or(0), -largest, largest); };
    const std::int64_t gap = std::abs(side(goal.left) - side(goal.right));
    for (std::int64_t n = 0; n <= 32; ++n) all.insert(all.end(), {now + n, now + gap + n, now - gap - n});
    std::erase_if(all, [](std::int64_t n) { return n < 0 || n > largest; });
    std::sort(all.begin(), all.end(), [&](std::int64_t a, std::int64_t b) {
      return std::pair(std::abs(a - now), b) < std::pair(std::abs(b - now), a);
    });
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  bool repair(Ints& sizes, const SizeGoals& goals) const {
    std::size_t idle_steps = 0;
    std::ptrdiff_t fewest = PTRDIFF_MAX;
    while (idle_steps < 3) {
      const auto broken = std::find_if(goals.begin(), goals.end(), [&](const auto& g) { return !holds(g, sizes); });
      if (broken == goals.end()) return true;
      std::optional<Ints> best;
      std::pair<std::ptrdiff_t, std::int64_t> best_cost{PTRDIFF_MAX, 0};  // broken goals, then distance
      for (const std::size_t dimension : free_dimensions_of(*broken)) {
        std::size_t scored = 0;
        for (const std::int64_t candidate : candidates(*broken, sizes, sizes[dimension])) {
          const Ints changed = with(sizes, dimension, candidate);
          if (!holds(*broken, changed)) continue;
          const std::pair cost(std::count_if(goals.begin(), goals.end(), [&](auto& g) { return !holds(g, changed); }),
                               std::abs(candidate - sizes[dimension]));
          if (cost < best_cost) {
            best = changed;
            best_cost = cost;
          }
          if (cost.first == 0 || ++scored == 34) break;
        }
      }
      if (!best) return false;
      sizes = std::move(*best);
      idle_steps = best_cost.first < fewest ? 0 : idle_steps + 1;
      fewest = std::min(fewest, best_cost.first);
    }
    return false;
  }

  const std::vector<DimensionState>& dimensions_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::vector<std::size_t> free_;
  std::vector<std::size_t> derived_;
  SizeGoals conditions_;
};

}  // namespace dimguard::detail::checking
