// Rewrites that are right on paper, and must not happen: numbers, runtimes or other parts of the file forbid them.
#include "onnx/files.hpp"
#include "passes/rule_cases.hpp"

namespace soundness {
namespace {

using dg::detail::concat;
using files::nested;
using programs::contains;

template <class Program>
Program optimized(Program program) {
  CHECK(dg::Pipeline{dg::passes::Optimize{}}.run(program).converged);
  return program;
}

/// The operators that the default pipeline leaves of a graph that can use the constants of `rule_cases`.
std::string left_of(const char* inputs, const std::string& body, int opset = 18) {
  return programs::operators(optimized(programs::make(rule_cases::text_of({"", inputs, body.c_str(), ""}), {}, opset)));
}

/// The operators that it leaves of an encoded graph whose input is `x` and whose output is `y`.
std::string left_of_encoded(const std::string& graph, const std::string& model_fields = {}) {
  const std::string type = nested(2, nested(1, files::number(1, 1) + nested(2, nested(1, files::number(1, 3)))));
  const std::string interface = nested(11, nested(1, "x") + type) + nested(12, nested(1, "y") + type);
  const auto result = optimized(dg::from_bytes<programs::Oblivious>(files::model_of(graph + interface) + model_fields));
  auto saved = dg::from_bytes<programs::Oblivious>(dg::to_bytes(result));
  std::string left = programs::operators(saved);
  for (const dg::Value stored : saved.graph().initializers()) left += ' ' + stored.name();
  return left;
}

std::string node(const char* op, std::initializer_list<const char*> inputs, const char* output,
                 const std::string& more = {}) {
  std::string fields = nested(2, output) + nested(4, op) + more;
  for (const char* input : inputs) fields += nested(1, input);
  return nested(1, fields);
}

std::string zero_named(const char* name) {
  return nested(5, files::number(2, 1) + nested(8, name) + nested(9, std::string(4, '\0')));
}

constexpr const char* centered_root = R"(m = ReduceMean(x, lm1) d = Sub(x, m) p = Pow(d, two) s = ReduceMean(p, lm1)
  e = Add(s, tiny) r = Sqrt(e) )";

}  // namespace

TEST_CASE("by default, a spelled-out layer norm keeps its spelling") {
  const std::string start = "ReduceMean Sub Pow ReduceMean Add Sqrt ";
  for (const int opset : {18, 23}) {
    CHECK(left_of("float[n, 2] x", concat(centered_root, "y = Div(d, r)"), opset) == start + "Div");
    CHECK(left_of("float[n, 2] x", concat(centered_root, "i = Reciprocal(r) y = Mul(d, i)"), opset) ==
          start + "Reciprocal Mul");
  }
  CHECK(left_of("float[n, 2] x", concat(centered_root, "q = Div(d, r) y = Mul(q, ones)")) == start + "Div Mul");
}

TEST_CASE("the attention that ONNX Runtime fuses keeps its nodes") {
  const auto attention = [](const char* mask) {
    std::string body =
        R"(split = Constant<value = int64[4] {0, 0, 2, 2}>() bias = Constant<value = float[4] {0, 0, 0, 0}>() )";
    for (const char name : {'q', 'k', 'u'}) {
      body += concat(name, "w = Constant<value = float[1, 4] {1, 2, 3, ", static_cast<int>(name), "}>() ");
      body += concat(name, "0 = MatMul(x, ", name, "w) ", name, "1 = Add(", name, "0, bias) ");
      body += concat(name, "2 = Reshape(", name, "1, split) ");
      body += concat(name, " = Transpose<perm = [0, 2, ", name == 'k' ? "3, 1" : "1, 3", "]>(", name, "2) ");
    }
    return left_of("float[n, m, 1] x, float[n, m] mask",
                   concat(body, "a = Unsqueeze(mask, l1) b = Unsqueeze(a, l2) ", mask,
                          " s = MatMul(q, k) t = Div(s, two) e = Add(t, c) p = Softmax(e) y = MatMul(p, u)"));
  };
  const std::string head = "MatMul Add Reshape Transpose ";
  CHECK(attention("i = Sub(one, b) c = Mul(i, large)") ==
        concat(head, head, head, "Unsqueeze Unsqueeze Sub Mul MatMul Div Add Softmax MatMul"));
  const std::string other = attention("c = Mul(b, large)");
  CHECK((!contains(other, "Unsqueeze Unsqueeze") && !contains(other, "Div") && contains(other, "Split")));
}

