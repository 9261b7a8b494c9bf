// The kinds of program that exporters find hard. A name is FAMILY.CASE.
#include <algorithm>

#include "catalogue.hpp"

namespace catalogue {
namespace {

using dg::fixed;

double row_sum(const View& x, Int row) {
  return total(4, [&](Int j) { return x(row, j); });
}

void add_updates(Cases& cases) {
  add(
      cases, "update.in-place",
      {one_vector, [](const Views& in) -> Data { return {scaled(in[0], 2, 6), scaled(in[0], 1)}; }},
      [](const auto& x) {
        auto y = x;
        y += 3;
        y *= 2;
        return std::pair(y, x);
      },
      vector_n());

  add(
      cases, "update.slice",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return in[0](std::max<Int>(at.i - 1, 0), at.j); })};
       }},
      [](const auto& x) { return dg::assign_slice<0>(x, 1, dg::to_end, dg::slice<0>(x, 0, -1)); }, rows_n());

  add(
      cases, "update.every-other",
      {one_vector,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return at.i % 2 == 1 ? 9 : in[0](at.i); })};
       }},
      [](const auto& x) { return dg::assign_slice<0>(x, 1, dg::to_end, 9, 2); }, vector_n());

  add(
      cases, "update.columns",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return at.j % 3 == 0 ? 9 : in[0](at.i, at.j); })};
       }},
      [](const auto& x) { return dg::assign_at<1>(x, dg::literal<Int, 2>({3, 0}), 9); }, rows_n());

  add(
      cases, "update.mask",
      {one_vector,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return in[0](at.i) > 0 ? -9 : in[0](at.i); })};
       }},
      [](const auto& x) { return dg::assign_mask(x, x > 0, -9); }, vector_n());
}

void add_control_flow(Cases& cases) {
  add(
      cases, "cond.on-data",
      {one_vector,
       [](const Views& in) -> Data {
         return {total(in[0].size(0), in[0]) > 0 ? scaled(in[0], 2) : scaled(in[0], 1, 1)};
       }},
      [](const auto& x) { return dg::cond(dg::sum(x) > 0, [&] { return x * 2; }, [&] { return x + 1; }); }, vector_n());

  add(
      cases, "cond.nested",
      {one_vector,
       [](const Views& in) -> Data {
         if (in[0].size(0) <= 1) return {scaled(in[0], 1)};
         return {scaled(in[0], total(in[0].size(0), in[0]) > 0 ? in[0](1) : 2)};
       }},
      [](const auto& x) {
        const auto inner = [&] {
          return dg::cond(dg::sum(x) > 0, [&] { return x * dg::at<0>(x, 1); }, [&] { return x * 2; });
        };
        return dg::cond(extent<0>(x) > 1, inner, [&] { return x; });
      },
      vector_n());

  add(
      cases, "scan.running-sum",
      {one_matrix,
       [](const Views& in) -> Data {
         const auto column = [&](Int rows, Int j) { return total(rows, [&](Int i) { return in[0](i, j); }); };
         return {tabulate({4}, [&](Index at) { return column(in[0].size(0), at.i); }),
                 tabulate(in[0].sizes(), [&](Index at) { return column(at.i + 1, at.j); })};
       }},
      [](const auto& x) {
        const auto step = [](const auto& sum, const auto& row) { return std::pair(sum + row, sum + row); };
        return dg::scan(step, dg::zeros(dg::shape(fixed<4>)), x);
      },
      rows_n());

  add(
      cases, "scan.distances",
      {two_matrices,
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0), in[1].size(0)}, [&](Index at) {
           return std::sqrt(total(4, [&](Int k) { return std::pow(in[0](at.i, k) - in[1](at.j, k), 2); }));
         })};
       },
       over_n_and_m()},
      [](const auto& x, const auto& y) {
        const auto step = [&](std::tuple<> none, const auto& row) {
          return std::pair(none, dg::l2_norm<1>(y - row, dg::drop));
        };
        return dg::scan(step, std::tuple<>(), x).second;
      },
      rows_n(), rows_m());

  add(
      cases, "while.counted",
      {one_vector,
       [](const Views& in) -> Data { return {scaled(in[0], std::pow(2.0, static_cast<double>(in[0].size(0))))}; }},
      [](const auto& x) {
        return dg::while_loop([&](const auto& state) { return state.first < extent<0>(x); },
                              [](const auto& state) { return std::pair(state.first + 1, state.second * 2); },
                              std::pair(dg::scalar<Int>(0), x))
            .second;
      },
      vector_n());

  add(
      cases, "while.growing",
      {one_vector,
       [](const Views& in) -> Data {
         const Int n = in[0].size(0);
         return {tabulate({std::max<Int>(n, 4)}, [&](Index at) { return at.i < n ? in[0](at.i) : 9; })};
       }},
      [](const auto& x) {
        return dg::while_loop([](const auto& list) { return extent<0>(list) < 4; },
                              [](const auto& list) { return dg::cat<0>(list, dg::literal<float, 1>({9})); },
                              dg::as<dg::Computed<dg::Hint::Dynamic>>(x));
      },
      vector_n());

  add(
      cases, "vmap.rows",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return in[0](at.i, at.j) * row_sum(in[0], at.i); })};
       }},
      [](const auto& x) { return dg::vmap([](const auto& row) { return row * dg::sum(row); })(x); }, rows_n());
}

