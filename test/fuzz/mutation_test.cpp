// A short, seeded run of the fuzzers' targets, which needs no libFuzzer.
#include <doctest/doctest.h>

#include <ostream>

#include "fuzz/graph_mutator.hpp"
#include "fuzz/seeds.hpp"

namespace {

/// Overwrites, nudges, drops or repeats a few bytes.
std::string with_changed_bytes(std::string bytes, std::mt19937_64& random) {
  const std::size_t at = random() % bytes.size();
  const std::size_t from = random() % bytes.size();
  const std::size_t length = 1 + random() % 8;
  switch (random() % 5) {
    case 0:
      return bytes.erase(at, length);
    case 1:
      return bytes.insert(at, bytes.substr(from, length));
    case 2:
      return bytes.replace(at, 1, 1, static_cast<char>(random()));
    case 3:
      return bytes.replace(at, 1, 1, bytes[from]);
    default:
      return bytes.replace(at, 1, 1, static_cast<char>(bytes[at] ^ 1));
  }
}

}  // namespace

TEST_CASE("mutated inputs are accepted, or refused with our own errors") {
  for (const fuzz::Target& target : fuzz::targets) {
    CAPTURE(target.name);
    const std::uint64_t rounds = target.format >= fuzz::Format::Archive ? 200 : 600;
    const std::vector<std::string> seeds = fuzz::seeds(target.format);
    for (const std::string& seed : seeds) CHECK(target.run(seed));
    std::uint64_t accepted = 0;
    for (std::uint64_t round = 0; round < rounds; ++round) {
      CAPTURE(round);
      std::mt19937_64 random(round);
      const std::string& seed = seeds[round % seeds.size()];
      const std::string input = target.run == fuzz::pipeline      ? fuzz::GraphMutator::mutate(seed, round)
                                : target.run == fuzz::torch_graph ? fuzz::with_changed_token(seed, random)
                                                                  : with_changed_bytes(seed, random);
      CHECK_NOTHROW(accepted += target.run(input) ? 1U : 0U);
    }
    CHECK(accepted > rounds / 50);
    CHECK(accepted < rounds);
  }
}
