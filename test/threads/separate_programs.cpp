// Separate programs on separate threads, from the headers alone. `.ci/run threads` runs this under ThreadSanitizer.
#include <cstdio>
#include <future>

#include "dimguard/passes/all.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/save.hpp"

namespace dg = dimguard;

int main() try {
  using Policy = dg::Policy<dg::Oblivious, dg::Hint::Auto>;
  const auto load = [] { return dg::load<Policy>("test/fixtures/llama.onnx"); };
  const auto optimized = [](dg::Program<Policy> program) {
    dg::Pipeline{dg::passes::Optimize{}}.run(program);
    return dg::to_bytes(program);
  };
  std::vector<std::future<std::string>> results;
  // First loads race to build the rules and kernels, and clones share their weights.
  for (int i = 0; i < 2; ++i) results.push_back(std::async(std::launch::async, [&] { return optimized(load()); }));
  const auto original = load();
  for (int i = 0; i < 2; ++i) results.push_back(std::async(std::launch::async, optimized, dg::clone(original)));
  const std::string expected = optimized(load());
  for (std::future<std::string>& result : results) {
    if (result.get() != expected) return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
