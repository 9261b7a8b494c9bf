#pragma once

#include <algorithm>
#include <utility>

#include "dimguard/cli/impl/interface_flags.hpp"
#include "dimguard/cli/impl/invocation.hpp"
#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/torch/front_end.hpp"

namespace dimguard::detail::cli {

inline std::optional<Hint> hint_named(std::string_view word) {
  if (word == "static" || word == "STATIC") return Hint::Static;
  if (word == "auto" || word == "AUTO") return Hint::Auto;
  if (word == "dynamic" || word == "DYNAMIC") return Hint::Dynamic;
  return std::nullopt;
}

inline void read_dim_flag(DimensionHint& hint, const std::string& what, const std::string& place) {
  if (const std::optional<Hint> named = hint_named(what)) {
    hint.hint = named;
  } else if (const std::size_t dots = what.find(".."); dots != std::string::npos) {
    if (dots > 0) hint.min = parse_count(what.substr(0, dots), place);
    if (dots + 2 < what.size()) hint.max = parse_count(what.substr(dots + 2), place);
  } else if (what.find_first_not_of("0123456789", what.starts_with('-') ? 1 : 0) == std::string::npos) {
    hint.size = parse_count(what, place);
  } else {
    hint.formula = what;
  }
}

/// Several flags about one name add up: `--dim seq=dynamic --dim seq=1..512 --example seq=7`.
inline std::vector<DimensionHint> dimension_flags(const Arguments& arguments) {
  std::vector<DimensionHint> hints;
  for (const std::string_view flag : {"--dim", "--example"}) {
    for (const std::string& given : arguments.all(flag)) {
      const std::string place = concat(flag, ' ', printable(given));
      const std::size_t equals = given.find('=');
      if (equals == 0 || equals == std::string::npos || equals + 1 == given.size()) {
        throw UsageError(concat(place, ": expected NAME=VALUE, as in ", flag, " batch=1"));
      }
      const std::string name = given.substr(0, equals);
      const auto named = [&](std::string_view wanted) {
        return std::find_if(hints.begin(), hints.end(), [&](const auto& each) { return each.name == wanted; });
      };
      if (named(name) == hints.end()) {
        // An example alone does not take a dimension out of `--dim '*=...'`.
        DimensionHint first = flag == "--example" && named("*") != hints.end() ? *named("*") : DimensionHint{};
        first.name = name;
        hints.push_back(std::move(first));
      }
      DimensionHint& hint = *named(name);
      if (flag == "--dim") {
        read_dim_flag(hint, given.substr(equals + 1), place);
      } else {
        hint.example = parse_count(given.substr(equals + 1), place);
      }
    }
  }
  return hints;
}

DIMGUARD_INLINE LoadFlags load_flags(const Arguments& arguments) {
  return {.backed = arguments.text("--policy") == "backed",
          .options = {.dimensions = dimension_flags(arguments),
                      .default_hint = hint_named(arguments.text("--default-hint", "auto")),
                      .strict = arguments.has("--strict"),
                      .trust_declared = arguments.has("--trust-declared")},
          .changes = arguments};
}

DIMGUARD_INLINE std::vector<NamedSize> example_sizes(const Arguments& arguments) {
  std::vector<NamedSize> sizes;
  for (const DimensionHint& hint : dimension_flags(arguments)) {
    if (hint.example) sizes.push_back({hint.name, *hint.example});
  }
  return sizes;
}

/// The strongest hint among the dimensions that no flag names.
inline Hint strongest_unstated(const GraphData& graph, const ProgramOptions& options) {
  const Hint fallback = options.default_hint.value_or(Hint::Auto);
  Hint strongest = Hint::Static;
  for (const ValueData* input : graph.inputs) {
    if (!input->declared || input->declared->kind != DeclaredType::Kind::Tensor || !input->declared->shape) {
      return std::max(fallback, Hint::Auto);
    }
    for (std::size_t axis = 0; axis < input->declared->shape->size(); ++axis) {
      const DeclaredDim& dim = (*input->declared->shape)[axis];
      if (dim.value && *dim.value >= 0) continue;
      const std::string name = is_no_name(dim.name) ? default_axis_name(input->name, axis) : dim.name;
      const auto names_it = [&](const DimensionHint& hint) {
        return hint.name == name || hint.name == dim.name || hint.name == "*";
      };
      if (std::none_of(options.dimensions.begin(), options.dimensions.end(), names_it)) strongest = fallback;
    }
  }
  return strongest;
}

/// A dimension with a formula and no hint of its own is as strong as the strongest of the others.
inline Hint settle_policy_hint(const GraphData& graph, ProgramOptions& options) {
  Hint strongest = strongest_unstated(graph, options);
  for (const DimensionHint& stated : options.dimensions) {
    const bool free = !stated.size && stated.formula.empty();
    const Hint unstated = free ? options.default_hint.value_or(Hint::Auto) : Hint::Static;
    strongest = std::max(strongest, stated.hint.value_or(unstated));
  }
  for (DimensionHint& stated : options.dimensions) {
    if (stated.formula.empty() || stated.hint) continue;
    stated.hint = std::min(strongest, std::max(options.default_hint.value_or(Hint::Auto), Hint::Auto));
  }
  return strongest;
}

inline void refuse_conflicts(const std::string& path, const AnyProgram& program) {
  std::vector<Finding> conflicts;
  for (const Finding& finding : program.findings()) {
    if (finding.rule == "shape-conflict") conflicts.emplace_back(finding).level = Level::Error;
  }
  if (conflicts.empty()) return;
  const std::string count =
      conflicts.size() == 1 ? "a declared type conflicts" : concat(conflicts.size(), " declared types conflict");
  throw ConflictError(concat(printable(path), ": ", count, " with what the operators give"), std::move(conflicts));
}

/// A lone word after `--dim NAME=` that names no dimension is a mistyped hint as often as a mistyped dimension.
inline void refuse_unknown_words(const GraphData& graph, const std::vector<DimensionHint>& hints) {
  for (const DimensionHint& hint : hints) {
    const std::string& word = hint.formula;
    if (word.empty() || !std::all_of(word.begin(), word.end(), [](char c) { return c >= 'a' && c <= 'z'; })) continue;
    std::vector<std::string> known{"auto", "dynamic", "static"};
    for (const DimensionHint& other : hints) known.push_back(other.name);
    for (const ValueData* input : graph.inputs) {
      if (!input->declared || !input->declared->shape) continue;
      for (const DeclaredDim& dim : *input->declared->shape) {
        if (!dim.name.empty()) known.push_back(dim.name);
      }
    }
    if (std::find(known.begin(), known.end(), word) != known.end()) continue;
    throw UsageError(concat("--dim ", printable(hint.name), ": ", quote(word), " is neither a hint nor a dimension",
                            suggestion(word, known)));
  }
}

DIMGUARD_INLINE std::unique_ptr<LoadedProgram> load_under(const std::string& path, LoadFlags flags) {
  ModelSource source = read_source(path, flags.backed, flags.options.rules);
  Model& model = source.model;
  apply_interface_flags(model, flags.changes);
  refuse_unknown_words(*model.main, flags.options.dimensions);
  const PolicyValue policy{flags.backed, settle_policy_hint(*model.main, flags.options)};
  const bool strict = std::exchange(flags.options.strict, false);
  auto program = std::make_unique<LoadedProgram>(open_source(std::move(source), policy, std::move(flags.options)));
  if (strict) refuse_conflicts(path, *program);
  return program;
}

DIMGUARD_INLINE std::string policy_name(const AnyProgram& program) {
  const PolicyValue policy = state_of(program).policy;
  return concat("Policy<", policy.backed ? "Backed" : "Oblivious", ", ", policy.hint, '>');
}

DIMGUARD_INLINE const AnyProgram& Invocation::load(const std::string& path) {
  return *programs_.emplace_back(load_under(path, load_flags(arguments)));
}

}  // namespace dimguard::detail::cli
