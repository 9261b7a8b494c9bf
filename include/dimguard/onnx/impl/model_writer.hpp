// From the IR to ModelProto.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/onnx/impl/listing.hpp"
#include "dimguard/onnx/impl/tensor_writer.hpp"
#include "dimguard/onnx/impl/type_codec.hpp"

namespace dimguard::detail::proto {

/// Borrows from the model.
struct EncodedModel {
  Encoder message;
  TensorWriter tensors;
};

class ModelWriter {
 public:
  static EncodedModel encode(const Model& model, const Listing::Annotate& annotate, TensorWriter tensors) {
    ModelWriter writer(model, annotate, std::move(tensors));
    writer.write(model);
    return {std::move(writer.out_), std::move(writer.tensors_)};
  }

 private:
  using Kind = Attribute::Kind;

  ModelWriter(const Model& model, const Listing::Annotate& annotate, TensorWriter tensors)
      : listing_(model, annotate), tensors_(std::move(tensors)) {}

  void write(const Model& model) {
    // Room that stays untouched costs nothing, while each growth copies the message to fresh pages.
    const std::size_t nodes = model.node_ids();
    out_.reserve(std::clamp<std::size_t>(std::size_t{1} << 25U, nodes * 128, nodes * 768));
    out_.integer(ModelField::IrVersion, model.ir_version);
    out_.fields(model.extra);
    out_.message(ModelField::Graph, [&] { graph(*model.main); });
    // Before IR 3 there were no imports, and opset 1 was implied. A file that had others all the same keeps them.
    const bool is_implied = model.ir_version < 3 && model.opsets.size() == 1 && model.opset() == 1;
    if (!is_implied) opsets(ModelField::OpsetImport, model.opsets);
    for (const auto& property : model.metadata) {
      out_.message(ModelField::Metadata, [&] {
        out_.bytes(EntryField::Key, property.first);
        out_.bytes(EntryField::Value, property.second);
      });
    }
    listing_.start_functions();
    for (const auto& defined : model.functions) out_.message(ModelField::Function, [&] { function(*defined); });
  }

  void opsets(std::uint32_t field, const std::vector<OpsetImport>& imports) {
    for (const OpsetImport& imported : imports) {
      out_.message(field, [&] {
        out_.bytes(OpsetField::Domain, imported.domain);
        out_.integer(OpsetField::Version, imported.version);
      });
    }
  }

  /// A model has few distinct types, which its values share.
  const std::string& encoded_type(const DeclaredTypePtr& type) {
    const auto [entry, is_new] = types_.try_emplace(type);
    if (is_new) {
      Encoder field;
      encode_type(field, ValueInfoField::Type, *type);
      entry->second = field.joined();
    }
    return entry->second;
  }

  auto value_info(std::uint32_t field) {
    return [this, field](const ValueData& value, const DeclaredTypePtr& type) {
      out_.message(field, [&] {
        out_.bytes(ValueInfoField::Name, listing_.name(&value));
        if (type) out_.fields(encoded_type(type));
        out_.fields(value.extra.encoded());
      });
    };
  }

  /// Whether a runtime's shape inference may want the elements. It refuses the model if they are external.
  static bool may_give_sizes(const ValueData& value, const Tensor& tensor) {
    if (tensor.rank() > 1) return false;
    const bool is_index = tensor.type() == ElementType::Int64 || tensor.type() == ElementType::Int32;
    return std::any_of(value.uses.begin(), value.uses.end(), [&](const Use& use) {
      const Op op = use.node->op;
      if (is_index) return use.node != use.node->graph->result;
      return op == op::Range || (use.input > 0 && (op == op::Resize || op == op::Upsample || op == op::OneHot));
    });
  }

  void initializer(const ValueData& value) {
    const Tensor& tensor = *value.initializer;
    const SparseParts* parts = sparse_parts_of(tensor);
    if (parts != nullptr && (parts->is_initializer || !tensor.has_data())) {
      out_.message(GraphField::SparseInitializer, [&] { tensors_.sparse(out_, tensor, listing_.name(&value)); });
    } else {
      out_.message(GraphField::Initializer,
                   [&] { tensors_.dense(out_, tensor, listing_.name(&value), may_give_sizes(value, tensor)); });
    }
  }