void add_signatures(Cases& cases) {
  add(
      cases, "signature.scalars",
      {[](Draw& at) -> Data { return {at.numbers({at.n}), at.numbers({})}; },
       [](const Views& in) -> Data { return {scaled(in[0], in[1](), 3)}; }},
      [](const auto& x, const auto& factor, int offset) { return x * factor + offset; }, vector_n(),
      dg::input<float>("factor"), 3);

  add(
      cases, "signature.list",
      {[](Draw& at) -> Data { return {at.numbers({at.n}), at.numbers({at.n}), at.numbers({at.n})}; },
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return in[0](at.i) + (2 * in[1](at.i)) - in[2](at.i); })};
       }},
      [](const auto& x, const auto& list) { return x + list[0] * 2 - list[1]; }, vector_n(),
      std::vector{vector_n("list.0"), vector_n("list.1")});

  using Optional = std::optional<decltype(vector_n())>;
  add(
      cases, "signature.absent",
      {[](Draw& at) -> Data { return {at.numbers({at.n}), at.numbers({at.n})}; },
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) { return in[0](at.i) + in[1](at.i); })};
       }},
      [](const auto& x, const auto& scale, const auto& bias) {
        const auto y = scale ? x * *scale : x;
        return bias ? y + *bias : y;
      },
      vector_n(), Optional(), Optional(vector_n("bias")));

  add(
      cases, "signature.shape-as-index",
      {two_vectors, [](const Views& in) -> Data { return {tabulate({}, [&](Index) { return in[0](in[1].size(0)); })}; },
       over_n_and_m({{1, 0}, {2, 1}, {6, 3}}, [](Point at) { return at.m < at.n; })},
      [](const auto& x, const auto& y) {
        dg::check(extent<0>(y) < extent<0>(x));
        return dg::at<0>(x, extent<0>(y));
      },
      vector_n(), vector_m());
}

Data linear_doubling(const Views& in) {
  const Int last = in[0].size(2) - 1;
  return {tabulate({1, 2, 2 * in[0].size(2)}, [&](Index at) {
    const Int neighbour = std::clamp<Int>((at.k / 2) + (at.k % 2 == 0 ? -1 : 1), 0, last);
    return (0.75 * in[0](0, at.j, at.k / 2)) + (0.25 * in[0](0, at.j, neighbour));
  })};
}

void add_operators(Cases& cases) {
  add(
      cases, "roll.by-3",
      {one_vector,
       [](const Views& in) -> Data {
         const Int n = in[0].size(0);
         return {tabulate({n}, [&](Index at) { return in[0]((at.i + (3 * n) - 3) % n); })};
       }},
      [](const auto& x) { return dg::roll<0>(x, 3); }, vector_n());

  const auto signal = dg::input<float, S<1>, S<2>, N>("x");
  const auto one_signal = [](Draw& at) -> Data { return {at.numbers({1, 2, at.n})}; };
  add(
      cases, "interpolate.nearest",
      {one_signal,
       [](const Views& in) -> Data {
         return {tabulate({1, 2, 2 * in[0].size(2)}, [&](Index at) { return in[0](0, at.j, at.k / 2); })};
       }},
      [](const auto& x) { return dg::interpolate(x, dg::shape(2 * extent<2>(x))); }, signal);
  add(
      cases, "interpolate.linear", {one_signal, linear_doubling},
      [](const auto& x) { return dg::interpolate(x, dg::shape(2 * extent<2>(x)), dg::Interpolation::Linear); }, signal);

  add(
      cases, "nonzero.then-gather",
      {one_vector,
       [](const Views& in) -> Data {
         std::vector<float> positive;
         for (Int i = 0; i < in[0].size(0); ++i) {
           if (in[0](i) > 0) positive.push_back(static_cast<float>(in[0](i)));
         }
         return {dg::Tensor::of<float>({static_cast<Int>(positive.size()), 1}, positive)};
       }},
      [](const auto& x) { return dg::gather<0>(x, dg::nonzero(x > 0)); }, vector_n());

  add(
      cases, "strided.odd-columns",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate({2, in[0].size(0)}, [&](Index at) { return in[0](at.j, (2 * at.i) + 1); })};
       }},
      [](const auto& x) { return dg::as_strided(x, dg::shape(fixed<2>, extent<0>(x)), dg::shape(2, 4), 1); }, rows_n());
}

