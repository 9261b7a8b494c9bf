// The harness of `rule_cases.hpp`, and a test that it can fail.
#include <doctest/doctest.h>

#include <algorithm>

#include "dimguard/program/impl/state.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "infer/rule_cases.hpp"

namespace dimguard::test {
namespace {

using detail::concat;

std::string model_text(const RuleCase& rule_case) {
  std::string nodes = rule_case.nodes;
  std::string constants;
  for (std::size_t at = nodes.find('#'), count = 0; at != std::string::npos; at = nodes.find('#'), ++count) {
    const bool real = nodes[at + 1] == 'f';
    const std::size_t first = at + (real ? 2 : 1);
    const bool list = nodes[first] == '{';
    const std::size_t end = list ? nodes.find('}', first) + 1 : nodes.find_first_of(",)", first);
    const std::string literal = nodes.substr(first, end - first);
    const auto length = literal == "{}" ? 0 : std::count(literal.begin(), literal.end(), ',') + 1;
    constants += concat(count == 0 ? "" : ", ", real ? "float" : "int64", list ? concat('[', length, ']') : "", " k_",
                        count, " = ", list ? literal : concat('{', literal, '}'));
    nodes.replace(at, end - at, concat("k_", count));
  }
  return concat("<ir_version: 10, opset_import: [\"\": ", rule_case.opset, "]> g (", rule_case.inputs, ") => () ",
                constants.empty() ? "" : concat('<', constants, '>'), " { ", nodes, " }");
}

auto program_of(const RuleCase& rule_case) { return parse<Policy<Oblivious, Hint::Auto>>(model_text(rule_case)); }

/// Splits at the separators that are outside parentheses.
std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(text.empty() ? 0 : 1);
  int depth = 0;
  for (const char next : text) {
    depth += (next == '(' ? 1 : 0) - (next == ')' ? 1 : 0);
    if (next == separator && depth == 0) {
      parts.emplace_back();
    } else if (next != ' ' || !parts.back().empty()) {
      parts.back() += next;
    }
  }
  return parts;
}

std::string_view between(std::string_view text, char open, char close) {
  return text.substr(text.find(open) + 1, text.find(close) - text.find(open) - 1);
}

/// Compares what is inferred for one case with what it expects, and gives the first difference.
class Comparison {
 public:
  explicit Comparison(const RuleCase& rule_case) : program_(program_of(rule_case)), case_(rule_case) {}

  std::string difference() {
    const Values outputs = program_.graph().nodes().back().outputs();
    const std::vector<std::string> expected = split(case_.outputs, ';');
    if (expected.size() != outputs.size()) return "the number of outputs differs";
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      if (!match(outputs[index], expected[index])) {
        const Dims* contents = outputs[index].elements();
        return concat("got ", outputs[index].type(), contents == nullptr ? "" : " = " + detail::join(*contents));
      }
    }
    return difference_on_grid();
  }

 private:
  detail::ProgramState& state() { return detail::state_of(program_); }

  bool match(std::span<const Dim> inferred, std::string_view list) {
    const std::vector<std::string> formulas = split(list, ',');
    if (formulas.size() != inferred.size()) return false;
    for (std::size_t index = 0; index < formulas.size(); ++index) {
      if (formulas[index] != "?") {
        pairs_.emplace_back(inferred[index], detail::parse_dim(state().symbols, formulas[index]));
      } else if (detail::is_exact(inferred[index])) {
        return false;
      }
    }
    return true;
  }

  bool match(Value value, std::string_view expected) {
    if (to_string(value.element_type()) != expected.substr(0, expected.find('['))) return false;
    const std::string_view sizes = between(expected, '[', ']');
    if (sizes == "..." || !value.shape().ranked()) return sizes == "..." && !value.shape().ranked();
    if (!match(value.shape().dims(), sizes)) return false;
    if (expected.ends_with("= ?")) return value.elements() == nullptr;
    return !expected.ends_with('}') ||
           (value.elements() != nullptr && match(*value.elements(), between(expected, '{', '}')));
  }

