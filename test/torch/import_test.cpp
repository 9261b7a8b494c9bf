// The archives of test/torch/models.py, as programs.
#include <cmath>

#include "cli/harness.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/torch.hpp"
#include "programs.hpp"
#include "torch/archives.hpp"

namespace {

using Numbers = std::vector<double>;
using Protected = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;

std::string findings_of(const dg::AnyProgram& program) { return dg::detail::join(program.findings(), "\n"); }

dg::Tensor floats(dg::Ints sizes, const Numbers& elements, dg::ElementType type = dg::ElementType::Float) {
  return dg::Tensor::from_doubles(type, std::move(sizes), elements);
}

}  // namespace

TEST_CASE("RMSNorm from batch 1 stays dynamic at every level of decomposition") {
  for (const std::string name : {"rms_norm", "rms_norm_functional", "rms_norm_core"}) {
    CAPTURE(name);
    dg::ProgramOptions options;
    options.changes.shapes["x"] = {"batch", "seq", 4};
    auto program = dg::load<Protected>(archives::fixture(name), options);
    dg::Pipeline{dg::passes::Optimize{}}.run(program);
    CHECK(program.opset() == 20);
    CHECK(findings_of(program).empty());
    CHECK(to_string(program.value("output").shape()) == "[batch, seq, 4]");
    const dg::Tensor x = floats({2, 1, 4}, {2, 2, 2, 2, 0, 0, -8, 0}, dg::ElementType::Float16);
    CHECK(dg::run(program, {{"x", x}})[0].tensor().to_doubles() == Numbers{1, 2, 3, 4, 0, 0, -6, 0});
    CHECK(dg::run(program, {{"x", floats({0, 5, 4}, {}, x.type())}})[0].tensor().sizes() == dg::Ints{0, 5, 4});
  }
}

TEST_CASE("shared storage, views that change, buffers and branches") {
  const auto program = dg::load<programs::Oblivious>(archives::fixture("stateful"));
  std::vector<std::string> names;
  for (const dg::Value output : program.graph().outputs()) names.emplace_back(output.name());
  CHECK(dg::detail::join(names) == "product, first, chosen, large");
  files::check_contains(findings_of(program), "changes 'calls' in place");

  const dg::Data results = dg::run(program, {{"x", floats({3, 2}, {1, 0, 0, 1, 2, 3})}});
  CHECK(results[0].tensor().to_doubles() == Numbers{2, 4, 18, 20, 28, 38});
  CHECK(results[1].tensor().to_doubles() == Numbers{4, 36, 56});
  CHECK(results[2].tensor().to_doubles() == Numbers{2, 0, 0, 2, 4, 6});
  CHECK(results[3].tensor().to_doubles() == Numbers{2, 3});
  CHECK(dg::run(program, {{"x", floats({3, 2}, Numbers(6, -1))}})[2].tensor().to_doubles() == Numbers(6, 1));
}

TEST_CASE("ranges and guards are reported and saved, and make no node") {
  const auto program = dg::load<programs::Oblivious>(archives::fixture("guarded"));
  CHECK(program.dimensions().at(0).min == 3);
  CHECK(program.dimensions().at(0).max == 64);
  files::check_contains(findings_of(program), "holds only where c_dim0 % 3 == 0");
  CHECK(programs::operators(program) == "Slice Add Reshape");

  const auto saved = dg::from_bytes<programs::Oblivious>(dg::to_bytes(program));
  CHECK(programs::operators(saved) == "Slice Add Reshape");
  CHECK(saved.proven(saved.dim("b_dim0") == saved.dim("a_dim0") + 1 && saved.dim("a_dim0") <= 64));
  CHECK(dg::load<programs::Oblivious>(archives::fixture("stateful")).dimensions().at(0).min == 0);
}

TEST_CASE("only a backed policy reads the example") {
  auto backed = dg::load<programs::Backed>(archives::fixture("guarded"));
  dg::Pipeline{dg::passes::FreezeShapes{}}.run(backed);
  CHECK(to_string(backed.value("output_1").shape()) == "[3, 3]");

  archives::Parts parts = archives::parts_of(archives::fixture("guarded"));
  std::string& graph = parts.at("models/model.json");
  const std::string hint = "\"hint\":{\"as_int\":";
  REQUIRE(graph.find(hint) != std::string::npos);
  for (std::size_t at = 0; (at = graph.find(hint, at + 1)) != std::string::npos;)
    graph.replace(at + hint.size(), 1, "[]");
  const files::Folder folder;
  const std::string unreadable = archives::pack(folder / "model.pt2", parts);
  CHECK(dg::to_bytes(dg::load<programs::Oblivious>(unreadable)) ==
        dg::to_bytes(dg::load<programs::Oblivious>(archives::fixture("guarded"))));
  CHECK_THROWS_AS(dg::load<programs::Backed>(unreadable), dg::FileError);
}

TEST_CASE("all missing operators are listed with their lines, and a user can add them") {
  const auto load = [](const dg::TorchOperators& table) {
    return dg::load_with<programs::Oblivious>(dg::torch_front_end(table), archives::fixture("custom"));
  };
  dg::TorchOperators table = dg::torch_operators();
  for (const char* part : {"2 operators have no lowering", "aten.lgamma.default at test/torch/models.py:60",
                           "shop.scale.default at test/torch/models.py:59"}) {
    files::check_refused<dg::ModelError>([&] { load(table); }, part);
  }
  table.add("shop.scale", [](dg::TorchCall& call) {
    return call.builder().add(dg::op::Mul, {call.tensor("x"), call.tensor("factor", call.result_type())});
  });
  table.add("aten.lgamma", [](dg::TorchCall& call) { return call.builder().unsqueeze(call.tensor(0), {0}); });
  files::check_refused<dg::ModelError>([&] { load(table); },
                                       "models.py:60: aten.lgamma.default: it gives the shape [1,");

  // A lowering that holds only for one size is found at its Python line.
  table.add("aten.lgamma", [](dg::TorchCall& call) { return call.builder().reshape(call.tensor(0), {2}); });
  const auto program = load(table);
  CHECK(dg::run(program, {{"x", floats({2}, {1, 2})}})[0].tensor().to_doubles() == Numbers{3, 6});
  REQUIRE(program.findings().size() == 1);
  CHECK(program.findings()[0].rule == "frozen-dimension");
  CHECK(program.findings()[0].source.line == 60);
}

TEST_CASE("the command line converts an archive") {
  const files::Folder folder;
  const std::string out = folder / "out.onnx";
  const cli_test::Outcome outcome = cli_test::run({"optimize", archives::fixture("guarded"), "-o", out, "--opset", "17",
                                                   "--shape", "a=n", "--rename", "output_0=sum", "--dim", "n=..32"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto program = dg::load<programs::Oblivious>(out);
  CHECK(program.opset() == 17);
  CHECK(program.proven(program.value("sum").shape()[0] == program.dim("n")));
  CHECK(program.proven(program.dim("n") >= 3 && program.dim("n") <= 32));
  cli_test::check_failure(cli_test::run({"infer", archives::fixture("guarded"), "--shape", "a=2"}), 1,
                          "holds only where");
}
