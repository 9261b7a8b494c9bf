// The sizes of an IR of your own: their owner, and what a pass is given of them.
#pragma once

#include "dimguard/sizes/impl/pass_traits.hpp"
#include "dimguard/sizes/pipeline_report.hpp"
#include "dimguard/sizes/scope.hpp"

namespace dimguard {

/// The example size of the dimension `Name`, for the constructor of a `SizeContext`.
template <detail::FixedString Name>
struct ExampleSize {
  std::int64_t size = 0;  ///< The size.
};

/// As in `example<"height">(64)`.
template <detail::FixedString Name>
constexpr ExampleSize<Name> example(std::int64_t size) {
  return {size};
}

namespace detail {

class OwnLedger;
template <class Ir>
class IrRunner;
template <class Pass, class Ir, bool Repeated>
struct IrPassCheck;

template <class P, FixedString Name>
struct NameCheck {
  static constexpr bool value = !policy_value<P>.per_dimension || policy_value<P>.names(Name.view());
  static_assert(value,
                "dimguard: the policy has no axis of this name; correct the spelling, add it to the policy, or use "
                "dim(name) for a dimension that was declared at run time");
};

}  // namespace detail

/// The part of a `SizeContext` that does not depend on its policy.
class BasicSizeContext : public SizeQueries {
 public:
  BasicSizeContext(const BasicSizeContext&) = delete;
  BasicSizeContext& operator=(const BasicSizeContext&) = delete;

  /// The dimension of this name, made if it is new: a symbol from 0, with the policy's strongest hint.
  DIMGUARD_INLINE Dim declare(std::string_view name);
  /// A new dimension within inclusive bounds.
  Dim declare(std::string_view name, std::int64_t min, std::optional<std::int64_t> max = {}) {
    return declare({.name = std::string(name), .min = min, .max = max});
  }
  /// Likewise: `declare("tile", {1, 64})`.
  Dim declare(std::string_view name, Interval range) {
    return declare(name, range.min, range.max == Interval::unbounded_above ? std::nullopt : std::optional(range.max));
  }
  /// A new dimension with its hint, range, example, size or formula. Raises `UsageError` if the name is taken, and
  /// `PolicyError` for a hint that the policy does not allow.
  DIMGUARD_INLINE Dim declare(const DimensionHint& stated);
  /// States a fact. Raises `UsageError` if it contradicts what is known, and `PolicyError` while a pass runs.
  DIMGUARD_INLINE void assume(Cond cond);

 protected:
  /// @{
  /// Protected, so that a context of one policy can't be moved into one of another.
  DIMGUARD_INLINE BasicSizeContext(PolicyInfo policy, std::vector<DimensionHint> examples);
  DIMGUARD_INLINE BasicSizeContext(BasicSizeContext&&) noexcept;
  DIMGUARD_INLINE BasicSizeContext& operator=(BasicSizeContext&&) noexcept;
  DIMGUARD_INLINE ~BasicSizeContext();
  /// @}

 private:
  template <class Ir>
  friend class detail::IrRunner;
  detail::SizeLedger& ledger() const { return *ledger_; }

  std::unique_ptr<detail::OwnLedger> owned_;
};

/// Owns the dimensions, facts and guards of an IR of your own, under the policy `P`. Its formulas are valid while it
/// lives, also after it is moved. One context is for one thread at a time.
template <class P>
class SizeContext final : public BasicSizeContext {
 public:
  /// The policy.
  using policy = P;

  /// Has the axes that `P` names, and no examples.
  SizeContext() : BasicSizeContext(detail::policy_value<P>, {}) {}
  /// Also declares each dimension that is given an example. It keeps the examples that `P` keeps.
  template <detail::FixedString... Names>
    requires(sizeof...(Names) > 0)
  explicit SizeContext(ExampleSize<Names>... examples)
      : BasicSizeContext(detail::policy_value<P>, {DimensionHint{.name = Names.text, .example = examples.size}...}) {
    static_cast<void>((detail::NameCheck<P, Names>::value && ...));
  }

