#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "dimguard/backend/impl/onnxruntime_library.hpp"
#include "dimguard/backend/onnxruntime.hpp"

namespace dimguard::detail {

class OnnxRuntimeSession {
 public:
  OnnxRuntimeSession(const ModelView& model, const OnnxRuntime& settings)
      : api_(ort::load_api()), inputs_(model.graph().inputs()), outputs_(model.graph().outputs()) {
    ort::Env* environment = nullptr;
    check(api_.CreateEnv(ort::logs_only_fatal, "dimguard", &environment));
    environment_.reset(environment, api_.ReleaseEnv);
    check(api_.DisableTelemetryEvents(environment));
    check(api_.GetAllocatorWithDefaultOptions(&allocator_));
    ort::Options* options = nullptr;
    check(api_.CreateSessionOptions(&options));
    const std::shared_ptr<ort::Options> owned_options(options, api_.ReleaseSessionOptions);
    check(api_.SetIntraOpNumThreads(options, settings.threads));
    check(api_.SetSessionLogSeverityLevel(options, ort::logs_only_fatal));
    check(api_.SetSessionGraphOptimizationLevel(options, settings.optimize ? ort::all_optimizations : 0));
    const std::string bytes = model.bytes();
    ort::Session* session = nullptr;
    check<UnsupportedError>(api_.CreateSessionFromArray(environment, bytes.data(), bytes.size(), options, &session));
    session_.reset(session, api_.ReleaseSession);
  }

  Data run(const Data& inputs) const {
    std::vector<Owned> arguments;
    std::vector<const char*> input_names;
    for (std::size_t i = 0; i < std::min(inputs.size(), inputs_.size()); ++i) {
      if (!inputs[i]) continue;
      arguments.push_back(inputs[i].is_tensor() ? export_tensor(inputs[i].tensor()) : export_sequence(inputs[i]));
      input_names.push_back(inputs_[i].name().c_str());
    }
    // The file that it was given may have renamed an output whose name was taken.
    std::vector<std::string> names;
    std::vector<const char*> output_names;
    names.reserve(outputs_.size());
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      output_names.push_back(names.emplace_back(output_name(i)).c_str());
    std::vector<ort::Item*> raw(outputs_.size());
    check(api_.Run(session_.get(), nullptr, input_names.data(), pointers(arguments).data(), arguments.size(),
                   output_names.data(), raw.size(), raw.data()));
    std::vector<Owned> results;
    results.reserve(raw.size());
    for (ort::Item* value : raw) results.push_back(own(value));
    Data data;
    for (std::size_t i = 0; i < results.size(); ++i) data.push_back(import_value(results[i], outputs_[i]));
    return data;
  }

 private:
  using Owned = std::shared_ptr<ort::Item>;

  template <class Failure = EvaluationError>
  void check(ort::Status* status) const {
    if (status == nullptr) return;
    const std::shared_ptr<ort::Status> owned(status, api_.ReleaseStatus);
    throw Failure("ONNX Runtime: " + printable(api_.GetErrorMessage(status)));
  }

  Owned own(ort::Item* value) const { return {value, api_.ReleaseValue}; }

  static std::vector<const ort::Item*> pointers(const std::vector<Owned>& values) {
    std::vector<const ort::Item*> all;
    all.reserve(values.size());
    for (const Owned& value : values) all.push_back(value.get());
    return all;
  }

  std::string output_name(std::size_t index) const {
    char* name = nullptr;
    check(api_.SessionGetOutputName(session_.get(), index, allocator_, &name));
    const std::shared_ptr<char> owned(name,
                                      [&](char* text) { api_.ReleaseStatus(api_.AllocatorFree(allocator_, text)); });
    return name;
  }

  /// Up to Int4, its codes for element types are ONNX's, as ours are.
  Owned export_tensor(const Tensor& tensor) const {
    if (tensor.type() > ElementType::Int4) throw UnsupportedError(concat("ONNX Runtime: can't pass ", tensor.type()));
    ort::Item* value = nullptr;
    check(api_.CreateTensorAsOrtValue(allocator_, tensor.sizes().data(), tensor.rank(), static_cast<int>(tensor.type()),
                                      &value));
    Owned owned = own(value);
    if (tensor.count() == 0) return owned;
    if (tensor.type() == ElementType::String) {
      for (std::size_t i = 0; i < tensor.count(); ++i) {
        const std::string& text = tensor.data<std::string>()[i];
        char* buffer = nullptr;
        check(api_.GetResizedStringTensorElementBuffer(value, i, text.size(), &buffer));
        std::copy(text.begin(), text.end(), buffer);
      }
    } else {
      std::copy_n(tensor.bytes().data(), tensor.byte_size(), storage(owned));
    }
    return owned;
  }

  Owned export_sequence(const Datum& sequence) const {
    if (sequence.items().empty()) throw UnsupportedError("ONNX Runtime: can't pass an empty sequence");
    std::vector<Owned> items;
    for (const Tensor& item : sequence.items()) items.push_back(export_tensor(item));
    ort::Item* value = nullptr;
    check(api_.CreateValue(pointers(items).data(), items.size(), ort::sequence_kind, &value));
    return own(value);
  }

