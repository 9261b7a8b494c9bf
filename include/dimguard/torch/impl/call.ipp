#pragma once

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/torch/impl/interpreter.hpp"
#include "dimguard/torch/impl/sympy.hpp"

namespace dimguard {

DIMGUARD_INLINE Value TorchValue::to_tensor(BasicBuilder& builder, ElementType to) const {
  const bool is_size = kind == Kind::Integer || kind == Kind::Boolean;
  if (!tensor && !is_size && kind != Kind::Real) throw ModelError("expected a tensor or a number");
  if (to == ElementType::Undefined) {
    to = kind == Kind::Integer ? ElementType::Int64 : is_size ? ElementType::Bool : ElementType::Double;
    if (tensor) return tensor;
  }
  if (!tensor && !is_size) return builder.scalar(to, real);
  if (const MaybeConstant known = is_size ? builder.constant(integer) : MaybeConstant()) {
    return builder.literal(Tensor::from_integers(to, {}, Ints{known.value()}));
  }
  Value value = tensor;
  if (is_size) value = kind == Kind::Integer ? builder.size_value(integer) : builder.cond_value(integer != 0);
  return value.element_type() == to ? value : builder.add(op::Cast, {value}, {{"to", to}});
}

DIMGUARD_INLINE BasicBuilder& TorchCall::builder() const { return interpreter_->builder; }

DIMGUARD_INLINE std::size_t TorchCall::find(TorchKey key) const {
  if (key.name.empty()) return key.position;
  std::size_t position = 0;
  while (position < arguments_.size() && arguments_[position].first != key.name) ++position;
  return position;
}

DIMGUARD_INLINE const TorchValue& TorchCall::argument(TorchKey key) const {
  static const TorchValue none;
  const std::size_t position = find(key);
  return position < arguments_.size() ? arguments_[position].second : none;
}

DIMGUARD_INLINE void TorchCall::set(TorchKey key, TorchValue value) {
  const std::size_t position = std::min(find(key), arguments_.size());
  if (position == arguments_.size()) arguments_.emplace_back(key.name, TorchValue());
  TorchValue& place = arguments_[position].second;
  if (value.info_ == nullptr) value.info_ = place.info_;
  place = std::move(value);
}

DIMGUARD_INLINE void TorchCall::refuse(TorchKey key, std::string_view wanted) const {
  const std::string_view given = find(key) < arguments_.size() ? arguments_[find(key)].first : key.name;
  throw ModelError(pt2::detail::concat("its argument ",
                                       given.empty() ? pt2::detail::concat(key.position) : pt2::detail::quote(given),
                                       has(key) ? pt2::detail::concat(" must be ", wanted) : " is missing"));
}

DIMGUARD_INLINE Value TorchCall::tensor(TorchKey key, ElementType type) const {
  const TorchValue& value = argument(key);
  if (!has(key) || value.kind > TorchValue::Kind::Real) refuse(key, "a tensor or a number");
  return value.to_tensor(builder(), type);
}

DIMGUARD_INLINE Dim TorchCall::size(TorchKey key, std::optional<Dim> fallback) const {
  const TorchValue& value = argument(key);
  if (fallback && !has(key)) return *fallback;
  if (value.kind == TorchValue::Kind::Tensor) return builder().item(value.tensor);
  if (value.kind != TorchValue::Kind::Integer && value.kind != TorchValue::Kind::Boolean) refuse(key, "an integer");
  return builder().simplify(value.integer);
}

DIMGUARD_INLINE Dims TorchCall::sizes(TorchKey key) const {
  if (has(key) && argument(key).kind != TorchValue::Kind::List) return {size(key)};
  Dims list;
  for (const TorchValue& item : argument(key).items) {
    if (item.kind != TorchValue::Kind::Integer && item.kind != TorchValue::Kind::Boolean) refuse(key, "integers");
    list.push_back(builder().simplify(item.integer));
  }
  return list;
}

DIMGUARD_INLINE std::int64_t TorchCall::integer(TorchKey key, std::optional<std::int64_t> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const MaybeConstant known = constant(size(key));
  if (!known) refuse(key, pt2::detail::concat("a plain number, and is ", size(key)));
  return known.value();
}

DIMGUARD_INLINE Ints TorchCall::integers(TorchKey key) const {
  Ints list;
  for (const Dim item : sizes(key)) {
    if (!constant(item)) refuse(key, pt2::detail::concat("plain numbers, and has ", item));
    list.push_back(constant(item).value());
  }
  return list;
}

DIMGUARD_INLINE double TorchCall::real(TorchKey key, std::optional<double> fallback) const {
  const TorchValue& value = argument(key);
  if (fallback && !has(key)) return *fallback;
  if (value.tensor) refuse(key, "a plain number, and is computed at run time");
  return value.kind == TorchValue::Kind::Real ? value.real : static_cast<double>(integer(key));
}

DIMGUARD_INLINE std::string TorchCall::text(TorchKey key, std::string_view fallback) const {
  if (!has(key)) return std::string(fallback);
  if (argument(key).kind != TorchValue::Kind::Text) refuse(key, "a string");
  return argument(key).text;
}

DIMGUARD_INLINE TorchLayout TorchCall::layout(TorchKey key) const {
  if (argument(key).info_ == nullptr) refuse(key, "a tensor");
  return pt2::detail::layout_of(*argument(key).info_);
}

DIMGUARD_INLINE std::size_t TorchCall::result_count() const { return node_->results.size(); }

DIMGUARD_INLINE const pt2::detail::TensorInfo& TorchCall::result_info(std::size_t index) const {
  const pt2::detail::TensorInfo* info = index < result_count() ? graph_->info(node_->results[index].name) : nullptr;
  if (info == nullptr) throw ModelError(pt2::detail::concat("the file records no tensor as its result ", index));
  return *info;
}

DIMGUARD_INLINE ElementType TorchCall::result_type(std::size_t index) const { return result_info(index).type; }

DIMGUARD_INLINE TorchLayout TorchCall::result_layout(std::size_t index) const {
  return pt2::detail::layout_of(result_info(index));
}

DIMGUARD_INLINE bool TorchCall::is_used(std::size_t index) const {
  return index < result_count() && graph_->used.contains(node_->results[index].name);
}

DIMGUARD_INLINE void TorchCall::results_are_views(TorchLowering write_back) {
  makes_views_ = true;
  write_back_ = std::move(write_back);
}

DIMGUARD_INLINE void TorchCall::assign(TorchKey key, Value value) const {
  const TorchValue& target = argument(key);
  if (target.slot_ == nullptr) refuse(key, "a tensor");
  interpreter_->write(*target.slot_, TorchValue(value).to_tensor(builder(), target.tensor.element_type()));
}

DIMGUARD_INLINE std::vector<TorchValue> TorchCall::run(TorchKey graph, const std::vector<TorchValue>& inputs) const {
  if (argument(graph).graph_ == nullptr) refuse(graph, "a graph");
  return interpreter_->run(*argument(graph).graph_, inputs);
}

DIMGUARD_INLINE void TorchCall::require(Cond holds) const {
  if (builder().proven(holds)) return;
  if (builder().assume(holds)) interpreter_->findings.push_back(pt2::detail::guard_finding(holds, node_->source));
}

DIMGUARD_INLINE void TorchCall::warn(const std::string& message) const {
  const Finding finding{Level::Warning, "lowering", message, pt2::detail::printable(node_->target), "", node_->source};
  for (const Finding& said : interpreter_->findings) {
    if (to_string(said) == to_string(finding)) return;
  }
  interpreter_->findings.push_back(finding);
}

}  // namespace dimguard
