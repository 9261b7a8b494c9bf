// The errors that the library throws. It never prints and never aborts.
#pragma once

#include <stdexcept>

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

}  // namespace dimguard
