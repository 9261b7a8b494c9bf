// PyTorch's archives: whole files, and graphs that are packed first, so that a mutation gets past the checksum.
#pragma once

#include <random>

#include "dimguard/program/save.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/torch.hpp"
#include "torch/archives.hpp"

namespace fuzz {

inline constexpr const char* archive_names[] = {"guarded", "rms_norm", "rms_norm_core", "stateful"};
inline constexpr const char* text_parts[] = {"models/model.json", "data/weights/model_weights_config.json"};

/// An archive's graph, and on a second line its list of weights.
inline std::string graph_text(const std::string& path) {
  const archives::Parts parts = archives::parts_of(path);
  return parts.at(text_parts[0]) + '\n' + parts.at(text_parts[1]);
}

inline archives::Parts parts_from_text(std::string_view text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  return {{"archive_format", "pt2"},
          {"data/weights/weight_0", std::string(24, '\1')},
          {"data/weights/weight_1", std::string(24, '\2')},
          {"data/weights/weight_2", std::string(4, '\3')},
          {text_parts[0], std::string(text.substr(0, end))},
          {text_parts[1], std::string(text.substr(end))}};
}

/// Replaces a number, a name or an operator, so that the text stays JSON.
inline std::string with_changed_token(std::string text, std::mt19937_64& random) {
  const auto string_after = [&](std::string_view opening) {
    const std::size_t at = text.find(opening, random() % (text.size() + 1));
    const std::size_t start = at == std::string::npos ? text.size() : at + opening.size();
    return std::pair(start, std::min(text.find('"', start), text.size()) - start);
  };
  if (random() % 3 == 0) {
    const auto& entries = dimguard::torch_operators().entries();
    const auto [start, length] = string_after("\"target\":\"");
    const auto entry = std::next(entries.begin(), static_cast<std::ptrdiff_t>(random() % entries.size()));
    return start == text.size() ? text : text.replace(start, length, entry->first);
  }
  if (random() % 2 == 0) {
    const auto [start, length] = string_after(":\"");
    const auto [other, other_length] = string_after(":\"");
    return text.replace(start, length, text.substr(other, other_length));
  }
  constexpr const char* numbers[] = {
      "0", "1", "2", "3", "5", "7", "12", "-1", "-3", "2147483648", "9223372036854775807"};
  const std::size_t start = std::min(text.find_first_of("-0123456789", random() % (text.size() + 1)), text.size());
  const std::size_t end = std::min(text.find_first_not_of("-0123456789", start), text.size());
  return text.replace(start, end - start, numbers[random() % std::size(numbers)]);
}

}  // namespace fuzz
