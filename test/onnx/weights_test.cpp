// External data: where it may come from, and that saving never loses any.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <functional>

#include "dimguard/ir/impl/edit.hpp"
#include "onnx/files.hpp"

using namespace files;
using dg::detail::read_file;
using dg::detail::write_model;

namespace {

/// Runs before each rename of this program, and makes it fail by returning false.
std::function<bool()> before_rename;

std::string external(std::string_view name, std::size_t size, std::string_view location,
                     std::string_view offset = "0") {
  return concat("uint8[", size, "] ", name, " = [\"location\": \"", location, "\", \"offset\": \"", offset, "\"]");
}

std::string with_weights(std::string_view declarations) { return concat("g () => (w) <", declarations, "> {}"); }

std::string contents(const dg::Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.byte_size()};
}

constexpr std::size_t large = 100'000;

/// Saves "m.onnx" with two weights. Returns it without the first, so that saving it again moves `w` in its file.
Model edited_in_place(const Folder& folder) {
  const Folder source;
  source.put("a.bin", std::string(large, 'u') + std::string(large, 'w'));
  write_model(read(source.put("a.onnxtxt", with_weights(concat(external("u", large, "a.bin"), ',',
                                                               external("w", large, "a.bin", concat(large)))))),
              folder / "m.onnx");
  Model model = read(folder / "m.onnx");
  model.main->initializers[0]->graph = nullptr;
  return model;
}

bool is_whole(const Folder& folder) {
  const Model model = read(folder / "m.onnx");
  return contents(*model.main->result->inputs[0].value->initializer) == std::string(large, 'w');
}

}  // namespace

extern "C" int rename(const char* from, const char* to) noexcept {
  if (!before_rename || before_rename()) return ::renameat(AT_FDCWD, from, AT_FDCWD, to);
  errno = EIO;
  return -1;
}

TEST_CASE("a saved model is complete in its own folder, and its bytes are deterministic") {
  const Folder first, second;
  {
    const Folder source;
    source.put("sub/a.bin", "..abc");
    source.put("b.bin", std::string(large, 'b'));
    const std::string text =
        with_weights(concat(external("w", 3, "sub/a.bin", "2"), ',', external("\"../../x\"", large, "./b.bin"), ',',
                            external("tied", large, "b.bin")));
    const Model model = read(source.put("m.onnxtxt", text));
    write_model(model, first / "mö del.onnx");
    write_model(model, first / "mö del.onnx");
    write_model(read(source / "m.onnxtxt"), second / "mö del.onnx");
    CHECK(contents(weight(decode(dg::detail::encode_model(model)))) == "abc");
  }
  CHECK(first.listing() == "mö del.onnx mö del.onnx.data");
  for (const char* name : {"mö del.onnx", "mö del.onnx.data"})
    CHECK(read_file(first / name) == read_file(second / name));
  CHECK(fs::file_size(first / "mö del.onnx.data") == 4096 + large);
  const Model saved = read(first / "mö del.onnx");
  CHECK(contents(weight(saved, 0)) == "abc");
  CHECK(contents(weight(saved, 2)) == std::string(large, 'b'));
}

TEST_CASE("external data stays inside the model's folder") {
  const Folder folder;
  const std::string outside = folder.put("model-private/a.bin", "abc");
  folder.put("model/inner/a.bin", "abc");
  fs::create_symlink(outside, folder / "model/out.bin");
  fs::create_directory_symlink("../model-private", folder / "model/door");
  fs::create_symlink("inner/a.bin", folder / "model/in.bin");
  REQUIRE(::mkfifo((folder / "model/pipe").c_str(), 0600) == 0);
  const auto load = [&](std::string_view location, std::string_view offset = "0") {
    return read(folder.put("model/m.onnxtxt", with_weights(external("w", 3, location, offset))));
  };
  CHECK(contents(weight(load("in.bin"))) == "abc");
  const std::pair<std::string, const char*> cases[] = {
      {outside, "absolute path"},
      {"C:\\\\a.bin", "absolute path"},
      {"../model-private/a.bin", "'..'"},
      {"inner/../inner/a.bin", "'..'"},
      {"..\\\\a.bin", "'..'"},
      {"out.bin", "leads out"},
      {"door/a.bin", "leads out"},
      {"pipe", "not a regular file"},
      {"inner", "not a regular file"},
      {"", "no valid name"},
      {concat("in.bin", '\0'), "no valid name"},
  };
  for (const auto& row : cases) check_refused<dg::FileError>([&] { load(row.first); }, row.second);
  check_refused<dg::FileError>([&] { load("in.bin", "1"); }, "tensor 'w': the weights file 'in.bin' is truncated");
  check_refused<dg::FileError>([&] { load("in.bin", "18446744073709551615"); }, "truncated");
  check_refused<dg::ModelError>([&] { load("in.bin", "-1"); }, "not a number of bytes");
}

