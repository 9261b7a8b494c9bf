// Attention and rotary embeddings: where each rule fires, and where it must not.
#include "passes/rule_cases.hpp"

namespace transformer {
namespace {

namespace passes = dg::passes;
using rule_cases::check_rows;
using rule_cases::stays;
using rule_cases::Text;
using rule_cases::weight;

constexpr const char* heads = "float[2, 2, 3, 2] q, float[2, 2, 4, 2] k, float[2, 2, 4, 2] u";
constexpr const char* grouped = "float[1, 4, 3, 2] q, float[1, 2, 4, 2] k, float[1, 2, 4, 2] u";
constexpr const char* cached = R"(float[1, 2, 1, 2] q, float[1, 2, 1, 2] new_k, float[1, 2, 1, 2] new_u,
                                  float[1, 2, n, 2] old_k, float[1, 2, n, 2] old_u)";
constexpr const char* scoring = "t = Transpose<perm = [0, 1, 3, 2]>(k) s = MatMul(q, t) ";
constexpr const char* mixing = " p = Softmax(r) y = MatMul(p, u)";
constexpr const char* appending = "k = Concat<axis = 2>(old_k, new_k) u = Concat<axis = 2>(old_u, new_u) ";

/// Attention in which the two heads of keys and values are copied along a new `axis`.
std::string with_copies(int axis) {
  const char* copies = axis == 2 ? "1, 1, 2, 1, 1" : "1, 2, 1, 1, 1";
  return dg::detail::concat(
      "copies = Constant<value_ints = [", copies, "]>() four = Constant<value_ints = [1, 4, 4, 2]>()",
      " k1 = Unsqueeze(k, l", axis, ") k2 = Expand(k1, copies) k3 = Reshape(k2, four)", " u1 = Unsqueeze(u, l", axis,
      ") u2 = Expand(u1, copies) u3 = Reshape(u2, four)",
      " t = Transpose<perm = [0, 1, 3, 2]>(k3) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, u3)");
}

/// The rest of an attention that chooses by `a`, which `reducing` makes of `e`, the scores that are -inf.
std::string clearing(const char* reducing, const char* choices) {
  return dg::detail::concat("lowest = Constant<value_float = -inf>() e = Equal(s, lowest) ", reducing,
                            " b = Cast<to = 9>(a) p = Softmax(s) cleared = Where(b, ", choices,
                            ") y = MatMul(cleared, u)");
}

/// A step of a decoder, which returns its cache.
auto decoder(int opset) {
  return programs::make(
      dg::detail::concat("g (", cached, ") => (y, k, u) {", appending, scoring, "r = Identity(s)", mixing, "}"), {},
      opset);
}

constexpr const char* features = "float[n, 2, m, 4] x, float[m, 2] angles";
constexpr const char* halves = "first = Slice(x, l0, l2, l3) second = Slice(x, l2, far, l3) ";
constexpr const char* neighbours = "first = Slice(x, l0, far, l3, l2) second = Slice(x, l1, far, l3, l2) ";
constexpr const char* turning = " minus = Neg(second) turned = Concat<axis = -1>(minus, first) ";
constexpr const char* summing = " c = Cos(table) s = Sin(table) a = Mul(x, c) b = Mul(turned, s) y = Add(a, b)";
constexpr const char* rotating =
    R"(c = Cos(angles) s = Sin(angles) a = Mul(first, c) b = Mul(second, s) left = Sub(a, b)
                                    d = Mul(second, c) e = Mul(first, s) right = Add(d, e) )";
constexpr const char* interleaving = R"(l = Unsqueeze(left, l4) r = Unsqueeze(right, l4) both = Concat<axis = 4>(l, r)
                                        flat = Constant<value_ints = [0, 0, 0, 4]>() y = Reshape(both, flat))";

}  // namespace

