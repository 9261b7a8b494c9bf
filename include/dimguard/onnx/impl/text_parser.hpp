// Translates ONNX's text syntax to its binary encoding, so that one reader builds and checks every model.
#pragma once

#include <optional>
#include <vector>

#include "dimguard/ir/attribute.hpp"
#include "dimguard/onnx/impl/encoder.hpp"
#include "dimguard/onnx/impl/fields.hpp"
#include "dimguard/onnx/impl/text_scanner.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::proto {

class TextParser {
 public:
  explicit TextParser(std::string_view text) : in_(text) {}

  /// A header that leaves out the IR version or the opsets gets the given ones.
  std::string model(std::int64_t default_ir_version, std::int64_t default_opset) {
    out_.integer(ModelField::IrVersion, default_ir_version);  // the last occurrence counts
    if (in_.accept('<')) in_.list_until('>', [&] { model_property(); });
    if (!imports_opsets_)
      out_.message(ModelField::OpsetImport, [&] { out_.integer(OpsetField::Version, default_opset); });
    out_.message(ModelField::Graph, [&] { graph(); });
    while (!in_.at_end()) out_.message(ModelField::Function, [&] { function(); });
    return out_.joined();
  }

 private:
  struct ParsedType {
    std::string encoded;
    ElementType element{};
    std::optional<std::vector<std::int64_t>> sizes;  // if it is a dense tensor's, and static
  };

  struct Declaration {
    std::optional<ParsedType> type;
    std::string name;
  };

  using Kind = Attribute::Kind;

  /// One kind of attribute value, alone and in a list.
  struct ValueKind {
    Kind single, list;
  };
  static constexpr ValueKind float_kind{Kind::Float, Kind::Floats};
  static constexpr ValueKind int_kind{Kind::Int, Kind::Ints};
  static constexpr ValueKind string_kind{Kind::String, Kind::Strings};
  static constexpr ValueKind tensor_kind{Kind::Tensor, Kind::Tensors};
  static constexpr ValueKind graph_kind{Kind::Graph, Kind::Graphs};
  static constexpr ValueKind type_kind{Kind::Type, Kind::Types};

  void check_depth(std::size_t depth) const {
    if (depth > limits::nesting) in_.fail<LimitError>(concat("nested more than ", limits::nesting, " deep"));
  }

  void model_property() {
    const std::string_view key = in_.word("a property such as ir_version");
    in_.expect(':');
    if (key == "ir_version") return out_.integer(ModelField::IrVersion, in_.number<std::int64_t>());
    if (key == "model_version") return out_.integer(ModelField::ModelVersion, in_.number<std::int64_t>());
    if (key == "producer_name") return out_.bytes(ModelField::ProducerName, in_.string());
    if (key == "producer_version") return out_.bytes(ModelField::ProducerVersion, in_.string());
    if (key == "domain") return out_.bytes(ModelField::Domain, in_.string());
    if (key == "doc_string") return out_.bytes(ModelField::DocString, in_.string());
    if (key == "metadata_props") return entries(ModelField::Metadata);
    if (key != "opset_import") in_.fail(concat("a model has no property ", quote(key)));
    imports_opsets_ = true;
    opsets(ModelField::OpsetImport);
  }

  void function_property() {
    const std::string_view key = in_.word("a property such as domain");
    in_.expect(':');
    if (key == "domain") return out_.bytes(FunctionField::Domain, in_.string());
    if (key == "overload") return out_.bytes(FunctionField::Overload, in_.string());
    if (key == "doc_string") return out_.bytes(FunctionField::DocString, in_.string());
    if (key != "opset_import") in_.fail(concat("a function has no property ", quote(key)));
    opsets(FunctionField::OpsetImport);
  }

  void opsets(std::uint32_t field) {
    in_.expect('[');
    in_.list_until(']', [&] {
      out_.message(field, [&] {
        out_.bytes(OpsetField::Domain, in_.string());
        in_.expect(':');
        out_.integer(OpsetField::Version, in_.number<std::int64_t>());
      });
    });
  }

