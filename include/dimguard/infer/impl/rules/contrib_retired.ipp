// The experimental operators that opset 10 dropped. Conversions from Core ML and Caffe2 have them.
#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/contrib.hpp"

namespace dimguard::detail::rules {
namespace retired {

/// The border is left, top, right, bottom. A `scale` is the height and width to keep.
inline void crop(ShapeContext& ctx) {
  const Ints* border = ctx.node().ints_attribute("border");
  if (border == nullptr || border->size() != 4 || *std::min_element(border->begin(), border->end()) < 0)
    ctx.fail("attribute border must have 4 entries, and none negative");
  const Ints* kept = ctx.node().ints_attribute("scale");
  const bool has_sizes = kept != nullptr && !kept->empty();
  if (has_sizes && (kept->size() != 2 || std::min((*kept)[0], (*kept)[1]) < 0))
    ctx.fail("attribute scale must be 2 sizes");
  Dims sizes = shape_of_rank(ctx, 0, 4).to_dims();
  for (const std::size_t axis : {std::size_t{2}, std::size_t{3}}) {
    const Dim rest = sizes[axis] - (*border)[3 - axis];
    ctx.require(rest >= (*border)[5 - axis]);
    sizes[axis] = has_sizes ? Dim((*kept)[axis - 2]) : rest - (*border)[5 - axis];
    if (has_sizes) ctx.require(sizes[axis] <= rest);
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

/// Slice as of opset 10, without steps.
inline void dynamic_slice(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (!shape.ranked()) return ctx.set_output(0, ctx.element_type(0), {});
  const Dims* starts = ctx.elements_or_symbols(1);
  const Dims* ends = ctx.elements_or_symbols(2);
  const MaybeIntegers given = has_input(ctx, 3) ? ctx.input(3).constant_integers() : MaybeIntegers();
  if (starts == nullptr || ends == nullptr || (has_input(ctx, 3) && !given))
    return ctx.set_output(0, ctx.element_type(0), unknown_shape(ctx, shape.rank()));
  const Axes axes = given ? checked_axes(ctx, *given, shape.rank()) : leading_axes(starts->size());
  if (axes.size() != starts->size() || axes.size() != ends->size() || axes.size() > shape.rank())
    ctx.fail("there must be a start and an end for each axis");
  Dims sizes = shape.to_dims();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim size = sizes[axes[i]];
    const auto place = [&](Dim bound) {
      if (constant(bound) && constant(bound).value() >= INT32_MAX) return size;
      return choose(ctx, bound < 0, max(bound + size, 0), min(bound, size));
    };
    sizes[axes[i]] = max(place((*ends)[i]) - place((*starts)[i]), 0);
  }
  ctx.set_output(0, ctx.element_type(0), sizes);
}

/// ConstantFill and GivenTensorFill. The sizes are an attribute, an input's, or its elements, and then `extra_shape`.
inline void fill(ShapeContext& ctx) {
  const bool has_values = ctx.node().op_type() == "GivenTensorFill";
  const ElementType element =
      has_values && has_input(ctx, 0) ? ctx.element_type(0) : type_attribute(ctx, "dtype", ElementType::Float);
  ctx.set_output(0, element, {});
  Dims sizes;
  if (has_input(ctx, 0) && flag(ctx, "input_as_shape")) {
    const Dims* elements = ctx.elements_or_symbols(0);
    if (elements == nullptr) return;
    sizes = *elements;
  } else if (has_input(ctx, 0)) {
    if (!ctx.shape(0).ranked()) return;
    sizes = ctx.shape(0).to_dims();
  }
  if (const Ints* more = ctx.node().ints_attribute(has_input(ctx, 0) ? "extra_shape" : "shape"))
    sizes.insert(sizes.end(), more->begin(), more->end());
  for (const Dim size : sizes) ctx.require(size >= 0);
  ctx.set_output(0, element, sizes);
}

}  // namespace retired

DIMGUARD_INLINE void add_retired_rules(ShapeRules& rules) {
  const auto add = [&](std::initializer_list<const char*> names, void (*rule)(ShapeContext&)) {
    for (const char* name : names) rules.add("", name, rule, 9);
  };
  add({"Affine", "GRUUnit", "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh"}, infer_like_first_input);
  add({"ConstantFill", "GivenTensorFill"}, retired::fill);
  add({"Crop"}, retired::crop);
  add({"DynamicSlice"}, retired::dynamic_slice);
}

}  // namespace dimguard::detail::rules
