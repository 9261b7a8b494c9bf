#include <boost/hana/define_struct.hpp>

#include "dimguard/dimguard.hpp"
#include "programs.hpp"

namespace {

using dg::Dynamic;
using dg::Static;
using dg::passes::Decompose;
using dg::passes::Decomposition;
using programs::contains;
using programs::message_of;
using N = Dynamic<"n">;

template <class... Axes>
using Floats = dg::Traced<float, Axes...>;

dg::Tensor counting(const dg::Ints& sizes) {
  dg::Tensor tensor(dg::ElementType::Float, sizes);
  float next = 0;
  for (float& element : tensor.mutable_data<float>()) element = next++;
  return tensor;
}

std::vector<double> result_at(const dg::AnyProgram& program, const dg::Ints& sizes) {
  return dg::run(program, {counting(sizes)})[0].tensor().to_doubles();
}

template <class Function, class... Inputs>
std::string policy_error(Function function, Inputs... inputs) {
  return message_of<dg::PolicyError>([&] { dg::trace<dg::Oblivious>(function, inputs...); });
}

template <class Rows, class Columns, class Function>
void check_example_does_not_leak(Function function) {
  for (const Decomposition level : {Decomposition::None, Decomposition::Default, Decomposition::All}) {
    const auto bytes_from = [&](std::int64_t rows) {
      auto program = dg::trace<dg::Oblivious>(function, dg::input<float, Rows, Columns>("x", {rows, 4}));
      dg::Pipeline{Decompose{level, 17}}.run(program);
      CHECK_FALSE(dg::constant(program.dim("n")));
      return dg::to_bytes(program, {.opset = 17});
    };
    CHECK(bytes_from(0) == bytes_from(6));
    CHECK(bytes_from(1) == bytes_from(6));
  }
}

struct Pair {
  BOOST_HANA_DEFINE_STRUCT(Pair, (Floats<dg::Auto<"a">>, left), (std::optional<Floats<N>>, right));
};

}  // namespace

TEST_CASE("the saved bytes are the same from every example") {
  const auto rms_norm = [](auto x) { return x * dg::rsqrt(dg::mean<-1>(x * x) + 1e-6F); };
  const auto weighted = [](auto x) {
    return dg::matmul(x, dg::reshape(dg::arange<float>(x.template size<1>()), dg::shape(-1, 1)));
  };
  check_example_does_not_leak<N, Static<4>>(rms_norm);
  check_example_does_not_leak<dg::Auto<"n">, Static<4>>(rms_norm);
  check_example_does_not_leak<N, Dynamic<"m">>(weighted);
  check_example_does_not_leak<dg::Auto<"n">, dg::Auto<"m">>(weighted);
}

TEST_CASE("the policy is folded from the inputs' types") {
  static_assert(dg::TracePolicy<dg::Backed, Floats<Static<2>>, int>::hint == dg::Hint::Static);
  static_assert(dg::TracePolicy<dg::Backed, std::tuple<Floats<>, std::vector<Floats<dg::Auto<"a">>>>>::hint ==
                dg::Hint::Auto);
  static_assert(dg::TracePolicy<dg::Backed, Floats<dg::Derived<"2*n", N>>>::hint == dg::Hint::Dynamic);
  auto program =
      dg::trace<dg::Backed>([](const Pair& pair) { return std::pair(pair, dg::named("total", dg::sum(pair.left))); },
                            Pair{dg::input<float, dg::Auto<"a">>("left"), {}});
  static_assert(std::is_same_v<decltype(program)::policy, dg::Policy<dg::Backed, dg::Hint::Dynamic>>);
  CHECK(program.graph().outputs()[0].name() == "output.0.left");
  CHECK(program.graph().outputs()[1].name() == "total");
}

TEST_CASE("types follow the axes") {
  using Any = dg::Computed<dg::Hint::Dynamic>;
  const auto function = [](const Floats<N, Static<6>>& x) {
    const auto n = x.size<0>();
    static_assert(std::is_same_v<decltype(dg::mean<-1>(x)), Floats<N, Static<1>>>);
    static_assert(std::is_same_v<decltype(dg::sum<0>(x, dg::drop) + x), Floats<N, Static<6>>>);
    static_assert(std::is_same_v<decltype(dg::reshape(x, dg::shape(n, dg::rest, dg::fixed<2>))),
                                 Floats<N, Static<3>, Static<2>>>);
    static_assert(std::is_same_v<decltype(dg::matmul(x, dg::transpose(x))), Floats<N, N>>);
    static_assert(std::is_same_v<decltype(dg::cat<0>(x, x)), Floats<Any, Static<6>>>);
    static_assert(std::is_same_v<decltype(dg::slice<1>(x, dg::fixed<-4>)), Floats<N, Static<4>>>);
    static_assert(std::is_same_v<decltype(dg::chunk<1, 4>(x)), std::tuple<Floats<N, Static<2>>, Floats<N, Static<2>>,
                                                                          Floats<N, Static<2>>, Floats<N, Static<0>>>>);
    const std::int64_t width = dg::slice<1>(x, 1).size<1>();
    CHECK(width == 5);
    CHECK(contains(message_of<dg::UsageError>([&] { dg::as<N, Static<6>>(dg::slice<0>(x, 1)); }), "is not provably n"));
    return dg::as<N, Static<6>>(dg::slice<0>(dg::cat<0>(x, x), n));
  };
  CHECK(result_at(dg::trace<dg::Oblivious>(function, dg::input<float, N, Static<6>>("x")), {1, 6}).size() == 6);
}