  void entries(std::uint32_t field) {
    in_.expect('[');
    in_.list_until(']', [&] {
      out_.message(field, [&] {
        out_.bytes(EntryField::Key, in_.string());
        in_.expect(':');
        out_.bytes(EntryField::Value, in_.string());
      });
    });
  }

  ElementType element_type() {
    if (find_element_type(in_.peek_word()) == ElementType::Undefined) in_.expected("a type");
    return find_element_type(in_.word("a type"));
  }

  /// `float` is a scalar, and `float[]` has no known rank.
  void tensor_type(Encoder& out, ParsedType& parsed) {
    parsed.element = element_type();
    out.integer(TensorTypeField::ElementType, static_cast<int>(parsed.element));
    const bool has_axes = in_.accept('[');
    if (has_axes && in_.accept(']')) return;
    parsed.sizes.emplace();
    out.message(TensorTypeField::Shape, [&] {
      if (has_axes) in_.list_until(']', [&] { out.message(ShapeField::Dim, [&] { dimension(out, parsed); }); });
    });
  }

  void dimension(Encoder& out, ParsedType& parsed) {
    if (in_.accept('?')) return parsed.sizes.reset();
    if (in_.at_name()) {
      out.bytes(DimField::Param, in_.name());
      return parsed.sizes.reset();
    }
    const auto size = in_.number<std::int64_t>();
    out.integer(DimField::Value, size);
    if (parsed.sizes) parsed.sizes->push_back(size);
  }

  /// `opaque()`, `opaque(name)` or `opaque(domain, name)`.
  void opaque_type(Encoder& out) {
    in_.word("a type");
    in_.expect('(');
    std::vector<std::string> names;
    in_.list_until(')', [&] {
      std::string& name = names.emplace_back(in_.word("a name"));
      while (in_.accept('.')) name += concat('.', in_.word("a name"));
    });
    if (names.size() > 2) in_.fail("an opaque type has a domain and a name at most");
    if (names.size() == 2) out.bytes(OpaqueTypeField::Domain, names.front());
    if (!names.empty()) out.bytes(OpaqueTypeField::Name, names.back());
  }

  ParsedType type(std::size_t depth = 0) {
    check_depth(depth);
    ParsedType parsed;
    Encoder out;
    const std::string_view word = in_.peek_word();
    if (word == "opaque") {
      out.message(TypeField::Opaque, [&] { opaque_type(out); });
    } else if (!starts_compound_type(word)) {
      out.message(TypeField::Tensor, [&] { tensor_type(out, parsed); });
    } else {
      in_.word("a type");
      in_.expect('(');
      if (word == "sparse_tensor") {
        out.message(TypeField::SparseTensor, [&] { tensor_type(out, parsed); });
        parsed.sizes.reset();
      } else if (word == "map") {
        out.message(TypeField::Map, [&] {
          out.integer(MapTypeField::Key, static_cast<int>(element_type()));
          in_.expect(',');
          out.bytes(MapTypeField::Item, type(depth + 1).encoded);
        });
      } else {
        out.message(word == "seq" ? TypeField::Sequence : TypeField::Optional,
                    [&] { out.bytes(ContainerTypeField::Item, type(depth + 1).encoded); });
      }
      in_.expect(')');
    }
    parsed.encoded = out.joined();
    return parsed;
  }

  /// As in the typed fields of the binary form: small floats are bit patterns, and small integers come packed.
  void element(ElementType type) {
    switch (type) {
      case ElementType::String:
        return out_.bytes(TensorField::StringData, in_.string());
      case ElementType::Float:
      case ElementType::Complex64:
        return out_.real(TensorField::FloatData, in_.number<float>());
      case ElementType::Double:
      case ElementType::Complex128:
        return out_.real(TensorField::DoubleData, in_.number<double>());
      case ElementType::Int64:
        return out_.integer(TensorField::Int64Data, in_.number<std::int64_t>());
      case ElementType::UInt32:
      case ElementType::UInt64:
        return out_.integer(TensorField::Uint64Data, static_cast<std::int64_t>(in_.number<std::uint64_t>()));
      default:
        if (is_floating(type) && in_.at_float()) in_.expected("an element's bit pattern, as an integer,");
        return out_.integer(TensorField::Int32Data, in_.number<std::int32_t>());
    }
  }

