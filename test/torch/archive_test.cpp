// Archives that are old, damaged, or not PyTorch's at all.
#include "dimguard/torch.hpp"
#include "onnx/files.hpp"
#include "programs.hpp"
#include "torch/archives.hpp"

namespace {

using archives::fixture;
using archives::Parts;
using files::check_refused;

constexpr const char* graph_part = "models/model.json";
constexpr const char* weights_part = "data/weights/model_weights_config.json";

Parts with_replaced(const char* part, const std::string& from, const std::string& to) {
  Parts parts = archives::parts_of(fixture("rms_norm"));
  const std::size_t at = parts.at(part).find(from);
  REQUIRE(at != std::string::npos);
  parts[part].replace(at, from.size(), to);
  return parts;
}

void check_archive_refused(const Parts& parts, std::string_view cause) {
  const files::Folder folder;
  const std::string path = archives::pack(folder / "model.pt2", parts);
  check_refused<dg::Error>([&] { dg::load<programs::Oblivious>(path); }, cause);
  check_refused<dg::Error>([&] { dg::load<programs::Oblivious>(path); }, path);
}

}  // namespace

TEST_CASE("what needs unpickling is refused, with how to save it again") {
  check_archive_refused({{"data.pkl", "\x80\x02"}}, "pickled checkpoint or TorchScript");
  check_archive_refused({{"serialized_exported_program.json", "{}"}}, "save it again with PyTorch 2.9");
  Parts parts = archives::parts_of(fixture("rms_norm"));
  parts.erase(weights_part);
  check_archive_refused(parts, "weights are pickled, as before PyTorch 2.9");
  check_archive_refused(with_replaced(weights_part, "\"use_pickle\": false", "\"use_pickle\": true"),
                        "the weight 'weight' can't be read: it is pickled");
}

TEST_CASE("a damaged archive is refused with the cause") {
  check_archive_refused({{"notes.txt", "hello"}}, "not what torch.export.save writes");
  check_archive_refused(with_replaced(graph_part, "\"nodes\":[", "\"nodes\":[["), "'models/model.json' can't be read");
  check_archive_refused(with_replaced(graph_part, "\"major\":8", "\"major\":9"), "schema version 9");
  check_archive_refused(with_replaced(graph_part, "\"as_ints\":[-1]", "\"as_ints\":[7]"), "aten.mean.dim");
  check_archive_refused(with_replaced(weights_part, "\"as_int\": 0", "\"as_int\": 1"), "past the end of its 8 bytes");

  const files::Folder folder;
  const auto check_bytes = [&](const std::string& bytes, std::string_view cause) {
    check_refused<dg::FileError>([&] { dg::load<programs::Oblivious>(folder.put("model.pt2", bytes)); }, cause);
  };
  std::string bytes = dg::detail::read_file(fixture("rms_norm"));
  check_bytes("", "empty");
  check_bytes(bytes.substr(0, bytes.size() / 2), "can't read the archive");
  check_bytes("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "git lfs pull");
  bytes[bytes.find(archives::parts_of(fixture("rms_norm")).at("data/weights/weight_0"))] ^= 1;
  check_bytes(bytes, "CRC error");
}

TEST_CASE("an archive that was packed again, or is named in capitals, gives the same model") {
  const files::Folder folder;
  const std::string path =
      archives::pack(folder / "MODEL.PT2", archives::parts_of(fixture("stateful")), ZIP_CM_DEFLATE);
  CHECK(dg::to_bytes(dg::load<programs::Oblivious>(path)) ==
        dg::to_bytes(dg::load<programs::Oblivious>(fixture("stateful"))));
  const std::string renamed = folder.put("model.onnx", dg::detail::read_file(fixture("rms_norm")));
  check_refused<dg::FileError>([&] { dg::load<programs::Oblivious>(renamed); }, "its name ends in .pt2");
}

TEST_CASE("an entry past the checked size is used where it lies") {
  const files::Folder folder;
  const std::string weight = "begin" + std::string(5000, 'w') + "end";
  const dg::detail::ZipArchive archive(archives::pack(folder / "a.zip", {{"a", "first"}, {"b", weight}}));
  const auto mapped = archive.map(1, 100);
  CHECK(mapped.bytes == weight);
  CHECK(archive.map(1, 100).bytes.data() == mapped.bytes.data());
  CHECK(archive.map(0, 100).bytes == "first");
}
