#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/common.hpp"
#include "dimguard/support/limits.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE std::string Part::spelled() const {
  if (text_ != nullptr) return text_;
  if (name_) return quote(*name_);
  if (sizes_ != nullptr) return '[' + join(sublist(*sizes_, 0, limits::rank)) + ']';
  return is_type_ ? to_string(static_cast<ElementType>(number_)) : std::to_string(number_);
}

inline std::string spelled(Message message) {
  std::string text;
  for (const Part& part : message) text += part.spelled();
  return text;
}

DIMGUARD_INLINE void fail(Message message) { throw EvaluationError(spelled(message)); }
DIMGUARD_INLINE void unsupported(Message message) {
  throw UnsupportedError("there is no kernel for " + spelled(message));
}

DIMGUARD_INLINE void require_rank(const Tensor& tensor, std::size_t rank, const char* name) {
  if (tensor.rank() != rank) fail({name, " must have rank ", rank, ", but has the sizes ", tensor.sizes()});
}

DIMGUARD_INLINE void require_sizes(const Tensor& tensor, const Ints& sizes, const char* name) {
  if (tensor.sizes() != sizes) fail({name, " must have the sizes ", sizes, ", not ", tensor.sizes()});
}

DIMGUARD_INLINE void require_same_type(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) fail({"the element types ", a.type(), " and ", b.type(), " differ"});
}

DIMGUARD_INLINE void add_all(Kernels& table, std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) table.add(entry.op, entry.kernel);
}

DIMGUARD_INLINE void add_all(Kernels& table, const char* domain, int newest,
                             std::initializer_list<NamedEntry> entries) {
  for (const NamedEntry& entry : entries) table.add(domain, entry.op_type, entry.kernel, newest);
}

DIMGUARD_INLINE Index checked_add(Index a, Index b) {
  require(!__builtin_add_overflow(a, b, &a), "a size overflows");
  return a;
}

DIMGUARD_INLINE Index checked_multiply(Index a, Index b) {
  require(!__builtin_mul_overflow(a, b, &a), "a size overflows");
  return a;
}

DIMGUARD_INLINE Index product(const Ints& sizes, std::size_t first, std::size_t last) {
  Index result = 1;
  for (std::size_t i = first; i < std::min(last, sizes.size()); ++i) result = checked_multiply(result, sizes[i]);
  return result;
}

DIMGUARD_INLINE Ints sublist(const Ints& sizes, std::size_t first, std::size_t last) {
  last = std::min(last, sizes.size());
  return {sizes.data() + std::min(first, last), sizes.data() + last};
}

DIMGUARD_INLINE Ints joined(Ints front, const Ints& back) {
  for (const Index size : back) front.push_back(size);
  return front;
}

DIMGUARD_INLINE Ints all_axes(std::size_t rank) {
  Ints axes(rank);
  for (std::size_t i = 0; i < rank; ++i) axes[i] = static_cast<Index>(i);
  return axes;
}

DIMGUARD_INLINE std::size_t axis_of(Index axis, std::size_t rank) {
  const auto axes = static_cast<Index>(rank);
  if (axis < -axes || axis >= axes) fail({"axis ", axis, " is out of range for rank ", rank});
  return static_cast<std::size_t>(axis < 0 ? axis + axes : axis);
}

DIMGUARD_INLINE Index index_in(Index index, Index size) {
  if (index < -size || index >= size) fail({"index ", index, " is out of range for size ", size});
  return index < 0 ? index + size : index;
}

DIMGUARD_INLINE Index size_of(const Tensor& tensor, Index axis) { return tensor.sizes()[axis_of(axis, tensor.rank())]; }

DIMGUARD_INLINE Ints strides_of(const Ints& sizes) {
  Ints strides(sizes.size(), 1);
  for (std::size_t i = sizes.size(); i-- > 1;) strides[i - 1] = checked_multiply(strides[i], sizes[i]);
  return strides;
}

DIMGUARD_INLINE Ints broadcast_sizes(const Ints& a, const Ints& b) {
  Ints sizes = a.size() >= b.size() ? a : b;
  const Ints& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Index& size = sizes[sizes.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) fail({"the sizes ", a, " and ", b, " don't broadcast"});
  }
  return sizes;
}

DIMGUARD_INLINE Ints broadcast_strides(const Ints& sizes, const Ints& target) {
  if (broadcast_sizes(sizes, target) != target) fail({"the sizes ", sizes, " don't broadcast to ", target});
  const Ints own = strides_of(sizes);
  Ints strides(target.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) strides[target.size() - sizes.size() + i] = sizes[i] == 1 ? 0 : own[i];
  return strides;
}

DIMGUARD_INLINE bool advance(Ints& position, const Ints& sizes) {
  for (std::size_t i = position.size(); i-- > 0;) {
    if (++position[i] < sizes[i]) return true;
    position[i] = 0;
  }
  return false;
}

