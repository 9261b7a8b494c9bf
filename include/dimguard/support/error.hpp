// The errors that the library throws. It prints and aborts only in a program that is compiled without exceptions.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace dimguard {

/// The base of all our errors. `what()` is one line that names the place and the cause.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file can't be read or written, or is not in the expected format.
struct FileError : Error {
  using Error::Error;
};

/// The model breaks ONNX's rules, or can't run at any size.
struct ModelError : Error {
  using Error::Error;
};

/// One of the limits in `support/limits.hpp` was passed.
struct LimitError : Error {
  using Error::Error;
};

/// The dimensions do not fit the policy, a DYNAMIC hint or a range is violated, or an example is missing.
struct PolicyError : Error {
  using Error::Error;
};

/// The rewriter refused an edit. The graph is as it was.
struct RewriteError : Error {
  using Error::Error;
};

/// A graph can't be run on the given inputs.
struct EvaluationError : Error {
  using Error::Error;
};

/// The caller's own argument is wrong: an unknown name, a formula that does not parse, an index out of range.
struct UsageError : Error {
  using Error::Error;
};

/// Takes the place of `catch` in a program without exceptions. If it returns, the program aborts.
using ErrorHandler = void (*)(const Error&);

namespace detail {

inline ErrorHandler error_handler = nullptr;

// Where units with and without exceptions meet, the linker keeps either copy of each inline function. So that the
// order of linking does not decide what an error does, one unit without exceptions turns them off for all.
inline bool exceptions_are_off = false;
#ifndef __cpp_exceptions
inline const bool turns_exceptions_off = exceptions_are_off = true;
#endif

[[noreturn]] inline void abort_with(const Error& error) {
  if (error_handler != nullptr) {
    error_handler(error);
  } else {
    std::fprintf(stderr, "dimguard: %s\n", error.what());
  }
  std::abort();
}

/// Throws `E`, or without exceptions gives it to the error handler and aborts.
template <class E>
[[noreturn]] void raise(const std::string& message) {
#ifdef __cpp_exceptions
  if (!exceptions_are_off) throw E(message);
#endif
  abort_with(E(message));
}

}  // namespace detail

/// Sets what is called in place of a throw, if any unit of the program includes dimguard under `-fno-exceptions`. The
/// default, which `nullptr` brings back, prints the error to stderr. Call it before other threads use the library.
inline void set_error_handler(ErrorHandler handler) { detail::error_handler = handler; }

}  // namespace dimguard
