// What the readers know of a tensor beside its contents, which the writers give back.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace dimguard::detail {

class MappedFile;

struct TensorOrigin {
  std::string name;   ///< only of an attribute's tensor: an initializer goes by its value's name
  std::string extra;  ///< the fields that we don't interpret; for a type that we don't know, its data too

  bool is_external = false;
  std::shared_ptr<const MappedFile> file;  ///< of external data; null if it is missing
  std::string_view stored;                 ///< within `file`
  std::string location;                    ///< the missing file, as the model names it
  std::string reference;                   ///< the encoded fields that point into the missing file
};

}  // namespace dimguard::detail
