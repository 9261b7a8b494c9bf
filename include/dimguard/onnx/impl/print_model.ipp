#pragma once

#include "dimguard/onnx/impl/decoder.hpp"
#include "dimguard/onnx/impl/listing.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/onnx/impl/text_literals.hpp"

namespace dimguard::detail {
namespace proto {

class TextPrinter {
 public:
  TextPrinter(const Model& model, const Annotator& annotate, std::size_t most_elements)
      : model_(&model), listing_(model, annotate), most_elements_(most_elements) {}

  std::string print() {
    std::string out = concat(
        header(), graph(*model_->main, name_text(model_->main->name.empty() ? "graph" : model_->main->name)), '\n');
    listing_.start_functions();
    for (const auto& defined : model_->functions) out += concat('\n', function(*defined), '\n');
    return out;
  }

 private:
  using Kind = Attribute::Kind;
  using Parts = std::vector<std::string>;

  static std::string opsets(const std::vector<OpsetImport>& imports) {
    Parts parts;
    for (const OpsetImport& imported : imports)
      parts.push_back(concat(string_text(imported.domain), ": ", imported.version));
    return concat("opset_import: [", join(parts), ']');
  }

  static void add_string(Parts& properties, std::string_view key, std::string_view value) {
    if (!value.empty()) properties.push_back(concat(key, ": ", string_text(value)));
  }

  std::string header() const {
    Parts properties{concat("ir_version: ", model_->ir_version), opsets(model_->opsets)};
    for_each_field(model_->extra, [&](const Field& field) {
      if (field.number == ModelField::ProducerName) add_string(properties, "producer_name", field.payload);
      if (field.number == ModelField::ProducerVersion) add_string(properties, "producer_version", field.payload);
      if (field.number == ModelField::Domain) add_string(properties, "domain", field.payload);
      if (field.number == ModelField::DocString) add_string(properties, "doc_string", field.payload);
      if (field.number == ModelField::ModelVersion && field.varint != 0) {
        properties.push_back(concat("model_version: ", field.integer()));
      }
    });
    if (!model_->metadata.empty()) properties.push_back("metadata_props: " + entries_text(model_->metadata));
    return concat('<', join(properties), ">\n");
  }

  std::string line_break() const { return '\n' + std::string(2 * depth_, ' '); }

  std::string name(const ValueData* value) const { return name_text(listing_.name(value)); }

  auto declare_into(Parts& parts) const {
    return [this, &parts](const ValueData& value, const DeclaredTypePtr& type) {
      const std::string text = type_text(type);
      parts.push_back(text.empty() ? name(&value) : concat(text, ' ', name(&value)));
    };
  }

  /// The declarations in angle brackets, which start with `constants`, and the nodes.
  std::string body(const GraphData& graph, Parts constants, bool is_function) {
    Parts declarations = std::move(constants);
    listing_.for_each_value_info(graph, is_function, [&](const ValueData& value, const DeclaredTypePtr& type) {
      if (!type_text(type).empty()) declare_into(declarations)(value, type);
    });
    const std::string closing = line_break();
    ++depth_;
    std::string out = declarations.empty()
                          ? " {"
                          : concat(" <", line_break(), join(declarations, ',' + line_break()), closing, "> {");
    UniqueNames taken;
    const NodeData* next = graph.first;
    for (const std::string_view node_name : Listing::node_names(graph, taken)) {
      out += line_break();
      out += node(*next, node_name);
      next = next->next;
    }
    --depth_;
    return out += closing + '}';
  }

  std::string graph(const GraphData& graph, const std::string& title) {
    std::string out;
    listing_.within(graph, [&] {
      Parts inputs, outputs, constants;
      listing_.for_each_input(graph, declare_into(inputs));
      listing_.for_each_output(graph, declare_into(outputs));
      Listing::for_each_initializer(graph, [&](const ValueData& value) {
        const Tensor& tensor = *value.initializer;
        constants.push_back(concat(type_text(tensor), ' ', name(&value), " = ", elements_text(tensor, most_elements_)));
      });
      out = concat(title, " (", join(inputs), ") => (", join(outputs), ')');
      out += body(graph, std::move(constants), false);
    });
    return out;
  }

  /// As an attribute's value, a graph is known by a name that is a plain word, and no type or number.
  std::string subgraph(const GraphData& inner) {
    std::string title = inner.name;
    std::replace_if(title.begin(), title.end(), [](char c) { return !continues_word(c); }, '_');
    const std::string_view letters = std::string_view(title).substr(0, title.find_first_of("_0123456789"));
    if (!is_word(title) || starts_type(title) || is_float_word(letters))
      title.insert(0, title.empty() ? "graph" : "graph_");
    return graph(inner, title);
  }

