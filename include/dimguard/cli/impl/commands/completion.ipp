// Completion scripts for bash and zsh, from the options that the parser is given.
#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {
namespace completion {

/// What may be typed for an option's value: one of `words`, or a path.
struct Candidates {
  enum Kind : std::uint8_t { Unknown, Words, WordList, Files, Folders };
  Kind kind = Unknown;
  std::string words{};
};

inline Candidates candidates_of(const Option& option, const std::string& passes) {
  if (!option.choices.empty()) return {Candidates::Words, join(option.choices, " ")};
  if (option.names == "--passes" || option.names == "--skip") return {Candidates::WordList, passes};
  if (option.value == "DIR") return {Candidates::Folders};
  const bool is_path = option.is_positional() || option.value == "OUT" || option.value.starts_with("FILE");
  return {is_path ? Candidates::Files : Candidates::Unknown};
}

/// With a backslash before each of the `special` characters.
inline std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) out += concat(special.find(c) == std::string_view::npos ? "" : "\\", c);
  return out;
}

/// As one word of a shell.
inline std::string quoted_word(std::string_view text) {
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? "'\\''" : std::string(1, c);
  return out + '\'';
}

inline std::string bash_action(const Candidates& candidates) {
  constexpr const char* kinds[] = {"unknown", "words", "list", "files", "folders"};
  return concat("kind=", kinds[candidates.kind], " words=", quoted_word(candidates.words));
}

inline std::string bash_script(const std::vector<Command>& commands, const std::string& passes) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + ' ';
    std::string flags = "--help";
    std::string values;
    Candidates positional;
    for (const OptionGroup& group : option_groups(command)) {
      for (const Option& option : group.options) {
        if (option.is_positional()) {
          positional = candidates_of(option, passes);
          continue;
        }
        flags += ' ' + join(option.spellings(), " ");
        if (option.value.empty()) continue;
        values += concat("        ", join(option.spellings(), "|"), ") ", bash_action(candidates_of(option, passes)),
                         " ;;\n");
      }
    }
    cases += concat("    ", command.name, ")\n      case $previous in\n", values, "        *) ",
                    bash_action(positional), " flags=", quoted_word(flags), " ;;\n      esac ;;\n");
  }
  return concat(R"(# Completion for dimguard, written by `dimguard completion bash`.
_dimguard() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} kind=unknown words= flags= listed=
  # Bash makes three words of --flag=value.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)); then
    kind=words words=')",
                names, R"(' flags='--help --version'
  else case ${COMP_WORDS[1]} in
)",
                cases, R"(  esac; fi
  if [[ $word == -* && $flags ]]; then kind=words words=$flags; fi
  if [[ $kind == list && $word == *,* ]]; then listed=${word%,*}, word=${word##*,}; fi
  COMPREPLY=()
  case $kind in
    words | list) COMPREPLY=($(compgen -P "$listed" -W "$words" -- "$word")) ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _dimguard dimguard
)");
}

inline std::string zsh_action(const Candidates& candidates) {
  const std::string actions[] = {" ", concat('(', candidates.words, ')'),
                                 concat("_sequence compadd - ", candidates.words), "_files", "_files -/"};
  return actions[candidates.kind];
}

/// The option as `_arguments` takes it, a line for each spelling.
inline std::string zsh_option(const Option& option, const std::string& passes) {
  const auto line = [](const std::string& text) { return concat(" \\\n        ", quoted_word(text)); };
  const char* const repeat = option.repeated ? "*" : "";
  const std::string action = zsh_action(candidates_of(option, passes));
  if (option.is_positional()) return line(concat(repeat, ':', escaped(option.help, ":\\"), ':', action));
  std::string lines;
  for (const std::string& name : option.spellings()) {
    const std::string others = option.repeated ? "" : concat('(', join(option.spellings(), " "), ')');
    const char* const joint = option.value.empty() ? "" : name.starts_with("--") ? "=" : "+";
    const std::string value = option.value.empty() ? "" : concat(':', escaped(option.value, ":\\"), ':', action);
    lines += line(concat(others, repeat, name, joint, '[', escaped(option.help, "[]:\\"), ']', value));
  }
  return lines;
}

inline std::string zsh_script(const std::vector<Command>& commands, const std::string& passes) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += concat("\n    ", quoted_word(concat(command.name, ':', command.summary)));
    cases += concat("    ", command.name, ")\n      _arguments '--help[Print the options and an example]'");
    for (const OptionGroup& group : option_groups(command)) {
      for (const Option& option : group.options) cases += zsh_option(option, passes);
    }
    cases += " ;;\n";
  }
  return concat(R"(#compdef dimguard
# Completion for dimguard, written by `dimguard completion zsh`.
_dimguard() {
  local -a subcommands=()",
                names, R"(
  )
  if ((CURRENT == 2)); then
    if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command subcommands; fi
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)",
                cases, R"(  esac
}
# It is either found on $fpath, or sourced.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _dimguard "$@"; else compdef _dimguard dimguard; fi
)");
}

}  // namespace completion

inline int run_completion_command(Invocation& invocation) {
  const bool is_bash = invocation.arguments.text("SHELL") == "bash";
  std::vector<std::string> passes;
  for (const AnyPass& pass : known_passes(invocation)) passes.push_back(pass.name);
  print_text(invocation,
             (is_bash ? completion::bash_script : completion::zsh_script)(all_commands(), join(passes, " ")));
  return exit_done;
}

DIMGUARD_INLINE Command completion_command() {
  return {.name = "completion",
          .summary = "Print the script with which a shell completes these commands",
          .example = "dimguard completion bash",
          .options = {{.names = "SHELL", .help = "bash or zsh", .required = true, .choices = {"bash", "zsh"}}},
          .loads_models = false,
          .run = run_completion_command};
}

}  // namespace dimguard::detail::cli
