// Sizes in the spelling of SymPy's `srepr`, such as Add(Symbol('s0', integer=True), Integer(1)).
#pragma once

#include <algorithm>
#include <charconv>

#include "dimguard/support/error.hpp"
#include "dimguard/support/limits.hpp"
#include "dimguard/torch/impl/exported_program.hpp"

namespace dimguard::pt2::detail {

using SymbolSizes = std::function<Dim(std::string_view symbol)>;

class SympyReader {
 public:
  SympyReader(std::string_view text, const SymbolSizes& symbols) : whole_(text), rest_(text), symbols_(symbols) {}

  Dim read(std::size_t depth = 0) {
    const std::string_view function = up_to('(');
    if (depth > limits::nesting) refuse();
    if (function == "Symbol") {
      up_to('\'');
      const std::string_view name = up_to('\'');
      up_to(')');
      return symbols_(name);
    }
    if (function == "Integer") {
      const std::string_view digits = up_to(')');
      std::int64_t number = 0;
      if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) refuse();
      return number;
    }
    Dim result = read(depth + 1);
    while (rest_.starts_with(", ")) {
      rest_.remove_prefix(2);
      result = combine(function, result, read(depth + 1));
    }
    if (!up_to(')').empty()) refuse();
    return result;
  }

 private:
  [[noreturn]] void refuse() const { throw ModelError(concat("can't read the size ", quote(whole_.substr(0, 200)))); }

  std::string_view up_to(char mark) {
    const std::size_t at = rest_.find(mark);
    if (at == std::string_view::npos) refuse();
    const std::string_view before = rest_.substr(0, at);
    rest_.remove_prefix(at + 1);
    return before;
  }

  Dim combine(std::string_view function, Dim a, Dim b) const {
    if (function == "Add") return a + b;
    if (function == "Mul") return a * b;
    if (function == "FloorDiv" || function == "CleanDiv") return floor_div(a, b);
    if (function == "CeilDiv") return ceil_div(a, b);
    if (function == "Mod" || function == "PythonMod") return a % b;
    if (function == "Max") return max(a, b);
    if (function == "Min") return min(a, b);
    const std::int64_t exponent = constant(b) ? constant(b).value() : -1;
    if ((function != "Pow" && function != "PowByNatural") || exponent < 0 || exponent > 64) refuse();
    return product(Dims(static_cast<std::size_t>(exponent), a));
  }

  std::string_view whole_;
  std::string_view rest_;
  const SymbolSizes& symbols_;
};

/// Throws `ModelError` for what is no formula over the integers.
inline Dim size_from(const Size& size, const SymbolSizes& symbols) {
  return size.formula.empty() ? Dim(size.number) : SympyReader(size.formula, symbols).read();
}

/// Strides are compared at one made-up size of all symbols, at which no axis is 0 or 1, and not at the example.
inline TorchLayout layout_of(const TensorInfo& info) {
  TorchLayout layout;
  layout.is_complex = info.is_complex;
  if (info.offset.formula.empty()) layout.offset = info.offset.number;
  for (const Size& size : info.sizes) {
    layout.order.push_back(static_cast<std::int64_t>(layout.sizes.size()));
    layout.sizes.push_back(size.formula.empty() ? size.number : -1);
  }
  if (std::count(layout.sizes.begin(), layout.sizes.end(), 0) > 0) {
    layout.is_dense = layout.is_contiguous = true;
    return layout;
  }
  try {
    const SymbolSizes made_up = [](std::string_view /*symbol*/) { return Dim(1920); };
    const auto number = [&](const std::vector<Size>& list, std::int64_t axis) {
      return constant(size_from(list[static_cast<std::size_t>(axis)], made_up)).value();
    };
    const auto is_dense = [&] {
      Dim count = 1;
      for (auto axis = layout.order.rbegin(); axis != layout.order.rend(); ++axis) {
        if (number(info.sizes, *axis) > 1 && !count.is(number(info.strides, *axis))) return false;
        count *= std::max<std::int64_t>(number(info.sizes, *axis), 1);
      }
      return true;
    };
    layout.is_dense = layout.is_contiguous = is_dense();
    if (layout.is_contiguous) return layout;
    std::sort(layout.order.begin(), layout.order.end(), [&](std::int64_t a, std::int64_t b) {
      return std::pair(number(info.strides, a), b) > std::pair(number(info.strides, b), a);
    });
    layout.is_dense = is_dense();
  } catch (const Error&) {
    // Sizes that come from floating-point arithmetic: such a tensor was made anew, by an interpolation.
    layout.is_dense = layout.is_contiguous = true;
  }
  return layout;
}

}  // namespace dimguard::pt2::detail
