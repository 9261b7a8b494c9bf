// Scopes nest: the inner loop's count depends on the outer loop's index.
#include <dimguard/sizes.hpp>
#include <iostream>

namespace dg = dimguard;

int main() {
  dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>> sizes;
  const dg::Dim n = sizes.declare("n");
  const dg::Dim tile = sizes.declare("tile", 1);

  dg::SizeScope tiles = sizes.scope();
  const dg::Dim start = tiles.index("t", dg::ceil_div(n, tile)) * tile;
  const auto stays_inside = [&](dg::Dim count) {
    dg::SizeScope elements = tiles.scope();
    const dg::Dim j = elements.index("j", count);
    return elements.proven(start + j < n);
  };

  const dg::Dim clamped = dg::min(tile, n - start);
  std::cout << dg::c_prelude() << "int64_t count = " << dg::to_c(clamped) << ";\n";
  return !stays_inside(tile) && stays_inside(clamped) ? 0 : 1;
}
