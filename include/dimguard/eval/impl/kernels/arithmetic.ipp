#pragma once

#include <cmath>
#include <functional>
#include <limits>

#include "dimguard/eval/impl/kernels/families.hpp"
#include "dimguard/ir/impl/largest_finite.hpp"

namespace dimguard::detail::kernels {

using Word = std::uint64_t;
using FloatRow = void (*)(const float* a, const float* b, void* out, const Rows& row);

/// After broadcasting, an operand steps by 0 or by 1, and both by 0 only in a row of one element.
template <class Function>
void combine_floats(const float* a, const float* b, void* out, const Rows& row) {
  const Function function;
  auto* y = static_cast<decltype(function(*a, *b))*>(out) + row.position;
  const Index length = row.length;
  a += row.offset[0];
  b += row.offset[1];
  if (row.step[0] == 0) {
    const float first = *a;
    for (Index i = 0; i < length; ++i) y[i] = function(first, b[i]);
  } else if (row.step[1] == 0) {
    const float second = *b;
    for (Index i = 0; i < length; ++i) y[i] = function(a[i], second);
  } else {
    for (Index i = 0; i < length; ++i) y[i] = function(a[i], b[i]);
  }
}

/// NaN wins, on either side.
struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    return a > b || std::isnan(a) ? a : b;
  }
};
struct Smaller {
  template <class T>
  T operator()(T a, T b) const {
    return a < b || std::isnan(a) ? a : b;
  }
};

inline FloatRow float_row(Op op) {
  // clang-format off
  switch (op) {
    case op::Add: return combine_floats<std::plus<float>>;
    case op::Sub: return combine_floats<std::minus<float>>;
    case op::Mul: return combine_floats<std::multiplies<float>>;
    case op::Div: return combine_floats<std::divides<float>>;
    case op::Max: return combine_floats<Larger>;
    case op::Min: return combine_floats<Smaller>;
    case op::Equal: return combine_floats<std::equal_to<float>>;
    case op::Less: return combine_floats<std::less<float>>;
    case op::LessOrEqual: return combine_floats<std::less_equal<float>>;
    default: return nullptr;
  }
  // clang-format on
}

/// An operator, with the attributes and the signedness that decide what it computes.
struct Arithmetic {
  Op op;
  bool variant = false;  ///< Mod truncates, or BitShift goes left.
  bool is_unsigned = false;
};

inline double combine_elements(const Arithmetic& how, double a, double b) {
  // clang-format off
  switch (how.op) {
    case op::Add: return a + b;
    case op::Sub: return a - b;
    case op::Mul: return a * b;
    case op::Div: return a / b;
    case op::Max: return Larger()(a, b);
    case op::Min: return Smaller()(a, b);
    case op::Mod: return std::fmod(a, b);
    case op::Pow: return std::pow(a, b);
    case op::PRelu: return a < 0 ? a * b : a;
    case op::Equal: return a == b ? 1 : 0;
    case op::Less: return a < b ? 1 : 0;
    case op::LessOrEqual: return a <= b ? 1 : 0;
    default: fail({"the operator takes no floating-point numbers"});
  }
  // clang-format on
}

