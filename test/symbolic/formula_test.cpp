#include "dimguard/symbolic/formula.hpp"

#include <doctest/doctest.h>

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/shape.hpp"

using namespace dimguard;
using namespace dimguard::detail;

namespace {

struct Spelling {
  const char* written;
  const char* printed;
};

constexpr std::int64_t int64_max = Interval::unbounded_above;
constexpr std::int64_t int64_min = Interval::unbounded_below;

}  // namespace

TEST_CASE("sizes are spelled as a person would, and read back as they were") {
  const Spelling spellings[] = {
      {"seq + past", "past + seq"},
      {"n + n + 1 - m", "2 * n - m + 1"},
      {"5 - n", "5 - n"},
      {"0 - n // 2", "-(n // 2)"},
      {"seq * batch * 32", "32 * batch * seq"},
      {"batch * past + batch * seq", "batch * (past + seq)"},
      {"2 * past + 2 * seq", "2 * (past + seq)"},
      {"(h // 16 - 1) * (w // 16 - 1) * 4", "4 * (h // 16 - 1) * (w // 16 - 1)"},
      {"(h // 16) * (w // 16) + 1", "(h // 16) * (w // 16) + 1"},
      {"m * 5 - m * n", "m * (5 - n)"},
      {"(height + 2 - 3) // 2 + 1", "(height + 1) // 2"},
      {"(((height + 1) // 2 + 1) // 2 + 1) // 2", "(height + 7) // 8"},
      {"(n - 3) // 2 + 1", "(n - 1) // 2"},
      {"(6 * n + 4) // 4", "3 * n // 2 + 1"},
      {"(4 * n + m) // 2", "2 * n + m // 2"},
      {"-(-n // 3)", "(n + 2) // 3"},
      {"(n + (4 - n % 4) % 4) // 4", "(n + 3) // 4"},
      {"(n + (4 - n % 4) % 4) % 4", "0"},
      {"n + (4 - n % 4) % 4", "4 * ((n + 3) // 4)"},
      {"(4 - n % 4) % 4", "(-n) % 4"},
      {"(max(n - 1, 0) + 2) // 3", "(n + 1) // 3"},
      {"max(min(n, 4) - 1, 0) + 1", "max(min(n, 4), 1)"},
      {"batch * max(n - 1, 0)", "batch * max(n - 1, 0)"},
      {"n % 8 % 4", "n % 4"},
      {"n * m % m", "0"},
      {"n * m // m", "m * n // m"},
      {"n * (m + 1) // (m + 1)", "n"},
      {"min(64, seq)", "min(seq, 64)"},
      {"min(min(n, 8) + 1, m, 5)", "min(m, n + 1, 5)"},
      {"max(n, 0)", "n"},
      {"min(n, max(n, m))", "n"},
      {"min(n, n + m)", "n"},
      {"select(n == -1, 1, n)", "n"},
      {"select(n == 1, 1, n)", "n"},
      {"select(n != 0, n, 32)", "select(n == 0, 32, n)"},
      {"select(n < m, n, m)", "min(m, n)"},
      {"select(n == 0, 0, m // n)", "select(n == 0, 0, m // n)"},
      {"2 * (n == m)", "2 * select(m == n, 1, 0)"},
      {"broadcast(seq, min(seq, 64))", "seq"},
      {"broadcast(broadcast(a, b), a, 1)", "broadcast(a, b)"},
      {"floor(h/2 + 1/2)", "(h + 1) // 2"},
      {"ceiling(h/4)", "(h + 3) // 4"},
      {"Max(1, Mod(n, 3)) + n**2", "n * n + max(n % 3, 1)"},
      {"dim('a \"b\"') + dim('in')", "dim(\"a \\\"b\\\"\") + dim(\"in\")"},
  };
  for (const auto& [written, printed] : spellings) {
    CAPTURE(std::string(written));
    SymbolTable symbols;
    const Dim dim = parse_dim(symbols, written, NewNames::Declare);
    CHECK(to_string(dim) == printed);
    CHECK(identical(parse_dim(symbols, printed), dim));
  }
}

TEST_CASE("conditions are spelled as a person would") {
  const Spelling spellings[] = {
      {"seq != 0", "seq >= 1"},
      {"seq < 1", "seq == 0"},
      {"2 * n < 7", "n <= 3"},
      {"2 * n == 7", "False"},
      {"n > m", "m < n"},
      {"past + seq == total", "total == past + seq"},
      {"height == height // 32 * 32", "height % 32 == 0"},
      {"height == (height + 31) // 32 * 32", "height % 32 == 0"},
      {"height // 32 > 0", "height >= 32"},
      {"batch * seq * 8 != 0", "batch >= 1 and seq >= 1"},
      {"a * b == a * c", "a == 0 or b == c"},
      {"min(seq, 64) == seq", "seq <= 64"},
      {"select(seq == 0, 32, seq) == seq", "seq >= 1"},
      {"1 <= n <= 5 and n != 9", "n >= 1 and n <= 5"},
      {"n > 3 or n < 5", "True"},
      {"not (a == b or a == 1)", "a != 1 and a != b"},
      {"m // n > 1 and n != 0", "n >= 1 and m // n >= 2"},
  };
  for (const auto& [written, printed] : spellings) {
    CAPTURE(std::string(written));
    SymbolTable symbols;
    const Cond cond = parse_cond(symbols, written, NewNames::Declare);
    CHECK(to_string(cond) == printed);
    CHECK(identical(parse_cond(symbols, printed), cond));
    CHECK(identical(indicator(cond) != 0, cond));
  }
}

