// What kind of function an operator is. Passes ask for these instead of keeping lists of operators.
#pragma once

#include <cstdint>

namespace dimguard {

/// A property of an operator, or with `|` a set of them. Ask with `Node::is`; give them with `OperatorTraits`.
enum class Trait : std::uint32_t {
  /// Nothing is known: the node is neither removed, merged nor moved.
  None = 0,
  /// Equal inputs give equal outputs, with no other effect. Every other trait implies it, unless `Random` is there.
  Pure = 1U << 0U,
  /// It draws random numbers, and has no other effect.
  Random = 1U << 1U,
  /// Each element of its one output is a function of the same element of input 0. Other inputs have one element.
  Unary = 1U << 2U,
  /// Each element of its one output is a function of the same element of each input, after broadcasting them.
  Broadcasting = 1U << 3U,
  /// The order of its inputs does not matter.
  Commutative = 1U << 4U,
  /// `f(f(x))` is `f(x)` if it is `Unary`, and `f(x, x)` is `x` if it is `Broadcasting`.
  Idempotent = 1U << 5U,
  /// `f(f(x))` is `x`.
  Involution = 1U << 6U,
  /// It tells whether its first input is equal to, below or above its second.
  Comparison = 1U << 7U,
  /// Each element of its outputs is one of input 0, as for Slice, Gather and Expand.
  Selection = 1U << 8U,
  /// A `Selection` that leaves no element out, unless its result is empty, as Transpose and Tile are.
  Rearrangement = 1U << 9U,
  /// A `Rearrangement` that gives each element once, in its order, under another shape.
  View = 1U << 10U,
  /// It reduces axes of input 0, which stay with size 1 unless its attribute `keepdims` is 0.
  Reduction = 1U << 11U,
  /// It standardizes input 0, and scales the result by input 1.
  Normalization = 1U << 12U,
  /// It sums products of its inputs' elements, as MatMul and Conv do.
  Product = 1U << 13U,
  /// A recurrent layer, each of whose outputs may be omitted.
  Recurrent = 1U << 14U,
  /// It runs a subgraph repeatedly, and passes its inputs to that.
  Loop = 1U << 15U,
  /// It sorts or rounds the elements of input 0 in a way that is not defined for NaN and infinities.
  Ordering = 1U << 16U,
  /// The size of a result depends on the elements of its data, as for NonZero.
  DataDependent = 1U << 17U,
  /// Its time is not bounded by a multiple of its inputs' and outputs' sizes, unless it is a plain matrix product.
  Superlinear = 1U << 18U,
  /// Omitting an output after the first changes none of the others.
  SideOutputs = 1U << 19U,
  /// To ask for either kind. An operator is given one of the two.
  Elementwise = Unary | Broadcasting,
};

/// The traits of both sets.
constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

/// Whether `traits` has any of `wanted`.
constexpr bool has_trait(Trait traits, Trait wanted) {
  return (static_cast<std::uint32_t>(traits) & static_cast<std::uint32_t>(wanted)) != 0;
}

namespace detail {

constexpr Trait with_implied(Trait traits) {
  if (has_trait(traits, Trait::View)) traits = traits | Trait::Rearrangement;
  if (has_trait(traits, Trait::Rearrangement)) traits = traits | Trait::Selection;
  return traits == Trait::None || has_trait(traits, Trait::Random) ? traits : traits | Trait::Pure;
}

constexpr Trait without(Trait traits, Trait unwanted) {
  return static_cast<Trait>(static_cast<std::uint32_t>(traits) & ~static_cast<std::uint32_t>(unwanted));
}

}  // namespace detail
}  // namespace dimguard
