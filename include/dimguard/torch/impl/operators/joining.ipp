// Joining, splitting, repeating and padding.
#pragma once

#include <algorithm>

#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Terms tensors(Call c) { return c.list(0, c->result_type()); }

inline Term concatenated(Terms parts, std::int64_t axis) {
  // PyTorch skips an empty vector, whatever the rank of the others.
  const Term first = parts.at(0);
  std::erase_if(parts, [](const Term& part) { return part.rank() == 1 && part.size(0).is(0); });
  return parts.empty() ? first : cat(parts, axis);
}

/// The pieces between `bounds`. They are views.
inline Terms pieces(Call c, const Dims& bounds) {
  const Term x = c[0];
  c->results_are_views();
  Dims lengths;
  bool fits = true;
  for (std::size_t i = 0; i <= bounds.size(); ++i) {
    lengths.push_back((i < bounds.size() ? bounds[i] : x.size(c.dim(0))) - (i > 0 ? bounds[i - 1] : Dim(0)));
    fits = fits && c.builder().proven(lengths.back() >= 0);
  }
  if (fits) return x.split(c.dim(0), lengths);
  Terms parts;
  for (std::size_t i = 0; i <= bounds.size(); ++i) {
    parts.push_back(x.slice(c.dim(0), i > 0 ? bounds[i - 1] : Dim(0), i < bounds.size() ? bounds[i] : Dim(to_end)));
  }
  return parts;
}

/// As many pieces as the file records, of which all but the last have this length.
inline Terms equal_pieces(Call c, Dim length) {
  Dims bounds;
  for (std::size_t i = 1; i < c->result_count(); ++i) bounds.push_back(length * i);
  return pieces(c, bounds);
}

/// Between the given bounds, or as equal as can be.
inline Terms sections(Call c) {
  if (c->argument(1).kind == TorchValue::Kind::List) return pieces(c, c->sizes(1));
  const Dim size = c[0].size(c.dim(0));
  const std::size_t count = c->result_count();
  Dims bounds;
  for (std::size_t i = 1; i < count; ++i) bounds.push_back(floor_div(size, count) * i + min(size % count, i));
  return pieces(c, bounds);
}

inline Terms sized_pieces(Call c) {
  c->results_are_views();
  return c[0].split(c.dim(0), c->sizes(1));
}

inline Term tiled(const Term& x, Dims times) {
  if (times.size() < x.shape().rank()) times.insert(times.begin(), x.shape().rank() - times.size(), 1);
  const Term full_rank = x.unsqueeze(0, static_cast<std::int64_t>(times.size()) - x.rank());
  bool only_broadcasts = true;
  Dims sizes = full_rank.sizes();
  for (std::size_t i = 0; i < times.size(); ++i) {
    only_broadcasts = only_broadcasts && (sizes[i].is(1) || times[i].is(1));
    sizes[i] *= times[i];
  }
  return only_broadcasts ? x.expand(sizes) : full_rank.apply(op::Tile, {x.list(times)});
}

/// 0 as often as the first of `counts` says, then 1, and so on.
inline Term repeated_positions(Call c, const Term& given) {
  const Term counts = given.to(ElementType::Int64);
  const Dim total = c->has("output_size") ? c->size("output_size") : c.builder().item(counts.sum({0}));
  const Term ends = counts.full({total + 1}, 0).scatter(0, counts.running_sum(0), 1, "add");
  return ends.running_sum(0).slice(0, 0, -1);
}

inline Term rolled(const Term& x, std::int64_t axis, Dim shift) {
  const Dim size = x.size(axis);
  // Slices clamp, so a shift by 1 is right at every size.
  const bool is_short = shift.is(1) || shift.is(-1) || x.builder().proven(shift <= size && -shift <= size);
  const Dim cut = is_short ? -shift : -shift % max(size, 1);
  return cut.is(0) ? x : cat({x.slice(axis, cut, to_end), x.slice(axis, 0, cut)}, axis);
}

