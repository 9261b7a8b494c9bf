// What has become of each value of the original. Its nodes stay in the graph, for their shapes, until all is done.
#pragma once

#include <unordered_map>

#include "dimguard/convert/impl/batching/dependence.hpp"
#include "dimguard/convert/impl/batching/one_sample.hpp"

namespace dimguard::detail::batching {

class BatchedValues : public Arranger {
 public:
  BatchedValues(ProgramState& program, Dim size, std::int64_t frozen_at)
      : Arranger(program, size),
        state(program),
        frozen(frozen_at),
        dependence(frozen == 1),
        one_sample(*this, frozen) {}

  const Batched* find(Value original) const {
    const auto found = batched_.find(original);
    return found == batched_.end() ? nullptr : &found->second;
  }

  Batched of(Value original) const {
    if (const Batched* known = find(original)) return *known;
    return {original, {}, original && original.shape().ranked() ? original.shape().to_dims() : Dims()};
  }

  std::vector<Batched> inputs_of(Node node) const {
    std::vector<Batched> inputs;
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      Batched& input = inputs.emplace_back(of(node.input(i)));
      if (reads_only_type(node, i)) input.layout = {};
    }
    return inputs;
  }

  /// The shape that one sample has of a value of the original, which holds them as `layout` says.
  Dims sample_shape(Value original, const Layout& layout) const {
    if (original.type().kind == Type::Kind::Sequence) return {};
    if (!original.shape().ranked()) throw Obstacle(concat("the rank of ", quote(original.name()), " is not known"));
    Dims sample = original.shape().to_dims();
    if (frozen > 1) sample.at(layout.axis) = out().simplify(floor_div(sample.at(layout.axis), frozen));
    return sample;
  }

  void bind(Value original, const Batched& result) {
    if (result.value.type().is_tensor() && !result.is_shared())
      data_of(result.value)->type.shape = full_shape(result.sample, result.layout);
    batched_.insert_or_assign(original, result);
    order_.push_back(original);
  }
  void bind(Value original, Value result, const Layout& layout) {
    bind(original, {result, layout, sample_shape(original, layout)});
  }

  /// A value without a producer yet, for the samples of `original`.
  ValueData& stand_in(Value original, const Layout& layout) {
    ValueData& value = state.model.new_value(state.names.take("batched"));
    const bool is_sequence = original.type().kind == Type::Kind::Sequence;
    value.type = is_sequence ? Type::sequence(original.element_type()) : Type::tensor(original.element_type());
    value.graph = data_of(original)->graph;
    value.is_input = original.is_input();
    bind(original, Value(&value), layout);
    declare_open(value, *data_of(original));
    return value;
  }

  /// Declares the type and rank of `value`, and none of its sizes.
  static void declare_open(ValueData& value, const ValueData& original) {
    DeclaredType type{DeclaredType::Kind::Tensor, value.type.element};
    if (value.type.shape.ranked()) type.shape.emplace(value.type.shape.rank());
    if (!value.type.is_tensor())
      type = {.kind = DeclaredType::Kind::Sequence, .inner = std::make_shared<DeclaredType>(type)};
    if (original.declared) type.extra = original.declared->extra;
    value.declared = std::make_shared<DeclaredType>(std::move(type));
  }

  /// One sample's part of a shared value that is about to meet samples in `layout`.
  Batched per_sample(const Batched& shared, const Layout& layout) {
    if (frozen == 1) return shared;
    if (std::optional<Batched> part = one_sample.part_of(shared.value, layout)) return *part;
    throw Obstacle(concat(quote(shared.value.name()), " has a part for each of the ", frozen,
                          " samples, and there is no proof that the parts are equal"));
  }

  /// Where a value of the original must have one layout, whichever way it is reached.
  Value conformed(Value original, const Layout& layout) {
    const Batched given = of(original);
    if (given.is_shared()) return arranged(per_sample(given, layout), layout);
    if (frozen > 1 && !same(given.layout, layout)) throw Obstacle(mixing());
    return arranged(given, layout);
  }

  std::string mixing() const {
    return concat("it may mix the ", frozen, " samples, since it works along the axis that holds them");
  }

  /// Whether another axis of size 1 could just as well be the one that the model's author meant for the batch.
  bool is_guessed(Value original) const { return guessed_.contains(original); }
  void mark_guessed(Node node) {
    for (const Value output : node.outputs()) {
      if (output) guessed_.insert(output);
    }
  }

  /// In the order in which they were bound.
  const Values& originals() const { return order_; }

  ProgramState& state;
  const std::int64_t frozen;  ///< the original's batch size
  Dependence dependence;
  OneSample one_sample;

 private:
  std::unordered_map<Value, Batched> batched_;
  std::unordered_set<Value> guessed_;
  Values order_;
};

}  // namespace dimguard::detail::batching
