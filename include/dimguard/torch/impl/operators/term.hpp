// The vocabulary in which the table is written. None of it is a template, so that an entry costs little to compile.
#pragma once

#include <limits>

#include "dimguard/torch/call.hpp"
#include "dimguard/torch/impl/plumbing.hpp"

namespace dimguard::pt2::detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
/// The end of a slice that takes all the rest.
inline constexpr std::int64_t to_end = INT64_MAX;

class Term;
struct Operand;
using Terms = std::vector<Term>;

/// A value that knows its builder. An axis may be negative, and a step that would change nothing makes no node.
class Term : public Value {
 public:
  Term() = default;
  Term(BasicBuilder& builder, Value value) : Value(value), builder_(&builder) {}

  BasicBuilder& builder() const { return *builder_; }
  std::int64_t rank() const { return static_cast<std::int64_t>(shape().rank()); }
  bool is(ElementType type) const { return element_type() == type; }
  /// From 0. As in PyTorch, a scalar has the axes 0 and -1, of size 1.
  DIMGUARD_INLINE std::int64_t axis(std::int64_t given) const;
  DIMGUARD_INLINE Dim size(std::int64_t axis) const;
  /// Of the axes from `first` up to `last`.
  DIMGUARD_INLINE Dims sizes(std::int64_t first = 0, std::int64_t last = to_end) const;
  /// The sizes, with `others` in the place of the axes from `first` up to `last`.
  DIMGUARD_INLINE Dims sizes_with(std::int64_t first, std::int64_t last, const Dims& others) const;
  Dim count() const { return product(sizes()); }
  DIMGUARD_INLINE Dim count(const Ints& axes) const;

  /// A node with this as its first input.
  DIMGUARD_INLINE Term apply(Op op, const Values& others = {}, Attributes attributes = {}) const;
  DIMGUARD_INLINE Terms apply(Op op, const Values& others, Attributes attributes, std::size_t outputs) const;
  DIMGUARD_INLINE Term to(ElementType type) const;
  /// In a type that runtimes compute with: int32 for bool and the narrow integers.
  DIMGUARD_INLINE Term widened() const;
  /// In float for the floating-point types narrower than that, in which PyTorch keeps no intermediate results.
  DIMGUARD_INLINE Term precise() const;

  // New tensors. Those with elements of their own choosing have this one's type.
  DIMGUARD_INLINE Term like(const Operand& number) const;
  DIMGUARD_INLINE Term full(const Dims& sizes, const Operand& number) const;
  /// The least finite number of the type, or minus infinity if it has that; likewise the greatest.
  DIMGUARD_INLINE Term extreme(bool greatest) const;
  DIMGUARD_INLINE Term list(const Dims& elements) const;  ///< in int64
  DIMGUARD_INLINE Term iota(Dim count) const;             ///< 0, 1, 2 and so on, in int64
  /// Each element's position along `axis`, in a shape that broadcasts to this one.
  DIMGUARD_INLINE Term coordinates(std::int64_t axis) const;
  /// Each element's position in row-major order.
  Term positions() const { return iota(count()).reshape(sizes()); }

  DIMGUARD_INLINE Term reshape(const Dims& target) const;
  Term flat() const { return reshape({count()}); }
  DIMGUARD_INLINE Term expand(const Dims& target) const;
  DIMGUARD_INLINE Term permute(Ints order) const;
  DIMGUARD_INLINE Term swap_axes(std::int64_t a, std::int64_t b) const;
  DIMGUARD_INLINE Term move(std::int64_t from, std::int64_t to) const;
  DIMGUARD_INLINE Term unsqueeze(std::int64_t axis, std::int64_t count = 1) const;
  DIMGUARD_INLINE Term squeeze(const Ints& axes) const;
  /// Each element `times` times in a row along `axis`.
  DIMGUARD_INLINE Term repeat_each(std::int64_t axis, Dim times) const;

  /// With Python's bounds.
  DIMGUARD_INLINE Term slice(std::int64_t axis, Dim start, Dim end, Dim step = 1) const;
  DIMGUARD_INLINE Term flip(const Ints& axes) const;
  DIMGUARD_INLINE Terms split(std::int64_t axis, const Dims& lengths) const;
  DIMGUARD_INLINE Terms split_evenly(std::int64_t axis, std::size_t parts) const;
  DIMGUARD_INLINE Term pad(std::int64_t axis, Dim before, Dim after) const;
  DIMGUARD_INLINE Term take(std::int64_t axis, const Term& indices) const;  ///< Gather
  DIMGUARD_INLINE Term at(std::int64_t axis, Dim index) const;
  DIMGUARD_INLINE Term pick(std::int64_t axis, const Term& indices) const;  ///< GatherElements
  /// ScatterElements; `values` broadcast to `indices`.
  DIMGUARD_INLINE Term scatter(std::int64_t axis, const Term& indices, const Operand& values,
                               const std::string& reduction = "none") const;
  /// Likewise with one index for each item of `values` along `axis`.
  DIMGUARD_INLINE Term scatter_items(std::int64_t axis, const Term& indices, const Term& values,
                                     const std::string& reduction = "none") const;
  /// With `values` at these positions in row-major order.
  DIMGUARD_INLINE Term put(const Term& places, const Term& values, const std::string& reduction = "none") const;

