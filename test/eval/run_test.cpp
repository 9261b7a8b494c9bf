// Whole runs: the checks at the door, the options, functions, back ends and the command.
#include "dimguard/program/run.hpp"
#include "cli/harness.hpp"
#include "dimguard/backend/onnxruntime.hpp"
#include "dimguard/eval/impl/datum_file.hpp"
#include "dimguard/eval/impl/evaluator.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "programs.hpp"

namespace run_test {
using programs::make;

dg::Tensor floats(const std::vector<float>& elements) {
  return dg::Tensor::of<float>({std::ssize(elements)}, elements);
}
std::string first_of(const dg::Data& results) { return to_string(results.at(0)); }

template <class Error = dg::EvaluationError>
void check_refused(const dg::AnyProgram& program, const dg::Inputs& inputs, std::string_view part,
                   const dg::RunOptions& options = {}) {
  files::check_contains(programs::message_of<Error>([&] { dg::run(program, inputs, options); }), part);
}

constexpr std::string_view difference = "g (float[n] a, float[n] b) => (float[n] y) { y = Sub(a, b) }";

TEST_CASE("inputs go by place or by name, and defaults can be overridden") {
  const auto program = make(difference);
  CHECK(first_of(dg::run(program, {floats({5}), floats({2})})) == "float[1] {3}");
  CHECK(first_of(dg::run(program, {{"b", floats({5})}, {"a", floats({2})}})) == "float[1] {-3}");
  const auto with_default = make("g (float[1] b = {10}, float[n] a) => (float[n] y) { y = Sub(a, b) }");
  CHECK(first_of(dg::run(with_default, {floats({5})})) == "float[1] {-5}");
  CHECK(first_of(dg::run(with_default, {floats({5}), floats({1})})) == "float[1] {4}");
}

TEST_CASE("inputs are checked before anything runs") {
  const auto program = make(difference, {.dimensions = {{.name = "n", .max = 2}}});
  const dg::Tensor one = floats({1});
  check_refused(program, {one}, "input 'b' is not given");
  check_refused(program, {one, one, one}, "has 2 inputs, but 3 are given");
  check_refused(program, {one, {"a", one}}, "input 'a' is given twice");
  check_refused(program, {one, {"bb", one}}, "did you mean 'b'?");
  check_refused(program, {one, dg::Tensor::of<double>({1}, {1})}, "input 'b' must be float[n], not of double");
  check_refused(program, {one, one.reshaped({1, 1})}, "not float[1, 1]");
  check_refused(program, {one, floats({1, 2})}, "dimension 'n' is 1 in input 'a' but 2 in input 'b'");
  check_refused(program, {floats({1, 2, 3}), floats({1, 2, 3})}, "the stated range");
}

TEST_CASE("formulas and guards are checked too") {
  const auto odd = make("g (float[m] a) => (y) { y = Neg(a) }",
                        {.dimensions = {{.name = "m", .formula = "2*k + 1"}, {.name = "k"}}});
  CHECK(first_of(dg::run(odd, {floats({1, 2, 3})})) == "float[3] {-1, -2, -3}");
  check_refused(odd, {floats({1, 2})}, "m is 2");
  auto guarded = make<programs::Backed>(difference, {.dimensions = {{.name = "n", .example = 2}}});
  programs::rewrite<dg::Needs<dg::Examples>>(guarded, [&](auto& rw) { (void)rw.guard(guarded.dim("n") > 1); });
  CHECK(first_of(dg::run(guarded, {floats({3, 3}), floats({1, 2})})) == "float[2] {2, 1}");
  check_refused(guarded, {floats({1}), floats({1})}, "taken by pass test: n is 1");
}

TEST_CASE("a user's kernel runs an unknown operator") {
  const auto program = make("g (float[n] x) => (y) { y = local.Twice(x) }");
  check_refused<dg::UnsupportedError>(program, {floats({1})}, "there is no kernel for local.Twice");
  dg::RunOptions options;
  options.kernels.add("local", "Twice", [](dg::KernelContext& context) {
    const dg::Tensor& x = context.input(0);
    if (x.type() != dg::ElementType::Float) context.fail("expected float, not ", x.type());
    dg::Tensor y = context.allocate(x.type(), x.sizes());
    for (std::size_t i = 0; i < x.count(); ++i) y.mutable_data<float>()[i] = 2 * x.data<float>()[i];
    context.set_output(0, y);
  });
  const dg::Data results = dg::run(program, {{"x", dg::Tensor::of<float>({2}, {1, 2})}}, options);
  CHECK(first_of(results) == "float[2] {2, 4}");
  CHECK(dg::detail::has_kernel(program.graph().nodes()[0], options.kernels));
  CHECK(!dg::detail::has_kernel(program.graph().nodes()[0]));
  options.kernels.add("local", "Twice", [](dg::KernelContext&) {});
  check_refused(program, {floats({1})}, "gives no output 0", options);
}

TEST_CASE("of two kernels for one operator the later runs, by code or by name") {
  const auto program = make(difference);
  const auto gives = [](std::size_t input) {
    return [input](dg::KernelContext& context) { context.set_output(0, context.input(input)); };
  };
  dg::RunOptions options;
  options.kernels.add(dg::op::Sub, gives(0)).add("ai.onnx", "Sub", gives(1));
  CHECK(first_of(dg::run(program, {floats({5}), floats({2})}, options)) == "float[1] {2}");
  options.kernels.add(dg::op::Sub, gives(0));
  CHECK(first_of(dg::run(program, {floats({5}), floats({2})}, options)) == "float[1] {5}");
}

TEST_CASE("the hook sees subgraphs and function bodies, which capture and take attributes") {
  const auto program = make(R"(g (float[n] x) => (y) <int64 two = {2}, bool yes = {1}> {
      m = Neg(x)
      y = Loop<body = b (int64 i, bool c, float[n] s) => (bool d, float[n] t) {
        d = Identity(c)  t = local.Leak<slope = 0.5>(s, m) }>(two, yes, x) }
    <domain: "local", opset_import: ["": 18]>
    Leak <slope> (p, q) => (r) { l = LeakyRelu<alpha: float = @slope>(q)  r = Add(p, l) })");
  std::vector<std::string> seen;
  const dg::RunOptions options{.after_node = [&](dg::Node node, const dg::Data& inputs, const dg::Data& outputs) {
    CHECK(inputs.size() == node.input_count());
    if (node.op() != dg::op::Identity)
      seen.push_back(dg::detail::concat(node.op_type(), outputs[0].tensor().integer_at(0)));
  }};
  CHECK(first_of(dg::run(program, {floats({4})}, options)) == "float[1] {0}");
  CHECK(dg::detail::join(seen, " ") == "Neg-4 LeakyRelu-2 Add2 Leak2 LeakyRelu-2 Add0 Leak0 Loop0");

