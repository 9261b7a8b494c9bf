// against_z3 COUNT SEED [RESOURCE_LIMIT], from the project's root: makes random claims until COUNT different ones are
// proven, and for each of those has z3 and a grid of points look for a counterexample.
#include <z3++.h>

#include <iostream>
#include <unordered_set>

#include "dimguard/symbolic/impl/search/refutation.hpp"
#include "dimguard/symbolic/impl/search/translation.hpp"
#include "prover/random_claims.hpp"
#include "symbolic/claims.hpp"

namespace prover_check {
namespace {

namespace dg = dimguard;

class Z3 {
 public:
  explicit Z3(unsigned resource_limit) : resource_limit_(resource_limit) {}

  /// `sat` means that there is a counterexample.
  z3::check_result check(const TreeClaim& claim) {
    const Tree opposite = claim.opposite();
    z3::solver solver(context_, z3::solver::simple());
    z3::params limits(context_);
    limits.set("rlimit", resource_limit_);
    limits.set("timeout", 100U);  // some of z3's nonlinear work is not counted
    solver.set(limits);
    const Variables sizes = variables_of(opposite) & ~claim.may_be_negative;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i]) solver.add(translate({Op::Variable, static_cast<std::int64_t>(i)}) >= 0);
    }
    solver.add(translate(opposite));
    return solver.check();
  }

 private:
  z3::expr translate(const Tree& tree) {
    if (tree.op == Op::Number) return context_.int_val(tree.value);
    if (tree.op == Op::Variable) return context_.int_const(text_of(tree).c_str());
    const z3::expr a = translate(tree.operands[0]);
    const z3::expr b = translate(tree.operands[1]);
    // clang-format off
    switch (tree.op) {
      case Op::Or: return a || b;
      case Op::And: return a && b;
      case Op::Equal: return a == b;
      case Op::NotEqual: return a != b;
      case Op::LessEqual: return a <= b;
      case Op::GreaterEqual: return a >= b;
      case Op::Less: return a < b;
      case Op::Greater: return a > b;
      case Op::Add: return a + b;
      case Op::Subtract: return a - b;
      case Op::Multiply: return a * b;
      // z3's division rounds down only for a positive divisor.
      case Op::Divide: return ite(b > 0, a / b, ite(b < 0, -a / -b, context_.int_val(0)));
      case Op::Remainder: return ite(b > 0, mod(a, b), ite(b < 0, -mod(-a, -b), a));
      case Op::Min: return ite(a < b, a, b);
      case Op::Max: return ite(a < b, b, a);
      case Op::Broadcast: return ite(a == 1, b, a);
      default: return ite(a, b, translate(tree.operands[2]));
    }
    // clang-format on
  }

  z3::context context_;
  unsigned resource_limit_;
};

enum class Proof : std::uint8_t { None, Quick, Search };

struct OwnRanges final : dg::detail::algebra::RangeSource {
  dg::detail::algebra::Range node_range(const dg::detail::Expr& expr) override { return expr.range; }
};

Proof prove(const TreeClaim& claim) {
  using namespace dg::detail;
  SymbolTable symbols;
  for (std::size_t i = 0; i < claim.may_be_negative.size(); ++i) {
    if (claim.may_be_negative[i]) symbols.input(std::string(1, static_cast<char>('a' + i)), {});
  }
  std::vector<dg::Cond> given;
  dg::Cond conclusion(true);
  try {
    for (const Tree& fact : claim.facts) given.push_back(parse_cond(symbols, text_of(fact), NewNames::Declare));
    conclusion = parse_cond(symbols, text_of(claim.conclusion), NewNames::Declare);
  } catch (const dg::UsageError&) {
    return Proof::None;  // the parser refuses a divisor that is plainly 0
  }
  Facts facts(symbols);
  for (const dg::Cond fact : given) {
    if (!facts.assume(fact)) return Proof::Quick;
  }
  if (facts.proven(conclusion)) return Proof::Quick;
  if (facts.proven(conclusion, Effort::Thorough)) return Proof::Search;

  // Most false claims never reach the search, as trial sizes refute them. Those are its best test.
  OwnRanges ranges;
  search::Translation translation(ranges);
  translation.require(indicator(conclusion), false);
  for (const dg::Cond fact : given) translation.require(indicator(fact), true);
  search::Work work = 200'000;
  return search::Refutation(work).refutes(translation.system) ? Proof::Search : Proof::None;
}

int run(int count, unsigned seed, unsigned resource_limit) {
  int failed = 0;
  const auto fail = [&](const char* cause, const TreeClaim& claim) {
    std::cout << cause << ": " << claim.text() << '\n';
    ++failed;
  };
  Z3 z3(resource_limit);

  // The labels are checked, and with the false claims so are the checkers.
  std::vector<TreeClaim> true_claims;
  Generator grid(0, {});
  int refuted_by_z3 = 0;
  int false_count = 0;
  for (const claims::Claim& line : claims::read("test/symbolic/claims.txt")) {
    const TreeClaim claim{{Reader::read(line.facts)}, Reader::read(line.conclusion)};
    const bool is_false = line.label == "false";
    if (grid.finds_counterexample(claim, 5000) != is_false) fail("the grid contradicts the label", claim);
    if (!is_false) true_claims.push_back(claim);
    false_count += is_false ? 1 : 0;
    refuted_by_z3 += is_false && z3.check(claim) == z3::sat ? 1 : 0;
  }
  std::cout << "z3 refutes " << refuted_by_z3 << " of the " << false_count << " false claims of claims.txt\n";
  if (3 * refuted_by_z3 < false_count) ++failed;

  Generator generator(seed, std::move(true_claims));
  std::unordered_set<std::string> seen;
  int proven = 0;
  int searched = 0;
  int unknown = 0;
  while (proven < count) {
    const TreeClaim claim = generator.next();
    if (!seen.insert(claim.text()).second) continue;
    const Proof proof = prove(claim);
    // Quick proofs would be most of the sample.
    if (proof == Proof::None || (proof == Proof::Quick && generator.below(3) != 0)) continue;
    ++proven;
    searched += proof == Proof::Search ? 1 : 0;
    const z3::check_result verdict = z3.check(claim);
    unknown += verdict == z3::unknown ? 1 : 0;
    if (grid.finds_counterexample(claim, verdict == z3::unsat ? 50 : 1000)) {
      fail("proven, but false on the grid", claim);
    } else if (verdict == z3::sat) {
      fail("proven, but z3 has a counterexample", claim);
    }
  }
  std::cout << seen.size() << " claims made; " << proven << " proofs checked, " << searched << " of them by search; z3 "
            << "has no answer for " << unknown << '\n';
  std::cout << (failed == 0 ? 1 : 0) << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace prover_check

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: against_z3 COUNT SEED [RESOURCE_LIMIT]");
  const auto argument = [&](int index) { return static_cast<unsigned>(std::stoul(argv[index])); };
  return prover_check::run(std::stoi(argv[1]), argument(2), argc > 3 ? argument(3) : 3'000);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
