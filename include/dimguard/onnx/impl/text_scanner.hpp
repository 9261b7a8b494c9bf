// The tokens of ONNX's text syntax.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "dimguard/ir/element_type.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/read_number.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
inline bool continues_word(char c) { return starts_word(c) || is_digit(c); }

/// Whether a word is `inf`, `infinity` or `nan`, in any case.
inline bool is_float_word(std::string_view word) {
  const auto is = [&](std::string_view lower) {
    return std::equal(word.begin(), word.end(), lower.begin(), lower.end(),
                      [](char a, char b) { return (a | ' ') == b; });
  };
  return is("inf") || is("infinity") || is("nan");
}

inline bool starts_compound_type(std::string_view word) {
  return word == "seq" || word == "map" || word == "optional" || word == "sparse_tensor";
}
inline bool starts_type(std::string_view word) {
  return find_element_type(word) != ElementType::Undefined || starts_compound_type(word);
}

class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : text_(text) {
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
    for (std::size_t i = text_.find('\n'); i != std::string_view::npos && has_crlf_; i = text_.find('\n', i + 1)) {
      has_crlf_ = i > 0 && text_[i - 1] == '\r';
    }
  }

  /// The next character that is neither space nor comment, or 0 at the end.
  char peek() {
    for (; position_ < text_.size(); ++position_) {
      const char c = text_[position_];
      if (c == '#') {
        position_ = std::min(text_.find_first_of("\r\n", position_), text_.size()) - 1;
      } else if (c == '\xC2' && text_.substr(position_ + 1, 1) == "\xA0") {
        ++position_;  // a no-break space, as in text copied from a web page
      } else if (c != ' ' && (c < '\t' || c > '\r')) {
        return c;
      }
    }
    return 0;
  }

  bool at_end() { return peek() == 0 && position_ == text_.size(); }

  bool accept(char c) {
    if (peek() != c) return false;
    ++position_;
    return true;
  }

  void expect(char c) {
    if (!accept(c)) expected(concat('\'', c, '\''));
  }

  /// Whether a type is next. `opaque` is one only before its parenthesis, so that it may still name a value.
  bool at_type() {
    const std::string_view next = peek_word();
    if (next != "opaque") return starts_type(next);
    TextScanner ahead = *this;
    ahead.word("a type");
    return ahead.peek() == '(';
  }

  /// Empty if no word is next.
  std::string_view peek_word() {
    if (!starts_word(peek())) return {};
    std::size_t end = position_;
    while (end < text_.size() && continues_word(text_[end])) ++end;
    return text_.substr(position_, end - position_);
  }

  std::string_view word(std::string_view what) {
    const std::string_view found = peek_word();
    if (found.empty()) expected(what);
    position_ += found.size();
    return found;
  }

  /// A backslash only shields the next character: there are no codes such as `\n`.
  std::string string() {
    if (peek() != '"') expected("a string in double quotes");
    std::string value;
    for (std::size_t i = position_ + 1; i < text_.size(); ++i) {
      if (text_[i] == '"') {
        position_ = i + 1;
        return value;
      }
      if (text_[i] == '\\' && i + 1 < text_.size()) ++i;
      if (!has_crlf_ || text_.substr(i, 2) != "\r\n") value += text_[i];
    }
    fail("this string has no closing quote");
  }

  bool at_name() { return peek() == '"' || starts_word(peek()); }
  std::string name() { return peek() == '"' ? string() : std::string(word("a name")); }

  /// Whether the number or word that comes next is no integer.
  bool at_float() { return peek_number().find_first_not_of("-0123456789") != std::string_view::npos; }

  template <class Number>
  Number number() {
    const std::string_view token = peek_number();
    Number value{};
    const auto [end, error] = read_number(token, value);
    if (error == std::errc::result_out_of_range) {
      if (std::is_integral_v<Number> || !is_below_one(token))
        fail(concat("the number ", token.substr(0, 40), " is out of range"));
      if constexpr (!std::is_integral_v<Number>) value = token[0] == '-' ? -Number{} : Number{};  // it underflows
    }
    if (error == std::errc::invalid_argument || end != token.data() + token.size()) {
      expected(std::is_integral_v<Number> ? "an integer" : "a number");
    }
    position_ += token.size();
    return value;
  }

  /// Reads `item (',' item)* close`, or `close` alone.
  template <class Item>
  void list_until(char close, const Item& item) {
    if (accept(close)) return;
    do item();
    while (accept(','));
    if (!accept(close)) expected(concat("',' or '", close, '\''));
  }

  [[noreturn]] void expected(std::string_view what) {
    if (static_cast<unsigned char>(peek()) >= 0x80) {
      fail(concat("expected ", what, " but found a character outside ASCII; put such a name in double quotes"));
    }
    const std::string_view next = peek_word().empty() ? text_.substr(position_, 1) : peek_word().substr(0, 40);
    fail(concat("expected ", what, " but found ", at_end() ? "the end of the text" : quote(next)));
  }

  template <class Failure = FileError>
  [[noreturn]] void fail(std::string_view cause) const {
    const std::string_view before = text_.substr(0, position_);
    const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
    throw Failure(
        concat("line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ", column, ": ", cause));
  }

 private:
  /// Of a decimal number that is far from 1 on either side.
  static bool is_below_one(std::string_view number) {
    const std::string_view digits = number.substr(0, number.find_first_of("eE"));
    const std::string_view power = number.substr(std::min(digits.size() + 1, number.size()));
    std::int32_t exponent = 0;
    const char* first = power.data() + (power.starts_with('+') ? 1 : 0);
    if (std::from_chars(first, power.data() + power.size(), exponent).ec == std::errc::result_out_of_range)
      return power.starts_with('-');
    const auto point = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
    return point - static_cast<std::int64_t>(digits.find_first_of("123456789")) + exponent < 0;
  }

  std::string_view peek_number() {
    std::size_t end = peek() == '-' ? position_ + 1 : position_;
    for (; end < text_.size(); ++end) {
      const char c = text_[end];
      const bool exponent_sign = (c == '-' || c == '+') && end > position_ && (text_[end - 1] | ' ') == 'e';
      if (!continues_word(c) && c != '.' && !exponent_sign) break;
    }
    return text_.substr(position_, end - position_);
  }

  std::string_view text_;
  std::size_t position_ = 0;
  bool has_crlf_ = true;  // every line ends so, and a line break in a string is then a plain one
};

}  // namespace dimguard::detail::proto
