// The contents that elementwise operators compute from followed contents.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/followed.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::rules {

DIMGUARD_INLINE bool is_followed_integer(ElementType type) {
  return is_integer(type) && type != ElementType::UInt64 && bit_width(type) >= 8;
}

/// How far from 0 a formula gets on tensors that fit in memory.
struct Magnitude {
  double most = 0;
  bool grows_with_sizes = false;  ///< `most` is reached only if a size is as large as one can be
};

inline bool share_a_symbol(Dim a, Dim b) {
  const std::vector<const Symbol*> left = symbols_of(a);
  const std::vector<const Symbol*> right = symbols_of(b);
  return std::find_first_of(left.begin(), left.end(), right.begin(), right.end()) != left.end();
}

/// A size may be 2^31, but not several at once: another one in a product counts as 2^5, and the same again as `again`.
/// So the element counts of images and of attention pass, while a hash of sizes or a fourth power does not. An element
/// of a tensor may be whatever its type holds. `by_ranges`: a dimension with an upper bound counts as that, in full.
inline Magnitude magnitude(const Facts& facts, Dim value, bool by_ranges, double again = 0x1p14) {
  const Syntax syntax = syntax_of(value);
  const Dims& x = syntax.operands;
  switch (syntax.kind) {
    case Syntax::Number:
      return {std::abs(static_cast<double>(syntax.number))};
    case Syntax::Name: {
      const Interval bounds = facts.bounds(value);
      const double most = std::max(-static_cast<double>(bounds.min), static_cast<double>(bounds.max));
      const bool grows = bounds_of(value).min >= 0 && (most > 0x1p32 || (!by_ranges && is_exact(value)));
      return grows ? Magnitude{0x1p31, true} : Magnitude{most};
    }
    case Syntax::Remainder:
      return magnitude(facts, x[1], by_ranges, again);
    case Syntax::FloorDivide: {
      const Magnitude dividend = magnitude(facts, x[0], by_ranges, again);
      return {dividend.most / (constant(x[1]) ? std::max(1.0, magnitude(facts, x[1], by_ranges, again).most) : 1),
              dividend.grows_with_sizes};
    }
    case Syntax::Add:
    case Syntax::Subtract:
    case Syntax::Multiply:
    case Syntax::Min:
    case Syntax::Max:
    case Syntax::Broadcast:
    case Syntax::Select:
      break;
    default:
      return {1};
  }
  const Magnitude a = magnitude(facts, x[x.size() - 2], by_ranges, again);
  const Magnitude b = magnitude(facts, x.back(), by_ranges, again);
  const bool grows = a.grows_with_sizes || b.grows_with_sizes;
  if (syntax.kind == Syntax::Add || syntax.kind == Syntax::Subtract) return {a.most + b.most, grows};
  if (syntax.kind != Syntax::Multiply) return {std::max(a.most, b.most), grows};
  if (!a.grows_with_sizes || !b.grows_with_sizes) return {a.most * b.most, grows};
  return {a.most * b.most / 0x1p31 * (share_a_symbol(x[0], x[1]) ? again : 0x1p5), true};
}

/// Whether the formula is arithmetic that may leave int64. A choice between values that fit does not.
inline bool may_overflow(const Facts& facts, Dim value) {
  if (constant(value) || as_symbol(value) != nullptr) return false;
  const Interval bounds = bounds_of(value);
  if (bounds.min > Interval().min && bounds.max < Interval().max) return false;
  const Syntax syntax = syntax_of(value);
  if (syntax.kind == Syntax::Add || syntax.kind == Syntax::Subtract || syntax.kind == Syntax::Multiply)
    return magnitude(facts, value, true).most >= 0x1p63 && magnitude(facts, value, false).most >= 0x1p63;
  return std::any_of(syntax.operands.begin(), syntax.operands.end(),
                     [&](Dim part) { return may_overflow(facts, part); });
}

/// A power of one size is an element count only while its tensor fits in memory. Under a remainder it need be none.
inline bool may_be_a_hash(const Facts& facts, Dim dividend) {
  return !constant(dividend) && as_symbol(dividend) == nullptr &&
         magnitude(facts, dividend, true, 0x1p31).most >= 0x1p63 &&
         magnitude(facts, dividend, false, 0x1p31).most >= 0x1p63;
}

/// Whether a formula is ordinary arithmetic on sizes, which only huge tensors take past 32 bits: it has no large
/// number, and fits while any one dimension is 2^16 and the others are 16. A hash of sizes wraps sooner, and may be
/// meant to.
inline bool is_ordinary_size(Dim value) {
  constexpr std::int64_t large = std::int64_t{1} << 16U;
  if (constant(value) || !is_exact(value)) return false;
  bool is_ordinary = true;
  visit(value, [&](Dim, const Syntax& part) { is_ordinary &= -large <= part.number && part.number <= large; });
  for (const Symbol* longest : symbols_of(value)) {
    const auto result = evaluate(value, [&](const Symbol& symbol) { return &symbol == longest ? large : 16; });
    is_ordinary &= result && INT32_MIN <= *result && *result <= INT32_MAX;
  }
  return is_ordinary;
}

