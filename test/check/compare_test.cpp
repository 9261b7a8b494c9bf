#include "dimguard/verify/compare.hpp"

#include <doctest/doctest.h>

#include <limits>
#include <ostream>

namespace compare_test {

namespace dg = dimguard;
using dg::Tensor;
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

Tensor floats(const std::vector<float>& elements) {
  return Tensor::of<float>({static_cast<std::int64_t>(elements.size())}, elements);
}

TEST_CASE("a comparison tells the size, place and count of differences") {
  const auto nested = [](const std::vector<float>& elements) {
    return dg::Data{floats({7}),
                    dg::Datum::sequence(dg::ElementType::Float, {floats({}), Tensor::of<float>({2, 3}, elements)})};
  };
  const dg::Comparison found = dg::compare(nested({1, 2, 3, 4, 50, 6}), nested({2, 2, 3, 4, 55, 6}));
  CHECK(!found.agrees());
  CHECK(found.where.result == 1);
  CHECK(to_string(found) ==
        "2 of 7 elements differ; in item 1 at [1, 1], 55 instead of 50; largest error 5 (relative 1)");
  const dg::Comparison nans = dg::compare({floats({nan, nan, 1, 2})}, {floats({nan, 0, nan, 2})});
  CHECK(nans.nan_disagreements == 2);
  CHECK(nans.differing == 2);
  CHECK(nans.where.index == dg::Ints{1});
}

TEST_CASE("what agrees by default") {
  const auto big = [](std::int64_t n) { return Tensor::scalar<std::int64_t>((std::int64_t{1} << 60U) + n); };
  const auto half = [](double x) { return Tensor::from_doubles(dg::ElementType::Float16, {}, std::vector{x}); };
  const struct {
    const char* name;
    Tensor expected;
    Tensor actual;
    bool agrees;
  } cases[] = {
      {"rounding", floats({1, 100}), floats({1.000001F, 100.001F}), true},
      {"a sum that cancels", floats({10, 0}), floats({10, 1e-5F}), true},
      {"a tenth of a percent", floats({1, 1}), floats({1, 1.001F}), false},
      {"beside a mask", floats({-1e9F, 1}), floats({-1e9F, 1.01F}), false},
      {"infinities", floats({inf, -inf}), floats({inf, -inf}), true},
      {"a lost infinity", floats({inf}), floats({3e38F}), false},
      {"signed zeros", floats({0.0F}), floats({-0.0F}), true},
      {"half precision", half(1), half(1.001), true},
      {"integers that are one double", big(0), big(1), false},
      {"strings", Tensor::scalar<std::string>("a"), Tensor::scalar<std::string>("b"), false},
  };
  for (const auto& each : cases) {
    INFO(std::string(each.name));
    CHECK(dg::compare({each.expected}, {each.actual}).agrees() == each.agrees);
  }
  CHECK(dg::compare({floats({1})}, {floats({1.05F})}, {.relative = 0.1}).agrees());
  CHECK(!dg::compare({floats({1})}, {floats({1.000001F})}, {.relative = 0, .absolute = 0}).agrees());
}

TEST_CASE("another kind, type or shape is a difference, also without elements") {
  const auto mismatch = [](const dg::Data& a, const dg::Data& b) { return dg::compare(a, b).mismatch; };
  const Tensor empty(dg::ElementType::Float, {0, 2});
  CHECK(mismatch({empty}, {empty.reshaped({2, 0})}) == "float[2, 0] instead of float[0, 2]");
  CHECK(mismatch({empty}, {Tensor(dg::ElementType::Double, {0, 2})}) == "double[0, 2] instead of float[0, 2]");
  CHECK(mismatch({empty}, {dg::Datum()}) == "nothing instead of float[0, 2]");
  CHECK(mismatch({empty}, {empty, empty}) == "2 results instead of 1");
  CHECK(mismatch({dg::Datum::sequence(empty.type(), {empty})}, {dg::Datum::sequence(empty.type(), {})}) ==
        "a sequence of 0 of float instead of a sequence of 1 of float");
}

}  // namespace compare_test
