#include "passes/rule_cases.hpp"

namespace passes = dimguard::passes;
using rule_cases::check_rows;
using rule_cases::stays;
using rule_cases::Text;

namespace {
constexpr const char* list_x = "float[n] x";
constexpr const char* two_lists = "float[n] x, float[m] u";
constexpr const char* equal_lists = "float[n] x, float[n] u";
constexpr const char* table_x = "float[n, m] x";
constexpr const char* two_columns = "float[n, 2] x";
constexpr const char* four_columns = "float[n, 4] x";
constexpr const char* signal_x = "float[n, 2, m] x";
}  // namespace

// clang-format off
TEST_CASE("remove-identities") {
  check_rows<passes::RemoveIdentities>({
      {"identity", list_x, "a = Identity(x) y = Relu(a)", "Relu"},
      {"identity", list_x, "y = Identity(x)", stays},
      {"no-op", list_x, "a = Slice(x, l0, far) b = Cast<to = 1>(a) c = Dropout(b) y = Relu(c)", "Relu"},
      {"no-op", "float[n, 1] x", "a = ReduceSum(x, l1) y = Relu(a)", "Relu"},
      {"no-op", "float[1, n, 1] x", "a = Transpose(x) y = Relu(a)", "Relu"},
      {"no-op", two_columns, "a = Gather<axis = 1>(x, l0_1) y = Relu(a)", "Relu"},
      {"no-op", two_columns, "a = Gather<axis = 1>(x, l1_0) y = Relu(a)", stays},
      {"no-op", "float[n, n] x", "a = Transpose(x) y = Relu(a)", stays},
      {"no-op", list_x, "a = Slice(x, lm1, never, l0, lm1) y = Relu(a)", stays},
      {"no-op", list_x, "a = Slice(x, l0, l4) y = Relu(a)", stays},
      {"no-op", list_x, "a = Pad(x, lm1_1) y = Relu(a)", stays},
      {"no-op", "float[n, 1] x", "a = ReduceL1(x, l1) y = Relu(a)", stays},
  });
}

TEST_CASE("merge-duplicates") {
  check_rows<passes::MergeDuplicates>({
      {"equal-nodes", list_x, "a = Relu(x) b = Relu(x) y = Add(a, b)", "Relu Add"},
      {"equal-nodes", list_x, "a = Elu<alpha = 1.0>(x) b = Elu<alpha = 2.0>(x) y = Add(a, b)", stays},
      {"equal-nodes", list_x, "y = Identity(x) z = Identity(x)", stays},
      {"equal-constants", list_x, "c = Constant<value_float = 2.0>() a = Add(x, c) y = Mul(a, two)", "Add Mul"},
      {"equal-constants", list_x, "c = Constant<value_float = -0.0>() a = Div(x, c) y = Div(a, zero)", stays},
      {"swapped-operands", equal_lists, "a = Mul(x, u) b = Mul(u, x) y = Add(a, b)", "Mul Add"},
      {"swapped-operands", "int32[n] x, int32[n] u", "a = BitwiseOr(x, u) b = BitwiseOr(u, x) y = Add(a, b)", "BitwiseOr Add"},
      {"swapped-operands", equal_lists, "a = Sub(x, u) b = Sub(u, x) y = Add(a, b)", stays},
      {"equal-views", list_x, "a = Unsqueeze(x, l1) b = Reshape(x, lm1_1) y = Add(a, b)", "Unsqueeze Add"},
      {"equal-views", list_x, "a = Unsqueeze(x, l0) b = Reshape(x, lm1_1) y = Add(a, b)", stays},
  });
}

TEST_CASE("inlining") {
  check_rows<passes::InlineBranches>({
      {"inline-branch", list_x, R"(s = Size(x) c = Less(s, i0)
          y = If<then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }>(c))", "Neg"},
      {"inline-branch", "float[n, 3] x", R"(s = Shape<end = 1>(x) c = Equal(s, l1)
          y = If<then_branch = t () => (a) { a = Add(x, v) }, else_branch = e () => (b) { b = Neg(x) }>(c))", "Neg"},
      {"inline-branch", list_x, R"(s = Size(x) c = Less(s, i1)
          y = If<then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }>(c))", stays},
  });
  check_rows<passes::InlineFunctions>({
      {"inline-function", list_x, R"(y = local.Outer(x) }
          <domain: "local", opset_import: ["": 18, "local": 1]> Outer (a) => (c) { b = local.Inner(a) c = Relu(b) }
          <domain: "local", opset_import: ["": 18]> Inner (a) => (b) { b = Neg(a) })", "Neg Relu"},
      {"inline-function", signal_x, R"(y = local.Old(x) }
          <domain: "local", opset_import: ["": 12]> Old (a) => (b) { b = Softmax<axis = 1>(a) })", stays},
  });
}

