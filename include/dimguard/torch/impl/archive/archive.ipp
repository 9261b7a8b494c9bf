// The parts of an archive. Nothing in it is ever unpickled.
#pragma once

#include "dimguard/torch/impl/archive/graph_reader.hpp"
#include "dimguard/torch/impl/archive/weights.hpp"

namespace dimguard::pt2::detail {

class ArchiveReader {
 public:
  ArchiveReader(const std::string& path, bool examples) : path_(printable(path)), zip_(path), graphs_(examples) {
    for (std::size_t i = 0; i < zip_.names().size(); ++i) entries_.emplace(zip_.names()[i], i);
  }

  ExportedProgram read() {
    const std::string model = find_model();
    try {
      read_program(json("models/" + model + ".json"));
      read_weights("data/weights/", model + "_weights_config.json");
      read_weights("data/constants/", model + "_constants_config.json");
    } catch (const Json::exception& error) {
      refuse_part(error.what());
    } catch (const ModelError& error) {
      refuse_part(error.what());
    }
    return std::move(program_);
  }

 private:
  static constexpr std::string_view how_to_save =
      "save it again with PyTorch 2.9 or later: torch.export.save(torch.export.export(model, inputs), 'model.pt2')";

  [[noreturn]] void refuse(const std::string& cause) const { throw FileError(concat(path_, ": ", cause)); }
  [[noreturn]] void refuse_part(std::string_view cause) const {
    refuse(concat(quote(part_), " can't be read: ", printable(cause.substr(0, 300))));
  }

  bool has(const std::string& name) const { return entries_.contains(root_ + name); }
  std::size_t entry(const std::string& name) const {
    if (!has(name)) refuse(concat("the archive lacks ", quote(name)));
    return entries_.at(root_ + name);
  }
  std::string text(const std::string& name) const { return zip_.read(entry(name), limits::folded_bytes); }
  Json json(const std::string& name) {
    part_ = name;
    return Json::parse(text(name));
  }

  /// Sets the folder that holds everything, and gives the name of the program in it.
  std::string find_model() {
    const auto ending_in = [&](std::string_view end) {
      return std::find_if(entries_.begin(), entries_.end(),
                          [&](const auto& each) { return each.first.ends_with(end); });
    };
    constexpr std::string_view marker = "archive_format";
    if (ending_in(marker) == entries_.end()) {
      if (ending_in("serialized_exported_program.json") != entries_.end()) {
        refuse(concat("the archive is from PyTorch 2.7 or earlier, and its weights are pickled; ", how_to_save));
      }
      if (ending_in("data.pkl") == entries_.end()) refuse("this zip file is not what torch.export.save writes");
      refuse(concat("this is a pickled checkpoint or TorchScript, not an exported program; ", how_to_save));
    }
    root_ = ending_in(marker)->first.substr(0, ending_in(marker)->first.size() - marker.size());
    if (text("archive_format") != "pt2") refuse("the archive's format is not 'pt2'");
    if (has("byteorder") && text("byteorder") != "little") refuse("the archive is big-endian");

    std::vector<std::string> models;
    const std::string folder = root_ + "models/";
    for (const auto& [name, index] : entries_) {
      if (!name.starts_with(folder) || !name.ends_with(".json")) continue;
      models.push_back(name.substr(folder.size(), name.size() - folder.size() - 5));
    }
    if (has("models/model.json")) models = {"model"};
    if (models.empty()) refuse(concat("the archive has no graph, as if it held only compiled code; ", how_to_save));
    if (models.size() > 1) refuse(concat("the archive has several programs (", printable(join(models)), "); save one"));
    if (!has("data/weights/" + models[0] + "_weights_config.json")) {
      refuse(concat("the archive's weights are pickled, as before PyTorch 2.9; ", how_to_save));
    }
    return models[0];
  }

  void read_program(const Json& json) {
    const std::int64_t major = integer_of(json.at("schema_version").at("major"));
    if (major < 8) refuse(concat("the archive has the old schema version ", major, "; ", how_to_save));
    if (major > 8) refuse(concat("the archive has schema version ", major, ", and we read version 8"));
    const Json& module = json.at("graph_module");
    program_.graph = graphs_.graph(module.at("graph"));
    for (const Json& spec : items_of(module.at("signature").at("input_specs"))) program_.inputs.push_back(role(spec));
    for (const Json& spec : items_of(module.at("signature").at("output_specs"))) program_.outputs.push_back(role(spec));
    if (program_.inputs.size() != program_.graph.inputs.size() ||
        program_.outputs.size() != program_.graph.outputs.size()) {
      throw ModelError("the signature does not fit the graph");
    }
    name_outputs(module);
    for (const auto& [name, range] : fields_of(json.at("range_constraints"))) {
      Interval& read = program_.ranges[name];
      if (!range.at("min_val").is_null()) read.min = integer_of(range.at("min_val"));
      if (!range.at("max_val").is_null()) read.max = integer_of(range.at("max_val"));
    }
    if (!json.contains("guards_code")) return;
    for (const Json& guard : items_of(json.at("guards_code"))) program_.guards.push_back(text_of(guard));
  }

