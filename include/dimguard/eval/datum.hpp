// What a value holds while a graph runs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dimguard/ir/tensor.hpp"

namespace dimguard {

namespace detail {
struct DatumAccess;
}  // namespace detail

/// A tensor, a sequence of tensors, or nothing. An optional that has content is that content; an empty one is nothing,
/// as an omitted input is. Copies share their storage.
class Datum {
 public:
  /// Which of the three it holds.
  enum class Kind : std::uint8_t { Nothing, Tensor, Sequence };

  /// Nothing.
  Datum() = default;
  /// Holds this tensor.
  Datum(Tensor tensor) : kind_(Kind::Tensor), element_(tensor.type()), tensor_(std::move(tensor)) {}
  /// Throws `UsageError` unless all items have the element type.
  static DIMGUARD_INLINE Datum sequence(ElementType element, std::vector<Tensor> items);

  /// What it holds.
  Kind kind() const { return kind_; }
  /// Whether it is anything but nothing.
  explicit operator bool() const { return kind_ != Kind::Nothing; }
  /// Whether it holds a tensor.
  bool is_tensor() const { return kind_ == Kind::Tensor; }
  /// Whether it holds a sequence.
  bool is_sequence() const { return kind_ == Kind::Sequence; }
  /// Of the tensor, or of the sequence's tensors.
  ElementType element_type() const { return element_; }
  /// Throws `EvaluationError` unless it is a tensor.
  DIMGUARD_INLINE const Tensor& tensor() const;
  /// Throws `EvaluationError` unless it is a sequence.
  DIMGUARD_INLINE std::span<const Tensor> items() const;

 private:
  friend struct detail::DatumAccess;
  Kind kind_ = Kind::Nothing;
  ElementType element_ = ElementType::Undefined;
  Tensor tensor_;  // in a sequence, its list's share of the memory cap
  std::shared_ptr<const std::vector<Tensor>> items_;
};

/// The inputs or outputs of a node or graph, in order.
using Data = std::vector<Datum>;

/// Whether kind, type, sizes and every bit agree.
DIMGUARD_INLINE bool identical(const Datum& a, const Datum& b);
/// As in `float[2] {1, 2}`, `seq(int64 {1}, int64 {2})` or `nothing`.
DIMGUARD_INLINE std::string to_string(const Datum& datum);
template <>
inline constexpr bool detail::is_printable<Datum> = true;

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/eval/impl/datum.ipp"
#endif