TEST_CASE("the open ends of a Slice stay exact") {
  SymbolTable symbols;
  const Dim n = symbols.input("n");
  for (const Dim size : {n, n + 1, n - 1 + symbols.input("m"), 4 * n * n}) {
    CAPTURE(to_string(size));
    CHECK(identical(min(size, int64_max), size));
    CHECK(identical(min(size, int64_max - 1), size));
    CHECK(max(size + int64_min, 0).is(0));
    CHECK(max(size - int64_max, -1).is(-1));
    CHECK(identical(size + int64_min - int64_min, size));
  }
  CHECK(symbols.symbol_count() == 2);
  CHECK((Dim(int64_max) * 1).is(int64_max));
  CHECK((Dim(int64_min) * 1).is(int64_min));

  // An element of a tensor, unlike a size, may well be INT64_MAX.
  const Dim end = symbols.fresh(SymbolKind::DataDependent, "end", {});
  CHECK(identical(min(end, int64_max), end));
  CHECK_FALSE(constant(indicator(end == int64_max)));
}

TEST_CASE("broadcast is neither operand, and not the larger one") {
  SymbolTable symbols;
  const Dim a = symbols.input("a");
  const Dim b = symbols.input("b");
  const Dim c = symbols.input("c");
  CHECK(identical(broadcast(a, b), broadcast(b, a)));
  CHECK(to_string(broadcast(broadcast(c, a), broadcast(b, a))) == "broadcast(a, b, c)");
  CHECK(broadcast(a, 5).is(5));
  CHECK(evaluate(broadcast(a, b), [](const Symbol& symbol) { return symbol.name == "a" ? 1 : 0; }) == 0);
}

TEST_CASE("a formula past the limits becomes an unknown") {
  SymbolTable symbols;
  const Dim n = symbols.input("n");
  CHECK(as_symbol(n * int64_max * 2)->kind == SymbolKind::Unknown);
  CHECK(bounds_of(n * int64_max * 2).min == 0);
  CHECK_THROWS_AS(Dim(int64_max) + 1, LimitError);
  CHECK_THROWS_AS(floor_div(int64_min, -1), LimitError);

  Dim squares = n;
  Dim nested = n;
  for (int i = 0; i < 200; ++i) {
    squares = squares * squares + n;
    nested = floor_div(3 * nested + n, 2);
  }
  for (const Dim dim : {squares, nested}) {
    CHECK_FALSE(is_exact(dim));
    CHECK(to_string(dim).size() < 20 * limits::formula_size);
    CHECK_NOTHROW(parse_dim(symbols, to_string(dim)));
  }
}

TEST_CASE("names") {
  SymbolTable symbols;
  const Dim n = symbols.input("n");
  const Dim odd = symbols.input("n + 1");
  symbols.reserve_name("u0");
  const Dim u = symbols.fresh(SymbolKind::DataDependent, "u");
  CHECK(to_string(u) == "u1");
  CHECK(to_string(odd) == "n + 1");
  CHECK(to_string(n + 1) == "(n + 1)");
  CHECK(to_string(2 * odd) == "2 * dim(\"n + 1\")");
  CHECK(identical(parse_dim(symbols, "n + 1"), odd));
  CHECK(symbols_of(u + odd * n) == std::vector{as_symbol(n), as_symbol(odd), as_symbol(u)});
  CHECK(has_symbol_since(u + n, 2));
  CHECK_FALSE(has_symbol_since(odd + n, 2));

  SymbolTable other;
  const Dim m = other.input("m");
  CHECK_THROWS_AS(n + m, UsageError);
  CHECK(to_string(substitute(floor_div(n + odd, 2) + 1, [&](const Symbol&) { return m; })) == "m + 1");
}

TEST_CASE("a formula that does not parse names the column and the cause") {
  SymbolTable symbols;
  symbols.input("batch");
  const Spelling faults[] = {
      {"2 * bacth", "column 5: there is no dimension 'bacth'; did you mean 'batch'?"},
      {"batch +", "column 8: expected a number"},
      {"(batch", "column 7: expected ')'"},
      {"batch 2", "column 7: expected an operator"},
      {"batch / 2", "write '//'"},
      {"batch // 0", "division by zero"},
      {"select(batch, 1)", "select takes 3 arguments"},
      {"sin(batch)", "there is no function 'sin'"},
      {"dim('batch", "not closed"},
      {"99999999999999999999", "64 bits"},
  };
  for (const auto& [written, cause] : faults) {
    CHECK_THROWS_WITH_AS(parse_dim(symbols, written), doctest::Contains(cause), UsageError);
  }
  CHECK_THROWS_WITH(parse_dim(symbols, std::string(100'000, '(')), doctest::Contains("too deeply"));
}

TEST_CASE("shapes") {
  SymbolTable symbols;
  const Dim n = symbols.input("n");
  const Shape shape{n, 2, n + 1};
  CHECK(to_string(shape) == "[n, 2, n + 1]");
  CHECK(to_string(shape.element_count()) == "2 * n * (n + 1)");
  CHECK(identical(shape[-1], n + 1));
  CHECK_THROWS_AS(shape[3], UsageError);
  CHECK_THROWS_AS(Shape().rank(), UsageError);
  CHECK(Shape::scalar().element_count().is(1));
  CHECK(to_string(shape == Shape{3, 2, 4}) == "n == 3");
  CHECK(to_string(shape == Shape{n, 2}) == "False");
}
