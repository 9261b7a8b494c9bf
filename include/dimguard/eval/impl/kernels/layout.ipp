#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline void run_identity(Context& c) { c.set_output(0, c.datum(0)); }

inline void run_shape(Context& c) {
  const Ints& sizes = c.input(0).sizes();
  const Index rank = length_of(sizes);
  const auto clamped = [&](Index axis) {
    return static_cast<std::size_t>(std::clamp<Index>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  c.set_output(0, list_of(c, sublist(sizes, clamped(int_of(c, "start", 0)), clamped(int_of(c, "end", rank)))));
}

inline void run_size(Context& c) { c.set_output(0, Tensor::scalar(count(c.input(0)))); }

inline void run_reshape(Context& c) {
  const Tensor& x = c.input(0);
  const Ints target = integers(c, 1);
  const bool copies = !flag_of(c, "allowzero");
  const auto refuse = [&] { fail({"can't reshape ", x.sizes(), " to ", target}); };
  Ints sizes = target;
  Index* open = nullptr;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 0 && copies) {
      if (i >= x.rank()) refuse();
      sizes[i] = x.sizes()[i];
    } else if (sizes[i] < 0) {
      if (sizes[i] != -1 || open != nullptr) refuse();
      open = &sizes[i];
      *open = 1;
    }
  }
  if (open != nullptr) {
    if (product(sizes) == 0) refuse();
    *open = count(x) / product(sizes);
  }
  if (product(sizes) != count(x)) refuse();
  c.set_output(0, x.reshaped(sizes));
}

inline void run_flatten(Context& c) {
  const Tensor& x = c.input(0);
  const Index given = int_of(c, "axis", 1);
  const std::size_t axis = given == length_of(x.sizes()) ? x.rank() : axis_of(given, x.rank());
  c.set_output(0, x.reshaped({product(x.sizes(), 0, axis), product(x.sizes(), axis)}));
}

inline void run_squeeze(Context& c) {
  const Tensor& x = c.input(0);
  const std::optional<Ints> axes = listed(c, "axes", 13, 1);
  // Runtimes squeeze all axes of size 1 here, and ONNX's own inference none.
  if (axes && axes->empty() && std::count(x.sizes().begin(), x.sizes().end(), 1) > 0)
    unsupported({"an empty list of axes"});
  Ints sizes = x.sizes();
  for (const Index each : axes.value_or(Ints{})) {
    const std::size_t axis = axis_of(each, x.rank());
    if (x.sizes()[axis] != 1) fail({"axis ", each, " of ", x.sizes(), " must have size 1"});
    sizes[axis] = -1;
  }
  std::erase(sizes, axes ? -1 : 1);
  c.set_output(0, x.reshaped(sizes));
}

inline void run_unsqueeze(Context& c) {
  const Tensor& x = c.input(0);
  const std::optional<Ints> axes = listed(c, "axes", 13, 1);
  if (!axes) fail({"the axes are missing"});
  Ints sizes(x.rank() + axes->size(), -1);
  for (const Index each : *axes) {
    Index& size = sizes[axis_of(each, sizes.size())];
    require(size < 0, "an axis is repeated");
    size = 1;
  }
  std::size_t next = 0;
  for (Index& size : sizes) {
    if (size < 0) size = x.sizes()[next++];
  }
  c.set_output(0, x.reshaped(sizes));
}

inline void run_transpose(Context& c) {
  Ints reversed = all_axes(c.input(0).rank());
  std::reverse(reversed.begin(), reversed.end());
  c.set_output(0, transpose(c, c.input(0), ints_of(c, "perm", reversed)));
}

inline void run_expand(Context& c) {
  const Ints target = integers(c, 1);
  for (const Index size : target) require(size >= 0, "a size is negative");
  c.set_output(0, expand(c, c.input(0), broadcast_sizes(c.input(0).sizes(), target)));
}

inline void run_tile(Context& c) {
  const Tensor& x = c.input(0);
  const Ints repeats = integers(c, 1);
  require(repeats.size() == x.rank(), "there must be one repeat for each axis");
  const Ints own = strides_of(x.sizes());
  Ints sizes;
  Ints walked;
  Ints strides;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    require(repeats[i] >= 0, "a repeat is negative");
    sizes.push_back(checked_multiply(repeats[i], x.sizes()[i]));
    walked = joined(walked, {repeats[i], x.sizes()[i]});
    strides = joined(strides, {0, own[i]});
  }
  const Tensor y = c.allocate(x.type(), sizes);
  const Mover mover(y, x);
  for (Rows row(walked, {strides}); row; row.next()) mover.copy(row.position, row.offset[0], row.length, row.step[0]);
  c.set_output(0, y);
}

