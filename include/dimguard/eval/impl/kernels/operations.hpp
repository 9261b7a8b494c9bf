// Whole-tensor operations from which composite kernels are built. Include `families.hpp`, which brings the bodies.
#pragma once

#include "dimguard/eval/impl/kernels/movement.hpp"

namespace dimguard::detail::kernels {

/// A binary operator of the default domain that has no attributes, with broadcasting.
DIMGUARD_INLINE Tensor combine(Context& c, Op op, const Tensor& a, const Tensor& b);
/// Likewise, with a number of the type of `a`.
DIMGUARD_INLINE Tensor combine(Context& c, Op op, const Tensor& a, double b);
/// `x`, plus the optional input in the type of `x`, which must broadcast to it.
DIMGUARD_INLINE Tensor add_input(Context& c, const Tensor& x, std::size_t input);
DIMGUARD_INLINE Tensor where(Context& c, const Tensor& condition, const Tensor& a, const Tensor& b);

/// A unary operator and its numeric attributes, in the order of the specification; absent ones have their defaults.
struct Activation {
  Op op = op::Identity;
  std::optional<double> alpha{};
  std::optional<double> beta{};
};
DIMGUARD_INLINE Tensor apply(Context& c, const Activation& activation, const Tensor& x);
DIMGUARD_INLINE Tensor gelu(Context& c, const Tensor& x, bool by_tanh);

/// A Reduce operator over distinct axes, which are kept with size 1.
DIMGUARD_INLINE Tensor reduce(Context& c, Op op, const Tensor& x, const Ints& axes);
/// Softmax, LogSoftmax or Hardmax along an axis.
DIMGUARD_INLINE Tensor softmax(Context& c, const Tensor& x, std::size_t axis, Op op = op::Softmax);

/// `x` over its root mean square on the axes from `axis` on, after subtracting the mean if `centered`. All three are
/// of the working type, and the statistics keep their axes.
struct Normalized {
  Tensor y;
  Tensor mean;
  Tensor inverse_deviation;
};
DIMGUARD_INLINE Normalized normalize(Context& c, const Tensor& x, std::size_t axis, double epsilon, bool centered);
/// `x` times one input, plus an optional one. Both must broadcast to it.
DIMGUARD_INLINE Tensor scale_and_shift(Context& c, const Tensor& x, std::size_t scale, std::size_t shift);
/// A list with one element for each channel, shaped to broadcast against `x`, and in its type.
DIMGUARD_INLINE Tensor per_channel(Context& c, const Tensor& list, const Tensor& x);

/// As MatMul, optionally with the matrices of `b` transposed.
DIMGUARD_INLINE Tensor matmul(Context& c, const Tensor& a, const Tensor& b, bool transposed_b = false);
/// What the node would give as a Gemm, in the working type.
DIMGUARD_INLINE Tensor gemm(Context& c);
/// A convolution under the node's attributes, of Float or Double operands. `bias` may be null.
DIMGUARD_INLINE Tensor convolve(Context& c, const Tensor& x, const Tensor& weights, const Tensor* bias);

/// The weight of a sample at `distance` in cubic interpolation with the coefficient `a`.
DIMGUARD_INLINE double cubic_weight(double distance, double a);

/// Between `[batch, length, heads * size]` and `[batch, heads, length, size]`.
DIMGUARD_INLINE Tensor split_heads(Context& c, const Tensor& x, Index heads);
DIMGUARD_INLINE Tensor merge_heads(Context& c, const Tensor& x);
/// Repeats each head of keys or values for its group among `heads`.
DIMGUARD_INLINE Tensor repeat_heads(Context& c, const Tensor& x, Index heads);
/// A Bool matrix that is true where `column <= row + offset`.
DIMGUARD_INLINE Tensor causal_mask(Context& c, Index rows, Index columns, Index offset);
/// Rotates `[batch, heads, length, size]` by the angles `[batch or 1, length, rotated size / 2]`.
DIMGUARD_INLINE Tensor rotate(Context& c, const Tensor& x, const Tensor& cosines, const Tensor& sines,
                              bool interleaved);

/// The newest version of `ai.onnx.ml` that we know.
inline constexpr int newest_ml_opset = 5;
/// The first of the attributes that the node has, be it a list, a tensor or a single value, as a tensor of rank 1. An
/// empty list counts as absent. Without any, there are no elements.
DIMGUARD_INLINE Tensor attribute_list(Context& c, std::initializer_list<std::string> names);
/// An input as a matrix with a row for each example. A list of features is one example.
DIMGUARD_INLINE Tensor examples_of(Context& c, std::size_t input, ElementType type);
/// For each element of `x`, the place of the first equal one among `keys`, or else their number. Two NaNs are equal.
DIMGUARD_INLINE Indices places_among(Context& c, const Tensor& x, const Tensor& keys);

/// Runs the subgraph that an attribute holds.
DIMGUARD_INLINE Data run_body(Context& c, const char* attribute, Data arguments);
/// The element type of an output of a subgraph that never ran.
DIMGUARD_INLINE ElementType expected_element(Value output);
/// A share of the memory cap for keeping `count` tensors in a list, which they take even if they are empty.
DIMGUARD_INLINE Tensor reserve_items(Context& c, Index count);

/// The kernels that other domains share.
DIMGUARD_INLINE void run_quantize(Context& c);
DIMGUARD_INLINE void run_dequantize(Context& c);
/// As Double. `zero` may be nothing, and must broadcast to `x`.
DIMGUARD_INLINE Tensor less_zero_point(Context& c, const Tensor& x, const Datum& zero);
/// Rounds what has been divided by its scale, adds the zero point, and saturates.
DIMGUARD_INLINE Tensor to_quantized(Context& c, const Tensor& scaled, const Datum& zero, ElementType type);
/// What the node would give as a QLinearConv of `x`, in place of its first input.
DIMGUARD_INLINE Tensor qlinear_conv(Context& c, const Tensor& x);
/// DynamicQuantizeLinear's outputs.
DIMGUARD_INLINE std::array<Tensor, 3> quantize_dynamically(Context& c, const Tensor& x);
/// The exact product, as Double, of quantized matrices less their zero points, which may be nothing.
DIMGUARD_INLINE Tensor integer_matmul(Context& c, const Tensor& a, const Datum& a_zero, const Tensor& b,
                                      const Datum& b_zero);

}  // namespace dimguard::detail::kernels
