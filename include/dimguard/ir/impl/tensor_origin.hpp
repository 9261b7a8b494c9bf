// What the readers know of a tensor beside its contents, which the writers give back.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dimguard::detail {

class MappedFile;
struct SparseParts;

struct TensorOrigin {
  std::string name;   ///< only of an attribute's tensor: an initializer goes by its value's name
  std::string extra;  ///< the fields that we don't interpret; for a type that we don't know, its data too

  std::shared_ptr<const MappedFile> file;                            ///< that holds it as external data
  std::string_view stored;                                           ///< within `file`
  std::string missing_file;                                          ///< as the model names it
  std::vector<std::pair<std::string, std::string>> missing_entries;  ///< that point into the missing file
  std::shared_ptr<const SparseParts> sparse;
};

}  // namespace dimguard::detail
