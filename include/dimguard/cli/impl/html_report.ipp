#pragma once

#include <algorithm>

#include "dimguard/cli/impl/cost_plot.hpp"
#include "dimguard/cli/impl/html_report.hpp"
#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/report/impl/markup.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::cli {
namespace html {

inline constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c1e21; --soft: #62676e; --line: #dfe2e6; --paper: #fff;
        --dynamic: #0b62c4; --open: #b84e00; --error: #b00020; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e8eb; --soft: #a0a6ae; --line: #3a3f45; --paper: #17191c;
          --dynamic: #6cb1ff; --open: #ffa45c; --error: #ff8391; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .4rem; }
p { margin: .2rem 0; color: var(--soft); }
.figures { display: flex; flex-wrap: wrap; gap: .8rem; margin-top: 1.2rem; }
.figures p { flex: 1 1 9rem; border: 1px solid var(--line); border-radius: 6px; padding: .6rem .9rem; }
.figures b { display: block; font-size: 1.4rem; color: var(--ink); }
section { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid var(--line); }
th { color: var(--soft); font-weight: 600; }
td:first-child { white-space: nowrap; }
:is(th, td):last-child { width: 50%; padding-right: 0; }
.r { text-align: right; }
.bar { display: block; height: .45rem; margin: .15rem 0; background: var(--line); }
.bar + .bar { background: var(--dynamic); }
.plots { display: flex; flex-wrap: wrap; gap: 0 1.5rem; }
figure { flex: 1 1 20rem; max-width: 30rem; margin: 1rem 0 0; }
svg text { font-size: 12px; fill: var(--soft); }
.grid { stroke: var(--line); }
polyline { fill: none; stroke-width: 2; stroke: var(--dynamic); }
.before { stroke: var(--soft); stroke-dasharray: 5 5; }
.static, .note { color: var(--soft); }
.dynamic { color: var(--dynamic); }
.open, .warning { color: var(--open); }
.error { color: var(--error); }
</style>
)";

/// The cells are markup; the first row is the heading. `alignment` is as for `print_table`.
inline std::string section(std::string_view title, const std::vector<Row>& rows, std::string_view alignment) {
  std::string text = concat("<section><h2>", title, "</h2>\n");
  if (rows.size() == 1) return text + "<p>None.</p></section>\n";
  text += "<table>\n";
  for (const Row& row : rows) {
    const char* const tag = &row == &rows.front() ? "th" : "td";
    text += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += concat('<', tag, alignment[column] == 'r' ? " class=\"r\">" : ">", row[column], "</", tag, '>');
    }
    text += "</tr>\n";
  }
  return text + "</table></section>\n";
}

inline std::string span(std::string_view style, std::string_view text) {
  return concat("<span class=\"", style, "\">", escape_markup(text), "</span>");
}

inline std::string sized(Dim size, std::string_view text) {
  const SizeKind kind = kind_of_size(size);
  return span(kind == SizeKind::Static ? "static" : kind == SizeKind::Dynamic ? "dynamic" : "open", text);
}

inline std::string operators(const OperatorCounts& before, const OperatorCounts& after) {
  struct Line {
    std::string name;
    std::size_t before = 0;
    std::size_t after = 0;
  };
  std::vector<Line> lines;
  for (const auto& [name, count] : before) lines.push_back({name, count, after.contains(name) ? after.at(name) : 0});
  for (const auto& [name, count] : after) {
    if (!before.contains(name)) lines.push_back({name, 0, count});
  }
  const auto larger = [](const Line& line) { return std::max(line.before, line.after); };
  std::sort(lines.begin(), lines.end(), [&](const Line& a, const Line& b) {
    return larger(a) == larger(b) ? a.name < b.name : larger(a) > larger(b);
  });
  const auto bar = [&](std::size_t count) {
    const std::size_t most = larger(lines.front());
    return concat(R"(<span class="bar" style="width: )", ((100 * count) + most - 1) / most, "%\"></span>");
  };
  std::vector<Row> rows{{"Operator", "Before", "After", "Change", ""}};
  for (const Line& line : lines) {
    const std::int64_t change = static_cast<std::int64_t>(line.after) - static_cast<std::int64_t>(line.before);
    rows.push_back({escape_markup(line.name), concat(line.before), concat(line.after),
                    change == 0 ? "" : with_sign(change), bar(line.before) + bar(line.after)});
  }
  return section("Operators", rows, "lrrrl");
}

