// No output of a command destroys an input or another output.
#include "cli/harness.hpp"

namespace cli_test::outputs {

using dimguard::detail::read_file;

TEST_CASE("a side output may not be a file that the command reads or writes") {
  const files::Folder folder;
  const std::string weights = folder.put("w.bin", "ab");
  const std::string text = R"(g (uint8[2] x) => (y) <uint8[2] w = ["location": "w.bin"]> { y = Add(x, w) })";
  const std::string model = folder.put("m.onnxtxt", text);
  const std::string out = folder / "out.onnx";
  files::fs::create_symlink(model, folder / "link");
  for (const std::string& side : {model, folder / "link", folder / "./m.onnxtxt"}) {
    check_failure(run({"debug", model, "--sarif", side}), 2, "would overwrite the input");
    check_failure(run({"verify", llama, model, "--sarif", side}), 2, "would overwrite the input");
  }
  for (const std::string& side : {out, out + ".data"})
    check_failure(run({"optimize", model, "-o", out, "--sarif", side}), 2, "would overwrite what --output writes");
  check_failure(run({"optimize", model, "-o", out, "--sarif", weights}), 1, "this command reads that file");
  CHECK(read_file(model) == text);
  CHECK(read_file(weights) == "ab");
  CHECK(folder.listing() == "link m.onnxtxt w.bin");
}

}  // namespace cli_test::outputs