TEST_CASE("under PerDimension types have formulas, and checks and AUTO axes are left to the tracer") {
  using Formulas = dg::PerDimension<dg::Oblivious>;
  const auto x = dg::input<float, N>("x");
  const auto function = [](auto a, auto b) {
    const auto& n = a.template size<0>();
    auto both = dg::cat<0>(a, b);
    static_assert(decltype(both.template size<0>() >= n)::truth == dg::Truth::True);
    static_assert(decltype(both.template size<0>() > n)::truth == dg::Truth::Unknown);
    const auto either = dg::cond(n > 1, [&] { return both; }, [&] { return a; });
    static_assert(dg::formula_of<decltype(either)>.text().empty());
    dg::check(n == b.template size<0>());
    return dg::matmul(a, dg::as<dg::Formula<"n", N>>(b)) + n;
  };
  const auto program = dg::trace<Formulas>(function, x, dg::input<float, Dynamic<"m">>("y"));
  static_assert(std::is_same_v<decltype(program)::policy, dg::PerDimension<dg::Oblivious, N, Dynamic<"m">>>);
  CHECK(dg::run(program, {counting({3}), counting({3})})[0].tensor().double_at(0) == 8);

  const auto baked = [](auto a) { return dg::reshape(a, dg::shape(dg::fixed<1>, dg::fixed<8>)); };
  const auto loose = dg::trace<Formulas>(baked, dg::input<float, dg::Auto<"n">, Static<8>>("x"));
  CHECK(contains(dg::size_report(loose), "frozen-dimension: forces the AUTO dimension 'n' to 1, at Reshape"));
}

