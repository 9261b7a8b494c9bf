// Building a program node by node, for front ends whose ranks are known only at run time. The typed front end is a
// thin layer over this.
#pragma once

#include <functional>
#include <source_location>
#include <unordered_set>

#include "dimguard/program/impl/appender.hpp"

namespace dimguard {

/// One axis of an input: a number, or the name of a dimension.
struct InputAxis {
  /// An axis of this size.
  template <std::integral Integer>
  InputAxis(Integer number) : size(static_cast<std::int64_t>(number)) {}
  /// @{
  /// An axis that is the dimension of this name.
  InputAxis(std::string dimension) : name(std::move(dimension)) {}
  InputAxis(const char* dimension) : name(dimension) {}
  /// @}

  std::optional<std::int64_t> size;  ///< Absent for a named dimension.
  std::string name;                  ///< Empty for a number.
};

/// An input of a program that is being built, as in `{"x", ElementType::Float, {"batch", 64}}`.
struct InputDeclaration {
  std::string name;                       ///< The input's name in the model.
  ElementType type = ElementType::Float;  ///< The type of its elements.
  std::vector<InputAxis> axes{};          ///< A number or a name for each axis.
};

/// The opset at which programs are built, unless the `Builder` is given another. `save` converts to others.
inline constexpr int traced_opset = 23;

namespace detail {

class Trace;

/// The form in which an error suggests a declaration.
enum class DeclarationStyle : std::uint8_t { Types, Data };

/// A base, so that the program exists before the `Appender` that refers to it.
struct OwnedProgram {
  std::unique_ptr<ProgramState> owned;
};

}  // namespace detail

/// What every front end may do: all of `Emitter`, and the following. Each node is inferred at once, and what it
/// requires of sizes is known from then on. A node that can't run at any size throws `ModelError`.
class BasicBuilder : private detail::OwnedProgram, public detail::Appender {
 public:
  /// Makes the nodes of a branch, and returns its results. It may read any value made so far.
  using Branch = std::function<Values()>;
  /// Makes the nodes of one step from the state and one item of each sequence. Returns the next state, then the items
  /// of the outputs.
  using ScanBody = std::function<Values(const Values& state, const Values& items)>;

  /// The input of this name. Throws `UsageError` if there is none.
  DIMGUARD_INLINE Value input(std::string_view name) const;
  /// The size of an input dimension, or of a formula of them such as "past + seq".
  DIMGUARD_INLINE Dim dim(std::string_view name) const;
  /// The size of an input dimension, with the name in its type, so that the compiler checks a guard on it.
  template <detail::FixedString Name>
  DimOf<Name> dim() const {
    return DimOf<Name>(dim(Name.view()));
  }
  /// A weight that the model stores under `name`.
  DIMGUARD_INLINE Value parameter(const std::string& name, Tensor data);
  /// `stem`, with a number if that is taken: a name for one parameter or output, which nothing else will get.
  DIMGUARD_INLINE std::string unused_name(std::string_view stem);
  /// Adds an output.
  DIMGUARD_INLINE void output(const std::string& name, Value value);

  /// The nodes that follow come from this place in the front end's source.
  DIMGUARD_INLINE BasicBuilder& at(SourceLocation place);
  /// The nodes that follow come from this line of C++.
  DIMGUARD_INLINE BasicBuilder& at(const std::source_location& place = std::source_location::current());

  /// The one element of an integer or boolean tensor, as a size.
  DIMGUARD_INLINE Dim item(Value value);
  /// Makes the program fail at run time unless `holds`, which is known from here on, within this branch or body.
  DIMGUARD_INLINE void check(Cond holds);
  /// States a condition on the input dimensions that is kept with their ranges, and makes no node. Any other
  /// condition, and one within a branch or body, becomes a `check`, and then this returns false.
  DIMGUARD_INLINE bool assume(Cond holds);

  /// The results of one branch or the other. A condition that is proven or refuted makes only its branch.
  DIMGUARD_INLINE Values cond(Cond holds, const Branch& then, const Branch& otherwise);
  /// Runs `body` along the first axis of `sequences`. Returns the last state, then the stacked outputs.
  DIMGUARD_INLINE Values scan(const Values& initial, const Values& sequences, const ScanBody& body);
  /// Replaces the state by `body(state)` for as long as `goes_on(state)`, a boolean scalar, is true. Like `scan`, it
  /// calls `body` again if the state turns out to change its sizes.
  DIMGUARD_INLINE Values while_loop(const Values& initial, const std::function<Value(const Values&)>& goes_on,
                                    const std::function<Values(const Values&)>& body);

