// ONNX Runtime's attention operators, as its CPU kernels compute them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline double score_scale(Context& c, const Tensor& queries) {
  const double stated = real_of(c, "scale", 0);
  return stated != 0 ? stated : 1 / std::sqrt(static_cast<double>(size_of(queries, 3)));
}

/// What Attention and MultiHeadAttention share, on split heads. `past` of the keys come before the queries.
inline void attend(Context& c, const Tensor& queries, const Tensor& keys, const Tensor& values, std::size_t mask,
                   std::size_t bias, Index past) {
  require_sizes(keys, {size_of(queries, 0), size_of(queries, 1), size_of(values, 2), size_of(queries, 3)}, "the keys");
  require_sizes(values, joined(sublist(keys.sizes(), 0, 3), {size_of(values, 3)}), "the values");
  const Tensor scores =
      add_input(c, combine(c, op::Mul, matmul(c, queries, keys, true), score_scale(c, queries)), bias);
  const Ints& sizes = scores.sizes();
  Tensor penalties = scalar_of(scores.type(), 0);
  if (c.has_input(mask)) {
    const Indices given = indices_of(c, mask);
    const Ints& own = given.tensor.sizes();
    const bool by_lengths = own == Ints{sizes[0]};
    if (!by_lengths && own != Ints{sizes[0], sizes[3]} && own != Ints{sizes[0], sizes[2], sizes[3]})
      unsupported({"a mask of the sizes ", own});
    const Reals penalty = Reals::zeros(c, {sizes[0], 1, own.size() == 3 ? sizes[2] : 1, sizes[3]});
    const double filter = real_of(c, "mask_filter_value", -10000);
    for (Index i = 0; i < penalty.count(); ++i)
      penalty[i] = (by_lengths ? i % sizes[3] < given[i / sizes[3]] : given[i] > 0) ? 0 : filter;
    penalties = convert(c, penalty.tensor, scores.type());
  }
  if (flag_of(c, "unidirectional") && sizes[2] > 1) {
    // The last query sees all keys, even if they outnumber the queries. A later key gets the lowest finite penalty, so
    // it ties with one that the lowest `mask_filter_value` hides.
    const Tensor visible =
        concatenate(c, causal_mask(c, sizes[2] - 1, sizes[3], past), causal_mask(c, 1, sizes[3], sizes[3]), 0);
    penalties = where(c, visible, penalties, scalar_of(scores.type(), std::numeric_limits<float>::lowest()));
  }
  finish(c, 0, merge_heads(c, matmul(c, softmax(c, combine(c, op::Add, scores, penalties), 3), values)));
}

inline void run_projecting_attention(Context& c) {
  if (flag_of(c, "do_rotary") || flag_of(c, "past_present_share_buffer")) unsupported({"rotation or a shared buffer"});
  require_rank(c.input(1), 2, "the weights");
  const Tensor all = add_input(c, matmul(c, working_input(c, 0), working_input(c, 1)), 2);
  require_rank(all, 3, "the input");
  const Ints widths = ints_of(c, "qkv_hidden_sizes", Ints(3, all.sizes()[2] / 3));
  require(widths.size() == 3 && checked_add(checked_add(widths[0], widths[1]), widths[2]) == all.sizes()[2],
          "the hidden sizes don't suit the weights");
  if (wants(c, 1) && widths[1] != widths[2]) unsupported({"a cache for keys and values of different sizes"});
  std::array<Tensor, 3> parts;
  Index first = 0;
  for (std::size_t i = 0; i < 3; first += widths[i++]) {
    parts[i] = split_heads(c, slice_axis(c, all, 2, first, widths[i]), int_of(c, "num_heads"));
    if (i == 0 || !c.has_input(4)) continue;
    require_rank(c.input(4), 5, "the past");
    parts[i] = concatenate(c, without_axis(slice_axis(c, working_input(c, 4), 0, static_cast<Index>(i) - 1, 1), 0),
                           parts[i], 2);
  }
  if (wants(c, 1)) finish(c, 1, stack(c, std::span(parts).subspan(1), 0));
  attend(c, parts[0], parts[1], parts[2], 3, 5, c.has_input(4) ? size_of(c.input(4), 3) : 0);
}

