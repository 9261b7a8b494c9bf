// What `infer` prints where a formula has a case for empty tensors.
#include "cli/harness.hpp"

namespace cli_test::plain_formulas {

TEST_CASE("the table marks a formula that differs on empty tensors, and the other forms stay exact") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", R"(<ir_version: 10, opset_import: ["" : 18]>
    g (float[n] x) => (tail, twice) <int64[1] one = {1}, int64[1] end = {9223372036854775807}> {
      tail = Slice(x, one, end)  twice = Concat<axis = 0>(x, x) })");
  const std::string out = run({"infer", model, "--brief"}).out;
  check_has(out, "tail output float[n - 1] *\ntwice output float[2 * n]\n* may differ where a dimension is 0");
  for (const char* flag : {"--exact", "--json"}) check_has(run({"infer", model, flag}).out, "float[max(");
  CHECK_FALSE(has(run({"infer", model, "--dim", "n=1.."}).out, "may differ"));
}

TEST_CASE("the table shows the formula of a size that is open only where floats round, and says so") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", R"(<ir_version: 10, opset_import: ["" : 18]>
    g (float[n] x) => (y) <float[1] scale = {3}> { y = Resize(x, "", scale) })");
  check_has(run({"infer", model}).out, "y output float[3 * n] *\n* may differ where a dimension is 0 or above 65536");
  check_has(run({"infer", model, "--exact"}).out, "y output float[select(n >= 5592406, unk__0, 3 * n)]");
}

}  // namespace cli_test::plain_formulas
