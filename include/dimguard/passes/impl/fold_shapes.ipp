#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/passes/fold_shapes.hpp"

namespace dimguard::detail::shape_folding {

inline bool are_numbers(std::span<const Dim> dims) {
  return std::all_of(dims.begin(), dims.end(), [](Dim dim) { return static_cast<bool>(constant(dim)); });
}

inline Ints numbers_of(std::span<const Dim> dims) {
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim dim : dims) numbers.push_back(constant(dim).value());
  return numbers;
}

inline std::size_t contents_hash(Value value) {
  std::size_t hash = static_cast<std::size_t>(value.element_type()) + 64 * value.shape().rank();
  for (const Dim dim : *value.elements()) hash = hash * 31 + DimHash{}(dim);
  return hash;
}

inline bool has_same_contents(Value a, Value b) {
  return a.element_type() == b.element_type() && identical(a.shape(), b.shape()) &&
         std::equal(a.elements()->begin(), a.elements()->end(), b.elements()->begin(), b.elements()->end(),
                    DimIdentical{});
}

inline void fold_reshape_target(BasicRewriter& rw, Node reshape) {
  const Shape& shape = reshape.output().shape();
  if (!reshape.input(0) || !reshape.input(1) || reshape.input(1).tensor() != nullptr || !shape.ranked()) return;
  if (const std::optional<Ints> target = rw.constant_reshape_target(reshape.input(0).shape(), shape.dims())) {
    rw.try_replace(reshape.output(), rw.add(op::Reshape, {reshape.input(0), rw.integers(*target)}), "constant-target");
  }
}

}  // namespace dimguard::detail::shape_folding

namespace dimguard::passes {

DIMGUARD_INLINE void FoldShapes::operator()(Rewriter<needs>& rw) const {
  namespace folding = detail::shape_folding;
  std::unordered_map<std::size_t, Value> first_with_contents;
  for (const Node node : rw.nodes()) {
    if (node.op() == op::Constant) continue;
    for (const Value value : node.outputs()) {
      if (!value || value.use_count() == 0 || value.elements() == nullptr) continue;
      if (folding::are_numbers(*value.elements())) {
        const Tensor tensor = Tensor::from_integers(value.element_type(), folding::numbers_of(value.shape().dims()),
                                                    folding::numbers_of(*value.elements()));
        rw.try_replace(value, rw.literal(tensor), "constant-contents");
        continue;
      }
      const auto [first, is_new] = first_with_contents.emplace(folding::contents_hash(value), value);
      if (is_new) continue;
      const bool usable = first->second.producer().attached() && folding::has_same_contents(first->second, value);
      if (!usable || !rw.try_replace(value, first->second, "equal-contents")) first->second = value;
    }
    if (node.attached() && node.op() == op::Reshape && node.output()) folding::fold_reshape_target(rw, node);
  }
}

}  // namespace dimguard::passes
