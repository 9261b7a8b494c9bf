// What the binary and the text writer agree on: the name of each value, and the type to declare for it.
#pragma once

#include <forward_list>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/onnx/impl/name_index.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

/// Names that are unique among those taken so far.
class UniqueNames {
 public:
  void reserve(std::size_t more) { taken_.reserve(more); }
  /// `name` must stay alive.
  bool claim(std::string_view name) {
    const std::size_t before = count();
    return !name.empty() && taken_.add(name) == before;
  }
  /// Visits the nodes in order, and fetches ahead what claiming `name_of` each will read.
  template <class NameOf, class Visit>
  void for_each_claimant(const GraphData& graph, const NameOf& name_of, const Visit& visit) {
    const NodeData* ahead = taken_.is_large() ? graph.first : nullptr;
    for (std::size_t i = 0; ahead != nullptr && i < NameIndex::lookahead; ++i) ahead = ahead->next;
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (ahead != nullptr) taken_.expect(name_of(*std::exchange(ahead, ahead->next)));
      visit(*node);
    }
  }
  std::size_t count() const { return taken_.size(); }
  /// Frees the names that were taken after the first `kept`.
  void release_after(std::size_t kept) { taken_.truncate(kept); }

  std::string_view invent(std::string_view stem) {
    std::string& name = invented_.emplace_front();
    do name = concat(stem, '_', ++counter_);
    while (!claim(name));
    return name;
  }

 private:
  NameIndex taken_;
  std::forward_list<std::string> invented_;
  std::size_t counter_ = 0;
};

/// The IR links values by address, so edits may leave names empty, repeated or shadowed. A file can't have that.
class Listing {
 public:
  using Annotate = std::function<DeclaredTypePtr(const ValueData&)>;

  Listing(const Model& model, const Annotate& annotate) : model_(&model), annotate_(&annotate) {
    reserve_large(names_, model.value_ids());
    names_.resize(model.value_ids());
  }

  /// A function's body is not inferred, so from here on the declared types are written.
  void start_functions() { annotate_ = nullptr; }

  /// Names the values of `graph` for the duration of `body`. Inputs and outputs have the first claim to theirs.
  template <class Body>
  void within(const GraphData& graph, const Body& body) {
    const std::size_t outer_names = taken_.count();
    name_values(graph);
    body();
    if (&graph == model_->main) {
      taken_ = {};
      return;
    }
    taken_.release_after(outer_names);
    for_each_defined_value(graph, [&](const ValueData& value) { names_[value.id] = {}; });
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
    reserve_large(names, graph.node_count);
    taken.reserve(graph.node_count);
    const auto name_of = [](const NodeData& node) -> std::string_view { return node.name; };
    taken.for_each_claimant(graph, name_of, [&](const NodeData& node) {
      if (!node.name.empty() && !taken.claim(node.name)) repeated.push_back(names.size());
      names.push_back(node.name);
    });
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
      if (is_constant && is_annotated() && value.extra.empty() && !value.is_pinned) return;  // its tensor says it all
      const DeclaredTypePtr type = type_of(value);
      if (type || !value.extra.empty()) visit(value, type);
    };
    for (const ValueData* outer : outer_declarations(graph)) visit(*outer, outer->declared);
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
  /// Elsewhere than in an opaque subgraph, passes may have made them stale, and nothing needs them.
  static std::span<ValueData* const> outer_declarations(const GraphData& graph) {
    if (graph.outer_declarations.empty() || !is_within_opaque(graph)) return {};
    return graph.outer_declarations;
  }

  /// A name in an opaque subgraph may hide an outer one. It did so in the file too, so nothing in there reads that.
  void name_values(const GraphData& graph) {
    for (const ValueData* outer : outer_declarations(graph)) names_[outer->id] = outer->name;
    std::vector<const ValueData*> unnamed;
    const auto claim = [&](const ValueData& value) {
      if (!names_[value.id].empty()) return;
      if (!taken_.claim(value.name) && !is_held_by_opaque(value)) return unnamed.push_back(&value);
      names_[value.id] = value.name;
    };
    taken_.reserve(graph.inputs.size() + graph.initializers.size() + graph.node_count);
    for (const ValueData* input : graph.inputs) claim(*input);
    for (const Operand& output : graph.result->inputs) {
      if (output.value != nullptr && output.value->graph == &graph) claim(*output.value);
    }
    for_each_initializer(graph, claim);
    const auto first_name = [](const NodeData& node) {
      return node.outputs.empty() || node.outputs[0] == nullptr ? std::string_view() : node.outputs[0]->name;
    };
    taken_.for_each_claimant(graph, first_name, [&](const NodeData& node) {
      for (const ValueData* output : node.outputs) {
        if (output != nullptr) claim(*output);
      }
    });
    for (const ValueData* value : unnamed) {
      if (names_[value->id].empty())
        names_[value->id] = taken_.invent(value->name.empty() ? std::string_view("value") : value->name);
    }
  }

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
