// Where traced operations meet formulas: the sizes that they compute, and the relations that they need.
//
// Formulas are used only where an operand is a `NormalForm`. `trace<PerDimension<...>>` makes such of the inputs' axes;
// the other spellings make none, so their types and errors are those of `axes.hpp` alone.
#pragma once

#include "dimguard/sizes/formula_types.hpp"
#include "dimguard/trace/impl/verdict.hpp"

namespace dimguard::detail {

template <class Axis>
inline constexpr bool has_formula = is_normal_form<Axis>;
template <std::int64_t Number>
inline constexpr bool has_formula<Static<Number>> = true;

template <class Axis>
struct ExactRule {
  using type = std::conditional_t<has_formula<Formula<"{0}", Axis>>, Formula<"{0}", Axis>, Axis>;
};
template <class Axis>
  requires has_formula<Axis>
struct ExactRule<Axis> {
  using type = Axis;
};
/// An input of size `n - 1` says that `n` is positive, which the type of `n` does not show. It stays as it is.
template <FixedString Text, class... Roots>
struct ExactRule<Derived<Text, Roots...>> {
  using Read = Formula<Text, Roots...>;
  using type = std::conditional_t<normal::judge(Relation::AtMost, normal::operand<Static<0>>, normal::operand<Read>) ==
                                      Verdict::Holds,
                                  Read, Derived<Text, Roots...>>;
};

/// The axis as a `NormalForm` or a `Static`, if it has one.
template <class Axis>
using Exact = typename ExactRule<Axis>::type;

template <class... Axes>
concept HaveFormulas = (is_normal_form<Axes> || ...) && (has_formula<Exact<Axes>> && ...);

template <FixedString Text, class Otherwise, class... Axes>
struct FormulaRule {
  using type = Otherwise;
};
template <FixedString Text, class Otherwise, class... Axes>
  requires HaveFormulas<Axes...>
struct FormulaRule<Text, Otherwise, Axes...> : Normalized<Text, Axes...> {};

template <FixedString Text, class Otherwise, class... Axes>
using FormulaOr = typename FormulaRule<Text, Otherwise, Axes...>::type;

template <Relation Needed, class A, class B>
inline constexpr Verdict verdict = Verdict::Open;
template <Relation Needed, class A, class B>
  requires HaveFormulas<A, B>
inline constexpr Verdict verdict<Needed, A, B> =
    std::is_same_v<A, B> ? Verdict::Holds : normal::judge(Needed, normal::operand<A>, normal::operand<B>);

// Each check stops the compiler with one sentence, and its name shows both formulas in the notes.

#define DIMGUARD_RELATION(Name, relation, never, narrows)                                   \
  template <class A, class B>                                                               \
  struct Name {                                                                             \
    static constexpr Verdict found = verdict<Relation::relation, A, B>;                     \
    static constexpr bool names_are_unambiguous = found != Verdict::Ambiguous;              \
    static constexpr bool holds_at_some_size = found != Verdict::Fails;                     \
    static constexpr bool keeps_axes_dynamic = found != Verdict::Narrows;                   \
    static_assert(names_are_unambiguous, DIMGUARD_ONE_NAME_ONE_DIMENSION);                  \
    static_assert(holds_at_some_size, "dimguard: " never);                                  \
    static_assert(keeps_axes_dynamic, "dimguard: " narrows                                  \
                  "; where a check or a branch makes it true, say so first with as<...>(x)"); \
  }

DIMGUARD_RELATION(MustEqual, Equal, "these two sizes must be equal, and differ at every size; correct one of the shapes",
                  "these two sizes must be equal, which would fix or tie a DYNAMIC axis; correct one of the shapes, or "
                  "declare the inputs with the sizes that they must have");
DIMGUARD_RELATION(MustHoldAsMany, Equal,
                  "the tensor and the target never hold the same number of elements; correct the target",
                  "the tensor and the target hold the same number of elements only if a DYNAMIC axis is fixed or tied; "
                  "build the target from the tensor's own sizes, or use rest");
DIMGUARD_RELATION(MustNotExceed, AtMost,
                  "the first of these sizes must not exceed the second, and does at every size; correct the count, "
                  "index or window",
                  "the first of these sizes must not exceed the second, which would narrow a DYNAMIC axis; declare the "
                  "range in which it holds, as in Dynamic<name, least, most>");
DIMGUARD_RELATION(MustStretch, Stretches,
                  "the first of these sizes must be 1 or equal the second, and never does; correct one of the shapes",
                  "the first of these sizes must be 1 or equal the second, which would fix or tie a DYNAMIC axis; "
                  "correct one of the shapes, or declare the inputs with the sizes that they must have");
DIMGUARD_RELATION(MustBroadcast, Broadcasts,
                  "these two sizes do not broadcast at any size; they must be equal, or one of them must be 1",
                  "these two sizes broadcast only if a DYNAMIC axis is fixed or tied; correct one of the shapes, or "
                  "declare the inputs with the sizes that they must have");

#undef DIMGUARD_RELATION

}  // namespace dimguard::detail
