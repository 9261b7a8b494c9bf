#pragma once

#include "dimguard/rewrite/pattern/impl/term.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::matching {

inline Term&& with_origins(Term&& term) {
  term.origins.reset();
  switch (term.kind) {
    case Kind::Literal:
    case Kind::Number:
    case Kind::Filled:
      term.origins.set(constant_origin);
      break;
    case Kind::Named:
    case Kind::Output:
    case Kind::Either:
      for (const TermPtr& part : term.parts) term.origins |= part->origins;
      break;
    case Kind::Call:
      term.origins = term.ops;
      break;
    default:
      term.origins.set();
  }
  return std::move(term);
}

DIMGUARD_INLINE TermPtr::TermPtr(Term term) : term_(std::make_shared<Term>(with_origins(std::move(term)))) {}
DIMGUARD_INLINE TermPtr::TermPtr(const TermPtr& other) = default;
DIMGUARD_INLINE TermPtr& TermPtr::operator=(const TermPtr& other) = default;
DIMGUARD_INLINE TermPtr::~TermPtr() = default;

DIMGUARD_INLINE Values Binding::list() const {
  Values values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = reader.input(first + i);
  return values;
}

DIMGUARD_INLINE const Binding* Match::find(std::string_view name) const {
  for (const Binding& binding : bindings) {
    // Names are short, and equal ones mostly share their storage, so a call of memcmp would be most of the cost.
    if (binding.name.size() != name.size() || binding.name[0] != name[0]) continue;
    if (binding.name.data() == name.data() || binding.name == name) return &binding;
  }
  return nullptr;
}

DIMGUARD_INLINE TermPtr term_of(const Part& part) {
  return part.term != nullptr ? *part.term : TermPtr({.kind = part.kind, .name = part.name, .number = part.number});
}

inline std::vector<TermPtr> terms_of(Parts parts) {
  std::vector<TermPtr> terms;
  terms.reserve(parts.size());
  for (const Part& part : parts) terms.push_back(term_of(part));
  return terms;
}

DIMGUARD_INLINE TermPtr either_term(Parts arms) { return TermPtr({.kind = Kind::Either, .parts = terms_of(arms)}); }
DIMGUARD_INLINE TermPtr named_term(const TermPtr& term, std::string_view name) {
  return TermPtr({.kind = Kind::Named, .name = name, .parts = {term}});
}
DIMGUARD_INLINE TermPtr output_term(const TermPtr& term, std::size_t index) {
  return TermPtr({.kind = Kind::Output, .parts = {term}, .index = index});
}
DIMGUARD_INLINE TermPtr sizes_term(const TermPtr& query) { return TermPtr({.kind = Kind::Sizes, .parts = {query}}); }

DIMGUARD_INLINE TermPtr computed_term(Callback callback, CaptureNames captures, std::string_view text) {
  std::shared_ptr<const void> function(callback.function, callback.destroy);
  return TermPtr({.kind = Kind::Computed,
                  .text = std::string(text),
                  .thunk = callback.call,
                  .function = std::move(function),
                  .captures = captures});
}

DIMGUARD_INLINE TermPtr call_term(Op op, Parts inputs) {
  Term call{.kind = Kind::Call, .parts = terms_of(inputs), .text = std::string(op_infos[op].name), .op = op};
  call.ops.set(op);
  return TermPtr(std::move(call));
}

DIMGUARD_INLINE TermPtr call_term(const std::string& domain, const std::string& op_type, Parts inputs) {
  Term call{.kind = Kind::Call, .parts = terms_of(inputs), .text = op_type, .domain = domain};
  call.ops.set(op::Other);
  return TermPtr(std::move(call));
}

DIMGUARD_INLINE TermPtr call_term(const TermPtr& family, Parts inputs) {
  Term call = *family;
  call.parts = terms_of(inputs);
  return TermPtr(std::move(call));
}

DIMGUARD_INLINE TermPtr family_of(std::initializer_list<Op> ops) {
  Term family{.kind = Kind::Call, .is_family = true};
  for (const Op op : ops) {
    family.ops.set(op);
    family.text.append(family.text.empty() ? "" : " or ").append(op_infos[op].name);
  }
  return TermPtr(std::move(family));
}

DIMGUARD_INLINE TermPtr family_having(Trait traits) {
  Term family{.kind = Kind::Call, .text = "an operator with the pattern's trait", .traits = traits, .is_family = true};
  family.ops.set(op::Other);  // a user's operator may have it
  for (std::size_t code = 1; code < op_count; ++code) family.ops[code] = has_trait(static_cast<Op>(code), traits);
  return TermPtr(std::move(family));
}

DIMGUARD_INLINE TermPtr family_of_all() {
  const Origins all = Origins().set().reset(constant_origin).reset(no_origin);
  return TermPtr({.kind = Kind::Call, .text = "an operator", .ops = all, .is_family = true});
}

