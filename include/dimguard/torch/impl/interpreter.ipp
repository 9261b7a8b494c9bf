#pragma once

#include <algorithm>

#include "dimguard/torch/impl/interpreter.hpp"
#include "dimguard/torch/impl/operators/term.hpp"

namespace dimguard::pt2::detail {

inline std::string line_of(const Node& node) {
  return node.source.file.empty() ? "" : concat(node.source.file, ':', node.source.line);
}

inline bool is_complex(const Argument& argument, const Graph& graph) {
  const TensorInfo* info = graph.info(argument.name);
  return (info != nullptr && info->is_complex) ||
         std::any_of(argument.items.begin(), argument.items.end(),
                     [&](const Argument& item) { return is_complex(item, graph); });
}

/// The name under which a call is looked up.
inline std::string key_of(const Graph& graph, const Node& node) {
  bool complex = false;
  if (graph.has_complex && !node.target.starts_with("higher_order.")) {
    for (const auto& entry : node.arguments) complex |= is_complex(entry.second, graph);
    for (const Argument& result : node.results) complex |= is_complex(result, graph);
  }
  return complex ? "complex." + node.target : node.target;
}

inline void splice_results(TorchValue value, std::vector<TorchValue>& list) {
  if (value.kind != TorchValue::Kind::List) return list.push_back(std::move(value));
  for (TorchValue& item : value.items) splice_results(std::move(item), list);
}

DIMGUARD_INLINE Entry Interpreter::entry_for(const Graph& graph, const Node& node) {
  const auto [known, is_new] = entries_.try_emplace(key_of(graph, node));
  if (!is_new) return known->second;
  const std::string& key = known->first;
  const std::size_t dot = std::count(node.target.begin(), node.target.end(), '.') < 2 ? key.size() : key.rfind('.');
  const std::string name = key.substr(0, dot);
  Entry& entry = known->second;
  const auto find = [&](const std::string& plain) {
    auto found = operators_.entries().find(plain + key.substr(dot));
    if (found == operators_.entries().end()) found = operators_.entries().find(plain);
    if (found != operators_.entries().end()) entry = {found->first, &found->second};
    return entry.lowering != nullptr;
  };
  if (find(name)) return entry;
  if (const std::size_t at = name.find(".__i"); at != std::string::npos) {
    entry.in_place = find(name.substr(0, at + 3) + name.substr(at + 4));
  } else if (name.ends_with('_')) {
    entry.in_place = find(name.substr(0, name.size() - 1));
  } else if (name.ends_with("_copy")) {
    entry.copies = find(name.substr(0, name.size() - 5));
  }
  return entry;
}

DIMGUARD_INLINE void Interpreter::find_missing(const Graph& graph, Missing& missing) {
  for (const Node& node : graph.nodes) {
    if (entry_for(graph, node).lowering == nullptr) {
      const bool complex = key_of(graph, node) != node.target;
      std::vector<std::string>& lines = missing[printable(node.target) + (complex ? " on complex tensors" : "")];
      const std::string line = line_of(node);
      if (!line.empty() && lines.size() < 5 && std::count(lines.begin(), lines.end(), line) == 0) lines.push_back(line);
    }
    for (const auto& entry : node.arguments) {
      if (entry.second.graph) find_missing(*entry.second.graph, missing);
    }
  }
}

DIMGUARD_INLINE void Interpreter::check_support(const Graph& graph) {
  Missing missing;
  find_missing(graph, missing);
  if (missing.empty()) return;
  std::vector<std::string> list;
  for (const auto& [name, lines] : missing) list.push_back(lines.empty() ? name : concat(name, " at ", join(lines)));
  throw ModelError(concat(list.size() == 1 ? "1 operator has" : concat(list.size(), " operators have"),
                          " no lowering: ", join(list, "; "),
                          ". Try run_decompositions() before saving, or add to the table (docs/pytorch.md)"));
}

DIMGUARD_INLINE TorchValue Interpreter::tensor_from(std::function<Value()> make) {
  TorchValue tensor;
  tensor.kind = TorchValue::Kind::Tensor;
  tensor.slot_ = &slots_.emplace_back(Slot{.make = std::move(make)});
  return tensor;
}

DIMGUARD_INLINE Value Interpreter::view_of(const Slot& view, Value base) {
  TorchCall call = *view.call;
  call.set(0, base);
  std::vector<TorchValue> results;
  splice_results((*view.lowering)(call), results);
  return results.at(view.result).tensor;
}

DIMGUARD_INLINE Value Interpreter::read(Slot& slot) {
  if (!slot.value) slot.value = slot.make();
  std::vector<Slot*> views;
  for (Slot* view = &slot; view->base != nullptr && view->current_at != writes_; view = view->base)
    views.push_back(view);
  for (; !views.empty(); views.pop_back()) {
    Slot& view = *views.back();
    view.current_at = writes_;
    if (view.base_version == view.base->version) continue;
    view.value = view_of(view, view.base->value);
    view.base_version = view.base->version;
    ++view.version;
  }
  return slot.value;
}

DIMGUARD_INLINE void Interpreter::write(Slot& slot, Value value) {
  read(slot);
  ++writes_;
  for (Slot* view = &slot; view != nullptr; view = view->base) {
    view->value = value;
    ++view->version;
    if (view->base == nullptr) break;
    const Term base(builder, view->base->value);
    if (view->call->write_back_) {
      TorchCall call = *view->call;
      call.set(0, base);
      call.set("src", value);
      value = view->call->write_back_(call).to_tensor(builder);
    } else {
      value = base.put(Term(builder, view_of(*view, base.positions())), Term(builder, value));
    }
    view->base_version = view->base->version + 1;
  }
}

DIMGUARD_INLINE TorchValue Interpreter::evaluate(const Argument& argument, const Graph& graph, const Names& names) {
  if (argument.name.empty()) {
    TorchValue value = argument.value;
    value.graph_ = argument.graph.get();
    for (const Argument& item : argument.items) value.items.push_back(evaluate(item, graph, names));
    return value;
  }
  const auto found = names.find(argument.name);
  if (found == names.end()) throw ModelError(concat(quote(argument.name), " is read before it is computed"));
  TorchValue value = found->second;
  if (value.slot_ == nullptr) return value;
  value.tensor = read(*value.slot_);
  value.info_ = graph.info(argument.name);
  return value;
}

/// Gives a result the kind and element type that the file records, and compares the shapes.
DIMGUARD_INLINE TorchValue Interpreter::conform(TorchValue value, const Argument& declared, const Graph& graph) {
  using Kind = TorchValue::Kind;
  const Kind kind = declared.value.kind;
  if (kind != Kind::Tensor) {
    if (value.kind == kind) return value;
    if (kind == Kind::Real) {
      const Value wide = value.to_tensor(builder, ElementType::Double);
      TorchValue real = wide.shape().has_rank(0) ? wide : builder.reshape(wide, {});
      real.kind = Kind::Real;
      return real;
    }
    const bool is_size = value.kind == Kind::Integer || value.kind == Kind::Boolean;
    const Dim size = is_size ? value.integer : builder.item(value.to_tensor(builder));
    return kind == Kind::Boolean ? TorchValue(size != 0) : TorchValue(size);
  }
  if (value.slot_ != nullptr) return value;
  const TensorInfo* info = graph.info(declared.name);
  if (info == nullptr) throw ModelError(concat("the file has no type for ", quote(declared.name)));
  if (info->type == ElementType::Undefined) throw ModelError("ONNX lacks the element type of its result");
  const Value tensor = value.to_tensor(builder, info->type);
  const Shape& shape = tensor.shape();
  if (!shape.ranked()) throw ModelError("the shape of its result is not known; give its ONNX operator a shape rule");
  bool fits = shape.rank() == info->sizes.size() + (info->is_complex ? 1 : 0);
  std::vector<std::string> recorded;
  for (const Size& size : info->sizes) {
    fits = fits && (!size.formula.empty() || builder.decide(shape[recorded.size()] == size.number) != Truth::False);
    recorded.push_back(size.formula.empty() ? concat(size.number) : "?");
  }
  if (!fits) throw ModelError(concat("it gives the shape ", shape, ", but the file records [", join(recorded), ']'));
  value = tensor;
  value.slot_ = &slots_.emplace_back(Slot{.value = tensor, .current_at = writes_});
  return value;
}

DIMGUARD_INLINE void Interpreter::lower(const Node& node, const Graph& graph, Names& names) {
  builder.at(node.source);
  const Entry entry = entry_for(graph, node);
  TorchCall call(*this, graph, node, entry.name);
  call.arguments_.reserve(node.arguments.size());
  for (const auto& [name, argument] : node.arguments)
    call.arguments_.emplace_back(name, evaluate(argument, graph, names));
  Slot* const first = call.argument(0).slot_;
  Slot* const out = call.argument("out").slot_;
  std::vector<TorchValue> results;
  splice_results((*entry.lowering)(call), results);
  builder.at(node.source);

  const bool makes_views = call.makes_views_ && !entry.copies && first != nullptr;
  const auto viewing = makes_views ? std::make_shared<const TorchCall>(std::move(call)) : nullptr;
  Slot* const changed = entry.in_place && !makes_views ? first : out;
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    const Argument& declared = node.results[i];
    if (declared.name.empty()) continue;
    if (i >= results.size() || results[i].kind == TorchValue::Kind::None) {
      if (graph.used.contains(declared.name)) throw ModelError(concat("its result ", i, " has no lowering"));
      continue;
    }
    const bool is_new = results[i].slot_ == nullptr;
    TorchValue& result = names[declared.name] = conform(std::move(results[i]), declared, graph);
    if (result.slot_ == nullptr || !is_new) continue;
    if (changed != nullptr && i == 0) {
      write(*changed, result.tensor);
      result.slot_ = changed;
    } else if (makes_views) {
      *result.slot_ = {.value = result.tensor,
                       .current_at = writes_,
                       .base = first,
                       .base_version = first->version,
                       .call = viewing,
                       .lowering = entry.lowering,
                       .result = i};
    }
  }
}

DIMGUARD_INLINE std::vector<TorchValue> Interpreter::run(const Graph& graph, const std::vector<TorchValue>& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    throw ModelError(concat("a graph with ", graph.inputs.size(), " inputs is given ", inputs.size()));
  }
  Names names;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Argument& declared = graph.inputs[i];
    if (!declared.name.empty()) names[declared.name] = conform(inputs[i], declared, graph);
  }
  for (const Node& node : graph.nodes) {
    const auto refuse = [&](std::string_view cause) {
      const std::string place = node.source.file.empty() ? "" : line_of(node) + ": ";
      if (cause.starts_with(place)) cause.remove_prefix(place.size());
      throw CallError(concat(place, printable(node.target), ": ", printable(cause)));
    };
    try {
      lower(node, graph, names);
    } catch (const CallError&) {
      throw;
    } catch (const FileError&) {
      throw;
    } catch (const Error& error) {
      refuse(error.what());
    } catch (const std::out_of_range&) {
      refuse("a list among its arguments is too short");
    }
  }
  std::vector<TorchValue> outputs;
  for (const Argument& output : graph.outputs) outputs.push_back(evaluate(output, graph, names));
  return outputs;
}

}  // namespace dimguard::pt2::detail