  void graph(const GraphData& graph) {
    listing_.within(graph, [&] {
      nodes(GraphField::Node, graph);
      out_.bytes(GraphField::Name, graph.name.empty() ? std::string_view("graph") : graph.name);
      Listing::for_each_initializer(graph, [&](const ValueData& value) { initializer(value); });
      listing_.for_each_input(graph, value_info(GraphField::Input));
      listing_.for_each_output(graph, value_info(GraphField::Output));
      listing_.for_each_value_info(graph, false, value_info(GraphField::ValueInfo));
      out_.fields(graph.extra);
    });
  }

  void function(const Function& function) {
    const GraphData& body = *function.body;
    out_.bytes(FunctionField::Name, function.name);
    for (const std::string& name : function.attribute_names) out_.bytes(FunctionField::AttributeName, name);
    for (const Attribute& fallback : function.defaults) attribute(FunctionField::AttributeDefault, fallback);
    listing_.within(body, [&] {
      for (const ValueData* input : body.inputs) out_.bytes(FunctionField::Input, listing_.name(input));
      for (const Operand& output : body.result->inputs) out_.bytes(FunctionField::Output, listing_.name(output.value));
      nodes(FunctionField::Node, body);
      listing_.for_each_value_info(body, true, value_info(FunctionField::ValueInfo));
    });
    opsets(FunctionField::OpsetImport, function.opsets);
    out_.bytes(FunctionField::Domain, function.domain);
    out_.bytes_if_any(FunctionField::Overload, function.overload);
    out_.fields(function.extra);
  }

  void nodes(std::uint32_t field, const GraphData& graph) {
    UniqueNames taken;
    const NodeData* node = graph.first;
    for (const std::string_view name : Listing::node_names(graph, taken)) {
      out_.message(field, [&] {
        for (const Operand& input : node->inputs) out_.bytes(NodeField::Input, listing_.name(input.value));
        for (const ValueData* output : node->outputs) out_.bytes(NodeField::Output, listing_.name(output));
        out_.bytes_if_any(NodeField::Name, name);
        out_.bytes(NodeField::OpType, node->op_type());
        const ValueData* constant = node->op == op::Constant && !node->outputs.empty() ? node->outputs[0] : nullptr;
        for (const Attribute& given : node->attributes) attribute(NodeField::Attribute, given, constant);
        out_.bytes_if_any(NodeField::Domain, node->domain());
        out_.bytes_if_any(NodeField::Overload, node->overload());
        out_.fields(node->extra.encoded());
      });
      node = node->next;
    }
  }

  /// `constant` is the value that the attribute holds, if its node is a Constant.
  void attribute(std::uint32_t field, const Attribute& attribute, const ValueData* constant = nullptr) {
    out_.message(field, [&] {
      out_.bytes(AttributeField::Name, attribute.name);
      if (attribute.payload && !attribute.payload->reference.empty()) {
        out_.bytes(AttributeField::Reference, attribute.payload->reference);
      } else {
        attribute_value(attribute, constant);
      }
      if (attribute.kind != Kind::Undefined)
        out_.integer(AttributeField::Kind, static_cast<std::int32_t>(attribute.kind));
      if (attribute.payload) out_.fields(attribute.payload->extra);
    });
  }

  void attribute_value(const Attribute& attribute, const ValueData* constant) {
    const std::uint32_t field = attribute_value_fields[static_cast<std::size_t>(attribute.kind)];
    if (attribute.kind == Kind::Int) out_.integer(field, attribute.integer);
    if (attribute.kind == Kind::Float) out_.real(field, attribute.real);
    for (const std::int64_t item : attribute.integers) out_.integer(field, item);
    if (!attribute.payload) return;
    const AttributePayload& payload = *attribute.payload;
    const bool is_sparse = attribute.kind == Kind::SparseTensor || attribute.kind == Kind::SparseTensors;
    for (const float item : payload.floats) out_.real(field, item);
    for (const std::string& item : payload.strings) out_.borrowed_bytes(field, item);
    for (const Tensor& item : payload.tensors) {
      const bool gives_sizes = constant != nullptr && may_give_sizes(*constant, item);
      out_.message(field,
                   [&] { is_sparse ? tensors_.sparse(out_, item) : tensors_.dense(out_, item, {}, gives_sizes); });
    }
    for (const GraphData* item : Subgraphs::of(payload)) out_.message(field, [&] { graph(*item); });
    for (const DeclaredTypePtr& item : payload.types) encode_type(out_, field, *item);
  }

  Listing listing_;
  TensorWriter tensors_;
  Encoder out_;
  std::unordered_map<DeclaredTypePtr, std::string> types_;
};

}  // namespace dimguard::detail::proto
