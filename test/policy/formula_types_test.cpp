#include "dimguard/sizes/formula_types.hpp"

#include <doctest/doctest.h>

#include <sstream>

namespace formula_types {

using dimguard::Auto;
using dimguard::Computed;
using dimguard::Derived;
using dimguard::Dynamic;
using dimguard::Formula;
using dimguard::formula_of;
using dimguard::Hint;
using dimguard::NormalForm;
using dimguard::Static;
using dimguard::Truth;

using N = Dynamic<"n">;
using M = Dynamic<"m">;
using P = Dynamic<"p", 1>;
using J = Auto<"j", 0, 3>;

template <dimguard::detail::FixedString Text>
using Of = Formula<Text, N, M, P, J>;
template <dimguard::detail::FixedString Text>
constexpr std::string_view normal = formula_of<Of<Text>>.text();
template <dimguard::detail::FixedString Text>
constexpr Truth truth = dimguard::truth_of<Text, N, M, P, J>;

TEST_CASE("equal sizes are equal types") {
  static_assert(std::is_same_v<Of<"n + m">, NormalForm<"m + n", M, N>>);
  static_assert(std::is_same_v<Of<"(n + 1) * (n - 1) + 1">, Of<"n**2">>);
  static_assert(std::is_same_v<Of<"n + m - n">, Formula<"m", M>>);
  static_assert(std::is_same_v<Of<"n // 4 * 4 + n % 4 - n + 7">, Static<7>>);
  static_assert(std::is_same_v<Formula<"{1} * {0} + n", Of<"n + 1">, Static<2>>, Of<"3*n + 2">>);
  static_assert(std::is_same_v<Formula<"{0} - 1", Derived<"2*n + 1", N>>, Of<"n + n">>);
  static_assert(std::is_same_v<Of<"n - n // 2">, Of<"(n + 1) // 2">>);
  static_assert(std::is_same_v<Of<"-(-n // 8)">, Of<"(n + 7) // 8">>);
  static_assert(std::is_same_v<Of<"-(-(n // 2) // 2)">, Of<"(n + 2) // 4">>);
  static_assert(std::is_same_v<Of<"n // 2 + (n + 1) // 2">, Of<"n">>);
  static_assert(Of<"j + n - n">::hint == Hint::Auto && Of<"j + n">::hint == Hint::Dynamic);
}

TEST_CASE("the normal form reads as one would write it") {
  CHECK(normal<"1 - m + n*2"> == "2 * n - m + 1");
  CHECK(normal<"-n + 5"> == "5 - n");
  CHECK(normal<"(n + m) * (m + 1)"> == "m * m + m * n + m + n");
  CHECK(normal<"(n + 2 - 3) // 2 + 1"> == "(n + 1) // 2");
  CHECK(normal<"((n + 1) // 2 + 1) // 2"> == "(n + 3) // 4");
  CHECK(normal<"(6*n + 3) // 4"> == "n + (n + 1) // 2");
  CHECK(normal<"n % 8"> == "n - 8 * (n // 8)");
  CHECK(normal<"0 - n // 2"> == "-(n // 2)");
  CHECK(normal<"n // -2"> == "-((n + 1) // 2)");
  CHECK(normal<"7 * n // 8"> == "7 * n // 8");
  CHECK(formula_of<Formula<"2 * {0}", Dynamic<"batch size">>>.text() == R"(2 * dim("batch size"))");
  CHECK(formula_of<Formula<"{0} // 2", Formula<"2 * {0}", Dynamic<"not">>>>.text() == R"(dim("not"))");

  static_assert(formula_of<Of<"n + m">> == "n+m" && formula_of<Of<"n + m">> != "n" && formula_of<N> != "q +");
  std::ostringstream printed;
  printed << formula_of<Static<3>> << ", " << formula_of<Derived<"min(n,4)", N>>;
  CHECK(printed.str() == "3, min(n,4)");
}

TEST_CASE("declared ranges simplify and decide") {
  CHECK(normal<"(4*n + j) // 4"> == "n");
  CHECK(normal<"min(n // 2, n) + max(p - 1, 0)"> == "p + n // 2 - 1");
  CHECK(normal<"8 * n * p // (2 * p)"> == "4 * n");
  CHECK(normal<"select(j < 4, n, m)"> == "n");
  static_assert(truth<"n % 8 < 8"> == Truth::True);
  static_assert(truth<"n * p >= n"> == Truth::True);
  static_assert(truth<"n // 2 + (n + 1) // 2 == n"> == Truth::True);
  static_assert(truth<"0 <= j <= 3 and (n == m or not p == 0)"> == Truth::True);
  static_assert(truth<"2*n == 2*m + 1"> == Truth::False);
  static_assert(truth<"n + p <= n and n == m"> == Truth::False);
  static_assert(truth<"n * m >= n"> == Truth::Unknown);
  static_assert(truth<"n < 9223372036854775807"> == Truth::Unknown);
}

TEST_CASE("beyond the algebra a type claims nothing that the compiler did not work out") {
  static_assert(std::is_same_v<Formula<"min(n, 4)", N>, Derived<"min(n, 4)", N>>);
  static_assert(std::is_same_v<Formula<"floor(n/2)", N>, Derived<"floor(n/2)", N>>);
  static_assert(std::is_same_v<Formula<"{0} * m // m", N, M>, Computed<Hint::Dynamic>>);  // m may be 0
  static_assert(std::is_same_v<Formula<"{0} // 0", J>, Computed<Hint::Auto>>);
  static_assert(std::is_same_v<Formula<"0 * {0} + j", Computed<Hint::Static>, J>, Computed<Hint::Auto>>);
  static_assert(std::is_same_v<Formula<"{0} * 4611686018427387904 * 2", N>, Computed<Hint::Dynamic>>);
  static_assert(std::is_same_v<Formula<"{0} ** 8", N>, Computed<Hint::Dynamic>>);
  static_assert(std::is_same_v<Formula<"({0} + m + p + j + 1) ** 3", N, M, P, J>, Computed<Hint::Dynamic>>);
  static_assert(formula_of<Computed<Hint::Auto>>.text().empty());
}

}  // namespace formula_types
