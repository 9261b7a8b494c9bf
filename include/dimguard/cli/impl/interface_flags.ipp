#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include "dimguard/cli/impl/interface_flags.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "dimguard/program/impl/interface.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/read_number.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE std::map<std::string, std::string> assignments(const Arguments& arguments, std::string_view flag,
                                                               std::string_view example) {
  std::map<std::string, std::string> values;
  for (const std::string& given : arguments.all(flag)) {
    const std::size_t sign = given.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw UsageError(concat(flag, ' ', printable(given), ": expected NAME=VALUE, as in ", flag, ' ', example));
    }
    const auto [entry, is_new] = values.emplace(given.substr(0, sign), given.substr(sign + 1));
    if (!is_new) throw UsageError(concat(flag, ": ", quote(entry->first), " is given twice"));
  }
  return values;
}

/// The items of `1,3` or `[1, 3]`.
inline std::vector<std::string> list_items(std::string_view text) {
  const auto trimmed = [](std::string_view part) {
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    return part.substr(0, part.find_last_not_of(' ') + 1);
  };
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = trimmed(text.substr(1, text.size() - 2));
  std::vector<std::string> items;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    items.emplace_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return items;
}

inline AxisSize parse_axis_size(const std::string& word, const std::string& place) {
  if (word == "?" || word == "-1" || word == "None") return {};
  if (!word.empty() && word.find_first_not_of("0123456789") == std::string::npos) return parse_count(word, place);
  if (word.empty() || word.find_first_of("0123456789") == 0 || word.find_first_of("+-*/%()[]= ") != std::string::npos) {
    throw UsageError(concat(place, ": ", quote(word), " is neither a size nor a name; separate the axes by commas, ",
                            "and give a name its formula with --dim"));
  }
  return word;
}

template <class Number>
Number parse_element(const std::string& word, ElementType type, const std::string& place) {
  if (type == ElementType::Bool && (word == "true" || word == "True")) return 1;
  if (type == ElementType::Bool && (word == "false" || word == "False")) return 0;
  Number number = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = read_number(word, number);
  if (error != std::errc() || stop != end) throw UsageError(concat(place, ": ", quote(word), " is no ", type));
  return number;
}

/// The sizes that `count` elements fill. One element fills any static shape, and else one axis may be open.
inline Ints sizes_to_fill(const DeclaredType& declared, std::int64_t count, const std::string& place) {
  if (!declared.shape) return count == 1 ? Ints{} : Ints{count};
  Ints sizes;
  for (const DeclaredDim& dim : *declared.shape) sizes.push_back(std::max<std::int64_t>(dim.value.value_or(-1), -1));
  if (std::count(sizes.begin(), sizes.end(), -1) > 1) {
    throw UsageError(concat(place, ": the input's sizes are open; give them with --shape"));
  }
  const auto open = std::find(sizes.begin(), sizes.end(), -1);
  if (open != sizes.end()) *open = 1;
  const auto known = static_cast<std::int64_t>(TensorAccess::without_data(ElementType::Bool, sizes).count());
  if (open != sizes.end() && known > 0 && count % known == 0) {
    *open = count / known;
  } else if (count != known && (count != 1 || open != sizes.end())) {
    throw UsageError(concat(place, ": the input has ", open == sizes.end() ? "" : "a multiple of ", known,
                            " elements, not ", count));
  }
  return sizes;
}

inline Tensor parse_constant(const ValueData& input, const std::string& text) {
  if (text.ends_with(".npy") || text.ends_with(".pb")) return read_tensor(text).tensor;
  const std::string place = concat("--set ", printable(input.name));
  if (!input.declared || input.declared->kind != DeclaredType::Kind::Tensor) {
    throw UsageError(concat(place, ": the input is no tensor"));
  }
  const ElementType type = input.declared->element;
  const std::vector<std::string> words = list_items(text);
  if (words.empty()) throw UsageError(concat(place, ": there is no value"));
  const Ints sizes = sizes_to_fill(*input.declared, static_cast<std::int64_t>(words.size()), place);
  const std::size_t count = TensorAccess::without_data(ElementType::Bool, sizes).count();
  const auto word = [&](std::size_t index) -> const std::string& { return words[index % words.size()]; };
  const auto refuse = [&](std::size_t index) {
    return UsageError(concat(place, ": ", printable(word(index)), " is beyond the range of ", type));
  };
  if (type == ElementType::String) {
    return Tensor::of(sizes, words.size() == count ? words : std::vector(count, words[0]));
  }
  if (is_floating(type)) {
    std::vector<double> numbers;
    for (std::size_t i = 0; i < count; ++i) numbers.push_back(parse_element<double>(word(i), type, place));
    Tensor tensor = Tensor::from_doubles(type, sizes, numbers);
    for (std::size_t i = 0; i < count; ++i) {
      if (std::isfinite(numbers[i]) && !std::isfinite(tensor.double_at(i))) throw refuse(i);
    }
    return tensor;
  }
  if (!is_integer(type) && type != ElementType::Bool) {
    throw UsageError(concat(place, ": give an input of ", type, " as a .npy or .pb file"));
  }
  Ints numbers;
  for (std::size_t i = 0; i < count; ++i) numbers.push_back(parse_element<std::int64_t>(word(i), type, place));
  Tensor tensor = Tensor::from_integers(type, sizes, numbers);
  for (std::size_t i = 0; i < count; ++i) {
    if (tensor.integer_at(i) != numbers[i] || (numbers[i] < 0 && !is_signed(type))) throw refuse(i);
  }
  return tensor;
}

DIMGUARD_INLINE void apply_interface_flags(Model& model, const Arguments& arguments) {
  InterfaceChanges first;
  for (const auto& [name, text] : assignments(arguments, "--shape", "x=1,3,h,w")) {
    std::vector<AxisSize>& sizes = first.shapes[name];
    for (const std::string& word : list_items(text))
      sizes.push_back(parse_axis_size(word, "--shape " + printable(name)));
  }
  change_interface(model, first);

  InterfaceChanges rest{.constant_weights = arguments.has("--constant-weights"),
                        .names = assignments(arguments, "--rename", "old=new")};
  for (const auto& [name, text] : assignments(arguments, "--set", "sr=16000")) {
    rest.constants.emplace(name, parse_constant(input_named(model, name), text));
  }
  change_interface(model, rest);
}

}  // namespace dimguard::detail::cli