/// Exporters from TensorFlow and Paddle keep every size in int32. Wrapping each would be exact, and unreadable.
inline bool is_assumed_to_fit(const ShapeContext& ctx, Dim value) {
  const Op source = ctx.node().input(0).producer().op();
  const bool is_measured = ctx.node().op() == op::Cast && (source == op::Shape || source == op::Size);
  if (!(is_measured && is_exact(value)) && !is_ordinary_size(value)) return false;
  return assume_for_node(frame_of(ctx), value <= INT32_MAX) && assume_for_node(frame_of(ctx), value >= INT32_MIN);
}

DIMGUARD_INLINE Dim wrapped(const ShapeContext& ctx, ElementType type, Dim value) {
  if (bit_width(type) >= 64) {
    const RuleFrame& frame = frame_of(ctx);
    return may_overflow(*frame.scope.facts, value) ? frame.ledger.fresh(SymbolKind::DataDependent, {}) : value;
  }
  const std::int64_t period = std::int64_t{1} << bit_width(type);
  const std::int64_t least = is_signed(type) ? -period / 2 : 0;
  if (ctx.proven(value >= least) && ctx.proven(value < least + period)) return value;
  if (type == ElementType::Int32 && is_assumed_to_fit(ctx, value)) return value;
  return (value - least) % period + least;
}

inline Fraction truth_value(const ShapeContext& ctx, Cond cond) { return {choose(ctx, cond, 1, 0)}; }

inline bool is_huge_number(Dim size) {
  const MaybeConstant number = constant(size);
  return number && (number.value() > UINT32_MAX || number.value() < -std::int64_t{UINT32_MAX});
}

inline std::optional<Dim> integer_power(Dim base, Dim exponent) {
  const MaybeConstant times = constant(exponent);
  if (!times || times.value() < 0 || times.value() > (constant(base) ? 32 : 2)) return {};
  Dim power = 1;
  for (std::int64_t done = 0; done < times.value(); ++done) power *= base;
  if (is_huge_number(power)) return {};  // runtimes go through double
  return power;
}

inline std::optional<Dim> integer_arithmetic(ShapeContext& ctx, Op code, Dim a, Dim b) {
  if (code == op::Div || code == op::Mod) {
    if (b.is(0)) return {};  // undefined, and perhaps in a branch that never runs
    if (!constant(b)) ctx.require(b != 0);
    if (code == op::Div) return trunc_div(a, b);
    if (may_be_a_hash(*frame_of(ctx).scope.facts, a)) return {};
    return flag(ctx, "fmod") ? a - b * trunc_div(a, b) : a % b;
  }
  if (code == op::Pow) return integer_power(a, b);
  if (code == op::Mul) return a * b;
  return code == op::Sub ? a - b : a + b;
}

/// Operators that compare their operands, or pick one of them.
inline std::optional<Fraction> order_elements(const ShapeContext& ctx, Op code, Fraction left, Fraction right) {
  if (left.denominator != right.denominator) {
    const Followed both = from_fractions({left, right});
    if (!both) return {};
    left = {both->values[0], both->denominator};
    right = {both->values[1], both->denominator};
  }
  const Dim a = left.numerator;
  const Dim b = right.numerator;
  switch (code) {
    case op::Min:
      return Fraction{min(a, b), left.denominator};
    case op::Max:
      return Fraction{max(a, b), left.denominator};
    case op::Equal:
      return truth_value(ctx, a == b);
    case op::Less:
      return truth_value(ctx, a < b);
    case op::LessOrEqual:
      return truth_value(ctx, a <= b);
    case op::Greater:
      return truth_value(ctx, a > b);
    case op::GreaterOrEqual:
      return truth_value(ctx, a >= b);
    case op::And:
      return truth_value(ctx, a != 0 && b != 0);
    case op::Or:
      return truth_value(ctx, a != 0 || b != 0);
    case op::Xor:
      return truth_value(ctx, (a != 0 && b == 0) || (a == 0 && b != 0));
    default:
      return {};
  }
}

/// `16 ** 0.5`, as the side of a grid of patches. Runtimes agree on a power only where it is exact.
inline std::optional<Fraction> whole_root(Fraction base, Fraction exponent) {
  const std::optional<double> number = to_double(base);
  if (!number || *number < 0 || *number > 0x1p24 || to_double(exponent) != 0.5) return {};
  const double root = std::round(std::sqrt(*number));
  return root * root == *number ? to_fraction(root) : std::nullopt;
}

