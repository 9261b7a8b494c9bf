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

/// Saves the program in each form: at each opset, decomposed, and optimized.
void write_case(const std::string& name, const dg::AnyProgram& program);

/// Throws unless inference proves what a result's type says of its axes.
struct TypeCheck {
  template <class T, class... Axes>
  void operator()(const std::string& /*path*/, const dg::Traced<T, Axes...>& result) const {
    using namespace dg::detail;
    with_claims(Here::current(), handle_of(result), dg::element_type_of<T>, {claim_of<Axes>()...});
  }
  void operator()(const std::string& /*path*/, const auto& /*no tensor*/) const {}
};

template <class Function, class... Inputs>
void add_case(const std::string& name, Function function, Inputs... inputs) {
  const auto with_true_types = [&](const Inputs&... arguments) {
    auto results = function(arguments...);
    TypeCheck check;
    dg::detail::for_each_leaf(results, name, check);
    return results;
  };
  write_case(name, dg::trace<dg::Oblivious>(with_true_types, inputs...));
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
