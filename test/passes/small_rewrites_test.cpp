// Activations, convolutions, assignments, quantized views and loops: where each rule fires, and where it must not.
#include "passes/rule_cases.hpp"

namespace small_rewrites {
namespace {

namespace passes = dg::passes;
using rule_cases::check_rows;
using rule_cases::stays;
using rule_cases::Text;
using rule_cases::weight;

constexpr const char* table = "float[n, m] x";
constexpr const char* signal = "float[n, 2, m] x";
constexpr const char* relu6 = R"(three = Constant<value_float = 3.0>() six = Constant<value_float = 6.0>()
                                 a = Add(x, three) b = Clip(a, zero, six) )";
constexpr const char* grouping = R"(groups = Constant<value_ints = [0, 2, -1]>() back = Shape(x) a = Reshape(x, groups)
                                    b = InstanceNormalization(a, v, positive) y = Reshape(b, back))";

/// `a` is `x` with `u` assigned to these rows.
std::string assigning(const char* rows) {
  return dg::detail::concat("rows = Constant<value = int64[2, 1] {", rows, "}>() a = ScatterND(x, rows, u) ");
}

/// A Loop that adds `x` to itself.
std::string summing(const char* trips) {
  return dg::detail::concat("y = Loop<body = b (int64 i, bool go, float[n, m] sum) => (bool on, float[n, m] next) {",
                            "on = Identity(go) next = Add(sum, x) }>(", trips, ", yes, x)");
}

}  // namespace

// clang-format off
TEST_CASE("fuse-activations") {
  check_rows<passes::FuseActivations>({
      {"max-min", table, "a = Max(x, one) y = Min(two, a)", "Clip"},
      {"max-min", table, "a = Min(x, two) y = Max(a, one)", "Clip", 10},
      {"max-min", table, "a = Min(x, one) y = Max(a, two)", stays},
      {"max-min", "float[n, 2] x", "a = Max(x, v) y = Min(a, two)", stays},
      {"clip-chain", table, "a = Clip(x, one) y = Clip(a, , two)", "Clip"},
      {"clip-chain", table, "a = Clip(x, , two) y = Clip(a, one)", "Clip"},
      {"clip-chain", table, "a = Clip(x, two) y = Clip(a, , one)", stays},
      {"clip-chain", table, "top = Constant<value_float = inf>() a = Clip(x, one) y = Clip(a, , top)", stays},
      {"relu-min", table, "a = Relu(x) y = Min(a, two)", "Clip"},
      {"relu-min", table, "z = Relu(x) y = Min(z, two)", stays},
      {"hard-sigmoid", table, Text(relu6, "y = Div(b, six)"), "HardSigmoid"},
      {"hard-sigmoid", table, Text(relu6, "c = Clip(a, one, six) y = Div(c, six)"), stays},
      {"clipped-line", table, "a = Mul(x, two) b = Add(a, one) y = Clip(b, zero, one)", "HardSigmoid"},
      {"clipped-line", table, "a = Mul(x, two) b = Add(a, one) y = Clip(b, zero, two)", stays},
      {"hard-gate", table, Text(relu6, "c = Mul(x, b) y = Div(c, six)"), "HardSigmoid Mul", 13},
      {"hard-gate", table, Text(relu6, "c = Mul(a, b) y = Div(c, six)"), stays},
      {"hard-swish", table, Text(relu6, "c = Mul(x, b) y = Div(c, six)"), "HardSwish"},
      {"hard-swish", table, "a = HardSigmoid(x) y = Mul(x, a)", stays},
  });
}

TEST_CASE("fuse-swish") {
  check_rows<passes::FuseSwish>({
      {"swish", table, "a = Sigmoid(x) y = Mul(x, a)", "Swish", 24},
      {"swish", table, "a = Mul(x, two) b = Sigmoid(a) y = Mul(b, x)", "Swish", 24},
      {"swish", table, "a = Mul(x, two) b = Sigmoid(x) y = Mul(b, a)", stays, 24},
      {"swish", table, "a = Sigmoid(x) y = Mul(x, a)", stays, 23},
  });
}

