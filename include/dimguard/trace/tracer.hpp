// From a function over traced tensors to a program.
#pragma once

#include "dimguard/trace/structure.hpp"

namespace dimguard {
namespace detail {

/// `Examples` is granted only where no dimension is DYNAMIC, so a DYNAMIC size under it is one that depends on data.
template <class N, class Axis>
inline constexpr bool covers<N, Size<Axis>> =
    N::template has<Examples> ||
    (Axis::hint != Hint::Dynamic && (axis_info<Axis>.name.empty() || reaches(needs_value<N>, axis_info<Axis>.name)));
template <class N, FixedString Text, class... Dimensions>
inline constexpr bool covers<N, Size<NormalForm<Text, Dimensions...>>> = (covers<N, Size<Dimensions>> && ...);
template <class N, class... Axes>
inline constexpr bool covers<N, Condition<Axes...>> = (covers<N, Size<Axes>> && ...);

template <class Mode, class Axes>
struct PolicyOfTrace {};
template <GuardMode Guards, class Axes>
struct PolicyOfTrace<Guards, Axes> {
  using type = Policy<Guards, Axes::hint>;
};
template <class Guards, class... Stated, class Axes>
struct PolicyOfTrace<PerDimension<Guards, Stated...>, Axes> {
  template <class... All>
  static PerDimension<Guards, All...> of(const AxisSet<All...>*);
  using type = decltype(of(static_cast<const UnionOf<AxisSet, AxisSet<Stated...>, Axes>*>(nullptr)));
};

/// `Backed`, `Oblivious`, or a `PerDimension` of either.
template <class Mode>
concept TraceMode = requires { typename PolicyOfTrace<Mode, AxisSet<>>::type; };

}  // namespace detail

/// What a traced function with the needs `N` gets as its first argument. It offers those and nothing more.
template <class N>
class Tracer {
 public:
  /// What it offers.
  using needs = N;

  /// Needs the examples of its dimensions. Whether `holds` is true of the example; the program then holds only where
  /// the answer is the same.
  template <class... Axes>
  bool guard(const Condition<Axes...>& holds, const detail::Here& here = detail::Here::current()) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: guard(condition) reads the example sizes; declare Needs<Examples> for the function, or "
                  "branch in the graph with cond()");
    static_cast<void>(detail::CoverCheck<N, Condition<Axes...>>::value);
    return trace_->guard(here, detail::TraceAccess::sizes(holds), detail::needs_value<N>);
  }

  /// Needs the examples of its dimensions. The example's value of `size`, to which it is fixed from now on.
  template <class Axis>
  std::int64_t specialize(const Size<Axis>& size, const detail::Here& here = detail::Here::current()) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: specialize(size) reads the example sizes; declare Needs<Examples> for the function, or "
                  "pass the size to the tensor operation as it is");
    static_cast<void>(detail::CoverCheck<N, Size<Axis>>::value);
    return trace_->specialize(here, detail::TraceAccess::sizes(size), detail::needs_value<N>);
  }

  /// Needs `StaticShapes`. The shape as integers. Throws `PolicyError` for a size that depends on data.
  template <detail::AnyTraced X>
  Ints sizes(const X& x, const detail::Here& here = detail::Here::current()) const {
    static_assert(N::template has<StaticShapes>,
                  "dimguard: sizes(x) takes every size for an integer; declare Needs<StaticShapes> for the function, "
                  "or use x.size<Axis>()");
    return trace_->static_sizes(here, detail::handle_of(x));
  }

  /// Whether `holds` is true at all sizes. False says nothing.
  template <class... Axes>
  bool proven(const Condition<Axes...>& holds) const {
    return trace_->builder().proven(detail::dim_of(detail::TraceAccess::sizes(holds)) != 0);
  }

 private:
  friend struct detail::TraceAccess;
  explicit Tracer(detail::TracePtr trace) : trace_(std::move(trace)) {}

  detail::TracePtr trace_;
};

