#pragma once

#include <algorithm>

#include "dimguard/infer/impl/rules/common.hpp"
#include "dimguard/infer/impl/rules/control_flow.hpp"
#include "dimguard/infer/impl/rules/control_flow_iteration.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {
namespace loop_rules {

inline Inferred inferred_input(const ShapeContext& context, std::size_t index) {
  const ValueData& value = *data_of(context.input(index));
  return {value.type, value.elements};
}

/// The one element of an input, as a formula. Null if the input is omitted.
inline std::optional<Dim> single_element(ShapeContext& context, std::size_t index, Interval bounds) {
  if (!context.node().input(index)) return std::nullopt;
  const Dims* elements = context.elements_or_symbols(index);
  if (elements == nullptr) return frame_of(context).ledger.fresh(SymbolKind::DataDependent, bounds);
  if (elements->size() != 1) context.fail("input ", index, " must have one element");
  return elements->front();
}

/// The counter and the condition are scalars, but runtimes make them lists of one for a body that declares them so.
inline Inferred loop_scalar(const ValueData& input, ElementType element, Dim value) {
  const bool is_list = input.declared && input.declared->shape && input.declared->shape->size() == 1;
  return {Type::tensor(element, is_list ? Shape{1} : Shape::scalar()), std::make_shared<Elements>(Elements{{value}})};
}

/// How often a loop runs that is entered where `entered` holds, and makes at most `limit` trips.
inline Dim trip_count(ShapeContext& context, const GraphData& body, std::optional<Dim> limit, Cond entered) {
  const std::shared_ptr<const Elements> goes_on = graph_output(body, 0).elements;
  const Truth truth =
      goes_on && goes_on->values.size() == 1 ? body.facts->decide(goes_on->values.front() != 0) : Truth::Unknown;
  if (truth == Truth::True && limit) return select(entered, *limit, 0);
  // Without a condition among the inputs the spec ignores the body's, while ONNX Runtime obeys it.
  if (truth == Truth::False && context.node().input(1)) return indicator(entered);
  return context.data_dependent_size(context.simplify(indicator(entered)), limit);
}

/// The spec gives no sizes to the items of an empty stack. ONNX Runtime takes the numbers that the body declares, and
/// makes the others 0 unless its own inference finds them.
inline Shape item_of_stack(ShapeContext& context, const Shape& item, const DeclaredType* declared, Dim trips) {
  if (!item.ranked() || context.proven(trips >= 1)) return item;
  const bool has_rank = declared != nullptr && declared->shape && declared->shape->size() == item.rank();
  Dims dims = item.to_dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const std::optional<std::int64_t> stated = has_rank ? (*declared->shape)[axis].value : std::nullopt;
    if (stated && dims[axis].is(*stated)) continue;
    const Dim unknown = context.unknown_size();
    dims[axis] = is_exact(dims[axis]) ? select(trips >= 1, dims[axis], unknown) : unknown;
  }
  return dims;
}

inline std::size_t scan_axis(const ShapeContext& context, std::string_view attribute, std::size_t index,
                             std::size_t rank) {
  const Ints* axes = context.node().ints_attribute(attribute);
  if (axes != nullptr && index >= axes->size()) context.fail(quote(attribute), " is too short");
  return rules::checked_axis(context, axes != nullptr ? (*axes)[index] : 0, rank);
}

/// Takes an axis out of a shape; its size must agree with `shared`, or becomes it.
inline Shape peel(ShapeContext& context, const Shape& shape, std::size_t axis, std::optional<Dim>& shared) {
  if (!shape.ranked()) return {};
  if (axis >= shape.rank()) context.fail("an input of shape ", shape, " has too few axes");
  shared = shared ? context.unify(*shared, shape[axis]) : shape[axis];
  Dims dims = shape.to_dims();
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
  return dims;
}

inline Shape with_axis(const Shape& shape, std::size_t axis, Dim size) {
  if (!shape.ranked()) return {};
  Dims dims = shape.to_dims();
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), size);
  return dims;
}

}  // namespace loop_rules

DIMGUARD_INLINE void infer_loop(ShapeContext& context) {
  using namespace loop_rules;
  const Node node = context.node();
  if (node.input_count() < 2) context.fail("it needs the trip count and the condition, even if they are omitted");
  const std::size_t states = node.input_count() - 2;
  GraphData& body = checked_subgraph(context, "body", states + 2, 1 + std::max(states, node.output_count()));
  std::optional<Dim> limit = single_element(context, 0, {});
  if (limit) limit = context.simplify(max(*limit, 0));
  const std::optional<Dim> flag = single_element(context, 1, {0, 1});
  const Cond entered = (flag ? *flag != 0 : Cond(true)) && (limit ? *limit >= 1 : Cond(true));

  Iteration iteration(context, body);
  const Dim counter = context.data_dependent_size();
  std::vector<Inferred> inputs{loop_scalar(*body.inputs[0], ElementType::Int64, counter),
                               loop_scalar(*body.inputs[1], ElementType::Bool, 1)};
  std::vector<Iteration::Carried> carried{{1, 0}};
  for (std::size_t i = 0; i < states; ++i) {
    inputs.push_back(inferred_input(context, i + 2));
    carried.push_back({i + 2, i + 1});
  }
  const bool runs = iteration.run(std::move(inputs), carried, entered, limit ? counter < *limit : Cond(true));
  const Dim trips = runs ? context.simplify(trip_count(context, body, limit, entered)) : Dim(0);

  for (std::size_t i = 0; i < states; ++i) set_inferred(context, i, iteration.final_value(carried[i + 1], trips));
  for (std::size_t i = states; i < node.output_count(); ++i) {
    const ValueData* output = body.result->inputs[i + 1].value;
    if (output == nullptr) continue;
    const Shape item = item_of_stack(context, iteration.stacked_item(i + 1, counter), output->declared.get(), trips);
    const bool is_declared_only = !runs && output->declared;
    context.set_output(i, is_declared_only ? output->declared->element : output->type.element,
                       with_axis(item, 0, trips));
  }
}

