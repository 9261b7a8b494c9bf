// Giving a frozen model its batch back. test/peer/check_random_unfreezing.py tries the common operators at random.
#include "dimguard/convert/unfreeze.hpp"

#include "dimguard/verify/unfrozen.hpp"
#include "programs.hpp"

namespace unfreeze_test {

using dg::detail::concat;
using dg::detail::join;
using programs::contains;
using programs::Oblivious;

struct Row {
  std::string graph;
  const char* expected;
  dg::UnfreezeOptions options{};
  int opset = 18;
};

dg::CheckOptions at_two_sizes(const dg::Batching& batching) {
  return {.sizes = {{{batching.dimension, 1}}, {{batching.dimension, 3}}}};
}

/// Each row expects the types of the outputs.
void check_unfrozen(const std::vector<Row>& table) {
  for (const Row& row : table) {
    INFO(row.graph);
    const auto original = programs::make(row.graph, {}, row.opset);
    const auto [program, batching] = dg::unfreeze<Oblivious>(original, row.options);
    programs::check_valid(program);
    std::vector<std::string> types;
    for (const dg::Value output : program.graph().outputs()) types.push_back(concat(output.type()));
    CHECK(join(types) == row.expected);
    const dg::CheckReport report = dg::verify_unfrozen(original, program, batching, at_two_sizes(batching));
    INFO(join(report.findings, "\n"));
    CHECK(report.passed());
    CHECK(report.sizes.size() == 2);
  }
}

/// Each row expects a part of the message.
template <class Error>
void check_refused(const std::vector<Row>& table) {
  for (const Row& row : table) {
    const auto original = programs::make(row.graph, {}, row.opset);
    const std::string message = programs::message_of<Error>([&] { dg::unfreeze<Oblivious>(original, row.options); });
    INFO(row.graph, "\n", message);
    CHECK(contains(message, row.expected));
  }
}

TEST_CASE("the batch is followed where it is merged, moved or squeezed away") {
  check_unfrozen({
      {"g (float[1, 6] x) => (y) <int64[3] s = {1, 2, 3}> { y = Reshape(x, s) }", "float[batch, 2, 3]"},
      {"g (float[1, 6] x) => (y) <int64[2] s = {2, 3}> { y = Reshape(x, s) }", "float[2 * batch, 3]"},
      {"g (float[1, 2, 3] x) => (y) { s = Squeeze(x)  t = Transpose(s)  y = MatMul(s, t) }", "float[batch, 2, 2]"},
      {"g (float[1, 3] x) => (y) { y = ReduceSum<keepdims = 0>(x) }", "float[batch]"},
      {"g (float[1, 3] x) => (y) { y = Softmax<axis = 0>(x) }", "float[batch, 3]"},
      {"g (float[1, 3] x) => (y) { t = Transpose(x)  y = MatMul(t, x) }", "float[3, 3 * batch]"},
      {"g (float[1, 3] x) => (y) <float[1, 1] token = {5}> { y = Concat<axis = 1>(token, x) }", "float[batch, 4]"},
      {"g (float[1, 1, 4] x) => (y, i) { y, i = MaxPool<kernel_shape = [2]>(x) }",
       "float[batch, 1, 3], int64[batch, 1, 3]"},
      {"g (float[1, 1, 2, 2] x) => (y) { y = Upsample<scales = [1.0, 1.0, 2.0, 2.0]>(x) }",
       "float[batch, 1, 4, 4]",
       {},
       7},
      {"g (float[1, 2] x) => (y) <float[1, 2] w = {1, 2}> { y = Sum(x, w, x) }", "float[batch, 2]", {}, 7},
      {"g (float[1, 3] x) => (y, s) { y = Neg(x)  s = Shape(y) }", "float[batch, 3], int64[2]"},
      {"g (float[1, seq, 4] x) => (y) <int64[3] s = {1, -1, 2}> { y = Reshape(x, s) }", "float[batch, 2 * seq, 2]"},
  });
}

TEST_CASE("indices whose rank only a loop of constants decides are worked out") {
  check_unfrozen({
      {R"(g (float[1, 3] x) => (y) <int64 trips = {2}, int64[3] first = {2, 0, 1}, int64[1] front = {0}, int64[1] all = {-1}> {
          at = Loop<body = b (int64 i, bool c, old) => (bool d, new) { d = Identity(c)  new = Unsqueeze(old, front) }>(trips, , first)
          flat = Reshape(x, all)  y = Gather(flat, at) })",
       "float[batch, 1, 3]"},
  });
}

