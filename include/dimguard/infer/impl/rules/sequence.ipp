#pragma once

#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/infer/impl/rule_frame.hpp"
#include "dimguard/infer/impl/rules/common.hpp"
#include "dimguard/infer/impl/rules/sequence.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE const SequenceItems& items_of(const Type& type) {
  static const SequenceItems unknown;
  return type.items ? *type.items : unknown;
}

DIMGUARD_INLINE Shape any_item(ShapeContext& context, const SequenceItems& items) {
  if (!items.common) return {};
  Dims dims;
  for (const std::optional<Dim>& size : *items.common) dims.push_back(size ? *size : context.unknown_size());
  return dims;
}

DIMGUARD_INLINE std::optional<CommonSizes> sizes_of_item(const Shape& shape) {
  if (!shape.ranked()) return std::nullopt;
  return CommonSizes(shape.begin(), shape.end());
}

namespace sequence_rules {

/// Keeps in `common` what also holds for `item`.
inline void intersect(const ShapeContext& context, std::optional<CommonSizes>& common, const Shape& item) {
  if (!common) return;
  if (!item.has_rank(common->size())) return common.reset();
  for (std::size_t axis = 0; axis < common->size(); ++axis) {
    std::optional<Dim>& size = (*common)[axis];
    if (size && !identical(*size, item[axis]) && !context.proven(*size == item[axis])) size.reset();
  }
}

inline SequenceItems listed(const ShapeContext& context, std::vector<Shape> each) {
  SequenceItems items{.length = each.size()};
  if (!each.empty()) items.common = sizes_of_item(each.front());
  for (const Shape& item : each) intersect(context, items.common, item);
  if (each.size() <= limits::symbolic_elements) items.each = std::move(each);
  return items;
}

inline const SequenceItems& input_items(const ShapeContext& context) {
  const Type& type = context.input(0).type();
  if (type.kind == Type::Kind::Tensor && type.element != ElementType::Undefined) {
    context.fail("input 0 must be a sequence");
  }
  return items_of(type);
}

/// The place that an input names, counted from the front. `past_end` is 1 if the end itself is a place.
inline std::optional<Dim> position(ShapeContext& context, std::size_t input, const SequenceItems& items, int past_end) {
  const Dims* given = context.elements_or_symbols(input);
  if (given == nullptr || given->size() != 1 || !items.length) return std::nullopt;
  const Dim place = given->front();
  context.require(place >= -*items.length);
  context.require(place < *items.length + past_end);
  return context.simplify(select(place < 0, place + *items.length, place));
}

/// Where `place` is in `items.each`, if both are known.
inline std::optional<std::ptrdiff_t> listed_place(const SequenceItems& items, std::optional<Dim> place, int past_end) {
  if (!items.each || !place || !constant(*place)) return std::nullopt;
  const std::int64_t index = constant(*place).value();
  if (index < 0 || index >= static_cast<std::int64_t>(items.each->size()) + past_end) return std::nullopt;
  return index;
}

inline void sequence_empty(ShapeContext& context) {
  const auto element = static_cast<ElementType>(context.node().int_attribute("dtype", 1));
  context.set_output(0, Type::sequence(element, listed(context, {})));
}

inline void sequence_construct(ShapeContext& context) {
  ElementType element = ElementType::Undefined;
  std::vector<Shape> each;
  for (std::size_t i = 0; i < context.node().input_count(); ++i) {
    if (element == ElementType::Undefined) element = context.element_type(i);
    each.push_back(context.shape(i));
  }
  context.set_output(0, Type::sequence(element, listed(context, std::move(each))));
}

inline void sequence_insert(ShapeContext& context) {
  const SequenceItems& items = input_items(context);
  const Shape& added = context.shape(1);
  const std::optional<Dim> place = context.node().input(2) ? position(context, 2, items, 1) : items.length;
  SequenceItems result;
  if (items.length && items.length->is(0)) {
    result = listed(context, {added});
  } else if (const auto index = listed_place(items, place, 1)) {
    std::vector<Shape> each = *items.each;
    each.insert(each.begin() + *index, added);
    result = listed(context, std::move(each));
  } else {
    if (items.length) result.length = *items.length + 1;
    result.common = items.common;
    intersect(context, result.common, added);
  }
  const ElementType element = context.element_type(context.element_type(0) == ElementType::Undefined ? 1 : 0);
  context.set_output(0, Type::sequence(element, std::move(result)));
}

inline void sequence_erase(ShapeContext& context) {
  const SequenceItems& items = input_items(context);
  SequenceItems result{.common = items.common};
  if (items.length) {
    context.require(*items.length >= 1);
    result.length = *items.length - 1;
  }
  const std::optional<Dim> place = context.node().input(1) ? position(context, 1, items, 0) : result.length;
  if (const auto index = listed_place(items, place, 0)) {
    std::vector<Shape> each = *items.each;
    each.erase(each.begin() + *index);
    result = listed(context, std::move(each));
  }
  context.set_output(0, Type::sequence(context.element_type(0), std::move(result)));
}

/// The tensor that a sequence was cut from, and the axis, if every item keeps that axis.
inline std::optional<std::pair<Shape, std::size_t>> split_source(const ShapeContext& context) {
  const Node split = context.input(0).producer();
  if (split.op() != op::SplitToSequence || !split.input(0) || !split.input(0).shape().ranked()) return std::nullopt;
  const Shape& whole = split.input(0).shape();
  const std::optional<CommonSizes>& common = items_of(context.input(0).type()).common;
  if (!common || common->size() != whole.rank()) return std::nullopt;
  return std::pair(whole, rules::checked_axis(context, split.int_attribute("axis", 0), whole.rank()));
}

/// Chunks of a dynamic axis can't be listed, but the size of each follows from its place.
inline std::optional<Shape> chunk_at(const ShapeContext& context, Dim place) {
  const auto source = split_source(context);
  const Value chunk = source ? context.input(0).producer().input(1) : Value();
  if (!chunk || !chunk.shape().has_rank(0) || chunk.elements() == nullptr) return std::nullopt;
  const Dim most = chunk.elements()->front();
  Dims dims = source->first.to_dims();
  dims[source->second] = min(most, dims[source->second] - place * most);
  return Shape(dims);
}

inline void sequence_at(ShapeContext& context) {
  const SequenceItems& items = input_items(context);
  const std::optional<Dim> place = position(context, 1, items, 0);
  std::optional<Shape> shape;
  if (const auto index = listed_place(items, place, 0)) {
    shape = (*items.each)[static_cast<std::size_t>(*index)];
  } else if (place) {
    shape = chunk_at(context, *place);
  }
  context.set_output(0, context.element_type(0), shape ? *shape : any_item(context, items));
}

inline void sequence_length(ShapeContext& context) {
  const SequenceItems& items = input_items(context);
  context.set_output(0, ElementType::Int64, Shape::scalar());
  context.set_elements(0, {items.length ? *items.length : context.unknown_size()});
}

inline SequenceItems split_items(ShapeContext& context, Dims dims, std::size_t axis) {
  const Dim total = dims[axis];
  const auto repeated = [](Dim count, const Shape& item) {
    SequenceItems items{.length = count, .common = sizes_of_item(item)};
    if (constant(count) && static_cast<std::size_t>(constant(count).value()) <= limits::symbolic_elements) {
      items.each.emplace(static_cast<std::size_t>(constant(count).value()), item);
    }
    return items;
  };
  const bool keeps_axis = context.node().int_attribute("keepdims", 1) != 0;
  const auto unit_items = [&] {
    dims[axis] = 1;
    if (!keeps_axis) dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
    return repeated(total, dims);
  };
  if (!context.node().input(1)) return unit_items();

  const auto uneven = [&](std::optional<Dim> count) {
    CommonSizes common(dims.begin(), dims.end());
    common[axis].reset();
    return SequenceItems{.length = count, .common = std::move(common)};
  };
  const Shape& split = context.shape(1);
  const Dims* sizes = context.elements_or_symbols(1);
  if (!keeps_axis && !split.has_rank(1)) {
    // The spec ignores keepdims here. ONNX Runtime, and PyTorch's `unbind`, drop the axis of parts of length 1.
    const Dim* length = sizes != nullptr && split.has_rank(0) ? &sizes->front() : nullptr;
    if (length != nullptr && context.proven(*length == 1)) {
      note_dispute(frame_of(context), Cond(false), true);
      return unit_items();
    }
    if (length == nullptr || !context.proven(*length > 1 && total != 1)) return {};
  }
  if (sizes == nullptr) return split.has_rank(1) ? uneven(split[0]) : uneven(std::nullopt);
  if (split.rank() > 1) context.fail("the sizes of the parts must be a scalar or a list");
  if (split.rank() == 1) {
    std::vector<Shape> each;
    Dim sum = 0;
    for (const Dim size : *sizes) {
      context.require(size >= 0);
      sum += dims[axis] = size;
      each.emplace_back(dims);
    }
    context.unify(sum, total);
    return listed(context, std::move(each));
  }

  const Dim chunk = sizes->front();
  context.require(chunk >= 1);
  const Dim count = context.simplify(ceil_div(total, chunk));
  dims[axis] = chunk;
  SequenceItems even = repeated(count, dims);
  if (count.is(0) || context.proven(total % chunk == 0)) return even;
  if (!even.each) return uneven(count);
  dims[axis] = total - (count - 1) * chunk;
  even.each->back() = dims;
  return listed(context, std::move(*even.each));
}

inline void split_to_sequence(ShapeContext& context) {
  const Shape& shape = context.shape(0);
  SequenceItems items;
  if (shape.ranked()) {
    const std::size_t axis = rules::checked_axis(context, context.node().int_attribute("axis", 0), shape.rank());
    items = split_items(context, shape.to_dims(), axis);
  }
  context.set_output(0, Type::sequence(context.element_type(0), std::move(items)));
}

inline void concat_from_sequence(ShapeContext& context) {
  const SequenceItems& items = input_items(context);
  const ElementType element = context.element_type(0);
  context.set_output(0, element, {});
  if (items.length) context.require(*items.length >= 1);
  if (!items.common) return;
  const bool stacks = context.node().int_attribute("new_axis", 0) != 0;
  const CommonSizes& common = *items.common;
  const std::size_t axis =
      rules::checked_axis(context, context.node().int_attribute("axis"), common.size() + (stacks ? 1 : 0));
  const auto source = split_source(context);
  if (!stacks && source && source->second == axis) return context.set_output(0, element, source->first);

  const Dim count = items.length ? *items.length : context.unknown_size();
  Dims dims;
  for (std::size_t i = 0; i < common.size(); ++i) {
    const bool is_joined = !stacks && i == axis;
    if (const std::optional<Dim>& shared = common[i]) {
      dims.push_back(is_joined ? *shared * count : *shared);
    } else if (items.each && !items.each->empty()) {
      Dim size = is_joined ? Dim(0) : items.each->front()[i];
      for (const Shape& item : *items.each) size = is_joined ? size + item[i] : context.unify(size, item[i]);
      dims.push_back(size);
    } else {
      dims.push_back(context.unknown_size());
    }
  }
  if (stacks) dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), count);
  context.set_output(0, element, dims);
}

