#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/vector_math.hpp"

namespace dimguard::detail::kernels {

inline double extreme_of(const double* x, Index n, bool largest) {
  double best = largest ? -HUGE_VAL : HUGE_VAL;
  for (Index i = 0; i < n; ++i) {
    if (std::isnan(x[i]) || (largest ? x[i] > best : x[i] < best)) best = x[i];
  }
  return best;
}

inline double reduce_reals(Op op, const double* x, Index n) {
  if (op == op::ReduceMax || op == op::ReduceMin) return extreme_of(x, n, op == op::ReduceMax);
  double result = op == op::ReduceProd ? 1 : 0;
  if (op == op::ReduceLogSumExp) {
    const double largest = extreme_of(x, n, true);
    if (!std::isfinite(largest)) return largest;
    for (Index i = 0; i < n; ++i) result += std::exp(x[i] - largest);
    return largest + std::log(result);
  }
  const bool squares = op == op::ReduceL2 || op == op::ReduceSumSquare;
  for (Index i = 0; i < n; ++i) {
    const double term = squares ? x[i] * x[i] : op == op::ReduceL1 ? std::fabs(x[i]) : x[i];
    result = op == op::ReduceProd ? result * term : result + term;
  }
  if (op == op::ReduceMean) return result / static_cast<double>(n);
  return op == op::ReduceL2 ? std::sqrt(result) : op == op::ReduceLogSum ? std::log(result) : result;
}

/// Sums and products wrap. The extreme of no elements is the other end of the type's range.
inline Index reduce_integers(Op op, const Index* x, Index n, ElementType type) {
  using Unsigned = std::uint64_t;
  const bool has_sign = is_signed(type);
  if (op == op::ReduceMax || op == op::ReduceMin) {
    const Unsigned highest = type == ElementType::Bool ? 1 : UINT64_MAX >> (64 - bit_width(type) + (has_sign ? 1 : 0));
    auto best = static_cast<Index>(op == op::ReduceMin ? highest : has_sign ? ~highest : 0);
    for (Index i = 0; i < n; ++i) {
      if ((has_sign ? x[i] > best : Unsigned(x[i]) > Unsigned(best)) == (op == op::ReduceMax)) best = x[i];
    }
    return best;
  }
  Unsigned result = op == op::ReduceProd ? 1 : 0;
  for (Index i = 0; i < n; ++i) {
    const Unsigned term = op == op::ReduceL1 && has_sign && x[i] < 0 ? 0 - Unsigned(x[i]) : Unsigned(x[i]);
    result = op == op::ReduceProd ? result * term : result + (op == op::ReduceSumSquare ? term * term : term);
  }
  if (op != op::ReduceMean) return static_cast<Index>(result);
  require(n > 0, "no integers have no mean");
  return has_sign ? static_cast<Index>(result) / n : static_cast<Index>(result / Unsigned(n));
}

DIMGUARD_INLINE Tensor reduce(Context& c, Op op, const Tensor& x, const Ints& axes) {
  Ints sizes = x.sizes();
  Ints is_reduced(x.rank());
  for (const Index axis : axes) is_reduced[axis_of(axis, x.rank())] = 1;
  Ints kept;
  Ints reduced;
  Index n = 1;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    (is_reduced[i] != 0 ? reduced : kept).push_back(static_cast<Index>(i));
    if (is_reduced[i] == 0) continue;
    n *= sizes[i];
    sizes[i] = 1;
  }
  const Tensor rows = transpose(c, x, joined(kept, reduced));
  require(x.type() != ElementType::Bool || op == op::ReduceMax || op == op::ReduceMin, "the operator takes no bool");
  if (is_floating(x.type()) || op == op::ReduceL2 || op == op::ReduceLogSum || op == op::ReduceLogSumExp) {
    const Reals in(c, rows);
    const Reals y = Reals::zeros(c, sizes);
    for (Index i = 0; i < y.count(); ++i) y[i] = reduce_reals(op, in.data + i * n, n);
    return convert(c, y.tensor, x.type());
  }
  const Indices in(c, rows);
  const Indices y = Indices::zeros(c, sizes);
  for (Index i = 0; i < y.count(); ++i) y[i] = reduce_integers(op, in.data + i * n, n, x.type());
  return convert(c, y.tensor, x.type());
}

