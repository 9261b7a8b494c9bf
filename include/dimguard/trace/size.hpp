// The sizes of traced tensors. Only a STATIC one is a C++ number, and a comparison is a `bool` only if it is of such,
// or if the formulas in the types decide it.
#pragma once

#include "dimguard/symbolic/impl/integers.hpp"
#include "dimguard/trace/impl/axis_lists.hpp"
#include "dimguard/trace/impl/handle.hpp"

namespace dimguard {
namespace detail {

template <class... Axes>
inline constexpr bool is_static = strongest_hint<Axes...>() == Hint::Static;

struct TraceAccess;

/// The one axis of a `Condition` that formulas decide.
template <bool Holds>
struct Decided {
  static constexpr Hint hint = Hint::Static;
};

template <class... Axes>
inline constexpr Truth decided = Truth::Unknown;
template <bool Holds>
inline constexpr Truth decided<Decided<Holds>> = Holds ? Truth::True : Truth::False;

}  // namespace detail

/// The size of an axis, or a formula of such. `Axis` is what its type knows of it.
template <class Axis>
class Size {
 public:
  using axis = Axis;  ///< What the compiler knows of it.

  /// The formula. It is valid while the trace or its program is.
  Dim dim() const { return detail::dim_of(size_); }

  /// Compiles only for a STATIC size.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr operator Number() const {
    static_assert(detail::is_static<Axis>,
                  "dimguard: a size that is not static is not an integer; pass it to the tensor operation as it is, or "
                  "declare Needs<Examples> and call specialize(size)");
    return static_cast<Number>(detail::is_numeric_axis<Axis> ? detail::number_of<Axis> : size_.number());
  }

 private:
  friend struct detail::TraceAccess;
  constexpr explicit Size(detail::StoredSize size) : size_(size) {}

  detail::StoredSize size_;
};

/// A statement about sizes, for `cond`, `check` and `guard`. `Axes` are the sizes that it compares.
template <class... Axes>
class Condition {
 public:
  /// What the formulas in the types say of it, at all declared sizes.
  static constexpr Truth truth = detail::decided<Axes...>;

  /// Compiles only if all the sizes are STATIC, or `truth` is known.
  template <std::same_as<bool> Bool>
  constexpr operator Bool() const {
    static_assert(detail::is_static<Axes...>,
                  "dimguard: C++ can't branch on a size that is not static; branch in the graph with cond(), assert it "
                  "with check(), or declare Needs<Examples> and call guard(condition)");
    return detail::is_static<Axes...> && (truth == Truth::Unknown ? size_.number() != 0 : truth == Truth::True);
  }

 private:
  friend struct detail::TraceAccess;
  constexpr explicit Condition(detail::StoredSize holds) : size_(holds) {}

  detail::StoredSize size_;  // 1 where it holds, else 0
};

/// A list of sizes: a tensor's `shape()`, or one made by `shape(...)`.
template <class... Axes>
class Sizes {
 public:
  static constexpr std::size_t rank = sizeof...(Axes);  ///< The number of sizes.

  /// One of them. A negative index counts from the back.
  template <std::int64_t Index>
  constexpr auto size() const;

 private:
  friend struct detail::TraceAccess;
  explicit Sizes(detail::AnySizes sizes) : size_(std::move(sizes)) {}

  detail::AnySizes size_;
};

