// Passes in sequence, checked against the policy at compile time.
#pragma once

#include <boost/hana/for_each.hpp>
#include <boost/hana/tuple.hpp>

#include "dimguard/sizes/impl/ir_runner.hpp"

namespace dimguard {

template <class P>
class Program;

namespace detail {
/// Defined by `<dimguard/pipeline.hpp>`.
template <class P>
struct ProgramRun;
}  // namespace detail

/// Passes that run in order. A pass is a struct with `using needs = Needs<...>` and a const call operator, which takes
/// a `Rewriter<needs>&`, or your own IR and a `SizeAccess<needs>&`. It may have a `name` and a one-line `summary`. A
/// pipeline is a pass too, whose needs are the union of its parts'.
template <class... Passes>
class Pipeline {
 public:
  /// The union of the passes' needs.
  using needs = NeedsUnion<NeedsOf<Passes>...>;

  /// Of passes that are constructed by default.
  constexpr Pipeline()
    requires(sizeof...(Passes) > 0)
  = default;
  /// Of these passes.
  constexpr explicit Pipeline(Passes... passes) : passes_(std::move(passes)...) {}

  /// Does not compile unless `Admits<P, Pipeline>`. If a pass throws, the program is valid and has the edits so far.
  template <class P>
  PipelineReport run(Program<P>& program, const PipelineOptions& options = {}) const {
    typename detail::ProgramRun<P>::Runner runner(program, options);
    if constexpr (detail::Admission<P, Pipeline>::value) {
      if constexpr (detail::ProgramRun<P>::template can_run<Passes...>) run_parts(runner);
    }
    return runner.take_report();
  }

  /// Likewise over an IR of your own. A pass that returns `bool` tells whether it changed the IR; of any other, the
  /// report knows only whether it took a guard.
  template <class Ir, class P>
  PipelineReport run(Ir&& ir, SizeContext<P>& sizes, const PipelineOptions& options = {}) const {
    using Target = std::remove_reference_t<Ir>;
    detail::IrRunner<Target> runner(ir, sizes, options);
    if constexpr (detail::Admission<P, Pipeline>::value && (detail::IrPassCheck<Passes, Target, false>::value && ...)) {
      run_parts(runner);
    }
    return runner.take_report();
  }

 private:
  friend struct detail::PartsAccess;
  template <class Runner>
  void run_parts(Runner& runner) const {
    boost::hana::for_each(passes_, [&](const auto& pass) { runner.run(pass); });
  }
  boost::hana::tuple<Passes...> passes_;
};

/// Runs a pass or pipeline again and again until it changes nothing, or `most_rounds` times.
template <class Pass>
class Repeat {
 public:
  /// Those of the pass.
  using needs = NeedsOf<Pass>;

  /// Of a pass that is constructed by default.
  constexpr Repeat()
    requires std::default_initializable<Pass>
  = default;
  /// Of this pass.
  constexpr explicit Repeat(Pass pass, std::size_t most_rounds = 32)
      : pass_(std::move(pass)), most_rounds_(most_rounds) {}

 private:
  friend struct detail::PartsAccess;
  template <class Runner>
  void run_parts(Runner& runner) const {
    for (std::size_t round = 0; round < most_rounds_; ++round) {
      const std::size_t before = runner.edits();
      runner.run(pass_);
      if (runner.edits() == before) return;
    }
    runner.report_endless(most_rounds_);
  }
  Pass pass_{};
  std::size_t most_rounds_ = 32;
};

namespace detail {

template <class... Passes>
inline constexpr bool is_composite<Pipeline<Passes...>> = true;
template <class Pass>
inline constexpr bool is_composite<Repeat<Pass>> = true;

template <class... Passes, class Ir, bool Repeated>
struct IrPassCheck<Pipeline<Passes...>, Ir, Repeated>
    : std::bool_constant<(IrPassCheck<Passes, Ir, Repeated>::value && ...)> {};
template <class Pass, class Ir, bool Repeated>
struct IrPassCheck<Repeat<Pass>, Ir, Repeated> : IrPassCheck<Pass, Ir, true> {};

}  // namespace detail
}  // namespace dimguard
