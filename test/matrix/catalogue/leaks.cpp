// Programs into whose export the example's sizes tend to leak. A name is leak.PROGRAM, or leak.PROGRAM.FORM.
#include <algorithm>

#include "catalogue.hpp"

namespace catalogue {
namespace {

using dg::fixed;

/// Position `k` of the cache `past` followed by `fresh`.
double cached(const View& past, const View& fresh, Int head, Int k, Int feature) {
  return k < past.size(2) ? past(0, head, k, feature) : fresh(0, head, k - past.size(2), feature);
}

Data past_and_fresh(Draw& at) { return {at.numbers({1, 2, at.n, 4}), at.numbers({1, 2, at.m, 4})}; }

Data causal_attention(const Views& in) {
  const View& past = in[0];
  const View& fresh = in[1];
  return {tabulate(fresh.sizes(), [&](Index at) {
    const auto weight = [&](Int k) {
      return std::exp(total(4, [&](Int f) { return fresh(0, at.j, at.k, f) * cached(past, fresh, at.j, k, f); }) / 2);
    };
    const Int seen = past.size(2) + at.k + 1;
    return total(seen, [&](Int k) { return weight(k) * cached(past, fresh, at.j, k, at.l); }) / total(seen, weight);
  })};
}

void add_layers(Cases& cases) {
  add(
      cases, "leak.rms-norm",
      {[](Draw& at) -> Data { return {at.numbers({at.n, at.m, 4})}; },
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) {
           const double squares = total(4, [&](Int k) { return std::pow(in[0](at.i, at.j, k), 2); });
           return static_cast<double>(at.k + 1) * in[0](at.i, at.j, at.k) / std::sqrt((squares / 4) + 1e-6);
         })};
       },
       over_n_and_m({{0, 0}, {1, 1}, {3, 3}})},
      [](const auto& x) {
        return dg::parameter<float, 4>("weight", {1, 2, 3, 4}) * (x * dg::rsqrt(dg::mean<-1>(x * x) + 1e-6F));
      },
      dg::input<float, N, M, S<4>>("x"));

  add(
      cases, "leak.matmul-arange",
      {[](Draw& at) -> Data { return {at.numbers({at.n, at.m})}; },
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0), 1}, [&](Index at) {
           return total(in[0].size(1), [&](Int j) { return in[0](at.i, j) * static_cast<double>(j); });
         })};
       },
       over_n_and_m()},
      [](const auto& x) {
        return dg::matmul(x, dg::reshape(dg::arange<float>(extent<1>(x)), dg::shape(dg::rest, fixed<1>)));
      },
      dg::input<float, N, M>("x"));

  const auto past = dg::input<float, S<1>, S<2>, N, S<4>>("past");
  const auto fresh = dg::input<float, S<1>, S<2>, M, S<4>>("fresh");
  add(
      cases, "leak.cache-cat",
      {past_and_fresh,
       [](const Views& in) -> Data {
         return {tabulate({1, 2, in[0].size(2) + in[1].size(2), 4},
                          [&](Index at) { return cached(in[0], in[1], at.j, at.k, at.l); })};
       },
       over_n_and_m()},
      [](const auto& old, const auto& x) { return dg::cat<2>(old, x); }, past, fresh);

  add(
      cases, "leak.cache-attention", {past_and_fresh, causal_attention, over_n_and_m()},
      [](const auto& old, const auto& x) {
        const auto cache = dg::cat<2>(old, x);
        return dg::attention(x, cache, cache, {.causal = true});
      },
      past, fresh);

  add(
      cases, "leak.linear-3d",
      {[](Draw& at) -> Data { return {at.numbers({at.n, at.m, 4})}; },
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0), in[0].size(1), 2}, [&](Index at) {
           const auto term = [&](Int k) { return in[0](at.i, at.j, k) * static_cast<double>((4 * at.k) + k + 1); };
           return total(4, term) + (at.k == 0 ? 0.5 : -1);
         })};
       },
       over_n_and_m()},
      [](const auto& x) {
        return dg::linear(x, dg::parameter<float, 2, 4>("weight", {1, 2, 3, 4, 5, 6, 7, 8}),
                          dg::parameter<float, 2>("bias", {0.5F, -1}));
      },
      dg::input<float, N, M, S<4>>("x"));
}