TEST_CASE("fold-constants") {
  check_rows<passes::FoldConstants>({
      {"constant-inputs", two_columns, "t = Transpose(w) r = Relu(t) y = MatMul(x, r)", "MatMul"},
      {"constant-inputs", list_x, "y, z = Split<num_outputs = 2>(v)", ""},
      {"constant-inputs", "float[1] x", "a = ConstantOfShape(l0) y = Add(x, a)", stays},
      {"empty-operand", "float[1, n] x", "e = Constant<value = float[0, 1] {}>() y = Add(e, x)", "Max"},
      {"empty-operand", "float[1, n] x", "y = Add(column, x)", stays},
      {"constant-inputs", list_x, "y = ConstantOfShape(l512_512)", stays},
      {"constant-inputs", "float[1] x", Text(rule_cases::weight("k", {9000}), "a = Mul(k, k) s = ReduceMean(a) b = Add(x, s) y = Mul(b, k)"), "Add Mul"},
      {"constant-inputs", "float[1] x", Text(rule_cases::weight("k", {9000}), "a = Mul(k, k) b = Add(x, a) y = Mul(b, k)"), stays},
      {"constant-inputs", list_x, "e = Constant<value = float[0] {}>() y = ReduceMean(e)", stays},
      {"constant-inputs", list_x, "y = Slice(v, lm1, never, l0, lm1)", ""},
      {"constant-inputs", list_x, "y = Slice(v, lm1, far, l0, lm1)", stays},
      {"constant-inputs", list_x, "y = NonZero(v)", ""},
      {"constant-inputs", list_x, "y = Unique(v)", ""},
      {"constant-inputs", list_x, "s = Constant<value = float {3}>() y = NonZero(s)", stays},
      {"constant-inputs", list_x, R"(c = Constant<value = float[1, 1, 5] {1, 2, 3, 4, 5}>()
          y = MaxPool<kernel_shape = [2], auto_pad = "SAME_UPPER">(c))", ""},
      {"constant-inputs", list_x, R"(c = Constant<value = float[1, 1, 5] {1, 2, 3, 4, 5}>()
          y = MaxPool<kernel_shape = [2], dilations = [2], auto_pad = "SAME_UPPER">(c))", stays},
      {"constant-inputs", list_x, "q = Constant<value = int8[2] {3, -7}>() y = DequantizeLinear(q, two)", stays},
      {"constant-inputs", list_x, R"(q = Constant<value = int8[18] {1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9}>()
          y = Cast<to = 1>(q))", stays},
      {"constant-inputs", list_x, "a = RandomUniformLike(v) y = Less(a, two)", stays},
  });
}

TEST_CASE("fold-shapes") {
  check_rows<passes::FoldShapes>({
      {"constant-contents", four_columns, "s = Shape(x) c = Gather(s, l1) y = Mul(c, l2)", ""},
      {"constant-contents", four_columns, "s = Shape(x) c = Gather(s, l0) y = Greater(c, l0)", stays},
      {"equal-contents", list_x, "r = Relu(x) s = Shape(x) t = Shape(r) y = Add(s, t)",
       "Shape Add"},
      {"equal-contents", two_lists, "s = Shape(x) t = Shape(u) y = Add(s, t)", stays},
      {"reshape-target", four_columns, "s = Shape<end = 1>(x) t = Concat<axis = 0>(s, l2_2) y = Reshape<allowzero = 1>(x, t)",
       "Reshape"},
      {"reshape-target", signal_x, R"(s = Shape<end = 1>(x) c = Shape<start = 2>(x) d = Mul(c, l2) t = Concat<axis = 0>(s, d)
          y = Reshape<allowzero = 1>(x, t))", "Flatten"},
      {"reshape-target", signal_x, R"(s = Shape<end = 1>(x) c = Shape<start = 2>(x) t = Concat<axis = 0>(c, l2, s)
          y = Reshape<allowzero = 1>(x, t))", stays},
      {"expand-target", "float[n, 1] x", "s = Shape<end = 1>(x) t = Concat<axis = 0>(s, l3) y = Expand(x, t)", "Expand"},
      {"expand-target", two_lists, "s = Shape(u) y = Expand(x, s)", stays},
      {"slice-bounds", list_x, "s = Shape(x) y = Slice(x, l1, s)", "Slice"},
      {"slice-bounds", list_x, "p = Pad(x, l1_0) s = Shape(x) y = Slice(p, l0, s)", "Pad Slice"},
      {"slice-bounds", list_x, "s = Shape(x) e = Sub(s, l3) y = Slice(x, l0, e)", stays},
      {"rebuilt-sizes", table_x, R"(r = Relu(x) s = Shape(r) a = Gather(s, i0) b = Gather(s, i1) c = Unsqueeze(a, l0)
          d = Unsqueeze(b, l0) t = Concat<axis = 0>(d, c) y = ConstantOfShape(t))", "Shape Gather Gather Concat ConstantOfShape"},
      {"rebuilt-sizes", table_x, R"(s = Shape(x) a = Gather(s, i1) b = Add(a, i1) c = Add(b, a) d = Sub(c, a)
          t = Unsqueeze<axes = [0]>(d) y = ConstantOfShape(t))", "Shape Gather Add ConstantOfShape", 11},
      {"rebuilt-sizes", "float[1, 2, n] x", R"(c = Conv<strides = [2], pads = [1, 1]>(x, kernel) f = Reshape(c, lm1)
          s = Shape<start = 2>(x) h = Div(s, l2) e = Add(h, l1) t = Concat<axis = 0>(l1, l2, e) y = Reshape(f, lm1)
          z = Expand(one, t))", "Conv Reshape Reshape Shape Expand"},
      {"rebuilt-sizes", list_x, "s = Shape(x) a = Sub(s, l4) y = Div(a, l3)", stays},
  });
}

