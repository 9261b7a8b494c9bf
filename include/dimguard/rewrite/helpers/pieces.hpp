// For pass authors: pieces, which are a stretch of one axis of another value, however they were cut.
#pragma once

#include "dimguard/pass.hpp"

namespace dimguard::rewriting {

/// The axis of a Split or a Concat, counted from the front.
DIMGUARD_INLINE std::optional<std::size_t> axis_of(Node node);

/// The sizes of a Split's pieces, if all are there and are numbers.
DIMGUARD_INLINE std::optional<Ints> sections_of(Node split);

/// The elements of `source` from `begin` to `end` along `axis`.
struct Piece {
  Value source;      ///< The whole.
  std::size_t axis;  ///< Counted from the front.
  Dim begin;         ///< The first position.
  Dim end;           ///< The one past the last.
};

/// What `value` is a piece of. A Gather of one index counts, although it may have dropped the axis.
DIMGUARD_INLINE std::optional<Piece> piece_of(Value value);

/// Whether the pieces, in this order, are all of one tensor.
DIMGUARD_INLINE bool are_the_whole(const BasicRewriter& rw, Node scope, const std::vector<Piece>& pieces);

}  // namespace dimguard::rewriting

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/helpers/impl/pieces.ipp"
#endif
