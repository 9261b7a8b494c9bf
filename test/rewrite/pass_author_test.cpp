// What real passes need beyond replacing a value: own operators, fast paths, other passes, and everyday C++.
#include <map>
#include <ranges>
#include <set>
#include <sstream>

#include "dimguard/program/run.hpp"
#include "dimguard/trace/builder.hpp"
#include "programs.hpp"

using namespace programs;
namespace op = dg::op;

namespace {

const char* const rows = "g (float[n, 2] x) => (float[?, ?] y) { a = Neg(x) y = Abs(a) }";

std::vector<double> result_on_rows(const dg::AnyProgram& program, std::int64_t count) {
  std::vector<float> elements;
  for (int i = 0; i < count * 2; ++i) elements.push_back(static_cast<float>(i + 1));
  const auto reloaded = dg::from_bytes<Oblivious>(dg::to_bytes(program));
  return dg::run(reloaded, {dg::Tensor::of({count, 2}, elements)})[0].tensor().to_doubles();
}

dg::ProgramOptions with_own_operator() {
  dg::ProgramOptions options;
  options.rules.add("my", "Op", [](dg::ShapeContext& context) { context.set_output(0, context.input(0).type()); });
  return options;
}

struct CountsNodes {
  explicit CountsNodes(const dg::AnyProgram& program) : count(program.node_count()) {}
  std::size_t count;
};

struct DropNeg {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node node : rw.nodes(op::Neg)) rw.replace(node.output(), node.input(0), "neg");
  }
};

static_assert(std::ranges::forward_range<dg::NodeRange>);

}  // namespace

TEST_CASE("an operator of another domain imports it, once it is in the graph") {
  auto program = make(rows, with_own_operator());
  rewrite(program, [](dg::BasicRewriter& rw) { rw.add_node("my", "Op", rw.graph().inputs(), {}, 1); });
  CHECK_FALSE(contains(dg::to_text(program), "\"my\""));
  rewrite(program, [&](dg::BasicRewriter& rw) {
    rw.import_domain("my", 3);
    rw.replace(program.value("a"), rw.add_node("my", "Op", rw.graph().inputs(), {}, 1).output());
    CHECK_THROWS_WITH_AS(rw.import_domain("my", 4), doctest::Contains("has it at 3"), dg::RewriteError);
  });
  CHECK(contains(dg::to_text(program), "\"my\": 3"));

  dg::Builder<Oblivious> builder({{"x", dg::ElementType::Float, {"n"}}}, with_own_operator());
  builder.output("y", builder.add_node("my", "Op", {builder.input("x")}, {}, 1).output());
  CHECK(contains(dg::to_text(builder.finish()), "\"my\": 1"));
}

