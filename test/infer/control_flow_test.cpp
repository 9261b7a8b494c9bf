#include "infer/engine_cases.hpp"

namespace engine_cases {

TEST_CASE("If") {
  const TypeCase cases[] = {
      {"sizes that differ become a choice",
       R"(g (float[N, 3] x) => (y) <int64[1] four = {4}> { n = Shape<end = 1>(x)  c = Less(n, four)
          y = If(c)<then_branch = t () => (a) { a = Concat<axis = 1>(x, x) },
                    else_branch = e () => (b) { b = Relu(x) }> })",
       "float[N, select(N >= 4, 3, 6)]"},
      {"a size that the condition fixes in one branch is that of the other",
       R"(g (float[N, 3] x) => (y) <int64[1] one = {1}> { n = Shape<end = 1>(x)  c = Equal(n, one)
          y = If(c)<then_branch = t () => (a) { a = Neg(x) }, else_branch = e () => (b) { b = Relu(x) }> })",
       "float[N, 3]"},
      {"ranks that differ",
       R"(g (float[N, 3] x) => (y) <int64[1] one = {1}, int64[1] zero = {0}> { n = Shape<end = 1>(x)  c = Equal(n, one)
          y = If(c)<then_branch = t () => (a) { a = Squeeze(x, zero) }, else_branch = e () => (b) { b = Relu(x) }> })",
       "float[...]"},
      {"a branch's fact stays there",
       R"(g (bool c, float[N, K] x, float[4, 4] w) => (y) {
          z = If(c)<then_branch = t () => (a) { a = MatMul(x, w) }, else_branch = e () => (b) { b = Relu(x) }>
          y = Add(z, x) })",
       "float[N, K]"},
      {"a branch that is always taken teaches",
       R"(g (float[N, K] x, float[4, 2] w) => (y) <bool c = {1}> { y = Relu(x)
          z = If(c)<then_branch = t () => (a) { a = MatMul(x, w) }, else_branch = e () => (b) { b = MatMul(w, w) }> })",
       "float[N, 4]"},
      {"a branch that can't run leaves the other",
       R"(g (bool c, float[N, 3] x, float[4, 2] w) => (y) {
          y = If(c)<then_branch = t () => (a) { a = MatMul(x, w) }, else_branch = e () => (b) { b = Relu(x) }> })",
       "float[N, 3]"},
      {"a later fact decides the branch",
       R"(g (float[N, K] x, float[4, 2] w) => (y) <int64[1] one = {1}> { k = Shape<start = 1>(x)  c = Equal(k, one)
          y = If(c)<then_branch = t () => (a) { a = Squeeze(x, one) }, else_branch = e () => (b) { b = Relu(x) }>
          z = MatMul(x, w) })",
       "float[N, 4]"},
      {"elements pass through",
       R"(g (bool c, float[N] x) => (y) {
          s = If(c)<then_branch = t () => (a) { a = Shape(x) }, else_branch = e () => (b) { r = Relu(x)  b = Shape(r) }>
          y = ConstantOfShape(s) })",
       "float[N]"},
  };
  check_types(cases);
}

TEST_CASE("an If of which no branch can run is invalid") {
  const std::string message = message_of<dg::ModelError>([] {
    make(R"(g (bool c, float[2, 3] x) => (y) {
      y = If(c)<then_branch = t () => (a) { a = MatMul(x, x) }, else_branch = e () => (b) { b = Det(x) }> })");
  });
  CHECK(contains(message, "neither branch can run: MatMul"));
}

TEST_CASE("a branch's symbols do not leave it") {
  const auto program = make(R"(g (bool c, float[N] x) => (y) {
    y = If(c)<then_branch = t () => (a) { a = NonZero(x) }, else_branch = e () => (b) { b = NonZero(x) }> })");
  const dg::detail::Symbol* size = dg::detail::as_symbol(program.value("y").shape()[1]);
  REQUIRE(size != nullptr);
  CHECK(dg::detail::state_of(program).inference.origin(*size).node->op == dg::op::If);
}

