// `draw`, and the page of `optimize --report`.
#include "cli/harness.hpp"

namespace cli_test::pictures {

using dimguard::detail::read_file;

constexpr std::string_view branching = R"(
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[batch, width] x, bool c) => (int64[?, ?] hits, float[?, ?] z) <float[2, 1] w = {1, 2}> {
    [project] y = MatMul(x, w)
    [find] hits = NonZero(y)
    [choose] z = If(c) <then_branch = t () => (a) { a = Sin(y) }, else_branch = e () => (b) { b = Cos(y) }>
  })";

constexpr std::string_view hostile = "</font><script>&amp;\"\\N]]>\x01\xff\xef\xbf\xbf";
constexpr std::string_view hostile_as_markup = R"(&lt;/font&gt;&lt;script&gt;&amp;amp;&quot;\N]]&gt;\x01\xff)";

inline std::string put_hostile_model(const files::Folder& folder) {
  const files::Model model = files::parse(branching);
  model.main->first->name = model.main->inputs[0]->name = hostile;
  auto declared = std::make_shared<dimguard::detail::DeclaredType>(*model.main->inputs[0]->declared);
  declared->shape->front().name = hostile;
  model.main->inputs[0]->declared = declared;
  std::string path = folder / "<script>.onnx";
  dimguard::detail::write_model(model, path);
  return path;
}

inline std::string drawn(const files::Folder& folder, const std::string& file, std::vector<std::string> words) {
  words.insert(words.begin(), {"draw", "-o", folder / file});
  const Outcome outcome = run(words);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return read_file(folder / file);
}

TEST_CASE("sizes are coloured by kind, and the freezing node is marked even under a DYNAMIC hint") {
  const files::Folder folder;
  const std::string dot = drawn(folder, "m.dot", {folder.put("m.onnxtxt", branching), "--default-hint", "dynamic"});
  for (const char* part : {R"(float[<font color="#0b62c4">batch</font>, <font color="#666666">1</font>)",
                           R"(int64[<font color="#666666">2</font>, <font color="#d95f02">u)", "style=dashed",
                           "freezes width to 2", "subgraph cluster_", "If then_branch"}) {
    check_has(dot, part);
  }
}

TEST_CASE("--around takes a node or a value, and goes up and down but not sideways") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", branching);
  const auto operators = [&](const char* name, const char* depth) {
    const std::string dot = drawn(folder, "m.dot", {model, "--around", name, "--depth", depth});
    std::string found;
    for (const char* op : {"MatMul", "NonZero", "Sin", "Cos", "If"}) {
      if (has(dot, files::concat("<b>", op, "</b>"))) found += files::concat(op, ' ');
    }
    return found;
  };
  CHECK(operators("find", "0") == "NonZero ");
  CHECK(operators("hits", "5") == "MatMul NonZero ");
  CHECK(operators("x", "0") == "MatMul ");
  CHECK(operators("a", "1") == "MatMul Sin If ");
  CHECK(operators("choose", "1") == "Sin Cos If ");
  check_has(drawn(folder, "m.dot", {model, "--around", "find"}), "2 more");
  check_failure(run({"draw", llama, "-o", folder / "m.dot", "--around", "cat_77"}), 2, "did you mean 'cat_7'?");
  check_failure(run({"draw", llama, "-o", folder / "m.png"}), 2, "must end in .svg");
}

TEST_CASE("Graphviz shows names as text, and the file's name reaches no shell") {
  const files::Folder folder;
  const std::string svg = drawn(folder, "a b;$(c).svg", {put_hostile_model(folder)});
  check_has(svg, "</svg>");
  check_has(svg, hostile_as_markup);
  check_has(svg, ">] </text>");
  CHECK_FALSE(has(svg, "<script"));
}

TEST_CASE("a missing or failing Graphviz is one line, and nothing is written") {
  const files::Folder folder;
  const std::string path = std::getenv("PATH");
  ::setenv("PATH", (folder / "").c_str(), 1);
  const Outcome missing = run({"draw", llama, "-o", folder / "m.svg"});
  files::fs::permissions(folder.put("dot", "#!/bin/sh\necho no layout >&2\nexit 3\n"), files::fs::perms::owner_all);
  const Outcome failing = run({"draw", llama, "-o", folder / "m.svg"});
  ::setenv("PATH", path.c_str(), 1);
  check_failure(missing, 1, "install Graphviz");
  check_failure(failing, 1, "Graphviz failed: no layout");
  CHECK(folder.listing() == "dot");
}

TEST_CASE("a graph too large to lay out is refused at once, but a part of it is drawn") {
  const files::Folder folder;
  std::string text = "g (float[n] v0) => (float[n] v2001) {\n";
  for (int i = 0; i < 2001; ++i) text += files::concat('v', i + 1, " = Relu(v", i, ")\n");
  const std::string model = folder.put("m.onnxtxt", text + '}');
  check_failure(run({"draw", model, "-o", folder / "m.svg"}), 1, "--around");
  check_has(drawn(folder, "m.svg", {model, "--around", "v1000"}), "v996");
}

TEST_CASE("the report is one page with operators, passes, dimensions and findings") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", R"(
    <ir_version: 10, opset_import: ["" : 18]>
    g (float[batch, width] x, float[2, 3] w) => (y) { a = Identity(x) [project] y = MatMul(a, w) })");
  REQUIRE(run({"optimize", model, "-o", folder / "out.onnx", "--report", folder / "r.html"}).status == 0);
  const std::string page = read_file(folder / "r.html");
  for (const char* part :
       {"2 → 1", R"(<td>Identity</td><td class="r">1</td><td class="r">0</td><td class="r">-1</td>)",
        "<td>remove-identities</td>", "2, frozen by MatMul 'project'", "warning: frozen-dimension"}) {
    check_has(page, part);
  }
  for (const char* part : {"<script", "src=", "href=", "url("}) CHECK_FALSE(has(page, part));
}

TEST_CASE("names stay text in the report") {
  const files::Folder folder;
  REQUIRE(run({"optimize", put_hostile_model(folder), "-o", folder / "o.onnx", "--report", folder / "r.html"}).status ==
          0);
  check_has(read_file(folder / "r.html"), hostile_as_markup);
  CHECK_FALSE(has(read_file(folder / "r.html"), "<script"));
}

}  // namespace cli_test::pictures
