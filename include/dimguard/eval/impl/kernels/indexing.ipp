#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline void run_gather(Context& c) {
  c.set_output(0, gather(c, c.input(0), axis_of(int_of(c, "axis", 0), c.input(0).rank()), indices_of(c, 1)));
}

inline Tensor flattened(const Tensor& x) { return x.reshaped({count(x)}); }

/// For GatherElements and ScatterElements: the place in the data of each index.
inline Indices element_offsets(Context& c) {
  const Ints& sizes = c.input(0).sizes();
  const Indices indices = indices_of(c, 1);
  const Ints& walked = indices.tensor.sizes();
  require_rank(indices.tensor, sizes.size(), "the indices");
  const std::size_t axis = axis_of(int_of(c, "axis", 0), sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i != axis && walked[i] > sizes[i]) fail({"the indices' sizes ", walked, " exceed the data's ", sizes});
  }
  Ints strides = strides_of(sizes);
  const Index stride = strides[axis];
  strides[axis] = 0;
  Indices offsets = Indices::zeros(c, walked);
  for (Rows row(walked, {strides}); row; row.next()) {
    for (Index i = 0; i < row.length; ++i) {
      offsets[row.position + i] =
          row.offset[0] + i * row.step[0] + index_in(indices[row.position + i], sizes[axis]) * stride;
    }
  }
  return offsets;
}

/// For GatherND and ScatterND: the data as a list of slices, and the one that each tuple of indices names.
struct NamedSlices {
  Tensor slices;
  Indices chosen;
};

inline NamedSlices named_slices(Context& c, Index batch_axes) {
  const Tensor& x = c.input(0);
  const Indices indices = indices_of(c, 1);
  const Ints& walked = indices.tensor.sizes();
  const Index depth = size_of(indices.tensor, -1);
  require(batch_axes >= 0 && batch_axes < length_of(walked), "batch_dims is out of range");
  require(depth <= length_of(x.sizes()) - batch_axes, "the indices name more axes than the data has");
  const auto first = static_cast<std::size_t>(batch_axes);
  const auto last = static_cast<std::size_t>(batch_axes + depth);
  require(sublist(walked, 0, first) == sublist(x.sizes(), 0, first), "the batch axes of data and indices differ");
  const Indices chosen = Indices::zeros(c, sublist(walked, 0, walked.size() - 1));
  const Index per_batch = product(walked, first, walked.size() - 1);
  for (Index i = 0, next = 0; i < chosen.count(); ++i) {
    chosen[i] = i / per_batch;
    for (std::size_t axis = first; axis < last; ++axis) {
      chosen[i] = chosen[i] * x.sizes()[axis] + index_in(indices[next++], x.sizes()[axis]);
    }
  }
  return {x.reshaped(joined({product(x.sizes(), 0, last)}, sublist(x.sizes(), last))), chosen};
}

inline void run_gather_elements(Context& c) {
  c.set_output(0, gather(c, flattened(c.input(0)), 0, element_offsets(c)));
}

inline void run_gather_nd(Context& c) {
  const NamedSlices named = named_slices(c, int_of(c, "batch_dims", 0));
  c.set_output(0, gather(c, named.slices, 0, named.chosen));
}

/// Writes the updates over the chosen slices, or reduces them into those, in order.
inline void scatter(Context& c, const Tensor& slices, const Indices& chosen) {
  const Tensor& updates = c.input(2);
  require_same_type(slices, updates);
  require_sizes(updates, joined(chosen.tensor.sizes(), sublist(slices.sizes(), 1)), "the updates");
  const std::size_t reduction = choice_of(c, "reduction", {"none", "add", "mul", "max", "min"});
  const Index run = product(slices.sizes(), 1);
  const Tensor y = duplicate(c, slices);
  if (reduction == 0) {
    const Mover mover(y, updates);
    for (Index i = 0; i < chosen.count(); ++i) mover.copy(chosen[i] * run, i * run, run);
  } else if (y.count() > 0) {
    constexpr Op numeric[] = {op::Other, op::Add, op::Mul, op::Max, op::Min};
    constexpr Op logical[] = {op::Other, op::Or, op::And, op::Or, op::And};
    const Op op = (y.type() == ElementType::Bool ? logical : numeric)[reduction];
    // Each stretch of updates that names no slice twice is reduced at once.
    const Indices stretch_of = Indices::zeros(c, {y.sizes()[0]});
    const Tensor listed_updates = updates.reshaped(joined({chosen.count()}, sublist(y.sizes(), 1)));
    for (Index first = 0, last = 0; first < chosen.count(); first = last) {
      while (last < chosen.count() && stretch_of[chosen[last]] != first + 1) stretch_of[chosen[last++]] = first + 1;
      const Indices part(c, slice_axis(c, flattened(chosen.tensor), 0, first, last - first));
      const Tensor reduced =
          combine(c, op, gather(c, y, 0, part), slice_axis(c, listed_updates, 0, first, last - first));
      const Mover mover(y, reduced);
      for (Index i = 0; i < part.count(); ++i) mover.copy(part[i] * run, i * run, run);
    }
  }
  c.set_output(0, y.reshaped(c.input(0).sizes()));
}

inline void run_scatter_elements(Context& c) { scatter(c, flattened(c.input(0)), element_offsets(c)); }

inline void run_scatter_nd(Context& c) {
  const NamedSlices named = named_slices(c, 0);
  scatter(c, named.slices, named.chosen);
}