inline Word divide_integers(const Arithmetic& how, Index a, Index b) {
  require(b != 0, "an integer is divided by zero");
  if (how.is_unsigned) return how.op == op::Div ? Word(a) / Word(b) : Word(a) % Word(b);
  if (b == -1) return how.op == op::Div ? 0 - Word(a) : 0;  // the least integer would trap
  if (how.op == op::Div) return Word(a / b);
  const Index rest = a % b;
  return Word(!how.variant && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
}

inline Word integer_power(const Arithmetic& how, Index base, Index exponent) {
  if (exponent < 0 && !how.is_unsigned) {
    require(base != 0, "an integer zero is raised to a negative power");
    if (base != 1 && base != -1) return 0;
  }
  Word result = 1;
  for (Word square = Word(base), bits = Word(exponent); bits != 0; bits >>= 1U, square *= square) {
    if ((bits & 1U) != 0) result *= square;
  }
  return result;
}

/// Wraps at 64 bits; narrowing the result then wraps it as the narrower type would have.
inline Word combine_elements(const Arithmetic& how, Index a, Index b) {
  const auto x = Word(a);
  const auto y = Word(b);
  const bool less = how.is_unsigned ? x < y : a < b;
  // clang-format off
  switch (how.op) {
    case op::Add: return x + y;
    case op::Sub: return x - y;
    case op::Mul: return x * y;
    case op::Div: case op::Mod: return divide_integers(how, a, b);
    case op::Max: return less ? y : x;
    case op::Min: return less ? x : y;
    case op::Pow: return integer_power(how, a, b);
    case op::PRelu: return a < 0 && !how.is_unsigned ? x * y : x;
    case op::Equal: return x == y ? 1 : 0;
    case op::Less: return less ? 1 : 0;
    case op::LessOrEqual: return less || x == y ? 1 : 0;
    case op::And: case op::BitwiseAnd: return x & y;
    case op::Or: case op::BitwiseOr: return x | y;
    case op::Xor: case op::BitwiseXor: return x ^ y;
    case op::BitShift: return y >= 64 ? 0 : how.variant ? x << y : x >> y;
    default: fail({"the operator takes no integers"});
  }
  // clang-format on
}

inline Rows broadcast_rows(const Tensor& a, const Tensor& b, const Ints& sizes) {
  return {sizes, {broadcast_strides(a.sizes(), sizes), broadcast_strides(b.sizes(), sizes)}};
}

template <class T>
Tensor combine_in(Context& c, const Arithmetic& how, const Tensor& first, const Tensor& second) {
  const Array<T> a(c, first);
  const Array<T> b(c, second);
  const auto y = Array<T>::zeros(c, broadcast_sizes(first.sizes(), second.sizes()));
  for (Rows row = broadcast_rows(first, second, y.tensor.sizes()); row; row.next()) {
    for (Index i = 0; i < row.length; ++i) {
      y[row.position + i] =
          static_cast<T>(combine_elements(how, a[row.offset[0] + i * row.step[0]], b[row.offset[1] + i * row.step[1]]));
    }
  }
  return y.tensor;
}

inline Tensor combine_strings(Context& c, Op op, const Tensor& a, const Tensor& b) {
  require(op == op::Equal || op == op::StringConcat, "the operator takes no strings");
  Tensor y = c.allocate(op == op::Equal ? ElementType::Bool : a.type(), broadcast_sizes(a.sizes(), b.sizes()));
  for (Rows row = broadcast_rows(a, b, y.sizes()); row; row.next()) {
    for (Index i = 0; i < row.length; ++i) {
      const std::string& first = elements<const std::string>(a)[row.offset[0] + i * row.step[0]];
      const std::string& second = elements<const std::string>(b)[row.offset[1] + i * row.step[1]];
      if (op == op::Equal) {
        elements<bool>(y)[row.position + i] = first == second;
      } else {
        elements<std::string>(y)[row.position + i] = first + second;
      }
    }
  }
  return y;
}

inline Tensor compute(Context& c, Arithmetic how, const Tensor& a, const Tensor& b) {
  require_same_type(a, b);
  if (a.type() == ElementType::String) return combine_strings(c, how.op, a, b);
  const bool compares = has_trait(how.op, Trait::Comparison);
  const bool logical = how.op == op::And || how.op == op::Or || how.op == op::Xor;
  if (how.op != op::Equal && logical != (a.type() == ElementType::Bool)) fail({"the operator takes no ", a.type()});
  const ElementType result = compares ? ElementType::Bool : a.type();
  if (!is_floating(a.type())) {
    how.is_unsigned = a.type() == ElementType::UInt64;
    return convert(c, combine_in<Index>(c, how, a, b), result);
  }
  const FloatRow fast = a.type() == ElementType::Double ? nullptr : float_row(how.op);
  if (fast == nullptr) return convert(c, combine_in<double>(c, how, a, b), result);
  const Array<float> first(c, a);
  const Array<float> second(c, b);
  const Tensor y = c.allocate(compares ? result : ElementType::Float, broadcast_sizes(a.sizes(), b.sizes()));
  void* out = storage_of(y, y.type());
  for (Rows row = broadcast_rows(a, b, y.sizes()); row; row.next()) fast(first.data, second.data, out, row);
  return convert(c, y, result);
}

DIMGUARD_INLINE Tensor combine(Context& c, Op op, const Tensor& a, const Tensor& b) {
  if (op == op::Greater) return compute(c, {op::Less}, b, a);
  if (op == op::GreaterOrEqual) return compute(c, {op::LessOrEqual}, b, a);
  return compute(c, {op}, a, b);
}

DIMGUARD_INLINE Tensor combine(Context& c, Op op, const Tensor& a, double b) {
  return combine(c, op, a, scalar_of(a.type(), b));
}

DIMGUARD_INLINE Tensor add_input(Context& c, const Tensor& x, std::size_t input) {
  if (!c.has_input(input)) return x;
  broadcast_strides(c.input(input).sizes(), x.sizes());
  return combine(c, op::Add, x, convert(c, c.input(input), x.type()));
}

DIMGUARD_INLINE Tensor where(Context& c, const Tensor& condition, const Tensor& a, const Tensor& b) {
  const Ints sizes = broadcast_sizes(condition.sizes(), broadcast_sizes(a.sizes(), b.sizes()));
  const bool* truths = elements<const bool>(condition);
  Tensor y = c.allocate(a.type(), sizes);
  const Mover movers[] = {{y, a}, {y, b}};
  for (Rows row(sizes, {broadcast_strides(a.sizes(), sizes), broadcast_strides(b.sizes(), sizes),
                        broadcast_strides(condition.sizes(), sizes)});
       row; row.next()) {
    const bool* chosen = truths + row.offset[2];
    // Masks are mostly long runs of one truth.
    for (Index first = 0, last = 0; first < row.length; first = last) {
      const bool truth = chosen[first * row.step[2]];
      while (last < row.length && chosen[last * row.step[2]] == truth) ++last;
      const std::size_t side = truth ? 0 : 1;
      movers[side].copy(row.position + first, row.offset[side] + first * row.step[side], last - first, row.step[side]);
    }
  }
  return y;
}

inline void run_binary(Context& c) { c.set_output(0, combine(c, c.node().op(), c.input(0), c.input(1))); }

inline void run_mod(Context& c) {
  const bool truncates = flag_of(c, "fmod");
  require(truncates || !is_floating(c.input(0).type()), "floating-point numbers need fmod = 1");
  c.set_output(0, compute(c, {op::Mod, truncates}, c.input(0), c.input(1)));
}

inline void run_bit_shift(Context& c) {
  require(!is_signed(c.input(0).type()), "only unsigned integers can be shifted");
  c.set_output(0,
               compute(c, {op::BitShift, choice_of(c, "direction", {"RIGHT", "LEFT"}) == 1}, c.input(0), c.input(1)));
}

inline void run_bitwise_not(Context& c) {
  require(is_integer(c.input(0).type()), "the input must hold integers");
  c.set_output(0, combine(c, op::BitwiseXor, c.input(0), -1));
}

inline void run_pow(Context& c) {
  const Tensor& x = c.input(0);
  const Tensor& exponent = c.input(1);
  if (exponent.count() == 1 && exponent.rank() <= x.rank() && exponent.double_at(0) == 2) {
    return c.set_output(0, combine(c, op::Mul, x, x));
  }
  const bool integral = is_integer(x.type()) && is_integer(exponent.type());
  const Arithmetic how{.op = op::Pow, .is_unsigned = exponent.type() == ElementType::UInt64};
  finish(c, 0, integral ? combine_in<Index>(c, how, x, exponent) : combine_in<double>(c, how, x, exponent));
}

inline void run_prelu(Context& c) {
  broadcast_strides(c.input(1).sizes(), c.input(0).sizes());
  run_binary(c);
}

inline void run_variadic(Context& c) {
  const Op op = c.node().op();
  const bool adds = op == op::Sum || op == op::Mean;
  Tensor y = adds ? working_input(c, 0) : c.input(0);
  for (std::size_t i = 1; i < c.node().input_count(); ++i) {
    require_same_type(c.input(0), c.input(i));
    y = combine(c, adds ? op::Add : op, y, convert(c, c.input(i), y.type()));
  }
  finish(c, 0, op == op::Mean ? combine(c, op::Div, y, static_cast<double>(c.node().input_count())) : y);
}

inline void run_clip(Context& c) {
  Tensor y = c.input(0);
  if (c.node().opset() < 11) {
    constexpr float largest = std::numeric_limits<float>::max();
    y = combine(c, op::Min, combine(c, op::Max, y, real_of(c, "min", -largest)), real_of(c, "max", largest));
  } else if (is_floating(y.type())) {  // a bound that is left out is the last finite number
    if (!c.has_input(1)) y = combine(c, op::Max, y, -largest_finite(y.type()));
    if (!c.has_input(2)) y = combine(c, op::Min, y, largest_finite(y.type()));
  }
  if (c.has_input(1)) y = combine(c, op::Max, y, c.input(1).reshaped({}));
  if (c.has_input(2)) y = combine(c, op::Min, y, c.input(2).reshaped({}));
  c.set_output(0, y);
}

inline void run_not(Context& c) { c.set_output(0, combine(c, op::Xor, c.input(0), 1)); }
inline void run_where(Context& c) { c.set_output(0, where(c, c.input(0), c.input(1), c.input(2))); }

DIMGUARD_INLINE void add_arithmetic_kernels(Kernels& table) {
  for (const Op op :
       {op::Add, op::Sub, op::Mul, op::Div, op::Equal, op::Less, op::LessOrEqual, op::Greater, op::GreaterOrEqual,
        op::And, op::Or, op::Xor, op::BitwiseAnd, op::BitwiseOr, op::BitwiseXor, op::StringConcat}) {
    add_all(table, {{op, run_binary}});
  }
  for (const Op op : {op::Sum, op::Mean, op::Max, op::Min}) add_all(table, {{op, run_variadic}});
  add_all(table, {{op::BitShift, run_bit_shift},
                  {op::BitwiseNot, run_bitwise_not},
                  {op::Clip, run_clip},
                  {op::Mod, run_mod},
                  {op::Not, run_not},
                  {op::Pow, run_pow},
                  {op::PRelu, run_prelu},
                  {op::Where, run_where}});
}

}  // namespace dimguard::detail::kernels
