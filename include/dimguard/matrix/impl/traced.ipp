#pragma once

#include <algorithm>

#include "dimguard/matrix/traced.hpp"
#include "dimguard/trace/impl/term.hpp"

namespace dimguard::detail::matrix {

DIMGUARD_INLINE Handle Redeclarer::operator()(const Handle& tensor) {
  const std::shared_ptr<const Recipe>& recipe = term_of(tensor).recipe;
  if (!recipe || !recipe->input) return tensor;
  for (const auto& [old, made] : made_) {
    if (old->recipe == recipe) return made;
  }
  InputTerm input = *recipe->input;
  std::vector<InputAxis>& axes = input.declaration.axes;
  const std::vector<Inputs::Entry>& given = example_.entries();
  const std::size_t place = made_.size();
  if (place >= given.size() || !given[place].datum.is_tensor() || given[place].datum.tensor().rank() != axes.size()) {
    throw UsageError(
        concat("the example has no tensor of rank ", axes.size(), " for input ", quote(input.declaration.name)));
  }
  const Ints& sizes = input.example.emplace(given[place].datum.tensor().sizes());
  for (DimensionHint& hint : input.hints) {
    if (hint.hint) hint.hint = std::min(*hint.hint, most_);
  }
  if (most_ == Hint::Static) {
    input.hints.clear();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis] = axes[axis].size.value_or(sizes[axis]);
  }
  return made_.emplace_back(tensor, input_of(recipe->here, std::move(input))).second;
}

DIMGUARD_INLINE std::vector<Sample> TracedSourceBase::samples() const {
  std::vector<Sample> all;
  for (const std::vector<Data>* group : {&data_.examples, &data_.validation}) {
    for (const Data& inputs : *group) {
      Sample& sample = all.emplace_back(Sample{.inputs = inputs});
      try {
        sample.expected = data_.expected(inputs);
      } catch (const std::exception& error) {
        sample.failure = concat("the expected values can't be computed: ", error.what());
      } catch (...) {
        sample.failure = "the expected values can't be computed";
      }
    }
  }
  return all;
}

DIMGUARD_INLINE MatrixCase TracedSourceBase::adopt(TracedSourceBase* source, std::string name, CaseData data) {
  MatrixCase made{std::move(name), std::shared_ptr<const CaseSource>(source), data.tolerance};
  if (data.examples.empty()) throw UsageError(concat("case ", quote(made.name), " has no example"));
  if (!data.expected) throw UsageError(concat("case ", quote(made.name), " has no way to get expected values"));
  source->example_count = data.examples.size();
  source->data_ = std::move(data);
  return made;
}

}  // namespace dimguard::detail::matrix
