// What a lowering is given: one call of a PyTorch operator, with its arguments and what the file says of its results.
#pragma once

#include "dimguard/trace/builder.hpp"

namespace dimguard {

namespace pt2::detail {
class Interpreter;
struct Graph;
struct Node;
struct Slot;
struct TensorInfo;
}  // namespace pt2::detail

/// An argument or a result of a PyTorch operator.
class TorchValue {
 public:
  /// What it is in Python. `Other` is a device, a layout, a memory format or an object.
  enum class Kind : std::uint8_t { None, Tensor, Integer, Boolean, Real, Text, List, Type, Graph, Other };

  /// None.
  TorchValue() = default;
  /// A tensor, or None if there is no value.
  TorchValue(Value value) : kind(value ? Kind::Tensor : Kind::None), tensor(value) {}
  /// An int or a SymInt.
  TorchValue(Dim size) : kind(Kind::Integer), integer(size) {}
  /// A bool or a SymBool.
  TorchValue(Cond holds) : kind(Kind::Boolean), integer(select(holds, 1, 0)) {}
  /// A list, or several results.
  TorchValue(std::vector<TorchValue> parts) : kind(Kind::List), items(std::move(parts)) {}
  /// A list of tensors.
  TorchValue(const Values& values) : kind(Kind::List), items(values.begin(), values.end()) {}

  /// A tensor or a number, as a tensor of the type `to`. Without one, numbers are int64, bool or double.
  DIMGUARD_INLINE Value to_tensor(BasicBuilder& builder, ElementType to = ElementType::Undefined) const;

  Kind kind = Kind::None;                     ///< Which of the following is meant.
  ElementType type = ElementType::Undefined;  ///< For `Kind::Type`.
  /// For `Kind::Tensor`; a complex one has a further last axis of 2. For a `Kind::Real` that is computed at run time,
  /// a double scalar.
  Value tensor;
  Dim integer;      ///< For `Kind::Integer`; 0 or 1 for `Kind::Boolean`.
  double real = 0;  ///< For a `Kind::Real` without `tensor`.
  /// For a computed `Kind::Real` that is exactly `integer / denominator`; else 0. Rounding it gives a formula.
  std::int64_t denominator = 0;
  std::string text;               ///< For `Kind::Text`.
  std::vector<TorchValue> items;  ///< For `Kind::List`.

 private:
  friend class TorchCall;
  friend class pt2::detail::Interpreter;
  pt2::detail::Slot* slot_ = nullptr;  // where in-place operators find and change the tensor
  const pt2::detail::TensorInfo* info_ = nullptr;
  const pt2::detail::Graph* graph_ = nullptr;
};

/// Picks an argument, by its name in the operator's schema or by its position. A file leaves out arguments that have
/// their default, so only those without one have a sure position.
struct TorchKey {
  /// By name.
  TorchKey(const char* given) : name(given) {}
  /// By position.
  template <std::integral Integer>
  TorchKey(Integer given) : position(static_cast<std::size_t>(given)) {}

  std::string_view name;     ///< Empty for a position.
  std::size_t position = 0;  ///< From 0.
};

/// How PyTorch held a tensor when it was exported.
struct TorchLayout {
  Ints sizes;                          ///< -1 where the size is symbolic.
  bool is_complex = false;             ///< Whether its elements are.
  bool is_dense = false;               ///< Whether it has neither gaps nor overlaps.
  bool is_contiguous = false;          ///< Whether it is dense and row-major.
  Ints order;                          ///< If it is dense: the axes, from the largest stride to the smallest.
  std::optional<std::int64_t> offset;  ///< Where it starts in its storage, unless that is symbolic.
};

class TorchCall;

/// Makes the nodes of one call, and returns its result, or a list of them. They are then cast to the recorded types.
using TorchLowering = std::function<TorchValue(TorchCall&)>;

/// One call of an operator. What is asked for and is missing or of another kind throws `ModelError`.
class TorchCall {
 public:
  /// Makes the nodes, each with the Python line of this call.
  DIMGUARD_INLINE BasicBuilder& builder() const;
  /// The name under which the lowering was found, such as "aten.add" for `aten.add_.Tensor`.
  std::string_view name() const { return name_; }