TEST_CASE("a fast path knows its case, and the other sizes take the fallback") {
  auto program = make<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(rows);
  rewrite(program, [&](dg::BasicRewriter& rw) {
    const dg::Value a = program.value("a");
    const dg::Dim n = rw.dim("n");
    const auto one_row = [&] {
      CHECK(rw.proven(n == 1));
      return rw.reshape(rw.add(op::Neg, {rw.squeeze(a, {0})}), {n, 2});
    };
    const auto more = [&] {
      CHECK(rw.proven(n != 1));
      return rw.cond(
          n == 2, [&] { return rw.add(op::Mul, {a, rw.literal(dg::Tensor::of<float>({2, 2}, {-1, -1, -1, -1}))}); },
          [&] { return rw.reshape(rw.add(op::Abs, {a}), {n, 2}); });
    };
    const dg::Value either = rw.cond(n == 1, one_row, more);
    CHECK(a.use_count() == 1);
    CHECK(rw.decide(n == 1) == dg::Truth::Unknown);
    CHECK(identical((*rw.size_value(n).elements())[0], n));
    rw.replace(program.value("y"), either);
  });
  check_valid(program);
  CHECK(program.guards().empty());
  CHECK(to_string(program.value("y").shape()) == "[n, 2]");
  CHECK(result_on_rows(program, 0).empty());
  CHECK(result_on_rows(program, 1) == std::vector<double>{1, 2});
  CHECK(result_on_rows(program, 2) == std::vector<double>{1, 2, 3, 4});
  CHECK(result_on_rows(program, 3) == std::vector<double>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("what a branch knows or makes stays in it") {
  auto program = make(rows);
  const std::string before = dg::to_bytes(program);
  const auto refusal = [&](auto edit) { return message_of<dg::RewriteError>([&] { rewrite(program, edit); }); };
  const dg::Value a = program.value("a");
  const dg::Value y = program.value("y");
  const dg::Cond single = program.dim("n") == 1;
  const auto same = [&] { return a; };
  const auto through_a_row = [&](dg::BasicRewriter& rw) { return rw.unsqueeze(rw.squeeze(a, {0}), {0}); };
  CHECK(contains(refusal([&](auto& rw) { rw.replace(y, rw.cond(single, same, [&] { return through_a_row(rw); })); }),
                 "pass test"));
  CHECK(contains(
      refusal([&](auto& rw) { rw.replace(y, rw.cond(rw.dim("n") < 3, [&] { return through_a_row(rw); }, same)); }),
      "could not prove"));
  CHECK(contains(refusal([&](auto& rw) {
                   dg::Value leaked;
                   rw.cond(single, [&] { return leaked = through_a_row(rw); }, same);
                   rw.replace(y, leaked);
                 }),
                 "pass test"));
  CHECK(contains(refusal([&](auto& rw) { rw.cond(single, [&] { return rw.replace(y, through_a_row(rw)), a; }, same); }),
                 "while a branch is being made"));
  CHECK(contains(refusal([&](auto& rw) { rw.cond(single, [&] { return rw.size_value(1); }, same); }),
                 "same element types"));
  rewrite(program, [&](auto& rw) { CHECK(rw.cond(rw.dim("n") >= 0, same, [&] { return y; }) == a); });
  CHECK(dg::to_bytes(program) == before);
  CHECK(a.use_count() == 1);
}

TEST_CASE("a pass runs other passes, whose rules count for it") {
  auto program = make(rows);
  const auto report =
      rewrite(program, [](auto& rw) { CHECK(rw.run(dg::Pipeline{dg::Repeat{DropNeg{}}}).passes.size() == 2); });
  CHECK(operators(program) == "Abs");
  REQUIRE(report.passes.size() == 1);
  CHECK(report.changed);
  CHECK(report.passes[0].rules.at(0).rule == "neg");
}

TEST_CASE("an analysis is kept until an edit, also from one pass to the next") {
  auto program = make(rows);
  std::shared_ptr<const CountsNodes> first;
  rewrite(program, [&](dg::BasicRewriter& rw) { first = rw.analysis<CountsNodes>(); });
  rewrite(program, [&](dg::Rewriter<dg::Needs<>>& rw) {
    CHECK(rw.analysis<CountsNodes>() == first);
    rw.run(DropNeg{});
    CHECK(rw.analysis<CountsNodes>()->count == 1);
  });
  CHECK(first->count == 2);
}

TEST_CASE("values, nodes and sizes print, are keys, and go through the standard algorithms") {
  auto program = make(rows);
  rewrite(program, [&](dg::BasicRewriter& rw) {
    const dg::Value a = program.value("a");
    std::ostringstream out;
    out << a << "; " << a.producer() << "; " << a.shape() << "; " << a.shape()[0] << "; " << a.element_type();
    CHECK(out.str() == "a: float[n, 2]; Neg -> 'a'; [n, 2]; n; float");

    const dg::NodeRange nodes = rw.nodes();
    CHECK(std::count_if(nodes.begin(), nodes.end(), [](dg::Node node) { return node.op() == op::Abs; }) == 1);
    CHECK(std::ranges::find(nodes, op::Neg, &dg::Node::op)->output() == a);
    CHECK(std::set<dg::Node>(nodes.begin(), nodes.end()).size() == 2);
    CHECK(std::unordered_set<dg::Node>(nodes.begin(), nodes.end()).contains(a.producer()));
    CHECK(std::unordered_set<dg::Value>{a, a, dg::Value()}.size() == 2);
    CHECK(std::map<dg::Value, int>{{a, 1}, {dg::Value(), 2}}.begin()->second == 2);
    CHECK(std::unordered_set<dg::Dim>{a.shape()[0], rw.dim("n"), 2}.size() == 2);
    CHECK(rw.proven(a.shape().rank() == 2 && a.shape()[1] == 2));
    CHECK(rw.shape_value(a.shape()) == rw.shape_value({rw.dim("n"), 2}));
  });
}
