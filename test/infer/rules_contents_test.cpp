// What the rules know of tensors' contents, the sizes that contents decide, and the table in docs/operators.md.
#include <doctest/doctest.h>

#include <fstream>
#include <map>
#include <set>

#include "dimguard/infer/impl/builtin_rules.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "infer/rule_cases.hpp"

namespace dimguard::test {
namespace {

// clang-format off
#define SIZES "float[N, M] x", "s = Shape(x) "
#define FLOATS SIZES "f = Cast<to = 1>(s) "
#define TESTS SIZES "p = Greater(s, #1) q = Less(s, #4) "
#define TABLE SIZES "r = Concat<axis = 0>(s, #{2, 3}) t = Reshape(r, #{2, 2}) "

const RuleCase integer_cases[] = {
  {"", "y = Constant<value_ints = [1, -2]>()", "int64[2] = {1, -2}"},
  {"", "y = ConstantOfShape<value = int32[1] {7}>(#{2})", "int32[2] = {7, 7}"},
  {"float[N, M, 3] x", "y = Shape<start = -2, end = 9>(x)", "int64[2] = {M, 3}"},
  {"float[N, M] x", "y = Size(x)", "int64[] = {N * M}"},
  {SIZES "y = Identity(s)", "int64[2] = {N, M}"},
  {SIZES "y = Add(s, #{1, 2})", "int64[2] = {N + 1, M + 2}"},
  {SIZES "y = Sub(#3, s)", "int64[2] = {3 - N, 3 - M}"},
  {SIZES "y = Mul(s, s)", "int64[2] = {N * N, M * M}"},
  {SIZES "y = Mul(s, #6364136223846793005)", "int64[2] = ?"},
  {"", "y = Add(#9223372036854775807, #1)", "int64[] = ?"},
  {SIZES "d = Sub(s, #5) y = Div(d, #{2, -2})", "int64[2] = {select(N < 5, -((5 - N) // 2), (N - 5) // 2), select(M < 5, (5 - M) // 2, -((M - 5) // 2))}"},
  {SIZES "y = Div(#{6, 0}, s)", "int64[2] = {6 // N, 0}", "N >= 1 and M >= 1"},
  {SIZES "y = Mod(s, #{3, -3})", "int64[2] = {N % 3, M % -3}"},
  {SIZES "n = Neg(s) y = Mod<fmod = 1>(n, #{3, -3})", "int64[2] = {-(N % 3), -(M % 3)}"},
  {SIZES "y = Pow(s, #2)", "int64[2] = {N * N, M * M}"},
  {SIZES "y = Neg(s)", "int64[2] = {-N, -M}"},
  {SIZES "d = Sub(s, #2) y = Abs(d)", "int64[2] = {max(N - 2, 2 - N), max(M - 2, 2 - M)}"},
  {SIZES "d = Sub(s, #2) y = Relu(d)", "int64[2] = {max(N - 2, 0), max(M - 2, 0)}"},
  {SIZES "y = Sign(s)", "int64[2] = {min(N, 1), min(M, 1)}"},
  {SIZES "y = Clip(s, \"\", #3)", "int64[2] = {min(N, 3), min(M, 3)}"},
  {SIZES "y = Min(s, #4, #{9, 2})", "int64[2] = {min(N, 4), min(M, 2)}"},
  {SIZES "y = Max(s, #4)", "int64[2] = {max(N, 4), max(M, 4)}"},
  {SIZES "y = Equal(s, #{-1, 1})", "bool[2] = {0, select(M == 1, 1, 0)}"},
  {SIZES "y = Less(s, #{0, 1})", "bool[2] = {0, 1 - min(M, 1)}"},
  {SIZES "y = LessOrEqual(s, #{-1, 0})", "bool[2] = {0, 1 - min(M, 1)}"},
  {SIZES "y = Greater(s, #{-1, 0})", "bool[2] = {1, min(M, 1)}"},
  {SIZES "y = GreaterOrEqual(s, #{0, 1})", "bool[2] = {1, min(M, 1)}"},
  {TESTS "y = Not(p)", "bool[2] = {select(N > 1, 0, 1), select(M > 1, 0, 1)}"},
  {TESTS "y = And(p, q)", "bool[2] = {select(N // 2 == 1, 1, 0), select(M // 2 == 1, 1, 0)}"},
  {TESTS "y = Or(p, q)", "bool[2] = {1, 1}"},
  {TESTS "y = Xor(p, q)", "bool[2] = {select(N // 2 == 1, 0, 1), select(M // 2 == 1, 0, 1)}"},
  {TESTS "y = Where(p, s, #7)", "int64[2] = {select(N > 1, N, 7), select(M > 1, M, 7)}"},
  {SIZES "y = Cast<to = 2>(s)", "uint8[2] = {N % 256, M % 256}"},
  {SIZES "y = Cast<to = 3>(s)", "int8[2] = {(N + 128) % 256 - 128, (M + 128) % 256 - 128}"},
  {SIZES "y = Cast<to = 9>(s)", "bool[2] = {min(N, 1), min(M, 1)}"},
  {SIZES "b = Cast<to = 6>(s) y = CastLike(b, s)", "int64[2] = {N, M}"},
  {SIZES "n = Gather(s, #0) e = Add(n, #5) y = Range(n, e, #2)", "int64[3] = {N, N + 2, N + 4}"},
  {SIZES "y = Unsqueeze(s, #{0})", "int64[1, 2] = {N, M}"},
  {SIZES "t = Unsqueeze(s, #{0}) y = Squeeze(t)", "int64[2] = {N, M}"},
  {SIZES "y = Flatten(s)", "int64[2, 1] = {N, M}"},
  {SIZES "y = Expand(s, #{2, 1})", "int64[2, 2] = {N, M, N, M}"},
  {"float[N] x, int64[1] k", "s = Shape(x) y = Concat<axis = 0>(s, k)", "int64[2] = {N, ?}"},
  {TABLE "y = Concat<axis = 1>(t, t)", "int64[2, 4] = {N, M, N, M, 2, 3, 2, 3}"},
  {TABLE "y = Reshape(t, #{-1})", "int64[4] = {N, M, 2, 3}"},
  {TABLE "y = Transpose(t)", "int64[2, 2] = {N, 2, M, 3}"},
  {TABLE "y = Tile(t, #{1, 2})", "int64[2, 4] = {N, M, N, M, 2, 3, 2, 3}"},
  {TABLE "y = Slice(t, #{-9, -1}, #{-9, -9}, #{0, 1}, #{-1, -1})", "int64[1, 2] = {M, N}"},
  {TABLE "a, b = Split<axis = 1, num_outputs = 2>(t)", "int64[2, 1] = {N, 2}; int64[2, 1] = {M, 3}"},
  {TABLE "y = Pad(t, #{0, -1, 0, 1}, #9)", "int64[2, 2] = {M, 9, 3, 9}"},
  {TABLE "y = Gather<axis = 1>(t, #-1)", "int64[2] = {M, 3}"},
  {TABLE "y = GatherND(t, #{0, -1})", "int64[] = {M}"},
  {SIZES "y = GatherElements(s, #{1, 1, 0})", "int64[3] = {M, M, N}"},
  {SIZES "y = ScatterElements(s, #{-1}, #{5})", "int64[2] = {N, 5}"},
  {SIZES "y = ScatterElements(s, #{0, 0}, #{5, 6})", "int64[2] = ?"},
  {SIZES "y = Scatter(s, #{0}, #{5})", "int64[2] = {5, M}", "0 == 0", 9},
  {TABLE "y = ScatterND(t, #{1}, s)", "int64[2, 2] = {N, M, N, M}"},
  {TABLE "y = ReduceSum(t, #{0})", "int64[1, 2] = {N + 2, M + 3}"},
  {TABLE "y = ReduceProd(t)", "int64[1, 1] = {6 * N * M}"},
  {TABLE "y = ReduceMin<keepdims = 0>(t, #{1})", "int64[2] = {min(N, M), 2}"},
  {TABLE "y = ReduceMax<keepdims = 0>(t, #{0})", "int64[2] = {max(N, 2), max(M, 3)}"},
  {TABLE "y = CumSum<reverse = 1>(t, #0)", "int64[2, 2] = {N + 2, M + 3, 2, 3}"},
  {TABLE "y = CumProd<exclusive = 1>(t, #1)", "int64[2, 2] = {1, N, 1, 2}"},
  {SIZES "q = SequenceConstruct(x, x) y = SequenceLength(q)", "int64[] = {2}"},
  {SIZES "o = Optional(x) y = OptionalHasElement(x)", "bool[] = {1}"},
};

// Floats show their contents once they are cast back.
const RuleCase float_cases[] = {
  {FLOATS "h = Div(f, #f2) y = Mul(h, #f2)", "int64[2] = {N, M}"},
  {FLOATS "y = Mul(f, #f{0.7, 1.5})", "int64[2] = {7 * N // 10, 3 * M // 2}"},
  {FLOATS "h = Div(f, #f3) y = Mul(h, #f3)", "int64[2] = ?"},
  {FLOATS "y = Sub(#f0.5, f)", "int64[2] = {min(1 - N, 0), min(1 - M, 0)}"},
  {FLOATS "y = Sum(f, f)", "int64[2] = {2 * N, 2 * M}"},
  {FLOATS "h = Div(f, #f{3, 4}) y = Floor(h)", "int64[2] = {N // 3, M // 4}"},
  {FLOATS "h = Div(f, #f{3, 4}) y = Ceil(h)", "int64[2] = {(N + 2) // 3, (M + 3) // 4}"},
  {"", "y = Round(#f{2.5, -3.5})", "int64[2] = {2, -4}"},
  {"", "y = Pow(#f{16, 49}, #f0.5)", "int64[2] = {4, 7}"},
  {"", "y = Pow(#f{16, 8}, #f0.5)", "int64[2] = ?"},
  {"", "y = Sqrt(#f{16, 8})", "int64[2] = {4, 2}"},
  {"", "y = Reciprocal(#f0.125)", "int64[] = {8}"},
  {"", "y = Cast<to = 1>(#16777217)", "int64[] = {16777216}"},
  {"", "y = Cast<to = 10>(#2049)", "int64[] = {2048}"},
  {SIZES "y = Cast<to = 10>(s)", "int64[2] = ?"},
};

const RuleCase data_dependent_cases[] = {
  {"float[N, M] x", "y = NonZero(x)", "int64[2, ?]"},
  {"float[N] x", "s = Shape(x) o = ConstantOfShape<value = int64[1] {1}>(s) y = NonZero(o)", "int64[1, N]"},
  {"float[N, M] x, bool[K] c", "y = Compress<axis = 1>(x, c)", "float[N, ?]"},
  {"float[N, M] x", "y, a, b, c = Unique(x)", "float[?]; int64[?]; int64[N * M]; int64[?]"},
  {"float[N, M] x", "y, i = TopK(x, #{2})", "float[N, 2]; int64[N, 2]", "M >= 2"},
  {"float[N, M] x, int64[1] k", "y, i = TopK(x, k)", "float[N, ?]; int64[N, ?]"},
  {"float[1, N, 4] b, float[1, 2, M] s", "y = NonMaxSuppression(b, s, #{3})", "int64[?, 3]", "N == M"},
  {"string[N] x", "y = StringNormalizer<stopwords = [\"a\"]>(x)", "string[?]"},
  {"string[N] x", "y = StringNormalizer(x)", "string[max(N, 1)]"},
  {"string[N] x", "y, n = StringSplit(x)", "string[N, ?]; int64[N]"},
  {"uint8[N] x", "y = ImageDecoder<pixel_format = \"Grayscale\">(x)", "uint8[?, ?, 1]"},
};
// clang-format on

TEST_CASE("the contents of small integer tensors are followed") { check_rule_cases(integer_cases); }

TEST_CASE("sizes that pass through floating point follow its rules") {
  for (RuleCase each : float_cases) {
    const std::string nodes = detail::concat(each.nodes, " z = Cast<to = 7>(y)");
    each.nodes = nodes.c_str();
    check_rule_cases({&each, 1});
  }
}

TEST_CASE("sizes that contents decide stay open") { check_rule_cases(data_dependent_cases); }

using AutoPolicy = Policy<Oblivious, Hint::Auto>;

TEST_CASE("sizes that contents decide have bounds, and are equal only where the operator makes them so") {
  const auto program = parse<AutoPolicy>(R"(<ir_version: 10, opset_import: ["": 21]> g (float[N] x, bool[K] c) => () {
    a = NonZero(x)
    b = NonZero(x)
    values, first, inverse, counts = Unique(x)
    kept = Compress(x, c)
  })");
  const detail::Facts& facts = *detail::state_of(program).model.main->facts;
  const std::vector<Node> nodes = program.graph().nodes();
  const Dim n = nodes[0].input(0).shape()[0];
  const Dim nonzero = nodes[0].output().shape()[1];
  const Dim distinct = nodes[2].output().shape()[0];
  CHECK(facts.proven(nonzero <= n));
  CHECK(facts.decide(nonzero >= 1) == Truth::Unknown);
  CHECK(facts.decide(nonzero == nodes[1].output().shape()[1]) == Truth::Unknown);
  CHECK(facts.proven(distinct <= n));
  CHECK(facts.proven(distinct == nodes[2].output(3).shape()[0]));
  CHECK(facts.proven(nodes[3].output().shape()[0] <= nodes[3].input(1).shape()[0]));
}

TEST_CASE("a size times a float is what float arithmetic gives, or open") {
  const std::pair<const char*, float> scales[] = {{"1", 1.0F},     {"0.7", 0.7F}, {"0.1", 0.1F},
                                                  {"1.3", 1.3F},   {"0.9", 0.9F}, {"1.5", 1.5F},
                                                  {"2.35", 2.35F}, {"3", 3.0F},   {"0.33333334", 0.33333334F}};
  for (const auto& [text, scale] : scales) {
    CAPTURE(scale);
    const auto program = parse<AutoPolicy>(
        detail::concat(R"(<ir_version: 10, opset_import: ["": 21]> g (float[N] x) => () <float k = {)", text,
                       "}> { n = Size(x) f = Cast<to = 1>(n) p = Mul(f, k) y = Cast<to = 7>(p) }"));
    const Dims* formula = program.graph().nodes().back().output().elements();
    REQUIRE(formula != nullptr);
    std::size_t claims = 0;
    std::size_t wrong = 0;
    for (const std::int64_t base : {0, 1 << 17, 1 << 20, 1 << 23, (1 << 24) - 200, 1 << 26}) {
      for (std::int64_t size = base; size < base + 400; ++size) {
        const auto claim = detail::evaluate(formula->front(), [&](const detail::Symbol& symbol) {
          return symbol.kind == detail::SymbolKind::Input ? std::optional(size) : std::nullopt;
        });
        claims += claim ? 1U : 0U;
        wrong += claim && *claim != static_cast<std::int64_t>(static_cast<float>(size) * scale) ? 1U : 0U;
      }
    }
    CHECK(wrong == 0);
    CHECK(claims >= 700);
  }
}

TEST_CASE("padding as SAME in float stays one short formula, layer after layer") {
  std::string text = R"(<ir_version: 10, opset_import: ["": 21]> g (float[1, 1, N] x0) => ()
      <float one = {1}, float two = {2}, float zero = {0}, float[1, 1, 3] w = {1, 2, 3}, int64[1] last = {2}> {)";
  constexpr int layers = 5;
  for (int layer = 0; layer < layers; ++layer) {
    std::string nodes = R"( s# = Shape<start = 2>(x#)  n# = Cast<to = 1>(s#)  h# = Div(n#, two)  c# = Ceil(h#)
        m# = Mul(c#, two)  a# = Add(m#, one)  d# = Sub(a#, n#)  t# = Max(d#, zero)  u# = Div(t#, two)
        front# = Cast<to = 7>(u#)  f# = Cast<to = 1>(front#)  b# = Sub(t#, f#)  back# = Cast<to = 7>(b#)
        both# = Concat<axis = 0>(front#, back#)  p# = Pad(x#, both#, , last) )";
    std::replace(nodes.begin(), nodes.end(), '#', static_cast<char>('0' + layer));
    text += detail::concat(nodes, 'x', layer + 1, " = Conv<strides = [2]>(p", layer, ", w)");
  }
  const auto program = parse<AutoPolicy>(text + "}");
  const Dim length = program.graph().nodes().back().output().shape()[2];
  CHECK(to_string(length).size() < 120);
  const auto at = [&](std::int64_t size) {
    return detail::evaluate(length, [&](const detail::Symbol& symbol) {
      return symbol.kind == detail::SymbolKind::Input ? std::optional(size) : std::nullopt;
    });
  };
  for (std::int64_t size = 1; size < 200; ++size) CHECK(at(size) == (size + 31) / 32);
  CHECK_FALSE(at((1 << 24) + 1));
}

TEST_CASE("an operator that keeps its input's shape keeps it at an unknown rank too") {
  const auto program =
      parse<AutoPolicy>(R"(<ir_version: 10, opset_import: ["": 21]> g (float[] x, float s, float[1] v) => () {
    a = Softmax(x)
    b = Mul(a, s)
    c = Add(b, x)
    d = Add(c, v)
  })");
  const std::vector<Node> nodes = program.graph().nodes();
  CHECK(identical(nodes[2].output().shape(), nodes[0].input(0).shape()));
  CHECK_FALSE(identical(nodes[3].output().shape(), nodes[0].input(0).shape()));
}

