// Random claims, most of them true or nearly so, and the search for a counterexample among small points.
#pragma once

#include <bitset>
#include <random>

#include "prover/tree.hpp"

namespace prover_check {

using Variables = std::bitset<26>;

struct TreeClaim {
  std::vector<Tree> facts;
  Tree conclusion;
  Variables may_be_negative{};

  /// Holds at the counterexamples.
  Tree opposite() const {
    Tree all{Op::Equal, 0, {{Op::Select, 0, {conclusion, number(1), number(0)}}, number(0)}};
    for (const Tree& fact : facts) all = binary(Op::And, fact, all);
    return all;
  }

  std::string text() const {
    std::string text;
    for (const Tree& fact : facts) text += text_of(fact) + "; ";
    text += "=> " + text_of(conclusion);
    for (std::size_t i = 0; i < may_be_negative.size(); ++i) {
      if (may_be_negative[i]) text += {';', ' ', static_cast<char>('a' + i), '?'};
    }
    return text;
  }
};

inline Variables variables_of(const Tree& tree) {
  Variables found;
  if (tree.op == Op::Variable) found.set(static_cast<std::size_t>(tree.value));
  for (const Tree& operand : tree.operands) found |= variables_of(operand);
  return found;
}

class Generator {
 public:
  Generator(unsigned seed, std::vector<TreeClaim> true_claims) : random_(seed), true_claims_(std::move(true_claims)) {}

  TreeClaim next() { return below(3) == 0 ? invented() : mutated(); }

  /// Tries `count` points, in cubes of several sizes.
  bool finds_counterexample(const TreeClaim& claim, int count) {
    const Tree opposite = claim.opposite();
    const Variables used = variables_of(opposite);
    for (int attempt = 0; attempt < count; ++attempt) {
      const std::size_t side = pick({2U, 3U, 4U, 6U, 9U, 17U, 70U});
      Point point{};
      for (std::size_t i = 0; i < point.size(); ++i) {
        if (!used[i]) continue;
        point[i] = static_cast<std::int64_t>(below(side));
        if (claim.may_be_negative[i] && below(2) == 0) point[i] = -point[i];
      }
      bool overflowed = false;
      if (value_at(opposite, point, overflowed) != 0 && !overflowed) return true;
    }
    return false;
  }

  std::size_t below(std::size_t count) { return random_() % count; }

 private:
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  Tree variable() {
    std::size_t index = below(variables_.size());
    while (!variables_[index]) index = below(variables_.size());
    return {Op::Variable, static_cast<std::int64_t>(index)};
  }

  Tree size(int depth) {
    if (depth == 0 || below(6) == 0) return below(4) == 0 ? number(pick({-2, -1, 1, 1, 2, 2, 3, 4, 8})) : variable();
    const Op op = pick({Op::Add, Op::Add, Op::Subtract, Op::Multiply, Op::Multiply, Op::Multiply, Op::Divide,
                        Op::Divide, Op::Remainder, Op::Remainder, Op::Min, Op::Max, Op::Broadcast, Op::Select});
    Tree tree{op, 0, {size(depth - 1), size(below(2) == 0 ? depth - 1 : 0)}};
    if (op == Op::Select) tree.operands.insert(tree.operands.begin(), comparison(0));
    const Tree& last = tree.operands.back();
    const bool by_zero = (op == Op::Divide || op == Op::Remainder) && last.op == Op::Number && last.value == 0;
    return by_zero ? variable() : tree;
  }

  Tree comparison(int depth) { return {after(Op::Equal, below(6)), 0, {size(depth), size(depth)}}; }

  /// The first of some random conclusions that holds at a few points.
  TreeClaim invented() {
    variables_ = Variables(pick({3U, 7U, 7U, 15U}));
    TreeClaim claim;
    if (below(4) == 0) claim.may_be_negative.set(0);
    for (std::size_t count = below(4); count > 0; --count) claim.facts.push_back(comparison(pick({0, 1, 1})));
    for (int attempt = 0; attempt < 12; ++attempt) {
      claim.conclusion = comparison(pick({1, 2, 2, 3}));
      if (below(8) == 0) claim.conclusion = binary(Op::Or, claim.conclusion, comparison(1));
      if (!finds_counterexample(claim, 12)) break;
    }
    return claim;
  }

  /// A true claim with formulas in the place of variables, or with a small change that may well make it false.
  TreeClaim mutated() {
    TreeClaim claim = true_claims_[below(true_claims_.size())];
    variables_ = variables_of(claim.opposite());
    for (std::size_t changes = 1 + below(3); changes > 0; --changes) {
      const std::size_t kind = below(10);
      if (kind < 3) {
        const std::int64_t replaced = variable().value;
        const Tree value = size(1);
        for (Tree& fact : claim.facts) replace(fact, replaced, value);
        replace(claim.conclusion, replaced, value);
      } else if (kind == 3) {
        claim.may_be_negative.set(static_cast<std::size_t>(variable().value));
      } else if (kind == 4) {
        claim.facts.push_back(comparison(1));
      } else if (kind < 7 && !claim.facts.empty()) {
        nudge(claim.facts[below(claim.facts.size())]);
      } else {
        nudge(claim.conclusion);
      }
    }
    return claim;
  }

  static void replace(Tree& tree, std::int64_t replaced, const Tree& value) {
    if (tree.op == Op::Variable && tree.value == replaced) {
      tree = value;
      return;
    }
    for (Tree& operand : tree.operands) replace(operand, replaced, value);
  }

  void nudge(Tree& tree) {
    if (!tree.operands.empty() && below(3) != 0) return nudge(tree.operands[below(tree.operands.size())]);
    if (tree.op <= Op::And) {
      tree = below(2) == 0 ? Tree(tree.operands[below(2)]) : Tree{Op::Or, 0, tree.operands};
    } else if (tree.is_condition()) {
      tree.op = after(Op::Equal, below(6));
    } else if (below(3) != 0) {
      tree = binary(Op::Add, tree, number(pick({-1, 1})));
    } else if (tree.operands.size() == 2) {
      tree.op = after(Op::Add, below(7));
    } else {
      tree = variable();
    }
  }

  std::mt19937 random_;
  std::vector<TreeClaim> true_claims_;
  Variables variables_;  // those of the claim in hand
};

}  // namespace prover_check
