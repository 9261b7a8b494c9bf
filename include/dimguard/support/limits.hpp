// Limits that bound the time and memory spent on a hostile file. Each is far above what real models need.
#pragma once

#include <cstddef>

namespace dimguard::limits {

/// Depth of subgraphs, function calls, types and parentheses.
inline constexpr std::size_t nesting = 64;
/// Axes of one tensor.
inline constexpr std::size_t rank = 64;
/// Nodes in a model, subgraphs and functions included.
inline constexpr std::size_t nodes = 5'000'000;
/// Nodes made by expanding function calls, in one inference, run or pass.
inline constexpr std::size_t expanded_nodes = 1'000'000;
/// Operators and operands in one printed formula. A computed size past it becomes an unknown.
inline constexpr std::size_t formula_size = 1'000;
/// Elements of a tensor whose values are followed as formulas.
inline constexpr std::size_t symbolic_elements = 128;
/// Bytes of one tensor that constant folding makes.
inline constexpr std::size_t folded_bytes = std::size_t{1} << 30U;
/// Elements that constant folding reads and makes for an operator whose time can grow with their square, such as Conv.
inline constexpr std::size_t quadratic_elements = std::size_t{1} << 16U;
/// Bytes that the evaluator holds at once, unless the caller allows more.
inline constexpr std::size_t evaluator_bytes = std::size_t{8} << 30U;

}  // namespace dimguard::limits
