// The fields that we keep encoded although they name tensors. Those tensors are pinned, so that the fields stay true.
#pragma once

#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/onnx/impl/decoder.hpp"
#include "dimguard/onnx/impl/scope.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::proto {

class NamedTensors {
 public:
  /// Once all names of the graph are defined in `scope`.
  explicit NamedTensors(Scope& scope) : scope_(&scope) {}

  /// A tensor with a quantization annotation, and its scale and zero point.
  void pin_annotated(const GraphData& graph) {
    for_each_message(graph.extra, GraphField::QuantizationAnnotation, [&](std::string_view annotation) {
      for_each_message(annotation, AnnotationField::TensorName, [&](std::string_view name) { pin(name); });
      for_each_message(annotation, AnnotationField::Parameters,
                       [&](std::string_view entry) { pin(decode_entry(entry).second); });
    });
  }

  /// A training algorithm is appended to the main graph, so it may read any of its tensors.
  void pin_trained(const Model& model) {
    for_each_message(model.extra, ModelField::TrainingInfo, [&](std::string_view training) {
      for_each_message(training, TrainingField::Algorithm, [&](std::string_view graph) { pin_read_by(graph, 0); });
      for (const std::uint32_t bindings : {TrainingField::InitializationBinding, TrainingField::UpdateBinding}) {
        for_each_message(training, bindings, [&](std::string_view entry) {
          const auto [variable, source] = decode_entry(entry);
          pin_variable(variable);
          pin(source);
        });
      }
    });
  }

  void pin_named_by(const NodeData& node) {
    // A device configuration shards the node's tensors by name, and puts the node itself in a pipeline stage.
    for_each_message(node.extra.encoded(), NodeField::DeviceConfiguration,
                     [&](std::string_view /*configuration*/) { pin_inputs_and_outputs(node); });
    if (!is_opaque(node)) return;
    for_each_subgraph(node, pin_contents);
    // It holds a graph that was compiled for some accelerator, whose inputs and outputs are bound by name.
    if (node.op_type() == "EPContext" && node.domain() == "com.microsoft") pin_inputs_and_outputs(node);
    if (node.op_type() != "Gradient" || node.domain() != "ai.onnx.preview.training") return;
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.payload) continue;
      for (const std::string& name : attribute.payload->strings) pin_variable(name);
    }
  }

 private:
  template <class Visit>
  static void for_each_message(std::string_view fields, std::uint32_t number, const Visit& visit) {
    for_each_field(fields, [&](const Field& field) {
      if (field.number == number) visit(field.bytes());
    });
  }

  ValueData* pin(std::string_view name) {
    ValueData* value = scope_->visible(name);
    if (value != nullptr) value->is_pinned = true;
    return value;
  }

  void pin_variable(std::string_view name) {
    if (ValueData* value = pin(name)) value->is_variable = true;
  }

  void pin_read_by(std::string_view graph, std::size_t depth) {
    if (depth > limits::nesting) throw LimitError(concat("subgraphs are nested more than ", limits::nesting, " deep"));
    const auto pin_name = [&](std::string_view name) { pin(name); };
    const auto descend = [&](std::string_view inner) { pin_read_by(inner, depth + 1); };
    for_each_message(graph, GraphField::Output,
                     [&](std::string_view output) { for_each_message(output, ValueInfoField::Name, pin_name); });
    for_each_message(graph, GraphField::Node, [&](std::string_view node) {
      for_each_message(node, NodeField::Input, pin_name);
      for_each_message(node, NodeField::Attribute, [&](std::string_view attribute) {
        for_each_message(attribute, AttributeField::Graph, descend);
        for_each_message(attribute, AttributeField::Graphs, descend);
      });
    });
  }

  Scope* scope_;
};

}  // namespace dimguard::detail::proto
