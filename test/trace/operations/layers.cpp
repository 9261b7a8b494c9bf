#include "cases.hpp"

namespace {

using std::tuple;

void add_product_cases() {
  add_case(
      "matmul",
      [](auto a, auto b, auto v) {
        return tuple(dg::matmul(a, b), dg::matmul(a, v), dg::matmul(v, b), dg::matmul(v, v),
                     dg::matmul(dg::transpose(a), a), dg::matmul(dg::transpose(b), dg::transpose(a)));
      },
      floats<N, S<3>, M>("x"), floats<M, S<2>>("y"), floats<M>("z"));
  add_case(
      "matmul_broadcast",
      [](auto a, auto b) {
        return tuple(dg::matmul(a, b), dg::matmul(dg::transpose(b), dg::transpose(a)),
                     dg::matmul(dg::transpose(dg::squeeze<1>(a)), dg::literal<float, 2, 3>({1, 2, 3, 4, 5, 6})));
      },
      floats<N, S<1>, S<2>, S<3>>("x"), floats<S<1>, M, S<3>, S<2>>("y"));
  add_case(
      "linear",
      [](auto a, auto w, auto b) {
        return tuple(dg::linear(a, w, b), dg::linear(a, w), dg::linear(dg::flatten<0, 1>(a), w, b));
      },
      floats<N, M, S<4>>("x"), floats<S<3>, S<4>>("w"), floats<S<3>>("b"));
  add_case(
      "einsum",
      [](auto a, auto b, auto v) {
        const auto scores = dg::einsum<"bij, jk -> kbi">(a, b);
        static_assert(dg::formula_of<decltype(scores), 1> == "n");
        return tuple(scores, dg::einsum<"...j,j">(a, v), dg::einsum<"ji">(b), dg::einsum<"bij,jk,j->">(tuple(a, b, v)),
                     dg::einsum<"ii->i">(dg::einsum<"i,j">(v, v)),
                     dg::einsum<"...j,...j->...">(a, dg::unsqueeze<0>(v)));
      },
      floats<N, S<3>, M>("x"), floats<M, S<2>>("y"), floats<M>("z"));
  add_case(
      "embedding", [](auto table, auto i) { return dg::embedding(table, i); }, floats<S<4>, S<3>>("w"),
      integers<N, M>("i"));
}

void add_normalization_cases() {
  const auto w = floats<S<4>>("w");
  const auto b = floats<S<4>>("b");
  add_case(
      "layer_norm", [](auto a, auto scale, auto bias) { return dg::layer_norm(a, scale, bias); },
      floats<N, M, S<4>>("x"), w, b);
  add_case("rms_norm", [](auto a, auto scale) { return dg::rms_norm(a, scale); }, floats<N, M, S<4>>("x"), w);
  add_case(
      "rms_norm_by_hand", [](auto a) { return a * dg::rsqrt(dg::mean<-1>(a * a) + 1e-6F); }, floats<N, M, S<4>>("x"));
  add_case(
      "batch_norm",
      [](auto a, auto scale, auto bias) { return dg::batch_norm(a, scale, bias, -bias, dg::abs(scale) + 1); },
      floats<N, S<4>, M>("x"), w, b);
  add_case(
      "group_norm", [](auto a, auto scale, auto bias) { return dg::group_norm<2>(a, scale, bias, 1e-2F); },
      floats<N, S<4>, M>("x"), w, b);
}

void add_attention_cases() {
  const auto query = floats<S<2>, S<4>, N, S<8>>("x");
  const auto key = floats<S<2>, S<2>, M, S<8>>("y");
  add_case("attention", [](auto q, auto k) { return dg::attention(q, k, -k, {.scale = 0.5F}); }, query, key);
  add_case(
      "causal_attention", [](auto q) { return dg::attention(q, q, q, {.causal = true}); },
      floats<M, S<2>, N, S<8>>("x"));
  add_case(
      "cached_attention",
      [](auto q, auto past) {
        const auto keys = dg::cat<2>(past, dg::slice<1>(q, fixed<0>, fixed<2>));
        return dg::attention(q, keys, keys, {.causal = true});
      },
      query, key);
  add_case(
      "masked_attention",
      [](auto q, auto k, auto bias) {
        const auto seen = bias > 0 || dg::arange(bias.template size<0>()) == 0;
        return tuple(dg::attention(q, k, k, bias), dg::attention(q, k, k, seen));
      },
      query, key, floats<M>("z"));
}

void add_spatial_cases() {
  const auto image = floats<N, S<4>, PositiveM, S<5>>("x");
  add_case(
      "conv",
      [](auto a, auto w, auto b) {
        return tuple(dg::conv<dg::Window{.padding = 1}>(a, w, b),
                     dg::conv<dg::Window{.stride = {2, 1}, .padding = {2, 0}, .dilation = 2, .groups = 2}>(
                         a, dg::slice<1>(w, fixed<0>, fixed<2>)));
      },
      image, floats<S<2>, S<4>, S<3>, S<3>>("w"), floats<S<2>>("b"));
  add_case(
      "conv_transpose",
      [](auto a, auto w, auto b) {
        const auto doubled = dg::conv_transpose<dg::Window{.stride = 2, .padding = 1, .output_padding = 1}>(a, w, b);
        static_assert(dg::formula_of<decltype(doubled), 2> == "2 * m");
        static_assert(dg::formula_of<decltype(dg::max_pool<dg::Window{.size = 2}>(doubled)), 2> == "m");
        return tuple(doubled, dg::conv_transpose<dg::Window{.dilation = 2, .groups = 2}>(a, w));
      },
      image, floats<S<4>, S<2>, S<3>, S<3>>("w"), floats<S<2>>("b"));
  add_case(
      "pool",
      [](auto a) {
        return tuple(dg::max_pool<dg::Window{.size = 3, .stride = 2, .padding = 1}>(a),
                     dg::avg_pool<dg::Window{.size = {3, 2}, .padding = {1, 0}}>(a));
      },
      image);
  add_case(
      "interpolate",
      [](auto a) {
        const auto sizes = dg::shape(2 * a.template size<2>(), 3);
        return tuple(dg::interpolate(a, sizes), dg::interpolate(a, sizes, dg::Interpolation::Linear),
                     dg::interpolate(a, sizes, dg::Interpolation::AlignCorners));
      },
      image);
}

template <std::int64_t Gates, class Layer>
void add_recurrent_case(const char* name, Layer layer) {
  using Rows = S<3 * Gates>;
  add_case(
      name,
      [&](auto a, auto w, auto r, auto b, auto c, auto h) { return layer(a, dg::RecurrentWeights{w, r, b, c}, h); },
      floats<N, M, S<2>>("x"), floats<Rows, S<2>>("w"), floats<Rows, S<3>>("r"), floats<Rows>("b"), floats<Rows>("c"),
      floats<M, S<3>>("h"));
}

}  // namespace

void add_layer_cases() {
  add_product_cases();
  add_normalization_cases();
  add_attention_cases();
  add_spatial_cases();
  add_recurrent_case<4>("lstm", [](auto a, auto w, auto h) { return tuple(dg::lstm(a, w, h, -h), dg::lstm(a, w)); });
  add_recurrent_case<3>("gru", [](auto a, auto w, auto h) { return tuple(dg::gru(a, w, h), dg::gru(a, w)); });
}