inline std::string plots(const AnyProgram& program, const ReportBaseline& before, const Cost& after) {
  const std::vector<std::vector<NamedSize>> sweep = sizes_along(program, after.sizes, before.plotted);
  if (sweep.size() < 2) return "";
  std::string text;
  for (const auto& [title, amount] :
       {std::pair("Multiply-adds", &Cost::multiply_adds), {"Peak memory bytes", &Cost::peak_memory}}) {
    std::vector<PlotPoint> points;
    for (const std::vector<NamedSize>& sizes : sweep) {
      const std::optional<std::int64_t> first = evaluate(before.cost.*amount, sizes);
      const std::optional<std::int64_t> second = evaluate(after.*amount, sizes);
      if (first && second) points.push_back({sizes.front().size, *first, *second});
    }
    if (points.size() > 1) text += plot(title, sweep.front().front().name, points);
  }
  return concat("<div class=\"plots\">", text, "</div>\n");
}

inline std::string cost_tables(const AnyProgram& program, const ReportBaseline& before) {
  const Cost after = cost(program, before.cost.sizes);
  const std::vector<NamedSize> sizes = with_derived(program, after.sizes);
  const auto cell = [&](const Amount& amount) {
    return (amount.complete ? "" : "≥&nbsp;") + with_commas(evaluate(amount, sizes));
  };
  const auto row = [&](const char* name, Amount Cost::* amount) {
    constexpr std::size_t longest = 240;
    const std::string formula = evaluate(after.*amount, {}) ? "" : to_string(after.*amount);
    return Row{name, cell(before.cost.*amount), cell(after.*amount),
               formula.size() > longest ? span("note", "long; 'dimguard cost' prints it") : span("dynamic", formula)};
  };
  std::string text = section(after.sizes.empty() ? "Cost" : "Cost at " + escape_markup(join(after.sizes)),
                             {{"Amount", "Before", "After", "Formula after"},
                              row("Parameters", &Cost::parameters),
                              row("Multiply-adds", &Cost::multiply_adds),
                              row("Peak memory bytes", &Cost::peak_memory)},
                             "lrrl") +
                     plots(program, before, after);
  if (after.uncounted.empty()) return text;
  constexpr std::size_t most_listed = 10;
  std::vector<Row> rows{{"Amount", "Of", "Why"}};
  for (const Cost::Gap& gap : std::span(after.uncounted).first(std::min(most_listed, after.uncounted.size()))) {
    rows.push_back({gap.amount, escape_markup(gap.node), escape_markup(gap.reason)});
  }
  if (after.uncounted.size() > most_listed) {
    rows.push_back({"", "", span("note", concat("and ", after.uncounted.size() - most_listed, " more"))});
  }
  return text + section("Not counted", rows, "lll");
}

inline std::string pass_table(const PipelineReport& report) {
  std::vector<Row> rows{{"Pass", "Runs", "Changed", "Nodes", "ms", "Rules fired"}};
  for (const PassTotal& total : total_by_pass(report)) {
    rows.push_back({total.changes == 0 ? span("note", total.pass) : escape_markup(total.pass), concat(total.runs),
                    concat(total.changes), with_sign(total.node_change), milliseconds(total.seconds),
                    escape_markup(describe(total.rules))});
  }
  return section("Passes", rows, "lrrrrl");
}

