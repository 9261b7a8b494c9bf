#pragma once

#include "dimguard/backend/backend.hpp"
#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/program/save.hpp"

namespace dimguard {

DIMGUARD_INLINE std::string ModelView::bytes() const {
  return program_ != nullptr ? to_bytes(*program_) : detail::encode_model(*model_);
}

DIMGUARD_INLINE std::function<Data(const Data&)> Evaluator::prepare(const ModelView& model) const {
  return [graph = detail::PreparedGraph(*detail::data_of(model.graph()), options)](const Data& in) {
    return graph.run(in);
  };
}

DIMGUARD_INLINE Runner AnyBackend::prepare(const ModelView& model) const {
  const detail::GraphData* graph = model.model_->main;
  const detail::ProgramState* state = model.program_ == nullptr ? nullptr : &detail::state_of(*model.program_);
  return [graph, state, execute = prepare_(model)](const Inputs& inputs) {
    const Data arranged = detail::arrange_inputs(*graph, inputs);
    if (state != nullptr) detail::check_inputs(*state, arranged);
    return execute(arranged);
  };
}

}  // namespace dimguard
