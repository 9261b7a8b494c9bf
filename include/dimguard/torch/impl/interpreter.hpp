// Walks an exported graph and lowers each call. ONNX has no mutation, so it also keeps track of what shares storage.
#pragma once

#include <deque>

#include "dimguard/support/error.hpp"
#include "dimguard/torch/impl/exported_program.hpp"
#include "dimguard/torch/operators.hpp"

namespace dimguard::pt2::detail {

/// A PyTorch tensor, whose contents in-place operators replace. A view is made again when its base has changed, and a
/// change to a view is written back into its base.
struct Slot {
  Value value{};
  std::function<Value()> make{};  ///< a weight's first value, made when it is first read
  std::size_t version = 0;
  std::size_t current_at = 0;  ///< the number of writes in the whole program when `value` was last known to be right

  Slot* base = nullptr;
  std::size_t base_version = 0;
  std::shared_ptr<const TorchCall> call{};  ///< that made this view
  const TorchLowering* lowering = nullptr;
  std::size_t result = 0;
};

/// The table's entry for a call.
struct Entry {
  std::string_view name{};
  const TorchLowering* lowering = nullptr;
  bool in_place = false;
  bool copies = false;
};

/// An error that names its call already.
struct CallError : ModelError {
  using ModelError::ModelError;
};

class Interpreter {
 public:
  Interpreter(BasicBuilder& out, const TorchOperators& operators, std::vector<Finding>& reported)
      : builder(out), findings(reported), operators_(operators) {}

  /// Throws `ModelError` with every operator that has no entry.
  DIMGUARD_INLINE void check_support(const Graph& graph);
  DIMGUARD_INLINE std::vector<TorchValue> run(const Graph& graph, const std::vector<TorchValue>& inputs);

  /// A tensor with storage of its own.
  DIMGUARD_INLINE TorchValue tensor_from(std::function<Value()> make);
  static bool was_written(const TorchValue& tensor) { return tensor.slot_ != nullptr && tensor.slot_->version > 0; }
  DIMGUARD_INLINE void write(Slot& slot, Value value);

  BasicBuilder& builder;
  std::vector<Finding>& findings;

 private:
  using Names = std::unordered_map<std::string_view, TorchValue>;
  using Missing = std::map<std::string, std::vector<std::string>>;

  DIMGUARD_INLINE Entry entry_for(const Graph& graph, const Node& node);
  DIMGUARD_INLINE void find_missing(const Graph& graph, Missing& missing);
  DIMGUARD_INLINE TorchValue evaluate(const Argument& argument, const Graph& graph, const Names& names);
  DIMGUARD_INLINE TorchValue conform(TorchValue value, const Argument& declared, const Graph& graph);
  DIMGUARD_INLINE void lower(const Node& node, const Graph& graph, Names& names);
  DIMGUARD_INLINE Value read(Slot& slot);
  DIMGUARD_INLINE static Value view_of(const Slot& view, Value base);

  const TorchOperators& operators_;
  std::unordered_map<std::string, Entry> entries_;
  std::deque<Slot> slots_;
  std::size_t writes_ = 0;
};

/// The finding for a condition that the exported program puts on its input sizes.
inline Finding guard_finding(Cond holds, const SourceLocation& source = {}) {
  return {Level::Warning, "guard", concat("the exported program holds only where ", holds), "", "", source};
}

}  // namespace dimguard::pt2::detail
