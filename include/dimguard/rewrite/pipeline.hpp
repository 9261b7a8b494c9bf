// Passes in sequence, checked against the program's policy at compile time.
#pragma once

#include <boost/hana/for_each.hpp>
#include <boost/hana/tuple.hpp>

#include "dimguard/rewrite/pass_runner.hpp"

namespace dimguard {

/// Passes that run in order. A pass is a struct with `using needs = Needs<...>` and
/// `void operator()(Rewriter<needs>&) const`; it may have a `name` and a one-line `summary`. A pipeline is a pass too,
/// whose needs are the union of its parts'.
template <class... Passes>
class Pipeline {
 public:
  using needs = NeedsUnion<NeedsOf<Passes>...>;

  constexpr Pipeline()
    requires(sizeof...(Passes) > 0)
  = default;
  constexpr explicit Pipeline(Passes... passes) : passes_(std::move(passes)...) {}

  /// Does not compile unless `Admits<P, Pipeline>`. If a pass throws, the program is valid and has the edits so far.
  template <class P>
  PipelineReport run(Program<P>& program, const PipelineOptions& options = {}) const {
    detail::PassRunner runner(program, options);
    if constexpr (detail::Admission<P, Pipeline>::value && (detail::PassCheck<Passes>::value && ...)) run_parts(runner);
    return runner.take_report();
  }

 private:
  friend class detail::PassRunner;
  void run_parts(detail::PassRunner& runner) const {
    boost::hana::for_each(passes_, [&](const auto& pass) { runner.run(pass); });
  }
  boost::hana::tuple<Passes...> passes_;
};

/// Runs a pass or pipeline again and again until it changes nothing, or `most_rounds` times.
template <class Pass>
class Repeat {
 public:
  using needs = NeedsOf<Pass>;

  constexpr Repeat() = default;
  constexpr explicit Repeat(Pass pass, std::size_t most_rounds = 32)
      : pass_(std::move(pass)), most_rounds_(most_rounds) {}

 private:
  friend class detail::PassRunner;
  void run_parts(detail::PassRunner& runner) const {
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

template <class... Passes>
struct PassCheck<Pipeline<Passes...>> : std::bool_constant<(PassCheck<Passes>::value && ...)> {};
template <class Pass>
struct PassCheck<Repeat<Pass>> : PassCheck<Pass> {};

}  // namespace detail
}  // namespace dimguard
