// Reading and writing models, in ONNX's binary and text forms.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/onnx/weight_storage.hpp"

namespace dimguard::detail {

// What is read is structurally valid: names are resolved, every graph is sorted, `op`, `opset` and `function` are set,
// standard operators have a possible arity, and no function is recursive. Otherwise the readers throw, and the message
// starts with the file's name. Oddities that can be mended, and missing weight files, go to `findings`.

/// Text if the name ends in ".onnxtxt", else binary. The file and its external data are mapped, not copied.
DIMGUARD_INLINE Model read_model(const std::string& path, std::vector<Finding>& findings);
/// From a binary encoding, which is copied. External data is looked for nowhere.
DIMGUARD_INLINE Model decode_model(std::string_view bytes, std::vector<Finding>& findings);
DIMGUARD_INLINE Model parse_model(std::string_view text, std::vector<Finding>& findings);

/// The type to write for a value, or null for none. An empty function writes `ValueData::declared`.
using Annotator = std::function<DeclaredTypePtr(const ValueData&)>;

/// Writes temporary files and renames them, so a failure leaves earlier files whole.
DIMGUARD_INLINE void write_model(const Model& model, const std::string& path, const Annotator& annotate = {},
                                 WeightStorage storage = WeightStorage::Keep);
/// Self-contained. Throws `LimitError` past 2 GB.
DIMGUARD_INLINE std::string encode_model(const Model& model, const Annotator& annotate = {});
/// Tensors of more than `most_elements` are abbreviated, in which case the text is only for reading.
DIMGUARD_INLINE std::string print_model(const Model& model, const Annotator& annotate = {},
                                        std::size_t most_elements = SIZE_MAX);

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/onnx/impl/print_model.ipp"
#include "dimguard/onnx/impl/read_model.ipp"
#include "dimguard/onnx/impl/write_model.ipp"
#endif
