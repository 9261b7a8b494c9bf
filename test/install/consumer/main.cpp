// A stranger's program: it loads a model, rewrites it with a pass of its own and one of ours, and saves it.
#include <cstdio>

#include <dimguard/passes/fold_shapes.hpp>
#include <dimguard/pipeline.hpp>
#include <dimguard/program/load.hpp>
#include <dimguard/program/save.hpp>

namespace dg = dimguard;

static_assert(DIMGUARD_VERSION_MAJOR + DIMGUARD_VERSION_MINOR > 0);

struct DropIdleCast {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (auto node : rw.nodes(dg::op::Cast)) {
      if (node.input(0).element_type() == node.output().element_type()) rw.try_replace(node.output(), node.input(0));
    }
  }
};

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  auto program = dg::load<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(argv[1]);
  const std::size_t before = program.node_count();
  dg::Pipeline{DropIdleCast{}, dg::passes::FoldShapes{}}.run(program);
  dg::save(program, argv[2]);
  std::printf("%s %s\n", DIMGUARD_VERSION, to_string(program.graph().outputs().front().shape()).c_str());
  return program.node_count() < before ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
