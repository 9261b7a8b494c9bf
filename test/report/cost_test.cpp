// What `cost` counts, against counts made by hand.
#include "dimguard/report/cost.hpp"

#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "programs.hpp"

namespace cost_test {

using dg::detail::concat;

inline dg::Program<programs::Oblivious> make(std::string_view graph, int opset = 23) {
  return dg::parse<programs::Oblivious>(concat(R"(<ir_version: 10, opset_import: ["": )", opset,
                                               R"(, "local": 1, "com.microsoft": 1, "ai.onnx.ml": 3]>)", graph));
}

TEST_CASE("the multiply-adds of each kind of product") {
  const std::pair<const char*, const char*> table[] = {
      {"(float[b, 3, n, 5] x, float[5, 7] w) => (y) { y = MatMul(x, w) }", "105 * b * n"},
      {"(float[n] x, float[n] w) => (y) { y = MatMul(x, w) }", "n"},
      {"(float[5, n] x, float[7, 5] w) => (y) { y = Gemm<transA = 1, transB = 1>(x, w) }", "35 * n"},
      {"(uint8[n, 5] x, uint8[5, 7] w) => (y) { y = MatMulInteger(x, w) }", "35 * n"},
      {"(float[b, 4, 9, 9] x, float[6, 2, 3, 3] w) => (y) { y = Conv<group = 2, strides = [2, 2]>(x, w) }", "1728 * b"},
      {"(float[b, 4, 5] x, float[4, 3, 2] w) => (y) { y = ConvTranspose<strides = [2]>(x, w) }", "120 * b"},
      {"(float[n, b, 3] x, float[1, 20, 3] w, float[1, 20, 5] r) => (y) { y = LSTM<hidden_size = 5>(x, w, r) }",
       "160 * b * n"},
      {R"((float[b, n, 4] x, float[b, 3, 4] w) => (y) { y = Einsum<equation = "...id, ...jd -> ...ij">(x, w) })",
       "12 * b * n"},
      {R"((float[n, 1] x, float[4, 3] w) => (y) { y = Einsum<equation = "ij,jk">(x, w) })", "12 * n"},
      {"(float[1, 4, n, 8] q, float[1, 2, n, 8] k, float[1, 2, n, 2] v, float[1, 2, p, 8] a, float[1, 2, p, 2] c)"
       R"( => (y, d, e) { y, d, e = Attention(q, k, v, "", a, c) })",
       "40 * n * (n + p)"},
      {"(float[5, n] x, float[5, 7] w) => (y) { y = com.microsoft.FusedMatMul<transA = 1>(x, w) }", "35 * n"},
      {"(float[1, n, 8] x, float[8, 24] w, float[24] c) => (y) { y = com.microsoft.Attention<num_heads = 2>(x, w, c) }",
       "16 * n * (n + 12)"},
      {"(float[n, 4] x) => (y) { e = Exp(x) y = Mul(e, x) }", "0"},
      {"(float[n, 4] x, float[4, 4] w) => (y) { a = local.f(x, w) y = local.f(a, w) }"
       R"(<domain: "local", opset_import: ["": 23]> f (p, q) => (r) { r = MatMul(p, q) })",
       "32 * n"},
      {"(float[n, 2, 4] x, float[4, 4] w) => (y) {"
       " y = Scan<num_scan_inputs = 1, body = s (float[2, 4] a) => (r) { r = MatMul(a, w) }>(x) }",
       "32 * n"},
      {"(float[n, 4] x, float[4, 4] w) => (y) <int64 trips = {3}> {"
       R"( y = Loop<body = s (int64 i, bool c, a) => (d, r) { d = Identity(c) r = MatMul(a, w) }>(trips, "", x) })",
       "48 * n"},
  };
  for (const auto& row : table) {
    INFO(row.first);
    const auto program = make(concat("g ", row.first));
    const dg::Cost cost = dg::cost(program);
    CHECK(to_string(cost.multiply_adds) == row.second);
    CHECK(cost.uncounted.empty());
  }
}

TEST_CASE("a transformer layer costs 12 s d^2 + 2 s^2 d") {
  const auto program = make(R"(
    g (float[b, s, 16] x, float[16, 48] qkv, float[16, 16] o, float[16, 64] up, float[64, 16] down) => (y)
      <int64[4] heads = {0, 0, 2, 8}, int64[3] flat = {0, 0, 16}> {
      all = MatMul(x, qkv)  q, k, v = Split<axis = 2, num_outputs = 3>(all)
      q2 = Reshape(q, heads)  q3 = Transpose<perm = [0, 2, 1, 3]>(q2)
      k2 = Reshape(k, heads)  k3 = Transpose<perm = [0, 2, 3, 1]>(k2)
      v2 = Reshape(v, heads)  v3 = Transpose<perm = [0, 2, 1, 3]>(v2)
      [scores] a = MatMul(q3, k3)  p = Softmax(a)  m = MatMul(p, v3)
      t = Transpose<perm = [0, 2, 1, 3]>(m)  f = Reshape(t, flat)  r = MatMul(f, o)
      [widen] h = MatMul(r, up)  z = Relu(h)  y = MatMul(z, down) })");
  const dg::Dim s = program.dim("s");
  const dg::Cost cost = dg::cost(program, {{"s", 1000}});
  CHECK(identical(cost.multiply_adds.sums[0].parts[0], program.dim("b") * (12 * s * 16 * 16 + 2 * s * s * 16)));
  CHECK(cost.nodes.at("MatMul") == 6);
  CHECK(cost.costliest.front().node == "MatMul 'scores'");
  CHECK(dg::cost(program, {{"s", 4}}).costliest.front().node == "MatMul 'widen'");
  CHECK_THROWS_AS(dg::cost(program, {{"t", 4}}), dg::UsageError);
}

TEST_CASE("a tensor takes memory from its node to its last reader") {
  const auto program = make(R"(
    g (float[n, 4] x) => (y, z) <float[4, 1] w = {1, 2, 3, 4}> {
      half = Constant<value = float16[2] {1, 2}>()
      e = Exp(x)
      [sum] a = Add(e, x)
      z = MatMul(a, w)
      t = Transpose(z)
      [outer] y = Mul(z, t) })");
  const dg::Cost cost = dg::cost(program);
  CHECK(to_string(cost.peak_memory) == "max(48 * n, 4 * n * (n + 2))");
  CHECK(cost.peak_memory.sums[0].node == "Add 'sum'");
  CHECK(cost.peak_memory.sums[1].node == "Mul 'outer'");
  CHECK(evaluate(cost.peak_memory, {{"n", 2}}) == 96);
  CHECK(evaluate(cost.peak_memory, {{"n", 20}}) == 1760);
  CHECK(to_string(cost.parameters) == "6");
  CHECK(cost.parameter_bytes == 20);
}

TEST_CASE("a branch counts at the sizes that take it") {
  const auto program = make(R"(
    g (float[n, 4] x, float[4, 4] w) => (y) <int64[1] limit = {8}> {
      rows = Shape<end = 1>(x)  many = Greater(rows, limit)
      y = If(many) <then_branch = t () => (b) { a = MatMul(x, w)  c = Neg(a)  b = Add(a, c) },
                    else_branch = e () => (d) { d = Neg(x) }> })");
  const dg::Cost cost = dg::cost(program);
  CHECK(evaluate(cost.multiply_adds, {{"n", 8}}) == 0);
  CHECK(evaluate(cost.multiply_adds, {{"n", 9}}) == 9 * 16);
  CHECK(evaluate(cost.peak_memory, {{"n", 8}}) == 64 + 1 + 2 * 8 * 16);
  CHECK(evaluate(cost.peak_memory, {{"n", 9}}) == 64 + 1 + 4 * 9 * 16);
}

TEST_CASE("what can't be counted is listed") {
  struct Row {
    const char* graph;
    dg::Amount dg::Cost::* amount;
    const char* reason;
  };
  const Row table[] = {
      {"(float[n] x) => (y) { y = local.Mystery(x) }", &dg::Cost::multiply_adds, "no formula for this operator"},
      {"(float[n] x) => (y) { y = local.Mystery(x) }", &dg::Cost::peak_memory, "the type of 'y'"},
      {"(float[n, 3, 3] x) => (y) { y = Det(x) }", &dg::Cost::multiply_adds, "no formula for this operator"},
      {"(float[n] x) => (y) { y = NonZero(x) }", &dg::Cost::peak_memory, "it is 8 * u0"},
      {"(string[n] x) => (y) { y = Identity(x) }", &dg::Cost::peak_memory, "holds strings"},
      {"(float[n, 2] x) => (y) { y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0]>(x) }", &dg::Cost::parameters,
       "in its attributes"},
      {"(float[4, 4] x, bool c) => (y) { y = If(c) <then_branch = t () => (a) { a = MatMul(x, x) },"
       " else_branch = e () => (b) { b = Neg(x) }> }",
       &dg::Cost::multiply_adds, "each time is 64"},
  };
  for (const Row& row : table) {
    INFO(row.graph);
    const auto program = make(concat("g ", row.graph));
    const dg::Cost cost = dg::cost(program);
    CHECK_FALSE((cost.*row.amount).complete);
    std::string reasons;
    for (const dg::Cost::Gap& gap : cost.uncounted) reasons += gap.reason + '\n';
    INFO(reasons);
    CHECK(programs::contains(reasons, row.reason));
  }
}

TEST_CASE("an amount may be longer than any formula") {
  std::string inputs = "float[2, 2] w";
  std::string nodes;
  std::vector<dg::NamedSize> sizes;
  constexpr std::int64_t count = dg::limits::formula_size / 3;
  for (std::int64_t i = 0; i < count; ++i) {
    inputs += concat(", float[n", i, ", 2] x", i);
    nodes += concat(" y", i, " = MatMul(x", i, ", w)");
    sizes.push_back({concat('n', i), 1});
  }
  const auto program = make(concat("g (", inputs, ") => (y0) {", nodes, '}'));
  const dg::Cost cost = dg::cost(program);
  CHECK(cost.uncounted.empty());
  CHECK(evaluate(cost.multiply_adds, sizes) == 4 * count);
  CHECK(evaluate(cost.peak_memory, sizes) == 16 + 8 * count + 8);
}

}  // namespace cost_test
