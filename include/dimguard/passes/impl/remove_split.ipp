#pragma once

#include "dimguard/passes/impl/pieces.hpp"
#include "dimguard/passes/remove_split.hpp"

namespace dimguard::detail::peephole {

inline bool forward_whole_piece(BasicRewriter& rw, Node split) {
  const Values pieces = split.outputs();
  return std::any_of(pieces.begin(), pieces.end(), [&](Value piece) {
    // An output would need an Identity beside the Split that stays.
    const auto is_other = [&](Value other) { return other && other != piece && other.use_count() > 0; };
    if (piece && piece.is_output() && std::any_of(pieces.begin(), pieces.end(), is_other)) return false;
    return piece && piece.use_count() > 0 && same_shape(rw, split, piece.shape(), split.input(0).shape()) &&
           rw.try_replace(piece, split.input(0), "whole-piece");
  });
}

inline bool slice_only_piece(BasicRewriter& rw, Node split) {
  Values used = split.outputs();
  std::erase_if(used, [](Value piece) { return !piece || piece.use_count() == 0; });
  const std::optional<Piece> piece = used.size() == 1 ? piece_of(used[0]) : std::nullopt;
  if (!piece || !constant(piece->begin) || !constant(piece->end)) return false;
  const Value slice = rw.slice(piece->source, {constant(piece->begin).value()}, {constant(piece->end).value()},
                               {static_cast<std::int64_t>(piece->axis)});
  return rw.try_replace(used[0], slice, "only-piece");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void RemoveSplit::operator()(Rewriter<needs>& rw) const {
  using namespace detail::peephole;
  run_rules(rw, rw.nodes(op::Split), forward_whole_piece, slice_only_piece);
}

}  // namespace dimguard::passes
