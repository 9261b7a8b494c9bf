// Storage, names, interning and the order of nodes.
#pragma once

#include <algorithm>
#include <new>

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/dim.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail::algebra {

DIMGUARD_INLINE Table::Table() : nodes(64), names(16), results(new Result[result_count]) {}

DIMGUARD_INLINE Table::~Table() {
  for (Symbol* symbol : symbols) symbol->~Symbol();
  while (block_ != nullptr) {
    Block* previous = block_->previous;
    ::operator delete(block_);
    block_ = previous;
  }
}

DIMGUARD_INLINE void* Table::allocate(std::size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  if (bytes > room_) {
    const std::size_t room = std::max<std::size_t>(bytes, 16'000);
    void* memory = ::operator new(8 + room);
    block_ = new (memory) Block{block_};
    free_ = static_cast<char*>(memory) + 8;
    room_ = room;
  }
  room_ -= bytes;
  free_ += bytes;
  return free_ - bytes;
}

template <class Item>
std::span<const Item> keep(Table& table, std::span<const Item> items) {
  auto* copy = static_cast<Item*>(table.allocate(items.size_bytes()));
  for (std::size_t i = 0; i < items.size(); ++i) new (copy + i) Item(items[i]);
  return {copy, items.size()};
}

DIMGUARD_INLINE Table::Name& Table::name_slot(std::string_view text) {
  for (std::size_t i = std::hash<std::string_view>{}(text);; ++i) {
    Name& slot = names[i & (names.size() - 1)];
    if (slot.text.data() == nullptr || slot.text == text) return slot;
  }
}

DIMGUARD_INLINE Table::Name& Table::add_name(std::string_view text) {
  if (2 * name_count >= names.size()) {
    std::vector<Name> old(2 * names.size());
    old.swap(names);
    for (const Name& name : old) {
      if (name.text.data() != nullptr) name_slot(name.text) = name;
    }
  }
  Name& slot = name_slot(text);
  if (slot.text.data() == nullptr) {
    auto* copy = static_cast<char*>(allocate(text.size() + 1));
    slot.text = {copy, text.copy(copy, text.size())};
    ++name_count;
  }
  return slot;
}

inline Expr* keep_node(Table& table, const Expr& draft) {
  auto* node = new (table.allocate(sizeof(Expr))) Expr(draft);
  node->owner = &table;
  node->dim = DimAccess::make(node, 0);
  node->as_term = {node, 1};
  node->operands = keep(table, draft.operands);
  node->terms = draft.kind == Kind::Sum ? keep(table, draft.terms) : std::span<const Term>(&node->as_term, 1);
  return node;
}

DIMGUARD_INLINE Dim Table::add_symbol(std::string_view name, SymbolKind kind, Interval bounds) {
  const auto index = static_cast<std::uint32_t>(symbols.size());
  auto* symbol = new (allocate(sizeof(Symbol))) Symbol{std::string(name), kind, bounds, index, {}};
  symbols.push_back(symbol);
  add_name(name).symbol = symbol;
  Expr draft;
  draft.kind = Kind::Symbol;
  draft.exact = kind == SymbolKind::Input;
  draft.modest = bounds.min >= 0 && bounds.min < modest_limit;
  draft.symbol_end = index + 1;
  draft.hash = mix(1, index);
  draft.symbol_mask = std::uint64_t{1} << (index % 64);
  // Empty bounds describe code that never runs, about which anything is true.
  draft.range = intersection({}, {bounds.min, std::max(bounds.min, bounds.max)});
  draft.symbol = symbol;
  symbol->dim = keep_node(*this, draft)->dim;
  return symbol->dim;
}

DIMGUARD_INLINE Dim Table::add_fresh_symbol(std::string_view stem, SymbolKind kind, Interval bounds) {
  // The stem's counter lives under a key that is no use as a name.
  const std::string key = std::string(stem) + '\0';
  for (;;) {
    const std::string name = std::string(stem) + std::to_string(add_name(key).next_number++);
    if (name_slot(name).text.data() == nullptr) return add_symbol(name, kind, bounds);
  }
}

DIMGUARD_INLINE Dim Table::give_up(Range range) {
  ++given_up;
  const Dim unknown = add_fresh_symbol("given_up", SymbolKind::Unknown, {range.min, range.max});
  auto* node = const_cast<Expr*>(expr_of(unknown));
  node->modest = false;  // it may stand for an overflow
  node->given_up = true;
  return unknown;
}

DIMGUARD_INLINE Dim Table::announce(Dim result) {
  if (quiet_ > 0 || !on_give_up || is_number(result) || !expr_of(result)->given_up) return result;
  Dims found;
  collect_symbols(result, found);
  const std::uint32_t first = announced_end_;
  for (const Dim symbol : found) {
    const Expr& node = *expr_of(symbol);
    if (!node.given_up || node.symbol->index < first) continue;
    announced_end_ = std::max(announced_end_, node.symbol_end);
    on_give_up(concat("a formula has more than ", limits::formula_size, " parts or ", limits::nesting,
                      " levels, or a number past 64 bits; the unknown ", node.symbol->name, " stands for it"));
  }
  return result;
}

DIMGUARD_INLINE bool Table::is_before(Dim a, Dim b) { return precedes(a, b); }

/// Fills in what a node inherits from one operand, or from one term.
inline void absorb(Expr& node, const Expr* part, std::int64_t number) {
  node.modest = node.modest && is_small(number);
  if (part == nullptr) return;
  if (part->owner != node.owner) raise<UsageError>("a formula mixes sizes of different programs");
  node.exact = node.exact && part->exact;
  node.modest = node.modest && part->modest;
  node.divides = node.divides || part->divides;
  node.given_up = node.given_up || part->given_up;
  node.choices = static_cast<std::uint8_t>(std::min(node.choices + part->choices, 2));
  node.depth = std::max(node.depth, part->depth);
  node.symbol_end = std::max(node.symbol_end, part->symbol_end);
  node.symbol_mask |= part->symbol_mask;
}

inline bool is_spelled(const Expr& node, Kind kind, std::span<const Dim> operands, std::span<const Term> terms) {
  if (node.kind != kind || node.operands.size() != operands.size()) return false;
  if (kind == Kind::Sum && node.terms.size() != terms.size()) return false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!identical(node.operands[i], operands[i])) return false;
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (node.terms[i].monomial != terms[i].monomial || node.terms[i].coefficient != terms[i].coefficient) return false;
  }
  return true;
}

