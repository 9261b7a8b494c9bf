// The tensor that traced code computes with, and its operators.
#pragma once

#include "dimguard/trace/size.hpp"

namespace dimguard {

/// The element type of half-precision tensors.
struct Float16 {
  std::uint16_t bits;  ///< As IEEE 754 lays them out.
};

/// The element type of bfloat16 tensors.
struct BFloat16 {
  std::uint16_t bits;  ///< The upper half of a `float`'s.
};

/// @{
/// The element types of the two.
template <>
inline constexpr ElementType element_type_of<Float16> = ElementType::Float16;
template <>
inline constexpr ElementType element_type_of<BFloat16> = ElementType::BFloat16;
/// @}

namespace detail {

template <class T>
inline constexpr bool is_traced = false;
template <class T, class... Axes>
inline constexpr bool is_traced<Traced<T, Axes...>> = true;

template <class X>
concept AnyTraced = is_traced<X>;

template <class T>
inline constexpr bool is_real_element =
    std::is_floating_point_v<T> || std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class T>
struct FloatingElement {
  static_assert(is_real_element<T>, "dimguard: this operation needs floating-point elements; use cast<float>(x)");
};

template <class T>
struct NumericElement {
  static_assert(!std::is_same_v<T, bool>, "dimguard: this operation needs numbers, not booleans; use cast<T>(x)");
};

template <class T>
struct BooleanElement {
  static_assert(std::is_same_v<T, bool>, "dimguard: this operation needs booleans; compare the tensor with something");
};

template <class T>
struct IndexElement {
  static_assert(std::is_same_v<T, std::int64_t> || std::is_same_v<T, std::int32_t>,
                "dimguard: indices must be 64-bit or 32-bit integers; use cast<std::int64_t>(x)");
};

/// `T`, but not before `Later` is known.
template <class T, class Later>
using Dependent = std::conditional_t<always_false<Later>, Later, T>;

template <class Axis>
struct AxisName {
  static constexpr const char* text = nullptr;
};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
struct AxisName<Dynamic<Text, Min, Max>> {
  static constexpr const char* text = Text.text;
};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
struct AxisName<Auto<Text, Min, Max>> {
  static constexpr const char* text = Text.text;
};
template <FixedString Text, class... Roots>
struct AxisName<Derived<Text, Roots...>> {
  static constexpr const char* text = Text.text;
};
template <FixedString Text, class... Roots>
struct AxisName<NormalForm<Text, Roots...>> : AxisName<Derived<Text, Roots...>> {};

template <class Axis>
AxisClaim claim_of() {
  if constexpr (is_numeric_axis<Axis>) return {number_of<Axis>, nullptr, true};
  return {{}, AxisName<Axis>::text, Axis::hint == Hint::Static};
}

/// `handle` as a tensor of this type. Throws `UsageError` unless inference proves what the type says.
template <class T, class... Axes>
Traced<T, Axes...> proven_as(std::type_identity<Traced<T, Axes...>> /*type*/, const Here& here, const Handle& handle) {
  return TraceAccess::make<Traced<T, Axes...>>(with_claims(here, handle, element_type_of<T>, {claim_of<Axes>()...}));
}

/// The tests define the macro, and so check each type that an operation works out.
#ifdef DIMGUARD_CHECK_TRACED_TYPES
inline constexpr bool checks_traced_types = true;
#else
inline constexpr bool checks_traced_types = false;
#endif

/// The caller vouches for the type.
template <class Result>
Result make_traced(Handle handle) {
  if constexpr (checks_traced_types && is_traced<Result>) {
    if (Trace::of({handle})) proven_as(std::type_identity<Result>(), Here::current(), handle);
  }
  return TraceAccess::make<Result>(std::move(handle));
}

template <class X>
const Handle& handle_of(const X& tensor) {
  return TraceAccess::handle(tensor);
}

/// A number, a size or a condition, where a tensor may stand.
template <class S>
concept ScalarLike = std::is_arithmetic_v<S> || SizeLike<S> || is_condition<S>;

template <class S>
concept TensorLike = AnyTraced<S> || ScalarLike<S>;

/// The tensor that `S` stands for beside elements of `T`.
template <class T, class S>
using AsTraced = std::conditional_t<is_traced<S>, S, Traced<T>>;

template <class T, class S>
Handle operand_of(const S& operand, const Here& here) {
  if constexpr (is_traced<S>) {
    static_assert(checked<SameElement<T, typename S::element>>);
    return handle_of(operand);
  } else if constexpr (std::is_floating_point_v<S>) {
    static_assert(is_real_element<T>,
                  "dimguard: the element types differ, as a fraction does not fit this tensor; use cast<float>(x)");
    return number_as(here, element_type_of<T>, static_cast<double>(operand));
  } else if constexpr (is_condition<S>) {
    return size_as(here, element_type_of<T>, TraceAccess::sizes(operand));
  } else {
    return size_as(here, element_type_of<T>, any_size_of(operand));
  }
}

// An operator can't have a default argument, so the conversion of one operand to these notes the line for it.
template <class X>
struct Located {
  Located(const X& tensor, const Here& line = Here::current()) : handle(handle_of(tensor)), here(line) {}
  const Handle& handle;
  Here here;
};

template <class T>
struct Scalar {
  template <ScalarLike S>
  Scalar(const S& scalar, const Here& line = Here::current()) : handle(operand_of<T>(scalar, line)), here(line) {}
  Handle handle;
  Here here;
};

/// What is written into an `X`: a scalar, or a tensor that broadcasts to it.
template <class X>
struct Update {
  template <TensorLike S>
  Update(const S& operand, const Here& line = Here::current())
      : handle(operand_of<typename X::element>(operand, line)), here(line) {
    using Given = AsTraced<typename X::element, S>;
    static_assert(sizeof(RankIs<Given, 0, X::rank>) + sizeof(Aligned<StretchedSize, bool, Given, X>) > 0);
  }
  Handle handle;
  Here here;
};

template <class From, class To>
using RestatedSize =
    std::conditional_t<is_numeric_axis<From> && is_numeric_axis<To>, SameSize<From, To>, MustEqual<From, To>>;

/// `as` leaves to the tracer what is true at some sizes, since a check or a branch may have ruled out the others.
template <class From, class To>
using VouchedSize =
    std::conditional_t<verdict<Relation::Equal, From, To> == Verdict::Narrows, std::true_type, RestatedSize<From, To>>;

/// `a` with `b` by an operator that broadcasts; those that ONNX lacks or spells otherwise are made of others.
DIMGUARD_INLINE Handle binary(const Here& here, Op op, const Handle& a, const Handle& b, bool negated = false);
/// Likewise, but `b` must broadcast to the shape of `a`.
DIMGUARD_INLINE Handle update(const Here& here, Op op, const Handle& a, const Handle& b);

}  // namespace detail

// The right operand is deduced, so the left one notes the line.
#define DIMGUARD_OPERATOR(symbol, code, Result, Elements)                                                    \
  template <detail::TensorLike S>                                                                            \
  friend auto operator symbol(detail::Located<Traced> a, const S& b) {                                       \
    static_assert(detail::checked<detail::Elements<detail::Dependent<T, S>>>);                               \
    return detail::make_traced<typename detail::Broadcasting<Result, Traced, detail::AsTraced<T, S>>::type>( \
        detail::binary(a.here, op::code, a.handle, detail::operand_of<T>(b, a.here)));                       \
  }

/// A tensor of the function that is being traced: its elements are `T`, and its type has one of `Static`, `Dynamic`,
/// `Auto`, `Derived`, `Formula` or `Computed` for each axis. It holds no numbers; operations on it add nodes to the
/// program.
template <class T, class... Axes>
class Traced {
 public:
  using element = T;                                    ///< The C++ type of its elements.
  static constexpr std::size_t rank = sizeof...(Axes);  ///< The number of its axes.

