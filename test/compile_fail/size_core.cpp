// The misuses of a policy for each dimension, on an IR of one's own.
#include <dimguard/sizes.hpp>
namespace dg = dimguard;

struct Ir {};
using Mixed = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height">>;

struct Align {
#ifdef FAIL_EXAMPLES_OF_A_DYNAMIC_AXIS
  // error: this code needs ExamplesOf a dimension that the policy keeps DYNAMIC
  using needs = dg::Needs<dg::ExamplesOf<"height">, dg::ExamplesOf<"batch">>;
#else
  using needs = dg::Needs<dg::ExamplesOf<"height">>;
#endif
  void operator()(Ir& /*ir*/, dg::SizeAccess<needs>& sizes) const {
    sizes.guard(sizes.dim<"height">() % 8 == 0);
#ifdef FAIL_GUARD_ON_A_DYNAMIC_AXIS
    // error: this guard involves a dimension whose example the code did not ask for
    // shows: batch
    sizes.guard(sizes.dim<"batch">() * sizes.dim<"height">() > 64);
#endif
  }
};

struct Ask {
  using needs = dg::Needs<>;
  void operator()(Ir& ir, dg::SizeAccess<needs>& sizes) const {
    static_cast<void>(ir);
#ifdef FAIL_GUARD_WITHOUT_THE_NEED
    // error: guard(cond) reads the example sizes
    sizes.guard(sizes.dim<"height">() % 8 == 0);
#else
    static_cast<void>(sizes.proven(sizes.dim<"height">() % 8 == 0));
#endif
#ifdef FAIL_RUNS_A_STRONGER_PASS
    // error: a pass may run only passes whose needs are among its own
    sizes.run(Align{}, ir);
#endif
  }
};

struct NoExamplesAtAll {
  static constexpr bool granted_by(const dg::PolicyInfo& policy) { return !policy.backed; }
};

template <class Need>
struct Wants {
  using needs = dg::Needs<Need>;
  void operator()(Ir& /*ir*/, dg::SizeAccess<needs>& /*sizes*/) const {}
};

void run(Ir& ir, dg::SizeContext<Mixed>& sizes, dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Auto>>& blind) {
  dg::Pipeline{Align{}, Ask{}}.run(ir, sizes);
#ifdef FAIL_MISSPELLED_AXIS
  // error: this code needs ExamplesOf a dimension that the policy does not name
  dg::Pipeline{Wants<dg::ExamplesOf<"hight">>{}}.run(ir, sizes);
#endif
#ifdef FAIL_OWN_NEED
  // error: this code has a need whose granted_by(policy) is false
  dg::Pipeline{Wants<NoExamplesAtAll>{}}.run(ir, sizes);
#else
  dg::Pipeline{Wants<NoExamplesAtAll>{}}.run(ir, blind);
#endif
#ifdef FAIL_REPEAT_CANNOT_SEE_CHANGES
  // error: Repeat can't see whether your own IR has changed
  dg::Pipeline{dg::Repeat{Ask{}}}.run(ir, sizes);
#endif
}
