#pragma once

#include "dimguard/check/onnxruntime.hpp"

#ifdef DIMGUARD_WITH_ONNXRUNTIME

#if __has_include(<onnxruntime_c_api.h>)
#include <onnxruntime_c_api.h>
#elif __has_include(<onnxruntime/onnxruntime_c_api.h>)
#include <onnxruntime/onnxruntime_c_api.h>
#else
#include <onnxruntime/core/session/onnxruntime_c_api.h>
#endif

#include <algorithm>

namespace dimguard::detail {

/// On the C API, which compiles far sooner than the C++ one.
class OnnxRuntimeSession {
 public:
  OnnxRuntimeSession(const ModelView& model, const OnnxRuntime& settings)
      : api_(find_api()), inputs_(model.graph().inputs()), outputs_(model.graph().outputs()) {
    OrtEnv* environment = nullptr;
    check(api_.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "dimguard", &environment));
    environment_.reset(environment, api_.ReleaseEnv);
    check(api_.DisableTelemetryEvents(environment));
    check(api_.GetAllocatorWithDefaultOptions(&allocator_));
    OrtSessionOptions* options = nullptr;
    check(api_.CreateSessionOptions(&options));
    const std::shared_ptr<OrtSessionOptions> owned_options(options, api_.ReleaseSessionOptions);
    check(api_.SetIntraOpNumThreads(options, settings.threads));
    check(api_.SetSessionLogSeverityLevel(options, ORT_LOGGING_LEVEL_FATAL));
    check(api_.SetSessionGraphOptimizationLevel(options, settings.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL));
    const std::string bytes = model.bytes();
    OrtSession* session = nullptr;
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
    std::vector<OrtValue*> raw(outputs_.size());
    check(api_.Run(session_.get(), nullptr, input_names.data(), pointers(arguments).data(), arguments.size(),
                   output_names.data(), raw.size(), raw.data()));
    std::vector<Owned> results;
    results.reserve(raw.size());
    for (OrtValue* value : raw) results.push_back(own(value));
    Data data;
    for (std::size_t i = 0; i < results.size(); ++i) data.push_back(import_value(results[i], outputs_[i]));
    return data;
  }

 private:
  using Owned = std::shared_ptr<OrtValue>;

  static const OrtApi& find_api() {
    const OrtApi* api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (api == nullptr) throw UnsupportedError("the ONNX Runtime library is older than its headers");
    return *api;
  }

  template <class Failure = EvaluationError>
  void check(OrtStatus* status) const {
    if (status == nullptr) return;
    const std::shared_ptr<OrtStatus> owned(status, api_.ReleaseStatus);
    throw Failure("ONNX Runtime: " + printable(api_.GetErrorMessage(status)));
  }

  Owned own(OrtValue* value) const { return {value, api_.ReleaseValue}; }

  static std::vector<const OrtValue*> pointers(const std::vector<Owned>& values) {
    std::vector<const OrtValue*> all;
    all.reserve(values.size());
    for (const Owned& value : values) all.push_back(value.get());
    return all;
  }

  std::string output_name(std::size_t index) const {
    char* name = nullptr;
    check(api_.SessionGetOutputName(session_.get(), index, allocator_, &name));
    const std::shared_ptr<char> owned(name, [&](char* text) { allocator_->Free(allocator_, text); });
    return name;
  }

  /// Its codes for element types are ONNX's, as ours are.
  Owned export_tensor(const Tensor& tensor) const {
    if (tensor.type() > ElementType::Int4) throw UnsupportedError(concat("ONNX Runtime: can't pass ", tensor.type()));
    OrtValue* value = nullptr;
    check(api_.CreateTensorAsOrtValue(allocator_, tensor.sizes().data(), tensor.rank(),
                                      static_cast<ONNXTensorElementDataType>(tensor.type()), &value));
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
    OrtValue* value = nullptr;
    check(api_.CreateValue(pointers(items).data(), items.size(), ONNX_TYPE_SEQUENCE, &value));
    return own(value);
  }

  std::byte* storage(const Owned& value) const {
    void* data = nullptr;
    check(api_.GetTensorMutableData(value.get(), &data));
    return static_cast<std::byte*>(data);
  }

  /// Copies, so that the result outlives the session.
  Tensor import_tensor(const Owned& value) const {
    OrtTensorTypeAndShapeInfo* info = nullptr;
    check(api_.GetTensorTypeAndShape(value.get(), &info));
    const std::shared_ptr<OrtTensorTypeAndShapeInfo> owned_info(info, api_.ReleaseTensorTypeAndShapeInfo);
    ONNXTensorElementDataType element{};
    std::size_t rank = 0;
    check(api_.GetTensorElementType(info, &element));
    check(api_.GetDimensionsCount(info, &rank));
    Ints sizes(rank);
    if (rank > 0) check(api_.GetDimensions(info, sizes.data(), rank));
    Tensor tensor(static_cast<ElementType>(element), std::move(sizes));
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

  Datum import_value(const Owned& value, Value output) const {
    int has_value = 0;
    if (value) check(api_.HasValue(value.get(), &has_value));
    if (has_value == 0) return {};
    ONNXType kind{};
    check(api_.GetValueType(value.get(), &kind));
    if (kind == ONNX_TYPE_TENSOR) return import_tensor(value);
    if (kind != ONNX_TYPE_SEQUENCE)
      throw UnsupportedError("output " + quote(output.name()) + " is no tensor or sequence");
    std::size_t count = 0;
    check(api_.GetValueCount(value.get(), &count));
    std::vector<Tensor> items;
    for (std::size_t i = 0; i < count; ++i) {
      OrtValue* item = nullptr;
      check(api_.GetValue(value.get(), static_cast<int>(i), allocator_, &item));
      items.push_back(import_tensor(own(item)));
    }
    const ElementType element = items.empty() ? output.element_type() : items[0].type();
    return Datum::sequence(element, std::move(items));
  }

  const OrtApi& api_;
  Values inputs_;
  Values outputs_;
  OrtAllocator* allocator_ = nullptr;
  std::shared_ptr<OrtEnv> environment_;  // before the session, which must die first
  std::shared_ptr<OrtSession> session_;
};

}  // namespace dimguard::detail

#endif

namespace dimguard {

DIMGUARD_INLINE std::function<Data(const Data&)> OnnxRuntime::prepare([[maybe_unused]] const ModelView& model) const {
#ifdef DIMGUARD_WITH_ONNXRUNTIME
  return [session = detail::OnnxRuntimeSession(model, *this)](const Data& inputs) { return session.run(inputs); };
#else
  throw UsageError("this build has no ONNX Runtime; configure it with -Donnxruntime=enabled");
#endif
}

}  // namespace dimguard
