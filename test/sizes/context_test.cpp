#include <doctest/doctest.h>

#include <map>
#include <unordered_set>

#include "dimguard/sizes.hpp"

namespace dg = dimguard;

namespace {

using Mixed = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height">, dg::Auto<"width", 1, 512>>;
using Open = dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>;
using Height = dg::Needs<dg::ExamplesOf<"height">>;
struct NoIr {};

template <class N, class Body>
struct IrPass {
  using needs = N;
  static constexpr std::string_view name = "test";
  Body body;
  auto operator()(NoIr& /*ir*/, dg::SizeAccess<needs>& sizes) const { return body(sizes); }
};

template <class N, class Body>
IrPass<N, Body> ir_pass(Body body) {
  return {body};
}

template <class N, class P, class Body>
dg::PipelineReport run_on(dg::SizeContext<P>& sizes, Body body) {
  return dg::Pipeline{ir_pass<N>(body)}.run(NoIr{}, sizes);
}

dg::SizeContext<Mixed> mixed() {
  return dg::SizeContext<Mixed>(dg::example<"batch">(1), dg::example<"height">(64), dg::example<"width">(32));
}

struct KnownRanges {
  static constexpr bool granted_by(const dg::PolicyInfo& policy) { return policy.per_dimension; }
};

static_assert(dg::Grants<Mixed, Height> && dg::Grants<Mixed, dg::Needs<dg::AutoExamples>>);
static_assert(!dg::Grants<Mixed, dg::Needs<dg::ExamplesOf<"height", "batch">>>);
static_assert(!dg::Grants<Mixed, dg::Needs<dg::Examples>> && !dg::Grants<Mixed, dg::Needs<dg::ExamplesOf<"depth">>>);
static_assert(!dg::Grants<dg::PerDimension<dg::Oblivious, dg::Auto<"height">>, Height>);
static_assert(dg::Grants<Mixed, dg::Needs<KnownRanges>> && !dg::Grants<Open::policy, dg::Needs<KnownRanges>>);
static_assert(dg::CanGuard<dg::SizeAccess<Height>, dg::CondOf<"height">>);
static_assert(!dg::CanGuard<dg::SizeAccess<Height>, dg::CondOf<"height", "batch">>);
static_assert(!dg::CanGuard<dg::SizeAccess<dg::Needs<>>> && !dg::CanSpecialize<dg::SizeAccess<dg::Needs<>>>);
static_assert(dg::Offers<dg::SizeAccess<dg::Needs<dg::Examples>>, dg::ExamplesOf<"height">>);
static_assert(std::is_same_v<decltype(std::declval<dg::DimOf<"a">>() * 2 + std::declval<dg::DimOf<"b", "a">>() > 1),
                             dg::CondOf<"a", "b">>);

}  // namespace

TEST_CASE("a guard on an AUTO dimension is answered from the example, recorded, and known afterwards") {
  auto sizes = mixed();
  const auto report = run_on<Height>(sizes, [](auto& access) {
    access.at("loop 3");
    CHECK(access.guard(access.template dim<"height">() % 8 == 0));
    CHECK_FALSE(access.guard(access.template dim<"height">() > 100));
  });
  CHECK(report.changed);
  REQUIRE(sizes.guards().size() == 2);
  CHECK(sizes.guards()[0].node == "loop 3");
  CHECK(sizes.findings().size() == 2);
  CHECK(sizes.proven(sizes.dim<"batch">() * sizes.dim<"height">() % 8 == 0));
  CHECK(sizes.bounds(sizes.dim("height")).max <= 100);
  CHECK(sizes.bounds(sizes.dim("width")).max == 512);
}

TEST_CASE("a guard on a plain Cond is checked when it is taken") {
  for (const char* text : {"batch == 1", "batch * height > 64", "batch == height", "width > 8"}) {
    CAPTURE(text);
    auto sizes = mixed();
    CHECK_THROWS_WITH_AS(run_on<Height>(sizes, [&](auto& access) { access.guard(access.parse_cond(text)); }),
                         doctest::Contains("pass test: "), dg::PolicyError);
    CHECK(sizes.guards().empty());
    CHECK(sizes.decide(sizes.parse_cond(text)) == dg::Truth::Unknown);
  }
}

