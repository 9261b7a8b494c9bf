#pragma once

#include <algorithm>

#include "dimguard/cli/impl/pass_choice.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::cli {

DIMGUARD_INLINE std::vector<AnyPass> known_passes(const Invocation& invocation) {
  const passes::Target target =
      invocation.arguments.text("--target") == "onnxruntime" ? passes::Target::OnnxRuntime : passes::Target::Standard;
  std::vector<AnyPass> known{make_any_pass(passes::Optimize{target})};
  const auto add_listed = [&](const auto& pass, passes::Use use) {
    if (use != passes::Use::UnlistedStep) known.push_back(make_any_pass(pass));
  };
  passes::for_each_builtin(add_listed, target);
  for (const AnyPass& own : invocation.own_passes) {
    if (std::any_of(known.begin(), known.end(), [&](const AnyPass& pass) { return pass.name == own.name; })) {
      throw UsageError(concat("two passes are called ", quote(own.name), "; give yours a 'name' of its own"));
    }
    known.push_back(own);
  }
  return known;
}

DIMGUARD_INLINE std::vector<Option> pass_options() {
  return {{.names = "--passes", .value = "A,B", .help = "Run these, in order; see 'dimguard passes'", .repeated = true},
          {.names = "--skip", .value = "A,B", .help = "Leave these passes out", .repeated = true},
          {.names = "--target",
           .value = "NAME",
           .help = "With onnxruntime, fusions may use its com.microsoft operators",
           .choices = {"standard", "onnxruntime"}}};
}

inline const AnyPass& pass_named(const std::vector<AnyPass>& known, const std::string& name) {
  std::vector<std::string> names;
  for (const AnyPass& pass : known) {
    if (pass.name == name) return pass;
    names.push_back(pass.name);
  }
  throw UsageError(concat("there is no pass ", quote(name), suggestion(name, names)));
}

DIMGUARD_INLINE PassChoice::PassChoice(const Invocation& invocation)
    : skipped_(invocation.arguments.list("--skip")), is_default_(!invocation.arguments.has("--passes")) {
  const std::vector<AnyPass> known = known_passes(invocation);
  for (const std::string& name : invocation.arguments.list("--passes")) passes_.push_back(pass_named(known, name));
  if (is_default_) {
    passes_.push_back(known.front());
    passes_.insert(passes_.end(), invocation.own_passes.begin(), invocation.own_passes.end());
  }
  for (const std::string& name : skipped_) {
    const AnyPass& skipped = pass_named(known, name);
    if (&skipped == &known.front()) is_default_ = false;
    std::erase_if(passes_, [&](const AnyPass& pass) { return pass.name == skipped.name; });
  }
}

DIMGUARD_INLINE PipelineReport PassChoice::run(const AnyProgram& program, PipelineOptions options) const {
  for (const AnyPass& pass : passes_) {
    const char* sentence = state_of(program).refusal_by_dimension(pass.needs);
    if (sentence == nullptr) continue;
    throw UsageError(concat(sentence, " (pass ", quote(pass.name), " under ", policy_name(program), ')'));
  }
  options.skip = skipped_;
  PassRunner runner(program, options);
  std::size_t edits_after_first = 0;
  for (const AnyPass& pass : passes_) {
    pass.run(runner);
    if (&pass == &passes_.front()) edits_after_first = runner.edits();
  }
  if (is_default_ && runner.edits() != edits_after_first) passes_.front().run(runner);
  return runner.take_report();
}

}  // namespace dimguard::detail::cli