inline void run_multi_head_attention(Context& c) {
  if (!c.has_input(2) || c.has_input(8) || c.has_input(9) || wants(c, 3))
    unsupported({"packed inputs, a shared buffer or the scores"});
  // ONNX Runtime then leaves the past out, which its documentation does not say.
  if (c.has_input(6) && !(wants(c, 1) && wants(c, 2))) unsupported({"a past without a present"});
  if (c.has_input(6) && c.input(1).rank() == 4) unsupported({"a past beside keys that are split into heads"});
  std::array<Tensor, 3> parts;
  for (std::size_t i = 0; i < 3; ++i) {
    parts[i] = working_input(c, i);
    if (i == 0 || parts[i].rank() != 4) {
      const Index first = static_cast<Index>(i) * size_of(c.input(0), -1);
      if (c.has_input(3)) {
        require_rank(c.input(3), 1, "the bias");
        parts[i] = combine(c, op::Add, parts[i], slice_axis(c, working_input(c, 3), 0, first, size_of(parts[i], -1)));
      }
      parts[i] = split_heads(c, parts[i], int_of(c, "num_heads"));
    }
    if (i > 0 && c.has_input(6)) parts[i] = concatenate(c, working_input(c, 5 + i), parts[i], 2);
    if (i > 0) finish(c, i, parts[i]);
  }
  attend(c, parts[0], parts[1], parts[2], 4, 5, c.has_input(6) ? size_of(c.input(6), 2) : 0);
}

inline void run_contrib_rotary_embedding(Context& c) {
  if (flag_of(c, "is_packed_batching") || real_of(c, "scale", 1) != 1) unsupported({"packed batches or a scale"});
  require_rank(c.input(2), 2, "the cosines");
  const Index cached = 2 * size_of(c.input(2), 1);
  const Index stated = int_of(c, "rotary_embedding_dim", 0);
  const Index rotated = stated > 0 ? stated : cached;
  Tensor x = working_input(c, 0);
  const bool packed = x.rank() == 3;
  require(rotated > 0 && rotated % 2 == 0, "the rotated size must be positive and even");
  if (packed) x = split_heads(c, x, stated > 0 ? int_of(c, "num_heads") : size_of(x, 2) / rotated);
  require(cached == rotated || (cached == size_of(x, 3) && cached > rotated),
          "the caches must have half of the rotated size, or of the head size");
  Indices positions = indices_of(c, 1);
  if (positions.tensor.rank() < 2) {  // only the first position is given
    const Index first = index_in(scalar_integer(c, 1), size_of(c.input(2), 0));
    positions = Indices::zeros(c, {1, size_of(x, 2)});
    for (Index i = 0; i < positions.count(); ++i) positions[i] = first + i;
  }
  require_sizes(c.input(3), c.input(2).sizes(), "the sines");
  // ONNX Runtime steps through a wider cache by the rotated size too, and not by its rows.
  const auto angles = [&](const Tensor& cache) {
    const Index rows = size_of(cache, 0);
    const Tensor used = slice_axis(c, cache.reshaped({count(cache)}), 0, 0, rows * (rotated / 2));
    return gather(c, used.reshaped({rows, rotated / 2}), 0, positions);
  };
  const Tensor y = rotate(c, x, angles(c.input(2)), angles(c.input(3)), flag_of(c, "interleaved"));
  finish(c, 0, packed ? merge_heads(c, y) : y);
}

/// GroupQueryAttention. Each sequence of the batch has its own length in one cache.
class GroupedAttention {
 public:
  explicit GroupedAttention(Context& c)
      : c_(c),
        heads_(int_of(c, "num_heads")),
        window_(int_of(c, "local_window_size", -1)),
        keeps_window_(flag_of(c, "sliding_window_cache")),
        total_(scalar_integer(c, 6)) {}