TEST_CASE("a narrowed DYNAMIC dimension comes with a declaration that works") {
  const auto x = dg::input<float, N>("x");
  const auto to_matrix = [](auto a) { return dg::reshape(a, dg::shape(2, 3)); };
  CHECK(contains(policy_error(to_matrix, x), "forces the DYNAMIC dimension 'n' to 6; declare it as dg::Static<6>"));
  CHECK(contains(policy_error(to_matrix, x), "tracing_test.cpp:"));
  CHECK(policy_error(to_matrix, dg::input<float, Static<6>>("x")).empty());

  const auto positions = [](auto a) {
    const auto third = dg::at<0>(a, 2);
    return third + dg::at<0>(dg::literal<float, 8>({0, 1, 2, 3, 4, 5, 6, 7}), a.template size<0>());
  };
  CHECK(contains(policy_error(positions, dg::input<float, Dynamic<"n", 1, 100>>("x")), R"(dg::Dynamic<"n", 3, 7>)"));
  CHECK(policy_error(positions, dg::input<float, Dynamic<"n", 3, 7>>("x")).empty());

  const auto dot = [](auto a, auto b) { return dg::matmul(a, b); };
  CHECK(contains(policy_error(dot, x, dg::input<float, Dynamic<"m">>("y")),
                 R"('m' to n; declare it as dg::Dynamic<"n">)"));

  const auto summed = [](auto a, auto b) { return dg::einsum<"i,i">(a, b); };
  CHECK(contains(policy_error(summed, x, dg::input<float, Dynamic<"m">>("y")), "'m' to n"));

  const auto like = [](auto a, auto b) { return dg::reshape(a, b.shape()); };
  CHECK(contains(policy_error(like, x, dg::input<float, Dynamic<"m">>("y")), "'m' to n"));

  const auto doubled = [](auto a, auto b) { return dg::matmul(dg::cat<0>(a, a), b); };
  CHECK(contains(policy_error(doubled, x, dg::input<float, Dynamic<"m">>("y")),
                 R"(dg::Derived<"2 * n", dg::Dynamic<"n">>)"));
  CHECK(policy_error(doubled, x, dg::input<float, dg::Derived<"2 * n", N>>("y")).empty());

  const auto halved = [](auto a, auto b) { return dg::matmul(dg::slice<0>(a, 1, dg::to_end, 2), b); };
  CHECK(contains(policy_error(halved, x, dg::input<float, Dynamic<"m">>("y")), R"(dg::Derived<"n // 2", )"));
  CHECK(policy_error(halved, x, dg::input<float, dg::Derived<"n // 2", N>>("y")).empty());

  const auto shifted = [](auto a) { return a + dg::literal<float, 4>({1, 2, 3, 4}); };
  CHECK(contains(policy_error(shifted, x), "; declare it as dg::Static<4>"));
  CHECK(policy_error(shifted, dg::input<float, Static<4>>("x")).empty());
  CHECK(contains(policy_error([](auto a) { return a + dg::zeros(dg::shape(2)); }, x), R"(dg::Dynamic<"n", 1, 2>)"));

  const std::string of_derived = policy_error(shifted, dg::input<float, dg::Derived<"n + 1", N>>("x"));
  CHECK((contains(of_derived, "dg::Static<4>") && !contains(of_derived, "dg::Static<3>")));

  const auto padded = [](auto a) {
    return dg::zeros(dg::shape(dg::max(a.template size<0>(), 300))) + a * dg::at<0>(a, 0);
  };
  CHECK(contains(policy_error(padded, x), R"(; declare it as dg::Dynamic<"n", 300>)"));
  CHECK(policy_error(padded, dg::input<float, Dynamic<"n", 300>>("x")).empty());

  const auto second_pair = [](auto a) { return dg::at<0>(dg::reshape(a, dg::shape(-1, 2)), 1); };
  CHECK(contains(policy_error(second_pair, x), "where it also requires n % 2 == 0"));

  const auto squares = [](auto a) { return dg::reshape(a, dg::shape(a.template size<0>(), 3, 3)); };
  CHECK(contains(policy_error(squares, dg::input<float, N, Static<8>>("x")),
                 "[n, 8] has 8 * n elements, and [n, 3, 3] has 9 * n; correct the sizes"));

  const auto same = [](auto a) { return a; };
  CHECK(contains(policy_error(same, dg::input<float, Dynamic<"n", 1, 8>>("x", {20})), R"(dg::Dynamic<"n", 1, 20>)"));

  const auto pairs = [](auto a) { return dg::reshape(a, dg::shape(-1, 2)); };
  CHECK(contains(dg::size_report(dg::trace<dg::Oblivious>(pairs, x)), "requirement: n % 2 == 0, at Reshape"));

  const auto lenient = dg::trace<dg::Oblivious>({.lenient = true}, to_matrix, x);
  REQUIRE(lenient.findings().size() == 1);
  CHECK(lenient.findings()[0].rule == "frozen-dimension");
}

TEST_CASE("a fixed AUTO dimension is a warning, or an error on request") {
  const auto squeezed = [](auto a) { return dg::squeeze<0>(a); };
  const auto x = dg::input<float, dg::Auto<"n">>("x");
  const auto program = dg::trace<dg::Oblivious>(squeezed, x);
  CHECK(contains(dg::size_report(program), "dimension n: AUTO 0.., now 1\n"));
  CHECK(contains(dg::size_report(program), "frozen-dimension: forces the AUTO dimension 'n' to 1, at Squeeze"));
  CHECK_THROWS_AS(dg::trace<dg::Oblivious>({.stop_if_static = true}, squeezed, x), dg::PolicyError);
}

TEST_CASE("examples must fit the declarations") {
  const auto first = [](auto a, auto) { return a; };
  const auto error = [&](auto a, auto b) {
    return message_of<dg::UsageError>([&] { dg::trace<dg::Oblivious>(first, a, b); });
  };
  const auto x = dg::input<float, N>("x", {3});
  CHECK(contains(error(x, dg::input<float, N>("y", {4})), "has the examples 3 and 4"));
  CHECK(contains(error(x, dg::input<float, dg::Auto<"n">>("y")), "has the hints DYNAMIC and AUTO"));
  CHECK(contains(error(x, dg::input<float, Static<2>>("y", {4})), "dg::Static<2>"));
  CHECK(contains(error(x, dg::input<float, dg::Derived<"2*n + 1", N>>("y", {8})), "don't fit"));
  CHECK(error(x, dg::input<float, dg::Derived<"2*n + 1", N>>("y", {7})).empty());
  CHECK(contains(error(x, dg::input<float, N>("x")), "a name of its own"));
}

TEST_CASE("a function with Examples guards, and its program refuses other sizes") {
  const auto by_size = dg::with_needs<dg::Examples>(
      [](auto& tracer, auto x) { return tracer.guard(x.template size<0>() > 2) ? x * 2 : x; });
  const auto program =
      dg::trace<dg::Backed>(by_size, dg::input<float, dg::Derived<"2*k + 1", dg::Auto<"k">>>("x", {3}));
  REQUIRE(program.guards().size() == 1);
  CHECK(program.guards()[0].source.file.ends_with("tracing_test.cpp"));
  CHECK(result_at(program, {5}).back() == 8);
  CHECK_THROWS_AS(result_at(program, {1}), dg::EvaluationError);

  const auto counts = dg::with_needs<dg::Examples>(
      [](auto& tracer, auto x) { return x * tracer.specialize(dg::nonzero(x).template size<0>()); });
  CHECK(contains(
      message_of<dg::PolicyError>([&] { dg::trace<dg::Backed>(counts, dg::input<float, dg::Auto<"n">>("x", {3})); }),
      "NonZero"));
}

TEST_CASE("a check becomes a fact, and outlasts the optimizer and a reload") {
  const auto of_input = [](const Floats<N>& x) {
    dg::check(x.size<0>() <= 3);
    return dg::as<N>(dg::slice<0>(x, 0, 3));
  };
  const auto of_data = [](const Floats<N>& x) {
    const auto large = dg::masked_select(x, x > 1);
    dg::check(large.size<0>() == 1);
    return dg::as<Static<1>>(large);
  };
  const auto exercise = [](auto program) {
    for (int round = 0; round < 3; ++round) {
      CHECK(result_at(program, {3}).back() == 2);
      CHECK_THROWS_AS(result_at(program, {4}), dg::EvaluationError);
      dg::Pipeline{dg::passes::Optimize{}}.run(program);
      if (round == 1) program = dg::from_bytes<typename decltype(program)::policy>(dg::to_bytes(program));
    }
  };
  exercise(dg::trace<dg::Oblivious>(of_input, dg::input<float, N>("x")));
  exercise(dg::trace<dg::Oblivious>(of_data, dg::input<float, N>("x")));

  const auto fixes = [](const Floats<N>& x) { return dg::check(x.size<0>() == 3), x; };
  CHECK(contains(policy_error(fixes, dg::input<float, N>("x")), "dg::Static<3>"));
}

TEST_CASE("nodes know their lines, also after decomposition") {
  std::uint32_t line = 0;
  const auto function = [&](auto x) {
    line = __LINE__;
    const auto y = 2 * x;
    const auto z = dg::where(x == y, x, y * y);
    return dg::gelu(z);
  };
  auto program = dg::trace<dg::Oblivious>(function, dg::input<float, N>("x"));
  dg::Pipeline{Decompose{.opset = 19}}.run(program);
  const std::vector<dg::Node> nodes = program.graph().nodes();
  REQUIRE(nodes.size() > 5);
  for (std::size_t i = 0; i < nodes.size(); ++i) CHECK(nodes[i].source().line == line + (i == 0 ? 1 : i < 4 ? 2 : 3));
}

TEST_CASE("a tensor can't leave its trace or its branch") {
  const auto x = dg::input<float, N>("x");
  Floats<N> kept;
  dg::trace<dg::Oblivious>([&](auto a) { return kept = -a; }, x);
  CHECK_THROWS_AS(dg::trace<dg::Oblivious>([&](auto a) { return a + kept; }, x), dg::UsageError);
  CHECK_THROWS_AS(kept.size<0>(), dg::UsageError);
  const auto leaks = [&](const Floats<N>& a) {
    return dg::cond(a.size<0>() > 1, [&] { return kept = -a; }, [&] { return a; }), kept * 2;
  };
  CHECK_THROWS_AS(dg::trace<dg::Oblivious>(leaks, x), dg::UsageError);
  const auto undeclared = [](auto a) { return a + dg::input<float>("y"); };
  CHECK(contains(message_of<dg::UsageError>([&] { dg::trace<dg::Oblivious>(undeclared, x); }),
                 "not among the arguments"));
}

TEST_CASE("a loop's state must keep what its type says") {
  const auto grows = [](const Floats<N>& x) {
    return dg::while_loop([](auto list) { return list.template size<0>() < 9; },
                          [](auto list) { return dg::cat<0>(list, list); }, x);
  };
  CHECK(contains(message_of<dg::UsageError>([&] { dg::trace<dg::Oblivious>(grows, dg::input<float, N>("x")); }),
                 "is not provably n"));
  const auto ragged = dg::vmap([](auto row) { return dg::nonzero(row); });
  CHECK(contains(
      message_of<dg::UsageError>([&] { dg::trace<dg::Oblivious>(ragged, dg::input<float, N, Static<2>>("x")); }),
      "can't be stacked"));
}
