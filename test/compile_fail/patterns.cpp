// A malformed rule does not compile.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;
using namespace dimguard::pattern;

constexpr auto x = any<"x">;
constexpr auto stray = any<"stray">;

auto unbound_in_replacement() {
#ifdef FAIL_UNBOUND_IN_REPLACEMENT
  // error: this capture is not bound by the rule's pattern
  // shows: stray
  return rule("r", Neg(Neg(x))).to(stray);
#else
  return rule("r", Neg(Neg(stray))).to(stray);
#endif
}

auto unbound_in_condition() {
#ifdef FAIL_UNBOUND_IN_CONDITION
  // error: this capture is not bound by the rule's pattern
  return rule("r", Relu(x)).when(rank(stray) == 2).to(x);
#else
  return rule("r", Relu(x).as(stray)).when(rank(stray) == 2).to(x);
#endif
}

auto bound_in_one_arm() {
#ifdef FAIL_BOUND_IN_ONE_ARM
  // error: this capture is not bound by the rule's pattern
  return rule("r", either(x + stray, Neg(x))).to(stray);
#else
  return rule("r", either(x + stray, Neg(x))).to(x);
#endif
}

auto wrong_arity() {
#ifdef FAIL_ARITY
  // error: this operator does not take that many inputs
  return Where(x, x);
#else
  return Where(x, x, x);
#endif
}

auto beyond_its_needs() {
#ifdef FAIL_GUARD_WITHOUT_EXAMPLES
  // error: this condition guards on the example sizes, which is beyond the rule's needs
  return rule("r", Relu(x)).when(guard(dim(x, 0) == 1)).to(x);
#else
  return rule<dg::Needs<dg::Examples>>("r", Relu(x)).when(guard(dim(x, 0) == 1)).to(x);
#endif
}

void union_of_needs(dg::Program<dg::Policy<dg::Oblivious, dg::Hint::Auto>>& program) {
#ifdef FAIL_UNION_OF_NEEDS
  // error: this code needs Examples, but an Oblivious program has no example sizes
  dg::Pipeline{Rules("p", unbound_in_replacement(), beyond_its_needs())}.run(program);
#else
  dg::Pipeline{Rules("p", unbound_in_replacement())}.run(program);
#endif
}