  void run() {
    if (int_of(c_, "kv_cache_bit_width", 0) != 0 || c_.has_input(12) || c_.has_input(13) || wants(c_, 3))
      unsupported({"a quantized cache, or the scores"});
    require(c_.has_input(3) == c_.has_input(4), "past keys and values come together");
    require(!keeps_window_ || (c_.has_input(3) && window_ > 0 && size_of(c_.input(3), 2) >= window_),
            "a cache for a window must hold that window");
    const std::array<Tensor, 3> parts = projections();
    const Ints& sizes = parts[1].sizes();
    const Index buffer = c_.has_input(3) ? size_of(c_.input(3), 2) : 0;
    for (std::size_t input = 3; input < 5 && c_.has_input(input); ++input)
      require_sizes(c_.input(input), {sizes[0], sizes[1], buffer, sizes[3]}, "the past");
    const Indices last = indices_of(c_, 5);
    require(last.count() == sizes[0], "there must be one length for each sequence");
    require(total_ >= sizes[2], "the total length is less than that of the queries");
    const Ints cache{sizes[0], sizes[1], keeps_window_ ? buffer : std::max(buffer, total_), sizes[3]};
    const Tensor y = c_.allocate(parts[0].type(), parts[0].sizes());
    const std::array<Tensor, 2> present{c_.allocate(y.type(), cache), c_.allocate(y.type(), cache)};
    for (Index b = 0; y.count() > 0 && b < sizes[0]; ++b) {
      require(last[b] >= 0 && last[b] < total_, "a sequence is longer than the total length");
      // A prompt fills the whole length, and shorter ones are padded at their ends.
      const Index past = total_ == sizes[2] ? 0 : last[b] + 1 - sizes[2];
      const Index held = keeps_window_ ? std::min(past, buffer) : past;
      require(past >= 0 && held <= buffer, "a length does not suit the past");
      if (keeps_window_ && past + sizes[2] > buffer && (buffer > window_ || last[b] + 1 < sizes[2]))
        unsupported({"evicting from a cache that is longer than its window, or padded"});
      std::array<Tensor, 3> own;
      for (std::size_t i = 0; i < 3; ++i) {
        own[i] = slice_axis(c_, parts[i], 0, b, 1);
        if (i < 2 && flag_of(c_, "do_rotary")) own[i] = rotated(own[i], b, past);
        if (i == 0) continue;
        if (held > 0) own[i] = concatenate(c_, earlier(i + 2, b, held), own[i], 2);
        store(present[i - 1], b, own[i]);
      }
      const Tensor mixed = attend_one(own, b, past - held, last[b] + 1);
      Mover(y, mixed).copy(b * count(mixed), 0, count(mixed));
    }
    finish(c_, 0, merge_heads(c_, y));
    finish(c_, 1, present[0]);
    finish(c_, 2, present[1]);
  }

 private:
  /// Queries, keys and values by heads. Without keys, the first input packs all three.
  std::array<Tensor, 3> projections() const {
    const Index shared = int_of(c_, "kv_num_heads");
    require(heads_ > 0 && shared > 0, "the numbers of heads must be positive");
    if (!c_.has_input(1)) {
      const Tensor all = split_heads(c_, working_input(c_, 0), checked_add(heads_, checked_multiply(2, shared)));
      return {slice_axis(c_, all, 1, 0, heads_), slice_axis(c_, all, 1, heads_, shared),
              slice_axis(c_, all, 1, heads_ + shared, shared)};
    }
    std::array<Tensor, 3> parts;
    for (std::size_t i = 0; i < 3; ++i) parts[i] = split_heads(c_, working_input(c_, i), i == 0 ? heads_ : shared);
    const Ints& sizes = parts[0].sizes();
    if (size_of(parts[1], 2) != sizes[2]) unsupported({"keys of another length than the queries"});
    for (std::size_t i = 1; i < 3; ++i)
      require_sizes(parts[i], {sizes[0], shared, sizes[2], sizes[3]}, "the keys and values");
    return parts;
  }

  Tensor earlier(std::size_t input, Index b, Index length) const {
    const Tensor rows = slice_axis(c_, slice_axis(c_, c_.input(input), 0, b, 1), 2, 0, length);
    return convert(c_, rows, working_type(c_.input(0).type()));
  }

