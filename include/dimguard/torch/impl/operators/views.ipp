// Operators whose result shares its storage with their argument, and copies.
#pragma once

#include <algorithm>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/torch/impl/operators/table.hpp"

namespace dimguard::pt2::detail {

inline Term view(Call c, const Term& result) {
  c->results_are_views();
  return result;
}

/// A view with the same elements in the same order.
inline Term reshaping(Call c, const Term& result) {
  c->results_are_views([](TorchCall& call) { return TorchValue(Call(call)["src"].reshape(Call(call)[0].sizes())); });
  return result;
}

/// `reshape` and its like copy where they must, and a copy is contiguous.
inline Term maybe_reshaping(Call c, const Term& result) {
  return c->layout(0).is_contiguous || !c->result_layout().is_contiguous ? reshaping(c, result) : result;
}

/// The size that a -1 in `target` stands for, if the others cancel against `sizes`. Dividing by one that may be 0 would
/// leave a formula that nothing downstream could simplify.
inline std::optional<Dim> missing_size(BasicBuilder& builder, Dims sizes, const Dims& target) {
  Dim divisor = 1;
  for (const Dim known : target) {
    if (known.is(-1)) continue;
    const auto quotient = [&](Dim size) {
      if (identical(size, known)) return Dim(1);
      return as_symbol(known) != nullptr && bounds_of(known).min <= 1 ? substitute(size, known, 1) : size;
    };
    const auto multiple =
        std::find_if(sizes.begin(), sizes.end(), [&](Dim size) { return identical(quotient(size) * known, size); });
    if (multiple != sizes.end()) *multiple = quotient(*multiple);
    if (multiple == sizes.end()) divisor *= known;
  }
  if (!builder.proven(divisor > 0)) return std::nullopt;
  return floor_div(product(sizes), divisor);
}

/// With `part` in the place of the axes from `first` up to `last`.
inline Term reshaped(const Term& x, std::int64_t first, std::int64_t last, Dims part) {
  const auto open = std::find_if(part.begin(), part.end(), [](Dim size) { return size.is(-1); });
  if (open != part.end()) {
    const std::optional<Dim> size = missing_size(x.builder(), x.sizes(first, last), part);
    if (!size) return x.apply(op::Reshape, {x.list(x.sizes_with(first, last, part))});
    *open = *size;
  }
  return x.reshape(x.sizes_with(first, last, part));
}

inline Term squeezed(Call c) {
  const Term x = c[0];
  const Ints recorded = c->layout(0).sizes;
  Ints axes;
  for (const std::int64_t given : c->has("dim") && x.rank() > 0 ? c->integers("dim") : x.axes()) {
    if (item(recorded, x.axis(given)) == 1) {
      axes.push_back(x.axis(given));
    } else if (!c.builder().proven(x.size(given) != 1)) {
      c->warn(concat("axis ", given, " stays, as in the exported program; eager PyTorch drops it where ", x.size(given),
                     " is 1"));
    }
  }
  return reshaping(c, x.squeeze(axes));
}

inline Term expanded(Call c, Dims target) {
  const Term x = c[0];
  for (std::size_t back = 1; back <= target.size(); ++back) {
    Dim& size = target[target.size() - back];
    if (size.is(-1)) size = x.size(-static_cast<std::int64_t>(back));
  }
  return view(c, x.expand(target));
}

inline Term moved(Call c) {
  const Term x = c[0];
  const Ints from = c->integers(1);
  const Ints to = c->integers(2);
  if (x.rank() == 0) return view(c, x);
  Ints order(x.shape().rank(), -1);
  Ints rest = x.axes();
  for (std::size_t i = 0; i < from.size(); ++i) {
    std::erase(rest, order.at(static_cast<std::size_t>(x.axis(to.at(i)))) = x.axis(from[i]));
  }
  std::size_t next = 0;
  for (std::int64_t& axis : order) {
    if (axis < 0) axis = rest.at(next++);
  }
  return view(c, x.permute(order));
}

/// `x` with `part` in the place of a slice.
inline Term with_slice(const Term& x, std::int64_t axis, Dim start, Dim end, Dim step, const Term& part) {
  if (!step.is(1)) return x.scatter_items(axis, x.iota(x.size(axis)).slice(0, start, end, step), part);
  const auto clamped = [&](Dim bound) {
    return x.builder().simplify(select(bound < 0, max(bound + x.size(axis), 0), min(bound, x.size(axis))));
  };
  const bool is_ordered = end.is(to_end) || x.builder().proven(clamped(start) <= clamped(end));
  Terms parts;
  if (!start.is(0)) parts.push_back(x.slice(axis, 0, start));
  parts.push_back(x.like(part));
  if (!end.is(to_end)) parts.push_back(x.slice(axis, is_ordered ? end : max(clamped(start), clamped(end)), to_end));
  return cat(parts, axis);
}

inline Term slice_scatter(Call c) {
  return with_slice(c[0], c.dim(0), c->size("start", 0), c->size("end", to_end), c->size("step", 1), c["src"]);
}

inline Term select_scatter(Call c) {
  const Dim index = c->size("index");
  const Dim end = index.is(-1) ? Dim(to_end) : select(index == -1, c[0].size(c.dim()), index + 1);
  return with_slice(c[0], c.dim(), index, end, 1, c["src"].unsqueeze(c.dim()));
}

DIMGUARD_INLINE Term windows(const Term& x, std::int64_t axis, Dim length, Dim step, Dim dilation) {
  const Dim count = floor_div(x.size(axis) - dilation * (length - 1) - 1, step) + 1;
  const Term places = (x.iota(count) * step).unsqueeze(1) + x.iota(length) * dilation;
  return x.take(axis, places).move(x.axis(axis) + 1, -1);
}

inline Term diagonal_of(const Term& x, Dim offset, std::int64_t first, std::int64_t second) {
  const Term last_two = x.move(first, -1).move(x.axis(second) - (x.axis(first) < x.axis(second) ? 1 : 0), -1);
  const Dim width = last_two.size(-1);
  const Dim length = max(min(last_two.size(-2) + min(offset, 0), width - max(offset, 0)), 0);
  const Term rows = last_two.reshape(last_two.sizes_with(x.rank() - 2, x.rank(), {last_two.size(-2) * width}));
  return rows.take(-1, x.iota(length) * (width + 1) + select(offset >= 0, offset, -offset * width));
}

inline Term diagonal(Call c, const Term& x) {
  return diagonal_of(x, c->size("offset", 0), c->integer("dim1", 0), c->integer("dim2", 1));
}

inline Term embedded_diagonal(const Term& x, Dim offset) {
  const Dim before = max(offset, 0);
  const Dim side = x.size(-1) + max(offset, -offset);
  const Term on_diagonal = (x.iota(side).unsqueeze(1) + offset).eq(x.iota(side));
  return where(on_diagonal, x.pad(-1, before, side - x.size(-1) - before).unsqueeze(-2), 0);
}

/// What `as_strided` reads of `x`, which stands for the first argument.
inline Term strided(Call c, const Term& x) {
  const TorchLayout layout = c->layout(0);
  expect(layout.is_dense, "it has a lowering only for a tensor without gaps or overlaps; call contiguous() first");
  expect(layout.offset || !c->has("storage_offset"), "a symbolic offset into the storage is not known");
  const Dims sizes = c->sizes("size");
  const Dims strides = c->sizes("stride");
  const Dim start = layout.offset.value_or(0);
  Term places = c.term(c.builder().size_value(c->size("storage_offset", start) - start));
  for (std::size_t i = 0; i < sizes.size(); ++i) places = places.unsqueeze(-1) + x.iota(sizes[i]) * strides.at(i);
  return x.permute(layout.order).flat().take(0, places);
}

inline TorchValue converted(Call c) {
  const bool same = c[0].is(c->result_type()) && !c->flag("copy");
  return same && c->layout(0).order == c->result_layout().order ? c->argument(0) : TorchValue(c[0]);
}

inline void add_reshapes(const Table& add) {
  add("view _unsafe_view", [](Call c) { return reshaping(c, reshaped(c[0], 0, to_end, c->sizes(1))); });
  add("view.dtype", [](Call c) {
    const bool same_bits = bit_width(c[0].element_type()) == bit_width(c->result_type()) &&
                           !is_floating(c[0].element_type()) && is_integer(c->result_type());
    expect(same_bits || c[0].is(c->result_type()), "ONNX can't read the bits of one type as another at this opset");
    return converted(c);
  });
  add("view_as", [](Call c) { return reshaping(c, c[0].reshape(c[1].sizes())); });
  add("reshape", [](Call c) { return maybe_reshaping(c, reshaped(c[0], 0, to_end, c->sizes(1))); });
  add("reshape_as", [](Call c) { return maybe_reshaping(c, c[0].reshape(c[1].sizes())); });
  add("flatten ravel", [](Call c) {
    const std::int64_t first = c[0].axis(c->integer("start_dim", 0));
    const std::int64_t last = c[0].axis(c->integer("end_dim", -1)) + 1;
    return maybe_reshaping(c, reshaped(c[0], first, last, {-1}));
  });
  add("unflatten", [](Call c) { return reshaping(c, reshaped(c[0], c.dim(), c.dim() + 1, c->sizes("sizes"))); });
  add("squeeze", squeezed);
  add("unsqueeze", [](Call c) { return reshaping(c, c[0].unsqueeze(c->integer("dim"))); });
  add("atleast_1d.default", [](Call c) { return reshaping(c, c[0].unsqueeze(0, 1 - c[0].rank())); });
  add("atleast_2d.default", [](Call c) { return reshaping(c, c[0].unsqueeze(0, 2 - c[0].rank())); });
  add("atleast_3d.default", [](Call c) {
    const Term matrix = c[0].unsqueeze(0, 2 - c[0].rank());
    return reshaping(c, matrix.unsqueeze(-1, 3 - matrix.rank()));
  });
  add("resize", [](Call c) {
    const Dim count = product(c->sizes(1));
    return c[0].flat().slice(0, 0, count).pad(0, 0, max(count - c[0].count(), 0)).reshape(c->sizes(1));
  });
}

inline void add_slices(const Table& add) {
  add("slice", [](Call c) {
    c->results_are_views([](TorchCall& call) { return TorchValue(slice_scatter(Call(call))); });
    return c[0].slice(c.dim(0), c->size("start", 0), c->size("end", to_end), c->size("step", 1));
  });
  add("select", [](Call c) {
    c->results_are_views([](TorchCall& call) { return TorchValue(select_scatter(Call(call))); });
    return c[0].at(c.dim(), c->size("index"));
  });
  add("narrow", [](Call c) {
    const Dim start = c->size("start") + select(c->size("start") < 0, c[0].size(c.dim()), 0);
    return view(c, c[0].slice(c.dim(), start, start + c->size("length")));
  });
  add("slice_scatter", slice_scatter);
  add("select_scatter", select_scatter);
  add("unfold", [](Call c) { return view(c, windows(c[0], c->integer(1), c->size(2), c->size(3))); });
  add("as_strided", [](Call c) { return view(c, strided(c, c[0])); });
  add("as_strided_scatter", [](Call c) { return c[0].put(strided(c, c[0].positions()), c[1]); });

  add("diagonal", [](Call c) { return view(c, diagonal(c, c[0])); });
  add("linalg_diagonal", [](Call c) {
    return view(c, diagonal_of(c[0], c->size("offset", 0), c->integer("dim1", -2), c->integer("dim2", -1)));
  });
  add("diagflat", [](Call c) { return embedded_diagonal(c[0].flat(), c->size("offset", 0)); });
  add("diagonal_scatter", [](Call c) { return c[0].put(diagonal(c, c[0].positions()), c[1]); });
  add("fill_diagonal", [](Call c) {
    expect(c[0].rank() == 2 && !c->flag("wrap"), "it has a lowering only for a matrix, without wrapping");
    return where(c[0].coordinates(0).eq(c[0].coordinates(1)), c.cast(1), c[0]);
  });
  add("trace", [](Term x) { return diagonal_of(x, 0, 0, 1).sum({0}); });
  add("diag", [](Call c) {
    const Dim offset = c->size("diagonal", 0);
    return c[0].rank() == 1 ? embedded_diagonal(c[0], offset) : diagonal_of(c[0], offset, 0, 1);
  });
  add("diag_embed", [](Call c) {
    const Term square = embedded_diagonal(c[0], c->size("offset", 0));
    const Ints pair{square.axis(c->integer("dim1", -2)), square.axis(c->integer("dim2", -1))};
    Ints order = square.axes();
    std::erase_if(order, [&](std::int64_t axis) { return axis == pair[0] || axis == pair[1]; });
    order.insert(order.end(), pair.begin(), pair.end());
    return square.permute(inverse(order));
  });
}

DIMGUARD_INLINE void add_views(const Table& add) {
  add_reshapes(add);
  add_slices(add);
  add("expand broadcast_to", [](Call c) { return expanded(c, c->sizes(1)); });
  add("expand_as", [](Call c) { return expanded(c, c[1].sizes()); });
  add("permute", [](Call c) { return view(c, c[0].permute(c->integers(1))); });
  add("transpose swapaxes swapdims", [](Call c) { return view(c, c[0].swap_axes(c->integer(1), c->integer(2))); });
  add("t", [](Call c) { return view(c, c[0].swap_axes(0, -1)); });
  add("mT mH adjoint", [](Call c) { return view(c, c[0].swap_axes(-2, -1)); });
  add("numpy_T", [](Call c) {
    const Ints axes = c[0].axes();
    return view(c, c[0].permute({axes.rbegin(), axes.rend()}));
  });
  add("movedim moveaxis", moved);

  add("alias detach lift_fresh positive resolve_conj resolve_neg", [](Call c) { return c->argument(0); });
  add("to type_as contiguous", converted);
  add("clone _to_copy", [](Call c) { return c[0]; });
  const Table primitive = add.under("prims.");
  primitive("convert_element_type", [](Call c) { return c[0]; });
  primitive("broadcast_in_dim", [](Call c) {
    const Ints places = c->integers(2);
    Dims sizes(c->sizes(1).size(), 1);
    for (const std::int64_t axis : c[0].axes())
      sizes.at(static_cast<std::size_t>(item(places, axis))) = c[0].size(axis);
    return c[0].reshape(sizes).expand(c->sizes(1));
  });
  add("copy", [](Call c) {
    const Term source = c.cast(1);
    return source.reshape(source.sizes(std::max<std::int64_t>(source.rank() - c[0].rank(), 0))).expand(c[0].sizes());
  });
}

}  // namespace dimguard::pt2::detail
