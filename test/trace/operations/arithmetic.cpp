#include "cases.hpp"

namespace {

using std::tuple;
using Matrix = dg::Traced<float, N, M>;

void add_elementwise_cases() {
  const auto x = floats<N, M>("x");
  const auto y = floats<M>("y");
  add_case(
      "operators",
      [](auto a, auto b) { return tuple(a + b, a - b, a * b, a / b, a % b, -a, 2 - a, 3.0 / a, a * 2.5F); }, x, y);
  add_case(
      "integer_operators", [](auto a) { return tuple(a / 3, a % 3, a % -3, 7 - a, dg::abs(a), dg::sign(a)); },
      integers<N>("i"));
  add_case(
      "comparisons",
      [](auto a, auto b) { return tuple(a<b, a> b, a <= b, a >= b, a == b, a != b, 1 < a, a == 1, 1 != a); },
      integers<N, M>("i"), integers<M>("j"));
  add_case(
      "logic", [](auto a, auto b) { return tuple(a && b, a || b, a ^ b, !a, dg::where(a, b, !b)); },
      dg::input<bool, N, M>("p"), dg::input<bool, M>("q"));
  add_case(
      "updates",
      [](auto a, auto b) {
        const auto before = a;
        a += b;
        a *= 2;
        a -= before;
        a /= 4;
        return tuple(before, a);
      },
      x, y);
  add_case("two_symbols_broadcast", [](auto a, auto b) { return a + b; }, floats<N>("x"), y);
  add_case(
      "functions",
      [](const Matrix& a) {
        const auto p = dg::abs(a) + 1;
        return std::vector{dg::floor(a), dg::ceil(a),       dg::round(a),  dg::exp(a),    dg::log(p),     dg::sqrt(p),
                           dg::rsqrt(p), dg::reciprocal(p), dg::sin(a),    dg::cos(a),    dg::tan(a / 8), dg::atan(a),
                           dg::tanh(a),  dg::erf(a),        dg::pow(p, a), dg::pow(a, 2), dg::pow(2, a)};
      },
      x);
  add_case(
      "activations",
      [](const Matrix& given) {
        const auto a = given * 3;
        return std::vector{
            dg::relu(a),  dg::sigmoid(a),       dg::silu(a),         dg::gelu(a),       dg::gelu_tanh(a),
            dg::mish(a),  dg::softplus(a * 20), dg::hard_sigmoid(a), dg::hard_swish(a), dg::leaky_relu(a, 0.2F),
            dg::elu(a, 2)};
      },
      x);
  add_case(
      "choices",
      [](auto a, auto b) {
        return tuple(dg::minimum(a, b), dg::maximum(a, 0), dg::clamp(a, -0.5, 0.25), dg::where(a > 0, a, b),
                     dg::where(a > 0, 1.0, -1.0), dg::where(a.template size<0>() > 1, a, 0), dg::is_nan(dg::sqrt(a)));
      },
      x, y);
  add_case(
      "casts",
      [](const Matrix& a) {
        return tuple(dg::cast<std::int32_t>(a * 4), dg::cast<bool>(dg::relu(a)), dg::cast<double>(a),
                     dg::cast<dg::Float16>(a) * 2, dg::cast<float>(dg::cast<dg::BFloat16>(a)));
      },
      x);
  add_case(
      "sizes_as_scalars",
      [](const Matrix& a) {
        const auto n = a.size<0>();
        const auto m = a.size<1>();
        return tuple(a * n, dg::sum(a) / (n + 1), n * m, (n - m) / 2, (n - m) % 3, dg::ceil_div(n, 2), dg::min(n, m),
                     dg::max(n, 3), n < m || !(m != 2), dg::scalar<float>(-n));
      },
      x);
}

void add_reduction_cases() {
  add_case(
      "sums",
      [](const Matrix& a) {
        return tuple(dg::sum<-1>(a), dg::sum<0>(a, dg::drop), dg::sum(a), dg::sum<0, 1>(a), dg::prod<1>(a),
                     dg::l2_norm<-1>(a), dg::cumsum<-1>(a), dg::any<-1>(a > 0), dg::all<0>(a > 0, dg::drop),
                     dg::any(a > 1));
      },
      floats<N, M>("x"));
  add_case(
      "extremes",
      [](auto a) {
        return tuple(dg::mean<-1>(a), dg::amax<-1>(a), dg::amin<1>(a, dg::drop), dg::argmax<-1>(a),
                     dg::argmin<1>(a, dg::drop));
      },
      floats<N, PositiveM>("x"));
  add_case(
      "softmax", [](const Matrix& a) { return tuple(dg::softmax(a * 50), dg::softmax<0>(a), dg::log_softmax(a)); },
      floats<N, M>("x"));
}

void add_creation_cases() {
  add_case(
      "fills",
      [](const Matrix& a) {
        const auto n = a.size<0>();
        return tuple(dg::zeros(a.shape()), dg::ones<std::int64_t>(dg::shape(n + 1, 2)),
                     dg::full(dg::shape(n), dg::sum(a)), dg::full<bool>(dg::shape(fixed<2>), true),
                     dg::expand(dg::literal<float, 1, 2>({1, 2}), dg::shape(n, 2)));
      },
      floats<N, M>("x"));
  add_case(
      "arange",
      [](const Matrix& a) {
        const auto n = a.size<0>();
        return tuple(dg::arange(n), dg::arange<float>(n, a.size<1>()), dg::arange(n, -1, -2), dg::arange(fixed<3>));
      },
      floats<N, M>("x"));
  add_case(
      "weighted_columns",
      [](const Matrix& a) { return dg::matmul(a, dg::reshape(dg::arange<float>(a.size<1>()), dg::shape(-1, 1))); },
      floats<N, M>("x"));
  const auto weight = dg::parameter<float, 2, 3>("weight", {1, 2, 3, 4, 5, 6});
  add_case(
      "parameter", [&](auto a) { return tuple(dg::matmul(a, dg::transpose(weight)), weight); }, floats<N, S<3>>("x"));
  add_case(
      "derived_sizes", [](auto odd, auto both) { return dg::cat<0>(dg::slice<0>(odd, 1, dg::to_end, 2), both); },
      floats<dg::Derived<"2*n + 1", N>>("x"), floats<dg::Derived<"n + m", N, M>>("y"));
  add_case(
      "any_operator", [](auto a) { return dg::operation<decltype(a)>(dg::op::Softsign, tuple(a)); }, floats<N>("x"));
  add_case(
      "any_outputs",
      [](auto a) {
        using Half = dg::Traced<float, N, S<2>>;
        const auto halves = dg::operation<tuple<Half, Half>>(
            dg::op::Split, tuple(a, dg::literal<std::int64_t, 2>({2, 2})), {{"axis", 1}});
        return tuple(halves, dg::operation<decltype(a)>(dg::op::Clip, tuple(a, std::nullopt, dg::scalar<float>(0))));
      },
      floats<N, S<4>>("x"));
}

}  // namespace

void add_arithmetic_cases() {
  add_elementwise_cases();
  add_reduction_cases();
  add_creation_cases();
}
