// Rules, and the pass that a set of them makes.
#pragma once

#include "dimguard/rewrite/pattern/expressions.hpp"

namespace dimguard::pattern {

/// What a condition or a replacement that is written as a lambda of the whole match is given.
template <class N, class Bound>
class Captures {
 public:
  /// Of this match.
  explicit Captures(const detail::matching::Match& match)
      : match_(match), rewriter_(detail::RewriterAccess::make<N>(detail::context_of(match.rewriter))) {}

  /// The `Value` that `capture` is bound to, or the `Values` for a `rest`.
  template <class C>
  auto operator[](C /*capture*/) const {
    using Name = typename C::name;
    if constexpr (!detail::matching::BindingCheck<Name, Bound>::value) {
      return std::conditional_t<Name::is_list, Values, Value>();
    } else if constexpr (Name::is_list) {
      return match_.find(Name::text)->list();
    } else {
      return match_.find(Name::text)->value;
    }
  }
  /// It offers the rule's needs, not those of the whole set.
  Rewriter<N>& rewriter() const { return rewriter_; }

 private:
  const detail::matching::Match& match_;
  mutable Rewriter<N> rewriter_;
};

/// A complete rule with the needs `N`. It keeps no state.
template <class N>
struct Rule {
  using needs = N;                  ///< What it needs.
  detail::matching::RuleCore core;  ///< Its form at run time.
};

/// A rule that has a pattern with `Roots` results, and waits for its conditions and its replacement. The conditions
/// are tried in order, so each may rely on those before it.
template <class N, class Bound, std::size_t Roots>
class RuleDraft {
 public:
  /// Use `rule`.
  RuleDraft(std::string_view name, detail::matching::Parts roots) : core_(name, roots) {}

  /// Fires only where `test` is proven.
  template <class Used>
  RuleDraft when(const Test<Used>& test) && {
    if constexpr (detail::matching::all_bound<Used, Bound>) core_.add_condition(test.query, Demand::Proven);
    return std::move(*this);
  }
  /// Fires where `test` is proven, or holds at the example.
  template <class Used>
  RuleDraft when(const Guarded<Used>& test) && {
    static_assert(detail::reads_examples<N>,
                  "dimguard: this condition guards on the example sizes, which is beyond the rule's needs; write "
                  "rule<Needs<Examples>>(...), or drop guard() so that the condition must be proven");
    if constexpr (detail::matching::all_bound<Used, Bound>) core_.add_condition(test.query, Demand::Guarded);
    return std::move(*this);
  }
  /// Fires only where `test(captures...)` is true, or is a `Cond` that is proven. `text` says what it asks. The
  /// function takes the captures as for `computed`; if none are listed, it takes the whole match as `Captures`.
  template <class Function, detail::matching::AnyCapture... C>
  RuleDraft when(std::string_view text, Function test, C... /*captures*/) && {
    core_.add_condition(detail::matching::computed_term(erased<Cond, C...>(test), {C::name::text...}, text),
                        Demand::Proven);
    return std::move(*this);
  }
  /// Likewise, where `test` is false, or its opposite is proven. `text` says why the rule stops.
  template <class Function, detail::matching::AnyCapture... C>
  RuleDraft unless(std::string_view text, Function test, C... /*captures*/) && {
    core_.add_condition(detail::matching::computed_term(erased<Cond, C...>(test), {C::name::text...}, text),
                        Demand::Refuted);
    return std::move(*this);
  }
  /// Fires only if nothing else reads the values inside the match, so that all its nodes go.
  RuleDraft exclusive() && {
    core_.make_exclusive();
    return std::move(*this);
  }

  /// The replacement: one expression for each result of the pattern.
  template <detail::matching::Operand... Results>
  Rule<N> to(const Results&... results) && {
    using namespace detail::matching;
    static_assert(sizeof...(Results) == Roots,
                  "dimguard: a rule must give as many replacements as its pattern has results");
    if constexpr (all_bound<typename Combined<Results...>::used, Bound>) core_.set_results({part_of(results)...});
    return {std::move(core_)};
  }
  /// The replacement as `build(captures...)`, which gives a `Value`, `Values` or a `Result`; none, to decline. It takes
  /// the captures as the function of `when` does.
  template <class Function, detail::matching::AnyCapture... C>
    requires(!detail::matching::Operand<Function>)
  Rule<N> to(Function build, C... /*captures*/) && {
    core_.set_builder(erased<Result, C...>(build), {C::name::text...});
    return {std::move(core_)};
  }

 private:
  using Demand = detail::matching::Demand;

  template <class Answer, class... C, class Function>
  static detail::matching::Callback erased(const Function& function) {
    using namespace detail::matching;
    if constexpr (sizeof...(C) == 0) {
      return callback_of<Answer>(call_on_match<Answer, Captures<N, Bound>, Function>, function);
    } else {
      static_cast<void>(all_bound<Names<typename C::name...>, Bound>);
      return callback_on_captures<Answer, C::name::is_list...>(function);
    }
  }

  detail::matching::RuleCore core_;
};

/// Starts a rule: `rule("name", pattern).when(condition).to(replacement)`. Several patterns are matched together, and
/// replaced together; each must share a capture or a node with those before it. Rules may share a name.
template <class N = Needs<>, class... Used, class... Bound>
auto rule(std::string_view name, const Expression<Used, Bound>&... patterns) {
  using namespace detail::matching;
  using All = Union<Bound..., Names<MatchedName>>;
  static_assert(sizeof...(patterns) > 0, "dimguard: a rule needs a pattern");
  static_cast<void>(all_bound<Union<Used...>, All>);
  return RuleDraft<N, All, sizeof...(patterns)>(name, {part_of(patterns)...});
}

/// A pass that applies its rules, in subgraphs too, until none fires. Earlier rules are tried first. Its needs are the
/// union of theirs.
template <class N>
class Rules {
 public:
  /// The union of the rules' needs.
  using needs = N;

  /// Of these rules.
  template <class... Each>
    requires std::same_as<NeedsUnion<N, Each...>, NeedsUnion<N>>
  explicit Rules(std::string pass_name, Rule<Each>... rules) : name(std::move(pass_name)), rules_({&rules.core...}) {}

  /// The same rules, with the care that other people's models call for. They leave alone nodes of unknown type, and
  /// an exclusive match that reaches into an outer graph. A replacement declines where it would throw `RewriteError`
  /// or `LimitError`, or lacks `rewriting::has_kernels`.
  Rules conservative() const {
    Rules careful = *this;
    careful.conservative_ = true;
    return careful;
  }

  /// Runs the pass.
  void operator()(Rewriter<needs>& rw) const { rules_.apply(rw, conservative_); }

  std::string name;  ///< Of the pass.

 private:
  detail::matching::RuleSet rules_;
  bool conservative_ = false;
};

/// The needs come from the rules.
template <class... Each>
Rules(std::string, Rule<Each>...) -> Rules<NeedsUnion<Each...>>;

}  // namespace dimguard::pattern

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/pattern/impl/driver.ipp"
#include "dimguard/rewrite/pattern/impl/queries.ipp"
#include "dimguard/rewrite/pattern/impl/terms.ipp"
#endif