inline void run_concat(Context& c) {
  std::vector<Tensor> parts;
  for (std::size_t i = 0; i < c.node().input_count(); ++i) parts.push_back(c.input(i));
  c.set_output(0, concatenate(c, parts, int_of(c, "axis")));
}

inline void run_split(Context& c) {
  const Tensor& x = c.input(0);
  const std::size_t axis = axis_of(int_of(c, "axis", 0), x.rank());
  const Index total = x.sizes()[axis];
  const auto parts = static_cast<Index>(c.node().output_count());
  require(parts > 0 && int_of(c, "num_outputs", parts) == parts, "num_outputs is not the number of outputs");
  Ints lengths = listed(c, "split", 13, 1).value_or(Ints{});
  if (lengths.empty()) {
    lengths.assign(c.node().output_count(), ceil_divide(total, parts));
    if (c.node().opset() >= 18) lengths.back() = total - lengths.back() * (parts - 1);
  }
  Index sum = 0;
  for (const Index length : lengths) sum = checked_add(sum, length);
  if (length_of(lengths) != parts || sum != total)
    fail({"can't split ", total, " into ", parts, " parts of ", lengths});
  Index first = 0;
  for (std::size_t i = 0; i < lengths.size(); first += lengths[i++])
    c.set_output(i, slice_axis(c, x, axis, first, lengths[i]));
}

inline void run_slice(Context& c) {
  const Tensor& x = c.input(0);
  const std::optional<Ints> starts = listed(c, "starts", 10, 1);
  const std::optional<Ints> ends = listed(c, "ends", 10, 2);
  if (!starts || !ends) fail({"the starts or the ends are missing"});
  const Ints axes = listed(c, "axes", 10, 3).value_or(all_axes(starts->size()));
  const Ints steps = c.has_input(4) ? integers(c, 4) : Ints(starts->size(), 1);
  require(ends->size() == starts->size() && axes.size() == starts->size() && steps.size() == starts->size(),
          "starts, ends, axes and steps differ in length");
  Ints sizes = x.sizes();
  Ints strides = strides_of(sizes);
  Ints seen(x.rank());
  Index offset = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axis_of(axes[i], x.rank());
    require(seen[axis]++ == 0, "an axis is repeated");
    require(steps[i] != 0, "a step is 0");
    const Index size = sizes[axis];
    if (size == 0) continue;
    const Index step = std::clamp(steps[i], -size, size);
    const Index last = step > 0 ? size : size - 1;
    const auto place = [&](Index index, Index least) {
      return std::clamp(index < 0 ? index + size : index, least, last);
    };
    const Index start = place((*starts)[i], 0);
    const Index end = place((*ends)[i], step > 0 ? 0 : -1);
    sizes[axis] = std::max<Index>(0, step > 0 ? ceil_divide(end - start, step) : ceil_divide(start - end, -step));
    offset += start * strides[axis];
    strides[axis] *= step;
  }
  c.set_output(0, read_strided(c, x, sizes, strides, offset));
}

/// Pads with a constant. Negative amounts crop.
inline Tensor pad_constant(Context& c, const Tensor& x, const Ints& before, const Ints& sizes, const Datum& value) {
  Tensor y =
      value ? read_strided(c, value.tensor().reshaped({}), sizes, Ints(sizes.size())) : c.allocate(x.type(), sizes);
  const Mover mover(y, x);
  const Ints from_strides = strides_of(x.sizes());
  const Ints to_strides = strides_of(sizes);
  Ints shared(sizes.size());
  Index from = 0;
  Index to = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (before[i] >= sizes[i] || before[i] <= -x.sizes()[i]) return y;
    const Index skipped = std::max<Index>(-before[i], 0);
    const Index added = std::max<Index>(before[i], 0);
    shared[i] = std::min(x.sizes()[i] - skipped, sizes[i] - added);
    from += skipped * from_strides[i];
    to += added * to_strides[i];
  }
  for (Rows row(shared, {to_strides, from_strides}); row; row.next()) {
    mover.copy(to + row.offset[0], from + row.offset[1], row.length, row.step[1], row.step[0]);
  }
  return y;
}

enum class PadMode : std::uint8_t { Constant, Reflect, Edge, Wrap };

/// Crops first, and then repeats what is left.
inline Tensor pad_axis(Context& c, const Tensor& x, std::size_t axis, Index before, Index after, PadMode mode) {
  const Index size = x.sizes()[axis];
  require(before >= -size && after >= -size, "the pads remove more than there is");
  const Index skipped = std::max<Index>(-before, 0);
  const Index kept = size - skipped - std::max<Index>(-after, 0);
  require(kept > 0, "there are no elements to pad with");
  const Indices source = Indices::zeros(c, {size + before + after});
  const Index period = mode == PadMode::Wrap ? kept : std::max<Index>(2 * (kept - 1), 1);
  for (Index i = 0; i < source.count(); ++i) {
    const Index at = i - std::max<Index>(before, 0);
    const Index phase = at - floor_divide(at, period) * period;
    source[i] = skipped + (mode == PadMode::Edge ? std::clamp<Index>(at, 0, kept - 1)
                           : phase < kept        ? phase
                                                 : period - phase);
  }
  return gather(c, x, axis, source);
}

