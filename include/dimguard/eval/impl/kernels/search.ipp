#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

/// Integers that order as the elements do, so one sort serves all types. NaN is above all else, and -0 is 0.
inline Indices sort_keys(Context& c, const Tensor& x) {
  if (is_floating(x.type())) {
    const Reals reals(c, x);
    Indices keys = Indices::zeros(c, x.sizes());
    for (Index i = 0; i < keys.count(); ++i) {
      const auto magnitude = std::bit_cast<Index>(std::fabs(reals[i]));
      keys[i] = std::isnan(reals[i]) ? INT64_MAX : reals[i] < 0 ? -magnitude : magnitude;
    }
    return keys;
  }
  const Indices integral(c, x);
  return x.type() == ElementType::UInt64 ? Indices(c, combine(c, op::BitwiseXor, integral.tensor, -0x1p63)) : integral;
}

/// The numbers below `count`, in the order of a three-way comparison; equal ones keep their own.
inline Indices sorted_places(Context& c, Index count, const std::function<int(Index, Index)>& compare) {
  Indices order = Indices::zeros(c, {count});
  for (Index i = 0; i < count; ++i) order[i] = i;
  std::sort(order.data, order.data + count, [&](Index a, Index b) {
    const int sign = compare(a, b);
    return sign != 0 ? sign < 0 : a < b;
  });
  return order;
}

inline int compare_keys(Index a, Index b) { return a < b ? -1 : a > b ? 1 : 0; }

inline void run_arg_extreme(Context& c) {
  const Tensor& x = c.input(0);
  const std::size_t axis = axis_of(int_of(c, "axis", 0), x.rank());
  const int wanted = c.node().op() == op::ArgMax ? 1 : -1;
  const bool last = flag_of(c, "select_last_index");
  const Indices keys = sort_keys(c, x);
  Ints sizes = x.sizes();
  sizes[axis] = 1;
  const Indices y = Indices::zeros(c, sizes);
  const Lanes lanes = lanes_of(x.sizes(), axis);
  require(lanes.length > 0 || y.count() == 0, "the axis is empty");
  // As ReduceMin gives NaN, ArgMin finds it.
  if (wanted < 0 && is_floating(x.type())) std::replace(keys.data, keys.data + keys.count(), INT64_MAX, INT64_MIN);
  for (Index lane = 0; lane < y.count(); ++lane) {
    const Index* row = keys.data + lane / lanes.inner * lanes.length * lanes.inner + lane % lanes.inner;
    for (Index i = 1; i < lanes.length; ++i) {
      const int sign = compare_keys(row[i * lanes.inner], row[y[lane] * lanes.inner]);
      if (sign == wanted || (sign == 0 && last)) y[lane] = i;
    }
  }
  c.set_output(0, flag_of(c, "keepdims", true) ? y.tensor : without_axis(y.tensor, axis));
}

inline void run_top_k(Context& c) {
  const Tensor& x = c.input(0);
  const std::size_t axis = axis_of(int_of(c, "axis", -1), x.rank());
  const Index k = c.node().opset() < 10 ? int_of(c, "k") : scalar_integer(c, 1);
  const Lanes lanes = lanes_of(x.sizes(), axis);
  if (k < 0 || k > lanes.length) fail({"can't take the top ", k, " of ", lanes.length});
  const int direction = flag_of(c, "largest", true) ? -1 : 1;
  Ints sizes = x.sizes();
  sizes[axis] = k;
  const Indices keys = sort_keys(c, x);
  const Tensor values = c.allocate(x.type(), sizes);
  const Indices places = Indices::zeros(c, sizes);
  const Mover mover(values, x);
  for (Index lane = 0; lane < lanes.outer * lanes.inner; ++lane) {
    const Index from = lane / lanes.inner * lanes.length * lanes.inner + lane % lanes.inner;
    const Index to = lane / lanes.inner * k * lanes.inner + lane % lanes.inner;
    const Indices order = sorted_places(c, lanes.length, [&](Index a, Index b) {
      return direction * compare_keys(keys[from + a * lanes.inner], keys[from + b * lanes.inner]);
    });
    for (Index i = 0; i < k; ++i) {
      places[to + i * lanes.inner] = order[i];
      mover.copy(to + i * lanes.inner, from + order[i] * lanes.inner);
    }
  }
  c.set_output(0, values);
  c.set_output(1, places.tensor);
}