  void tensor(std::uint32_t field, const Declaration& declared) {
    if (!declared.type || !declared.type->sizes) in_.fail("a constant needs a tensor type whose sizes are numbers");
    out_.message(field, [&] {
      out_.bytes_if_any(TensorField::Name, declared.name);
      out_.integer(TensorField::DataType, static_cast<int>(declared.type->element));
      for (const std::int64_t size : *declared.type->sizes) out_.integer(TensorField::Dims, size);
      if (in_.accept('{')) {
        in_.list_until('}', [&] { element(declared.type->element); });
      } else if (in_.peek() == '[') {
        out_.integer(TensorField::DataLocation, 1);
        entries(TensorField::ExternalData);
      }
    });
  }

  Declaration declaration() {
    Declaration declared;
    if (in_.at_type()) declared.type = type();
    declared.name = in_.name();
    return declared;
  }

  void value_info(std::uint32_t field, const Declaration& declared) {
    out_.message(field, [&] {
      out_.bytes(ValueInfoField::Name, declared.name);
      if (declared.type) out_.bytes(ValueInfoField::Type, declared.type->encoded);
    });
  }

  /// A subgraph may be called `opaque` too, but its inputs are followed by an arrow.
  bool at_opaque_attribute(Kind expected) const {
    TextScanner ahead = in_;
    if (expected == Kind::Graph || expected == Kind::Graphs || !ahead.at_type()) return false;
    ahead.word("a type");
    ahead.expect('(');
    while (ahead.accept('.') || ahead.accept(',') || !ahead.peek_word().empty()) {
      if (!ahead.peek_word().empty()) ahead.word("a name");
    }
    return ahead.accept(')') && ahead.peek() != '=';
  }

  /// An integer is read as a float if `expected` asks for floats.
  ValueKind attribute_value(Kind expected, bool in_list) {
    const auto field = [&](const ValueKind& kind) {
      return attribute_value_fields[static_cast<std::size_t>(in_list ? kind.list : kind.single)];
    };
    const std::string_view word = in_.peek_word();
    if (word == "opaque" ? at_opaque_attribute(expected) : in_.at_type()) {
      Declaration declared{type(), {}};
      if (in_.peek() != '{' && in_.peek() != '=' && !in_.at_name()) {
        out_.bytes(field(type_kind), declared.type->encoded);
        return type_kind;
      }
      if (in_.at_name()) declared.name = in_.name();
      in_.accept('=');
      tensor(field(tensor_kind), declared);
      return tensor_kind;
    }
    if (!word.empty() && !is_float_word(word)) {
      out_.message(field(graph_kind), [&] { graph(); });
      return graph_kind;
    }
    if (in_.peek() == '"') {
      out_.bytes(field(string_kind), in_.string());
      return string_kind;
    }
    if (in_.at_float() || expected == Kind::Float || expected == Kind::Floats) {
      out_.real(field(float_kind), in_.number<float>());
      return float_kind;
    }
    out_.integer(field(int_kind), in_.number<std::int64_t>());
    return int_kind;
  }

  Kind attribute_kind() {
    for (int code = 1; code <= static_cast<int>(Kind::Types); ++code) {
      if (to_string(static_cast<Kind>(code)) != in_.peek_word()) continue;
      in_.word("an attribute type");
      return static_cast<Kind>(code);
    }
    in_.expected("an attribute type such as ints");
  }

  void attribute(std::string_view name) {
    out_.bytes(AttributeField::Name, name);
    Kind kind = in_.accept(':') ? attribute_kind() : Kind::Undefined;
    const auto settle = [&](Kind found) {
      if (kind != Kind::Undefined && kind != found) {
        in_.fail(concat("attribute ", quote(name), " mixes the types ", kind, " and ", found));
      }
      kind = found;
    };
    in_.expect('=');
    if (in_.accept('@')) {
      out_.bytes(AttributeField::Reference, in_.name());
    } else if (in_.accept('[')) {
      in_.list_until(']', [&] { settle(attribute_value(kind, true).list); });
      if (!to_string(kind).ends_with('s')) {
        in_.fail(concat("an empty list needs a list's type, as in '", printable(name), ": ints = []'"));
      }
    } else {
      settle(attribute_value(kind, false).single);
    }
    if (kind != Kind::Undefined) out_.integer(AttributeField::Kind, static_cast<int>(kind));
  }

