// Edits that change what a program means: its inputs, its outputs and its weights.
#pragma once

#include <functional>

#include "dimguard/policy/needs.hpp"
#include "dimguard/program/any_program.hpp"

namespace dimguard {

class BasicRewriter;

/// The need to change the inputs, outputs or weights on purpose: it gives `editor()`.
struct ChangesMeaning {
  /// Under every policy, since it can't narrow a dimension.
  static constexpr bool granted_by(const PolicyInfo& /*policy*/) { return true; }
};

/// What `Rewriter::editor()` gives. Each edit leaves a finding. One that could narrow a dimension, or leave the program
/// invalid, throws `RewriteError` and changes nothing.
class ModelEditor {
 public:
  ModelEditor(const ModelEditor&) = delete;
  ModelEditor& operator=(const ModelEditor&) = delete;
  ~ModelEditor() = default;

  /// A size for the axes of new inputs. The first such input makes it a dimension, with the policy's strongest hint.
  Dim new_dimension(std::string_view name) const;
  /// A new last input. Each size of the tensor `type` is a number, a dimension's, or from `new_dimension`.
  Value add_input(const std::string& name, const Type& type) const;
  /// Removes an input that nothing reads, and the dimensions that it alone has.
  void remove_input(Value input) const;
  /// Gives `input` another element type or layout, with the same dimensions, and returns the new input, which has its
  /// name and place. `restore` computes from that what the readers of the old one get.
  Value retype_input(Value input, const Type& type, const std::function<Value(Value)>& restore) const;

  /// A new last output.
  void add_output(const std::string& name, Value value) const;
  /// Removes an output, and what only it needs. The last one can't go.
  void remove_output(std::string_view name) const;
  /// Makes the output of this name give `value`, of any type. That may be computed from the old output.
  void set_output(std::string_view name, Value value) const;

  /// Renames an input or output of the main graph.
  void rename(Value value, const std::string& name) const;

  /// Gives the constant `weight` other contents of the same type and shape, for all its readers, and returns it.
  /// Refused if any size would change, or a reader could fail at some size.
  Value set_weight(Value weight, Tensor contents) const;

 private:
  template <class N>
  friend class Rewriter;
  explicit ModelEditor(BasicRewriter& rewriter) : rewriter_(rewriter) {}
  class Edit;
  BasicRewriter& rewriter_;
};

}  // namespace dimguard
