#pragma once

#include <cstring>

#include "dimguard/eval/impl/kernels/movement.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE Mover::Mover(const Tensor& to, const Tensor& from)
    : to_(static_cast<std::byte*>(storage_of(to, to.type()))),
      from_(static_cast<const std::byte*>(storage_of(from, to.type()))),
      width_(bit_width(to.type())) {}

template <Index Bytes>
void copy_words(std::byte* to, const std::byte* from, Index count, Index from_step, Index to_step) {
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_step * Bytes, from + i * from_step * Bytes, Bytes);
}

DIMGUARD_INLINE void Mover::copy(Index to, Index from, Index count, Index from_step, Index to_step) const {
  if (count <= 0) return;
  if (width_ < 8) {
    for (Index i = 0; i < count; ++i) {
      const auto target = static_cast<std::size_t>(to + i * to_step);
      const auto source = static_cast<std::size_t>(from + i * from_step);
      if (width_ == 0) {
        reinterpret_cast<std::string*>(to_)[target] = reinterpret_cast<const std::string*>(from_)[source];
      } else {
        store_bits(to_, width_, target, load_bits(from_, width_, source));
      }
    }
    return;
  }
  const auto bytes = static_cast<Index>(width_ / 8);
  std::byte* target = to_ + to * bytes;
  const std::byte* source = from_ + from * bytes;
  if (from_step == 1 && to_step == 1) {
    std::memcpy(target, source, static_cast<std::size_t>(count * bytes));
    return;
  }
  if (bytes == 1) copy_words<1>(target, source, count, from_step, to_step);
  if (bytes == 2) copy_words<2>(target, source, count, from_step, to_step);
  if (bytes == 4) copy_words<4>(target, source, count, from_step, to_step);
  if (bytes == 8) copy_words<8>(target, source, count, from_step, to_step);
  if (bytes == 16) copy_words<16>(target, source, count, from_step, to_step);
}

DIMGUARD_INLINE Tensor duplicate(Context& c, const Tensor& x) {
  Tensor y = c.allocate(x.type(), x.sizes());
  Mover(y, x).copy(0, 0, count(x));
  return y;
}

DIMGUARD_INLINE Tensor read_strided(Context& c, const Tensor& x, const Ints& sizes, const Ints& strides, Index offset) {
  Tensor y = c.allocate(x.type(), sizes);
  const Mover mover(y, x);
  for (Rows row(sizes, {strides}); row; row.next())
    mover.copy(row.position, offset + row.offset[0], row.length, row.step[0]);
  return y;
}

DIMGUARD_INLINE Tensor expand(Context& c, const Tensor& x, const Ints& sizes) {
  const Ints strides = broadcast_strides(x.sizes(), sizes);
  return product(sizes) == count(x) ? x.reshaped(sizes) : read_strided(c, x, sizes, strides);
}

DIMGUARD_INLINE Tensor transpose(Context& c, const Tensor& x, const Ints& permutation) {
  const Ints own = strides_of(x.sizes());
  Ints unused(x.rank(), 1);
  Ints sizes;
  Ints strides;
  bool in_order = true;  // but for axes of size 1
  Index previous = -1;
  for (const Index each : permutation) {
    const auto axis = static_cast<std::size_t>(each);
    if (permutation.size() != x.rank() || axis >= x.rank() || unused[axis]-- == 0) break;
    sizes.push_back(x.sizes()[axis]);
    strides.push_back(own[axis]);
    if (sizes.back() == 1) continue;
    in_order = in_order && each > previous;
    previous = each;
  }
  if (sizes.size() != x.rank() || sizes.size() != permutation.size()) {
    fail({permutation, " is no permutation of ", x.rank(), " axes"});
  }
  return in_order ? x.reshaped(sizes) : read_strided(c, x, sizes, strides);
}

DIMGUARD_INLINE Tensor transpose_matrices(Context& c, const Tensor& x) {
  return move_axis(c, x, axis_of(-2, x.rank()), x.rank() - 1);
}

