#pragma once

#include "dimguard/rewrite/helpers/pieces.hpp"
#include "dimguard/rewrite/helpers/shapes.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"

namespace dimguard::detail::helpers {

inline std::optional<rewriting::Piece> piece_of_split(Value value) {
  const Node split = value.producer();
  const std::optional<std::size_t> axis = rewriting::axis_of(split);
  // Finding the start takes a step for each earlier piece, and callers ask for every piece.
  constexpr std::size_t most_pieces = 1024;
  if (!axis || split.output_count() > most_pieces) return std::nullopt;
  rewriting::Piece piece{split.input(0), *axis, 0, 0};
  for (std::size_t i = 0; i <= value.output_index(); ++i) {
    if (!split.output(i) || !split.output(i).shape().ranked()) return std::nullopt;
    piece.begin = piece.end;
    piece.end += split.output(i).shape()[*axis];
  }
  return piece;
}

inline std::optional<rewriting::Piece> piece_of_slice(Value value) {
  const Node slice = value.producer();
  const MaybeIntegers starts = rewriting::list_of(slice, "starts", 1);
  const MaybeIntegers axes = rewriting::list_of(slice, "axes", 3);
  const MaybeIntegers steps = rewriting::list_of(slice, "steps", 4);
  if (!starts || starts->size() != 1 || !axes || !steps || !rewriting::all_are(*steps, 1)) return std::nullopt;
  const std::optional<std::size_t> axis = rewriting::axis_in(slice.input(0).shape(), axes->empty() ? 0 : axes->front());
  if (!axis) return std::nullopt;
  const Dim size = slice.input(0).shape()[*axis];
  const Dim begin = starts->front() < 0 ? max(size + starts->front(), 0) : min(size, starts->front());
  return rewriting::Piece{slice.input(0), *axis, begin, begin + value.shape()[*axis]};
}

inline std::optional<rewriting::Piece> piece_of_gather(Value value) {
  const Node gather = value.producer();
  const std::optional<std::size_t> axis = rewriting::axis_in(gather.input(0).shape(), gather.int_attribute("axis", 0));
  const Dims* index = gather.input(1).elements();
  if (!axis || index == nullptr || index->size() != 1 || !constant(index->front())) return std::nullopt;
  const Dim begin =
      constant(index->front()).value() < 0 ? gather.input(0).shape()[*axis] + index->front() : index->front();
  return rewriting::Piece{gather.input(0), *axis, begin, begin + 1};
}

}  // namespace dimguard::detail::helpers

namespace dimguard::rewriting {

DIMGUARD_INLINE std::optional<std::size_t> axis_of(Node node) {
  return node.output() ? axis_in(node.output().shape(), node.int_attribute("axis", 0)) : std::nullopt;
}

DIMGUARD_INLINE std::optional<Ints> sections_of(Node split) {
  const std::optional<std::size_t> axis = axis_of(split);
  Ints sections;
  for (const Value piece : split.outputs()) {
    if (!axis || !piece || !piece.shape().ranked() || !constant(piece.shape()[*axis])) return std::nullopt;
    sections.push_back(constant(piece.shape()[*axis]).value());
  }
  return sections;
}

DIMGUARD_INLINE std::optional<Piece> piece_of(Value value) {
  const Node cutter = value.producer();
  if (!cutter || !value.shape().ranked() || !cutter.input(0) || !cutter.input(0).shape().ranked()) return std::nullopt;
  if (cutter.op() == op::Split) return detail::helpers::piece_of_split(value);
  if (cutter.op() == op::Slice) return detail::helpers::piece_of_slice(value);
  return cutter.op() == op::Gather ? detail::helpers::piece_of_gather(value) : std::nullopt;
}

DIMGUARD_INLINE bool are_the_whole(const BasicRewriter& rw, Node scope, const std::vector<Piece>& pieces) {
  Dim reached = 0;
  for (const Piece& piece : pieces) {
    if (piece.source != pieces[0].source || piece.axis != pieces[0].axis) return false;
    if (!same_size(rw, scope, piece.begin, reached)) return false;
    reached = piece.end;
  }
  return !pieces.empty() && same_size(rw, scope, reached, pieces[0].source.shape()[pieces[0].axis]);
}

}  // namespace dimguard::rewriting
