// Branches, loops and assertions that are decided when the program runs.
#pragma once

#include "dimguard/trace/layout.hpp"
#include "dimguard/trace/structure.hpp"

namespace dimguard {
namespace detail {

/// The tensors that a piece of traced code gives for those that it is given.
using Body = std::function<Handles(const Handles&)>;

DIMGUARD_INLINE void assert_holds(const Here& here, const AnySize& holds);
DIMGUARD_INLINE Handles branch(const Here& here, const AnySize& holds, const Body& then, const Body& otherwise);
/// `body` takes the state, then the items; it gives the state, then the items to stack.
DIMGUARD_INLINE Handles scan_over(const Here& here, const Handles& initial, const Handles& sequences, const Body& body);
DIMGUARD_INLINE Handles repeat_while(const Here& here, const Handles& initial, const Body& goes_on, const Body& body);
/// Puts the next handles of `list` into `places`. Throws `UsageError` if there are too few.
DIMGUARD_INLINE void hand_out(const Handles& list, std::size_t& next, const std::vector<Handle*>& places);

struct TensorFinder {
  template <class Leaf>
  void operator()(const std::string& /*path*/, Leaf& leaf) {
    static_assert(holds_handle<Leaf>,
                  "dimguard: only tensors can leave a branch or go round a loop; make this one with scalar<T>(value)");
    if constexpr (holds_handle<Leaf>) found.push_back(&TraceAccess::handle(leaf));
  }