inline void run_pad(Context& c) {
  Tensor x = c.input(0);
  const auto mode = static_cast<PadMode>(choice_of(c, "mode", {"constant", "reflect", "edge", "wrap"}));
  const Ints pads = listed(c, "pads", 11, 1).value_or(Ints{});
  const Ints axes = c.has_input(3) ? integers(c, 3) : all_axes(x.rank());
  require(pads.size() == 2 * axes.size(), "there must be two pads for each axis");
  Ints before(x.rank());
  Ints seen(x.rank());
  Ints sizes = x.sizes();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axis_of(axes[i], x.rank());
    require(seen[axis]++ == 0, "an axis is repeated");
    before[axis] = pads[i];
    sizes[axis] = checked_add(checked_add(sizes[axis], pads[i]), pads[i + axes.size()]);
    require(sizes[axis] >= 0, "the pads remove more than there is");
  }
  if (product(sizes) == 0) return c.set_output(0, c.allocate(x.type(), sizes));
  if (mode == PadMode::Constant) {
    const Datum value = c.node().opset() < 11 ? scalar_of(x.type(), real_of(c, "value", 0)) : c.datum(2);
    return c.set_output(0, pad_constant(c, x, before, sizes, value));
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index after = pads[i + axes.size()];
    if (pads[i] != 0 || after != 0) x = pad_axis(c, x, axis_of(axes[i], x.rank()), pads[i], after, mode);
  }
  c.set_output(0, x);
}

inline void run_center_crop_pad(Context& c) {
  const Tensor& x = c.input(0);
  const Ints target = integers(c, 1);
  const Ints axes = ints_of(c, "axes", all_axes(x.rank()));
  require(target.size() == axes.size(), "there must be one size for each axis");
  Ints sizes = x.sizes();
  Ints before(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axis_of(axes[i], x.rank());
    require(target[i] >= 0, "a size is negative");
    sizes[axis] = target[i];
    before[axis] = (target[i] - x.sizes()[axis]) / 2;
  }
  c.set_output(0, pad_constant(c, x, before, sizes, {}));
}

inline void run_rearrange_blocks(Context& c) {
  const Tensor& x = c.input(0);
  require_rank(x, 4, "the input");
  const Index block = int_of(c, "blocksize");
  require(block > 0, "the block size must be positive");
  const Index area = checked_multiply(block, block);
  const Ints& n = x.sizes();
  if (c.node().op() == op::SpaceToDepth) {
    require(n[2] % block == 0 && n[3] % block == 0, "the block size must divide the height and the width");
    const Tensor blocks = x.reshaped({n[0], n[1], n[2] / block, block, n[3] / block, block});
    return c.set_output(
        0, transpose(c, blocks, {0, 3, 5, 1, 2, 4}).reshaped({n[0], n[1] * area, n[2] / block, n[3] / block}));
  }
  require(n[1] % area == 0, "the block's area must divide the channels");
  const Tensor y = choice_of(c, "mode", {"DCR", "CRD"}) == 0
                       ? transpose(c, x.reshaped({n[0], block, block, n[1] / area, n[2], n[3]}), {0, 3, 4, 1, 5, 2})
                       : transpose(c, x.reshaped({n[0], n[1] / area, block, block, n[2], n[3]}), {0, 1, 4, 2, 5, 3});
  c.set_output(0, y.reshaped({n[0], n[1] / area, n[2] * block, n[3] * block}));
}

DIMGUARD_INLINE void add_layout_kernels(Kernels& table) {
  add_all(table, {{op::CenterCropPad, run_center_crop_pad},
                  {op::Concat, run_concat},
                  {op::DepthToSpace, run_rearrange_blocks},
                  {op::Expand, run_expand},
                  {op::Flatten, run_flatten},
                  {op::Identity, run_identity},
                  {op::Pad, run_pad},
                  {op::Reshape, run_reshape},
                  {op::Shape, run_shape},
                  {op::Size, run_size},
                  {op::Slice, run_slice},
                  {op::SpaceToDepth, run_rearrange_blocks},
                  {op::Split, run_split},
                  {op::Squeeze, run_squeeze},
                  {op::Tile, run_tile},
                  {op::Transpose, run_transpose},
                  {op::Unsqueeze, run_unsqueeze}});
}

}  // namespace dimguard::detail::kernels
