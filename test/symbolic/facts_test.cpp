#include "dimguard/symbolic/impl/facts.hpp"

#include <doctest/doctest.h>

#include "dimguard/support/impl/text.hpp"
#include "dimguard/symbolic/formula.hpp"

using namespace dimguard;
using namespace dimguard::detail;

namespace {

/// Facts separated by semicolons, a formula or condition, and its plainest form. `u0` and `u1` are data dependent.
struct Case {
  const char* facts;
  const char* question;
  const char* answer;
};

std::string answer(const Case& one) {
  SymbolTable symbols;
  for (int i = 0; i < 2; ++i) symbols.fresh(SymbolKind::DataDependent, "u");
  Facts facts(symbols);
  for (std::string_view rest = one.facts; !rest.empty();) {
    const std::string_view fact = rest.substr(0, rest.find(';'));
    if (!facts.assume(parse_cond(symbols, fact, NewNames::Declare))) return "contradiction";
    rest.remove_prefix(std::min(rest.size(), fact.size() + 1));
  }
  const Dim dim = parse_dim(symbols, one.question, NewNames::Declare);
  const std::string_view expected = one.answer;
  if (expected != "True" && expected != "False" && expected != "open") return to_string(facts.simplify(dim));
  const Truth truth = facts.decide(dim != 0);
  return truth == Truth::Unknown ? "open" : truth == Truth::True ? "True" : "False";
}

void check(std::initializer_list<Case> cases) {
  for (const Case& one : cases) CHECK_MESSAGE(answer(one) == one.answer, concat(one.facts, " |- ", one.question));
}

}  // namespace

TEST_CASE("sizes may be 0 and 1") {
  check({
      {"", "n >= 0", "True"},
      {"", "n >= 1", "open"},
      {"", "n != 1", "open"},
      {"", "n * m // m == n", "open"},
      {"", "n * m >= n", "open"},
      {"", "broadcast(a, b) == max(a, b)", "open"},
      {"a * b == a * c", "b == c", "open"},
  });
}

TEST_CASE("the -1 and the 0 of a Reshape") {
  check({
      {"a * b != 0", "a >= 1 and b >= 1", "True"},
      {"batch * seq != 0", "select(seq == 0, 32, seq)", "seq"},
      {"batch * seq != 0", "64 * batch * seq // (8 * batch * seq)", "8"},
      {"batch * (past + seq) != 0", "16 * batch * (past + seq) * n // (2 * batch * (past + seq))", "8 * n"},
      {"(h // 2 - 1) * (w // 2 - 1) != 0", "b * (h // 2 - 1) * (w // 2 - 1) // ((w // 2 - 1) * (h // 2 - 1))", "b"},
      {"h % 4 == 0; w % 4 == 0; h * w != 0", "64 * (h // 4) * (w // 4) // ((h // 4) * (w // 4))", "64"},
      {"m >= 1; n % m == 0", "n // m * m", "n"},
      {"a * b == a * c; a >= 1", "c", "b"},
      {"", "select(n == 0, 7, n * m // n)", "select(n == 0, 7, m)"},
      {"", "select(n <= 3, min(n, 5), n)", "n"},
      {"select(n == 0, m, n) >= 1; m == 0", "n >= 1", "True"},
  });
}

TEST_CASE("equalities eliminate a symbol or an atom") {
  check({
      {"a == b", "b", "a"},
      {"u0 == n", "u0", "n"},
      {"total == past + seq", "total", "past + seq"},
      {"n == u0 + u1", "n + u1", "2 * n - u0"},
      {"n == m // 2", "m // 2", "n"},
      {"n == m // 2; m == 8", "n", "4"},
      {"n == m // 2; n == 4", "8 <= m <= 9", "True"},
      {"n == 2 * u0", "4 * u0", "2 * n"},
      {"n == 2 * u0; n == 6", "u0", "3"},
      {"n == u0 * u1", "3 * m * u0 * u1", "3 * m * n"},
      {"broadcast(total, past + seq) == past + seq", "broadcast(total, past + seq)", "past + seq"},
      {"min(seq, 64) == seq", "min(seq, 64)", "seq"},
      {"a + b == 0", "a + 2 * b", "0"},
      {"a <= b; b <= a", "a - b", "0"},
      {"a == b - 3", "b >= 3", "True"},
      {"n >= 2; n <= 3; n != 2", "n", "3"},
  });
}

