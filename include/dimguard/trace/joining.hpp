// Traced operations that join, part and pad tensors.
#pragma once

#include <array>
#include <tuple>

#include "dimguard/trace/traced.hpp"

namespace dimguard {

/// What `pad` fills with, other than a value.
enum class Padding : std::uint8_t {
  Edge,     ///< The nearest element.
  Reflect,  ///< The mirror image, without the edge itself.
};

namespace detail {

/// With `stacks`, along a new axis.
DIMGUARD_INLINE Handle joined(const Here& here, Handles parts, std::size_t axis, bool stacks);
DIMGUARD_INLINE Handles parted(const Here& here, const Handle& x, std::size_t axis, const AnySizes& sizes);
DIMGUARD_INLINE Handles chunked(const Here& here, const Handle& x, std::size_t axis, std::size_t count);
DIMGUARD_INLINE Handle padded(const Here& here, const Handle& x, std::size_t axis, const AnySizes& before_after,
                              const Handle& value, const char* mode);

template <bool Joins, class A, class B>
using JoinedSize = std::conditional_t<Joins, std::type_identity<SumOf<A, B>>, SameSize<A, B>>;

/// The type of the parts joined along `Axis`; past their rank, the type that they all have.
template <std::size_t Axis, class Indices, class X, class... Others>
struct Joined {
  using type = X;
};
template <std::size_t Axis, std::size_t... Index, class X, class Y, class... Others>
struct Joined<Axis, std::index_sequence<Index...>, X, Y, Others...> {
  static_assert(sizeof(SameElement<typename X::element, typename Y::element>) + sizeof(RankIs<Y, X::rank>) > 0);
  using Second = std::conditional_t<X::rank == Y::rank, Y, X>;
  using Both =
      Traced<typename X::element, typename JoinedSize<Index == Axis, AxisAt<X, Index>, AxisAt<Second, Index>>::type...>;
  using type = typename Joined<Axis, std::index_sequence<Index...>, Both, Others...>::type;
};

template <std::size_t Axis, class X, class... Others>
using JoinedAlong = typename Joined<Axis, std::make_index_sequence<X::rank>, X, Others...>::type;

template <class... Parts>
Handles handles_of(const std::tuple<Parts...>& parts) {
  return std::apply([](const Parts&... each) { return Handles{handle_of(each)...}; }, parts);
}

template <class List>
Handles handles_of(const List& parts) {
  Handles handles;
  for (const auto& part : parts) handles.push_back(handle_of(part));
  return handles;
}

template <class List>
concept TracedList = AnyTraced<typename List::value_type>;

template <class Axis, std::int64_t Count, std::int64_t Index,
          std::int64_t Each = fold_sizes(SizeOp::CeilDivide, number_of<Axis>, Count)>
using ChunkSize = SizeFrom<"max(0, min(-(-{0} // {1}), {0} + {2} * (-{0} // {1})))",
                           fold_sizes(SizeOp::Max, 0, fold_sizes(SizeOp::Min, Each, number_of<Axis> - (Each * Index))),
                           Axis, Static<Count>, Static<Index>>;

/// An array's length is in its type, and a vector's is not.
template <class List>
struct LengthOf : std::type_identity<Computed<Hint::Static>> {};
template <class X, std::size_t Count>
struct LengthOf<std::array<X, Count>>
    : std::conditional<shows_formula<X>, Static<std::int64_t{Count}>, Computed<Hint::Static>> {};

template <class X, std::size_t Axis, class... Each, std::size_t... Index>
std::tuple<WithAxis<X, Axis, Each>...> parts_from(const Handles& parts, std::index_sequence<Index...> /*all*/) {
  return {make_traced<WithAxis<X, Axis, Each>>(parts[Index])...};
}

template <class X, std::size_t Axis, std::size_t... Index>
auto chunks_from(const Handles& parts, std::index_sequence<Index...> all) {
  return parts_from<X, Axis, ChunkSize<AxisAt<X, Axis>, std::int64_t{sizeof...(Index)}, std::int64_t{Index}>...>(parts,
                                                                                                                 all);
}

}  // namespace detail

/// Joins two tensors along `Axis`.
template <std::int64_t Axis, detail::AnyTraced X, detail::AnyTraced Y>
auto cat(const X& x, const Y& y, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  return make_traced<typename Joined<axis, std::make_index_sequence<X::rank>, X, Y>::type>(
      joined(here, {handle_of(x), handle_of(y)}, axis, false));
}

/// Joins the tensors of a tuple.
template <std::int64_t Axis, detail::AnyTraced X, detail::AnyTraced... Others>
auto cat(const std::tuple<X, Others...>& parts, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  return make_traced<JoinedAlong<axis, X, Others...>>(joined(here, handles_of(parts), axis, false));
}

/// Joins the tensors of a vector or array.
template <std::int64_t Axis, detail::TracedList List>
auto cat(const List& parts, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using X = typename List::value_type;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  return make_traced<WithAxis<X, axis, Times<AxisAt<X, axis>, typename LengthOf<List>::type>>>(
      joined(here, handles_of(parts), axis, false));
}

/// Joins the tensors of a tuple along a new axis, which is `Axis` of the result.
template <std::int64_t Axis, detail::AnyTraced X, detail::AnyTraced... Others>
auto stack(const std::tuple<X, Others...>& parts, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank + 1>::value;
  return make_traced<Spliced<JoinedAlong<X::rank, X, Others...>, axis, 0, Static<1 + sizeof...(Others)>>>(
      joined(here, handles_of(parts), axis, true));
}

/// Likewise for two tensors.
template <std::int64_t Axis, detail::AnyTraced X, detail::AnyTraced Y>
auto stack(const X& x, const Y& y, const detail::Here& here = detail::Here::current()) {
  return stack<Axis>(std::tuple(x, y), here);
}

/// Likewise for a vector or array.
template <std::int64_t Axis, detail::TracedList List>
auto stack(const List& parts, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using X = typename List::value_type;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank + 1>::value;
  return make_traced<Spliced<X, axis, 0, typename LengthOf<List>::type>>(joined(here, handles_of(parts), axis, true));
}

/// A tuple of parts of these sizes along `Axis`, to whose size they must add up.
template <std::int64_t Axis, detail::AnyTraced X, class... Each>
auto split(const X& x, const Sizes<Each...>& sizes, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  if constexpr (is_static<Each...> || HaveFormulas<AxisAt<X, axis>, SumOf<Each...>>) {
    static_assert(checked<SameSize<AxisAt<X, axis>, SumOf<Each...>>, NotNegative<Each>...>);
  }
  return parts_from<X, axis, Each...>(parted(here, handle_of(x), axis, TraceAccess::sizes(sizes)),
                                      std::index_sequence_for<Each...>{});
}

/// A tuple of `Count` parts along `Axis`, each of `ceil(size / Count)` elements while there are any. So there are
/// always `Count` of them, and the last may be short or empty.
template <std::int64_t Axis, std::size_t Count, detail::AnyTraced X>
auto chunk(const X& x, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  static_assert(Count > 0, "dimguard: chunk needs a positive number of parts");
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  return chunks_from<X, axis>(chunked(here, handle_of(x), axis, Count), std::make_index_sequence<Count>{});
}

/// Adds elements before and after those of `Axis`. `fill` is a number, or a `Padding`. A negative amount crops.
template <std::int64_t Axis, detail::AnyTraced X, detail::SizeLike Before, detail::SizeLike After, class Fill = int>
auto pad(const X& x, const Before& before, const After& after, const Fill& fill = 0,
         const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  using Result = WithAxis<X, axis, SumOf<AxisAt<X, axis>, AxisOf<Before>, AxisOf<After>>>;
  static_assert(checked<NotNegative<AxisAt<Result, axis>>>);
  const AnySizes amounts{any_size_of(before), any_size_of(after)};
  if constexpr (std::is_same_v<Fill, Padding>) {
    return make_traced<Result>(
        padded(here, handle_of(x), axis, amounts, {}, fill == Padding::Edge ? "edge" : "reflect"));
  } else {
    const Update<Traced<typename X::element>> value(fill, here);
    return make_traced<Result>(padded(here, handle_of(x), axis, amounts, value.handle, "constant"));
  }
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/joining.ipp"
#endif
