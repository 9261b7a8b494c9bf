// The passes on splits, linear layers, norms and GELU: where each rule fires, and where it must not.
#include "passes/rule_cases.hpp"

namespace fusion {
namespace {

namespace passes = dg::passes;
using dg::detail::concat;
using rule_cases::check_rows;
using rule_cases::stays;
using rule_cases::Text;
using rule_cases::weight;

/// `line` for each i below `count`, with `#` standing for i.
std::string repeated(int count, const std::string& line, const char* separator = " ") {
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    for (char& letter : lines.emplace_back(line)) letter = letter == '#' ? static_cast<char>('0' + i) : letter;
  }
  return dg::detail::join(lines, separator);
}

std::string weights(int count, const std::string& stem, const dg::Ints& sizes) {
  std::string all;
  for (int i = 0; i < count; ++i) all += weight(concat(stem, i), sizes);
  return all;
}

constexpr const char* six_columns = "float[n, 6] x";
constexpr const char* thirds = "a, b, c = Split<axis = 1, num_outputs = 3>(x) ";

}  // namespace

TEST_CASE("normalization gives one spelling") {
  auto program = programs::make(R"(g (float[n, 1, 4] x, float[2, 1] w) => (y, z) <int64[1] back = {-2}> {
    a, b = Split<axis = -1, num_outputs = 2>(x)
    c = Concat<axis = -1>(b, a)
    y = Squeeze(c, back)
    z = Squeeze(w) })");
  dg::Pipeline{passes::Normalize{}}.run(program);
  CHECK(program.value("a").producer().input(1).constant_integers().is({2, 2}));
  CHECK(program.value("c").producer().int_attribute("axis") == 2);
  CHECK(program.value("y").producer().input(1).constant_integers().is({1}));
  CHECK(program.value("z").producer().input(1).constant_integers().is({1}));
}

// clang-format off
TEST_CASE("normalize") {
  check_rows<passes::Normalize>({
      {"split-spelling", six_columns, "y, z = Split<axis = 1, num_outputs = 2>(x)", "Split"},
      {"split-spelling", "float[n] x", "y, z = Split<axis = -1, num_outputs = 2>(x)", "Split"},
      {"split-spelling", "float[n] x", "y, z = Split<axis = 0, num_outputs = 2>(x)", stays},
      {"concat-spelling", six_columns, "y = Concat<axis = -2>(x, x)", "Concat"},
      {"concat-spelling", six_columns, "y = Concat<axis = 1>(x, x)", stays},
      {"range-spelling", six_columns, "y = Range(i0, l2, i1)", "Range"},
      {"range-spelling", six_columns, "s = Shape<end = 1>(x) y = Range(i0, s, i1)", stays},
      {"axes-spelling", six_columns, "y = Unsqueeze(x, lm1)", "Unsqueeze"},
      {"axes-spelling", "float[n, 1] x", "y = Squeeze(x)", stays},  // n may be 1
  });
}

TEST_CASE("remove-split") {
  check_rows<passes::RemoveSplit>({
      {"whole-piece", "float[n, 1] x", "a, b = Split<axis = 1>(x, l0_1) y = Relu(b)", "Relu"},
      {"whole-piece", "float[n, 4] x", "a, b = Split<axis = 1>(x, l1_3) y = Relu(b)", stays},
      {"only-piece", six_columns, Text(thirds, "y = Relu(b)"), "Slice Relu"},
      {"only-piece", six_columns, Text(thirds, "y = Add(a, b)"), stays},
  });
}

TEST_CASE("split-concat") {
  constexpr const char* halves = "p, q = Split<axis = 1, num_outputs = 2>(b) y = Add(p, q) ";
  constexpr const char* rejoined = "c = Concat<axis = 1>(x, u) a, b = Split<axis = 1, num_outputs = 2>(c) y = Add(a, b)";
  constexpr const char* rows = "a, b = Split<axis = 1, num_outputs = 2>(x) y = Squeeze(a, l1) ";
  check_rows<passes::SimplifySplitConcat>({
      {"split-into-concat", six_columns, Text(thirds, "y = Concat<axis = 1>(a, b, c)"), "Identity"},
      {"split-into-concat", six_columns, Text(thirds, "y = Concat<axis = -1>(x, a, b, c)"), "Concat"},
      {"split-into-concat", six_columns, Text(thirds, "y = Concat<axis = 1>(a, c, b)"), stays},
      {"split-into-concat", six_columns, Text(thirds, "y = Concat<axis = 0>(a, b, c)"), stays},
      {"joined-pieces", six_columns, Text(thirds, "y = Concat<axis = 1>(b, c) z = Relu(a)"), "Split Relu"},
      {"joined-pieces", six_columns, Text(thirds, "y = Concat<axis = 1>(b, c, a)"), "Split Concat"},
      {"joined-pieces", six_columns, "a, b, c, d, e, z = Split<axis = 1, num_outputs = 6>(x) y = Concat<axis = 1>(d, e, x, a, b, c)",
       "Split Concat"},
      {"joined-pieces", six_columns, Text(thirds, "y = Concat<axis = 1>(b, c) z = Relu(b)"), stays},
      {"nested-splits", six_columns, Text(thirds, halves, "z = Add(a, c)"), "Split Add Add"},
      {"nested-splits", six_columns, Text(thirds, halves, "z = Add(a, b)"), stays},
      {"concat-into-split", "float[n, 2] x, float[n, 2] u", rejoined, "Add"},
      {"concat-into-split", "float[n, 1] x, float[n, 3] u", rejoined, stays},
      {"unbind", "float[n, 2, 3] x", Text(rows, "z = Squeeze(b, l1)"), "Gather Gather"},
      {"unbind", "float[n, 2, 3] x", Text(rows, "z = Relu(b)"), stays},
  });
}

