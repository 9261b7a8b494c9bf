// What users can do with a formula. Only the table that makes the symbols is not public.
#include <doctest/doctest.h>

#include <map>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "dimguard/symbolic/impl/facts.hpp"
#include "dimguard/symbolic/to_c.hpp"

namespace dg = dimguard;

TEST_CASE("a formula is visited, evaluated and substituted") {
  dg::detail::SymbolTable table;
  const dg::Dim n = table.input("n");
  const dg::Dim m = table.input("m", {1, 8});
  const dg::Dim size = floor_div(n + 3, m);

  std::string postfix;
  visit(size, [&](dg::Dim, const dg::Syntax& syntax) {
    if (syntax.kind == dg::Syntax::Name) postfix += syntax.symbol->name;
    if (syntax.kind == dg::Syntax::Number) postfix += std::to_string(syntax.number);
    if (!syntax.operands.empty()) postfix += syntax.kind == dg::Syntax::Add ? '+' : '/';
  });
  CHECK(postfix == "n3+m/");
  CHECK(syntax_of(n < m).kind == dg::Syntax::Less);

  CHECK(evaluate(size, {{"n", 8}, {"m", 2}}) == 5);
  CHECK_FALSE(evaluate(size, {{"n", 8}}).has_value());
  CHECK(evaluate(n < m, {{"n", 8}, {"m", 2}}) == false);
  CHECK(to_string(substitute(size, m, 3)) == "n // 3 + 1");
  CHECK(to_string(substitute(n < m, m, 3)) == "n <= 2");
  CHECK_THROWS_WITH_AS(substitute(size, m + 1, 3), "only a symbol can be substituted, not m + 1", dg::UsageError);

  CHECK(symbols_of(n < m) == std::vector{as_symbol(n), as_symbol(m)});
  CHECK(bounds_of(2 * m) == dg::Interval{2, 16});
  CHECK(is_exact(n < m));
  CHECK_FALSE(is_exact(n < table.fresh(dg::SymbolKind::DataDependent, "u")));
}

TEST_CASE("formulas are keys, are streamed, and mix with bools") {
  dg::detail::SymbolTable table;
  const dg::Dim n = table.input("n");
  const dg::Dim m = table.input("m");
  std::unordered_map<dg::Dim, int> counts;
  std::set<dg::Dim> sorted;
  for (const dg::Dim size : {n + m, n, dg::Dim(7), m + n, n + 1, m, dg::Dim(-1)}) {
    ++counts[size];
    sorted.insert(size);
  }
  CHECK(counts.size() == 6);
  CHECK(counts.at(n + m) == 2);
  std::ostringstream out;
  for (const dg::Dim size : sorted) out << size << "; ";
  out << (n < m) << "; " << dg::Shape{n, 2};
  CHECK(out.str() == "-1; 7; m; n; n + 1; m + n; n < m; [n, 2]");
  CHECK(std::unordered_set<dg::Cond>{n<m, m> n, n == m}.size() == 2);
  CHECK(std::set<dg::Cond>{n<m, m> n, n == m}.size() == 2);

  CHECK(identical(true && n < m, n < m));
  CHECK(identical(n < m && false, dg::Cond(false)));
  CHECK(identical(false || n < m, n < m));
  CHECK(identical(n < m || true, dg::Cond(true)));
}

TEST_CASE("a formula that is given up says so, once") {
  dg::detail::SymbolTable table;
  std::vector<std::string> messages;
  table.on_give_up([&](const std::string& message) { messages.push_back(message); });
  const dg::Dim n = table.input("n");
  const dg::Dim huge = n * INT64_MAX;
  CHECK_FALSE(is_given_up(huge));
  CHECK_FALSE(is_given_up(table.fresh(dg::SymbolKind::Unknown, "u")));

  const dg::Dim lost = huge * 2 + n;
  CHECK(to_string(lost) == "n + given_up0");
  CHECK(is_given_up(lost));
  CHECK(is_given_up(lost * n > 4));
  REQUIRE(messages.size() == 1);
  CHECK(messages[0].ends_with("the unknown given_up0 stands for it"));

  // Here it is the prover that overflows, on plain numbers.
  dg::detail::Facts facts(table);
  REQUIRE(facts.assume(n == 4));
  CHECK(identical(facts.simplify(huge), huge));
  CHECK(facts.decide(huge > table.input("m")) != dg::Truth::False);
  CHECK(messages.size() == 1);
  CHECK_THROWS_AS(dg::Dim(INT64_MAX) * 4, dg::LimitError);
}

TEST_CASE("C's own division is used only where it rounds alike") {
  dg::detail::SymbolTable table;
  const dg::Dim n = table.input("n");
  CHECK(to_c(floor_div(n, 4)) == "(n / 4)");
  CHECK(to_c(floor_div(n - 1, 4)) == "dg_floor_div((n - 1), 4)");
  CHECK(to_c(n % table.input("batch size")) == "dg_mod(n, dg_name_batch_20size)");
  CHECK(to_c(n > 2, [](const dg::Symbol& symbol) { return "s->" + symbol.name; }) == "(3 <= (s->n))");
}
