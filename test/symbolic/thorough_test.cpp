#include <doctest/doctest.h>

#include "symbolic/claims.hpp"

using namespace dimguard;
using namespace dimguard::detail;

TEST_CASE("the true claims of claims.txt are proven, and no other") {
  const std::vector<claims::Claim> all = claims::read("test/symbolic/claims.txt");
  REQUIRE(all.size() > 200);
  for (const claims::Claim& claim : all) {
    const Truth truth = claims::decide(claim, Effort::Thorough);
    CHECK_MESSAGE((truth == Truth::True) == (claim.label == "true"), claim.text());
  }
}

TEST_CASE("a thorough simplification takes indices apart") {
  const struct {
    const char* facts;
    const char* formula;
    const char* plain;
  } cases[] = {
      {"j < m", "(i*m + j) // m", "i"},
      {"j < m", "(i*m + j) % m", "j"},
      {"j <= m", "(i*m + j) // m", "(i * m + j) // m"},
      {"m >= 1", "(i*m + j) // m", "i + j // m"},
      {"True", "(i*m + j) % m", "j % m"},
      {"j < m + 2", "(i*(m + 2) + j) // (m + 2) + 1", "i + 1"},
      {"j < m and k < p", "((i*m + j)*p + k) // p % m", "j"},
      {"j < m and k < p", "((i*m + j)*p + k) // (m*p)", "i"},
      {"j < m and k < p", "((i*m + j)*p + k) % (m*p)", "j * p + k"},
      {"k < p", "(i*p + k) // (m*p)", "i // m"},
      {"j < 4", "(4*i + j) // 16", "i // 4"},
      {"True", "k // m * m + k % m", "k"},
      {"m >= 1 and p >= 1", "k % (m*p) % m", "k % m"},
      {"k < n*m", "k // m % n", "k // m"},
      {"i < n and s < n", "((i + s) % n + n - s) % n", "i"},
      {"t >= 1 and i < n // t", "min(t, n - i*t)", "t"},
      {"i < n and j < m", "select(i*m + j < n*m, a, b)", "a"},
  };
  for (const auto& [given, formula, plain] : cases) {
    SymbolTable symbols;
    Facts facts(symbols);
    REQUIRE(facts.assume(parse_cond(symbols, given, NewNames::Declare)));
    CHECK(to_string(facts.simplify(parse_dim(symbols, formula, NewNames::Declare), Effort::Thorough)) == plain);
  }
}

TEST_CASE("the search refutes, keeps to its scope, and tries again after a new fact") {
  SymbolTable symbols;
  const auto cond = [&](const char* text) { return parse_cond(symbols, text, NewNames::Declare); };
  const Cond row = cond("(i*m + j) // m == i");
  Facts outer(symbols);
  {
    Facts inner(symbols, outer);
    REQUIRE(inner.assume(cond("j < w")));
    CHECK(inner.decide(row, Effort::Thorough) == Truth::Unknown);
    REQUIRE(outer.assume(cond("w <= m")));
    CHECK(inner.decide(!row, Effort::Thorough) == Truth::False);
    CHECK(inner.decide(row, Effort::Thorough) == Truth::True);
  }
  CHECK(outer.decide(row, Effort::Thorough) == Truth::Unknown);
  REQUIRE(outer.assume(cond("j < w")));
  CHECK(outer.decide(row, Effort::Thorough) == Truth::True);
}

TEST_CASE("the search finds its facts among many") {
  SymbolTable symbols;
  Facts facts(symbols);
  const Dim i = symbols.input("i");
  const Dim j = symbols.input("j");
  const Dim m = symbols.input("m");
  REQUIRE(facts.assume(j < m));
  for (int k = 0; k < 100; ++k) {
    const Dim other = symbols.fresh(SymbolKind::Input, "other");
    REQUIRE(facts.assume(k % 2 == 0 ? broadcastable(other, m) : other * i < m + other));
  }
  CHECK(facts.proven((i * m + j) % m == j, Effort::Thorough));
  CHECK_FALSE(facts.proven((i * m + j + 1) % m == j + 1, Effort::Thorough));
}
