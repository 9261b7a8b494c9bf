// Claims as plain trees, which are read, printed and evaluated without the library.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace prover_check {

// clang-format off
enum class Op : std::uint8_t {
  Or, And, Equal, NotEqual, LessEqual, GreaterEqual, Less, Greater, Add, Subtract, Multiply, Divide, Remainder,
  Min, Max, Broadcast, Select, Number, Variable,
};
inline constexpr std::string_view spellings[] = {
  "or", "and", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "//", "%", "min", "max", "broadcast", "select",
};
// clang-format on

constexpr std::string_view spelling(Op op) { return spellings[static_cast<std::size_t>(op)]; }
constexpr Op after(Op op, std::size_t steps = 1) { return static_cast<Op>(static_cast<std::size_t>(op) + steps); }

struct Tree {
  Op op = Op::Number;
  std::int64_t value = 0;  ///< a number, or a variable's place in the alphabet
  std::vector<Tree> operands{};

  bool is_condition() const { return op < Op::Add; }
};

inline Tree number(std::int64_t value) { return {Op::Number, value}; }
inline Tree binary(Op op, const Tree& a, const Tree& b) { return {op, 0, {a, b}}; }

inline std::string text_of(const Tree& tree) {
  if (tree.op == Op::Number) return '(' + std::to_string(tree.value) + ')';
  if (tree.op == Op::Variable) return {static_cast<char>('a' + tree.value)};
  const std::string word(spelling(tree.op));
  if (tree.op < Op::Min) return '(' + text_of(tree.operands[0]) + ' ' + word + ' ' + text_of(tree.operands[1]) + ')';
  std::string text = word + '(';
  for (const Tree& operand : tree.operands) text += text_of(operand) + ',';
  text.back() = ')';
  return text;
}

using Point = std::array<std::int64_t, 26>;

/// Sets `overflowed` where a product is too large to go on with.
inline std::int64_t value_at(const Tree& tree, const Point& point, bool& overflowed) {
  if (tree.op == Op::Number) return tree.value;
  if (tree.op == Op::Variable) return point[static_cast<std::size_t>(tree.value)];
  const std::int64_t a = value_at(tree.operands[0], point, overflowed);
  if (tree.op == Op::And && a == 0) return 0;
  const std::int64_t b = value_at(tree.operands[1], point, overflowed);
  const auto quotient = [&] { return b == 0 ? 0 : (a - ((a % b) + b) % b) / b; };
  // clang-format off
  switch (tree.op) {
    case Op::Or: return a | b;
    case Op::And: return b;
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::LessEqual: return a <= b;
    case Op::GreaterEqual: return a >= b;
    case Op::Less: return a < b;
    case Op::Greater: return a > b;
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply:
      overflowed = overflowed || (a != 0 && std::abs(b) > (std::int64_t{1} << 54U) / std::abs(a));
      return overflowed ? 0 : a * b;
    case Op::Divide: return quotient();
    case Op::Remainder: return a - b * quotient();
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Broadcast: return a == 1 ? b : a;
    default: return a != 0 ? b : value_at(tree.operands[2], point, overflowed);
  }
  // clang-format on
}

/// Reads the part of Python that claims.txt uses. A name is one letter.
class Reader {
 public:
  static Tree read(std::string_view text) {
    Reader reader(text);
    Tree tree = reader.level(0);
    if (!reader.rest_.empty()) throw std::runtime_error("can't read " + std::string(text));
    return tree;
  }

 private:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Tree level(std::size_t depth) {
    constexpr Op starts[] = {Op::Or, Op::And, Op::Equal, Op::Add, Op::Multiply, Op::Min};
    if (starts[depth] == Op::Min) return primary();
    Tree tree = level(depth + 1);
    for (Op op = starts[depth]; op < starts[depth + 1];) {
      const bool found = accept(spelling(op));
      if (found) tree = binary(op, tree, level(depth + 1));
      op = found ? starts[depth] : after(op);
    }
    return tree;
  }

  /// What follows an opening parenthesis.
  std::vector<Tree> arguments() {
    std::vector<Tree> found{level(0)};
    while (accept(",")) found.push_back(level(0));
    if (!accept(")")) throw std::runtime_error("expected ')' before " + std::string(rest_));
    return found;
  }

  Tree primary() {
    if (accept("-")) return binary(Op::Subtract, number(0), primary());
    if (accept("(")) return arguments()[0];
    if (accept("True")) return binary(Op::Equal, number(0), number(0));
    if (accept("abs(")) {
      const Tree inner = arguments()[0];
      return binary(Op::Max, inner, binary(Op::Subtract, number(0), inner));
    }
    for (Op op = Op::Min; op <= Op::Select; op = after(op)) {
      if (!accept(std::string(spelling(op)) + '(')) continue;
      Tree call{op, 0, arguments()};
      while (op != Op::Select && call.operands.size() > 2) {
        call.operands[0] = binary(op, call.operands[0], call.operands.back());
        call.operands.pop_back();
      }
      return call;
    }
    const char first = rest_.at(0);
    if (first >= 'a' && first <= 'z') {
      rest_.remove_prefix(1);
      return {Op::Variable, first - 'a'};
    }
    std::size_t length = 0;
    const std::int64_t value = std::stoll(std::string(rest_), &length);
    rest_.remove_prefix(length);
    return number(value);
  }

  std::string_view rest_;
};

}  // namespace prover_check
