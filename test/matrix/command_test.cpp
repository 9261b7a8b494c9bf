#include "cli/harness.hpp"
#include "dimguard/onnx/tensor_file.hpp"

namespace {

using cli_test::check_has;

constexpr const char* negation = "g (float[n] x) => (float[n] y) { y = Neg(x) }";

/// Each set has an input of that many ones, and an output of as many `results`.
std::string put_case(const files::Folder& folder, const std::string& name, const char* model,
                     const std::vector<std::pair<std::int64_t, float>>& sets) {
  folder.put(name + "/model.onnxtxt", model);
  std::size_t number = 0;
  for (const auto& [size, result] : sets) {
    const std::string set = files::concat(name, "/test_data_set_", number++);
    const auto count = static_cast<std::size_t>(size);
    dimguard::write_tensor(dimguard::Tensor::of({size}, std::vector(count, 1.0F)), folder / (set + "/input_0.pb"));
    dimguard::write_tensor(dimguard::Tensor::of({size}, std::vector(count, result)), folder / (set + "/output_0.pb"));
  }
  return folder / name;
}

cli_test::Outcome run_matrix_on(const std::string& path, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"matrix", path, "--exporter", "*-intact-optimized-reloaded"});
  return cli_test::run(flags);
}

}  // namespace

TEST_CASE("dimguard matrix: sound cases pass, in every form") {
  const files::Folder folder;
  const std::string path = put_case(folder, "neg", negation, {{2, -1}, {0, -1}, {5, -1}});
  const cli_test::Outcome outcome = run_matrix_on(path, {"-o", folder / "m.md", "-o", folder / "m.csv"});
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  check_has(outcome.out, "neg ok ok ok ok ok ok\n\n12 cells: 12 ok");
  check_has(dimguard::detail::read_file(folder / "m.md"), "| neg | ok | ok |");
  check_has(dimguard::detail::read_file(folder / "m.csv"),
            "\"neg\",0,backed-lenient-intact-optimized-reloaded,DYNAMIC,true,");
  check_has(run_matrix_on(path, {"--json", "--hint", "static"}).out, R"({"inputs":"[5]","outcome":"rightly refused")");
  check_has(run_matrix_on(path, {"--list"}).out, "case neg\nexporter oblivious-strict-intact-plain-evaluator\n");

  check_has(run_matrix_on(path, {"--passes", "freeze-shapes"}).out, "neg rejected rejected rejected ok fixed rejected");
  check_has(run_matrix_on(path, {"--dim", "n=1..9", "--exporter", "*-evaluator"}).out,
            "run 1 on [0]: the inputs break the stated range");
}

TEST_CASE("dimguard matrix: a broken case fails its own cells and no others") {
  const files::Folder folder;
  put_case(folder, "all/a_wrong", negation, {{2, -1}, {3, 7}});
  put_case(folder, "all/b_unreadable", "g (", {{2, -1}});
  put_case(folder, "all/c_no_data", negation, {});
  put_case(folder, "all/d_stale", "g (float[n] x) => (float[n, 2] y) { y = Neg(x) }", {{2, -1}});
  put_case(folder, "all/deeper/e_fine", "g (float[?] x) => (float[?] y) { y = Neg(x) }", {{2, -1}, {1, -1}});
  std::filesystem::create_directory_symlink(folder / "all", folder / "all/deeper/circle");

  const cli_test::Outcome outcome = run_matrix_on(folder / "all", {"--hint", "dynamic"});
  CHECK(outcome.status == 1);
  for (const char* row : {"a_wrong WRONG WRONG", "b_unreadable no export no export", "c_no_data unchecked unchecked",
                          "d_stale no export (1 of 2)", "e_fine ok ok", "d_stale *-strict-intact-optimized-reloaded",
                          "difference 1 on [3]", "20 cells"}) {
    check_has(outcome.out, row);
  }
  CHECK(run_matrix_on(folder / "all/a_wrong", {"--atol", "9"}).status == 0);
  check_has(run_matrix_on(folder / "all", {"--hint", "auto", "--fail-fast"}).out, "1 cell: 1 WRONG");
}

TEST_CASE("dimguard matrix: wrong usage") {
  const files::Folder folder;
  const std::string path = put_case(folder, "neg", negation, {{2, -1}});
  cli_test::check_failure(run_matrix_on(path, {"--case", "nag"}), 2, "did you mean 'neg'");
  cli_test::check_failure(run_matrix_on(path, {"--hint", "dinamic"}), 2, "did you mean 'dynamic'");
  cli_test::check_failure(run_matrix_on(path, {"--dim", "seq=3"}), 2, "no case has a dimension 'seq'");
  cli_test::check_failure(run_matrix_on(path, {"--passes", "nothing"}), 2, "there is no pass 'nothing'");
  cli_test::check_failure(run_matrix_on(path, {"-o", folder / "m.xls"}), 2, "must end in");
  cli_test::check_failure(run_matrix_on(path + "/test_data_set_0"), 1, "there is no model.onnx");
  cli_test::check_failure(run_matrix_on(path + "/missing"), 1, "missing");
}