TEST_CASE("among several axes of size 1, an output gets the likeliest") {
  check_unfrozen({
      {"g (float[1, 3] x) => (y) <int64[3] s = {1, 1, 3}> { r = Reshape(x, s)  y = Transpose<perm = [1, 0, 2]>(r) }",
       "float[batch, 1, 3]"},
      {"g (float[1, 3] x) => (y) <int64[3] s = {1, 1, 3}> { r = Reshape(x, s)  y = Concat<axis = 0>(r, r) }",
       "float[2, batch, 3]"},
      {"g (float[1, 1, 3] x) => (y) { y = Transpose<perm = [1, 0, 2]>(x) }", "float[1, batch, 3]"},
      {"g (float[n, 3] x) => (float[1, n, 3] y) <int64[3] s = {1, 1, 3}> { y = Reshape(x, s) }", "float[1, n, 3]"},
  });
}

TEST_CASE("other sizes may be 0, which an old Reshape reads as a copy") {
  const auto original =
      programs::make("g (float[1, a, b] x) => (y) { f = Flatten<axis = 2>(x)  y = Softmax<axis = 0>(f) }", {}, 13);
  const auto [program, batching] = dg::unfreeze<Oblivious>(original);
  const dg::CheckOptions options{.sizes = {{{"batch", 2}, {"a", 3}, {"b", 0}},
                                           {{"batch", 2}, {"a", 0}, {"b", 3}},
                                           {{"batch", 2}, {"a", 2}, {"b", 3}}}};
  const dg::CheckReport report = dg::verify_unfrozen(original, program, batching, options);
  CHECK(report.passed());
  CHECK(report.sizes.size() == 3);
}

TEST_CASE("what an operator takes once for a batch is respelled for each sample") {
  check_unfrozen({
      {"g (float[1, 4, 5] x, float[1, 6, 2, 3] k) => (y) { w = Squeeze(k)  y = Conv<group = 2, pads = [1, 0]>(x, w) }",
       "float[batch, 6, 4]"},
      {"g (float[1, 3] x) => (y) { low = ReduceMean<keepdims = 0>(x)  y = Clip(x, low) }", "float[batch, 3]"},
      {"g (float[1, 4] x) => (y) { q, s, z = DynamicQuantizeLinear(x)  y = DequantizeLinear(q, s, z) }",
       "float[batch, 4]"},
      {R"(g (uint8[1, 2] x, uint8[1] z) => (y) <uint8[2, 2] w = {1, 2, 3, 4}> { y = MatMulInteger(x, w, z) })",
       "int32[batch, 2]"},
      {"g (float[1, 2, 3] x, float[1, 2] s) => (y) { v = Squeeze(s)  y = InstanceNormalization(x, v, v) }",
       "float[batch, 2, 3]"},
  });
}

TEST_CASE("branches and loops get the batch") {
  check_unfrozen({
      {R"(g (float[1, 3] x, bool c) => (y) <float[1, 3] w = {1, 2, 3}> {
            y = If(c) <then_branch = t () => (a) { a = Neg(x) }, else_branch = e () => (b) { b = Identity(w) }> })",
       "float[batch, 3]"},
      {R"(g (float[1, 3] x, bool[1] c) => (y) {
            y = If(c) <then_branch = t () => (a) { a = Neg(x) }, else_branch = e () => (b) { b = Abs(x) }> })",
       "float[batch, 3]"},
      {R"(g (float[1, 2] x) => (last, all) <int64 n = {3}, float[1, 2] zero = {0, 0}> {
            last, all = Loop(n, , zero) <body = b (int64 i, bool c, float[1, 2] h) => (d, next, seen) {
              d = Identity(c)  next = Add(h, x)  seen = Neg(next) }> })",
       "float[batch, 2], float[3, batch, 2]"},
      {R"(g (float[1, 4, 2] x) => (last, all) <float[2] zero = {0, 0}> {
            s = Squeeze(x)
            last, all = Scan(zero, s) <num_scan_inputs = 1, body = b (float[2] h, float[2] e) => (next, seen) {
              next = Add(h, e)  seen = Neg(next) }> })",
       "float[batch, 2], float[batch, 4, 2]"},
  });
}