TEST_CASE("fold-ranges") {
  constexpr const char* rows_and_columns = R"(s = Shape(x) a = Gather(s, i0) b = Gather(s, i1) i = Range(i0, a, i1)
      j = Range(i0, b, i1) k = Unsqueeze(i, l1) )";
  const auto with_grid = [&](const char* rest) { return std::string(rows_and_columns) + rest; };
  const auto stacked = [&](const char* order) {
    return with_grid("p = Expand(k, s) q = Expand(j, s) c = Unsqueeze(p, l2) d = Unsqueeze(q, l2) e = Concat<axis = 2>(") +
           order + ") g = GatherND(x, e) y = Relu(g)";
  };
  check_rows<passes::FoldRanges>({
      {"shifted-range", table_x, "s = Shape(x) a = Gather(s, i0) b = Gather(s, i1) r = Range(i0, a, i2) y = Add(b, r)",
       "Shape Gather Gather Add Range"},
      {"shifted-range", list_x, "a = Size(x) r = Range(i0, a, i1) y = Add(r, im1)", "Size Add Range"},
      {"shifted-range", list_x, "a = Size(x) r = Range(i0, a, i1) y = Add(r, huge)", stays},
      {"shifted-range", list_x, "a = Size(x) r = Range(i1, a, i1) y = Add(r, a)", stays},
      {"shifted-range", list_x, "a = Size(x) z = Range(i0, a, i1) y = Add(z, a)", stays},
      {"decided-comparison", table_x, with_grid("c = Less(k, a) y = Where(c, x, two)").c_str(), "Shape Gather Concat Expand Where"},
      {"decided-comparison", table_x, with_grid("c = Greater(k, i0) y = Where(c, x, two)").c_str(), stays},
      {"decided-comparison", table_x, with_grid("c = LessOrEqual(k, j) y = Where(c, x, two)").c_str(), stays},
      {"decided-comparison", table_x, with_grid("o = Mul(k, huge) c = Less(o, i0) y = Where(c, x, two)").c_str(), stays},
      {"gather-all", table_x, with_grid("y = Gather(x, k)").c_str(), "Unsqueeze"},
      {"gather-all", table_x, with_grid("y = Gather(x, j)").c_str(), stays},
      {"gather-flattened", table_x, with_grid("f = Reshape(x, lm1) o = Mul(k, b) p = Add(o, j) g = Gather(f, p) y = Relu(g)").c_str(),
       "Relu"},
      {"gather-flattened", table_x, with_grid("f = Reshape(x, lm1) o = Mul(k, a) p = Add(o, j) y = Gather(f, p)").c_str(), stays},
      {"gather-grid", table_x, stacked("c, d").c_str(), "Relu"},
      {"gather-grid", table_x, stacked("d, c").c_str(), stays},
      // Without rows, the original takes no column, however many it names.
      {"gather-grid", "float[n, 2] x, float[n, m] u", R"(s = Shape(u) a = Gather(s, i0) b = Gather(s, i1) i = Range(i0, a, i1)
          j = Range(i0, b, i1) k = Unsqueeze(i, l1) p = Expand(k, s) q = Expand(j, s) c = Unsqueeze(p, l2)
          d = Unsqueeze(q, l2) e = Concat<axis = 2>(c, d) y = GatherND(x, e))", stays},
  });
}

