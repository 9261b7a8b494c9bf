#pragma once

#include <cstdio>

#include "dimguard/onnx/impl/file_kinds.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/onnx/impl/model_writer.hpp"

namespace dimguard::detail {
namespace proto {

inline void expect_fits(const Encoder& message, std::string_view advice) {
  if (message.size() <= most_message_bytes) return;
  throw LimitError(concat("the model takes ", message.size(), " bytes, and protobuf's limit is 2 GB", advice));
}

inline bool is_same_folder(const std::string& a, const std::string& b) {
  return file_identity(folder_of(a) + '.') == file_identity(folder_of(b) + '.');
}

/// A reference to a missing file is kept, unless it would now lead to some other file.
inline void check_destination(const Model& model, const TensorWriter& tensors, const std::string& path) {
  if (const auto replaced = file_identity(path); replaced && tensors.reads_from(*replaced)) {
    throw FileError(concat(printable(path), ": not written: this is the model's own weights file"));
  }
  if (!model.path.empty() && is_same_folder(path, model.path)) return;
  for (const std::string& location : tensors.missing_files()) {
    if (!file_identity(folder_of(path) + location)) continue;
    throw FileError(concat(printable(path), ": not written: the model's weights file ", quote(location),
                           " is missing, and the file of that name in this folder would be taken for it"));
  }
}

/// Writes a binary model, and its weights file if it needs one.
class ModelSaver {
 public:
  ModelSaver(const Model& model, const std::string& path, const Annotator& annotate, WeightStorage storage)
      : model_(&model), annotate_(&annotate), path_(path), folder_(folder_of(path)), file_(path), storage_(storage) {}

  void save() {
    // Nothing lies beside a pipe, so it gets the weights too.
    if (file_.is_stream() && storage_ == WeightStorage::External)
      throw UsageError(concat(printable(path_), ": external weights need a regular file to lie beside"));
    const bool is_alone = file_.is_stream() || storage_ == WeightStorage::Inline;
    std::string location = is_alone ? "" : file_name_of(path_) + ".data";
    EncodedModel encoded = encode(location);
    if (encoded.message.size() > most_message_bytes && !is_alone) {
      storage_ = WeightStorage::External;
      encoded = encode(location);
    }
    expect_fits(encoded.message,
                is_alone ? "; write it to a file, with external weights" : ", even without its tensors");
    check_destination(*model_, encoded.tensors, path_);
    if (encoded.tensors.weights_size() == 0) {
      write(encoded, file_);
      return file_.commit();
    }
    if (!is_free(location, encoded.tensors)) {
      for (int number = 1; !is_free(location, encoded.tensors); ++number) {
        location = concat(file_name_of(path_), '.', number, ".data");
      }
      encoded = encode(location);
    }
    save_pair(encoded, folder_ + location);
    remove_stale_temporaries(folder_ + location);
  }

 private:
  EncodedModel encode(const std::string& location) const {
    return ModelWriter::encode(*model_, *annotate_, TensorWriter(location, storage_ == WeightStorage::External));
  }

  static void write(const EncodedModel& encoded, PendingFile& file) {
    encoded.message.emit([&](std::string_view piece) { file.write(piece); });
    file.finish();
  }

  /// The input's own files are replaced only along with the input.
  bool is_free(const std::string& location, const TensorWriter& tensors) const {
    if (tensors.missing_files().contains(location) || tensors.missing_files().contains("./" + location)) return false;
    const auto existing = file_identity(folder_ + location);
    if (!existing) return true;
    if (!is_regular_file(folder_ + location) || existing == file_identity(model_->path)) return false;
    return !tensors.reads_from(*existing) || is_same_entry(path_, model_->path);
  }

  /// Two files can't be replaced at once, and an earlier model must never meet the new weights. So a first rename puts
  /// in a model that finds the weights under a temporary name. Then no model uses the old weights, which are replaced,
  /// and the last rename puts in the final model. The temporary weights are a copy, since ONNX's loader refuses a file
  /// that has two links. Nothing has a name until all is on the disk, so the renames are over in an instant.
  void save_pair(const EncodedModel& encoded, const std::string& weights_path) {
    PendingFile weights(weights_path);
    encoded.tensors.write_weights(weights);
    weights.finish();
    write(encoded, file_);
    if (!file_identity(path_) || !file_identity(weights_path)) {
      const SignalDelay delay;
      weights.commit();
      return file_.commit();
    }
    const std::string interim_path = temporary_path_for(path_);
    PendingFile interim_weights(interim_path);
    encoded.tensors.write_weights(interim_weights);
    PendingFile interim(path_);
    write(encode(file_name_of(interim_path)), interim);
    for (PendingFile* each : {&weights, &file_, &interim_weights, &interim}) each->sync();
    const SignalDelay delay;
    interim_weights.commit();
    try {
      interim.commit();
    } catch (...) {
      std::remove(interim_path.c_str());
      throw;
    }
    weights.commit();
    file_.commit();
    std::remove(interim_path.c_str());
  }

  const Model* model_;
  const Annotator* annotate_;
  std::string path_;
  std::string folder_;
  PendingFile file_;
  WeightStorage storage_;
};

}  // namespace proto

DIMGUARD_INLINE void write_model(const Model& model, const std::string& path, const Annotator& annotate,
                                 WeightStorage storage) {
  if (!proto::is_text_model(path)) {
    proto::ModelSaver(model, path, annotate, storage).save();
    remove_stale_temporaries(path);
    return;
  }
  if (storage == WeightStorage::External)
    throw UsageError(concat(printable(path), ": the text form can't have external weights"));
  // A trial encoding tells which files the model refers to, and how much there is to print.
  const proto::EncodedModel trial =
      proto::ModelWriter::encode(model, {}, proto::TensorWriter(storage == WeightStorage::Inline ? "" : path, false));
  proto::check_destination(model, trial.tensors, path);
  if (trial.message.size() + trial.tensors.weights_size() > proto::most_message_bytes) {
    throw LimitError(concat(printable(path), ": a model of more than 2 GB can't be saved as text"));
  }
  write_file(path, print_model(model, annotate));
}

DIMGUARD_INLINE std::string encode_model(const Model& model, const Annotator& annotate) {
  const proto::EncodedModel encoded = proto::ModelWriter::encode(model, annotate, {});
  proto::expect_fits(encoded.message, "; save it to a file, where the weights can lie beside it");
  return encoded.message.joined();
}

}  // namespace dimguard::detail
