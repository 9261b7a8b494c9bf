#include "programs.hpp"

using namespace programs;

namespace {

struct DropOneNeg {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node node : rw.nodes(dg::op::Neg)) {
      if (rw.try_replace(node.output(), node.input(0), "neg")) return;
    }
  }
};

struct ReadSizes {
  using needs = dg::Needs<dg::StaticShapes>;
  dg::Ints* seen;
  void operator()(dg::Rewriter<needs>& rw) const { *seen = rw.sizes(rw.graph().outputs()[0]); }
};

struct Log : dg::Observer {
  std::string text;
  void before_pass(std::string_view pass, const dg::AnyProgram&) override { text += dg::detail::concat(pass, '('); }
  void before_edit(const dg::Edit& edit, const dg::AnyProgram&) override { text += edit.old_values[0].name(); }
  void after_pass(const dg::PassReport& report, const dg::AnyProgram&) override {
    text += report.changed ? ")! " : ") ";
  }
};

constexpr const char* negations = "g (float[3] x) => (float[?] y) { a = Neg(x) b = Neg(a) y = Relu(b) }";

}  // namespace

static_assert(dg::Admits<Oblivious, dg::Pipeline<DropOneNeg>>);
static_assert(!dg::Admits<Oblivious, dg::Pipeline<DropOneNeg, dg::Repeat<dg::Pipeline<ReadSizes>>>>);

TEST_CASE("a pipeline repeats to a fixed point, and its observers see each step") {
  auto program = make(negations);
  Log log;
  const dg::PipelineReport report = dg::Pipeline{dg::Repeat{DropOneNeg{}}}.run(program, {.observers = {&log}});
  CHECK(log.text == "DropOneNeg(a)! DropOneNeg(b)! DropOneNeg() ");
  CHECK(report.converged);
  CHECK(report.passes[0].nodes_before == 3);
  CHECK(report.passes[0].nodes_after == 2);
  CHECK(report.passes[0].rules.at(0).rule == "neg");
}

TEST_CASE("a repetition that hits its cap says so") {
  auto program = make(negations);
  CHECK(!dg::Pipeline{dg::Repeat{DropOneNeg{}, 1}}.run(program).converged);
  CHECK(program.findings().back().rule == "not-converged");
}

TEST_CASE("a pass can be skipped by name") {
  auto program = make(negations);
  CHECK(!dg::Pipeline{DropOneNeg{}}.run(program, {.skip = {"DropOneNeg"}}).changed);
}

TEST_CASE("a static program gives sizes as integers") {
  auto program = make<dg::Policy<dg::Oblivious, dg::Hint::Static>>(negations);
  dg::Ints seen;
  dg::Pipeline{ReadSizes{&seen}}.run(program);
  CHECK(seen == dg::Ints{3});
}