TEST_CASE("remove-reshape") {
  constexpr const char* joining = "joined = Constant<value_ints = [-1, 2, 2]>() apart = Constant<value_ints = [-1, 3, 2, 2]>() ";
  check_rows<passes::RemoveReshape>({
      {"view-chain", list_x, "a = Unsqueeze(x, l0) b = Unsqueeze(a, l2) y = Unsqueeze(b, l0)", "Unsqueeze"},
      {"view-chain", list_x, "a = Unsqueeze<axes = [0]>(x) y = Unsqueeze<axes = [2]>(a)", "Unsqueeze", 9},
      {"view-chain", four_columns, "a = Reshape(x, l0_2_2) b = Flatten(a) y = Relu(b)", "Relu"},
      {"channel-map-before-view", two_columns, "a = MatMul(x, w) b = Unsqueeze(a, l0) y = Add(v, b)", "MatMul Add Unsqueeze"},
      {"channel-map-before-view", "float[n, 2, 2] x", "a = Conv(x, kernel) b = Squeeze(a, l2) y = Mul(b, v)", "Conv Mul Squeeze"},
      {"channel-map-before-view", "float[n, 2, 3] x", "a = Conv(x, kernel) b = Unsqueeze(a, l0) y = Mul(b, v)", stays},
      {"view-chain", table_x, "a = Unsqueeze(x, l1) y = Transpose<perm = [1, 0, 2]>(a)", "Unsqueeze"},
      {"view-chain", table_x, "a = Unsqueeze(x, l1) y = Transpose<perm = [2, 1, 0]>(a)", stays},
      {"view-chain", "float[n, m, 4] x", "a = Unsqueeze(x, l0) t = Constant<value_ints = [0, 0, 0, 2, 2]>() y = Reshape(a, t)", stays},
      {"view-across-elementwise", four_columns, "a = Reshape(x, lm1_2) b = Relu(a) c = Mul(b, two) y = Reshape(c, lm1)",
       "Relu Mul Reshape"},
      {"view-across-elementwise", four_columns, "a = Reshape(x, lm1_2) b = Mul(a, v) y = Reshape(b, lm1)", stays},
      {"stacked-product", "float[n, 3, 2, 2] x", Text(joining, "a = Reshape(x, joined) p = MatMul(a, a) y = Reshape(p, apart)"), "MatMul"},
      {"stacked-product", "float[n, 3, 2, 2] x", Text(joining, "f = Flatten(x) r = Softmax(f) a = Reshape(x, joined) b = Reshape(r, joined) p = MatMul(a, b) y = Reshape(p, apart)"),
       "Flatten Softmax Reshape MatMul"},
      {"stacked-product", "float[n, 6, 2] x", Text(joining, "a = Reshape(x, joined) p = MatMul(a, a) y = Reshape(p, apart)"), stays},
      {"stacked-product", "float[n, 3, 2, 2] x", Text(joining, "t = Constant<value_ints = [-1, 3, 4, 1]>() a = Reshape(x, joined) p = MatMul(a, a) y = Reshape(p, t)"), stays},
      {"stacked-product", "float[2, n, 3, 2] x", Text(joining, "t = Transpose<perm = [1, 2, 0, 3]>(x) a = Reshape(t, joined) p = MatMul(a, a) y = Reshape(p, apart)"), stays},
      {"stacked-product", "float[n, 2, 3, 2] x", Text(joining, "t = Transpose<perm = [0, 2, 1, 3]>(x) a = Reshape(t, joined) p = MatMul(a, a) y = Reshape(p, apart)"), "Transpose MatMul"},
      {"keepdims", signal_x, "a = ReduceSum(x, l1) y = Squeeze(a, l1)", "ReduceSum"},
      {"keepdims", signal_x, "a = ReduceSum<keepdims = 0>(x, l1) y = Unsqueeze(a, l0)", stays},
  });
}

TEST_CASE("simplify-transposes") {
  check_rows<passes::SimplifyTransposes>({
      {"transpose-chain", signal_x, "a = Transpose<perm = [1, 2, 0]>(x) y = Transpose<perm = [0, 2, 1]>(a)", "Transpose"},
      {"transpose-chain", signal_x, "a = Transpose(x) b = Transpose(a) y = Relu(b)", "Relu"},
      {"transpose-chain", signal_x, "a = Transpose(x) b = Softmax(a) y = Transpose(b)", stays},
      {"fewest-transposes", signal_x, R"(a = Transpose<perm = [0, 2, 1]>(x) b = Add(a, v) c = Tanh(b) d = Mul(b, c)
          y = Transpose<perm = [0, 2, 1]>(d))", "Add Tanh Mul"},
      {"fewest-transposes", table_x, "a = Transpose(x) b = Swish(a) y = Transpose(b)", "Swish", 24},
      {"fewest-transposes", signal_x, "a = Transpose(x) z = Tanh(a) y = Transpose(z)", "Tanh Transpose"},
      {"fewest-transposes", "float[n, m] x, float[n, m] u", "a = Add(x, u) y = Transpose(a)", stays},
      {"fewest-transposes", "float[n, 2, 3] x, float[m, 2, 3] u", R"(a = Transpose<perm = [1, 2, 0]>(x)
          b = Transpose<perm = [1, 2, 0]>(u) y = Concat<axis = -1>(a, b))", "Concat Transpose"},
      {"fewest-transposes", "float[n, n, n] x", "a = Transpose<perm = [1, 2, 0]>(x) b = Transpose(x) y = Add(a, b)", stays},
      {"fewest-transposes", signal_x, R"(a = Transpose<perm = [0, 2, 1]>(x) b = Pad(a, border) c = Slice(b, l1, far, l1)
          d = ReduceSum(c, l1) e = Mul(c, d) f = Concat<axis = 2>(e, c) y = Transpose<perm = [0, 2, 1]>(f))",
          "Pad Slice ReduceSum Mul Concat"},
      {"fewest-transposes", "float[n, 2, 2, 3] x", R"(a = Transpose<perm = [0, 2, 3, 1]>(x) s = Constant<value = float[4] {1, 2, 3, 1}>()
          b = Resize(a, , s) y = Transpose<perm = [0, 3, 1, 2]>(b))", "Resize"},
      {"fewest-transposes", signal_x, R"(a = Transpose<perm = [0, 2, 1]>(x) b = QuantizeLinear<axis = 2>(a, positive)
          c = DequantizeLinear<axis = 2>(b, positive) y = Transpose<perm = [0, 2, 1]>(c))", "QuantizeLinear DequantizeLinear"},
      // Three Transposes become one, although no single one can be moved with a gain.
      {"fewest-transposes", "float[n, m] x, float[n, m] u, float[m, n] t", R"(a = Transpose(x) b = Transpose(u) c = Mul(a, t)
          d = Add(c, b) z = Transpose(d) e = Sub(c, a) y = Transpose(e))", "Transpose Mul Add Sub"},
      // One Transpose would be left of two, but of a larger tensor.
      {"fewest-transposes", "float[64, 2, 1] x, float[1, 2, 64] u", "a = Transpose(x) b = Transpose(u) y = Add(a, b)", stays},
      {"transpose-into-gemm", table_x, "a = Transpose(x) y = MatMul(a, x)", "Gemm"},
      {"transpose-into-gemm", table_x, "a = Transpose(x) y = Gemm<transB = 1>(a, a)", "Gemm"},
      {"transpose-into-gemm", "int32[n, m] x", "a = Transpose(x) y = MatMul(a, x)", stays},
      {"transpose-into-gemm", table_x, "a = Transpose(x) y = MatMul(a, x)", stays, 10},
  });
}

