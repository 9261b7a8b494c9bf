// The ways in which a pass without a right could narrow a dimension, or read its example.
#include <algorithm>
#include <sstream>

#include "dimguard/passes/freeze_shapes.hpp"
#include "dimguard/program/report.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/trace/builder.hpp"
#include "programs.hpp"

using namespace programs;
namespace op = dg::op;

namespace {

using Protected = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
using BackedDynamic = dg::Policy<dg::Backed, dg::Hint::Dynamic>;
using BatchAndHeight = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height">>;

/// Why `name` can't be replaced by what `careless` makes; empty if it can. A refusal must leave no trace.
template <class Make>
std::string objection(const char* graph, const char* name, const Make& careless, int opset = 18) {
  auto program = make<Protected>(graph, {}, opset);
  const std::string before = dg::to_bytes(program) + dg::size_report(program);
  const std::string message = message_of<dg::RewriteError>([&] {
    rewrite(program, [&](dg::BasicRewriter& rw) {
      rw.replace(program.value(name), careless(rw, [&](const char* other) { return program.value(other); }));
    });
  });
  if (!message.empty()) CHECK(dg::to_bytes(program) + dg::size_report(program) == before);
  return message;
}

dg::Value table(dg::BasicRewriter& rw, dg::Ints sizes) {
  return rw.literal(dg::Tensor(dg::ElementType::Float, std::move(sizes)));
}

std::size_t count_of(const dg::AnyProgram& program, std::string_view rule) {
  return static_cast<std::size_t>(std::ranges::count(program.findings(), rule, &dg::Finding::rule));
}

const char* const image = "g (float[batch, height] x) => (float[?, ?] y) { y = Relu(x) }";
const dg::ProgramOptions image_examples{
    .dimensions = {{.name = "batch", .example = 1}, {.name = "height", .example = 32}}};

template <class T>
concept HandsOutItsStorage = requires(T handle) { data_of(handle); };
template <class T>
concept HandsOutItsContext = requires(T& rewriter) { context_of(rewriter); };
template <class T>
concept HandsOutItsSubgraphs = requires(T attribute) { attribute.payload->graphs_; };
static_assert(!HandsOutItsSubgraphs<dg::Attribute>);
static_assert(!HandsOutItsStorage<dg::Node> && !HandsOutItsStorage<dg::Value> && !HandsOutItsStorage<dg::Graph>);
static_assert(!HandsOutItsContext<dg::BasicRewriter> && !HandsOutItsContext<dg::Rewriter<dg::Needs<>>>);

}  // namespace

TEST_CASE("a value that is computed from a size can't become a constant, whatever its element type") {
  const char* grid = R"(g (float[tokens] x) => (float[?, ?] y) {
    n = Shape(x)
    f = Cast<to = 1>(n)
    r = Sqrt(f)
    side = Cast<to = 7>(r)
    target = Concat<axis = 0>(side, side)
    y = Reshape(x, target)
  })";
  CHECK(contains(objection(grid, "r", [](auto& rw, auto) { return rw.literal(dg::Tensor::of<float>({1}, {4})); }),
                 "'r' is computed from the size 'tokens'"));
  CHECK(contains(objection(grid, "side", [](auto& rw, auto) { return rw.integers({4}); }), "pass test: Cast"));
  CHECK(contains(objection(grid, "target", [](auto& rw, auto) { return rw.integers({4, 4}); }), "pass test: Concat"));
  CHECK(objection(grid, "r", [](auto& rw, auto v) {
          return rw.add(op::Pow, {v("f"), rw.scalar(dg::ElementType::Float, 0.5)});
        }).empty());

  const char* scaled = R"(g (float[n] x) => (float[?] y) {
    size = Size(x)
    f = Cast<to = 1>(size)
    root = Sqrt(f)
    y = Div(x, root)
  })";
  const auto eight = [](auto& rw, auto) { return rw.scalar(dg::ElementType::Float, 8); };
  CHECK(contains(objection(scaled, "root", eight), "computed from the size 'n'"));
  CHECK(contains(objection(scaled, "y", [&](auto& rw, auto v) { return rw.add(op::Div, {v("x"), eight(rw, v)}); }),
                 "computed from the size 'n'"));
}

