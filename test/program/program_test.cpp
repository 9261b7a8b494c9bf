#include "dimguard/passes/freeze_shapes.hpp"
#include "dimguard/passes/remove_dead_code.hpp"
#include "programs.hpp"

using namespace programs;

namespace {

constexpr const char* concat_model =
    R"(g (float[a, 4] x, float[b, 4] y, float[c] z) => (float[?, ?] out, float[?] same) {
  out = Concat<axis = 0>(x, y)
  same = Relu(z)
})";

constexpr const char* freezing_model =
    R"(g (float[n, k] x) => (float[?, ?] y) <float[2, 1] w = {1, 2}> { y = MatMul(x, w) })";

std::string shape_of(const dg::AnyProgram& program, const char* name) { return to_string(program.value(name).shape()); }

}  // namespace

static_assert(!std::is_assignable_v<dg::Program<Backed>&, dg::Program<Oblivious>&&>);
static_assert(!std::is_assignable_v<dg::AnyProgram&, dg::AnyProgram&&>);

TEST_CASE("hints give sizes, ranges and formulas") {
  const auto program = make(concat_model, {.dimensions = {{.name = "a", .size = 3},
                                                          {.name = "b", .min = 1, .max = 8},
                                                          {.name = "c", .formula = "2*b + a"}}});
  CHECK(shape_of(program, "out") == "[b + 3, 4]");
  CHECK(shape_of(program, "same") == "[2 * b + 3]");
  CHECK(program.proven(program.dim("c") <= 19));
  CHECK(!program.proven(program.dim("c") <= 18));
  CHECK(shape_of(dg::clone(program), "same") == "[2 * b + 3]");
}

TEST_CASE("hints that make no sense are refused") {
  const auto refusal = [](std::vector<dg::DimensionHint> hints) {
    return message_of<dg::Error>([&] { make(concat_model, {.dimensions = std::move(hints)}); });
  };
  CHECK(refusal({{.name = "aa", .size = 1}}) == "no input has a dimension 'aa'; did you mean 'a'?");
  CHECK(contains(refusal({{.name = "a", .hint = dg::Hint::Dynamic}}), "the policy allows at most AUTO"));
  CHECK(contains(refusal({{.name = "a", .hint = dg::Hint::Static}}), "has no size"));
  CHECK(contains(refusal({{.name = "a", .size = 9, .max = 8}}), "outside its range"));
  CHECK(contains(refusal({{.name = "a", .formula = "b"}, {.name = "b", .formula = "a + 1"}}), "in terms of itself"));
  CHECK(contains(refusal({{.name = "a", .formula = "k*k"}, {.name = "k"}}), "can't be told"));
}

TEST_CASE("unnamed axes are independent, and get names") {
  const auto program = make("g (float[?] x, float[?] y) => (float[?] z) { z = Concat<axis = 0>(x, y) }");
  CHECK(shape_of(program, "z") == "[x_dim0 + y_dim0]");
}

TEST_CASE("axes that are all called None are independent, and keep that label in the file") {
  constexpr const char* model = "g (float[None, None] x) => (float[None, None] y) { y = Transpose(x) unused = Neg(x) }";
  CHECK(shape_of(make(model), "y") == "[x_dim1, x_dim0]");
  auto ranged = make(model, {.dimensions = {{.name = "None", .max = 8}, {.name = "x_dim1", .max = 4}}});
  dg::Pipeline{dg::passes::RemoveDeadCode{}}.run(ranged);
  const std::string saved = dg::to_text(ranged);
  CHECK(contains(saved, "float[None, None] x"));
  const auto reloaded = dg::parse<Oblivious>(saved);
  CHECK(reloaded.proven(reloaded.dim("x_dim0") <= 8 && reloaded.dim("x_dim1") <= 4));
  CHECK_FALSE(reloaded.proven(reloaded.dim("x_dim0") <= 4));
  CHECK(shape_of(make(model, {.dimensions = {{.name = "None", .size = 2}}}), "y") == "[2, 2]");
}

TEST_CASE("other words for any size are no names either") {
  const auto turned = [](const std::string& label) {
    return shape_of(make("g (float[\"" + label + "\", \"" + label + "\"] x) => (y) { y = Transpose(x) }"), "y");
  };
  for (const char* label : {"NONE", "Unknown", "dynamic", "N/A", "??", "_", "...", "-1", "-2"})
    CHECK(turned(label) == "[x_dim1, x_dim0]");
  CHECK(turned("nonempty") == "[nonempty, nonempty]");
}

