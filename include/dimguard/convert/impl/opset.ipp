#pragma once

#include <unordered_set>

#include "dimguard/convert/impl/expansions/attention.hpp"
#include "dimguard/convert/impl/expansions/expand.hpp"
#include "dimguard/convert/opset.hpp"
#include "dimguard/passes/decompose.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/opset.hpp"

namespace dimguard::detail {
namespace opsets {

using FunctionSet = std::unordered_set<const Function*>;

/// A function's body has no types, so one that needs converting is inlined, and so is each that calls it. On the way
/// down that is all of them, since any operator may take fewer types.
inline FunctionSet functions_to_inline(Model& model, int target) {
  FunctionSet chosen;
  for (const auto& function : model.functions) {
    if (target < model.opset() || !retarget(*function, target)) chosen.insert(function.get());
  }
  for (std::size_t before = 0; std::exchange(before, chosen.size()) != chosen.size();) {
    for (const auto& function : model.functions) {
      for_each_node(*function->body, [&](const NodeData& node) {
        if (chosen.contains(node.function)) chosen.insert(function.get());
      });
    }
  }
  // Only a body at the model's own version can be inlined.
  for (const auto& function : model.functions) {
    if (chosen.contains(function.get())) retarget(*function, model.opset());
  }
  return chosen;
}

struct InlineChosen {
  using needs = Needs<>;
  static constexpr std::string_view name = "convert-opset";

  void operator()(Rewriter<needs>& rw) const {
    for (bool again = !chosen.empty(); std::exchange(again, false);) {
      for (const Node node : rw.nodes()) {
        if (!chosen.contains(data_of(node)->function)) continue;
        const std::string label = node.label();
        if (!rw.inline_node(node) || node.attached())
          throw ModelError(concat(label, " can't be converted to opset ", target, ": its function can't be inlined"));
        again = true;
      }
    }
    if (!chosen.empty()) rw.remove_unused_functions();
  }

  FunctionSet chosen;
  int target;
};

/// Inlines and decomposes, at the program's own opset.
inline void simplify_for(const AnyProgram& program, int target) {
  ProgramState& state = state_of(program);
  const PipelineOptions options;
  PassRunner runner(program, options);
  runner.run(InlineChosen{functions_to_inline(state.model, target), target});
  if (target > state.model.opset()) return;
  if (target < op_infos[op::Attention].first_opset) runner.run(SpellOutMasks{target});
  runner.run(passes::Decompose{.opset = target});
  // What the pass left is expanded later, or is an error.
  std::erase_if(state.findings, [](const Finding& finding) { return finding.rule == "not-decomposed"; });
}

/// Opset 22 only gave these operators bfloat16, and ONNX Runtime has not followed.
inline void warn_of_missing_kernels(ProgramState& state) {
  std::vector<Op> named;
  for_each_node(*state.model.main, [&](NodeData& data) {
    const Op op = data.op;
    const bool is_missing = op == op::GlobalLpPool || op == op::MaxRoiPool || op == op::RoiAlign ||
                            (has_trait(op, Trait::Random) && op != op::Dropout);
    if (!is_missing || std::ranges::count(named, op) > 0) return;
    named.push_back(op);
    state.findings.push_back(
        {Level::Warning, "no-kernel", "ONNX Runtime 1.26 runs this operator only up to opset 21", label(data)});
  });
}

class WorkingCopy : public AnyProgram {
 public:
  explicit WorkingCopy(const ProgramState& state) : AnyProgram(copy_program(state, state.policy)) {}
};

}  // namespace opsets

DIMGUARD_INLINE std::unique_ptr<ProgramState> convert_to_opset(const ProgramState& state, int opset) {
  if (opset == state.model.opset()) return copy_program(state, state.policy);
  expect_reachable_opset(state.model.opset(), opset);
  const opsets::WorkingCopy program(state);
  try {
    opsets::simplify_for(program, opset);
    if (state.model.opset() < 22 && opset >= 22) opsets::warn_of_missing_kernels(state_of(program));
    return move_to_opset(state_of(program), opset, opsets::expand);
  } catch (const ModelError& error) {
    if (state.model.path.empty() || std::string_view(error.what()).starts_with(state.model.path)) throw;
    throw ModelError(concat(printable(state.model.path), ": ", error.what()));
  }
}

}  // namespace dimguard::detail
