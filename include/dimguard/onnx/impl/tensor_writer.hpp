// From `Tensor` to TensorProto and SparseTensorProto, and the layout of a weights file.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "dimguard/ir/impl/tensor_origin.hpp"
#include "dimguard/ir/tensor.hpp"
#include "dimguard/onnx/impl/encoder.hpp"
#include "dimguard/onnx/impl/fields.hpp"
#include "dimguard/onnx/impl/sparse_parts.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

/// Protobuf's limit on a message, less room for what a reader may add.
inline constexpr std::size_t most_message_bytes = INT32_MAX - (1U << 20U);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Null unless the tensor still is what a file stored as sparse.
inline const SparseParts* sparse_parts_of(const Tensor& tensor) {
  const TensorOrigin* origin = TensorAccess::origin(tensor);
  return origin != nullptr && origin->sparse && origin->sparse->sizes == tensor.sizes() ? origin->sparse.get()
                                                                                        : nullptr;
}

/// The tensors must outlive it, and the encoders that it writes to.
class TensorWriter {
 public:
  /// Puts everything in the message.
  TensorWriter() = default;
  /// Puts what was external in the weights file `location`; with `spill`, all that is not small too.
  TensorWriter(std::string location, bool spill) : location_(std::move(location)), spill_(spill) {}

  /// The fields of a TensorProto. Without a `name`, it keeps the one that it came with. A small tensor that
  /// `may_give_sizes` goes in the message even if it was external.
  void dense(Encoder& out, const Tensor& tensor, std::string_view name = {}, bool may_give_sizes = false) {
    const TensorOrigin* origin = TensorAccess::origin(tensor);
    for (const std::int64_t size : tensor.sizes()) out.integer(TensorField::Dims, size);
    out.integer(TensorField::DataType, static_cast<std::int32_t>(tensor.type()));
    out.bytes_if_any(TensorField::Name, name.empty() && origin != nullptr ? std::string_view(origin->name) : name);
    data(out, tensor, origin, may_give_sizes);
    if (origin != nullptr) out.fields(origin->extra);
  }

  /// The fields of a SparseTensorProto.
  void sparse(Encoder& out, const Tensor& tensor, std::string_view name = {}) {
    const SparseParts* parts = sparse_parts_of(tensor);
    if (parts == nullptr) throw ModelError("a sparse attribute holds a dense tensor");
    out.message(SparseField::Values, [&] { dense(out, parts->values, name); });
    if (parts->indices.type() != ElementType::Undefined)
      out.message(SparseField::Indices, [&] { dense(out, parts->indices); });
    for (const std::int64_t size : parts->sizes) out.integer(SparseField::Dims, size);
    out.fields(parts->extra);
  }

  std::size_t weights_size() const { return pieces_.empty() ? 0 : pieces_.back().offset + pieces_.back().bytes.size(); }
  /// The files that are referred to without being there.
  const std::set<std::string>& missing_files() const { return missing_files_; }

  bool reads_from(FileIdentity file) const {
    return std::ranges::any_of(sources_, [&](const MappedFile* source) { return source->identity() == file; });
  }

  void write_weights(PendingFile& file) const {
    std::size_t written = 0;
    for (const Piece& piece : pieces_) {
      file.write(std::string(piece.offset - written, '\0'));
      if (piece.source != nullptr) {
        file.copy(*piece.source, piece.bytes);
      } else {
        file.write(piece.bytes);
      }
      written = piece.offset + piece.bytes.size();
    }
  }

 private:
  struct Piece {
    std::size_t offset;
    std::string_view bytes;
    const MappedFile* source;
  };

  static void entry(Encoder& out, std::string_view key, std::string_view value) {
    out.message(TensorField::ExternalData, [&] {
      out.bytes(EntryField::Key, key);
      out.bytes(EntryField::Value, value);
    });
  }

  void data(Encoder& out, const Tensor& tensor, const TensorOrigin* origin, bool may_give_sizes) {
    if (origin != nullptr && !origin->missing_file.empty() && !location_.empty()) {
      missing_files_.insert(origin->missing_file);
      for (const auto& [key, value] : origin->missing_entries) entry(out, key, value);
      return out.integer(TensorField::DataLocation, 1);
    }
    if (tensor.type() == ElementType::String) {
      for (const std::string& text : tensor.data<std::string>()) out.borrowed_bytes(TensorField::StringData, text);
      return;
    }
    const MappedFile* source = origin == nullptr ? nullptr : origin->file.get();
    const bool is_in_extra =
        origin != nullptr && source == nullptr && origin->missing_file.empty() && !origin->sparse && !tensor.has_data();
    if (is_in_extra) return;
    if (source != nullptr) sources_.insert(source);
    const std::string_view bytes = source != nullptr ? origin->stored : as_text(tensor.bytes());
    // Small tensors stay in the model: runtimes infer shapes from their values without opening other files.
    const bool is_external = !location_.empty() &&
                             (bytes.size() > 1024 ? source != nullptr || spill_ : source != nullptr && !may_give_sizes);
    if (!is_external) return out.borrowed_bytes(TensorField::RawData, bytes);
    entry(out, "location", location_);
    entry(out, "offset", concat(place(bytes, source)));
    entry(out, "length", concat(bytes.size()));
    out.integer(TensorField::DataLocation, 1);
  }

  /// Tied weights are stored once. A large tensor starts on a page, so that it can be mapped by itself.
  std::size_t place(std::string_view bytes, const MappedFile* source) {
    const std::size_t end = weights_size();
    const std::size_t alignment = bytes.size() >= (1U << 16U) ? 4096 : 64;
    const auto [known, is_new] =
        offsets_.try_emplace({bytes.data(), bytes.size()}, (end + alignment - 1) / alignment * alignment);
    if (is_new) pieces_.push_back({known->second, bytes, source});
    return known->second;
  }

  std::string location_;
  bool spill_ = false;
  std::vector<Piece> pieces_;
  std::set<const MappedFile*> sources_;
  std::map<std::pair<const void*, std::size_t>, std::size_t> offsets_;
  std::set<std::string> missing_files_;
};

}  // namespace dimguard::detail::proto
