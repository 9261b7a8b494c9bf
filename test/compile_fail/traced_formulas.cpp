// What formulas in types rule out. Each case is within a traced lambda, as a user would meet it.
#include <dimguard/dimguard.hpp>

namespace dg = dimguard;
using dg::fixed;
using Formulas = dg::PerDimension<dg::Oblivious>;
using Past = dg::Dynamic<"past">;
using Seq = dg::Dynamic<"seq">;
template <class Rows>
using Matrix = dg::Traced<float, Rows, dg::Static<8>>;

void attend(const Matrix<dg::Formula<"past + seq", Past, Seq>>& keys);

void relations(const Matrix<Past>& first, const Matrix<Seq>& second, const Matrix<dg::Auto<"free">>& third) {
  auto function = [](auto cache, auto x, [[maybe_unused]] auto loose) {
    [[maybe_unused]] const auto seq = x.template size<0>();
    [[maybe_unused]] const auto all = dg::cat<0>(cache, x);
#ifdef FAIL_BAKED_BATCH
    // error: this reshape would fix or tie a DYNAMIC axis
    // shows: "8 * seq"
    // shows: Static<8>
    static_cast<void>(dg::reshape(x, dg::shape(fixed<1>, fixed<8>)));
#else
    static_cast<void>(dg::reshape(loose, dg::shape(fixed<1>, fixed<8>)));
#endif
#ifdef FAIL_COUNTS
    // error: never hold the same number of elements
    // shows: "8 * seq"
    // shows: "8 * seq + 8"
    static_cast<void>(dg::reshape(x, dg::shape(seq + fixed<1>, fixed<8>)));
#else
    static_cast<void>(dg::reshape(dg::flatten(x), dg::shape(seq * fixed<2>, fixed<4>)));
#endif
#ifdef FAIL_TIE
    // error: would fix or tie a DYNAMIC axis
    // shows: "past + seq"
    // shows: "seq"
    static_cast<void>(dg::matmul(dg::transpose(all), x));
#else
    static_cast<void>(dg::matmul(dg::transpose(all), loose));
#endif
#ifdef FAIL_NEVER_EQUAL
    // error: differ at every size
    // shows: "free + 1"
    static_cast<void>(dg::cat<1>(loose, dg::pad<0>(loose, fixed<0>, fixed<1>)));
#else
    static_cast<void>(dg::cat<1>(all, dg::pad<0>(x, cache.template size<0>(), fixed<0>)));
#endif
#ifdef FAIL_BROADCAST
    // error: broadcast only if a DYNAMIC axis is fixed
    // shows: "seq"
    // shows: Static<4>
    static_cast<void>(x + dg::zeros(dg::shape(fixed<4>, fixed<8>)));
#else
    static_cast<void>(x + cache + dg::zeros(dg::shape(fixed<1>, fixed<8>)));
#endif
#ifdef FAIL_NARROW
    // error: would narrow a DYNAMIC axis
    // shows: Static<3>
    // shows: "seq"
    static_cast<void>(dg::topk<0>(x, fixed<3>));
#else
    static_cast<void>(dg::topk<0>(loose, fixed<3>));
#endif
#ifdef FAIL_TOPK
    // error: exceeds the static size
    // shows: Static<9>
    // shows: Static<8>
    static_cast<void>(dg::topk(x, fixed<9>));
#else
    static_cast<void>(dg::topk(x, fixed<8>));
#endif
#ifdef FAIL_CONTRACT
    // error: would fix or tie a DYNAMIC axis
    // shows: "2 * seq"
    // shows: "past + seq"
    attend(dg::cat<0>(x, x));
#else
    attend(all);
#endif
#ifdef FAIL_EINSUM
    // error: would fix or tie a DYNAMIC axis
    // shows: "past"
    // shows: "seq"
    static_cast<void>(dg::einsum<"ij,ik->jk">(cache, x));
#else
    static_cast<void>(dg::einsum<"ij,kj->ik">(cache, x));
#endif
#ifdef FAIL_UNDECIDED
    // error: C++ can't branch on a size that is not static
    // shows: "past + seq"
    if constexpr (all.template size<0>() > seq) static_cast<void>(x);
    return x;
#else
    if constexpr (all.template size<0>() >= seq) return x;
#endif
  };
  dg::trace<Formulas>(function, first, second, third);
}

void declarations(const Matrix<Seq>& x) {
  const auto first = [](auto a, auto) { return a; };
#ifdef FAIL_TWO_HINTS
  // error: it has two hints or two ranges
  // shows: "seq"
  dg::trace<Formulas>(first, x, Matrix<dg::Auto<"seq", 8, 9>>());
#else
  dg::trace<Formulas>(first, x, x);
#endif
#ifdef FAIL_MALFORMED
  // error: this formula is malformed
  // shows: "2*seq +"
  dg::trace<Formulas>(first, x, Matrix<dg::Derived<"2*seq +", Seq>>());
#else
  dg::trace<Formulas>(first, x, Matrix<dg::Derived<"min(2*seq, 9)", Seq>>());
#endif
#ifdef FAIL_MISSPELLED
  // error: names a dimension that is not listed
  // shows: "past + sqe"
  dg::trace<Formulas>(first, x, Matrix<dg::Formula<"past + sqe", Past, Seq>>());
#else
  dg::trace<Formulas>(first, x, Matrix<dg::Formula<"past + seq", Past, Seq>>());
#endif
}
