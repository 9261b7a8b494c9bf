// A command as data. Only the parser knows CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dimguard/support/config.hpp"

namespace dimguard::detail::cli {

class Invocation;

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;
inline constexpr const char* exit_statuses = "0 done, 1 the model or a check failed, 2 wrong usage.";
inline constexpr const char* program_summary = "Exact shapes and safe rewrites for ONNX models with dynamic sizes.";

struct Option {
  /// "MODEL" for a positional argument, else "--dump" or "-o,--output". What follows the last comma is its key.
  std::string names;
  std::string value{};  ///< What the help calls its value, as in "DIR"; empty for a switch or a positional argument.
  std::string help{};
  bool required = false;
  bool repeated = false;
  std::vector<std::string> choices{};  ///< If there are any, the parser refuses other values.

  bool is_positional() const { return !names.starts_with('-'); }
  /// As in {"-o", "--output"}.
  DIMGUARD_INLINE std::vector<std::string> spellings() const;
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;  ///< A whole command line.
  std::vector<Option> options{};
  bool loads_models = true;  ///< Whether it takes --policy, --dim and the like. All take --json.
  /// Gives the exit status. A `UsageError` that escapes is status 2, any other exception 1.
  int (*run)(Invocation&) = nullptr;
};

/// What was typed, by the options' keys.
class Arguments {
 public:
  void set(const std::string& key, std::vector<std::string> values) { values_[key] = std::move(values); }

  bool has(std::string_view key) const { return values_.contains(key); }
  DIMGUARD_INLINE std::string text(std::string_view key, std::string_view fallback = {}) const;
  /// Every value of a repeated option.
  DIMGUARD_INLINE std::vector<std::string> all(std::string_view key) const;
  /// Likewise, split at commas.
  DIMGUARD_INLINE std::vector<std::string> list(std::string_view key) const;
  /// These throw `UsageError` unless the value is a number that is not negative, or one of `choices`.
  DIMGUARD_INLINE std::int64_t integer(std::string_view key, std::int64_t fallback) const;
  DIMGUARD_INLINE double real(std::string_view key, double fallback) const;
  /// The first choice if the option is absent.
  DIMGUARD_INLINE std::string choice(std::string_view key, const std::vector<std::string>& choices) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// A whole number that is not negative. The `UsageError` starts with `place`.
DIMGUARD_INLINE std::int64_t parse_count(std::string_view text, std::string_view place);

/// All that a command takes: its own options, then those that it shares with others.
DIMGUARD_INLINE std::vector<OptionGroup> option_groups(const Command& command);

/// The chosen command, or null if the words only asked for help or the version, which went to `out`. Throws
/// `UsageError`.
DIMGUARD_INLINE const Command* parse_words(const std::vector<std::string>& words, const std::vector<Command>& commands,
                                           Arguments& arguments, std::ostream& out);

}  // namespace dimguard::detail::cli

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/cli/impl/arguments.ipp"
#include "dimguard/cli/impl/parser.ipp"
#endif
