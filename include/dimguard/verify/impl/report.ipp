#pragma once

#include <algorithm>
#include <filesystem>

#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/verify/impl/excerpt.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard {

DIMGUARD_INLINE bool CheckReport::passed() const {
  const auto is_error = [](const Finding& finding) { return finding.level == Level::Error; };
  return (compared > 0 || unchecked == 0) && std::none_of(findings.begin(), findings.end(), is_error);
}

DIMGUARD_INLINE void save(const Reproducer& reproducer, const std::string& folder) {
  using namespace detail;
  if (!reproducer.excerpt) throw UsageError("the reproducer is empty");
  const Excerpt& excerpt = *reproducer.excerpt;
  const std::string data_set = folder + "/test_data_set_0";
  std::error_code error;
  std::filesystem::create_directories(data_set, error);
  if (error) throw FileError(concat(printable(folder), ": ", error.message()));
  write_model(excerpt.original, folder + "/model.onnx");
  if (excerpt.rewritten) write_model(*excerpt.rewritten, folder + "/rewritten.onnx");
  const auto write_all = [&](std::string_view stem, const Data& data, const Values& values) {
    for (std::size_t n = 0; n < data.size(); ++n) {
      const Type type{.kind = data[n].is_sequence() ? Type::Kind::Sequence : Type::Kind::Tensor,
                      .optional = detail::data_of(values[n])->declared->kind == DeclaredType::Kind::Optional,
                      .element = data[n].element_type()};
      write_datum(data[n], type, concat(data_set, '/', stem, n, ".pb"), values[n].name());
    }
  };
  write_all("input_", excerpt.inputs, Graph(*excerpt.original.main).inputs());
  write_all("output_", excerpt.outputs, Graph(*excerpt.original.main).outputs());
}

}  // namespace dimguard
