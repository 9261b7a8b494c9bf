#pragma once

#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

inline std::vector<std::string> need_names(NeedsValue needs) {
  std::vector<std::string> names;
  for (const NeedInfo& need : needs) {
    names.emplace_back(need.name);
    if (!need.dimensions.empty()) names.back() += concat('<', join(need.dimensions), '>');
  }
  return names;
}

inline int run_passes_command(Invocation& invocation) {
  std::vector<Row> rows{{"pass", "needs", "what it does"}};
  Json list = Json::array();
  for (const AnyPass& pass : known_passes(invocation)) {
    const std::vector<std::string> needs = need_names(pass.needs);
    rows.push_back({pass.name, needs.empty() ? "nothing" : join(needs), pass.summary});
    list.push_back({{"name", pass.name}, {"needs", needs}, {"summary", pass.summary}});
  }
  if (invocation.json()) {
    print_json(invocation.out, {{"passes", list}});
  } else {
    print_table(invocation.out, rows, "lll");
  }
  return exit_done;
}

DIMGUARD_INLINE Command passes_command() {
  return {.name = "passes",
          .summary = "List each pass, its needs and what it does",
          .example = "dimguard passes",
          .loads_models = false,
          .run = run_passes_command};
}

}  // namespace dimguard::detail::cli