namespace detail {

template <class N, class Function>
struct WithNeeds : Function {
  using needs = N;
};

/// Ends the trace on every way out, so that tensors that outlive it can tell.
class TraceScope {
 public:
  template <class... Arguments>
  TraceScope(PolicyValue policy, ProgramOptions options, Arguments&... arguments) {
    HandleFinder finder;
    (for_each_leaf(arguments, {}, finder), ...);
    trace_ = Trace::open(policy, finder.found, std::move(options));
  }
  ~TraceScope() { trace_->close(); }
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

  const TracePtr& trace() const { return trace_; }

  template <class Results>
  std::unique_ptr<ProgramState> finish(Results results) {
    for_each_leaf(results, "output", *this);
    return trace_->finish();
  }

  template <class Leaf>
  void operator()(const std::string& path, const Leaf& leaf) {
    if constexpr (holds_handle<Leaf>) {
      trace_->output(path, handle_of(leaf));
    } else if constexpr (ScalarLike<Leaf>) {
      using T = std::conditional_t<std::is_arithmetic_v<Leaf>, Leaf,
                                   std::conditional_t<is_condition<Leaf>, bool, std::int64_t>>;
      trace_->output(path, operand_of<T>(leaf, Here::current()));
    } else {
      static_assert(std::is_same_v<Leaf, std::nullopt_t>,
                    "dimguard: a traced function returns tensors, sizes or numbers, alone or in tuples, lists, "
                    "optionals and Hana structs");
    }
  }

 private:
  TracePtr trace_;
};

}  // namespace detail

/// Declares the needs of a lambda, which then takes a `Tracer` first:
/// `with_needs<Examples>([](auto& tracer, auto x) { ... })`. A struct declares `using needs = Needs<...>` instead.
template <Need... Each, class Function>
detail::WithNeeds<Needs<Each...>, Function> with_needs(Function function) {
  return {std::move(function)};
}

/// The policy under which `trace<Mode>` runs on arguments of these types: a `Policy` for `Backed` or `Oblivious`, and
/// for `PerDimension<Guards>` one that names the inputs' axes.
template <detail::TraceMode Mode, class... Arguments>
using TracePolicy = typename detail::PolicyOfTrace<Mode, typename detail::AxesInAll<Arguments...>::type>::type;

namespace detail {

template <class Function>
struct WithOptions {
  Function& function;
  const ProgramOptions& options;
};

template <class Function>
WithOptions<Function> with_options(Function& function, const ProgramOptions& defaults) {
  return {function, defaults};
}
template <class Function>
WithOptions<Function> with_options(WithOptions<Function>& given, const ProgramOptions& /*defaults*/) {
  return given;
}

template <class Function, class... Arguments>
concept TakesTracer = DeclaresNeeds<Function> && requires(Function function, Tracer<NeedsOf<Function>> tracer,
                                                          Arguments... arguments) { function(tracer, arguments...); };

template <class Function>
concept HasOneSignature = std::is_pointer_v<Function> || requires { &Function::operator(); };

template <class Function, class... Given>
concept Takes =
    TakesTracer<Function, Given...> || requires(Function& function, Given&... given) { function(given...); };

/// Holds an argument for the length of the call.
template <bool Formulas, class Argument>
struct Passed {
  using type = Argument;
  explicit Passed(Argument& argument) : value(argument) {}
  type& get() { return value; }
  Argument& value;
};
template <class Argument>
struct Passed<true, Argument> {
  using type = typename WithFormulas<Argument>::type;
  explicit Passed(Argument& argument) : value(retyped<type>(std::move(argument))) {}
  type& get() { return value; }
  type value;
};

/// A signature that spells out a list or tuple of tensors without formulas gets the arguments as they were declared. A
/// generic function is not asked, since that would bury each error in its body under the notes of this concept.
template <class Mode, class Function, class... Arguments>
concept GetsFormulas =
    !GuardMode<Mode> && (!HasOneSignature<Function> || Takes<Function, typename WithFormulas<Arguments>::type...>);

}  // namespace detail