  std::byte* storage(const Owned& value) const {
    void* data = nullptr;
    check(api_.GetTensorMutableData(value.get(), &data));
    return static_cast<std::byte*>(data);
  }

  /// Its later codes have differed from ONNX's, so for those only the graph can tell the type.
  static ElementType element_type_of_code(int code, Value output) {
    if (code <= static_cast<int>(ElementType::Float4E2M1)) return static_cast<ElementType>(code);
    const DeclaredTypePtr& declared = data_of(output)->declared;
    const ElementType type =
        output.element_type() == ElementType::Undefined && declared ? declared->element : output.element_type();
    if (type > ElementType::Float4E2M1 && bit_width(type) > 0) return type;
    throw UnsupportedError(concat("output ", quote(output.name()), " has an element type that we don't know"));
  }

  /// Copies, so that the result outlives the session.
  Tensor import_tensor(const Owned& value, Value output) const {
    ort::Outline* info = nullptr;
    check(api_.GetTensorTypeAndShape(value.get(), &info));
    const std::shared_ptr<ort::Outline> owned_info(info, api_.ReleaseTensorTypeAndShapeInfo);
    int element = 0;
    std::size_t rank = 0;
    check(api_.GetTensorElementType(info, &element));
    check(api_.GetDimensionsCount(info, &rank));
    Ints sizes(rank);
    if (rank > 0) check(api_.GetDimensions(info, sizes.data(), rank));
    Tensor tensor(element_type_of_code(element, output), std::move(sizes));
    if (tensor.type() == ElementType::String) {
      for (std::size_t i = 0; i < tensor.count(); ++i) {
        std::size_t length = 0;
        check(api_.GetStringTensorElementLength(value.get(), i, &length));
        std::string& text = tensor.mutable_data<std::string>()[i];
        text.resize(length);
        check(api_.GetStringTensorElement(value.get(), length, i, text.data()));
      }
    } else if (tensor.count() > 0) {
      std::copy_n(storage(value), tensor.byte_size(), tensor.mutable_bytes().data());
    }
    return tensor;
  }

  int kind_of(const Owned& value) const {
    int kind = 0;
    check(api_.GetValueType(value.get(), &kind));
    return kind;
  }

  /// An item of a sequence; of a map, 0 is its keys in order, and 1 its values.
  Owned part_of(const Owned& value, std::size_t index) const {
    ort::Item* part = nullptr;
    check(api_.GetValue(value.get(), static_cast<int>(index), allocator_, &part));
    return own(part);
  }

  Datum import_value(const Owned& value, Value output) const {
    int has_value = 0;
    if (value) check(api_.HasValue(value.get(), &has_value));
    if (has_value == 0) return {};
    const int kind = kind_of(value);
    if (kind == ort::tensor_kind) return import_tensor(value, output);
    if (kind != ort::sequence_kind)
      throw UnsupportedError("output " + quote(output.name()) + " is no tensor or sequence");
    std::size_t count = 0;
    check(api_.GetValueCount(value.get(), &count));
    std::vector<Tensor> items;
    for (std::size_t i = 0; i < count; ++i) {
      const Owned item = part_of(value, i);
      items.push_back(import_tensor(kind_of(item) == ort::map_kind ? part_of(item, 1) : item, output));
    }
    const ElementType element = items.empty() ? output.element_type() : items[0].type();
    return Datum::sequence(element, std::move(items));
  }

  ort::Api api_;
  Values inputs_;
  Values outputs_;
  ort::Allocator* allocator_ = nullptr;
  std::shared_ptr<ort::Env> environment_;  // before the session, which must die first
  std::shared_ptr<ort::Session> session_;
};

/// Whether the run ends by a signal, when a copy of this process makes it.
inline bool crashes_on(const OnnxRuntimeSession& session, const Data& inputs) {
  const pid_t child = ::fork();
  if (child == 0) {
    const rlimit no_core_file{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core_file);
    ::close(STDERR_FILENO);
    try {
      session.run(inputs);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the real run throws it again
    }
    ::_exit(0);
  }
  int status = 0;
  while (child > 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status != 0;
}

}  // namespace dimguard::detail

namespace dimguard {

DIMGUARD_INLINE bool OnnxRuntime::is_available() {
  try {
    detail::ort::load_api();
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

DIMGUARD_INLINE std::function<Data(const Data&)> OnnxRuntime::prepare(const ModelView& model) const {
  const bool rehearses = rehearse_empty_inputs;
  if (rehearses && threads != 1)
    throw UsageError("rehearse_empty_inputs needs threads = 1, since a child process has one");
  return [session = detail::OnnxRuntimeSession(model, *this), rehearses](const Data& inputs) {
    const auto is_empty = [](const Datum& input) { return input.is_tensor() && input.tensor().count() == 0; };
    if (rehearses && std::ranges::any_of(inputs, is_empty) && detail::crashes_on(session, inputs))
      throw EvaluationError("ONNX Runtime crashes on these inputs, of which one is empty");
    return session.run(inputs);
  };
}

}  // namespace dimguard
