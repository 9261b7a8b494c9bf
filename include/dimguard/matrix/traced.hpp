// Traced functions as cases of the evaluation matrix.
#pragma once

#include "dimguard/matrix/case.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/trace/creation.hpp"
#include "dimguard/trace/tracer.hpp"

namespace dimguard {

/// What a traced case is exported from and checked on. Each `Data` has one tensor for each `input` among the function's
/// arguments, in order.
struct CaseData {
  /// The case is exported from the sizes of each. Every export is checked on all of them, and on `validation`.
  std::vector<Data> examples{};
  std::vector<Data> validation{};  ///< Further inputs, on which the exported program is only run.
  /// The outputs for some inputs, computed without the traced function.
  std::function<Data(const Data&)> expected{};
  Tolerance tolerance{};  ///< For comparing the outputs.
};

namespace detail::matrix {

/// An axis under a hint of at most `Most`. A STATIC one is `Computed`, since its number comes from the example: so the
/// function is compiled once for each hint, however many examples there are.
template <Hint Most, class Axis>
struct WeakenedAxis {
  using type = std::conditional_t<(Axis::hint > Most), Computed<Most>, Axis>;
};
template <FixedString Text, std::int64_t Min, std::int64_t Max>
struct WeakenedAxis<Hint::Auto, Dynamic<Text, Min, Max>> {
  using type = Auto<Text, Min, Max>;
};
template <FixedString Formula, class... Roots>
struct WeakenedAxis<Hint::Auto, Derived<Formula, Roots...>> {
  using type = Derived<Formula, typename WeakenedAxis<Hint::Auto, Roots>::type...>;
};

/// Declares inputs anew, with weaker hints and the sizes of an example.
class Redeclarer {
 public:
  Redeclarer(Hint most, const Inputs& example) : most_(most), example_(example) {}

  /// What is no input stays as it is. Throws `UsageError` if the example does not fit.
  DIMGUARD_INLINE Handle operator()(const Handle& tensor);

 private:
  Hint most_;
  const Inputs& example_;
  std::vector<std::pair<Handle, Handle>> made_;  // an input that is passed twice is one input
};

template <Hint Most, class Argument>
auto weakened(const Argument& argument, Redeclarer& redeclare) {
  if constexpr (is_traced<Argument>) {
    return [&]<class T, class... Axes>(const Traced<T, Axes...>& tensor) {
      return make_traced<Traced<T, typename WeakenedAxis<Most, Axes>::type...>>(redeclare(handle_of(tensor)));
    }(argument);
  } else if constexpr (is_optional<Argument>) {
    std::optional<decltype(weakened<Most>(*argument, redeclare))> content;
    if (argument) content = weakened<Most>(*argument, redeclare);
    return content;
  } else if constexpr (is_list<Argument>) {
    std::vector<decltype(weakened<Most>(argument[0], redeclare))> items;
    items.reserve(argument.size());
    for (const auto& item : argument) items.push_back(weakened<Most>(item, redeclare));
    return items;
  } else if constexpr (is_tuple<Argument>) {
    return [&]<template <class...> class Tuple, class... Parts>(const Tuple<Parts...>& tuple) {
      using Result = Tuple<decltype(weakened<Most>(std::declval<const Parts&>(), redeclare))...>;
      // In braces, so that the inputs are met in order.
      return std::apply([&](const auto&... parts) { return Result{weakened<Most>(parts, redeclare)...}; }, tuple);
    }(argument);
  } else {
    static_assert(AxesIn<Argument>::type::hint == Hint::Static,
                  "dimguard: the matrix can't change the hints within this type; pass the inputs alone, or in tuples, "
                  "vectors and optionals");
    return argument;
  }
}

/// What does not depend on the function.
class TracedSourceBase : public CaseSource {
 public:
  DIMGUARD_INLINE std::vector<Sample> samples() const final;
  const char* rejection(PolicyValue policy) const final { return refusal(policy, needs_); }

  /// Takes `source` over. Throws `UsageError` if there is no example, or no way to get expected values.
  static DIMGUARD_INLINE MatrixCase adopt(TracedSourceBase* source, std::string name, CaseData data);

 protected:
  explicit TracedSourceBase(NeedsValue needs) : needs_(needs) {}

 private:
  NeedsValue needs_;
  CaseData data_;
};

template <class Function, class... Arguments>
class TracedSource final : public TracedSourceBase {
 public:
  explicit TracedSource(const Function& function, const Arguments&... arguments)
      : TracedSourceBase(needs_value<NeedsOf<Function>>), function_(function), arguments_(arguments...) {
    strongest = declared_hint;
  }

  std::shared_ptr<const AnyProgram> open(PolicyValue policy, ProgramOptions options,
                                         const Inputs& example) const override {
    Redeclarer redeclare(policy.hint, example);
    constexpr std::index_sequence_for<Arguments...> all;
    if (policy.hint == Hint::Static) return open_under<Hint::Static>(policy.backed, options, redeclare, all);
    if (policy.hint == Hint::Auto) return open_under<Hint::Auto>(policy.backed, options, redeclare, all);
    return open_under<Hint::Dynamic>(policy.backed, options, redeclare, all);
  }

 private:
  static constexpr Hint declared_hint = TracePolicy<Oblivious, Arguments...>::hint;

  /// The function is not instantiated under a policy that does not admit it.
  template <Hint Most, std::size_t... Index>
  std::shared_ptr<const AnyProgram> open_under([[maybe_unused]] bool backed, const ProgramOptions& options,
                                               Redeclarer& redeclare, std::index_sequence<Index...> /*all*/) const {
    if constexpr (Most <= declared_hint) {
      const auto given = weakened<Most>(arguments_, redeclare);
      if constexpr (Admits<Policy<Backed, Most>, Function>) {
        if (backed) return shared(trace<Backed>(options, function_, std::get<Index>(given)...));
      }
      if constexpr (Admits<Policy<Oblivious, Most>, Function>) {
        if (!backed) return shared(trace<Oblivious>(options, function_, std::get<Index>(given)...));
      }
    }
    throw PolicyError("the policy does not admit this case");
  }

  template <class P>
  static std::shared_ptr<const AnyProgram> shared(Program<P> program) {
    return std::make_shared<Program<P>>(std::move(program));
  }

  Function function_;
  std::tuple<Arguments...> arguments_;
};

}  // namespace detail::matrix

/// The case that traces `function` on `arguments`, which are as for `trace`. Each axis is weakened to the hint of the
/// cell, so declare it `Dynamic` to have cells under all three, and let the function take `auto`. An array arrives as a
/// vector. Where the policy does not grant the function's needs, the cell is rejected and the function is not compiled.
template <class Function, class... Arguments>
MatrixCase traced_case(std::string name, CaseData data, const Function& function, const Arguments&... arguments) {
  using Source = detail::matrix::TracedSource<Function, Arguments...>;
  return Source::adopt(new Source(function, arguments...), std::move(name), std::move(data));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/matrix/impl/traced.ipp"
#endif
