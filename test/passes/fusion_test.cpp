// The passes on splits, linear layers, norms and GELU: where each rule fires, and where it must not.
#include <cmath>
#include <random>

#include "dimguard/passes/all.hpp"
#include "dimguard/program/run.hpp"
#include "programs.hpp"

namespace fusion {
namespace {

using dg::detail::concat;

/// A constant of distinct small numbers, as in `float[2, 3] w = {...}`.
std::string weight(const std::string& name, const dg::Ints& sizes) {
  std::vector<std::string> numbers;
  std::minstd_rand random(static_cast<unsigned>(name.back() * 31 + name.front()));
  for (std::size_t i = 0; i < dg::Tensor(dg::ElementType::Float, sizes).count(); ++i) {
    numbers.push_back(std::to_string(static_cast<double>(random() % 200) / 100 - 1));
  }
  return concat("float[", dg::detail::join(sizes), "] ", name, " = {", dg::detail::join(numbers), "}");
}

/// `line` for each i below `count`, with `#` standing for i.
std::string repeated(int count, const std::string& line, const char* separator = "\n") {
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    for (char& letter : lines.emplace_back(line)) letter = letter == '#' ? static_cast<char>('0' + i) : letter;
  }
  return dg::detail::join(lines, separator);
}

std::string weights(int count, const std::string& stem, const dg::Ints& sizes) {
  std::vector<std::string> all;
  all.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) all.push_back(weight(concat(stem, i), sizes));
  return dg::detail::join(all);
}

dg::Data results_at(const dg::AnyProgram& program, std::int64_t size) {
  std::minstd_rand random(7);
  dg::Inputs inputs;
  for (const dg::Value input : program.graph().inputs()) {
    dg::Ints sizes;
    for (const dg::Dim dim : input.shape()) sizes.push_back(constant(dim) ? constant(dim).value() : size);
    std::vector<double> numbers(dg::Tensor(dg::ElementType::Float, sizes).count());
    for (double& number : numbers) number = static_cast<double>(random() % 400) / 100 - 2;
    inputs.add(input.name(), dg::Tensor::from_doubles(input.element_type(), sizes, numbers));
  }
  return dg::run(program, inputs);
}

/// The operators that the pass leaves. Also checks that the results stay the same, and that it has settled.
template <class Pass>
std::string after(const Pass& pass, const std::string& graph, int opset = 18) {
  const auto original = programs::make(graph, {}, opset);
  auto program = programs::make(graph, {}, opset);
  CHECK(dg::Pipeline{dg::Repeat{pass}}.run(program).converged);
  programs::check_valid(program);
  for (const std::int64_t size : {0, 1, 3}) {
    const dg::Data expected = results_at(original, size);
    const dg::Data got = results_at(program, size);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      REQUIRE(got[i].tensor().sizes() == expected[i].tensor().sizes());
      for (std::size_t k = 0; k < expected[i].tensor().count(); ++k) {
        REQUIRE(std::abs(got[i].tensor().double_at(k) - expected[i].tensor().double_at(k)) < 1e-4);
      }
    }
  }
  return programs::operators(program);
}

std::string model(const std::string& inputs, const std::string& constants, const std::string& body,
                  const char* outputs = "y") {
  std::string declared;
  for (const char* name = outputs; *name != 0; ++name)
    declared += concat(declared.empty() ? "" : ", ", "float[] ", *name);
  return concat("g (", inputs, ") => (", declared, ") ", constants.empty() ? "" : concat('<', constants, '>'), " {\n",
                body, "\n}");
}

const char* const thirds = "a, b, c = Split<axis = 1, num_outputs = 3>(x)\n";

}  // namespace

