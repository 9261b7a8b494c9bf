// The names that a graph's nodes may use, while the graph is being read.
#pragma once

#include <string_view>

#include "dimguard/ir/impl/model.hpp"
#include "dimguard/onnx/impl/name_index.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard::detail::proto {

/// A step counts the nodes in the file's order, from 1. Inputs and initializers are defined at step 0.
class Scope {
 public:
  Scope(Scope* outer, std::size_t expected_names) : outer_(outer) {
    names_.reserve(expected_names);
    reserve_large(bindings_, expected_names);
  }

  const NameIndex& names() const { return names_; }

  /// `name` must outlive the scope.
  ValueData& define(Model& model, std::string_view name, std::size_t step) {
    if (name.empty()) throw ModelError("an input or initializer has no name");
    if (names_.add(name) < bindings_.size()) throw ModelError(concat("the name ", quote(name), " is defined twice"));
    bindings_.push_back({&model.new_value(std::string(name)), step});
    return *bindings_.back().value;
  }

  /// Null if this graph does not define the name itself, or not yet. Quickest for the name after the last one asked.
  ValueData* own(std::string_view name) {
    const std::size_t number = names_.find(name, last_asked_ + 1);
    if (number == NameIndex::absent) return nullptr;
    last_asked_ = number;
    return bindings_[number].value;
  }

  /// The innermost definition, at whatever step; null if there is none.
  ValueData* visible(std::string_view name) {
    ValueData* value = own(name);
    return value != nullptr || outer_ == nullptr ? value : outer_->visible(name);
  }

  /// The innermost definition that comes before this step; failing that the innermost of all, whose graph is then
  /// unsorted. Null if there is none.
  ValueData* resolve(std::string_view name) {
    Scope* late = nullptr;
    for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
      const std::size_t number = scope->names_.find(name);
      if (number == NameIndex::absent) continue;
      if (scope->bindings_[number].step < scope->step_) return scope->bindings_[number].value;
      if (late == nullptr) late = scope;
    }
    if (late == nullptr) return nullptr;
    late->is_sorted_ = false;
    return late->own(name);
  }

  void advance() { ++step_; }
  bool is_sorted() const { return is_sorted_; }

 private:
  struct Binding {
    ValueData* value;
    std::size_t step;
  };

  Scope* outer_;
  NameIndex names_;
  std::vector<Binding> bindings_;  // by the name's number
  std::size_t last_asked_ = 0;
  std::size_t step_ = 1;
  bool is_sorted_ = true;
};

}  // namespace dimguard::detail::proto
