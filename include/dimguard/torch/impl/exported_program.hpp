// What an archive says, as plain data. PyTorch's torch/_export/serde/schema.py is the specification.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "dimguard/torch/call.hpp"
#include "dimguard/torch/impl/plumbing.hpp"

namespace dimguard::pt2::detail {

struct Size {
  std::int64_t number = 0;
  std::string formula{};  ///< in SymPy's `srepr`; empty for a number
  std::optional<std::int64_t> example{};
};

struct TensorInfo {
  ElementType type = ElementType::Undefined;  ///< of the parts, if it is complex
  bool is_complex = false;
  std::vector<Size> sizes;
  std::vector<Size> strides;
  Size offset;
};

struct Argument {
  TorchValue value{};  ///< its kind, and its contents unless it has one of the following
  std::string name{};  ///< of the input or result that it is
  std::vector<Argument> items{};
  std::shared_ptr<const Graph> graph{};
};

struct Node {
  std::string target;  ///< without "torch.ops."
  std::vector<std::pair<std::string, Argument>> arguments;
  std::vector<Argument> results;  ///< lists are spliced in, here and in a graph's outputs
  SourceLocation source;
};

struct Graph {
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  std::vector<Node> nodes;
  std::unordered_map<std::string, TensorInfo> tensors;
  std::unordered_set<std::string> used;
  bool has_complex = false;

  const TensorInfo* info(const std::string& name) const {
    const auto found = tensors.find(name);
    return found == tensors.end() ? nullptr : &found->second;
  }
};

/// What an input or an output of the main graph is for.
struct Role {
  enum Kind : std::uint8_t { User, Weight, Mutation, Ignored };
  Kind kind = Ignored;
  std::string name{};  ///< of the weight, of what is mutated, or a user output's path in the returned structure
};

struct Weight {
  /// Equal for weights that are one tensor under several names.
  std::string identity;
  /// Throws `FileError` if it can't be read, which matters only if it is used.
  std::function<Tensor()> read;
};

struct ExportedProgram {
  Graph graph;
  std::vector<Role> inputs;   ///< one for each of the graph's
  std::vector<Role> outputs;  ///< likewise
  std::unordered_map<std::string, Weight> weights;
  std::map<std::string, Interval> ranges;  ///< by symbol or formula, in Python's spelling
  std::vector<std::string> guards;         ///< Python expressions
};

/// Reads example sizes only if `examples`. Throws `FileError`.
DIMGUARD_INLINE ExportedProgram read_archive(const std::string& path, bool examples);

}  // namespace dimguard::pt2::detail