TEST_CASE("inequalities") {
  check({
      {"u0 <= n", "min(u0, n)", "u0"},
      {"a <= b; b < c; c <= d", "a < d", "True"},
      {"a <= b; b < c", "c <= a", "False"},
      {"a <= b", "a // 2 <= b // 2", "True"},
      {"a <= b", "a * c <= b * c", "True"},
      {"a <= b", "a < b", "open"},
      {"m >= 1", "n * m >= n", "True"},
      {"min(a, b) >= c", "a >= c", "True"},
      {"past + seq <= 64", "min(seq, 64)", "seq"},
      {"", "min(a, b) + max(a, b) == a + b", "True"},
      {"", "n // 2 + (n + 1) // 2 == n", "True"},
      {"", "min(n + 1, 65) == min(n, 64) + 1", "True"},
      {"", "n - min(n, 1)", "max(n - 1, 0)"},
      {"m >= 1", "n // m * m <= n and n % m < m", "True"},
      {"a < b; b < c; c < a", "", "contradiction"},
  });
}

TEST_CASE("divisibility") {
  check({
      {"h % 32 == 0", "h // 32 * 32", "h"},
      {"h % 32 == 0", "(h + 1) // 2", "h // 2"},
      {"h % 32 == 0", "2 * ((h + 7) // 8)", "h // 4"},
      {"h % 32 == 0; h >= 1", "h >= 32", "True"},
      {"h % 2 == 0; h % 3 == 0", "h % 6", "0"},
      {"h % 2 == 0", "h % 4 == 0", "open"},
      {"h // 2 * 2 == h; h // 4 * 2 == h // 2", "h % 4", "0"},
      {"(h + 3) // 4 * 2 == (h + 1) // 2", "2 * ((h + 3) // 4)", "(h + 1) // 2"},
      {"(a + b) % 4 == 0", "(a + b) // 4 * 4", "a + b"},
      {"", "n % 4 + n // 4 * 4", "n"},
      {"h % 4 == 0; h % 2 == 1", "", "contradiction"},
  });
}

TEST_CASE("broadcasting, and other disjunctions") {
  check({
      {"a == b or a == 1 or b == 1", "b == a or b == 1 or a == 1", "True"},
      {"a == b or a == 1 or b == 1", "a == b", "open"},
      {"c >= 0; a == b or a == 1 or b == 1; b == c", "a == c or a == 1 or c == 1", "True"},
      {"a == b or a == 1 or b == 1; a >= 2; b >= 2", "b", "a"},
      {"a == b or a == 1 or b == 1; b >= 2", "broadcast(a, b)", "b"},
      {"a == b or a == 1 or b == 1", "broadcast(b, a)", "broadcast(a, b)"},
      {"a == b or a == 1 or b == 1", "broadcast(a, b) == b or b == 1", "True"},
      {"a == b or a == 1 or b == 1; a >= 1; b >= 1", "broadcast(a, b) == max(a, b)", "True"},
      {"a == b or a == 1 or b == 1; broadcast(a, b) == c or c == 1", "b == c or b == 1 or c == 1", "True"},
      {"n == 1 or n == 5; n == 1 or n == 7", "n", "1"},
      {"n == 1 or n == 5", "select(n == 0, 3, n)", "n"},
      {"seq <= 64 or seq == 1", "seq <= 64", "True"},
      // Without the requirement, the atom is no evidence of it.
      {"b >= 2", "broadcast(a, b) == b", "open"},
      {"", "broadcast(a, b) == b or b == 1", "open"},
      {"", "broadcast(b, a) == broadcast(a, b)", "open"},
  });
}

TEST_CASE("what exporters compute for padding, windows and splits") {
  check({
      {"", "n - (n + 1) // 2", "n // 2"},
      {"", "min(m, n) + max(n - m, 0)", "n"},
      {"", "past + seq - max(past + seq - 4095, 0)", "min(past + seq, 4095)"},
      {"past + seq <= 64", "min(past + seq, 64) - min(past, 64)", "seq"},
      {"", "(n + max(((n + 1) // 2 - 1) * 2 + 3 - n, 0) - 3) // 2 + 1", "(n + 1) // 2"},
      {"", "b * (h + (7 - h % 7) % 7) * (w + (7 - w % 7) % 7) // 49", "b * ((h + 6) // 7) * ((w + 6) // 7)"},
      {"", "min(h + (7 - h % 7) % 7, h)", "h"},
      {"(h // 16) * (w // 16) + 1 == 197", "(h // 16) * (w // 16)", "196"},
  });
}

TEST_CASE("known gaps of the quick prover") {
  struct Gap {
    Case today;
    const char* ideal;
  };
  const Gap gaps[] = {
      {{"", "n * (n + 1) % 2 == 0", "open"}, "True"},
      {{"", "a * a + b * b >= 2 * a * b", "open"}, "True"},
      {{"a * b == 7; a > b", "a", "a"}, "7"},
      {{"a >= 1; b >= 1", "n // a // b == n // (a * b)", "open"}, "True"},
  };
  for (const Gap& gap : gaps) {
    CHECK_MESSAGE(answer(gap.today) == gap.today.answer, concat(gap.today.question, " is ideally ", gap.ideal));
  }
}

