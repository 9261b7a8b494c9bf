// ONNX Runtime's C interface, without its headers. The library hands out a table of functions whose places never
// change.
#pragma once

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

#ifdef DIMGUARD_WITH_ONNXRUNTIME
#if __has_include(<onnxruntime_c_api.h>)
#include <onnxruntime_c_api.h>
#elif __has_include(<onnxruntime/onnxruntime_c_api.h>)
#include <onnxruntime/onnxruntime_c_api.h>
#else
#include <onnxruntime/core/session/onnxruntime_c_api.h>
#endif
#endif

namespace dimguard::detail::ort {

struct Allocator;
struct Env;
struct Item;  // a tensor, sequence or map
struct Options;
struct Outline;
struct Session;
struct Status;

/// That of ONNX Runtime 1.16, the oldest that will do.
inline constexpr std::uint32_t api_version = 16;
inline constexpr int logs_only_fatal = 4;
inline constexpr int all_optimizations = 99;
inline constexpr int tensor_kind = 1;
inline constexpr int sequence_kind = 2;
inline constexpr int map_kind = 3;

// X(name, place in the table, result, parameters...)
// clang-format off
#define DIMGUARD_ORT_FUNCTIONS(X) \
  X(GetErrorMessage, 2, const char*, const Status*) \
  X(CreateEnv, 3, Status*, int, const char*, Env**) \
  X(DisableTelemetryEvents, 6, Status*, const Env*) \
  X(CreateSessionFromArray, 8, Status*, const Env*, const void*, std::size_t, const Options*, Session**) \
  X(Run, 9, Status*, Session*, const void*, const char* const*, const Item* const*, std::size_t, const char* const*, \
    std::size_t, Item**) \
  X(CreateSessionOptions, 10, Status*, Options**) \
  X(SetSessionLogSeverityLevel, 22, Status*, Options*, int) \
  X(SetSessionGraphOptimizationLevel, 23, Status*, Options*, int) \
  X(SetIntraOpNumThreads, 24, Status*, Options*, int) \
  X(SessionGetOutputName, 37, Status*, const Session*, std::size_t, Allocator*, char**) \
  X(CreateTensorAsOrtValue, 48, Status*, Allocator*, const std::int64_t*, std::size_t, int, Item**) \
  X(GetTensorMutableData, 51, Status*, Item*, void**) \
  X(GetTensorElementType, 60, Status*, const Outline*, int*) \
  X(GetDimensionsCount, 61, Status*, const Outline*, std::size_t*) \
  X(GetDimensions, 62, Status*, const Outline*, std::int64_t*, std::size_t) \
  X(GetTensorTypeAndShape, 65, Status*, const Item*, Outline**) \
  X(GetValueType, 67, Status*, const Item*, int*) \
  X(AllocatorFree, 76, Status*, Allocator*, void*) \
  X(GetAllocatorWithDefaultOptions, 78, Status*, Allocator**) \
  X(GetValue, 80, Status*, const Item*, int, Allocator*, Item**) \
  X(GetValueCount, 81, Status*, const Item*, std::size_t*) \
  X(CreateValue, 82, Status*, const Item* const*, std::size_t, int, Item**) \
  X(ReleaseEnv, 92, void, Env*) \
  X(ReleaseStatus, 93, void, Status*) \
  X(ReleaseSession, 95, void, Session*) \
  X(ReleaseValue, 96, void, Item*) \
  X(ReleaseTensorTypeAndShapeInfo, 99, void, Outline*) \
  X(ReleaseSessionOptions, 100, void, Options*) \
  X(GetStringTensorElementLength, 127, Status*, const Item*, std::size_t, std::size_t*) \
  X(GetStringTensorElement, 128, Status*, const Item*, std::size_t, std::size_t, void*) \
  X(HasValue, 192, Status*, const Item*, int*) \
  X(GetResizedStringTensorElementBuffer, 252, Status*, Item*, std::size_t, std::size_t, char**)
// clang-format on

struct Api {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DIMGUARD_MEMBER(name, place, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
  DIMGUARD_ORT_FUNCTIONS(DIMGUARD_MEMBER)
#undef DIMGUARD_MEMBER
};

/// What the library's one exported function gives.
struct Entrance {
  const void* (*table_of_version)(std::uint32_t);
  const char* (*version)();
};

#ifdef DIMGUARD_WITH_ONNXRUNTIME
#define DIMGUARD_CHECK_PLACE(name, place, ...) static_assert(offsetof(OrtApi, name) == (place) * sizeof(void*));
DIMGUARD_ORT_FUNCTIONS(DIMGUARD_CHECK_PLACE)
#undef DIMGUARD_CHECK_PLACE
#endif

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The libraries in each installation whose programs are on the PATH: its own, and that of its Python package.
inline std::vector<std::string> installed_libraries() {
  std::vector<std::string> found;
  const std::string folders = concat(environment("PATH"), ':', environment("HOME"), "/.local/bin:");
  for (std::size_t at = 0; at < folders.size(); at = folders.find(':', at) + 1) {
    if (folders[at] != '/') continue;  // never from the working folder
    const std::string prefix = folders.substr(at, folders.rfind('/', folders.find(':', at) - 2) - at);
    for (const char* folder : {"/lib*/", "/lib*/python3*/*-packages/onnxruntime/capi/"}) {
      glob_t matches{};
      if (::glob(concat(prefix, folder, "libonnxruntime.*").c_str(), 0, nullptr, &matches) == 0)
        found.insert(found.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
      ::globfree(&matches);
    }
  }
  return found;
}

/// Null, with the reason in `failure`, if it can't be loaded. It stays loaded, since its own threads may outlive us.
inline const Entrance* enter_library(const std::string& path, std::string& failure) {
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (void* function = library == nullptr ? nullptr : ::dlsym(library, "OrtGetApiBase"))
    return reinterpret_cast<const Entrance* (*)()>(function)();
  const char* reason = ::dlerror();
  failure = printable(reason != nullptr ? reason : path);
  return nullptr;
}

inline const Entrance& find_entrance() {
  std::string failure;
  if (const std::string named = environment("DIMGUARD_ONNXRUNTIME"); !named.empty()) {
    if (const Entrance* entrance = enter_library(named, failure)) return *entrance;
    throw UsageError("can't load the library that DIMGUARD_ONNXRUNTIME names: " + failure);
  }
#ifdef DIMGUARD_WITH_ONNXRUNTIME
  return *reinterpret_cast<const Entrance*>(OrtGetApiBase());
#else
  for (const char* name : {"libonnxruntime.so.1", "libonnxruntime.so", "libonnxruntime.dylib"}) {
    if (const Entrance* entrance = enter_library(name, failure)) return *entrance;
  }
  const std::vector<std::string> installed = installed_libraries();
  for (const std::string& path : installed) {
    if (const Entrance* entrance = enter_library(path, failure)) return *entrance;
  }
  if (!installed.empty()) throw UsageError("can't load the ONNX Runtime that is installed: " + failure);
  throw UsageError(
      "found no ONNX Runtime; install it, as with 'pip install onnxruntime', or set DIMGUARD_ONNXRUNTIME to the path "
      "of libonnxruntime.so");
#endif
}

/// Throws `UsageError` if there is no library that will do.
inline Api load_api() {
  const Entrance& entrance = find_entrance();
  const auto* table = static_cast<const std::byte*>(entrance.table_of_version(api_version));
  if (table == nullptr) throw UsageError(concat("ONNX Runtime ", entrance.version(), " is older than 1.", api_version));
  Api api;
#define DIMGUARD_READ(name, place, ...) \
  std::memcpy(static_cast<void*>(&api.name), table + (place) * sizeof(void*), sizeof(void*));
  DIMGUARD_ORT_FUNCTIONS(DIMGUARD_READ)
#undef DIMGUARD_READ
  return api;
}

#undef DIMGUARD_ORT_FUNCTIONS

}  // namespace dimguard::detail::ort