inline void enter_node(std::vector<const Expr*>& nodes, const Expr* node) {
  std::size_t i = node->hash;
  while (nodes[i & (nodes.size() - 1)] != nullptr) ++i;
  nodes[i & (nodes.size() - 1)] = node;
}

DIMGUARD_INLINE Dim intern(Kind kind, std::span<const Dim> operands, std::span<const Term> terms) {
  const Expr* member = terms.empty() ? nullptr : terms[0].monomial;
  for (const Dim operand : operands) member = is_number(operand) ? member : expr_of(operand);
  if (member == nullptr) raise<UsageError>("a formula needs a symbol");
  Table& table = table_of(*member);
  std::uint32_t hash = static_cast<std::uint32_t>(kind) + 1;
  for (const Dim operand : operands) hash = mix(hash, expr_of(operand), offset_of(operand));
  for (const Term term : terms) hash = mix(hash, term.monomial, term.coefficient);
  for (std::size_t i = hash; const Expr* node = table.nodes[i & (table.nodes.size() - 1)]; ++i) {
    if (node->hash == hash && is_spelled(*node, kind, operands, terms)) return node->dim;
  }

  Expr draft;
  draft.kind = kind;
  draft.exact = draft.modest = true;
  draft.hash = hash;
  draft.owner = &table;
  draft.choices = kind >= Kind::Min && kind <= Kind::Select ? 1 : 0;
  draft.operands = operands;
  draft.terms = terms;
  std::size_t size = is_comparison(kind) ? 2 : kind == Kind::Select ? 1 : operands.size() + terms.size() - 1;
  for (const Dim operand : operands) {
    absorb(draft, expr_of(operand), offset_of(operand));
    size += size_of(operand);
  }
  for (const Term term : terms) {
    absorb(draft, term.monomial, term.coefficient);
    size += term.monomial->size + (magnitude(term.coefficient) == 1 ? 0 : 2);
  }
  if (kind < Kind::Product) ++draft.depth;
  if (kind == Kind::FloorDiv || kind == Kind::Mod) draft.divides = draft.divides || !is_number(operands[1]);
  draft.range = derive_range(draft, nullptr);
  if (draft.range.is_point()) return draft.range.residue;
  if (size > limits::formula_size || draft.depth > limits::nesting) {
    const Dim unknown = table.give_up(draft.range);
    return is_condition(kind) ? as_dim(unknown == 1) : unknown;
  }
  draft.size = static_cast<std::uint32_t>(size);

  if (2 * ++table.node_count > table.nodes.size()) {
    std::vector<const Expr*> larger(2 * table.nodes.size());
    for (const Expr* node : table.nodes) {
      if (node != nullptr) enter_node(larger, node);
    }
    table.nodes.swap(larger);
  }
  const Expr* node = keep_node(table, draft);
  enter_node(table.nodes, node);
  return node->dim;
}

