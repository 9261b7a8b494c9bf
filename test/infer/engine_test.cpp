#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/infer/impl/explain.hpp"
#include "infer/engine_cases.hpp"

namespace engine_cases {

TEST_CASE("a fact simplifies what came before it") {
  const auto program = make("g (float[N, K] x, float[4, 2] w) => (z) { y = Relu(x)  z = MatMul(x, w) }");
  CHECK(exact_type(program, "y") == "float[N, 4]");
  const auto freezes = dg::detail::state_of(program).inference.freezes();
  REQUIRE(freezes.size() == 1);
  CHECK(freezes[0].symbol->name == "K");
  CHECK(freezes[0].size == 4);
  CHECK(freezes[0].node->op == dg::op::MatMul);
}

TEST_CASE("a later fact gives a rank to an earlier value, and to its readers") {
  const auto program = make(R"(g (float[K, 1] x, float[2, 4] w) => (z) {
    s = Squeeze(x)  r = Relu(s)  y = Shape(r)  z = MatMul(w, x) })");
  CHECK(exact_type(program, "r") == "float[4]");
  CHECK(program.value("y").integers() == dg::Ints{4});
}

TEST_CASE("an invalid node is named with its file and its inputs") {
  const std::string message = message_of<dg::ModelError>([] {
    std::vector<dg::Finding> findings;
    dg::detail::Model model =
        dg::detail::parse_model("g (float[2, 3] a, float[4, 5] b) => (y) { [product] y = MatMul(a, b) }", findings);
    model.path = "broken.onnx";
    dg::detail::open_program(std::move(model), dg::detail::policy_value<programs::Oblivious>, {}, {});
  });
  CHECK(message.starts_with("broken.onnx: MatMul 'product': "));
  CHECK(contains(message, "'a' float[2, 3], 'b' float[4, 5]"));
}

constexpr const char* opaque_model = R"(g (float[N] x) => (z) <float[N, 2, count] y, float[count] w> {
  y, w = local.Opaque(x)  z = Relu(y) })";

TEST_CASE("nothing is assumed about an operator that has no rule") {
  const auto program = make(opaque_model);
  CHECK(program.value("y").type().kind == dg::Type::Kind::Unknown);
  CHECK(program.proven(program.value("y").shape() == program.value("z").shape()));
  CHECK_FALSE(program.proven(program.value("y").shape() == program.value("w").shape()));
}

TEST_CASE("trusted declarations stand in for a missing rule") {
  const auto program = make(opaque_model, {.trust_declared = true});
  CHECK(exact_type(program, "z") == "float[N, 2, ?]");
  CHECK(program.proven(program.value("z").shape()[2] == program.value("w").shape()[0]));
}

TEST_CASE("the subgraph of an unknown operator is inferred, and teaches nothing") {
  const auto program = make(R"(g (float[N, K] x, float[4, 2] w) => (z) {
    z = local.Maybe<body = b () => (y) { y = MatMul(x, w) }>() })");
  CHECK(exact_type(program, "y") == "float[N, 2]");
  CHECK(exact_type(program, "x") == "float[N, K]");
}

TEST_CASE("a program's own rules come first, and belong to it alone") {
  const char* graph = "g (float[N] x) => (y) { y = Relu(x)  z = local.Twice(x) }";
  const auto twice = [](dg::ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(0), {2 * ctx.shape(0)[0]}); };
  dg::ProgramOptions options;
  options.rules.add(dg::op::Relu, twice).add("local", "Twice", twice);
  CHECK(exact_type(make(graph, options), "y") == "float[2 * N]");
  CHECK(exact_type(make(graph, options), "z") == "float[2 * N]");
  CHECK(exact_type(make(graph), "y") == "float[N]");

  dg::ProgramOptions outdated;
  outdated.rules.add("local", "Twice", twice, 0);
  CHECK(exact_type(make(graph, outdated), "z") == "?");
}

TEST_CASE("a rule that trips leaves its outputs open") {
  const char* graph = "g (float[] x) => (y) { y = local.Op(x) }";
  dg::ProgramOptions options;
  options.rules.add("local", "Op",
                    [](dg::ShapeContext& ctx) { ctx.set_output(0, ctx.element_type(0), {ctx.shape(0)[0]}); });
  CHECK(exact_type(make(graph, options), "y") == "?");
  options.rules.add("local", "Op", [](dg::ShapeContext& ctx) { ctx.set_output(0, {}, {dg::Dim(INT64_MAX) * 4}); });
  CHECK(exact_type(make(graph, options), "y") == "?");
}

TEST_CASE("data-dependent sizes are bounded, and equal only where they must be") {
  const auto program = make(R"(g (float[N] x, int64[1] to) => (a) {
    a = NonZero(x)  r = Relu(x)  b = NonZero(r)  c = ConstantOfShape(to)  d = ConstantOfShape(to) })");
  const dg::Dim found = program.value("a").shape()[1];
  CHECK(program.proven(found <= program.dim("N")));
  CHECK_FALSE(program.proven(found == program.value("b").shape()[1]));
  CHECK(program.proven(program.value("c").shape() == program.value("d").shape()));
  const auto origin = dg::detail::state_of(program).inference.origin(*dg::detail::as_symbol(found));
  CHECK(origin.node->op == dg::op::NonZero);
  CHECK(origin.value->name == "a");
  CHECK(origin.index == 1);
}

