// "Not proven" is not "proven false": each shortcut must be taken on a proof of its own condition.
#include <dimguard/sizes.hpp>

namespace dg = dimguard;

std::string plan(const dg::SizeQueries& sizes, dg::Dim batch) {
  if (sizes.proven(batch == 0)) return "zeros";
  if (sizes.proven(batch >= 1)) return "sum / batch";
  return "sum / max(batch, 1)";
}

int main() {
  dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>> sizes;
  const bool any_batch = plan(sizes, sizes.declare("batch")) == "sum / max(batch, 1)";
  const bool at_least_one = plan(sizes, sizes.declare("rows", 1)) == "sum / batch";
  return any_batch && at_least_one && plan(sizes, 0) == "zeros" ? 0 : 1;
}
