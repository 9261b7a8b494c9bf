// Tables of small models on which a rule must fire, or must not, and the checks that every row gets.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "dimguard/passes/all.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "programs.hpp"

namespace rule_cases {

/// What a row expects if its rule must not fire.
inline constexpr const char* stays = nullptr;

struct Row {
  const char* rule;
  const char* inputs;
  const char* body;       ///< its outputs are `y`, and `z` and `third` if it has them
  const char* operators;  ///< what the pass leaves, or `stays`
  int opset = 18;
};

/// Keeps a row's text alive until the end of the statement.
struct Text {
  template <class... Words>
  explicit Text(const Words&... words) : text(dg::detail::concat(words...)) {}
  operator const char*() const { return text.c_str(); }
  std::string text;
};

/// A node that gives a constant of distinct small numbers, none of which is 0.
inline std::string weight(const std::string& name, const dg::Ints& sizes) {
  std::vector<double> numbers(dg::Tensor(dg::ElementType::Float, sizes).count());
  int next = name.back() * 7 + name.front();
  for (double& number : numbers) number = (next += 5) % 16 / 8.0 - 0.9375;
  return dg::detail::concat(name, " = Constant<value = float[", dg::detail::join(sizes), "] {",
                            dg::detail::join(numbers), "}>() ");
}

/// The constants that every row can use: `iN` is an integer, `lN` a list of one, `lN_M` a longer list, and `m` a minus.
inline std::string constants() {
  return R"(int64 i0 = {0}, int64 i1 = {1}, int64 i2 = {2}, int64 im1 = {-1}, int64 huge = {9223372036854775807},
    int64[1] l0 = {0}, int64[1] l1 = {1}, int64[1] l2 = {2}, int64[1] l3 = {3}, int64[1] l4 = {4}, int64[1] lm1 = {-1},
    int64[1] lm2 = {-2}, int64[1] far = {9223372036854775807}, int64[1] never = {-9223372036854775807},
    int64[2] l0_1 = {0, 1}, int64[2] l1_0 = {1, 0}, int64[2] l1_3 = {1, 3}, int64[2] l2_2 = {2, 2},
    int64[2] l0_m1 = {0, -1}, int64[2] lm1_1 = {-1, 1}, int64[2] lm1_2 = {-1, 2}, int64[3] l0_2_2 = {0, 2, 2},
    int64[2] l512_512 = {512, 512}, int64[6] border = {0, 0, 1, 0, 0, 1}, int64[6] crop = {0, 0, -1, 0, 0, 1},
    float zero = {0}, float one = {1}, float two = {2}, float tiny = {1e-12}, float large = {3e38}, bool yes = {1},
    float[2] ones = {1, 1}, float[2] v = {0.5, -2}, float[2] positive = {0.25, 3}, float[2, 1] column = {3, -0.5},
    float[2, 2] w = {1, 2, -3, 0.5}, float[2, 2, 2] kernel = {1, -2, 3, 0.5, -1, 4, 2, 0.25},
    float[2, 1, 2] depthwise = {1, -2, 3, 0.5}, float[1, 2, 2] matrices = {2, 1, 0, -1})";
}

inline std::string text_of(const Row& row) {
  const bool has_z = programs::contains(row.body, "z =") || programs::contains(row.body, "z,");
  // Functions follow the graph's closing brace.
  const bool is_closed = programs::contains(row.body, "<domain");
  return dg::detail::concat("g (", row.inputs, ") => (y", has_z ? ", z" : "",
                            programs::contains(row.body, "third =") ? ", third" : "", ") <", constants(), "> {\n",
                            row.body, is_closed ? "" : "\n}");
}

/// Inputs in which `n` and `m` have these sizes. `extreme` ones hold NaN, infinities and -0.
inline dg::Data inputs_at(const dg::AnyProgram& program, std::int64_t n, std::int64_t m, bool extreme) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> plain{1.5, -2, 0, 3, -0.5, 300.25, 1};
  const std::vector<double> special{-0.0, std::nan(""), infinity, 1e-40, -infinity, 0, 2};
  dg::Data inputs;
  std::size_t next = 0;
  for (const dg::Value input : program.graph().inputs()) {
    dg::Ints sizes;
    for (const dg::Dim size : input.shape()) {
      sizes.push_back(
          dg::detail::evaluate(size, [&](const auto& symbol) { return symbol.name == "n" ? n : m; }).value_or(0));
    }
    std::vector<double> numbers(dg::Tensor(input.element_type(), sizes).count());
    for (double& number : numbers)
      number = (extreme && is_floating(input.element_type()) ? special : plain)[next++ % 7];
    inputs.emplace_back(dg::Tensor::from_doubles(input.element_type(), sizes, numbers));
  }
  return inputs;
}

