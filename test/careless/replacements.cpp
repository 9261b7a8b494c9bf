// careless TRIES MODEL...: makes random replacements whose sizes are right only for an example. After each one that the
// rewriter accepts, the saved model must still take every size that the original took.
#include <iostream>
#include <map>
#include <random>

#include "dimguard/pipeline.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/program/save.hpp"

namespace dg = dimguard;
namespace op = dg::op;

namespace {

using Protected = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
using Sizes = std::vector<dg::NamedSize>;

std::optional<dg::Ints> numbers_at(const Sizes& sizes, const auto& formulas) {
  dg::Ints numbers;
  for (const dg::Dim formula : formulas) {
    const auto number = evaluate(formula, sizes);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// Why the program does not run on zeros of these sizes; empty if it does. This asks the evaluator, not the prover.
std::string failure_at(const Sizes& sizes, const dg::AnyProgram& declared, const dg::AnyProgram& program) try {
  dg::Data inputs;
  for (const dg::Value input : declared.graph().inputs()) {
    const auto shape = input.shape().ranked() ? numbers_at(sizes, input.shape()) : std::nullopt;
    if (!shape) return "an input has no known shape";
    inputs.emplace_back(dg::Tensor(input.element_type(), *shape));
  }
  dg::run(program, inputs);
  return {};
} catch (const dg::Error& error) {
  return error.what();
}

/// Different sizes at which the program runs, the smallest first.
std::vector<Sizes> sizes_that_run(const dg::AnyProgram& program, std::mt19937& random) {
  std::vector<Sizes> found;
  for (std::size_t attempt = 0; attempt < 24 && found.size() < 4; ++attempt) {
    constexpr std::array choices{1, 2, 3, 5, 8, 16, 32, 33};
    Sizes sizes;
    for (const dg::Dimension& dimension : program.dimensions()) {
      const std::int64_t size = choices.at(random() % std::min(1 + (2 * attempt), choices.size()));
      sizes.push_back({dimension.name, std::max(size, program.bounds(dimension.size).min)});
    }
    if (failure_at(sizes, program, program).empty()) found.push_back(sizes);
  }
  return found;
}

struct Careless {
  using needs = dg::Needs<>;
  const Sizes& example;
  std::mt19937& random;
  std::string& done;

  void operator()(dg::Rewriter<needs>& rw) const {
    const std::vector<dg::Node> nodes = rw.graph().nodes();
    if (nodes.empty()) return;
    const dg::Node node = nodes[random() % nodes.size()];
    const dg::Value old = node.output();
    if (!old || !old.shape().ranked() || !node.subgraphs().empty()) return;
    const auto shape = numbers_at(example, old.shape());
    const std::size_t kind = random() % 9;
    try {
      const dg::Value made = shape ? make(rw, node, *shape, kind) : dg::Value();
      if (made && rw.try_replace(old, made)) done = "kind " + std::to_string(kind) + " at " + node.label();
    } catch (const dg::RewriteError&) {
      done.clear();  // a node that is invalid at every size
    }
  }

  /// What equals the node's result at the example's sizes, and perhaps at no other.
  dg::Value make(dg::BasicRewriter& rw, dg::Node node, const dg::Ints& shape, std::size_t kind) const {
    const dg::Value old = node.output();
    const dg::ElementType type = old.element_type();
    if (kind < 2) {
      const auto contents = old.elements() != nullptr ? numbers_at(example, *old.elements()) : std::nullopt;
      if (contents) return rw.literal(dg::Tensor::from_integers(type, shape, *contents));
      if (!is_floating(type)) return {};
      const dg::Value constant = rw.literal(dg::Tensor(type, shape));
      return kind == 0 ? constant : rw.add(op::Expand, {constant, rw.shape_value(old.shape())});
    }
    dg::Ints symbolic_axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (!rw.constant(old.shape()[axis])) symbolic_axes.push_back(axis);
    }
    if (symbolic_axes.empty()) return {};
    const dg::Value same = rw.add_like(node, node.inputs()).output();
    const std::int64_t axis = symbolic_axes[random() % symbolic_axes.size()];
    const std::int64_t length = shape[static_cast<std::size_t>(axis)];
    const auto restored = [&](dg::Value value) { return rw.add(op::Reshape, {value, rw.shape_value(old.shape())}); };
    switch (kind) {
      case 2:
        return restored(rw.add(op::Reshape, {same, rw.integers(shape)}));
      case 3:
        return restored(rw.squeeze(same, {axis}));
      case 4:
        return restored(rw.slice(same, {0}, {length}, {axis}));
      case 5:
        return restored(rw.add(op::Expand, {same, rw.integers(shape)}));
      case 6:
        return restored(rw.split(same, axis, {length})[0]);
      default:
        break;
    }
    // Each position along the axis, looked up in a table that is as long as the example.
    dg::Ints positions(static_cast<std::size_t>(length));
    std::iota(positions.begin(), positions.end(), 0);
    const dg::Value range = rw.add(op::Range, {rw.size_value(0), rw.size_value(old.shape()[axis]), rw.size_value(1)});
    const dg::Value looked_up = rw.add(kind == 7 ? op::Gather : op::GatherElements, {rw.integers(positions), range});
    return rw.add(op::Gather, {same, looked_up}, {{"axis", axis}});
  }
};

/// What the saved model no longer takes; empty if it takes all that `original` does.
std::string narrowing(const dg::AnyProgram& original, const dg::AnyProgram& changed, const Sizes& sizes) {
  const auto saved = dg::from_bytes<dg::Policy<dg::Oblivious, dg::Hint::Auto>>(dg::to_bytes(changed));
  if (changed.guards().size() != original.guards().size()) return "it took a guard";
  for (const dg::Dimension& dimension : original.dimensions()) {
    const dg::Interval before = original.bounds(dimension.size);
    for (const dg::Interval after :
         {changed.bounds(changed.dim(dimension.name)), saved.bounds(saved.dim(dimension.name))}) {
      if (after.min > before.min || after.max < before.max) return dimension.name + " is narrower";
    }
  }
  return failure_at(sizes, original, saved);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int tries = std::stoi(arguments.at(0));
  std::map<std::string, int> counts;
  for (const std::string& path : std::span(arguments).subspan(1)) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat
    const auto original = dg::load<Protected>(path, {.lenient = true});
    const std::vector<Sizes> sizes = sizes_that_run(original, random);
    ++counts[sizes.size() < 2 ? "models that don't run on zeros" : "models"];
    auto program = dg::clone(original);
    for (int attempt = 0; attempt < tries && sizes.size() >= 2; ++attempt) {
      const std::size_t example = random() % (sizes.size() - 1);
      std::string done;
      dg::Pipeline{Careless{sizes[example], random, done}}.run(program);
      ++counts[done.empty() ? "refused or not made" : "accepted"];
      const std::string fault = done.empty() ? "" : narrowing(original, program, sizes[example + 1]);
      if (fault.empty()) continue;
      ++counts["faults"];
      std::cout << path << ", try " << attempt << ", " << done << ": " << fault << '\n';
      program = dg::clone(original);
    }
  }
  for (const auto& [what, count] : counts) std::cout << what << ": " << count << '\n';
  return counts["faults"] == 0 && counts["accepted"] > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
