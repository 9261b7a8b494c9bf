// Usage, the common flags, `infer`, `optimize` and `passes`.
#include <nlohmann/json.hpp>

#include "cli/harness.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/invocation.hpp"

namespace cli_test::commands {

namespace dg = dimguard;
using dg::detail::read_file;
using nlohmann::json;
using Words = std::vector<std::string>;

constexpr std::string_view projection = R"(
  <ir_version: 10, opset_import: ["" : 18, "acme" : 1]>
  g (float[batch, seq, width] x, float[8, 4] w) => (int64[?, ?] count, float[?] last) {
    [project] y = MatMul(x, w)
    target = Constant <value = int64[3] {0, -1, 2}> ()
    [fold] r = Reshape(y, target)
    [find] hits = NonZero(r)
    count = Neg(hits)
    [odd] z = acme.Odd(y)
    last = Relu(z)
  })";

constexpr std::string_view detour = R"(
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[batch, seq] x) => (float[batch, seq] y) {
    a = Identity(x)
    b = Softsign(a)
    unused = Neg(b)
    y = Relu(b)
  })";

struct DropSoftsign {
  using needs = dg::Needs<>;
  std::string_view name = "drop-softsign";
  static constexpr std::string_view summary = "Not sound, but easy to see";
  void operator()(dg::Rewriter<needs>& rw) const {
    for (const dg::Node node : rw.nodes(dg::op::Softsign)) {
      rw.replace(node.output(), rw.add(dg::op::Identity, {node.input(0)}), "softsign");
    }
  }
};

struct WantsNumbers {
  using needs = dg::Needs<dg::StaticShapes>;
  void operator()(dg::Rewriter<needs>& rw) const {
    rw.report(dg::Level::Note, "sizes", dg::detail::join(rw.sizes(rw.graph().inputs().front())));
  }
};

struct Throws {
  using needs = dg::Needs<>;
  void operator()(dg::Rewriter<needs>& /*rw*/) const { throw std::runtime_error("gave\nup"); }
};

TEST_CASE("wrong usage is one line and status 2, with the nearest right name") {
  const std::vector<std::pair<Words, std::string>> table{
      {{}, "no command"},
      {{"optimise"}, "did you mean 'optimize'?"},
      {{"--json", "passes"}, "the command comes first"},
      {{"infer"}, "MODEL is required"},
      {{"infer", llama, "extra"}, "unexpected argument 'extra'"},
      {{"infer", llama, "--stirct"}, "did you mean '--strict'?"},
      {{"infer", llama, "--policy", "baked"}, "did you mean 'backed'?"},
      {{"infer", llama, "--default-hint", "dinamic"}, "did you mean 'dynamic'?"},
      {{"infer", llama, "--dim", "bacth=1"}, "did you mean 'batch'?"},
      {{"infer", llama, "--example", "sqe=1"}, "did you mean 'seq'?"},
      {{"infer", llama, "--dim", "batch=dynamc"}, "did you mean 'dynamic'?"},
      {{"infer", llama, "--dim", "batch"}, "expected NAME=VALUE"},
      {{"infer", llama, "--dim", "batch=-1"}, "not a whole number"},
      {{"infer", llama, "--dim", "batch=99999999999999999999"}, "not a whole number"},
      {{"infer", llama, "--dim", "batch=1..x"}, "not a whole number"},
      {{"infer", llama, "--dim", "batch=5..2"}, "empty or negative range"},
      {{"infer", llama, "--dim", "batch=2", "--dim", "batch=dynamic"}, "can't be DYNAMIC"},
      {{"infer", llama, "-o", ""}, "--output is empty"},
      {{"optimize", llama}, "--output is required"},
      {{"optimize", llama, "-o", "/dev/null", "--passes", "fold-shape"}, "did you mean 'fold-shapes'?"},
      {{"optimize", llama, "-o", "/dev/null", "--skip", "foldshapes"}, "did you mean 'fold-shapes'?"},
      {{"optimize", llama, "-o", "/dev/null", "--report", llama}, "would overwrite the input"},
      {{"optimize", llama, "-o", "/dev/null", "--report", "page.txt"}, "must end in .html"},
  };
  for (const auto& [words, part] : table) check_failure(run(words), 2, part);
}

TEST_CASE("every command has help, with an example that parses") {
  namespace cli = dg::detail::cli;
  const std::vector<cli::Command> all = cli::all_commands();
  for (const cli::Command& command : all) {
    const Outcome help = run({command.name, "--help"});
    CHECK(help.status == 0);
    check_has(help.out, "Example:\n " + command.example);
    check_has(help.out, "--json");
    check_has(run({"--help"}).out, command.name + ' ' + command.summary);

    std::istringstream example(command.example);
    Words words{std::istream_iterator<std::string>(example), {}};
    words.erase(words.begin());
    cli::Arguments arguments;
    std::ostringstream unused;
    CHECK(cli::parse_words(words, all, arguments, unused) == &command);
  }
  CHECK(run({"--version"}).out == "dimguard " DIMGUARD_VERSION "\n");
}

