#pragma once

#include <set>

#include "dimguard/torch/front_end.hpp"
#include "dimguard/torch/impl/inputs.hpp"
#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard {
namespace pt2::detail {

class Importer {
 public:
  Importer(const ExportedProgram& program, const ShapeRules& rules, const TorchOperators& operators)
      : program_(program),
        inputs_(program, findings_),
        builder_(inputs_.declarations, {.rules = rules}, torch_opset),
        interpreter_(builder_, operators, findings_) {}

  Imported run() {
    interpreter_.check_support(program_.graph);
    std::vector<Finding> reported_already;
    inputs_.state_conditions(builder_, reported_already);
    std::vector<TorchValue> inputs;
    for (std::size_t i = 0; i < program_.inputs.size(); ++i) {
      inputs.push_back(input(program_.inputs[i], program_.graph.inputs[i]));
    }
    const std::vector<TorchValue> outputs = interpreter_.run(program_.graph, inputs);

    std::set<std::string> mutated;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Role& role = program_.inputs[i];
      if (!Interpreter::was_written(inputs[i])) continue;
      mutated.insert(role.kind == Role::Weight ? role.name : program_.graph.inputs[i].name);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Role& role = program_.outputs[i];
      if (role.kind == Role::Mutation) mutated.insert(role.name);
      if (role.kind != Role::User || outputs[i].kind == TorchValue::Kind::None) continue;
      if (outputs[i].kind == TorchValue::Kind::Text) continue;
      builder_.output(builder_.unused_name(role.name.empty() ? "output" : role.name), outputs[i].to_tensor(builder_));
    }
    for (const std::string& name : mutated) {
      findings_.push_back({Level::Warning, "mutation",
                           concat("the program changes ", quote(name),
                                  " in place, which lasts for one run only; to keep the new value, take it as an "
                                  "input and return it")});
    }
    return {builder_.finish(), std::move(inputs_.hints), std::move(findings_)};
  }

 private:
  TorchValue input(const Role& role, const Argument& declared) {
    if (declared.name.empty()) return {};
    if (role.kind == Role::User) {
      const Value value = builder_.input(declared.name);
      if (declared.value.kind != TorchValue::Kind::Tensor) return value;
      return interpreter_.tensor_from([value] { return value; });
    }
    const auto found = program_.weights.find(role.name);
    if (found == program_.weights.end()) throw ModelError(concat("the archive lacks the weight ", quote(role.name)));
    const auto [shared, is_new] = weights_.try_emplace(found->second.identity);
    if (is_new) {
      shared->second = interpreter_.tensor_from([this, found] {
        return builder_.parameter(builder_.unused_name(found->first.empty() ? "weight" : found->first),
                                  found->second.read());
      });
    }
    return shared->second;
  }

  const ExportedProgram& program_;
  std::vector<Finding> findings_;
  UserInputs inputs_;
  TorchBuilder builder_;
  Interpreter interpreter_;
  std::map<std::string, TorchValue> weights_;
};

}  // namespace pt2::detail

DIMGUARD_INLINE const TorchOperators& torch_operators() {
  static const TorchOperators table = [] {
    using namespace pt2::detail;
    TorchOperators all;
    for (const auto add_family :
         {add_activations, add_arithmetic,   add_control_flow, add_convolution, add_creation,   add_gradients,
          add_indexing,    add_joining,      add_logic,        add_losses,      add_matrices,   add_normalization,
          add_pooling,     add_quantization, add_recurrent,    add_reductions,  add_resampling, add_scalars,
          add_sorting,     add_views,        add_complex}) {
      add_family(Table(all));
    }
    return all;
  }();
  return table;
}

DIMGUARD_INLINE Imported import_torch(const ImportRequest& request, const TorchOperators& operators) {
  const pt2::detail::ExportedProgram program = pt2::detail::read_archive(request.path, request.examples);
  try {
    return pt2::detail::Importer(program, request.rules, operators).run();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw ModelError(pt2::detail::printable(pt2::detail::concat(request.path, ": ", error.what())));
  }
}

DIMGUARD_INLINE bool pt2::detail::register_torch() {
  set_front_end(".pt2", [](const ImportRequest& request) { return import_torch(request, torch_operators()); });
  return true;
}

}  // namespace dimguard