void add_sizes_as_values(Cases& cases) {
  add(
      cases, "leak.expand-constant",
      {one_matrix,
       [](const Views& in) -> Data { return {tabulate(in[0].sizes(), [](Index at) { return at.j + 1; })}; }},
      [](const auto& x) { return dg::expand(dg::literal<float, 1, 4>({1, 2, 3, 4}), x.shape()); }, rows_n());

  add(
      cases, "leak.sum-over-count",
      {one_vector,
       [](const Views& in) -> Data {
         return {
             tabulate({}, [&](Index) { return total(in[0].size(0), in[0]) / static_cast<double>(in[0].size(0) + 1); })};
       }},
      [](const auto& x) { return dg::sum(x) / (extent<0>(x) + 1); }, vector_n());

  add(
      cases, "leak.nonzero",
      {one_matrix,
       [](const Views& in) -> Data {
         dg::Ints places;
         for (const Index at : indices_of(in[0].sizes())) {
           if (in[0](at.i, at.j) != 0) places.insert(places.end(), {at.i, at.j});
         }
         return {dg::Tensor::of<Int>({static_cast<Int>(places.size() / 2), 2}, places)};
       }},
      [](const auto& x) { return dg::nonzero(x); }, rows_n());

  const Reference times_length{
      one_vector, [](const Views& in) -> Data { return {scaled(in[0], static_cast<double>(in[0].size(0)))}; }};
  add(cases, "leak.times-length.integer", times_length,
      dg::with_needs<dg::Examples>([](auto& tracer, const auto& x) { return x * tracer.specialize(extent<0>(x)); }),
      vector_n());
  add(cases, "leak.times-length.size", times_length, [](const auto& x) { return x * extent<0>(x); }, vector_n());
}

/// What PyTorch's `x.squeeze(0)` has.
dg::Ints squeezed_sizes(const View& x) { return x.size(0) == 1 ? dg::Ints{4} : x.sizes(); }

void add_squeezes(Cases& cases) {
  add(
      cases, "leak.squeeze",
      {one_matrix, [](const Views& in) -> Data { return {scaled(in[0], 1).reshaped(squeezed_sizes(in[0]))}; }},
      [](const auto& x) { return dg::with_squeezed<0>(x, [](const auto& y) { return y; }); }, rows_n());

  add(
      cases, "leak.squeeze-sum",
      {one_matrix,
       [](const Views& in) -> Data {
         if (in[0].size(0) == 1)
           return {tabulate({}, [&](Index) { return total(4, [&](Int j) { return in[0](0, j); }); })};
         return {tabulate({4}, [&](Index at) { return total(in[0].size(0), [&](Int i) { return in[0](i, at.i); }); })};
       }},
      [](const auto& x) { return dg::with_squeezed<0>(x, [](const auto& y) { return dg::sum<0>(y, dg::drop); }); },
      rows_n());

  add(
      cases, "leak.squeeze-then-size",
      {one_matrix,
       [](const Views& in) -> Data {
         const dg::Ints sizes = squeezed_sizes(in[0]);
         return {scaled(in[0], static_cast<double>(sizes[0])).reshaped(sizes)};
       }},
      [](const auto& x) { return dg::with_squeezed<0>(x, [](const auto& y) { return y * extent<0>(y); }); }, rows_n());
}

