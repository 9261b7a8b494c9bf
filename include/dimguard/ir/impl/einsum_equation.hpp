// The equation of an Einsum, for all that read it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dimguard/ir/tensor.hpp"

namespace dimguard::detail {

/// Its terms, in which an ellipsis is one dot. An output that the equation leaves implicit is spelled out.
struct EinsumEquation {
  std::vector<std::string> inputs{1};
  std::string output{};
};

/// Nothing if it is malformed. Whether the terms suit each other and the operands is not looked at.
inline std::optional<EinsumEquation> parse_einsum(std::string_view spelled) {
  std::string text(spelled);
  std::erase(text, ' ');
  EinsumEquation equation;
  bool has_output = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string& term = has_output ? equation.output : equation.inputs.back();
    const char next = text[at];
    if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
      term += next;
    } else if (text.compare(at, 3, "...") == 0 && term.find('.') == std::string::npos) {
      term += '.';
      at += 2;
    } else if (text.compare(at, 2, "->") == 0 && !has_output) {
      has_output = true;
      ++at;
    } else if (next == ',' && !has_output) {
      equation.inputs.emplace_back();
    } else {
      return {};
    }
  }
  if (has_output) return equation;
  equation.output += '.';
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::count(text.begin(), text.end(), letter) == 1) equation.output += letter;
  }
  return equation;
}

/// How many axes of an operand of that rank the term leaves to its ellipsis.
inline std::int64_t ellipsis_rank(std::string_view term, std::size_t rank) {
  return static_cast<std::int64_t>(rank) - std::ssize(term) + std::count(term.begin(), term.end(), '.');
}

/// A label for each axis: a letter, or within an ellipsis of `unnamed` axes the negative place from its end.
inline Ints axis_labels(std::string_view term, std::int64_t unnamed) {
  Ints labels;
  for (const char letter : term) {
    if (letter != '.') labels.push_back(letter);
    for (std::int64_t axis = -unnamed; letter == '.' && axis < 0; ++axis) labels.push_back(axis);
  }
  return labels;
}

}  // namespace dimguard::detail
