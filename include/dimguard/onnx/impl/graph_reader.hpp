// From GraphProto and NodeProto to the IR.
#pragma once

#include <map>

#include "dimguard/onnx/impl/attribute_reader.hpp"
#include "dimguard/onnx/impl/named_tensors.hpp"
#include "dimguard/onnx/impl/scope.hpp"
#include "dimguard/onnx/impl/signature_check.hpp"
#include "dimguard/onnx/impl/structure.hpp"
#include "dimguard/onnx/impl/tensor_reader.hpp"
#include "dimguard/onnx/impl/type_codec.hpp"

namespace dimguard::detail::proto {

using Messages = std::vector<std::string_view>;

inline std::string_view plain_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

/// A function's body, still encoded.
struct BodyParts {
  Messages input_names, output_names, defaults, nodes, value_infos;
};

class GraphReader {
 public:
  /// The model's opsets and the names of its functions have been read.
  GraphReader(Model& model, TensorReader& tensors, std::vector<Finding>& findings)
      : model_(&model), tensors_(&tensors), findings_(&findings), check_signature_(findings) {
    for (const OpsetImport& imported : model.opsets) model_opsets_[imported.domain] = imported.version;
    for (const auto& function : model.functions) {
      if (!functions_.try_emplace({function->domain, function->name, function->overload}, function.get()).second) {
        throw ModelError(concat("function ", quote(function->name), " is defined twice"));
      }
    }
  }

  void read_main(std::string_view message) {
    function_opsets_ = {};
    in_function_ = false;
    graph(message, *model_->main, nullptr);
  }

  void read_body(const BodyParts& parts, Function& function) {
    function_opsets_ = {};
    for (const OpsetImport& imported : function.opsets) function_opsets_[imported.domain] = imported.version;
    in_function_ = true;
    GraphData& body = *function.body;
    Scope scope(nullptr, parts.input_names.size() + parts.nodes.size());
    for (const std::string_view name : parts.input_names) add_graph_input(body, scope.define(*model_, name, 0));
    for (const std::string_view message : parts.defaults)
      function.defaults.push_back(attributes_in(nullptr).one(message));
    nodes(parts.nodes, body, scope);
    value_infos(parts.value_infos, body, scope, false);
    for (const std::string_view name : parts.output_names) output(name, body, scope);
  }

  /// Once the functions' own inputs and outputs are known.
  void check_calls() {
    for (const NodeData* call : calls_) at_place([&] { return label(*call); }, [&] { check_signature_(*call); });
  }

 private:
  struct Named {
    std::string_view domain, op_type, overload;
    auto operator<=>(const Named&) const = default;
  };

  struct Declaration {
    std::string_view name;
    DeclaredTypePtr type;
    std::string extra;

    void apply_to(ValueData& value) {
      if (type) value.declared = std::move(type);
      if (!extra.empty()) value.extra = KeptFields(extra);
    }
  };

  Declaration declaration(std::string_view message) {
    Declaration declared;
    std::optional<std::string_view> type;
    for_each_field(message, [&](const Field& field) {
      if (field.number == ValueInfoField::Name) {
        declared.name = field.bytes();
      } else if (field.number == ValueInfoField::Type) {
        type = field.bytes();
      } else {
        declared.extra += field.encoded;
      }
    });
    if (!type) return declared;
    DeclaredTypePtr& known = types_[*type];
    if (!known)
      known = at_place([&] { return concat("value ", quote(declared.name)); }, [&] { return decode_type(*type); });
    declared.type = known;
    return declared;
  }

  void value_infos(const Messages& messages, GraphData& graph, Scope& scope, bool is_subgraph) {
    for (const std::string_view message : messages) {
      Declaration declared = declaration(message);
      ValueData* value = scope.own(declared.name);
      if (value == nullptr && is_subgraph && scope.visible(declared.name) != nullptr)
        value = graph.outer_declarations.emplace_back(&model_->new_value(std::string(declared.name)));
      if (value != nullptr && !(value->is_input && value->declared)) declared.apply_to(*value);
    }
  }

  static ValueData& output(std::string_view name, GraphData& graph, Scope& scope) {
    ValueData* value = scope.resolve(name);
    if (value == nullptr) throw ModelError(concat("the output ", quote(name), " is not defined"));
    add_input(*graph.result, value);
    return *value;
  }

