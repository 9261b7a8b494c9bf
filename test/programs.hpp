// Small programs from text, and what tests ask about them.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <unordered_set>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/pipeline.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/save.hpp"

namespace dg = dimguard;

namespace programs {

using Oblivious = dg::Policy<dg::Oblivious, dg::Hint::Auto>;
using Backed = dg::Policy<dg::Backed, dg::Hint::Auto>;

/// `graph` is a model's text without its header.
template <class Policy = Oblivious>
dg::Program<Policy> make(std::string_view graph, const dg::ProgramOptions& options = {}, int opset = 18) {
  return dg::parse<Policy>(
      dg::detail::concat("<ir_version: 10, opset_import: [\"\": ", opset, ", \"local\": 1]>\n", graph), options);
}

/// The operators of the main graph in order, without Constant: "Relu Add".
inline std::string operators(const dg::AnyProgram& program) {
  std::vector<std::string> names;
  for (const dg::Node node : program.graph().nodes()) {
    if (node.op() != dg::op::Constant) names.push_back(node.op_type());
  }
  return dg::detail::join(names, " ");
}

/// Checks the pipeline's contract: nodes are sorted, uses are listed, names are distinct, and the saved model loads.
inline void check_valid(const dg::AnyProgram& program) {
  using namespace dg::detail;
  std::unordered_set<std::string> names;
  for_each_node(*dg::detail::data_of(program.graph()), [&](NodeData& node) {
    for (const Operand& operand : node.inputs) {
      if (operand.value == nullptr) continue;
      REQUIRE(operand.value->graph != nullptr);
      REQUIRE(operand.use < operand.value->uses.size());
      REQUIRE(operand.value->uses[operand.use].node == &node);
      const NodeData* reader = ancestor_in(*operand.value->graph, node);
      REQUIRE(reader != nullptr);
      if (operand.value->producer != nullptr) REQUIRE(operand.value->producer->position < reader->position);
    }
    for (const ValueData* output : node.outputs) {
      if (output != nullptr && node.graph->owner == nullptr) REQUIRE(names.insert(output->name).second);
    }
  });
  CHECK(dg::from_bytes<Oblivious>(dg::to_bytes(program)).node_count() >= program.node_count());
}

/// A pass from a lambda.
template <class Body, class Needs = dg::Needs<>>
struct Pass {
  using needs = Needs;
  static constexpr std::string_view name = "test";
  Body body;
  void operator()(dg::Rewriter<needs>& rw) const { body(rw); }
};

template <class Needs = dg::Needs<>, class Policy, class Body>
dg::PipelineReport rewrite(dg::Program<Policy>& program, Body body) {
  return dg::Pipeline{Pass<Body, Needs>{body}}.run(program);
}

/// The message of the `Error` that `action` throws; empty if it throws nothing.
template <class Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace programs
