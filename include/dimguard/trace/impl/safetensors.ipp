// A safetensors file is the length of a header in 8 bytes, that header in JSON, and the tensors' bytes.
#pragma once

#include <nlohmann/json.hpp>

#include "dimguard/onnx/impl/file_kinds.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/trace/safetensors.hpp"

namespace dimguard {

class Safetensors::Reader {
 public:
  explicit Reader(const std::string& path) : file_(std::make_shared<const detail::MappedFile>(path)) {}

  std::map<std::string, Entry> read() const {
    return detail::proto::has_extension(file_->path(), ".json") ? read_index() : read_tensors();
  }

 private:
  using Json = nlohmann::json;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(detail::concat(detail::printable(file_->path()), ": ", parts...));
  }

  /// What `describe_foreign_file` goes on to advise is meant for a model.
  [[noreturn]] void fail_as_foreign(std::string_view expected) const {
    const std::string_view what = detail::proto::describe_foreign_file(file_->bytes());
    if (detail::proto::is_lfs_pointer(file_->bytes())) fail("the file ", what);
    if (what.empty()) fail("the file is no ", expected);
    fail("the file ", what.substr(0, what.find_first_of(",;")), ", and no ", expected);
  }

  static ElementType type_named(std::string_view dtype) {
    using enum ElementType;
    // clang-format off
    static constexpr std::pair<std::string_view, ElementType> types[]{
        {"BOOL", Bool}, {"U8", UInt8}, {"I8", Int8}, {"U16", UInt16}, {"I16", Int16}, {"U32", UInt32}, {"I32", Int32},
        {"U64", UInt64}, {"I64", Int64}, {"F16", Float16}, {"BF16", BFloat16}, {"F32", Float}, {"F64", Double},
        {"C64", Complex64}, {"F8_E4M3", Float8E4M3FN}, {"F8_E5M2", Float8E5M2}, {"F8_E8M0", Float8E8M0}};
    // clang-format on
    for (const auto& [name, type] : types) {
      if (name == dtype) return type;
    }
    return Undefined;
  }

  Ints naturals(const std::string& name, const Json& entry, const char* key) const {
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array()) fail("tensor ", detail::quote(name), " has no ", key);
    Ints numbers;
    for (const Json& each : *list) {
      numbers.push_back(each.is_number_unsigned() ? each.get<std::int64_t>() : -1);
      if (numbers.back() < 0) fail("tensor ", detail::quote(name), " has something other than sizes in its ", key);
    }
    return numbers;
  }

  Entry read_entry(const std::string& name, const Json& entry, std::string_view data) const {
    const auto dtype = entry.find("dtype");
    if (dtype == entry.end() || !dtype->is_string()) fail("tensor ", detail::quote(name), " has no dtype");
    const Ints sizes = naturals(name, entry, "shape");
    const Ints offsets = naturals(name, entry, "data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1]) {
      fail("the data_offsets of tensor ", detail::quote(name), " are not a start and an end");
    }
    const auto start = static_cast<std::size_t>(offsets[0]);
    const auto end = static_cast<std::size_t>(offsets[1]);
    if (end > data.size()) fail("the file is truncated: tensor ", detail::quote(name), " ends past its end");

    Entry found{dtype->get<std::string>(), {}};
    const ElementType type = type_named(found.dtype);
    if (type == ElementType::Undefined) return found;
    try {
      found.tensor = Tensor::borrow(type, sizes, std::as_bytes(std::span(data).subspan(start, end - start)), file_);
    } catch (const Error& error) {
      fail("tensor ", detail::quote(name), ": ", error.what());
    }
    return found;
  }

  std::map<std::string, Entry> read_tensors() const {
    const std::string_view bytes = file_->bytes();
    if (bytes.size() <= 8 || bytes[8] != '{') fail_as_foreign("safetensors file");
    std::uint64_t length = 0;
    for (std::size_t i = 8; i-- > 0;) length = (length << 8U) | static_cast<unsigned char>(bytes[i]);
    if (length > bytes.size() - 8) fail("the file is truncated: its header ends past its end");
    const Json header = Json::parse(bytes.substr(8, length), nullptr, false);
    if (!header.is_object()) fail("its header is not valid JSON");

    std::map<std::string, Entry> entries;
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
      if (name != "__metadata__") entries[name] = read_entry(name, entry, bytes.substr(8 + length));
    }
    return entries;
  }

  std::map<std::string, Entry> read_index() const {
    if (detail::proto::is_lfs_pointer(file_->bytes())) fail_as_foreign("index");
    const Json index = Json::parse(file_->bytes(), nullptr, false);
    const auto places = index.find("weight_map");
    if (places == index.end() || !places->is_object()) {
      fail("the file is no index of safetensors files, which is JSON with a weight_map");
    }
    std::map<std::string, std::map<std::string, Entry>> shards;
    std::map<std::string, Entry> entries;
    for (const auto& [name, place] : places->get_ref<const Json::object_t&>()) {
      const std::string shard = place.is_string() ? place.get<std::string>() : "";
      if (shard.empty() || detail::file_name_of(shard) != shard) {
        fail("tensor ", detail::quote(name), " must be in a file beside the index");
      }
      if (!shards.contains(shard)) shards[shard] = Reader(detail::folder_of(file_->path()) + shard).read_tensors();
      auto entry = shards[shard].extract(name);
      if (!entry) fail("tensor ", detail::quote(name), " is not in ", detail::quote(shard));
      entries.insert(std::move(entry));
    }
    return entries;
  }

  std::shared_ptr<const detail::MappedFile> file_;
};

DIMGUARD_INLINE Safetensors::Safetensors(std::string path) : path_(std::move(path)), tensors_(Reader(path_).read()) {}

DIMGUARD_INLINE std::vector<std::string> Safetensors::names() const {
  std::vector<std::string> all;
  all.reserve(tensors_.size());
  for (const auto& entry : tensors_) all.push_back(entry.first);
  return all;
}

DIMGUARD_INLINE Tensor Safetensors::tensor(const std::string& name) const {
  using namespace detail;
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    throw UsageError(concat(printable(path_), " has no tensor ", quote(name), suggestion(name, names())));
  }
  const Entry& entry = found->second;
  if (entry.tensor.type() == ElementType::Undefined) {
    throw FileError(concat(printable(path_), ": tensor ", quote(name), " has the dtype ", quote(entry.dtype),
                           ", which can't be read"));
  }
  return entry.tensor.aligned();
}

}  // namespace dimguard