TEST_CASE("a guard can't narrow a DYNAMIC dimension through a tie") {
  for (const char* tie : {"batch == height", "batch <= height", "height == 2 * batch", "batch + height <= 100"}) {
    CAPTURE(tie);
    auto sizes = mixed();
    sizes.assume(sizes.parse_cond(tie));
    CHECK_THROWS_AS(run_on<Height>(sizes, [](auto& access) { access.specialize(access.template dim<"height">()); }),
                    dg::PolicyError);
    CHECK(sizes.guards().empty());
  }
}

TEST_CASE("a pass that has captured the context can't assume or declare") {
  auto sizes = mixed();
  CHECK_THROWS_AS(run_on<dg::Needs<>>(sizes, [&](auto&) { sizes.assume(sizes.dim("batch") == 1); }), dg::PolicyError);
  CHECK_THROWS_AS(run_on<dg::Needs<>>(sizes, [&](auto&) { sizes.declare("k", 1); }), dg::PolicyError);
  const auto stronger = [&](auto&) {
    run_on<Height>(sizes, [](auto& inner) { inner.guard(inner.dim("height") > 1); });
  };
  CHECK_THROWS_AS(run_on<dg::Needs<>>(sizes, stronger), dg::PolicyError);
  CHECK(sizes.guards().empty());
}

TEST_CASE("a scope knows its case and its index, and forgets them") {
  Open sizes;
  const dg::Dim n = sizes.declare("n");
  const dg::Dim tile = sizes.declare("tile", {1, 64});
  {
    auto loop = sizes.scope();
    const dg::Dim i = loop.index("i", dg::floor_div(n, tile));
    CHECK(loop.proven(i * tile + tile <= n));
    CHECK(loop.proven(loop.parse_cond("i < n")));
    auto branch = loop.scope();
    CHECK(branch.assume(n == 8));
    CHECK(branch.constant(n + 1).value() == 9);
    CHECK_FALSE(branch.assume(n == 9));
  }
  CHECK(sizes.decide(n >= 1) == dg::Truth::Unknown);
  CHECK(sizes.dimensions().size() == 2);
}

TEST_CASE("the owner's mistakes are named") {
  Open sizes;
  const dg::Dim n = sizes.declare("n", 2);
  CHECK(identical(sizes.declare("n"), n));
  CHECK_THROWS_WITH_AS(sizes.assume(n < 2), doctest::Contains("contradicts"), dg::UsageError);
  CHECK_THROWS_WITH_AS(sizes.dim("m"), doctest::Contains("'m'"), dg::UsageError);
  CHECK_THROWS_WITH_AS(sizes.parse_cond("n >"), doctest::Contains("column"), dg::UsageError);
  CHECK_THROWS_AS(sizes.declare("n", 0, 4), dg::UsageError);
}

TEST_CASE("passes over an own IR repeat, are skipped, and run other passes") {
  auto sizes = mixed();
  int runs = 0;
  const auto counts = ir_pass<dg::Needs<>>([&](auto&) { return ++runs < 3; });
  CHECK(dg::Pipeline{dg::Repeat{counts}}.run(NoIr{}, sizes).converged);
  CHECK(runs == 3);
  CHECK(dg::Pipeline{counts}.run(NoIr{}, sizes, {.skip = {"test"}}).passes.empty());

  const auto aligns = ir_pass<Height>([](auto& access) { access.guard(access.dim("height") % 2 == 0); });
  run_on<dg::Needs<dg::ExamplesOf<"height", "width">>>(sizes, [&](auto& access) {
    NoIr part;
    CHECK(access.run(dg::Pipeline{counts, aligns}, part).passes.size() == 2);
  });
  CHECK(sizes.guards().size() == 1);
}
