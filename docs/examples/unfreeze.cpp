// Gives a model that takes one sample its batch back, and checks the result sample by sample.
#include <dimguard/convert/unfreeze.hpp>
#include <dimguard/program/load.hpp>
#include <dimguard/verify/unfrozen.hpp>
#include <iostream>
namespace dg = dimguard;

int main() {
  const auto frozen = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Static>>(R"(
    <ir_version: 10, opset_import: ["": 18]>
    scores (float[1, 2, 3] x) => (y) <int64[2] flat = {1, 6}> {
      row = Reshape(x, flat)
      peak = ReduceMax(row)
      y = Sub(row, peak)
    })");

  const auto [batched, batching] = dg::unfreeze<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(frozen);
  const dg::CheckReport report = dg::verify_unfrozen(frozen, batched, batching);

  std::cout << batched.value("y").type() << '\n';  // float[batch, 6]
  return report.passed() ? 0 : 1;
}
