// Why the shapes are what they are: what the operators ask of the inputs, and where an open shape was lost.
#pragma once

#include "dimguard/infer/impl/inference.hpp"

namespace dimguard::detail {

/// The conditions on the input dimensions alone, simplified, in the order of their nodes. None follows from the others.
DIMGUARD_INLINE std::vector<Requirement> input_conditions(const Inference& inference);

/// Why a shape is no formula of the input dimensions.
enum class Loss : std::uint8_t {
  UndeclaredInput,  ///< an input has no declared type or rank
  NoRule,           ///< we don't know the operator
  DataDependent,    ///< a tensor's contents decide the size
  Gap,              ///< the operator's rule could not tell
};

/// "undeclared-input", "no-rule", "data-dependent" or "gap".
DIMGUARD_INLINE std::string to_string(Loss loss);

struct OpenValue {
  const ValueData* value;
  const NodeData* node;  ///< the first that lost it; null for an input of the main graph
  Loss loss;
};

/// The values of the main graph whose element type, rank or sizes are open, in order.
DIMGUARD_INLINE std::vector<OpenValue> open_values(const Model& model, const Inference& inference);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/explain.ipp"
#endif
