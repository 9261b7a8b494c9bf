// From GraphProto, NodeProto and AttributeProto to the IR.
#pragma once

#include <algorithm>
#include <map>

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

  void value_infos(const Messages& messages, Scope& scope) {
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