TEST_CASE("normalization gives one spelling") {
  auto program = programs::make(model("float[n, 1, 4] x, float[2, 1] w", "int64[1] back = {-2}", R"(
    a, b = Split<axis = -1, num_outputs = 2>(x)
    c = Concat<axis = -1>(b, a)
    y = Squeeze(c, back)
    z = Squeeze(w)
    u = Squeeze(x)
    v, s = Split<axis = 0, num_outputs = 2>(x))",
                                      "yzuv"));
  dg::Pipeline{dg::passes::Normalize{}}.run(program);
  CHECK(program.value("a").producer().input(1).integers() == dg::Ints{2, 2});
  CHECK(program.value("c").producer().int_attribute("axis") == 2);
  CHECK(program.value("y").producer().input(1).integers() == dg::Ints{1});
  CHECK(program.value("z").producer().input(1).integers() == dg::Ints{1});
  CHECK(!program.value("u").producer().input(1));  // n may be 1
  CHECK(!program.value("v").producer().input(1));  // the sections are symbolic
}

TEST_CASE("needless splits go") {
  const dg::passes::RemoveSplit pass;
  CHECK(after(pass, model("float[n, 4] x", "int64[2] s = {0, 4}", "a, b = Split<axis = 1>(x, s) y = Relu(b)")) ==
        "Relu");
  CHECK(after(pass, model("float[n, 6] x", "", concat(thirds, "y = Relu(b)"))) == "Slice Relu");
  CHECK(after(pass, model("float[n, 6] x", "", concat(thirds, "y = Add(a, b)"))) == "Split Add");
}

TEST_CASE("splits and concats cancel") {
  const dg::passes::SimplifySplitConcat pass;
  const auto cut = [&](const char* rest, const char* outputs = "y") {
    return after(pass, model("float[n, 6] x", "", concat(thirds, rest), outputs));
  };
  CHECK(cut("y = Concat<axis = 1>(a, b, c)") == "Identity");
  CHECK(cut("y = Concat<axis = -1>(x, a, b, c)") == "Concat");
  CHECK(cut("y = Concat<axis = 1>(a, c, b)") == "Split Concat");
  CHECK(cut("y = Concat<axis = 0>(a, b, c)") == "Split Concat");
  CHECK(cut("y = Concat<axis = 1>(b, c) z = Relu(a)", "yz") == "Split Relu");
  CHECK(cut("y = Concat<axis = 1>(b, c, a)") == "Split Concat");
  CHECK(cut("y = Concat<axis = 1>(b, c) z = Relu(b)", "yz") == "Split Concat Relu");
  CHECK(cut("p, q = Split<axis = 1, num_outputs = 2>(b) y = Add(p, q) z = Add(a, c)", "yz") == "Split Add Add");
  CHECK(cut("p, q = Split<axis = 1, num_outputs = 2>(b) y = Add(p, q) z = Add(a, b)", "yz") == "Split Split Add Add");

  const char* rejoined = "c = Concat<axis = 1>(x, w) a, b = Split<axis = 1, num_outputs = 2>(c) y = Add(a, b)";
  CHECK(after(pass, model("float[n, 2] x, float[n, 2] w", "", rejoined)) == "Add");
  CHECK(after(pass, model("float[n, 1] x, float[n, 3] w", "", rejoined)) == "Concat Split Add");

  const auto unbound = [&](const char* last) {
    return after(pass, model("float[n, 2, 3] x", "int64[1] one = {1}",
                             concat("a, b = Split<axis = 1, num_outputs = 2>(x) y = Squeeze(a, one) ", last), "yz"));
  };
  CHECK(unbound("z = Squeeze(b, one)") == "Gather Gather");
  CHECK(unbound("z = Relu(b)") == "Split Squeeze Relu");
}

