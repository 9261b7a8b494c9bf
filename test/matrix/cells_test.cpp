#include <set>

#include <doctest/doctest.h>

#include "dimguard/matrix/matrix.hpp"
#include "dimguard/matrix/traced.hpp"
#include "dimguard/passes/freeze_shapes.hpp"
#include "dimguard/trace/elementwise.hpp"
#include "onnx/files.hpp"

namespace {

namespace dg = dimguard;
using dg::MatrixStep;

dg::Data floats(const std::vector<float>& elements) {
  return {dg::Tensor::of<float>({static_cast<std::int64_t>(elements.size())}, elements)};
}

dg::Data magnitudes(const dg::Data& inputs) {
  std::vector<float> result;
  for (const float element : inputs[0].tensor().data<float>()) result.push_back(element < 0 ? -element : element);
  return floats(result);
}

dg::MatrixCase magnitude_case(const std::string& name = "abs", dg::Data (*expected)(const dg::Data&) = magnitudes) {
  const dg::CaseData data{.examples = {floats({1, 2})},
                          .validation = {floats({}), floats({3}), floats({1, -2, 3}), floats({4, 5})},
                          .expected = expected};
  const auto function = [](const auto& x) { return dg::abs(x); };
  return dg::traced_case(name, data, function, dg::input<float, dg::Dynamic<"n">>("x"));
}

/// Right on the example, whose numbers are positive.
struct AbsToRelu {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Abs)) rw.replace(node.output(), rw.add(dg::op::Relu, {node.input(0)}));
  }
};

struct GuardOverOne {
  using needs = dg::Needs<dg::Examples>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Abs)) rw.guard(node.input(0).shape()[0] > 1);
  }
};

struct Throws {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& /*rw*/) const { throw std::runtime_error("planted"); }
};

const std::vector<std::string>& plain_exporters() {
  static const std::vector<std::string> patterns{"*-strict-intact-plain-*"};
  return patterns;
}

std::vector<MatrixStep> steps_of(const dg::MatrixCell& cell) {
  std::vector<MatrixStep> steps;
  steps.reserve(cell.runs.size());
  for (const dg::MatrixRun& run : cell.runs) steps.push_back(run.step);
  return steps;
}

}  // namespace

TEST_CASE("matrix: every exporter has a name of its own, and exports a sound case") {
  std::set<std::string> names;
  for (const dg::Exporter& exporter : dg::all_exporters()) names.insert(to_string(exporter));
#ifdef DIMGUARD_WITH_ONNXRUNTIME
  CHECK(names.size() == 72);
#else
  CHECK(names.size() == 48);
#endif
  CHECK(names.contains("backed-lenient-primitive-optimized-reloaded"));

  std::size_t announced = 0;
  const auto progress = [&](std::size_t done, std::size_t total, const dg::MatrixCell& /*next*/) {
    CHECK(done == announced++);
    CHECK(total == 3 * names.size());
  };
  const auto cells = dg::run_matrix({magnitude_case()}, {.progress = progress});
  CHECK(cells.size() == announced);
  for (const dg::MatrixCell& cell : cells) {
    INFO(to_string(cell.exporter), cell.error);
    CHECK(cell.success());
    CHECK(cell.absolute == 0);
    REQUIRE(cell.runs.size() == 5);
    CHECK(cell.runs[3].rightly_refused == (cell.hint == dg::Hint::Static));
    CHECK_FALSE(cell.runs[4].rightly_refused);
  }
}

TEST_CASE("matrix: a pass that is right on the example and wrong on a validation input shows") {
  const dg::MatrixOptions options{.exporters = {"oblivious-strict-*-optimized-*"}, .hints = {dg::Hint::Dynamic}};
  const std::vector<dg::MatrixCell> cells = dg::run_matrix({magnitude_case()}, options, AbsToRelu{});
  const std::string table = dg::format_matrix(cells, dg::MatrixFormat::Table);

  REQUIRE(cells.size() >= 6);
  constexpr MatrixStep fine = MatrixStep::None;
  for (const dg::MatrixCell& cell : cells) {
    CHECK(cell.step == MatrixStep::Difference);
    CHECK(cell.run == 3);
    CHECK(cell.absolute == 2);
    CHECK(cell.relative == 1);
    CHECK(steps_of(cell) == std::vector{fine, fine, fine, MatrixStep::Difference, fine});
  }
  files::check_contains(table, "abs   WRONG");
  files::check_contains(table, "difference 3  on [3]: output 0: 1 of 3 elements differ; at [1], 0 instead of 2");
}