inline Terms grid(Call c) {
  Terms axes = c.list(0);
  const bool swaps = c->text("indexing") == "xy" && axes.size() >= 2;
  if (swaps) std::swap(axes[0], axes[1]);
  Dims sizes;
  for (const Term& axis : axes) sizes.push_back(axis.count());
  auto after = static_cast<std::int64_t>(axes.size());
  for (Term& axis : axes) axis = axis.flat().unsqueeze(1, --after).expand(sizes);
  if (swaps) std::swap(axes[0], axes[1]);
  return axes;
}

DIMGUARD_INLINE Term padded(const Term& x, const Dims& pads, const std::string& mode, const Term& value) {
  const std::size_t rank = x.shape().rank();
  expect(pads.size() % 2 == 0 && pads.size() <= 2 * rank,
         "the padding must have two numbers for each of the last axes");
  if (std::all_of(pads.begin(), pads.end(), [](Dim pad) { return pad.is(0); })) return x;
  Dims all(2 * rank, 0);
  for (std::size_t i = 0; i < pads.size(); ++i) all[i % 2 * rank + rank - 1 - i / 2] = pads[i];
  if (mode == "constant") return x.apply(op::Pad, {x.list(all), value});
  if (mode != "circular") return x.apply(op::Pad, {x.list(all)}, {{"mode", mode == "replicate" ? "edge" : mode}});
  // Not Pad's "wrap", which older opsets lack and ONNX Runtime refuses for empty tensors.
  Term wrapped = x;
  for (const std::int64_t axis : x.axes()) {
    const Dim before = item(all, axis);
    const Dim after = item(all, x.rank() + axis);
    if (before.is(0) && after.is(0)) continue;
    const Term kept = wrapped.slice(axis, max(-before, 0), x.size(axis) + min(after, 0));
    wrapped = cat(
        {kept.slice(axis, kept.size(axis) - max(before, 0), to_end), kept, kept.slice(axis, 0, max(after, 0))}, axis);
  }
  return wrapped;
}

inline Term block_diagonal(Call c) {
  Terms blocks = tensors(c);
  Dim after = 0;
  for (Term& block : blocks) after += (block = block.unsqueeze(0, 2 - block.rank())).size(1);
  Dim before = 0;
  for (Term& block : blocks) {
    const Dim width = block.size(1);
    block = block.pad(1, before, after -= width);
    before += width;
  }
  return cat(blocks, 0);
}

inline Term stacked_sequences(Call c) {
  Terms rows = tensors(c);
  Dim longest = 0;
  for (const Term& row : rows) longest = max(longest, row.size(0));
  for (Term& row : rows) {
    const Term filling = row.full(row.sizes_with(0, 1, {longest - row.size(0)}), c->real("padding_value", 0));
    row = c->text("padding_side") == "left" ? cat({filling, row}, 0) : cat({row, filling}, 0);
  }
  return stack(rows, c->flag("batch_first") ? 0 : 1);
}

inline Term triangle(Call c, bool upper) {
  const Term x = c[0].is(ElementType::Bool) || is_floating(c[0].element_type()) ? c[0] : c.as(0, ElementType::Int64);
  return x.apply(op::Trilu, {c->has("diagonal") ? c["diagonal"] : Term()}, {{"upper", upper}});
}

inline void add_splits(const Table& add) {
  add("split.Tensor unsafe_split", [](Call c) { return equal_pieces(c, c->size(1)); });
  add("split split_with_sizes unsafe_split_with_sizes", sized_pieces);
  add("chunk unsafe_chunk", [](Call c) { return equal_pieces(c, ceil_div(c[0].size(c.dim(0)), c->size(1))); });
  add("tensor_split.indices tensor_split.sections", sections);
  add("hsplit vsplit dsplit", [](Call c) {
    c->set("dim", Dim(c.is("dsplit") ? 2 : c.is("hsplit") && c[0].rank() > 1 ? 1 : 0));
    return sections(c);
  });
  add("unbind", [](Call c) {
    c->results_are_views();
    Terms items;
    while (items.size() < c->result_count()) items.push_back(c[0].at(c.dim(0), items.size()));
    return items;
  });
}

