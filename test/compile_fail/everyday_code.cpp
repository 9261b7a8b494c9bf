// Everyday C++ in a pass works, or gives one sentence.
#include <cmath>
#include <dimguard/pass.hpp>
namespace dg = dimguard;

struct Stronger {
  using needs = dg::Needs<dg::ChangesMeaning>;
  void operator()(dg::Rewriter<needs>& rw) const { rw.editor().remove_output("y"); }
};

void pass(dg::Rewriter<dg::Needs<>>& rw, dg::Value value, dg::Dim size) {
#ifdef FAIL_DIVISION
  // error: sizes have no '/'
  size = size / 8;
#else
  size = floor_div(size, 8);
#endif
#ifdef FAIL_FRACTION
  // error: a size is a formula of integers
  size = size * 0.5;
#endif
#ifdef FAIL_SQUARE_ROOT
  // error: a symbolic size is not an integer
  value = rw.scalar(dg::ElementType::Float, std::sqrt(size));
#endif
#ifdef FAIL_COMPARED_CONSTANT
  // error: constant(dim) may hold no number
  if (rw.constant(size) == 1) return;
#else
  if (rw.proven(size == 1)) return;
#endif
#ifdef FAIL_SIZE_AS_AN_ATTRIBUTE
  // error: a symbolic size is not an integer
  rw.add(dg::op::Concat, {value}, {{"axis", size}});
#else
  rw.add(dg::op::Concat, {value}, {{"axis", rw.constant(size).value()}});
#endif
#ifdef FAIL_EDITOR
  // error: editor() changes what the program means
  rw.editor();
#endif
#ifdef FAIL_NESTED_PASS
  // error: a pass may run only passes whose needs are among its own
  rw.run(Stronger{});
#endif
}

void allowed(dg::Rewriter<Stronger::needs>& rw) { rw.run(Stronger{}); }