TEST_CASE("simplify-casts") {
  check_rows<passes::SimplifyCasts>({
      {"cast-like", "int32[n] x", "y = CastLike(x, one)", "Cast"},
      {"cast-like", "int32[n] x", "y = Cast<to = 1>(x)", stays},
      {"cast-chain", list_x, "a = Cast<to = 11>(x) b = Cast<to = 1>(a) y = Relu(b)", "Relu"},
      {"cast-chain", "int32[n] x", "a = Cast<to = 7>(x) y = Cast<to = 3>(a)", "Cast"},
      {"cast-chain", list_x, "a = Cast<to = 10>(x) y = Cast<to = 1>(a)", stays},
      {"cast-chain", "int32[n] x", "a = Cast<to = 1>(x) y = Cast<to = 11>(a)", stays},
      {"cast-chain", "int8[n] x", "a = Cast<to = 12>(x) y = Cast<to = 7>(a)", stays},
      {"requantization", "uint8[n] x", "a = DequantizeLinear(x, tiny) b = QuantizeLinear(a, tiny) y = Cast<to = 1>(b)", "Cast"},
      {"requantization", "uint8[n] x", "a = DequantizeLinear(x, one) b = QuantizeLinear(a, two) y = Cast<to = 1>(b)", stays},
      {"requantization", "int8[n] x", "a = DequantizeLinear(x, two) b = QuantizeLinear(a, two) y = Cast<to = 1>(b)", stays},
      {"requantization", "uint8[n] x", "a = DequantizeLinear(x, large) b = QuantizeLinear(a, large) y = Cast<to = 1>(b)", stays},
      {"cast-chain", "float16[n] x", "a = Cast<to = 16>(x) y = Cast<to = 1>(a)", stays},
  });
}

TEST_CASE("simplify-slices") {
  check_rows<passes::SimplifySlices>({
      {"slice-chain", list_x, "a = Slice(x, l1, far) y = Slice(a, l1, far, l0, l2)", "Slice"},
      {"slice-chain", table_x, "a = Slice(x, lm2, far) y = Slice(a, l1, lm1, l1)", "Slice"},
      {"slice-chain", list_x, "a = Slice<starts = [1], ends = [4]>(x) y = Slice<starts = [1], ends = [9]>(a)", "Slice", 9},
      {"slice-chain", list_x, "a = Slice(x, l0, l3) y = Slice(a, lm2, far)", stays},
      {"slices-into-split", four_columns, "y = Slice(x, lm1, far, l1) z = Slice(x, l0, l3, l1)", "Split"},
      {"slices-into-split", four_columns, "y = Slice(x, l2, far, l1) z = Slice(x, l0, l3, l1)", stays},
      {"slices-into-split", table_x, "y = Slice(x, l2, far, l1) z = Slice(x, l0, l2, l1)", stays},
      {"slice-of-concat", list_x, "a = Concat<axis = 0>(v, x) b = Slice(a, l2, far) y = Relu(b)", "Relu"},
      {"slice-of-concat", list_x, "a = Concat<axis = 0>(x, v) b = Slice(a, l2, far) y = Relu(b)", stays},
      {"empty-part", four_columns, "e = Slice(x, l4, far, l1) a = Concat<axis = 1>(x, e) y = Relu(a)", "Relu"},
      {"empty-part", list_x, "e = Slice(x, l4, far) y = Concat<axis = 0>(x, e)", stays},
      {"concat-chain", table_x, "a = Concat<axis = 1>(x, x) y = Concat<axis = -1>(x, a)", "Concat"},
      {"concat-chain", table_x, "a = Concat<axis = 0>(x, x) b = Tile(x, l2_2) y = Concat<axis = 1>(a, b)", stays},
  });
}