DIMGUARD_INLINE Tensor move_axis(Context& c, const Tensor& x, std::size_t from, std::size_t to) {
  Ints order = all_axes(x.rank());
  for (; from < to; ++from) std::swap(order[from], order[from + 1]);
  for (; from > to; --from) std::swap(order[from], order[from - 1]);
  return transpose(c, x, order);
}

DIMGUARD_INLINE Tensor slice_axis(Context& c, const Tensor& x, std::size_t axis, Index first, Index length) {
  Ints sizes = x.sizes();
  if (first < 0 || length < 0 || length > sizes[axis] - first) {
    fail({"can't take ", length, " elements from position ", first, " of ", sizes[axis]});
  }
  if (length == sizes[axis]) return x;
  const Ints strides = strides_of(sizes);
  sizes[axis] = length;
  return read_strided(c, x, sizes, strides, first * strides[axis]);
}

DIMGUARD_INLINE Tensor gather(Context& c, const Tensor& x, std::size_t axis, const Indices& indices) {
  const Ints& sizes = x.sizes();
  Tensor y =
      c.allocate(x.type(), joined(joined(sublist(sizes, 0, axis), indices.tensor.sizes()), sublist(sizes, axis + 1)));
  if (y.count() == 0) return y;
  const Mover mover(y, x);
  const Index inner = product(sizes, axis + 1);
  const Index outer = product(sizes, 0, axis);
  for (Index block = 0, out = 0; block < outer; ++block) {
    for (Index i = 0; i < indices.count(); ++i, out += inner) {
      mover.copy(out, (block * sizes[axis] + index_in(indices[i], sizes[axis])) * inner, inner);
    }
  }
  return y;
}

DIMGUARD_INLINE Tensor concatenate(Context& c, std::span<const Tensor> parts, Index axis) {
  require(!parts.empty(), "there is nothing to join");
  const std::size_t along = axis_of(axis, parts[0].rank());
  Ints sizes = parts[0].sizes();
  Index total = 0;
  for (const Tensor& part : parts) {
    require_same_type(parts[0], part);
    if (part.rank() == sizes.size()) sizes[along] = part.sizes()[along];
    if (part.sizes() != sizes)
      fail({"can't join the sizes ", parts[0].sizes(), " and ", part.sizes(), " on axis ", axis});
    total = checked_add(total, sizes[along]);
  }
  if (parts.size() == 1) return parts[0];
  sizes[along] = total;
  Tensor y = c.allocate(parts[0].type(), sizes);
  const Lanes lanes = lanes_of(sizes, along);
  Index start = 0;
  for (const Tensor& part : parts) {
    const Mover mover(y, part);
    const Index run = part.sizes()[along] * lanes.inner;
    for (Index i = 0; run > 0 && i < lanes.outer; ++i) mover.copy(i * total * lanes.inner + start, i * run, run);
    start += run;
  }
  return y;
}

DIMGUARD_INLINE Tensor concatenate(Context& c, const Tensor& front, const Tensor& back, Index axis) {
  const Tensor parts[] = {front, back};
  return concatenate(c, parts, axis);
}

DIMGUARD_INLINE Tensor stack(Context& c, std::span<const Tensor> parts, Index axis) {
  std::vector<Tensor> raised;
  for (const Tensor& part : parts) raised.push_back(with_axis(part, axis_of(axis, part.rank() + 1)));
  return concatenate(c, raised, axis);
}

DIMGUARD_INLINE Tensor with_axis(const Tensor& x, std::size_t axis) {
  return x.reshaped(joined(joined(sublist(x.sizes(), 0, axis), {1}), sublist(x.sizes(), axis)));
}

DIMGUARD_INLINE Tensor without_axis(const Tensor& x, std::size_t axis) {
  if (x.sizes()[axis] != 1) fail({"axis ", axis, " of ", x.sizes(), " must have size 1"});
  return x.reshaped(joined(sublist(x.sizes(), 0, axis), sublist(x.sizes(), axis + 1)));
}

}  // namespace dimguard::detail::kernels
