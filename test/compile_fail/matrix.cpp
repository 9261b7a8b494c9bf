// The matrix finds by concept only what a function declares. These forms of its catalogue must declare it.
#include <dimguard/matrix/traced.hpp>
namespace dg = dimguard;

const auto branch = [](const auto& x) {
  if (x.template size<0>() > 4) return -x;
  return x;
};

const auto times_length = [](const auto& x) { return x * static_cast<std::int64_t>(x.template size<0>()); };

const auto guarded = dg::with_needs<dg::Examples>(
    [](auto& tracer, const auto& x) { return tracer.guard(x.template size<0>() > 4) ? -x : x; });

void cases(const dg::CaseData& data) {
  const auto x = dg::input<float, dg::Dynamic<"n">>("x");
#ifdef FAIL_BRANCH_ON_A_SIZE
  // error: C++ can't branch on a size that is not static
  dg::trace<dg::Oblivious>(branch, x);
#else
  dg::traced_case("branch", data, dg::with_needs<dg::StaticShapes>(branch), x);
#endif

#ifdef FAIL_SIZE_AS_AN_INTEGER
  // error: a size that is not static is not an integer
  dg::trace<dg::Oblivious>(times_length, x);
#else
  dg::traced_case("times-length", data, dg::with_needs<dg::StaticShapes>(times_length), x);
#endif

#ifdef FAIL_REJECTED_BRANCH
  // error: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions
  dg::trace<dg::Oblivious>(dg::with_needs<dg::StaticShapes>(branch), x);
#endif

#ifdef FAIL_REJECTED_GUARD
  // error: this code needs Examples, but an Oblivious program has no example sizes
  dg::trace<dg::Oblivious>(guarded, x);
#else
  dg::traced_case("guard", data, guarded, x);
#endif
}