TEST_CASE("simplify-expands") {
  constexpr const char* table_and_row = "float[n, m] x, float[m] u";
  check_rows<passes::SimplifyExpands>({
      {"idle-expand", table_and_row, "s = Shape(x) e = Expand(u, s) y = Add(x, e)", "Add"},
      {"idle-expand", table_and_row, "s = Shape(x) e = Expand(u, s) y = Add(u, e)", stays},
      {"idle-fill", table_x, "s = Shape(x) e = ConstantOfShape(s) y = Max(x, e)", "Max"},
      {"idle-fill", two_lists, "s = Shape(u) e = ConstantOfShape(s) y = Add(x, e)", stays},
      {"idle-view", table_and_row, "e = Unsqueeze(u, l0) y = Sub(e, x)", "Sub"},
      {"idle-view", table_and_row, "e = Unsqueeze(u, l0_1) y = Sub(x, e)", stays},
      {"idle-view", "float[n, n] x, float[n] u", "e = Unsqueeze(u, l1) y = Sub(x, e)", stays},
      {"idle-view", "float[1, m] x, float[m] u", "e = Unsqueeze(u, l0) y = Add(x, e)", stays},
      {"idle-view", "float[n, 2, 2] x, float[4, 1] u", "t = Constant<value_ints = [1, 2, 2]>() e = Reshape(u, t) y = Add(x, e)", stays},
      {"repeated-row", two_columns, "s = Shape<end = 1>(x) e = Expand(i1, s) g = Gather(w, e) y = Add(x, g)", "Gather Add"},
      {"repeated-row", two_columns, "s = Shape<end = 1>(x) e = Expand(i2, s) g = Gather(w, e) y = Add(x, g)", stays},
      {"expand-into-matmul", "float[3, 2, m] x", "t = Constant<value_ints = [3, 1, 1]>() e = Expand(matrices, t) y = MatMul(e, x)",
       "MatMul"},
      {"expand-into-matmul", two_columns, "e = Expand(column, l2_2) y = MatMul(x, e)", stays},
      {"expand-chain", "float[n, 1, 1] x", "a = Expand(x, l1_3) t = Constant<value_ints = [2, 3]>() y = Expand(a, t)", "Expand"},
      {"expand-chain", "float[n, 1, 1] x", "a = Expand(x, l1_3) t = Constant<value_ints = [2, 1]>() y = Expand(a, t)", stays},
      {"neutral-fill", two_lists, "s = Shape(u) e = Expand(one, s) y = Mul(x, e)", "Shape Expand"},
      {"neutral-fill", two_lists, "s = Shape(u) e = Expand(one, s) y = Div(e, x)", stays},
      {"expand-later", two_lists, "s = Shape(u) e = Expand(x, s) y = Tanh(e)", "Shape Tanh Expand"},
      {"expand-later", "float[n] u", "s = Shape(u) e = Expand(i0, s) y = Div(i1, e)", stays},
  });
}

