// Teaching `load` and the command line another file format.
#pragma once

#include "dimguard/program/load.hpp"

namespace dimguard {

/// What a front end is asked to read.
struct ImportRequest {
  std::string path{};  ///< The file.
  bool examples =
      false;           ///< Whether the caller's policy keeps example sizes. If not, the front end must not read them.
  ShapeRules rules{};  ///< The caller's shape rules, for the builder.
};

/// What a front end makes of a file. It is then loaded as an ONNX model would be, under the caller's policy and hints.
struct Imported {
  Program<Policy<Oblivious, Hint::Auto>> program;  ///< From a `Builder`, which could read no example.
  std::vector<InputHints> inputs{};                ///< The file's ranges and examples, by input and axis.
  std::vector<Finding> findings{};                 ///< What the user should know about the file.
};

/// Reads files of one format.
using FrontEnd = std::function<Imported(const ImportRequest&)>;

/// From now on, `load` and the command line give `front_end` the files whose names end in `extension`, which is in
/// lower case. Call it before other threads use the library.
DIMGUARD_INLINE void set_front_end(const std::string& extension, FrontEnd front_end);

namespace detail {
DIMGUARD_INLINE ModelReader reader_for(FrontEnd front_end);
}  // namespace detail

/// Like `load`, with this front end, whatever the file is called.
template <class P>
Program<P> load_with(FrontEnd front_end, const std::string& path, ProgramOptions options = {}) {
  const detail::ModelReader read = detail::reader_for(std::move(front_end));
  detail::ModelSource source = read(path, detail::policy_value<P>.backed, options.rules);
  return detail::ProgramAccess::make<P>(
      detail::open_source(std::move(source), detail::policy_value<P>, std::move(options)));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/front_end.ipp"
#endif