template <class Number>
int three_way(Number a, Number b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

DIMGUARD_INLINE int order(const Expr* a, const Expr* b) {
  if (a == b) return 0;
  if (a == nullptr || b == nullptr) return a == nullptr ? 1 : -1;
  if (a->kind == Kind::Sum || b->kind == Kind::Sum) {
    if (a->terms.size() != b->terms.size()) return three_way(a->terms.size(), b->terms.size());
    for (std::size_t i = 0; i < a->terms.size(); ++i) {
      if (const int sign = order(a->terms[i].monomial, b->terms[i].monomial); sign != 0) return sign;
      if (const int sign = three_way(b->terms[i].coefficient, a->terms[i].coefficient); sign != 0) return sign;
    }
    return 0;
  }
  if (a->factors().size() != b->factors().size()) return three_way(b->factors().size(), a->factors().size());
  if (a->kind != b->kind) return three_way(a->kind, b->kind);
  if (a->kind == Kind::Symbol) {
    if (a->owner != b->owner) raise<UsageError>("a formula mixes sizes of different programs");
    return a->exact != b->exact ? three_way(b->exact, a->exact) : a->symbol->name.compare(b->symbol->name);
  }
  if (a->operands.size() != b->operands.size()) return three_way(a->operands.size(), b->operands.size());
  for (std::size_t i = 0; i < a->operands.size(); ++i) {
    if (const int sign = order(expr_of(a->operands[i]), expr_of(b->operands[i])); sign != 0) return sign;
    if (const int sign = three_way(offset_of(a->operands[i]), offset_of(b->operands[i])); sign != 0) return sign;
  }
  return 0;
}

DIMGUARD_INLINE bool precedes(Dim a, Dim b) {
  const int sign = order(expr_of(a), expr_of(b));
  return sign != 0 ? sign < 0 : offset_of(a) < offset_of(b);
}

// Insertion sort: the lists are short or nearly sorted, and std::sort is slow to compile.
DIMGUARD_INLINE void sort_operands(Dims& operands) {
  for (std::size_t i = 1; i < operands.size(); ++i) {
    for (std::size_t j = i; j > 0 && precedes(operands[j], operands[j - 1]); --j)
      std::swap(operands[j], operands[j - 1]);
  }
}

DIMGUARD_INLINE bool contains(const Expr& whole, const Expr& part) {
  if (&whole == &part) return true;
  if (whole.size < part.size || (whole.symbol_mask & part.symbol_mask) != part.symbol_mask) return false;
  for (const Dim operand : whole.operands) {
    if (!is_number(operand) && contains(*expr_of(operand), part)) return true;
  }
  for (const Term term : whole.terms) {
    if (term.monomial != &whole && contains(*term.monomial, part)) return true;
  }
  return false;
}

DIMGUARD_INLINE void collect_symbols(Dim dim, Dims& found, std::size_t limit) {
  const Expr* expr = expr_of(dim);
  if (expr == nullptr || found.size() >= limit) return;
  if (expr->kind == Kind::Symbol) {
    for (const Dim known : found) {
      if (expr_of(known) == expr) return;
    }
    found.push_back(expr->dim);
  } else if (expr->kind == Kind::Sum) {
    for (const Term term : expr->terms) collect_symbols(term.monomial->dim, found, limit);
  } else {
    for (const Dim operand : expr->operands) collect_symbols(operand, found, limit);
  }
}

DIMGUARD_INLINE std::size_t result_slot(Operation operation, Dim a, Dim b, Dim c) {
  auto hash = static_cast<std::uint32_t>(operation);
  for (const Dim operand : {a, b, c}) hash = mix(hash, expr_of(operand), offset_of(operand));
  return hash % Table::result_count;
}

inline Dim compute(Operation operation, Dim a, Dim b, Dim c) {
  const Dim pair[] = {a, b};
  switch (operation) {
    case Operation::Add:
      return make_sum(Poly(a).add(b));
    case Operation::Subtract:
      return make_sum(Poly(a).add(b, -1));
    case Operation::Multiply:
      return make_product(a, b);
    case Operation::FloorDiv:
      return make_quotient(a, b);
    case Operation::Mod:
      return make_remainder(a, b);
    case Operation::Min:
      return extremum(Kind::Min, pair);
    case Operation::Max:
      return extremum(Kind::Max, pair);
    case Operation::Broadcast:
      return make_broadcast(a, b);
    case Operation::Broadcastable:
      return as_dim(a == b || a == 1 || b == 1);
    case Operation::Select:
      return make_select(a, b, c);
    case Operation::Equal:
      return as_dim(compare(Kind::Equal, Poly(a).add(b, -1)));
    case Operation::LessEqual:
      return as_dim(compare(Kind::NonNegative, Poly(b).add(a, -1)));
    case Operation::And:
      return as_dim(junction(Kind::And, pair));
    case Operation::Or:
      return as_dim(junction(Kind::Or, pair));
    default:
      return make_opposite(a);
  }
}

DIMGUARD_INLINE Dim Table::apply(Operation operation, Dim a, Dim b, Dim c) {
  Result& slot = results[result_slot(operation, a, b, c)];
  if (slot.operation == operation && identical(slot.a, a) && identical(slot.b, b) && identical(slot.c, c)) {
    return slot.value;
  }
  const std::uint64_t given_up_before = given_up;
  for (Dim* operand : {&a, &b, &c}) {
    if (!is_undecidable(*operand)) continue;
    ++given_up;
    *operand = as_dim(add_fresh_symbol("unknown", SymbolKind::Unknown, {0, 1}) == 1) + offset_of(*operand);
  }
  Dim value;
  {
    const Quiet quiet(*this);
    value = compute(operation, a, b, c);
  }
  if (given_up != given_up_before) return announce(value);
  slot = {operation, a, b, c, value};
  return value;
}

DIMGUARD_INLINE Dim construct(Kind kind, std::span<const Dim> operands) {
  switch (kind) {
    case Kind::FloorDiv:
      return floor_div(operands[0], operands[1]);
    case Kind::Mod:
      return operands[0] % operands[1];
    case Kind::Min:
    case Kind::Max:
      return extremum(kind, operands);
    case Kind::Broadcast:
      return first_not_one(operands);
    case Kind::Select:
      return select(as_cond(operands[0]), operands[1], operands[2]);
    case Kind::Equal:
      return as_dim(operands[0] == 0);
    case Kind::NotEqual:
      return as_dim(operands[0] != 0);
    case Kind::NonNegative:
      return as_dim(operands[0] >= 0);
    case Kind::And:
    case Kind::Or:
      return as_dim(junction(kind, operands));
    default: {
      Dim result = 1;
      for (const Dim operand : operands) result *= operand;
      return result;
    }
  }
}

}  // namespace dimguard::detail::algebra
