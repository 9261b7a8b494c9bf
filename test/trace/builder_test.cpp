#include "dimguard/trace/builder.hpp"

#include "dimguard/program/hints.hpp"
#include "dimguard/program/run.hpp"
#include "programs.hpp"

namespace {

using DynamicPolicy = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;
constexpr dg::ElementType real = dg::ElementType::Float;

std::string input_shapes(const dg::AnyProgram& program) {
  std::vector<dg::Shape> shapes;
  for (const dg::Value input : program.graph().inputs()) shapes.push_back(input.shape());
  return dg::detail::join(shapes, " ");
}

}  // namespace

TEST_CASE("the builder makes branches and loops at any rank") {
  for (const std::size_t rank : {1U, 3U}) {
    std::vector<dg::InputAxis> axes(rank, 1);
    axes[0] = "n";
    dg::Builder<DynamicPolicy> builder({{"x", real, axes}});
    const dg::Value x = builder.input("x");
    const dg::Value zero = builder.scalar(real, 0);
    const auto add_up = [&](const dg::Values& state, const dg::Values& items) {
      return dg::Values{builder.add(dg::op::Add, {state[0], builder.reduce(dg::op::ReduceSum, items[0], {}, false)})};
    };
    builder.output("total", builder.cond(
                                builder.dim("n") > 1, [&] { return builder.scan({zero}, {x}, add_up); },
                                [&] { return dg::Values{zero}; })[0]);
    const auto program = builder.finish();
    programs::check_valid(program);
    dg::Ints sizes(rank, 1);
    CHECK(dg::run(program, {dg::Tensor::of<float>(sizes, {5})})[0].tensor().double_at(0) == 0);
    sizes[0] = 2;
    CHECK(dg::run(program, {dg::Tensor::of<float>(sizes, {5, 6})})[0].tensor().double_at(0) == 11);
    CHECK_THROWS_AS(builder.finish(), dg::UsageError);
  }
}

TEST_CASE("the builder suggests hints as data") {
  const auto build = [](std::vector<dg::DimensionHint> hints) {
    dg::Builder<DynamicPolicy> builder({{"x", real, {"n", "k"}}}, {.dimensions = std::move(hints)});
    builder.at({"model.toy", 7});
    const dg::Value row = builder.add(dg::op::Gather, {builder.input("x"), builder.size_value(1)});
    builder.output("y", builder.add(dg::op::MatMul, {row, builder.parameter("w", dg::Tensor(real, {3}))}));
    builder.finish();
  };
  const std::string message = programs::message_of<dg::PolicyError>([&] { build({}); });
  CHECK(programs::contains(message, "model.toy:7"));
  CHECK(programs::contains(message, R"({.name = "n", .min = 2})"));
  CHECK(programs::contains(message, R"({.name = "k", .size = 3})"));
  CHECK_NOTHROW(build({{.name = "n", .min = 2}, {.name = "k", .size = 3}}));
}

TEST_CASE("a hinted axis that was declared as a number keeps it as its example") {
  dg::Builder<programs::Backed, dg::Needs<dg::Examples>> builder(
      {{"cache.0.key", real, {2, 5}}},
      {.inputs = {{.name = "cache", .parts = {{.parts = {{"key", {{-1, {"past"}}}}}}}}}});
  CHECK(dg::to_string(builder.input("cache.0.key").shape()) == "[2, past]");
  CHECK(builder.specialize(builder.dim("past")) == 5);
}

TEST_CASE("dynamic axes name, tie and protect the axes of a loaded model") {
  const char* const graph = "g (float[s0, ?] ids, float[s0, 4, s1] past_0) => (float[s0, ?] y) { y = Relu(ids) }";
  const dg::DynamicAxes axes{{"ids", {{0, "batch"}, {1, "seq"}}}, {"past.0", {{2, "seq"}}}, {"y", {{0, "batch"}}}};
  const auto hints = dg::from_dynamic_axes(axes);
  REQUIRE(hints.size() == 3);
  CHECK(hints[1].parts.at(0).name == "0");

  const auto program = programs::make<DynamicPolicy>(graph, {.inputs = dg::with_default_hint(hints, dg::Hint::Auto)});
  CHECK(input_shapes(program) == "[batch, seq] [batch, 4, seq]");
  CHECK(program.dimensions()[0].hint == dg::Hint::Auto);
  CHECK(program.findings().empty());
  CHECK(input_shapes(dg::from_bytes<DynamicPolicy>(dg::to_bytes(program))) == input_shapes(program));
  CHECK(programs::make<DynamicPolicy>(graph, {.inputs = hints}).dimensions()[0].hint == dg::Hint::Dynamic);
  CHECK(input_shapes(programs::make(graph, {.inputs = {{"ids", {{0, {.size = 2}}}}}})) == "[2, ids_dim1] [2, 4, s1]");

  const auto error = [&](const dg::DynamicAxes& wrong) {
    return programs::message_of<dg::UsageError>(
        [&] { programs::make(graph, {.inputs = dg::from_dynamic_axes(wrong)}); });
  };
  CHECK(programs::contains(error({{"idz", {{0, "a"}}}}), "did you mean 'ids'"));
  CHECK(programs::contains(error({{"ids", {{2, "a"}}}}), "has no axis 2"));
  CHECK(programs::contains(error({{"ids", {{0, "a"}}}, {"past_0", {{0, "b"}}}}), "is one size"));
  CHECK_THROWS_AS(programs::make(graph, {.inputs = dg::with_default_hint(hints, dg::Hint::Dynamic)}), dg::PolicyError);
}
