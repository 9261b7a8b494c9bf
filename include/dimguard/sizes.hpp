// The size core, for an IR of your own: formulas, the prover, policies, guards and pipelines. It has no graph and no
// ONNX, needs Boost alone, and works without exceptions and RTTI.
#pragma once

#include "dimguard/policy.hpp"
#include "dimguard/sizes/context.hpp"
#include "dimguard/sizes/formula_types.hpp"
#include "dimguard/sizes/pipeline.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/shape.hpp"
#include "dimguard/symbolic/to_c.hpp"
