// Sizes as types: formulas of named dimensions in a normal form, so that equal sizes are equal types.
#pragma once

#include <utility>

#include "dimguard/policy/per_dimension.hpp"
#include "dimguard/sizes/impl/polynomial_text.hpp"

namespace dimguard {

/// An axis whose size is the formula `Text`, in normal form, of the dimensions that follow it in the order of their
/// names. This is what a compiler's message shows. Write `Formula`, which finds the normal form.
template <detail::FixedString Text, class... Dimensions>
struct NormalForm {
  /// The strongest hint among the dimensions.
  static constexpr Hint hint = detail::strongest_hint<Dimensions...>();
};

namespace detail {

template <class Axis>
inline constexpr bool is_normal_form = false;
template <FixedString Text, class... Dimensions>
inline constexpr bool is_normal_form<NormalForm<Text, Dimensions...>> = true;

namespace normal {

// From types to data.

template <class Axis>
inline constexpr Operand operand{.kind = axis_info<Axis>.name.empty() ? Operand::Opaque : Operand::Dimension,
                                 .dimension = &axis_info<Axis>};
template <Int Number>
inline constexpr Operand operand<Static<Number>>{.kind = Operand::Number, .number = Number};

template <class... Axes>
inline constexpr std::array<const Operand*, sizeof...(Axes)> operands{&operand<Axes>...};

template <FixedString Text, class... Axes>
inline constexpr Operand operand<Derived<Text, Axes...>>{
    .kind = Operand::Formula, .text = Text.text, .parts = operands<Axes...>};
template <FixedString Text, class... Axes>
inline constexpr Operand operand<NormalForm<Text, Axes...>> = operand<Derived<Text, Axes...>>;

template <FixedString Text, class... Axes>
inline constexpr Outcome outcome = normalize(operand<Derived<Text, Axes...>>);

// And back.

template <std::size_t Length>
constexpr FixedString<Length + 1> fixed_string(std::string_view from) {
  char text[Length + 1]{};
  for (std::size_t i = 0; i < Length; ++i) text[i] = from[i];
  return text;
}

template <Hint Strength, FixedString Name, Int Min, Int Max>
using DimensionWith = std::conditional_t<Strength == Hint::Dynamic, Dynamic<Name, Min, Max>, Auto<Name, Min, Max>>;

template <const Outcome& Result, class = std::make_index_sequence<Result.dimension_count>>
struct AxisFor;
template <const Outcome& Result, std::size_t... Index>
struct AxisFor<Result, std::index_sequence<Index...>> {
  using type =
      NormalForm<fixed_string<Result.text.size>(Result.text.view()),
                 DimensionWith<Result.dimensions[Index]->hint,
                               fixed_string<Result.dimensions[Index]->name.size()>(Result.dimensions[Index]->name),
                               Result.dimensions[Index]->min, Result.dimensions[Index]->max>...>;
};
template <const Outcome& Result>
struct AxisFor<Result, std::index_sequence<>> {
  using type = Static<Result.number>;
};

constexpr bool has_placeholder(const char* text) {
  while (*text != '\0' && *text != '{') ++text;
  return *text == '{';
}

}  // namespace normal

template <FixedString Text, class... Axes>
struct Normalized {
  static constexpr const normal::Outcome& result = normal::outcome<Text, Axes...>;
  static constexpr bool is_well_formed = result.fault != normal::Fault::Syntax;
  static constexpr bool names_are_listed = result.fault != normal::Fault::UnlistedName;
  static constexpr bool names_are_unambiguous = !result.has_ambiguous_name;
  static_assert(is_well_formed,
                "dimguard: this formula is malformed; write it with names, numbers, + - * // % and parentheses");
  static_assert(names_are_listed,
                "dimguard: this formula names a dimension that is not listed after it; correct the spelling, or list "
                "its Dynamic or Auto");
  static_assert(names_are_unambiguous, DIMGUARD_ONE_NAME_ONE_DIMENSION);

  using Beyond = std::conditional_t<normal::has_placeholder(Text.text), Computed<strongest_hint<Axes...>()>,
                                    Derived<Text, Axes...>>;
  using type = std::conditional_t<result.kind == normal::Operand::Opaque, Beyond,
                                  typename normal::AxisFor<normal::outcome<Text, Axes...>>::type>;
};

/// The axis that `formula_of<T, Index>` means. Types that hold axes specialize this.
template <class T, std::int64_t Index>
struct AxisWithin {
  using type = T;
};

}  // namespace detail

/// The axis whose size is `Text`. A name in it is a dimension among `Axes` or their formulas, and `{0}` is the first of
/// `Axes` itself. So `Formula<"seq + past", Seq, Past>` and `Formula<"{0} + {1}", Past, Seq>` are one type.
///
/// It is a `NormalForm` for polynomials with `//` and `%` by numbers, and for `min`, `max` and `select` where the
/// ranges decide them; and a `Static` for a number. Beyond that it is a `Derived`, or a `Computed` if it has a `{0}`.
template <detail::FixedString Text, class... Axes>
using Formula = typename detail::Normalized<Text, Axes...>::type;

/// Whether a condition, written as a `Formula` is, holds at all declared sizes or at none:
/// `truth_of<"n % 8 < 8", Dynamic<"n">>` is `Truth::True`. `Unknown` means at some, or that no proof was found.
template <detail::FixedString Text, class... Axes>
inline constexpr Truth truth_of =
    detail::Normalized<Text, Axes...>::result.kind != detail::normal::Operand::Number ? Truth::Unknown
    : detail::Normalized<Text, Axes...>::result.number != 0                           ? Truth::True
                                                                                      : Truth::False;

/// The formula in a type, as `formula_of` gives it.
class FormulaText {
 public:
  /// The formula of this axis.
  template <class Axis>
  constexpr explicit FormulaText(std::type_identity<Axis> /*axis*/) : parts_(detail::normal::operands<Axis>) {
    const detail::normal::Outcome& result = detail::Normalized<"{0}", Axis>::result;
    if (result.kind != detail::normal::Operand::Opaque) {
      text_ = result.text.view();
    } else if (parts_[0]->kind == detail::normal::Operand::Formula) {
      text_ = parts_[0]->text;
    }
  }

  /// The normal form; the text as written for a `Derived` beyond the algebra; and empty for a `Computed`.
  constexpr std::string_view text() const { return text_; }

  /// Whether `other` has the same normal form, so that `"seq+past"` is as good as `"past + seq"`.
  constexpr bool operator==(const char* other) const {
    using namespace detail::normal;
    if (text_ == other) return true;
    const Outcome result = normalize({.kind = Operand::Formula, .text = other, .parts = parts_});
    return result.kind != Operand::Opaque && result.text.view() == text_;
  }

  /// Prints `text()`.
  template <class Stream>
  friend Stream& operator<<(Stream& out, const FormulaText& formula) {
    out << formula.text_;
    return out;
  }

 private:
  std::span<const detail::normal::Operand* const> parts_;
  std::string_view text_;
};

/// The formula of an axis, of a `Size`, or of axis `Index` of a traced tensor or shape:
/// `static_assert(formula_of<decltype(x), 0> == "past + seq")`.
template <class T, std::int64_t Index = 0>
inline constexpr FormulaText formula_of{
    std::type_identity<typename detail::AxisWithin<std::remove_cvref_t<T>, Index>::type>{}};

}  // namespace dimguard