  Tensor rotated(const Tensor& x, Index b, Index past) const {
    const Indices positions = Indices::zeros(c_, {1, size_of(x, 2)});
    for (Index i = 0; i < positions.count(); ++i) positions[i] = past + i;
    if (c_.has_input(9)) {
      const Indices given = indices_of(c_, 9);
      require_sizes(given.tensor, {size_of(c_.input(0), 0), positions.count()}, "the positions");
      // Of a prompt's positions, only the very first is read.
      for (Index i = 0; i < positions.count(); ++i)
        positions[i] = total_ == positions.count() ? checked_add(given[0], i) : given[b * positions.count() + i];
    }
    require_rank(c_.input(7), 2, "the cosines");
    require_sizes(c_.input(8), c_.input(7).sizes(), "the sines");
    return rotate(c_, x, gather(c_, c_.input(7), 0, positions), gather(c_, c_.input(8), 0, positions),
                  flag_of(c_, "rotary_interleaved"));
  }

  /// Puts as many of the last rows as fit at the start of a sequence's cache.
  static void store(const Tensor& cache, Index b, const Tensor& rows) {
    const Ints& sizes = cache.sizes();
    const Index length = size_of(rows, 2);
    const Index kept = std::min(length, sizes[2]);
    const Mover mover(cache, rows);
    for (Index head = 0; head < sizes[1]; ++head)
      mover.copy((b * sizes[1] + head) * sizes[2] * sizes[3], ((head + 1) * length - kept) * sizes[3], kept * sizes[3]);
  }

  /// The keys start at the position `first`, end with those of the queries, and are padding from `length` on.
  Tensor attend_one(const std::array<Tensor, 3>& own, Index b, Index first, Index length) const {
    const Index queries = size_of(own[0], 2);
    const Index keys = size_of(own[1], 2);
    const Tensor zero = scalar_of(own[0].type(), 0);
    const Tensor counts = causal_mask(c_, 1, keys, length - first - 1);
    Tensor scores =
        combine(c_, op::Mul, matmul(c_, own[0], repeat_heads(c_, own[1], heads_), true), score_scale(c_, own[0]));
    scores = where(c_, counts, scores, zero);
    if (const double cap = real_of(c_, "softcap", 0); cap > 0)
      scores = combine(c_, op::Mul, apply(c_, {op::Tanh}, combine(c_, op::Div, scores, cap)), cap);
    if (c_.has_input(10)) {
      require_rank(c_.input(10), 4, "the bias");
      const Tensor row = slice_axis(c_, working_input(c_, 10), 0, size_of(c_.input(10), 0) == 1 ? 0 : b, 1);
      const Tensor bias = slice_axis(c_, row, 3, first, keys);
      broadcast_strides(bias.sizes(), scores.sizes());
      scores = combine(c_, op::Add, scores, bias);
    }
    const Tensor hidden = scalar_of(scores.type(), -HUGE_VAL);
    scores = where(c_, causal_mask(c_, queries, keys, keys - queries), scores, hidden);
    if (window_ > 0) scores = where(c_, causal_mask(c_, queries, keys, keys - queries - window_), hidden, scores);
    if (c_.has_input(11) || int_of(c_, "smooth_softmax", 0) == 1) {  // one more score, which weighs no value
      const Tensor sink = c_.has_input(11) ? working_input(c_, 11).reshaped({heads_, 1, 1}) : zero;
      scores = concatenate(c_, scores, expand(c_, sink, {1, heads_, queries, 1}), 3);
    }
    const Tensor weights = where(c_, counts, slice_axis(c_, softmax(c_, scores, 3), 3, 0, keys), zero);
    return matmul(c_, weights, repeat_heads(c_, own[2], heads_));
  }

  Context& c_;
  Index heads_;
  Index window_;
  bool keeps_window_;
  Index total_;
};

inline void run_group_query_attention(Context& c) { GroupedAttention(c).run(); }

DIMGUARD_INLINE void add_contrib_attention_kernels(Kernels& table) {
  add_all(table, "com.microsoft", 1,
          {{"Attention", run_projecting_attention},
           {"GroupQueryAttention", run_group_query_attention},
           {"MultiHeadAttention", run_multi_head_attention},
           {"RotaryEmbedding", run_contrib_rotary_embedding}});
}

}  // namespace dimguard::detail::kernels
