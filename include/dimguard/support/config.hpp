// The version, and the switch between header-only and precompiled bodies.
#pragma once

#define DIMGUARD_VERSION_MAJOR 0
#define DIMGUARD_VERSION_MINOR 1
#define DIMGUARD_VERSION_PATCH 0
#define DIMGUARD_VERSION "0.1.0"

// Non-template bodies live in `impl/*.ipp`. Each header includes its own, unless DIMGUARD_PRECOMPILED is defined: then
// the program compiles them once and links them.
#ifdef DIMGUARD_PRECOMPILED
#define DIMGUARD_INLINE
#else
#define DIMGUARD_INLINE inline
#endif

namespace dimguard::detail {

// Units of the two modes would break the one-definition rule without a word. A symbol that is thread-local in one
// mode only makes the linker refuse them, and show this name.
#ifdef DIMGUARD_PRECOMPILED
[[gnu::used]] inline thread_local char define_DIMGUARD_PRECOMPILED_in_all_units_or_in_none = 0;
#else
[[gnu::used]] inline char define_DIMGUARD_PRECOMPILED_in_all_units_or_in_none = 0;
#endif

/// Delays a `static_assert` until its template is used.
template <class...>
inline constexpr bool always_false = false;

}  // namespace dimguard::detail
