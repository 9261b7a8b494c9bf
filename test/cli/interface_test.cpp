// --shape, --set, --rename, --constant-weights, and --dim on static axes and on all.
#include "cli/harness.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "programs.hpp"

namespace cli_test::interface {

using Words = std::vector<std::string>;

constexpr std::string_view annotated = R"(
  g (float[1, 4] x, float[4, 2] w) => (float[1, 2] y) <float[1, 4] a> {
    a = Relu(x)
    [project] y = MatMul(a, w)
  })";

constexpr std::string_view masked = R"(
  g (float[batch, seq] x, float[batch, seq] mask, int8[2] k, float scale, bool on) => (float[batch, seq] y) {
    t = Mul(x, mask)
    s = Mul(t, scale)
    same = Identity(s)
    y = Where(on, same, x)
  })";

constexpr std::string_view listed = R"(
  g (float[2, 3] x, int64[2] target) => (float[3, 2] y, float[5, 5] z) <int64[2] target = {3, 2}> {
    y = Reshape(x, target)
    z = Neg(x)
  })";

/// Optimizes `graph`, and gives the result's text as the output.
Outcome optimized(std::string_view graph, const Words& flags) {
  const files::Folder folder;
  const std::string header = R"(<ir_version: 10, opset_import: ["" : 18]>)";
  Words words{"optimize", folder.put("in.onnxtxt", (graph.starts_with('<') ? "" : header) + std::string(graph)), "-o",
              folder / "out.onnxtxt"};
  words.insert(words.end(), flags.begin(), flags.end());
  Outcome outcome = run(words);
  if (outcome.status == 0) outcome.out = dg::detail::read_file(folder / "out.onnxtxt");
  return outcome;
}

TEST_CASE("interface: the flags change the inputs and outputs of the saved model") {
  struct Case {
    std::string_view graph;
    Words flags;
    Words parts;
  };
  const std::vector<Case> cases{
      {annotated, {"--shape", "x=7,4", "--strict"}, {"float[7,4] x", "float[7,2] y"}},
      {annotated, {"--shape", "x=[n, 4]", "--dim", "n=dynamic", "--strict"}, {"float[n,2] y"}},
      {annotated, {"--shape", "x=-1,4"}, {"float[x_dim0,2] y"}},
      {annotated, {"--dim", "x_dim0=3", "--strict"}, {"float[3,4] x", "float[3,2] y"}},
      {annotated, {"--dim", "x_dim0=2..9", "--strict"}, {"float[x_dim0,2] y"}},
      {masked, {"--shape", "x=2,length"}, {"float[2,length] mask", "float[2,length] y"}},
      {masked, {"--shape", "x=2,?"}, {"float[2,seq] x", "float[2,seq] mask"}},
      {masked, {"--dim", "*=5", "--dim", "batch=auto"}, {"float[batch,5] y"}},
      {masked, {"--dim", "*=1..", "--example", "seq=3"}, {"batch >= 1", "seq >= 1"}},
      {masked, {"--set", "scale=2.5", "--set", "on=true", "--set", "k=1,-2"}, {"mask) =>", "{2.5}"}},
      {masked, {"--shape", "mask=1,3", "--set", "mask=4"}, {"float[1,3] x", "{4.0,4.0,4.0}"}},
      {masked, {"--rename", "x=mask", "--rename", "mask=x", "--rename", "y=t"}, {"(mask, x)", "float[batch,seq] t)"}},
      {listed, {"--constant-weights"}, {"(float[2,3] x) =>", "float[3,2] y"}},
  };
  for (const Case& each : cases) {
    INFO(dg::detail::join(each.flags, " "));
    const Outcome outcome = optimized(each.graph, each.flags);
    INFO(outcome.err);
    CHECK(outcome.status == 0);
    const auto bare = [](std::string text) {
      std::erase(text, ' ');
      return text;
    };
    for (const std::string& part : each.parts) files::check_contains(bare(outcome.out), bare(part));
  }
}

TEST_CASE("interface: a change that does not fit is refused with its cause") {
  check_failure(optimized(annotated, {"--shape", "x=1,5"}), 1, "MatMul 'project'");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--shape", "z=1,4"}, "there is no input 'z'"},
      {{"--shape", "x=4"}, "has 2 axes, not 1"},
      {{"--shape", "x=1x4"}, "separate the axes by commas"},
      {{"--shape", "x:1,4"}, "expected NAME=VALUE"},
      {{"--shape", "x=1,4", "--shape", "x=2,4"}, "'x' is given twice"},
      {{"--set", "k=300"}, "300 is beyond the range of int8"},
      {{"--set", "k=1.5"}, "'1.5' is no int8"},
      {{"--set", "k=1,2,3"}, "has 2 elements, not 3"},
      {{"--set", "mask=1"}, "give them with --shape"},
      {{"--rename", "x=mask"}, "two inputs or outputs would be called 'mask'"},
      {{"--rename", "t=u"}, "there is no input or output 't'"}};
  for (const auto& [flags, cause] : cases) check_failure(optimized(masked, flags), 2, cause);
  check_failure(optimized(listed, {"--shape", "target=3"}), 2, "has a default of the sizes [2]");
}

TEST_CASE("interface: a new shape keeps to the ranges under which the model was rewritten") {
  const std::string ranged = optimized(masked, {"--dim", "seq=1..8"}).out;
  check_failure(optimized(ranged, {"--shape", "x=1,9"}), 1, "the model holds only where");
  check_has(optimized(ranged, {"--shape", "x=1,length"}).out, "length <= 8");
  CHECK_FALSE(has(optimized(ranged, {"--shape", "x=1,8"}).out, "dimguard.ranges"));
}

TEST_CASE("interface: --set reads a file, whose sizes hold for the other inputs") {
  const files::Folder folder;
  dg::write_tensor(dg::Tensor::of<float>({1, 2}, {3, 4}), folder / "mask.npy");
  CHECK(has(optimized(masked, {"--set", "mask=" + folder / "mask.npy"}).out, "float[1, 2] y"));
  check_failure(optimized(masked, {"--set", "k=" + folder / "mask.npy"}), 2, "is of int8, not of float");
}

TEST_CASE("interface: weights that are inputs get one note, and only the true conflict is left") {
  const auto program = programs::make(listed);
  REQUIRE(program.findings().size() == 2);
  check_has(program.findings()[0].message, "--constant-weights");
  check_has(program.findings()[1].message, "'z' is declared as");
}

TEST_CASE("interface: the changes are options of loading") {
  const auto program =
      programs::make(annotated, {.dimensions = {{.name = "*", .min = 2}},
                                 .changes = {.shapes = {{"x", {"batch", 4}}},
                                             .constants = {{"w", dg::Tensor(dg::ElementType::Float, {4, 2})}},
                                             .names = {{"y", "logits"}}}});
  CHECK(program.graph().inputs().size() == 1);
  CHECK(to_string(program.value("logits").type()) == "float[batch, 2]");
  CHECK(program.proven(program.dim("batch") >= 2));
  CHECK(program.findings().empty());
}

}  // namespace cli_test::interface
