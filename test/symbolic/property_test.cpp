// Random formulas and facts, checked against plain integer arithmetic on a grid of sizes.
//
// DIMGUARD_SEEDS=FIRST..LAST runs other seeds than the default ones.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/facts.hpp"

namespace {

using namespace dimguard;
using namespace dimguard::detail;
using Number = std::int64_t;
__extension__ using Wide = __int128;
using Point = std::array<Number, 4>;

constexpr std::size_t point_count = 96;

/// A formula and, computed without the library, its value at each point. A condition is 0 or 1.
struct Sample {
  Dim dim;
  std::array<Number, point_count> values{};
  std::string source;
};

Cond cond_of(const Sample& sample) { return sample.dim != 0; }

Wide floor_quotient(Wide a, Wide b) {
  if (b == 0) return 0;
  return a % b != 0 && (a < 0) != (b < 0) ? a / b - 1 : a / b;
}

struct Operator {
  const char* name;
  Dim (*symbolic)(Dim, Dim);
  Wide (*plain)(Wide, Wide);
};

// clang-format off
constexpr Operator arithmetic[] = {
    {"add", [](Dim a, Dim b) { return a + b; }, [](Wide a, Wide b) { return a + b; }},
    {"add", [](Dim a, Dim b) { return b + a; }, [](Wide a, Wide b) { return a + b; }},
    {"subtract", [](Dim a, Dim b) { return a - b; }, [](Wide a, Wide b) { return a - b; }},
    {"multiply", [](Dim a, Dim b) { return a * b; }, [](Wide a, Wide b) { return a * b; }},
    {"multiply", [](Dim a, Dim b) { return b * a; }, [](Wide a, Wide b) { return a * b; }},
    {"floor_div", floor_div, floor_quotient},
    {"floor_div", floor_div, floor_quotient},
    {"ceil_div", ceil_div, [](Wide a, Wide b) { return -floor_quotient(-a, b); }},
    {"trunc_div", trunc_div, [](Wide a, Wide b) { return b == 0 ? 0 : a / b; }},
    {"mod", [](Dim a, Dim b) { return a % b; }, [](Wide a, Wide b) { return a - b * floor_quotient(a, b); }},
    {"min", dimguard::min, [](Wide a, Wide b) { return std::min(a, b); }},
    {"max", dimguard::max, [](Wide a, Wide b) { return std::max(a, b); }},
};
constexpr Operator comparisons[] = {
    {"equal", [](Dim a, Dim b) { return indicator(a == b); }, [](Wide a, Wide b) -> Wide { return a == b; }},
    {"equal", [](Dim a, Dim b) { return indicator(b == a); }, [](Wide a, Wide b) -> Wide { return a == b; }},
    {"unequal", [](Dim a, Dim b) { return indicator(a != b); }, [](Wide a, Wide b) -> Wide { return a != b; }},
    {"less", [](Dim a, Dim b) { return indicator(a < b); }, [](Wide a, Wide b) -> Wide { return a < b; }},
    {"at_most", [](Dim a, Dim b) { return indicator(a <= b); }, [](Wide a, Wide b) -> Wide { return a <= b; }},
    {"broadcastable", [](Dim a, Dim b) { return indicator(broadcastable(a, b)); },
     [](Wide a, Wide b) -> Wide { return a == b || a == 1 || b == 1; }},
};
constexpr Operator connectives[] = {
    {"and", [](Dim a, Dim b) { return indicator(a != 0 && b != 0); }, [](Wide a, Wide b) { return a & b; }},
    {"or", [](Dim a, Dim b) { return indicator(a != 0 || b != 0); }, [](Wide a, Wide b) { return a | b; }},
    {"implies", [](Dim a, Dim b) { return indicator(!(a != 0) || b != 0); }, [](Wide a, Wide b) { return (1 - a) | b; }},
};
// clang-format on

/// The points at which a scope's assumptions hold.
struct World {
  std::array<bool, point_count> holds{};
  std::vector<Sample> assumed;
};

struct Tally {
  std::size_t uniform = 0;  ///< questions whose answer is the same at all points of their world
  std::size_t decided = 0;
  std::size_t simplified = 0;
};

class Trial {
 public:
  Trial(unsigned seed, Tally& tally) : random_(seed), tally_(tally), log_(concat("seed ", seed)) {
    const Dim symbols[] = {table_.input("n"), table_.input("m"), table_.input("signed", {}),
                           table_.fresh(SymbolKind::DataDependent, "u", {0, 12})};
    // Most points differ from the first in one or two places, so that many of them satisfy the same facts.
    for (std::size_t i = 0; i < point_count; ++i) {
      for (std::size_t s = 0; s < 4; ++s) {
        const Number fresh = pick<Number>({0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 8, 12}) * (s == 2 && below(2) == 0 ? -1 : 1);
        points_[i][s] = i > 0 && below(3) == 0 ? points_[0][s] : fresh;
      }
    }
    for (std::size_t s = 0; s < 4; ++s) {
      Sample sample{symbols[s], {}, to_string(symbols[s])};
      for (std::size_t i = 0; i < point_count; ++i) sample.values[i] = points_[i][s];
      pool_.push_back(sample);
    }
  }