  using SizeQueries::dim;
  /// The size of the dimension `Name`, which a `PerDimension` policy must name.
  template <detail::FixedString Name>
  DimOf<Name> dim() const {
    static_cast<void>(detail::NameCheck<P, Name>::value);
    return DimOf<Name>(dim(Name.view()));
  }
};

/// What every pass may do with sizes: ask, open scopes, and report.
class BasicSizeAccess : public SizeQueries {
 public:
  BasicSizeAccess(const BasicSizeAccess&) = delete;
  BasicSizeAccess& operator=(const BasicSizeAccess&) = delete;

  /// Says what the pass is looking at. Guards, reports and refusals from here on name it.
  void at(std::string node, SourceLocation source = {}) {
    place_.node = std::move(node);
    place_.source = std::move(source);
  }
  /// Adds a finding, in this pass's name.
  DIMGUARD_INLINE void report(Level level, std::string rule, std::string message);

 private:
  template <class N>
  friend class SizeAccess;
  DIMGUARD_INLINE explicit BasicSizeAccess(detail::SizeLedger& ledger);
  ~BasicSizeAccess() = default;
  detail::SizeLedger& ledger() const { return *ledger_; }
  DIMGUARD_INLINE bool take_guard(Cond cond);
  DIMGUARD_INLINE std::int64_t take_specialization(Dim dim);
  DIMGUARD_INLINE std::int64_t static_size(Dim dim) const;

  Guard place_;
};

/// What a pass with the needs `N` is given beside its IR. It offers those and nothing more.
template <class N>
class SizeAccess final : public BasicSizeAccess {
 public:
  /// What it offers.
  using needs = N;

  /// Needs the examples of the dimensions in `cond`. Whether `cond` holds at the example sizes. Unless that was proven
  /// anyway, the IR from now on holds only at sizes that give the same answer.
  template <std::convertible_to<Cond> C>
  bool guard(C cond) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: guard(cond) reads the example sizes; declare 'using needs = Needs<ExamplesOf<...>>' with "
                  "the names of its dimensions, or decide with proven(cond) instead");
    static_cast<void>(detail::CoverCheck<N, C>::value);
    return take_guard(cond);
  }
  /// Needs the examples of the dimensions in `size`. Its value in the example, to which it is fixed from now on.
  template <std::convertible_to<Dim> S>
  std::int64_t specialize(S size) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: specialize(dim) reads the example sizes; declare 'using needs = Needs<ExamplesOf<...>>' "
                  "with the names of its dimensions, or use constant(dim) instead");
    static_cast<void>(detail::CoverCheck<N, S>::value);
    return take_specialization(size);
  }
  /// Needs `StaticShapes`. The size as an integer. Raises `PolicyError` if it holds the symbol of a scope.
  std::int64_t size(Dim dim) const {
    static_assert(N::template has<StaticShapes>,
                  "dimguard: size(dim) takes a size for an integer; declare 'using needs = Needs<StaticShapes>', or "
                  "use constant(dim) instead");
    return static_size(dim);
  }
  /// Runs another pass, or a pipeline, whose needs are among `N`, over the IR or a part of it.
  template <class Pass, class Ir>
  PipelineReport run(const Pass& pass, Ir& ir) {
    detail::IrRunner<Ir> runner(ir, ledger(), options_);
    if constexpr (detail::NestingCheck<N, NeedsOf<Pass>>::value && detail::IrPassCheck<Pass, Ir, false>::value) {
      runner.run(pass);
    }
    return runner.take_report();
  }

 private:
  template <class Ir>
  friend class detail::IrRunner;
  SizeAccess(detail::SizeLedger& ledger, const PipelineOptions& options) : BasicSizeAccess(ledger), options_(options) {}
  const PipelineOptions& options_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/sizes/impl/context.ipp"
#endif
