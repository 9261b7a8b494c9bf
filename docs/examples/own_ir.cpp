// Guards and proofs on an IR of your own.
// Built from the headers alone.
#include <dimguard/sizes.hpp>  // no graph and no ONNX
namespace dg = dimguard;

struct Loop {  // your own IR
  dg::Dim trips;
  bool has_tail = true;
};
using Loops = std::vector<Loop>;

struct AlignHeight {
  using needs = dg::Needs<dg::ExamplesOf<"height">>;  // ExamplesOf<"batch"> would not be admitted below
  void operator()(Loops&, dg::SizeAccess<needs>& sizes) const {
    sizes.guard(sizes.dim<"height">() % 8 == 0);
    // sizes.guard(sizes.dim<"batch">() * sizes.dim<"height">() > 64);  does not compile
  }
};

struct DropTails {
  using needs = dg::Needs<>;
  void operator()(Loops& loops, dg::SizeAccess<needs>& sizes) const {
    for (Loop& loop : loops)
      if (sizes.proven(loop.trips % 8 == 0)) loop.has_tail = false;
  }
};

int main() {
  using Mixed = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height">>;
  dg::SizeContext<Mixed> sizes(dg::example<"height">(64));
  Loops loops{{sizes.dim<"batch">() * sizes.dim<"height">()}, {sizes.dim<"batch">()}};
  dg::Pipeline{AlignHeight{}, DropTails{}}.run(loops, sizes);  // only the first loop loses its tail
  return !loops[0].has_tail && loops[1].has_tail ? 0 : 1;
}
