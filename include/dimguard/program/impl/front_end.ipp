#pragma once

#include <algorithm>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/program/front_end.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {

DIMGUARD_INLINE detail::ModelReader detail::reader_for(FrontEnd front_end) {
  return [import = std::move(front_end)](const std::string& path, bool examples, const ShapeRules& rules) {
    Imported imported = import({path, examples, rules});
    const ProgramState& built = state_of(imported.program);
    ModelSource source{copy_model(built.model), std::move(imported.findings)};
    source.model.path = path;
    Cond checks(true);
    for (const Guard& check : built.guards) checks = checks && spelled_by_inputs(built, check.cond);
    if (!built.guards.empty()) source.model.metadata.emplace_back(guards_key, to_string(checks));

    const std::vector<ValueData*>& inputs = source.model.main->inputs;
    for (const InputHints& hints : imported.inputs) {
      const auto input = std::ranges::find(inputs, hints.name, &ValueData::name);
      for (const AxisHint& given : hints.axes) {
        const auto rank = input == inputs.end() ? 0 : std::ssize(*(*input)->declared->shape);
        if (given.axis < -rank || given.axis >= rank) {
          throw UsageError(concat("the front end made no input ", quote(hints.name), " with an axis ", given.axis));
        }
        source.axes.push_back({*input, static_cast<std::size_t>((given.axis + rank) % rank), given.dimension});
      }
    }
    return source;
  };
}

DIMGUARD_INLINE void set_front_end(const std::string& extension, FrontEnd front_end) {
  detail::model_readers().insert_or_assign(extension, detail::reader_for(std::move(front_end)));
}

}  // namespace dimguard