// clang-format off
TEST_CASE("fuse-attention") {
  check_rows<passes::FuseAttention>({
      {"attention", heads, Text(scoring, "r = Div(s, two)", mixing), "Attention", 23},
      {"attention", heads, Text("a = Mul(q, two) t = Transpose<perm = [0, 1, 3, 2]>(k) b = Div(t, two) r = MatMul(a, b)", mixing), "Attention", 23},
      {"attention", heads, Text("r = Einsum<equation = \"bhid,bhjd->bhij\">(q, k)", mixing), "Attention", 23},
      {"attention", heads, Text(scoring, weight("mask", {1, 1, 3, 4}), "r = Add(mask, s)", mixing), "Attention", 23},
      {"attention", heads, Text(scoring, weight("mask", {2, 1, 1, 4}), "r = Add(s, mask)", mixing), "Expand Attention", 23},
      {"attention", heads, Text(scoring, clearing("n = Not(e) c = Cast<to = 6>(n) a = ReduceSum(c, l3)", "p, zero")), "Attention", 23},
      {"attention", heads, Text(scoring, clearing("c = Cast<to = 1>(e) a = ReduceMin(c, l3)", "zero, p")), "Attention", 23},
      {"attention", heads, Text(scoring, clearing("n = Not(e) c = Cast<to = 6>(n) a = ReduceMax(c, l3)", "zero, p")), stays, 23},
      {"attention", heads, Text(scoring, clearing("n = Not(e) c = Cast<to = 6>(n) a = ReduceMax(c, l2)", "p, zero")), stays, 23},
      {"attention", heads, Text(scoring, clearing("c = Cast<to = 1>(e) a = ReduceMax(c, l3)", "zero, p")), stays, 23},
      {"attention", "float[4, 3, 2] q, float[4, 2, 4] k, float[2, 2, 4, 2] u", Text(weight("bias", {4, 1, 4}),
          "apart = Constant<value_ints = [2, 2, 3, 4]>() s = MatMul(q, k) b = Add(s, bias) r = Reshape(b, apart)", mixing),
       "Reshape Reshape Transpose Reshape Expand Attention", 23},
      {"attention", grouped, Text(with_copies(2)), "Attention", 23},
      // The heads are 0, 1, 0, 1, which are no groups.
      {"attention", grouped, Text(with_copies(1)), "Unsqueeze Expand Reshape Unsqueeze Expand Reshape Attention", 23},
      {"attention", "float[2, 3, 4] x", R"(apart = Constant<value_ints = [0, 0, 2, 2]>() h = Reshape(x, apart)
          q = Transpose<perm = [0, 2, 1, 3]>(h) k = Transpose<perm = [0, 2, 3, 1]>(h) s = MatMul(q, k) p = Softmax(s)
          y = MatMul(p, q))", "Attention Reshape Transpose", 23},
      {"attention", heads, Text(scoring, "r = Div(s, two)", mixing), stays, 22},
      {"attention", heads, Text(scoring, "mask = Constant<value_floats = [0.0, 0.0, -1e9, -1e9]>() a = Add(s, mask) r = Div(a, two)", mixing), stays, 23},
      {"attention", heads, Text(scoring, "r = Tanh(s)", mixing), stays, 23},
      {"attention", heads, Text(scoring, "z = Div(s, two) p = Softmax(z) y = MatMul(p, u)"), stays, 23},
      {"attention", heads, Text(scoring, "z = Softmax(s) y = MatMul(z, u)"), stays, 23},
      {"attention", heads, Text(scoring, "p = Softmax<axis = 2>(s) y = MatMul(p, u)"), stays, 23},
      {"attention", "float[n, 2, 3, 2] q, float[n, 2, 4, 2] k, float[n, 2, 4, 2] u", Text(scoring, "r = Div(s, two)", mixing), stays, 23},
      {"attention", "float[2, 2, 3, 2] q, float[1, 2, 4, 2] k, float[1, 2, 4, 2] u", Text(scoring, "r = Div(s, two)", mixing), stays, 23},
      {"cached-attention", cached, R"(z = Concat<axis = 2>(old_k, new_k) u = Concat<axis = 2>(old_u, new_u)
          t = Transpose<perm = [0, 1, 3, 2]>(z) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, u))", stays, 23},
      {"cached-attention", cached, R"(z = Concat<axis = 2>(old_k, new_k) y = Concat<axis = 2>(old_u, new_u)
          t = Transpose<perm = [0, 1, 3, 2]>(z) s = MatMul(q, t) p = Softmax(s) third = MatMul(p, y))", "Attention", 23},
  });
}

TEST_CASE("fuse-rotary-embeddings") {
  constexpr const char* fixed = "float[1, 2, 3, 4] x, float[1, 1, 3, 2] angles";
  check_rows<passes::FuseRotaryEmbeddings>({
      {"rotary", fixed, Text(halves, turning, "table = Concat<axis = -1>(angles, angles)", summing),
          "Concat Cos Sin Slice Squeeze Slice Squeeze RotaryEmbedding", 23},
      {"rotary", features, Text(halves, turning, "table = Concat<axis = -1>(angles, angles)", summing), stays, 22},
      {"rotary", features, Text(halves, turning, "other = Neg(angles) table = Concat<axis = -1>(angles, other)", summing), stays, 23},
      {"rotary", features, Text(neighbours, turning, "table = Concat<axis = -1>(angles, angles)", summing), stays, 23},
      {"rotary-pairs", fixed, Text(halves, rotating, "y = Concat<axis = 3>(left, right)"), "Cos Sin Squeeze Squeeze RotaryEmbedding", 23},
      {"rotary-pairs", fixed, Text(neighbours, rotating, interleaving), "Cos Sin Squeeze Squeeze RotaryEmbedding", 23},
      {"rotary-pairs", features, Text(halves, rotating, "y = Concat<axis = 3>(right, left)"), stays, 23},
      {"rotary-pairs", features, Text(halves, rotating, interleaving), stays, 23},
  });
}

