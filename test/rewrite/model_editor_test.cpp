#include "dimguard/program/report.hpp"
#include "dimguard/program/run.hpp"
#include "programs.hpp"

using namespace programs;
namespace op = dg::op;

namespace {

const char* const masked = R"(g (float[n, 2] x, float[n, 2] mask, float[k] spare) => (float[?, ?] y, float[?] flat)
  <float[2] bias = {1, 2}, int64[1] all = {-1}, int64 first = {0}> {
  m = Mul(x, mask)
  y = Add(m, bias)
  flat = Reshape(y, all)
})";

template <class Policy, class Body>
void edit(dg::Program<Policy>& program, Body body) {
  rewrite<dg::Needs<dg::ChangesMeaning>>(program, [&](auto& rw) { body(rw, rw.editor()); });
  check_valid(program);
}

/// As the saved model has it.
std::string signature(const dg::AnyProgram& program) {
  const auto saved = dg::from_bytes<Oblivious>(dg::to_bytes(program), {.strict = true});
  return dg::detail::concat(dg::detail::join(saved.graph().inputs()), " => ",
                            dg::detail::join(saved.graph().outputs()));
}

template <class Body>
std::string objection_to(Body body, const char* graph = masked) {
  auto program = make(graph);
  const std::string before = dg::to_bytes(program) + dg::size_report(program);
  const std::string message = message_of<dg::RewriteError>([&] {
    edit(program, [&](auto& rw, const auto& editor) {
      body(rw, editor, [&](const char* name) { return program.value(name); });
    });
  });
  CHECK(dg::to_bytes(program) + dg::size_report(program) == before);
  CHECK(program.findings().empty());
  return message;
}

dg::Type floats(dg::Shape shape) { return dg::Type::tensor(dg::ElementType::Float, std::move(shape)); }

}  // namespace

TEST_CASE("inputs and outputs are added, removed and renamed, each with a finding") {
  auto program = make(masked, {.dimensions = {{.name = "k", .min = 1}}});
  edit(program, [&](dg::BasicRewriter& rw, const dg::ModelEditor& editor) {
    const dg::Value x = program.value("x");
    const dg::Value mask = program.value("mask");
    rw.replace(program.value("m"), mask);
    editor.remove_input(x);
    editor.remove_input(program.value("spare"));
    const dg::Value past = editor.add_input("past", floats({editor.new_dimension("p"), 2}));
    editor.add_output("all", rw.add(op::Concat, {past, program.value("y")}, {{"axis", 0}}));
    editor.add_output("rows", rw.size_value(rw.dim("n")));
    editor.add_output("again", program.value("y"));
    editor.remove_output("flat");
    editor.rename(mask, "x");
    editor.rename(program.value("y"), "bias");
  });
  CHECK(signature(program) ==
        "x: float[n, 2], past: float[p, 2] => bias: float[n, 2], all: float[n + p, 2], rows: int64[], again: float[n, "
        "2]");
  CHECK(program.findings().size() == 9);
  CHECK(program.dimensions().size() == 2);
  CHECK(signature(dg::clone(program)) == signature(program));
  const dg::Tensor row = dg::Tensor::of<float>({1, 2}, {10, 20});
  CHECK(dg::run(program, {row, row})[1].tensor().to_doubles() == std::vector<double>{10, 20, 11, 22});
}

TEST_CASE("an input and an output change their type and layout, and keep their names and places") {
  auto program =
      make("g (float[n, m] x, float s) => (float[?, ?] y, int64[2] shape) { y = Mul(x, s) shape = Shape(x) }",
           {.inputs = {{.name = "x", .axes = {{0, {.min = 1}}}}}});
  edit(program, [&](dg::BasicRewriter& rw, const dg::ModelEditor& editor) {
    editor.retype_input(program.value("x"), dg::Type::tensor(dg::ElementType::Double, {rw.dim("m"), rw.dim("n")}),
                        [&](dg::Value given) {
                          const dg::Value back =
                              rw.add(op::Cast, {rw.add(op::Transpose, {given})}, {{"to", dg::ElementType::Float}});
                          return rw.add(op::Expand, {back, rw.shape_value(back.shape())});
                        });
    editor.set_output("y", rw.add(op::Cast, {program.value("y")}, {{"to", dg::ElementType::Int32}}));
  });
  CHECK(signature(program) == "x: double[m, n], s: float[] => y: int32[n, m], shape: int64[2]");
  const dg::Data results = dg::run(program, {dg::Tensor::of<double>({2, 1}, {1, 2}), dg::Tensor::scalar(3.F)});
  CHECK(results[0].tensor().to_integers() == dg::Ints{3, 6});
  CHECK(results[1].tensor().to_integers() == dg::Ints{1, 2});
  CHECK(program.proven(program.dim("n") >= 1));
}

