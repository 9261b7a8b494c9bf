// The man page, from the options that the parser is given.
#pragma once

#include <algorithm>

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {
namespace man_page {

/// Text in which nothing is a request or an escape, and from which an option can be pasted.
inline std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) out += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return out;
}

inline std::string usage_of(const Option& option, std::string_view names) {
  if (option.is_positional()) return concat("\\fI", roff(names), "\\fR", option.repeated ? "..." : "");
  return concat("\\fB", roff(names), "\\fR", option.value.empty() ? "" : concat(" \\fI", roff(option.value), "\\fR"));
}

inline std::string entries(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text += concat(".TP\n", usage_of(option, join(option.spellings())), '\n', roff(option.help),
                   option.repeated && !option.is_positional() ? ". May be repeated.\n" : ".\n");
  }
  return text;
}

inline std::string page(const std::vector<Command>& commands) {
  std::string synopsis;
  std::string sections;
  std::vector<OptionGroup> shared;  // each is listed once, after the commands
  for (const Command& command : commands) {
    synopsis += concat(".B dimguard ", roff(command.name), '\n');
    for (const Option& option : command.options) {
      if (option.required) synopsis += usage_of(option, option.spellings().front()) + '\n';
    }
    synopsis += "[\\fIOPTIONS\\fR]\n.br\n";
    const std::vector<OptionGroup> groups = option_groups(command);
    sections += concat(".SS ", roff(command.name), '\n', roff(command.summary), ":\n.IP\n.EX\n", roff(command.example),
                       "\n.EE\n", entries(groups.front().options));
    for (auto group = groups.begin() + 1; group != groups.end(); ++group) {
      sections += concat(".PP\nIt also takes the options under \\fB", roff(group->title), "\\fR.\n");
      const auto is_same = [&](const OptionGroup& other) { return other.title == group->title; };
      if (std::none_of(shared.begin(), shared.end(), is_same)) shared.push_back(*group);
    }
  }
  sections += ".SH SHARED OPTIONS\n";
  for (const OptionGroup& group : shared) sections += concat(".SS ", roff(group.title), '\n', entries(group.options));
  return concat(".TH DIMGUARD 1 \"\" \"dimguard " DIMGUARD_VERSION "\"\n.nh\n.ad l\n.SH NAME\ndimguard \\- ",
                program_summary, "\n.SH SYNOPSIS\n", synopsis, R"(.B dimguard \-\-help
|
.B \-\-version
.SH DESCRIPTION
Results go to standard output, and findings and errors to standard error.
A model whose name ends in .onnxtxt is read or written as text.
An output file appears whole or not at all.
.SH COMMANDS
)",
                sections, ".SH EXIT STATUS\n", exit_statuses, '\n');
}

}  // namespace man_page

DIMGUARD_INLINE Command man_page_command() {
  return {.name = "man-page",
          .summary = "Print the man page, as roff",
          .example = "dimguard man-page",
          .loads_models = false,
          .run = [](Invocation& invocation) {
            print_text(invocation, man_page::page(all_commands()));
            return exit_done;
          }};
}

}  // namespace dimguard::detail::cli
