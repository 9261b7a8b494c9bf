#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/cli/impl/summary.hpp"
#include "dimguard/infer/impl/explain.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::cli {

/// The open shapes that one node, or one input, is to blame for.
struct LostShapes {
  const NodeData* node;
  Loss loss;
  std::vector<const ValueData*> values;
};

inline std::vector<LostShapes> lost_shapes(const ProgramState& state) {
  std::vector<LostShapes> groups;
  std::unordered_map<const NodeData*, std::size_t> group_of;
  for (const OpenValue& open : open_values(state.model, state.inference)) {
    const auto [entry, is_new] = group_of.try_emplace(open.node, groups.size());
    if (is_new) groups.push_back({open.node, open.loss, {}});
    groups[entry->second].values.push_back(open.value);
  }
  return groups;
}

inline const char* reason_for(Loss loss) {
  switch (loss) {
    case Loss::UndeclaredInput:
      return "an input's type or rank is not declared";
    case Loss::NoRule:
      return "the operator is unknown; see --trust-declared";
    case Loss::DataDependent:
      return "the size depends on data";
    case Loss::Gap:
      break;
  }
  return "the operator's rule could not tell";
}

/// Visits what the nodes compute, in subgraphs too, with the depth of its graph. Constants are left out.
template <class Visit>
void for_each_computed(const GraphData& graph, std::size_t depth, const Visit& visit) {
  for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
    for_each_subgraph(*node, [&](const GraphData& inner) { for_each_computed(inner, depth + 1, visit); });
    for (const ValueData* value : node->outputs) {
      if (value != nullptr && node->op != op::Constant) visit(*value, depth);
    }
  }
}

inline void print_section(std::ostream& out, const std::vector<Row>& rows) {
  if (rows.size() == 1) return;
  out << '\n';
  print_table(out, rows, std::string(rows.front().size(), 'l'));
}

/// Spells each type as it is at usual sizes, with a mark if that is shorter than the exact formula. No dimension is 0
/// there; and for a size that is open, none is so large that float arithmetic on it would round.
class PlainTypes {
 public:
  PlainTypes(ProgramState& state, bool exact) : state_(state), exact_(exact) {}

  std::string operator()(const Type& type) {
    std::string whole = to_string(type);
    const auto is_simple = [](Dim size) { return constant(size) || as_symbol(size) != nullptr; };
    if (exact_ || !type.shape.ranked() || std::all_of(type.shape.begin(), type.shape.end(), is_simple)) return whole;
    Type plain = type;
    Dims sizes = type.shape.to_dims();
    for (Dim& size : sizes) {
      if (is_simple(size)) continue;
      size = usual_sizes(false).simplify(size);
      const Dim moderate = is_exact(size) ? size : usual_sizes(true).simplify(size);
      if (!is_exact(moderate) || identical(moderate, size)) continue;
      size = moderate;
      has_bounded_ = true;
    }
    plain.shape = sizes;
    const std::string text = to_string(plain);
    if (text.size() >= whole.size()) return whole;
    has_marked_ = true;
    return text + " *";
  }

  std::string footnote() const {
    if (!has_marked_) return "";
    return concat("* may differ where a dimension is 0", has_bounded_ ? concat(" or above ", largest_usual) : "",
                  "; --exact shows how\n");
  }

 private:
  static constexpr std::int64_t largest_usual = 65536;

  const Facts& usual_sizes(bool bounded) {
    std::optional<Facts>& facts = bounded ? bounded_ : non_empty_;
    if (facts) return *facts;
    facts.emplace(state_.symbols, state_.facts());
    for (const DimensionState& dimension : state_.dimensions) {
      facts->assume(dimension.size >= 1);
      if (bounded) facts->assume(dimension.size <= largest_usual);
    }
    return *facts;
  }

  ProgramState& state_;
  bool exact_;
  bool has_marked_ = false;
  bool has_bounded_ = false;
  std::optional<Facts> non_empty_;
  std::optional<Facts> bounded_;
};

inline void print_shapes(std::ostream& out, const AnyProgram& program, bool every_value, bool exact) {
  PlainTypes spelled(state_of(program), exact);
  std::vector<Row> rows{{"value", "from", "type"}};
  for (const Value input : program.graph().inputs()) rows.push_back({input.name(), "input", spelled(input.type())});
  if (every_value) {
    for_each_computed(*state_of(program).model.main, 0, [&](const ValueData& value, std::size_t depth) {
      rows.push_back(
          {std::string(2 * depth, ' ') + value.name, std::string(value.producer->op_type()), spelled(value.type)});
    });
  }
  for (const Value output : program.graph().outputs())
    rows.push_back({output.name(), "output", spelled(output.type())});
  print_table(out, rows, "lll");
  out << spelled.footnote();
}