TEST_CASE("fuse-attention for ONNX Runtime") {
  const auto projected = [](const char* source_of_keys) {
    return Text(weight("wq", {3, 4}), weight("wk", {3, 4}), weight("wu", {3, 4}), weight("bias", {4}), weight("mask", {1, 1, 3, 3}),
        R"(apart = Constant<value_ints = [0, 0, 2, 2]>() q0 = MatMul(x, wq) q1 = Add(bias, q0) q2 = Reshape(q1, apart)
           k1 = MatMul()", source_of_keys, R"(, wk) k2 = Reshape(k1, apart) u1 = MatMul(x, wu) u2 = Reshape(u1, apart)
           q = Transpose<perm = [0, 2, 1, 3]>(q2) k = Transpose<perm = [0, 2, 3, 1]>(k2) u = Transpose<perm = [0, 2, 1, 3]>(u2)
           s = MatMul(q, k) r = Add(s, mask))", mixing);
  };
  check_rows({
      {"projected-attention", "float[2, 3, 3] x", projected("x"), "Attention Reshape Transpose"},
      {"projected-attention", "float[2, 3, 3] x, float[2, 3, 3] other", projected("other"), stays},
  }, passes::FuseAttention{.target = passes::Target::OnnxRuntime});
}

TEST_CASE("fuse-norms for ONNX Runtime") {
  constexpr const char* norm = R"( a = Pow(z, two) b = ReduceMean(a, lm1) c = Add(b, tiny) d = Sqrt(c) e = Div(z, d) y = Mul(e, v))";
  check_rows({
      {"residual-rms-norm", "float[n, m, 2] x, float[n, m, 2] u", Text("z = Add(x, u)", norm), "SkipSimplifiedLayerNormalization"},
      {"residual-rms-norm", "float[n, m, 2] x, float[n, 1, 2] u", Text("z = Add(x, u)", norm), stays},
      {"residual-rms-norm", "float[n, m, 2] x, float[n, m, 2] u", Text("z = Sub(x, u)", norm), stays},
  }, passes::FuseNorms{.target = passes::Target::OnnxRuntime});
}
// clang-format on

TEST_CASE("for ONNX Runtime, its operators stand in where the opset has none") {
  const passes::Optimize for_runtime{.target = passes::Target::OnnxRuntime};
  const auto fused = [&](auto program) {
    const auto original = dg::from_bytes<programs::Oblivious>(dg::to_bytes(program));
    dg::Pipeline{for_runtime}.run(program);
    rule_cases::check_same_results(original, program);
    return programs::operators(program);
  };
  const auto model = [](const char* inputs, const char* body) {
    return programs::make(rule_cases::text_of({"", inputs, body, stays}), {}, 17);
  };
  CHECK(fused(decoder(23)) == "Attention");
  CHECK(programs::contains(fused(decoder(17)), "MultiHeadAttention"));
  CHECK(programs::contains(fused(model(grouped, Text(with_copies(2)))), "MultiHeadAttention"));
  CHECK(programs::contains(
      fused(model("float[n, 2, 3, 4] x, float[3, 2] angles", Text(neighbours, rotating, interleaving))),
      "RotaryEmbedding"));

  CHECK(fused(model("float[n] x", "a = Sigmoid(x) y = Mul(x, a)")) == "QuickGelu");
  CHECK(fused(model("float[n] x", R"(root = Constant<value_float = 1.4142135>() a = Div(x, root) b = Erf(a)
                                     c = Add(b, one) d = Mul(x, c) y = Div(d, two))")) == "Gelu");

  auto standard = decoder(17);
  dg::Pipeline{passes::Optimize{}}.run(standard);
  CHECK(programs::contains(programs::operators(standard), "Softmax"));
}

TEST_CASE("where attention may be empty, one note names the ranges that let it fuse") {
  const std::string text = dg::detail::concat(
      "g (float[n, 2, m, 2] q, float[n, 2, 4, 2] k, float[n, 2, 4, 2] u, float[free] other) => (y) {", scoring,
      "r = Identity(s)", mixing, "}");
  auto program = programs::make(text, {}, 23);
  dg::Pipeline{passes::Optimize{}}.run(program);
  REQUIRE(program.findings().size() == 1);
  CHECK(program.findings()[0].rule == "may-be-empty");
  CHECK(program.findings()[0].message.ends_with("allow it with --dim n=1.. --dim m=1.."));

  auto bounded = programs::make(text, {.dimensions = {{.name = "n", .min = 1}, {.name = "m", .min = 1}}}, 23);
  dg::Pipeline{passes::Optimize{}}.run(bounded);
  CHECK(programs::operators(bounded) == "Attention");
}

}  // namespace transformer
