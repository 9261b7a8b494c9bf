// From GraphProto, NodeProto and AttributeProto to the IR.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>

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
    function_opsets_.clear();
    in_function_ = false;
    graph(message, *model_->main, nullptr);
  }

  void read_body(const BodyParts& parts, Function& function) {
    function_opsets_.clear();
    for (const OpsetImport& imported : function.opsets) function_opsets_[imported.domain] = imported.version;
    in_function_ = true;
    GraphData& body = *function.body;
    Scope scope(nullptr, parts.input_names.size() + parts.nodes.size());
    for (const std::string_view name : parts.input_names) add_graph_input(body, scope.define(*model_, name, 0));
    for (const std::string_view message : parts.defaults) function.defaults.push_back(attribute(message, nullptr));
    nodes(parts.nodes, body, scope);
    value_infos(parts.value_infos, scope);
    for (const std::string_view name : parts.output_names) output(name, body, scope);
  }

  /// Once the functions' own inputs and outputs are known.
  void check_calls() {
    for (const NodeData* call : calls_) at_place([&] { return label(*call); }, [&] { check_signature_(*call); });
  }

 private:
  using Kind = Attribute::Kind;

  struct Declaration {
    std::string_view name;
    DeclaredTypePtr type;
    std::string extra;

    void apply_to(ValueData& value) {
      if (type) value.declared = std::move(type);
      if (!extra.empty()) value.extra = std::move(extra);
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

  void value_infos(const Messages& messages, const Scope& scope) {
    for (const std::string_view message : messages) {
      Declaration declared = declaration(message);
      ValueData* value = scope.own(declared.name);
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
          if (node_messages.size() > limits::nodes)
            throw LimitError(concat("the model has more than ", limits::nodes, " nodes"));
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
    value_infos(declarations, scope);
    for (const std::string_view declared_output : outputs) {
      Declaration declared = declaration(declared_output);
      ValueData& value = output(declared.name, graph, scope);
      if (value.graph == &graph && !value.is_input) declared.apply_to(value);
    }
    --depth_;
  }

  /// In two rounds, since an unsorted node uses a name before its definition.
  void nodes(const Messages& messages, GraphData& graph, Scope& scope) {
    std::vector<NodeData*> all;
    all.reserve(messages.size());
    Messages input_names, attributes;
    input_names.reserve(3 * messages.size());
    attributes.reserve(messages.size());
    std::vector<std::size_t> attribute_counts;
    attribute_counts.reserve(messages.size());
    for (const std::string_view message : messages) {
      all.push_back(&model_->new_node());
      const std::size_t before = attributes.size();
      define_node(message, *all.back(), all.size(), scope, input_names, attributes);
      attribute_counts.push_back(attributes.size() - before);
    }
    std::span<const std::string_view> names_left = input_names;
    std::span<const std::string_view> attributes_left = attributes;
    for (std::size_t i = 0; i < all.size(); ++i) {
      NodeData& node = *all[i];
      at_place([&] { return label(node); },
               [&] { connect_node(node, names_left, attributes_left.first(attribute_counts[i]), scope); });
      names_left = names_left.subspan(node.inputs.size());
      attributes_left = attributes_left.subspan(attribute_counts[i]);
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

  void define_node(std::string_view message, NodeData& node, std::size_t step, Scope& scope, Messages& input_names,
                   Messages& attributes) {
    const std::size_t inputs_before = input_names.size();
    output_names_.clear();
    for_each_field(message, [&](const Field& field) {
      switch (field.number) {
        case NodeField::Input:
          return input_names.push_back(field.bytes());
        case NodeField::Output:
          return output_names_.push_back(field.bytes());
        case NodeField::Attribute:
          return attributes.push_back(field.bytes());
        case NodeField::Name:
          node.name = field.bytes();
          break;
        case NodeField::OpType:
          node.op_type = field.bytes();
          break;
        case NodeField::Domain:
          node.domain = plain_domain(field.bytes());
          break;
        case NodeField::Overload:
          node.overload = field.bytes();
          break;
        default:
          // One allocation holds all that may follow, such as the stack traces that exporters leave.
          if (node.extra.empty())
            node.extra.reserve(static_cast<std::size_t>(message.data() + message.size() - field.encoded.data()));
          node.extra += field.encoded;
      }
    });
    node.inputs.resize(input_names.size() - inputs_before);
    at_place([&] { return label(node); },
             [&] {
               if (node.op_type.empty()) throw ModelError("a node names no operator");
               for (const std::string_view name : output_names_)
                 add_output(node, name.empty() ? nullptr : &scope.define(*model_, name, step));
             });
  }

  void connect_node(NodeData& node, std::span<const std::string_view> input_names,
                    std::span<const std::string_view> messages, Scope& scope) {
    identify(node);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (input_names[i].empty()) continue;
      node.inputs[i].value = scope.resolve(input_names[i]);
      if (node.inputs[i].value == nullptr)
        throw ModelError(concat("its input ", quote(input_names[i]), " is not defined"));
    }
    if (!messages.empty()) {
      Attributes attributes;
      attributes.reserve(messages.size());
      for (const std::string_view message : messages) attributes.push_back(attribute(message, &scope));
      expect_distinct(attributes);
      set_attributes(node, std::move(attributes));
    }
    if (node.function != nullptr) return calls_.push_back(&node);
    check_signature_(node);
  }

  void identify(NodeData& node) {
    for (const NameMap<int>* opsets : {&function_opsets_, &model_opsets_}) {
      const auto found = node.opset == 0 && !opsets->empty() ? opsets->find(node.domain) : opsets->end();
      if (found != opsets->end()) node.opset = found->second;
    }
    const auto function = functions_.find({node.domain, node.op_type, node.overload});
    if (function != functions_.end()) {
      node.function = function->second;
    } else if (node.domain.empty()) {
      if (node.opset == 0) throw ModelError("the model imports no opset for ONNX's own operators");
      node.op = find_op(node.op_type, node.opset);
    }
  }

  static void expect_distinct(const Attributes& attributes) {
    if (attributes.size() < 2) return;
    Messages names;
    names.reserve(attributes.size());
    for (const Attribute& attribute : attributes) names.push_back(attribute.name);
    std::sort(names.begin(), names.end());
    const auto twice = std::adjacent_find(names.begin(), names.end());
    if (twice != names.end()) throw ModelError(concat("attribute ", quote(*twice), " is given twice"));
  }

  /// Only the field that its kind names gives an attribute its value. The oldest files state no kind.
  Attribute attribute(std::string_view message, Scope* scope) {
    Attribute result;
    Kind seen = Kind::Undefined;
    std::shared_ptr<AttributePayload> stored;
    const auto payload = [&]() -> AttributePayload& {
      if (!stored) stored = std::make_shared<AttributePayload>();
      return *stored;
    };
    for_each_field(message, [&](const Field& field) {
      if (field.number == AttributeField::Name) {
        result.name = field.bytes();
      } else if (field.number == AttributeField::Kind) {
        result.kind = static_cast<Kind>(static_cast<std::int32_t>(field.integer()));
      } else if (field.number == AttributeField::Reference) {
        payload().reference = field.bytes();
      } else if (const Kind kind = attribute_kind_of(field.number); kind != Kind::Undefined) {
        seen = kind;
      } else {
        payload().extra += field.encoded;
      }
    });
    at_place([&] { return concat("attribute ", quote(result.name)); },
             [&] {
               const bool is_reference = stored && !stored->reference.empty();
               if (result.kind == Kind::Undefined && !is_reference) result.kind = seen;
               if (result.kind < Kind::Undefined || result.kind > Kind::Types ||
                   (result.kind == Kind::Undefined && !is_reference)) {
                 throw ModelError("it has no type that we know");
               }
               if (is_reference && !in_function_)
                 throw ModelError("it refers to a function's attribute, but is in no function");
               if (is_reference) return;
               if (result.kind != Kind::Int && result.kind != Kind::Ints && result.kind != Kind::Float) payload();
               std::size_t count = 0;
               for_each_field(message, [&](const Field& field) {
                 if (attribute_kind_of(field.number) != result.kind) return;
                 attribute_value(field, result, stored.get(), scope);
                 ++count;
               });
               check_value_count(result.kind, count, seen);
               if (result.kind == Kind::String && count == 0) stored->strings.emplace_back();
             });
    result.payload = std::move(stored);
    return result;
  }

  /// Some writers leave out a 0 or an empty string.
  static void check_value_count(Kind kind, std::size_t count, Kind seen) {
    const bool is_message =
        kind == Kind::Tensor || kind == Kind::Graph || kind == Kind::SparseTensor || kind == Kind::Type;
    if (count == 0 && seen != Kind::Undefined)
      throw ModelError(concat("its type is ", kind, ", but its value is of type ", seen));
    if (is_message ? count != 1 : kind == Kind::String && count > 1)
      throw ModelError(concat("it must hold one ", kind));
  }

  void attribute_value(const Field& field, Attribute& attribute, AttributePayload* payload, Scope* scope) {
    switch (attribute.kind) {
      case Kind::Int:
        attribute.integer = field.integer();
        break;
      case Kind::Float:
        attribute.real = field.real();
        break;
      case Kind::Ints:
        return field.append_integers(attribute.integers);
      case Kind::Floats:
        for (std::string_view rest = field.fixed_items(sizeof(float)); !rest.empty();
             rest.remove_prefix(sizeof(float))) {
          std::memcpy(&payload->floats.emplace_back(), rest.data(), sizeof(float));
        }
        break;
      case Kind::String:
      case Kind::Strings:
        payload->strings.emplace_back(field.bytes());
        break;
      case Kind::Tensor:
      case Kind::Tensors:
        return payload->tensors.push_back(tensors_->dense(field.bytes()));
      case Kind::SparseTensor:
      case Kind::SparseTensors:
        return payload->tensors.push_back(tensors_->sparse(field.bytes()));
      case Kind::Graph:
      case Kind::Graphs:
        payload->graphs.push_back(&model_->new_graph());
        return graph(field.bytes(), *payload->graphs.back(), scope);
      default:
        payload->types.push_back(decode_type(field.bytes()));
    }
  }

  static Kind attribute_kind_of(std::uint32_t field) {
    const auto* found = std::find(std::begin(attribute_value_fields), std::end(attribute_value_fields), field);
    return found == std::end(attribute_value_fields) ? Kind::Undefined
                                                     : static_cast<Kind>(found - attribute_value_fields);
  }

  Model* model_;
  TensorReader* tensors_;
  std::vector<Finding>* findings_;
  SignatureCheck check_signature_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions_;
  NameMap<int> model_opsets_;
  NameMap<int> function_opsets_;
  NameMap<DeclaredTypePtr> types_;  // by encoding: a model has few distinct types
  std::vector<const NodeData*> calls_;
  Messages output_names_;
  std::size_t depth_ = 0;
  bool in_function_ = false;
};

}  // namespace dimguard::detail::proto
