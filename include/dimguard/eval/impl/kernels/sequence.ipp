#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail {

struct DatumAccess {
  static void hold(Datum& sequence, Tensor reservation) { sequence.tensor_ = std::move(reservation); }
};

}  // namespace dimguard::detail

namespace dimguard::detail::kernels {

/// The list itself counts against the memory cap, since its items may be shared or empty.
inline void set_sequence(Context& c, std::size_t output, ElementType element, std::vector<Tensor> items) {
  Tensor reservation = reserve_items(c, std::ssize(items));
  Datum sequence = Datum::sequence(element, std::move(items));
  DatumAccess::hold(sequence, std::move(reservation));
  c.set_output(output, std::move(sequence));
}

inline void run_sequence_empty(Context& c) { set_sequence(c, 0, type_of(c, "dtype", ElementType::Float), {}); }

inline void run_sequence_construct(Context& c) {
  std::vector<Tensor> items;
  for (std::size_t i = 0; i < c.node().input_count(); ++i) items.push_back(c.input(i));
  set_sequence(c, 0, c.input(0).type(), std::move(items));
}

inline void run_sequence_length(Context& c) { c.set_output(0, Tensor::scalar<Index>(std::ssize(c.datum(0).items()))); }

inline void run_sequence_at(Context& c) {
  const std::span<const Tensor> items = c.datum(0).items();
  c.set_output(0, items.data()[index_in(scalar_integer(c, 1), std::ssize(items))]);
}

/// SequenceInsert and SequenceErase.
inline void run_sequence_edit(Context& c) {
  const std::span<const Tensor> old = c.datum(0).items();
  const Index length = std::ssize(old);
  const bool inserts = c.node().op() == op::SequenceInsert;
  const Index given = inserts ? scalar_integer(c, 2, length) : scalar_integer(c, 1, -1);
  const Index place = inserts && given == length ? length : index_in(given, length);
  std::vector<Tensor> items;
  items.reserve(old.size() + 1);
  for (Index i = 0; i <= length; ++i) {
    if (inserts && i == place) items.push_back(c.input(1));
    if (i < length && (inserts || i != place)) items.push_back(old.data()[i]);
  }
  set_sequence(c, 0, c.datum(0).element_type(), std::move(items));
}

inline void run_concat_from_sequence(Context& c) {
  const std::span<const Tensor> items = c.datum(0).items();
  c.set_output(0,
               flag_of(c, "new_axis") ? stack(c, items, int_of(c, "axis")) : concatenate(c, items, int_of(c, "axis")));
}

inline void run_split_to_sequence(Context& c) {
  const Tensor& x = c.input(0);
  const std::size_t axis = axis_of(int_of(c, "axis", 0), x.rank());
  const Index total = x.sizes()[axis];
  const bool is_listed = c.has_input(1) && c.input(1).rank() > 0;
  const Ints lengths = is_listed ? integers(c, 1) : Ints{scalar_integer(c, 1, 1)};
  require(is_listed || lengths[0] > 0, "the length of the parts must be positive");
  const Index parts = is_listed ? length_of(lengths) : ceil_divide(total, lengths[0]);
  // As in ONNX Runtime. The spec ignores keepdims beside a length, but PyTorch exports `unbind` with one.
  const bool squeezes = !is_listed && std::min(lengths[0], total) == 1 && !flag_of(c, "keepdims", true);
  reserve_items(c, parts);  // refuses too many before they are made
  std::vector<Tensor> items;
  Index first = 0;
  for (Index i = 0; i < parts; ++i) {
    const Index length = is_listed ? lengths[items.size()] : std::min(lengths[0], total - first);
    const Tensor part = slice_axis(c, x, axis, first, length);
    items.push_back(squeezes ? without_axis(part, axis) : part);
    first += length;
  }
  if (first != total) fail({"can't split ", total, " into parts of ", lengths});
  set_sequence(c, 0, x.type(), std::move(items));
}

inline void run_sequence_map(Context& c) {
  const std::size_t length = c.datum(0).items().size();
  const Values outputs = c.node().graph_attribute("body").outputs();
  std::vector<std::vector<Tensor>> items(outputs.size());
  for (std::size_t n = 0; n < length; ++n) {
    Data arguments;
    for (std::size_t i = 0; i < c.node().input_count(); ++i) {
      const Datum& input = c.datum(i);
      require(!input.is_sequence() || input.items().size() == length, "the sequences differ in length");
      arguments.push_back(input.is_sequence() ? input.items()[n] : input);
    }
    const Data results = run_body(c, "body", std::move(arguments));
    for (std::size_t i = 0; i < items.size(); ++i) items[i].push_back(results[i].tensor());
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    const ElementType element = length == 0 ? expected_element(outputs[i]) : items[i][0].type();
    set_sequence(c, i, element, std::move(items[i]));
  }
}

inline void run_optional(Context& c) { c.set_output(0, c.datum(0)); }
inline void run_optional_has_element(Context& c) { c.set_output(0, Tensor::scalar(c.has_input(0))); }

inline void run_optional_get_element(Context& c) {
  require(c.has_input(0), "the optional is empty");
  c.set_output(0, c.datum(0));
}

DIMGUARD_INLINE void add_sequence_kernels(Kernels& table) {
  add_all(table, {{op::ConcatFromSequence, run_concat_from_sequence},
                  {op::Optional, run_optional},
                  {op::OptionalGetElement, run_optional_get_element},
                  {op::OptionalHasElement, run_optional_has_element},
                  {op::SequenceAt, run_sequence_at},
                  {op::SequenceConstruct, run_sequence_construct},
                  {op::SequenceEmpty, run_sequence_empty},
                  {op::SequenceErase, run_sequence_edit},
                  {op::SequenceInsert, run_sequence_edit},
                  {op::SequenceLength, run_sequence_length},
                  {op::SequenceMap, run_sequence_map},
                  {op::SplitToSequence, run_split_to_sequence}});
}

}  // namespace dimguard::detail::kernels
