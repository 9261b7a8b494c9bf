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
  using Read = typename Normalized<Text, Roots...>::type;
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

template <class A, class B>
inline constexpr bool always_equal = verdict<Relation::Equal, A, B> == Verdict::Holds;
template <class Axis>
inline constexpr bool is_never_one = verdict<Relation::Equal, Axis, Static<1>> == Verdict::Fails;
template <std::int64_t Number>
inline constexpr bool is_never_one<Static<Number>> = Number != 1;

/// The size of the result, where two axes are in this relation.
template <Relation Needed, class A, class B>
struct JointSize {
  using type = B;
};
template <class A, class B>
  requires HaveFormulas<A, B>
struct JointSize<Relation::Equal, A, B> : ExactRule<std::conditional_t<B::hint == Hint::Static, B, A>> {};
/// A size that is never 1 is the result wherever there is one.
template <class A, class B>
struct JointSize<Relation::Broadcasts, A, B> {
  static constexpr bool is_second = is_never_one<Exact<B>> && (B::hint == Hint::Static || !is_never_one<Exact<A>>);
  using type = std::conditional_t<
      is_second, Exact<B>,
      std::conditional_t<is_never_one<Exact<A>> || always_equal<A, B>, Exact<A>, Computed<strongest_hint<A, B>()>>>;
};

/// Stops the compiler with one sentence; its name shows both formulas in the notes. Each template between it and the
/// user's line adds three lines to the message, so operations name it as directly as they can.
template <Relation Needed, class A, class B>
struct Must : JointSize<Needed, A, B> {
  static constexpr Verdict found = verdict<Needed, A, B>;
  static constexpr bool names_are_unambiguous = found != Verdict::Ambiguous;
  static constexpr bool holds_at_some_size = found != Verdict::Fails;
  static constexpr bool keeps_axes_dynamic = found != Verdict::Narrows;
  static_assert(names_are_unambiguous, DIMGUARD_ONE_NAME_ONE_DIMENSION);

  static_assert(holds_at_some_size || Needed != Relation::Equal,
                "dimguard: these two sizes must be equal, and differ at every size; correct one of the shapes");
  static_assert(keeps_axes_dynamic || Needed != Relation::Equal,
                "dimguard: these two sizes must be equal, which would fix or tie a DYNAMIC axis; correct a shape or a "
                "declaration, or, if a check or a branch makes them equal, say so with as<...>(x)");

  static_assert(holds_at_some_size || Needed != Relation::SameCount,
                "dimguard: the tensor and the target never hold the same number of elements; correct the target");
  static_assert(keeps_axes_dynamic || Needed != Relation::SameCount,
                "dimguard: this reshape would fix or tie a DYNAMIC axis; build the target from the tensor's own sizes "
                "or rest, or, if a check or a branch makes it fit, say so with as<...>(x)");

  static_assert(holds_at_some_size || Needed != Relation::AtMost,
                "dimguard: the first of these sizes must not exceed the second, and does at every size; correct the "
                "count, index, window or shape");
  static_assert(keeps_axes_dynamic || Needed != Relation::AtMost,
                "dimguard: the first of these sizes must not exceed the second, which would narrow a DYNAMIC axis; "
                "declare the range in which it holds, or, if a check or a branch ensures it, use a plain integer");

  static_assert(holds_at_some_size || Needed != Relation::Stretches,
                "dimguard: the first of these sizes must be 1 or equal the second, and never is; correct a shape");
  static_assert(
      keeps_axes_dynamic || Needed != Relation::Stretches,
      "dimguard: the first of these sizes must be 1 or equal the second, which would fix or tie a DYNAMIC "
      "axis; correct a shape or a declaration, or, if a check or a branch ensures it, say so with as<...>(x)");
};

template <class A, class B>
using MustEqual = Must<Relation::Equal, A, B>;
template <class A, class B>
using MustNotExceed = Must<Relation::AtMost, A, B>;
/// For a size that an operation is given for an axis of its result.
template <class Axis>
using NotNegative = MustNotExceed<Static<0>, Axis>;

}  // namespace dimguard::detail
