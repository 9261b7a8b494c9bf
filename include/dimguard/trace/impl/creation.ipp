#pragma once

#include "dimguard/trace/creation.hpp"
#include "dimguard/trace/impl/lowering.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE Handle stored(const Here& here, std::string name, Tensor data, ElementType type, const Ints& sizes,
                              std::string_view file) {
  if (data.type() != type || data.sizes() != sizes) {
    throw UsageError(concat(line_of(here), "parameter ", quote(name), " is declared as ", type, '[', join(sizes),
                            "], but its data", file.empty() ? "" : " in ", printable(file), " is ", data.type(), '[',
                            join(data.sizes()), ']'));
  }
  return literal_of(here, std::move(data), std::move(name));
}

DIMGUARD_INLINE Handle filled(const Here& here, const Handle& element, const AnySizes& sizes) {
  // Expand, since ConstantOfShape takes no computed element, and fewer types in older opsets.
  return apply(here, {element}, sizes,
               [](const Operands& in) { return lowering::stretched(in.builder, in[0], in.sizes); });
}

DIMGUARD_INLINE Handle counted_from(const Here& here, ElementType type, const AnySizes& start_stop_step) {
  return apply(here, {}, start_stop_step, [type](const Operands& in) {
    return lowering::converted(in.builder, lowering::counted(in.builder, in.sizes[0], in.sizes[1], in.sizes[2]), type);
  });
}

}  // namespace dimguard::detail