TEST_CASE("a file that is no model is one line and status 1, and the output stays as it was") {
  const files::Folder folder;
  const std::string out = folder.put("out.onnx", "earlier");
  const std::string whole = read_file(llama);
  for (const std::string& path : {folder / "missing.onnx", folder.put("empty.onnx", ""), folder / "sub/",
                                  folder.put("cut.onnx", whole.substr(0, whole.size() / 2)),
                                  folder.put("page.onnx", "<!DOCTYPE html><html></html>")}) {
    for (const char* command : {"infer", "optimize"}) check_failure(run({command, path, "-o", out}), 1, path);
  }
  CHECK(read_file(out) == "earlier");
  CHECK(json::parse(run({"infer", folder / "missing.onnx", "--json"}).out)["status"] == 1);
}

TEST_CASE("a result that can't be printed is a failure") {
  std::ostream broken(nullptr);
  std::ostringstream err;
  CHECK(dg::run_command_line({"passes"}, broken, err) == 1);
  check_has(err.str(), "standard output");
}

TEST_CASE("the policy follows from the flags and the file") {
  const files::Folder folder;
  const std::string dynamic = folder.put("a.onnxtxt", detour);
  const std::string fixed = folder.put("b.onnxtxt", "g (float[2, 3] x) => (float[2, 3] y) { y = Relu(x) }");
  const std::string unnamed = folder.put("c.onnxtxt", "g (float[?, 3] x) => (float[?, 3] y) { y = Relu(x) }");
  const std::string unranked = folder.put("d.onnxtxt", "g (float[] x) => (float[] y) { y = Relu(x) }");
  const std::vector<std::pair<Words, std::string>> table{
      {{dynamic}, "Oblivious, AUTO"},
      {{dynamic, "--policy", "backed"}, "Backed, AUTO"},
      {{dynamic, "--dim", "batch=1"}, "Oblivious, AUTO"},
      {{dynamic, "--dim", "batch=dynamic"}, "Oblivious, DYNAMIC"},
      {{dynamic, "--default-hint", "dynamic"}, "Oblivious, DYNAMIC"},
      {{dynamic, "--default-hint", "dynamic", "--dim", "batch=auto", "--dim", "seq=auto"}, "Oblivious, AUTO"},
      {{dynamic, "--dim", "batch=1", "--dim", "seq=0"}, "Oblivious, STATIC"},
      {{dynamic, "--dim", "batch=1", "--dim", "seq=2*batch"}, "Oblivious, STATIC"},
      {{dynamic, "--default-hint", "static", "--example", "batch=1", "--example", "seq=2"}, "Oblivious, STATIC"},
      {{fixed}, "Oblivious, STATIC"},
      {{fixed, "--default-hint", "dynamic"}, "Oblivious, STATIC"},
      {{unnamed}, "Oblivious, AUTO"},
      {{unnamed, "--dim", "x_dim0=4"}, "Oblivious, STATIC"},
      {{unranked}, "Oblivious, AUTO"},
  };
  for (auto [words, policy] : table) {
    INFO(dg::detail::join(words, " "));
    words.insert(words.begin(), {"infer", "--json"});
    CHECK(json::parse(run(words).out)["policy"] == "Policy<" + policy + ">");
  }
}

TEST_CASE("several flags about one dimension add up") {
  const Outcome outcome = run({"infer", llama, "--brief", "--dim", "seq=dynamic", "--dim", "seq=1..512", "--dim",
                               "past=..9", "--dim=total=past+seq", "--dim", "batch=3"});
  for (const char* line : {"seq DYNAMIC dynamic, 1..512\n", "past AUTO dynamic, 0..9\n", "total AUTO past + seq\n",
                           "batch STATIC 3\n", "output float[3, 2, past + seq, 8]\n"}) {
    check_has(outcome.out, line);
  }
}

