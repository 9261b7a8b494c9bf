#include "dimguard/policy.hpp"

#include <doctest/doctest.h>

#include <string_view>

namespace dg = dimguard;
using dg::Hint;

namespace {

template <class... Each>
struct Code {
  using needs = dg::Needs<Each...>;
};

/// Which of no needs, Examples, StaticShapes and both the policy admits.
template <class Guards, Hint Strongest>
constexpr bool admits(bool examples, bool static_shapes) {
  using P = dg::Policy<Guards, Strongest>;
  return dg::Admits<P, Code<>> && dg::Admits<P, Code<dg::Examples>> == examples &&
         dg::Admits<P, Code<dg::StaticShapes>> == static_shapes &&
         dg::Admits<P, Code<dg::StaticShapes, dg::Examples>> == (examples && static_shapes);
}

static_assert(admits<dg::Backed, Hint::Static>(true, true));
static_assert(admits<dg::Backed, Hint::Auto>(true, false));
static_assert(admits<dg::Backed, Hint::Dynamic>(false, false));
static_assert(admits<dg::Oblivious, Hint::Static>(false, true));
static_assert(admits<dg::Oblivious, Hint::Auto>(false, false));
static_assert(admits<dg::Oblivious, Hint::Dynamic>(false, false));

static_assert(dg::PolicyFor<dg::Backed>::hint == Hint::Static);
static_assert(dg::PolicyFor<dg::Backed, Hint::Static, Hint::Auto>::hint == Hint::Auto);
static_assert(dg::PolicyFor<dg::Backed, Hint::Dynamic, Hint::Auto>::hint == Hint::Dynamic);

static_assert(std::is_same_v<dg::NeedsUnion<>, dg::Needs<>>);
static_assert(std::is_same_v<dg::NeedsUnion<dg::Needs<dg::StaticShapes>, dg::Needs<dg::Examples, dg::StaticShapes>>,
                             dg::Needs<dg::Examples, dg::StaticShapes>>);

}  // namespace

TEST_CASE("a refusal at run time is the compiler's sentence") {
  using dg::detail::needs_value;
  using dg::detail::refusal;
  CHECK(std::string_view(refusal({false, Hint::Auto}, needs_value<dg::Needs<dg::Examples>>)) ==
        DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS);
  CHECK(std::string_view(refusal({true, Hint::Dynamic}, needs_value<dg::Needs<dg::Examples>>)) ==
        DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC);
  CHECK(std::string_view(refusal({true, Hint::Auto}, needs_value<dg::Needs<dg::StaticShapes>>)) ==
        DIMGUARD_NO_STATIC_SHAPES);
}
