// The commands `cost` and `cut`, and the costs on the page of `optimize --report`.
#include "cli/harness.hpp"

namespace cli_test::cost_and_cut {

constexpr std::string_view counting = R"(
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[batch, seq, 4] x) => (y, hits) <float[4, 1] w = {1, 2, 3, 4}> {
    [project] "p,q" = MatMul(x, w)  again = MatMul(x, w)  y = Add("p,q", again)  [find] hits = NonZero(y)
  })";

TEST_CASE("cost prints formulas, numbers and gaps") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", counting);
  const std::string out = run({"cost", model, "--example", "seq=1000", "--top", "1"}).out;
  for (const char* part : {"at batch=1, seq=1000", "multiply-adds 8,000 8 * batch * seq", "bytes at least 24,000",
                           "MatMul 'project' 4,000 4 * batch * seq\nand 1 more", "MatMul 2", "memory NonZero 'find'"}) {
    check_has(out, part);
  }
  const std::string json = run({"cost", model, "--dim", "batch=2", "--dim", "seq=3", "--json"}).out;
  check_has(json, "\"multiply_adds\": {\n \"total\": 48,");
  check_has(json, "\"peak_memory\": {\n \"total\": null,\n \"counted\": 144,");
}

TEST_CASE("the report shows the costs before and after, against a dimension") {
  const files::Folder folder;
  std::vector<std::string> words{"optimize", folder.put("m.onnxtxt", counting), "-o", folder / "out.onnx"};
  words.insert(words.end(), {"--report", folder / "r.html", "--plot", "batch"});
  REQUIRE(run(words).status == 0);
  const std::string page = dimguard::detail::read_file(folder / "r.html");
  for (const char* part : {R"(<td>Multiply-adds</td><td class="r">1,024</td><td class="r">512</td>)", ">batch</text>",
                           "<polyline class=\"before\"", "NonZero 'find'"}) {
    check_has(page, part);
  }
  words.back() = "bach";
  check_failure(run(words), 2, "did you mean 'batch'?");
}

TEST_CASE("cut writes the part, also from a size that data decides") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", counting);
  check_has(run({"cut", model, "-o", folder / "a.onnx", "--to", "p,q"}).out, "p,q output float[batch, seq, 1]");
  check_has(run({"cut", model, "-o", folder / "a.onnx", "--to", "y,again", "--json"}).out, "\"nodes_after\": 3");
  check_has(run({"cut", model, "-o", folder / "a.onnx", "--default-hint", "static", "--example", "batch=1", "--example",
                 "seq=2", "--from", "hits", "--to", "hits"})
                .out,
            "hits input int64[3, u0]");
  check_failure(run({"cut", model, "-o", folder / "b.onnx"}), 2, "it needs --from, --to or both");
  CHECK(folder.listing() == "a.onnx m.onnxtxt");
}

}  // namespace cli_test::cost_and_cut