  /// How many arguments the file gives.
  std::size_t argument_count() const { return arguments_.size(); }
  /// None if the file leaves it out.
  DIMGUARD_INLINE const TorchValue& argument(TorchKey key) const;
  /// Whether it is given, and is not None.
  bool has(TorchKey key) const { return argument(key).kind != TorchValue::Kind::None; }
  /// Replaces or adds an argument, so that the call can be handed to another lowering.
  DIMGUARD_INLINE void set(TorchKey key, TorchValue value);

  /// A tensor or a number, as `TorchValue::to_tensor` gives it.
  DIMGUARD_INLINE Value tensor(TorchKey key, ElementType type = ElementType::Undefined) const;
  /// An integer, which may be symbolic.
  DIMGUARD_INLINE Dim size(TorchKey key, std::optional<Dim> fallback = {}) const;
  /// A list of them. A lone integer is a list of one, and None is empty.
  DIMGUARD_INLINE Dims sizes(TorchKey key) const;
  /// An integer that must be a plain number.
  DIMGUARD_INLINE std::int64_t integer(TorchKey key, std::optional<std::int64_t> fallback = {}) const;
  /// A list of them, as for `sizes`.
  DIMGUARD_INLINE Ints integers(TorchKey key) const;
  /// Any plain number.
  DIMGUARD_INLINE double real(TorchKey key, std::optional<double> fallback = {}) const;
  /// A plain bool.
  bool flag(TorchKey key, bool fallback = false) const { return integer(key, fallback ? 1 : 0) != 0; }
  /// A string.
  DIMGUARD_INLINE std::string text(TorchKey key, std::string_view fallback = {}) const;
  /// Of a tensor argument.
  DIMGUARD_INLINE TorchLayout layout(TorchKey key) const;

  /// The number of results. Here and below, the items of a list count one by one.
  DIMGUARD_INLINE std::size_t result_count() const;
  /// The element type that PyTorch gave a tensor result; of a complex one, that of its parts.
  DIMGUARD_INLINE ElementType result_type(std::size_t index = 0) const;
  /// Of a tensor result.
  DIMGUARD_INLINE TorchLayout result_layout(std::size_t index = 0) const;
  /// Whether anything reads a result. The lowering may give None for one that nothing does.
  DIMGUARD_INLINE bool is_used(std::size_t index) const;

  /// Says that the results share their storage with the first argument, so that a change to one shows in the others.
  /// `write_back` gets this call with a changed result as the argument "src", and returns the changed first argument.
  /// Without it, the lowering is applied to the elements' positions, so it must work on int64.
  DIMGUARD_INLINE void results_are_views(TorchLowering write_back = {});
  /// Whether `results_are_views` has been called.
  bool makes_views() const { return makes_views_; }
  /// Changes a tensor argument in place.
  DIMGUARD_INLINE void assign(TorchKey key, Value value) const;
  /// Lowers an argument that is a graph, and returns its results.
  DIMGUARD_INLINE std::vector<TorchValue> run(TorchKey graph, const std::vector<TorchValue>& inputs) const;
  /// A condition on the input sizes is reported, and kept with the ranges. Any other is checked at run time.
  DIMGUARD_INLINE void require(Cond holds) const;
  /// Adds a warning, with the Python line.
  DIMGUARD_INLINE void warn(const std::string& message) const;

 private:
  friend class pt2::detail::Interpreter;
  TorchCall(pt2::detail::Interpreter& interpreter, const pt2::detail::Graph& graph, const pt2::detail::Node& node,
            std::string_view name)
      : interpreter_(&interpreter), graph_(&graph), node_(&node), name_(name) {}
  DIMGUARD_INLINE std::size_t find(TorchKey key) const;
  DIMGUARD_INLINE const pt2::detail::TensorInfo& result_info(std::size_t index) const;
  [[noreturn]] DIMGUARD_INLINE void refuse(TorchKey key, std::string_view wanted) const;

  pt2::detail::Interpreter* interpreter_;
  const pt2::detail::Graph* graph_;
  const pt2::detail::Node* node_;
  std::string_view name_;
  std::vector<std::pair<std::string, TorchValue>> arguments_;
  bool makes_views_ = false;
  TorchLowering write_back_;
};

}  // namespace dimguard