namespace detail {

struct TraceAccess {
  template <class Result, class Content>
  static constexpr Result make(Content content) {
    return Result(std::move(content));
  }
  template <class Holder>
  static constexpr const auto& sizes(const Holder& holder) {
    return holder.size_;
  }
  template <class Holder>
  static auto& handle(Holder& holder) {
    return holder.handle_;
  }
};

template <class Axis>
struct AxisWithin<Size<Axis>, 0> {
  using type = Axis;
};
template <class... Axes, std::int64_t Index>
struct AxisWithin<Sizes<Axes...>, Index> : AxisWithin<Traced<bool, Axes...>, Index> {};

/// The `Size` that `traced` gives. A constant expression can't call that, and has no need to if the type says it all.
template <class Axis, class Function>
constexpr Size<Axis> make_size(Function traced) {
  if (has_formula<Axis> && std::is_constant_evaluated()) {
    return TraceAccess::make<Size<Axis>>(is_numeric_axis<Axis> ? StoredSize(number_of<Axis>) : StoredSize());
  }
  return TraceAccess::make<Size<Axis>>(traced());
}

/// What may be given as a size, and the axis that it makes.
template <class Argument>
struct SizeArgument {};
template <std::integral Integer>
struct SizeArgument<Integer> {
  using axis = Computed<Hint::Static>;
  static AnySize get(Integer number) { return {number}; }
};
template <std::int64_t Number>
struct SizeArgument<Static<Number>> {
  using axis = Static<Number>;
  static AnySize get(Static<Number> /*number*/) { return {Number}; }
};
template <class Axis>
struct SizeArgument<Size<Axis>> {
  using axis = Axis;
  static AnySize get(const Size<Axis>& size) { return TraceAccess::sizes(size); }
};
template <>
struct SizeArgument<Dim> {
  using axis = Computed<Hint::Auto>;
  static AnySize get(Dim size) { return {size}; }
};

template <class Argument>
using AxisOf = typename SizeArgument<Argument>::axis;

template <class Argument>
concept SizeLike = requires { typename SizeArgument<Argument>::axis; };

template <SizeLike Argument>
AnySize any_size_of(const Argument& size) {
  return SizeArgument<Argument>::get(size);
}

template <class T>
inline constexpr bool is_size = false;
template <class Axis>
inline constexpr bool is_size<Size<Axis>> = true;

template <class T>
inline constexpr bool is_condition = false;
template <class... Axes>
inline constexpr bool is_condition<Condition<Axes...>> = true;

template <class A, class B>
concept SizeOperands =
    (is_size<A> || is_size<B> || is_numeric_axis<A> || is_numeric_axis<B>) && SizeLike<A> && SizeLike<B>;

constexpr std::int64_t fold_sizes(SizeOp op, std::int64_t a, std::int64_t b) {
  // clang-format off
  switch (op) {
    case SizeOp::Add: return a + b;
    case SizeOp::Subtract: return a - b;
    case SizeOp::Multiply: return a * b;
    case SizeOp::FloorDivide: return floor_quotient(a, b);
    case SizeOp::CeilDivide: return -floor_quotient(-a, b);
    case SizeOp::Remainder: return a - (floor_quotient(a, b) * b);
    case SizeOp::Min: return a < b ? a : b;
    case SizeOp::Max: return a < b ? b : a;
    case SizeOp::Equal: return a == b ? 1 : 0;
    case SizeOp::NotEqual: return a != b ? 1 : 0;
    case SizeOp::Less: return a < b ? 1 : 0;
    case SizeOp::LessEqual: return a <= b ? 1 : 0;
    case SizeOp::And: return a != 0 && b != 0 ? 1 : 0;
    default: return a != 0 || b != 0 ? 1 : 0;
  }
  // clang-format on
}

template <SizeOp Operation, FixedString Text, class A, class B>
constexpr auto compute_size(const A& a, const B& b) {
  constexpr std::int64_t number = fold_sizes(Operation, number_of<AxisOf<A>>, number_of<AxisOf<B>>);
  return make_size<SizeFrom<Text, number, AxisOf<A>, AxisOf<B>>>(
      [&] { return combine(Operation, any_size_of(a), any_size_of(b)); });
}

/// The number that a STATIC size or condition is.
template <class Operand>
constexpr std::int64_t number_within(const Operand& operand) {
  if constexpr (std::is_integral_v<Operand>) {
    return static_cast<std::int64_t>(operand);
  } else if constexpr (is_condition<Operand>) {
    return Operand::truth == Truth::Unknown ? TraceAccess::sizes(operand).number() : Operand::truth == Truth::True;
  } else if constexpr (is_numeric_axis<AxisOf<Operand>>) {
    return number_of<AxisOf<Operand>>;
  } else {
    return number_in(any_size_of(operand));
  }
}

template <class Operand>
AnySize size_within(const Operand& operand) {
  if constexpr (is_condition<Operand>) {
    return TraceAccess::sizes(operand);
  } else {
    return any_size_of(operand);
  }
}

/// The condition `a op b` on sizes of `Axes`, of which the formulas say `Known`.
template <Truth Known, class... Axes, class A, class B>
constexpr auto make_condition(SizeOp op, const A& a, const B& b) {
  using Result =
      std::conditional_t<Known == Truth::Unknown, Condition<Axes...>, Condition<Decided<Known == Truth::True>>>;
  if (std::is_constant_evaluated()) {
    // So that branching on it gets our sentence alone.
    if (Known == Truth::Unknown && (is_normal_form<Axes> || ...)) return TraceAccess::make<Result>(StoredSize());
    return TraceAccess::make<Result>(StoredSize(
        Known == Truth::Unknown ? fold_sizes(op, number_within(a), number_within(b)) : Known == Truth::True));
  }
  return TraceAccess::make<Result>(combine(op, size_within(a), size_within(b)));
}

template <SizeOp Operation, FixedString Text, class A, class B>
constexpr auto compare_sizes(const A& a, const B& b) {
  using Value = FormulaOr<Text, void, AxisOf<A>, AxisOf<B>>;
  constexpr Truth known = !is_numeric_axis<Value> ? Truth::Unknown : is_one<Value> ? Truth::True : Truth::False;
  return make_condition<known, AxisOf<A>, AxisOf<B>>(Operation, a, b);
}

/// `a and b` if `decisive` is false, and `a or b` if it is true.
constexpr Truth joint_truth(Truth decisive, Truth a, Truth b) {
  return a == decisive || b == decisive ? decisive : a == b ? a : Truth::Unknown;
}

}  // namespace detail