  /// No axes reduce nothing.
  DIMGUARD_INLINE Term reduce(Op op, const Ints& axes, bool keep = false) const;
  Term sum(const Ints& axes, bool keep = false) const { return reduce(op::ReduceSum, axes, keep); }
  DIMGUARD_INLINE Term mean(const Ints& axes, bool keep = false) const;
  DIMGUARD_INLINE Term any(const Ints& axes, bool keep = false) const;
  DIMGUARD_INLINE Term running_sum(std::int64_t axis) const;
  DIMGUARD_INLINE Ints axes(std::int64_t first = 0) const;

  DIMGUARD_INLINE Term eq(const Operand& other) const;
  DIMGUARD_INLINE Term lt(const Operand& other) const;
  DIMGUARD_INLINE Term le(const Operand& other) const;
  DIMGUARD_INLINE Term gt(const Operand& other) const;
  DIMGUARD_INLINE Term ge(const Operand& other) const;
  DIMGUARD_INLINE Term at_least(const Operand& other) const;
  DIMGUARD_INLINE Term at_most(const Operand& other) const;
  DIMGUARD_INLINE Term pow(const Operand& exponent) const;
  DIMGUARD_INLINE Term matmul(const Term& other) const;
  DIMGUARD_INLINE Term abs() const;
  DIMGUARD_INLINE Term is_nan() const;
  DIMGUARD_INLINE Term is_infinite() const;
  DIMGUARD_INLINE Term log1p() const;
  DIMGUARD_INLINE Term expm1() const;
  DIMGUARD_INLINE Term trunc() const;
  Term exp() const { return apply(op::Exp); }
  Term log() const { return apply(op::Log); }
  Term sqrt() const { return apply(op::Sqrt); }
  Term rsqrt() const { return sqrt().apply(op::Reciprocal); }
  Term floor() const { return is_floating(element_type()) ? apply(op::Floor) : *this; }

 private:
  Term with(Value value) const { return {*builder_, value}; }
  BasicBuilder* builder_ = nullptr;
};

/// A term, or a number that takes the type of the term that it meets.
struct Operand {
  Operand(const Term& given) : term(given) {}
  Operand(double given) : real(given) {}
  Operand(int given) : real(given) {}
  Operand(std::int64_t given) : size(Dim(given)) {}
  Operand(Dim given) : size(given) {}

  bool is(int number) const { return !term && (size ? size->is(number) : real == number); }

  Term term{};
  std::optional<Dim> size{};
  double real = 0;
};

/// The second operand takes the first one's type. On bools, the result is cast back.
DIMGUARD_INLINE Term binary(Op op, const Operand& a, const Operand& b, Attributes attributes = {});
DIMGUARD_INLINE Term operator+(const Operand& a, const Operand& b);
DIMGUARD_INLINE Term operator-(const Operand& a, const Operand& b);
DIMGUARD_INLINE Term operator*(const Operand& a, const Operand& b);
DIMGUARD_INLINE Term operator/(const Operand& a, const Operand& b);
DIMGUARD_INLINE Term operator-(const Term& a);
/// Logical on bools, and bitwise on integers.
DIMGUARD_INLINE Term operator&(const Term& a, const Term& b);
DIMGUARD_INLINE Term operator|(const Term& a, const Term& b);
DIMGUARD_INLINE Term operator~(const Term& a);

/// One of `yes` and `no` must be a term.
DIMGUARD_INLINE Term where(const Term& holds, const Operand& yes, const Operand& no);
DIMGUARD_INLINE Term cat(const Terms& parts, std::int64_t axis);
DIMGUARD_INLINE Term stack(Terms parts, std::int64_t axis);
DIMGUARD_INLINE Dims broadcast_sizes(const Terms& terms);
DIMGUARD_INLINE Dims joined(Dims first, const Dims& second);
/// The axes in the order that undoes `order`.
DIMGUARD_INLINE Ints inverse(const Ints& order);

/// An item of a list from the file. Throws `std::out_of_range`.
DIMGUARD_INLINE Dim item(const Dims& list, std::int64_t index);
DIMGUARD_INLINE std::int64_t item(const Ints& list, std::int64_t index);

/// Throws `ModelError` unless `holds`.
DIMGUARD_INLINE void expect(bool holds, const char* otherwise);

}  // namespace dimguard::pt2::detail
