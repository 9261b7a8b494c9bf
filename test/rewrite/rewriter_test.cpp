#include "dimguard/symbolic/formula.hpp"
#include "programs.hpp"

using namespace programs;
namespace op = dg::op;

namespace {

constexpr const char* chain = R"(g (float[n, 4] x, float[m, 4] other) => (float[?, ?] y) {
  [first] a = Relu(x)
  s = Shape(x)
  b = Reshape(a, s)
  y = Neg(b)
})";

/// Why the edit is refused. Also checks that the program is as it was.
template <class Edit>
std::string refusal_of(const Edit& edit, const char* graph = chain) {
  auto program = make(graph);
  const std::string before = dg::to_bytes(program);
  const std::string message = message_of<dg::RewriteError>([&] {
    rewrite(program, [&](dg::BasicRewriter& rw) { edit(rw, [&](const char* name) { return program.value(name); }); });
  });
  CHECK(dg::to_bytes(program) == before);
  return message;
}

}  // namespace

TEST_CASE("an edit that would change or narrow a shape is refused") {
  CHECK(refusal_of([](auto& rw, auto v) { rw.replace(v("a"), rw.add(op::Relu, {v("other")})); }) ==
        "pass test: Relu 'first': 'a' is float[n, 4], and the replacement's float[m, 4] is not provably the same");
  CHECK(contains(
      refusal_of([](auto& rw, auto v) { rw.replace(v("a"), rw.add(op::Reshape, {v("x"), rw.integers({1, 4})})); }),
      "could not prove n == 1"));
  CHECK(contains(refusal_of([](auto& rw, auto v) { rw.replace(v("s"), rw.integers({1, 4})); }), "holds {n, 4}"));
  CHECK(contains(refusal_of([](auto& rw, auto v) {
                   rw.replace(v("a"), rw.add(op::Cast, {v("x")}, {{"to", dg::ElementType::Double}}));
                 }),
                 "double[n, 4]"));
}

TEST_CASE("an edit that would break the graph is refused") {
  CHECK(contains(refusal_of([](auto& rw, auto v) { rw.replace(v("a"), v("y")); }), "reads what it replaces"));
  CHECK(contains(refusal_of([](auto& rw, auto v) { rw.add(op::Gelu, {v("x")}); }), "opset 18 has no operator Gelu"));
  CHECK(contains(refusal_of([](auto& rw, auto v) { rw.add(op::Add, {v("x")}); }), "can't have 1 inputs"));
  const char* branches = R"(g (bool c, float[n] x) => (float[?] y, float[?] z) {
    y = If(c) <then_branch = t () => (float[?] p) { p = Relu(x) }, else_branch = e () => (float[?] q) { q = Neg(x) }>
    z = Relu(x)
  })";
  CHECK(contains(refusal_of([](auto& rw, auto v) { rw.replace(v("z"), v("p")); }, branches), "outside its subgraph"));
}

TEST_CASE("a proposed node teaches nothing") {
  auto program = make(chain);
  rewrite(program, [&](auto& rw) {
    rw.add(op::Concat, {program.value("x"), program.value("other")}, {{"axis", 1}});
    CHECK(!rw.proven(program.dim("n") == program.dim("m")));
    CHECK(!rw.changed());
  });
}

TEST_CASE("the graph stays sorted when a replacement comes from later on") {
  auto program = make(R"(g (float[n] x) => (float[?] y, float[?] z) {
    a = Relu(x)
    y = Neg(a)
    t = Abs(x)
    z = Relu(t)
  })");
  rewrite(program, [&](auto& rw) { rw.replace(program.value("a"), rw.add(op::Abs, {program.value("z")})); });
  CHECK(operators(program) == "Abs Relu Abs Neg");
  check_valid(program);
}

