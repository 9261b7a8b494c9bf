#pragma once

#include "dimguard/passes/fuse_rotary_embeddings.hpp"
#include "dimguard/passes/impl/non_empty.hpp"
#include "dimguard/passes/impl/rotary_pairs.hpp"

namespace dimguard::passes::detail::rotary {

/// Makes ONNX's RotaryEmbedding where the opset has it, and else ONNX Runtime's. The tables have an entry for each
/// pair.
inline Result rotated(BasicRewriter& rw, Node scope, Value features, Value cosines, Value sines, bool is_interleaved) {
  if (!same_shape(rw, scope, features.shape(), scope.output().shape()))
    return decline("the tables broadcast the features");
  if (!identical(cosines.shape(), sines.shape()) || cosines.shape().rank() > 4)
    return decline("the tables differ in shape");
  // The axis of the heads is the one along which the tables do not vary.
  const auto is_shared = [&](std::int64_t axis) {
    return size_from_back(cosines.shape(), static_cast<std::size_t>(3 - axis)).is(1) &&
           is_positive_number(features.shape()[axis]);
  };
  if (!is_shared(1) && !is_shared(2)) return decline("the heads don't share the tables, or their number is not fixed");
  const Ints stored = is_shared(1) ? in_order(4) : heads_swapped();
  const Heads heads = behind_transposes({features, stored});
  const bool packs = heads.order == heads_swapped();
  const Value input = packs ? packed(rw, scope, heads) : apart(rw, heads);
  Attributes attributes{{"interleaved", is_interleaved}};
  if (packs) attributes.emplace_back("num_heads", constant(heads.count()).value());

  const bool is_standard = rw.has(op::RotaryEmbedding);
  const bool is_per_sample = is_standard || !size_from_back(cosines.shape(), 3).is(1);
  const Dims sizes{is_per_sample ? heads.batch() : Dim(1), heads.length(), cosines.shape()[-1]};
  const auto by_token = [&](Value table) {
    return expanded(rw, scope, rw.squeeze(at_rank(rw, table, 4), {stored[1]}), sizes);
  };
  Value result;
  if (is_standard) {
    result = rw.add(op::RotaryEmbedding, {input, by_token(cosines), by_token(sines)}, attributes);
  } else {
    if (!is_never_empty(rw, scope, {sizes[0], sizes[1]}, "RotaryEmbedding")) return decline("the tables may be empty");
    const auto rows = [&](Value table) { return rw.add(op::Flatten, {by_token(table)}, {{"axis", 2}}); };
    Value positions = rw.integers({0});  // a single position is that of the first token
    if (is_per_sample) {
      const auto integer = [&](double number) { return rw.scalar(ElementType::Int64, number); };
      positions = rw.reshape(rw.add(op::Range, {integer(0), rw.size_value(sizes[0] * sizes[1]), integer(1)}),
                             Dims{sizes[0], sizes[1]});
    }
    result =
        rw.add_node("com.microsoft", "RotaryEmbedding", {input, positions, rows(cosines), rows(sines)}, attributes, 1)
            .output();
  }
  const Heads turned = packs ? unpacked(rw, result, heads.count(), heads.size()) : Heads{result};
  return transposed(rw, turned.value, permuted(turned.order, stored));
}

/// The pairs of `features`, if `turned` has `(-second, first)` for each of them.
inline std::optional<Pairs> quarter_turn(Value features, Value turned) {
  const std::optional<Joined> members = members_of(turned);
  if (!members || members->first.producer().op() != op::Neg) return std::nullopt;
  const std::optional<Pairs> pairs = pairs_of(members->second, members->first.producer().input(0));
  if (!pairs || pairs->is_interleaved != members->is_interleaved) return std::nullopt;
  if (!has_fixed_width(features) || !identical(features.shape(), turned.shape())) return std::nullopt;
  const Value source = pairs->features.source;
  if (!source.shape().has_rank(5)) return pairs->features == stretch_of(features) ? pairs : std::nullopt;
  const auto behind_view = [](Value value) {
    return value.producer().is(Trait::View) ? value.producer().input(0) : value;
  };
  return behind_view(source) == features || behind_view(source) == behind_view(features) ? pairs : std::nullopt;
}

inline bool is_quarter_turn(Value features, Value turned) { return quarter_turn(features, turned).has_value(); }

/// For `features * cosines + turned * sines`.
inline Result rotate_whole(BasicRewriter& rw, Node sum, Value features, Value turned, Value cosines, Value sines) {
  const bool is_interleaved = quarter_turn(features, turned).value().is_interleaved;
  const std::int64_t width = width_of(features);
  Values tables{cosines, sines};
  for (Value& table : tables) {
    if (!has_fixed_width(table) || width_of(table) != width || !agrees_within_pairs(table, is_interleaved))
      return decline("could not prove that the tables have one angle for both features of a pair");
    table = is_interleaved ? rw.slice(table, {0}, {width}, {-1}, {2}) : rw.slice(table, {0}, {width / 2}, {-1});
  }
  return rotated(rw, sum, features, tables[0], tables[1], is_interleaved);
}

inline bool is_paired(Value first, Value second) { return pairs_of(first, second).has_value(); }

/// For joining `first * cosines - second * sines` with `second * cosines + first * sines`.
inline Result rotate_members(BasicRewriter& rw, Value result, Value first, Value second, Value cosines, Value sines) {
  const Pairs pairs = pairs_of(first, second).value();
  const std::optional<Joined> members = members_of(result);
  if (!members || members->is_interleaved != pairs.is_interleaved)
    return decline("the pairs are joined in another order than they were cut");
  if (!first.shape().has_rank(4) || !has_fixed_width(cosines) || width_of(cosines) != width_of(first))
    return decline("the tables have no entry for each pair");
  const auto [source, begin, end] = pairs.features;
  Value features = source;
  if (source.shape().has_rank(5)) {
    features = rw.add(op::Reshape, {source, rw.integers({0, 0, 0, end})});
  } else if (end - begin != width_of(source)) {
    features = rw.slice(source, {begin}, {end}, {3});
  }
  return rotated(rw, result.producer(), features, cosines, sines, pairs.is_interleaved);
}

inline bool has_kernel(Value result) {
  return result.element_type() == ElementType::Float || result.element_type() == ElementType::Float16;
}

inline void fuse(Rewriter<Needs<>>& rw) {
  static constexpr auto cosines = pattern::any<"cosines">;
  static constexpr auto sines = pattern::any<"sines">;
  static const auto rules = [] {
    const auto view = [](const auto& value) { return having(Trait::View)(value, etc); };
    const auto first = x * cosines - y * sines;
    const auto second = y * cosines + x * sines;
    return rule_set(rule("rotary", x * cosines + y * sines)
                        .when("one product is of the other's features, turned by a quarter", is_quarter_turn, x, y)
                        .when("it is float or float16", has_kernel, matched)
                        .exclusive()
                        .to(rotate_whole, matched, x, y, cosines, sines),
                    rule("rotary-pairs", either(Concat(first, second), view(Concat(view(first), view(second)))))
                        .when("the operands are the members of pairs of features", is_paired, x, y)
                        .when("it is float or float16", has_kernel, matched)
                        .exclusive()
                        .to(rotate_members, matched, x, y, cosines, sines));
  }();
  rules(rw);
}

}  // namespace dimguard::passes::detail::rotary

namespace dimguard::passes {

DIMGUARD_INLINE void FuseRotaryEmbeddings::operator()(Rewriter<needs>& rw) const {
  if (rw.has(op::RotaryEmbedding) || target == Target::OnnxRuntime) detail::rotary::fuse(rw);
}

}  // namespace dimguard::passes
