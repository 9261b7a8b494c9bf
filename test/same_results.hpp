// Comparing two programs by running them.
#pragma once

#include <cmath>

#include "dimguard/program/run.hpp"
#include "programs.hpp"

namespace programs {

/// Runs the program with `n` for each symbolic size, on inputs that depend only on their shapes.
inline dg::Data outputs_at(const dg::AnyProgram& program, std::int64_t n) {
  std::vector<dg::Tensor> inputs;
  double angle = 0;
  for (const dg::Value input : program.graph().inputs()) {
    dg::Ints sizes;
    for (const dg::Dim size : input.shape()) sizes.push_back(dg::constant(size) ? dg::constant(size).value() : n);
    std::vector<double> elements(dg::Tensor(input.element_type(), sizes).count());
    for (double& element : elements) element = 2 * std::sin(angle += 1.3);
    inputs.push_back(dg::Tensor::from_doubles(input.element_type(), sizes, elements));
  }
  return dg::run(program, inputs);
}

inline void check_same_results(const dg::AnyProgram& original, const dg::AnyProgram& changed) {
  for (const std::int64_t n : {0, 1, 3}) {
    const dg::Data wanted = outputs_at(original, n);
    const dg::Data got = outputs_at(changed, n);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      REQUIRE(got[i].tensor().sizes() == wanted[i].tensor().sizes());
      for (std::size_t at = 0; at < wanted[i].tensor().count(); ++at) {
        REQUIRE(got[i].tensor().double_at(at) == doctest::Approx(wanted[i].tensor().double_at(at)).epsilon(1e-4));
      }
    }
  }
}

}  // namespace programs
