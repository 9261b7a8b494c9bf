// Rules, and the pass that a set of them makes.
#pragma once

#include <boost/hana/at_key.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/type.hpp>

#include "dimguard/rewrite/pattern/expressions.hpp"

namespace dimguard::pattern {

/// What a condition or a replacement that is written as a lambda is given.
template <class N, class Bound>
class Captures;

template <class N, class... Bound>
class Captures<N, detail::matching::Names<Bound...>> {
 public:
  explicit Captures(const detail::matching::Match& match)
      : map_(boost::hana::make_map(boost::hana::make_pair(boost::hana::type_c<Bound>, match.find(Bound::text))...)),
        rewriter_(detail::RewriterAccess::make<N>(detail::context_of(match.rewriter))) {}

  /// The `Value` that `capture` is bound to, or the `Values` for a `rest`.
  template <class C>
  auto operator[](C /*capture*/) const {
    using Name = typename C::name;
    if constexpr (!detail::matching::BindingCheck<Name, detail::matching::Names<Bound...>>::value) {
      return std::conditional_t<Name::is_list, Values, Value>();
    } else if constexpr (Name::is_list) {
      return map_[boost::hana::type_c<Name>]->list;
    } else {
      return map_[boost::hana::type_c<Name>]->value;
    }
  }
  /// It offers the rule's needs, not those of the whole set.
  Rewriter<N>& rewriter() const { return rewriter_; }

 private:
  boost::hana::map<
      boost::hana::pair<std::remove_const_t<decltype(boost::hana::type_c<Bound>)>, const detail::matching::Binding*>...>
      map_;
  mutable Rewriter<N> rewriter_;
};

/// A complete rule with the needs `N`. It keeps no state.
template <class N>
struct Rule {
  using needs = N;
  detail::matching::RuleCore core;
};

/// A rule that has a pattern with `Roots` results, and waits for its conditions and its replacement.
template <class N, class Bound, std::size_t Roots>
class RuleDraft {
 public:
  explicit RuleDraft(detail::matching::RuleCore core) : core_(std::move(core)) {}

  /// Fires only where `test` is proven.
  template <class Used>
  RuleDraft when(Test<Used> test) && {
    if constexpr (detail::matching::all_bound<Used, Bound>) core_.conditions.push_back({std::move(test.query)});
    return std::move(*this);
  }
  /// Fires where `test` is proven, or holds at the example.
  template <class Used>
  RuleDraft when(Guarded<Used> test) && {
    static_assert(detail::reads_examples<N>,
                  "dimguard: this condition guards on the example sizes, which is beyond the rule's needs; write "
                  "rule<Needs<Examples>>(...), or drop guard() so that the condition must be proven");
    if constexpr (detail::matching::all_bound<Used, Bound>) core_.conditions.push_back({std::move(test.query), true});
    return std::move(*this);
  }
  /// Fires only where `test(captures)` is true, or is a `Cond` that is proven. `text` says what it asks.
  template <class Lambda>
  RuleDraft when(std::string text, Lambda test) && {
    core_.conditions.push_back({{std::move(text), [test](const detail::matching::Match& match) {
                                   return std::optional<Cond>(Cond(test(Captures<N, Bound>(match))));
                                 }}});
    return std::move(*this);
  }
  /// Fires only if nothing else reads the values inside the match, so that all its nodes go.
  RuleDraft exclusive() && {
    core_.exclusive = true;
    return std::move(*this);
  }

  /// The replacement: one expression for each result of the pattern.
  template <detail::matching::Operand... Results>
  Rule<N> to(const Results&... results) && {
    using namespace detail::matching;
    static_assert(sizeof...(Results) == Roots,
                  "dimguard: a rule must give as many replacements as its pattern has results");
    if constexpr (all_bound<typename Combined<Results...>::used, Bound>) core_.results = {lower(results).term...};
    return {std::move(core_)};
  }
  /// The replacement as `build(captures)`, which gives a `Value` or `Values`; none, to decline.
  template <class Lambda>
    requires(!detail::matching::Operand<Lambda>)
  Rule<N> to(Lambda build) && {
    core_.build = [build](const detail::matching::Match& match) { return Values{build(Captures<N, Bound>(match))}; };
    return {std::move(core_)};
  }

 private:
  detail::matching::RuleCore core_;
};

/// Starts a rule: `rule("name", pattern).when(condition).to(replacement)`. Several patterns are matched together, and
/// replaced together; each must share a capture or a node with those before it.
template <class N = Needs<>, class... Used, class... Bound>
auto rule(std::string name, const Expression<Used, Bound>&... patterns) {
  using namespace detail::matching;
  static_assert(sizeof...(patterns) > 0, "dimguard: a rule needs a pattern");
  RuleCore core{std::move(name), {}};
  if constexpr (all_bound<Union<Used...>, Union<Bound...>>) core.roots = {patterns.term...};
  return RuleDraft<N, Union<Bound...>, sizeof...(patterns)>(std::move(core));
}

/// A pass that applies its rules, in subgraphs too, until none fires. Earlier rules are tried first. Its needs are the
/// union of theirs.
template <class N>
class Rules {
 public:
  using needs = N;

  template <class... Each>
    requires std::same_as<NeedsUnion<N, Each...>, NeedsUnion<N>>
  explicit Rules(std::string pass_name, Rule<Each>... rules) : name(std::move(pass_name)) {
    (rules_.push_back(std::move(rules.core)), ...);
  }
  void operator()(Rewriter<needs>& rw) const { detail::matching::apply_rules(rw, rules_); }

  std::string name;

 private:
  std::vector<detail::matching::RuleCore> rules_;
};

template <class... Each>
Rules(std::string, Rule<Each>...) -> Rules<NeedsUnion<Each...>>;

}  // namespace dimguard::pattern
