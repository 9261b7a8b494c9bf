#include <boost/hana/define_struct.hpp>

#include "cases.hpp"

namespace {

using std::tuple;
using Vector = dg::Traced<float, N>;
using Matrix = dg::Traced<float, N, M>;

struct Bundle {
  BOOST_HANA_DEFINE_STRUCT(Bundle, (Vector, first), (std::optional<Vector>, absent), (std::vector<Vector>, others));
};

void add_branch_cases() {
  const auto x = floats<N, M>("x");
  add_case(
      "cond_on_size",
      [](const Matrix& a) {
        return dg::cond(
            a.size<0>() > 1, [&] { return tuple(dg::at<0>(a, 1), a); },
            [&] { return tuple(dg::sum<0>(a, dg::drop), dg::cat<0>(a, a)); });
      },
      x);
  add_case(
      "cond_on_data",
      [](const Matrix& a) {
        const auto inner = [&] {
          return dg::cond(a.size<1>() == 2, [&] { return a * 2; }, [&] { return a * a.size<1>(); });
        };
        return dg::cond(dg::sum(a) > 0, inner, [&] { return -a; }) + a;
      },
      x);
  add_case(
      "with_squeezed",
      [](const Matrix& a) {
        return dg::with_squeezed<0>(a, [](auto b) { return dg::flatten(b * b.template size<0>()); });
      },
      x);
  add_case("unranked", [](const Matrix& a) { return dg::with_squeezed<0>(a, [](auto b) { return b + 1; }); }, x);
}

void add_loop_cases() {
  const auto x = floats<N, M>("x");
  add_case(
      "scan",
      [](const Matrix& a, auto first, auto weights) {
        const auto step = [](auto total, auto items) {
          const auto next = total + std::get<0>(items) * std::get<1>(items);
          return std::pair(next, tuple(next, dg::sum(next)));
        };
        return dg::scan(step, first, tuple(a, weights));
      },
      x, floats<M>("y"), floats<N>("z"));
  add_case(
      "vmap",
      [](const Matrix& a) {
        const auto outer = [](auto row) { return dg::vmap([&](auto element) { return row * element; })(row); };
        return dg::vmap(outer)(a);
      },
      x);
  add_case(
      "while_loop",
      [](const Matrix& a) {
        return dg::while_loop([&](auto state) { return state.first < a.size<0>(); },
                              [](auto state) { return std::pair(state.first + 1, state.second * 2); },
                              std::pair(dg::scalar<std::int64_t>(0), a));
      },
      x);
  add_case(
      "growing_loop",
      [](const Vector& a) {
        const auto grow = [](auto list) { return dg::cat<0>(list, dg::full(dg::shape(1), list.template size<0>())); };
        return dg::while_loop([](auto list) { return list.template size<0>() < 4; }, grow,
                              dg::as<dg::Computed<dg::Hint::Dynamic>>(a));
      },
      floats<N>("x"));
}

void add_empty_loop_case() {
  const auto step = [](auto total, auto row) { return std::pair(total + row, row * 2); };
  add_case(
      "scan_of_nothing", [&](auto a, auto first) { return dg::scan(step, first, a); }, floats<S<0>, N>("x"),
      floats<N>("y"));
}

void add_check_cases() {
  const auto x = floats<N>("x");
  add_case(
      "check_of_inputs",
      [](const Vector& a, auto b) {
        dg::check(a.size<0>() == b.template size<0>() && a.size<0>() >= 2);
        return a * 2;
      },
      x, floats<M>("y"));
  add_case(
      "check_of_count",
      [](const Vector& a) {
        const auto positive = dg::masked_select(a, a > 0);
        dg::check(positive.size<0>() == 1);
        return dg::as<S<1>>(positive) + a;
      },
      x);
  add_case(
      "check_of_data",
      [](const Vector& a) {
        dg::check(dg::sum(a) > 0);
        return a;
      },
      x);
  add_case(
      "check_of_item",
      [](const Vector& a, auto k) {
        const auto count = dg::item(k);
        dg::check(count >= 0 && count <= a.size<0>());
        return dg::slice<0>(a, 0, count);
      },
      x, integers<>("k"));
  add_case(
      "check_in_branch",
      [](const Vector& a) {
        const auto checked = [&] {
          dg::check(a.size<0>() % 2 == 1);
          return a + 1;
        };
        return dg::cond(a.size<0>() > 1, checked, [&] { return a; });
      },
      x);
}

}  // namespace

void add_control_flow_cases() {
  add_branch_cases();
  add_loop_cases();
  add_empty_loop_case();
  add_check_cases();
  add_case(
      "structures",
      [](const Bundle& given, auto scale, int offset) {
        return tuple(Bundle{given.first * scale, given.absent, {given.others[1] + offset, given.others[0]}}, offset);
      },
      Bundle{floats<N>("x"), {}, {floats<N>("y"), floats<N>("z")}}, floats<>("s"), 3);
}
