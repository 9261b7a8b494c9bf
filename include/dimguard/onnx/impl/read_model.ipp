#pragma once

#include "dimguard/onnx/impl/graph_reader.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/onnx/impl/text_parser.hpp"

namespace dimguard::detail {
namespace proto {

/// Of two imports of one domain, the later counts.
inline std::vector<OpsetImport> decode_opsets(const Messages& messages, std::vector<Finding>& findings) {
  std::vector<OpsetImport> opsets;
  NameIndex positions;
  for (const std::string_view message : messages) {
    std::string_view domain;
    std::int64_t version = 0;
    for_each_field(message, [&](const Field& field) {
      if (field.number == OpsetField::Domain) domain = plain_domain(field.bytes());
      if (field.number == OpsetField::Version) version = field.integer();
    });
    if (version < 0 || version > INT32_MAX)
      throw ModelError(concat("the domain ", quote(domain), " can't have version ", version));
    const std::size_t position = positions.add(domain);
    if (position == opsets.size()) opsets.push_back({std::string(domain)});
    opsets[position].version = static_cast<int>(version);
  }
  const auto is_reported = [](const Finding& finding) { return finding.rule == "newer-opset"; };
  if (const int version = find_opset(opsets, "");
      version > newest_opset && (findings.empty() || !is_reported(findings.back()))) {
    findings.push_back({.rule = "newer-opset",
                        .message = concat("opset ", version, " is newer than ", newest_opset,
                                          ", the newest that we know, so its operators are kept as they are")});
  }
  return opsets;
}

/// Reads all of a function but its body and defaults, which may call functions that come later.
inline BodyParts decode_function_header(std::string_view message, Function& function, std::vector<Finding>& findings) {
  BodyParts parts;
  Messages opsets;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case FunctionField::Input:
        return parts.input_names.push_back(field.bytes());
      case FunctionField::Output:
        return parts.output_names.push_back(field.bytes());
      case FunctionField::AttributeDefault:
        return parts.defaults.push_back(field.bytes());
      case FunctionField::Node:
        return parts.nodes.push_back(field.bytes());
      case FunctionField::ValueInfo:
        return parts.value_infos.push_back(field.bytes());
      case FunctionField::OpsetImport:
        return opsets.push_back(field.bytes());
      case FunctionField::AttributeName:
        function.attribute_names.emplace_back(field.bytes());
        break;
      case FunctionField::Name:
        function.name = field.bytes();
        break;
      case FunctionField::Domain:
        function.domain = plain_domain(field.bytes());
        break;
      case FunctionField::Overload:
        function.overload = field.bytes();
        break;
      default:
        function.extra += field.encoded;
    }
  });
  function.opsets = decode_opsets(opsets, findings);
  return parts;
}

inline Model build_model(std::string_view message, std::shared_ptr<const void> owner, const std::string& path,
                         std::vector<Finding>& findings) {
  Model model;
  model.path = path;
  model.ir_version = 0;
  Messages graphs, opsets, functions;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case ModelField::Graph:
        return graphs.push_back(field.bytes());
      case ModelField::OpsetImport:
        return opsets.push_back(field.bytes());
      case ModelField::Function:
        return functions.push_back(field.bytes());
      case ModelField::Metadata:
        return model.metadata.push_back(decode_entry(field.bytes()));
      case ModelField::IrVersion:
        model.ir_version = field.integer();
        break;
      default:
        model.extra += field.encoded;
    }
  });
  if (graphs.size() != 1 || model.ir_version <= 0) throw Malformed();
  model.opsets = decode_opsets(opsets, findings);
  if (model.opsets.empty() && model.ir_version < 3) model.opsets.push_back({"", 1});  // there were no imports yet

  std::vector<BodyParts> bodies;
  for (const std::string_view encoded : functions) {
    Function& function = *model.functions.emplace_back(std::make_unique<Function>());
    function.body = &model.new_graph();
    bodies.push_back(decode_function_header(encoded, function, findings));
    function.body->name = function.name;
  }
  TensorReader tensors(std::move(owner), WeightFiles(path, findings));
  GraphReader reader(model, tensors, findings);
  reader.read_main(graphs.front());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Function& function = *model.functions[i];
    at_place([&] { return concat("function ", quote(function.name)); }, [&] { reader.read_body(bodies[i], function); });
  }
  reader.check_calls();
  CallCheck()(model);
  return model;
}

/// Names what the bytes are, if they are no damaged model.
[[noreturn]] inline void refuse_binary(std::string_view bytes, const char* damage) {
  if (const std::string_view what = describe_foreign_file(bytes); !what.empty())
    throw FileError(concat("the file ", what));
  if (bytes.starts_with('\x08')) throw FileError(damage);  // the key of the IR version, which writers put first
  const bool is_text = bytes.substr(0, 4096).find("=>") != std::string_view::npos &&
                       bytes.substr(0, 4096).find('\0') == std::string_view::npos;
  throw FileError(is_text ? "the file looks like ONNX's text syntax; give it a name that ends in .onnxtxt"
                          : "the file is not an ONNX model");
}

inline Model read_binary(std::string_view bytes, std::shared_ptr<const void> owner, const std::string& path,
                         std::vector<Finding>& findings) {
  try {
    return build_model(bytes, std::move(owner), path, findings);
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_binary(bytes, "the file is truncated or damaged: a field is longer than what is left");
  } catch (const protozero::exception&) {
    refuse_binary(bytes, "the file is truncated, damaged or not an ONNX model");
  }
}

inline Model read_text(std::string_view text, const std::string& path, std::vector<Finding>& findings) {
  std::shared_ptr<const std::string> encoded;
  try {
    encoded = std::make_shared<const std::string>(TextParser(text).model(Model().ir_version, newest_opset));
  } catch (const FileError&) {
    if (const std::string_view what = describe_foreign_file(text); !what.empty())
      throw FileError(concat("the file ", what));
    if (text.starts_with('\x08')) throw FileError("the file is binary; give it a name that ends in .onnx");
    throw;
  }
  return read_binary(*encoded, encoded, path, findings);
}

}  // namespace proto

DIMGUARD_INLINE Model read_model(const std::string& path, std::vector<Finding>& findings) {
  const auto file = std::make_shared<const MappedFile>(path);
  return proto::at_place([&] { return printable(path); },
                         [&] {
                           if (proto::is_text_model(path)) return proto::read_text(file->bytes(), path, findings);
                           return proto::read_binary(file->bytes(), file, path, findings);
                         });
}

DIMGUARD_INLINE Model decode_model(std::string_view bytes, std::vector<Finding>& findings) {
  const auto copy = std::make_shared<const std::string>(bytes);
  return proto::read_binary(*copy, copy, {}, findings);
}

DIMGUARD_INLINE Model parse_model(std::string_view text, std::vector<Finding>& findings) {
  return proto::read_text(text, {}, findings);
}

}  // namespace dimguard::detail