inline void add_repeats(const Table& add) {
  add("repeat tile", [](Call c) { return tiled(c[0], c->sizes(1)); });
  add("repeat_interleave.Tensor", [](Call c) { return repeated_positions(c, c[0]); });
  add("repeat_interleave", [](Call c) {
    const Term x = c->has("dim") ? c[0] : c[0].flat();
    if (!c->argument(1).tensor) return x.repeat_each(c.dim(0), c->size(1));
    return x.take(c.dim(0), repeated_positions(c, c[1].expand({x.size(c.dim(0))})));
  });
  add("meshgrid", grid);
  add("cartesian_prod", [](Call c) {
    Terms columns = grid(c);
    for (Term& column : columns) column = column.flat();
    return columns.size() == 1 ? columns[0] : stack(columns, 1);
  });
  add("broadcast_tensors", [](Call c) {
    Terms all = c.list(0);
    const Dims sizes = broadcast_sizes(all);
    for (Term& each : all) each = each.expand(sizes);
    return all;
  });
}

DIMGUARD_INLINE void add_joining(const Table& add) {
  add_splits(add);
  add_repeats(add);
  add("cat concat concatenate", [](Call c) { return concatenated(tensors(c), c->integer("dim", 0)); });
  add("stack", [](Call c) { return stack(tensors(c), c->integer("dim", 0)); });
  add("hstack vstack row_stack column_stack", [](Call c) {
    Terms parts = tensors(c);
    const auto rank = static_cast<std::int64_t>(c->result_layout().sizes.size());
    for (Term& part : parts) part = part.unsqueeze(c.is("column") ? -1 : 0, rank - part.rank());
    return cat(parts, c.is("vstack") || c.is("row") || rank == 1 ? 0 : 1);
  });

  add("dstack", [](Call c) {
    Terms parts = tensors(c);
    for (Term& part : parts) part = part.rank() >= 3 ? part : part.unsqueeze(0, 2 - part.rank()).unsqueeze(2);
    return cat(parts, 2);
  });
  add("block_diag", block_diagonal);
  add("pad_sequence", stacked_sequences);
  add("fft_fftshift fft_ifftshift", [](Call c) {
    Term x = c[0];
    for (const std::int64_t axis : c.dims()) {
      const Dim cut = c.is("ifft") ? floor_div(x.size(axis), 2) : ceil_div(x.size(axis), 2);
      x = cat({x.slice(axis, cut, to_end), x.slice(axis, 0, cut)}, axis);
    }
    return x;
  });
  add("flip", [](Call c) { return c[0].flip(c->integers(1)); });
  add("fliplr", [](Term x) { return x.flip({1}); });
  add("flipud", [](Term x) { return x.flip({0}); });
  add("rot90", [](Call c) {
    const Ints axes = c->has("dims") ? c->integers("dims") : Ints{0, 1};
    const std::int64_t turns = (c->integer("k", 1) % 4 + 4) % 4;
    if (turns % 2 == 0) return turns == 0 ? c[0] : c[0].flip(axes);
    return c[0].flip({item(axes, turns == 1 ? 1 : 0)}).swap_axes(item(axes, 0), item(axes, 1));
  });
  add("roll", [](Call c) {
    const Ints axes = c->integers("dims");
    const Dims shifts = c->sizes(1);
    Term x = c[0];
    if (axes.empty()) return rolled(x.flat(), 0, item(shifts, 0)).reshape(x.sizes());
    for (std::size_t i = 0; i < axes.size(); ++i) x = rolled(x, axes[i], shifts.at(i));
    return x;
  });
  add("tril", [](Call c) { return triangle(c, false); });
  add("triu", [](Call c) { return triangle(c, true); });

  add("pad constant_pad_nd",
      [](Call c) { return padded(c[0], c->sizes(1), c->text("mode", "constant"), c.optional("value")); });
  add("reflection_pad1d reflection_pad2d reflection_pad3d",
      [](Call c) { return padded(c[0], c->sizes(1), "reflect"); });
  add("replication_pad1d replication_pad2d replication_pad3d",
      [](Call c) { return padded(c[0], c->sizes(1), "replicate"); });
}

}  // namespace dimguard::pt2::detail
