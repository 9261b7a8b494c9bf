// The part of a program between some of its values.
#include "dimguard/convert/cut.hpp"

#include "programs.hpp"

namespace cut_test {

using dg::detail::concat;
using programs::contains;

constexpr std::string_view attending = R"(
  g (float[b, seq, 2] x, float[b, past, 2] cache, float[b, 1, 1] scale) => (y, present, other)
    <float[2] w = {1, 2}, float[2] unread = {3, 4}> {
    [weigh] h = Mul(x, w)
    present = Concat<axis = 1>(cache, h)
    left, right = Split<axis = 2, num_outputs = 2>(present)
    sum = Add(left, right)
    [rescale] y = Mul(sum, scale)
    other = local.twice(x)
  }
  <domain: "local", opset_import: ["": 18]> twice (a) => (c) { c = Add(a, a) })";

/// As in "x float[n] -> y float[n]", once the program has been saved and loaded.
inline std::string signature(const dg::AnyProgram& program) {
  const auto saved = dg::from_bytes<programs::Oblivious>(dg::to_bytes(program), {.strict = true});
  const auto list = [](const dg::Values& values) {
    std::vector<std::string> entries;
    for (const dg::Value value : values) entries.push_back(concat(value.name(), ' ', value.type()));
    return dg::detail::join(entries);
  };
  return concat(list(saved.graph().inputs()), " -> ", list(saved.graph().outputs()));
}

TEST_CASE("a cut keeps what its outputs need, and types its ends") {
  struct Row {
    dg::CutOptions options;
    const char* operators;
    const char* signature;
  };
  const Row table[] = {
      {{.to = {"h"}}, "Mul", "x float[b, seq, 2] -> h float[b, seq, 2]"},
      {{.from = {"h"}, .to = {"left"}},
       "Concat Split",
       "h float[b, seq, 2], cache float[b, past, 2] -> left float[b, past + seq, 1]"},
      {{.from = {"sum"}}, "Mul", "sum float[b, past + seq, 1], scale float[b, 1, 1] -> y float[b, past + seq, 1]"},
      {{.from = {"left", "present"}, .to = {"sum"}},
       "Split Add",
       "left float[b, past + seq, 1], present float[b, past + seq, 2] -> sum float[b, past + seq, 1]"},
      {{.from = {"w"}, .to = {"h"}}, "Mul", "w float[2], x float[b, seq, 2] -> h float[b, seq, 2]"},
      {{.to = {"other", "other"}}, "twice", "x float[b, seq, 2] -> other float[b, seq, 2]"},
  };
  const auto program = programs::make(attending);
  for (const Row& row : table) {
    INFO(row.signature);
    const auto part = dg::cut(program, row.options);
    programs::check_valid(part);
    CHECK(programs::operators(part) == row.operators);
    CHECK(signature(part) == row.signature);
    CHECK_FALSE(contains(dg::to_text(part), "unread"));
    CHECK(contains(dg::to_text(part), "twice") == contains(row.operators, "twice"));
  }
  const auto tail = dg::cut(program, {.from = {"sum"}});
  REQUIRE(tail.findings().size() == 1);
  CHECK(contains(to_string(tail.findings()[0]), "Mul 'rescale': it reads 'scale'"));
}

TEST_CASE("a new dimension stays tied to those that the part has too") {
  const auto program = programs::make(attending);
  const auto part = dg::cut(program, {.from = {"left"}, .to = {"sum"}});
  CHECK(identical(part.value("left").shape()[1], part.dim("past") + part.dim("seq")));
}

TEST_CASE("a cut keeps the ranges and guards that its inputs can tell, and reports the others") {
  auto program = programs::make<programs::Backed>(
      attending, {.dimensions = {{.name = "b", .max = 4}, {.name = "seq", .example = 8}, {.name = "past", .min = 1}}});
  programs::rewrite<dg::Needs<dg::Examples>>(program, [&](auto& rw) { rw.guard(program.dim("seq") % 2 == 0); });
  const auto head = dg::from_bytes<programs::Oblivious>(dg::to_bytes(dg::cut(program, {.to = {"h"}})));
  CHECK(head.guards().size() == 1);
  CHECK(head.proven(head.dim("seq") % 2 == 0 && head.dim("b") <= 4));
  std::string reported;
  const auto tail = dg::cut(program, {.from = {"sum"}});
  for (const dg::Finding& finding : tail.findings()) reported += to_string(finding);
  CHECK(contains(reported, "only where seq % 2 == 0"));
  CHECK(contains(reported, "only where past >= 1"));
}

TEST_CASE("a cut says why a name can't be used") {
  const std::pair<dg::CutOptions, const char*> table[] = {
      {{}, "name the values"},
      {{.to = {"presnt"}}, "no value 'presnt'; did you mean 'present'?"},
      {{.to = {"weigh"}}, "is a node, not a value; its output is 'h'"},
      {{.from = {"sum"}, .to = {"h"}}, "not computed from 'sum'"},
      {{.from = {"y"}}, "no output is computed from 'y'"},
  };
  const auto program = programs::make(attending);
  for (const auto& row : table) {
    INFO(row.second);
    CHECK(contains(programs::message_of<dg::UsageError>([&] { dg::cut(program, row.first); }), row.second));
  }
  const auto opaque = programs::make(R"(g (float[n] x, bool c) => (y) { m = local.Mystery(x)  r = Relu(x)
    [choose] y = If(c) <then_branch = t () => (a) { a = Sin(r) }, else_branch = e () => (b) { b = Cos(r) }> })");
  CHECK(contains(programs::message_of<dg::UsageError>([&] { dg::cut(opaque, {.to = {"a"}}); }), "inside If 'choose'"));
  CHECK(contains(programs::message_of<dg::ModelError>([&] { dg::cut(opaque, {.to = {"m"}}); }), "the type of 'm'"));
  CHECK(signature(dg::cut(opaque, {.from = {"r"}})) == "r float[n], c bool[] -> y float[n]");
}

}  // namespace cut_test
