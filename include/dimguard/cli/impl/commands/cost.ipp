#pragma once

#include <algorithm>

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/cli/impl/summary.hpp"
#include "dimguard/report/cost.hpp"
#include "dimguard/report/impl/largest_first.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::cli {

inline Json number_json(std::optional<std::int64_t> number) { return number ? Json(*number) : Json(); }

/// So that a gap can't be read as 0, the total is null unless it is complete.
inline Json amount_json(const Amount& amount, const std::vector<NamedSize>& sizes) {
  const std::optional<std::int64_t> fixed = evaluate(amount, {});
  const Json counted = fixed ? Json(*fixed) : Json(to_string(amount));
  return {{"total", amount.complete ? counted : Json()},
          {"counted", counted},
          {"counted_at_sizes", number_json(evaluate(amount, sizes))}};
}

inline Json cost_json(const AnyProgram& program, const Cost& cost) {
  Json json{{"dimensions", dimensions_json(program)},
            {"sizes", Json::object()},
            {"nodes", cost.nodes},
            {"parameters", amount_json(cost.parameters, cost.sizes)},
            {"multiply_adds", amount_json(cost.multiply_adds, cost.sizes)},
            {"peak_memory", amount_json(cost.peak_memory, cost.sizes)},
            {"costliest", Json::array()},
            {"uncounted", Json::array()},
            {"findings", findings_json(program.findings())}};
  for (const NamedSize& size : cost.sizes) json["sizes"][size.name] = size.size;
  json["parameters"]["bytes"] = cost.parameter_bytes;
  for (const Amount::Sum& sum : cost.peak_memory.sums) {
    json["peak_memory"]["largest_of"].push_back({{"bytes", to_string(sum)}, {"node", sum.node}});
  }
  for (const Cost::OfNode& each : cost.costliest) {
    json["costliest"].push_back({{"node", each.node},
                                 {"multiply_adds", size_json(each.multiply_adds)},
                                 {"at_sizes", number_json(evaluate(each.multiply_adds, cost.sizes))}});
  }
  for (const Cost::Gap& gap : cost.uncounted) {
    json["uncounted"].push_back({{"node", gap.node}, {"amount", gap.amount}, {"reason", gap.reason}});
  }
  return json;
}

/// Prints the heading and the first `most` rows, in as many columns as `alignment` has.
inline void print_first_rows(std::ostream& out, std::vector<Row> rows, std::string_view alignment, std::size_t most) {
  if (rows.size() == 1) return;
  const std::size_t hidden = rows.size() - 1 - std::min(most, rows.size() - 1);
  rows.resize(rows.size() - hidden);
  out << '\n';
  print_table(out, rows, alignment);
  if (hidden > 0) out << "and " << hidden << " more; see --top\n";
}

inline void print_cost(std::ostream& out, const Cost& cost, std::size_t most) {
  const bool has_formulas = !cost.sizes.empty();
  const std::size_t columns = has_formulas ? 1 : 0;
  const auto row = [&](const char* name, const Amount& amount, const std::string& formula) {
    return Row{name, (amount.complete ? "" : "at least ") + with_commas(evaluate(amount, cost.sizes)), formula};
  };
  const std::vector<Amount::Sum>& peaks = cost.peak_memory.sums;
  print_table(out,
              {{"cost", has_formulas ? "at " + join(cost.sizes) : "count", "formula"},
               row("parameters", cost.parameters, ""),
               row("parameter bytes", {{{{cost.parameter_bytes}}}, cost.parameters.complete}, ""),
               row("multiply-adds", cost.multiply_adds, to_string(cost.multiply_adds)),
               row("peak memory bytes", cost.peak_memory,
                   peaks.size() == 1 ? to_string(cost.peak_memory) : "the largest of those below")},
              std::string_view("lrl", 2 + columns));

  std::vector<Row> rows{{"memory peaks at", "bytes", "formula"}};
  const auto bytes_at = [&](const Amount::Sum& sum) { return evaluate(sum, cost.sizes).value_or(INT64_MAX); };
  for (const Amount::Sum& sum : largest_first(peaks, bytes_at)) {
    rows.push_back({sum.node.empty() ? "the start" : sum.node, with_commas(evaluate(sum, cost.sizes)), to_string(sum)});
  }
  print_first_rows(out, rows, std::string_view("lrl", 2 + columns), most);

  rows = {{"costliest node", "multiply-adds", "formula"}};
  for (const Cost::OfNode& each : cost.costliest) {
    rows.push_back({each.node, with_commas(evaluate(each.multiply_adds, cost.sizes)), to_string(each.multiply_adds)});
  }
  print_first_rows(out, rows, std::string_view("lrl", 2 + columns), most);

  const auto operators =
      largest_first(cost.nodes, [](const auto& entry) { return static_cast<std::int64_t>(entry.second); });
  rows = {{"operator", "nodes"}};
  for (const auto& [name, count] : operators) rows.push_back({name, concat(count)});
  print_first_rows(out, rows, "lr", SIZE_MAX);

  rows = {{"not counted", "of", "why"}};
  for (const char* amount : {"parameters", "multiply-adds", "memory"}) {
    for (const Cost::Gap& gap : cost.uncounted) {
      if (gap.amount == amount) rows.push_back({gap.amount, gap.node, gap.reason});
    }
  }
  print_first_rows(out, rows, "lll", std::max<std::size_t>(most, 1));
}

inline int run_cost_command(Invocation& invocation) {
  const auto most = static_cast<std::size_t>(invocation.arguments.integer("--top", 10));
  const AnyProgram& program = invocation.load(invocation.arguments.text("MODEL"));
  invocation.print(program.findings());
  const Cost counted = cost(program, example_sizes(invocation.arguments));
  if (invocation.json()) {
    print_json(invocation.out, cost_json(program, counted));
  } else {
    print_cost(invocation.out, counted, most);
  }
  return exit_done;
}

DIMGUARD_INLINE Command cost_command() {
  return {.name = "cost",
          .summary = "Count operators, parameters, multiply-adds and memory, as formulas of the input sizes",
          .example = "dimguard cost model.onnx --dim batch=1 --example seq=512",
          .options = {{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                      {"--top", "N", "How many nodes each table lists (default 10); --json lists all"}},
          .run = run_cost_command};
}

}  // namespace dimguard::detail::cli
