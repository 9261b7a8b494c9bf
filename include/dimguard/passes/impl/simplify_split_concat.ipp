#pragma once

#include "dimguard/passes/impl/pieces.hpp"
#include "dimguard/passes/simplify_split_concat.hpp"

namespace dimguard::detail::peephole {

/// Inputs `first` to `first + count` of a Concat, which are neighbouring pieces of one Split along the same axis.
struct PieceRun {
  Node concat;
  Node split;
  std::size_t first;
  std::size_t count;
};

/// The Concat with `joined` in place of the run.
inline Value concat_around(BasicRewriter& rw, const PieceRun& run, Value joined) {
  if (run.count == run.concat.input_count()) return joined;
  Values inputs;
  for (std::size_t i = 0; i < run.concat.input_count(); ++i) {
    if (i == run.first) inputs.push_back(joined);
    if (i < run.first || i >= run.first + run.count) inputs.push_back(run.concat.input(i));
  }
  return rw.add_like(run.concat, inputs).output();
}

/// Cuts the run as one piece. That saves copying only if nothing else needs its parts.
inline bool join_pieces(BasicRewriter& rw, const PieceRun& run) {
  const std::optional<Ints> sections = sections_of(run.split);
  if (!sections || run.split.graph() != run.concat.graph()) return false;
  const std::size_t start = run.concat.input(run.first).output_index();
  Ints merged;
  Values old_values;
  for (std::size_t i = 0; i < sections->size(); ++i) {
    const bool in_run = start <= i && i < start + run.count;
    if (in_run && run.split.output(i).use_count() != 1) return false;
    if (in_run && i > start) {
      merged.back() += (*sections)[i];
    } else {
      merged.push_back((*sections)[i]);
      old_values.push_back(in_run ? run.concat.output() : run.split.output(i));
    }
  }
  Values new_values = rw.split(run.split.input(0), static_cast<std::int64_t>(*axis_of(run.split)), merged);
  // The new Concat must not keep the old Split alive through its other inputs.
  Value joined = new_values[start];
  if (run.count < run.concat.input_count()) {
    Values inputs = concat_around(rw, run, joined).producer().inputs();
    for (Value& input : inputs) {
      if (input.producer() != run.split) continue;
      input = new_values[input.output_index() - (input.output_index() > start ? run.count - 1 : 0)];
    }
    joined = rw.add_like(run.concat, inputs).output();
  }
  new_values[start] = joined;
  return rw.try_replace(old_values, new_values, "joined-pieces");
}

inline bool cancel_split_into_concat(BasicRewriter& rw, Node concat) {
  if (concat.op() != op::Concat || !axis_of(concat)) return false;
  for (std::size_t first = 0, count = 1; first < concat.input_count(); first += count) {
    const Value head = concat.input(first);
    const Node split = head ? head.producer() : Node();
    count = 1;
    if (split.op() != op::Split || axis_of(split) != axis_of(concat)) continue;
    while (concat.input(first + count) && concat.input(first + count) == split.output(head.output_index() + count))
      ++count;
    const PieceRun run{concat, split, first, count};
    const bool is_whole = count == split.output_count();
    if (is_whole && rewrite_to(rw, concat, concat_around(rw, run, split.input(0)), "split-into-concat")) return true;
    if (!is_whole && count > 1 && join_pieces(rw, run)) return true;
  }
  return false;
}

/// Pieces that start and end where the Concat's inputs do are those inputs.
inline bool cancel_concat_into_split(BasicRewriter& rw, Node split) {
  const Node concat = split.op() == op::Split ? split.input(0).producer() : Node();
  if (concat.op() != op::Concat || !axis_of(split) || axis_of(split) != axis_of(concat)) return false;
  if (split.output_count() != concat.input_count()) return false;
  for (std::size_t i = 0; i < split.output_count(); ++i) {
    if (!split.output(i) || !concat.input(i) ||
        !same_shape(rw, split, split.output(i).shape(), concat.input(i).shape()))
      return false;
  }
  return rw.try_replace(split.outputs(), concat.inputs(), "concat-into-split");
}

inline bool merge_nested_splits(BasicRewriter& rw, Node outer) {
  const std::optional<Ints> sections = outer.op() == op::Split ? sections_of(outer) : std::nullopt;
  if (!sections) return false;
  Ints merged;
  Values old_values;
  for (const Value piece : outer.outputs()) {
    const Node inner = only_reader(piece);
    const bool nests = inner.op() == op::Split && inner.input(0) == piece && inner.graph() == outer.graph() &&
                       axis_of(inner) == axis_of(outer);
    const std::optional<Ints> finer = nests ? sections_of(inner) : std::nullopt;
    if (finer) merged.insert(merged.end(), finer->begin(), finer->end());
    if (!finer) merged.push_back((*sections)[piece.output_index()]);
    for (const Value part : finer ? inner.outputs() : Values{piece}) old_values.push_back(part);
  }
  if (old_values == outer.outputs()) return false;
  return rw.try_replace(old_values, rw.split(outer.input(0), static_cast<std::int64_t>(*axis_of(outer)), merged),
                        "nested-splits");
}

/// ONNX has no unbind; a Gather of one index takes a piece and drops its axis in one copy.
inline bool unbind_unit_pieces(BasicRewriter& rw, Node split) {
  const std::optional<Ints> sections = split.op() == op::Split ? sections_of(split) : std::nullopt;
  if (!sections || !all_are(*sections, 1)) return false;
  const std::size_t axis = *axis_of(split);
  Dims remaining = split.output().shape().to_dims();
  remaining.erase(remaining.begin() + static_cast<std::ptrdiff_t>(axis));
  Values squeezed;
  for (const Value piece : split.outputs()) {
    if (piece.use_count() == 0) continue;
    const Node squeeze = only_reader(piece);
    if ((squeeze.op() != op::Squeeze && squeeze.op() != op::Reshape) || squeeze.input(0) != piece ||
        !is_inferred(squeeze))
      return false;
    if (squeeze.graph() != split.graph() || !identical(squeeze.output().shape(), Shape(remaining))) return false;
    squeezed.push_back(squeeze.output());
  }
  Values gathered;
  for (const Value value : squeezed) {
    const auto index = static_cast<std::int64_t>(value.producer().input(0).output_index());
    gathered.push_back(rw.add(op::Gather, {split.input(0), rw.literal(Tensor::scalar(index))}, {{"axis", axis}}));
  }
  return rw.try_replace(squeezed, gathered, "unbind");
}

}  // namespace dimguard::detail::peephole

namespace dimguard::passes {

DIMGUARD_INLINE void SimplifySplitConcat::operator()(Rewriter<needs>& rw) const {
  using namespace detail::peephole;
  run_rules(rw, rw.nodes({op::Split, op::Concat}), cancel_split_into_concat, cancel_concat_into_split,
            merge_nested_splits, unbind_unit_pieces);
}

}  // namespace dimguard::passes