DIMGUARD_INLINE Lanes lanes_of(const Ints& sizes, std::size_t axis) {
  return {product(sizes) == 0 ? 0 : product(sizes, 0, axis), sizes[axis], product(sizes, axis + 1)};
}

DIMGUARD_INLINE Rows::Rows(const Ints& sizes, std::initializer_list<Ints> strides) : done_(product(sizes) == 0) {
  for (std::size_t i = sizes.size(); !done_ && i-- > 0;) {
    if (sizes[i] == 1) continue;
    Axis axis{sizes[i], 0, {}};
    bool even = !outer_.empty();
    for (std::size_t k = 0; k < strides.size(); ++k) {
      axis.stride[k] = strides.begin()[k][i];
      even = even && axis.stride[k] == outer_.back().stride[k] * outer_.back().size;
    }
    if (even) {
      outer_.back().size *= axis.size;
    } else {
      outer_.push_back(axis);
    }
  }
  if (outer_.empty()) return;
  length = outer_.front().size;
  step = outer_.front().stride;
  outer_.erase(outer_.begin());
}

DIMGUARD_INLINE void Rows::next() {
  position += length;
  for (Axis& axis : outer_) {
    const bool wraps = ++axis.at == axis.size;
    const Index move = wraps ? 1 - axis.size : 1;
    for (std::size_t k = 0; k < offset.size(); ++k) offset[k] += move * axis.stride[k];
    if (!wraps) return;
    axis.at = 0;
  }
  done_ = true;
}

inline const Tensor& integer_input(Context& c, std::size_t input) {
  const Tensor& tensor = c.input(input);
  if (!is_integer(tensor.type())) fail({"input ", input, " must hold integers, not ", tensor.type()});
  return tensor;
}

inline Tensor lone_element(const Tensor& tensor, std::size_t input) {
  if (tensor.count() != 1) fail({"input ", input, " must have one element, but has the sizes ", tensor.sizes()});
  return tensor;
}

DIMGUARD_INLINE Ints integers(Context& c, std::size_t input) {
  const Tensor& tensor = integer_input(c, input);
  if (tensor.rank() > 1) fail({"input ", input, " must be a list, but has the sizes ", tensor.sizes()});
  if (tensor.count() > limits::nodes) throw LimitError(spelled({"input ", input, " is too long for a list"}));
  return tensor.to_integers();
}

DIMGUARD_INLINE Indices indices_of(Context& c, std::size_t input) { return {c, integer_input(c, input)}; }

DIMGUARD_INLINE Index scalar_integer(Context& c, std::size_t input, std::optional<Index> fallback) {
  return fallback && !c.has_input(input) ? *fallback : lone_element(integer_input(c, input), input).integer_at(0);
}

DIMGUARD_INLINE double scalar_real(Context& c, std::size_t input, std::optional<double> fallback) {
  return fallback && !c.has_input(input) ? *fallback : lone_element(c.input(input), input).double_at(0);
}

DIMGUARD_INLINE std::optional<Ints> listed(Context& c, const char* attribute, int since, std::size_t input) {
  if (c.node().opset() >= since) return c.has_input(input) ? std::optional(integers(c, input)) : std::nullopt;
  const Ints* list = c.node().ints_attribute(attribute);
  return list != nullptr ? std::optional(*list) : std::nullopt;
}

DIMGUARD_INLINE Index int_of(Context& c, const char* attribute, std::optional<Index> fallback) {
  return c.node().int_attribute(attribute, fallback);
}

DIMGUARD_INLINE double real_of(Context& c, const char* attribute, float fallback) {
  return c.node().float_attribute(attribute, fallback);
}

DIMGUARD_INLINE bool flag_of(Context& c, const char* attribute, bool fallback) {
  return int_of(c, attribute, fallback ? 1 : 0) != 0;
}

DIMGUARD_INLINE Ints ints_of(Context& c, const char* attribute, Ints fallback) {
  const Ints* list = c.node().ints_attribute(attribute);
  if (list != nullptr && !list->empty()) fallback = *list;
  return fallback;
}

DIMGUARD_INLINE ElementType type_of(Context& c, const char* attribute, ElementType fallback) {
  const Index code = int_of(c, attribute, 0);
  if (code < 0 || code > static_cast<Index>(ElementType::Int2)) unsupported({"the element type ", code});
  return code == 0 ? fallback : static_cast<ElementType>(code);
}

DIMGUARD_INLINE std::size_t choice_of(Context& c, const char* attribute, std::initializer_list<const char*> choices) {
  const std::string_view given = c.node().string_attribute(attribute, *choices.begin());
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (given == choices.begin()[i]) return i;
  }
  fail({"attribute '", attribute, "' can't be ", given});
}

DIMGUARD_INLINE bool wants(Context& c, std::size_t output) { return static_cast<bool>(c.node().output(output)); }

}  // namespace dimguard::detail::kernels