TEST_CASE("every operator has a rule") {
  for (std::size_t code = 1; code < detail::op_count; ++code) {
    detail::NodeData node;
    node.op = static_cast<Op>(code);
    CHECK_MESSAGE(detail::builtin_rules().find(Node(&node)) != nullptr, std::string(detail::op_infos[code].name));
  }
}

TEST_CASE("docs/operators.md lists each operator as it is") {
  std::set<Op> followed;
  std::set<Op> data_dependent;
  for (const RuleCase& each : integer_cases) followed.insert(operator_under_test(each));
  for (const RuleCase& each : float_cases) followed.insert(operator_under_test(each));
  for (const RuleCase& each : data_dependent_cases) data_dependent.insert(operator_under_test(each));

  std::ifstream page("docs/operators.md");
  std::set<std::string> lines;
  for (std::string line; std::getline(page, line);) lines.insert(line);
  std::map<std::string, std::string> rows;
  for (std::size_t index = 1; index < detail::op_count; ++index) {
    const auto code = static_cast<Op>(index);
    const std::string entry = detail::concat('`', detail::op_infos[code].name, "` ");
    rows[std::to_string(std::max(detail::op_infos[code].first_opset, 7))] += entry;
    if (followed.contains(code)) rows["contents are followed"] += entry;
    if (data_dependent.contains(code)) rows["a size depends on data, and is a new symbol with bounds"] += entry;
  }
  for (const auto& [label, entries] : rows) {
    const std::string row = detail::concat("| ", label, " | ", entries, '|');
    CHECK_MESSAGE(lines.contains(row), row);
  }
}

}  // namespace
}  // namespace dimguard::test
