// Reads formulas, with Python's grammar and the function names of ours and of SymPy.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/algebra.hpp"

namespace dimguard::detail {
namespace algebra {

class FormulaParser final : OverflowTrap {
 public:
  FormulaParser(SymbolTable& symbols, std::string_view text, NewNames names)
      : symbols_(symbols), text_(text), names_(names) {}

  Dim parse() {
    const Dim result = whole(disjunction());
    if (peek() != '\0' || at_ < text_.size()) fail("expected an operator or the end");
    return symbols_.table().announce(result);
  }

 private:
  Dim on_overflow() override { fail(message); }

  /// A fraction, because of `floor(n/2 + 1/2)`. A condition is 0 or 1.
  struct Value {
    Dim top;
    Dim bottom = 1;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    raise<UsageError>(concat("in the formula ", quote(text_), " at column ", at_ + 1, ": ", cause));
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
  }
  char at(std::size_t index) const { return index < text_.size() ? text_[index] : '\0'; }

  char peek() {
    while (at(at_) == ' ' || at(at_) == '\t') ++at_;
    return at(at_);
  }

  bool accept(std::string_view token) {
    peek();
    if (text_.substr(at_, token.size()) != token) return false;
    const char next = at(at_ + token.size());
    if (is_letter(token[0]) && (is_letter(next) || is_digit(next))) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(concat("expected '", token, '\''));
  }

  Dim whole(Value value) const {
    if (value.bottom.is(1)) return value.top;
    if (!(value.top % value.bottom).is(0)) fail("'/' may leave a fraction; write '//'");
    return floor_div(value.top, value.bottom);
  }
  Cond truth(Value value) const { return whole(value) != 0; }

  Value disjunction() {
    Value value = conjunction();
    while (accept("or")) value = {as_dim(truth(value) || truth(conjunction()))};
    return value;
  }

  Value conjunction() {
    Value value = negation();
    while (accept("and")) value = {as_dim(truth(value) && truth(negation()))};
    return value;
  }

  Value negation() {
    int count = 0;
    while (accept("not")) count = count == 1 ? 2 : 1;
    const Value value = comparison();
    return count == 0 ? value : Value{as_dim(count == 1 ? !truth(value) : truth(value))};
  }

  Value comparison() {
    Value left = sum();
    Cond chain(true);
    for (bool first = true;; first = false) {
      std::string_view found;
      for (const char* token : {"==", "!=", "<=", ">=", "<", ">"}) {
        if (found.empty() && accept(token)) found = token;
      }
      if (found.empty()) return first ? left : Value{as_dim(chain)};
      const Dim a = whole(left);
      left = sum();
      const Dim b = whole(left);
      const Cond link = found[0] == '=' || found[0] == '!' ? a == b : found == "<=" || found == ">" ? a <= b : a >= b;
      chain = chain && (found.size() == 1 || found[0] == '!' ? !link : link);
    }
  }

  Value sum() {
    Value value = term();
    while (peek() == '+' || peek() == '-') {
      const bool minus = text_[at_++] == '-';
      Value next = term();
      if (!identical(value.bottom, next.bottom)) {
        next.top *= value.bottom;
        value = {value.top * next.bottom, value.bottom * next.bottom};
      }
      value.top = minus ? value.top - next.top : value.top + next.top;
    }
    return value;
  }

  Value divisor() {
    const Value value = signed_power();
    if (value.top.is(0)) fail("division by zero");
    return value;
  }

  Value term() {
    for (Value value = signed_power();;) {
      if (accept("*")) {
        const Value next = signed_power();
        value = {value.top * next.top, value.bottom * next.bottom};
      } else if (accept("//")) {
        const Value next = divisor();
        value = {floor_div(value.top * next.bottom, value.bottom * next.top)};
      } else if (accept("/")) {
        const Value next = divisor();
        value = {value.top * next.bottom, value.bottom * next.top};
      } else if (accept("%")) {
        const Dim dividend = whole(value);
        value = {dividend % whole(divisor())};
      } else {
        return value;
      }
    }
  }

  Value signed_power() {
    bool negative = false;
    while (peek() == '-' || peek() == '+') negative = negative != (text_[at_++] == '-');
    if (negative && accept("9223372036854775808")) return {lowest};
    Value value = primary();
    if (accept("**")) {
      const Dim exponent = whole(primary());
      if (!is_number(exponent) || offset_of(exponent) < 0 || offset_of(exponent) > 64) {
        fail("an exponent must be a number from 0 to 64");
      }
      const Value base = value;
      value = {1};
      for (std::int64_t i = 0; i < offset_of(exponent); ++i) value = {value.top * base.top, value.bottom * base.bottom};
    }
    return {negative ? -value.top : value.top, value.bottom};
  }

