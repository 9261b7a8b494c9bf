// The front end for the archives that `torch.export.save` writes.
#pragma once

#include "dimguard/program/front_end.hpp"
#include "dimguard/torch/operators.hpp"

namespace dimguard {

/// The opset to which PyTorch's programs are lowered. `save` converts to others.
inline constexpr int torch_opset = 20;

/// The built-in table. Copy it to add to it.
DIMGUARD_INLINE const TorchOperators& torch_operators();

/// Reads a .pt2 archive, whose weights stay in the file, mapped. Throws `FileError` for an archive that is damaged,
/// older than PyTorch 2.9, or needs unpickling, and `ModelError` with all the operators that `operators` lacks.
DIMGUARD_INLINE Imported import_torch(const ImportRequest& request, const TorchOperators& operators);

/// `import_torch` with this table, for `load_with` and `set_front_end`.
inline FrontEnd torch_front_end(TorchOperators operators) {
  return [table = std::move(operators)](const ImportRequest& request) { return import_torch(request, table); };
}

namespace pt2::detail {
DIMGUARD_INLINE bool register_torch();
inline const bool torch_is_registered = register_torch();
}  // namespace pt2::detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/torch/impl/archive/archive.ipp"
#include "dimguard/torch/impl/call.ipp"
#include "dimguard/torch/impl/front_end.ipp"
#include "dimguard/torch/impl/interpreter.ipp"
#include "dimguard/torch/impl/operators/activations.ipp"
#include "dimguard/torch/impl/operators/arithmetic.ipp"
#include "dimguard/torch/impl/operators/complex.ipp"
#include "dimguard/torch/impl/operators/control_flow.ipp"
#include "dimguard/torch/impl/operators/convolution.ipp"
#include "dimguard/torch/impl/operators/creation.ipp"
#include "dimguard/torch/impl/operators/gradients.ipp"
#include "dimguard/torch/impl/operators/indexing.ipp"
#include "dimguard/torch/impl/operators/joining.ipp"
#include "dimguard/torch/impl/operators/logic.ipp"
#include "dimguard/torch/impl/operators/losses.ipp"
#include "dimguard/torch/impl/operators/matrices.ipp"
#include "dimguard/torch/impl/operators/normalization.ipp"
#include "dimguard/torch/impl/operators/pooling.ipp"
#include "dimguard/torch/impl/operators/quantization.ipp"
#include "dimguard/torch/impl/operators/recurrent.ipp"
#include "dimguard/torch/impl/operators/reductions.ipp"
#include "dimguard/torch/impl/operators/resampling.ipp"
#include "dimguard/torch/impl/operators/scalars.ipp"
#include "dimguard/torch/impl/operators/sorting.ipp"
#include "dimguard/torch/impl/operators/table.ipp"
#include "dimguard/torch/impl/operators/term.ipp"
#include "dimguard/torch/impl/operators/views.ipp"
#endif
