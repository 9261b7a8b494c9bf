// The flags that choose a saved model's opset and where its weights go.
#include "cli/harness.hpp"

namespace cli_test {
namespace {

TEST_CASE("--opset converts before the passes, so that they fuse only what the target has") {
  const files::Folder folder;
  const std::string model = folder.put("model.onnxtxt", R"(<ir_version: 9, opset_import: ["": 20]>
      g (float[n, 4] x, int64[1] axes) => (float[n, 4] y, z) { y = Gelu(x) [sum] z = ReduceSum(x, axes) })");
  const std::string out = folder / "out.onnxtxt";
  const Outcome older = run({"optimize", model, "-o", out, "--opset", "13"});
  check_has(older.out, "opset: 20 -> 13");
  CHECK(has(run({"infer", out}).out, "Erf"));
  CHECK(run({"optimize", out, "-o", out, "--opset", "23"}).status == 0);
  CHECK(has(run({"infer", out}).out, "Gelu"));

  check_failure(run({"optimize", model, "-o", out, "--opset", "11"}), 1,
                "model.onnxtxt: ReduceSum 'sum' can't be converted to opset 11");
  check_failure(run({"optimize", model, "-o", out, "--opset", "9"}), 2, "converts to 11 to");
}

TEST_CASE("--weights moves them out of the model and back") {
  namespace fs = std::filesystem;
  const files::Folder folder;
  const auto save = [&](const std::string& from, const char* to, const char* where) {
    return run({"infer", from, "-o", folder / to, "--weights", where});
  };
  REQUIRE(save(llama, "whole.onnx", "keep").status == 0);
  REQUIRE(save(llama, "split.onnx", "external").status == 0);
  CHECK(fs::file_size(folder / "split.onnx") < fs::file_size(folder / "whole.onnx"));
  REQUIRE(save(folder / "split.onnx", "kept.onnx", "keep").status == 0);
  CHECK(fs::file_size(folder / "kept.onnx.data") == fs::file_size(folder / "split.onnx.data"));
  REQUIRE(save(folder / "split.onnx", "joined.onnx", "inline").status == 0);
  CHECK_FALSE(fs::exists(folder / "joined.onnx.data"));
  CHECK(fs::file_size(folder / "joined.onnx") == fs::file_size(folder / "whole.onnx"));

  check_has(save(folder / "split.onnx", "split.onnx.data", "inline").err, "the model's own weights file");
  check_has(save(llama, "text.onnxtxt", "external").err, "can't have external weights");
  fs::remove(folder / "split.onnx.data");
  CHECK(save(folder / "split.onnx", "lost.onnx", "inline").status == 1);
  CHECK_FALSE(fs::exists(folder / "lost.onnx"));
}

}  // namespace
}  // namespace cli_test