TEST_CASE("chunk-squeeze-concat") {
  constexpr const char* three_rows = "float[n, 3, 2] x";
  const std::string rows = concat(thirds, "p = Squeeze(a, l1) q = Squeeze(b, l1) r = Squeeze(c, l1) ");
  const auto stacked = [&](int axis) {
    return Text(rows, "s = Unsqueeze(p, l", axis, ") t = Unsqueeze(q, l", axis, ") u = Unsqueeze(r, l", axis,
                ") y = Concat<axis = ", axis, ">(s, t, u)");
  };
  check_rows<passes::FuseChunkSqueezeConcat>({
      {"pieces-into-reshape", three_rows, Text(rows, "y = Concat<axis = 1>(p, q, r)"), "Reshape"},
      {"pieces-into-reshape", three_rows, Text(rows, "y = Concat<axis = 0>(p, q, r)"), "Transpose Reshape"},
      {"pieces-into-reshape", three_rows, stacked(1), "Identity"},
      {"pieces-into-reshape", three_rows, stacked(2), "Unsqueeze Transpose Squeeze"},
      {"pieces-into-reshape", three_rows, Text(rows, "y = Concat<axis = 1>(q, p, r)"), stays},
      {"pieces-into-reshape", three_rows, Text(rows, "y = Concat<axis = 1>(p, q)"), stays},
  });
}

TEST_CASE("split-linear-add") {
  const std::string two = concat(weights(3, "w", {4, 2}), weights(3, "b", {4}), thirds,
                                 "p = Gemm<transB = 1>(a, w0, b0) q = Gemm<transB = 1>(b, w1) s = Add(q, p) ");
  check_rows<passes::FuseSplitLinearAdd>({
      {"summed-pieces", six_columns, Text(two, "r = Gemm<transB = 1>(c, w2, b2) y = Add(s, r)"), "Gemm"},
      {"summed-pieces", six_columns, Text(two, "r = Gemm<transB = 1>(c, w2, b2) y = Sum(b1, r, s)"), "Gemm Add"},
      {"summed-pieces", six_columns, Text(two, "r = Gemm<transB = 1>(b, w2, b2) y = Add(s, r)"), stays},
      {"summed-pieces", six_columns, Text(two, "r = Gemm<transB = 1, alpha = 2.0>(c, w2) y = Add(s, r)"), stays},
  });
}

TEST_CASE("parallel-linears") {
  const std::string two = concat(weights(3, "w", {3, 3}), "y = MatMul(x, w0) a = Gemm<transB = 1>(x, w1) ");
  const auto biased = [](std::int64_t width) {
    return Text(weights(2, "w", {3, width}), weights(2, "b", {width}),
                "p = MatMul(x, w0) y = Add(p, b0) q = MatMul(x, w1) z = Add(b1, q)");
  };
  check_rows({
      {"shared-input", "float[n, 2, 3] x", biased(4), "MatMul Add Split"},
      {"shared-input", "float[n, 2, 3] x", biased(6), stays},
      {"shared-input", "float[n, 3] x", Text(two, "b = MatMul(x, w2) z = Sub(a, b)"), "MatMul Split Sub"},
      {"shared-input", "float[n, 3] x", Text(two, "b = MatMul(y, w2) z = Sub(a, b)"), stays},
  }, passes::FuseParallelLinears{.most_bytes = 128});
}