/// A loop of `T` trips that carries `v`, which starts as `x`. The body defines `next` and `item`.
inline std::string counted_loop(const char* body, const char* outputs = "y, stack", const char* exit = "Identity(c)") {
  return dg::detail::concat(
      "g (float[T] clock, float[N, K] x, float[M, K] more, float[4, 4] w, bool stop) => (y) { trips = Size(clock) ",
      outputs, " = Loop(trips, \"\", x)<body = b (int64 i, bool c, v) => (on, next, float[4, ?] item) { ", body,
      " on = ", exit, " }> }");
}

TEST_CASE("Loop") {
  const auto y = [](const std::string& graph) { return exact_type(make(graph), "y"); };
  const char* grows = "next = Concat<axis = 0>(v, more)  item = Identity(w)";
  CHECK(y(counted_loop("next = Relu(v)  item = Identity(w)")) == "float[N, K]");
  CHECK(y(counted_loop(grows)) == "float[M * T + N, K]");
  CHECK(y(counted_loop(grows, "last, y")) == "float[T, 4, ?]");
  // An early exit.
  CHECK(y(counted_loop(grows, "y, stack", "Not(stop)")) == "float[?, K]");
  CHECK(y(counted_loop(grows, "last, y", "Not(stop)")) == "float[?, 4, ?]");
  // Doubling has no closed formula among ours, and a rank may grow too.
  CHECK(y(counted_loop("next = Concat<axis = 0>(v, v)  item = Identity(w)")) == "float[?, K]");
  CHECK(y(counted_loop("z = Constant<value_ints = [0]>()  next = Unsqueeze(v, z)  item = Identity(w)")) ==
        "float[...]");
  // With no trip, the body's K == 4 need not hold, and runtimes disagree on the sizes of an empty stack.
  CHECK(y(counted_loop("next = MatMul(v, w)  item = Identity(w)")) == "float[N, K]");
  CHECK(y(counted_loop("next = Relu(v)  item = Identity(x)", "last, y")) == "float[T, ?, ?]");
  const dg::ProgramOptions runs{.dimensions = {{.name = "T", .min = 1}}};
  CHECK(exact_type(make(counted_loop("next = Relu(v)  item = Identity(x)"), runs), "stack") == "float[T, N, K]");
  // A size that settles after one trip.
  CHECK(exact_type(make(counted_loop("next = Relu(more)  item = Identity(w)"), runs), "y") == "float[M, K]");
  // A body that can't run is never entered.
  CHECK(y(counted_loop("next = Det(clock)  item = Identity(w)")) == "float[N, K]");
  const auto entered = [&] { make(counted_loop("next = Det(clock)  item = Identity(w)"), runs); };
  CHECK(contains(message_of<dg::ModelError>(entered), "Loop -> 'y': in its body, Det"));
}

TEST_CASE("a size that changes from trip to trip is neither assumed nor named") {
  const auto program = make(counted_loop("next = Concat<axis = 0>(v, more)  item = Identity(w)"));
  CHECK(exact_type(program, "v") == "float[?, K]");
  const std::string text = dg::to_text(program);
  CHECK(contains(text, "float[?, K] v"));
  CHECK(contains(text, "float[?, K] next"));
}

TEST_CASE("a change that takes several trips to show") {
  const auto program = make(R"(g (int64 trips, float[N] x, float[M] other) => (y) {
    y, p, q = Loop(trips, "", x, x, x)<body = b (int64 i, bool c, u, v, w) => (on, u2, v2, w2) {
      on = Identity(c)  u2 = Identity(v)  v2 = Identity(w)  w2 = Identity(other) }> })");
  CHECK(exact_type(program, "u") == "float[?]");
  CHECK(exact_type(program, "y") == "float[?]");
}

