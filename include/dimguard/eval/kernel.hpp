// Kernels: what one sees, and the set of them that a run uses.
#pragma once

#include <functional>
#include <string>

#include "dimguard/eval/datum.hpp"
#include "dimguard/ir/impl/by_operator.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

class KernelContext;

namespace detail {
struct KernelFrame;
inline KernelFrame& frame_of(const KernelContext& context);

/// The machine gave no more memory. Unlike passing a cap, this says nothing about the model, so no result may depend on
/// it.
struct OutOfMemory : LimitError {
  using LimitError::LimitError;
};
}  // namespace detail

/// There is no kernel for an operator, or for this variant of it. The model and its inputs may well be right.
struct UnsupportedError : EvaluationError {
  using EvaluationError::EvaluationError;
};

/// One node and its inputs, as its kernel sees them. Input tensors are aligned, and must not be written.
class KernelContext {
 public:
  /// The evaluator makes one for each node that it runs.
  explicit KernelContext(detail::KernelFrame& frame, Node node) : frame_(&frame), node_(node) {}

  /// For attributes and the opset.
  Node node() const { return node_; }
  /// An input of any kind; nothing if it is omitted or past the end.
  DIMGUARD_INLINE const Datum& datum(std::size_t index) const;
  /// Whether an optional input is given.
  bool has_input(std::size_t index) const { return static_cast<bool>(datum(index)); }
  /// An input that must be a tensor; fails if it is not.
  DIMGUARD_INLINE const Tensor& input(std::size_t index) const;

  /// Zeros to write to, which count against the run's memory cap while they live. Throws `LimitError` past it.
  DIMGUARD_INLINE Tensor allocate(ElementType type, Ints sizes);
  /// Sets an output, unless the node omits it. A kernel must set all others.
  DIMGUARD_INLINE void set_output(std::size_t index, Datum datum);

  /// Throws `EvaluationError`: the node can't run for the reason that the parts spell.
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) const {
    throw EvaluationError(detail::concat(parts...));
  }

 private:
  friend detail::KernelFrame& detail::frame_of(const KernelContext& context);
  detail::KernelFrame* frame_;
  Node node_;
};

inline detail::KernelFrame& detail::frame_of(const KernelContext& context) { return *context.frame_; }

/// Computes the outputs of one operator. The evaluator adds the node's name to the errors that it throws.
using Kernel = std::function<void(KernelContext&)>;

/// Kernels by operator. A run's own kernels are tried before local functions and the built-in kernels.
class Kernels {
 public:
  /// Adds or overrides the kernel of a standard operator.
  DIMGUARD_INLINE Kernels& add(Op op, Kernel kernel);
  /// Adds or overrides the kernel of any operator, for the versions of its domain up to `newest`.
  DIMGUARD_INLINE Kernels& add(std::string domain, std::string op_type, Kernel kernel, int newest = INT32_MAX);
  /// Null if there is no kernel for the node.
  DIMGUARD_INLINE const Kernel* find(Node node) const;

 private:
  detail::ByOperator<Kernel> table_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/kernel.ipp"
#endif