  /// A place to assign to.
  Traced() = default;

  /// The same tensor, under a type that says more or less about its axes. What it says must be proven, else this
  /// throws `UsageError`. Formulas that differ do not compile.
  template <class U, class... Others>
  Traced(const Traced<U, Others...>& other, const detail::Here& here = detail::Here::current())
      : handle_(
            detail::with_claims(here, detail::handle_of(other), element_type_of<T>, {detail::claim_of<Axes>()...})) {
    using Other = Traced<U, Others...>;
    static_assert(detail::checked<detail::SameElement<T, U>, detail::RankIs<Other, rank>>);
    if constexpr (Other::rank == rank) static_assert(detail::checked<detail::RestatedSize<Others, Axes>...>);
  }

  /// The size of an axis. A negative one counts from the back.
  template <std::int64_t Axis>
  constexpr auto size() const {
    constexpr std::size_t index = detail::AxisIndex<Axis, rank>::value;
    return detail::make_size<detail::Nth<index, Axes...>>([this] { return detail::size_of(handle_, index); });
  }

  /// All sizes.
  Sizes<Axes...> shape() const { return detail::TraceAccess::make<Sizes<Axes...>>(detail::sizes_of(handle_)); }

  /// Does not compile.
  template <std::same_as<bool> Bool>
  explicit operator Bool() const {
    static_assert(detail::always_false<Bool>,
                  "dimguard: C++ can't branch on a traced tensor, which has no values yet; use cond() or where()");
    return {};
  }

