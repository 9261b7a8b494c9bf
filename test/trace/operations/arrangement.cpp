#include "cases.hpp"

namespace {

using std::tuple;
using Matrix = dg::Traced<float, Exact<N>, Exact<M>>;
using Block = dg::Traced<float, Exact<N>, Exact<M>, S<4>>;

void add_layout_cases() {
  const auto block = floats<N, M, S<4>>("x");
  add_case(
      "reshape",
      [](const Block& a) {
        const auto n = a.size<0>();
        const auto m = a.size<1>();
        return tuple(dg::reshape(a, dg::shape(n, m, fixed<2>, dg::rest)), dg::reshape(a, dg::shape(n, -1)),
                     dg::reshape(a, dg::shape(m, 2, n, 2)), dg::flatten(a), dg::flatten<0, 1>(a),
                     dg::flatten(dg::transpose(a)));
      },
      block);
  add_case("pairs", [](auto a) { return dg::reshape(a, dg::shape(-1, 2)); }, floats<N>("x"));
  add_case("permute", [](const Block& a) { return tuple(dg::transpose<0, -1>(a), dg::permute<1, 2, 0>(a)); }, block);
  add_case(
      "squeeze", [](auto a) { return tuple(dg::squeeze<1>(a), dg::unsqueeze<-1>(a), dg::squeeze(dg::sum<0>(a))); },
      floats<N, S<1>, S<3>>("x"));
  add_case(
      "expand", [](auto a, auto b) { return dg::expand(a, dg::shape(2, b.template size<0>())); }, floats<N>("x"),
      floats<M>("y"));
  add_case("tile", [](const Matrix& a) { return dg::tile(a, dg::shape(2, a.size<0>())); }, floats<N, M>("x"));
  add_case(
      "as_strided",
      [](const Matrix& a) {
        const auto n = a.size<0>();
        const auto m = a.size<1>();
        return tuple(dg::as_strided(a, dg::shape(m, n), dg::shape(1, m)),
                     dg::as_strided(a, dg::shape(dg::max(n * m - 2, 0), 2), dg::shape(1, 1), 1));
      },
      floats<N, M>("x"));
}

void add_indexing_cases() {
  const auto x = floats<N, M>("x");
  add_case(
      "slice",
      [](const Matrix& a) {
        return tuple(dg::slice<0>(a, 1) - dg::slice<0>(a, 0, -1), dg::slice<1>(a, 0, 4), dg::slice<-1>(a, -3),
                     dg::slice<0>(a, 1, 100, 2), dg::slice<1>(a, a.size<0>() - 3, a.size<0>()), dg::flip<1>(a));
      },
      x);
  add_case(
      "at", [](auto a) { return tuple(dg::at<0>(a, 0), dg::at<0>(a, -1), dg::at<0>(a, a.template size<0>() / 2)); },
      floats<PositiveN, M>("x"));
  add_case(
      "gather", [](auto a, auto i) { return tuple(dg::gather<1>(a, i), dg::take_along<1>(a, i)); },
      floats<N, S<4>>("x"), integers<N, M>("i"));
  add_case(
      "roll", [](const Matrix& a) { return tuple(dg::roll<0>(a, 1), dg::roll<1>(a, -8), dg::roll<1>(a, a.size<0>())); },
      x);
  add_case(
      "triangles",
      [](const Matrix& a) { return tuple(dg::tril(a), dg::triu(a, 1), dg::tril(a, a.size<1>() - a.size<0>())); }, x);
  add_case("nonzero", [](const Matrix& a) { return tuple(dg::nonzero(dg::relu(a)), dg::nonzero(a > 0).size<0>()); }, x);
  add_case(
      "masked_select",
      [](const Matrix& a) {
        return tuple(dg::masked_select(a, a > 0), dg::masked_select(a, dg::sum<1>(a, dg::drop) > 0));
      },
      x);
  add_case("topk", [](const Matrix& a) { return dg::topk(a, dg::min(a.size<1>(), 3)); }, x);
  add_case(
      "sort",
      [](const Matrix& a) {
        return tuple(dg::sort(dg::round(a)), dg::sort<0>(dg::round(a), dg::SortOrder::Descending));
      },
      x);
  add_case(
      "one_hot",
      [](auto i) {
        return tuple(dg::one_hot(i, fixed<3>), dg::one_hot<float>(dg::cast<int>(i), i.template size<1>()));
      },
      integers<N, M>("i"));
  add_case(
      "scatter_add",
      [](auto a, auto i, auto b, auto j) {
        return tuple(dg::scatter_add<1>(a, i, b), dg::scatter_add<1>(a, i, 1), dg::scatter_add<-1>(a, j, b));
      },
      floats<N, S<4>>("x"), integers<N, M>("i"), floats<N, M>("y"), integers<M>("j"));
  add_case(
      "crop_by_content",
      [](const Matrix& a, auto k) {
        return tuple(dg::slice<1>(a, 0, dg::item(k)),
                     dg::slice<0>(a, 0, dg::item(dg::sum(dg::cast<std::int64_t>(a > 1)))));
      },
      x, integers<>("k"));
  add_case(
      "assign_slice",
      [](const Matrix& a, auto b) {
        return tuple(dg::assign_slice<0>(a, 1, -1, b), dg::assign_slice<1>(a, -2, dg::to_end, 7),
                     dg::assign_slice<1>(a, 0, 9, dg::slice<1>(a, 0, 9, 2) * 2, 2));
      },
      x, floats<M>("y"));
  add_case(
      "assign_at",
      [](auto a, auto b) {
        return tuple(dg::assign_at<1>(a, -1, b),
                     dg::assign_at<1>(a, dg::literal<std::int64_t, 2>({2, 0}), dg::unsqueeze<1>(b)));
      },
      floats<N, S<4>>("x"), floats<N>("y"));
  add_case(
      "assign_mask",
      [](const Matrix& a, auto b) { return tuple(dg::assign_mask(a, a > 0, b), dg::assign_mask(a, b > 0, -1)); }, x,
      floats<M>("y"));
}

/// Here the types work out every size themselves.
void add_static_case() {
  add_case(
      "static_sizes",
      [](const dg::Traced<float, S<5>, S<6>>& a) {
        return tuple(dg::slice<1>(a, fixed<-5>, fixed<9>, fixed<2>), dg::chunk<0, 4>(a),
                     dg::pad<0>(a, fixed<-1>, fixed<3>), dg::tile(a, dg::shape(fixed<2>, fixed<1>)),
                     dg::arange(fixed<7>, fixed<0>, fixed<-3>), dg::reshape(a, dg::shape(a.size<1>() / fixed<2>, -1)),
                     a.size<0>() > 4 ? a : -a);
      },
      floats<S<5>, S<6>>("x"));
}

/// Here they work out a formula.
void add_formula_case() {
  add_case(
      "formulas",
      [](auto a, auto b) {
        const auto n = a.template size<0>();
        const auto all = dg::cat<0>(std::array{a, a});
        const auto padded = dg::pad<0>(dg::cat<0>(all, b), fixed<1>, fixed<2>);
        const auto odd = dg::slice<0>(padded, fixed<1>, fixed<-1>, fixed<2>);
        const auto halves = dg::chunk<0, 2>(a);
        const auto either = dg::cond(n > 1, [&] { return dg::cat<0>(a, b); }, [&] { return dg::cat<0>(b, a); });
        const auto tiled = dg::reshape(dg::tile(b, dg::shape(n, fixed<3>)), dg::shape(dg::rest, fixed<2>));
        const auto counted = dg::arange(n, n * fixed<3> + fixed<1>, fixed<2>);
        const auto parts = dg::split<0>(padded, dg::shape(n + fixed<3>, padded.template size<0>() - n - fixed<3>));
        static_assert(dg::formula_of<decltype(padded)> == "2*n + m + 3");
        static_assert(dg::formula_of<decltype(odd)> == "n + m // 2 + 1");
        static_assert(dg::formula_of<decltype(std::get<1>(halves))> == "n // 2");
        static_assert(dg::formula_of<decltype(either)> == "n + m");
        static_assert(dg::formula_of<decltype(tiled)> == "6 * n * m");
        static_assert(dg::formula_of<decltype(counted)> == "n + 1");
        static_assert(dg::formula_of<decltype(std::get<1>(parts))> == "n + m");
        const auto grid =
            dg::zeros(dg::shape(n % fixed<3>, dg::ceil_div(n, fixed<2>), dg::min(n / fixed<2>, n), dg::max(-n, n * n)));
        static_assert(dg::formula_of<decltype(dg::flatten<2, 3>(grid)), 2> == "n // 2 * n * n");
        return tuple(odd, halves, either + std::get<1>(parts), tiled, counted, grid);
      },
      floats<N, S<4>>("x"), floats<M, S<4>>("y"));
}

void add_joining_cases() {
  const auto x = floats<N, M>("x");
  add_case(
      "cat",
      [](auto a, auto b) {
        return tuple(dg::cat<0>(a, b), dg::cat<-2>(tuple(b, a, b)), dg::cat<1>(std::vector{a, a * 2}));
      },
      floats<N, S<3>>("x"), floats<M, S<3>>("y"));
  add_case(
      "stack", [](const Matrix& a) { return tuple(dg::stack<-1>(a, -a), dg::stack<0>(std::array{a, a * 2, a * 3})); },
      x);
  add_case(
      "split",
      [](auto a) {
        const auto n = a.template size<0>();
        return tuple(dg::split<1>(a, dg::shape(fixed<1>, fixed<3>)), dg::split<0>(a, dg::shape(n / 2, n - n / 2)));
      },
      floats<N, S<4>>("x"));
  add_case("chunk", [](const Matrix& a) { return tuple(dg::chunk<0, 2>(a), dg::chunk<1, 4>(a)); }, x);
  add_case("pad", [](const Matrix& a) { return tuple(dg::pad<0>(a, 1, 2), dg::pad<1>(a, a.size<0>(), 0, 1.5)); }, x);
  add_case(
      "pad_modes",
      [](auto a) {
        return tuple(dg::pad<1>(a, 2, 1, dg::Padding::Edge), dg::pad<1>(a, 1, 2, dg::Padding::Reflect),
                     dg::pad<1>(a, -1, 1));
      },
      floats<N, S<4>>("x"));
}

}  // namespace

void add_arrangement_cases() {
  add_layout_cases();
  add_indexing_cases();
  add_static_case();
  add_formula_case();
  add_joining_cases();
}
