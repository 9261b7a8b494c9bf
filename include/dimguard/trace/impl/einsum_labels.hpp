// Reads the equation of `einsum` at compile time.
#pragma once

#include <array>
#include <string_view>

#include "dimguard/trace/axes.hpp"

namespace dimguard::detail {

/// A label for each axis of the operands, in one row, and for each axis of the result. A letter stands for itself, and
/// an axis under `...` for its place from the back, as a negative number.
class EinsumLabels {
 public:
  enum Fault : std::uint8_t { None, Syntax, OperandCount, Rank, Result };

  template <std::size_t Count>
  constexpr EinsumLabels(std::string_view equation, const std::array<std::size_t, Count>& ranks) {
    const std::size_t arrow = equation.find("->");
    std::string_view terms = equation.substr(0, arrow);
    for (std::size_t i = 0; i < Count && fault == None; ++i) {
      const std::size_t comma = terms.find(',');
      if ((comma == std::string_view::npos) != (i + 1 == Count)) {
        fault = OperandCount;
      } else {
        read_operand(terms.substr(0, comma), ranks[i]);
        terms.remove_prefix(i + 1 == Count ? 0 : comma + 1);
      }
    }
    if (fault == None) read_result(arrow == std::string_view::npos ? "..." : equation.substr(arrow + 2));
    // Without an arrow the result has the letters that occur once, in the order of their codes.
    for (int letter = 'A'; letter <= 'z' && arrow == std::string_view::npos; ++letter) {
      if (uses_of(letter) == 1) result[result_rank++] = letter;
    }
    if (fault != None) count = result_rank = 0;
  }

  /// The last axis before `end` that has this label; `count` if there is none.
  constexpr std::size_t last_before(std::size_t end, int label) const {
    while (end-- > 0) {
      if (operands[end] == label) return end;
    }
    return count;
  }

  int operands[4 * any_rank]{};
  std::size_t count = 0;
  int result[2 * any_rank]{};
  std::size_t result_rank = 0;
  Fault fault = None;

 private:
  constexpr std::size_t uses_of(int label) const {
    std::size_t uses = 0;
    for (std::size_t i = 0; i < count; ++i) uses += operands[i] == label ? 1U : 0U;
    return uses;
  }

  /// Appends the labels of a term in which `...` stands for `hidden` axes.
  constexpr void read_term(std::string_view term, int hidden, int* labels, std::size_t& end) {
    const std::size_t dots = term.find("...");
    for (std::size_t i = 0; i < term.size(); ++i) {
      if (i == dots) {
        for (int place = -hidden; place < 0; ++place) labels[end++] = place;
        i += 2;
      } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
        labels[end++] = static_cast<unsigned char>(term[i]);
      } else if (term[i] != ' ') {
        fault = Syntax;
      }
    }
  }

  constexpr void read_operand(std::string_view term, std::size_t rank) {
    int hidden = static_cast<int>(rank);
    for (const char c : term) hidden -= c == ' ' || c == '.' ? 0 : 1;
    const std::size_t start = count;
    read_term(term, hidden, operands, count);
    if (fault == None && count - start != rank) fault = Rank;
    if (hidden > most_hidden_) most_hidden_ = hidden;
  }

  constexpr void read_result(std::string_view term) {
    read_term(term, most_hidden_, result, result_rank);
    // NumPy refuses to sum over `...`, and ONNX does not say that it may be.
    bool is_sound = most_hidden_ == 0 || term.find("...") != std::string_view::npos;
    for (std::size_t i = 0; i < result_rank; ++i) {
      is_sound = is_sound && uses_of(result[i]) > 0;
      for (std::size_t j = 0; j < i; ++j) is_sound = is_sound && result[j] != result[i];
    }
    if (fault == None && !is_sound) fault = Result;
  }

  int most_hidden_ = 0;
};

}  // namespace dimguard::detail
