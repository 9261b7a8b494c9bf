// What the types of traced tensors rule out. Each case is within a traced lambda, as a user would meet it.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;

template <std::int64_t Width>
using Rows = dg::Traced<float, dg::Dynamic<"batch">, dg::Static<Width>>;

void traces(const Rows<3>& x, const Rows<4>& y) {
  auto function = [](auto three, [[maybe_unused]] auto four) {
#ifdef FAIL_BROADCAST
    // error: these static sizes do not broadcast
    // shows: Static<3>
    // shows: Static<4>
    static_cast<void>(three + four);
#else
    static_cast<void>(three + three);
#endif
#ifdef FAIL_CONTRACT
    // error: these static sizes must be equal and are not
    // shows: Static<3>
    // shows: Static<4>
    static_cast<void>(dg::matmul(three, dg::transpose(four)));
#else
    static_cast<void>(dg::matmul(three, dg::transpose(three)));
#endif
#ifdef FAIL_CAT_SIZES
    // error: these static sizes must be equal and are not
    // shows: Static<3>
    // shows: Static<4>
    static_cast<void>(dg::cat<0>(three, four));
#else
    static_cast<void>(dg::cat<1>(three, four));
#endif
#ifdef FAIL_RESHAPE
    // error: do not hold the same number of elements
    // shows: Static<3>
    // shows: Static<2>
    static_cast<void>(dg::reshape(three, dg::shape(three.template size<0>(), dg::fixed<2>)));
#else
    static_cast<void>(dg::reshape(four, dg::shape(four.template size<0>(), dg::fixed<2>, dg::rest)));
#endif
#ifdef FAIL_RANKS
    // error: the wrong rank
    // shows: "batch"
    // shows: Static<3>
    static_cast<void>(dg::cat<0>(three, dg::unsqueeze<0>(three)));
#else
    static_cast<void>(dg::cat<0>(three, three));
#endif
#ifdef FAIL_ELEMENT_TYPES
    // error: the element types differ
    // shows: float
    // shows: int
    static_cast<void>(three + dg::cast<int>(three));
#else
    static_cast<void>(three + dg::cast<float>(three));
#endif
#ifdef FAIL_FRACTION
    // error: the element types differ
    // shows: int
    static_cast<void>(dg::cast<int>(three) * 0.5);
#else
    static_cast<void>(dg::cast<int>(three) * 2);
#endif
#ifdef FAIL_AXIS
    // error: this axis is out of range
    // shows: AxisIndex<5, 2>
    static_cast<void>(dg::sum<5>(three));
#else
    static_cast<void>(dg::sum<1>(three));
#endif
#ifdef FAIL_CONTRACT_DYNAMIC
    // error: a DYNAMIC axis must equal a static size
    // shows: "batch"
    // shows: Static<4>
    static_cast<void>(dg::matmul(four, three));
#else
    static_cast<void>(dg::matmul(dg::transpose(four), three));
#endif
#ifdef FAIL_CAT_DYNAMIC
    // error: a DYNAMIC axis must equal a static size
    // shows: "batch"
    // shows: Static<4>
    static_cast<void>(dg::cat<1>(three, dg::transpose(four)));
#else
    static_cast<void>(dg::cat<1>(four, three));
#endif
#ifdef FAIL_SQUEEZE_DYNAMIC
    // error: squeezing a DYNAMIC axis
    // shows: "batch"
    static_cast<void>(dg::squeeze<0>(three));
#else
    static_cast<void>(dg::squeeze<0>(dg::sum<0>(three)));
#endif
#ifdef FAIL_SQUEEZE_ALL
    // error: squeezing all axes
    // shows: "batch"
    static_cast<void>(dg::squeeze(three));
#else
    static_cast<void>(dg::squeeze(dg::sum<0>(three)));
#endif
#ifdef FAIL_BRANCH
    // error: C++ can't branch on a size that is not static
    // shows: "batch"
    // quoted in: docs/lessons/5-proof-guard-branch.md
    static_cast<void>(three.template size<0>() == 1 ? three : -three);
#else
    static_cast<void>(three.template size<1>() == 1 ? three : -three);
#endif
#ifdef FAIL_INTEGER
    // error: a size that is not static is not an integer
    // shows: "batch"
    static_cast<void>(three * static_cast<float>(three.template size<0>()));
#else
    static_cast<void>(three * static_cast<float>(three.template size<1>()));
#endif
#ifdef FAIL_BRANCH_ON_DATA
    // error: C++ can't branch on a traced tensor
    static_cast<void>(dg::sum(three) > 0 ? three : -three);
#else
    static_cast<void>(dg::where(dg::sum(three) > 0, three, -three));
#endif
#ifdef FAIL_BRANCH_RANKS
    // error: the branches return different ranks
    // shows: "batch"
    static_cast<void>(dg::cond(three.template size<0>() > 1, [&] { return three; }, [&] { return dg::sum(three); }));
#else
    static_cast<void>(dg::cond(three.template size<0>() > 1, [&] { return three; }, [&] { return dg::sum<0>(three); }));
#endif
    return three;
  };
  dg::trace<dg::Oblivious>(function, x, y);
}
