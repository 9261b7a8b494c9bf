#pragma once

#include <algorithm>

#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/passes/inline_functions.hpp"
#include "dimguard/pipeline.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/report/cost.hpp"
#include "dimguard/report/impl/cost_walk.hpp"
#include "dimguard/report/impl/largest_first.hpp"

namespace dimguard {
namespace detail {
namespace costs {

/// A function's constants count once, however often it is called.
inline void count_parameters(const Model& model, Cost& cost) {
  Dim elements = 0;
  Dim bytes = 0;
  const auto count = [&](const Tensor& tensor) {
    elements += tensor.count();
    bytes += tensor.byte_size();
  };
  const auto count_within = [&](const GraphData& graph) {
    for_each_defined_value(graph, [&](const ValueData& value) {
      if (value.initializer || value.constant) count(value.initializer ? *value.initializer : *value.constant);
    });
    for (const Node node : Graph(const_cast<GraphData&>(graph)).nodes()) {
      // A function's body is not inferred, so its constants have not been read.
      const Attribute* stored = node.op() == op::Constant && !graph.facts ? node.attribute("value") : nullptr;
      if (stored != nullptr && stored->payload && stored->payload->reference.empty()) {
        count(*node.tensor_attribute("value"));
      }
      if (!has_learned_attributes(node)) continue;
      cost.parameters.complete = false;
      cost.uncounted.push_back({node.label(), "parameters", "they are in its attributes"});
    }
  };
  for_each_graph(*model.main, count_within);
  for (const auto& function : model.functions) for_each_graph(*function->body, count_within);
  cost.parameters.sums = {{{elements}}};
  cost.parameter_bytes = constant(bytes).value();
}

/// A size for each free dimension: the given one, or else one at which the model runs, if a few tries find one.
inline std::vector<NamedSize> typical_sizes(const ProgramState& state, const std::vector<NamedSize>& given) {
  for (const NamedSize& size : given) state.size_named(size.name);
  const std::vector<Cond> conditions = conditions_on_inputs(state);
  const auto sizes_near = [&](std::int64_t usual) {
    std::vector<NamedSize> sizes;
    for (const DimensionState& dimension : state.dimensions) {
      if (!identical(state.facts().simplify(dimension.size), dimension.symbol)) continue;
      const std::string& name = dimension.stated.name;
      const bool is_batch = dimension.input != nullptr && dimension.axis == 0 && dimension.input->type.shape.rank() > 1;
      const Interval bounds = state.facts().bounds(dimension.symbol);
      sizes.push_back({name, std::max(bounds.min, std::min(is_batch ? 1 : usual, bounds.max))});
      for (const NamedSize& size : given) {
        if (size.name == name) sizes.back().size = size.size;
      }
    }
    return sizes;
  };
  for (const std::int64_t usual : {128, 224, 192, 256, 64, 32, 8, 1}) {
    std::vector<NamedSize> sizes = sizes_near(usual);
    if (may_hold(conditions, sizes)) return sizes;
  }
  return sizes_near(128);
}

inline void sort_costliest(Cost& cost) {
  cost.costliest = largest_first(cost.costliest, [&](const Cost::OfNode& each) {
    return evaluate(each.multiply_adds, cost.sizes).value_or(INT64_MAX);
  });
}

}  // namespace costs

DIMGUARD_INLINE OperatorCounts count_operators(const AnyProgram& program) {
  const Model& model = state_of(program).model;
  OperatorCounts counts;
  const auto count = [&](const NodeData& node) {
    if (is_counted(node)) ++counts[qualified_op_type(node)];
  };
  for_each_node(*model.main, count);
  for (const auto& function : model.functions) for_each_node(*function->body, count);
  return counts;
}

DIMGUARD_INLINE std::vector<Cond> conditions_on_inputs(const ProgramState& state) {
  std::vector<Cond> conditions = state.assumptions();
  for (const Cond range : state.ranges) conditions.push_back(state.resolved(indicator(range)) != 0);
  for (const Guard& guard : state.guards) conditions.push_back(guard.cond);
  return conditions;
}

DIMGUARD_INLINE bool may_hold(const std::vector<Cond>& conditions, const std::vector<NamedSize>& sizes) {
  return std::none_of(conditions.begin(), conditions.end(), [&](Cond cond) { return evaluate(cond, sizes) == false; });
}

}  // namespace detail

DIMGUARD_INLINE std::string to_string(const Amount::Sum& sum) { return detail::join(sum.parts, " + "); }

DIMGUARD_INLINE std::string to_string(const Amount& amount) {
  return amount.sums.size() == 1 ? to_string(amount.sums[0]) : detail::concat("max(", detail::join(amount.sums), ')');
}

DIMGUARD_INLINE std::optional<std::int64_t> evaluate(const Amount::Sum& sum, const std::vector<NamedSize>& sizes) {
  std::int64_t total = 0;
  for (const Dim part : sum.parts) {
    const std::optional<std::int64_t> value = evaluate(part, sizes);
    if (!value || __builtin_add_overflow(total, *value, &total)) return {};
  }
  return total;
}

DIMGUARD_INLINE std::optional<std::int64_t> evaluate(const Amount& amount, const std::vector<NamedSize>& sizes) {
  std::optional<std::int64_t> largest;
  for (const Amount::Sum& sum : amount.sums) {
    const std::optional<std::int64_t> value = evaluate(sum, sizes);
    if (!value) return {};
    largest = std::max(largest, value);
  }
  return largest;
}

DIMGUARD_INLINE Cost cost(const AnyProgram& program, const std::vector<NamedSize>& sizes) {
  detail::ProgramState& state = detail::state_of(program);
  Cost result;
  result.sizes = detail::costs::typical_sizes(state, sizes);
  detail::costs::count_parameters(state.model, result);
  const auto walk = [&](const AnyProgram& walked) {
    result.nodes = detail::count_operators(walked);
    detail::costs::CostWalk(state, detail::state_of(walked), result).run();
  };
  if (state.model.functions.empty()) {
    walk(program);
  } else {
    // The values within a function have no types, since those differ from call to call.
    auto expanded = with_policy<Policy<Oblivious, Hint::Auto>>(program);
    Pipeline{passes::InlineFunctions{}}.run(expanded);
    walk(expanded);
  }
  detail::costs::sort_costliest(result);
  return result;
}

}  // namespace dimguard
