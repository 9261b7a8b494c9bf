// Cases from folders laid out as ONNX's test data.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/matrix/case.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::matrix {

/// Empty if the folder has none.
inline std::string model_in(const std::string& folder) {
  for (const char* name : {"/model.onnx", "/model.onnxtxt"}) {
    if (is_regular_file(folder + name)) return folder + name;
  }
  return {};
}

inline std::vector<std::string> folders_in(const std::string& folder) {
  std::vector<std::string> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code dangling;
    if (entry->is_directory(dangling)) found.push_back(entry->path().string());
  }
  if (error) throw FileError(concat(printable(folder), ": ", error.message()));
  std::sort(found.begin(), found.end());
  return found;
}

/// Each folder is entered once, so links can't lead in a circle.
inline std::vector<std::string> case_folders_below(const std::string& root) {
  std::vector<std::string> found;
  std::set<std::optional<std::string>> entered;
  for (std::vector<std::string> pending{root}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    if (!entered.insert(resolved_path(folder)).second) continue;
    if (model_in(folder).empty()) {
      const std::vector<std::string> inner = folders_in(folder);
      pending.insert(pending.end(), inner.rbegin(), inner.rend());
    } else {
      found.push_back(folder);
    }
  }
  if (found.empty()) throw FileError(printable(root) + ": there is no model.onnx in this folder or below it");
  return found;
}