TEST_CASE("cutting, squeezing and joining is a reshape") {
  const auto joined = [](const std::string& last) {
    return after(dg::passes::FuseChunkSqueezeConcat{},
                 model("float[n, 3, 2] x", "int64[1] one = {1}, int64[1] two = {2}",
                       concat(thirds, "p = Squeeze(a, one) q = Squeeze(b, one) r = Squeeze(c, one)\n", last)));
  };
  CHECK(joined("y = Concat<axis = 1>(p, q, r)") == "Reshape");
  CHECK(joined("y = Concat<axis = 0>(p, q, r)") == "Transpose Reshape");
  CHECK(joined("u = Unsqueeze(p, one) v = Unsqueeze(q, one) w = Unsqueeze(r, one) y = Concat<axis = 1>(u, v, w)") ==
        "Identity");
  CHECK(joined("u = Unsqueeze(p, two) v = Unsqueeze(q, two) w = Unsqueeze(r, two) y = Concat<axis = 2>(u, v, w)")
            .find("Concat") == std::string::npos);
  CHECK(joined("y = Concat<axis = 1>(q, p, r)") == "Split Squeeze Squeeze Squeeze Concat");
  CHECK(joined("y = Concat<axis = 1>(p, q)") == "Split Squeeze Squeeze Squeeze Concat");
}

TEST_CASE("linear layers that are summed over a split become one") {
  const auto summed = [](const char* last) {
    return after(
        dg::passes::FuseSplitLinearAdd{},
        model("float[n, 6] x", concat(weights(3, "w", {4, 2}), ", ", weights(3, "b", {4})),
              concat(thirds, "p = Gemm<transB = 1>(a, w0, b0) q = Gemm<transB = 1>(b, w1) s = Add(q, p)\n", last)));
  };
  CHECK(summed("r = Gemm<transB = 1>(c, w2, b2) y = Add(s, r)") == "Gemm");
  CHECK(summed("r = Gemm<transB = 1>(c, w2, b2) y = Sum(b1, r, s)") == "Gemm Add");
  CHECK(summed("r = Gemm<transB = 1>(b, w2, b2) y = Add(s, r)") == "Split Gemm Gemm Add Gemm Add");
  CHECK(summed("r = Gemm<transB = 1, alpha = 2.0>(c, w2) y = Add(s, r)") == "Split Gemm Gemm Add Gemm Add");
}

TEST_CASE("linear layers of one input become one") {
  const std::string layers = model("float[n, 2, 3] x", concat(weights(2, "w", {3, 4}), ", ", weights(2, "b", {4})),
                                   "p = MatMul(x, w0) y = Add(p, b0) q = MatMul(x, w1) z = Add(b1, q)", "yz");
  CHECK(after(dg::passes::FuseParallelLinears{}, layers) == "MatMul Add Split");
  CHECK(after(dg::passes::FuseParallelLinears{.most_bytes = 64}, layers) == "MatMul Add MatMul Add");
  const auto heads = [](const char* last) {
    return after(dg::passes::FuseParallelLinears{},
                 model("float[n, 3] x", weights(3, "w", {3, 3}),
                       concat("y = MatMul(x, w0) z = Gemm<transB = 1>(x, w1) ", last), "yzu"));
  };
  CHECK(heads("u = MatMul(x, w2)") == "MatMul Split");
  CHECK(heads("u = MatMul(y, w2)") == "MatMul Gemm MatMul");
}

TEST_CASE("alike nodes run as one") {
  const std::string constants = concat(weights(5, "w", {3, 2}), ", ", weights(5, "b", {3}), ", ", weights(5, "s", {3}));
  const std::string cut = concat(repeated(5, "x#", ", "), " = Split<axis = 1, num_outputs = 5>(x)\n");
  const std::string join = concat("\ny = Concat<axis = 1>(", repeated(5, "t#", ", "), ')');
  const dg::Pipeline pieces{dg::passes::FuseBatches{.join_inputs = false}, dg::passes::SimplifySplitConcat{}};
  const std::string towers =
      repeated(5, "g# = Gemm<transB = 1>(x#, w#, b#) l# = LayerNormalization(g#, s#, b#) t# = Tanh(l#)");
  CHECK(after(pieces, model("float[n, 10] x", constants, concat(cut, towers, join))) ==
        "Transpose Reshape MatMul Reshape Transpose Add Reshape LayerNormalization Mul Add Reshape Tanh");
  CHECK(after(pieces, model("float[n, 10] x", "", concat(cut, repeated(5, "t# = LeakyRelu<alpha = 0.#>(x#)"), join))) ==
        concat("Split ", repeated(5, "LeakyRelu", " "), " Concat"));

  const std::string apart = model(repeated(5, "float[n, 2] x#", ", "), "", repeated(5, "t# = Relu(x#)") + join);
  CHECK(after(dg::passes::FuseBatches{}, apart) == "Concat Relu Split Concat");
  CHECK(after(pieces, apart) == "Relu Relu Relu Relu Relu Concat");
}