TEST_CASE("a weight changes, and what was known of its contents with it") {
  auto program = make("g (int64[n, 2] x) => (int64[?, ?] y) <int64[2] w = {1, 2}> { d = Add(w, w) y = Add(x, d) }");
  edit(program, [&](dg::BasicRewriter& /*rw*/, const dg::ModelEditor& editor) {
    CHECK(editor.set_weight(program.value("w"), dg::Tensor::of<std::int64_t>({2}, {5, 0})).name() == "w");
  });
  CHECK(program.value("d").constant_integers().is({10, 0}));
  CHECK(dg::run(program, {dg::Tensor::of<std::int64_t>({1, 2}, {1, 1})})[0].tensor().to_integers() == dg::Ints{11, 1});
}

TEST_CASE("a change of meaning can't narrow a dimension") {
  CHECK(contains(objection_to([](auto&, auto& editor, auto v) {
                   editor.set_weight(v("all"), dg::Tensor::of<std::int64_t>({1}, {8}));
                 }),
                 "would need n == 4"));
  CHECK(contains(
      objection_to([](auto&, auto& editor, auto v) { editor.set_weight(v("i"), dg::Tensor::scalar<std::int64_t>(4)); },
                   "g (float[n] x) => (float y) <int64 i = {0}> { j = Add(i, i) y = Gather(x, j) }"),
      "would need"));
  CHECK(
      contains(objection_to([](auto& rw, auto& editor, auto v) { editor.add_output("row", rw.squeeze(v("y"), {0})); }),
               "could not prove n == 1"));
  CHECK(contains(objection_to([](auto& rw, auto& editor, auto v) { editor.set_output("y", rw.squeeze(v("y"), {0})); }),
                 "could not prove n == 1"));
  const auto same = [](dg::Value given) { return given; };
  CHECK(contains(objection_to([&](auto&, auto& editor, auto v) { editor.retype_input(v("x"), floats({1, 2}), same); }),
                 "not provably the same"));
  CHECK(contains(objection_to([&](auto&, auto& editor, auto v) { editor.retype_input(v("spare"), floats({1}), same); }),
                 "must have the dimensions"));
  CHECK(contains(objection_to([](auto& rw, auto& editor, auto) { editor.add_input("z", floats({rw.dim("n") * 2})); }),
                 "a number or a dimension"));
}

TEST_CASE("a change of meaning can't leave the program invalid") {
  CHECK(contains(objection_to([](auto&, auto& editor, auto v) { editor.remove_input(v("mask")); }), "still read"));
  CHECK(contains(objection_to([](auto&, auto& editor, auto v) { editor.rename(v("x"), "y"); }), "'y' is taken"));
  CHECK(contains(objection_to([](auto&, auto& editor, auto v) { editor.rename(v("m"), "z"); }),
                 "only an input or output"));
  CHECK(contains(objection_to([](auto&, auto& editor, auto) { editor.remove_output("flap"); }), "flat"));
  CHECK(
      contains(objection_to([](auto&, auto& editor, auto v) { editor.set_weight(v("bias"), dg::Tensor::scalar(1.F)); }),
               "its new contents are float[]"));
  CHECK(contains(objection_to([](auto&, auto& editor, auto v) {
                   editor.retype_input(v("x"), v("x").type(), [old = v("x")](dg::Value) { return old; });
                 }),
                 "would still be read"));
}
