// The sizes of traced tensors. Only a STATIC one is a C++ number, and only a comparison of such is a `bool`.
#pragma once

#include "dimguard/symbolic/impl/integers.hpp"
#include "dimguard/trace/axis_lists.hpp"
#include "dimguard/trace/handle.hpp"

namespace dimguard {
namespace detail {

template <class... Axes>
inline constexpr bool is_static = strongest_hint<Axes...>() == Hint::Static;

struct TraceAccess;

}  // namespace detail

/// The size of an axis, or a formula of such. `Axis` is what its type knows of it.
template <class Axis>
class Size {
 public:
  using axis = Axis;

  /// The formula. It is valid while the trace or its program is.
  Dim dim() const { return detail::dim_of(size_); }

  /// Compiles only for a STATIC size.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  operator Number() const {
    static_assert(detail::is_static<Axis>,
                  "dimguard: a size that is not static is not an integer; pass it to the tensor operation as it is, or "
                  "declare Needs<Examples> and call specialize(size)");
    return static_cast<Number>(detail::number_in(size_));
  }

 private:
  friend struct detail::TraceAccess;
  explicit Size(detail::AnySize size) : size_(std::move(size)) {}

  detail::AnySize size_;
};

/// A statement about sizes, for `cond`, `check` and `guard`. `Axes` are the sizes that it compares.
template <class... Axes>
class Condition {
 public:
  /// Compiles only if all the sizes are STATIC.
  template <std::same_as<bool> Bool>
  operator Bool() const {
    static_assert(detail::is_static<Axes...>,
                  "dimguard: C++ can't branch on a size that is not static; branch in the graph with cond(), assert it "
                  "with check(), or declare Needs<Examples> and call guard(condition)");
    return detail::number_in(size_) != 0;
  }

 private:
  friend struct detail::TraceAccess;
  explicit Condition(detail::AnySize holds) : size_(std::move(holds)) {}

  detail::AnySize size_;  // 1 where it holds, else 0
};

/// A list of sizes: a tensor's `shape()`, or one made by `shape(...)`.
template <class... Axes>
class Sizes {
 public:
  static constexpr std::size_t rank = sizeof...(Axes);

  /// One of them. A negative index counts from the back.
  template <std::int64_t Index>
  auto size() const;

 private:
  friend struct detail::TraceAccess;
  explicit Sizes(detail::AnySizes sizes) : size_(std::move(sizes)) {}

  detail::AnySizes size_;
};

namespace detail {

struct TraceAccess {
  template <class Result, class Content>
  static Result make(Content content) {
    return Result(std::move(content));
  }
  template <class Holder>
  static const auto& sizes(const Holder& holder) {
    return holder.size_;
  }
  template <class Holder>
  static auto& handle(Holder& holder) {
    return holder.handle_;
  }
};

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
    default: return a < b ? b : a;
  }
  // clang-format on
}

template <SizeOp Operation, class A, class B>
auto compute_size(const A& a, const B& b) {
  constexpr std::int64_t number = fold_sizes(Operation, number_of<AxisOf<A>>, number_of<AxisOf<B>>);
  return TraceAccess::make<Size<NumberOrComputed<number, AxisOf<A>, AxisOf<B>>>>(
      combine(Operation, any_size_of(a), any_size_of(b)));
}

template <class A, class B>
auto compare_sizes(SizeOp op, const A& a, const B& b) {
  return TraceAccess::make<Condition<AxisOf<A>, AxisOf<B>>>(combine(op, any_size_of(a), any_size_of(b)));
}

}  // namespace detail

template <class... Axes>
template <std::int64_t Index>
auto Sizes<Axes...>::size() const {
  constexpr std::size_t index = detail::AxisIndex<Index, rank>::value;
  return detail::TraceAccess::make<Size<detail::Nth<index, Axes...>>>(size_[index]);
}

/// A list of sizes, each a `Size`, `fixed<N>` or an integer: `shape(x.size<0>(), fixed<4>, rest)`.
template <detail::SizeLike... Each>
auto shape(const Each&... sizes) {
  return detail::TraceAccess::make<Sizes<detail::AxisOf<Each>...>>(detail::AnySizes{detail::any_size_of(sizes)...});
}

// clang-format off
/// Arithmetic on sizes, with each other, `fixed<N>` and integers. `/` and `%` round down, as Python's `//` and `%` do.
template <class A, class B> requires detail::SizeOperands<A, B> auto operator+(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Add>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator-(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Subtract>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator*(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Multiply>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator/(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::FloorDivide>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator%(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Remainder>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto ceil_div(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::CeilDivide>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto min(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Min>(a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto max(const A& a, const B& b) { return detail::compute_size<detail::SizeOp::Max>(a, b); }
template <class Axis> auto operator-(const Size<Axis>& size) { return fixed<0> - size; }

/// Comparisons of sizes, which give a `Condition`.
template <class A, class B> requires detail::SizeOperands<A, B> auto operator==(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::Equal, a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator!=(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::NotEqual, a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator<(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::Less, a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator>(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::Less, b, a); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator<=(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::LessEqual, a, b); }
template <class A, class B> requires detail::SizeOperands<A, B> auto operator>=(const A& a, const B& b) { return detail::compare_sizes(detail::SizeOp::LessEqual, b, a); }
// clang-format on

/// Both hold.
template <class... A, class... B>
Condition<A..., B...> operator&&(const Condition<A...>& a, const Condition<B...>& b) {
  using Access = detail::TraceAccess;
  return Access::make<Condition<A..., B...>>(detail::combine(detail::SizeOp::And, Access::sizes(a), Access::sizes(b)));
}

/// At least one holds.
template <class... A, class... B>
Condition<A..., B...> operator||(const Condition<A...>& a, const Condition<B...>& b) {
  using Access = detail::TraceAccess;
  return Access::make<Condition<A..., B...>>(detail::combine(detail::SizeOp::Or, Access::sizes(a), Access::sizes(b)));
}

/// The opposite.
template <class... A>
Condition<A...> operator!(const Condition<A...>& holds) {
  using Access = detail::TraceAccess;
  return Access::make<Condition<A...>>(detail::combine(detail::SizeOp::Equal, Access::sizes(holds), {}));
}

}  // namespace dimguard