TEST_CASE("fuse-group-norms") {
  const auto norm = [](const char* scale) {
    return Text("nothing = Constant<value = float[2] {0, 0}>() a = GroupNormalization<num_groups = 1>(x, ", scale, ", nothing) ");
  };
  check_rows<passes::FuseGroupNorms>({
      {"group-norm", "float[2, 4, 3] x", grouping, "GroupNormalization", 21},
      {"group-norm", "float[2, 3, 4] x", grouping, stays, 21},
      {"group-norm", "float[n, 4, 3] x", R"(groups = Constant<value_ints = [0, 2, 6]>() back = Shape(x) a = Reshape(x, groups)
          b = InstanceNormalization(a, v, positive) y = Reshape(b, back))", stays, 21},  // it may be empty
      {"group-norm-affine", "float[2, 2, 3] x", Text(norm("ones").text, "b = Mul(a, column) y = Add(b, two)"), "GroupNormalization", 21},
      {"group-norm-affine", "float[2, 2, 2] x", Text(norm("ones").text, "y = Mul(a, v)"), stays, 21},
      {"group-norm-affine", "float[2, 2, 3] x", Text(norm("v").text, "y = Mul(a, column)"), stays, 21},
  });
}

TEST_CASE("fold-into-convolutions") {
  check_rows<passes::FoldIntoConvolutions>({
      {"affine-into-conv", signal, "a = Sub(x, column) b = Div(a, two) y = Conv(b, kernel, v)", "Conv"},
      {"affine-into-conv", signal, "a = BatchNormalization(x, v, ones, v, positive) y = Conv<group = 2>(a, depthwise)", "Conv"},
      {"affine-into-conv", signal, "a = Mul(x, column) y = Conv<pads = [1, 0]>(a, kernel)", "Conv"},
      {"affine-into-conv", signal, "a = Add(x, column) y = Conv<pads = [1, 0]>(a, kernel)", stays},
      {"affine-into-conv", signal, "a = Add(x, one) y = Conv<auto_pad = \"SAME_UPPER\">(a, kernel)", stays},
      {"affine-into-conv", signal, "a = Add(x, large) y = Conv(a, kernel)", stays},
      {"affine-into-conv", "float[n, 2, 2] x", "a = Add(x, v) y = Conv(a, kernel)", stays},
  });
}

TEST_CASE("remove-scatters") {
  constexpr const char* rows = "float[4, n] x, float[2, n] u";
  check_rows<passes::RemoveScatters>({
      {"slice-assignment", rows, Text(assigning("1, 2"), "y = Relu(a)"), "Slice Slice Concat Relu"},
      {"slice-assignment", rows, Text(assigning("-2, -1"), "y = Relu(a)"), "Slice Concat Relu"},
      {"slice-assignment", rows, Text(assigning("0, 2"), "y = Relu(a)"), stays},
      {"slice-assignment", rows, Text(assigning("2, 1"), "y = Relu(a)"), stays},
      {"slice-assignment", "float[m, n] x, float[2, n] u", Text(assigning("-1, 0"), "y = Relu(a)"), stays},
      {"read-beside-assignment", rows, Text(assigning("2, 3"), "y = Slice(a, l0, l2, l0)"), "Slice"},
      {"read-beside-assignment", rows, Text(assigning("1, 2"), "y = Slice(a, l0, l2, l0)"), stays},
  });
}

TEST_CASE("remove-zero-states") {
  const auto layer = [](const char* fill) {
    return Text("batch = Shape<start = 1, end = 2>(x) sizes = Concat<axis = 0>(l1, batch, l2) h = Expand(", fill,
                ", sizes) y, z = RNN<hidden_size = 2>(x, matrices, matrices, , , h)");
  };
  check_rows<passes::RemoveZeroStates>({
      {"zero-state", "float[m, n, 2] x", layer("zero"), "RNN"},
      {"zero-state", "float[m, n, 2] x", layer("one"), stays},
  });
}

