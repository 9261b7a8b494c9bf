#include "dimguard/infer/impl/declarations.hpp"
#include "infer/engine_cases.hpp"

namespace engine_cases {

/// The dimensions with which the main graph's outputs are saved, as in `N,4;?`.
inline std::string saved_outputs(std::string_view graph, const dg::ProgramOptions& options = {}) {
  std::vector<dg::Finding> findings;
  const dg::detail::Model saved = dg::detail::decode_model(dg::to_bytes(make(graph, options)), findings);
  std::vector<std::string> outputs;
  for (const dg::detail::Operand& output : saved.main->result->inputs) {
    REQUIRE(output.value->declared->shape);
    CHECK(output.value->declared->element != dg::ElementType::Undefined);
    std::vector<std::string> dims;
    for (const dg::detail::DeclaredDim& dim : *output.value->declared->shape) {
      const bool looks_like_number = dim.name.find_first_not_of("0123456789") == std::string::npos;
      const std::string text = dim.name.empty() ? "?" : looks_like_number ? dg::detail::quote(dim.name) : dim.name;
      dims.push_back(dim.value ? std::to_string(*dim.value) : text);
    }
    outputs.push_back(dg::detail::join(dims, ","));
  }
  return dg::detail::join(outputs, ";");
}

TEST_CASE("labels on outputs") {
  const auto doubled = [](const char* y, const char* z = "?") {
    return saved_outputs(dg::detail::concat("g (float[N] x) => (float[", y, "] y, float[", z,
                                            "] z) { y = Concat<axis = 0>(x, x)  z = Relu(x) }"));
  };
  CHECK(doubled("total") == "total;N");
  CHECK(doubled("total", "total") == "2 * N;N");
  for (const char* stale : {"unk__3", "u0", "Concaty_dim_0", "N", "7", "\"3*N\"", "\"other + 1\"", "\"?\""}) {
    INFO(std::string(stale));
    CHECK(doubled(stale) == "2 * N;N");
  }
  CHECK(saved_outputs("g (float[N] x) => (float[n] y, float[n] z) { y = Neg(x)  z = Relu(x) }") == "n;n");
}

TEST_CASE("one text is never written for two sizes") {
  CHECK(saved_outputs(R"(g (float[N] x, float["N + 1"] other, float[1] one) => (float[?] y, float[?] z) {
    y = Concat<axis = 0>(x, one)  z = Relu(other) })") == "(N + 1);N + 1");
  CHECK(saved_outputs("g (float[u0] x) => (int64[1, ?] y) { y = NonZero(x) }") == "1,u1");
  CHECK(saved_outputs("g (seq(float[n]) s, float[N] x) => (float[n] y) { y = Relu(x) }") == "N");
}

TEST_CASE("an output that we can't infer keeps its element type, rank and own labels") {
  const char* graph = "g (float[N] x) => (float[N, 10, boxes] y) { y = local.Opaque(x) }";
  CHECK(saved_outputs(graph) == "?,?,boxes");
  CHECK(saved_outputs(graph, {.trust_declared = true}) == "N,10,boxes");
}

TEST_CASE("a number that would make a runtime refuse an untaken branch is written as a formula") {
  CHECK(saved_outputs(R"(g (float[N, K] x, float[4, 2] w) => (float[?, ?] h, float[?, ?] z) <int64[1] one = {1}> {
    z = MatMul(x, w)  h = Relu(x)  k = Shape<start = 1>(h)  c = Equal(k, one)
    y = If(c)<then_branch = t () => (a) { a = Squeeze(h, one) }, else_branch = e () => (b) { b = Relu(h) }> })") ==
        "N,'4';N,2");
}

TEST_CASE("annotating twice changes nothing") {
  const std::string once = dg::to_bytes(make(R"(g (float[N] x) => (int64[?, ?] y, int64[?] z) {
    found = NonZero(x)  y = Concat<axis = 1>(found, found)  s = Squeeze(x)  z = Shape(s) })"));
  CHECK(dg::to_bytes(dg::from_bytes<programs::Oblivious>(once, {.strict = true})) == once);
}

TEST_CASE("denotations survive") {
  const auto program = make("g (float[N] x) => (y) <float[1] h> { h = Relu(x)  y = Neg(h) }");
  dg::detail::ValueData& value = *dg::detail::data_of(program.value("h"));
  dg::detail::DeclaredType declared = *value.declared;
  declared.extra = "of the type";
  declared.shape->front().extra = "of the axis";
  value.declared = std::make_shared<dg::detail::DeclaredType>(declared);
  const dg::detail::ProgramState& state = dg::detail::state_of(program);
  const dg::detail::DeclaredTypePtr written = make_annotator(state.model, state.inference)(value);
  CHECK(written->extra == "of the type");
  CHECK(written->shape->front().extra == "of the axis");
  CHECK(written->shape->front().name == "N");
}

