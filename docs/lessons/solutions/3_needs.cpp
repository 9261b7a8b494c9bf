// A need of your own is a type that says which policies grant it.
#include <dimguard/sizes.hpp>

namespace dg = dimguard;

struct BoundedSizes {
  static constexpr bool granted_by(const dg::PolicyInfo& policy) {
    for (const dg::AxisInfo& axis : policy.axes) {
      if (axis.max == INT64_MAX) return false;
    }
    return policy.per_dimension;
  }
};

struct Preallocate {
  using needs = dg::Needs<BoundedSizes>;
  void operator()(std::int64_t& bytes, dg::SizeAccess<needs>& sizes) const {
    bytes = sizes.bounds(4 * sizes.dim<"batch">() * sizes.dim<"seq">()).max;
  }
};

using Bounded = dg::PerDimension<dg::Oblivious, dg::Dynamic<"batch", 1, 8>, dg::Dynamic<"seq", 0, 512>>;
using Unbounded = dg::PerDimension<dg::Oblivious, dg::Dynamic<"batch", 1, 8>, dg::Dynamic<"seq">>;
static_assert(!dg::Admits<Unbounded, Preallocate>);

int main() {
  dg::SizeContext<Bounded> sizes;
  std::int64_t bytes = 0;
  dg::Pipeline{Preallocate{}}.run(bytes, sizes);
  return bytes == 16384 ? 0 : 1;
}