  Value nested() {
    // A level of a formula prints as up to three levels of parentheses.
    if (++depth_ > 3 * limits::nesting) fail("the parentheses are nested too deeply");
    const Value value = disjunction();
    --depth_;
    return value;
  }

  Value primary() {
    if (accept("(")) {
      const Value value = nested();
      expect(")");
      return value;
    }
    if (is_digit(peek())) {
      Dim number = 0;
      while (is_digit(at(at_))) number = number * 10 + (text_[at_++] - '0');
      return {number};
    }
    if (!is_letter(peek())) fail("expected a number, a name or '('");
    const std::size_t start = at_;
    while (is_letter(at(at_)) || is_digit(at(at_))) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (word == "True" || word == "False") return {word == "True" ? 1 : 0};
    if (!accept("(")) return {symbol(word, start)};
    const Dim result = word == "dim" ? symbol(quoted(), start) : call(word, start);
    expect(")");
    return {result};
  }

  std::string quoted() {
    const char mark = peek();
    if (mark != '"' && mark != '\'') fail("expected a name in quotes");
    constexpr std::string_view digits = "0123456789abcdef";
    std::string name;
    for (++at_; at(at_) != mark; ++at_) {
      if (at_ >= text_.size()) fail("the quotes are not closed");
      if (text_[at_] != '\\') {
        name += text_[at_];
        continue;
      }
      const char escaped = at(++at_);
      if (escaped == '\\' || escaped == '"' || escaped == '\'') {
        name += escaped;
        continue;
      }
      const std::size_t high = digits.find(at(at_ + 1));
      const std::size_t low = digits.find(at(at_ + 2));
      if (escaped != 'x' || high >= 16 || low >= 16) fail("unknown escape");
      name += static_cast<char>(16 * high + low);
      at_ += 2;
    }
    ++at_;
    return name;
  }

  Dim symbol(std::string_view name, std::size_t start) {
    if (names_ == NewNames::Declare || symbols_.find(name) != nullptr) return symbols_.input(name);
    std::vector<std::string> inputs;
    for (std::uint32_t i = 0; i < symbols_.symbol_count(); ++i) {
      if (symbols_.symbol(i).kind == SymbolKind::Input) inputs.push_back(symbols_.symbol(i).name);
    }
    at_ = start;
    fail(concat("there is no dimension ", quote(name), suggestion(name, inputs)));
  }

  Dim call(std::string_view name, std::size_t start) {
    const Value first = nested();
    if (name == "floor" || name == "FloorToInt") return floor_div(first.top, first.bottom);
    if (name == "ceiling" || name == "ceil" || name == "CeilToInt") return ceil_div(first.top, first.bottom);
    Dims x{whole(first)};
    while (accept(",")) {
      if (x.size() > limits::formula_size) fail("too many arguments");
      x.push_back(whole(nested()));
    }
    const auto refuse = [&](const std::string& cause) {
      at_ = start;
      fail(cause);
    };
    const auto is = [&](std::string_view ours, std::string_view theirs, std::size_t count) {
      if (name != ours && name != theirs) return false;
      if (count != 0 && x.size() != count)
        refuse(concat(name, " takes ", count, count == 1 ? " argument" : " arguments"));
      return true;
    };
    if (is("min", "Min", 0)) return extremum(Kind::Min, x);
    if (is("max", "Max", 0)) return extremum(Kind::Max, x);
    if (is("broadcast", "", 0)) return first_not_one(x);
    if (is("select", "", 3)) return select(x[0] != 0, x[1], x[2]);
    if (is("Mod", "PythonMod", 2)) return x[0] % x[1];
    if (is("FloorDiv", "", 2)) return floor_div(x[0], x[1]);
    if (is("CeilDiv", "", 2)) return ceil_div(x[0], x[1]);
    if (is("abs", "Abs", 1)) return max(x[0], -x[0]);
    if (!is("sign", "", 1)) refuse(concat("there is no function ", quote(name)));
    return max(-1, min(x[0], 1));
  }

  SymbolTable& symbols_;
  std::string_view text_;
  NewNames names_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace algebra

DIMGUARD_INLINE Dim parse_dim(SymbolTable& symbols, std::string_view text, NewNames names) {
  if (const Symbol* lone = symbols.find(text)) return lone->dim;  // a name, even if it looks like a formula
  return algebra::FormulaParser(symbols, text, names).parse();
}

DIMGUARD_INLINE Cond parse_cond(SymbolTable& symbols, std::string_view text, NewNames names) {
  return algebra::FormulaParser(symbols, text, names).parse() != 0;
}

}  // namespace dimguard::detail
