// A unit of passes in a header-only program: it has none of the bodies, and links to those of the other units.
#include <dimguard/pass.hpp>

std::size_t drop_idle_reshapes(dimguard::BasicRewriter& rw) {
  std::size_t seen = 0;
  for (const dimguard::Node node : rw.nodes(dimguard::op::Reshape)) {
    ++seen;
    const dimguard::Value input = node.input(0);
    const auto same = [&] { return input; };
    if (rw.proven(input.shape() == node.output().shape()))
      rw.replace(node.output(), rw.cond(rw.dim("seq") == 1, same, same));
  }
  return seen;
}
