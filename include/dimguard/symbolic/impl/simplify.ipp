// Rewriting a formula under the facts of a scope.
#pragma once

#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/scope.hpp"

namespace dimguard::detail::algebra {

DIMGUARD_INLINE Range Scope::node_range(const Expr& expr) {
  if (expr.kind == Kind::Symbol || is_condition(expr.kind)) {
    const Range& learned = known(expr).range;
    return learned == Range{} ? expr.range : learned;
  }
  if (const Memo* memo = memo_.find(expr); memo != nullptr && memo->range_at == stamp_) return memo->range;
  Range range = derive_range(expr, this);
  const auto narrow = [&](Range other) {
    if (other == Range{}) return;
    if (const Range both = intersection(range, other); !both.is_empty()) range = both;
  };
  narrow(known(expr).range);
  if (expr.terms.size() > 1) {
    // What is known of a sum is kept with the multiple that has the smallest positive first coefficient.
    Poly base(expr.dim);
    const std::int64_t factor = expr.terms[0].coefficient < 0 ? -base.content() : base.content();
    const Dim primitive = factor == 1 ? Dim() : base.shrink(factor).finish();
    if (!is_number(primitive)) narrow(range_product(known(*expr_of(primitive)).range, Range::point(factor)));
  }
  Memo& memo = memo_[expr];
  memo.range_at = stamp_;
  return memo.range = range;
}

DIMGUARD_INLINE Dim Scope::simplify(Dim dim) {
  const Expr* expr = expr_of(dim);
  if (expr == nullptr) return dim;
  const Memo* memo = memo_.find(*expr);
  const Dim result = memo != nullptr && memo->simplified_at == stamp_ ? memo->simplified : simplify_node(*expr);
  return identical(result, expr->dim) ? dim : result + offset_of(dim);
}

DIMGUARD_INLINE Cond Scope::simplify(Cond cond) {
  return expr_of(as_dim(cond)) == &undecidable ? cond : as_cond(simplify(as_dim(cond)));
}

DIMGUARD_INLINE bool Scope::holds(Cond cond) {
  return suppositions_ == 0 ? decide(cond) == Truth::True : is_true(simplify(cond));
}

DIMGUARD_INLINE Dim Scope::simplify_node(const Expr& expr) {
  const auto remember = [&](Dim result) {
    Memo& memo = memo_[expr];
    memo.simplified_at = stamp_;
    return memo.simplified = result;
  };
  const Knowledge& knowledge = known(expr);
  if (knowledge.range.is_point()) return remember(knowledge.range.residue);
  const bool has_rule = knowledge.multiple == 1;
  if (expr.kind == Kind::Symbol && !has_rule)
    return remember(expr.range.is_point() ? Dim(expr.range.residue) : expr.dim);
  if (&expr == &undecidable) return DimAccess::make(&expr, 0);
  if (--budget_->steps < 0 || budget_->depth > 256) return expr.dim;

  const Dim target = has_rule ? follow_rules(expr) : Dim();
  remember(expr.dim);  // ends any cycle of rules
  const std::uint64_t given_up = table_->given_up;
  ++budget_->depth;
  Dim result = has_rule ? target : rebuild(expr);
  if (!identical(result, expr.dim)) {
    result = simplify(result);
  } else if (const Range range = node_range(expr); range.is_point()) {
    result = range.residue;
  }
  --budget_->depth;
  return remember(table_->given_up == given_up ? result : expr.dim);
}

// A thousand symbols may each equal the next, so this is a loop, and it starts from the previous answer.
DIMGUARD_INLINE Dim Scope::follow_rules(const Expr& expr) {
  Dim target = expr.dim;
  do {
    const Expr& node = *expr_of(target);
    const Memo* memo = node.kind == Kind::Symbol ? memo_.find(node) : nullptr;
    const bool shortcut = memo != nullptr && memo->simplified_at != 0 && expr_of(memo->simplified) != &node;
    target = (shortcut ? memo->simplified : known(node).replacement) + offset_of(target);
  } while (!is_number(target) && expr_of(target)->kind == Kind::Symbol && known(*expr_of(target)).multiple == 1 &&
           --budget_->steps > 0);
  return target;
}

DIMGUARD_INLINE Dim Scope::rebuild(const Expr& expr) {
  if (expr.kind == Kind::Symbol) return expr.dim;
  if (expr.kind == Kind::Sum) return rebuild_sum(expr);
  if (expr.kind == Kind::Select) return rebuild_select(expr);
  if (is_comparison(expr.kind)) return rebuild_comparison(expr);
  Dims operands;
  operands.reserve(expr.operands.size());
  bool changed = false;
  for (const Dim operand : expr.operands) {
    operands.push_back(simplify(operand));
    changed = changed || !identical(operands.back(), operand);
    if (expr.kind == Kind::Or ? operands.back().is(1) : expr.kind == Kind::And && operands.back().is(0)) {
      return operands.back();
    }
  }
  if (changed) return construct(expr.kind, operands);
  switch (expr.kind) {
    case Kind::FloorDiv:
    case Kind::Mod:
      return rebuild_division(expr.kind, operands[0], operands[1]);
    case Kind::Min:
    case Kind::Max:
      return rebuild_extremum(expr.kind, operands);
    case Kind::Broadcast:
      return rebuild_broadcast(operands);
    case Kind::Product: {
      Poly sum(expr.dim);
      apply_rules(sum, false);
      return sum.finish();
    }
    default:
      return expr.dim;
  }
}

DIMGUARD_INLINE Scope::Rule Scope::rule_for(const Expr& atom, const Expr& monomial) {
  const Knowledge& knowledge = known(atom);
  if (knowledge.multiple > 1) return {&atom, knowledge.multiple, knowledge.replacement};
  int left = recent_facts;
  for (const Link* link = knowledge.products; link != nullptr && left-- > 0; link = link->next) {
    const Knowledge& product = known(*link->node);
    const Expr* rest = nullptr;
    if (product.multiple != 0 && divide_monomial(&monomial, link->node, rest)) {
      return {link->node, product.multiple, product.replacement};
    }
  }
  if (atom.kind == Kind::FloorDiv && plain_divisor(atom) != 0) {
    const Dim remainder = simplify(atom.operands[0] % atom.operands[1]);
    if (is_number(remainder)) return {&atom, plain_divisor(atom), atom.operands[0] - remainder};
  }
  return {};
}

DIMGUARD_INLINE std::int64_t Scope::apply_rules(Poly& sum, bool may_scale) {
  std::int64_t scale = 1;
  const auto apply = [&](Term term, const Expr& atom) {
    const Rule rule = rule_for(atom, *term.monomial);
    const Expr* rest = nullptr;
    if (rule.part == nullptr || !divide_monomial(term.monomial, rule.part, rest)) return false;
    const auto shared = saturate(common_divisor(term.coefficient, rule.multiple));
    const std::int64_t missing = rule.multiple / shared;
    // Without scaling, 2 * (n // 4) can still become n // 2.
    const bool partly = missing > 1 && !may_scale;
    if (partly ? shared == 1 || rule.multiple != plain_divisor(*rule.part) : !fits(Wide{scale} * missing)) return false;
    Poly next = sum;
    next.add_term(term.monomial, -term.coefficient).scale(partly ? 1 : missing);
    next.add_product(Poly(partly ? floor_div(rule.replacement, missing) : rule.replacement), rest,
                     term.coefficient / shared);
    if (next.overflowed) return false;
    sum = next;
    if (!partly) scale *= missing;
    return true;
  };
  const auto apply_one = [&] {
    for (const Term term : sum.terms) {
      for (const Dim atom : term.monomial->factors()) {
        if (apply(term, *expr_of(atom))) return true;
      }
    }
    return false;
  };
  for (int rounds = 0; rounds < 16 && apply_one();) ++rounds;
  return scale;
}

DIMGUARD_INLINE Dim Scope::rebuild_sum(const Expr& expr) {
  Poly sum;
  for (const Term term : expr.terms) sum.add(simplify(term.monomial->dim), term.coefficient);
  apply_rules(sum, false);
  if (sum.overflowed) return expr.dim;
  const Dim plain = make_sum(sum);
  if (sum.terms.size() < 2 || sum.terms.size() > 4) return plain;

  // Other spellings, in which terms may cancel: n - min(n, 1) is max(n - 1, 0), and n - (n + 1) // 2 is n // 2.
  for (const Term term : sum.terms) {
    const Expr& atom = *term.monomial;
    Poly rest = sum;
    rest.add_term(&atom, -term.coefficient);
    Dim other = plain;
    if ((atom.kind == Kind::Min || atom.kind == Kind::Max) && atom.modest && atom.operands.size() == 2) {
      const Poly a = Poly(rest).add(atom.operands[0], term.coefficient);
      const Poly b = Poly(rest).add(atom.operands[1], term.coefficient);
      if (a.overflowed || b.overflowed || a.size() + b.size() + 2 >= sum.size()) continue;
      other = (atom.kind == Kind::Min) == (term.coefficient > 0) ? min(a.finish(), b.finish())
                                                                 : max(a.finish(), b.finish());
    } else if (atom.kind == Kind::FloorDiv && plain_divisor(atom) != 0 && magnitude(term.coefficient) == 1) {
      const std::int64_t divisor = plain_divisor(atom);
      rest.scale(divisor).add(atom.operands[0], term.coefficient).add(term.coefficient < 0 ? divisor - 1 : 0);
      if (rest.overflowed || rest.terms.size() >= sum.terms.size()) continue;
      const Dim merged = floor_div(rest.finish(), divisor);
      if (size_of(merged) < size_of(plain)) other = merged;
    }
    if (!identical(other, plain)) return other;
  }
  return plain;
}

/// Cancels the factors that are not 0, and says whether there were any.
DIMGUARD_INLINE bool Scope::cancel(Dim& a, Dim& b) {
  const Factors factors = factorize(b);
  Poly top(a);
  Dim bottom = factors.content;
  bool cancelled = false;
  for (const Dim part : factors.parts) {
    Poly quotient;
    if (divide_exactly(top, part, quotient) && (holds(part != 0) || holds(b != 0))) {
      top = quotient;
      cancelled = true;
    } else {
      bottom *= part;
    }
  }
  if (!cancelled) return false;
  a = top.finish();
  b = bottom;
  return true;
}

DIMGUARD_INLINE Dim Scope::rebuild_division(Kind kind, Dim a, Dim b) {
  const auto divide = [&](Dim x, Dim y) { return kind == Kind::FloorDiv ? floor_div(x, y) : x % y; };
  if (is_number(b)) {
    const std::int64_t divisor = offset_of(b);
    if (divisor <= 0) return divide(a, b);
    const Range range = range_of(a, this);
    if (const Wide block = floor_quotient(range.min, divisor);
        range.min != lowest && range.max != highest && block == floor_quotient(range.max, divisor)) {
      return kind == Kind::FloorDiv ? Dim(saturate(block)) : Poly(a).add(b, -block).finish();
    }
    if (kind == Kind::Mod) {
      // What is known of p % k tells (p + c) % k.
      const Dim plain = offset_of(a) == 0 ? a : simplify(expr_of(a)->dim % b);
      return is_number(plain) ? Dim(saturate(floor_residue(Wide{offset_of(plain)} + offset_of(a), divisor))) : a % b;
    }
    // Where n is even, (n + 1) // 2 is n // 2.
    const Dim remainder = simplify(a % b);
    const Wide excess = is_number(remainder) ? offset_of(remainder)
                                             : floor_residue(range.residue, common_divisor(range.modulus, divisor));
    return floor_div(a - saturate(excess), b);
  }
  if (kind == Kind::FloorDiv && cancel(a, b)) return floor_div(a, b);

  // The divisor may show in the dividend only once the rules have brought both to the same terms.
  Poly top(a);
  Poly bottom(b);
  const std::int64_t top_scale = apply_rules(top, true);
  const std::int64_t bottom_scale = apply_rules(bottom, true);
  if (top_scale > 1 || bottom_scale > 1) {
    Dim x = top.scale(bottom_scale).finish();
    Dim y = bottom.scale(top_scale).finish();
    if (kind == Kind::Mod && is_true(simplify(x % y == 0))) return 0;
    if (kind == Kind::FloorDiv && cancel(x, y) && is_number(y)) return floor_div(x, y);
  }
  if (is_true(simplify(a >= 0)) && is_true(simplify(a < b))) return kind == Kind::FloorDiv ? Dim(0) : a;
  return divide(a, b);
}

DIMGUARD_INLINE Dim Scope::rebuild_extremum(Kind kind, Dims& operands) {
  for (std::size_t i = operands.size(); i-- > 0;) {
    for (std::size_t j = 0; j < operands.size(); ++j) {
      if (i == j || (operands.size() > few_operands && !is_number(operands[i]) && !is_number(operands[j]))) continue;
      if (is_true(simplify(kind == Kind::Min ? operands[j] <= operands[i] : operands[j] >= operands[i]))) {
        operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
        break;
      }
    }
  }
  return extremum(kind, operands);
}

// The node may come from a branch that is not taken here, so its operands change places only where this scope proves
// that they broadcast.
DIMGUARD_INLINE Dim Scope::rebuild_broadcast(Dims& operands) {
  const Dim whole = intern(Kind::Broadcast, operands);
  const bool small = operands.size() <= few_operands / 2 && is_tractable(whole);
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    const Truth is_one = settle(Kind::Equal, range_of(operands[i] - 1, this));
    if (is_one == Truth::False || (small && is_false(simplify(operands[i] == 1))))
      return first_not_one({operands.data(), i + 1});
  }
  if (!small) return whole;
  const auto is_one_with = [&](std::size_t i, std::size_t j) { return holds(operands[i] != 1 || operands[j] == 1); };
  const auto commutes = [&](std::size_t i, std::size_t j) { return holds(broadcastable(operands[i], operands[j])); };
  const auto without = [&](std::size_t i) {
    operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
    return first_not_one(operands);
  };
  for (std::size_t j = 1; j < operands.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (is_one_with(i, j)) return without(j);
      bool idle = is_one_with(j, i);
      for (std::size_t k = i + 1; k <= j; ++k) idle = idle && commutes(i, k);
      if (idle) return without(i);
    }
  }
  for (std::size_t j = 1; j < operands.size(); ++j) {
    if (precedes(operands[j], operands[j - 1]) && commutes(j - 1, j)) std::swap(operands[j], operands[j - 1]);
  }
  return first_not_one(operands);
}