  const dg::Node loop = program.graph().nodes()[1];
  const dg::Data inputs{dg::Tensor::scalar<std::int64_t>(1), dg::Tensor::scalar(true), floats({1})};
  CHECK(first_of(dg::detail::run_node(loop, inputs, {}, [](dg::Value) { return floats({7}); })) == "float[1] {8}");
  CHECK_THROWS_WITH(dg::detail::run_node(loop, inputs), "the outer value 'm' is not given");
}

TEST_CASE("values are freed after their last use, and the caps hold") {
  const auto chain = make("g (float[n] x) => (y) { a = Neg(x) b = Neg(a) c = Neg(b) d = Neg(c) y = Neg(d) }");
  const dg::Tensor x(dg::ElementType::Float, {1000});
  CHECK(dg::run(chain, {x}, {.memory_cap = 8000}).size() == 1);
  check_refused<dg::LimitError>(chain, {x}, "Neg -> 'b': a float[1000] would pass", {.memory_cap = 7999});
  const auto lists = make("g (float[n, 0] x) => (a, b) { a = SplitToSequence(x) b = SequenceErase(a) }");
  check_refused<dg::LimitError>(lists, {dg::Tensor(dg::ElementType::Float, {30, 0})}, "SequenceErase",
                                {.memory_cap = 8000});
  const auto endless =
      make("g (bool go) => (y) { y = Loop<body = b (int64 i, bool c, bool s) => (c, s) {}>(, go, go) }");
  check_refused<dg::LimitError>(endless, {dg::Tensor::scalar(true)}, "cap of 50 steps", {.step_cap = 50});
}

