// The whole `dimguard` program, with one more pass.
// Run with: optimize test/fixtures/llama.onnx -o small.onnx --passes drop-idle-expand
#include <dimguard/cli/command_line.hpp>
namespace dg = dimguard;

struct DropIdleExpand {
  using needs = dg::Needs<>;
  static constexpr std::string_view name = "drop-idle-expand";
  static constexpr std::string_view summary = "Remove each Expand that provably keeps its input's shape";

  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Expand)) {
      if (rw.proven(node.input(0).shape() == node.output().shape())) rw.replace(node.output(), node.input(0));
    }
  }
};

int main(int argc, char** argv) { dg::command_line_main(argc, argv, DropIdleExpand{}); }
