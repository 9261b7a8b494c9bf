// Single operators on values worked out from the specification, and the same nodes on damaged inputs.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/onnx/impl/model_file.hpp"

namespace kernels_test {
namespace dg = dimguard;
using dg::detail::concat;

struct Case {
  int opset;
  const char* inputs;  ///< initializers
  const char* nodes;   ///< which compute y
  /// The initializer `e` that y must equal, or else a part of the error's message.
  const char* expected;
};

// clang-format off
const Case values[] = {
    // Integers wrap, truncate and never trap.
    {18, "int64[3] a = {-9223372036854775808, -7, 7}, int64[3] b = {-1, 2, -2}", "y = Div(a, b)", "int64[3] e = {-9223372036854775808, -3, -3}"},
    {18, "int64[3] a = {-9223372036854775808, -7, 7}, int64[3] b = {-1, 2, -2}", "y = Mod(a, b)", "int64[3] e = {0, 1, -1}"},
    {18, "int32[2] a = {-7, 7}, int32[2] b = {2, -2}", "y = Mod<fmod = 1>(a, b)", "int32[2] e = {-1, 1}"},
    {18, "int8[2] a = {127, -128}, int8 b = {1}", "y = Add(a, b)", "int8[2] e = {-128, -127}"},
    {18, "uint64[2] a = {18446744073709551615, 1}, uint64 b = {2}", "y = Greater(a, b)", "bool[2] e = {1, 0}"},
    {18, "uint64[2] a = {18446744073709551615, 1}", "y = ArgMax(a)", "int64[1] e = {0}"},
    {18, "int64[1] a = {3}, int64[1] b = {39}", "y = Pow(a, b)", "int64[1] e = {4052555153018976267}"},
    {18, "int64[2] a = {-9007199254740993, 0}", "y = Abs(a)", "int64[2] e = {9007199254740993, 0}"},
    {18, "uint8[2] a = {129, 1}, uint8[2] b = {1, 200}", "y = BitShift<direction = \"LEFT\">(a, b)", "uint8[2] e = {2, 0}"},
    {18, "uint64[1] a = {1}", "y = BitwiseNot(a)", "uint64[1] e = {18446744073709551614}"},
    {18, "int64 a = {-9223372036854775807}, int64 b = {9223372036854775807}", "y = Range(a, b, b)", "int64[2] e = {-9223372036854775807, 0}"},
    {18, "int32[1, 2] a = {1, 2}, int32[2] b = {3, 4}", "y = MatMul(a, b)", "int32[1] e = {11}"},
    // The vectorized functions keep their limits and NaN.
    {18, "float[5] a = {-inf, -200, 1, 100, nan}", "y = Exp(a)", "float[5] e = {0, 0, 2.7182818, inf, nan}"},
    {18, "float[4] a = {-inf, 0.5, 30, nan}", "y = Erf(a)", "float[4] e = {-1, 0.5204999, 1, nan}"},
    {18, "float[4] a = {-inf, 0.5, 30, nan}", "y = Tanh(a)", "float[4] e = {-1, 0.46211716, 1, nan}"},
    {18, "float[3] a = {-1000, 0, 1000}", "y = Sigmoid(a)", "float[3] e = {0, 0.5, 1}"},
    {20, "float[3] a = {-100000, 1, 100000}", "y = Gelu(a)", "float[3] e = {0, 0.8413447, 100000}"},
    {18, "float[3] a = {nan, 1, 3}, float[3] b = {1, nan, 2}", "y = Max(a, b)", "float[3] e = {nan, nan, 3}"},
    {18, "float[3] a = {-inf, 1000, 1000}", "y = Softmax(a)", "float[3] e = {0, 0.5, 0.5}"},
    {18, "double[2] a = {1000, 1000}", "y = ReduceLogSumExp<keepdims = 0>(a)", "double e = {1000.69314718}"},
    // Narrow types are rounded after each operator, and moved as they are.
    {18, "float[2] a = {2048, 1}", "h = Cast<to = 10>(a) s = ReduceSum(h) y = Cast<to = 1>(s)", "float[1] e = {2048}"},
    {21, "int8[2, 3] a = {1, -2, 3, -4, 5, -6}", "n = Cast<to = 22>(a) t = Transpose(n) y = Cast<to = 3>(t)", "int8[3, 2] e = {1, -4, -2, 5, 3, -6}"},
    {18, "string[2] a = {\"x\", \"yz\"}, int64[1] n = {2}", "y = Tile(a, n)", "string[4] e = {\"x\", \"yz\", \"x\", \"yz\"}"},
    {18, "string[2] a = {\"+1e2\", \"-INF\"}", "y = Cast<to = 1>(a)", "float[2] e = {100, -inf}"},
    {21, "float[4] a = {0.5, 1.5, -100, 100}, float[2] s = {1, 2}", "q = QuantizeLinear<axis = 0, block_size = 2, output_dtype = 22>(a, s) y = Cast<to = 3>(q)", "int8[4] e = {0, 2, -8, 7}"},
    {18, "uint8[2, 1] a = {3, 5}, uint8[1, 2] b = {2, 4}, uint8[2] p = {1, 2}, uint8[2] q = {1, 0}", "y = MatMulInteger(a, b, p, q)", "int32[2, 2] e = {2, 8, 3, 12}"},
    {28, "float[2] a = {0, 1}, float[2] b = {5, 2}", "y = SwiGLU<alpha = 2.0>(a, b)", "float[2] e = {0, 1.7615942}"},
    // With equal scores, attention gives the mean of the values that a query sees.
    {25, "float[1, 1, 4, 1] q = {0, 0, 0, 0}, float[1, 1, 4, 1] v = {3, 9, 30, 90}", "y = Attention<left_window_size = 1, right_window_size = 1>(q, q, v)", "float[1, 1, 4, 1] e = {6, 14, 43, 60}"},
    {25, "float[1, 1, 4, 1] q = {0, 0, 0, 0}, float[1, 1, 4, 1] v = {3, 9, 30, 90}", "y = Attention<is_causal = 1, left_window_size = 1, right_window_size = 1>(q, q, v)", "float[1, 1, 4, 1] e = {3, 6, 19.5, 60}"},
    {24, "float[2, 1, 2, 1] q = {0, 0, 0, 0}, float[2, 1, 3, 1] v = {3, 9, 30, 3, 9, 30}, int64[2] n = {3, 1}", "y = Attention<is_causal = 1>(q, v, v, , , , n)", "float[2, 1, 2, 1] e = {6, 14, 0, 3}"},
    {23, "float[1, 1, 2, 1] q = {0, 0}, float[1, 1, 2, 1] v = {3, 9}, bool[2, 2] m = {0, 0, 1, 1}", "y = Attention(q, q, v, m)", "float[1, 1, 2, 1] e = {0, 6}"},
    // Old forms.
    {11, "float[1, 2, 2] a = {0, 0, 0, 0}", "y = Softmax(a)", "float[1, 2, 2] e = {0.25, 0.25, 0.25, 0.25}"},
    {13, "float[1, 2, 2] a = {0, 0, 0, 0}", "y = Softmax<axis = 1>(a)", "float[1, 2, 2] e = {0.5, 0.5, 0.5, 0.5}"},
    {9, "float[4] a = {1, 2, 3, 4}", "y = Slice<starts = [1], ends = [-1]>(a)", "float[2] e = {2, 3}"},
    {9, "float[3] a = {1, 2, 3}", "y = Pad<pads = [1, -1], value = 9.0>(a)", "float[3] e = {9, 1, 2}"},
    {9, "float[3] a = {1, 2, 3}", "y = Clip<max = 2.0>(a)", "float[3] e = {1, 2, 2}"},
    {13, "float[2] a = {-inf, inf}, float b = {0}", "y = Clip(a, b)", "float[2] e = {0, 3.4028235e38}"},
    {9, "float[3] a = {1, 3, 3}", "v, y = TopK<k = 2>(a)", "int64[2] e = {1, 2}"},
    {7, "float[2] a = {1, 2}", "y = Upsample<scales = [2.0]>(a)", "float[4] e = {1, 1, 2, 2}"},
    {11, "float[3] a = {1, 2, 3}", "v, y = Split<split = [1, 2]>(a)", "float[2] e = {2, 3}"},
    {17, "float[2, 2] a = {1, 2, 3, 4}", "y = ReduceMean<axes = [0], keepdims = 0>(a)", "float[2] e = {2, 3}"},
    {18, "float[1, 2, 1] a = {1, 3}, float[1] s = {2}, float[1] b = {1}", "y = GroupNormalization<num_groups = 1, epsilon = 0.0>(a, s, b)", "float[1, 2, 1] e = {-1, 3}"},
    {8, "int64[2] n = {2, 1}, float[2, 1] s = {0, 10}, float[2, 2, 1] a = {1, 2, 3, 4}", "t, y = Scan<num_scan_inputs = 1, body = b (float[1] p, float[1] q) => (float[1] r, float[1] o) { r = Add(p, q) o = Identity(r) }>(n, s, a)", "float[2, 2, 1] e = {1, 3, 13, 0}"},
    // Empty tensors.
    {18, "float[2, 0] a = {}, float[0, 1] b = {}", "y = MatMul(a, b)", "float[2, 1] e = {0, 0}"},
    {18, "float[0] a = {}, float[2, 1] b = {1, 2}", "y = Add(a, b)", "float[2, 0] e = {}"},
    {18, "int8[0] a = {}", "y = ReduceMax(a)", "int8[1] e = {-128}"},
    {18, "float[0] a = {}, int64[2] p = {1, 1}, float v = {7}", "y = Pad(a, p, v)", "float[2] e = {7, 7}"},
    {18, "float[1, 0, 2] a = {}, float[1, 0, 1] w = {}, float[1] b = {5}", "y = Conv(a, w, b)", "float[1, 1, 2] e = {5, 5}"},
    {18, "float[1000000000000, 0] a = {}", "s = Softmax(a) y = Concat<axis = 1>(s, a)", "float[1000000000000, 0] e = {}"},
    {18, "int64 n = {0}, bool t = {1}, float[2] a = {1, 2}", "y = Loop<body = b (int64 i, bool c) => (bool d, float[2] o) { d = Identity(c) o = Neg(a) }>(n, t)", "float[0, 2] e = {}"},
    // Moving and indexing.
    {18, "float[3] a = {1, 2, 3}, int64[1] s = {9223372036854775807}, int64[1] n = {-9223372036854775808}, int64[1] x = {0}", "y = Slice(a, s, n, x, n)", "float[1] e = {3}"},
    {19, "float[3] a = {1, 2, 3}, int64[2] p = {4, 0}", "y = Pad<mode = \"reflect\">(a, p)", "float[7] e = {1, 2, 3, 2, 1, 2, 3}"},
    {18, "float[2, 3] a = {1, 2, 3, 4, 5, 6}, int64[2] s = {-1, 0}", "y = Reshape(a, s)", "float[2, 3] e = {1, 2, 3, 4, 5, 6}"},
    {18, "float[2] a = {1, 2}, int64[3] i = {0, -1, 0}, float[3] u = {10, 20, 30}", "y = ScatterElements<reduction = \"add\">(a, i, u)", "float[2] e = {41, 22}"},
    {18, "float[2, 2] a = {1, 2, 3, 4}, int64[2, 1] i = {1, 0}", "y = GatherND<batch_dims = 1>(a, i)", "float[2] e = {2, 3}"},
    {18, "float[2, 2] a = {1, 2, 3, 4}, int64[1, 1] i = {1}, float[1, 2] u = {7, 8}", "y = ScatterND(a, i, u)", "float[2, 2] e = {1, 2, 7, 8}"},
    {18, "bool[2, 1] c = {1, 0}, float[2] a = {1, 2}, float b = {9}", "y = Where(c, a, b)", "float[2, 2] e = {1, 2, 9, 9}"},
    {18, "float[4] a = {2, 1, 2, 0}", "v, i, y = Unique<sorted = 0>(a)", "int64[4] e = {0, 1, 0, 2}"},
    {18, "int64[2] i = {-1, 5}, int64 n = {2}, float[2] v = {0, 1}", "y = OneHot(i, n, v)", "float[2, 2] e = {0, 1, 0, 0}"},
    {18, "float[2, 2] a = {1, 2, 3, 4}, int64 k = {0}", "y = Trilu<upper = 0>(a, k)", "float[2, 2] e = {1, 0, 3, 4}"},
    {18, "float[2, 2] a = {1, 2, 3, 4}, int64[2] n = {2, 1}", "y = ReverseSequence(a, n)", "float[2, 2] e = {3, 2, 1, 4}"},
    {18, "float[1, 1, 2, 2] a = {1, 2, 3, 4}", "y = SpaceToDepth<blocksize = 2>(a)", "float[1, 4, 1, 1] e = {1, 2, 3, 4}"},
    {24, "float[1, 3] a = {1, 2, 3}, float[1, 2] u = {8, 9}, int64[1] i = {2}", "y = TensorScatter<axis = 1, mode = \"circular\">(a, u, i)", "float[1, 3] e = {9, 2, 8}"},
    {18, "float[3] a = {1, 2, 3}, int64 n = {2}, int64 i = {0}", "s = SplitToSequence(a, n) t = SequenceInsert(s, a) u = SequenceErase(t, i) y = ConcatFromSequence<axis = 0>(u)", "float[4] e = {3, 1, 2, 3}"},
    // Windows, products and the rest.
    {18, "float[1, 2, 3] a = {1, 2, 3, 4, 5, 6}, float[2, 1, 2] w = {1, 10, 1, -1}", "y = Conv<group = 2, pads = [1, 0], strides = [2], dilations = [1]>(a, w)", "float[1, 2, 2] e = {10, 32, -4, -1}"},
    {18, "float[1, 1, 2] a = {1, 2}, float[1, 1, 3] w = {1, 10, 100}", "y = ConvTranspose<strides = [2]>(a, w)", "float[1, 1, 5] e = {1, 10, 102, 20, 200}"},
    {19, "float[1, 1, 4] a = {1, 2, 3, 4}", "y = AveragePool<kernel_shape = [3], strides = [2], ceil_mode = 1, count_include_pad = 1>(a)", "float[1, 1, 2] e = {2, 3.5}"},
    {18, "float[1, 1, 3] a = {1, 3, 2}", "v, y = MaxPool<kernel_shape = [2], pads = [0, 1]>(a)", "int64[1, 1, 3] e = {1, 1, 2}"},
    {18, "float[1, 1, 1] a = {5}, int64[1, 1, 1] i = {1}", "y = MaxUnpool<kernel_shape = [2]>(a, i)", "float[1, 1, 2] e = {0, 5}"},
    {18, "float[1, 2, 2] a = {1, 2, 3, 4}, int64[1] i = {3}, int64[1] b = {2}", "y = Col2Im(a, i, b)", "float[1, 1, 3] e = {1, 5, 4}"},
    {18, "float[2] a = {0, 4}, float[1] s = {2}", "y = Resize<mode = \"linear\">(a, , s)", "float[4] e = {0, 1, 3, 4}"},
    {18, "float[5] a = {0, 1, 2, 3, 4}, float[1] s = {0.6}", "y = Resize<nearest_mode = \"floor\">(a, , s)", "float[3] e = {0, 2, 3}"},
    {20, "float[1, 1, 2] a = {2, 4}, float[1, 2, 1] p = {0, 1}", "y = GridSample(a, p)", "float[1, 1, 2] e = {3, 2}"},
    {18, "float[1, 1, 2, 2] a = {1, 2, 3, 4}, float[1, 4] r = {0, 0, 2, 2}, int64[1] b = {0}", "y = RoiAlign<output_width = 1, sampling_ratio = 2>(a, r, b)", "float[1, 1, 1, 1] e = {2.5}"},
    {18, "float[1, 1, 2, 2] a = {1, 2, 3, 4}, float[1, 5] r = {0, 0, 0, 1, 0}", "y = MaxRoiPool<pooled_shape = [1, 1]>(a, r)", "float[1, 1, 1, 1] e = {2}"},
    {19, "float[1, 1, 2] a = {2, 4}, float[1, 1, 1] w = {1}, float[1, 1, 2] o = {0.5, 0.5}", "y = DeformConv(a, w, o)", "float[1, 1, 2] e = {3, 2}"},
    {18, "float[2, 2] a = {1, 2, 3, 4}, float[2] b = {1, 10}", "y = Einsum<equation = \"ii,i\">(a, b)", "float e = {41}"},
    {18, "float[1, 2] a = {1, 2}, float[1, 2] b = {3, 4}, float[1] c = {1}", "y = Gemm<transB = 1, alpha = 2.0, beta = 3.0>(a, b, c)", "float[1, 1] e = {25}"},
    {18, "float[2, 2] a = {0, 2, 3, 4}", "y = Det(a)", "float e = {-6}"},
    {18, "float[2] a = {-1, 2}", "y = ReduceL1<noop_with_empty_axes = 1>(a)", "float[2] e = {1, 2}"},
    {18, "float[2] a = {1, 3}, float[2] s = {1, 2}", "y = LayerNormalization<epsilon = 0.0>(a, s, s)", "float[2] e = {0, 4}"},
    {18, "float[1, 2] a = {-1, -3}, int64[1] t = {1}", "y = NegativeLogLikelihoodLoss(a, t)", "float e = {3}"},
    {18, "float[2, 2, 1] a = {1, 2, 3, 4}, float[1, 1, 1] w = {1}, int32[2] n = {2, 1}", "y = RNN<direction = \"reverse\", hidden_size = 1, activations = [\"Relu\"]>(a, w, w, , n)", "float[2, 1, 2, 1] e = {4, 2, 3, 0}"},
    {20, "float[4, 1] a = {0, 1, 0, 0}, int64 n = {4}", "y = DFT<onesided = 1>(a, n)", "float[3, 2] e = {1, 0, 0, -1, -1, 0}"},
    {23, "float[1, 1, 2, 1] q = {0, 0}, float[1, 1, 2, 1] v = {2, 4}", "y = Attention<is_causal = 1>(q, q, v)", "float[1, 1, 2, 1] e = {2, 3}"},
    {23, "float[1, 1, 1, 2] a = {1, 2}, float[1, 1] c = {0}, float[1, 1] s = {1}, int64[1, 1] p = {0}", "y = RotaryEmbedding(a, c, s, p)", "float[1, 1, 1, 2] e = {-2, 1}"},
    {18, "float[1, 2, 4] b = {0, 0, 1, 1, 0, 0, 1, 2}, float[1, 1, 2] s = {1, 2}, int64 n = {2}, float t = {0.4}", "y = NonMaxSuppression(b, s, n, t)", "int64[1, 3] e = {0, 0, 1}"},
    {18, "float[2, 1] a = {1, 2}", "y = com.microsoft.FusedMatMul<transA = 1, alpha = 0.5>(a, a)", "float[1, 1] e = {2.5}"},
    {17, "float[1, 4] a = {1, 2, 3, 5}, int64 two = {2}", "y = STFT(a, two, , two)", "float[1, 2, 2, 2] e = {3, 0, -1, 0, 8, 0, -2, 0}"},
    {9, "float[1, 1, 2, 3] a = {1, 2, 3, 4, 5, 6}", "y = Crop<border = [1, 1, 0, 0]>(a)", "float[1, 1, 1, 2] e = {5, 6}"},
    {9, "float[1, 2, 1, 1] a = {1, 2}", "y = ImageScaler<scale = 2.0, bias = [10.0, 20.0]>(a)", "float[1, 2, 1, 1] e = {12, 24}"},
    // ONNX Runtime's attention, again with equal scores. Its last causal query sees all the keys.
    {18, "float[1, 2, 1] q = {0, 0}, float[1, 3, 1] v = {3, 9, 30}", "y = com.microsoft.MultiHeadAttention<num_heads = 1, unidirectional = 1>(q, v, v)", "float[1, 2, 1] e = {3, 14}"},
    {18, "float[1, 1, 2] q = {0, 0}, float[1, 1, 1] v = {30}, float[1, 1, 2, 1] p = {3, 9}, int32[1] last = {2}, int32 n = {3}", "y, k, w = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1>(q, v, v, p, p, last, n)", "float[1, 1, 2] e = {14, 14}"},
    {18, "float[1, 1, 1] q = {0}, float[1, 1, 1] v = {30}, float[1, 1, 2, 1] p = {3, 9}, int32[1] last = {2}, int32 n = {3}", "o, k, y = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1, local_window_size = 2, sliding_window_cache = 1>(q, v, v, p, p, last, n)", "float[1, 1, 2, 1] e = {9, 30}"},
    {18, "float[1, 1, 4] a = {1, 2, 3, 4}, int64[1, 1] p = {0}, float[1, 2] c = {0, 7}, float[1, 2] s = {1, 7}", "y = com.microsoft.RotaryEmbedding<num_heads = 1, rotary_embedding_dim = 2>(a, p, c, s)", "float[1, 1, 4] e = {-2, 1, 3, 4}"},
    // Its quantized operators saturate.
    {18, "uint8[2] a = {14, 250}, float s = {0.5}, uint8 z = {10}", "y = com.microsoft.QLinearAdd(a, s, z, a, s, z, s, z)", "uint8[2] e = {18, 255}"},
    {18, "uint8[2] a = {14, 8}, float s = {0.5}, uint8 z = {10}", "y = com.microsoft.QLinearMul(a, s, z, a, s, z, s, z)", "uint8[2] e = {18, 12}"},
    {18, "uint8[1] a = {14}, float s = {0.5}, float t = {1}, uint8 z = {10}", "y = com.microsoft.QLinearConcat<axis = 0>(s, z, a, s, z, a, t, z)", "uint8[2] e = {14, 18}"},
    {18, "uint8[1, 1, 3] a = {10, 14, 30}, float s = {0.5}, uint8 z = {10}", "y = com.microsoft.QLinearAveragePool<kernel_shape = [2]>(a, s, z, s, z)", "uint8[1, 1, 2] e = {12, 22}"},
    {18, "uint8[1, 2] a = {12, 14}, float s = {0.5}, uint8 z = {10}", "y = com.microsoft.QGemm<transB = 1>(a, s, z, a, s, z)", "float[1, 1] e = {5}"},
    // Classical models and their features.
    {18, "int64[3] a = {4, 7, 9}, int64[2] i = {2, 0}", "y = ai.onnx.ml.ArrayFeatureExtractor(a, i)", "int64[1, 2] e = {9, 4}"},
    {18, "float[2] a = {1, nan}", "f = ai.onnx.ml.Imputer<imputed_value_floats = [5.0], replaced_value_float = nan>(a) y = ai.onnx.ml.Scaler<offset = [1.0], scale = [2.0]>(f)", "float[2] e = {0, 8}"},
    {18, "float[2, 2] a = {1, -3, 0, 0}", "y = ai.onnx.ml.Normalizer<norm = \"L1\">(a)", "float[2, 2] e = {0.25, -0.75, 0, 0}"},
    {18, "string[2] a = {\"b\", \"c\"}", "y = ai.onnx.ml.LabelEncoder<keys_strings = [\"a\", \"b\"], values_int64s = [4, 7]>(a)", "int64[2] e = {7, -1}"},
    {18, "int64[2] a = {7, 5}", "y = ai.onnx.ml.OneHotEncoder<cats_int64s = [4, 7]>(a)", "float[2, 2] e = {0, 1, 0, 0}"},
    {18, "float[2, 1] a = {1, -1}", "y, s = ai.onnx.ml.LinearClassifier<classlabels_ints = [4, 7], coefficients = [1.0, -1.0], intercepts = [0.0, 0.5]>(a)", "int64[2] e = {4, 7}"},
    {18, "float[3, 1] a = {1, 2, nan}", "y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, base_values = [0.5], nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2], nodes_modes = [\"BRANCH_LEQ\", \"LEAF\", \"LEAF\"], nodes_featureids = [0, 0, 0], nodes_values = [1.0, 0.0, 0.0], nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0], nodes_missing_value_tracks_true = [1, 0, 0], target_treeids = [0, 0], target_nodeids = [1, 2], target_ids = [0, 0], target_weights = [10.0, 20.0]>(a)", "float[3, 1] e = {10.5, 20.5, 10.5}"},
    {18, "string[2] a = {\"ab, c\", \"d\"}", "y = com.microsoft.Tokenizer<mark = 0, mincharnum = 1, pad_value = \"#\", tokenexp = \"[a-z]+\">(a)", "string[2, 2] e = {\"ab\", \"c\", \"d\", \"#\"}"},
    {18, "int64[4] a = {1, 2, 1, 2}", "y = TfIdfVectorizer<mode = \"TF\", min_gram_length = 1, max_gram_length = 2, max_skip_count = 0, pool_int64s = [1, 2, 1], ngram_counts = [0, 1], ngram_indexes = [0, 1]>(a)", "float[2] e = {2, 1}"},
};

const Case errors[] = {
    {18, "int32[1] a = {1}, int32[1] b = {0}", "y = Div(a, b)", "Div -> 'y': an integer is divided by zero"},
    {18, "float[2] a = {1, 2}, int64[1] i = {2}", "y = Gather(a, i)", "index 2 is out of range for size 2"},
    {18, "float[2] a = {1, 2}, float[3] b = {1, 2, 3}", "y = Add(a, b)", "the sizes [2] and [3] don't broadcast"},
    {18, "float[2] a = {1, 2}, double[2] b = {1, 2}", "y = Add(a, b)", "the element types float and double differ"},
    {18, "float[0, 2] a = {}, int64[2] s = {0, -1}", "y = Reshape(a, s)", "can't reshape [0, 2] to [0, -1]"},
    {18, "float[1, 1] a = {1}", "y = Transpose<perm = [0, 0]>(a)", "is no permutation"},
    {18, "int64[2] s = {1000000, 1000000}", "y = ConstantOfShape(s)", "memory cap"},
    {18, "float[1] a = {1}", "y = com.microsoft.Unheard(a)", "there is no kernel for com.microsoft.Unheard at opset 1"},
    {18, "float[1] a = {1}", "y = Cast<to = 8>(a)", "there is no kernel for casting float to string"},
    {20, "float[1, 1] a = {1}, int64 n = {65537}", "y = DFT(a, n)", "odd factor"},
    {99, "float[1] a = {1}", "y = Relu(a)", "there is no kernel for Relu at opset 99"},
    {18, "float[1] a = {1}", "y = Relu<leak = 0.5>(a)", "there is no kernel for Relu at opset 18 with these attributes"},
    {18, "float[1] a = {1}", "y = com.microsoft.Gelu<exact = 0>(a)", "com.microsoft.Gelu at opset 1 with these attributes"},
    {28, "float[1] a = {1}, float[2] b = {1, 2}", "y = SwiGLU(a, b)", "the value"},
    {18, "float[1, 1, 1] q = {0}, float[1, 1, 1, 1] p = {3}", "y = com.microsoft.MultiHeadAttention<num_heads = 1>(q, q, q, , , , p, p)", "a past without a present"},
    {18, "float[1, 1, 1] a = {0}, float[1, 4] w = {1, 2, 3, 4}, float[4] b = {0, 0, 0, 0}", "y, k = com.microsoft.Attention<num_heads = 1, qkv_hidden_sizes = [1, 1, 2]>(a, w, b)", "keys and values of different sizes"},
    {18, "string[1] a = {\"a\"}", "y = com.microsoft.Tokenizer<mark = 0, mincharnum = 1, pad_value = \"#\", tokenexp = \"\\\\w+\">(a)", "the pattern"},
};
// clang-format on

dg::detail::Model model_of(int opset, std::string_view inputs, std::string_view nodes) {
  std::vector<dg::Finding> findings;
  return dg::detail::parse_model(
      concat("<ir_version: 10, opset_import: [\"\": ", opset,
             ", \"com.microsoft\": 1, \"ai.onnx.ml\": 3]> g () => (y) <", inputs, "> {", nodes, '}'),
      findings);
}

bool is_close(const dg::Tensor& got, const dg::Tensor& expected) {
  if (!is_floating(got.type()) || got.type() != expected.type() || got.sizes() != expected.sizes())
    return identical(got, expected);
  const std::vector<double> all = got.to_doubles();
  return std::equal(all.begin(), all.end(), expected.to_doubles().begin(), [](double a, double b) {
    return std::isfinite(b) ? std::fabs(a - b) <= 1e-6 * std::fabs(b) + 1e-12
                            : a == b || (std::isnan(a) && std::isnan(b));
  });
}

TEST_CASE("kernels give the specified values") {
  for (const Case& each : values) {
    INFO(std::string(each.nodes), " on ", std::string(each.inputs));
    const dg::Tensor got = run_graph(*model_of(each.opset, each.inputs, each.nodes).main, {})[0].tensor();
    INFO("got ", to_string(got));
    CHECK(is_close(got, *model_of(18, each.expected, "y = Identity(e)").main->initializers[0]->initializer));
  }
}

TEST_CASE("kernels name what they refuse") {
  for (const Case& each : errors) {
    std::string message;
    try {
      run_graph(*model_of(each.opset, each.inputs, each.nodes).main, {});
    } catch (const dg::Error& error) {
      message = error.what();
    }
    INFO(std::string(each.nodes), " says ", message);
    CHECK(message.find(each.expected) != std::string::npos);
  }
}

TEST_CASE("every operator but those on images and text has a kernel") {
  dg::detail::Model model;
  model.opsets = {{"", dg::newest_opset}};
  std::vector<std::string_view> missing;
  for (std::size_t code = 1; code < dg::detail::op_count; ++code) {
    if (!dg::detail::has_kernel(dg::Node(&model.new_node(static_cast<dg::Op>(code)))))
      missing.push_back(dg::detail::op_infos[code].name);
  }
  CHECK(dg::detail::join(missing) == "ImageDecoder, RegexFullMatch, StringNormalizer, StringSplit");
}

const dg::Ints extremes{INT64_MIN, -3, -1, 0, 1, 3, 1 << 30, INT64_MAX};

std::vector<dg::Datum> damaged_forms(const dg::Tensor& tensor) {
  std::vector<dg::Datum> forms{{}, dg::Datum::sequence(tensor.type(), {tensor}), dg::Tensor(tensor.type(), {})};
  for (const auto type :
       {dg::ElementType::String, dg::ElementType::Bool, dg::ElementType::Int4, dg::ElementType::Double}) {
    forms.emplace_back(dg::Tensor(type, tensor.sizes()));
  }
  dg::Ints longer = tensor.sizes();
  longer.push_back(1);
  forms.emplace_back(tensor.reshaped(longer));
  for (std::size_t axis = 0; axis < tensor.rank() && tensor.count() > 0; ++axis) {
    for (const std::int64_t size : {0, 1, 5}) {
      dg::Ints sizes = tensor.sizes();
      sizes[axis] = size;
      forms.emplace_back(dg::Tensor(tensor.type(), sizes));
    }
  }
  if (tensor.type() == dg::ElementType::String) return forms;
  for (const std::int64_t extreme : extremes) {
    forms.emplace_back(dg::Tensor::from_integers(tensor.type(), tensor.sizes(), dg::Ints(tensor.count(), extreme)));
  }
  forms.emplace_back(dg::Tensor::from_doubles(tensor.type(), tensor.sizes(), std::vector<double>(tensor.count(), NAN)));
  return forms;
}

// Any other exception fails the test, and the sanitizers see the rest.
TEST_CASE("damaged inputs and attributes give a result or one of our errors") {
  std::size_t refused = 0;
  std::size_t tried = 0;
  const auto attempt = [&](dg::Node node, const dg::Data& inputs) {
    ++tried;
    try {
      dg::detail::run_node(node, inputs, {.memory_cap = 1U << 20U, .step_cap = 100});
    } catch (const dg::Error&) {
      ++refused;
    }
  };
  for (const Case& each : values) {
    INFO(std::string(each.nodes));
    const dg::detail::Model model = model_of(each.opset, each.inputs, each.nodes);
    const auto damage = [&](dg::Node node, const dg::Data& inputs, const dg::Data&) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!inputs[i].is_tensor()) continue;
        dg::Data changed = inputs;
        for (const dg::Datum& form : damaged_forms(inputs[i].tensor())) {
          changed[i] = form;
          attempt(node, changed);
        }
      }
      for (dg::Attribute& attribute : dg::detail::data_of(node)->attributes) {
        const dg::Attribute original = attribute;
        for (const std::int64_t extreme : extremes) {
          attribute.integer = extreme;
          std::fill(attribute.integers.begin(), attribute.integers.end(), extreme);
          attempt(node, inputs);
        }
        attribute = original;
      }
    };
    run_graph(*model.main, {}, {.after_node = damage});
  }
  CHECK(refused > 1000);
  CHECK(tried - refused > 1000);
}

}  // namespace kernels_test