inline std::string dimensions(const AnyProgram& program) {
  std::vector<Row> rows{{"Dimension", "Hint", "Size"}};
  for (const Dimension& each : program.dimensions()) {
    rows.push_back({escape_markup(each.name), to_string(each.hint), sized(each.size, describe(program, each))});
  }
  return section("Dimensions", rows, "lll");
}

inline std::string type_markup(const Type& type) {
  if (!type.is_tensor() || !type.shape.ranked()) return span("open", to_string(type));
  std::vector<std::string> sizes;
  for (const Dim size : type.shape) sizes.push_back(sized(size, to_string(size)));
  return concat(escape_markup(to_string(type.element)), '[', join(sizes), ']');
}

inline std::string inputs_and_outputs(Graph graph) {
  std::vector<Row> rows{{"Value", "Role", "Type"}};
  for (const Value value : graph.inputs())
    rows.push_back({escape_markup(value.name()), "input", type_markup(value.type())});
  for (const Value value : graph.outputs())
    rows.push_back({escape_markup(value.name()), "output", type_markup(value.type())});
  return section("Inputs and outputs", rows, "lll");
}

inline std::string findings(const AnyProgram& program) {
  std::vector<Row> rows{{"Kind", "Pass", "Node", "Message"}};
  for (const Finding& finding : program.findings()) {
    rows.push_back({span(to_string(finding.level), concat(finding.level, ": ", finding.rule)),
                    escape_markup(finding.pass), escape_markup(finding.node), escape_markup(finding.message)});
  }
  return section("Findings", rows, "llll");
}

inline std::string figures(const AnyProgram& program, const OperatorCounts& before, const PipelineReport& passes) {
  std::size_t nodes = 0;
  for (const auto& [name, count] : before) nodes += count;
  double seconds = 0;
  for (const PassReport& pass : passes.passes) seconds += pass.seconds;
  const std::vector<Dimension> all = program.dimensions();
  const auto dynamic =
      std::count_if(all.begin(), all.end(), [](const Dimension& each) { return !constant(each.size); });
  const auto figure = [](const std::string& value, std::string_view what) {
    return concat("<p><b>", value, "</b>", what, "</p>");
  };
  return concat("<div class=\"figures\">", figure(concat(nodes, " → ", program.node_count()), "nodes"),
                figure(concat(dynamic, " of ", all.size()), "dimensions dynamic"),
                figure(concat(program.findings().size()), "findings"),
                figure(milliseconds(seconds) + " ms", "in passes"), "</div>\n");
}

}  // namespace html

DIMGUARD_INLINE ReportBaseline report_baseline(const AnyProgram& program, const std::vector<NamedSize>& sizes,
                                               std::string plotted) {
  Cost counted = cost(program, sizes);
  const auto is_plotted = [&](const NamedSize& size) { return size.name == plotted; };
  if (!plotted.empty() && std::none_of(counted.sizes.begin(), counted.sizes.end(), is_plotted)) {
    throw UsageError(concat("--plot: dimension ", quote(plotted), " is not free: it is ",
                            state_of(program).facts().simplify(program.dim(plotted))));
  }
  return {count_operators(program), std::move(counted), std::move(plotted)};
}

DIMGUARD_INLINE std::string html_report(const AnyProgram& program, const ReportBaseline& before,
                                        const PipelineReport& passes) {
  const std::string name = escape_markup(file_name_of(state_of(program).model.path));
  return concat(html::head, "<title>", name, " · dimguard</title>\n<h1>", name, "</h1>\n<p>Optimized by dimguard ",
                DIMGUARD_VERSION, " under ", escape_markup(policy_name(program)), ", at opset ", program.opset(),
                ".</p>\n", html::figures(program, before.operators, passes), html::findings(program),
                html::dimensions(program), html::cost_tables(program, before),
                html::operators(before.operators, count_operators(program)), html::pass_table(passes),
                html::inputs_and_outputs(program.graph()), "</html>\n");
}

}  // namespace dimguard::detail::cli