  static Role role(const Json& json) {
    const auto& [kind, spec] = choice_of(json);
    if (kind == "user_input" || kind == "user_output" || kind == "loss_output") return {Role::User};
    for (const std::string stem : {"parameter", "buffer", "tensor_constant", "user_input"}) {
      if (kind == stem) return {Role::Weight, text_of(spec.at(stem + "_name"))};
      if (kind == stem + "_mutation") return {Role::Mutation, text_of(spec.at(stem + "_name"))};
      if (kind == "gradient_to_" + stem) return {Role::User, "gradient_" + text_of(spec.at(stem + "_name"))};
    }
    return {};
  }

  /// The path to each leaf of a pytree, with the keys of dictionaries and the fields of named tuples.
  static void leaf_paths(const Json& tree, const Json& module, const std::string& path, std::size_t depth,
                         std::vector<std::string>& paths) {
    if (depth > limits::nesting) throw ModelError("its outputs are nested too deeply");
    if (tree.at("type").is_null()) return paths.push_back(path.empty() ? "output" : path);
    const Json& context = tree.at("context");
    const Json parsed = context.is_string() ? Json::parse(text_of(context), nullptr, false) : Json();
    const Json* keys = context.is_string() ? &parsed : &context;
    const auto tuples = module.find("treespec_namedtuple_fields");
    if (context.is_string() && tuples != module.end() && tuples->contains(text_of(context))) {
      keys = &tuples->at(text_of(context)).at("field_names");
    }
    const Json::array_t& children = items_of(tree.at("children_spec"));
    for (std::size_t i = 0; i < children.size(); ++i) {
      const bool named = keys->is_array() && keys->size() == children.size() && keys->at(i).is_string();
      const std::string head = !path.empty() ? path + '_' : named ? "" : "output_";
      leaf_paths(children[i], module, named ? head + text_of(keys->at(i)) : concat(head, i), depth + 1, paths);
    }
  }

  void name_outputs(const Json& module) {
    std::vector<std::string> paths;
    for (const Json& call : items_of(module.at("module_call_graph"))) {
      if (!text_of(call.at("fqn")).empty() || call.at("signature").is_null()) continue;
      leaf_paths(Json::parse(text_of(call.at("signature").at("out_spec"))).at(1), module, "", 0, paths);
    }
    std::size_t index = 0;
    for (Role& output : program_.outputs) {
      if (output.kind != Role::User || !output.name.empty()) continue;
      output.name = index < paths.size() ? paths[index] : concat("output_", index);
      ++index;
    }
  }

  void read_weights(const std::string& folder, const std::string& list) {
    if (!has(folder + list)) return;
    const Json config = json(folder + list);
    for (const auto& [name, payload] : fields_of(config.at("config"))) {
      const std::string place = concat(path_, ": the weight ", quote(name), " can't be read: ");
      const std::string file = folder + text_of(payload.at("path_name"));
      Weight& weight = program_.weights[name];
      weight.identity = file;
      if (payload.at("use_pickle").get<bool>()) {
        weight.read = [place]() -> Tensor {
          throw FileError(place +
                          "it is pickled, as tensor subclasses are, and unpickling can run any code; make it "
                          "a plain tensor, and export and save the model again");
        };
        continue;
      }
      const TensorInfo info = graphs_.tensor(payload.at("tensor_meta"));
      weight.identity += concat(' ', info.type, info.is_complex ? " complex " : " ", info.offset.number);
      for (std::size_t i = 0; i < info.sizes.size(); ++i) {
        weight.identity += concat(' ', info.sizes[i].number, ':', info.strides[i].number);
      }
      weight.read = [zip = zip_, index = entry(file), info, place, unchecked = bytes_to_check_] {
        const ZipArchive::Contents storage = zip.map(index, *unchecked);
        if (storage.bytes.size() <= *unchecked) *unchecked -= storage.bytes.size();
        try {
          return tensor_in(storage, info);
        } catch (const Error& error) {
          throw FileError(place + error.what());
        }
      };
    }
  }

  std::string path_;
  ZipArchive zip_;
  GraphReader graphs_;
  std::map<std::string, std::size_t> entries_;
  std::string root_;
  std::string part_;
  /// A checksum takes reading the whole weight, which mapping is there to avoid.
  std::shared_ptr<std::size_t> bytes_to_check_ = std::make_shared<std::size_t>(std::size_t{64} << 20U);
  ExportedProgram program_;
};

DIMGUARD_INLINE ExportedProgram read_archive(const std::string& path, bool examples) {
  return ArchiveReader(path, examples).read();
}

}  // namespace dimguard::pt2::detail