TEST_CASE("a cache of links into one folder of blobs works, and saving leaves the blobs alone") {
  const Folder folder;
  folder.put("blobs/2", "abc");
  folder.put("snapshot/m.onnx.data", "abc");
  write_model(read(folder.put("snapshot/t.onnxtxt", with_weights(external("w", 3, "m.onnx.data")))),
              folder / "made/m.onnx");
  fs::copy_file(folder / "made/m.onnx", folder / "blobs/1");
  fs::remove(folder / "snapshot/m.onnx.data");
  fs::create_symlink("../blobs/1", folder / "snapshot/m.onnx");
  fs::create_symlink("../blobs/2", folder / "snapshot/m.onnx.data");
  Model model = read(folder / "snapshot/m.onnx");
  CHECK(contents(weight(model)) == "abc");
  model.main->name = "renamed";
  write_model(model, folder / "snapshot/m.onnx");
  CHECK(read(folder / "snapshot/m.onnx").main->name == "renamed");
  CHECK(read_file(folder / "blobs/1") == read_file(folder / "made/m.onnx"));
}

TEST_CASE("missing weights are named once, and a saved model still refers to them") {
  const Folder folder, other;
  std::vector<dg::Finding> findings;
  const std::string text = with_weights(concat(external("w", 3, "a.bin", "1"), ',', external("v", 1, "a.bin")));
  const Model model = dg::detail::read_model(folder.put("m.onnxtxt", text), findings);
  REQUIRE(findings.size() == 1);
  check_contains(findings[0].message, "'a.bin' is missing");
  CHECK_FALSE(weight(model).has_data());
  CHECK(weight(model).sizes() == dg::Ints{3});
  check_refused<dg::FileError>([&] { weight(model).bytes(); }, "'a.bin' is missing");
  check_refused<dg::FileError>([&] { dg::detail::encode_model(model); }, "'a.bin' is missing");

  for (const char* name : {"m.onnx", "m.onnxtxt"}) write_model(model, other / name);
  other.put("a.bin", ".abc");
  for (const char* name : {"m.onnx", "m.onnxtxt"}) {
    CHECK(contents(weight(read(other / name))) == "abc");
    check_refused<dg::FileError>([&] { write_model(model, other / name); }, "would be taken for it");
  }

  folder.put("a.bin", "version https://git-lfs.github.com/spec/v1\n");
  CHECK_FALSE(weight(dg::detail::read_model(folder / "m.onnxtxt", findings)).has_data());
  check_contains(findings.back().message, "Git LFS pointer");
}

TEST_CASE("saving under another name never replaces the input's weights") {
  const Folder folder;
  folder.put("out.onnx.data", "..abc");
  const Model model = read(folder.put("in.onnxtxt", with_weights(external("w", 3, "out.onnx.data", "2"))));
  write_model(model, folder / "out.onnx");
  check_refused<dg::FileError>([&] { write_model(model, folder / "out.onnx.data"); }, "own weights file");
  CHECK(folder.listing() == "in.onnxtxt out.onnx out.onnx.1.data out.onnx.data");
  for (const char* name : {"in.onnxtxt", "out.onnx"}) CHECK(contents(weight(read(folder / name))) == "abc");
}