/// In the order of their numbers.
inline std::vector<std::string> data_sets_in(const std::string& folder) {
  std::vector<std::string> sets = folders_in(folder);
  std::erase_if(sets, [](const std::string& path) { return !file_name_of(path).starts_with("test_data_set_"); });
  std::sort(sets.begin(), sets.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return sets;
}

/// As much of the type as tells how its file is read.
inline Type stored_type(const ValueData& value) {
  Type type;
  const DeclaredType* declared = value.declared.get();
  type.optional = declared != nullptr && declared->kind == DeclaredType::Kind::Optional;
  if (type.optional) declared = declared->inner.get();
  if (declared != nullptr && declared->kind == DeclaredType::Kind::Sequence) {
    type.kind = Type::Kind::Sequence;
    if (declared->inner) type.element = declared->inner->element;
  }
  return type;
}

/// The files `STEM0.pb` or `STEM0.npy` and so on.
inline std::vector<StoredDatum> read_numbered(const std::string& stem, const std::vector<Type>& types) {
  std::vector<StoredDatum> stored;
  for (std::size_t n = 0;; ++n) {
    const std::string path = concat(stem, n, file_identity(concat(stem, n, ".pb")) ? ".pb" : ".npy");
    if (!file_identity(path)) return stored;
    stored.push_back(read_datum(path, n < types.size() ? types[n] : Type{}));
  }
}

inline Sample read_sample(const std::string& folder, const GraphData& graph) {
  std::vector<Type> input_types;
  std::vector<Type> output_types;
  for (const ValueData* input : graph.inputs) {
    if (!input->initializer) input_types.push_back(stored_type(*input));
  }
  for (const auto& output : graph.result->inputs) output_types.push_back(stored_type(*output.value));
  Sample sample;
  try {
    for (StoredDatum& input : read_numbered(folder + "/input_", input_types)) {
      sample.inputs.add(std::move(input.name), std::move(input.datum));
    }
    for (StoredDatum& output : read_numbered(folder + "/output_", output_types)) {
      sample.expected.push_back(std::move(output.datum));
    }
    if (sample.expected.size() < output_types.size()) {
      sample.failure = concat(printable(folder), ": there is no output_", sample.expected.size(), ".pb");
    }
  } catch (const Error& error) {
    sample.failure = error.what();
  }
  return sample;
}

/// The open dimensions of the inputs, under the names that loading gives them, with their sizes in `example` if any.
inline std::map<std::string, std::optional<std::int64_t>> open_dimensions(const GraphData& graph, const Data& example) {
  std::map<std::string, std::optional<std::int64_t>> sizes;
  for (std::size_t n = 0; n < graph.inputs.size(); ++n) {
    const ValueData& input = *graph.inputs[n];
    if (!input.declared || input.declared->kind != DeclaredType::Kind::Tensor || !input.declared->shape) continue;
    const Tensor* given = n < example.size() && example[n].is_tensor() ? &example[n].tensor() : input.initializer.get();
    for (std::size_t axis = 0; axis < input.declared->shape->size(); ++axis) {
      const DeclaredDim& dim = (*input.declared->shape)[axis];
      if (dim.value && *dim.value >= 0) continue;
      std::optional<std::int64_t>& size = sizes[is_no_name(dim.name) ? default_axis_name(input.name, axis) : dim.name];
      if (!size && given != nullptr && axis < given->rank()) size = given->sizes()[axis];
    }
  }
  return sizes;
}

/// The hints for the model's own dimensions, and for the names in their formulas.
inline std::vector<DimensionHint> hints_for(const GraphData& graph, std::vector<DimensionHint> hints) {
  const auto own = open_dimensions(graph, {});
  std::string formulas;
  for (const DimensionHint& hint : hints) {
    if (own.contains(hint.name)) formulas += hint.formula + ' ';
  }
  const auto is_in_name = [&](std::size_t at) {
    return at < formulas.size() && (std::isalnum(static_cast<unsigned char>(formulas[at])) != 0 || formulas[at] == '_');
  };
  std::erase_if(hints, [&](const DimensionHint& hint) {
    for (std::size_t at = formulas.find(hint.name); at != std::string::npos; at = formulas.find(hint.name, at + 1)) {
      if (!is_in_name(at - 1) && !is_in_name(at + hint.name.size())) return false;
    }
    return !own.contains(hint.name);
  });
  return hints;
}

class FolderSource final : public CaseSource {
 public:
  FolderSource(std::string folder, std::vector<DimensionHint> hints)
      : folder_(std::move(folder)), hints_(std::move(hints)) {}

  Model model() const {
    std::vector<Finding> findings;
    return read_model(model_in(folder_), findings);
  }

  std::vector<Sample> samples() const override {
    const Model read = model();
    std::vector<Sample> all;
    for (const std::string& set : data_sets_in(folder_)) all.push_back(read_sample(set, *read.main));
    if (all.empty()) all.push_back({.failure = printable(folder_) + ": there is no test_data_set_0"});
    return all;
  }

  const char* rejection(PolicyValue /*policy*/) const override { return nullptr; }

  std::shared_ptr<const AnyProgram> open(PolicyValue policy, ProgramOptions options,
                                         const Inputs& example) const override {
    Model read = model();
    const std::vector<DimensionHint> stated =
        policy.hint == Hint::Static ? std::vector<DimensionHint>() : hints_for(*read.main, hints_);
    options.dimensions = stated;
    for (const auto& dimension : open_dimensions(*read.main, arrange_inputs(*read.main, example))) {
      const auto known = std::find_if(options.dimensions.begin(), options.dimensions.end(),
                                      [&](const DimensionHint& hint) { return hint.name == dimension.first; });
      DimensionHint& hint =
          known != options.dimensions.end() ? *known : options.dimensions.emplace_back(DimensionHint{dimension.first});
      if (!hint.example) hint.example = dimension.second;
    }
    for (DimensionHint& hint : options.dimensions) {
      if (hint.hint) hint.hint = std::min(*hint.hint, policy.hint);
    }
    return std::make_shared<Opened>(open_program(std::move(read), policy, std::move(options)));
  }

 private:
  struct Opened : AnyProgram {
    explicit Opened(std::unique_ptr<ProgramState> state) : AnyProgram(std::move(state)) {}
  };

  std::string folder_;
  std::vector<DimensionHint> hints_;
};

inline void refuse_unused_hints(const std::vector<std::string>& folders, std::vector<DimensionHint> unused) {
  const std::vector<DimensionHint> hints = unused;
  std::vector<std::string> names;
  for (const std::string& folder : folders) {
    if (unused.empty()) return;
    try {
      const Model model = FolderSource(folder, {}).model();
      for (const auto& dimension : open_dimensions(*model.main, {})) names.push_back(dimension.first);
      for (const DimensionHint& used : hints_for(*model.main, hints)) {
        std::erase_if(unused, [&](const DimensionHint& hint) { return hint.name == used.name; });
      }
    } catch (const Error&) {
      continue;  // its cells will say why
    }
  }
  if (unused.empty()) return;
  throw UsageError(concat("no case has a dimension ", quote(unused[0].name), suggestion(unused[0].name, names)));
}

}  // namespace dimguard::detail::matrix

namespace dimguard {

DIMGUARD_INLINE std::vector<MatrixCase> onnx_cases(const std::vector<std::string>& paths,
                                                   const std::vector<DimensionHint>& dimensions) {
  std::vector<std::string> folders;
  std::vector<std::string> names;
  std::set<std::string> seen;
  std::map<std::string, std::size_t> uses;
  for (const std::string& path : paths) {
    for (const std::string& folder : detail::matrix::case_folders_below(path)) {
      const std::string resolved = detail::resolved_path(folder).value_or(folder);
      if (!seen.insert(resolved).second) continue;
      folders.push_back(folder);
      ++uses[names.emplace_back(detail::file_name_of(resolved))];
    }
  }
  detail::matrix::refuse_unused_hints(folders, dimensions);
  std::vector<MatrixCase> cases;
  cases.reserve(folders.size());
  for (std::size_t n = 0; n < folders.size(); ++n) {
    // Folders of one name are told apart by their paths.
    cases.push_back({uses[names[n]] > 1 ? folders[n] : names[n],
                     std::make_shared<detail::matrix::FolderSource>(folders[n], dimensions)});
  }
  return cases;
}

}  // namespace dimguard