TEST_CASE("simplify-algebra") {
  constexpr const char* integer_lists = "int64[n] x, int64[n] u";
  check_rows<passes::SimplifyAlgebra>({
      {"neutral-operand", two_columns, "a = Mul(ones, x) b = Add(a, zero) c = Pow(b, one) y = Relu(c)", "Relu"},
      {"neutral-operand", "bool[n] x", "a = And(x, yes) y = Not(a)", "Not"},
      {"neutral-operand", list_x, "a = Add(x, zero) b = Exp(a) y = Reciprocal(b)", "Exp Reciprocal"},
      {"neutral-operand", list_x, "a = Add(x, zero) b = Neg(a) y = Div(one, b)", stays},
      {"neutral-operand", list_x, "a = Mul(x, ones) y = Relu(a)", stays},
      {"neutral-operand", list_x, "a = Add(x, tiny) b = Sub(zero, a) c = Mul(b, zero) y = Relu(c)", stays},
      {"same-operands", list_x, "a = Max(x, x) y = Neg(a)", "Neg"},
      {"same-operands", equal_lists, "a = Max(x, u) y = Neg(a)", stays},
      {"same-operands", list_x, "a = Sub(x, x) y = Neg(a)", stays},
      {"involution", list_x, "a = Neg(x) b = Neg(a) y = Relu(b)", "Relu"},
      {"involution", "int32[n] x", "a = Neg(x) b = BitwiseNot(a) y = Abs(b)", stays},
      {"involution", list_x, "a = Reciprocal(x) b = Reciprocal(a) y = Relu(b)", stays},
      {"idempotent", list_x, "a = Floor(x) y = Floor(a)", "Floor"},
      {"idempotent", list_x, "a = Floor(x) y = Abs(a)", stays},
      {"idempotent", list_x, "a = Tanh(x) y = Tanh(a)", stays},
      {"relu-clip", list_x, "a = Relu(x) y = Clip(a, zero, two)", "Clip"},
      {"relu-clip", list_x, "a = Clip<min = 1.0>(x) y = Relu(a)", "Clip", 9},
      {"relu-clip", list_x, "a = Relu(x) y = Clip(a, , two)", stays},
      {"decided-choice", list_x, "a = Where(yes, x, two) y = Relu(a)", "Relu"},
      {"decided-choice", list_x, "a = Where(yes, two, x) y = Relu(a)", stays},
      {"negated-choice", list_x, "c = Less(x, one) d = Not(c) y = Where(d, x, two)", "Less Where"},
      {"negated-choice", list_x, "c = Less(x, one) z = Not(c) y = Where(z, x, two)", stays},
      {"negated-comparison", integer_lists, "c = Less(x, u) y = Not(c)", "GreaterOrEqual"},
      {"negated-comparison", integer_lists, "c = Less(x, u) y = Not(c)", stays, 11},
      {"negated-comparison", equal_lists, "c = Less(x, u) y = Not(c)", stays},
      {"negated-operand", equal_lists, "a = Neg(x) y = Add(a, u)", "Sub"},
      {"negated-operand", equal_lists, "a = Neg(x) y = Sub(a, u)", stays},
      {"reciprocal-root", equal_lists, "a = Sqrt(x) b = Div(one, a) y = Mul(b, u)", "Sqrt Div"},
      {"reciprocal-root", list_x, "a = Sqrt(x) z = Reciprocal(a) y = Mul(z, x)", stays},
      {"reciprocal-root", list_x, "a = Reciprocal(x) y = Mul(a, x)", stays},
      {"integer-constants", integer_lists, "a = Add(x, huge) y = Add(i2, a)", "Add"},
      {"integer-constants", list_x, "a = Mul(x, large) y = Mul(a, tiny)", stays},
  });
}

TEST_CASE("fold-pads") {
  check_rows<passes::FoldPads>({
      {"pad-chain", list_x, "a = Pad(x, l1_0, two) y = Pad(a, l1_3, two, lm1)", "Pad"},
      {"pad-chain", list_x, "a = Pad<pads = [1, 0]>(x) y = Pad<pads = [2, 1]>(a)", "Pad", 9},
      {"pad-chain", list_x, "a = Pad(x, l1_0, two) y = Pad(a, l1_3)", stays},
      {"pad-chain", list_x, "a = Pad(x, lm1_1) y = Pad(a, l1_3)", stays},
      {"pad-into-conv", signal_x, "a = Pad(x, border) y = Conv<pads = [1, 0]>(a, kernel)", "Conv"},
      {"pad-into-conv", signal_x, "a = Pad(x, border, one) y = Conv(a, kernel)", stays},
      {"pad-into-conv", signal_x, "a = Pad(x, crop) y = Conv(a, kernel)", stays},
      {"pad-into-conv", signal_x, R"(a = Pad<mode = "edge">(x, border) y = Conv(a, kernel))", stays},
      {"pad-into-conv", signal_x, R"(a = Pad(x, border) y = Conv<auto_pad = "SAME_UPPER">(a, kernel))", stays},
      {"pad-into-pool", "float[n, 2, 5] x", "a = Pad(x, border) y = AveragePool<kernel_shape = [3]>(a)", "AveragePool"},
      {"pad-into-pool", "float[n, 2, 5] x", "a = Pad(x, border) y = AveragePool<kernel_shape = [3], pads = [1, 0]>(a)", stays},
      {"pad-into-pool", "float[n, 2, 5] x", "a = Pad(x, border) y = MaxPool<kernel_shape = [3]>(a)", stays},
  });
}