TEST_CASE("an operator that fixes a dimension is a warning for AUTO and an error for DYNAMIC") {
  const auto program = make(freezing_model);
  REQUIRE(program.findings().size() == 1);
  CHECK(to_string(program.findings()[0]) ==
        "warning: MatMul -> 'y': forces the AUTO dimension 'k' to 2 [frozen-dimension]");

  using Dynamic = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
  CHECK(message_of<dg::PolicyError>([] { make<Dynamic>(freezing_model); }) ==
        "MatMul -> 'y': forces the DYNAMIC dimension 'k' to 2; state it with --dim k=2");
  CHECK_NOTHROW(make<Dynamic>(freezing_model, {.dimensions = {{.name = "k", .size = 2}}}));
  CHECK(make<Dynamic>(freezing_model, {.lenient = true}).findings().size() == 1);
  CHECK_THROWS_AS(make(freezing_model, {.stop_if_static = true}), dg::PolicyError);
  CHECK_THROWS_AS(dg::with_policy<Dynamic>(program), dg::PolicyError);
}

TEST_CASE("an oblivious program does not keep its examples") {
  auto backed = dg::with_policy<Backed>(make(concat_model, {.dimensions = {{.name = "a", .example = 1}}}));
  CHECK(contains(message_of<dg::PolicyError>([&] { dg::Pipeline{dg::passes::FreezeShapes{}}.run(backed); }),
                 "dimension 'a' has no example"));
}

TEST_CASE("frozen dimensions are reported, and saved as input sizes") {
  auto program = make<Backed>(
      concat_model,
      {.dimensions = {{.name = "a", .example = 1}, {.name = "b", .example = 0}, {.name = "c", .example = 5}}});
  dg::Pipeline{dg::passes::FreezeShapes{}}.run(program);
  CHECK(shape_of(program, "out") == "[1, 4]");
  CHECK(to_string(program.findings()[1]) ==
        "warning: pass freeze-shapes: dimension 'a' is fixed to 1 [specialization]");
  const auto saved = dg::from_bytes<dg::Policy<dg::Oblivious, dg::Hint::Static>>(dg::to_bytes(program));
  CHECK(shape_of(saved, "y") == "[0, 4]");
  CHECK(operators(saved) == "Concat Relu");
}

TEST_CASE("any other guard is saved as a node that fails, and survives loading") {
  auto program = make<Backed>(concat_model, {.dimensions = {{.name = "a", .example = 6}}});
  rewrite<dg::Needs<dg::Examples>>(program, [](auto& rw) {
    CHECK(rw.guard(rw.program().dim("a") > 4));
    CHECK(rw.guard(rw.program().dim("a") > 2));
  });
  CHECK(program.guards().size() == 1);
  const auto saved = dg::from_bytes<Oblivious>(dg::to_bytes(program));
  CHECK(contains(operators(saved), "Gather"));
  CHECK(saved.value("out").producer().op() == dg::op::Reshape);
  CHECK(saved.guards().size() == 1);
  CHECK(saved.proven(saved.dim("a") >= 5));
  CHECK(dg::from_bytes<Oblivious>(dg::to_bytes(dg::clone(saved))).node_count() == saved.node_count());
}

TEST_CASE("a size that depends on data has no example") {
  auto program = make<Backed>("g (float[4] x) => (int64[?, ?] y) { y = NonZero(x) }");
  const auto peek = [](auto& rw) { rw.specialize(rw.program().value("y").shape()[1]); };
  CHECK(contains(message_of<dg::PolicyError>([&] { rewrite<dg::Needs<dg::Examples>>(program, peek); }),
                 "decided at run time by NonZero -> 'y'"));
}

TEST_CASE("saved shapes do not rest on a fact whose node is gone") {
  auto program = make(R"(g (float[a, k] x, float[m, 2] w, float[m] v) => (float[?] y) {
    unused = MatMul(x, w)
    y = Relu(v)
  })");
  CHECK(shape_of(program, "y") == "[k]");
  rewrite(program, [](auto& rw) { CHECK(rw.remove(rw.program().value("unused").producer())); });
  CHECK(contains(dg::to_text(program), "float[m] y"));
}
