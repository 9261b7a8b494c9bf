#pragma once

#include <algorithm>

#include "dimguard/trace/impl/lowering.hpp"
#include "dimguard/trace/layout.hpp"

namespace dimguard::detail {

/// What a -1 stands for. Sizes that both sides have cancel, so that it is defined where they are 0 too.
inline Dim remaining_size_of(const BasicBuilder& out, Dims from, const Dims& others) {
  Dim divisor = 1;
  for (const Dim size : others) {
    auto twin = std::find_if(from.begin(), from.end(), [&](Dim each) { return identical(each, size); });
    // Equal types cancel too, and the sizes behind them may be spelled differently.
    if (twin == from.end())
      twin = std::find_if(from.begin(), from.end(), [&](Dim each) { return out.proven(each == size); });
    if (twin == from.end()) {
      divisor *= size;
    } else {
      from.erase(twin);
    }
  }
  return floor_div(product(from), divisor);
}

DIMGUARD_INLINE Handle reshape_to(const Here& here, const Handle& x, const AnySizes& sizes) {
  return apply(here, {x}, sizes, [here](const Operands& in) {
    Dims target = in.sizes;
    Dims others = target;
    if (std::erase_if(others, [](Dim size) { return size.is(-1); }) > 1) {
      throw UsageError(concat(line_of(here), "the target ", Shape(target), " leaves more than one size open"));
    }
    const auto is_positive = [](Dim size) { return constant(size) && constant(size).value() > 0; };
    if (std::all_of(others.begin(), others.end(), is_positive)) {
      return in.builder.add(op::Reshape, {in[0], in.builder.shape_value(target)});
    }
    for (Dim& size : target) {
      if (in.builder.proven(size < -1)) throw UsageError(concat(line_of(here), "the size ", size, " is negative"));
      if (size.is(-1))
        size = in.builder.simplify(remaining_size_of(in.builder, lowering::sizes_in(in.builder, in[0]), others));
    }
    return lowering::reshaped(in.builder, in[0], target);
  });
}

DIMGUARD_INLINE Handle merge_axes(const Here& here, const Handle& x, std::size_t first, std::size_t last) {
  return apply(here, {x}, {}, [first, last](const Operands& in) {
    const Dims sizes = lowering::sizes_in(in.builder, in[0]);
    Dims merged;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (axis <= first || axis > last) merged.emplace_back(1);
      merged.back() *= sizes[axis];
    }
    return lowering::reshaped(in.builder, in[0], merged);
  });
}

DIMGUARD_INLINE Handle expand_to(const Here& here, const Handle& x, const AnySizes& sizes) {
  return apply(here, {x}, sizes, [](const Operands& in) { return lowering::stretched(in.builder, in[0], in.sizes); });
}

DIMGUARD_INLINE Handle repeat_by(const Here& here, const Handle& x, const AnySizes& counts) {
  return apply(here, {x}, counts,
               [](const Operands& in) { return in.builder.add(op::Tile, {in[0], in.builder.shape_value(in.sizes)}); });
}

DIMGUARD_INLINE Handle drop_unit_axes(const Here& here, const Handle& x, Ints axes) {
  return apply(here, {x}, {}, [listed = std::move(axes)](const Operands& in) {
    Ints ones = listed;
    for (std::size_t axis = 0; listed.empty() && axis < in[0].shape().rank(); ++axis) {
      if (in.builder.proven(in[0].shape()[axis] == 1)) ones.push_back(static_cast<std::int64_t>(axis));
    }
    return in.builder.squeeze(in[0], ones);
  });
}

DIMGUARD_INLINE Handle add_unit_axis(const Here& here, const Handle& x, std::size_t axis) {
  return apply(here, {x}, {},
               [axis](const Operands& in) { return in.builder.unsqueeze(in[0], {static_cast<std::int64_t>(axis)}); });
}

DIMGUARD_INLINE Handle strided_view(const Here& here, const Handle& x, const AnySizes& sizes, const AnySizes& strides,
                                    const AnySize& offset) {
  AnySizes all = sizes;
  all.insert(all.end(), strides.begin(), strides.end());
  all.push_back(offset);
  return apply(here, {x}, all, [rank = sizes.size()](const Operands& in) {
    BasicBuilder& out = in.builder;
    Value positions = out.size_value(in.sizes.back());
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const Value steps =
          out.add(op::Mul, {lowering::counted(out, 0, in.sizes[axis]), out.size_value(in.sizes[rank + axis])});
      positions = out.add(op::Add, {positions, lowering::along_axis(out, steps, axis, rank)});
    }
    return out.add(op::Gather, {lowering::reshaped(out, in[0], {in[0].shape().element_count()}), positions});
  });
}

}  // namespace dimguard::detail