TEST_CASE("fuse-batches") {
  const auto over_pieces = [](int count, const char* line) {
    return Text(weights(5, "w", {3, 2}), weights(5, "b", {3}), weights(5, "s", {2}), repeated(count, "x#", ", "),
                " = Split<axis = 1, num_outputs = ", count, ">(x) ", repeated(count, line), " y = Concat<axis = 1>(",
                repeated(count, "t#", ", "), ')');
  };
  constexpr const char* linear = "t# = Gemm<transB = 1>(x#, w#, b#)";
  constexpr const char* norm = "t# = LayerNormalization(x#, s#, v)";
  check_rows({
      {"linear-batch", "float[n, 10] x", over_pieces(5, linear), "Transpose Reshape MatMul Reshape Transpose Add Split Concat"},
      {"linear-batch", "float[n, 8] x", over_pieces(4, linear), stays},
      {"norm-batch", "float[n, 10] x", over_pieces(5, norm), "Reshape LayerNormalization Mul Add Reshape Split Concat"},
      {"norm-batch", "float[n, 8] x", over_pieces(4, norm), stays},
      {"pointwise-batch", "float[n, 10] x", over_pieces(5, "g# = Neg(x#) t# = Tanh(g#)"), "Neg Tanh Split Concat"},
      {"pointwise-batch", "float[n, 10] x", over_pieces(5, "t# = LeakyRelu<alpha = 0.#>(x#)"), stays},
  }, passes::FuseBatches{.join_inputs = false});
  const auto apart = [](int count) { return Text(repeated(count, "t# = Relu(x#)"), " y = Sum(", repeated(count, "t#", ", "), ')'); };
  check_rows<passes::FuseBatches>({
      {"pointwise-batch", Text(repeated(5, "float[n, 2] x#", ", ")), apart(5), "Concat Relu Split Sum"},
      {"pointwise-batch", Text(repeated(4, "float[n, 2] x#", ", ")), apart(4), stays},
  });
}

TEST_CASE("fuse-gelu") {
  const auto number = [](const char* name, const char* value) { return concat(name, " = Constant<value = float {", value, "}>() "); };
  const auto exact = [&](const char* root) {
    return Text(number("root", root), number("half", "0.5"), "d = Div(x, root) e = Erf(d) a = Add(e, one) g = Mul(x, a) y = Mul(g, half)");
  };
  const auto approximate = [&](const char* power) {
    return Text(number("p", power), number("k", "0.044715"), number("r", "0.7978845608"), number("half", "0.5"),
                "c = Pow(x, p) g = Mul(c, k) s = Add(x, g) u = Mul(s, r) t = Tanh(u) a = Add(t, one) h = Mul(x, half) y = Mul(h, a)");
  };
  check_rows<passes::FuseGelu>({
      {"gelu", six_columns, exact("1.4142135381698608"), "Gelu", 20},
      {"gelu", six_columns, exact("1.4142135381698608"), stays, 19},
      {"gelu", six_columns, exact("1.41"), stays, 20},
      {"tanh-gelu", six_columns, approximate("3"), "Gelu", 20},
      {"tanh-gelu", six_columns, R"(root = Constant<value_float = 0.79788456>() small = Constant<value_float = 0.044715>()
          a = Mul(x, root) b = Mul(small, x) c = Mul(b, x) d = Add(one, c) e = Mul(a, d) f = Tanh(e) g = Add(f, one)
          h = Mul(x, g) y = Div(h, two))", "Gelu", 20},
      {"tanh-gelu", six_columns, approximate("2"), stays, 20},
  });
}

TEST_CASE("fuse-norms") {
  constexpr const char* squares = "float[n, 2, 2] x";
  const auto divided = [](const char* start, const char* axes, const char* end) {
    return Text(start, " p = Pow(d, two) t = ReduceMean(p, ", axes, ") e = Add(t, one) s = Sqrt(e) ", end);
  };
  constexpr const char* affine = "q = Div(d, s) r = Mul(v, q) y = Add(r, positive)";
  check_rows<passes::FuseNorms>({
      {"layer-norm", squares, divided("a = ReduceMean(x, lm1) d = Sub(x, a)", "l2", affine), "LayerNormalization"},
      {"layer-norm", squares, divided("a = ReduceMean(x, l1) d = Sub(x, a)", "l1", affine), stays},
      {"layer-norm", squares, divided("a = ReduceMean(x, l1) d = Sub(x, a)", "l2", affine), stays},
      {"layer-norm", squares, divided("a = ReduceMean(x, lm1) d = Sub(x, a)", "l2",
          "f = Div(v, s) g = Mul(x, f) h = Mul(a, f) i = Sub(positive, h) y = Add(g, i)"), "LayerNormalization"},
      {"layer-norm-scale", squares, "a = LayerNormalization(x, ones) b = Mul(a, v) y = Mul(b, positive)", "LayerNormalization Mul"},
      {"layer-norm-scale", squares, "a = LayerNormalization(x, ones) y = Mul(a, column)", stays},
      {"layer-norm-bias", squares, "a = LayerNormalization(x, v) y = Add(positive, a)", "LayerNormalization"},
      {"layer-norm-bias", squares, "a = LayerNormalization(x, v) y = Add(a, column)", stays},
      {"rms-norm", squares, divided("d = Neg(x)", "lm1", affine), "Neg RMSNormalization Add", 23},
      {"rms-norm", squares, divided("d = Neg(x)", "l1", affine), stays, 23},
      {"rms-norm", squares, divided("d = Neg(x)", "lm1", affine), stays, 22},
      {"rms-norm-scale", squares, "a = RMSNormalization(x, ones) y = Mul(v, a)", "RMSNormalization", 23},
      {"rms-norm-scale", squares, "a = RMSNormalization(x, ones) y = Mul(column, a)", stays, 23},
      {"rms-norm-scale", squares, "a = RMSNormalization(x, positive) y = Mul(v, a)", stays, 23},
  });
}
// clang-format on

}  // namespace fusion