DIMGUARD_INLINE Dim Scope::rebuild_select(const Expr& expr) {
  const Cond test = simplify(as_cond(expr.operands[0]));
  if (is_number(as_dim(test))) return expr.operands[is_true(test) ? 1 : 2];
  Dim arms[] = {simplify(expr.operands[1]), simplify(expr.operands[2])};
  for (std::size_t i = 0; i < 2 && suppositions_ < 2 && is_tractable(as_dim(test)) && may_suppose(); ++i) {
    Scope branch(*this, Purpose::Supposing);
    const Dim other = arms[1 - i];
    if (!branch.learn(i == 0 ? test : !test)) return other;
    // The test may be there to keep the other arm from dividing by zero.
    if ((is_number(other) || !expr_of(other)->divides) && is_true(branch.simplify(arms[i] == other))) return other;
    const Dim plainer = branch.simplify(arms[i]);
    if (size_of(plainer) < size_of(arms[i]) || is_number(plainer)) arms[i] = plainer;
  }
  return select(test, arms[0], arms[1]);
}

DIMGUARD_INLINE Dim Scope::rebuild_comparison(const Expr& expr) {
  const Dim operand = simplify(expr.operands[0]);
  if (!identical(operand, expr.operands[0])) {
    // A plainer operand can make a condition that is this one again; then the old operand is judged below.
    const Dim next = construct(expr.kind, {&operand, 1});
    if (!identical(next, expr.dim)) return next;
  }
  if (const Truth truth = settle(expr.kind, range_of(operand, this)); truth != Truth::Unknown) {
    return truth == Truth::True ? 1 : 0;
  }
  Poly cleared(operand);
  if (apply_rules(cleared, true) > 1) return as_dim(compare(expr.kind, cleared));
  const Truth truth = settle_comparison(expr.kind, operand);
  return truth == Truth::Unknown ? expr.dim : Dim(truth == Truth::True ? 1 : 0);
}

}  // namespace dimguard::detail::algebra
