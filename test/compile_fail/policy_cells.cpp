// Every forbidden cell of policy and need, each beside the nearest policy that admits the pass.
#include <dimguard/dimguard.hpp>

using namespace dimguard;

struct Plain {
  using needs = Needs<>;
  void operator()(Rewriter<needs>& /*rw*/) const {}
};
struct ReadsExamples {
  using needs = Needs<Examples>;
  void operator()(Rewriter<needs>& rw) const { rw.specialize(rw.program().dim("batch")); }
};
struct ReadsSizes {
  using needs = Needs<StaticShapes>;
  void operator()(Rewriter<needs>& rw) const { rw.sizes(rw.graph().inputs().front()); }
};
struct ReadsBoth {
  using needs = Needs<Examples, StaticShapes>;
  void operator()(Rewriter<needs>& /*rw*/) const {}
};

template <class Guards, Hint Strongest>
Program<Policy<Guards, Strongest>>& program();

void cells() {
#ifdef FAIL_EXAMPLES_UNDER_OBLIVIOUS_STATIC
  // error: this code needs Examples, but an Oblivious program has no example sizes
  Pipeline{ReadsExamples{}}.run(program<Oblivious, Hint::Static>());
#else
  Pipeline{ReadsExamples{}}.run(program<Backed, Hint::Static>());
#endif

#ifdef FAIL_EXAMPLES_UNDER_OBLIVIOUS_AUTO
  // error: this code needs Examples, but an Oblivious program has no example sizes
  Pipeline{ReadsExamples{}}.run(program<Oblivious, Hint::Auto>());
#else
  Pipeline{ReadsExamples{}}.run(program<Backed, Hint::Auto>());
#endif

#ifdef FAIL_EXAMPLES_UNDER_OBLIVIOUS_DYNAMIC
  // error: this code needs Examples, but an Oblivious program has no example sizes
  Pipeline{ReadsExamples{}}.run(program<Oblivious, Hint::Dynamic>());
#else
  Pipeline{ReadsExamples{}}.run(program<Backed, Hint::Auto>());
#endif

#ifdef FAIL_EXAMPLES_UNDER_BACKED_DYNAMIC
  // error: this code needs Examples, but a guard could narrow a DYNAMIC dimension
  Pipeline{ReadsExamples{}}.run(program<Backed, Hint::Dynamic>());
#else
  Pipeline{ReadsExamples{}}.run(program<Backed, Hint::Auto>());
#endif

#ifdef FAIL_STATIC_SHAPES_UNDER_OBLIVIOUS_AUTO
  // error: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions
  Pipeline{ReadsSizes{}}.run(program<Oblivious, Hint::Auto>());
#else
  Pipeline{ReadsSizes{}}.run(program<Oblivious, Hint::Static>());
#endif

#ifdef FAIL_STATIC_SHAPES_UNDER_OBLIVIOUS_DYNAMIC
  // error: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions
  Pipeline{ReadsSizes{}}.run(program<Oblivious, Hint::Dynamic>());
#else
  Pipeline{ReadsSizes{}}.run(program<Oblivious, Hint::Static>());
#endif

#ifdef FAIL_STATIC_SHAPES_UNDER_BACKED_AUTO
  // error: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions
  Pipeline{ReadsSizes{}}.run(program<Backed, Hint::Auto>());
#else
  Pipeline{ReadsSizes{}}.run(program<Backed, Hint::Static>());
#endif

#ifdef FAIL_STATIC_SHAPES_UNDER_BACKED_DYNAMIC
  // error: this code needs StaticShapes, but the program may have AUTO or DYNAMIC dimensions
  Pipeline{ReadsSizes{}}.run(program<Backed, Hint::Dynamic>());
#else
  Pipeline{ReadsSizes{}}.run(program<Backed, Hint::Static>());
#endif

#ifdef FAIL_BOTH_NEEDS
  // error: this code needs Examples
  Pipeline{ReadsBoth{}}.run(program<Oblivious, Hint::Dynamic>());
#else
  Pipeline{ReadsBoth{}}.run(program<Backed, Hint::Static>());
#endif
}

void nesting() {
#ifdef FAIL_NESTED_IN_A_PIPELINE
  // error: this code needs Examples
  Pipeline{Plain{}, Pipeline{Plain{}, Repeat{Pipeline{Plain{}, passes::FreezeShapes{}}}}}.run(
      program<Oblivious, Hint::Auto>());
#else
  Pipeline{Plain{}, Pipeline{Plain{}, Repeat{Pipeline{Plain{}, passes::FreezeShapes{}}}}}.run(
      program<Backed, Hint::Auto>());
#endif
}