TEST_CASE("matrix: a pass is rejected where its needs are not granted, and its guard refuses in every runtime") {
  for (const dg::MatrixCell& cell :
       dg::run_matrix({magnitude_case()}, {.exporters = plain_exporters()}, GuardOverOne{})) {
    INFO(to_string(cell.exporter), cell.error);
    if (!cell.exporter.backed || cell.hint == dg::Hint::Dynamic) {
      CHECK(cell.step == MatrixStep::Rejected);
      CHECK_FALSE(cell.failed());
      CHECK(cell.error.starts_with(cell.exporter.backed ? DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC
                                                        : DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS));
    } else if (cell.hint == dg::Hint::Auto) {
      constexpr MatrixStep fine = MatrixStep::None;
      CHECK(steps_of(cell) == std::vector{fine, MatrixStep::Run, MatrixStep::Run, fine, fine});
      CHECK(cell.run == 1);
      CHECK(cell.guards == std::vector<std::string>{"n >= 2"});
    } else {
      CHECK(cell.success());
    }
  }
}

TEST_CASE("matrix: each step is told from the others") {
  const dg::MatrixOptions one{.exporters = {"backed-strict-intact-plain-reloaded"}, .hints = {dg::Hint::Auto}};
  const dg::MatrixCell frozen = dg::run_matrix({magnitude_case()}, one, dg::passes::FreezeShapes{}).at(0);
  CHECK(frozen.step == MatrixStep::LostDimension);
  CHECK(frozen.error == "dimension 'n' is fixed to 2");

  const dg::MatrixCell thrown = dg::run_matrix({magnitude_case()}, one, Throws{}).at(0);
  CHECK(thrown.step == MatrixStep::Export);
  CHECK(thrown.error == "planted");
  CHECK_FALSE(thrown.absolute);

  const auto picky = [](const dg::Data& inputs) {
    if (inputs[0].tensor().count() == 1) throw std::runtime_error("planted");
    return magnitudes(inputs);
  };
  const auto pair = [](const dg::Data& inputs) {
    return inputs[0].tensor().count() == 0 ? floats({0}) : magnitudes(inputs);
  };
  const std::vector cases{magnitude_case("picky", picky), magnitude_case("shape", pair), magnitude_case()};
  const auto cells = dg::run_matrix(cases, one);
  REQUIRE(cells.size() == 3);
  CHECK(cells[0].step == MatrixStep::ExpectedValues);
  CHECK(cells[0].run == 2);
  CHECK(cells[1].step == MatrixStep::Comparison);
  CHECK(cells[1].error == "output 0: float[0] instead of float[1]");
  CHECK(cells[2].success());

  dg::MatrixOptions hasty = one;
  hasty.stop_at_failure = true;
  CHECK(dg::run_matrix(cases, hasty).size() == 1);
  hasty.cases = {"a*"};
  CHECK(dg::run_matrix(cases, hasty).at(0).case_name == "abs");
}

TEST_CASE("matrix: wrong usage throws before any cell runs") {
  CHECK_THROWS_WITH_AS(dg::run_matrix({magnitude_case()}, {.cases = {"abz"}}),
                       "no case matches 'abz'; did you mean 'abs'?", dg::UsageError);
  CHECK_THROWS_AS(dg::run_matrix({magnitude_case()}, {.exporters = {"eager"}}), dg::UsageError);
  CHECK_THROWS_AS(dg::run_matrix({magnitude_case(), magnitude_case()}), dg::UsageError);
  CHECK_THROWS_AS(magnitude_case("abs", nullptr), dg::UsageError);
}

TEST_CASE("matrix: a user's text stays text in each form") {
  const std::vector<dg::MatrixCell> cells{{.case_name = "=1+1|\x1b[2J\n\"<b>\xff",
                                           .step = MatrixStep::Export,
                                           .error = " @SUM(A1), [a](https://example.org)",
                                           .guards = {"-n < 3"}}};
  files::check_contains(format_matrix(cells, dg::MatrixFormat::Table), R"(=1+1|\x1b[2J\x0a"<b>\xff)");
  const std::string markdown = format_matrix(cells, dg::MatrixFormat::Markdown);
  files::check_contains(markdown, R"(| =1+1\|\\x1b\[2J\\x0a"\<b\>\\xff | no export |)");
  files::check_contains(markdown, R"(\[a\](https:\//example.org))");
  files::check_contains(format_matrix(cells, dg::MatrixFormat::Json), "\"=1+1|\\u001b[2J\\n\\\"<b>\\ufffd\"");
  const std::string csv = format_matrix(cells, dg::MatrixFormat::Csv);
  files::check_contains(
      csv, R"("'=1+1|\x1b[2J\x0a""<b>\xff",0,oblivious-strict-intact-plain-evaluator,AUTO,false,export,,)");
  files::check_contains(csv, R"x("' @SUM(A1), [a](https://example.org)",,,"'-n < 3",)x");
  CHECK(format_matrix({}, dg::MatrixFormat::Table) == "case\n\n0 cells\n");
}