TEST_CASE("a carried shape keeps its elements only if no trip changes them") {
  const auto y = [](const char* step) {
    return exact_type(make(dg::detail::concat(R"(g (int64 trips, float[N] x) => (y) { s = Shape(x)
      last = Loop(trips, "", s)<body = b (int64 i, bool c, v) => (on, next) { on = Identity(c)  next = )",
                                              step, " }>  y = ConstantOfShape(last) }")),
                      "y");
  };
  CHECK(y("Identity(v)") == "float[N]");
  CHECK(y("Add(v, v)") == "float[?]");
}

TEST_CASE("Scan") {
  const TypeCase cases[] = {
      {"axes of inputs and outputs",
       R"(g (float[B] s, float[B, T] x) => (y) {
          last, y = Scan(s, x)<num_scan_inputs = 1, scan_input_axes = [-1], scan_output_axes = [1],
            body = b (sum, item) => (next, out) { next = Add(sum, item)  out = Concat<axis = 0>(next, next) }> })",
       "float[2 * B, T]"},
      {"the scanned inputs have one length",
       R"(g (float[T, 2] a, float[5, 3] c) => (y) { y = Relu(a)
          z = Scan(a, c)<num_scan_inputs = 2, body = b (p, q) => (out) { out = Concat<axis = 0>(p, q) }> })",
       "float[5, 2]"},
      {"opset 8 has a batch axis",
       R"(g (float[B, K] s, float[B, T, K] x) => (y) {
          last, y = Scan("", s, x)<num_scan_inputs = 1,
            body = b (sum, item) => (next, out) { next = Add(sum, item)  out = Relu(next) }> })",
       "float[B, T, K]", 8},
  };
  check_types(cases);
}

TEST_CASE("sequences") {
  const TypeCase cases[] = {
      {"listed items",
       R"(g (float[N, 2] a, float[M, 2] b, float[5] c) => (y) <int64 zero = {0}, int64 last = {-1}> {
          s = SequenceConstruct(a, b)  t = SequenceInsert(s, c, last)  u = SequenceErase(t, zero)
          y = SequenceAt(u, zero) })",
       "float[5]"},
      {"an item at an unknown place",
       "g (float[N, 2] a, float[M, 2] b, int64 i) => (y) { s = SequenceConstruct(a, b)  y = SequenceAt(s, i) }",
       "float[?, 2]"},
      {"joined items",
       "g (float[N, 2] a, float[M, K] b) => (y) { s = SequenceConstruct(a, b)  y = ConcatFromSequence<axis = 0>(s) }",
       "float[M + N, 2]"},
      {"stacked rows",
       R"(g (float[N, K] x) => (y) {
          s = SplitToSequence<keepdims = 0>(x)  y = ConcatFromSequence<axis = -1, new_axis = 1>(s) })",
       "float[K, N]"},
      {"the last chunk is shorter",
       R"(g (float[N, 7] x) => (y) <int64 three = {3}, int64 last = {-1}> {
          s = SplitToSequence<axis = 1>(x, three)  y = SequenceAt(s, last) })",
       "float[N, 1]"},
      {"a chunk of a dynamic axis",
       R"(g (float[N] x) => (y) <int64 three = {3}, int64 first = {0}> {
          s = SplitToSequence(x, three)  y = SequenceAt(s, first) })",
       "float[min(N, 3)]"},
      {"the name in an input sequence is no size",
       "g (seq(float[N, 3]) s, float[N] x) => (y) <int64 first = {0}> { y = SequenceAt(s, first) }", "float[?, 3]"},
      {"a map keeps what does not depend on the item",
       R"(g (seq(float[N, 3]) s, float[3, M] w) => (y) {
          y = SequenceMap(s, w)<body = b (item, m) => (out) { out = MatMul(item, m) }> })",
       "seq(float[?, M])"},
      {"a loop that appends",
       R"(g (float[T] clock, float[N, 2] x) => (y) { trips = Size(clock)  none = SequenceEmpty()
          s = Loop(trips, "", none)<body = b (int64 i, bool c, v) => (on, next) {
            on = Identity(c)  next = SequenceInsert(v, x) }>
          y = ConcatFromSequence<axis = 0, new_axis = 1>(s) })",
       "float[T, N, 2]"},
      {"an optional", "g (float[N] x) => (y) { o = Optional(x)  y = OptionalGetElement(o) }", "float[N]"},
      {"an empty optional decides a branch",
       R"(g (float[N] x) => (y) { c = OptionalHasElement()
          y = If(c)<then_branch = t () => (a) { a = Concat<axis = 0>(x, x) }, else_branch = e () => (b) { b = Relu(x) }> })",
       "float[N]"},
  };
  check_types(cases);
}