  std::string function(const Function& function) {
    Parts properties{"domain: " + string_text(function.domain), opsets(function.opsets)};
    add_string(properties, "overload", function.overload);
    for_each_field(function.extra, [&](const Field& field) {
      if (field.number == FunctionField::DocString) add_string(properties, "doc_string", field.payload);
    });
    Parts attributes;
    for (const std::string& required : function.attribute_names) attributes.push_back(word_text(required));
    for (const Attribute& fallback : function.defaults) attributes.push_back(attribute(fallback, fallback.name));
    std::string out = concat('<', join(properties), ">\n", name_text(function.name));
    if (!attributes.empty()) out += concat(" <", join(attributes), '>');
    listing_.within(*function.body, [&] {
      Parts inputs, outputs;
      for (const ValueData* input : function.body->inputs) inputs.push_back(name(input));
      for (const Operand& output : function.body->result->inputs) outputs.push_back(name(output.value));
      out += concat(" (", join(inputs), ") => (", join(outputs), ')', body(*function.body, {}, true));
    });
    return out;
  }

  static std::string operator_text(const NodeData& node) {
    std::string out;
    for (std::string_view rest = node.domain(); !rest.empty();) {
      const std::size_t dot = rest.find('.');
      const bool splits = dot != 0 && dot < rest.size() - 1;
      out += word_text(splits ? rest.substr(0, dot) : rest) + '.';
      rest.remove_prefix(splits ? dot + 1 : rest.size());
    }
    out += word_text(node.op_type());
    return node.overload().empty() ? out : concat(out, ':', word_text(node.overload()));
  }

  std::string node(const NodeData& node, std::string_view node_name) {
    Parts outputs, attributes, inputs;
    for (const ValueData* output : node.outputs) outputs.push_back(name(output));
    for (const Operand& input : node.inputs) inputs.push_back(name(input.value));
    for (const Attribute& given : node.attributes) {
      // The syntax has no sparse constants.
      const bool is_made_dense =
          node.op == op::Constant && given.name == "sparse_value" && given.payload && given.payload->reference.empty();
      attributes.push_back(attribute(given, is_made_dense ? std::string_view("value") : given.name));
    }
    std::string out = node_name.empty() ? "" : concat('[', word_text(node_name), "] ");
    out += concat(join(outputs), " = ", operator_text(node));
    if (!attributes.empty()) out += concat(" <", join(attributes), "> ");
    return out += concat('(', join(inputs), ')');
  }

  std::string attribute(const Attribute& attribute, std::string_view key) {
    const std::string plain = word_text(key);
    const std::string typed = attribute.kind == Kind::Undefined ? plain : concat(plain, ": ", attribute.kind);
    if (attribute.payload && !attribute.payload->reference.empty())
      return concat(typed, " = @", word_text(attribute.payload->reference));
    Parts items;
    if (attribute.kind == Kind::Int) items.push_back(concat(attribute.integer));
    if (attribute.kind == Kind::Float) items.push_back(float_text(attribute.real));
    for (const std::int64_t item : attribute.integers) items.push_back(concat(item));
    if (attribute.payload) {
      for (const float item : attribute.payload->floats) items.push_back(float_text(item));
      for (const std::string& item : attribute.payload->strings) items.push_back(string_text(item));
      for (const GraphData* item : Subgraphs::of(*attribute.payload)) items.push_back(subgraph(*item));
      for (const DeclaredTypePtr& item : attribute.payload->types) {
        items.push_back(type_text(item));
        if (items.back().empty() && most_elements_ == SIZE_MAX) {
          throw ModelError(concat("attribute ", quote(key), " holds a type that the text syntax lacks"));
        }
      }
      for (const Tensor& item : attribute.payload->tensors) {
        const std::string elements = elements_text(item, most_elements_);
        items.push_back(concat(type_text(item), elements.starts_with('[') ? " = " : " ", elements));
      }
    }
    if (!to_string(attribute.kind).ends_with('s')) return concat(plain, " = ", join(items));
    return concat(items.empty() ? typed : plain, " = [", join(items), ']');
  }

  const Model* model_;
  Listing listing_;
  std::size_t most_elements_;
  std::size_t depth_ = 0;
};

}  // namespace proto

DIMGUARD_INLINE std::string print_model(const Model& model, const Annotator& annotate, std::size_t most_elements) {
  return proto::TextPrinter(model, annotate, most_elements).print();
}

}  // namespace dimguard::detail
