#pragma once

#include <algorithm>
#include <ostream>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "dimguard/cli/impl/command.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

inline std::vector<Option> loading_options() {
  return {
      {.names = "--policy",
       .value = "MODE",
       .help = "oblivious (the default) never stores example sizes; backed lets passes guard on them",
       .choices = {"oblivious", "backed"}},
      {.names = "--dim",
       .value = "NAME=WHAT",
       .help = "auto, dynamic, a size, a range MIN..MAX, or a formula such as past+seq; * names all the others",
       .repeated = true},
      {.names = "--default-hint",
       .value = "HINT",
       .help = "For the other dimensions: auto (the default), dynamic or static",
       .choices = {"auto", "dynamic", "static"}},
      {.names = "--example", .value = "NAME=SIZE", .help = "An example size", .repeated = true},
      {"--strict", "", "Fail if declared shapes conflict with inferred ones"},
      {"--trust-declared", "", "Believe the declared shapes of operators that have no rule"},
      {.names = "--shape", .value = "INPUT=1,3,h,w", .help = "An input's whole shape", .repeated = true},
      {.names = "--set", .value = "INPUT=VALUE", .help = "Make an input a constant", .repeated = true},
      {"--constant-weights", "", "Initializers that are also inputs are constants, and leave the inputs"},
      {.names = "--rename", .value = "OLD=NEW", .help = "Rename an input or output", .repeated = true},
  };
}

DIMGUARD_INLINE std::vector<OptionGroup> option_groups(const Command& command) {
  std::vector<OptionGroup> groups{{"Options", command.options}};
  groups.front().options.push_back({"--json", "", "Print the result as JSON"});
  if (command.loads_models) groups.push_back({"Sizes", loading_options()});
  return groups;
}

inline void add_option(CLI::App& app, const Option& option, const std::string& group) {
  const bool positional = option.is_positional();
  if (!positional && option.value.empty()) {
    app.add_flag(option.names, option.help)->group(group)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(option.names, CLI::callback_t(), option.help);
  added->type_name(option.value)->required(option.required)->group(group);
  if (option.repeated) added->take_all();
  if (option.repeated && positional) added->expected(1, -1)->allow_extra_args();
}

inline void add_command(CLI::App& app, const Command& command) {
  CLI::App& added = *app.add_subcommand(command.name, command.summary);
  added.group("Commands")->allow_extras()->footer("Example:\n  " + command.example);
  for (const OptionGroup& group : option_groups(command)) {
    for (const Option& option : group.options) add_option(added, option, group.title);
  }
}

inline void refuse_extra_words(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-')) throw UsageError(concat(app.get_name(), ": unexpected argument ", quote(word)));
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
    const std::string typed = word.substr(0, word.find('='));
    throw UsageError(concat(app.get_name(), ": there is no option ", quote(typed), suggestion(typed, known)));
  }
}

inline const Command* find_command(const std::string& word, const std::vector<Command>& commands) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == word) return &command;
    names.push_back(command.name);
  }
  if (word == "-h" || word == "--help" || word == "--version") return nullptr;
  if (word.starts_with('-')) throw UsageError("the command comes first: one of " + join(names));
  throw UsageError(concat("there is no command ", quote(word), suggestion(word, names)));
}

DIMGUARD_INLINE const Command* parse_words(const std::vector<std::string>& words, const std::vector<Command>& commands,
                                           Arguments& arguments, std::ostream& out) {
  if (words.empty()) throw UsageError("no command; 'dimguard --help' lists them");
  const Command* chosen = find_command(words.front(), commands);
  CLI::App app(program_summary, "dimguard");
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "(required)");
  app.set_version_flag("--version", "dimguard " DIMGUARD_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer(
      concat("'dimguard COMMAND --help' has each command's options and an example.\nExit status: ", exit_statuses));
  for (const Command& command : commands) {
    if (chosen == nullptr || chosen == &command) add_command(app, command);
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request, out, out);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    if (chosen == nullptr) throw UsageError(printable(error.what()));
    refuse_extra_words(*app.get_subcommand(chosen->name));
    throw UsageError(concat(chosen->name, ": ", printable(error.what()), "; for example: ", chosen->example));
  }
  if (chosen == nullptr) return nullptr;
  const CLI::App& parsed = *app.get_subcommand(chosen->name);
  refuse_extra_words(parsed);
  for (const CLI::Option* option : parsed.get_options()) {
    if (option->count() == 0) continue;
    const std::vector<std::string>& values = option->results();
    if (std::find(values.begin(), values.end(), "") != values.end()) {
      throw UsageError(concat(chosen->name, ": ", option->get_name(), " is empty"));
    }
    arguments.set(option->get_name(), values);
  }
  for (const OptionGroup& group : option_groups(*chosen)) {
    for (const Option& option : group.options) {
      if (!option.choices.empty()) arguments.choice(option.spellings().back(), option.choices);
    }
  }
  return chosen;
}

}  // namespace dimguard::detail::cli
