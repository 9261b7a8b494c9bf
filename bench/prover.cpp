// prover [CLAIMS], from the project's root: the time to read, assume and decide all the claims of a file.
#include <benchmark/benchmark.h>

#include <iostream>

#include "../test/symbolic/claims.hpp"

namespace {

using dimguard::detail::Effort;

void decide_all(benchmark::State& state, const std::vector<claims::Claim>& all, Effort effort) {
  for ([[maybe_unused]] auto round : state) {
    double right = 0;
    double wrong = 0;
    for (const claims::Claim& claim : all) {
      if (claims::decide(claim, effort) == dimguard::Truth::True) ++(claim.label == "false" ? wrong : right);
    }
    state.counters["true_proven"] = right;
    state.counters["false_proven"] = wrong;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::vector<claims::Claim> all = claims::read(argc > 1 ? argv[1] : "test/symbolic/claims.txt");
  benchmark::RegisterBenchmark("quick", decide_all, all, Effort::Quick)->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("thorough", decide_all, all, Effort::Thorough)->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