TEST_CASE("a weight does not become subnormal, and large terms keep their order") {
  const auto halves = [](const char* factor) {  // as bits: the weights are 0.0088 and 0.0147
    return left_of("float16[n, 1] x", concat("h = Constant<value = float16[1, 2] {8321, 9095}>() a = MatMul(x, h)"
                                             "f = Constant<value = float16 {",
                                             factor, "}>() y = Mul(a, f)"));
  };
  CHECK(halves("14336") == "MatMul");    // 0.5
  CHECK(halves("168") == "MatMul Mul");  // 1e-5
  CHECK(left_of("float[n, 2] x", "a = Gemm(x, w, v) y = Sub(a, two)") == "Gemm");
  CHECK(left_of("float[n, 2] x", "a = Gemm(x, w, large) y = Sub(a, large)") == "Gemm Sub");
  CHECK(left_of("float[n, 2] x", "a = Mul(x, tiny) y = MatMul(a, w)") == "Mul MatMul");

  const std::string products =
      R"(p, q = Split<axis = 2, num_outputs = 2>(x) k = Constant<value = float[2, 2] {4, 3, 2, 1}>()
    s = MatMul(p, w) t = MatMul(q, k) )";
  const char* inputs = "float[n, m, 4] x, float[2] a, float[2] c";
  const std::string apart = products + "u = Add(s, t) e = Add(a, c) y = Add(u, e)";
  const auto result = optimized(programs::make(rule_cases::text_of({"", inputs, apart.c_str(), ""})));
  CHECK(programs::operators(result) == "Add MatMul Add");
  CHECK(result.value("y").producer().input(1).producer().inputs() == dg::Values{result.value("a"), result.value("c")});
  CHECK(contains(left_of(inputs, products + "u = Add(s, a) e = Add(u, c) y = Add(e, t)"), "MatMul MatMul"));
}

TEST_CASE("what runtimes compute in their own way is left to them") {
  const auto pooled =
      optimized(programs::make("g (float[n, 1, 4] x) => (y) { y, at = MaxPool<kernel_shape = [2]>(x) }"));
  CHECK(pooled.value("y").producer().output_count() == 2);
  CHECK(left_of("float[n] x", "c = Constant<value = float[2] {nan, 1}>() y = ReduceMax(c)") == "ReduceMax");
  CHECK(left_of("float[n] x", "y = ReduceMax(v)").empty());
  CHECK(left_of("float[n] x", "y = Cast<to = 6>(large)") == "Cast");
}

TEST_CASE("ONNX Runtime is left its own quantization of float16, and gets no empty constant to add") {
  const auto quantized = [](const char* type, const char* number) {
    return left_of("uint8 x",
                   concat("h = Constant<value = ", type, " {", number, "}>() q = QuantizeLinear(h, h) y = Max(x, q)"),
                   21);
  };
  CHECK(quantized("float", "1") == "Max");
  CHECK(quantized("float16", "15360") == "QuantizeLinear Max");
  CHECK(left_of("float[n] x", "e = ConstantOfShape(l0) y = Add(x, e)") == "ConstantOfShape Max");
}

