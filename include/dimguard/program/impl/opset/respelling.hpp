// The edits by which one node moves to another opset.
#pragma once

#include <algorithm>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/program/impl/appender.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

/// Edits a node in place, or replaces it. New nodes go before it, at the later of the two opsets, and are converted in
/// their turn. Nothing is proven here: the model is inferred anew afterwards.
///
/// Sizes are read with `size_of`, since `size_value` may pick a value that comes after the node.
class Respelling final : public Appender {
 public:
  /// `blamed` is the original node that `converted` stems from.
  Respelling(ProgramState& state, NodeData& converted, int to, void (*expander)(Respelling&), const std::string& blamed)
      : Appender(state, *converted.graph),
        node(&converted),
        target(to),
        program_(state),
        expander_(expander),
        blamed_(blamed) {}

  const Node node;
  const int target;

  [[noreturn]] void fail(const std::string& reason) const {
    const auto& at = data().source;
    throw ModelError(concat(at ? concat(printable(at->file), ':', at->line, ": ") : "", blamed_,
                            " can't be converted to opset ", target, ": ", reason));
  }

  /// Has other operators compute the node, which the target can't spell for that reason.
  void expand_or_fail(const std::string& reason) {
    if (expander_ == nullptr)
      fail(concat(reason, "; use convert_opset, or replace it first with passes::Decompose{.opset = ", target, "}"));
    expander_(*this);
    if (data().graph != nullptr) fail(concat(reason, ", and no decomposition covers this node"));
  }

  NodeData& data() const { return *data_of(node); }
  Model& model() const { return program_.model; }
  Value input(std::size_t index = 0) const { return node.input(index); }
  bool is_used(std::size_t output) const { return node.output(output) && node.output(output).use_count() > 0; }
  ValueData& new_value(std::string_view stem) const { return model().new_value(program_.names.take(stem)); }

  // ---- In place