  /// The first fault, or nothing.
  std::string run() {
    Facts outer(table_);
    Facts inner(table_, outer);
    World outer_world;
    outer_world.holds.fill(true);
    World inner_world = outer_world;
    for (int round = 0; round < 6 && fault_.empty(); ++round) {
      for (int i = 0; i < 2; ++i) check_spelling(pool_.emplace_back(number(2)));
      const Sample fact = condition(below(3) == 0 ? 1 : 0, true);
      check_spelling(fact);
      const bool is_outer = below(3) != 0;
      log_ += concat(is_outer ? "\n  outer: " : "\n  inner: ", to_string(cond_of(fact)));
      if (!(is_outer ? outer : inner).assume(cond_of(fact)))
        report("refused a fact that holds at the first point", fact, 0);
      if (is_outer) restrict(outer_world, fact);
      restrict(inner_world, fact);
      question(outer, outer_world, "outer");
      question(inner, inner_world, "inner");
    }
    return fault_;
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  std::optional<Number> value_at(Dim dim, std::size_t point) const {
    return evaluate(dim, [&](const Symbol& symbol) {
      return symbol.index < 4 ? std::optional(points_[point][symbol.index]) : std::nullopt;
    });
  }

  void report(std::string_view what, const Sample& sample, std::size_t point) {
    if (!fault_.empty()) return;
    fault_ = concat(log_, "\n  ", what, ": ", sample.source, "\n  built as ", sample.dim, ", which is ",
                    sample.values[point], " at ", join(points_[point]));
  }

  static Sample constant_sample(Number number) {
    Sample sample{number, {}, std::to_string(number)};
    sample.values.fill(number);
    return sample;
  }

  /// Falls back on `a` if the result is too large for the plain arithmetic, or for the library.
  static Sample apply(const Operator& op, const Sample& a, const Sample& b) {
    Sample result{op.symbolic(a.dim, b.dim), {}, concat(op.name, '(', a.source, ", ", b.source, ')')};
    for (std::size_t i = 0; i < point_count; ++i) {
      result.values[i] = static_cast<Number>(op.plain(a.values[i], b.values[i]));
      if (std::abs(result.values[i]) > 1'000'000) return a;
    }
    return has_symbol_since(result.dim, 4) ? constant_sample(1) : result;
  }

  Sample number(int depth) {
    if (depth == 0 || below(5) == 0) {
      if (below(3) == 0) return constant_sample(pick<Number>({-3, -2, -1, 0, 1, 1, 2, 2, 2, 3, 4, 4, 6, 8}));
      return pool_[below(below(2) == 0 ? 4 : pool_.size())];
    }
    const Sample a = number(depth - 1);
    const Sample b = number(below(2) == 0 ? depth - 1 : 0);
    const std::size_t choice = below(std::size(arithmetic) + 3);
    if (choice < std::size(arithmetic)) return apply(arithmetic[choice], a, b);
    const Sample result = choice == std::size(arithmetic) ? selected(condition(0, false), a, b) : broadcasted(a, b);
    return has_symbol_since(result.dim, 4) ? a : result;
  }

  static Sample selected(const Sample& test, const Sample& a, const Sample& b) {
    Sample result{
        select(cond_of(test), a.dim, b.dim), {}, concat("select(", test.source, ", ", a.source, ", ", b.source, ')')};
    for (std::size_t i = 0; i < point_count; ++i) result.values[i] = test.values[i] != 0 ? a.values[i] : b.values[i];
    return result;
  }

  /// Where the operands do not broadcast, the library may choose the value, but then it has to stick to it.
  Sample broadcasted(const Sample& a, const Sample& b) const {
    Sample result{broadcast(a.dim, b.dim), {}, concat("broadcast(", a.source, ", ", b.source, ')')};
    for (std::size_t i = 0; i < point_count; ++i) {
      const Number x = a.values[i];
      const Number y = b.values[i];
      result.values[i] = x == 1 ? y : y == 1 || x == y ? x : value_at(result.dim, i).value_or(0);
    }
    return result;
  }

  /// If `possible`, it holds at the first point.
  Sample condition(int depth, bool possible) {
    Sample result;
    if (depth > 0) {
      const Sample a = condition(depth - 1, false);
      const Sample b = condition(depth - 1, false);
      result = apply(connectives[below(std::size(connectives))], a, b);
    } else {
      const Sample a = number(pick({0, 0, 1, 1, 2}));
      Sample b = number(pick({0, 0, 1}));
      // Equalities seldom hold by chance.
      if (possible && below(3) == 0) b = apply(arithmetic[0], b, constant_sample(a.values[0] - b.values[0]));
      result = apply(comparisons[below(std::size(comparisons))], a, b);
    }
    return possible && result.values[0] == 0 ? apply(comparisons[0], result, constant_sample(0)) : result;
  }

  static void restrict(World& world, const Sample& fact) {
    for (std::size_t i = 0; i < point_count; ++i) world.holds[i] = world.holds[i] && fact.values[i] != 0;
    world.assumed.push_back(fact);
  }

  /// The value by way of `syntax_of`.
  Wide walk(Dim dim, std::size_t point) const {
    const Syntax syntax = syntax_of(dim);
    if (syntax.kind == Syntax::Number) return constant(dim).value();
    if (syntax.kind == Syntax::Name) return points_[point].at(as_symbol(dim)->index);
    const Wide a = walk(syntax.operands.at(0), point);
    const Wide b = walk(syntax.operands.at(1), point);
    switch (syntax.kind) {
      case Syntax::Add:
        return a + b;
      case Syntax::Subtract:
        return a - b;
      case Syntax::Multiply:
        return a * b;
      case Syntax::FloorDivide:
        return floor_quotient(a, b);
      case Syntax::Remainder:
        return a - b * floor_quotient(a, b);
      case Syntax::Min:
        return std::min(a, b);
      case Syntax::Max:
        return std::max(a, b);
      case Syntax::Broadcast:
        return a == 1 ? b : a;
      case Syntax::Select:
        return a != 0 ? b : walk(syntax.operands.at(2), point);
      case Syntax::Equal:
        return a == b;
      case Syntax::NotEqual:
        return a != b;
      case Syntax::Less:
        return a < b;
      case Syntax::LessEqual:
        return a <= b;
      case Syntax::And:
        return a & b;
      default:
        return a | b;
    }
  }

  void check_spelling(const Sample& sample) {
    const Dim parsed = parse_dim(table_, to_string(sample.dim));
    const Interval bounds = bounds_of(sample.dim);
    for (std::size_t i = 0; i < point_count; ++i) {
      const Number value = sample.values[i];
      if (value_at(sample.dim, i) != value) report("the normal form has another value", sample, i);
      if (value < bounds.min || value > bounds.max) report("out of its bounds", sample, i);
      if (value_at(parsed, i).value_or(value) != value) report(concat("read back as ", parsed), sample, i);
      if (i < 3 && walk(sample.dim, i) != value) report("the syntax tree has another value", sample, i);
    }
    const Dim numbers = substitute(sample.dim, [&](const Symbol& symbol) { return Dim(points_[1][symbol.index]); });
    if (!numbers.is(sample.values[1])) report(concat("substitution gives ", numbers), sample, 1);
  }

  void question(const Facts& facts, const World& world, const char* scope) {
    for (const Sample& fact : world.assumed) {
      if (!facts.proven(cond_of(fact))) report(concat(scope, " forgot"), fact, 0);
    }
    for (const Symbol* symbol : facts.fixed_inputs()) {
      if (!constant(facts.simplify(symbol->dim))) report(concat(scope, " lists as fixed"), pool_.at(symbol->index), 0);
    }
    for (int count = 0; count < 3; ++count) {
      const Sample size = number(2);
      const Sample test = condition(pick({0, 0, 1}), false);
      const Effort effort = count == 0 ? Effort::Thorough : Effort::Quick;
      const Dim plain = facts.simplify(size.dim, effort);
      const Dim plain_test = indicator(facts.simplify(cond_of(test), effort));
      const Interval bounds = facts.bounds(size.dim);
      const Truth truth = facts.decide(cond_of(test), effort);
      bool uniform = true;
      for (std::size_t i = 0; i < point_count; ++i) {
        if (!world.holds[i]) continue;
        const Number value = size.values[i];
        if (value_at(plain, i) != value) report(concat(scope, " simplifies to ", plain), size, i);
        if (value < bounds.min || value > bounds.max)
          report(concat(scope, " bounds by ", bounds.min, "..", bounds.max), size, i);
        if (value_at(plain_test, i) != test.values[i]) report(concat(scope, " simplifies to ", plain_test), test, i);
        if (truth == (test.values[i] != 0 ? Truth::False : Truth::True))
          report(concat(scope, " decides wrongly"), test, i);
        uniform = uniform && test.values[i] == test.values[0];
      }
      tally_.uniform += uniform ? 1 : 0;
      tally_.decided += truth != Truth::Unknown ? 1 : 0;
      tally_.simplified += identical(plain, size.dim) ? 0 : 1;
    }
  }

  std::mt19937 random_;
  Tally& tally_;
  SymbolTable table_;
  std::array<Point, point_count> points_{};
  std::vector<Sample> pool_;  // the symbols, then formulas that facts and questions share
  std::string log_;
  std::string fault_;
};

std::pair<unsigned, unsigned> seed_range() {
  unsigned first = 0;
  unsigned last = 39;
  if (const char* seeds = std::getenv("DIMGUARD_SEEDS")) REQUIRE(std::sscanf(seeds, "%u..%u", &first, &last) == 2);
  return {first, last};
}

}  // namespace

TEST_CASE("random formulas and proofs agree with integer arithmetic") {
  const auto [first, last] = seed_range();
  Tally tally;
  for (unsigned seed = first; seed <= last; ++seed) {
    CAPTURE(seed);
    const std::string fault = Trial(seed, tally).run();
    CHECK_MESSAGE(fault.empty(), fault);
  }
  // A prover that never answers would pass the above.
  if (last - first < 30) return;
  CHECK(tally.decided > tally.uniform * 2 / 3);
  CHECK(tally.simplified > last - first);
}

TEST_CASE("random formulas with numbers at the ends of 64 bits are right or unknown") {
  constexpr Number top = Interval::unbounded_above;
  constexpr Number numbers[] = {top, top - 1, -top, -top - 1, top / 2 + 1, -(top / 2) - 1, Number{1} << 32,
                                1,   -1,      2,    3};
  std::size_t checked = 0;
  const auto [first, last] = seed_range();
  for (unsigned seed = 8 * first; seed < 8 * (last + 1); ++seed) {
    std::mt19937 random(seed);
    SymbolTable table;
    Facts facts(table);
    const auto small = [&] { return static_cast<Number>(random() % 4); };
    const Number values[] = {small(), small(), random() % 2 == 0 ? small() : numbers[random() % std::size(numbers)]};
    const SymbolValues lookup = [&](const Symbol& symbol) {
      return symbol.index < 3 ? std::optional(values[symbol.index]) : std::nullopt;
    };
    Dims dims{table.input("n"), table.input("m"), table.fresh(SymbolKind::DataDependent, "element", {})};
    std::vector<Number> plain(std::begin(values), std::end(values));
    for (int i = 0; i < 3; ++i) dims.emplace_back(plain.emplace_back(numbers[random() % std::size(numbers)]));

    for (int step = 0; step < 12; ++step) {
      const std::size_t a = random() % dims.size();
      const std::size_t b = random() % dims.size();
      const bool compares = random() % 3 == 0;
      const Operator& op =
          compares ? comparisons[random() % std::size(comparisons)] : arithmetic[random() % std::size(arithmetic)];
      const Wide exact = op.plain(plain[a], plain[b]);
      if (exact > top || exact < -top - 1) continue;
      const auto value = static_cast<Number>(exact);
      Dim result;
      try {
        result = op.symbolic(dims[a], dims[b]);
      } catch (const LimitError&) {
        continue;
      }
      INFO(concat("seed ", seed, ": ", op.name, " of ", dims[a], " and ", dims[b], " is ", result, " at ",
                  join(values)));
      CHECK(evaluate(result, lookup).value_or(value) == value);
      CHECK(
          evaluate(facts.simplify(result, step % 4 == 3 ? Effort::Thorough : Effort::Quick), lookup).value_or(value) ==
          value);
      if (!evaluate(result, lookup)) continue;
      const Interval bounds = facts.bounds(result);
      CHECK((bounds.min <= value && value <= bounds.max));
      try {
        CHECK(evaluate(parse_dim(table, to_string(result)), lookup).value_or(value) == value);
      } catch (const UsageError& error) {
        CHECK(std::string_view(error.what()).ends_with("does not fit in 64 bits"));  // a part may fold to a number
      }
      if (compares) CHECK(facts.assume(result == value));
      dims.push_back(result);
      plain.push_back(value);
      ++checked;
    }
  }
  CHECK(checked > 40 * (last - first));
}
