// The valid inputs that mutation starts from.
#pragma once

#include <algorithm>
#include <filesystem>

#include "dimguard/support/impl/file.hpp"
#include "fuzz/targets.hpp"

namespace fuzz {

/// Call it from the project's root.
inline std::vector<std::string> seeds(Format format) {
  if (format == Format::Formula) {
    return {"past + seq",
            "(n + 3) // 4 * 4 - n % 7",
            "broadcast(seq, min(seq, 64)) * max(a, b, 2)",
            "select(seq == 0, 32, -seq * dim(\"a b\"))",
            "floor(h/2) + Max(1, 9223372036854775807 - w)",
            "a % 8 == 0 and (b <= a or a != 1)"};
  }
  if (format == Format::Npy) {
    const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
    return {dg::detail::encode_npy(dg::Tensor::of<float>({2, 1}, {1, 2})),
            dg::detail::encode_npy(dg::Tensor::scalar(true)),
            dg::detail::encode_npy(dg::Tensor::of<std::string>({2}, {"größe", ""})),
            dg::detail::concat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header, "aabbccddeeff")};
  }
  std::vector<std::string> models;
  if (format == Format::Archive || format == Format::TorchGraph) {
    for (const char* name : archive_names) {
      const std::string path = archives::fixture(name);
      models.push_back(format == Format::Archive ? dg::detail::read_file(path) : graph_text(path));
    }
    return models;
  }
  for (const auto& entry : std::filesystem::directory_iterator("test/fuzz/seeds")) {
    const std::string text = dg::detail::read_file(entry.path().string());
    models.push_back(format == Format::Text ? text : dg::detail::encode_model(parse(text)));
  }
  std::sort(models.begin(), models.end());
  return models;
}

}  // namespace fuzz
