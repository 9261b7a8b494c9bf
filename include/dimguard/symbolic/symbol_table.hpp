// The owner of one program's symbols and interned formulas.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string_view>

#include "dimguard/symbolic/dim.hpp"

namespace dimguard::detail {

/// Inclusive bounds. The extremes of `int64_t` stand for no bound.
struct Interval {
  static constexpr std::int64_t unbounded_below = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t unbounded_above = std::numeric_limits<std::int64_t>::max();
  std::int64_t min = unbounded_below;
  std::int64_t max = unbounded_above;
};

inline constexpr Interval any_size{0, Interval::unbounded_above};

enum class SymbolKind : std::uint8_t {
  Input,          ///< a dimension of an input
  DataDependent,  ///< decided by a tensor's contents, as NonZero's count is
  Unknown,        ///< a gap in what we know
};

struct Symbol {
  std::string name;
  SymbolKind kind = SymbolKind::Input;
  Interval bounds;        ///< hold in every scope; narrower ones belong in `Facts`
  std::uint32_t index{};  ///< counts up from 0 in order of creation
  Dim dim;
};

class SymbolTable {
 public:
  DIMGUARD_INLINE SymbolTable();
  DIMGUARD_INLINE ~SymbolTable();
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;

  /// The input dimension of this name, made on first use. Any text is a name, even one that looks like a formula.
  DIMGUARD_INLINE Dim input(std::string_view name, Interval bounds = any_size);
  /// A new symbol named `stem` and a number, unlike every name in use or reserved.
  DIMGUARD_INLINE Dim fresh(SymbolKind kind, std::string_view stem, Interval bounds = any_size);
  /// Keeps `fresh` from choosing `name`.
  DIMGUARD_INLINE void reserve_name(std::string_view name);
  /// A new identity for `Shape::unranked`.
  DIMGUARD_INLINE std::uint32_t fresh_shape_identity();

  DIMGUARD_INLINE const Symbol* find(std::string_view name) const;
  DIMGUARD_INLINE std::uint32_t symbol_count() const;
  DIMGUARD_INLINE const Symbol& symbol(std::uint32_t index) const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace dimguard::detail