TEST_CASE("infer explains conditions, frozen dimensions and open shapes") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", projection);
  const Outcome outcome = run({"infer", model});
  CHECK(outcome.status == 0);
  for (const char* line :
       {"y MatMul float[batch, seq, 4]\n", "width AUTO 8, frozen by MatMul 'project'\n", "batch >= 1 Reshape 'fold'\n",
        "hits and 1 more NonZero 'find' the size depends on data\n", "Odd 'odd' the operator is unknown"}) {
    check_has(outcome.out, line);
  }
  check_has(outcome.err, "warning: MatMul 'project'");

  const json result = json::parse(run({"infer", model, "--json"}).out);
  CHECK(result["values"][0]["shape"] == json{"batch", "seq", 4});
  CHECK(result["frozen"][0] == json{{"dimension", "width"}, {"size", 8}, {"node", "MatMul 'project'"}});
  CHECK(result["conditions"].back() == json{{"condition", "batch >= 1"}, {"node", "Reshape 'fold'"}});
  CHECK(result["open"][1] == json{{"value", "count"}, {"node", "NonZero 'find'"}, {"reason", "data-dependent"}});
  CHECK(result["findings"][0]["rule"] == "frozen-dimension");

  check_failure(run({"infer", model, "--dim", "width=dynamic"}), 1, "--dim width=8");
}

TEST_CASE("infer -o writes the shapes, and lists only the inputs and outputs") {
  const files::Folder folder;
  const Outcome outcome = run({"infer", folder.put("m.onnxtxt", projection), "-o", folder / "out.onnxtxt"});
  CHECK_FALSE(has(outcome.out, "\ny MatMul"));
  check_has(outcome.out, "count output int64[3, ");
  std::string text = read_file(folder / "out.onnxtxt");
  std::erase(text, ' ');
  check_has(text, "float[batch,seq,4]y");
}

TEST_CASE("conflicts warn, and under --strict all are listed and nothing is written") {
  const files::Folder folder;
  std::string declared;
  std::string nodes;
  for (int i = 0; i < 12; ++i) {
    declared += files::concat(i == 0 ? "" : ", ", "float[7] y", i);
    nodes += files::concat("y", i, " = Relu(x)\n");
  }
  const std::string model = folder.put("m.onnxtxt", files::concat("g (float[n] x) => (", declared, ") {", nodes, '}'));
  const Outcome lenient = run({"infer", model});
  CHECK(lenient.status == 0);
  check_has(lenient.err, "and 2 more");

  const Outcome strict = run({"infer", model, "--strict", "--json", "-o", folder / "out.onnx"});
  CHECK(strict.status == 1);
  CHECK(std::count(strict.err.begin(), strict.err.end(), '\n') == 13);
  CHECK(json::parse(strict.out)["findings"].size() == 12);
  CHECK(folder.listing() == "m.onnxtxt");
}

TEST_CASE("names stay text in the terminal and in JSON") {
  const files::Folder folder;
  const files::Model model = files::parse(projection);
  model.main->first->name = model.main->first->outputs[0]->name = "a\x1b[2J\n\"\\\xff\xc2\x9b";
  dg::detail::write_model(model, folder / "m.onnx");
  const Outcome plain = run({"infer", folder / "m.onnx"});
  check_has(plain.out, R"(a\x1b[2J\x0a"\\xff\xc2\x9b MatMul)");
  const Outcome structured = run({"infer", folder / "m.onnx", "--json"});
  CHECK(json::parse(structured.out)["values"][0]["name"] == "a\x1b[2J\n\"\\\xef\xbf\xbd\xc2\x9b");
  CHECK((plain.out + plain.err + structured.out).find_first_of("\x1b\xff\x9b") == std::string::npos);
}

TEST_CASE("optimize reports nodes, passes and dimensions, and may write over its input") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", detour);
  const Outcome first = run({"optimize", model, "-o", model, "--dim", "batch=2"});
  CHECK(first.status == 0);
  check_has(first.out, "nodes: 4 -> 2\ndynamic: seq\nstatic: batch = 2\n");
  check_has(first.out, "remove-dead-code");
  const std::string once = read_file(model);
  CHECK(run({"optimize", model, "-o", model}).out == "nodes: 2 -> 2\ndynamic: seq\n");
  CHECK(read_file(model) == once);
  check_has(run({"optimize", model, "-o", model, "--stats"}).out, "remove-dead-code no 2 2");
}

TEST_CASE("--passes and --skip choose the passes") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", detour);
  const auto runs = [&](const char* flag, const char* names) {
    return json::parse(run({"optimize", model, "-o", folder / "out.onnx", "--json", flag, names}).out)["passes"];
  };
  const json chosen = runs("--passes", "remove-identities,remove-dead-code");
  REQUIRE(chosen.size() == 2);
  CHECK(chosen[0]["pass"] == "remove-identities");
  CHECK(chosen[0]["nodes_before"] == 4);
  CHECK(chosen[1]["nodes_after"] == 2);
  const json rest = runs("--skip", "fold-shapes");
  CHECK(rest.size() > 2);
  for (const json& each : rest) CHECK(each["pass"] != "fold-shapes");
  CHECK(runs("--skip", "optimize").empty());
}

