// Time and memory per node as graphs grow, and the cost of keeping shapes current.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include "dimguard/passes/all.hpp"
#include "graphs.hpp"

namespace bench {
namespace {

double allocated_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// Reads, infers, perhaps optimizes, and writes. The memory is what the program holds at the end.
void process(benchmark::State& state, MakeGraph make, bool optimize) {
  const std::string bytes = make(state.range(0));
  const auto nodes = static_cast<double>(dg::from_bytes<Policy>(bytes).node_count());
  for ([[maybe_unused]] auto round : state) {
    const double before = allocated_bytes();
    auto program = dg::from_bytes<Policy>(bytes);
    if (optimize) dg::Pipeline{dg::passes::Optimize{}}.run(program);
    state.counters["bytes_per_node"] = (allocated_bytes() - before) / nodes;
    benchmark::DoNotOptimize(dg::to_bytes(program));
  }
  state.counters["time_per_node"] = {nodes,
                                     benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

struct ChangeThreeNodes {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    int left = 3;
    for (const dg::Node node : rw.nodes(dg::op::Identity)) {
      rw.replace(node.output(), rw.add(dg::op::Neg, {rw.add(dg::op::Neg, {node.input(0)})}));
      if (--left == 0) return;
    }
  }
};

void twenty_small_passes(benchmark::State& state) {
  const std::string bytes = chain(state.range(0));
  for ([[maybe_unused]] auto round : state) {
    state.PauseTiming();
    std::optional program = dg::from_bytes<Policy>(bytes);
    state.ResumeTiming();
    dg::Pipeline{dg::Repeat{ChangeThreeNodes{}, 20}}.run(*program);
    state.PauseTiming();
    program.reset();
    state.ResumeTiming();
  }
}

void one_full_inference(benchmark::State& state) {
  const std::string bytes = chain(state.range(0));
  for ([[maybe_unused]] auto round : state) {
    state.PauseTiming();
    std::vector<dg::Finding> findings;
    dg::detail::Model model = dg::detail::decode_model(bytes, findings);
    state.ResumeTiming();
    auto program = dg::detail::open_program(std::move(model), dg::detail::policy_value<Policy>, {});
    state.PauseTiming();
    program.reset();
    state.ResumeTiming();
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  constexpr std::int64_t llm_nodes = 8000;
  for (const auto& [name, make] : graphs) {
    for (const bool optimize : {false, true}) {
      benchmark::RegisterBenchmark(concat(optimize ? "optimize/" : "infer/", name).c_str(), process, make, optimize)
          ->Arg(llm_nodes)
          ->Arg(10 * llm_nodes)
          ->Arg(100 * llm_nodes);
    }
  }
  benchmark::RegisterBenchmark("twenty_small_passes", twenty_small_passes)->Arg(llm_nodes)->Iterations(50);
  benchmark::RegisterBenchmark("one_full_inference", one_full_inference)->Arg(llm_nodes)->Iterations(50);
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
