// The errors that the README and the page on policies show.
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

void align(dg::Rewriter<dg::Needs<dg::ExamplesOf<"seq">>>& rw) {
#ifdef FAIL_GUARD_ON_BATCH
  // error: this guard involves a dimension whose example the code did not ask for
  // quoted in: README.md
  rw.guard(rw.dim<"batch">() == 1);
#else
  rw.guard(rw.dim<"seq">() % 8 == 0);
#endif
}

void rewrite(dg::Program<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>& program) {
#ifdef FAIL_FREEZE
  // error: this code needs Examples
  // quoted in: docs/policies.md
  dg::Pipeline{dg::passes::FreezeShapes{}}.run(program);
#else
  dg::Pipeline{dg::passes::Optimize{}}.run(program);
#endif
}