TEST_CASE("model and weights agree wherever saving in place stops") {
  for (int succeeding = 0; succeeding <= 3; ++succeeding) {
    CAPTURE(succeeding);
    const Folder folder;
    const Model model = edited_in_place(folder);
    int renames = 0;
    before_rename = [&] {
      CHECK(is_whole(folder));  // what a kill would leave
      for (const auto& entry : fs::directory_iterator(folder / "")) CHECK(entry.hard_link_count() == 1);
      return renames++ < succeeding;
    };
    if (succeeding < 3) {
      CHECK_THROWS_AS(write_model(model, folder / "m.onnx"), dg::FileError);
    } else {
      write_model(model, folder / "m.onnx");
      CHECK(fs::file_size(folder / "m.onnx.data") == large);
    }
    before_rename = nullptr;
    CHECK(is_whole(folder));
    if (succeeding % 3 == 0) CHECK(folder.listing() == "m.onnx m.onnx.data");
  }
}

TEST_CASE("a failed write, or a kill in the middle of one, leaves the earlier files") {
  for (const bool is_killed : {false, true}) {
    const Folder folder;
    const Model model = edited_in_place(folder);
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      const rlimit small{large / 2, large / 2};
      ::setrlimit(RLIMIT_FSIZE, &small);
      std::signal(SIGXFSZ, is_killed ? +[](int) { std::raise(SIGKILL); } : SIG_IGN);
      try {
        write_model(model, folder / "m.onnx");
      } catch (const dg::FileError&) {
        ::_exit(7);
      }
      ::_exit(0);
    }
    int status = 0;
    REQUIRE(::waitpid(child, &status, 0) == child);
    CHECK((is_killed ? WIFSIGNALED(status) : WEXITSTATUS(status) == 7));
    CHECK(is_whole(folder));
    CHECK(fs::file_size(folder / "m.onnx.data") > 2 * large);
    if (is_killed) write_model(model, folder / "m.onnx");  // a file system may have no nameless files
    CHECK(folder.listing() == "m.onnx m.onnx.data");
  }
}

TEST_CASE("an interrupt waits for the renames, and the next save removes what a kill between them left") {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const Folder folder;
    const Model model = edited_in_place(folder);
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      std::signal(SIGTERM, SIG_DFL);
      before_rename = [&, renames = 0]() mutable { return ++renames != 2 || std::raise(signal) == 0; };
      write_model(model, folder / "m.onnx");
      ::_exit(0);
    }
    int status = 0;
    REQUIRE(::waitpid(child, &status, 0) == child);
    CHECK(WTERMSIG(status) == signal);
    CHECK(is_whole(folder));
    CHECK((folder.listing() == "m.onnx m.onnx.data") == (signal == SIGTERM));
    write_model(read(folder / "m.onnx"), folder / "m.onnx");
    CHECK(is_whole(folder));
    CHECK(folder.listing() == "m.onnx m.onnx.data");
  }
}

TEST_CASE("a replaced file keeps its permissions, and a pipe is written into") {
  const Folder folder;
  fs::permissions(folder.put("private", "old"), fs::perms::owner_read | fs::perms::owner_write);
  CHECK(fs::status(folder.put("private", "new")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const int reader = ::open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  CHECK(fs::is_fifo(folder.put("pipe", "abc")));
  std::string received(3, ' ');
  CHECK(::read(reader, received.data(), received.size()) == 3);
  CHECK(received == "abc");
  ::close(reader);
  check_refused<dg::FileError>([&] { dg::detail::write_file(folder / "a" + "/b/c", ""); }, "can't write");
}

TEST_CASE("a result over 2 GB is saved with external data") {
  Model model = parse("g () => (w) <uint8 w = {1}> {}");
  dg::Tensor megabyte(dg::ElementType::UInt8, {1 << 20});
  megabyte.mutable_data<std::uint8_t>().back() = 9;
  for (int i = 0; i < 2100; ++i) {
    auto& value = model.new_value(concat('v', i));
    value.initializer = std::make_shared<const dg::Tensor>(megabyte);
    dg::detail::add_initializer(*model.main, value);
  }
  check_refused<dg::LimitError>([&] { dg::detail::encode_model(model); }, "2 GB");
  const Folder folder;
  write_model(model, folder / "m.onnx");
  CHECK(folder.listing() == "m.onnx m.onnx.data");
  CHECK(identical(weight(read(folder / "m.onnx"), 2100), megabyte));
  fs::remove(folder / "m.onnx.data");
  CHECK(weight(read(folder / "m.onnx"), 0).has_data());
}
