"""Optimizes seeded random graphs, and has ONNX Runtime run each before and after, at sizes that include 0 and 1.

The result must run wherever the original does and give the same outputs, also under ONNX Runtime's own optimizations.
It must pass ONNX's checker and have no more nodes, and optimizing it again must change nothing. Two seeds in seven are
aimed at the fusions, with flags that let them fire. Of the others, even ones are general graphs and odd ones are aimed at
the rules. A fifth are in half precision, and a third get ill-conditioned data.
"""

import argparse
import collections
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from fusion_steps import fusion_graph
from random_graphs import (
    departure,
    is_half,
    is_ill_conditioned,
    isolated,
    plain_session,
    random_graph,
    runnable_bytes,
    runs_of,
)
from rewrite_steps import aimed_graph

Run = tuple[dict[str, int], dict[str, np.ndarray], list[np.ndarray]]  # sizes, inputs, outputs
# The rules that may round differently.
ROUNDING = ("fold-into-", "fuse-", "parallel-linears", "split-linear-add", "reciprocal-root")
# With these, the runtime's kernel may add the same products in another order.
REORDERING = ("transpose-into-gemm", "fewest-transposes")
# These save time, and may take more nodes.
GROWING = ("unrolled-loop", "slice-assignment", "fuse-attention", "fuse-rotary-embeddings")


@dataclass
class Verdict:
    fault: str = ""
    sizes: list[dict[str, int]] = field(default_factory=list)
    rules: set[str] = field(default_factory=set)


def is_for_fusions(seed: int) -> bool:
    return seed % 7 >= 5


def graph_of(seed: int) -> onnx.ModelProto:
    return fusion_graph(seed) if is_for_fusions(seed) else aimed_graph(seed) if seed % 2 else random_graph(seed)


def least_size(seed: int) -> int:
    """Attention is fused only where no size can be 0."""
    return int(is_for_fusions(seed) and seed % 4 != 0)


def flags_of(seed: int) -> list[str]:
    if not is_for_fusions(seed):
        return []
    norms = "" if is_ill_conditioned(seed) else "fuse-group-norms,"  # such data is why that is no default
    flags = ["--passes", f"unroll-loops,fuse-swish,{norms}optimize", "--dim", f"*={least_size(seed)}.."]
    return [*flags, "--target", "onnxruntime" if seed % 11 < 5 else "standard"]


def follows_spec(model: onnx.ModelProto, held: dict[str, np.ndarray]) -> bool:
    """Beside the known departures: ONNX Runtime leaves the product of a matrix and an empty vector uninitialized,
    likewise an LSTM's of inputs without features, and does not check the sizes of a sequence's empty items."""
    for node in model.graph.node:
        if node.op_type == "MatMul" and any(held[name].shape == (0,) for name in node.input):
            return False
        if node.op_type == "LSTM" and held[node.input[0]].shape[-1] == 0:
            return False
        if node.op_type == "ConcatFromSequence" and any(item.size == 0 for item in held[node.input[0]]):
            return False
    return departure(model, {name: np.ones(1) if isinstance(a, list) else a for name, a in held.items()}) is None


def reference_runs(model: onnx.ModelProto, seed: int) -> list[Run]:
    return [
        (sizes, {each.name: held[each.name] for each in model.graph.input}, [held[o.name] for o in model.graph.output])
        for sizes, held in runs_of(model, seed)
        if follows_spec(model, held) and all(size >= least_size(seed) for size in sizes.values())
    ]


