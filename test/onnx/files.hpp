// What the tests of files share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace files {

namespace dg = dimguard;
namespace fs = std::filesystem;
using dg::detail::concat;
using dg::detail::Model;

/// A temporary folder.
class Folder {
 public:
  Folder() : path_((fs::temp_directory_path() / "dimguard-test-XXXXXX").string()) {
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  /// The path of `name`, whose folders are made.
  std::string operator/(std::string_view name) const {
    const fs::path path = concat(path_, '/', name);
    fs::create_directories(path.parent_path());
    return path.string();
  }

  std::string put(std::string_view name, std::string_view bytes) const {
    std::string path = *this / name;
    dg::detail::write_file(path, bytes);
    return path;
  }

  std::string listing() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename().string());
    std::sort(names.begin(), names.end());
    return dg::detail::join(names, " ");
  }

 private:
  std::string path_;
};

inline Model parse(std::string_view text) {
  std::vector<dg::Finding> findings;
  return dg::detail::parse_model(text, findings);
}

inline Model decode(std::string_view bytes) {
  std::vector<dg::Finding> findings;
  return dg::detail::decode_model(bytes, findings);
}

inline Model read(const std::string& path) {
  std::vector<dg::Finding> findings;
  return dg::detail::read_model(path, findings);
}

inline const dg::Tensor& weight(const Model& model, std::size_t index = 0) {
  return *model.main->initializers.at(index)->initializer;
}

inline void check_contains(const std::string& text, std::string_view part) {
  INFO("in: ", text, "\nexpected: ", part);
  CHECK(text.find(part) != std::string::npos);
}

/// `action` must throw a `Failure` whose message has `part` in it.
template <class Failure, class Action>
void check_refused(const Action& action, std::string_view part) {
  std::string message = "nothing was thrown";
  try {
    action();
  } catch (const Failure& error) {
    message = error.what();
  }
  check_contains(message, part);
}

// Protobuf by hand, independent of the encoder under test.

inline std::string varint(std::uint64_t value) {
  std::string out;
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  return out + static_cast<char>(value);
}
inline std::string number(std::uint64_t field, std::int64_t value) {
  return varint(field << 3U) + varint(static_cast<std::uint64_t>(value));
}
inline std::string nested(std::uint64_t field, const std::string& bytes) {
  return varint(field << 3U | 2U) + varint(bytes.size()) + bytes;
}

/// A model of IR 10 and opset 21 around the fields of a graph.
inline std::string model_of(const std::string& graph) {
  return number(1, 10) + nested(7, graph) + nested(8, number(2, 21));
}

}  // namespace files
