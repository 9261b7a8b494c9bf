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

/// Delays a `static_assert` until its template is used.
template <class...>
inline constexpr bool always_false = false;

}  // namespace dimguard::detail