TEST_CASE("a pass that the policy does not admit is refused with the compiler's sentence") {
  const files::Folder folder;
  const std::string model = folder.put("m.onnxtxt", detour);
  const auto with = [&](Words words) {
    words.insert(words.begin(), {"optimize", model, "-o", folder / "out.onnx"});
    return run(words, WantsNumbers{});
  };
  check_failure(with({"--passes", "freeze-shapes"}), 2, DIMGUARD_NO_EXAMPLES_WHEN_OBLIVIOUS);
  check_failure(with({"--passes", "freeze-shapes", "--policy", "backed", "--dim", "seq=dynamic"}), 2,
                DIMGUARD_NO_EXAMPLES_WHEN_DYNAMIC);
  check_failure(with({}), 2, DIMGUARD_NO_STATIC_SHAPES);
  check_failure(with({"--passes", "freeze-shapes", "--policy", "backed"}), 1, "--example batch=");
  CHECK(folder.listing() == "m.onnxtxt");

  CHECK(with({"--skip", "WantsNumbers"}).status == 0);
  check_has(with({"--dim", "batch=2", "--dim", "seq=5"}).err, "note: pass WantsNumbers: 2, 5");
  const Outcome frozen =
      with({"--passes", "freeze-shapes", "--policy", "backed", "--example", "batch=2", "--example", "seq=5"});
  check_has(frozen.out, "dynamic: none\nstatic: batch = 2, seq = 5\n");
  check_has(frozen.err, "pass freeze-shapes");
  const Outcome mixed = with({"--passes", "freeze-auto", "--policy", "backed", "--dim", "batch=dynamic", "--example",
                              "batch=1", "--example", "seq=5"});
  check_has(mixed.out, "dynamic: batch\nstatic: seq = 5\n");
}

TEST_CASE("a user's pass is listed and joins the default run, which then tidies up") {
  const files::Folder folder;
  const Words words{"optimize", folder.put("m.onnxtxt", detour), "-o", folder / "out.onnx"};
  check_has(run({"passes"}, DropSoftsign{}).out, "drop-softsign nothing Not sound, but easy to see\n");
  CHECK(json::parse(run({"passes", "--json"}, WantsNumbers{}).out)["passes"].back()["needs"] == json{"StaticShapes"});

  check_failure(run(words, Throws{}), 1, R"(gave\x0aup)");
  check_failure(run(words, DropSoftsign{"fold-shapes"}), 2, "two passes are called 'fold-shapes'");
  CHECK(folder.listing() == "m.onnxtxt");

  const Outcome outcome = run(words, DropSoftsign{});
  check_has(outcome.out, "softsign 1\n");
  check_has(outcome.out, "nodes: 4 -> 1\n");
}

TEST_CASE("--dump writes the graph before and after each pass, whatever the pass is called") {
  const files::Folder folder;
  const files::Folder dumps;
  const Outcome outcome = run({"optimize", folder.put("m.onnxtxt", detour), "-o", folder / "out.onnx", "--passes",
                               "../x,remove-dead-code", "--dump", dumps / ""},
                              DropSoftsign{"../x"});
  CHECK(outcome.status == 0);
  CHECK(dumps.listing() ==
        "0001-___x.after.onnxtxt 0001-___x.before.onnxtxt 0002-remove-dead-code.after.onnxtxt "
        "0002-remove-dead-code.before.onnxtxt");
  CHECK(has(read_file(dumps / "0001-___x.before.onnxtxt"), "Softsign"));
  CHECK_FALSE(has(read_file(dumps / "0001-___x.after.onnxtxt"), "Softsign"));
  CHECK(run({"infer", dumps / "0002-remove-dead-code.after.onnxtxt", "--strict"}).status == 0);
  check_failure(run({"optimize", llama, "-o", folder / "out.onnx", "--dump", folder / "m.onnxtxt"}), 1, "folder");
}

TEST_CASE("--explain is never silent") {
  const files::Folder folder;
  const Words words{"optimize", folder.put("m.onnxtxt", detour), "-o", folder / "out.onnx", "--explain", "softsign"};
  check_has(run(words).err, "a rule called 'softsign'");
  check_has(run(words, DropSoftsign{}).err, "rule 'softsign' fired");
}

TEST_CASE("progress shows only on a terminal, on one line that is erased") {
  for (const bool terminal : {false, true}) {
    std::ostringstream err;
    dg::detail::cli::Invocation invocation(err, err, {});
    invocation.err_is_terminal = terminal;
    dg::detail::cli::ProgressLine(invocation, std::chrono::milliseconds(0)).show(1, 2, "a\nb" + std::string(99, 'c'));
    CHECK(err.str() == (terminal ? "\r\x1b[K[1/2] a\\x0ab" + std::string(66, 'c') + "\r\x1b[K" : ""));
  }
}

}  // namespace cli_test::commands
