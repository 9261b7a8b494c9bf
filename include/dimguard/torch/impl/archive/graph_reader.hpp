// From the JSON of a graph to plain data. What is malformed throws nlohmann's errors, or `ModelError`.
#pragma once

#include <charconv>
#include <limits>

#include <nlohmann/json.hpp>

#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/torch/impl/exported_program.hpp"

namespace dimguard::pt2::detail {

using Json = nlohmann::json;

inline const std::string& text_of(const Json& json) { return json.get_ref<const Json::string_t&>(); }
inline const Json::array_t& items_of(const Json& json) { return json.get_ref<const Json::array_t&>(); }
inline const Json::object_t& fields_of(const Json& json) { return json.get_ref<const Json::object_t&>(); }

/// One past 64 bits is the nearest that fits, as it is for a slice's bounds.
inline std::int64_t integer_of(const Json& json) {
  if (json.is_number_unsigned())
    return static_cast<std::int64_t>(std::min<std::uint64_t>(json.get<std::uint64_t>(), INT64_MAX));
  if (!json.is_number_integer()) throw ModelError(concat("expected an integer, not this ", json.type_name()));
  return json.get<std::int64_t>();
}

/// A union is an object with one field.
inline const Json::object_t::value_type& choice_of(const Json& json) {
  if (fields_of(json).size() != 1) throw ModelError("expected an object with one field");
  return *fields_of(json).begin();
}

/// The real type for a complex one, and `Undefined` for one that ONNX lacks.
inline ElementType element_type_of_code(std::int64_t code) {
  using enum ElementType;
  constexpr ElementType early[] = {Undefined, UInt8,  Int8,    Int16, Int32,  Int64, Float16,
                                   Float,     Double, Float16, Float, Double, Bool,  BFloat16};
  constexpr ElementType late[] = {UInt16,         Float8E4M3FN, Float8E5M2, Float8E4M3FNUZ,
                                  Float8E5M2FNUZ, Float8E8M0,   UInt32,     UInt64};
  if (code >= 0 && code < 14) return early[code];
  return code >= 28 && code < 36 ? late[code - 28] : Undefined;
}

/// The innermost frame of a Python traceback that is not PyTorch's own, or else the innermost of all.
inline SourceLocation users_line(std::string_view trace) {
  const auto is_pytorchs = [](std::string_view file) {
    for (const char* part : {"torch/nn/", "torch/_", "torch/functional.py", "torch/fx/", "torch/export/", "torch/ao/",
                             "torch/utils/", "torch/amp/", "torch/autograd/"}) {
      const std::size_t at = file.find(part);
      if (at == 0 || (at != std::string_view::npos && file[at - 1] == '/')) return true;
    }
    return file.starts_with('<');
  };
  SourceLocation innermost;
  constexpr std::string_view opening = "File \"";
  constexpr std::string_view closing = "\", line ";
  for (std::size_t start = trace.rfind(opening); start != std::string_view::npos; start = trace.rfind(opening)) {
    const std::string_view frame = trace.substr(start + opening.size());
    trace = trace.substr(0, start);
    const std::size_t end = frame.find(closing);
    if (end == std::string_view::npos) continue;
    SourceLocation place{printable(frame.substr(0, end))};
    std::from_chars(frame.data() + end + closing.size(), frame.data() + frame.size(), place.line);
    if (!is_pytorchs(place.file)) return place;
    if (innermost.file.empty()) innermost = place;
  }
  return innermost;
}

class GraphReader {
 public:
  explicit GraphReader(bool examples) : examples_(examples) {}

  Size size(const Json& json) const {
    const auto& [kind, value] = choice_of(json);
    if (kind == "as_int") return {integer_of(value)};
    Size read{0, text_of(value.at("expr_str"))};
    if (examples_ && value.contains("hint") && value.at("hint").contains("as_int")) {
      read.example = integer_of(value.at("hint").at("as_int"));
    }
    return read;
  }

  TensorInfo tensor(const Json& json) const {
    TensorInfo info;
    const std::int64_t code = integer_of(json.at("dtype"));
    info.type = element_type_of_code(code);
    info.is_complex = code >= 9 && code <= 11;
    if (items_of(json.at("sizes")).size() >= limits::rank) throw ModelError("a tensor has too many axes");
    for (const Json& each : items_of(json.at("sizes"))) info.sizes.push_back(size(each));
    for (const Json& each : items_of(json.at("strides"))) info.strides.push_back(size(each));
    info.offset = size(json.at("storage_offset"));
    constexpr std::int64_t strided = 7;
    if (integer_of(json.at("layout")) != strided) throw ModelError("a tensor is sparse; make it dense");
    if (info.strides.size() != info.sizes.size()) throw ModelError("a tensor's sizes and strides differ in number");
    return info;
  }