  void inputs_and_initializers(const Messages& inputs, const std::vector<Field>& initializers, GraphData& graph,
                               Scope& scope) {
    for (const std::string_view message : inputs) {
      Declaration declared = declaration(message);
      ValueData& value = scope.define(*model_, declared.name, 0);
      declared.apply_to(value);
      add_graph_input(graph, value);
    }
    for (const Field& field : initializers) {
      std::string_view name;
      Tensor tensor = field.number == GraphField::Initializer ? tensors_->dense(field.bytes(), &name)
                                                              : tensors_->sparse(field.bytes(), &name);
      ValueData* value = scope.own(name);
      if (value == nullptr || value->initializer) value = &scope.define(*model_, name, 0);
      value->initializer = std::make_shared<const Tensor>(std::move(tensor));
      add_initializer(graph, *value);
      // Before IR 4, every initializer had to be listed as an input.
      if (model_->ir_version < 4) value->is_input = false;
    }
    std::erase_if(graph.inputs, [](const ValueData* input) { return !input->is_input; });
  }

  void graph(std::string_view message, GraphData& graph, Scope* outer) {
    if (depth_++ > limits::nesting)
      throw LimitError(concat("subgraphs are nested more than ", limits::nesting, " deep"));
    Messages inputs, outputs, declarations, node_messages;
    std::vector<Field> initializers;
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case GraphField::Node:
          model_->expect_room_for(node_messages.size() + 1);
          return node_messages.push_back(field.bytes());
        case GraphField::Input:
          return inputs.push_back(field.bytes());
        case GraphField::Output:
          return outputs.push_back(field.bytes());
        case GraphField::ValueInfo:
          return declarations.push_back(field.bytes());
        case GraphField::Initializer:
        case GraphField::SparseInitializer:
          return initializers.push_back(field);
        case GraphField::Name:
          graph.name = field.bytes();
          break;
        default:
          graph.extra += field.encoded;
      }
    });
    Scope scope(outer, inputs.size() + initializers.size() + node_messages.size());
    inputs_and_initializers(inputs, initializers, graph, scope);
    nodes(node_messages, graph, scope);
    value_infos(declarations, graph, scope, outer != nullptr);
    NamedTensors(scope).pin_annotated(graph);
    if (&graph == model_->main) NamedTensors(scope).pin_trained(*model_);
    for (const std::string_view declared_output : outputs) {
      Declaration declared = declaration(declared_output);
      ValueData& value = output(declared.name, graph, scope);
      if (value.graph == &graph && !value.is_input) declared.apply_to(value);
    }
    --depth_;
  }

  /// What the first round leaves of all nodes for the second, in the nodes' order.
  struct Leftovers {
    Messages input_names;  ///< of the inputs that have no value yet; empty for an omitted one
    Messages attributes;
    std::vector<std::size_t> attribute_counts;
  };

  /// In two rounds, since an unsorted node uses a name before its definition.
  void nodes(const Messages& messages, GraphData& graph, Scope& scope) {
    std::vector<NodeData*> all;
    Leftovers left;
    reserve_large(all, messages.size());
    reserve_large(left.attributes, messages.size());
    reserve_large(left.attribute_counts, messages.size());
    model_->reserve(messages.size());
    for (const std::string_view message : messages) {
      const std::size_t ahead = all.size() + NameIndex::lookahead;
      if (scope.names().is_large() && ahead < messages.size()) expect_outputs(messages[ahead], scope.names());
      all.push_back(&model_->new_node());
      define_node(message, *all.back(), all.size(), scope, left);
    }
    std::span<const std::string_view> names_left = left.input_names;
    std::span<const std::string_view> attributes_left = left.attributes;
    for (std::size_t i = 0; i < all.size(); ++i) {
      NodeData& node = *all[i];
      at_place([&] { return label(node); },
               [&] { connect_node(node, names_left, attributes_left.first(left.attribute_counts[i]), scope); });
      attributes_left = attributes_left.subspan(left.attribute_counts[i]);
      NamedTensors(scope).pin_named_by(node);
      scope.advance();
    }
    if (!scope.is_sorted()) {
      all = sorted_nodes(all);
      findings_->push_back({.rule = "unsorted-nodes",
                            .message = concat("the nodes of ", quote(graph.name),
                                              " were not in topological order, and have been sorted")});
    }
    for (NodeData* node : all) attach(graph, *node);
  }

  static void expect_outputs(std::string_view message, const NameIndex& names) {
    for_each_field(message, [&](const Field& field) {
      if (field.number == NodeField::Output) names.expect(field.bytes());
    });
  }

  /// An input that this graph has defined already is connected at once, while its name is still in the cache.
  void define_node(std::string_view message, NodeData& node, std::size_t step, Scope& scope, Leftovers& left) {
    const std::size_t attributes_before = left.attributes.size();
    output_names_.clear();
    other_fields_.clear();
    Named named;
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case NodeField::Input:
          node.inputs.push_back({scope.own(field.bytes())});
          if (node.inputs.back().value == nullptr) left.input_names.push_back(field.bytes());
          break;
        case NodeField::Output:
          return output_names_.push_back(field.bytes());
        case NodeField::Attribute:
          return left.attributes.push_back(field.bytes());
        case NodeField::Name:
          node.name = field.bytes();
          break;
        case NodeField::OpType:
          named.op_type = field.bytes();
          break;
        case NodeField::Domain:
          named.domain = plain_domain(field.bytes());
          break;
        case NodeField::Overload:
          named.overload = field.bytes();
          break;
        default:
          other_fields_ += field.encoded;
      }
    });
    left.attribute_counts.push_back(left.attributes.size() - attributes_before);
    node.extra = KeptFields(other_fields_);
    identify(node, named);
    at_place([&] { return label(node); },
             [&] {
               if (named.op_type.empty()) throw ModelError("a node names no operator");
               for (const std::string_view name : output_names_)
                 add_output(node, name.empty() ? nullptr : &scope.define(*model_, name, step));
             });
  }

  /// Takes the names of its open inputs from the front of `input_names`.
  void connect_node(NodeData& node, std::span<const std::string_view>& input_names,
                    std::span<const std::string_view> messages, Scope& scope) {
    if (node.opset == 0 && node.function == nullptr && node.domain().empty())
      throw ModelError("the model imports no opset for ONNX's own operators");
    for (Operand& input : node.inputs) {
      if (input.value != nullptr) continue;
      const std::string_view name = input_names.front();
      input_names = input_names.subspan(1);
      if (name.empty()) continue;
      input.value = scope.resolve(name);
      if (input.value == nullptr) throw ModelError(concat("its input ", quote(name), " is not defined"));
    }
    if (!messages.empty()) set_attributes(node, attributes_in(&scope).all(messages));
    if (node.function != nullptr) return calls_.push_back(&node);
    if (!check_signature_(node)) make_opaque(node);
  }

  AttributeReader attributes_in(Scope* scope) {
    return {*tensors_, in_function_, [this, scope](std::string_view message) {
              GraphData& inner = model_->new_graph();
              graph(message, inner, scope);
              return &inner;
            }};
  }

  void identify(NodeData& node, const Named& named) {
    for (const NameMap<int>* opsets : {&function_opsets_, &model_opsets_}) {
      const int* version = node.opset == 0 ? opsets->find(named.domain) : nullptr;
      if (version != nullptr) node.opset = *version;
    }
    if (const auto function = functions_.find(named); function != functions_.end()) {
      node.function = function->second;
    } else if (named.domain.empty()) {
      node.op = find_op(named.op_type, node.opset);
    }
    if (node.op != op::Other && named.overload.empty()) return;
    node.operator_name = std::make_shared<const OperatorName>(
        OperatorName{std::string(named.domain), std::string(named.op_type), std::string(named.overload)});
  }

  Model* model_;
  TensorReader* tensors_;
  std::vector<Finding>* findings_;
  SignatureCheck check_signature_;
  std::map<Named, const Function*> functions_;
  NameMap<int> model_opsets_;
  NameMap<int> function_opsets_;
  NameMap<DeclaredTypePtr> types_;  // by encoding: a model has few distinct types
  std::vector<const NodeData*> calls_;
  Messages output_names_;
  std::string other_fields_;
  std::size_t depth_ = 0;
  bool in_function_ = false;
};

}  // namespace dimguard::detail::proto
