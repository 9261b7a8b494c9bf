// Writing the graph to files as a pipeline runs.
#pragma once

#include "dimguard/rewrite/observer.hpp"

namespace dimguard {

/// Writes the graph with its shapes, in ONNX's text syntax, before and after each pass: `0001-PASS.before.onnxtxt`,
/// `0001-PASS.after.onnxtxt` and so on. Of a pass's name, only letters, digits, `-` and `_` reach the file's.
class DumpObserver : public Observer {
 public:
  /// Makes the folder, or throws `FileError`. Tensors of more than `most_elements` are abbreviated.
  DIMGUARD_INLINE explicit DumpObserver(std::string folder, std::size_t most_elements = 64);

  /// Writes the program that the pass will get.
  DIMGUARD_INLINE void before_pass(std::string_view pass, const AnyProgram& program) override;
  /// Writes the program that the pass left.
  DIMGUARD_INLINE void after_pass(const PassReport& report, const AnyProgram& program) override;

 private:
  DIMGUARD_INLINE void write(std::string_view pass, std::string_view when) const;

  std::string folder_;
  std::size_t most_elements_;
  std::size_t passes_seen_ = 0;
  std::string text_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/report/impl/dump.ipp"
#endif
