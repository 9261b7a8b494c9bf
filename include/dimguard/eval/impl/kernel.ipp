#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernel_frame.hpp"
#include "dimguard/eval/kernel.hpp"

namespace dimguard {
namespace detail {

/// A share of the memory cap, held while this lives.
class MemoryTicket {
 public:
  MemoryTicket(std::shared_ptr<MemoryLedger> ledger, std::size_t bytes) : ledger_(std::move(ledger)), bytes_(bytes) {
    ledger_->held += bytes_;
  }
  MemoryTicket(const MemoryTicket&) = delete;
  MemoryTicket& operator=(const MemoryTicket&) = delete;
  ~MemoryTicket() { ledger_->held -= bytes_; }

 private:
  std::shared_ptr<MemoryLedger> ledger_;
  std::size_t bytes_;
};

/// A bound on what one string of a node's result takes: it is made of at most one string of each input.
inline std::size_t string_footprint(const Data& inputs) {
  std::size_t bytes = sizeof(std::string);
  for (const Datum& input : inputs) {
    if (!input || input.element_type() != ElementType::String) continue;
    std::size_t longest = 0;
    for (const Tensor& tensor : input.is_tensor() ? std::span(&input.tensor(), 1) : input.items()) {
      for (const std::string& text : tensor.data<std::string>()) longest = std::max(longest, text.size());
    }
    bytes += longest;
  }
  return bytes;
}

}  // namespace detail

DIMGUARD_INLINE const Datum& KernelContext::datum(std::size_t index) const {
  return index < frame_->inputs.size() ? frame_->inputs[index] : frame_->nothing;
}

DIMGUARD_INLINE const Tensor& KernelContext::input(std::size_t index) const {
  const Datum& given = datum(index);
  if (!given.is_tensor()) fail("input ", index, given ? " is a sequence, not a tensor" : " is missing");
  return given.tensor();
}

DIMGUARD_INLINE Tensor KernelContext::allocate(ElementType type, Ints sizes) {
  const Tensor outline = detail::TensorAccess::without_data(type, sizes);
  std::size_t bytes = outline.byte_size();
  if (type == ElementType::String) {
    if (frame_->string_bytes == 0) frame_->string_bytes = detail::string_footprint(frame_->inputs);
    if (__builtin_mul_overflow(outline.count(), frame_->string_bytes, &bytes)) bytes = SIZE_MAX;
  }
  const detail::MemoryLedger& ledger = *frame_->memory;
  if (bytes > ledger.cap - ledger.held) {
    throw LimitError(detail::concat("a ", type, '[', detail::join(sizes), "] would pass the evaluator's memory cap of ",
                                    ledger.cap, " bytes"));
  }
  Tensor tensor(type, std::move(sizes));
  // The origin stays null, but carries the ticket along with every copy of the tensor.
  const auto ticket = std::make_shared<detail::MemoryTicket>(frame_->memory, bytes);
  detail::TensorAccess::set_origin(tensor, std::shared_ptr<const detail::TensorOrigin>(ticket, nullptr));
  return tensor;
}

DIMGUARD_INLINE void KernelContext::set_output(std::size_t index, Datum datum) {
  if (!node_.output(index)) return;
  frame_->outputs[index] = std::move(datum);
  frame_->is_set[index] = true;
}

DIMGUARD_INLINE Kernels& Kernels::add(Op op, Kernel kernel) {
  table_.add(op, std::move(kernel));
  return *this;
}

DIMGUARD_INLINE Kernels& Kernels::add(std::string domain, std::string op_type, Kernel kernel, int newest) {
  table_.add(std::move(domain), std::move(op_type), std::move(kernel), newest);
  return *this;
}

DIMGUARD_INLINE const Kernel* Kernels::find(Node node) const { return table_.find(node); }

}  // namespace dimguard