/// Calls `function` once on `arguments`, and gives the program of what it computes. Each `input` among them becomes an
/// input of the program, and their hints make its policy; a plain value is passed as it is, and so is fixed. If `Mode`
/// is a `PerDimension`, the function gets each named axis as a `Formula`, and the compiler checks sizes.
///
/// Throws `PolicyError`, with declarations that would do, if the operations narrow a DYNAMIC dimension.
template <detail::TraceMode Mode, class Function, class... Arguments>
  requires(!std::is_same_v<Function, ProgramOptions>)
auto trace(Function function, Arguments... arguments) {
  using P = TracePolicy<Mode, Arguments...>;
  const ProgramOptions defaults;
  const auto call = detail::with_options(function, defaults);
  using Called = std::remove_reference_t<decltype(call.function)>;
  detail::TraceScope scope(detail::policy_value<P>, call.options, arguments...);
  if constexpr (!Admits<P, Called>) {
    static_cast<void>(detail::Admission<P, Called>::value);
    return detail::ProgramAccess::make<P>(nullptr);
  } else if constexpr (constexpr bool formulas = detail::GetsFormulas<Mode, Called, Arguments...>;
                       detail::TakesTracer<Called, typename detail::Passed<formulas, Arguments>::type...>) {
    auto tracer = detail::TraceAccess::make<Tracer<NeedsOf<Called>>>(scope.trace());
    return detail::ProgramAccess::make<P>(
        scope.finish(call.function(tracer, detail::Passed<formulas, Arguments>(arguments).get()...)));
  } else {
    return detail::ProgramAccess::make<P>(
        scope.finish(call.function(detail::Passed<formulas, Arguments>(arguments).get()...)));
  }
}

/// Likewise, with options such as `{.stop_if_static = true}` or `{.lenient = true}`.
template <detail::TraceMode Mode, class Function, class... Arguments>
auto trace(const ProgramOptions& options, Function function, Arguments... arguments) {
  return trace<Mode>(detail::WithOptions<Function>{function, options}, std::move(arguments)...);
}

namespace detail {

template <class Operand>
concept OptionalOperand = AnyTraced<Operand> || std::is_same_v<Operand, std::nullopt_t>;

template <class Result>
inline constexpr bool is_operation_result = is_traced<Result>;
template <class First, class... Others>
inline constexpr bool is_operation_result<std::tuple<First, Others...>> =
    (is_traced<First> && ... && is_traced<Others>);

template <class Operand>
Handle handle_if_given(const Operand& operand) {
  if constexpr (is_traced<Operand>) {
    return handle_of(operand);
  } else {
    return absent_operand();
  }
}

}  // namespace detail

/// Any standard operator that has no function here: `operation<Traced<float, N>>(op::Hardmax, std::tuple(x))`. For
/// several outputs `Result` is a tuple, and an input that is left out is `std::nullopt`. Throws `UsageError` unless the
/// inferred shapes are those of `Result`.
template <class Result, detail::OptionalOperand... Operands>
  requires detail::is_operation_result<Result>
Result operation(Op code, const std::tuple<Operands...>& operands, Attributes attributes = {},
                 const detail::Here& here = detail::Here::current()) {
  using namespace detail;
  using All = std::conditional_t<is_traced<Result>, std::tuple<Result>, Result>;
  Handles given = std::apply([](const Operands&... each) { return Handles{handle_if_given(each)...}; }, operands);
  const Handles results = apply_node(here, code, std::move(given), std::move(attributes), std::tuple_size_v<All>);
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return Result{proven_as(std::type_identity<std::tuple_element_t<Index, All>>(), here, results[Index])...};
  }(std::make_index_sequence<std::tuple_size_v<All>>{});
}

}  // namespace dimguard
