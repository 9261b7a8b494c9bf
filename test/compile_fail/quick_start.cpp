// The error that the README shows.
#include <dimguard/dimguard.hpp>
namespace dg = dimguard;

void rewrite(dg::Program<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>& program) {
#ifdef FAIL_FREEZE
  // error: this code needs Examples
  // quoted in: docs/policies.md
  dg::Pipeline{dg::passes::FreezeShapes{}}.run(program);
#else
  dg::Pipeline{dg::passes::Optimize{}}.run(program);
#endif
}