void add_element_types(Cases& cases) {
  // A row holds two complex numbers.
  add(
      cases, "complex.product",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0), 2}, [&](Index at) {
           const auto part = [&](Int j) { return in[0](at.i, j); };
           return at.j == 0 ? (part(0) * part(2)) - (part(1) * part(3)) : (part(0) * part(3)) + (part(1) * part(2));
         })};
       }},
      [](const auto& x) {
        const auto a = dg::at<1>(x, 0);
        const auto b = dg::at<1>(x, 1);
        const auto c = dg::at<1>(x, 2);
        const auto d = dg::at<1>(x, 3);
        return dg::stack<1>(a * c - b * d, a * d + b * c);
      },
      rows_n());

  add(
      cases, "bfloat16.arithmetic",
      {[](Draw& at) -> Data { return {at.numbers({at.n}, dg::ElementType::BFloat16)}; },
       [](const Views& in) -> Data {
         const auto element = [&](Index at) { return (in[0](at.i) * in[0](at.i)) + 1; };
         return {tabulate(in[0].sizes(), element, dg::ElementType::BFloat16)};
       }},
      [](const auto& x) { return x * x + 1; }, dg::input<dg::BFloat16, N>("x"));
}

void add_shapes(Cases& cases) {
  add(
      cases, "crop.by-shape",
      {two_vectors,
       [](const Views& in) -> Data {
         return {tabulate({std::min(in[0].size(0), in[1].size(0))}, [&](Index at) { return in[0](at.i); })};
       },
       over_n_and_m()},
      [](const auto& x, const auto& y) { return dg::slice<0>(x, 0, extent<0>(y)); }, vector_n(), vector_m());

  add(
      cases, "crop.by-content",
      {one_vector,
       [](const Views& in) -> Data {
         const double positives = total(in[0].size(0), [&](Int i) { return in[0](i) > 0 ? 1 : 0; });
         return {tabulate({static_cast<Int>(positives)}, [&](Index at) { return in[0](at.i); })};
       }},
      [](const auto& x) { return dg::slice<0>(x, 0, dg::item(dg::sum(dg::cast<Int>(x > 0)))); }, vector_n());

  add(
      cases, "create.from-shapes",
      {two_vectors,
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0) + 1, in[1].size(0)}, [&](Index) { return in[0].size(0); })};
       },
       over_n_and_m()},
      [](const auto& x, const auto& y) { return dg::full(dg::shape(extent<0>(x) + 1, extent<0>(y)), extent<0>(x)); },
      vector_n(), vector_m());

  // Each example has an empty axis and one of size 1.
  add(
      cases, "small-example.product",
      {two_matrices,
       [](const Views& in) -> Data {
         return {tabulate({in[0].size(0), in[1].size(0)},
                          [&](Index at) { return total(4, [&](Int k) { return in[0](at.i, k) * in[1](at.j, k); }); })};
       },
       over_n_and_m({{0, 1}, {1, 0}})},
      [](const auto& x, const auto& y) { return dg::matmul(x, dg::transpose(y)); }, rows_n(), rows_m());

  add(
      cases, "small-example.composites",
      {one_matrix,
       [](const Views& in) -> Data {
         return {tabulate(in[0].sizes(), [&](Index at) {
           const auto weight = [&](Int i) {
             const double x = in[0](i, at.j);
             return std::exp(x * (1 + std::erf(x / std::sqrt(2.0))) / 2);
           };
           return weight(at.i) / total(in[0].size(0), weight);
         })};
       },
       over_n({0, 1})},
      [](const auto& x) { return dg::softmax<0>(dg::gelu(x)); }, rows_n());
}

}  // namespace

void add_family_cases(Cases& cases) {
  add_updates(cases);
  add_control_flow(cases);
  add_signatures(cases);
  add_operators(cases);
  add_element_types(cases);
  add_shapes(cases);
}

}  // namespace catalogue