TEST_CASE("a loop that never runs keeps the batch") {
  const auto original = programs::make(R"(g (float[1, steps, 2] x) => (all) <float[1, 2] zero = {0, 0}> {
    last, all = Scan(zero, x) <num_scan_inputs = 1, scan_input_axes = [1],
      body = b (float[1, 2] h, float[1, 2] e) => (next, seen) { next = Add(h, e)  seen = Neg(next) }> })");
  const auto [program, batching] = dg::unfreeze<Oblivious>(original);
  const dg::CheckOptions options{.sizes = {{{"batch", 2}, {"steps", 0}}, {{"batch", 2}, {"steps", 3}}}};
  const dg::CheckReport report = dg::verify_unfrozen(original, program, batching, options);
  CHECK(report.passed());
  CHECK(report.sizes.size() == 2);
}

TEST_CASE("the batch axes and their name can be chosen, or are declared") {
  constexpr const char* step =
      "g (float[1, 3] x, float[2, 1, 3] state, float[3] gain) => (y) { a = Add(x, state)  y = Mul(a, gain) }";
  check_unfrozen({
      {step, "float[2, n, 3]", {.name = "n", .axes = {{"state", -2}, {"gain", std::nullopt}}}},
      {"g (float[1, 2, 3] x) => (y) { y = Squeeze(x) }", "float[2, 3 * batch]", {.axes = {{"y", 1}}}},
      {"g (float[n, 6] x) => (y) <int64[3] s = {1, 2, 3}> { y = Reshape(x, s) }", "float[n, 2, 3]"},
      {"g (float[n, 6] x) => (y) <int64[2] s = {1, -1}> { y = Reshape(x, s) }", "float[n, 6]"},
      {"g (float[n, 3] x, float[2, n, 3] state) => (y) { y = Add(x, state) }", "float[2, n, 3]"},
  });
  check_refused<dg::UsageError>({
      {step, "the batch axes of 'x' and 'state' have the sizes 1 and 2"},
      {step, "did you mean 'state'?", {.axes = {{"stat", 1}}}},
      {step, "input 'state' has no axis 3", {.axes = {{"state", 3}}}},
      {step, "must not start with a digit", {.name = "3", .axes = {{"state", 1}, {"gain", std::nullopt}}}},
      {"g (float[0, 3] x) => (y) { y = Neg(x) }", "the batch axis of 'x' is empty"},
      {"g (float x) => (y) { y = Neg(x) }", "no input has a batch axis"},
      {"g (float[1, batch] x) => (y) { y = Neg(x) }", "axis 1 of input 'x' is called 'batch'"},
  });
}

TEST_CASE("a doubtful axis and a lifted range are reported") {
  const auto findings = [](const dg::AnyProgram& original) {
    return join(dg::unfreeze<Oblivious>(original).program.findings());
  };
  const auto recording = [](const char* range) {
    return dg::parse<Oblivious>(
        concat(R"(<ir_version: 10, opset_import: ["": 18], metadata_props: ["dimguard.ranges": ")", range,
               R"("]> g (float[n, s] x) => (y) { y = Neg(x) })"));
  };
  CHECK(contains(findings(programs::make("g (float[time, 1, 3] x) => (y) { y = Neg(x) }")), "--batch-axis x=1"));
  CHECK(contains(findings(recording("n <= 9")), "no longer held to n <= 9"));
  CHECK(findings(recording("s <= 9")).empty());
  const auto kept = dg::unfreeze<Oblivious>(recording("s <= 9")).program;
  CHECK(kept.proven(kept.dim("s") <= 9));
}

