#pragma once

#include "dimguard/passes/impl/vocabulary.hpp"
#include "dimguard/passes/simplify_split_concat.hpp"

namespace dimguard::passes {
namespace detail {

/// Whether input `index` of the Concat and the one before it are neighbouring pieces of a Split along the same axis.
inline bool follows_its_neighbour(Node concat, std::size_t index) {
  const Value part = concat.input(index);
  const Node split = part ? part.producer() : Node();
  return split.op() == op::Split && index > 0 && part.output_index() > 0 && concat.input(index - 1) &&
         concat.input(index - 1) == split.output(part.output_index() - 1) && have_same_axis(split, concat);
}

inline Result with_whole_sources(BasicRewriter& rw, Node concat) {
  Values parts;
  for (std::size_t i = 0, run = 0; i < concat.input_count(); ++i) {
    run = follows_its_neighbour(concat, i) ? run + 1 : 1;
    const Value part = parts.emplace_back(concat.input(i));
    if (run == 1 || run != part.producer().output_count()) continue;
    parts.resize(parts.size() - run);
    parts.push_back(part.producer().input(0));
  }
  if (parts.size() == concat.input_count()) return decline("it does not join all pieces of a Split in their order");
  return joined(rw, concat, parts);
}

/// Cuts as one the neighbouring pieces of one Split. That saves copying only if nothing else needs them.
inline Result with_joined_pieces(BasicRewriter& rw, Node concat) {
  Node split;
  std::optional<Ints> sections;
  std::vector<bool> is_appended;  // for each piece: to the one before it
  for (std::size_t i = 1; i < concat.input_count(); ++i) {
    const Value part = concat.input(i);
    if (!follows_its_neighbour(concat, i) || part.use_count() > 1 || concat.input(i - 1).use_count() > 1) continue;
    if (!sections && part.producer() != split && part.producer().graph() == concat.graph()) {
      split = part.producer();
      sections = sections_of(split);
      is_appended.resize(split.output_count() + 1);
    }
    if (sections && part.producer() == split) is_appended[part.output_index()] = true;
  }
  if (!sections) return decline("no neighbouring pieces of fixed sizes are read by it alone");
  Ints merged;
  std::vector<std::size_t> place;  // of each old piece among the new ones
  for (std::size_t i = 0; i < sections->size(); ++i) {
    (is_appended[i] ? merged.back() : merged.emplace_back()) += (*sections)[i];
    place.push_back(merged.size() - 1);
  }
  const Values pieces = rw.split(split.input(0), static_cast<std::int64_t>(*axis_of(split)), merged);
  Values parts;
  for (const Value part : concat.inputs()) {
    if (part.producer() != split) parts.push_back(part);
    if (part.producer() == split && !is_appended[part.output_index()])
      parts.push_back(pieces[place[part.output_index()]]);
  }
  Result result = replacing({concat.output()}, {joined(rw, concat, parts)});
  for (std::size_t i = 0; i < place.size(); ++i) {
    if (is_appended[i] || is_appended[i + 1]) continue;
    result.old_values.push_back(split.output(i));
    result.new_values.push_back(pieces[place[i]]);
  }
  return result;
}

/// Pieces that start and end where the Concat's inputs do are those inputs.
inline Result parts_as_pieces(BasicRewriter& rw, Node split, const Values& parts) {
  const Values pieces = split.outputs();
  const auto fits = [&](Value a, Value b) { return a && b && same_shape(rw, split, a.shape(), b.shape()); };
  if (!std::equal(pieces.begin(), pieces.end(), parts.begin(), parts.end(), fits)) return decline("it cuts elsewhere");
  return replacing(pieces, parts);
}

inline Result with_finer_pieces(BasicRewriter& rw, Node outer) {
  constexpr const char* not_nested = "no piece is only cut again along the same axis";
  const Values pieces = outer.outputs();
  if (std::ranges::none_of(pieces, [](Value piece) { return only_reader(piece).op() == op::Split; }))
    return decline(not_nested);
  const std::optional<Ints> sections = sections_of(outer);
  if (!sections) return decline("the sizes of the pieces are no numbers");
  Ints merged;
  Values old_values;
  for (const Value piece : pieces) {
    const Node reader = only_reader(piece);
    const bool nests = reader.op() == op::Split && reader.input(0) == piece && reader.graph() == outer.graph() &&
                       have_same_axis(reader, outer);
    const std::optional<Ints> finer = nests ? sections_of(reader) : std::nullopt;
    if (finer) merged.insert(merged.end(), finer->begin(), finer->end());
    if (!finer) merged.push_back((*sections)[piece.output_index()]);
    for (const Value part : finer ? reader.outputs() : Values{piece}) old_values.push_back(part);
  }
  if (old_values == pieces) return decline(not_nested);
  return replacing(old_values, rw.split(outer.input(0), static_cast<std::int64_t>(*axis_of(outer)), merged));
}

/// ONNX has no unbind; a Gather of one index takes a piece and drops its axis in one copy.
inline Result unbound(BasicRewriter& rw, Node split) {
  const std::optional<Ints> sections = sections_of(split);
  if (!sections || !all_are(*sections, 1)) return decline("the pieces are not all of size 1");
  const std::size_t axis = *axis_of(split);
  Dims remaining = split.output().shape().to_dims();
  remaining.erase(remaining.begin() + static_cast<std::ptrdiff_t>(axis));
  Values squeezed;
  for (const Value piece : split.outputs()) {
    if (piece.use_count() == 0) continue;
    const Node view = only_reader(piece);
    if (!view.is(Trait::View) || view.input(0) != piece || !is_inferred(view) || view.graph() != split.graph() ||
        !identical(view.output().shape(), Shape(remaining))) {
      return decline("a piece is needed with its axis");
    }
    squeezed.push_back(view.output());
  }
  Values gathered;
  for (const Value value : squeezed) {
    const auto index = static_cast<std::int64_t>(value.producer().input(0).output_index());
    gathered.push_back(rw.add(op::Gather, {split.input(0), rw.literal(Tensor::scalar(index))}, {{"axis", axis}}));
  }
  return replacing(squeezed, gathered);
}

}  // namespace detail

DIMGUARD_INLINE void SimplifySplitConcat::operator()(Rewriter<needs>& rw) const {
  using namespace detail;
  static const auto rules = rule_set(rule("split-into-concat", Concat(etc)).to(with_whole_sources, matched),
                                     rule("joined-pieces", Concat(etc)).to(with_joined_pieces, matched),
                                     rule("concat-into-split", Split(Concat(others).as(inner), etc))
                                         .when("both have the same axis", have_same_axis, inner, matched)
                                         .to(parts_as_pieces, matched, others),
                                     rule("nested-splits", Split(etc)).to(with_finer_pieces, matched),
                                     rule("unbind", Split(etc)).to(unbound, matched));
  rules(rw);
}

}  // namespace dimguard::passes
