// A pass gets what it declares, and nothing more.
#include <dimguard/dimguard.hpp>

using namespace dimguard;

struct Guards {
#ifdef FAIL_GUARD
  // error: guard(cond) reads the example sizes
  using needs = Needs<>;
#else
  using needs = Needs<Examples>;
#endif
  void operator()(Rewriter<needs>& rw) const { rw.guard(rw.program().dim("batch") == 1); }
};

struct Specializes {
#ifdef FAIL_SPECIALIZE
  // error: specialize(dim) reads the example sizes
  using needs = Needs<StaticShapes>;
#else
  using needs = Needs<Examples>;
#endif
  void operator()(Rewriter<needs>& rw) const { rw.specialize(rw.program().dim("batch")); }
};

struct ReadsSizes {
#ifdef FAIL_SIZES
  // error: sizes(value) takes every size for an integer
  using needs = Needs<Examples>;
#else
  using needs = Needs<StaticShapes>;
#endif
  void operator()(Rewriter<needs>& rw) const { rw.sizes(rw.graph().inputs().front()); }
};

struct Generic {
#ifdef FAIL_GENERIC_PASS
  // error: guard(cond) reads the example sizes
  using needs = Needs<>;
#else
  using needs = Needs<Examples>;
#endif
  void operator()(auto& rw) const { rw.guard(rw.program().dim("batch") == 1); }
};

struct TakesAStrongerRewriter {
#ifdef FAIL_STRONGER_REWRITER
  // error: a pass is given only the needs that it declares
  using needs = Needs<>;
#else
  using needs = Needs<Examples>;
#endif
  void operator()(Rewriter<Needs<Examples>>& /*rw*/) const {}
};

struct DeclaresNothing {
#ifdef FAIL_NO_NEEDS
  // error: a pass must declare what it needs
#else
  using needs = Needs<>;
#endif
  void operator()(Rewriter<Needs<>>& /*rw*/) const {}
};

void run(Program<Policy<Backed, Hint::Static>>& program) {
  Pipeline{Guards{}, Specializes{}, ReadsSizes{}, Generic{}}.run(program);
  Pipeline{Guards{}, Repeat{Pipeline{TakesAStrongerRewriter{}, DeclaresNothing{}}}}.run(program);
}
