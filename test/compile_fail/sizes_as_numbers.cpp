// A symbolic size is no integer, and a comparison of sizes is no bool.
#include <dimguard/dimguard.hpp>

using namespace dimguard;

bool is_one(BasicRewriter& rw, Dim dim) {
#ifdef FAIL_BRANCH
  // error: a comparison of sizes is not a bool
  if (dim == 1) return true;
#else
  if (rw.proven(dim == 1)) return true;
#endif
  return false;
}

bool keeps_shape(BasicRewriter& rw, Node node) {
#ifdef FAIL_COMPARE_SHAPES
  // error: a comparison of sizes is not a bool
  return node.input(0).shape() == node.output().shape();
#else
  return rw.proven(node.input(0).shape() == node.output().shape());
#endif
}

std::int64_t width(Value value) {
#ifdef FAIL_INTEGER
  // error: a symbolic size is not an integer
  return value.shape()[-1];
#else
  return constant(value.shape()[-1]).value();
#endif
}

Value scale(BasicRewriter& rw, Dim dim) {
#ifdef FAIL_CAST
  // error: a symbolic size is not an integer
  return rw.integers({static_cast<std::int64_t>(dim)});
#else
  return rw.size_value(dim);
#endif
}

int rows(Dim dim) {
  int count = 0;
#ifdef FAIL_LOOP_BOUND
  // error: a comparison of sizes is not a bool
  for (int row = 0; row < dim; ++row) ++count;
#else
  for (int row = 0; row < constant(dim).value(); ++row) ++count;
#endif
  return count;
}
