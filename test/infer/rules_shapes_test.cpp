// The sizes that each operator gives, and what it requires of its inputs.
#include <doctest/doctest.h>

#include "infer/rule_cases.hpp"

namespace dimguard::test {
namespace {

// clang-format off
TEST_CASE("elementwise operators broadcast") {
  const RuleCase cases[] = {
    {"float[N, 1] a, float[M] b", "y = Mul(a, b)", "float[N, M]"},
    {"float[N] a, float[4] b", "y = Less(a, b)", "bool[4]", "N == 1 or N == 4"},
    {"float[N] a, float[0] b", "y = Sub(a, b)", "float[0]", "N <= 1"},
    {"bool[N, 1] c, float[M] a, float b", "y = Where(c, a, b)", "float[N, M]"},
    {"float[N] a, float[M] b", "y = Sum(a, b)", "float[N]", "N == M", 7},
    {"float[N] a, int32 b", "y = Pow(a, b)", "float[N]"},
    {"float[N, C] x, float[C] s", "y = PRelu(x, s)", "float[N, C]"},
    {"float[N, 1] x, float[3] s", "y = PRelu(x, s)", "float[N, 3]"},
    {"float[N] x, float[M] least", "y = Clip(x, least)", "float[N]", "M == 1"},
    {"float[N] x", "y, m = Dropout(x)", "float[N]; bool[N]"},
    {"float[N] x", "y, m = Dropout(x)", "float[N]; float[N]", "0 == 0", 7},
    {"float[N] x", "y = BitCast<to = 6>(x)", "int32[N]"},
    {"float[N] x", "y = IsNaN(x)", "bool[N]"},
    {"float[] x, float[N] b", "y = Add(x, b)", "float[...]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("Reshape copies at 0, infers at -1, and keeps the count") {
  const RuleCase cases[] = {
    {"float[B, S, 4] x", "y = Reshape(x, #{0, -1})", "float[B, 4 * S]", "B >= 1"},
    {"float[N] x", "y = Reshape(x, #{-1, 2})", "float[N // 2, 2]", "N % 2 == 0"},
    {"float[N, M] x", "y = Reshape(x, #{2, 2})", "float[2, 2]", "N * M == 4"},
    {"float[N, M] x", "y = Reshape(x, #{0, 2})", "float[N, 2]", "M == 2 or N == 0"},
    {"float[N, M] x", "s = Shape(x) t = Gather(s, #{1, 0}) y = Reshape<allowzero = 1>(x, t)", "float[M, N]"},
    {"float[N, M] x", "s = Shape(x) t = Gather(s, #{1, 0}) y = Reshape(x, t)", "float[M, N]", "(N == 0 and M == 0) or (N > 0 and M > 0)"},
    {"float[N] x, float[M] m", "s = Shape(m) y = Reshape(x, s)", "float[N]", "M == 0 or M == N"},
    {"float[6] x, float[M] m", "s = Shape(m) t = Sub(s, #{1}) u = Concat<axis = 0>(t, #{2}) y = Reshape(x, u)", "float[3, 2]", "M == 0 or M == 4"},
    {"float[N] x, int64[3] s", "y = Reshape(x, s)", "float[?, ?, ?]"},
    {"float[N, 2] x, int64[1] s", "y = Reshape(x, s)", "float[2 * N]"},
    {"float[N] x, int64[K] s", "y = Reshape(x, s)", "float[...]"},
    {"float[] x", "y = Reshape(x, #{0, 3, -1})", "float[?, 3, ?]"},
    {"float[N, M] x", "s = Squeeze(x) y = Reshape(s, #{-1})", "float[N * M]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("Slice clamps its bounds") {
  const RuleCase cases[] = {
    {"float[N] x", "y = Slice(x, #{0}, #{4})", "float[min(N, 4)]"},
    {"float[N] x", "y = Slice(x, #{-3}, #{9223372036854775807})", "float[min(N, 3)]"},
    {"float[N] x", "y = Slice(x, #{1}, #{-1})", "float[max(N - 2, 0)]"},
    {"float[N] x", "y = Slice(x, #{-4}, #{2})", "float[max(min(N, 2) - max(N - 4, 0), 0)]"},
    {"float[N] x", "y = Slice(x, #{1}, #{9223372036854775807}, #{0}, #{2})", "float[N // 2]"},
    {"float[N] x", "y = Slice(x, #{0}, #{9}, #{0}, #{9223372036854775807})", "float[min(N, 1)]"},
    {"float[N] x", "y = Slice(x, #{-1}, #{-9223372036854775808}, #{0}, #{-1})", "float[N]"},
    {"float[N] x", "y = Slice(x, #{-4}, #{-9223372036854775807}, #{0}, #{-1})", "float[min(N, max(N - 3, 1))]"},
    {"float[N] x", "y = Slice(x, #{3}, #{0}, #{0}, #{-2})", "float[min(N // 2, 2)]"},
    {"float[N] x", "y = Slice(x, #{-1}, #{9223372036854775807}, #{0}, #{-1})", "float[?]"},
    {"float[N] x, float[M] m", "s = Shape(m) e = Sub(s, #{2}) y = Slice(x, #{0}, e)", "float[select(M < 2, max(N + M - 2, 0), min(N, M - 2))]"},
    {"float[N] x, float[M] m", "s = Shape(m) y = Slice(x, #{0}, #{1000}, #{0}, s)", "float[(N + M - 1) // M]", "M >= 1"},
    {"float[N, M] x, int64[1] e", "y = Slice(x, #{0}, e, #{-1})", "float[N, ?]"},
    {"float[N, M] x, int64[1] a", "y = Slice(x, #{0}, #{1}, a)", "float[?, ?]"},
    {"float[N, M] x", "y = Slice<starts = [1], ends = [3], axes = [1]>(x)", "float[N, max(min(M, 3) - 1, 0)]", "0 == 0", 9},
  };
  check_rule_cases(cases);
}

TEST_CASE("axes are rearranged, joined and split") {
  const RuleCase cases[] = {
    {"float[N, M, 2] x", "y = Flatten<axis = -1>(x)", "float[N * M, 2]"},
    {"float[N, M] x", "y = Flatten<axis = 2>(x)", "float[N * M, 1]"},
    {"float[N, M] x", "y = Squeeze(x, #{-1})", "float[N]", "M == 1"},
    {"float[N, 1] x", "y = Squeeze(x)", "float[...]"},
    {"float[3, 1] x", "y = Squeeze(x)", "float[3]"},
    {"float[3, 1] x", "y = Squeeze(x, #{})", "float[...]"},
    {"float[N] x", "y = Unsqueeze<axes = [-1, 0]>(x)", "float[1, N, 1]", "0 == 0", 11},
    {"float[N, M, 2] x", "y = Transpose(x)", "float[2, M, N]"},
    {"float[] x", "y = Transpose<perm = [1, 0]>(x)", "float[?, ?]"},
    {"float[N] x, float[M] m", "s = Shape(m) t = Sub(s, #{1}) y = Expand(x, t)", "float[broadcast(N, M - 1)]", "M >= 1 and (N == 1 or M == 2 or N == M - 1)"},
    {"float[N, 2] x", "y = Tile(x, #{3, 0})", "float[3 * N, 0]"},
    {"float[N, C, H, 3] x", "y = DepthToSpace<blocksize = 2>(x)", "float[N, C // 4, 2 * H, 6]", "C % 4 == 0"},
    {"float[N, 1, H, 4] x", "y = SpaceToDepth<blocksize = 2>(x)", "float[N, 4, H // 2, 2]", "H % 2 == 0"},
    {"float[N, A] a, float[M, B] b", "y = Concat<axis = 0>(a, b)", "float[N + M, A]", "A == B"},
    {"float[0, 0] a, float[M, 2] b", "y = Concat<axis = 0>(a, b)", "float[M, 2]"},
    {"float[] a, float[M, 2] b", "y = Concat<axis = 0>(a, b)", "float[?, 2]"},
    {"float[N] x", "a, b = Split(x, #{1, 3})", "float[1]; float[3]", "N == 4"},
    {"float[N] x", "a, b = Split(x)", "float[N // 2]; float[N // 2]", "N % 2 == 0", 13},
    {"float[N] x", "a, b, c = Split<num_outputs = 3>(x)", "float[(N + 2) // 3]; float[(N + 2) // 3]; float[N - 2 * ((N + 2) // 3)]", "N != 1"},
    {"float[N, M] x", "y = Pad(x, #{1, -1, 2, -1})", "float[N + 3, M - 2]", "M >= 2"},
    {"float[N, M] x", "y = Pad<mode = \"edge\">(x, #{1, 1}, \"\", #{-1})", "float[N, M + 2]", "M >= 1 or N == 0"},
    {"float[N] x", "y = Pad<pads = [1, 2]>(x)", "float[N + 3]", "0 == 0", 7},
    {"float[N, M] x", "y = CenterCropPad<axes = [-1]>(x, #{5})", "float[N, 5]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("known indices must be in range") {
  const RuleCase cases[] = {
    {"float[N, M] x", "y = Gather<axis = 1>(x, #{1, -4})", "float[N, 2]", "M >= 4"},
    {"float[N, 2] x, int64[K] i", "y = Gather(x, i)", "float[K, 2]", "N >= 1 or K == 0"},
    {"float[N] x, float[M] m", "s = Size(m) y = Gather(x, s)", "float[]", "M < N"},
    {"float[3, M] x, int64[2, K] i", "y = GatherElements(x, i)", "float[2, K]", "K <= M"},
    {"float[N, 3, M] x, int64[B, 5, 1] i", "y = GatherND<batch_dims = 1>(x, i)", "float[B, 5, M]"},
    {"float[N, M] x", "y = GatherND(x, #{1})", "float[M]", "N >= 2 or M == 0"},
    {"float[2, 2] x, int64[K] i", "y = GatherND(x, i)", "float[...]", "K == 1 or K == 2"},
    {"float[3, M] x, int64[K, 1] i, float[A, B] u", "y = ScatterND(x, i, u)", "float[3, M]", "A == K and B == M"},
    {"float[3] x, int64[K] i, float[A] u", "y = Scatter(x, i, u)", "float[3]", "A == K", 9},
    {"float[B, S, 2] c, float[B, T, 2] u", "y = TensorScatter(c, u)", "float[B, S, 2]", "T <= S"},
    {"float[T, B] x, int64[K] n", "y = ReverseSequence(x, n)", "float[T, B]", "K == B"},
    {"float[N, M] x", "y = Trilu(x, #1)", "float[N, M]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("generators take their sizes from arguments") {
  const RuleCase cases[] = {
    {"float[N] x", "n = Size(x) y = Range(#2, n, #3)", "int64[N // 3]"},
    {"float[N] x", "n = Size(x) y = Range(n, #0, #-2)", "int64[(N + 1) // 2]"},
    {"float[N] x", "n = Size(x) y = Range(#0, #6, n)", "int64[(N + 5) // N]", "N >= 1"},
    {"float[N] x", "n = Size(x) f = Cast<to = 1>(n) y = Range(#f0, f, #f0.5)", "float[2 * N]"},
    {"", "y = Range(#f1, #f5, #f1.5)", "float[3]"},
    {"float a", "y = Range(#f0, a, #f1)", "float[?]"},
    {"float[N] x", "s = Shape(x) t = Sub(s, #{2}) y = ConstantOfShape(t)", "float[N - 2]", "N >= 2"},
    {"int64[N] i", "y = OneHot<axis = 0>(i, #f3.5, #f{0, 1})", "float[3, N]"},
    {"float[N, M] x", "y = EyeLike<dtype = 7>(x)", "int64[N, M]"},
    {"float[N, M] x", "y = Multinomial<sample_size = 4>(x)", "int32[N, 4]"},
    {"", "y = RandomNormal<shape = [2, 0], dtype = 11>()", "double[2, 0]"},
    {"", "y = Constant<value_strings = [\"a\", \"b\"]>()", "string[2]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("reductions and products") {
  const RuleCase cases[] = {
    {"float[N, M] x", "y = ReduceSum(x, #{-2})", "float[1, M]"},
    {"float[N, M] x", "y = ReduceMax<keepdims = 0>(x, #{})", "float[]"},
    {"float[N, M] x", "y = ReduceL2<noop_with_empty_axes = 1>(x)", "float[N, M]"},
    {"float[N, M] x", "y = ReduceMean<axes = [1], keepdims = 0>(x)", "float[N]", "0 == 0", 13},
    {"float[N, 1] x, int64[1] a", "y = ReduceSum(x, a)", "float[?, 1]"},
    {"float[N, M] x", "y = ArgMax<keepdims = 0>(x)", "int64[M]", "N >= 1 or M == 0"},
    {"float[N, C, 3] x, int64[M, 3] t", "l, p = SoftmaxCrossEntropyLoss<reduction = \"none\">(x, t)", "float[N, 3]; float[N, C, 3]", "M == N"},
    {"float[B, 1, N, K] a, float[3, M, 2] b", "y = MatMul(a, b)", "float[B, 3, N, 2]", "K == M"},
    {"float[K] a, float[B, M, 2] b", "y = MatMul(a, b)", "float[B, 2]", "K == M"},
    {"float[K] a, float[K] b", "y = MatMul(a, b)", "float[]"},
    {"float[K, N] a, float[3, M] b, float[C, 1] c", "y = Gemm<transA = 1, transB = 1>(a, b, c)", "float[N, 3]", "K == M and (C == N or C == 1)"},
    {"float[B, N, K] a, float[K, 3] b", "y = Einsum<equation = \"...ij, jk -> k...i\">(a, b)", "float[3, B, N]"},
    {"float[N, K] a, float[K, 3] b", "y = Einsum<equation = \"zj,jA\">(a, b)", "float[3, N]"},
    {"float[N, M] a", "y = Einsum<equation = \"ii->i\">(a)", "float[N]", "N == M"},
    {"float[B, N, M] a", "y = Det(a)", "float[B]", "N == M"},
  };
  check_rule_cases(cases);
}

TEST_CASE("windows slide as the spec says, and stay open where runtimes differ from it") {
  const RuleCase cases[] = {
    {"float[N, C, L] x, float[6, 2, 3] w", "y = Conv<group = 2, strides = [2], dilations = [2], pads = [1, 0]>(x, w)", "float[N, 6, L // 2 - 1]", "C == 4 and L >= 4"},
    {"float[N, 1, L] x, float[2, 1, 3] w", "y = Conv<strides = [2], auto_pad = \"SAME_LOWER\">(x, w)", "float[N, 2, (L + 1) // 2]"},
    {"float[] x, float[2, 1, 3] w", "y = Conv(x, w)", "float[?, 2, ?]"},
    {"float[N, 2, L] x, float[2, 3, 3] w", "y = ConvTranspose<group = 2, strides = [2], pads = [1, 1], output_padding = [1]>(x, w)", "float[N, 6, 2 * L]"},
    {"float[N, 1, L] x, float[1, 1, 3] w", "y = ConvTranspose<output_shape = [9]>(x, w)", "float[N, 1, 9]"},
    {"float[N, 1, L] x, float[1, 1, 1] w", "y = ConvTranspose<strides = [2], auto_pad = \"SAME_UPPER\">(x, w)", "float[N, 1, ?]"},
    {"float[N, C, L] x", "y, i = MaxPool<kernel_shape = [2], strides = [2]>(x)", "float[N, C, L // 2]; int64[N, C, L // 2]"},
    {"float[N, C, L] x", "y = AveragePool<kernel_shape = [3], strides = [2], ceil_mode = 1>(x)", "float[N, C, L // 2]"},
    {"float[N, C, L] x", "y = MaxPool<kernel_shape = [1], strides = [2], ceil_mode = 1>(x)", "float[N, C, (L + 1) // 2]"},
    {"float[N, C, L] x", "y = LpPool<kernel_shape = [4]>(x)", "float[N, C, L - 3]", "L >= 3"},
    {"float[N, C, L] x", "y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1, auto_pad = \"VALID\">(x)", "float[N, C, ?]"},
    {"float[N, C, L] x", "y = GlobalMaxPool(x)", "float[N, C, 1]"},
    {"float[N, 1, L] x, int64[N, 1, L] i", "y = MaxUnpool<kernel_shape = [2], strides = [2]>(x, i)", "float[N, 1, 2 * L]"},
    {"float[N, C, L] x", "y = Col2Im(x, #{2, 3}, #{1, 2})", "float[N, C // 2, 2, 3]", "C % 2 == 0 and L == 4"},
    {"float[N, 1, 3, 3] x, float[1, 1, 2, 2] w, float[N, 8, H, 2] o", "y = DeformConv(x, w, o)", "float[N, 1, 2, 2]", "H == 2"},
    {"float[B, 4, L] x, float[4, 1, K] w", "y, s = CausalConvWithState(x, w)", "float[B, 4, L]; float[B, 4, K - 1]", "K >= 1"},
  };
  check_rule_cases(cases);
}

TEST_CASE("resampling") {
  const RuleCase cases[] = {
    {"float[N, L] x", "y = Resize(x, \"\", #f{2, 0.5})", "float[2 * N, L // 2]"},
    {"float[L] x", "y = Resize(x, \"\", #f{0.7})", "float[7 * L // 10]"},
    {"float[10] x", "y = Resize(x, \"\", #f{0.7})", "float[7]"},
    {"float[N, L] x", "s = Concat<axis = 0>(#f{1}, #f{1.5}) y = Resize(x, s)", "float[N, 3 * L // 2]", "0 == 0", 10},
    {"float[N, L] x", "y = Upsample<scales = [1.0, 3.0]>(x)", "float[N, 3 * L]", "0 == 0", 7},
    {"float[N, L] x", "y = Resize<axes = [1]>(x, \"\", \"\", #{5})", "float[N, 5]", "L >= 1"},
    {"float[2, 4] x", "y = Resize<keep_aspect_ratio_policy = \"not_larger\">(x, \"\", \"\", #{3, 8})", "float[3, 6]"},
    {"float[N, L] x, float[2] s", "y = Resize(x, \"\", s)", "float[?, ?]"},
    {"float[N, L] x", "y = Resize<coordinate_transformation_mode = \"tf_crop_and_resize\">(x, #f{0, 0, 1, 0.5}, #f{2, 2})", "float[2 * N, ?]"},
    {"float[N, 3, 5, 5] x, float[M, H, 7, K] g", "y = GridSample(x, g)", "float[N, 3, H, 7]", "M == N and K == 2"},
    {"float[N, 2, 3] t", "y = AffineGrid(t, #{2, 3, 5, 6})", "float[2, 5, 6, 2]", "N == 2"},
    {"float[1, C, 9, 9] x, float[R, 4] r, int64[K] b", "y = RoiAlign<output_height = 2>(x, r, b)", "float[R, C, 2, 1]", "K == R"},
    {"float[1, C, 9, 9] x, float[R, 5] r", "y = MaxRoiPool<pooled_shape = [2, 3]>(x, r)", "float[R, C, 2, 3]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("normalization and quantization") {
  const RuleCase cases[] = {
    {"float[N, C] x, float[2] p", "y, m, v = BatchNormalization<training_mode = 1>(x, p, p, p, p)", "float[N, 2]; float[2]; float[2]", "C == 2"},
    {"float[N, 2, 3] x, float[2, 3] p", "y = BatchNormalization<spatial = 0>(x, p, p, p, p)", "float[N, 2, 3]", "0 == 0", 7},
    {"float[N, C, 3] x, float[K] p", "y = GroupNormalization<num_groups = 2>(x, p, p)", "float[N, C, 3]", "C % 2 == 0 and K == C"},
    {"float[N, C, 3] x, float[4] p", "y = InstanceNormalization(x, p, p)", "float[N, 4, 3]", "C == 4"},
    {"float16[N, D] x, float16[4] s", "y, m, r = LayerNormalization(x, s)", "float16[N, 4]; float[N, 1]; float[N, 1]", "D == 4"},
    {"float[N, D] x, float[C] s, int8[C] z", "y = QuantizeLinear(x, s, z)", "int8[N, D]", "C == D or C == 1"},
    {"float[N] x", "y = QuantizeLinear(x, #f1)", "uint8[N]"},
    {"int4[N, D] x, float16[N, 2] s", "y = DequantizeLinear<block_size = 2>(x, s)", "float16[N, D]", "D == 3 or D == 4"},
    {"float[N] x", "y, s, z = DynamicQuantizeLinear(x)", "uint8[N]; float[]; uint8[]"},
    {"uint8[N, K] a, int8[4, 2] b", "y = MatMulInteger(a, b)", "int32[N, 2]", "K == 4"},
    {"uint8[N, 1, L] x, uint8[2, 1, 2] w, uint8 z, float s", "y = QLinearConv(x, s, z, w, s, z, s, z)", "uint8[N, 2, L - 1]", "L >= 2"},
  };
  check_rule_cases(cases);
}

TEST_CASE("attention, recurrence and signals") {
  const RuleCase cases[] = {
    {"float[B, S, 16] q, float[B, T, 8] k, float[B, T, 6] v, float[B, 2, P, 4] pk, float[B, 2, P, 3] pv",
     "y, a, b, c = Attention<q_num_heads = 4, kv_num_heads = 2>(q, k, v, \"\", pk, pv)",
     "float[B, S, 12]; float[B, 2, P + T, 4]; float[B, 2, P + T, 3]; float[B, 4, S, P + T]"},
    {"float[1, 2, S, 4] q, float[1, 2, T, 4] k, bool[S, M] m", "y = Attention(q, k, k, m)", "float[1, 2, S, 4]", "M <= T or M == 1"},
    {"float[B, T, 8] q, float[B, T, 4] k, float[B, T, 3] v", "y, s = LinearAttention<q_num_heads = 2, kv_num_heads = 1>(q, k, v)", "float[B, T, 6]; float[B, 1, 4, 3]"},
    {"float[B, 2, S, D] x, float[9, 2] c, int64[B, S] p", "y = RotaryEmbedding(x, c, c, p)", "float[B, 2, S, 4]", "D == 4"},
    {"float[T, B, D] x, float[2, 12, 4] w, float[2, 12, 3] r", "y, h, c = LSTM<direction = \"bidirectional\">(x, w, r)", "float[T, 2, B, 3]; float[2, B, 3]; float[2, B, 3]", "D == 4"},
    {"float[B, T, 4] x, float[1, 9, 4] w, float[1, 9, 3] r", "y, h = GRU<hidden_size = 3, layout = 1>(x, w, r)", "float[B, T, 1, 3]; float[B, 1, 3]"},
    {"float[B, N, 1] x", "y = DFT<onesided = 1>(x)", "float[B, N // 2 + 1, 2]"},
    {"float[B, N, 2] x", "y = DFT<onesided = 1, inverse = 1>(x)", "float[B, 2 * N - 2, 1]", "N >= 1"},
    {"float[B, N, 1] x", "y = STFT(x, #2, \"\", #4)", "float[B, N // 2 - 1, 3, 2]", "N >= 4"},
    {"float[N] x", "n = Size(x) y = HannWindow<output_datatype = 11>(n)", "double[N]"},
    {"", "y = MelWeightMatrix(#8, #16, #8000, #f0, #f4000)", "float[9, 8]"},
    {"string[N, C] x", "y = TfIdfVectorizer<mode = \"TF\", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0, ngram_counts = [0], ngram_indexes = [4, 1]>(x)", "float[N, 5]"},
  };
  check_rule_cases(cases);
}

TEST_CASE("invalid nodes are refused with the reason") {
  const RuleCase cases[] = {
    {"float[2] a, float[3] b", "y = Add(a, b)", "sizes 2 and 3 do not broadcast"},
    {"float[2] a, int64[2] b", "y = Add(a, b)", "one element type"},
    {"float[2] a", "y = Where(a, a, a)", "must be bool"},
    {"float[2, 3] a", "y = MatMul(a, a)", "must be equal"},
    {"float[N] x", "y = Reshape(x, #{-1, -1})", "-1 more than once"},
    {"float[N] x", "y = Reshape(x, #{1, 0})", "copies axis 1"},
    {"float[N] x", "y = Reshape<allowzero = 1>(x, #{0, -1})", "-1 beside a size 0"},
    {"float[6] x", "y = Reshape(x, #{4})", "do not fit"},
    {"float[N] x", "y = Slice(x, #{0}, #{1}, #{0}, #{0})", "a step is 0"},
    {"float[N] x", "y = Slice(x, #{0}, #{1, 2})", "differ in length"},
    {"float[2] x", "y = Squeeze(x, #{0})", "is not 1"},
    {"float[N] x", "y = Unsqueeze(x, #{0, -3})", "named twice"},
    {"float[N] x", "y = Softmax<axis = 1>(x)", "axis 1 is out of range for rank 1"},
    {"float[3] x", "y = Gather(x, #-4)", "out of range for size 3"},
    {"float[N, M] x", "y = Transpose<perm = [0]>(x)", "must have rank 1"},
    {"float[N, M] x", "y = Transpose<perm = [-1, 0]>(x)", "perm has a negative axis"},
    {"float[N] x", "a, b = Split(x, #{1})", "1 lengths for 2 outputs"},
    {"float[N, 1, L] x", "y = MaxPool<kernel_shape = [2], strides = [0]>(x)", "strides has the entry 0"},
    {"float[N] x", "y = Einsum<equation = \"i->j\">(x)", "label j"},
    {"float[N] x", "y = Einsum<equation = \"i.->i\">(x)", "malformed"},
    {"float[N] x", "y = Resize(x, \"\", #f{0})", "not positive"},
  };
  check_invalid_cases(cases);
}

TEST_CASE("formulas read as a person would write them") {
  const RuleCase cases[] = {
    {"float[B, S, 32] x", "s = Shape<end = 2>(x) t = Concat<axis = 0>(s, #{-1, 8}) y = Reshape(x, t)", "float[B, S, 4, 8]"},
    {"float[N] x", "y = Slice(x, #{-1}, #{-9223372036854775807}, #{0}, #{-1})", "float[N]"},
    {"float[N] x", "y = Slice(x, #{-3}, #{9223372036854775807})", "float[min(N, 3)]"},
    {"float[N, C, L] x", "y = MaxPool<kernel_shape = [2], strides = [2]>(x)", "float[N, C, L // 2]"},
  };
  for (const RuleCase& each : cases) CHECK(printed_type(each) == each.outputs);
}
// clang-format on

}  // namespace
}  // namespace dimguard::test
