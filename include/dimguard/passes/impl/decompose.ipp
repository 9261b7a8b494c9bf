#pragma once

#include "dimguard/passes/decompose.hpp"
#include "dimguard/passes/impl/decompose_activations.hpp"
#include "dimguard/passes/impl/decompose_attention.hpp"
#include "dimguard/passes/impl/decompose_normalization.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"

namespace dimguard::passes {
namespace detail {
namespace decomposition {

using Entry = Values (*)(BasicRewriter&, Node);

inline Entry entry_for(Op code) {
  // clang-format off
  switch (code) {
    case op::Celu: case op::Elu: case op::Gelu: case op::HardSigmoid: case op::HardSwish: case op::LeakyRelu:
    case op::Mish: case op::PRelu: case op::Reciprocal: case op::Selu: case op::Softplus: case op::Softsign:
    case op::SwiGLU: case op::Swish: case op::ThresholdedRelu:
      return activation;
    case op::GlobalAveragePool: case op::ReduceL1: case op::ReduceL2: case op::ReduceLogSum: case op::ReduceMean:
    case op::ReduceSumSquare:
      return reduction;
    case op::LogSoftmax: case op::Softmax: return softmax;
    case op::LayerNormalization: case op::RMSNormalization: return layer_normalization;
    case op::GroupNormalization: case op::InstanceNormalization: return group_normalization;
    case op::BatchNormalization: return batch_normalization;
    case op::Clip: return clip;
    case op::Gemm: return gemm;
    case op::Attention: return attention;
    case op::RotaryEmbedding: return rotary_embedding;
    default: return nullptr;
  }
  // clang-format on
}

inline bool is_lacking(Node node, int opset) {
  // The operator of that name in opsets 18 to 20 is another one, and was withdrawn.
  if (node.op() == op::GroupNormalization && node.opset() != opset) return node.opset() < 21 || opset < 21;
  return rewriting::first_opset(node.op()) > opset;
}

}  // namespace decomposition

DIMGUARD_INLINE bool DecomposeOnce::operator()(BasicRewriter& rw) const {
  if (level == Decomposition::None) return false;
  bool changed = false;
  for (const Node node : rw.nodes()) {
    const decomposition::Entry entry = decomposition::entry_for(node.op());
    const bool wanted = level == Decomposition::All || decomposition::is_lacking(node, opset.value_or(rw.opset()));
    if (entry == nullptr || !wanted) continue;
    try {
      Values results = is_floating(node.input(0).element_type()) ? entry(rw, node) : Values();
      if (results.empty()) {
        rw.decline(node.op_type(), node, "no formula is provably right for its type, shapes and attributes");
        continue;
      }
      results.resize(node.output_count());
      Values outputs = node.outputs();
      for (Value& output : outputs) output = output && output.use_count() > 0 ? output : Value();
      if (rw.try_replace(outputs, results, node.op_type()) || rw.remove(node)) changed = true;
    } catch (const RewriteError& error) {
      rw.report(Level::Note, "not-decomposed", error.what(), node);
    }
  }
  return changed;
}

DIMGUARD_INLINE void ReportUndecomposed::operator()(BasicRewriter& rw) const {
  if (step.level == Decomposition::None) return;
  const int target = step.opset.value_or(rw.opset());
  for (const Node node : rw.nodes()) {
    if (!decomposition::is_lacking(node, target)) continue;
    rw.report(Level::Warning, "not-decomposed",
              "opset " + std::to_string(target) + " lacks this operator, and no entry is provably right for it", node);
  }
}

}  // namespace detail

DIMGUARD_INLINE void Decompose::operator()(Rewriter<needs>& rw) const {
  const detail::DecomposeOnce step{level, opset};
  // This ends, since no entry leads back to its own operator.
  for (bool changed = true; changed;) changed = step(rw);
  detail::ReportUndecomposed{step}(rw);
}

}  // namespace dimguard::passes
