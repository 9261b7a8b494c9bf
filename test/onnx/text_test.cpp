// The text syntax, and the structural checks that every model goes through.
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/support/limits.hpp"
#include "onnx/files.hpp"

using namespace files;
using dg::detail::encode_model;
using dg::detail::print_model;

namespace {

constexpr std::string_view printed =
    R"(<ir_version: 10, opset_import: ["": 21, "my.lib": 1], producer_name: "a \"b\" \\", metadata_props: ["k": "v"]>
"the graph" (float[batch, "past + seq", ?] x, bool c, seq(float[]) s, map(int64, optional(string)) "float", int64[2] n) => (float[] y) <
  int64[2] n = {-1, 9223372036854775807},
  float16[2] h = {15360, 49152},
  int4[3] packed = {241, 7},
  float[4] odd = {-inf, nan, 1e-05, -0.0},
  string[1] words = {"größe"},
  float[batch] "a/b"
> {
  ["/a/Clip"] "a/b" = Clip(x, "", odd)
  k = Constant <value = uint64 {18446744073709551615}> ()
  u, "" = my.lib.Other <none: ints = [], scales = [1.0, 0.5], names = ["a"], t = seq(int8[2])> ()
  y = If <then_branch = yes () => (r) {
    r = my.lib.Scale:fast <alpha = 2.0> ("a/b")
  }, else_branch = no () => (r) {
    r = Relu(x)
  }> (c)
}

<domain: "my.lib", opset_import: ["": 21], overload: "fast", doc_string: "Scales.">
Scale <alpha, mode = "edge"> (a) => (b) <
  float[] a
> {
  b = Elu <alpha: float = @alpha> (a)
}
)";

std::string with_nodes(std::string_view nodes, int opset = 21) {
  return concat("<ir_version: 10, opset_import: [\"\": ", opset, ", \"f\": 1]> g (float[n] x, bool c) => (y) {", nodes,
                '}');
}

std::string order_of(const Model& model) {
  std::vector<std::string> names;
  for (const auto* node = model.main->first; node != nullptr; node = node->next)
    names.push_back(node->outputs[0]->name);
  return dg::detail::join(names, " ");
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string out;
  for (std::size_t i = 0; i < count; ++i) out += text;
  return out;
}

}  // namespace

TEST_CASE("text survives parsing, encoding, decoding and printing") {
  const Model model = decode(encode_model(parse(printed)));
  CHECK(print_model(model) == printed);
  CHECK(weight(model, 1).to_doubles() == std::vector<double>{1, -2});
  CHECK(weight(model, 2).to_integers() == dg::Ints{1, -1, 7});
  CHECK(model.main->initializers[0]->is_input);
  check_contains(print_model(model, {}, 3), "float[4] odd = {...}");
}

TEST_CASE("a BOM, CRLF and comments change nothing") {
  const std::string plain = "<doc_string: \"a\nb\">\n# note\ng (float x) => (y) {\n y = Relu(x) # more\n}\n";
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : plain) windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  CHECK(encode_model(parse(windows)) == encode_model(parse(plain)));
}

TEST_CASE("other spellings mean the same") {
  const std::pair<const char*, const char*> pairs[] = {
      {"y = Elu(x) <alpha: float = 2>", "y = Elu <alpha = 2.0> (x)"},
      {"y = Clip(x, , x)", "y = Clip(x, \"\", x)"},
      {"y =\xC2\xA0Relu(x)", "y = Relu(x)"},
      {"y = ai.onnx.Relu(x,)", "y = Relu(x)"},
      {"y = Constant <value = float[2] {1e-50, -0.001e-400}> ()", "y = Constant <value = float[2] {0, -0.0}> ()"},
      {"y = Constant <value = float[1] = {1}> ()", "y = Constant <value = float[1] {1e0}> ()"},
  };
  for (const auto& [odd, usual] : pairs)
    CHECK(encode_model(parse(with_nodes(odd))) == encode_model(parse(with_nodes(usual))));
  CHECK(parse("<opset_import: [\"ai.onnx\": 13]> g (x) => (y) { y = Relu(x) }").main->first->opset == 13);
}