inline void run_unique(Context& c) {
  const Tensor x = c.node().attribute("axis") != nullptr ? c.input(0) : c.input(0).reshaped({count(c.input(0))});
  const std::size_t axis = axis_of(int_of(c, "axis", 0), x.rank());
  const Tensor slices = move_axis(c, x, axis, 0);
  const Index n = slices.sizes()[0];
  const Index width = product(slices.sizes(), 1);
  const std::string* strings = x.type() == ElementType::String ? elements<const std::string>(slices) : nullptr;
  const Indices keys = strings == nullptr ? sort_keys(c, slices) : Indices::zeros(c, {0});
  const auto compare = [&](Index a, Index b) {
    int sign = 0;
    for (Index i = a * width, j = b * width; sign == 0 && i < (a + 1) * width; ++i, ++j) {
      sign = strings != nullptr ? strings[i].compare(strings[j]) : compare_keys(keys[i], keys[j]);
    }
    return sign;
  };
  const Indices order = sorted_places(c, n, compare);
  const Indices first_of = Indices::zeros(c, {n});  // the first slice that equals each
  Index distinct = 0;
  for (Index i = 0; i < n; ++i) {
    const bool repeats = i > 0 && compare(order[i - 1], order[i]) == 0;
    first_of[order[i]] = repeats ? first_of[order[i - 1]] : order[i];
    distinct += repeats ? 0 : 1;
  }
  const bool sorted = flag_of(c, "sorted", true);
  const Indices firsts = Indices::zeros(c, {distinct});
  const Indices counts = Indices::zeros(c, {distinct});
  const Indices inverse = Indices::zeros(c, {n});
  for (Index i = 0, next = 0; i < n; ++i) {
    const Index at = sorted ? order[i] : i;
    if (first_of[at] == at) firsts[next++] = at;
    inverse[at] = first_of[at] == at ? next - 1 : inverse[first_of[at]];
    ++counts[inverse[at]];
  }
  c.set_output(0, gather(c, x, axis, firsts));
  c.set_output(1, firsts.tensor);
  c.set_output(2, inverse.tensor);
  c.set_output(3, counts.tensor);
}

inline void run_non_zero(Context& c) {
  const Tensor& x = c.input(0);
  const Array<bool> truths(c, x.type() != ElementType::String
                                  ? x
                                  : combine(c, op::Xor, combine(c, op::Equal, x, Tensor::scalar(std::string())), 1));
  const Index found = std::count(truths.data, truths.data + truths.count(), true);
  const Indices y = Indices::zeros(c, {length_of(x.sizes()), found});
  Ints position(x.rank());
  for (Index i = 0, next = 0; i < truths.count(); ++i, advance(position, x.sizes())) {
    if (!truths[i]) continue;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) y[static_cast<Index>(axis) * found + next] = position[axis];
    ++next;
  }
  c.set_output(0, y.tensor);
}

/// Intersection over union, in float as the runtimes compute it, since a tie with the threshold is common.
inline float overlap_of(const float* a, const float* b, bool centered) {
  float shared = 1;
  float areas[2] = {1, 1};
  for (int axis = 0; axis < 2; ++axis) {
    const auto low = [&](const float* box) {
      return centered ? box[axis] - box[axis + 2] / 2 : std::min(box[axis], box[axis + 2]);
    };
    const auto high = [&](const float* box) {
      return centered ? box[axis] + box[axis + 2] / 2 : std::max(box[axis], box[axis + 2]);
    };
    shared *= std::max(std::min(high(a), high(b)) - std::max(low(a), low(b)), 0.0F);
    areas[0] *= high(a) - low(a);
    areas[1] *= high(b) - low(b);
  }
  return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

inline void run_non_max_suppression(Context& c) {
  const Array<float> boxes(c, c.input(0));
  const Array<float> scores(c, c.input(1));
  require_rank(scores.tensor, 3, "the scores");
  const Index classes = size_of(scores.tensor, 1);
  const Index n = size_of(scores.tensor, 2);
  require_sizes(boxes.tensor, {size_of(scores.tensor, 0), n, 4}, "the boxes");
  const Index most = std::clamp<Index>(scalar_integer(c, 2, 0), 0, n);
  const double most_overlap = scalar_real(c, 3, 0);
  const double least_score = scalar_real(c, 4, 0);
  const bool centered = flag_of(c, "center_point_box");
  const Indices keys = sort_keys(c, scores.tensor);
  const Index groups = most == 0 ? 0 : scores.count() / n;
  const Indices chosen = Indices::zeros(c, {groups * most, 3});
  Index total = 0;
  for (Index group = 0; group < groups; ++group) {
    const float* own = boxes.data + group / classes * n * 4;
    const Indices order =
        sorted_places(c, n, [&](Index a, Index b) { return compare_keys(keys[group * n + b], keys[group * n + a]); });
    for (Index i = 0, first = total; i < n && total - first < most; ++i) {
      bool keeps = !c.has_input(4) || scores[group * n + order[i]] > least_score;
      for (Index k = first; keeps && k < total; ++k) {
        keeps = !(overlap_of(own + order[i] * 4, own + chosen[k * 3 + 2] * 4, centered) > most_overlap);
      }
      if (!keeps) continue;
      chosen[total * 3] = group / classes;
      chosen[total * 3 + 1] = group % classes;
      chosen[total++ * 3 + 2] = order[i];
    }
  }
  c.set_output(0, slice_axis(c, chosen.tensor, 0, 0, total));
}

DIMGUARD_INLINE void add_search_kernels(Kernels& table) {
  add_all(table, {{op::ArgMax, run_arg_extreme},
                  {op::ArgMin, run_arg_extreme},
                  {op::NonMaxSuppression, run_non_max_suppression},
                  {op::NonZero, run_non_zero},
                  {op::TopK, run_top_k},
                  {op::Unique, run_unique}});
}

}  // namespace dimguard::detail::kernels