TEST_CASE("no edit teaches a fact about the inputs") {
  const char* by_data = "g (float[n] x, int64[2] s) => (float[?, ?] y) { t = Abs(s) y = Reshape(x, t) }";
  CHECK_FALSE(objection(by_data, "t", [](auto& rw, auto) { return rw.integers({4, 4}); }).empty());
  const char* by_index = "g (float[n] x, float i) => (float y) { k = Cast<to = 7>(i) y = Gather(x, k) }";
  CHECK_FALSE(objection(by_index, "k", [](auto& rw, auto) { return rw.scalar(dg::ElementType::Int64, 31); }).empty());
}

TEST_CASE("indices that come from sizes must be proven in range") {
  const char* waves = R"(g (float[seq] x) => (float[?] y) <int64 zero = {0}, int64 one = {1}> {
    n = Size(x)
    i = Range(zero, n, one)
    f = Cast<to = 1>(i)
    c = Cos(f)
    y = Mul(x, c)
  })";
  const auto refused = [&](auto careless) { return contains(objection(waves, "c", careless), "prove"); };
  CHECK(refused([](auto& rw, auto v) { return rw.add(op::Gather, {table(rw, {32}), v("i")}); }));
  CHECK(refused([](auto& rw, auto v) { return rw.add(op::GatherElements, {table(rw, {32}), v("i")}); }));
  CHECK(refused([](auto& rw, auto v) { return rw.add(op::GatherND, {table(rw, {32}), rw.unsqueeze(v("i"), {1})}); }));
  CHECK(refused([](auto& rw, auto v) {
    return rw.add(op::ScatterElements, {v("f"), rw.add(op::Add, {v("i"), v("one")}), v("f")});
  }));
  CHECK(refused([](auto& rw, auto v) {
    return rw.add(op::ScatterND, {v("f"), rw.unsqueeze(rw.add(op::Add, {v("i"), v("i")}), {1}), v("f")});
  }));
  CHECK(objection(waves, "c", [](auto& rw, auto v) {
          return rw.add(op::Gather,
                        {table(rw, {32}), rw.add(op::Mod, {v("i"), rw.scalar(dg::ElementType::Int64, 32)})});
        }).empty());
  CHECK(objection(waves, "c", [](auto& rw, auto v) {
          return rw.cond(
              rw.dim("seq") <= 32, [&] { return rw.add(op::Gather, {table(rw, {32}), v("i")}); },
              [&] { return rw.add(op::Cos, {v("f")}); });
        }).empty());
  CHECK(refused([](auto& rw, auto v) {
    return rw.cond(
        rw.dim("seq") <= 33, [&] { return rw.add(op::Gather, {table(rw, {32}), v("i")}); },
        [&] { return rw.add(op::Cos, {v("f")}); });
  }));
}

TEST_CASE("a pass can't read the example from a copy") {
  auto program = make<BackedDynamic>(image, image_examples);
  CHECK(contains(message_of<dg::PolicyError>([&] {
                   rewrite(program, [](auto& rw) {
                     dg::with_policy<dg::Policy<dg::Oblivious, dg::Hint::Static>>(rw.program());
                   });
                 }),
                 "would tell the example of dimension 'batch'"));
  CHECK(contains(message_of<dg::PolicyError>([&] {
                   rewrite(program, [](auto& rw) {
                     auto weaker = dg::with_policy<Backed>(rw.program());
                     rewrite<dg::Needs<dg::Examples>>(weaker,
                                                      [](auto& inner) { inner.specialize(inner.dim("batch")); });
                   });
                 }),
                 "has no example"));
  CHECK(program.guards().empty());
}

