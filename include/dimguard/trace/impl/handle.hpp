// What is behind traced tensors and sizes. Their types add nothing at run time, so all the work is done here, once.
#pragma once

#include <source_location>

#include "dimguard/trace/builder.hpp"

namespace dimguard::detail {

using Here = std::source_location;
using TracePtr = std::shared_ptr<Trace>;

/// A value of a trace; or the recipe of one that depends on no input, which is followed when a trace first uses it.
struct TracedTerm;
using Handle = std::shared_ptr<const TracedTerm>;
using Handles = std::vector<Handle>;

struct AnySize {
  Dim dim{};
  TracePtr trace{};  ///< null for a number, or a plain `Dim`
};
using AnySizes = std::vector<AnySize>;

/// The operands of an operation, in the trace that it joins. An absent tensor is no value.
struct Operands {
  BasicBuilder& builder;
  Values values;
  Dims sizes;

  Value operator[](std::size_t index) const { return values[index]; }
};

/// An operation with one result, or with `count`.
DIMGUARD_INLINE Handle apply(const Here& here, Handles tensors, const AnySizes& sizes,
                             std::function<Value(const Operands&)> lower);
DIMGUARD_INLINE Handles apply_many(const Here& here, Handles tensors, const AnySizes& sizes, std::size_t count,
                                   std::function<Values(const Operands&)> lower);
/// One node, with one output or with `count`.
DIMGUARD_INLINE Handle apply_op(const Here& here, Op op, Handles tensors, Attributes attributes = {});
DIMGUARD_INLINE Handles apply_node(const Here& here, Op op, Handles tensors, Attributes attributes, std::size_t count);
/// Stands for an optional operand that is left out.
DIMGUARD_INLINE Handle absent_operand();

/// Throws `UsageError` if the size's trace has ended.
DIMGUARD_INLINE Dim dim_of(const AnySize& size);
DIMGUARD_INLINE AnySize size_of(const Handle& tensor, std::size_t axis);
DIMGUARD_INLINE AnySizes sizes_of(const Handle& tensor);
DIMGUARD_INLINE AnySize item_of(const Here& here, const Handle& tensor);
/// The number that a STATIC size is.
DIMGUARD_INLINE std::int64_t number_in(const AnySize& size);

/// An `AnySize` that constant expressions can make, so that `if constexpr` can compare sizes. Clang allows no
/// destructor there, so it knows its trace by a serial number.
class StoredSize {
 public:
  /// One that only a type knows. Using it throws `UsageError`.
  constexpr StoredSize() = default;
  constexpr explicit StoredSize(std::int64_t number) : dim_(number), trace_(0) {}
  DIMGUARD_INLINE StoredSize(const AnySize& size);

  DIMGUARD_INLINE operator AnySize() const;
  constexpr std::int64_t number() const {
    return std::is_constant_evaluated() ? DimAccess::offset(dim_) : number_in(*this);
  }

 private:
  Dim dim_{};
  std::optional<std::uint64_t> trace_{};  // 0 for none
};

// clang-format off
enum class SizeOp : std::uint8_t {
  Add, Subtract, Multiply, FloorDivide, CeilDivide, Remainder, Min, Max, Equal, NotEqual, Less, LessEqual, And, Or,
};
// clang-format on
/// A condition is the size that is 1 where it holds, else 0.
DIMGUARD_INLINE AnySize combine(SizeOp op, const AnySize& a, const AnySize& b);

DIMGUARD_INLINE Handle literal_of(const Here& here, Tensor data, std::string parameter_name = {});
DIMGUARD_INLINE Handle number_as(const Here& here, ElementType type, double number);
DIMGUARD_INLINE Handle size_as(const Here& here, ElementType type, const AnySize& size);
DIMGUARD_INLINE Handle with_output_name(const Handle& tensor, std::string name);

/// What a type says about an axis: a number, a name, or that it is some number.
struct AxisClaim {
  std::optional<std::int64_t> number{};
  const char* name = nullptr;
  bool is_static = false;
};
/// The same tensor. Throws `UsageError` unless its rank, element type and the claims are proven.
DIMGUARD_INLINE Handle with_claims(const Here& here, const Handle& tensor, ElementType type,
                                   std::vector<AxisClaim> claims);

struct InputTerm {
  InputDeclaration declaration;
  std::vector<DimensionHint> hints{};
  std::optional<Ints> example{};
};
DIMGUARD_INLINE Handle input_of(const Here& here, InputTerm input);

/// One call of `trace`. Tensors that outlive it keep only this shell.
class Trace : public std::enable_shared_from_this<Trace> {
 public:
  /// Replaces each argument, an input or a parameter, by its value in the new trace.
  static DIMGUARD_INLINE TracePtr open(PolicyValue policy, const std::vector<Handle*>& arguments,
                                       ProgramOptions options);
  /// The trace of any of these; null if they have none. Throws `UsageError` if they have several.
  static DIMGUARD_INLINE TracePtr of(const Handles& tensors, const AnySizes& sizes = {});
  /// Likewise, but having none is an error, for which `what` names the operation.
  static DIMGUARD_INLINE TracePtr needed_by(const Here& here, const char* what, const Handles& tensors,
                                            const AnySizes& sizes = {});

  /// A number, other than 0, that no other trace has had.
  DIMGUARD_INLINE std::uint64_t serial();
  /// The trace of that number; once it has ended, an empty shell.
  static DIMGUARD_INLINE TracePtr with_serial(std::uint64_t serial);

  /// Tries harder than `proven`, for a claim that is an error without a proof.
  static bool proves(const BasicBuilder& builder, Cond claim) {
    return builder.facts().proven(claim, Effort::Thorough);
  }

  /// Throws `UsageError` if the trace has ended.
  DIMGUARD_INLINE BasicBuilder& builder() const;
  DIMGUARD_INLINE BasicBuilder& builder_at(const Here& here);
  /// For a node whose operator can't tell its line. It gets that of the next operation, if there is one.
  void await_line(NodeData& node) { unplaced_.push_back(&node); }
  DIMGUARD_INLINE Value value(const Handle& tensor);
  DIMGUARD_INLINE Values values(const Handles& tensors);
  DIMGUARD_INLINE Handle handle(Value value);
  DIMGUARD_INLINE Handles handles(const Values& values);

  DIMGUARD_INLINE bool guard(const Here& here, const AnySize& holds, NeedsValue needs);
  DIMGUARD_INLINE std::int64_t specialize(const Here& here, const AnySize& size, NeedsValue needs);
  DIMGUARD_INLINE Ints static_sizes(const Here& here, const Handle& tensor);

  /// `name` is used unless the tensor has been given one.
  DIMGUARD_INLINE void output(const std::string& name, const Handle& tensor);
  DIMGUARD_INLINE std::unique_ptr<ProgramState> finish();
  /// Frees all but the shell.
  DIMGUARD_INLINE void close() noexcept;

 private:
  struct Made {
    std::shared_ptr<const void> recipe;  // kept, so that no other takes its address
    Values values;
  };

  std::unique_ptr<BasicBuilder> builder_;
  std::unordered_map<const void*, Made> made_;
  std::vector<NodeData*> unplaced_;
  std::uint64_t serial_ = 0;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/trace/impl/handle.ipp"
#include "dimguard/trace/impl/inputs.ipp"
#endif