inline void print_explanations(std::ostream& out, const AnyProgram& program) {
  std::vector<Row> dimensions{{"dimension", "hint", "size"}};
  for (const Dimension& each : program.dimensions()) {
    dimensions.push_back({each.name, to_string(each.hint), describe(program, each)});
  }
  print_section(out, dimensions);

  std::vector<Row> conditions{{"condition", "required by"}};
  for (const Requirement& each : input_conditions(state_of(program).inference)) {
    conditions.push_back({to_string(each.cond), label(*each.node)});
  }
  print_section(out, conditions);

  std::vector<Row> open{{"open shape", "first lost at", "why"}};
  for (const LostShapes& lost : lost_shapes(state_of(program))) {
    const std::string others = lost.values.size() > 1 ? concat(" and ", lost.values.size() - 1, " more") : "";
    open.push_back({lost.values.front()->name + others, lost.node == nullptr ? "the inputs" : label(*lost.node),
                    reason_for(lost.loss)});
  }
  print_section(out, open);
}

inline Json value_json(const ValueData& value) {
  Json entry{{"name", value.name}, {"type", to_string(value.type)}, {"shape", nullptr}};
  if (value.type.shape.ranked()) {
    Json& sizes = entry["shape"] = Json::array();
    for (const Dim size : value.type.shape) sizes.push_back(size_json(size));
  }
  if (value.producer != nullptr) entry["node"] = label(*value.producer);
  if (value.graph != nullptr && value.graph->owner != nullptr) entry["inside"] = label(*value.graph->owner);
  return entry;
}

inline Json inference_json(const AnyProgram& program) {
  const ProgramState& state = state_of(program);
  Json json{{"policy", policy_name(program)}, {"dimensions", dimensions_json(program)}};
  for (const char* list : {"inputs", "outputs", "values", "conditions", "frozen", "open"}) json[list] = Json::array();
  for (const Value input : program.graph().inputs()) json["inputs"].push_back(value_json(*data_of(input)));
  for (const Value output : program.graph().outputs()) json["outputs"].push_back(value_json(*data_of(output)));
  for_each_computed(*state.model.main, 0,
                    [&](const ValueData& value, std::size_t) { json["values"].push_back(value_json(value)); });
  for (const Requirement& each : input_conditions(state.inference)) {
    json["conditions"].push_back({{"condition", to_string(each.cond)}, {"node", label(*each.node)}});
  }
  for (const Freeze& each : state.inference.freezes()) {
    json["frozen"].push_back({{"dimension", each.symbol->name}, {"size", each.size}, {"node", label(*each.node)}});
  }
  for (const OpenValue& each : open_values(state.model, state.inference)) {
    json["open"].push_back({{"value", each.value->name},
                            {"node", each.node == nullptr ? Json() : Json(label(*each.node))},
                            {"reason", to_string(each.loss)}});
  }
  json["findings"] = findings_json(program.findings());
  return json;
}

inline int run_infer_command(Invocation& invocation) {
  const AnyProgram& program = invocation.load(invocation.arguments.text("MODEL"));
  invocation.print(program.findings());
  const bool saves = invocation.arguments.has("--output");
  if (saves) invocation.save_result(program);
  if (invocation.json()) {
    print_json(invocation.out, inference_json(program));
  } else {
    print_shapes(invocation.out, program, !saves && !invocation.arguments.has("--brief"),
                 invocation.arguments.has("--exact"));
    print_explanations(invocation.out, program);
  }
  return exit_done;
}

DIMGUARD_INLINE Command infer_command() {
  return {.name = "infer",
          .summary = "Show every value's shape as a formula of the input sizes",
          .example = "dimguard infer model.onnx --dim batch=dynamic --dim seq=1..2048",
          .options = {{.names = "MODEL", .help = "An .onnx, .onnxtxt or .pt2 file", .required = true},
                      {"-o,--output", "OUT", "Write the model with its shapes as value_info; implies --brief"},
                      weights_option(),
                      {"--brief", "", "Of the values, list only the inputs and outputs"},
                      {"--exact", "", "Show the cases for empty tensors too, as --json and -o do"}},
          .run = run_infer_command};
}

}  // namespace dimguard::detail::cli