TEST_CASE("a quantized layer without its zero states replaces the old one") {
  auto program = dg::parse<programs::Oblivious>(R"(<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
      g (float[n, 1, 1] x, int8[1, 1, 4] w, float[1] scale, int8[1] zero) => (y) <float[1, 1, 1] h = {0}> {
        y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 1>(x, w, w, , , h, h, , scale, zero, scale, zero) })");
  dg::Pipeline{passes::RemoveZeroStates{}}.run(program);
  CHECK(programs::operators(program) == "DynamicQuantizeLSTM");
  CHECK_FALSE(program.value("y").producer().input(5));
}

TEST_CASE("move-quantized-views") {
  constexpr const char* bytes = "uint8[n, 2, 3] x";
  check_rows<passes::MoveQuantizedViews>({
      {"quantized-selection", bytes, "a = DequantizeLinear(x, two) b = Transpose(a) c = Flatten(b) y = QuantizeLinear(c, two)",
          "Transpose Flatten DequantizeLinear QuantizeLinear"},
      {"quantized-selection", bytes, "a = DequantizeLinear(x, two) b = Flatten(a) y = QuantizeLinear(b, one)", stays},
      {"quantized-selection", "uint8[n, 2, 2] x", "a = DequantizeLinear(x, positive) b = Transpose<perm = [0, 2, 1]>(a) y = QuantizeLinear(b, positive)", stays},
      {"view-across-quantization", bytes, "a = Unsqueeze(x, l1) b = DequantizeLinear(a, two) y = Squeeze(b, l1)", "DequantizeLinear"},
      {"view-across-quantization", bytes, "a = Unsqueeze(x, l0) b = DequantizeLinear<axis = 2>(a, positive) y = Squeeze(b, l0)", stays},
  });
}

TEST_CASE("unroll-loops") {
  check_rows<passes::UnrollLoops>({
      {"unrolled-loop", table, R"(y = Loop<body = b (int64 i, bool go, int64[?] old) => (bool on, int64[?] next) {
          on = Identity(go) top = Add(i, l2) next = Range(i0, top, i1) }>(i1, yes, l0))", "Add Squeeze Range"},
      {"unrolled-loop", table, Text(summing("i2")), "Add Add"},
      {"unrolled-loop", table, Text("count = Size(x) ", summing("count")), stays},
      {"unrolled-loop", "float[2, n] x, float[n] u", R"(y, z = Scan<num_scan_inputs = 1, scan_input_directions = [1],
          body = b (float[n] sum, float[n] item) => (float[n] next, float[n] seen) { next = Sub(item, sum) seen = Neg(next) }>(u, x))",
          "Gather Sub Neg Gather Sub Neg Unsqueeze Unsqueeze Concat"},
  });
}
// clang-format on

TEST_CASE("by default, only a loop that makes indices out of constants is unrolled") {
  const auto left_of = [](const char* step) {
    auto program = programs::make(dg::detail::concat(R"(g (float[n, 4] x, int64[1] u) => (y)
        <int64 trips = {2}, int64[1] first = {0}, int64[1] one = {1}> {
        at = Loop<body = b (int64 i, bool c, int64[?] old) => (bool d, int64[?] all) {
            d = Identity(c)  next = Add(old, )",
                                                     step, R"()  all = Concat<axis = 0>(old, next) }>(trips, , first)
        y = Gather<axis = 1>(x, at) })"));
    dg::Pipeline{passes::Optimize{}}.run(program);
    return programs::operators(program);
  };
  CHECK(left_of("one") == "Gather");
  CHECK(programs::contains(left_of("u"), "Loop"));
}

}  // namespace small_rewrites