void add_layouts(Cases& cases) {
  add(
      cases, "leak.differences",
      {one_vector,
       [](const Views& in) -> Data {
         return {
             tabulate({std::max<Int>(in[0].size(0) - 1, 0)}, [&](Index at) { return in[0](at.i + 1) - in[0](at.i); })};
       }},
      [](const auto& x) { return dg::slice<0>(x, 1) - dg::slice<0>(x, 0, -1); }, vector_n());

  // It is defined only at even sizes.
  add(
      cases, "leak.reshape-pairs",
      {one_vector,
       [](const Views& in) -> Data { return {scaled(in[0], 1).reshaped({in[0].size(0) / 2, 2})}; },
       {{{0}, {2}, {6}}, {{0}, {2}, {4}, {10}}}},
      [](const auto& x) { return dg::reshape(x, dg::shape(dg::rest, fixed<2>)); }, vector_n());

  add(
      cases, "leak.first-four-columns",
      {[](Draw& at) -> Data { return {at.numbers({2, at.n})}; },
       [](const Views& in) -> Data {
         return {tabulate({2, std::min<Int>(in[0].size(1), 4)}, [&](Index at) { return in[0](at.i, at.j); })};
       },
       over_n({0, 1, 3, 6})},
      [](const auto& x) { return dg::slice<1>(x, 0, 4); }, dg::input<float, S<2>, N>("x"));

  const Reference by_columns{one_matrix, [](const Views& in) -> Data {
                               const Int n = in[0].size(0);
                               return {tabulate({4 * n}, [&](Index at) { return in[0](at.i % n, at.i / n); })};
                             }};
  add(
      cases, "leak.transpose-view", by_columns,
      [](const auto& x) { return dg::reshape(dg::transpose(x), dg::shape(4 * extent<0>(x))); }, rows_n());
  add(
      cases, "leak.transpose-reshape", by_columns,
      [](const auto& x) { return dg::reshape(dg::transpose(x), dg::shape(dg::rest)); }, rows_n());

  const std::vector<Point> examples{{0, 0}, {1, 1}, {3, 3}, {1, 3}};
  add(
      cases, "leak.broadcast",
      {two_vectors,
       [](const Views& in) -> Data {
         const Int n = in[0].size(0);
         const Int m = in[1].size(0);
         return {
             tabulate({n == 1 ? m : n}, [&](Index at) { return in[0](n == 1 ? 0 : at.i) + in[1](m == 1 ? 0 : at.i); })};
       },
       over_n_and_m(examples, [](Point at) { return at.n == at.m || at.n == 1 || at.m == 1; })},
      [](const auto& x, const auto& y) { return x + y; }, vector_n(), vector_m());

  add(
      cases, "leak.expand",
      {two_vectors,
       [](const Views& in) -> Data {
         return {tabulate(in[1].sizes(), [&](Index at) { return in[0](in[0].size(0) == 1 ? 0 : at.i); })};
       },
       over_n_and_m(examples, [](Point at) { return at.n == at.m || at.n == 1; })},
      [](const auto& x, const auto& y) { return dg::expand(x, y.shape()); }, vector_n(), vector_m());

  add(
      cases, "leak.chunk",
      {one_vector,
       [](const Views& in) -> Data {
         const Int first = (in[0].size(0) + 1) / 2;
         return {tabulate({first}, [&](Index at) { return in[0](at.i); }),
                 tabulate({in[0].size(0) - first}, [&](Index at) { return in[0](first + at.i); })};
       }},
      [](const auto& x) { return dg::chunk<0, 2>(x); }, vector_n());
}

Data doubled_or_raised(const View& x, bool doubles) { return {doubles ? scaled(x, 2) : scaled(x, 1, 1)}; }

/// The three ways to branch on a size. test/compile_fail/matrix.cpp shows that the first two need what they declare.
template <class Test>
void add_forms(Cases& cases, const std::string& name, const Reference& reference, Test test) {
  add(cases, (name + ".branch").c_str(), reference, dg::with_needs<dg::StaticShapes>([test](const auto& x) {
        if (test(extent<0>(x))) return x * 2;
        return x + 1;
      }),
      vector_n());
  add(cases, (name + ".guard").c_str(), reference, dg::with_needs<dg::Examples>([test](auto& tracer, const auto& x) {
        return tracer.guard(test(extent<0>(x))) ? x * 2 : x + 1;
      }),
      vector_n());
  add(
      cases, (name + ".cond").c_str(), reference,
      [test](const auto& x) { return dg::cond(test(extent<0>(x)), [&] { return x * 2; }, [&] { return x + 1; }); },
      vector_n());
}

void add_branches(Cases& cases) {
  add(
      cases, "leak.cond-over-1",
      {one_vector, [](const Views& in) { return doubled_or_raised(in[0], in[0].size(0) > 1); }},
      [](const auto& x) { return dg::cond(extent<0>(x) > 1, [&] { return x * 2; }, [&] { return x + 1; }); },
      vector_n());
  add_forms(cases, "leak.if-over-4",
            {one_vector, [](const Views& in) { return doubled_or_raised(in[0], in[0].size(0) > 4); }},
            [](const auto& n) { return n > 4; });
  add_forms(cases, "leak.if-1",
            {one_vector, [](const Views& in) { return doubled_or_raised(in[0], in[0].size(0) == 1); }},
            [](const auto& n) { return n == 1; });
}

}  // namespace

void add_leak_cases(Cases& cases) {
  add_layers(cases);
  add_sizes_as_values(cases);
  add_squeezes(cases);
  add_layouts(cases);
  add_branches(cases);
}

}  // namespace catalogue