TEST_CASE("fold-into-weights") {
  check_rows<passes::FoldIntoWeights>({
      {"batch-norm", signal_x, "a = Conv(x, kernel) y = BatchNormalization(a, v, ones, v, positive)", "Conv"},
      {"batch-norm", signal_x, "a = ConvTranspose(x, kernel, v) y = BatchNormalization(a, v, ones, v, positive)", "ConvTranspose"},
      {"batch-norm", two_columns, "a = Gemm<transB = 1, alpha = 2.0, beta = 0.5>(x, w, v) y = BatchNormalization(a, v, ones, v, positive)",
       "Gemm"},
      {"batch-norm", signal_x, "b = Expand(one, l2) a = Conv(x, kernel, b) y = BatchNormalization(a, v, ones, v, positive)", "Conv"},
      {"batch-norm", signal_x, "z = Conv(x, kernel) y = BatchNormalization(z, v, ones, v, positive)", stays},
      {"batch-norm", signal_x, "a = Conv(x, kernel) y, b, c = BatchNormalization<training_mode = 1>(a, v, ones, v, positive)", stays},
      {"batch-norm", "float[n, 2, 2] x", "a = MatMul(x, w) y = BatchNormalization(a, v, ones, v, positive)", stays},
      {"channel-factor", signal_x, "a = ConvTranspose<group = 2>(x, depthwise, v) y = Div(a, column)", "ConvTranspose"},
      {"channel-factor", "float[n, m, 2] x", "a = MatMul(x, w) b = Add(positive, a) y = Mul(v, b)", "MatMul Add"},
      {"channel-factor", signal_x, "a = Conv(x, kernel) y = Mul(a, column) z = Conv(x, kernel)", "Conv Conv"},
      {"channel-factor", "float[n, 2, 3] x", "a = Conv(x, kernel) y = Mul(a, v)", stays},
      {"channel-factor", two_columns, "a = MatMul(x, w) y = Div(v, a)", stays},
      {"channel-factor", two_columns, "f = Constant<value = float[2] {0, 2}>() a = MatMul(x, w) y = Mul(a, f)", stays},
      {"channel-factor", two_columns, "a = MatMul(x, w) y = Mul(a, large)", stays},
      {"channel-offset", signal_x, "a = Conv(x, kernel, v) y = Sub(column, a)", "Conv"},
      {"channel-offset", signal_x, "a = InstanceNormalization(x, v, ones) y = Add(a, column)", stays},
      {"channel-factor", signal_x, "a = InstanceNormalization(x, v, ones) y = Mul(a, column)", "InstanceNormalization"},
      {"channel-offset", two_columns, "a = LayerNormalization(x, v) y = Sub(a, positive)", "LayerNormalization"},
      {"channel-offset", "float[2, 2] x", "a = Gemm(x, w) y = Add(a, column)", stays},
      {"factor-upstream", two_columns, "q = MatMul(x, w) t = Transpose(q) a = MatMul(x, t) y = Div(a, two)", "MatMul Transpose MatMul"},
      {"factor-upstream", two_columns, "q = MatMul(x, w) t = Tanh(q) y = Div(t, two)", stays},
      {"factor-downstream", signal_x, "a = Div(x, two) y = Conv<pads = [1, 1]>(a, kernel, v)", "Conv"},
      {"factor-downstream", signal_x, "a = Add(x, two) y = Conv<pads = [1, 1]>(a, kernel, v)", stays},
  });
}

TEST_CASE("fuse-matmul-add") {
  check_rows<passes::FuseMatMulAdd>({
      {"matmul-add", two_columns, "a = MatMul(x, w) y = Add(v, a)", "Gemm"},
      {"matmul-add", two_columns, "a = Gemm<beta = 0.0, alpha = 2.0>(x, w) y = Add(a, x)", "Gemm"},
      {"matmul-add", "float[n, 2] x, float[m, 2] u", "a = MatMul(x, w) y = Add(a, u)", stays},
      {"matmul-add", "int32[n, n] x", "a = MatMul(x, x) y = Add(a, x)", stays},
  });
}

TEST_CASE("unflatten-products") {
  check_rows<passes::UnflattenProducts>({
      {"flattened-product", "float[n, m, 2] x", "s = Shape(x) f = Reshape(x, lm1_2) a = Gemm(f, w, v) y = Reshape<allowzero = 1>(a, s)",
       "MatMul Add"},
      {"flattened-product", "float[n, m, 2] x",
       "s = Shape(x) f = Reshape(x, lm1_2) a = Gemm<alpha = 2.0>(f, w, v) y = Reshape<allowzero = 1>(a, s)", stays},
  });
}

TEST_CASE("remove-sequences") {
  check_rows<passes::RemoveSequences>({
      {"sequence-item", four_columns, "s = SplitToSequence<axis = 1>(x, i2) y = SequenceAt(s, i0) z = SequenceAt(s, im1)", "Split"},
      {"sequence-item", four_columns, "s = SplitToSequence<axis = 1, keepdims = 0>(x) y = SequenceAt(s, i2)", "Gather"},
      {"sequence-item", two_lists, R"(s = SequenceConstruct(x) t = SequenceInsert(s, u, i0) e = SequenceErase(t)
          a = SequenceAt(e, im1) y = Relu(a))", "Relu"},
      {"sequence-item", table_x, "s = SplitToSequence<axis = 1>(x, i2) y = SequenceAt(s, i0)", stays},
      {"sequence-concat", two_lists, "s = SequenceConstruct(x, u) y = ConcatFromSequence<axis = 0>(s)", "Concat"},
      {"sequence-concat", equal_lists, "s = SequenceConstruct(x, u, x) y = ConcatFromSequence<axis = 0, new_axis = 1>(s)", stays},
  });
}
// clang-format on