TEST_CASE("opaque is a type before a parenthesis, and else a name") {
  const std::string text = dg::detail::print_model(parse("g (opaque(my.lib, Handle) x, opaque) => (x, opaque) {}"));
  check_contains(text, "(opaque(my.lib, Handle) x, opaque)");
}

TEST_CASE("syntax errors give line and column") {
  const std::pair<const char*, const char*> cases[] = {
      {"g (x) => (y) {\n  y = Relu(x\n}", "line 3, column 1: expected ')' but found '}'"},
      {"g (x) => (y) {", "found the end of the text"},
      {"g (float[2 x) => (x) {}", "expected ',' or ']'"},
      {"g (\"x) => (x) {}", "no closing quote"},
      {"g (float größe) => (größe) {}", "put such a name in double quotes"},
      {"<irversion: 3>", "no property 'irversion'"},
      {"g () => (w) <float16 w = {1.5}> {}", "bit pattern"},
      {"g () => (w) <float[n] w = {1}> {}", "sizes are numbers"},
      {"g () => (w) <float w = {1e50}> {}", "out of range"},
      {"g (opaque(a, b, c) x) => (x) {}", "a domain and a name at most"},
      {"g () => (w) <int64 w = {99999999999999999999}> {}", "out of range"},
      {"g (x) => (y) { y = Transpose <perm = []> (x) }", "perm: ints = []"},
      {"g (x) => (y) { y = Transpose <perm = [1, 2.0]> (x) }", "mixes the types ints and floats"},
  };
  for (const auto& row : cases) check_refused<dg::FileError>([&] { parse(row.first); }, row.second);
}

TEST_CASE("a broken structure is refused, naming the place") {
  const std::pair<const char*, const char*> cases[] = {
      {"y = Relu(z)", "Relu -> 'y': its input 'z' is not defined"},
      {"z = Relu(x)", "the output 'y' is not defined"},
      {"y = Relu(x) [again] y = Abs(x)", "Abs 'again': the name 'y' is defined twice"},
      {"x = Relu(x)", "the name 'x' is defined twice"},
      {"y = Relu(y)", "Relu -> 'y': it is part of a cycle"},
      {"a = Relu(y) y = Relu(a)", "cycle"},
      {"y = If <then_branch = t () => (a) { a = Relu(y) }, else_branch = e () => (x) {}> (c)", "cycle"},
      {"y = If <then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Relu(a) }> (c)",
       "If -> 'y': attribute 'else_branch': Relu -> 'b': its input 'a' is not defined"},
      {"y = Add(x)", "it has 1 input, but at opset 21 the operator has 2"},
      {"y = Concat <axis = 0> ()", "at least 1"},
      {"y, z = Relu(x)", "it has 2 outputs"},
      {"y = Add(x, \"\")", "input 1 is required"},
      {"y = Concat(x)", "attribute 'axis' is required"},
      {"y = Softmax <axis = 1.0> (x)", "attribute 'axis' must be of type int, not float"},
      {"y = Softmax <axis = 0, axis = 0> (x)", "attribute 'axis' is given twice"},
      {"y = Softmax <axis: int = @a> (x)", "in no function"},
      {"y = Constant <value = float[3] {1, 2}> ()",
       "attribute 'value': tensor: a float[3] takes 3 values, but there are 2"},
      {"y = Constant <value = float[-1] {}> ()", "negative size"},
  };
  for (const auto& row : cases) check_refused<dg::ModelError>([&] { parse(with_nodes(row.first)); }, row.second);
  check_refused<dg::ModelError>([] { parse("<opset_import: []> g (x) => (y) { y = Relu(x) }"); }, "imports no opset");
}

