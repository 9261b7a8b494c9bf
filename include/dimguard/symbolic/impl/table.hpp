// The owner of nodes, symbols and remembered results.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <functional>
#include <memory>
#include <string_view>

#include "dimguard/symbolic/impl/expr.hpp"

namespace dimguard::detail::algebra {

inline std::uint32_t mix(std::size_t hash, std::int64_t number) {
  boost::hash_combine(hash, number);
  return static_cast<std::uint32_t>(hash);
}
inline std::uint32_t mix(std::size_t hash, const Expr* expr, std::int64_t number) {
  return mix(mix(hash, expr == nullptr ? 0 : expr->hash), number);
}

struct Table final : Calculator {
  DIMGUARD_INLINE Table();
  DIMGUARD_INLINE ~Table();
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  DIMGUARD_INLINE Dim apply(Operation operation, Dim a, Dim b, Dim c) override;
  DIMGUARD_INLINE std::string print(Dim dim) override;
  DIMGUARD_INLINE std::string print(Cond cond) override;
  DIMGUARD_INLINE bool is_before(Dim a, Dim b) override;

  /// Storage that lives as long as the table, for objects that need no destructor.
  DIMGUARD_INLINE void* allocate(std::size_t bytes);
  DIMGUARD_INLINE Dim add_symbol(std::string_view name, SymbolKind kind, Interval bounds);
  DIMGUARD_INLINE Dim add_fresh_symbol(std::string_view stem, SymbolKind kind, Interval bounds);
  /// Stands for a result that is too large to keep.
  DIMGUARD_INLINE Dim give_up(Range range);
  /// Tells `on_give_up` of the new such stand-ins in `result`, unless that is a step of some larger work.
  DIMGUARD_INLINE Dim announce(Dim result);

  /// Marks work whose steps nobody sees: many are tried and dropped.
  class Quiet {
   public:
    explicit Quiet(Table& table) : table_(table) { ++table_.quiet_; }
    ~Quiet() { --table_.quiet_; }
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;

   private:
    Table& table_;
  };

  struct Name {
    std::string_view text;
    const Symbol* symbol = nullptr;  ///< none for a name that is only reserved
    std::uint32_t next_number = 0;   ///< for fresh names with this stem
  };
  /// The slot that has, or would have, this name.
  DIMGUARD_INLINE Name& name_slot(std::string_view text);
  DIMGUARD_INLINE Name& add_name(std::string_view text);

  struct Result {
    Operation operation = Operation::None;
    Dim a, b, c, value;
  };
  static constexpr std::size_t result_count = 512;

  std::vector<Symbol*> symbols;       ///< owned
  std::vector<const Expr*> nodes;     ///< open addressing
  std::vector<Name> names;            ///< open addressing
  std::vector<std::string> texts;     ///< results of `Operation::Print`, by slot
  std::unique_ptr<Result[]> results;  ///< direct mapped
  std::size_t node_count = 0;
  std::size_t name_count = 0;
  std::uint64_t given_up = 0;  ///< symbols made to stand for results; a result with one is not remembered
  std::uint32_t shape_identities = 0;
  std::function<void(const std::string&)> on_give_up;

 private:
  struct Block {
    Block* previous;
  };
  Block* block_ = nullptr;
  char* free_ = nullptr;
  std::size_t room_ = 0;
  std::uint32_t quiet_ = 0;
  std::uint32_t announced_end_ = 0;  // one past the index of the last symbol announced
};

inline Table& table_of(const Expr& expr) { return static_cast<Table&>(*expr.owner); }

}  // namespace dimguard::detail::algebra