template <class... Axes>
template <std::int64_t Index>
constexpr auto Sizes<Axes...>::size() const {
  constexpr std::size_t index = detail::AxisIndex<Index, rank>::value;
  return detail::make_size<detail::Nth<index, Axes...>>([this] { return size_[index]; });
}

/// A list of sizes, each a `Size`, `fixed<N>` or an integer: `shape(x.size<0>(), fixed<4>, rest)`.
template <detail::SizeLike... Each>
auto shape(const Each&... sizes) {
  return detail::TraceAccess::make<Sizes<detail::AxisOf<Each>...>>(detail::AnySizes{detail::any_size_of(sizes)...});
}

// clang-format off
/// @{
/// Arithmetic on sizes, with each other, `fixed<N>` and integers. `/` and `%` round down, as Python's `//` and `%` do.
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator+(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Add, "{0} + {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator-(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Subtract, "{0} - {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator*(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Multiply, "{0} * {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator/(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::FloorDivide, "{0} // {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator%(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Remainder, "{0} % {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto ceil_div(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::CeilDivide, "-(-{0} // {1})">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto min(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Min, "min({0}, {1})">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto max(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Max, "max({0}, {1})">(a, b); }
template <class Axis> constexpr auto operator-(const Size<Axis>& size) { return fixed<0> - size; }
/// @}

/// @{
/// Comparisons of sizes, which give a `Condition`.
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator==(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::Equal, "{0} == {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator!=(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::NotEqual, "{0} != {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator<(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::Less, "{0} < {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator>(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::Less, "{0} < {1}">(b, a); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator<=(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::LessEqual, "{0} <= {1}">(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> constexpr auto operator>=(const A& a, const B& b) { return detail::compare_sizes<detail::SizeOp::LessEqual, "{0} <= {1}">(b, a); }
/// @}
// clang-format on

/// Both hold.
template <class... A, class... B>
constexpr auto operator&&(const Condition<A...>& a, const Condition<B...>& b) {
  using namespace detail;
  return make_condition<joint_truth(Truth::False, decided<A...>, decided<B...>), A..., B...>(SizeOp::And, a, b);
}

/// At least one holds.
template <class... A, class... B>
constexpr auto operator||(const Condition<A...>& a, const Condition<B...>& b) {
  using namespace detail;
  return make_condition<joint_truth(Truth::True, decided<A...>, decided<B...>), A..., B...>(SizeOp::Or, a, b);
}

/// The opposite.
template <class... A>
constexpr auto operator!(const Condition<A...>& holds) {
  using namespace detail;
  constexpr Truth known = decided<A...> == Truth::True ? Truth::False : Truth::True;
  return make_condition<(decided<A...> == Truth::Unknown ? Truth::Unknown : known), A...>(SizeOp::Equal, holds, 0);
}

}  // namespace dimguard