TEST_CASE("arity and attributes are those of the opset in force") {
  CHECK(parse(with_nodes("y = Squeeze(x, x)", 13)).main->first->op == dg::op::Squeeze);
  check_refused<dg::ModelError>([] { parse(with_nodes("y = Squeeze(x, x)", 12)); }, "at opset 12");
  std::vector<dg::Finding> findings;
  dg::detail::parse_model(with_nodes("y = Squeeze <axes = [0]> (x)", 12), findings);
  CHECK(findings.empty());
  dg::detail::parse_model(with_nodes("y = Squeeze <axes = [0]> (x)", 13), findings);
  CHECK(findings.at(0).rule == "unknown-attribute");
  CHECK(dg::detail::parse_model(with_nodes("y = Relu(x, x)", dg::newest_opset + 1), findings).main->first->op ==
        dg::op::Other);
  CHECK(findings.at(1).rule == "newer-opset");
  CHECK(parse(with_nodes("y = f.Relu(x, x)")).main->first->op == dg::op::Other);
}

TEST_CASE("unsorted nodes are sorted, with a warning") {
  const std::pair<const char*, const char*> cases[] = {
      {"y = Add(a, b) k = Abs(x) b = Relu(a) a = Relu(x)", "a b y k"},
      {"y = If <then_branch = t () => (r) { r = Relu(a) }, else_branch = e () => (b) {}> (c) a = Abs(x) b = Neg(x)",
       "a b y"},
  };
  for (const auto& [nodes, order] : cases) {
    std::vector<dg::Finding> findings;
    CHECK(order_of(dg::detail::parse_model(with_nodes(nodes), findings)) == order);
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].rule == "unsorted-nodes");
  }
  std::string backwards = "y = Relu(v0)";
  for (int i = 0; i < 20000; ++i) backwards += concat(" v", i, " = Relu(v", i + 1, ')');
  CHECK(parse(with_nodes(backwards + " v20000 = Relu(x)")).main->last->outputs[0]->name == "y");
}

TEST_CASE("a subgraph may use a name that the outer graph defines later") {
  std::vector<dg::Finding> findings;
  const Model model = dg::detail::parse_model(with_nodes("a = If <then_branch = t () => (y) { y = Relu(x) }, "
                                                         "else_branch = e () => (y) { y = Abs(x) }> (c) y = Neg(a)"),
                                              findings);
  CHECK(findings.empty());
  CHECK(order_of(model) == "a y");
}

TEST_CASE("functions are resolved, and may not be recursive") {
  const std::string head = "<domain: \"f\", opset_import: [\"\": 13, \"f\": 1]>";
  const std::string caller = with_nodes("y = f.A(x)") + head + "A (a) => (b) { b = f.B(a) }" + head;
  const Model model = parse(caller + "B (a) => (b) { b = Relu(a) }");
  CHECK(model.main->first->function == model.functions[0].get());
  CHECK(model.functions[1]->body->first->opset == 13);
  const std::pair<const char*, const char*> cases[] = {
      {"B (a) => (b) { b = f.A(a) }", "function 'A' is recursive"},
      {"B (a) => (b) { b = If <then_branch = t () => (r) { r = f.B(a) }, else_branch = e () => (a) {}> (a) }",
       "function 'B' is recursive"},
      {"B <g = d () => (r) { r = f.B() }> (a) => (a) {}", "function 'B' is recursive"},
      {"A (a) => (a) {}", "function 'A' is defined twice"},
      {"B (a) => (b) { b = Relu(x) }", "function 'B': Relu -> 'b': its input 'x' is not defined"},
      {"B () => (b) { b = Constant <value_int = 1> () }", "it has 1 input, but the function has 0"},
  };
  for (const auto& row : cases) check_refused<dg::ModelError>([&] { parse(caller + row.first); }, row.second);
}

