#include "every_header.hpp"

std::size_t drop_idle_reshapes(dimguard::BasicRewriter& rw);

namespace {
struct FromAnotherUnit {
  using needs = dimguard::Needs<>;
  std::size_t* seen;
  void operator()(dimguard::Rewriter<needs>& rw) const { *seen = drop_idle_reshapes(rw); }
};
}  // namespace

bool shrinks(dimguard::Program<dimguard::Policy<dimguard::Oblivious, dimguard::Hint::Auto>>& program) {
  const std::size_t before = program.node_count();
  std::size_t seen = 0;
  dimguard::Pipeline{dimguard::passes::FoldShapes{}, dimguard::passes::MergeDuplicates{}, FromAnotherUnit{&seen}}.run(
      program);
  return program.node_count() < before && seen > 0;
}