TEST_CASE("a pass can't write to a constant of the graph") {
  auto program = make<Protected>("g (float[n, 4] x) => (float[?] y) <int64[1] t = {-1}> { y = Reshape(x, t) }");
  dg::Tensor copy = *program.value("t").tensor();
  CHECK_THROWS_AS(copy.mutable_bytes(), dg::UsageError);
  rewrite(program, [](dg::BasicRewriter& rw) {
    dg::Tensor kept = dg::Tensor::of<std::int64_t>({2}, {-1, 4});
    const dg::Value target = rw.literal(kept);
    kept.mutable_data<std::int64_t>()[0] = 1;
    CHECK(target.tensor()->integer_at(0) == -1);
  });
}

TEST_CASE("a pass can't take a subgraph from its node") {
  const char* branches = R"(g (bool c, float[n] x) => (float[?] y) {
    y = If(c) <then_branch = t () => (float[?] p) { p = Relu(x) }, else_branch = e () => (float[?] q) { q = Neg(x) }>
  })";
  CHECK(contains(objection(branches, "y",
                           [](auto& rw, auto v) { return rw.add(op::If, {v("c")}, v("y").producer().attributes()); }),
                 "two can't share it"));
}

TEST_CASE("the example stays out of the saved bytes when declared shapes are trusted") {
  const auto saved = [](int n) {
    const std::string text = dg::detail::concat("g (float[", n, ", 4] x) => (float[", n, ", 4] y) <float[", n,
                                                ", 4] t> { r = Relu(x) t = local.Op(r) y = Abs(t) }");
    return dg::to_bytes(
        make<Protected>(text, {.trust_declared = true, .inputs = {{.name = "x", .axes = {{0, {.name = "batch"}}}}}}));
  };
  CHECK(saved(3) == saved(7));
}

TEST_CASE("with batch DYNAMIC and height AUTO, a pass may guard height and can't touch batch") {
  auto program = make<BatchAndHeight>(image, image_examples);
  using Height = dg::Needs<dg::ExamplesOf<"height">>;
  const auto specialize = [&](int axis) {
    rewrite<Height>(program, [&](auto& rw) {
      for (const dg::Node node : rw.nodes()) rw.specialize(node.output().shape()[axis]);
    });
  };
  CHECK(contains(message_of<dg::PolicyError>([&] { specialize(0); }), "pass test: Relu"));
  specialize(1);
  CHECK(to_string(program.value("y").shape()) == "[batch, 32]");

  auto other = make<BatchAndHeight>(image, image_examples);
  dg::Pipeline{dg::passes::FreezeAuto{}}.run(other);
  CHECK(to_string(dg::clone(other).value("y").shape()) == "[batch, 32]");
}

TEST_CASE("a builder takes a policy for each dimension") {
  dg::Builder<BatchAndHeight, dg::Needs<dg::ExamplesOf<"height">>> builder(
      {{"x", dg::ElementType::Float, {"batch", "height"}}}, image_examples);
  CHECK(builder.guard(builder.dim<"height">() % 8 == 0));
  CHECK_THROWS_AS(builder.guard(builder.dim("batch") == 1), dg::PolicyError);
  builder.output("y", builder.input("x"));
  CHECK(builder.finish().guards().size() == 1);
}

TEST_CASE("with_policy reports each dimension that it weakens or fixes") {
  const auto program = make<BackedDynamic>(image, image_examples);
  CHECK(count_of(dg::with_policy<Backed>(program), "weakened-dimension") == 2);
  CHECK(count_of(dg::with_policy<BatchAndHeight>(program), "weakened-dimension") == 1);
  CHECK(count_of(dg::with_policy<dg::Policy<dg::Oblivious, dg::Hint::Static>>(program), "specialization") == 2);
  CHECK(dg::with_policy<Protected>(program).findings().empty());
}

TEST_CASE("a formula that is given up says so") {
  auto program = make<Protected>("g (float[a, b, c] x) => (float[?, ?, ?] y) { y = Relu(x) }");
  dg::Dim peak = 0;
  for (int i = 1; i < 4000 && is_exact(peak); ++i)
    peak = dg::max(peak, dg::floor_div(program.dim("a") * program.dim("b"), i + 1) + (program.dim("c") + i) % (i + 2));
  CHECK(is_given_up(peak));
  CHECK(count_of(program, "formula-given-up") == 1);
}
