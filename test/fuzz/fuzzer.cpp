// libFuzzer's entry points. DIMGUARD_FUZZ_TARGET names the target; with DIMGUARD_FUZZ_SEEDS, the program only writes
// that target's seeds into the folder that it names. `run` builds and starts it.
#include <cstdio>
#include <cstdlib>

#include "fuzz/graph_mutator.hpp"
#include "fuzz/seeds.hpp"

namespace {

const fuzz::Target* chosen = nullptr;

std::string_view view(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("DIMGUARD_FUZZ_TARGET");
  for (const fuzz::Target& target : fuzz::targets) {
    if (name != nullptr && target.name == name) chosen = &target;
  }
  if (chosen == nullptr) {
    std::fputs("set DIMGUARD_FUZZ_TARGET to onnx, text, formula, npy, pipeline, pt2 or torch\n", stderr);
    std::exit(2);
  }
  const char* folder = std::getenv("DIMGUARD_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int count = 0;
  for (const std::string& seed : fuzz::seeds(chosen->format)) {
    dimguard::detail::write_file(dimguard::detail::concat(folder, "/seed-", count++), seed);
  }
  std::exit(0);
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  if (chosen->run == fuzz::pipeline && seed % 8 != 0) {
    const std::string mutated = fuzz::GraphMutator::mutate(view(data, size), seed);
    if (!mutated.empty() && mutated.size() <= most) return mutated.copy(reinterpret_cast<char*>(data), most);
  }
  if (chosen->run == fuzz::torch_graph && seed % 4 != 0) {
    std::mt19937_64 random(seed);
    return fuzz::with_changed_token(std::string(view(data, size)), random).copy(reinterpret_cast<char*>(data), most);
  }
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run(view(data, size));
  return 0;
}