inline std::optional<Fraction> combine_elements(ShapeContext& ctx, Op code, ElementType type, Fraction a, Fraction b) {
  const bool arithmetic = code == op::Add || code == op::Sub || code == op::Mul || code == op::Div;
  if (!arithmetic && code != op::Mod && code != op::Pow) return order_elements(ctx, code, a, b);
  if (is_floating(type) && code == op::Pow) return whole_root(a, b);
  if (is_floating(type)) return arithmetic ? float_arithmetic(ctx, code, type, a, b) : std::nullopt;
  if (!is_followed_integer(type) || b.denominator != 1) return {};
  const std::optional<Dim> result = integer_arithmetic(ctx, code, a.numerator, b.numerator);
  if (!result) return {};
  const Dim fitted = wrapped(ctx, type, *result);
  if ((code == op::Pow || bit_width(type) == 64) && !identical(fitted, *result)) return {};
  return Fraction{fitted};
}

inline std::optional<Fraction> map_element(ShapeContext& ctx, Op code, ElementType type, Fraction x) {
  const Dim value = x.numerator;
  const auto fitted = [&](Dim result) {
    return Fraction{is_integer(type) ? wrapped(ctx, type, result) : result, x.denominator};
  };
  switch (code) {
    case op::Neg:
      return fitted(-value);
    case op::Abs:
      return fitted(max(value, -value));
    case op::Relu:
      return Fraction{max(value, 0), x.denominator};
    case op::Sign:
      return Fraction{min(max(value, -1), 1)};
    case op::Not:
      return truth_value(ctx, value == 0);
    default:
      break;
  }
  if (code == op::Round && x.denominator == 1) return x;
  const std::optional<double> number = to_double(x);
  if (!number || !is_floating(type)) return {};
  if (code == op::Reciprocal) return float_arithmetic(ctx, op::Div, type, {1}, x);
  const std::optional<Fraction> result = to_fraction(code == op::Round ? std::nearbyint(*number) : std::sqrt(*number));
  return result ? rounded(ctx, type, *result) : std::nullopt;
}

/// One element of the output. `operands` has an entry for each input that is there.
inline std::optional<Fraction> compute_element(ShapeContext& ctx, ElementType type, const Fractions& operands) {
  const Op code = ctx.node().op();
  std::optional<Fraction> result = operands.front();
  switch (code) {
    case op::Where: {
      const Cond cond = operands[0].numerator != 0;
      if (operands[1].denominator == operands[2].denominator) {
        return Fraction{choose(ctx, cond, operands[1].numerator, operands[2].numerator), operands[1].denominator};
      }
      const Followed both = from_fractions({operands[1], operands[2]});
      if (!both) return {};
      return Fraction{choose(ctx, cond, both->values[0], both->values[1]), both->denominator};
    }
    case op::Clip:
      if (has_input(ctx, 1)) result = order_elements(ctx, op::Max, *result, operands[1]);
      if (result && has_input(ctx, 2)) result = order_elements(ctx, op::Min, *result, operands.back());
      return result;
    case op::Sum:
      if (operands.size() > 2) return {};  // the order of the roundings is the runtime's
      return operands.size() == 1 ? result : combine_elements(ctx, op::Add, type, operands[0], operands[1]);
    case op::Min:
    case op::Max:
      for (std::size_t next = 1; result && next < operands.size(); ++next) {
        result = order_elements(ctx, code, *result, operands[next]);
      }
      return result;
    default:
      if (operands.size() == 1) return map_element(ctx, code, type, operands[0]);
      return combine_elements(ctx, code, type, operands[0], operands[1]);
  }
}

inline Followed compute_elements(ShapeContext& ctx, ElementType type, const Ints& sizes) {
  struct Source {
    Followed contents;
    Ints offsets;
  };
  std::vector<Source> sources;
  for (std::size_t index = 0; index < ctx.node().input_count(); ++index) {
    const Value input = ctx.node().input(index);
    if (!input) continue;
    Followed contents = followed(input);
    if (!contents || input.element_type() == ElementType::UInt64) return nullptr;
    Ints offsets = broadcast_offsets(contents->values.size() == 1 ? Shape::scalar() : input.shape(), sizes);
    sources.push_back({std::move(contents), std::move(offsets)});
  }
  Fractions results(sources.front().offsets.size());
  Fractions operands(sources.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    for (std::size_t which = 0; which < sources.size(); ++which) {
      operands[which] = fraction_at(*sources[which].contents, static_cast<std::size_t>(sources[which].offsets[index]));
    }
    const std::optional<Fraction> result = compute_element(ctx, type, operands);
    if (!result) return nullptr;
    results[index] = *result;
  }
  return from_fractions(results);
}

DIMGUARD_INLINE void follow_elementwise(ShapeContext& ctx, ElementType type, const Shape& shape) {
  const ValueData& first = *data_of(ctx.input(0));
  if (!first.elements && !first.constant) return;
  const std::optional<Ints> sizes = small_sizes(shape);
  if (!sizes) return;
  try {
    set_followed(ctx, 0, compute_elements(ctx, type, *sizes));
  } catch (const LimitError&) {
    return;  // numbers overflowed, which a valid model may let them do
  }
}

}  // namespace dimguard::detail::rules