TEST_CASE("limits on nesting, rank and sizes") {
  constexpr std::size_t deep = 10000;
  std::string calls = with_nodes("y = f.F0(x)");
  for (int i = 0; i < 200; ++i) calls += concat("<domain: \"f\"> F", i, " (a) => (b) { b = f.F", i + 1, "(a) }");
  std::string doubling = with_nodes("y = f.F0(x)");
  for (int i = 0; i < 50; ++i)
    doubling += concat("<domain: \"f\"> F", i, " (a) => (b) { t = f.F", i + 1, "(a) b = f.F", i + 1, "(t) }");
  const std::pair<std::string, const char*> cases[] = {
      {doubling, "calls expand to more than 1000000 nodes"},
      {concat("g (", repeated("seq(", deep), "float", repeated(")", deep), " x) => (x) {}"), "nested"},
      {repeated("g () => () { = f.Op <a = ", deep), "nested"},
      {calls, "nested"},
      {concat("g (float[1", repeated(", 1", dg::limits::rank), "] x) => (x) {}"),
       "value 'x': its shape has more than 64 axes"},
      {"g () => (w) <float[4294967296, 4294967296] w = {}> {}", "tensor 'w': the sizes"},
      {"g () => (w) <float[0, 4294967296, 4294967296] w = {}> {}", "overflow"},
  };
  for (const auto& row : cases) check_refused<dg::LimitError>([&] { parse(row.first); }, row.second);
  check_refused<dg::ModelError>([] { parse("g () => (w) <string[1000000000000] w = {}> {}"); }, "but there are 0");
}

TEST_CASE("an IR version from before opsets loses none that the file imports") {
  for (const int opset : {1, 13}) {
    const std::string text =
        concat("<ir_version: 2, opset_import: [\"\": ", opset, "]> g (float x) => (y) { y = Abs(x) }");
    CHECK(decode(dg::detail::encode_model(parse(text))).opset() == opset);
  }
}

TEST_CASE("before IR 4, initializers are listed as inputs but are constants") {
  const Model model = parse(
      "<ir_version: 3, opset_import: [\"\": 9]> g (float x, float w = {1}) => (y) <float v = {2}> { y = Sum(x, w, v) "
      "}");
  CHECK(model.main->inputs.size() == 1);
  check_contains(print_model(model), "g (float x, float w, float v)");
  CHECK(print_model(decode(encode_model(model))) == print_model(model));
}

TEST_CASE("the writer makes names unique, and keeps those of inputs and outputs") {
  Model model =
      parse(with_nodes("[n] a = Abs(x) [n] b = Neg(a) d = Exp(b) y = If <then_branch = t () => (r) { r = Add(x, d) }, "
                       "else_branch = e () => (r) { r = Relu(x) }> (c)"));
  auto* node = model.main->first;
  node->outputs[0]->name = "y";
  node->next->outputs[0]->name = "";
  dg::detail::Subgraphs::of(*model.main->last->attributes[0].payload)[0]->first->outputs[0]->name = "x";
  const std::string text = print_model(decode(encode_model(model)));
  check_contains(text, "[n] y_1 = Abs(x)\n  [n_1] value_2 = Neg(y_1)");
  check_contains(text, "x_3 = Add(x, d)");
  check_contains(text, "y = If");
}

TEST_CASE("the annotator types values, but constants and dropped initializers are left out") {
  const Model model = parse(
      "g (float[n] x) => (y) <float w = {1}, float gone = {2}> { k = Constant <value_int = 1> () a = Add(x, w) y = "
      "Abs(a) }");
  model.main->initializers[1]->graph = nullptr;
  const auto annotate = [&](const dg::detail::ValueData&) { return model.main->inputs[0]->declared; };
  check_contains(print_model(decode(encode_model(model, annotate))),
                 "=> (float[n] y) <\n  float w = {1.0},\n  float[n] a\n> {");
}