TEST_CASE("a proposed node teaches nothing") {
  const auto program = make("g (float[N, K] x, float[4, 2] w) => (y) { y = Relu(x) }");
  dg::detail::ProgramState& state = dg::detail::state_of(program);
  dg::detail::NodeData& node = state.model.new_node(dg::op::MatMul);
  for (const char* name : {"x", "w"}) add_input(node, dg::detail::data_of(program.value(name)));
  add_output(node, &state.model.new_value());
  const std::vector<dg::Cond> unproven = state.inference.infer_proposed(node, state.facts());
  REQUIRE(unproven.size() == 1);
  CHECK(to_string(unproven[0]) == "K == 4");
  CHECK_FALSE(program.proven(unproven[0]));
  CHECK(state.inference.requirements().empty());
}

TEST_CASE("refining keeps a symbol equal to what it becomes") {
  const auto program = make(R"(g (float[N] x, int64[1] to) => (y) {
    known = Shape(x)  zeros = ConstantOfShape(to)  y = Relu(zeros)  found = NonZero(zeros) })");
  dg::detail::ProgramState& state = dg::detail::state_of(program);
  const dg::Dim before = program.value("y").shape()[0];
  const dg::Dim count = program.value("found").shape()[1];
  dg::detail::NodeData* fill = dg::detail::data_of(program.value("zeros").producer());
  set_input(*fill, 0, dg::detail::data_of(program.value("known")));
  state.inference.refine({&fill, 1});
  CHECK(exact_type(program, "y") == "float[N]");
  CHECK(program.proven(before == program.dim("N")));
  CHECK(program.proven(count == program.value("found").shape()[1]));
}

constexpr const char* joining_functions = R"(
  <domain: "local", opset_import: ["": 18]>
  Twice <along: int = 0>(v) => (o) { o = Concat<axis: int = @along>(v, v) }
  <domain: "local", opset_import: ["": 18, "local": 1]>
  Outer <along>(v, w) => (o) { t = MatMul(v, w)  o = local.Twice<along: int = @along>(t) })";

TEST_CASE("a function is inferred for each call") {
  const auto program = make(dg::detail::concat(
      "g (float[N, K] x, float[4, M] w) => (a) { a = local.Twice(x)  b = local.Outer<along = 1>(x, w) }",
      joining_functions));
  CHECK(exact_type(program, "a") == "float[2 * N, 4]");
  CHECK(exact_type(program, "b") == "float[N, 2 * M]");
  CHECK(dg::detail::state_of(program).inference.freezes()[0].node->op_type() == "Outer");

  const std::string message = message_of<dg::ModelError>(
      [] { make(dg::detail::concat("g (float[2, 3] x) => (y) { y = local.Outer(x, x) }", joining_functions)); });
  CHECK(contains(message, "local.Outer -> 'y': in its function, MatMul"));
}

TEST_CASE("a call past the limit on expanded nodes is left open") {
  const auto program = make(dg::detail::concat("g (float[N, 2] x) => (y) { y = local.Twice(x) }", joining_functions));
  dg::detail::ProgramState& state = dg::detail::state_of(program);
  dg::detail::Engine engine(state.model, state.symbols, state.inference.settings().builtin, state.options.rules, false);
  while (engine.afford(*state.model.main)) {
  }
  engine.infer_node(*state.model.main->first, {.facts = &state.facts()});
  CHECK(exact_type(program, "y") == "?");
  engine.renew_budget();
  engine.infer_node(*state.model.main->first, {.facts = &state.facts()});
  CHECK(exact_type(program, "y") == "float[2 * N, 2]");
}

TEST_CASE("the conditions on the inputs are those that no other implies") {
  const auto program = make(R"(g (float[1, 1, L] x, float[1, 1, 3] small, float[1, 1, 5] large, float[N] v) => (a) {
    a = Conv(x, small)  b = Conv(x, large)  c, d = Split(v) })",
                            {}, 13);
  std::vector<std::string> found;
  for (const auto& condition : input_conditions(dg::detail::state_of(program).inference)) {
    found.push_back(dg::detail::concat(condition.cond, " by ", label(*condition.node)));
  }
  CHECK(dg::detail::join(found) == "L >= 5 by Conv -> 'b', N % 2 == 0 by Split -> 'c'");
}

TEST_CASE("an open value is traced to the first node that lost it") {
  const auto program = make(R"(g (float[N] x, float[] blank) => (a) {
    a = local.Opaque(x)  b = Shape(a)  c = NonZero(x)  d = Transpose(c)  e = Squeeze(x)  f = Relu(e)  h = Relu(blank)
    closed = Shape(c) })");
  const dg::detail::ProgramState& state = dg::detail::state_of(program);
  std::vector<std::string> found;
  for (const auto& open : open_values(state.model, state.inference)) {
    found.push_back(dg::detail::concat(open.value->name, ' ', open.loss, ' ', open.node ? open.node->op_type() : "-"));
  }
  CHECK(dg::detail::join(found) ==
        "blank undeclared-input -, a no-rule Opaque, b no-rule Opaque, c data-dependent NonZero, "
        "d data-dependent NonZero, e gap Squeeze, f gap Squeeze, h undeclared-input -");
}

}  // namespace engine_cases
