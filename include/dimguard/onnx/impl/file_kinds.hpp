// Telling kinds of files apart: ours by their names, and those that people mistake for a model by their contents.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace dimguard::detail::proto {

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c; }

/// In any case; `extension` is in lower case.
inline bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() && std::equal(extension.rbegin(), extension.rend(), path.rbegin(),
                                                       [](char lower, char c) { return lower == to_lower(c); });
}

inline bool is_text_model(std::string_view path) { return has_extension(path, ".onnxtxt"); }

inline bool is_lfs_pointer(std::string_view bytes) {
  return bytes.size() < 1024 && bytes.starts_with("version https://git-lfs.");
}

/// What the file is, as a phrase that follows its name; empty if it is nothing that we recognize.
inline std::string_view describe_foreign_file(std::string_view bytes) {
  const auto has_at = [&](std::size_t offset, std::string_view magic) {
    return bytes.size() >= offset && bytes.substr(offset).starts_with(magic);
  };
  if (bytes.empty()) return "is empty";
  if (is_lfs_pointer(bytes)) return "is a Git LFS pointer, not the file that it stands for; run 'git lfs pull'";
  if (has_at(4, "ORTM")) return "is in ONNX Runtime's own .ort format; use the .onnx file that it was made from";
  if (has_at(4, "TFL3")) return "is a TensorFlow Lite model; convert it to ONNX first";
  if (has_at(8, "{\"")) return "is a safetensors file, which has weights but no graph; export the model to ONNX first";
  if (has_at(0, "GGUF")) return "is a GGUF file, not ONNX";
  if (has_at(0, "\x89HDF")) return "is an HDF5 file, such as Keras saves; convert the model to ONNX first";
  if (has_at(0, "\x93NUMPY")) return "is a NumPy array, not a model";
  if (has_at(0, "\x1F\x8B")) return "is compressed with gzip; unpack it first";
  if (has_at(0, "\xFF\xFE") || has_at(0, "\xFE\xFF")) return "is text in UTF-16; a text model must be saved as UTF-8";

  std::string head(bytes.substr(0, 1024));
  const auto mentions = [&](std::string_view text) { return head.find(text) != std::string::npos; };
  const bool is_zip = has_at(0, "PK\x03\x04");
  if (is_zip && (mentions("/archive_format") || mentions("/data/weights/") || mentions("/data/constants/"))) {
    return "is a program that PyTorch exported; it is read if its name ends in .pt2, and in C++ only with "
           "<dimguard/torch.hpp>";
  }
  if (is_zip ? mentions("data.pkl") || mentions("/data/") : has_at(0, "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46")) {
    return "is a PyTorch checkpoint, not ONNX; export the model with torch.onnx.export";
  }
  if (is_zip) return "is a ZIP archive; unpack it first";
  if (bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) {
    return "is a Python pickle, such as a PyTorch checkpoint, not ONNX; export the model to ONNX first";
  }

  if (has_at(0, "\xEF\xBB\xBF")) head.erase(0, 3);
  head.erase(0, head.find_first_not_of(" \t\r\n"));
  std::transform(head.begin(), head.end(), head.begin(), to_lower);
  if (head.starts_with('<') && (mentions("<!doctype html") || mentions("<html"))) {
    return "is an HTML page, not a model; download the file itself, not the page that shows it";
  }
  if (head.starts_with('{') && mentions("\":")) return "is JSON; we read ONNX's binary form and its text syntax";
  if (head.starts_with("ir_version:"))
    return "is in protobuf's text format; we read ONNX's binary form and its text syntax";
  return {};
}

}  // namespace dimguard::detail::proto