DIMGUARD_INLINE void infer_scan(ShapeContext& context) {
  using namespace loop_rules;
  const Node node = context.node();
  // In opset 8 the first input lists the lengths, and all others start with a batch axis.
  const bool is_batched = node.opset() < 9;
  const std::size_t skipped = is_batched ? 1 : 0;
  const std::int64_t scanned = node.int_attribute("num_scan_inputs");
  if (scanned < 1 || static_cast<std::size_t>(scanned) + skipped > node.input_count()) {
    context.fail("num_scan_inputs is ", scanned);
  }
  const std::size_t count = node.input_count() - skipped;
  const std::size_t states = count - static_cast<std::size_t>(scanned);
  GraphData& body = checked_subgraph(context, "body", count, std::max(states, node.output_count()));

  std::optional<Dim> batch;
  std::optional<Dim> length;
  std::vector<Inferred> inputs;
  std::vector<Iteration::Carried> carried;
  for (std::size_t i = 0; i < count; ++i) {
    Shape shape = context.shape(i + skipped);
    if (is_batched) shape = peel(context, shape, 0, batch);
    if (i < states) {
      carried.push_back({i, i});
    } else {
      const std::size_t axis = shape.ranked() ? scan_axis(context, "scan_input_axes", i - states, shape.rank()) : 0;
      shape = peel(context, shape, axis, length);
    }
    inputs.push_back({Type::tensor(context.element_type(i + skipped), shape)});
  }
  if (!length) length = context.unknown_size();
  if (is_batched && !batch) batch = context.unknown_size();
  const Dim trips = is_batched && node.input(0) ? context.data_dependent_size(0, length) : *length;

  Iteration iteration(context, body);
  const std::vector<Inferred> initial = inputs;
  const bool runs = iteration.run(std::move(inputs), carried, *length >= 1);
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    // The spec gives each output of the body, states included, one shape in all iterations.
    Shape shape = iteration.stacked_item(i);
    ElementType element = graph_output(body, i).type.element;
    if (i >= states) {
      if (shape.ranked()) {
        shape = with_axis(shape, scan_axis(context, "scan_output_axes", i - states, shape.rank() + 1), *length);
      }
    } else if (const Shape& first = initial[i].type.shape; !runs) {
      shape = first;
    } else if (shape.ranked() && first.has_rank(shape.rank())) {
      Dims dims = shape.to_dims();
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const bool is_kept = body.facts->proven(dims[axis] == first[axis]) && body.inputs[i]->type.shape.ranked() &&
                             !iteration.is_local(body.inputs[i]->type.shape[axis]);
        dims[axis] = is_kept ? first[axis] : select(trips >= 1, dims[axis], first[axis]);
      }
      shape = dims;
    } else if (!context.proven(trips >= 1)) {
      shape = {};
    }
    if (i < states && element == ElementType::Undefined) element = initial[i].type.element;
    context.set_output(i, element, batch ? with_axis(shape, 0, *batch) : shape);
  }
}

DIMGUARD_INLINE void infer_sequence_map(ShapeContext& context) {
  const Node node = context.node();
  GraphData& body = checked_subgraph(context, "body", node.input_count(), node.output_count());
  std::optional<Dim> length;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (const std::optional<Dim>& own = items_of(context.input(i).type()).length) {
      length = length ? context.unify(*length, *own) : *own;
    }
  }
  if (!length) length = context.unknown_size();

  Iteration iteration(context, body);
  std::vector<Inferred> inputs;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const Type& type = context.input(i).type();
    if (type.kind == Type::Kind::Tensor) {
      inputs.push_back(loop_rules::inferred_input(context, i));
    } else {
      inputs.push_back({Type::tensor(type.element, any_item(context, items_of(type)))});
    }
  }
  const bool runs = iteration.run(std::move(inputs), {}, *length >= 1);
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    const Type item = graph_output(body, i).type;
    SequenceItems items{.length = length, .common = runs ? sizes_of_item(item.shape) : std::nullopt};
    if (items.common) {
      for (std::optional<Dim>& size : *items.common) {
        if (size && iteration.is_local(*size)) size.reset();
      }
    }
    context.set_output(i, Type::sequence(item.element, std::move(items)));
  }
}

}  // namespace dimguard::detail