  std::vector<Handle*> found;
};

template <class T>
std::vector<Handle*> places_in(T& structure) {
  TensorFinder finder;
  for_each_leaf(structure, {}, finder);
  return std::move(finder.found);
}

template <class T>
Handles handles_in(T structure) {
  Handles handles;
  for (const Handle* place : places_in(structure)) handles.push_back(*place);
  return handles;
}

template <class T>
T refilled(T structure, const Handles& list, std::size_t& next) {
  hand_out(list, next, places_in(structure));
  if constexpr (checks_traced_types) {
    auto check = []<class X>(const std::string& /*path*/, const X& leaf) { make_traced<X>(handle_of(leaf)); };
    for_each_leaf(structure, {}, check);
  }
  return structure;
}

/// The type that holds the result of either branch. `Decider` is the axis that stands for the condition's hint.
template <class Decider, class A, class B>
struct EitherOf {
  static_assert(std::is_same_v<A, B>, "dimguard: the branches return different types; make them the same");
  using type = A;
};

template <class Decider, class A, class B>
using EitherSize =
    std::conditional_t<std::is_same_v<A, B> || always_equal<A, B>, A,
                       std::conditional_t<is_static<Decider, A, B>, Computed<Hint::Static>, Computed<Hint::Auto>>>;

template <class Decider, class T, class... A, class U, class... B>
struct EitherOf<Decider, Traced<T, A...>, Traced<U, B...>> {
  static constexpr bool ranks_agree = sizeof...(A) == sizeof...(B);
  static_assert(ranks_agree,
                "dimguard: the branches return different ranks; make them the same, or return unranked(x) from both");
  template <class X, class Y>
  using Rule = std::type_identity<EitherSize<Decider, X, Y>>;
  using type = typename Aligned<Rule, typename SameElement<T, U>::type, Traced<T, A...>, Traced<U, B...>>::type;
};

template <class Decider, template <class...> class Tuple, class... A, class... B>
  requires(is_tuple<Tuple<A...>> && sizeof...(A) == sizeof...(B))
struct EitherOf<Decider, Tuple<A...>, Tuple<B...>> {
  using type = Tuple<typename EitherOf<Decider, A, B>::type...>;
};

/// A tensor, or a tuple of such, with the first axis taken away, or with `New` put first.
template <class T, class... New>
struct Leading {
  static_assert(always_false<T>,
                "dimguard: scan and vmap take and stack tensors, or tuples of tensors; use one of those");
  using type = T;
};
template <class T, class... Axes, class... New>
struct Leading<Traced<T, Axes...>, New...> {
  static_assert(checked<RankIs<Traced<T, Axes...>, 1 - sizeof...(New), any_rank>>);
  using type = Spliced<Traced<T, Axes...>, 0, 1 - sizeof...(New), New...>;
  using axis = Nth<0, Axes...>;
};
template <template <class...> class Tuple, class... Parts, class... New>
  requires is_tuple<Tuple<Parts...>>
struct Leading<Tuple<Parts...>, New...> {
  using type = Tuple<typename Leading<Parts, New...>::type...>;
  using axis = Nth<0, typename Leading<Parts, New...>::axis...>;
  static_assert(sizeof...(New) > 0 ||
                checked<SameSize<std::conditional_t<sizeof...(New) == 0, axis, typename Leading<Parts, New...>::axis>,
                                 typename Leading<Parts, New...>::axis>...>);
};

/// What stands for a condition: a `Condition`, or a boolean tensor of one element.
template <class... Axes>
AnySize holds_of(const Condition<Axes...>& holds, const Here& /*here*/) {
  return TraceAccess::sizes(holds);
}
template <class T, class... Axes>
AnySize holds_of(const Traced<T, Axes...>& flag, const Here& here) {
  static_assert(checked<BooleanElement<T>, SameSize<Axes, Static<1>>...>);
  return item_of(here, handle_of(flag));
}
inline AnySize holds_of(bool holds, const Here& /*here*/) { return {holds}; }

template <class Result, class Then, class Otherwise>
Result either(const Here& here, const AnySize& holds, Then& then, Otherwise& otherwise) {
  std::optional<Result> form;
  const Handles results = branch(
      here, holds, [&](const Handles&) { return handles_in(form.emplace(retyped<Result>(then()))); },
      [&](const Handles&) { return handles_in(form.emplace(retyped<Result>(otherwise()))); });
  std::size_t next = 0;
  return refilled(form.value(), results, next);
}

template <class Holds>
struct DeciderOf : std::type_identity<std::conditional_t<is_traced<Holds>, Computed<Hint::Dynamic>, Static<1>>> {};
template <class... Axes>
struct DeciderOf<Condition<Axes...>> : std::type_identity<ComputedFrom<Axes...>> {};

template <class Holds>
concept Predicate = is_condition<Holds> || is_traced<Holds> || std::is_same_v<Holds, bool>;

}  // namespace detail

/// Makes the program fail at run time unless `holds`: a comparison of sizes, or a boolean tensor of one element. From
/// here on it is known, within this branch or loop body.
template <detail::Predicate Holds>
void check(const Holds& holds, const detail::Here& here = detail::Here::current()) {
  static_assert(!std::is_same_v<Holds, Condition<detail::Decided<false>>>,
                "dimguard: this check fails at every size; correct the condition, or the declared ranges");
  detail::assert_holds(here, detail::holds_of(holds, here));
}

/// `then()` where `holds`, else `otherwise()`. They capture what they need, and each knows which case it is in.
template <detail::Predicate Holds, class Then, class Otherwise>
auto cond(const Holds& holds, Then then, Otherwise otherwise, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  return either<typename EitherOf<typename DeciderOf<Holds>::type, decltype(then()), decltype(otherwise())>::type>(
      here, holds_of(holds, here), then, otherwise);
}

/// PyTorch's `squeeze`, which drops `Axis` if it is 1 and else keeps it, followed by `use`. It branches at run time,
/// so it is right at every size. If the two results differ in rank, it gives an `Unranked`.
template <std::int64_t Axis, detail::AnyTraced X, class Use>
auto with_squeezed(const X& x, Use use, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  constexpr std::size_t axis = AxisIndex<Axis, X::rank>::value;
  const auto squeezed = [&] { return squeeze<Axis>(retyped<WithAxis<X, axis, Static<1>>>(x), here); };
  if constexpr (is_one<AxisAt<X, axis>>) {
    return use(squeezed());
  } else if constexpr (is_numeric_axis<AxisAt<X, axis>>) {
    return use(x);
  } else {
    const auto holds = x.template size<Axis>() == 1;
    using Yes = decltype(use(squeezed()));
    using No = decltype(use(x));
    if constexpr (requires { requires Yes::rank != No::rank; }) {
      return cond(holds, [&] { return unranked(use(squeezed())); }, [&] { return unranked(use(x)); }, here);
    } else {
      return cond(holds, [&] { return use(squeezed()); }, [&] { return use(x); }, here);
    }
  }
}

/// Calls `body(state, item)` for each item along the first axis of `sequences`, a tensor or a tuple of them. The body
/// returns a pair of the next state and an output. Gives a pair of the last state and the stacked outputs.
template <class Body, class State, class Sequences>
auto scan(Body body, const State& initial, const Sequences& sequences,
          const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using Item = typename Leading<Sequences>::type;
  using Output = std::tuple_element_t<1, decltype(body(initial, std::declval<Item>()))>;
  using Stacked = typename Leading<Output, typename Leading<Sequences>::axis>::type;
  std::optional<Output> form;
  const Handles results = scan_over(here, handles_in(initial), handles_in(sequences), [&](const Handles& given) {
    std::size_t next = 0;
    const State state = refilled(initial, given, next);
    const auto step = body(state, refilled(retyped<Item>(sequences), given, next));
    return handles_in(std::pair<State, Output>(std::get<0>(step), form.emplace(std::get<1>(step))));
  });
  std::size_t next = 0;
  return refilled(std::pair(initial, retyped<Stacked>(form.value())), results, next);
}

/// Replaces the state, any structure of tensors, by `body(state)` for as long as `goes_on(state)` is true. An axis
/// that changes its size must be `Computed` in the type of `initial`.
template <class GoesOn, class Body, class State>
State while_loop(GoesOn goes_on, Body body, const State& initial, const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  const auto state_from = [&](const Handles& given) {
    std::size_t next = 0;
    return refilled(initial, given, next);
  };
  return state_from(repeat_while(
      here, handles_in(initial),
      [&](const Handles& given) { return Handles{operand_of<bool>(goes_on(state_from(given)), here)}; },
      [&](const Handles& given) { return handles_in<State>(body(state_from(given))); }));
}

/// The function that applies `body` to each item along the first axis of its arguments, and stacks the results.
template <class Body>
auto vmap(Body body, const detail::Here& here = detail::Here::current()) {
  return [body, here](const auto&... batches) {
    const auto step = [&](std::tuple<> none, const auto& items) { return std::pair(none, std::apply(body, items)); };
    return scan(step, std::tuple<>(), std::tuple<std::remove_cvref_t<decltype(batches)>...>(batches...), here).second;
  };
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/control_flow.ipp"
#endif
