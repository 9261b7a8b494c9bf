// One small traced function for each operation. What each should give is in test/peer/check_traced_operations.py.
#pragma once

#include "dimguard/trace/all.hpp"

namespace dg = dimguard;

using N = dg::Dynamic<"n">;
using M = dg::Dynamic<"m">;
using PositiveN = dg::Dynamic<"n", 1>;
using PositiveM = dg::Dynamic<"m", 1>;
template <std::int64_t Size>
using S = dg::Static<Size>;
using dg::fixed;
template <class Axis>
using Exact = dg::Formula<"{0}", Axis>;

/// Saves the program in each form: at each opset, decomposed, and optimized.
void write_case(const std::string& name, const dg::AnyProgram& program);

/// The inputs have formulas, which the function's signature may leave out. The build checks each type on the way.
template <class Function, class... Inputs>
void add_case(const std::string& name, Function function, Inputs... inputs) {
  write_case(name, dg::trace<dg::PerDimension<dg::Oblivious>>(function, inputs...));
}

template <class... Axes>
auto floats(const char* name) {
  return dg::input<float, Axes...>(name);
}

template <class... Axes>
auto integers(const char* name) {
  return dg::input<std::int64_t, Axes...>(name);
}

void add_arithmetic_cases();
void add_arrangement_cases();
void add_control_flow_cases();
void add_layer_cases();