TEST_CASE("before opset 9, sizes are not ordered as integers") {
  const auto result = optimized(programs::make(R"(g (float[a, 1] x) => (y) <int64[1] first = {0}, int64[1] second = {1},
      int64[1] rest = {-1}> { s = Shape(x)  p = Gather(s, first)  q = Gather(s, second)  n = Mul(p, q)
      t = Concat<axis = 0>(rest, n)  r = Reshape(x, t)  u = Shape(r)  y = Slice<starts = [0], ends = [1]>(u) })",
                                               {}, 7));
  const auto is_of_integers = [](dg::Node each) {
    return (each.op() == dg::op::Less || each.op() == dg::op::Greater) &&
           each.input(0).element_type() == dg::ElementType::Int64;
  };
  CHECK(std::ranges::none_of(result.graph().nodes(), is_of_integers));
}

TEST_CASE("a decomposed Clip keeps the bound that is left out") {
  auto program = programs::make("g (float[n] x) => (y) <float low = {0}> { y = Clip(x, low) }");
  dg::Pipeline{dg::passes::Decompose{dg::passes::Decomposition::All}}.run(program);
  CHECK(programs::operators(program) == "Max Min");
  const dg::Data outputs =
      dg::run(program, {{"x", dg::Tensor::of<float>({1}, {std::numeric_limits<float>::infinity()})}});
  CHECK(outputs[0].tensor().data<float>()[0] == std::numeric_limits<float>::max());
}

TEST_CASE("types of 8 bits or fewer meet no new operator") {
  const char* views = "a = Reshape(x, lm1) t = Constant<value = int64[3] {1, 2, 2}>() y = Reshape(a, t)";
  CHECK(left_of("float[2, 2] x", views, 21) == "Unsqueeze");
  CHECK(left_of("float8e4m3fn[2, 2] x", views, 21) == "Reshape");
  CHECK(left_of("int4[1, 2, 3] x", "y = Transpose<perm = [1, 0, 2]>(x)", 21) == "Transpose");
  const char* turned = "a = Transpose(x) b = Cast<to = 1>(u) c = Add(a, b) y = Transpose(c)";
  CHECK(left_of("float[2, 3] x, int8[3, 2] u", turned, 19) == "Transpose Cast Add");
  CHECK(left_of("float[2, 3] x, float8e5m2[3, 2] u", turned, 19) == "Cast Transpose Add");
}

TEST_CASE("a size is read by a plain Shape") {
  const auto result = optimized(programs::make(R"(g (float[n, m, 4] x) => (y) <int64 i0 = {0}, int64 i1 = {1}> {
    a = Relu(x)  s = Shape(a)  size = Gather(s, i1)  y = Range(i0, size, i1) })"));
  CHECK(programs::operators(result) == "Shape Gather Range");
  for (const dg::Node each : result.graph().nodes()) CHECK(each.attributes().empty());
}

TEST_CASE("sizes that wrap are not folded") {
  const auto hashed = [](const char* factor) {
    return left_of("float[n] x", concat("k = Constant<value = int64 {", factor, R"(}>() s = Shape(x)
      a = Mul(s, k) b = Mul(a, k) y = Mod(b, l3))"));
  };
  CHECK(hashed("300").empty());
  CHECK(contains(hashed("1103515245"), "Mod"));
  CHECK(
      contains(left_of("float[n] x", "s = Shape(x) a = Mul(s, s) b = Mul(a, s) c = Mul(b, l3) y = Mod(c, l3)"), "Mod"));
  CHECK(contains(left_of("float[n] x, int64[1] e", "z = Slice(x, l0, e) a = Add(e, l1) y = Greater(a, e)"), "Greater"));
}

TEST_CASE("the parts of an unbind lose their axis") {
  CHECK(left_of("float[n, 2] x", "s = SplitToSequence<axis = 1, keepdims = 0>(x, i1) y = SequenceAt(s, i0)") ==
        "Gather");
  const auto program = programs::make(R"(g (float[n, m] x) => (y) <int64 one = {1}> {
    s = SplitToSequence<axis = 1, keepdims = 0>(x, one)  y = SequenceAt(s, one) })");
  CHECK(to_string(program.value("y").type()) == "float[n]");
  CHECK(dg::run(program, rule_cases::inputs_at(program, 3, 2, false))[0].tensor().sizes() == dg::Ints{3});
}

