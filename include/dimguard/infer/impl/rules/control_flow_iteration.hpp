// What Loop and Scan share: finding types for a body's inputs that hold in every iteration, and what they end as.
#pragma once

#include "dimguard/infer/impl/engine.hpp"
#include "dimguard/infer/impl/rules/sequence.hpp"

namespace dimguard::detail {

/// The inputs of a body are supposed to keep their first types. Whatever an iteration is not proven to keep becomes a
/// symbol of its own, or unknown, and the body is inferred again, until the supposition holds by induction.
class Iteration {
 public:
  /// An input of the body that gets one of its outputs in the next iteration.
  struct Carried {
    std::size_t input;
    std::size_t output;
  };

  /// Symbols made from now on are local to the body.
  DIMGUARD_INLINE Iteration(ShapeContext& context, GraphData& body);

  /// `inputs` are those of the first iteration, of which there is one where `entered` holds; `within` holds in each.
  /// False if none can run, and fails if one has to.
  DIMGUARD_INLINE bool run(std::vector<Inferred> inputs, std::span<const Carried> carried, Cond entered,
                           Cond within = Cond(true));

  /// A carried value after `trips` iterations.
  DIMGUARD_INLINE Inferred final_value(Carried carried, Dim trips);
  /// The shape of an output that is the same in all iterations, as they are stacked; `counter` is 0 in the first.
  DIMGUARD_INLINE Shape stacked_item(std::size_t output, std::optional<Dim> counter = {});

  DIMGUARD_INLINE bool is_local(Dim size) const;

 private:
  DIMGUARD_INLINE bool widen(Inferred& supposed, const Inferred& next);
  DIMGUARD_INLINE bool widen_size(Dim& supposed, Dim next);
  DIMGUARD_INLINE bool widen_items(Type& supposed, const SequenceItems& next);
  DIMGUARD_INLINE Dim final_size(Dim first, Dim current, std::optional<Dim> next, Dim trips);
  /// A new symbol for a formula of local ones: data-dependent, unless the formula has a gap.
  DIMGUARD_INLINE Dim size_left_open(Dim formula);

  ShapeContext& context_;
  GraphData& body_;
  std::uint32_t first_local_;
  bool runs_ = false;
  std::vector<Inferred> initial_;
  std::vector<Inferred> supposed_;
  std::vector<Shape> first_outputs_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/infer/impl/rules/control_flow_iteration.ipp"
#endif