TEST_CASE("above a frozen size of 1, the samples must be proven apart") {
  check_unfrozen({
      {"g (float[2, 6] x) => (y) <int64[2] s = {4, 3}> { r = Reshape(x, s)  y = Softmax(r) }", "float[2 * batch, 3]"},
      {"g (float[2, 2] x) => (y) <float[2, 2] w = {1, 2, 1, 2}> { y = Add(x, w) }", "float[batch, 2]"},
  });
  check_refused<dg::ModelError>({
      {"g (float[2, 2] x) => (y) <float[2, 2] w = {1, 2, 3, 4}> { y = Add(x, w) }",
       "'w' has a part for each of the 2 samples"},
      {"g (float[2, 3] x) => (y) { [norm] y = Softmax<axis = 0>(x) }", "Softmax 'norm': it may mix the 2 samples"},
      {"g (float[2, 2] x) => (y) { t = Transpose(x)  [sum] y = Add(x, t) }", "Add 'sum': it may mix"},
      {"g (float[2, 3] x) => (y) <int64[2] s = {3, 2}> { y = Reshape(x, s) }",
       "no axis of its result holds the 2 samples"},
      {"g (float[1, 3] x, int64[1, k] s) => (y) { t = Squeeze(s)  r = Reshape(x, t)  y = Gather(x, t) }",
       "is not known"},
  });
}

TEST_CASE("above a frozen size of 1, indices must stay within their sample") {
  const auto picking = [](const char* nodes) {
    return concat(
        R"(g (float[2, seq] x) => (y) <int64[2, 1] rows = {0, 1}, int64[2, 1] swapped = {1, 0}, int64 zero = {0},
                     int64 one = {1}, int64[1] last = {-1}> {
                   s = Shape(x)  n = Gather(s, one)  places = Range(zero, n, one)  flat = Reshape(x, last) )",
        nodes, '}');
  };
  const auto by_rows = [&](const char* rows) {
    return picking(
        concat("a = Expand(", rows, R"(, s)  b = Expand(places, s)  c = Unsqueeze(a, last)  d = Unsqueeze(b, last)
                          i = Concat<axis = -1>(c, d)  y = GatherND(x, i))")
            .c_str());
  };
  const auto writing = [](const char* places) {
    return concat("g (float[2] x) => (y) <float[2, 2] z = {5, 6, 5, 6}, int64[2, 2] i = ", places,
                  "> { y = ScatterND(z, i, x) }");
  };
  check_unfrozen({
      {by_rows("rows"), "float[batch, seq]"},
      {picking("starts = Mul(rows, n)  i = Add(places, starts)  y = Gather(flat, i)"), "float[batch, seq]"},
      {writing("{0, 1, 1, 1}"), "float[batch, 2]"},
  });
  check_refused<dg::ModelError>({
      {by_rows("swapped"), "it may mix"},
      {picking("i = Add(places, rows)  y = Gather(flat, i)"), "it may mix"},
      {picking("starts = Mul(rows, n)  back = Add(places, last)  i = Add(back, starts)  y = Gather(flat, i)"),
       "it may mix"},
      {writing("{0, 0, 1, 1}"), "it may mix"},
  });
}

TEST_CASE("what needs a loop over the samples is refused, with the node and the reason") {
  check_refused<dg::ModelError>({
      {"g (float[1, 3] x) => (y) { [find] y = NonZero(x) }",
       "NonZero 'find': the size of its result depends on each sample's data"},
      {"g (float[1, 3] x) => (y) { [own] y = local.mystery(x) }", "'own': there is no rule"},
      {"g (float[1, 1, 3] x, float[1, 1, 2] w) => (y) { y = ConvTranspose(x, w) }", "'w' differs between samples"},
      {R"(g (int64[1] n) => (y) <float zero = {0}> {
            y = Loop(n, , zero) <body = b (int64 i, bool c, float h) => (d, next) { d = Identity(c)  next = Exp(h) }> })",
       "each sample's data decides how often it runs"},
  });
}

TEST_CASE("verifying catches the usual recipe where it mixes samples") {
  const auto original = programs::make("g (float[1, 3] x) => (y) { m = ReduceMax(x)  y = Sub(x, m) }");
  const auto renamed = programs::make("g (float[batch, 3] x) => (y) { m = ReduceMax(x)  y = Sub(x, m) }");
  const dg::Batching batching = dg::unfreeze<Oblivious>(original).batching;
  const dg::CheckReport report = dg::verify_unfrozen(original, renamed, batching);
  REQUIRE(!report.passed());
  CHECK(report.findings.at(0).rule == "result-mismatch");
  CHECK(join(report.findings.at(0).sizes) == "batch=2");
  CHECK_THROWS_AS(dg::verify_unfrozen(original, renamed, {}), dg::UsageError);
}

}  // namespace unfreeze_test
