// What a rule is at run time. The typed expressions lower to this as they are built, so the matcher and the driver are
// compiled once, however many rules there are.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "dimguard/rewrite/rewriter.hpp"

namespace dimguard::detail::matching {

struct Term;
using TermPtr = std::shared_ptr<const Term>;

struct Binding {
  std::string_view name;
  Value value;
  Values list;  ///< for a `rest` capture
};

/// A match in progress, or a complete one.
struct Match {
  BasicRewriter& rewriter;
  std::vector<Binding> bindings{};
  std::vector<std::pair<const Term*, Node>> nodes{};  ///< the node that each operator of the pattern stands for
  Values roots{};

  /// Null if the name is not bound.
  DIMGUARD_INLINE const Binding* find(std::string_view name) const;
};

/// A question about a match, with its spelling for `--explain`. It has no answer where a rank, say, is unknown.
template <class Answer>
struct Query {
  std::string text;
  std::function<std::optional<Answer>(const Match&)> ask;
};

struct Term {
  enum class Kind : std::uint8_t {
    Any,       ///< binds `name` to a value
    Literal,   ///< likewise, to a constant
    Maybe,     ///< likewise, to a value or an omitted input
    Rest,      ///< binds `name` to any number of inputs
    Absent,    ///< an omitted input
    Number,    ///< a constant of one element
    Call,      ///< the first output of an operator on `parts`
    Output,    ///< output `index` of the call `parts[0]`
    Named,     ///< `parts[0]`, which is also bound to `name`
    Either,    ///< one of `parts`
    Computed,  ///< only in a replacement: whatever `compute` makes
  };
  Kind kind = Kind::Any;
  std::string_view name{};
  std::vector<TermPtr> parts{};
  double number = 0;
  std::size_t index = 0;
  std::function<Value(const Match&)> compute{};

  Op op = op::Other;
  std::string domain{};
  std::string op_type{};
  std::size_t outputs = 0;  ///< 0 is any number in a pattern, and one in a replacement
  std::vector<Query<Attribute>> attributes{};
  std::string_view attributes_of{};  ///< a capture whose producer's attributes a new node starts from
};

struct Condition {
  Query<Cond> test;
  bool guards = false;  ///< answered from the example where there is no proof
};

struct RuleCore {
  std::string name;
  std::vector<TermPtr> roots;
  std::vector<Condition> conditions{};
  bool exclusive = false;
  std::vector<TermPtr> results{};
  std::function<Values(const Match&)> build{};  ///< if there are no `results`; gives none to decline
};

/// Calls `accept` for each way in which the rule's pattern matches at `node`, until one returns true. If `near_miss`
/// is given, it gets the reason why the closest failure failed. `work` counts down the steps that may be taken.
DIMGUARD_INLINE bool for_each_match(const RuleCore& rule, Node node, Match& match, std::size_t& work,
                                    std::string* near_miss, const std::function<bool()>& accept);

/// Applies the rules until none fires, or the cap on work is reached.
DIMGUARD_INLINE void apply_rules(BasicRewriter& rewriter, const std::vector<RuleCore>& rules);

DIMGUARD_INLINE TermPtr make_term(Term term);
/// The longest chain of operators in it.
DIMGUARD_INLINE std::size_t height_of(const Term& term);
/// The call within any `Named` and `Output` around it; null if there is none.
DIMGUARD_INLINE const Term* call_of(const Term& term);
/// A copy of `term` in which `edit` has changed that call. Throws `UsageError` if there is none.
DIMGUARD_INLINE TermPtr edit_call(const TermPtr& term, const std::function<void(Term&)>& edit);

}  // namespace dimguard::detail::matching

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/pattern/impl/driver.ipp"
#include "dimguard/rewrite/pattern/impl/matcher.ipp"
#endif
