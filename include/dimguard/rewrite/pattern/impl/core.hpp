// What a rule is at run time. The typed expressions lower to this as they are built, through calls that are all out of
// line, so the matcher and the driver are compiled once, and a rule compiles to little more than a list of calls.
#pragma once

#include <memory>
#include <optional>

#include "dimguard/rewrite/pattern/result.hpp"
#include "dimguard/rewrite/rewriter.hpp"

namespace dimguard::detail::matching {

struct Term;
struct RuleData;
struct RuleIndex;

/// Shares an immutable part of a pattern, a condition or a replacement.
class TermPtr {
 public:
  DIMGUARD_INLINE explicit TermPtr(Term term);
  DIMGUARD_INLINE TermPtr(const TermPtr& other);
  DIMGUARD_INLINE TermPtr& operator=(const TermPtr& other);
  DIMGUARD_INLINE ~TermPtr();
  const Term& operator*() const { return *term_; }
  const Term* operator->() const { return term_.get(); }

 private:
  std::shared_ptr<const Term> term_;
};

enum class Kind : std::uint8_t {
  Any,       ///< binds its name, if it has one, to a value
  Literal,   ///< likewise, to a constant
  Maybe,     ///< likewise, to a value or an omitted input
  Rest,      ///< likewise, to any number of inputs
  Absent,    ///< an omitted input
  Number,    ///< a constant of one element
  Filled,    ///< a constant all of whose elements are one number
  Call,      ///< the first output of an operator on its parts
  Output,    ///< another output of the call that is its part
  Named,     ///< its part, which is also bound to its name
  Either,    ///< one of its parts
  Computed,  ///< whatever a function gives
  Sizes,     ///< in a replacement: a value that computes the size or the shape that is its part
  Query,     ///< an integer, a shape or a condition: see `Question`
};

/// A term, or what it takes to make a leaf. It has no destructor, so passing one costs no code for unwinding.
struct Part {
  Kind kind = Kind::Absent;
  std::string_view name{};
  double number = 0;
  const TermPtr* term = nullptr;
};
using Parts = std::initializer_list<Part>;

/// What a capture stands for: a value, or `count` inputs of `reader` from `first` on.
struct Binding {
  std::string_view name;
  Value value{};
  Node reader{};
  std::size_t first = 0;
  std::size_t count = 0;

  DIMGUARD_INLINE Values list() const;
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

/// A function of a match, without its type. `call` is a `Thunk`; the term that is made of this owns `function`.
struct Callback {
  template <class Answer>
  using Thunk = Answer (*)(const void* function, const Match& match, const std::string_view* captures);
  void (*call)();
  const void* function;
  void (*destroy)(const void* function);
};
using CaptureNames = std::initializer_list<std::string_view>;

DIMGUARD_INLINE TermPtr term_of(const Part& part);
DIMGUARD_INLINE TermPtr either_term(Parts arms);
DIMGUARD_INLINE TermPtr named_term(const TermPtr& term, std::string_view name);
DIMGUARD_INLINE TermPtr output_term(const TermPtr& term, std::size_t index);
DIMGUARD_INLINE TermPtr sizes_term(const TermPtr& query);
DIMGUARD_INLINE TermPtr computed_term(Callback callback, CaptureNames captures, std::string_view text = {});
DIMGUARD_INLINE TermPtr call_term(Op op, Parts inputs);
DIMGUARD_INLINE TermPtr call_term(const std::string& domain, const std::string& op_type, Parts inputs);
/// `family` is a call without inputs, from one of the four below.
DIMGUARD_INLINE TermPtr call_term(const TermPtr& family, Parts inputs);
DIMGUARD_INLINE TermPtr family_of(std::initializer_list<Op> ops);
DIMGUARD_INLINE TermPtr family_having(Trait traits);
DIMGUARD_INLINE TermPtr family_of_all();
DIMGUARD_INLINE TermPtr family_like(std::string_view capture);

// Copies of `term` in which the call is changed. They throw `UsageError` if it is none.
DIMGUARD_INLINE TermPtr with_attribute(const TermPtr& term, const Attribute& attribute);
DIMGUARD_INLINE TermPtr with_attribute(const TermPtr& term, std::string_view name, const TermPtr& value);
DIMGUARD_INLINE TermPtr with_attributes_of(const TermPtr& term, std::string_view capture);
DIMGUARD_INLINE TermPtr with_outputs(const TermPtr& term, std::size_t count);
DIMGUARD_INLINE TermPtr with_one_reader(const TermPtr& term);

/// How a condition is settled.
enum class Demand : std::uint8_t { Proven, Refuted, Guarded };

/// A rule, complete or not.
class RuleCore {
 public:
  DIMGUARD_INLINE RuleCore(std::string_view name, Parts roots);
  DIMGUARD_INLINE RuleCore(const RuleCore& other);
  DIMGUARD_INLINE RuleCore(RuleCore&& other) noexcept;
  DIMGUARD_INLINE RuleCore& operator=(RuleCore other) noexcept;
  DIMGUARD_INLINE ~RuleCore();

  DIMGUARD_INLINE void add_condition(const TermPtr& test, Demand demand);
  DIMGUARD_INLINE void make_exclusive();
  DIMGUARD_INLINE void set_results(Parts results);
  DIMGUARD_INLINE void set_builder(Callback callback, CaptureNames captures);

 private:
  friend class RuleSet;
  std::unique_ptr<RuleData> data_;
};

/// Rules by the operators in which their patterns can end. Immutable, so threads can share it.
class RuleSet {
 public:
  /// Takes the rules over.
  DIMGUARD_INLINE explicit RuleSet(std::initializer_list<RuleCore*> rules);
  /// Applies the rules until none fires, or the cap on work is reached.
  DIMGUARD_INLINE void apply(BasicRewriter& rewriter, bool conservative) const;

 private:
  std::shared_ptr<const RuleIndex> index_;
};

}  // namespace dimguard::detail::matching