  Graph graph(const Json& json) {
    if (++depth_ > limits::nesting) throw ModelError("its graphs are nested too deeply");
    Graph read;
    for (const auto& [name, value] : fields_of(json.at("tensor_values"))) {
      read.has_complex |= read.tensors.emplace(name, tensor(value)).first->second.is_complex;
    }
    for (const Json& input : items_of(json.at("inputs"))) read.inputs.push_back(argument(input));
    for (const Json& each : items_of(json.at("nodes"))) {
      for (const auto& entry : read.nodes.emplace_back(node(each)).arguments) note_uses(entry.second, read);
    }
    for (const Json& output : items_of(json.at("outputs"))) splice(argument(output), read.outputs);
    for (const Argument& output : read.outputs) note_uses(output, read);
    --depth_;
    return read;
  }

 private:
  using Kind = TorchValue::Kind;

  static void note_uses(const Argument& argument, Graph& graph) {
    if (!argument.name.empty()) graph.used.insert(argument.name);
    for (const Argument& item : argument.items) note_uses(item, graph);
  }

  static void splice(Argument argument, std::vector<Argument>& list) {
    if (argument.value.kind != Kind::List) return list.push_back(std::move(argument));
    for (Argument& item : argument.items) splice(std::move(item), list);
  }

  static double real_of(const Json& json) {
    if (!json.is_string()) return json.get<double>();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (text_of(json) == "NaN") return std::numeric_limits<double>::quiet_NaN();
    return text_of(json).starts_with('-') ? -infinity : infinity;
  }

  /// The kind of a list's items; empty if `kind` is no list.
  static std::string_view item_kind(std::string_view kind) {
    if (kind == "as_nested_tensors") return "as_tensors";
    if (kind == "as_int_lists") return "as_ints";
    if (kind == "as_float_lists") return "as_floats";
    return kind.ends_with('s') ? kind.substr(0, kind.size() - 1) : "";
  }

  Argument argument(const Json& json) { return argument(choice_of(json).first, choice_of(json).second); }

  Argument argument(std::string_view kind, const Json& json) {
    Argument read;
    TorchValue& value = read.value;
    if (kind == "as_optional_tensor" || kind == "as_sym_int" || kind == "as_sym_bool" || kind == "as_sym_float") {
      const auto& [inner, contents] = choice_of(json);
      if (inner.starts_with("as_sym") || inner.starts_with("as_optional")) throw ModelError("an argument is malformed");
      if (inner != "as_name") return argument(inner, contents);
      value.kind = kind == "as_sym_int" ? Kind::Integer : kind == "as_sym_bool" ? Kind::Boolean : Kind::Real;
      read.name = text_of(contents);
    } else if (kind == "as_tensor") {
      value.kind = Kind::Tensor;
      read.name = text_of(json.at("name"));
      if (read.name.empty()) throw ModelError("a tensor has no name");
    } else if (kind == "as_int") {
      value = Dim(integer_of(json));
    } else if (kind == "as_bool") {
      value = Cond(json.get<bool>());
    } else if (kind == "as_float") {
      value.kind = Kind::Real;
      value.real = real_of(json);
    } else if (kind == "as_complex") {
      value.kind = Kind::List;
      read.items = {argument("as_float", json.at("real")), argument("as_float", json.at("imag"))};
    } else if (kind == "as_string" || kind == "as_operator") {
      value.kind = Kind::Text;
      value.text = text_of(json);
    } else if (kind == "as_scalar_type") {
      value.kind = Kind::Type;
      value.type = element_type_of_code(integer_of(json));
    } else if (kind == "as_graph") {
      value.kind = Kind::Graph;
      read.graph = std::make_shared<Graph>(graph(json.at("graph")));
    } else if (const std::string_view each = item_kind(kind); !each.empty() && !each.ends_with("ss")) {
      value.kind = Kind::List;
      for (const Json& item : items_of(json)) read.items.push_back(argument(each, item));
    } else if (kind != "as_none") {
      value.kind = Kind::Other;
    }
    return read;
  }

  Node node(const Json& json) {
    Node read;
    constexpr std::string_view prefix = "torch.ops.";
    read.target = text_of(json.at("target"));
    if (read.target.starts_with(prefix)) read.target.erase(0, prefix.size());
    for (const Json& input : items_of(json.at("inputs"))) {
      read.arguments.emplace_back(text_of(input.at("name")), argument(input.at("arg")));
    }
    for (const Json& output : items_of(json.at("outputs"))) splice(argument(output), read.results);
    const Json& metadata = json.at("metadata");
    if (metadata.contains("stack_trace")) read.source = users_line(text_of(metadata.at("stack_trace")));
    return read;
  }

  bool examples_;
  std::size_t depth_ = 0;
};

}  // namespace dimguard::pt2::detail
