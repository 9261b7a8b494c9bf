// The rows of the evaluation matrix. `matrix_traced.hpp` makes them from traced functions.
#pragma once

#include <functional>

#include "dimguard/program/inputs.hpp"
#include "dimguard/verify/compare.hpp"

namespace dimguard {
namespace detail::matrix {

/// One set of inputs, and what they should give.
struct Sample {
  Inputs inputs{};
  Data expected{};
  std::string failure{};  ///< why there are no expected values, if so
};

class CaseSource {
 public:
  CaseSource() = default;
  CaseSource(const CaseSource&) = delete;
  CaseSource& operator=(const CaseSource&) = delete;
  virtual ~CaseSource() = default;

  /// The examples, then the validation inputs.
  virtual std::vector<Sample> samples() const = 0;
  /// The compiler's sentence if the policy does not admit the case; else null.
  virtual const char* rejection(PolicyValue policy) const = 0;
  virtual std::shared_ptr<const AnyProgram> open(PolicyValue policy, ProgramOptions options,
                                                 const Inputs& example) const = 0;

  std::size_t example_count = 1;
  Hint strongest = Hint::Dynamic;  ///< It has no cells under stronger hints.
};

}  // namespace detail::matrix

/// A program, with inputs and what they should give. It comes from `traced_case` or `onnx_cases`.
struct MatrixCase {
  std::string name;                                          ///< Its row's heading, and what `cases` selects.
  std::shared_ptr<const detail::matrix::CaseSource> source;  ///< Where its program and its inputs come from.
  Tolerance tolerance{};                                     ///< For comparing its outputs.
};

/// A case for each folder among `paths`, or below one, that has a `model.onnx` or `model.onnxtxt`. It is named after
/// the folder. Its `test_data_set_N` folders hold the inputs and outputs, and the first is the example.
///
/// Each case takes those of `dimensions` that it has; their hints are weakened to that of the cell. Throws `FileError`
/// for a path that has no case, and `UsageError` for a dimension that no case has. A broken case only fails its cells.
DIMGUARD_INLINE std::vector<MatrixCase> onnx_cases(const std::vector<std::string>& paths,
                                                   const std::vector<DimensionHint>& dimensions = {});

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/matrix/impl/folders.ipp"
#endif
