// Back ends: whatever can run a model. The reference evaluator is the first.
#pragma once

#include <concepts>
#include <functional>

#include "dimguard/eval/options.hpp"
#include "dimguard/program/inputs.hpp"

namespace dimguard {

/// A model as a back end is given it. It refers to the model, which outlives the back end's use of it.
class ModelView {
 public:
  /// The program must outlive the view.
  ModelView(const AnyProgram& program) : model_(&detail::state_of(program).model), program_(&program) {}
  /// For the library's own use.
  explicit ModelView(const detail::Model& model) : model_(&model) {}

  /// The main graph.
  Graph graph() const { return Graph(*model_->main); }
  /// The model as an ONNX file, with its weights inside.
  DIMGUARD_INLINE std::string bytes() const;

 private:
  friend class AnyBackend;
  const detail::Model* model_;
  const AnyProgram* program_ = nullptr;
};

/// Has a `name()`, and a `prepare(model)` whose result runs the model. That is called with one datum for each of the
/// graph's inputs, where nothing stands for the input's default, and gives the outputs. Both throw `EvaluationError`.
template <class B>
concept Backend = requires(const B& backend, const ModelView& model) {
  { backend.name() } -> std::convertible_to<std::string>;
  { backend.prepare(model) } -> std::convertible_to<std::function<Data(const Data&)>>;
};

/// The reference evaluator as a back end.
struct Evaluator {
  RunOptions options{};  ///< Your own kernels, and the limits of a run.

  /// Its name in reports.
  static std::string name() { return "evaluator"; }
  /// A function from the model's inputs to its outputs.
  DIMGUARD_INLINE std::function<Data(const Data&)> prepare(const ModelView& model) const;
};

/// Runs one model many times, on one thread at a time. The model must outlive it, and must not change.
using Runner = std::function<Data(const Inputs&)>;

/// Any back end, by value.
class AnyBackend {
 public:
  /// The reference evaluator.
  AnyBackend() : AnyBackend(Evaluator{}) {}
  /// Holds a copy of any back end.
  template <class B>
    requires(!std::same_as<B, AnyBackend> && Backend<B>)
  AnyBackend(B backend)
      : name_(backend.name()),
        prepare_([held = std::move(backend)](const ModelView& model) { return held.prepare(model); }) {}

  /// Its name in reports.
  const std::string& name() const { return name_; }
  /// For a program, each run first checks the inputs as `run` does.
  DIMGUARD_INLINE Runner prepare(const ModelView& model) const;

 private:
  std::string name_;
  std::function<std::function<Data(const Data&)>(const ModelView&)> prepare_;
};

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/backend/impl/backend.ipp"
#endif