TEST_CASE("two items of one sequence need not be alike") {
  const auto program = make(R"(g (seq(float[N]) s) => (a) <int64 zero = {0}, int64 one = {1}> {
    a = SequenceAt(s, zero)  b = SequenceAt(s, one) })");
  CHECK_FALSE(program.proven(program.value("a").shape() == program.value("b").shape()));
}

TEST_CASE("operators of other domains") {
  const TypeCase cases[] = {
      {"a cache that grows",
       R"(g (float[B, S, 16] x, float[16, 48] w, float[48] bias, float[2, B, 2, P, 8] past) => (y) {
          out, y = com.microsoft.Attention<num_heads = 2>(x, w, bias, "", past) })",
       "float[2, B, 2, P + S, 8]"},
      {"values wider than keys",
       R"(g (float[B, S, 16] q, float[B, L, 16] k, float[B, L, 24] v) => (y) {
          y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, v) })",
       "float[B, S, 24]"},
      {"packed projections",
       R"(g (float[B, S, 64] q, float[B, 2, P, 8] past, int32[B] lengths, int32 total) => (y) {
          y, k, v = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>(q, "", "", past, past, lengths, total) })",
       "float[B, S, 32]"},
      {"a transposed batch",
       "g (float[M, B, K] a, float[B, N, K] b) => (y) { y = com.microsoft.FusedMatMul<transBatchA = 1, transB = 1>(a, "
       "b) }",
       "float[B, M, N]"},
      {"packed weights",
       R"(g (float16[B, K] a, uint8[5, 2, 8] w, float16[10] s) => (y) {
          y = com.microsoft.MatMulNBits<K = 32, N = 5, bits = 4, block_size = 16>(a, w, s) })",
       "float16[B, 5]"},
      {"a contrib operator of the default domain",
       "g (float[B, 8] x, float[8] w) => (y) { out, y = SimplifiedLayerNormalization(x, w) }", "float[B, 1]"},
      {"a classifier",
       R"(g (float[N, 2] x) => (y) { label, y = ai.onnx.ml.LinearClassifier<classlabels_ints = [0, 1],
          coefficients = [1.0, 1.0], intercepts = [0.0]>(x) })",
       "float[N, 2]"},
      {"maps", "g (float[N, 2] x) => (y) { y = ai.onnx.ml.ZipMap<classlabels_int64s = [0, 1]>(x) }",
       "seq(map(int64, float))"},
      {"labels picked from a list, whose rank runtimes dispute",
       R"(g (int64[N] i) => (y) <int64[3] labels = {4, 7, 9}, int64[1] flat = {-1}> {
          l = ai.onnx.ml.ArrayFeatureExtractor(labels, i)  y = Reshape(l, flat) })",
       "int64[N]"},
      {"a state that is one shorter than the kernel",
       "g (float[B, 4, S] x, float[4, 1, 3] w) => (y) { out, y = com.microsoft.CausalConvWithState(x, w) }",
       "float[B, 4, 2]"},
      {"an optimizer",
       R"(g (float r, int64 t, float[N] x, float[N] grad, float[1] h) => (y) {
          x2, y = ai.onnx.preview.training.Adagrad(r, t, x, grad, h) })",
       "float[N]"},
  };
  check_types(cases);
}

}  // namespace engine_cases