  // clang-format off
  /// @{
  /// Elementwise arithmetic, comparison and logic, with a tensor that broadcasts, a number or a size. Between integers
  /// `/` truncates as in C++; `%` has the divisor's sign, as in Python.
  DIMGUARD_OPERATOR(+, Add, T, NumericElement)
  DIMGUARD_OPERATOR(-, Sub, T, NumericElement)
  DIMGUARD_OPERATOR(*, Mul, T, NumericElement)
  DIMGUARD_OPERATOR(/, Div, T, NumericElement)
  DIMGUARD_OPERATOR(%, Mod, T, NumericElement)
  DIMGUARD_OPERATOR(<, Less, bool, NumericElement)
  DIMGUARD_OPERATOR(>, Greater, bool, NumericElement)
  DIMGUARD_OPERATOR(<=, LessOrEqual, bool, NumericElement)
  DIMGUARD_OPERATOR(>=, GreaterOrEqual, bool, NumericElement)
  DIMGUARD_OPERATOR(&&, And, bool, BooleanElement)
  DIMGUARD_OPERATOR(||, Or, bool, BooleanElement)
  DIMGUARD_OPERATOR(^, Xor, bool, BooleanElement)
  /// @}

  /// @{
  /// These give the variable a new value of the same shape. Its copies keep the old one.
  Traced& operator+=(const detail::Update<Traced>& b) { return assign(op::Add, b); }
  Traced& operator-=(const detail::Update<Traced>& b) { return assign(op::Sub, b); }
  Traced& operator*=(const detail::Update<Traced>& b) { return assign(op::Mul, b); }
  Traced& operator/=(const detail::Update<Traced>& b) { return assign(op::Div, b); }
  /// @}
  // clang-format on

  /// The negation of each element.
  friend Traced operator-(detail::Located<Traced> a) {
    static_assert(detail::checked<detail::NumericElement<T>>);
    return Traced(detail::apply_op(a.here, op::Neg, {a.handle}));
  }

  /// Like `==` between tensors, it can't tell its line: a conversion would make it ambiguous with the built-in `!`.
  Traced operator!() const {
    static_assert(detail::checked<detail::BooleanElement<T>>);
    return Traced(detail::apply_op({}, op::Not, {handle_}));
  }

 private:
  friend struct detail::TraceAccess;
  explicit Traced(detail::Handle handle) : handle_(std::move(handle)) {}

  Traced& assign(Op code, const detail::Update<Traced>& b) {
    static_assert(detail::checked<detail::NumericElement<T>>);
    handle_ = detail::update(b.here, code, handle_, b.handle);
    return *this;
  }