TEST_CASE("a value can be replaced by a function of itself") {
  auto program = make(chain);
  rewrite(program, [&](auto& rw) {
    for (const char* name : {"x", "y"}) rw.replace(program.value(name), rw.add(op::Identity, {program.value(name)}));
  });
  CHECK(operators(program) == "Identity Relu Shape Reshape Neg Identity");
  CHECK(program.graph().inputs()[0].name() == "x");
  CHECK(program.graph().outputs()[0].name() == "y");
  check_valid(program);
}

TEST_CASE("a replacement inherits names, and outputs keep theirs") {
  auto program = make(chain);
  rewrite(program, [&](auto& rw) {
    rw.replace(program.value("a"), rw.add(op::Abs, {program.value("x")}));
    CHECK(program.value("a").producer().label() == "Abs 'first'");
    rw.replace(program.value("y"), program.value("x"));
    CHECK(!rw.try_replace(program.value("y"), program.value("x")));
  });
  CHECK(operators(program) == "Identity");
  CHECK(program.graph().outputs()[0].name() == "y");
  check_valid(program);
}

TEST_CASE("a removed value can be used again") {
  auto program = make(chain);
  rewrite(program, [&](auto& rw) {
    const dg::Value shape = program.value("s");
    rw.replace(program.value("b"), program.value("a"));
    CHECK(!shape.producer().attached());
    rw.replace(program.value("y"), rw.add(op::Expand, {program.value("y"), shape}));
  });
  CHECK(operators(program) == "Relu Neg Shape Expand");
  check_valid(program);
}

TEST_CASE("shapes downstream improve as soon as more is known") {
  auto program = make(R"(g (float[6] x) => (float[?, ?] y) <float[2] f = {4, 9}> {
    root = Sqrt(f)
    target = Cast<to = 7>(root)
    y = Reshape(x, target)
  })");
  rewrite(program, [&](auto& rw) {
    rw.replace(program.value("root"), rw.literal(dg::Tensor::of<float>({2}, {2, 3})));
    CHECK(to_string(program.value("y").shape()) == "[2, 3]");
  });
}

TEST_CASE("any formula can be computed at run time, at old opsets too") {
  for (const int opset : {11, 18}) {
    auto program = make(chain, {}, opset);
    rewrite(program, [&](auto& rw) {
      const dg::Dim n = program.dim("n");
      const dg::Dim m = program.dim("m");
      for (const dg::Dim dim : {n * m + 3, floor_div(n - 5, 2), n % 3, min(n, m), max(n, 4), select(n < m, n + 1, 7)}) {
        REQUIRE(rw.size_value(dim).elements() != nullptr);
        const dg::Dim computed = rw.size_value(dim).elements()->front();
        for (std::int64_t size = 0; size < 8; ++size) {
          const auto at = [&](const dg::detail::Symbol& symbol) { return symbol.name == "n" ? size : 3; };
          CHECK(dg::detail::evaluate(computed, at).value() == dg::detail::evaluate(dim, at).value());
        }
        CHECK(rw.size_value(dim) == rw.size_value(dim));
      }
      CHECK(rw.shape_value(dg::Dims{n, 4}).producer().op() == op::Shape);
    });
  }
}

TEST_CASE("functions and decided branches are inlined") {
  auto program = make(R"(g (float[n] x) => (float[?] y) <bool yes = {1}> {
    a = local.Twice(x)
    b = local.Twice(a)
    y = If(yes) <then_branch = t () => (float[?] p) { p = Relu(b) }, else_branch = e () => (float[?] q) { q = Neg(b) }>
  }
  <domain: "local", opset_import: ["": 18]>
  Twice (v) => (w) { w = Concat<axis = 0>(v, v) })");
  rewrite(program, [](auto& rw) {
    for (const dg::Node node : rw.nodes()) rw.inline_node(node);
    rw.remove_unused_functions();
  });
  CHECK(operators(program) == "Concat Concat Relu");
  CHECK(program.node_count() == 3);
  CHECK(to_string(program.value("y").shape()) == "[4 * n]");
  check_valid(program);
}