inline void wrap_in_optional(ShapeContext& context) {
  Type type;
  if (const Value content = context.node().input(0)) {
    type = content.type();
  } else if (const Attribute* empty = context.node().attribute("type"); empty != nullptr && empty->payload) {
    if (empty->payload->types.empty()) context.fail("attribute 'type' must be a type");
    // It has no content, so whatever is said about the content's sizes is true.
    type = type_from_declared(empty->payload->types.front(), [&](const DeclaredDim& dim, std::size_t) {
      return dim.value && *dim.value >= 0 ? Dim(*dim.value) : context.unknown_size();
    });
  }
  if (type.kind != Type::Kind::Tensor && type.kind != Type::Kind::Sequence) return;
  type.optional = true;
  context.set_output(0, std::move(type));
}

inline void optional_has_element(ShapeContext& context) {
  context.set_output(0, ElementType::Bool, Shape::scalar());
  const Value value = context.node().input(0);
  if (!value) return context.set_elements(0, {0});
  const Type& type = value.type();
  if (value.producer().op() == op::Optional) {
    context.set_elements(0, {value.producer().input(0) ? 1 : 0});
  } else if (!type.optional && type.element != ElementType::Undefined) {
    context.set_elements(0, {1});
  }
}

inline void optional_get_element(ShapeContext& context) {
  Type type = context.input(0).type();
  if (type.kind == Type::Kind::Other) return;
  type.optional = false;
  context.set_output(0, std::move(type));
}

}  // namespace sequence_rules

DIMGUARD_INLINE void add_sequence_rules(ShapeRules& rules) {
  using namespace sequence_rules;
  rules.add(op::SequenceEmpty, sequence_empty)
      .add(op::SequenceConstruct, sequence_construct)
      .add(op::SequenceInsert, sequence_insert)
      .add(op::SequenceErase, sequence_erase)
      .add(op::SequenceAt, sequence_at)
      .add(op::SequenceLength, sequence_length)
      .add(op::SplitToSequence, split_to_sequence)
      .add(op::ConcatFromSequence, concat_from_sequence)
      .add(op::Optional, wrap_in_optional)
      .add(op::OptionalHasElement, optional_has_element)
      .add(op::OptionalGetElement, optional_get_element);
}

}  // namespace dimguard::detail