inline bool is_close(const dg::Tensor& got, const dg::Tensor& wanted) {
  if (got.type() != wanted.type() || got.sizes() != wanted.sizes()) return false;
  if (!is_floating(got.type())) return identical(got, wanted);
  for (std::size_t i = 0; i < got.count(); ++i) {
    const double a = got.double_at(i);
    const double b = wanted.double_at(i);
    const bool agree = std::isfinite(b) ? std::abs(a - b) <= 1e-4 * (1 + std::abs(b))
                       : std::isnan(b)  ? std::isnan(a)
                                        : a == b;
    if (!agree) return false;
  }
  return true;
}

/// Wherever `original` runs, `result` runs and gives the same.
inline void check_same_results(const dg::AnyProgram& original, const dg::AnyProgram& result) {
  std::size_t runs = 0;
  for (const auto& [n, m] : {std::pair{0, 0}, {1, 1}, {0, 2}, {3, 0}, {1, 4}, {2, 1}, {4, 4}, {3, 5}, {5, 2}}) {
    for (const bool extreme : {false, true}) {
      const dg::Data inputs = inputs_at(original, n, m, extreme);
      dg::Data wanted;
      if (!programs::message_of<dg::EvaluationError>([&] { wanted = dg::run(original, inputs); }).empty()) continue;
      const dg::Data got = dg::run(result, inputs);
      REQUIRE(got.size() == wanted.size());
      for (std::size_t i = 0; i < got.size(); ++i) {
        INFO(to_string(got[i]), " instead of ", to_string(wanted[i]));
        CHECK(is_close(got[i].tensor(), wanted[i].tensor()));
      }
      ++runs;
    }
  }
  CHECK(runs > 0);
}

/// What the rows of one rule have shown.
struct Coverage {
  bool fires = false;
  bool stays = false;
  bool explains = false;
};

inline void check_row(const dg::PassList& passes, const Row& row, Coverage& coverage) {
  INFO(std::string(row.rule), ": ", std::string(row.body));
  const auto original = programs::make(text_of(row), {}, row.opset);
  auto program = programs::make(text_of(row), {}, row.opset);
  const dg::PipelineReport report = dg::Pipeline{passes}.run(program);
  const std::vector<dg::RuleCount>& fired = report.passes.back().rules;
  const bool has_fired = std::any_of(fired.begin(), fired.end(), [&](auto& each) { return each.rule == row.rule; });
  CHECK(has_fired == (row.operators != stays));
  if (row.operators != stays) CHECK(programs::operators(program) == std::string(row.operators));
  programs::check_valid(program);
  check_same_results(original, program);
  (has_fired ? coverage.fires : coverage.stays) = true;

  auto explained = programs::make(text_of(row), {}, row.opset);
  dg::Pipeline{passes}.run(explained, {.explain = row.rule});
  CHECK(dg::to_text(explained) == dg::to_text(program));
  for (const dg::Finding& finding : explained.findings())
    coverage.explains |= !has_fired && finding.rule == "near-match";

  CHECK(dg::Pipeline{dg::passes::Optimize{}}.run(program).converged);
  auto saved = dg::from_bytes<programs::Oblivious>(dg::to_bytes(program));
  check_same_results(original, saved);
  CHECK_FALSE(dg::Pipeline{dg::passes::Optimize{}}.run(saved).changed);
}

/// Runs `pass` alone on each row, and then the whole pipeline. Each rule must have rows of both kinds, and one in which
/// `--explain` says why it did not fire. The rules that look for equal things have no near matches, and `cast-like` has
/// them only in models that can't run.
template <class Pass>
void check_rows(std::initializer_list<Row> rows, const Pass& pass = {}) {
  const dg::PassList passes = dg::PassList().add(dg::passes::RemoveDeadCode{}).add(pass);
  std::map<std::string, Coverage> by_rule;
  for (const Row& row : rows) check_row(passes, row, by_rule[row.rule]);
  for (const auto& [rule, coverage] : by_rule) {
    INFO(std::string(rule));
    CHECK(coverage.fires);
    CHECK(coverage.stays);
    CHECK((coverage.explains || rule.starts_with("equal-") || rule == "swapped-operands" || rule == "cast-like"));
  }
}

}  // namespace rule_cases