TEST_CASE("GELU is fused where the opset has it") {
  const auto exact = [](const char* root) {
    return model("float[n, 3] x", concat("float root = {", root, "}, float one = {1}, float half = {0.5}"),
                 "d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)");
  };
  CHECK(after(dg::passes::FuseGelu{}, exact("1.4142135381698608"), 20) == "Gelu");
  CHECK(after(dg::passes::FuseGelu{}, exact("1.4142135381698608"), 19) == "Div Erf Add Mul Mul");
  CHECK(after(dg::passes::FuseGelu{}, exact("1.41"), 20) == "Div Erf Add Mul Mul");
  const auto approximate = [](const char* power) {
    return model("float[n, 3] x",
                 concat("float p = {", power,
                        "}, float k = {0.044715}, float r = {0.7978845608}, float one = {1}, float half = {0.5}"),
                 "c = Pow(x, p) m = Mul(c, k) s = Add(x, m) u = Mul(s, r) t = Tanh(u) a = Add(t, one) h = Mul(x, half) "
                 "y = Mul(h, a)");
  };
  CHECK(after(dg::passes::FuseGelu{}, approximate("3"), 20) == "Gelu");
  CHECK(after(dg::passes::FuseGelu{}, approximate("2"), 20) == "Pow Mul Add Mul Tanh Add Mul Mul");
}

TEST_CASE("norms are fused where the opset has them") {
  const dg::passes::FuseNorms pass;
  const auto norm = [](const char* axis, const dg::Ints& scale, const char* start, const char* end) {
    return model(
        "float[n, 3, 3] x",
        concat("int64[1] axes = {", axis, "}, float two = {2}, float eps = {0.01}, ", weights(2, "w", scale)),
        concat(start, " p = Pow(d, two) v = ReduceMean(p, axes) e = Add(v, eps) s = Sqrt(e) q = Div(d, s) ", end));
  };
  const char* center = "m = ReduceMean(x, axes) d = Sub(x, m)";
  const char* affine = "r = Mul(w0, q) y = Add(r, w1)";
  CHECK(after(pass, norm("-1", {3}, center, affine)) == "LayerNormalization");
  CHECK(after(pass, norm("2", {3, 1}, center, affine)) == "LayerNormalization Mul Add");
  CHECK(after(pass, norm("1", {3}, center, affine)) == "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add");
  CHECK(after(pass, norm("-1", {3}, center, "r = Mul(q, w0) y = Mul(r, w1)")) == "LayerNormalization Mul");
  CHECK(after(pass, norm("-1", {3}, "d = Neg(x)", affine), 23) == "Neg RMSNormalization Add");
  CHECK(after(pass, norm("-1", {3, 1}, "d = Neg(x)", affine), 23) == "Neg RMSNormalization Mul Add");
  CHECK(after(pass, norm("1", {3}, "d = Neg(x)", affine), 23) == "Neg Pow ReduceMean Add Sqrt Div Mul Add");
  CHECK(after(pass, norm("-1", {3}, "d = Neg(x)", affine), 22) == "Neg Pow ReduceMean Add Sqrt Div Mul Add");
}

}  // namespace fusion