DIMGUARD_INLINE TermPtr family_like(std::string_view capture) {
  return TermPtr({.kind = Kind::Call, .is_family = true, .attributes_of = capture});
}

/// A copy of `term` in which `call` stands for its call.
inline TermPtr around_call(const Term& term, Term call) {
  if (term.kind == Kind::Call) return TermPtr(std::move(call));
  Term copy = term;
  copy.parts[0] = around_call(*term.parts[0], std::move(call));
  return TermPtr(std::move(copy));
}

inline Term copy_of_call(const TermPtr& term) {
  const Term* call = call_of(*term);
  if (call == nullptr) throw UsageError("only an operator in a pattern has attributes, outputs and readers");
  return *call;
}

DIMGUARD_INLINE TermPtr with_attribute(const TermPtr& term, const Attribute& attribute) {
  Term call = copy_of_call(term);
  call.attributes.push_back({attribute});
  return around_call(*term, std::move(call));
}

DIMGUARD_INLINE TermPtr with_attribute(const TermPtr& term, std::string_view name, const TermPtr& value) {
  Term call = copy_of_call(term);
  call.attributes.push_back({Attribute(std::string(name), 0), value});
  return around_call(*term, std::move(call));
}

DIMGUARD_INLINE TermPtr with_attributes_of(const TermPtr& term, std::string_view capture) {
  Term call = copy_of_call(term);
  call.attributes_of = capture;
  return around_call(*term, std::move(call));
}

DIMGUARD_INLINE TermPtr with_outputs(const TermPtr& term, std::size_t count) {
  Term call = copy_of_call(term);
  call.outputs = count;
  return around_call(*term, std::move(call));
}

DIMGUARD_INLINE TermPtr with_one_reader(const TermPtr& term) {
  Term call = copy_of_call(term);
  call.has_one_reader = true;
  return around_call(*term, std::move(call));
}

DIMGUARD_INLINE RuleCore::RuleCore(std::string_view name, Parts roots)
    : data_(new RuleData{std::string(name), terms_of(roots)}) {}
DIMGUARD_INLINE RuleCore::RuleCore(const RuleCore& other) : data_(new RuleData(*other.data_)) {}
DIMGUARD_INLINE RuleCore::RuleCore(RuleCore&& other) noexcept = default;
DIMGUARD_INLINE RuleCore& RuleCore::operator=(RuleCore other) noexcept {
  data_.swap(other.data_);
  return *this;
}
DIMGUARD_INLINE RuleCore::~RuleCore() = default;

DIMGUARD_INLINE void RuleCore::add_condition(const TermPtr& test, Demand demand) {
  data_->conditions.emplace_back(test, demand);
}
DIMGUARD_INLINE void RuleCore::make_exclusive() { data_->exclusive = true; }
DIMGUARD_INLINE void RuleCore::set_results(Parts results) { data_->results = terms_of(results); }
DIMGUARD_INLINE void RuleCore::set_builder(Callback callback, CaptureNames captures) {
  data_->builder = computed_term(callback, captures);
}

inline void add_endings(const RuleData& rule, const Term& root, std::vector<Ending>& endings) {
  if (root.kind != Kind::Call) {
    if (root.parts.empty()) throw UsageError(concat("rule ", rule.name, ": a pattern must end in an operator"));
    for (const TermPtr& part : root.parts) add_endings(rule, *part, endings);
    return;
  }
  Origins narrowest = Origins().set();
  for (const TermPtr& part : root.parts) {
    if (part->origins.count() < narrowest.count()) narrowest = part->origins;
  }
  std::uint64_t folded = 0;
  for (; narrowest.any(); narrowest >>= 64) folded |= (narrowest & Origins(UINT64_MAX)).to_ullong();
  endings.push_back({&rule, &root, folded});
}

DIMGUARD_INLINE RuleSet::RuleSet(std::initializer_list<RuleCore*> rules) {
  const auto index = std::make_shared<RuleIndex>();
  index->rules.reserve(rules.size());
  for (RuleCore* core : rules) {
    const RuleData& rule = index->rules.emplace_back(std::move(*core->data_));
    add_endings(rule, *rule.roots[0], index->endings);
    for (const TermPtr& root : rule.roots) index->reach = std::max(index->reach, height_of(*root));
  }
  Origins last_operators;
  for (const Ending& ending : index->endings) last_operators |= ending.call->ops;
  for (std::size_t code = 0; code < op_count; ++code) {
    for (std::size_t i = 0; last_operators[code] && i < index->endings.size(); ++i) {
      if (index->endings[i].call->ops[code]) index->candidates.push_back(&index->endings[i]);
    }
    index->is_last[code] = last_operators[code];
    index->first[code + 1] = static_cast<std::uint32_t>(index->candidates.size());
  }
  index_ = index;
}

}  // namespace dimguard::detail::matching
