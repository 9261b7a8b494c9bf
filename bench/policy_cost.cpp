// One loop, run through the typed Pipeline and Rewriter, or on the non-template core. `costs.py` counts the
// instructions of `measured` in each.
#include "dimguard/pipeline.hpp"
#include "graphs.hpp"

namespace dg = dimguard;

namespace {

template <class AnyRewriter>
void drop_idle_reshapes(AnyRewriter& rw) {
  for (const dg::Node node : rw.nodes(dg::op::Reshape)) {
    if (rw.proven(node.input(0).shape() == node.output().shape())) rw.replace(node.output(), node.input(0));
  }
}

struct TypedPass {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const { drop_idle_reshapes(rw); }
};

}  // namespace

extern "C" [[gnu::noinline]] void measured(dg::Program<bench::Policy>& program, bool typed) {
  if (typed) {
    dg::Pipeline{TypedPass{}}.run(program);
    return;
  }
  const dg::PipelineOptions options;
  dg::PassReport report;
  dg::detail::PassContext context{program, options, report};
  auto rw = dg::detail::RewriterAccess::make<dg::Needs<>>(context);
  drop_idle_reshapes<dg::BasicRewriter>(rw);
}

int main(int argc, char** /*argv*/) try {
  auto program = dg::from_bytes<bench::Policy>(bench::chain(8000));
  measured(program, argc == 1);
  return program.node_count() < 8000 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
