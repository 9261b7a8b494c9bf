// A guard on two dimensions needs both to be AUTO. One that the ranges decide is not recorded.
#include <dimguard/sizes.hpp>

namespace dg = dimguard;

struct FitsInCache {
  using needs = dg::Needs<dg::ExamplesOf<"height", "width">>;
  void operator()(bool& fits, dg::SizeAccess<needs>& sizes) const {
    fits = sizes.guard(sizes.dim<"height">() * sizes.dim<"width">() <= 65536);
  }
};

template <class... Axes>
bool fits_with_guards(std::size_t guards) {
  using Policy = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, Axes...>;
  dg::SizeContext<Policy> sizes(dg::example<"height">(64), dg::example<"width">(64));
  bool fits = false;
  dg::Pipeline{FitsInCache{}}.run(fits, sizes);
  return fits && sizes.guards().size() == guards;
}

int main() {
  const bool unbounded = fits_with_guards<dg::Auto<"height">, dg::Auto<"width">>(1);
  const bool bounded = fits_with_guards<dg::Auto<"height", 1, 256>, dg::Auto<"width", 1, 256>>(0);
  return unbounded && bounded ? 0 : 1;
}