TEST_CASE("an inner scope sees the outer one, then or later, and tells it nothing") {
  SymbolTable symbols;
  const Dim a = symbols.input("a");
  const Dim b = symbols.input("b");
  const Dim c = symbols.input("c");
  Facts outer(symbols);
  Facts inner(symbols, outer);
  Facts innermost(symbols, inner);
  REQUIRE(inner.assume(broadcastable(a, b) && b >= 2));
  CHECK(identical(inner.simplify(broadcast(a, b)), b));
  CHECK(identical(outer.simplify(broadcast(a, b)), broadcast(a, b)));
  CHECK(outer.decide(b >= 2) == Truth::Unknown);

  const std::uint64_t revision = innermost.revision();
  REQUIRE(outer.assume(c == b + 1));
  CHECK(innermost.revision() > revision);
  CHECK(innermost.proven(c >= 3));
  CHECK_FALSE(outer.proven(c >= 3));
}

TEST_CASE("a refused fact leaves no trace, and a known one changes nothing") {
  SymbolTable symbols;
  const Dim a = symbols.input("a");
  const Dim b = symbols.input("b");
  Facts facts(symbols);
  REQUIRE(facts.assume(a <= b));
  const std::uint64_t revision = facts.revision();
  CHECK_FALSE(facts.assume(a == 5 && b == 4));
  CHECK(facts.assume(a <= b + 1));
  CHECK(facts.revision() == revision);
  CHECK(facts.decide(a == 5) == Truth::Unknown);
  CHECK(facts.fixed_inputs().empty());

  REQUIRE(facts.assume(b <= 10));
  CHECK(facts.bounds(2 * a + 1).min == 1);
  CHECK(facts.bounds(2 * a + 1).max == 21);
  const Shape shape{a, b};
  CHECK(facts.simplify(shape).begin() == shape.begin());
}

TEST_CASE("inputs that become numbers are listed, however they do") {
  SymbolTable symbols;
  const Dim a = symbols.input("a");
  const Dim b = symbols.input("b");
  const Dim c = symbols.input("c");
  const Dim d = symbols.input("d");
  Facts facts(symbols);
  REQUIRE(facts.assume(c == b + 1));
  REQUIRE(facts.assume(b == a));
  REQUIRE(facts.assume(d >= 4));
  CHECK(facts.fixed_inputs().empty());
  REQUIRE(facts.assume(d < 5));
  REQUIRE(facts.assume(c == 3));
  std::string names;
  for (const Symbol* symbol : facts.fixed_inputs()) names += symbol->name;
  CHECK(names == "dabc");
}

TEST_CASE("shapes of unknown rank") {
  SymbolTable symbols;
  const Dim n = symbols.input("n");
  Facts facts(symbols);
  const Shape one = Shape::unranked(symbols.fresh_shape_identity());
  const Shape other = Shape::unranked(symbols.fresh_shape_identity());
  CHECK(facts.proven(one == Shape(one)));
  REQUIRE(facts.assume(one == other));
  REQUIRE(facts.assume(one == other || n == 1));
  for (const Cond cond : {Shape() == Shape(), one == Shape{n}, one != other, one == Shape() || one != other,
                          one == Shape() || n == 1, one == other && n >= 0}) {
    CHECK(facts.decide(cond) == Truth::Unknown);
  }
}

TEST_CASE("a thousand symbols") {
  SymbolTable symbols;
  Dims sizes;
  for (int i = 0; i < 1000; ++i) sizes.push_back(symbols.input(concat("s", i)));
  const Dim hub = symbols.input("hub");

  SUBCASE("each equal to the next") {
    Facts facts(symbols);
    for (std::size_t i = sizes.size() - 1; i > 0; --i) REQUIRE(facts.assume(sizes[i] == sizes[i - 1]));
    CHECK(identical(facts.simplify(sizes.back()), sizes.front()));
    REQUIRE(facts.assume(sizes[500] == 3));
    CHECK(facts.fixed_inputs().size() == sizes.size());
  }
  SUBCASE("all related to one") {
    Facts facts(symbols);
    for (const Dim size : sizes) REQUIRE(facts.assume(broadcastable(size, hub) && size <= hub + 5));
    REQUIRE(facts.assume(hub == 7));
    for (const Dim size : sizes) CHECK(facts.proven(size == 1 || size == 7));
  }
  SUBCASE("broadcast together") {
    Facts facts(symbols);
    Dim all = 1;
    for (const Dim size : sizes) {
      REQUIRE(facts.assume(broadcastable(all, size)));
      all = facts.simplify(broadcast(all, size));
    }
    CHECK(facts.proven(all >= 0));
  }
}