 private:
  template <class P, class N>
  friend class Builder;
  DIMGUARD_INLINE BasicBuilder(detail::PolicyValue policy, const std::vector<InputDeclaration>& inputs,
                               ProgramOptions options, detail::DeclarationStyle style, int opset = traced_opset);
  DIMGUARD_INLINE std::unique_ptr<detail::ProgramState> release();
  DIMGUARD_INLINE bool guard_here(Cond holds, detail::NeedsValue needs);
  DIMGUARD_INLINE std::int64_t specialize_here(Dim size, detail::NeedsValue needs);
  DIMGUARD_INLINE Ints static_sizes(Value value) const;

  friend class detail::Trace;
  class Subgraphs;
  /// Makes the nodes of one trip. Returns whether to go on, the next state, and the items of the outputs.
  using LoopBody = std::function<Values(Value counter, const Values& state)>;

  /// Throws `UsageError` once the program has been handed over.
  DIMGUARD_INLINE detail::ProgramState& program() const;
  DIMGUARD_INLINE detail::Facts& facts() const final;
  DIMGUARD_INLINE void place(detail::NodeData& node) final;
  DIMGUARD_INLINE void place(detail::ValueData& literal) final;
  DIMGUARD_INLINE detail::ValueData* reachable(detail::ValueData& value) final;
  DIMGUARD_INLINE std::string where() const;
  DIMGUARD_INLINE Guard asker() const;
  DIMGUARD_INLINE bool claim(const std::string& name);
  DIMGUARD_INLINE void pin_nodes_after(const detail::NodeData* last);
  DIMGUARD_INLINE void set_results(const Values& results);
  DIMGUARD_INLINE Values loop(std::optional<Dim> trips, Value enters, const Values& initial, const LoopBody& body);

  detail::DeclarationStyle style_;
  std::vector<std::pair<std::string, Value>> outputs_;
  std::unordered_map<std::string, Value> parameters_;
  std::unordered_set<std::string> reserved_names_;
  Values checks_;  // of the current graph: each is 0 unless it fails
};

/// Builds a `Program<P>`. `N` is what the front end needs, which `P` must grant.
template <class P, class N = Needs<>>
class Builder final : public BasicBuilder {
 public:
  using needs = N;  ///< What the front end may ask of the example.

  /// The dimensions get their hints, ranges and examples from `options`, as those of a loaded model do. The
  /// nodes are those of `opset`, which must be 14 or later.
  explicit Builder(const std::vector<InputDeclaration>& inputs, ProgramOptions options = {}, int opset = traced_opset)
      : BasicBuilder(detail::policy_value<P>, inputs, std::move(options), detail::DeclarationStyle::Data, opset) {
    static_cast<void>(detail::Admission<P, Builder>::value);
  }

  /// Needs the examples of its dimensions. Whether `holds` is true of the example; the program then holds only where
  /// the answer is the same.
  template <std::convertible_to<Cond> C = Cond>
  bool guard(C holds) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: guard(cond) reads the example sizes; use Builder<Policy, Needs<Examples>>, or branch in "
                  "the graph with cond()");
    static_cast<void>(detail::CoverCheck<N, C>::value);
    return guard_here(holds, detail::needs_value<N>);
  }

  /// Needs the examples of its dimensions. The example's value of `size`, to which it is fixed from now on.
  template <std::convertible_to<Dim> S = Dim>
  std::int64_t specialize(S size) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: specialize(dim) reads the example sizes; use Builder<Policy, Needs<Examples>>, or compute "
                  "it at run time with size_value(dim)");
    static_cast<void>(detail::CoverCheck<N, S>::value);
    return specialize_here(size, detail::needs_value<N>);
  }

  /// Needs `StaticShapes`. The shape as integers. Throws `PolicyError` for a size that depends on data.
  Ints sizes(Value value) const {
    static_assert(N::template has<StaticShapes>,
                  "dimguard: sizes(value) takes every size for an integer; use Builder<Policy, Needs<StaticShapes>>, "
                  "or use value.shape()");
    return static_sizes(value);
  }

  /// Hands over the program, after which the builder must not be used. Throws `PolicyError`, with declarations that
  /// would do, if its operators narrow a DYNAMIC dimension.
  Program<P> finish() { return detail::ProgramAccess::make<P>(release()); }
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/builder.ipp"
#include "dimguard/trace/impl/subgraphs.ipp"
#endif
