// Finding a model's external data, without letting the model reach outside its folder.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dimguard/onnx/impl/file_kinds.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/finding.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

class WeightFiles {
 public:
  /// With an empty `model_path`, every file is missing.
  WeightFiles(std::string model_path, std::vector<Finding>& findings)
      : model_path_(std::move(model_path)), findings_(&findings) {}

  /// Null, after one warning, if the file is missing.
  std::shared_ptr<const MappedFile> open(const std::string& location) {
    const auto [entry, is_new] = files_.try_emplace(location);
    if (is_new) entry->second = find(location);
    return entry->second;
  }

 private:
  [[noreturn]] static void refuse(const std::string& location, std::string_view cause) {
    throw FileError(concat("the weights file ", quote(location), ' ', cause));
  }

  /// Backslashes and drive letters count too, as they would for whoever next loads the model on Windows.
  static void check_spelling(const std::string& location) {
    if (location.empty() || location.find('\0') != std::string::npos) refuse(location, "has no valid name");
    std::string path = '/' + location + '/';
    std::replace(path.begin(), path.end(), '\\', '/');
    if (path[1] == '/' || path.compare(2, 2, ":/") == 0) {
      refuse(location, "has an absolute path; external data must stay inside the model's folder");
    }
    if (path.find("/../") != std::string::npos) {
      refuse(location, "has '..' in its path; external data must stay inside the model's folder");
    }
  }

  /// In a Hugging Face cache, the model and its weights are both links into one folder of blobs.
  bool may_follow(const std::string& target) const {
    const auto folder = resolved_path(folder_of(model_path_) + '.');
    if (folder && target.starts_with(folder->ends_with('/') ? *folder : *folder + '/')) return true;
    const auto model = resolved_path(model_path_);
    return model && folder_of(*model) == folder_of(target);
  }

  std::shared_ptr<const MappedFile> missing(const std::string& location, std::string_view state) {
    constexpr std::size_t most_reported = 10;
    if (++missing_count_ > most_reported + 1) return nullptr;
    findings_->push_back(
        {.rule = "missing-weights",
         .message = missing_count_ > most_reported
                        ? "more weights files are missing"
                        : concat("the weights file ", quote(location), ' ', state,
                                 "; its tensors can't be read, and a saved model will still refer to it")});
    return nullptr;
  }

  std::shared_ptr<const MappedFile> find(const std::string& location) {
    check_spelling(location);
    const auto target = model_path_.empty() ? std::nullopt : resolved_path(folder_of(model_path_) + location);
    if (!target) return missing(location, "is missing");
    if (!may_follow(*target)) refuse(location, "is a link that leads out of the model's folder");
    if (!is_regular_file(*target)) refuse(location, "is not a regular file");
    std::shared_ptr<const MappedFile>& file = mapped_[*target];
    if (!file) file = std::make_shared<const MappedFile>(*target);
    if (is_lfs_pointer(file->bytes())) return missing(location, "is only a Git LFS pointer (run 'git lfs pull')");
    return file;
  }

  std::string model_path_;
  std::vector<Finding>* findings_;
  std::map<std::string, std::shared_ptr<const MappedFile>> files_;   // by location
  std::map<std::string, std::shared_ptr<const MappedFile>> mapped_;  // by resolved path
  std::size_t missing_count_ = 0;
};

}  // namespace dimguard::detail::proto
