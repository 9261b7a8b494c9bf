#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "dimguard/ir/impl/schema.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail {
namespace schemas {

inline constexpr Signature of_any[] = {{0, "v", 0, 0, -1, ""}};
#define DIMGUARD_SIGNATURES(name, traits, types, ...) inline constexpr Signature of_##name[] = {__VA_ARGS__};
DIMGUARD_OPERATORS(DIMGUARD_SIGNATURES)
#undef DIMGUARD_SIGNATURES

struct Versions {
  const char* later_types = "";
  std::span<const Signature> signatures{};
};

/// Indexed by `Op`.
inline constexpr Versions all[] = {{"", of_any},
#define DIMGUARD_VERSIONS(name, traits, types, ...) {types, of_##name},
                                   DIMGUARD_OPERATORS(DIMGUARD_VERSIONS)
#undef DIMGUARD_VERSIONS
};

/// Removes and gives what comes before the first `separator`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

inline bool names_type(std::string_view name, const Type& type) {
  const ElementType element = type.element;
  if (name == "optional") return type.optional;
  if (name == "seq") return type.kind == Type::Kind::Sequence;
  if (name == "tensor") return type.is_tensor() && !type.optional;
  if (name == "float8") return element >= ElementType::Float8E4M3FN && element <= ElementType::Float8E5M2FNUZ;
  if (name == "4bit" || name == "2bit") return is_integer(element) && bit_width(element) == (name == "4bit" ? 4U : 2U);
  return element == find_element_type(name);
}

}  // namespace schemas

DIMGUARD_INLINE const Signature& signature_of(Op op, int opset) {
  std::span<const Signature> rest = schemas::all[op].signatures;
  while (rest.size() > 1 && rest[1].since <= opset) rest = rest.subspan(1);
  return rest.front();
}

DIMGUARD_INLINE std::vector<AttributeRule> attributes_of(const Signature& signature) {
  constexpr std::string_view kind_letters = "-fistgFISTGzZyY";  // by `Attribute::Kind`
  std::vector<AttributeRule> rules;
  for (std::string_view rest = signature.attributes; !rest.empty();) {
    const std::string_view word = schemas::take_until(rest, ' ');
    const std::size_t mark = word.size() - 2;
    rules.push_back(
        {word.substr(0, mark), static_cast<Attribute::Kind>(kind_letters.find(word.back())), word[mark] == '!'});
  }
  return rules;
}

DIMGUARD_INLINE bool has_attribute(Op op, int opset, std::string_view name) {
  for (std::string_view rest = signature_of(op, opset).attributes; !rest.empty();) {
    const std::string_view word = schemas::take_until(rest, ' ');
    if (word.substr(0, word.size() - 2) == name) return true;
  }
  return false;
}

DIMGUARD_INLINE std::string signature_mismatch(Op op, int opset, std::size_t inputs, std::size_t outputs,
                                               const Attributes& attributes) {
  const Signature& signature = signature_of(op, opset);
  const auto exceeds = [](std::size_t count, int most) { return most >= 0 && std::cmp_greater(count, most); };
  if (std::cmp_less(inputs, signature.min_inputs) || exceeds(inputs, signature.max_inputs()) || outputs == 0 ||
      exceeds(outputs, signature.max_outputs)) {
    return concat(inputs, " inputs and ", outputs, " outputs");
  }
  for (const Attribute& attribute : attributes) {
    if (op == op::Other || attribute.name.starts_with("__") || has_attribute(op, opset, attribute.name)) continue;
    return concat("the attribute ", quote(attribute.name), " at opset ", opset);
  }
  return {};
}

DIMGUARD_INLINE int first_opset_taking(Op op, std::string_view place, const Type& type) {
  int first = 0;
  for (std::string_view rest = schemas::all[op].later_types; !rest.empty();) {
    std::string_view names = schemas::take_until(rest, ' ');
    const std::string_view head = schemas::take_until(names, ':');
    if (head.size() > 2 && head.substr(3) != place) continue;
    while (!names.empty()) {
      if (schemas::names_type(schemas::take_until(names, ','), type)) first = ((head[0] - '0') * 10) + (head[1] - '0');
    }
  }
  return first;
}

}  // namespace dimguard::detail