  void drop(std::string_view name) const {
    std::erase_if(data().attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  }
  void set(Attribute attribute) const {
    drop(attribute.name);
    data().attributes.push_back(std::move(attribute));
  }
  void become(Op op) const {
    data().op = op;
    data().operator_name = nullptr;
  }
  /// No value omits the input.
  void give_input(std::size_t index, Value value) const {
    while (data().inputs.size() <= index) add_input(data(), nullptr);
    ValueData* old = data().inputs[index].value;
    set_input(data(), index, data_of(value));
    while (!data().inputs.empty() && data().inputs.back().value == nullptr) data().inputs.pop_back();
    drop_if_unused_constant(old);
  }
  void keep_outputs(std::size_t count) const {
    while (data().outputs.size() > count) data().outputs.pop_back();
  }
  void list_to_input(std::string_view name, std::size_t index) {
    if (const Ints* list = node.ints_attribute(name); list != nullptr && !list->empty())
      give_input(index, integers(*list));
    drop(name);
  }
  /// An empty or omitted list gives no attribute.
  void input_to_list(std::size_t index, const char* name) const {
    const Ints list = constant_input(index);
    give_input(index, {});
    if (!list.empty()) set({name, list});
  }

  // ---- Questions that refuse the node if there is no answer

  Ints constant_input(std::size_t index) const {
    if (!input(index) || is_empty(input(index))) return {};
    const MaybeIntegers list = input(index).constant_integers();
    if (!list) fail(concat("input ", index, " is computed, and would have to be an attribute"));
    return *list;
  }
  std::int64_t rank_of(Value value) const {
    if (!value.shape().ranked()) fail(concat("the rank of ", quote(value.name()), " is not known"));
    return static_cast<std::int64_t>(value.shape().rank());
  }
  ElementType type_of(Value value) const {
    if (value.element_type() == ElementType::Undefined)
      fail(concat("the type of ", quote(value.name()), " is not known"));
    return value.element_type();
  }
  /// An axis of input 0, counted from the front.
  std::int64_t from_front(std::int64_t axis) const { return axis < 0 ? axis + rank_of(input()) : axis; }

  bool is_empty(Value value) const { return value.shape().ranked() && proven(value.shape().element_count() == 0); }
  bool is_never_empty(Value value) const {
    const Shape& shape = value.shape();
    return shape.ranked() && std::all_of(shape.begin(), shape.end(), [&](Dim size) { return proven(size != 0); });
  }

  // ---- New nodes

  Value cast(Value value, ElementType type) {
    return value.element_type() == type ? value : add(op::Cast, {value}, {{"to", type}});
  }
  Value number_like(Value like, double number) {
    if (like.element_type() != ElementType::Undefined || target < 15) return scalar(type_of(like), number);
    return add(op::CastLike, {scalar(ElementType::Double, number), like});
  }
  Value floats(const std::vector<float>& list) { return literal(Tensor::of({std::ssize(list)}, list)); }
  Value transpose(Value value, Ints order) { return add(op::Transpose, {value}, {{"perm", std::move(order)}}); }
  /// As a vector of one element.
  Value size_of(Value value, std::int64_t axis) {
    const MaybeConstant size = value.shape().ranked() ? constant(value.shape()[axis]) : MaybeConstant();
    return size ? integers({size.value()}) : add(op::Gather, {add(op::Shape, {value}), integers({axis})});
  }
  /// The vector 0, 1, ... below the scalar `end`.
  Value count_up_to(Value end) { return add(op::Range, {number_like(end, 0), end, number_like(end, 1)}); }
  Value places_along(Value value, std::int64_t axis) { return count_up_to(squeeze(size_of(value, axis), {0})); }
  /// A vector that broadcasts along `axis` of a tensor of that rank.
  Value along_axis(Value list, std::int64_t axis, std::int64_t rank) {
    Ints later;
    while (axis + std::ssize(later) + 1 < rank) later.push_back(std::ssize(later) + 1);
    return later.empty() ? list : unsqueeze(list, later);
  }

  /// The node's outputs, with their names and readers, are from now on computed as `results` are.
  void replace(const Values& results) {
    Values makers;
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      const Value result = i < results.size() && node.output(i) ? results[i] : Value();
      const bool is_own = result && result.producer() && result.producer().id() >= first_new_id_ &&
                          result.use_count() == 0 && std::count(results.begin(), results.end(), result) == 1;
      makers.push_back(!result || is_own ? result : add(op::Identity, {result}));
    }
    const Values inputs = node.inputs();
    GraphData* graph = data().graph;
    detach(data());
    for (std::size_t i = 0; i < makers.size(); ++i) {
      if (!makers[i]) continue;
      ValueData& output = *data().outputs[i];
      output.producer = data_of(makers[i].producer());
      output.index = data_of(makers[i])->index;
      output.graph = graph;
      output.producer->outputs[output.index] = &output;
      if (i == 0) output.producer->name = node.name();
    }
    for (const Value old : inputs) drop_if_unused_constant(data_of(old));
  }

 private:
  static void drop_if_unused_constant(ValueData* value) {
    if (value == nullptr || value->graph == nullptr || !value->uses.empty()) return;
    if (value->is_input || value->is_pinned || value->is_variable) return;
    if (value->producer == nullptr) value->graph = nullptr;
    if (value->producer != nullptr && value->producer->op == op::Constant) erase(*value->producer);
  }

  void place(NodeData& made) override {
    made.source = data().source;
    for (ValueData* output : made.outputs) {
      if (output != nullptr) output->name = program_.names.take(made.op_type());
    }
    try {
      program_.inference.infer_proposed(made, *data().graph->facts);
    } catch (const ModelError& error) {
      // A branch may be one that can't run at any size, and is converted all the same.
      if (data().graph->owner == nullptr) fail(error.what());
    }
    attach(*data().graph, made, &data());
  }
  [[noreturn]] void refuse(const std::string& reason) const override { fail(reason); }

  ProgramState& program_;
  void (*expander_)(Respelling&);
  const std::string& blamed_;
  std::size_t first_new_id_ = program_.model.node_ids();
};

}  // namespace dimguard::detail
