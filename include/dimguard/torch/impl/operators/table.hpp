// How the built-in entries are written down, and what the families share.
#pragma once

#include "dimguard/torch/impl/operators/term.hpp"
#include "dimguard/torch/operators.hpp"

namespace dimguard::pt2::detail {

/// A `TorchCall` whose tensors are terms.
class Call {
 public:
  explicit Call(TorchCall& call) : call_(call) {}

  TorchCall* operator->() const { return &call_; }
  TorchCall& operator*() const { return call_; }
  BasicBuilder& builder() const { return call_.builder(); }
  Term term(Value value) const { return {builder(), value}; }

  /// A tensor or a number, in its own type or in `type`.
  Term operator[](TorchKey key) const { return term(call_.tensor(key)); }
  Term as(TorchKey key, ElementType type) const { return term(call_.tensor(key, type)); }
  /// In the type of the result, which is how most operators promote.
  Term cast(TorchKey key) const { return as(key, call_.result_type()); }
  /// Likewise, or `fallback` if it is not given.
  Operand cast(TorchKey key, double fallback) const { return call_.has(key) ? Operand(cast(key)) : Operand(fallback); }
  /// Likewise, or no term.
  Term optional(TorchKey key) const { return call_.has(key) ? cast(key) : Term(); }
  /// The items of a list, in their own types or in `type`; no term for None.
  DIMGUARD_INLINE Terms list(TorchKey key, ElementType type = ElementType::Undefined) const;
  /// A 0 in the type of the result, from which to make new tensors.
  Term zero() const { return term(builder().scalar(call_.result_type(), 0)); }
  /// The type to which PyTorch promotes two arguments.
  DIMGUARD_INLINE ElementType promoted(TorchKey a, TorchKey b) const;

  /// The argument "dim", as an axis of the first argument.
  DIMGUARD_INLINE std::int64_t dim(std::optional<std::int64_t> fallback = {}) const;
  /// The argument "dim" of a reduction, where none means all.
  DIMGUARD_INLINE Ints dims() const;
  bool keepdim() const { return call_.flag("keepdim"); }
  /// One number for each of `count` axes, from a list that may have only one, or none.
  DIMGUARD_INLINE Ints each(TorchKey key, std::int64_t count, std::int64_t fallback) const;
  /// Whether the entry's name has this in it.
  bool is(std::string_view part) const { return call_.name().find(part) != std::string_view::npos; }
  /// The 2 of "max_pool2d".
  DIMGUARD_INLINE std::int64_t spatial_rank() const;

 private:
  TorchCall& call_;
};

/// Adds entries under each of several names, which spaces separate.
class Table {
 public:
  explicit Table(TorchOperators& operators, std::string prefix = "aten.")
      : operators_(&operators), prefix_(std::move(prefix)) {}
  Table under(std::string prefix) const { return Table(*operators_, std::move(prefix)); }

  DIMGUARD_INLINE void operator()(std::string_view names, Term (*lower)(Call)) const;
  DIMGUARD_INLINE void operator()(std::string_view names, Terms (*lower)(Call)) const;
  DIMGUARD_INLINE void operator()(std::string_view names, TorchValue (*lower)(Call)) const;
  /// A function of the first argument, or of the first two, in the result's type.
  DIMGUARD_INLINE void operator()(std::string_view names, Op unary) const;
  DIMGUARD_INLINE void operator()(std::string_view names, Term (*unary)(Term)) const;
  DIMGUARD_INLINE void operator()(std::string_view names, Term (*binary)(Term, Term)) const;
  /// The ATen entries of these names, each after `adapt` has changed the call.
  DIMGUARD_INLINE void adapted(std::string_view names, void (*adapt)(Call)) const;

 private:
  DIMGUARD_INLINE void add(std::string_view names, const TorchLowering& lowering) const;
  TorchOperators* operators_;
  std::string prefix_;
};

DIMGUARD_INLINE void add_activations(const Table& add);
DIMGUARD_INLINE void add_arithmetic(const Table& add);
DIMGUARD_INLINE void add_complex(const Table& aten);  ///< after the families that it adapts
DIMGUARD_INLINE void add_control_flow(const Table& add);
DIMGUARD_INLINE void add_convolution(const Table& add);
DIMGUARD_INLINE void add_creation(const Table& add);
DIMGUARD_INLINE void add_gradients(const Table& add);
DIMGUARD_INLINE void add_indexing(const Table& add);
DIMGUARD_INLINE void add_joining(const Table& add);
DIMGUARD_INLINE void add_logic(const Table& add);
DIMGUARD_INLINE void add_losses(const Table& add);
DIMGUARD_INLINE void add_matrices(const Table& add);
DIMGUARD_INLINE void add_normalization(const Table& add);
DIMGUARD_INLINE void add_pooling(const Table& add);
DIMGUARD_INLINE void add_quantization(const Table& add);
DIMGUARD_INLINE void add_recurrent(const Table& add);
DIMGUARD_INLINE void add_reductions(const Table& add);
DIMGUARD_INLINE void add_resampling(const Table& add);
DIMGUARD_INLINE void add_scalars(const Table& add);
DIMGUARD_INLINE void add_sorting(const Table& add);
DIMGUARD_INLINE void add_views(const Table& add);

// What one family lends to others.
DIMGUARD_INLINE Term angle_of(Term y, Term x);
DIMGUARD_INLINE Term floored_quotient(Term a, Term b);
DIMGUARD_INLINE Term floored_remainder(Term a, Term b);
DIMGUARD_INLINE Term log_sigmoid(Term x);
DIMGUARD_INLINE Term log_add_exp(Term a, Term b);
DIMGUARD_INLINE Term vector_norm(const Term& x, double order, const Ints& axes, bool keep);
/// Each row of `rows` with its weight and bias, either of which may be no term.
DIMGUARD_INLINE Term linear(const Term& rows, const Term& weight, const Term& bias);
/// Windows along `axis`, whose elements go to a new last axis.
DIMGUARD_INLINE Term windows(const Term& x, std::int64_t axis, Dim length, Dim step, Dim dilation = 1);
/// With the last axes padded as `torch.nn.functional.pad` does.
DIMGUARD_INLINE Term padded(const Term& x, const Dims& pads, const std::string& mode, const Term& value = {});
/// The matrix [from, to] that averages an axis of `from` elements to one of `to`, in the type of `like`.
DIMGUARD_INLINE Term averaging_matrix(const Term& like, Dim from, Dim to);
/// The first `count` in order, and their positions. Equal elements keep their order.
DIMGUARD_INLINE Terms first_in_order(const Term& x, std::int64_t axis, Dim count, bool descending);
DIMGUARD_INLINE Term dropout(Call c, const Term& x, double probability, const Dims& noise_sizes);

}  // namespace dimguard::pt2::detail