def optimizing_session(model: onnx.ModelProto) -> Any:
    """Without ReshapeFusion, which writes -1 for a computed size even where the other sizes can be 0."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    providers, unsound = ["CPUExecutionProvider"], ["ReshapeFusion"]
    return ort.InferenceSession(runnable_bytes(model), options, providers=providers, disabled_optimizers=unsound)


def agreement(got: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return np.array(False)
    tolerance = 1e-2 if got.dtype == np.float16 else 1e-4
    return np.isclose(got, wanted, tolerance, tolerance, equal_nan=True) if got.dtype.kind == "f" else got == wanted


def is_same(got: np.ndarray, wanted: np.ndarray) -> bool:
    if np.ma.is_masked(wanted) and np.all(np.ma.getmask(wanted)):
        return True
    return got.shape == wanted.shape and bool(np.all(agreement(got, np.ma.getdata(wanted)) | np.ma.getmask(wanted)))


def without_unstable(model: onnx.ModelProto, runs: Sequence[Run], seed: int) -> list[Run]:
    """Masks the outputs that the original itself changes when its inputs move by a few roundings, as at a pole."""
    session, rng = plain_session(model), np.random.default_rng(seed)

    def nudged(array: np.ndarray) -> np.ndarray:
        if array.dtype.kind != "f":
            return array
        reach = (4e-3 if array.dtype == np.float16 else 2e-6) * np.maximum(np.abs(array), 1)
        return np.asarray(array + reach * rng.uniform(-1, 1, array.shape), array.dtype)

    masked = []
    for sizes, inputs, outputs in runs:
        trials = [session.run(None, {name: nudged(array) for name, array in inputs.items()}) for _ in range(12)]
        marked: list[np.ndarray] = []
        for index, output in enumerate(outputs):
            stable = [np.broadcast_to(agreement(trial[index], output), output.shape) for trial in trials]
            marked.append(np.ma.masked_array(output, ~np.all(stable, axis=0)))
        masked.append((sizes, inputs, marked))
    return masked


def difference(model: onnx.ModelProto, runs: Sequence[Run], optimizing: bool = False) -> str:
    """Empty if the model gives the outputs of the runs."""
    sizes = None
    try:
        session = optimizing_session(model) if optimizing else plain_session(model)
        for sizes, inputs, outputs in runs:
            if not all(map(is_same, session.run(None, inputs), outputs)):
                return f"other outputs at {sizes}"
    except Exception as error:  # noqa: BLE001  (ONNX Runtime's errors share no other base)
        return f"fails at {sizes}: {str(error)[-200:]}"
    return ""


def passes_checker(model: onnx.ModelProto) -> bool:
    """The part of the checker that compares declared shapes with its own inference."""
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


def optimize(program: Path, source: Path, target: Path, flags: Sequence[str]) -> Any:
    done = subprocess.run([program, "optimize", source, "-o", target, "--json", *flags], capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode == 0 else f"exit {done.returncode}: {done.stderr.strip()}"


def judge(program: Path, folder: Path, seed: int) -> Verdict:
    model = graph_of(seed)
    if not (runs := reference_runs(model, seed)):
        return Verdict()
    original, once, twice = (folder / f"{name}.onnx" for name in ("original", "once", "twice"))
    onnx.save(model, original)
    if isinstance(report := optimize(program, original, once, flags_of(seed)), str):
        return Verdict(report)
    rules = {f"{run['pass']}: {rule}" for run in report["passes"] for rule in run["rules"]}
    verdict = Verdict("", [sizes for sizes, _, _ in runs], rules)
    if not any(run["changed"] for run in report["passes"]):
        return verdict
    result = onnx.load(once)
    # The reference shows every value, which rounds each to float16. The original as written may then not even run.
    if is_half(seed) and not (runs := [run for run in runs if not difference(model, [run]).startswith("fails")]):
        return Verdict()
    # Where ONNX Runtime rounds to float16 depends on the neighbouring nodes, so there any rule may move a rounding.
    may_round = is_half(seed) or any(name in rule for rule in rules for name in ROUNDING + REORDERING)
    if may_round and (difference(result, runs) or difference(result, runs, optimizing=True)):
        runs = without_unstable(model, runs, seed)
    if not report["converged"]:
        verdict.fault = "the passes do not converge"
    elif why := difference(result, runs):
        verdict.fault = why
    elif (why := difference(result, runs, optimizing=True)) and not difference(model, runs, optimizing=True):
        verdict.fault = f"under ONNX Runtime's optimizations: {why}"
    elif passes_checker(model) and not passes_checker(result):
        verdict.fault = "ONNX's checker refuses the result"
    elif report["nodes_after"] > report["nodes_before"] and not any(name in rule for rule in rules for name in GROWING):
        verdict.fault = "there are more nodes"
    elif isinstance(again := optimize(program, once, twice, flags_of(seed)), str):
        verdict.fault = f"optimizing again: {again}"
    elif changes := [f"{run['pass']} {list(run['rules'])}" for run in again["passes"] if run["changed"]]:
        verdict.fault = f"optimizing again changes it: {changes[0]}"
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=400, help="how many graphs")
    parser.add_argument(
        "--step", type=int, default=1, help="between seeds; with 7 and --first 5, all graphs are aimed at the fusions"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the graphs at fault")
    parser.add_argument("--rules", action="store_true", help="list in how many graphs each rule fired")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count * arguments.step, arguments.step)

    with tempfile.TemporaryDirectory() as folder:
        verdicts = isolated(lambda seed: judge(arguments.build / "dimguard", Path(folder), seed), seeds)
    # ONNX Runtime crashes on a few originals. If it survives the original, the crash is the result's fault.
    crashed = [seed for seed in seeds if seed not in verdicts]
    for seed in isolated(lambda seed: difference(graph_of(seed), reference_runs(graph_of(seed), seed), True), crashed):
        verdicts[seed] = Verdict("ONNX Runtime crashes on the result")

    faults = {seed: verdict.fault for seed, verdict in sorted(verdicts.items()) if verdict.fault}
    for seed, fault in faults.items():
        print(f"seed {seed}: {fault}")
        if arguments.keep:
            arguments.keep.mkdir(parents=True, exist_ok=True)
            onnx.save(graph_of(seed), arguments.keep / f"{seed}.onnx")
    fired = collections.Counter(rule for verdict in verdicts.values() for rule in verdict.rules)
    for rule, count in sorted(fired.items()) if arguments.rules else ():
        print(f"{count:6} {rule}")
    runs = [sizes for verdict in verdicts.values() for sizes in verdict.sizes]
    judged = sum(bool(verdict.sizes) for verdict in verdicts.values())
    zeros, ones = (sum(size in sizes.values() for sizes in runs) for size in (0, 1))
    print(f"{judged} of {len(seeds)} graphs ran, at {len(runs)} sets of sizes: {zeros} with a 0, {ones} with a 1")
    print(f"{len(fired)} rules fired, {len(faults)} graphs at fault")
    return 1 if faults or 2 * judged < len(seeds) else 0


if __name__ == "__main__":
    sys.exit(main())
