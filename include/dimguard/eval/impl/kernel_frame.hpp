// What stands behind a `KernelContext`.
#pragma once

#include <atomic>
#include <memory>

#include "dimguard/eval/datum.hpp"
#include "dimguard/ir/impl/model.hpp"

namespace dimguard::detail {

/// The bytes that one run's tensors hold. They may outlive the run, and die on any thread.
struct MemoryLedger {
  std::atomic<std::size_t> held{0};
  std::size_t cap = 0;
};

struct KernelFrame {
  KernelFrame() = default;
  KernelFrame(const KernelFrame&) = delete;
  KernelFrame& operator=(const KernelFrame&) = delete;
  virtual ~KernelFrame() = default;

  /// Runs one of the node's subgraphs.
  virtual Data run_subgraph(const GraphData& graph, Data arguments) = 0;
  /// The next of the run's seeds.
  virtual std::uint64_t draw_seed() = 0;

  Data inputs;
  Data outputs;
  std::vector<bool> is_set;      ///< by output
  std::size_t string_bytes = 0;  ///< what the node is charged for a string; 0 until it allocates one
  std::shared_ptr<MemoryLedger> memory;
  const Datum nothing{};
};

}  // namespace dimguard::detail
