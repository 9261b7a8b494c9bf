#pragma once

#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/to_c.hpp"

namespace dimguard {
namespace detail::c_source {

constexpr bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/// Whether the language, its headers or our prelude may have a use for an identifier.
inline bool is_taken(std::string_view name) {
  constexpr std::string_view words =
      " EOF NULL alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
      "co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do "
      "double dynamic_cast else enum errno explicit export extern false float for friend goto i386 if inline int linux "
      "long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
      "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast stderr stdin "
      "stdout struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual "
      "union unix unsigned using virtual void volatile while xor xor_eq ";
  for (const char* ending : {"_t", "_MIN", "_MAX", "_WIDTH"}) {
    if (name.ends_with(ending)) return true;
  }
  return name.starts_with('_') || name.starts_with("dg_") || words.find(concat(' ', name, ' ')) != words.npos;
}

inline std::string expression(Dim dim, const SymbolSpellings& spelling, bool as_truth = false) {
  const Syntax syntax = syntax_of(dim);
  const Dims& x = syntax.operands;
  const auto operand = [&](std::size_t i, bool truth = false) { return expression(x[i], spelling, truth); };
  const auto infix = [&](const char* sign, bool truth = false) {
    return concat('(', operand(0, truth), sign, operand(1, truth), ')');
  };
  const auto call = [&](const char* function) { return concat(function, '(', operand(0), ", ", operand(1), ')'); };
  // C's truth values are `int`s, with which a product could overflow early.
  const auto test = [&](const char* sign, bool truth = false) {
    return concat(as_truth ? "" : "(int64_t)", infix(sign, truth));
  };
  const auto rounds_alike = [&] { return bounds_of(x[0]).min >= 0 && bounds_of(x[1]).min >= 1; };
  // clang-format off
  switch (syntax.kind) {
    case Syntax::Number:
      if (syntax.number == Interval::unbounded_below) return "INT64_MIN";
      return syntax.number < 0 ? concat('(', syntax.number, ')') : concat(syntax.number);
    case Syntax::Name: return spelling ? concat('(', spelling(*syntax.symbol), ')') : c_identifier(syntax.symbol->name);
    case Syntax::Add: return infix(" + ");
    case Syntax::Subtract: return infix(" - ");
    case Syntax::Multiply: return infix(" * ");
    case Syntax::FloorDivide: return rounds_alike() ? infix(" / ") : call("dg_floor_div");
    case Syntax::Remainder: return rounds_alike() ? infix(" % ") : call("dg_mod");
    case Syntax::Min: return call("dg_min");
    case Syntax::Max: return call("dg_max");
    case Syntax::Broadcast: return call("dg_broadcast");
    case Syntax::Select: return concat("(int64_t)(", operand(0, true), " ? ", operand(1), " : ", operand(2), ')');
    case Syntax::Equal: return test(" == ");
    case Syntax::NotEqual: return test(" != ");
    case Syntax::Less: return test(" < ");
    case Syntax::LessEqual: return test(" <= ");
    case Syntax::And: return test(" && ", true);
    default: return test(" || ", true);
  }
  // clang-format on
}

}  // namespace detail::c_source

DIMGUARD_INLINE std::string to_c(Dim dim, const SymbolSpellings& spelling) {
  return detail::c_source::expression(dim, spelling);
}

DIMGUARD_INLINE std::string to_c(Cond cond, const SymbolSpellings& spelling) {
  return detail::c_source::expression(detail::indicator(cond), spelling, true);
}

DIMGUARD_INLINE std::string_view c_prelude() {
  return R"(#ifndef dg_prelude
#define dg_prelude
#include <stdint.h>
static inline int64_t dg_floor_div(int64_t a, int64_t b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}
static inline int64_t dg_mod(int64_t a, int64_t b) {
  return b == 0 ? a : b == -1 ? 0 : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}
static inline int64_t dg_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t dg_max(int64_t a, int64_t b) { return a < b ? b : a; }
static inline int64_t dg_broadcast(int64_t a, int64_t b) { return a == 1 ? b : a; }
#endif
)";
}

DIMGUARD_INLINE std::string c_identifier(std::string_view name) {
  using namespace detail::c_source;
  constexpr std::string_view digits = "0123456789abcdef";
  bool is_plain = !name.empty() && name[0] > '9' && !is_taken(name);
  std::string escaped = "dg_name_";
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    is_plain = is_plain && (is_alphanumeric(letter) || letter == '_');
    if (is_alphanumeric(letter)) {
      escaped += letter;
    } else {
      escaped += {'_', digits[byte / 16U], digits[byte % 16U]};
    }
  }
  return is_plain ? std::string(name) : escaped;
}

}  // namespace dimguard
