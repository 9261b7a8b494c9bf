// Asking about sizes, everywhere or within a branch or loop.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "dimguard/sizes/dimension.hpp"
#include "dimguard/sizes/named.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {

namespace detail {
class Facts;
class SizeLedger;
}  // namespace detail

class BasicSizeAccess;
class SizeScope;

/// The questions that need no right. Code that only asks can take this instead of being a template.
class SizeQueries {
 public:
  /// The size of the dimension of this name. Raises `UsageError` if there is none.
  DIMGUARD_INLINE Dim dim(std::string_view name) const;
  /// The same, with the name in its type.
  template <detail::FixedString Name>
  DimOf<Name> dim() const {
    return DimOf<Name>(dim(Name.view()));
  }
  /// Reads a formula as `to_string` prints it. Raises `UsageError` with the column and the cause.
  DIMGUARD_INLINE Dim parse_dim(std::string_view text) const;
  /// Likewise for a condition.
  DIMGUARD_INLINE Cond parse_cond(std::string_view text) const;

  /// Whether `cond` holds at all sizes, at none, or there is no proof.
  DIMGUARD_INLINE Truth decide(Cond cond) const;
  /// Whether `cond` holds at all sizes. False says nothing: it is not `proven(!cond)`.
  bool proven(Cond cond) const { return decide(cond) == Truth::True; }
  /// The plainest formula that is equal to `dim` at all sizes.
  DIMGUARD_INLINE Dim simplify(Dim dim) const;
  /// The plainest condition that holds exactly where `cond` does.
  DIMGUARD_INLINE Cond simplify(Cond cond) const;
  /// The number that `dim` is at all sizes, if there is one.
  MaybeConstant constant(Dim dim) const { return dimguard::constant(simplify(dim)); }
  /// Bounds that hold at all sizes.
  DIMGUARD_INLINE Interval bounds(Dim dim) const;

  /// A scope within this one, which must outlive it.
  [[nodiscard]] DIMGUARD_INLINE SizeScope scope() const;

  /// The dimensions, in the order in which they were declared.
  DIMGUARD_INLINE std::vector<Dimension> dimensions() const;
  /// The guards, in the order in which they were taken.
  DIMGUARD_INLINE std::span<const Guard> guards() const;
  /// Every guard, specialization and report so far.
  DIMGUARD_INLINE std::span<const Finding> findings() const;

 protected:
  /// @{
  /// Protected, so that one scope can't be passed off as another.
  SizeQueries(const SizeQueries&) = default;
  SizeQueries& operator=(const SizeQueries&) = default;
  /// @}
  ~SizeQueries() = default;

 private:
  friend class SizeScope;
  friend class BasicSizeAccess;
  friend class BasicSizeContext;
  struct Locals;
  SizeQueries(detail::SizeLedger* ledger, detail::Facts* facts) : ledger_(ledger), facts_(facts) {}
  DIMGUARD_INLINE const Symbol* local(std::string_view name) const;
  DIMGUARD_INLINE Dim in_scope(Dim parsed) const;

  detail::SizeLedger* ledger_;
  detail::Facts* facts_;
  std::shared_ptr<Locals> locals_;  // null outside every scope
};

/// A branch or a loop body. It sees what is known around it, and what it assumes is forgotten with it, so a pass may
/// assume anything here. It takes no guards.
class SizeScope final : public SizeQueries {
 public:
  SizeScope(const SizeScope&) = delete;
  SizeScope& operator=(const SizeScope&) = delete;
  /// The scope that is moved from must not be used.
  SizeScope(SizeScope&&) noexcept = default;
  ~SizeScope() = default;

  /// States a fact within this scope. Returns false, and learns nothing, if it can't hold: the branch is never taken.
  DIMGUARD_INLINE bool assume(Cond cond);
  /// A new symbol, from 0, that `name` means within this scope.
  DIMGUARD_INLINE Dim declare(std::string_view name);
  /// A new symbol from 0 to `count - 1`: the index of a loop whose body this is.
  DIMGUARD_INLINE Dim index(std::string_view name, Dim count);

 private:
  friend class SizeQueries;
  DIMGUARD_INLINE explicit SizeScope(const SizeQueries& outer);
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/sizes/impl/scope.ipp"
#endif
