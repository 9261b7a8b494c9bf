// What the binary and the text writer agree on: the name of each value, and the type to declare for it.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <functional>
#include <string_view>

#include "dimguard/ir/model.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail::proto {

/// Names that are unique among those taken so far.
class UniqueNames {
 public:
  void reserve(std::size_t more) { taken_.reserve(taken_.size() + more); }
  /// `name` must stay alive.
  bool claim(std::string_view name) { return !name.empty() && taken_.insert(name).second; }
  void release(std::string_view name) { taken_.erase(name); }

  std::string_view invent(std::string_view stem) {
    std::string& name = invented_.emplace_back();
    do name = concat(stem, '_', ++counter_);
    while (!claim(name));
    return name;
  }

 private:
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> taken_;
  std::deque<std::string> invented_;
  std::size_t counter_ = 0;
};

/// The IR links values by address, so edits may leave names empty, repeated or shadowed. A file can't have that.
class Listing {
 public:
  using Annotate = std::function<DeclaredTypePtr(const ValueData&)>;

  Listing(const Model& model, const Annotate& annotate)
      : model_(&model), annotate_(&annotate), names_(model.value_ids()) {}

  /// A function's body is not inferred, so from here on the declared types are written.
  void start_functions() { annotate_ = nullptr; }

  /// Names the values of `graph` for the duration of `body`. Inputs and outputs have the first claim to theirs.
  template <class Body>
  void within(const GraphData& graph, const Body& body) {
    std::vector<const ValueData*> values(graph.inputs.begin(), graph.inputs.end());
    values.reserve(values.size() + graph.initializers.size() + graph.node_count + graph.result->inputs.size());
    for (const Operand& output : graph.result->inputs) {
      if (output.value != nullptr && output.value->graph == &graph) values.push_back(output.value);
    }
    for_each_initializer(graph, [&](const ValueData& value) { values.push_back(&value); });
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      for (const ValueData* output : node->outputs) {
        if (output != nullptr) values.push_back(output);
      }
    }
    taken_.reserve(values.size());
    for (const ValueData* value : values) {
      if (names_[value->id].empty() && taken_.claim(value->name)) names_[value->id] = value->name;
    }
    for (const ValueData* value : values) {
      if (names_[value->id].empty())
        names_[value->id] = taken_.invent(value->name.empty() ? std::string_view("value") : value->name);
    }
    body();
    if (&graph == model_->main) {
      taken_ = {};
      return;
    }
    for (const ValueData* value : values) taken_.release(std::exchange(names_[value->id], {}));
  }

  /// Empty for an omitted one.
  std::string_view name(const ValueData* value) const {
    if (value == nullptr) return {};
    if (names_[value->id].empty())
      throw ModelError(concat("the value ", quote(value->name), " is used outside its graph"));
    return names_[value->id];
  }

  /// In the order of the list. ONNX Runtime refuses two nodes of one name.
  static std::vector<std::string_view> node_names(const GraphData& graph, UniqueNames& taken) {
    std::vector<std::string_view> names;
    std::vector<std::size_t> repeated;
    names.reserve(graph.node_count);
    taken.reserve(graph.node_count);
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (!node->name.empty() && !taken.claim(node->name)) repeated.push_back(names.size());
      names.push_back(node->name);
    }
    for (const std::size_t index : repeated) names[index] = taken.invent(names[index]);
    return names;
  }

  template <class Visit>
  static void for_each_initializer(const GraphData& graph, const Visit& visit) {
    for (const ValueData* value : graph.initializers) {
      if (value->graph == &graph) visit(*value);
    }
  }

  /// Before IR 4, every initializer is listed as an input.
  template <class Visit>
  void for_each_input(const GraphData& graph, const Visit& visit) const {
    for (const ValueData* input : graph.inputs) visit(*input, interface_type(*input));
    if (model_->ir_version >= 4) return;
    for_each_initializer(graph, [&](const ValueData& value) {
      if (!value.is_input) visit(value, type_of(*value.initializer));
    });
  }

  template <class Visit>
  void for_each_output(const GraphData& graph, const Visit& visit) const {
    for (const Operand& output : graph.result->inputs) {
      if (output.value == nullptr) throw ModelError(concat("an output of ", quote(graph.name), " is omitted"));
      visit(*output.value, interface_type(*output.value));
    }
  }

  /// The values to declare beside inputs and outputs. A function lists those by name only, so there they are included.
  template <class Visit>
  void for_each_value_info(const GraphData& graph, bool is_body, const Visit& visit) const {
    const auto consider = [&](const ValueData& value, bool is_constant) {
      if (value.output_uses > 0 && !is_body && is_output_of(graph, value)) return;
      if (is_constant && is_annotated() && value.extra.empty()) return;  // its tensor says it all
      const DeclaredTypePtr type = type_of(value);
      if (type || !value.extra.empty()) visit(value, type);
    };
    if (is_body) {
      for (const ValueData* input : graph.inputs) consider(*input, false);
    }
    for_each_initializer(graph, [&](const ValueData& value) {
      if (!value.is_input && model_->ir_version >= 4) consider(value, true);
    });
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      for (const ValueData* output : node->outputs) {
        if (output != nullptr) consider(*output, node->op == op::Constant);
      }
    }
  }

  static DeclaredTypePtr type_of(const Tensor& tensor) {
    auto type =
        std::make_shared<DeclaredType>(DeclaredType{.kind = DeclaredType::Kind::Tensor, .element = tensor.type()});
    type->shape.emplace();
    for (const std::int64_t size : tensor.sizes()) type->shape->push_back({.value = size});
    return type;
  }

 private:
  static bool is_output_of(const GraphData& graph, const ValueData& value) {
    for (const Use& use : value.uses) {
      if (use.node == graph.result) return true;
    }
    return false;
  }

  bool is_annotated() const { return annotate_ != nullptr && *annotate_; }
  DeclaredTypePtr type_of(const ValueData& value) const {
    return is_annotated() ? (*annotate_)(value) : value.declared;
  }

  /// The main graph's inputs and outputs must have a type.
  DeclaredTypePtr interface_type(const ValueData& value) const {
    DeclaredTypePtr type = type_of(value);
    if (!type && value.graph == model_->main) type = value.declared;
    return !type && value.initializer && !value.is_input ? type_of(*value.initializer) : type;
  }

  const Model* model_;
  const Annotate* annotate_;
  std::vector<std::string_view> names_;  // by id; empty outside the value's graph
  UniqueNames taken_;
};

}  // namespace dimguard::detail::proto
