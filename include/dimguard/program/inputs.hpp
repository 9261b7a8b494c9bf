// The inputs of a run, and checking them against a program.
#pragma once

#include <initializer_list>

#include "dimguard/eval/datum.hpp"
#include "dimguard/program/program.hpp"

namespace dimguard {

/// The inputs of a run, as in `{x, y}` or `{{"ids", ids}, {"mask", mask}}`. One without a name goes by its place among
/// the program's inputs that have no default; those with a default follow them.
class Inputs {
 public:
  /// One input.
  struct Entry {
    /// @{
    /// For the next input in order.
    Entry(Tensor tensor) : datum(std::move(tensor)) {}
    Entry(Datum given) : datum(std::move(given)) {}
    /// @}
    /// For the input of this name.
    Entry(std::string key, Datum given) : name(std::move(key)), datum(std::move(given)) {}
    std::string name;  ///< Empty if the entry goes by its place.
    Datum datum;       ///< The input's contents.
  };

  Inputs() = default;
  /// As in `{x, y}` or `{{"x", x}, {"y", y}}`.
  Inputs(std::initializer_list<Entry> entries) : entries_(entries) {}
  /// @{
  /// One for each input, in order.
  Inputs(const std::vector<Tensor>& tensors) : entries_(tensors.begin(), tensors.end()) {}
  Inputs(const Data& data) : entries_(data.begin(), data.end()) {}
  /// @}

  /// Adds one; the name may be empty.
  Inputs& add(std::string name, Datum datum) {
    entries_.emplace_back(std::move(name), std::move(datum));
    return *this;
  }
  /// As they were given.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

namespace detail {

/// One datum for each input of the graph; nothing where its default holds, or an optional is empty. Throws
/// `EvaluationError` for an input that is missing, unknown or given twice.
DIMGUARD_INLINE Data arrange_inputs(const GraphData& graph, const Inputs& inputs);

/// Throws `EvaluationError` unless arranged inputs have their declared types and sizes, with one size for one name,
/// inside the program's ranges and guards.
DIMGUARD_INLINE void check_inputs(const ProgramState& state, const Data& inputs);

}  // namespace detail
}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/inputs.ipp"
#endif
