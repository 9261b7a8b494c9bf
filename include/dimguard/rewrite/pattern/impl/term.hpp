// The storage of rules, which only the matcher and the driver see.
#pragma once

#include <array>
#include <bitset>

#include "dimguard/rewrite/pattern/queries.hpp"

namespace dimguard::detail::matching {

/// Where values come from: a bit for each operator, one for constants, and one for inputs and omitted values.
using Origins = std::bitset<op_count + 2>;
inline constexpr std::size_t constant_origin = op_count;
inline constexpr std::size_t no_origin = op_count + 1;

struct Term {
  /// An attribute of a call: a fixed one, or one whose value a query or a function gives.
  struct Setting {
    Attribute attribute;
    std::optional<TermPtr> value{};
  };

  Kind kind = Kind::Any;
  std::string_view name{};  ///< of a capture
  std::vector<TermPtr> parts{};
  double number = 0;
  std::size_t index = 0;  ///< of an output
  std::string text{};     ///< for `--explain`: the operators of a call, or what a function asks
  Origins origins{};      ///< it matches no value from elsewhere; set when the term is shared

  // Of a call:
  Origins ops{};
  Trait traits{};          ///< if any, the node must have one of them
  bool is_family = false;  ///< it stands for several operators, or for that of `attributes_of`
  Op op = op::Other;       ///< otherwise; its name is `text`
  std::string domain{};
  std::size_t outputs = 0;  ///< 0 is any number in a pattern, and one in a replacement
  bool has_one_reader = false;
  std::vector<Setting> attributes{};
  std::string_view attributes_of{};  ///< a capture whose producer's attributes a new node starts from

  // Of a query:
  Question question = Question::Integer;
  std::optional<std::int64_t> integer{};

  // Of a function:
  void (*thunk)() = nullptr;
  std::shared_ptr<const void> function{};
  std::vector<std::string_view> captures{};

  template <class Answer>
  Answer run(const Match& match) const {
    return reinterpret_cast<Callback::Thunk<Answer>>(thunk)(function.get(), match, captures.data());
  }
};

struct RuleData {
  std::string name;
  std::vector<TermPtr> roots{};
  std::vector<std::pair<TermPtr, Demand>> conditions{};
  bool exclusive = false;
  std::vector<TermPtr> results{};
  std::optional<TermPtr> builder{};  ///< if there are no `results`
};

/// One way in which a rule's pattern can end.
struct Ending {
  const RuleData* rule;
  const Term* call;
  std::uint64_t operand;  ///< some input of the node comes from one of these origins, taken modulo 64
};

struct RuleIndex {
  std::vector<RuleData> rules;
  std::vector<Ending> endings;  ///< in the order of the rules
  /// The endings in the operator `op` are those of `candidates` from `first[op]` up to `first[op + 1]`.
  std::vector<const Ending*> candidates;
  std::array<std::uint32_t, op_count + 1> first{};
  std::array<bool, op_count> is_last{};  ///< whether there are any
  std::size_t reach = 0;                 ///< the height of the tallest pattern

  std::span<const Ending* const> ending_in(Op op) const {
    return std::span(candidates).subspan(first[op], first[op + 1U] - first[op]);
  }
};

/// The call within any `Named` and `Output` around it; null if there is none.
inline const Term* call_of(const Term& term) {
  if (term.kind == Kind::Named || term.kind == Kind::Output) return call_of(*term.parts[0]);
  return term.kind == Kind::Call ? &term : nullptr;
}

/// The longest chain of operators in it.
inline std::size_t height_of(const Term& term) {
  std::size_t deepest = 0;
  for (const TermPtr& part : term.parts) deepest = std::max(deepest, height_of(*part));
  return deepest + (term.kind == Kind::Call ? 1 : 0);
}

// The answers of queries. There is none where a rank, say, is unknown.
DIMGUARD_INLINE std::optional<Dim> size_answer(const Term& query, const Match& match);
DIMGUARD_INLINE const Shape* shape_answer(const Term& query, const Match& match);
DIMGUARD_INLINE std::optional<Cond> test_answer(const Term& query, const Match& match);
DIMGUARD_INLINE std::optional<Attribute> attribute_answer(const Term::Setting& setting, const Match& match);
/// A query as it was written.
DIMGUARD_INLINE std::string spelling(const Term& query);

}  // namespace dimguard::detail::matching
