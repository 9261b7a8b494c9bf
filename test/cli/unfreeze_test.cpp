// The command `unfreeze`.
#include "cli/harness.hpp"

namespace cli_test::unfreezing {

constexpr std::string_view step = R"(
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[n, 3] x, float[2, 1, 3] state) => (y, peak) <int64[2] row = {1, 3}> {
    r = Reshape(x, row)  y = Add(r, state)  peak = ReduceMax<keepdims = 0>(y)
  })";

TEST_CASE("unfreeze says where the samples are, and verifies") {
  const files::Folder folder;
  std::vector<std::string> words{"unfreeze", folder.put("m.onnxtxt", step), "-o", folder / "out.onnx"};
  check_failure(run(words), 2, "--batch-axis state=1");
  words.insert(words.end(), {"--batch-axis", "state=1", "--default-hint", "dynamic", "--verify"});
  const Outcome outcome = run(words);
  CHECK(outcome.err.empty());
  for (const char* part :
       {"state input float[2, n, 3] axis 1", "peak output float[n] new axis 0", "n: was 1", "verified: "})
    check_has(outcome.out, part);
  check_has(run({"infer", folder / "out.onnx", "--strict", "--default-hint", "dynamic"}).out, "float[2, n, 3]");
  words.insert(words.end(), {"--batch-name", "streams", "--json"});
  check_has(run(words).out, "\"dimension\": \"streams\",\n \"frozen_at\": 1");
}

TEST_CASE("unfreeze writes nothing if it refuses") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", R"(
    <ir_version: 10, opset_import: ["" : 18]> g (float[1, 3] x) => (y) { [find] y = NonZero(x) })");
  check_failure(run({"unfreeze", model, "-o", folder / "out.onnx"}), 1, "can't be unfrozen: NonZero 'find'");
  check_failure(run({"unfreeze", model, "-o", folder / "out.onnx", "--batch-axis", "x=first"}), 2, "--batch-axis x");
  check_failure(run({"unfreeze", model, "-o", folder / "out.onnx", "--seed", "1"}), 2, "--seed needs --verify");
  CHECK(folder.listing() == "m.onnxtxt");
}

}  // namespace cli_test::unfreezing