  bool attributes() {
    if (!in_.accept('<')) return false;
    in_.list_until('>', [&] { out_.message(NodeField::Attribute, [&] { attribute(in_.name()); }); });
    return true;
  }

  /// Nothing before a comma is an omitted operand, so `(, x)` has two and `(x,)` one.
  void operands(std::uint32_t field) {
    do {
      if (!in_.at_name() && in_.peek() != ',') return;
      out_.bytes(field, in_.at_name() ? in_.name() : "");
    } while (in_.accept(','));
  }

  void node() {
    if (in_.accept('[')) {
      if (in_.at_name()) out_.bytes(NodeField::Name, in_.name());
      in_.expect(']');
    }
    operands(NodeField::Output);
    in_.expect('=');
    std::string domain;
    std::string op_type = in_.name();
    while (in_.accept('.')) {
      domain += domain.empty() ? op_type : '.' + op_type;
      op_type = in_.name();
    }
    out_.bytes_if_any(NodeField::Domain, domain);
    out_.bytes(NodeField::OpType, op_type);
    if (in_.accept(':')) out_.bytes(NodeField::Overload, in_.name());
    const bool attributes_first = attributes();
    in_.expect('(');
    operands(NodeField::Input);
    in_.expect(')');
    if (!attributes_first) attributes();
  }

  void nodes(std::uint32_t field) {
    in_.expect('{');
    while (!in_.accept('}')) {
      if (in_.at_end()) in_.expected("a node or '}'");
      out_.message(field, [&] { node(); });
    }
  }

  void arrow() {
    if (!in_.accept('=') || !in_.accept('>')) in_.expected("'=>'");
  }

  void graph() {
    check_depth(graph_depth_++);
    out_.bytes(GraphField::Name, in_.name());
    if (in_.accept('(')) {
      in_.list_until(')', [&] {
        const Declaration declared = declaration();
        value_info(GraphField::Input, declared);
        if (in_.accept('=')) tensor(GraphField::Initializer, declared);
      });
    }
    arrow();
    in_.expect('(');
    in_.list_until(')', [&] { value_info(GraphField::Output, declaration()); });
    if (in_.accept('<')) {
      in_.list_until('>', [&] {
        const Declaration declared = declaration();
        if (in_.accept('=')) return tensor(GraphField::Initializer, declared);
        value_info(GraphField::ValueInfo, declared);
      });
    }
    nodes(GraphField::Node);
    --graph_depth_;
  }

  void parameters(std::uint32_t field) {
    in_.expect('(');
    in_.list_until(')', [&] {
      const Declaration declared = declaration();
      out_.bytes(field, declared.name);
      if (declared.type) value_info(FunctionField::ValueInfo, declared);
    });
  }

  void function() {
    if (in_.accept('<')) in_.list_until('>', [&] { function_property(); });
    out_.bytes(FunctionField::Name, in_.name());
    if (in_.accept('<')) {
      in_.list_until('>', [&] {
        const std::string name = in_.name();
        if (in_.peek() != ':' && in_.peek() != '=') return out_.bytes(FunctionField::AttributeName, name);
        out_.message(FunctionField::AttributeDefault, [&] { attribute(name); });
      });
    }
    parameters(FunctionField::Input);
    arrow();
    parameters(FunctionField::Output);
    if (in_.accept('<')) in_.list_until('>', [&] { value_info(FunctionField::ValueInfo, declaration()); });
    nodes(FunctionField::Node);
  }

  TextScanner in_;
  Encoder out_;
  std::size_t graph_depth_ = 0;
  bool imports_opsets_ = false;
};

}  // namespace dimguard::detail::proto
