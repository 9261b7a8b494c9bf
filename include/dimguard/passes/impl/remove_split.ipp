#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/remove_split.hpp"

namespace dimguard::passes {
namespace detail {

inline Values used_pieces(Node split) {
  Values used = split.outputs();
  std::erase_if(used, [](Value piece) { return !piece || piece.use_count() == 0; });
  return used;
}

inline Result whole_piece(BasicRewriter& rw, Node split, Value source) {
  const Values used = used_pieces(split);
  for (const Value piece : used) {
    if (piece.is_output() && used.size() > 1) continue;  // it would need an Identity beside the Split that stays
    if (same_shape(rw, split, piece.shape(), source.shape())) return replacing({piece}, {source});
  }
  return decline("no piece is provably all of the input");
}

inline Result only_piece(BasicRewriter& rw, Node split, Value source) {
  const Values used = used_pieces(split);
  if (used.size() != 1) return decline("several pieces are used");
  const std::optional<Piece> piece = piece_of(used[0]);
  if (!piece || !constant(piece->begin) || !constant(piece->end)) return decline("the bounds are no numbers");
  return replacing(used, {rw.slice(source, {constant(piece->begin).value()}, {constant(piece->end).value()},
                                   {static_cast<std::int64_t>(piece->axis)})});
}

}  // namespace detail

DIMGUARD_INLINE void RemoveSplit::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto rules = rule_set(rule("whole-piece", Split(x, etc)).to(whole_piece, matched, x),
                                     rule("only-piece", Split(x, etc)).to(only_piece, matched, x));
  rules(rw);
}

}  // namespace dimguard::passes
