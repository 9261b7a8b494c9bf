"""Costs of whole processes, each as a ratio to a baseline in the same run.

    PYTHON bench/costs.py BUILD_DIR [compile] [growth] [weights] [policy] [files MODEL...]

compile   GCC's time for typical files, against one that includes only standard containers
growth    time and peak memory per node as graphs grow tenfold; needs -Dbenchmarks=true
weights   a model with 3 GB of external weights, against cp; needs the onnx package and 9 GB of disk
policy    instructions of a pass through the typed pipeline, against the core; needs valgrind and -Dbenchmarks=true
files     infer -o and optimize, against merely reading and writing the file with cp
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PASS = """#include <dimguard/pass.hpp>
namespace dg = dimguard;
void drop_idle_expands(dg::Rewriter<dg::Needs<>>& rw) {
  for (auto node : rw.nodes(dg::op::Expand))
    if (rw.proven(node.input(0).shape() == node.output().shape())) rw.replace(node.output(), node.input(0));
}
"""


def measure(*command: str | Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compile_costs(scratch: Path) -> None:
    def cost(text: str, runs: int, *flags: str) -> tuple[float, float]:
        source = scratch / "unit.cpp"
        source.write_text(text)
        includes = [f"-I{ROOT}/include", "-isystem/usr/include/eigen3"]
        results = [
            measure("g++", "-std=c++20", *includes, *flags, "-c", source, "-o", scratch / "unit.o") for _ in range(runs)
        ]
        return min(cpu for _, cpu, _ in results), results[0][2]

    standard = ("vector", "string", "optional", "span", "variant", "functional")
    baseline, _ = cost("".join(f"#include <{name}>\n" for name in standard), 5)
    print(f"baseline: {baseline:.2f} s")
    examples = ROOT / "docs/examples"
    for name, (seconds, megabytes) in {
        "the policy header": cost("#include <dimguard/policy.hpp>\n", 3),
        "a custom pass": cost(PASS, 3),
        "passes over an own IR, header-only": cost((examples / "own_ir.cpp").read_text(), 2),
        "a traced transformer block, precompiled": cost(
            (examples / "transformer_block.cpp").read_text(), 2, "-DDIMGUARD_PRECOMPILED"
        ),
        "the same block without formulas in its types": cost(
            (ROOT / "test/released/5d02997/transformer_block.cpp").read_text(), 2, "-DDIMGUARD_PRECOMPILED"
        ),
        "the design example, header-only at -O1": cost((examples / "design.cpp").read_text(), 1, "-O1"),
    }.items():
        print(f"{name}: {seconds:.2f} s, {seconds / baseline:.1f}x, {megabytes:.0f} MB")


def growth_costs(build: Path, scratch: Path) -> None:
    sizes = (8_000, 80_000, 800_000)
    for size in sizes:
        subprocess.run([build / "bench/write_graphs", scratch, str(size)], check=True)
    program, target = build / "dimguard", scratch / "out.onnx"
    for graph in ("chain", "fan_out", "many_symbols"):
        models = [scratch / f"{graph}-{size}.onnx" for size in sizes]
        reports = (subprocess.check_output([program, "optimize", model, "-o", target, "--json"]) for model in models)
        nodes = [json.loads(report)["nodes_before"] for report in reports]
        for verb in ("infer", "optimize"):
            # The sizes take turns, so that a slow spell of the machine meets them all.
            rounds = [[measure(program, verb, model, "-o", target) for model in models] for _ in range(7)]
            best = [min(runs) for runs in zip(*rounds, strict=True)]
            times = [1e6 * seconds / count for (seconds, _, _), count in zip(best, nodes, strict=True)]
            growth = max(later / earlier for earlier, later in itertools.pairwise(times))
            # The difference leaves out what any process holds.
            peak = 2**20 * (best[-1][2] - best[-2][2]) / (nodes[-1] - nodes[-2])
            listed = ", ".join(f"{each:.2f}" for each in times)
            print(f"{verb}, {graph}: {listed} us per node, at most {growth:.2f}x a step; {peak:.0f} bytes per node")


def write_heavy_model(folder: Path) -> None:
    from onnx import TensorProto, helper, save

    width, layers = 4096, 48
    size = 4 * width * width
    nodes, weights = [], []
    with (folder / "weights.bin").open("wb") as file:
        for i in range(layers):
            file.write(os.urandom(1 << 20) * (size >> 20))
            weight = TensorProto(
                name=f"w{i}", data_type=TensorProto.FLOAT, dims=[width, width], data_location=TensorProto.EXTERNAL
            )
            for key, value in {"location": "weights.bin", "offset": i * size, "length": size}.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"m{i}"]))
            nodes.append(helper.make_node("Identity", [f"m{i}"], [f"x{i + 1}"]))
    ends = [[helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, ["batch", width])] for i in (0, layers)]
    graph = helper.make_graph(nodes, "heavy", ends[0], ends[1], weights)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), folder / "model.onnx")


def weight_costs(program: Path, scratch: Path) -> None:
    write_heavy_model(scratch)
    seconds, _, megabytes = measure(program, "infer", scratch / "model.onnx")
    print(f"infer: {1000 * seconds:.0f} ms, {megabytes:.0f} MB")
    target = scratch / "out"
    target.mkdir()

    def timed(*command: str | Path) -> float:
        for old in target.iterdir():
            old.unlink()
        os.sync()
        return measure(*command)[0]

    limited = ["sh", "-c", 'ulimit -d 300000 && exec "$@"', "sh"]
    copies, runs = [], []
    for _ in range(9):
        copies.append(timed("cp", scratch / "weights.bin", target))
        runs.append(timed(*limited, program, "optimize", scratch / "model.onnx", "-o", target / "model.onnx"))
    print(f"optimize under ulimit -d 300000: {min(runs):.2f} s, {min(runs) / min(copies):.2f}x cp")


def policy_costs(build: Path, scratch: Path) -> None:
    def instructions(*arguments: str) -> int:
        counter = [
            "valgrind",
            "--tool=callgrind",
            "--toggle-collect=measured",
            f"--callgrind-out-file={scratch}/counts",
        ]
        log = subprocess.run(
            [*counter, str(build / "bench/policy_cost"), *arguments], capture_output=True, text=True, check=True
        )
        return int(re.findall(r"Collected : (\d+)", log.stderr)[0])

    typed, core = instructions(), instructions("core")
    print(f"typed pipeline: {typed} instructions, {100 * (typed / core - 1):+.1f}% against the core")


def file_costs(program: Path, models: list[str], scratch: Path) -> None:
    def milliseconds(*command: str | Path) -> float:
        return 1000 * statistics.median(measure(*command, scratch / "out.onnx")[0] for _ in range(21))

    for model in models:
        times = [
            milliseconds("cp", model),
            *(milliseconds(program, verb, model, "-o") for verb in ("infer", "optimize")),
        ]
        print(f"{model}: cp {times[0]:.1f} ms, infer {times[1]:.1f} ms, optimize {times[2]:.1f} ms")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build, jobs = Path(sys.argv[1]), sys.argv[2:]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "compile" in jobs:
            compile_costs(scratch)
        if "growth" in jobs:
            growth_costs(build, scratch)
        if "weights" in jobs:
            weight_costs(build / "dimguard", scratch)
        if "policy" in jobs:
            policy_costs(build, scratch)
        if "files" in jobs:
            file_costs(build / "dimguard", jobs[jobs.index("files") + 1 :], scratch)


if __name__ == "__main__":
    main()
