// From text to polynomials, and back to the one text that each has. A type holds that text.
#pragma once

#include <span>

#include "dimguard/sizes/impl/polynomial.hpp"

namespace dimguard::detail::normal {

/// An axis as data: a number, a dimension, a formula of other axes, or none of these.
struct Operand {
  enum Kind : std::uint8_t { Opaque, Number, Dimension, Formula };
  Kind kind = Opaque;
  Int number = 0;
  const AxisInfo* dimension = nullptr;
  const char* text = nullptr;
  std::span<const Operand* const> parts{};
};

enum class Fault : std::uint8_t { None, Syntax, UnlistedName };

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) {
  return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

/// Reads the grammar of `parse_dim`, and `{0}` for the first of the listed axes. A condition is 0 or 1.
class Reader {
 public:
  static constexpr Polynomial read(Algebra& algebra, const Operand& operand, Fault& fault) {
    if (operand.kind == Operand::Number) return operand.number;
    if (operand.kind == Operand::Dimension) return algebra.dimension(*operand.dimension);
    if (operand.kind == Operand::Opaque) return unknown();
    Reader reader(algebra, operand, fault);
    const Polynomial value = reader.logic();
    if (reader.peek() != '\0') reader.fail(Fault::Syntax);
    return fault == Fault::None ? value : unknown();
  }

 private:
  constexpr Reader(Algebra& algebra, const Operand& formula, Fault& fault)
      : algebra_(algebra), formula_(formula), fault_(fault), at_(formula.text) {}

  constexpr Polynomial fail(Fault fault) {
    if (fault_ == Fault::None) fault_ = fault;
    at_ = "";
    return unknown();
  }

  constexpr char peek() {
    while (*at_ == ' ' || *at_ == '\t') ++at_;
    return *at_;
  }

  constexpr bool accept(const char* token) {
    if (peek() != *token) return false;
    const char* next = at_;
    for (; *token != '\0'; ++token, ++next) {
      if (*next != *token) return false;
    }
    if (is_letter(*at_) && (is_letter(*next) || is_digit(*next))) return false;
    at_ = next;
    return true;
  }

  constexpr void expect(const char* token) {
    if (!accept(token)) fail(Fault::Syntax);
  }

  static constexpr Polynomial from(Truth truth) {
    return truth == Truth::Unknown ? unknown() : Int{truth == Truth::True};
  }
  constexpr Polynomial negated(const Polynomial& p) const { return from(algebra_.is_zero(p)); }
  constexpr Polynomial both(const Polynomial& a, const Polynomial& b) const {
    return negated(a).is(1) || negated(b).is(1) ? 0 : negated(negated(a) + negated(b));
  }

  constexpr Polynomial logic() {
    Polynomial value = conjunction();
    while (accept("or")) value = negated(both(negated(value), negated(conjunction())));
    return value;
  }

  constexpr Polynomial conjunction() {
    Polynomial value = comparison();
    while (accept("and")) value = both(value, comparison());
    return value;
  }

  constexpr Polynomial comparison() {
    if (accept("not")) return negated(comparison());
    Polynomial left = sum();
    const auto compares = [this] { return peek() == '<' || *at_ == '>' || *at_ == '=' || *at_ == '!'; };
    if (!compares()) return left;
    Polynomial chain = 1;
    while (compares()) {
      const char sign = *at_++;
      const bool strict = *at_ != '=';
      if (strict && (sign == '=' || sign == '!')) return fail(Fault::Syntax);
      if (!strict) ++at_;
      const Polynomial right = sum();
      const Polynomial gap = sign == '<' ? right - left : left - right;
      chain = both(chain, sign == '='   ? negated(gap)
                          : sign == '!' ? negated(negated(gap))
                                        : from(algebra_.is_natural(gap - Int{strict})));
      left = right;
    }
    return chain;
  }

  constexpr Polynomial sum() {
    Polynomial value = product();
    while (peek() == '+' || *at_ == '-') {
      const Int sign = *at_++ == '+' ? 1 : -1;
      value.add(product(), {sign, 0});
    }
    return value;
  }

  constexpr Polynomial product() {
    Polynomial value = power();
    while (peek() == '*' || *at_ == '/' || *at_ == '%') {
      const bool floors = accept("//");
      const char sign = floors ? '/' : *at_++;
      const Polynomial next = power();
      if (sign == '*') {
        value = value * next;
      } else if (sign == '%') {
        value = value - (algebra_.quotient(value, next) * next);
      } else {
        value = floors ? algebra_.quotient(value, next) : unknown();
      }
    }
    return value;
  }

  constexpr Polynomial power() {
    if (peek() == '-' || *at_ == '+') return *at_++ == '+' ? power() : 0 - power();
    Polynomial value = primary();
    if (accept("**")) {
      const Polynomial base = value;
      const Polynomial exponent = primary();
      value = exponent.is_number() && exponent.constant() >= 0 && exponent.constant() <= 64 ? 1 : unknown();
      for (Int i = 0; value.known && i < exponent.constant(); ++i) value = value * base;
    }
    return value;
  }

  constexpr Polynomial primary() {
    if (is_digit(peek())) return number();
    if (*at_ == '{') return placeholder();
    if (accept("(")) {
      const Polynomial value = logic();
      expect(")");
      return value;
    }
    if (!is_letter(*at_)) return fail(Fault::Syntax);
    if (accept("True")) return 1;
    if (accept("False")) return 0;
    const char* start = at_;
    while (is_letter(*at_) || is_digit(*at_)) ++at_;
    const std::string_view word(start, static_cast<std::size_t>(at_ - start));
    if (!accept("(")) return named(word);
    const Polynomial value = word == "dim" ? quoted() : call(word);
    expect(")");
    return value;
  }

  constexpr Polynomial number() {
    Int value = 0;
    bool fits = true;
    for (; is_digit(*at_); ++at_) {
      fits = fits && !__builtin_mul_overflow(value, 10, &value) && !__builtin_add_overflow(value, *at_ - '0', &value);
    }
    return fits ? value : unknown();
  }

  constexpr Polynomial placeholder() {
    if (!is_digit(*++at_)) return fail(Fault::Syntax);
    const Polynomial place = number();
    expect("}");
    for (std::size_t i = 0; i < formula_.parts.size(); ++i) {
      if (place.is(static_cast<Int>(i))) return read(algebra_, *formula_.parts[i], fault_);
    }
    return fail(Fault::UnlistedName);
  }

  constexpr Polynomial quoted() {
    const char mark = peek();
    if (mark != '"' && mark != '\'') return fail(Fault::Syntax);
    const char* start = ++at_;
    while (*at_ != mark && *at_ != '\0') ++at_;
    if (*at_ == '\0') return fail(Fault::Syntax);
    return named({start, static_cast<std::size_t>(at_++ - start)});
  }

  constexpr Polynomial named(std::string_view name) {
    Polynomial found;
    return find(formula_, name, found) ? found : fail(Fault::UnlistedName);
  }

  /// The algebra meets each dimension of that name, and so notes if they differ.
  constexpr bool find(const Operand& within, std::string_view name, Polynomial& found) {
    bool is_there = within.kind == Operand::Dimension && within.dimension->name == name;
    if (is_there) found = algebra_.dimension(*within.dimension);
    for (const Operand* part : within.parts) is_there = find(*part, name, found) || is_there;
    return is_there;
  }

  /// `min`, `max` and `select` are known where the ranges decide them.
  constexpr Polynomial call(std::string_view name) {
    Polynomial value = logic();
    if (name == "select") {
      expect(",");
      const Polynomial yes = logic();
      expect(",");
      const Polynomial no = logic();
      return negated(value).is(0) ? yes : negated(value).is(1) ? no : unknown();
    }
    const bool least = name == "min" || name == "Min";
    const bool greatest = name == "max" || name == "Max";
    while (accept(",")) {
      const Polynomial other = logic();
      const Polynomial lead = least ? other - value : value - other;
      if (algebra_.is_natural(lead) != Truth::True)
        value = algebra_.is_natural(0 - lead) == Truth::True ? other : unknown();
    }
    return least || greatest ? value : unknown();
  }

  Algebra& algebra_;
  const Operand& formula_;
  Fault& fault_;
  const char* at_;
};

struct Text {
  constexpr Text& operator<<(std::string_view more) {
    const char* from = more.data();
    for (std::size_t left = more.size(); left > 0 && !is_spoiled; --left) {
      chars[size++] = *from++;
      is_spoiled = size + 1 == sizeof chars;
    }
    return *this;
  }
  constexpr Text& operator<<(Int natural) {
    if (natural >= 10) *this << natural / 10;
    return *this << std::string_view(&"0123456789"[natural % 10], 1);
  }
  constexpr std::string_view view() const { return {chars, size}; }

  char chars[256]{};
  std::size_t size = 0;
  /// Too long, or with a name that can't be spelled. At run time GCC 12 zeroes an array of these, so false is the
  /// default.
  bool is_spoiled = false;
};

/// Sorts a few elements.
template <class T, class Before>
constexpr void sort_few(T* elements, std::size_t count, Before before) {
  for (std::size_t i = 1; i < count; ++i) {
    for (T* later = elements + i; later != elements && before(*later, later[-1]); --later) {
      const T moved = *later;
      *later = later[-1];
      later[-1] = moved;
    }
  }
}

constexpr void write(Text& out, const Algebra& algebra, const Polynomial& p);

constexpr void write(Text& out, const Algebra& algebra, const Atom& atom) {
  if (atom.is_quotient()) {
    const bool bare = atom.dividend.count == 1;
    write(out << (bare ? "" : "("), algebra, atom.dividend);
    out << (bare ? " // " : ") // ") << atom.divisor;
    return;
  }
  const std::string_view name = atom.dimension->name;
  bool plain = !name.empty() && is_letter(name[0]) && name != "not" && name != "True" && name != "False";
  for (const char c : name) {
    plain = plain && (is_letter(c) || is_digit(c));
    out.is_spoiled = out.is_spoiled || c == '"' || c == '\\';
  }
  plain ? out << name : out << "dim(\"" << name << "\")";
}

/// The order depends on texts alone: dimensions by name, then quotients; added terms, then subtracted ones; and the
/// constant last, except in `5 - n`.
constexpr void write(Text& out, const Algebra& algebra, const Polynomial& p) {
  Text spelled[max_atoms]{};
  std::size_t order[max_atoms]{};
  std::size_t used = 0;
  const Monomial present = p.atoms();
  for (std::size_t atom = 0; atom < algebra.count; ++atom) {
    if (exponent_in(present, atom) == 0) continue;
    write(spelled[atom], algebra, algebra.atoms[atom]);
    out.is_spoiled = out.is_spoiled || spelled[atom].is_spoiled;
    order[used++] = atom;
  }
  const auto is_quotient = [&](std::size_t atom) { return algebra.atoms[atom].is_quotient(); };
  sort_few(order, used, [&](std::size_t a, std::size_t b) {
    return is_quotient(a) != is_quotient(b) ? is_quotient(b) : spelled[a].view() < spelled[b].view();
  });

  bool adds_atom = false;
  for (const Term& term : p) adds_atom = adds_atom || (term.factor > 0 && term.monomial != 0);
  const auto group = [&](const Term& term) {
    return term.monomial == 0 && (adds_atom || term.factor < 0) ? 2 : term.factor < 0 ? 1 : 0;
  };
  Polynomial sorted = p;
  sort_few(sorted.terms, sorted.count, [&](const Term& a, const Term& b) {
    if (group(a) != group(b)) return group(a) < group(b);
    std::size_t i = 0;
    while (exponent_in(a.monomial, order[i]) == exponent_in(b.monomial, order[i])) ++i;
    return exponent_in(a.monomial, order[i]) > exponent_in(b.monomial, order[i]);
  });

  if (p.count == 0) out << "0";
  for (const Term& term : sorted) {
    const bool leads = &term == sorted.terms;
    out << (term.factor < 0 ? (leads ? "-" : " - ") : leads ? "" : " + ");
    const Int magnitude = term.factor < 0 ? -term.factor : term.factor;
    bool begun = magnitude != 1 || term.monomial == 0;
    if (begun) out << magnitude;
    for (std::size_t i = 0; i < used; ++i) {
      const bool alone = magnitude == 1 && term.monomial == monomial_of(order[i]) && !(leads && term.factor < 0);
      const bool wrapped = is_quotient(order[i]) && !alone;
      for (unsigned left = exponent_in(term.monomial, order[i]); left > 0; --left) {
        out << (begun ? " * " : "") << (wrapped ? "(" : "") << spelled[order[i]].view() << (wrapped ? ")" : "");
        begun = true;
      }
    }
  }
}

/// A formula in normal form, as the parts of its type.
struct Outcome {
  Operand::Kind kind = Operand::Opaque;  ///< never `Dimension`
  Fault fault = Fault::None;
  bool has_ambiguous_name = false;
  Int number = 0;
  Text text{};
  const AxisInfo* dimensions[max_atoms]{};  ///< by name
  std::size_t dimension_count = 0;
};

constexpr Outcome normalize(const Operand& formula) {
  Outcome result;
  Algebra algebra;
  const Polynomial p = algebra.shortest(Reader::read(algebra, formula, result.fault));
  result.has_ambiguous_name = algebra.has_ambiguous_name;
  if (!p.known) return result;
  write(result.text, algebra, p);
  if (result.text.is_spoiled) return result;
  result.kind = p.is_number() ? Operand::Number : Operand::Formula;
  result.number = p.constant();
  const Monomial present = algebra.atoms_within(p);
  for (std::size_t i = 0; i < algebra.count; ++i) {
    const Atom& atom = algebra.atoms[i];
    if (!atom.is_quotient() && exponent_in(present, i) != 0)
      result.dimensions[result.dimension_count++] = atom.dimension;
  }
  sort_few(result.dimensions, result.dimension_count,
           [](const AxisInfo* a, const AxisInfo* b) { return a->name < b->name; });
  return result;
}

}  // namespace dimguard::detail::normal
