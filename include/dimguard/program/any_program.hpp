// The part of a program that does not depend on its policy. Include `program.hpp`, which brings the bodies.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "dimguard/ir/graph.hpp"
#include "dimguard/sizes/dimension.hpp"
#include "dimguard/sizes/named.hpp"
#include "dimguard/symbolic/symbol.hpp"

// Marks the bodies that `pass.hpp` declares but does not include. A pass can run only on a program and in a pipeline,
// and the units that make those emit these bodies, mergeable, for the units that do not have them.
#ifdef DIMGUARD_PRECOMPILED
#define DIMGUARD_EMITTED
#else
#define DIMGUARD_EMITTED [[gnu::used]] inline
#endif

namespace dimguard {

namespace detail {
struct ProgramState;
struct ProgramAccess;
}  // namespace detail

/// What can be read from a program under any policy. Functions that only read take this.
class AnyProgram {
 public:
  AnyProgram(const AnyProgram&) = delete;
  AnyProgram& operator=(const AnyProgram&) = delete;
  ~AnyProgram();

  /// The main graph.
  Graph graph() const;
  /// The value of this name, in any graph. Throws `UsageError` if there is none. Takes linear time.
  Value value(std::string_view name) const;
  /// The version of the default domain.
  int opset() const;
  /// The nodes that do work, in all graphs and functions. Constant nodes do none.
  std::size_t node_count() const;

  /// The symbolic input dimensions, in the order of the inputs.
  std::vector<Dimension> dimensions() const;
  /// The size of the dimension of this name. Throws `UsageError` if there is none.
  Dim dim(std::string_view name) const;
  /// The same, with the name in its type.
  template <detail::FixedString Name>
  DimOf<Name> dim() const {
    return DimOf<Name>(dim(Name.view()));
  }
  /// Bounds that hold on every input on which the program runs.
  Interval bounds(Dim dim) const;
  /// Whether `cond` holds on every input on which the program runs.
  bool proven(Cond cond) const;

  /// The guards, in the order in which they were taken.
  std::span<const Guard> guards() const;
  /// Every warning, conflict, guard and specialization so far.
  std::span<const Finding> findings() const;

 protected:
  /// Only a `Program` makes one.
  explicit AnyProgram(std::unique_ptr<detail::ProgramState> state);
  /// @{
  /// Protected, so that a program of one policy can't be moved into one of another.
  AnyProgram(AnyProgram&&) noexcept;
  AnyProgram& operator=(AnyProgram&&) noexcept;
  /// @}

 private:
  friend struct detail::ProgramAccess;
  std::unique_ptr<detail::ProgramState> state_;
};

template <class P>
class Program;

}  // namespace dimguard
