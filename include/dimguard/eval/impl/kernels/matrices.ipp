#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/eval/impl/kernels/vector_math.hpp"
#include "dimguard/ir/impl/einsum_equation.hpp"

namespace dimguard::detail::kernels {

/// Both operands have rank 2 or more. Only floats can be transposed.
template <class T>
Tensor matmul_in(Context& c, const Tensor& left, const Tensor& right, bool transposed) {
  const Ints left_batch = sublist(left.sizes(), 0, left.rank() - 2);
  const Ints right_batch = sublist(right.sizes(), 0, right.rank() - 2);
  Ints batch = broadcast_sizes(left_batch, right_batch);
  Product shape{size_of(left, -2), size_of(right, transposed ? -2 : -1), size_of(left, -1)};
  shape.b_stride = size_of(right, -1);
  if (size_of(right, transposed ? -1 : -2) != shape.depth)
    fail({"can't multiply ", left.sizes(), " by ", right.sizes()});
  const Array<T> a(c, left);
  const Array<T> b(c, right);
  const auto y = Array<T>::zeros(c, joined(batch, {shape.rows, shape.columns}));
  if (y.count() == 0 || shape.depth == 0) return y.tensor;
  const Ints left_strides = broadcast_strides(left_batch, batch);
  const Ints right_strides = broadcast_strides(right_batch, batch);
  if (product(right_batch) == 1) {  // one product, so the weights are packed once
    shape.rows *= product(batch);
    batch.clear();
  }
  for (Rows row(batch, {left_strides, right_strides}); row; row.next()) {
    for (Index i = 0; i < row.length; ++i) {
      const T* first = a.data + (row.offset[0] + i * row.step[0]) * shape.rows * shape.depth;
      const T* second = b.data + (row.offset[1] + i * row.step[1]) * shape.depth * shape.columns;
      T* out = y.data + (row.position + i) * shape.rows * shape.columns;
      if (!transposed) {
        multiply_add(shape, first, second, out);
      } else if constexpr (std::is_same_v<T, float>) {
        multiply_add_transposed(shape, first, second, out);
      }
    }
  }
  return y.tensor;
}

DIMGUARD_INLINE Tensor matmul(Context& c, const Tensor& a, const Tensor& b, bool transposed_b) {
  require_same_type(a, b);
  require(a.rank() > 0 && b.rank() > 0, "a scalar is no matrix");
  const bool in_floats = !is_integer(a.type()) && working_type(a.type()) == ElementType::Float;
  const bool transposed = transposed_b && b.rank() > 1;
  const Tensor left = a.rank() == 1 ? with_axis(a, 0) : a;
  const Tensor right = b.rank() == 1 ? with_axis(b, 1) : transposed && !in_floats ? transpose_matrices(c, b) : b;
  Tensor y = in_floats              ? matmul_in<float>(c, left, right, transposed)
             : is_integer(a.type()) ? matmul_in<Index>(c, left, right, false)
                                    : matmul_in<double>(c, left, right, false);
  if (a.rank() == 1) y = without_axis(y, y.rank() - 2);
  if (b.rank() == 1) y = without_axis(y, y.rank() - 1);
  return convert(c, y, a.type());
}

DIMGUARD_INLINE Tensor gemm(Context& c) {
  require_rank(c.input(0), 2, "A");
  require_rank(c.input(1), 2, "B");
  require_same_type(c.input(0), c.input(1));
  const double alpha = real_of(c, "alpha", 1);
  const double beta = real_of(c, "beta", 1);
  const bool integral = is_integer(c.input(0).type());
  if (integral && (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
    unsupported({"integers with a fractional factor"});
  const auto operand = [&](std::size_t input) { return integral ? c.input(input) : working_input(c, input); };
  Tensor y = matmul(c, flag_of(c, "transA") ? transpose_matrices(c, operand(0)) : operand(0), operand(1),
                    flag_of(c, "transB"));
  if (alpha != 1) y = combine(c, op::Mul, y, alpha);
  if (!c.has_input(2)) return y;
  broadcast_strides(c.input(2).sizes(), y.sizes());
  return beta == 0 ? y : combine(c, op::Add, y, beta == 1 ? operand(2) : combine(c, op::Mul, operand(2), beta));
}

inline void run_matmul(Context& c) { c.set_output(0, matmul(c, c.input(0), c.input(1))); }
inline void run_gemm(Context& c) { finish(c, 0, gemm(c)); }

/// By elimination with partial pivoting, in place.
inline double determinant(double* a, Index n) {
  double result = 1;
  for (Index k = 0; k < n; ++k) {
    Index pivot = k;
    for (Index i = k + 1; i < n; ++i) {
      if (std::fabs(a[i * n + k]) > std::fabs(a[pivot * n + k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
    result *= pivot != k ? -a[k * n + k] : a[k * n + k];
    if (a[k * n + k] == 0) break;
    for (Index i = k + 1; i < n; ++i) {
      const double factor = a[i * n + k] / a[k * n + k];
      for (Index j = k; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  return result;
}

inline void run_det(Context& c) {
  const Reals x(c, duplicate(c, working_input(c, 0)));
  const Index n = size_of(x.tensor, -1);
  require(size_of(x.tensor, -2) == n, "the matrices must be square");
  const Reals y = Reals::zeros(c, sublist(x.tensor.sizes(), 0, x.tensor.rank() - 2));
  for (Index i = 0; i < y.count(); ++i) y[i] = determinant(x.data + i * n * n, n);
  finish(c, 0, y.tensor);
}

/// An operand of Einsum, with its `axis_labels`.
struct Labelled {
  Tensor tensor;
  Ints labels;
};

inline Index occurrences(const Ints& labels, Index label) { return std::count(labels.begin(), labels.end(), label); }

/// The operand with one axis for each of `order`: a diagonal for a repeated label, and size 1 for one that it lacks.
inline Tensor arrange(Context& c, const Labelled& x, const Ints& order) {
  const Ints own = strides_of(x.tensor.sizes());
  Ints sizes(order.size(), 1);
  Ints strides(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    bool seen = false;
    for (std::size_t axis = 0; axis < x.labels.size(); ++axis) {
      if (x.labels[axis] != order[i]) continue;
      require(!seen || sizes[i] == x.tensor.sizes()[axis], "the axes of a diagonal differ in size");
      sizes[i] = x.tensor.sizes()[axis];
      strides[i] += own[axis];
      seen = true;
    }
  }
  return read_strided(c, x.tensor, sizes, strides);
}

/// One batched matrix product, which sums over the labels that are not `needed` later.
inline Labelled contract(Context& c, const Labelled& a, const Labelled& b, const Ints& needed) {
  Ints batch;
  Ints rows;
  Ints columns;
  Ints summed;
  for (const Index label : joined(a.labels, b.labels)) {
    Ints& group = occurrences(needed, label) == 0     ? summed
                  : occurrences(b.labels, label) == 0 ? rows
                  : occurrences(a.labels, label) == 0 ? columns
                                                      : batch;
    if (occurrences(group, label) == 0) group.push_back(label);
  }
  const Tensor left = arrange(c, a, joined(joined(batch, rows), summed));
  const Tensor right = arrange(c, b, joined(joined(batch, columns), summed));
  const Ints depth = broadcast_sizes(sublist(left.sizes(), left.rank() - summed.size()),
                                     sublist(right.sizes(), right.rank() - summed.size()));
  Ints free_sizes;
  const auto as_matrices = [&](const Tensor& x) {
    const Ints kept = sublist(x.sizes(), 0, x.rank() - summed.size());
    free_sizes = joined(free_sizes, sublist(kept, batch.size()));
    return expand(c, x, joined(kept, depth))
        .reshaped(joined(sublist(kept, 0, batch.size()), {product(kept, batch.size()), product(depth)}));
  };
  const Tensor first = as_matrices(left);
  const Tensor y = matmul(c, first, as_matrices(right), true);
  return {y.reshaped(joined(sublist(y.sizes(), 0, batch.size()), free_sizes)), joined(joined(batch, rows), columns)};
}

inline void run_einsum(Context& c) {
  if (c.node().input_count() > 1000) throw LimitError("there are more than 1000 operands");
  const std::optional<EinsumEquation> equation = parse_einsum(c.node().string_attribute("equation"));
  if (!equation) fail({"the equation is malformed"});
  require(equation->inputs.size() == c.node().input_count(), "the equation must have one term for each input");
  std::vector<Labelled> operands;
  Ints pending;  // the labels of the operands that are still to come
  Index ellipsis_axes = 0;
  for (std::size_t i = 0; i < c.node().input_count(); ++i) {
    const std::string& term = equation->inputs[i];
    require_same_type(c.input(0), c.input(i));
    const Index unnamed = ellipsis_rank(term, c.input(i).rank());
    operands.push_back({is_integer(c.input(i).type()) ? c.input(i) : working_input(c, i), axis_labels(term, unnamed)});
    require_rank(c.input(i), operands.back().labels.size(), "the input of a term");
    ellipsis_axes = std::max(ellipsis_axes, unnamed);
    pending = joined(std::move(pending), operands.back().labels);
  }
  const Ints result = axis_labels(equation->output, ellipsis_axes);
  for (const Index label : result) {
    require(occurrences(result, label) == 1 && occurrences(pending, label) > 0, "the output's term is malformed");
  }
  if (operands.size() == 1) operands.push_back({scalar_of(operands[0].tensor.type(), 1), {}});
  Labelled y = operands[0];
  pending = sublist(pending, y.labels.size());
  for (std::size_t i = 1; i < operands.size(); ++i) {
    pending = sublist(pending, operands[i].labels.size());
    y = contract(c, y, operands[i], joined(result, pending));
  }
  finish(c, 0, arrange(c, y, result));
}

DIMGUARD_INLINE void add_matrix_kernels(Kernels& table) {
  add_all(table, {{op::Det, run_det}, {op::Einsum, run_einsum}, {op::Gemm, run_gemm}, {op::MatMul, run_matmul}});
}

}  // namespace dimguard::detail::kernels
