// Formulas stay short where the model casts sizes to int32, or reshapes to computed targets that may hold a 0.
#include "dimguard/passes/fold_shapes.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "programs.hpp"

namespace readable_sizes_test {

using dg::detail::concat;
using programs::contains;

/// `y` is the size of `x` in int32, times a factor.
inline auto scaled_size(std::int64_t factor) {
  return programs::make(concat("g (float[n] x) => (y) <int32[1] k = {", factor, R"(}> {
    s = Shape(x)  [narrow] t = Cast<to = 6>(s)  m = Mul(t, k)  y = Cast<to = 7>(m) })"));
}

TEST_CASE("a size in int32 is assumed to fit, and every file and copy says so") {
  auto program = scaled_size(4);
  CHECK(to_string(program.value("y").elements()->front()) == "4 * n");
  CHECK(program.guards().empty());
  const auto required = dg::detail::state_of(program).inference.requirements();
  REQUIRE(required.size() == 2);
  CHECK(concat(required[0].cond, " at ", label(*required[0].node)) == "n <= 2147483647 at Cast 'narrow'");
  CHECK(contains(dg::to_text(program), "n <= 536870911"));

  dg::Pipeline{dg::passes::FoldShapes{}}.run(program);
  for (const std::string& text : {dg::to_text(program), dg::to_text(dg::clone(program))}) {
    INFO(text);
    CHECK(contains(text, "n <= 536870911"));
    CHECK(text.find("dimguard.ranges") == text.rfind("dimguard.ranges"));
  }
}

TEST_CASE("what may be meant to wrap still wraps") {
  const auto hashed = scaled_size(1103515245);
  CHECK(evaluate(hashed.value("y").elements()->front(), {{"n", 2}}) == std::int64_t{2} * 1103515245 - 0x100000000);
  CHECK_FALSE(hashed.proven(hashed.dim("n") <= 1000));

  const auto branching = programs::make(R"(g (float[n] x, bool c) => (y) { s = Shape(x)
    y = If(c) <then_branch = t () => (a) { a = Cast<to = 6>(s) },
               else_branch = e () => (b) { b = Constant<value = int32[1] {0}>() }> })");
  CHECK_FALSE(branching.proven(branching.dim("n") <= INT32_MAX));
}

TEST_CASE("sizes that are assumed to fit can still be multiplied in int64") {
  const auto program = programs::make(R"(g (float[a, b] x) => (y) <int64[1] k = {768}> {
    s = Shape(x)  t = Cast<to = 6>(s)  p, q = Split<num_outputs = 2>(s)  m = Mul(p, q)  y = Mul(m, k) })");
  REQUIRE(program.value("y").elements() != nullptr);
  CHECK(to_string(program.value("y").elements()->front()) == "768 * a * b");
}

/// Blocks that pad an image to windows of 3, take the windows apart, put them together and crop.
inline std::string windowed(int blocks) {
  std::string text = concat("g (float[b, H, W, 2] x0) => (x", blocks, R"() <int64[1] w = {3}, int64[1] area = {9},
    int64[1] c = {2}, int64[1] rest = {-1}, int64[1] none = {0}, int64[5] five = {0, 0, 0, 0, 0}, int64[2] from = {0, 0},
    int64[2] axes = {1, 2}> {)");
  for (int i = 0; i < blocks; ++i) {
    for (const char letter :
         concat("x# = Identity(x", i, R"()  s# = Shape(x#)  b#, h#, v#, c# = Split<num_outputs = 4>(s#)
      hv# = Concat<axis = 0>(h#, v#)  n# = Neg(hv#)  m# = Mod(n#, w)  pads# = Concat<axis = 0>(five, m#, none)
      p# = Pad(x#, pads#)  full# = Add(hv#, m#)  g# = Div(full#, w)  gh#, gv# = Split<num_outputs = 2>(g#)
      t1# = Concat<axis = 0>(b#, gh#, w, gv#, w, c)  r1# = Reshape(p#, t1#)
      t2# = Concat<axis = 0>(rest, area, c)  r2# = Reshape(r1#, t2#)
      t3# = Concat<axis = 0>(rest, g#, w, w, c)  r3# = Reshape(r2#, t3#)
      t4# = Concat<axis = 0>(rest, full#, c)  r4# = Reshape(r3#, t4#)
      crop# = Slice(r4#, from, hv#, axes)  x)",
                i + 1, " = Add(x#, crop#)\n")) {
      text += letter == '#' ? concat('_', i) : std::string(1, letter);
    }
  }
  return text + '}';
}

TEST_CASE("the cases for size 0 do not nest, and stay exact") {
  const auto program = programs::make(windowed(3));
  const dg::Shape& shape = program.value("x3").shape();
  CHECK(to_string(shape) == "[select(H == 0 or W == 0, 0, b), H, W, 2]");
  int runs = 0;
  for (std::int64_t sizes = 0; sizes < 27; ++sizes) {
    const dg::Ints input{sizes % 3, sizes / 3 % 3 * 2, sizes / 9 * 2, 2};
    try {
      const auto outputs = dg::run(program, {dg::Tensor(dg::ElementType::Float, input)});
      CHECK(evaluate(shape[0], {{"b", input[0]}, {"H", input[1]}, {"W", input[2]}}) == outputs[0].tensor().sizes()[0]);
      ++runs;
    } catch (const dg::EvaluationError&) {
      CHECK(input[1] * input[2] == 0);
    }
  }
  CHECK(runs > 12);
}

TEST_CASE("the cases in which float arithmetic rounds do not nest, and stay exact") {
  std::string text = "g (float[n] x0) => (x12) <float[1] up = {1.5}, float[1] down = {0.625}> {";
  for (int i = 0; i < 12; ++i) text += concat(" x", i + 1, " = Resize(x", i, ", \"\", ", i % 2 == 0 ? "up)" : "down)");
  const auto program = programs::make(text + '}');
  const dg::Dim size = program.value("x12").shape()[0];
  CHECK(to_string(size).find("select") == to_string(size).rfind("select"));
  for (const std::int64_t n : {0, 1, 77, 4096, 2'000'001, 2'300'003, 3'400'001, 5'592'407, 11'184'813, 50'000'001}) {
    CAPTURE(n);
    std::int64_t real = n;
    for (int i = 0; i < 12; ++i)
      real = static_cast<std::int64_t>(static_cast<float>(real) * (i % 2 == 0 ? 1.5F : 0.625F));
    const std::optional<std::int64_t> claimed = evaluate(size, {{"n", n}});
    CHECK((claimed == real || (!claimed && n > 2'000'001)));
  }
}

}  // namespace readable_sizes_test