  detail::Handle handle_;
};

#undef DIMGUARD_OPERATOR

#define DIMGUARD_SCALAR_FIRST(symbol, code, Result, Elements)                                    \
  template <class T, class... Axes>                                                              \
  auto operator symbol(std::type_identity_t<detail::Scalar<T>> a, const Traced<T, Axes...>& b) { \
    static_assert(detail::checked<detail::Elements<T>>);                                         \
    return detail::make_traced<Traced<Result, Axes...>>(                                         \
        detail::binary(a.here, op::code, a.handle, detail::handle_of(b)));                       \
  }

// C++ also tries `==` with its operands swapped, which a conversion on one side alone would make ambiguous. So between
// two tensors it can't tell its line, and its node gets that of the next operation.
#define DIMGUARD_EQUALITY(symbol, negated)                                                           \
  template <class T, class... A, class U, class... B>                                                \
  auto operator symbol(const Traced<T, A...>& a, const Traced<U, B...>& b) {                         \
    return detail::make_traced<detail::Broadcast<bool, Traced<T, A...>, Traced<U, B...>>>(           \
        detail::binary({}, op::Equal, detail::handle_of(a), detail::operand_of<T>(b, {}), negated)); \
  }                                                                                                  \
  template <class T, class... Axes>                                                                  \
  auto operator symbol(const Traced<T, Axes...>& a, std::type_identity_t<detail::Scalar<T>> b) {     \
    return detail::make_traced<Traced<bool, Axes...>>(                                               \
        detail::binary(b.here, op::Equal, detail::handle_of(a), b.handle, negated));                 \
  }                                                                                                  \
  template <class T, class... Axes>                                                                  \
  auto operator symbol(std::type_identity_t<detail::Scalar<T>> a, const Traced<T, Axes...>& b) {     \
    return b symbol a;                                                                               \
  }

/// @{
/// The operators with a number or a size on the left, and equality.
DIMGUARD_SCALAR_FIRST(+, Add, T, NumericElement)
DIMGUARD_SCALAR_FIRST(-, Sub, T, NumericElement)
DIMGUARD_SCALAR_FIRST(*, Mul, T, NumericElement)
DIMGUARD_SCALAR_FIRST(/, Div, T, NumericElement)
DIMGUARD_SCALAR_FIRST(%, Mod, T, NumericElement)
DIMGUARD_SCALAR_FIRST(<, Less, bool, NumericElement)
DIMGUARD_SCALAR_FIRST(>, Greater, bool, NumericElement)
DIMGUARD_SCALAR_FIRST(<=, LessOrEqual, bool, NumericElement)
DIMGUARD_SCALAR_FIRST(>=, GreaterOrEqual, bool, NumericElement)
DIMGUARD_SCALAR_FIRST(&&, And, bool, BooleanElement)
DIMGUARD_SCALAR_FIRST(||, Or, bool, BooleanElement)
DIMGUARD_EQUALITY(==, false)
DIMGUARD_EQUALITY(!=, true)
/// @}

#undef DIMGUARD_SCALAR_FIRST
#undef DIMGUARD_EQUALITY

/// `x` with these axes in its type. That they are its sizes must be proven, else this throws `UsageError`. The
/// proof may use checks and the branch that it is in, which the compiler knows nothing of.
template <class... Axes, class T, class... Old>
Traced<T, Axes...> as(const Traced<T, Old...>& x, const detail::Here& here = detail::Here::current()) {
  if constexpr (std::is_same_v<Traced<T, Axes...>, Traced<T, Old...>>) {
    return x;
  } else {
    using namespace detail;
    if constexpr (RankIs<Traced<T, Old...>, sizeof...(Axes)>::value) static_assert(checked<VouchedSize<Old, Axes>...>);
    return proven_as(std::type_identity<Traced<T, Axes...>>(), here, handle_of(x));
  }
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/operators.ipp"
#endif