  std::string difference_at(const detail::SymbolValues& sizes, Cond expected) {
    const auto requirements = state().inference.requirements();
    const auto broken = std::find_if(requirements.begin(), requirements.end(), [&](const detail::Requirement& each) {
      return detail::evaluate(detail::indicator(each.cond), sizes) == 0;
    });
    if (detail::evaluate(detail::indicator(expected), sizes) == 0) {
      return broken == requirements.end() ? "nothing that is required is broken" : "";
    }
    if (broken != requirements.end()) return concat("it requires ", broken->cond);
    ++valid_points_;
    for (const auto& [inferred, wanted] : pairs_) {
      if (detail::evaluate(inferred, sizes) != detail::evaluate(wanted, sizes))
        return concat(inferred, " is not ", wanted);
    }
    return "";
  }

  std::string difference_on_grid() {
    const Cond expected = detail::parse_cond(state().symbols, case_.requirement);
    std::vector<const detail::Symbol*> inputs;
    for (std::uint32_t index = 0; index < state().symbols.symbol_count(); ++index) {
      const detail::Symbol& symbol = state().symbols.symbol(index);
      if (symbol.kind == detail::SymbolKind::Input) inputs.push_back(&symbol);
    }
    Ints steps{0, 1, 2, 4};
    if (inputs.size() <= 3) steps.insert(steps.end(), {3, 6});
    if (inputs.size() <= 2) steps.insert(steps.end(), {5, 7, 10, 30, 300});
    Ints point(state().symbols.symbol_count());
    const detail::SymbolValues sizes = [&](const detail::Symbol& symbol) {
      return symbol.kind == detail::SymbolKind::Input ? std::optional(point[symbol.index]) : std::nullopt;
    };
    for (std::size_t number = 0;; ++number) {
      std::size_t rest = number;
      for (const detail::Symbol* symbol : inputs) {
        point[symbol->index] = steps[rest % steps.size()];
        rest /= steps.size();
      }
      if (rest > 0) return valid_points_ == 0 ? "it is valid at none of the sizes that are tried" : "";
      if (std::string found = difference_at(sizes, expected); !found.empty()) {
        for (const detail::Symbol* symbol : inputs) found += concat(", ", symbol->name, " = ", point[symbol->index]);
        return found;
      }
    }
  }

  Program<Policy<Oblivious, Hint::Auto>> program_;
  RuleCase case_;
  std::vector<std::pair<Dim, Dim>> pairs_;  // inferred and expected
  std::size_t valid_points_ = 0;
};

std::string difference(const RuleCase& rule_case) {
  try {
    return Comparison(rule_case).difference();
  } catch (const Error& error) {
    return concat("refused: ", error.what());
  }
}

}  // namespace

void check_rule_cases(std::span<const RuleCase> cases) {
  for (const RuleCase& each : cases) {
    const std::string found = difference(each);
    CHECK_MESSAGE(found.empty(), concat('(', each.inputs, ") ", each.nodes, ": ", found));
  }
}

void check_invalid_cases(std::span<const RuleCase> cases) {
  for (const RuleCase& each : cases) {
    std::string message = "it is accepted";
    try {
      program_of(each);
    } catch (const ModelError& error) {
      message = error.what();
    }
    CHECK_MESSAGE(message.find(each.outputs) != std::string::npos, concat(each.nodes, ": ", message));
  }
}

Op operator_under_test(const RuleCase& rule_case) { return program_of(rule_case).graph().nodes().back().op(); }

std::string printed_type(const RuleCase& rule_case) {
  return to_string(program_of(rule_case).graph().nodes().back().output().type());
}

TEST_CASE("the harness of rule cases notices each kind of difference") {
  const char* inputs = "float[N] a, float[M] b";
  const char* nodes = "y = Add(a, b)";
  const char* fits = "N == M or N == 1 or M == 1";
  CHECK(difference({inputs, nodes, "float[broadcast(N, M)]", fits}).empty());
  for (const char* wrong : {"float[max(N, M)]", "int64[broadcast(N, M)]", "float[?]", "float[...]", "float[]"}) {
    CHECK_FALSE(difference({inputs, nodes, wrong, fits}).empty());
  }
  CHECK_FALSE(difference({inputs, nodes, "float[broadcast(N, M)]", "N == M"}).empty());
  CHECK_FALSE(difference({inputs, nodes, "float[broadcast(N, M)]"}).empty());
  CHECK_FALSE(difference({inputs, "y = Shape(a)", "int64[1] = {M}"}).empty());
}

}  // namespace dimguard::test
