#pragma once

#include <numeric>

#include "dimguard/passes/fuse_chunk_squeeze_concat.hpp"
#include "dimguard/passes/impl/vocabulary.hpp"

namespace dimguard::passes {
namespace detail {

/// The pieces that the Concat's inputs are views of, if those all have one shape and make up one tensor.
inline std::vector<Piece> viewed_pieces(const BasicRewriter& rw, Node concat) {
  std::vector<Piece> pieces;
  for (Value input : concat.inputs()) {
    if (!input || !same_shape(rw, concat, input.shape(), concat.input(0).shape())) return {};
    while (is_view(input.producer())) input = input.producer().input(0);
    const std::optional<Piece> piece = piece_of(input);
    if (!piece) return {};
    // With an empty axis elsewhere, equal views would not make the pieces equally long.
    if (!pieces.empty() && !same_size(rw, concat, piece->end - piece->begin, pieces[0].end)) return {};
    pieces.push_back(*piece);
  }
  return are_the_whole(rw, concat, pieces) ? pieces : std::vector<Piece>();
}

/// With n pieces of the shape S, the source is S with an axis of size n put in at some place, and the result is S with
/// that axis at the Concat's. Both are then merged with their neighbour, which a Reshape does.
inline Result reshaped_source(BasicRewriter& rw, Node concat) {
  const std::optional<std::size_t> to = axis_of(concat);
  const std::vector<Piece> pieces = to ? viewed_pieces(rw, concat) : std::vector<Piece>();
  if (!to || pieces.empty() || !concat.input(0).shape().ranked())
    return decline("the inputs are not views of equal pieces that make up one tensor");
  const Value source = pieces[0].source;
  Dims sizes = concat.input(0).shape().to_dims();
  const Dim before = product(source.shape().dims().first(pieces[0].axis));
  const auto fits = [&](std::size_t place) {
    return same_size(rw, concat, product(std::span(sizes).first(place)), before);
  };

  Value ordered = source;
  if (!fits(*to)) {
    std::size_t from = 0;
    while (from <= sizes.size() && !fits(from)) ++from;
    if (from > sizes.size()) return decline("the views mix the axes before and after the cut");
    sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(from), pieces.size());
    Ints order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase(order, static_cast<std::int64_t>(from));
    order.insert(order.begin() + static_cast<std::ptrdiff_t>(*to), static_cast<std::int64_t>(from));
    const Value stacked = view_as(rw, concat, source, sizes);
    if (!stacked) return decline("no constant Reshape is right at every size");
    ordered = rw.add(op::Transpose, {stacked}, {{"perm", order}});
  }
  const Value result = view_as(rw, concat, ordered, concat.output().shape());
  return result && is_cheaper({concat.output()}, {result}) ? result : decline("it would save no node");
}

}  // namespace detail

DIMGUARD_INLINE void FuseChunkSqueezeConcat::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto rules = rule_set(rule("pieces-into-reshape", Concat(x, y, etc)).to(reshaped_source, matched));
  rules(rw);
}

}  // namespace dimguard::passes