TEST_CASE("a body that can't run is told no more than it was") {
  const auto loop = [](const char* weight) {
    return left_of("float[n, 3] x, int64 k", concat(R"(s = Shape(x) c = Slice(s, l1, l2) t = Concat<axis = 0>(c, c)
      y = Loop<body = b (int64 i, bool go, float[?, ?] a) => (bool on, float[?, ?] r) {
        on = Identity(go)  u = ConstantOfShape(t)  r = MatMul(u, )",
                                                    weight, ") }>(k, , x)"));
  };
  CHECK(loop("w") == "Shape Slice Concat Loop");
  CHECK(loop("u") == "Loop");
}

TEST_CASE("the subgraph of an unknown operator survives, with its names and what it reads") {
  const auto result = optimized(programs::make(R"(g (float[n] x) => (float[n] y) <float one = {1}, float table = {1}> {
    same = Mul(x, one)
    y = local.Search<decoder = d (float[b] x) => (float[b] out) <float table, float[b] inner, float spare = {2}> {
      inner = Identity(x)
      out = Sum(inner, table, same)
    }>(x)
  })"));
  for (const std::string& text : {dg::to_text(result), dg::to_text(dg::parse<programs::Oblivious>(dg::to_text(result))),
                                  dg::to_text(dg::from_bytes<programs::Oblivious>(dg::to_bytes(result)))}) {
    const std::string subgraph = text.substr(text.find("decoder"));
    for (const char* part :
         {"(float[b] x)", "float table", "float[b] inner", "spare", "Identity(x)", "Sum(inner, table, same)"})
      files::check_contains(subgraph, part);
  }
}

TEST_CASE("an unknown operator keeps its names in a decided branch too, and a compiled graph those around it") {
  const auto saved = [](const char* model) { return dg::to_text(optimized(programs::make(model))); };
  files::check_contains(saved(R"(g (float[n] x) => (y) <bool yes = {1}> { y = If(yes) <
      then_branch = a () => (u) { u = local.Search<decoder = d (float[b] x) => (float[b] out) { out = Neg(x) }>(x) },
      else_branch = b () => (v) { v = Neg(x) }> })"),
                        "d (float[b] x)");
  const auto compiled = optimized(dg::parse<programs::Oblivious>(R"(<opset_import: ["": 18, "com.microsoft": 1]>
    g (float[n] x) => (y) { a = Identity(x)  b = com.microsoft.EPContext(a)  y = Identity(b) })"));
  files::check_contains(dg::to_text(compiled), "b = com.microsoft.EPContext(a)");
}

TEST_CASE("fields that name tensors stay true") {
  const std::string sum =
      zero_named("b") + zero_named("rate") + node("Add", {"x", "b"}, "a") + node("Relu", {"a"}, "y");
  CHECK(left_of_encoded(sum) == "Relu");
  const std::string update =
      nested(2, node("Sub", {"b", "rate"}, "next")) + nested(4, nested(1, "b") + nested(2, "next"));
  CHECK(left_of_encoded(sum, nested(20, update)) == "Add Relu b rate");
  CHECK(left_of_encoded(sum + nested(14, nested(1, "a") + nested(2, nested(1, "SCALE_TENSOR") + nested(2, "rate")))) ==
        "Add Relu b rate");

  const auto stage = [](int number) { return nested(10, nested(1, "devices") + files::number(3, number)); };
  const auto twins = [](const std::string& first, const std::string& second) {
    return left_of_encoded(node("Identity", {"x"}, "i") + node("Relu", {"i"}, "a", first) +
                           node("Relu", {"i"}, "b", second) + node("Add", {"a", "b"}, "y"));
  };
  CHECK(twins("", "") == "Relu Add");
  CHECK(twins(stage(0), stage(1)) == "Identity Relu Relu Add");
}

TEST_CASE("a variant on whose values ONNX Runtime and the spec part is not folded") {
  struct Variant {
    const char* node;  ///< with a `#` for the attributes
    const char* agreed;
    const char* disputed;
  };
  for (const Variant& each : {
           Variant{"t, i = TopK<#>(w, l2)", "sorted = 1", "sorted = 0"},
           {"t = ConvTranspose<output_padding = [1], #>(matrices, kernel)", "strides = [2]", "strides = [1]"},
           {R"(t = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [1], #>(kernel))", "strides = [2]", "strides = [3]"},
           {"t = DFT<inverse = 1, #>(kernel)", "onesided = 0", "onesided = 1"},
           {"t = Attention<q_num_heads = 1, kv_num_heads = 1, #>(kernel, kernel, kernel)", "scale = 2.0",
            "softcap = 2.0"},
       }) {
    const auto left_with = [&](const char* attributes) {
      std::string node = each.node;
      return left_of("float x", node.replace(node.find('#'), 1, attributes) + " y = Max(x, t)", 23);
    };
    INFO(std::string(each.node));
    CHECK(left_with(each.agreed) == "Max");
    CHECK(left_with(each.disputed) != "Max");
  }
}

TEST_CASE("sizes stay computed where ONNX's inference has a wrong one, which a constant would contradict") {
  const auto left_after = [](const char* shrinking) {
    return programs::operators(optimized(programs::make(
        concat("g (float[n, 1, 10] x) => (y) <float[3] scales = {1, 1, 0.7}, float[3] halves = {1, 1, 0.5}> { p = ",
               shrinking, " s = Shape<start = 2>(p) z = RandomUniformLike(x) r = ReduceMax<axes = [2]>(z)",
               " e = Expand(r, s) y = Add(p, e) }"),
        {}, 17)));
  };
  CHECK(contains(left_after("MaxPool<ceil_mode = 1, kernel_shape = [1], strides = [5]>(x)"), "Shape"));
  CHECK(contains(left_after("Resize(x, , scales)"), "Shape"));
  CHECK(!contains(left_after("MaxPool<ceil_mode = 1, kernel_shape = [5], strides = [5]>(x)"), "Shape"));
  CHECK(!contains(left_after("Resize(x, , halves)"), "Shape"));
}

TEST_CASE("no number is written that ONNX's inference would spread or contradict") {
  const auto written = [](const char* model, int opset) {
    return dg::to_text(optimized(programs::make(model, {}, opset)));
  };
  constexpr const char* branches = R"(g (float[n] x) => (y) <int64[1] three = {3}> { n = Shape(x)  c = Equal(n, three)
      y = If(c) <then_branch = a () => (u) { u = ConstantOfShape(n) }, else_branch = b () => (v) { v = Tile(x, three) }> })";
  CHECK(contains(written(branches, 11), "float[3] u"));
  CHECK(!contains(written(branches, 10), "float[3] u"));
  CHECK(contains(written(branches, 10), "ConstantOfShape(n)"));
  CHECK(contains(written(R"(g (float[1, 1, 6] x) => (y) {
      y = MaxPool<auto_pad = "SAME_UPPER", ceil_mode = 1, kernel_shape = [1], strides = [3]>(x) })",
                         16),
                 R"("2"] y)"));
}

TEST_CASE("a small external tensor that gives sizes is saved in the model") {
  const files::Folder folder;
  folder.put("w.bin", std::string(8, '\xFF'));
  const auto program = optimized(dg::load<programs::Oblivious>(folder.put("in.onnxtxt", R"(
    g (float[n, 3] x) => (y) <int64[1] w = ["location": "w.bin"]> { s = Identity(w)  y = Reshape(x, s) })")));
  CHECK(programs::operators(program) == "Reshape");
  dg::save(program, folder / "out.onnx");
  CHECK(folder.listing() == "in.onnxtxt out.onnx w.bin");
}

}  // namespace soundness
