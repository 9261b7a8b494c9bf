// Tables by name, for reading and writing graphs of a million names.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "dimguard/support/impl/huge_pages.hpp"

namespace dimguard::detail::proto {

/// Numbers names in the order in which they come; their bytes must stay alive.
///
/// On a large graph a lookup is a cache miss, and those were a third of all the time. Unlike Boost's and the standard's
/// tables, this one takes a single miss for a new name, and can start it early.
class NameIndex {
 public:
  static constexpr std::size_t absent = SIZE_MAX;
  /// How many names ahead to `expect` one.
  static constexpr std::size_t lookahead = 8;

  void reserve(std::size_t more) {
    const std::size_t count = size() + more;
    if (count > names_.capacity()) reserve_large(names_, count + size());
    if (!has_slots_for(count)) spread(count);
  }

  /// Whether the table has outgrown the cache, so that `expect` pays.
  bool is_large() const { return slots_.size() > (std::size_t{1} << 15U); }
  /// Starts to fetch what a lookup of `name` will read. The table must be large.
  void expect(std::string_view name) const { __builtin_prefetch(&slots_[hash_of(name) & (slots_.size() - 1)]); }

  /// The name's number: the count of names added before it, if it is new.
  std::size_t add(std::string_view name) {
    if (!has_slots_for(size() + 1)) spread(size() + 1);
    const std::uint32_t hash = hash_of(name);
    Slot& slot = slots_[place_of(name, hash)];
    if (slot.count == 0) {
      names_.push_back(name);
      slot = {hash, static_cast<std::uint32_t>(size())};
    }
    return slot.count - 1;
  }

  /// `guess` is a number to try first, which saves the miss.
  std::size_t find(std::string_view name, std::size_t guess = absent) const {
    if (guess < size() && names_[guess] == name) return guess;
    const std::uint32_t count = names_.empty() ? 0 : slots_[place_of(name, hash_of(name))].count;
    return count == 0 ? absent : count - 1;
  }

  std::size_t size() const { return names_.size(); }

  /// Forgets all but the first `count` names. No earlier name was placed past a later one, so no search is cut short.
  void truncate(std::size_t count) {
    for (; size() > count; names_.pop_back()) slots_[place_of(names_.back(), hash_of(names_.back()))] = {};
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t count = 0;  // of names up to and including its own; 0 if it is free
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
  }
  bool has_slots_for(std::size_t count) const { return 3 * count <= 2 * slots_.size(); }

  /// The name's slot, or the free one that it would get.
  std::size_t place_of(std::string_view name, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
      const Slot slot = slots_[place];
      if (slot.count == 0 || (slot.hash == hash && names_[slot.count - 1] == name)) return place;
    }
  }

  void spread(std::size_t count) {
    std::size_t slots = 8;
    while (2 * slots < 3 * count) slots *= 2;
    slots_.clear();
    reserve_large(slots_, slots);
    slots_.resize(slots);
    for (std::uint32_t number = 0; number < size(); ++number) {
      const std::uint32_t hash = hash_of(names_[number]);
      slots_[place_of(names_[number], hash)] = {hash, number + 1};
    }
  }

  std::vector<std::string_view> names_;
  std::vector<Slot> slots_;  // a power of two of them, probed linearly
};

/// A value for each name. References last until the next new name.
template <class Mapped>
class NameMap {
 public:
  /// The value of a new name is value-initialized.
  Mapped& operator[](std::string_view name) {
    const std::size_t number = index_.add(name);
    return number == values_.size() ? values_.emplace_back() : values_[number];
  }
  const Mapped* find(std::string_view name) const {
    const std::size_t number = values_.empty() ? NameIndex::absent : index_.find(name, 0);  // most maps have one entry
    return number == NameIndex::absent ? nullptr : &values_[number];
  }

 private:
  NameIndex index_;
  std::vector<Mapped> values_;
};

}  // namespace dimguard::detail::proto