inline void run_reduce(Context& c) {
  const Tensor& x = c.input(0);
  const Op op = c.node().op();
  Ints axes = listed(c, "axes", op == op::ReduceSum ? 13 : 18, 1).value_or(Ints{});
  // Over no axes, ReduceL1 still takes magnitudes, and so on.
  if (axes.empty() && !flag_of(c, "noop_with_empty_axes")) axes = all_axes(x.rank());
  const Tensor y = reduce(c, op, x, axes);
  Ints sizes = y.sizes();
  if (!flag_of(c, "keepdims", true)) {
    for (const Index axis : axes) sizes[axis_of(axis, x.rank())] = -1;
    std::erase(sizes, -1);
  }
  c.set_output(0, y.reshaped(sizes));
}

template <class T, class Arithmetic>
Tensor accumulate(Context& c, const Tensor& source, std::size_t axis) {
  const bool multiplies = c.node().op() == op::CumProd;
  const bool exclusive = flag_of(c, "exclusive");
  const bool reverse = flag_of(c, "reverse");
  const Array<T> x(c, source);
  const auto y = Array<T>::zeros(c, source.sizes());
  const Lanes lanes = lanes_of(source.sizes(), axis);
  for (Index lane = 0; lane < lanes.outer * lanes.inner; ++lane) {
    const Index start = lane / lanes.inner * lanes.length * lanes.inner + lane % lanes.inner;
    Arithmetic total = multiplies ? 1 : 0;
    for (Index i = 0; i < lanes.length; ++i) {
      const Index at = start + (reverse ? lanes.length - 1 - i : i) * lanes.inner;
      const Arithmetic before = total;
      total = multiplies ? total * static_cast<Arithmetic>(x[at]) : total + static_cast<Arithmetic>(x[at]);
      y[at] = static_cast<T>(exclusive ? before : total);
    }
  }
  return y.tensor;
}

inline void run_accumulate(Context& c) {
  const Tensor& x = c.input(0);
  const std::size_t axis = axis_of(scalar_integer(c, 1), x.rank());
  finish(c, 0,
         is_integer(x.type()) ? accumulate<Index, std::uint64_t>(c, x, axis) : accumulate<double, double>(c, x, axis));
}

inline void run_loss(Context& c) {
  require(c.input(0).rank() >= 2, "the input must have a batch and a class axis");
  Tensor log_chances = working_input(c, 0);
  if (c.node().op() == op::SoftmaxCrossEntropyLoss) {
    log_chances = softmax(c, log_chances, 1, op::LogSoftmax);
    finish(c, 1, log_chances);
  }
  const Reals x(c, log_chances);
  const Indices labels = indices_of(c, 1);
  const Ints& sizes = log_chances.sizes();
  require_sizes(labels.tensor, joined({sizes[0]}, sublist(sizes, 2)), "the labels");
  const Reals weights(c, c.has_input(2) ? c.input(2) : expand(c, scalar_of(ElementType::Double, 1), {sizes[1]}));
  require_sizes(weights.tensor, {sizes[1]}, "the weights");
  const bool ignores = c.node().attribute("ignore_index") != nullptr;
  const Index ignored = int_of(c, "ignore_index", 0);
  const Index inner = product(sizes, 2);
  const Reals losses = Reals::zeros(c, labels.tensor.sizes());
  double total_weight = 0;
  for (Index i = 0; i < labels.count(); ++i) {
    if (ignores && labels[i] == ignored) continue;
    if (labels[i] < 0 || labels[i] >= sizes[1])
      fail({"label ", labels[i], " is out of range for ", sizes[1], " classes"});
    losses[i] = -x[(i / inner * sizes[1] + labels[i]) * inner + i % inner] * weights[labels[i]];
    total_weight += weights[labels[i]];
  }
  const std::size_t reduction = choice_of(c, "reduction", {"mean", "sum", "none"});
  const double total = sum_of(losses.data, losses.count());
  finish(c, 0, reduction == 2 ? losses.tensor : Tensor::scalar(reduction == 0 ? total / total_weight : total));
}

DIMGUARD_INLINE void add_reduction_kernels(Kernels& table) {
  for (const Op op : {op::ReduceL1, op::ReduceL2, op::ReduceLogSum, op::ReduceLogSumExp, op::ReduceMax, op::ReduceMean,
                      op::ReduceMin, op::ReduceProd, op::ReduceSum, op::ReduceSumSquare}) {
    add_all(table, {{op, run_reduce}});
  }
  add_all(table, {{op::CumProd, run_accumulate},
                  {op::CumSum, run_accumulate},
                  {op::NegativeLogLikelihoodLoss, run_loss},
                  {op::SoftmaxCrossEntropyLoss, run_loss}});
}

}  // namespace dimguard::detail::kernels
