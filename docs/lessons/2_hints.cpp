// Lesson 2: hints as types.
#include <dimguard/sizes.hpp>
#include <iostream>

namespace dg = dimguard;

using Images = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height", 1, 4096>>;

struct Kernel {
  bool vectorized = false;
};

struct Vectorize {
  using needs = dg::Needs<dg::ExamplesOf<"height">>;
  void operator()(Kernel& kernel, dg::SizeAccess<needs>& sizes) const {
    kernel.vectorized = sizes.guard(sizes.dim<"height">() % 8 == 0);
#ifdef FAIL_GUARD_ON_BATCH
    // error: this guard involves a dimension whose example the code did not ask for
    // quoted in: docs/lessons/2-hints.md
    sizes.guard(sizes.dim<"batch">() == 1);
#endif
  }
};

static_assert(dg::Admits<Images, Vectorize>);
static_assert(!dg::Admits<dg::PerDimension<dg::Backed, dg::Dynamic<"height">>, Vectorize>);
static_assert(!dg::Admits<dg::PerDimension<dg::Oblivious, dg::Auto<"height">>, Vectorize>);

int main() {
  dg::SizeContext<Images> sizes(dg::example<"height">(64));
  Kernel kernel;
  dg::Pipeline{Vectorize{}}.run(kernel, sizes);
  for (const dg::Guard& guard : sizes.guards()) std::cout << guard.pass << " needs " << guard.cond << '\n';
  return kernel.vectorized && sizes.guards().size() == 1 ? 0 : 1;
}
