// The names that a graph's nodes may use, while the graph is being read.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <string_view>

#include "dimguard/ir/model.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/text.hpp"

namespace dimguard::detail::proto {

template <class Mapped>
using NameMap = boost::unordered_flat_map<std::string_view, Mapped, std::hash<std::string_view>>;

/// A step counts the nodes in the file's order, from 1. Inputs and initializers are defined at step 0.
class Scope {
 public:
  Scope(Scope* outer, std::size_t expected_names) : outer_(outer) { names_.reserve(expected_names); }

  /// `name` must outlive the scope.
  ValueData& define(Model& model, std::string_view name, std::size_t step) {
    if (name.empty()) throw ModelError("an input or initializer has no name");
    const auto [entry, is_new] = names_.try_emplace(name, Binding{nullptr, step});
    if (!is_new) throw ModelError(concat("the name ", quote(name), " is defined twice"));
    entry->second.value = &model.new_value(std::string(name));
    return *entry->second.value;
  }

  /// Null if this graph does not define the name itself.
  ValueData* own(std::string_view name) const {
    const auto found = names_.find(name);
    return found == names_.end() ? nullptr : found->second.value;
  }

  /// The innermost definition that comes before this step; failing that the innermost of all, whose graph is then
  /// unsorted. Null if there is none.
  ValueData* resolve(std::string_view name) {
    Scope* late = nullptr;
    for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
      const auto found = scope->names_.find(name);
      if (found == scope->names_.end()) continue;
      if (found->second.step < scope->step_) return found->second.value;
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
  NameMap<Binding> names_;
  std::size_t step_ = 1;
  bool is_sorted_ = true;
};

}  // namespace dimguard::detail::proto