inline void run_tensor_scatter(Context& c) {
  const Tensor& update = c.input(1);
  const Tensor y = duplicate(c, c.input(0));
  const std::size_t axis = axis_of(int_of(c, "axis", -2), y.rank());
  require(axis > 0, "the axis can't be the batch axis");
  require_rank(update, y.rank(), "the update");
  const Index capacity = y.sizes()[axis];
  Ints expected = y.sizes();
  expected[axis] = std::min(update.sizes()[axis], capacity);
  require_sizes(update, expected, "the update");
  const Indices starts = c.has_input(2) ? indices_of(c, 2) : Indices::zeros(c, {expected[0]});
  require_sizes(starts.tensor, {expected[0]}, "the write indices");
  const bool circular = choice_of(c, "mode", {"linear", "circular"}) == 1;
  const Lanes lanes = lanes_of(expected, axis);
  const Mover mover(y, update);
  for (Index block = 0; block < lanes.outer; ++block) {
    const Index start = starts[block / (lanes.outer / expected[0])];
    if (!circular && (start < 0 || start > capacity - lanes.length)) fail({"write index ", start, " is out of range"});
    for (Index i = 0; i < lanes.length; ++i) {
      const Index row = (start % capacity + capacity + i) % capacity;
      mover.copy((block * capacity + row) * lanes.inner, (block * lanes.length + i) * lanes.inner, lanes.inner);
    }
  }
  c.set_output(0, y);
}

inline void run_compress(Context& c) {
  const Tensor x = c.node().attribute("axis") != nullptr ? c.input(0) : flattened(c.input(0));
  require_rank(c.input(1), 1, "the condition");
  const bool* keeps = elements<const bool>(c.input(1));
  const Indices kept = Indices::zeros(c, {std::count(keeps, keeps + count(c.input(1)), true)});
  for (Index i = 0, next = 0; next < kept.count(); ++i) {
    if (keeps[i]) kept[next++] = i;
  }
  c.set_output(0, gather(c, x, axis_of(int_of(c, "axis", 0), x.rank()), kept));
}

inline void run_one_hot(Context& c) {
  const Indices indices(c, c.input(0));
  const Tensor& values = c.input(2);
  require(c.input(1).count() == 1 && values.count() == 2, "there must be one depth and two values");
  const Index depth = c.input(1).integer_at(0);
  const Ints& own = indices.tensor.sizes();
  const std::size_t axis = axis_of(int_of(c, "axis", -1), own.size() + 1);
  const Ints sizes = joined(joined(sublist(own, 0, axis), {depth}), sublist(own, axis));
  const Tensor y = read_strided(c, values, sizes, Ints(sizes.size()));
  const Mover mover(y, values);
  const Index inner = product(own, axis);
  const Index least = c.node().opset() < 11 ? 0 : -depth;
  for (Index i = 0; i < indices.count(); ++i) {
    if (indices[i] < least || indices[i] >= depth) continue;
    mover.copy((i / inner * depth + index_in(indices[i], depth)) * inner + i % inner, 1);
  }
  c.set_output(0, y);
}

inline void run_reverse_sequence(Context& c) {
  const Tensor& x = c.input(0);
  const Index time_axis = int_of(c, "time_axis", 0);
  require((time_axis == 0 || time_axis == 1) && int_of(c, "batch_axis", 1) == 1 - time_axis,
          "the time and batch axes must be 0 and 1, in either order");
  const Indices lengths = indices_of(c, 1);
  require_sizes(lengths.tensor, {size_of(x, 1 - time_axis)}, "the lengths");
  const Ints strides = strides_of(x.sizes());
  const Index time_stride = strides[time_axis == 0 ? 0 : 1];
  const Index batch_stride = strides[time_axis == 0 ? 1 : 0];
  const Tensor y = duplicate(c, x);
  const Mover mover(y, x);
  for (Index b = 0; b < lengths.count(); ++b) {
    if (lengths[b] < 0 || lengths[b] > size_of(x, time_axis)) fail({"the length ", lengths[b], " is out of range"});
    for (Index t = 0; x.count() > 0 && t < lengths[b]; ++t) {
      mover.copy(b * batch_stride + t * time_stride, b * batch_stride + (lengths[b] - 1 - t) * time_stride, strides[1]);
    }
  }
  c.set_output(0, y);
}

inline void run_trilu(Context& c) {
  const Tensor& x = c.input(0);
  const Index rows = size_of(x, -2);
  const Index columns = size_of(x, -1);
  const Index diagonal = std::clamp(scalar_integer(c, 1, 0), -rows, columns);
  const bool upper = flag_of(c, "upper", true);
  const Tensor y = c.allocate(x.type(), x.sizes());
  const Mover mover(y, x);
  for (Index start = 0, row = 0; start < count(x); start += columns, row = (row + 1) % rows) {
    const Index edge = std::clamp<Index>(row + diagonal + (upper ? 0 : 1), 0, columns);
    const Index first = start + (upper ? edge : 0);
    mover.copy(first, first, upper ? columns - edge : edge);
  }
  c.set_output(0, y);
}

DIMGUARD_INLINE void add_indexing_kernels(Kernels& table) {
  add_all(table, {{op::Compress, run_compress},
                  {op::Gather, run_gather},
                  {op::GatherElements, run_gather_elements},
                  {op::GatherND, run_gather_nd},
                  {op::OneHot, run_one_hot},
                  {op::ReverseSequence, run_reverse_sequence},
                  {op::Scatter, run_scatter_elements},
                  {op::ScatterElements, run_scatter_elements},
                  {op::ScatterND, run_scatter_nd},
                  {op::TensorScatter, run_tensor_scatter},
                  {op::Trilu, run_trilu}});
}

}  // namespace dimguard::detail::kernels