TEST_CASE("which declarations conflict") {
  struct Case {
    const char* declared;
    bool conflicts;
  };
  const Case cases[] = {
      {R"(float["N + M", 4])", false},
      {R"(float["M+N", 4])", false},
      {"float[label, other]", false},
      {"float[?, -1]", false},
      {"float[]", false},
      {"float[8, 4]", true},
      {"float[?, 5]", true},
      {"float[?]", true},
      {"int64[?, 4]", true},
      {"float[N, 4]", true},
      {R"(float["N + 1", 4])", true},
      {"seq(float)", true},
  };
  for (const Case& each : cases) {
    INFO(std::string(each.declared));
    const auto program = make(dg::detail::concat("g (float[N, 4] a, float[M, 4] b) => (y) <", each.declared,
                                                 " h> { h = Concat<axis = 0>(a, b)  y = Relu(h) }"));
    CHECK(program.findings().size() == (each.conflicts ? 1U : 0U));
    CHECK(exact_type(program, "y") == "float[M + N, 4]");
  }
}

TEST_CASE("a conflict names the node, the value and both types") {
  const char* graph = "g (float[N, 4] x) => (float[1, 4] y) { [act] y = Relu(x) }";
  const auto program = make(graph);
  REQUIRE(program.findings().size() == 1);
  CHECK(to_string(program.findings()[0]) ==
        "warning: Relu 'act': 'y' is declared as float[1, 4], but is float[N, 4] [shape-conflict]");
  CHECK_THROWS_AS(make(graph, {.strict = true}), dg::ModelError);
}

TEST_CASE("what we don't know, and what never runs, does not conflict") {
  CHECK(make("g (float[N] x) => (int64[1] y) { s = local.Opaque(x)  y = Shape(s) }").findings().empty());
  CHECK(make(R"(g (float[N] x) => (y) <bool c = {0}> {
    y = If(c)<then_branch = t () => (float[7, 7] a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }> })")
            .findings()
            .empty());
}

TEST_CASE("a fixed size beats a label, and does not conflict with its own name") {
  const char* graph = "g (float[batch, 4] x) => (float[rows, 4] y) <float[batch, 4] a> { a = Relu(x)  y = Neg(a) }";
  dg::ProgramOptions options{.dimensions = {{.name = "batch", .size = 1}}};
  options.strict = true;
  CHECK(saved_outputs(graph, options) == "1,4");
  CHECK(saved_outputs(graph) == "rows,4");
  CHECK_THROWS_AS(make("g (float[batch, 4] x) => (float[4, batch] y) { y = Relu(x) }", options), dg::ModelError);
}

TEST_CASE("a number that ONNX's own inference would contradict is written as a formula") {
  const auto pooled = [](int length) {
    return saved_outputs(dg::detail::concat("g (float[N, N, ", length, R"(] x) => (float[?, ?, ?] y) {
      p = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)  y = Relu(p) })"));
  };
  CHECK(pooled(5) == "N,N,'3'");
  CHECK(pooled(6) == "N,N,4");
  CHECK(saved_outputs("g (float[10] x) => (float[?] y) <float[1] s = {0.7}> { y = Resize(x, , s) }") == "'7'");
}

TEST_CASE("Resize multiplies in float32") {
  const auto resized = [](const char* size, const char* scale) {
    return exact_type(
        make(dg::detail::concat("g (float[", size, "] x) => (y) <float[1] s = {", scale, "}> { y = Resize(x, , s) }")),
        "y");
  };
  CHECK(resized("33791", "1.0009765625") == "float[33824]");
  CHECK(resized("N", "1.0009765625") == "float[?]");
  CHECK(resized("N", "2") == "float[2 * N]");
}

TEST_CASE("a Loop's body keeps the numbers that size an empty stack") {
  const std::string text = dg::to_text(make(R"(g (int64 trips, float[a, b] x) => (ys) {
    ys = Loop<body = body (int64 i, bool c) => (bool d, float[2, ?] item) { d = Identity(c)  item = Relu(x) }>(trips, "") })"));
  CHECK(contains(text, "float[2, b] item"));
}

TEST_CASE("an If whose branches differ in rank is decided by what reads it") {
  const auto read_by = [](const char* reader) {
    return exact_type(
        make(dg::detail::concat(R"(g (float[b, 4, t] x) => (y) <int64[1] last = {-1}, int64[1] one = {1}> {
      s = Shape(x)  n = Gather(s, last)  c = Equal(n, one)
      z = If<then_branch = a () => (p) { p = Squeeze(x, last) }, else_branch = e () => (q) { q = Identity(x) }>(c)
      u = Relu(z) )",
                                reader, '}')),
        "y");
  };
  CHECK(read_by("y = Transpose<perm = [1, 0]>(u)") == "float[4, b]");
  CHECK(read_by("y = Transpose<perm = [2, 1, 0]>(u)") == "float[t, 4, b]");
  CHECK(read_by("y = Neg(u)") == "float[...]");
}

}  // namespace engine_cases
