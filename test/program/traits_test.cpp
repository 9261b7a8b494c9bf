#include "dimguard/ir/impl/schema.hpp"
#include "dimguard/passes/remove_dead_code.hpp"
#include "programs.hpp"

namespace {

using dg::Trait;

TEST_CASE("traits: a node has those of its operator at its version") {
  const auto first_node_is = [](std::string_view body, Trait wanted, int opset = 18) {
    const std::string text = dg::detail::concat("g (float[n] x, bool t) => (float[n] y) {", body, "}");
    return programs::make(text, {}, opset).graph().nodes().front().is(wanted);
  };
  CHECK(first_node_is("y = Max(x, x)", Trait::Elementwise));
  CHECK_FALSE(first_node_is("y = Max(x, x)", Trait::Broadcasting, 7));
  CHECK(first_node_is("y = Dropout(x)", Trait::Pure));
  CHECK_FALSE(first_node_is("y = Dropout(x, , t)", Trait::Pure));
  CHECK(first_node_is("y = Dropout(x, , t)", Trait::Random));
  CHECK_FALSE(first_node_is("y = local.Unknown(x)", Trait::Pure | Trait::Random));
  CHECK_FALSE(dg::Node().is(Trait::Pure));
  static_assert(has_trait(dg::op::Squeeze, Trait::Selection) && !has_trait(dg::op::Sub, Trait::Commutative));
}

TEST_CASE("traits: the passes rely on those that the caller gives") {
  const auto left_with = [](const dg::ProgramOptions& options) {
    auto program =
        programs::make("g (float[n] x) => (float[n] y) { unused = local.Blend(x, x) a = Relu(x) y = Neg(a) }", options);
    auto copy = dg::clone(program);
    dg::Pipeline{dg::passes::RemoveDeadCode{}}.run(copy);
    return programs::operators(copy);
  };
  CHECK(left_with({}) == "Blend Relu Neg");
  dg::ProgramOptions options;
  options.traits.add("local", "Blend", dg::Trait::Broadcasting | dg::Trait::Commutative);
  CHECK(left_with(options) == "Relu Neg");
  options.traits.add("local", "Blend", Trait::None);
  CHECK(left_with(options) == "Blend Relu Neg");
}

TEST_CASE("traits: a node that a pass makes has them too") {
  dg::ProgramOptions options;
  options.traits.add("local", "Soft", Trait::Unary);
  auto program = programs::make("g (float[n] x) => (float[n] y) { y = Relu(x) }", options);
  programs::rewrite(program, [&](auto& rw) {
    for (const dg::Node node : rw.nodes()) CHECK(rw.add_node("local", "Soft", {node.input(0)}, {}, 1).is(Trait::Pure));
  });
}

TEST_CASE("traits: contradictions are refused") {
  dg::OperatorTraits traits;
  CHECK_THROWS_AS(traits.add("", "Sub", Trait::Commutative), dg::UsageError);
  CHECK_THROWS_AS(traits.add("local", "Soft", Trait::Elementwise), dg::UsageError);
  CHECK_THROWS_AS(traits.add("local", "Noise", Trait::Random | Trait::Unary), dg::UsageError);
}

TEST_CASE("schemas: a new node must fit the signature of the model's opset") {
  using dg::detail::signature_mismatch;
  CHECK(signature_mismatch(dg::op::Gemm, 11, 2, 1, {}).empty());
  CHECK(signature_mismatch(dg::op::Gemm, 9, 2, 1, {}) == "2 inputs and 1 outputs");
  CHECK(signature_mismatch(dg::op::Reshape, 14, 2, 1, {{"allowzero", 1}}).empty());
  CHECK(signature_mismatch(dg::op::Reshape, 13, 2, 1, {{"allowzero", 1}}) == "the attribute 'allowzero' at opset 13");
}

}  // namespace
