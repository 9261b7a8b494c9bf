// Memory for what grows with the graph. On a large one, page faults and TLB misses cost more than the work itself.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace dimguard::detail {

/// Asks for huge pages under the whole ones that the range covers. It is only advice: a refusal changes nothing.
inline void advise_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20U;
  const std::size_t before = (page - reinterpret_cast<std::uintptr_t>(start) % page) % page;
  if (bytes < before + page) return;
  ::madvise(static_cast<char*>(start) + before, (bytes - before) / page * page, MADV_HUGEPAGE);
#endif
}

/// Reserves room in a vector or a string that may be large.
template <class Container>
void reserve_large(Container& container, std::size_t count) {
  if (count <= container.capacity()) return;
  container.reserve(count);
  advise_huge_pages(static_cast<void*>(container.data()), count * sizeof(typename Container::value_type[1]));
}

}  // namespace dimguard::detail
