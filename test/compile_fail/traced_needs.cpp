// Traced functions, builders and decompositions get the examples only if they say so, and only where the policy allows.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

using Auto = dg::Traced<float, dg::Auto<"n">>;
using Dynamic = dg::Traced<float, dg::Dynamic<"n">>;

struct Guarding {
#ifdef FAIL_UNDECLARED_GUARD
  // error: guard(condition) reads the example sizes
  using needs = dg::Needs<>;
#else
  using needs = dg::Needs<dg::Examples>;
#endif

  template <class X>
  X operator()(dg::Tracer<needs>& tracer, X x) const {
    return tracer.guard(x.template size<0>() > 4) ? x : -x;
  }
};

void traces(const Auto& loose, [[maybe_unused]] const Dynamic& protected_input) {
  dg::trace<dg::Backed>(Guarding{}, loose);
#ifdef FAIL_GUARD_WHEN_OBLIVIOUS
  // error: an Oblivious program has no example sizes
  dg::trace<dg::Oblivious>(Guarding{}, loose);
#endif
#ifdef FAIL_GUARD_WHEN_DYNAMIC
  // error: a guard could narrow a DYNAMIC dimension
  dg::trace<dg::Backed>(Guarding{}, protected_input);
#endif
#ifdef FAIL_EXAMPLE_RANK
  // error: the example's rank differs from the input's
  dg::input<float, dg::Auto<"n">>("x", {1, 2});
#endif
}

bool builds() {
#ifdef FAIL_BUILDER_WHEN_OBLIVIOUS
  // error: an Oblivious program has no example sizes
  using Guards = dg::Oblivious;
#else
  using Guards = dg::Backed;
#endif
  dg::Builder<dg::Policy<Guards, dg::Hint::Auto>, dg::Needs<dg::Examples>> builder(
      {{"x", dg::ElementType::Float, {"n"}}});
  return builder.guard(builder.dim("n") == 1);
}

struct ReadsExample {
  using needs = dg::Needs<dg::Examples>;
  static constexpr dg::Op decomposes = dg::op::ReduceSum;

  dg::Value operator()(dg::Rewriter<needs>& rw, dg::Node node) const {
    return rw.guard(node.input(0).shape() == node.output().shape()) ? node.input(0) : dg::Value();
  }
};

void decomposes(const Auto& x) {
#ifdef FAIL_ENTRY_WHEN_OBLIVIOUS
  // error: an Oblivious program has no example sizes
  // quoted in: docs/policies.md
  using Guards = dg::Oblivious;
#else
  using Guards = dg::Backed;
#endif
  auto program = dg::trace<Guards>([](auto a) { return dg::sum<0>(a); }, x);
  dg::Pipeline{dg::passes::Decompose{}.with(ReadsExample{})}.run(program);
}