TEST_CASE("random operators draw from the seed") {
  const auto program = make(
      "g () => (a, b) { a = RandomNormal<shape = [4000], mean = 3.0>() b = RandomNormal<shape = [4000], mean = 3.0>() "
      "}");
  const dg::Data first = dg::run(program, {}, {.seed = 1});
  CHECK(identical(first[0], dg::run(program, {}, {.seed = 1})[0]));
  CHECK(!identical(first[0], dg::run(program, {}, {.seed = 2})[0]));
  CHECK(!identical(first[0], first[1]));
  double squares = 0;
  for (const double each : first[0].tensor().to_doubles()) squares += (each - 3) * (each - 3);
  CHECK(squares / 4000 == doctest::Approx(1).epsilon(0.05));
}

struct Echo {
  static std::string name() { return "echo"; }
  static auto prepare(const dg::ModelView&) {
    return [](const dg::Data& inputs) { return inputs; };
  }
};
static_assert(dg::Backend<Echo> && dg::Backend<dg::Evaluator> && dg::Backend<dg::OnnxRuntime> && !dg::Backend<int>);

TEST_CASE("every back end gets arranged and checked inputs") {
  const auto program = make(difference);
  const dg::Runner echo = dg::AnyBackend(Echo{}).prepare(program);
  CHECK(first_of(echo({{"b", floats({1})}, {"a", floats({2})}})) == "float[1] {2}");
  CHECK_THROWS_AS(echo({floats({1}), floats({1, 2})}), dg::EvaluationError);
}

TEST_CASE("the back ends agree") {
  std::vector<dg::AnyBackend> backends{dg::Evaluator{}};
  const auto program =
      make(R"(g (seq(float[?]) s, int64 i, string[2] t) => (float[?] y, seq(float[?]) rest, string[4] u) {
      y = SequenceAt(s, i)  rest = SequenceErase(s, i)  u = Concat<axis = 0>(t, t) })");
  if (dg::OnnxRuntime::is_available()) {
    backends.emplace_back(dg::OnnxRuntime{});
  } else {
    CHECK_THROWS_AS(dg::OnnxRuntime{}.prepare(program), dg::UsageError);
  }
  const dg::Datum items = dg::Datum::sequence(dg::ElementType::Float, {floats({}), floats({1, 2})});
  const dg::Tensor texts = dg::Tensor::of<std::string>({2}, {"", "b"});
  for (const dg::AnyBackend& backend : backends) {
    INFO(backend.name());
    const dg::Runner runner = backend.prepare(program);
    CHECK(dg::detail::join(runner({items, dg::Tensor::scalar<std::int64_t>(1), texts}), "; ") ==
          R"(float[2] {1, 2}; seq(float[0] {}); string[4] {"", "b", "", "b"})");
    CHECK(first_of(runner({items, dg::Tensor::scalar<std::int64_t>(0), texts})) == "float[0] {}");
    CHECK_THROWS_AS(runner({items, dg::Tensor::scalar<std::int64_t>(2), texts}), dg::EvaluationError);
  }
}

TEST_CASE("the run command reads and writes tensors and sequences") {
  const files::Folder folder;
  const std::string model = folder / "model.onnx";
  const auto program =
      make("g (float[n] a, seq(float[?]) s) => (float[n] y, seq(float[?]) t) { y = Neg(a) t = SequenceInsert(s, y) }");
  dg::save(program, model);
  const dg::Type sequence = program.value("s").type();
  dg::write_tensor(floats({1, 2}), folder / "input_0.npy");
  dg::detail::write_datum(dg::Datum::sequence(dg::ElementType::Float, {floats({7})}), sequence, folder / "input_1.pb",
                          "s");
  const cli_test::Outcome outcome = cli_test::run({"run", model, "--inputs", folder / "", "-o", folder / "new/out"});
  cli_test::check_has(outcome.out, "y float[2] {-1, -2}");
  CHECK(dg::read_tensor(folder / "new/out/output_0.pb").name == "y");
  CHECK(to_string(dg::detail::read_datum(folder / "new/out/output_1.pb", sequence).datum) ==
        "seq(float[1] {7}, float[2] {-1, -2})");
  cli_test::check_failure(cli_test::run({"run", model}), 1, "input 'a' is not given");
  cli_test::check_failure(cli_test::run({"run", model, "--inputs", folder / "nowhere"}), 1, "there is no such folder");
  cli_test::check_failure(cli_test::run({"run", model, "--inputs", folder / "", "--dim", "n=3..9"}), 1, "n is 2");
  cli_test::check_failure(cli_test::run({"run", model, "--backend", "onnxruntim"}), 2, "onnxruntime");
}

}  // namespace run_test
