#include "dimguard/trace/safetensors.hpp"

#include "dimguard/program/run.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/trace/all.hpp"
#include "onnx/files.hpp"
#include "programs.hpp"

namespace safetensors_test {

using dg::detail::write_file;
using programs::contains;
using programs::message_of;

std::string file_of(const std::string& header, const std::vector<float>& numbers) {
  std::string bytes(8, '\0');
  bytes[0] = static_cast<char>(header.size() % 256);
  bytes[1] = static_cast<char>(header.size() / 256);
  bytes += header;
  for (const std::byte each : std::as_bytes(std::span(numbers))) bytes += static_cast<char>(each);
  return bytes;
}

/// The header's length is odd, so that the numbers are not aligned.
std::string layer_file() {
  std::string header = R"({"__metadata__": {"format": "pt"},
    "fc.weight": {"dtype": "F32", "shape": [2, 3], "data_offsets": [8, 32]},
    "fc.bias": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]},
    "half": {"dtype": "BF16", "shape": [], "data_offsets": [34, 36]},
    "none": {"dtype": "I64", "shape": [0, 4], "data_offsets": [36, 36]},
    "tiny": {"dtype": "F6_E2M3", "shape": [2], "data_offsets": [32, 34]}})";
  header.resize(header.size() | 1U, ' ');
  return file_of(header, {10, 20, 1, 2, 3, 4, 5, 6, 1.5});
}

TEST_CASE("parameters come from a safetensors file by name, and outlive it") {
  const files::Folder folder;
  write_file(folder / "layer.safetensors", layer_file());
  const auto program = [&] {
    const dg::Safetensors file(folder / "layer.safetensors");
    CHECK(dg::detail::join(file.names()) == "fc.bias, fc.weight, half, none, tiny");
    CHECK((file.contains("none") && !file.contains("__metadata__")));
    CHECK(file.tensor("none").sizes() == dg::Ints{0, 4});
    const auto layer = [&](auto x) {
      return dg::linear(x, file.parameter<float, 2, 3>("fc.weight"), file.parameter<float, 2>("fc.bias")) *
             dg::cast<float>(file.parameter<dg::BFloat16>("half"));
    };
    return dg::trace<dg::Oblivious>(layer, dg::input<float, dg::Dynamic<"n">, dg::Static<3>>("x"));
  }();
  const auto loaded = dg::from_bytes<decltype(program)::policy>(dg::to_bytes(program));
  CHECK(loaded.value("fc.weight").tensor()->sizes() == dg::Ints{2, 3});
  CHECK(dg::run(loaded, {dg::Tensor::of<float>({1, 3}, {1, 0, 1})})[0].tensor().to_doubles() ==
        std::vector{21.0, 45.0});
}

TEST_CASE("a parameter must be in the file as its type says") {
  const files::Folder folder;
  write_file(folder / "layer.safetensors", layer_file());
  const dg::Safetensors file(folder / "layer.safetensors");
  const std::string transposed = message_of<dg::UsageError>([&] { file.parameter<float, 3, 2>("fc.weight"); });
  CHECK(contains(transposed, "parameter 'fc.weight' is declared as float[3, 2], but its data in "));
  CHECK(contains(transposed, "layer.safetensors is float[2, 3]"));
  CHECK(contains(message_of<dg::UsageError>([&] { file.parameter<float>("half"); }), "is bfloat16[]"));
  CHECK(contains(message_of<dg::UsageError>([&] { file.tensor("fc.weights"); }), "did you mean 'fc.weight'?"));
  CHECK(contains(message_of<dg::FileError>([&] { file.tensor("tiny"); }), "has the dtype 'F6_E2M3'"));
}

TEST_CASE("an index joins several safetensors files") {
  const files::Folder folder;
  write_file(folder / "1.safetensors", layer_file());
  write_file(folder / "2.safetensors", file_of(R"({"s": {"dtype": "F32", "shape": [], "data_offsets": [0, 4]}})", {7}));
  const auto open = [&](const std::string& places) {
    write_file(folder / "model.safetensors.index.json", "{\"weight_map\": {" + places + "}}");
    return dg::Safetensors(folder / "model.safetensors.index.json");
  };
  const dg::Safetensors both = open(R"("fc.bias": "1.safetensors", "s": "2.safetensors")");
  CHECK(both.tensor("fc.bias").double_at(1) + both.tensor("s").double_at(0) == 27);
  const auto error = [&](const std::string& places) { return message_of<dg::FileError>([&] { open(places); }); };
  CHECK(contains(error(R"("s": "1.safetensors")"), "tensor 's' is not in '1.safetensors'"));
  CHECK(contains(error(R"("s": "3.safetensors")"), "3.safetensors"));
  CHECK(contains(error(R"("s": "sub/2.safetensors")"), "beside the index"));
  CHECK(contains(error("oops"), "no index"));
}

TEST_CASE("a broken safetensors file is refused with its name and the cause") {
  const auto entry = [](const std::string& fields) { return file_of("{\"w\": {" + fields + "}}", {1, 2}); };
  const std::string whole = layer_file();
  const std::pair<std::string, const char*> cases[]{
      {"", "is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"PK\x03\x04 archive/data.pkl", "is a PyTorch checkpoint, and no safetensors file"},
      {whole.substr(0, 40), "truncated: its header"},
      {whole.substr(0, whole.size() - 1), "truncated: tensor 'half'"},
      {file_of("{\"w\": ", {}), "not valid JSON"},
      {file_of("{\"w\": 3}", {}), "'w' has no dtype"},
      {entry(R"("dtype": "F32", "data_offsets": [0, 8])"), "'w' has no shape"},
      {entry(R"("dtype": "F32", "shape": [-2], "data_offsets": [0, 8])"), "other than sizes in its shape"},
      {entry(R"("dtype": "F32", "shape": [2], "data_offsets": [8, 0])"), "not a start and an end"},
      {entry(R"("dtype": "F32", "shape": [3], "data_offsets": [0, 8])"), "tensor 'w': "},
      {entry(R"("dtype": "F32", "shape": [4294967296, 4294967296], "data_offsets": [0, 0])"), "tensor 'w': "},
  };
  const files::Folder folder;
  for (const auto& [bytes, cause] : cases) {
    write_file(folder / "bad.safetensors", bytes);
    const std::string message = message_of<dg::FileError>([&] { dg::Safetensors(folder / "bad.safetensors").names(); });
    INFO(message);
    CHECK((contains(message, "bad.safetensors: ") && contains(message, cause)));
  }
}

}  // namespace safetensors_test
