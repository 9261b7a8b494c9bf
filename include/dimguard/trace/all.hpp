// The typed front end, with all its operations.
#pragma once

// First, since a compiler prints the chain of includes that led to an error.
#include "dimguard/trace/impl/axis_lists.hpp"
// The operations.
#include "dimguard/trace/axes.hpp"
#include "dimguard/trace/builder.hpp"
#include "dimguard/trace/control_flow.hpp"
#include "dimguard/trace/creation.hpp"
#include "dimguard/trace/einsum.hpp"
#include "dimguard/trace/elementwise.hpp"
#include "dimguard/trace/indexing.hpp"
#include "dimguard/trace/joining.hpp"
#include "dimguard/trace/layers.hpp"
#include "dimguard/trace/layout.hpp"
#include "dimguard/trace/recurrent.hpp"
#include "dimguard/trace/reductions.hpp"
#include "dimguard/trace/spatial.hpp"
#include "dimguard/trace/tracer.hpp"
