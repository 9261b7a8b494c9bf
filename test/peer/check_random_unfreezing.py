"""Freezes seeded random dynamic graphs, unfreezes them, and has ONNX Runtime compare at several batch sizes.

Odd seeds are graphs that keep their samples apart. None may be refused, and each must give what it gave before it was
frozen. Even seeds are general graphs, in which any one dimension is taken for the batch. They may be refused; else they
must give the frozen graph's results, sample by sample. Most are frozen at 1, and some at 2 or 3.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from batched_graphs import BATCH, batched_graph
from check_random_rewrites import Run, difference, follows_spec, passes_checker, without_unstable
from onnx import numpy_helper
from random_graphs import isolated, plain_session, random_graph, random_inputs, runs_of

BATCHES = (1, 2, 3, 5)
# Any other refusal is a fault.
REASONS = ["it may mix", "has a part for each", "no axis of", "differs between samples", "each sample's data"]
REASONS += ["there is no rule", "not known", "interleaves the samples", "has the size", "from its own result"]
Arrays = dict[str, np.ndarray]


@dataclass
class Verdict:
    compared: bool = False
    refusal: str = ""
    fault: str = ""


@dataclass
class Frozen:
    model: onnx.ModelProto
    size: int
    axes: dict[str, int | None]  # by input
    sizes: dict[str, int]  # of the dimensions that it still has


def frozen_size(seed: int) -> int:
    return random.Random(seed).choice((1, 1, 1, 1, 1, 1, 2, 3))


def with_sizes(model: onnx.ModelProto, sizes: Mapping[str, int]) -> onnx.ModelProto:
    result = onnx.ModelProto()
    result.CopyFrom(model)
    for value in [*result.graph.input, *result.graph.output]:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in sizes:
                dim.dim_value = sizes[dim.dim_param]
    return result


def bake(graph: onnx.GraphProto, held: Arrays) -> None:
    """Makes a constant of whatever follows from the sizes, as an exporter does."""
    known = {tensor.name for tensor in graph.initializer}
    outputs = {value.name for value in graph.output}
    for node in list(graph.node):
        if outputs.isdisjoint(node.output) and (node.op_type in ("Shape", "Size") or known >= set(node.input) - {""}):
            known.update(node.output)
            graph.initializer.extend(numpy_helper.from_array(held[name], name) for name in node.output)
            graph.node.remove(node)


def fails_on_a_batch(model: onnx.ModelProto, held: Arrays) -> bool:
    """With several samples, ONNX Runtime divides by zero in an Einsum of an empty operand, and does not broadcast a
    MatMul of no matrices."""
    operands = [(node.op_type, np.shape(held[name])) for node in model.graph.node for name in node.input if name]
    return any(0 in {"Einsum": shape, "MatMul": shape[:-2]}.get(op, ()) for op, shape in operands)


def freeze(model: onnx.ModelProto, batch: str, seed: int) -> Frozen | None:
    """With all sizes baked in, or else with only the batch declared as a number."""
    rng, size = random.Random(seed), frozen_size(seed)
    fixed = with_sizes(model, {batch: size})
    runs = [
        (sizes, held)
        for sizes, held in runs_of(fixed, seed)
        if follows_spec(fixed, held) and not fails_on_a_batch(fixed, held)
    ]
    if not runs:
        return None
    sizes, held = rng.choice([run for run in runs if 0 not in run[0].values()] or runs)
    if rng.random() < 0.7:
        fixed, sizes = with_sizes(fixed, sizes), {}
        bake(fixed.graph, held)
        if not any(runs_of(fixed, seed)):  # with numbers, ONNX Runtime's inference sees what its kernels let pass
            return None
    names = {value.name: [dim.dim_param for dim in value.type.tensor_type.shape.dim] for value in model.graph.input}
    return Frozen(
        fixed, size, {name: dims.index(batch) if batch in dims else None for name, dims in names.items()}, sizes
    )


def sample_of(array: np.ndarray, place: Mapping[str, Any], count: int, index: int) -> np.ndarray:
    """With an axis for the groups before that of the samples."""
    if place["is_new"]:
        return array[None, None]
    axis, groups = place["axis"], place["groups"]
    parted = array.reshape(
        *array.shape[:axis], groups, count, array.shape[axis] // groups // count, *array.shape[axis + 1 :]
    )
    return np.take(parted, index, axis + 1)


def sample_by_sample(
    frozen: Frozen, session: Any, inputs: Arrays, count: int, places: Sequence[Any]
) -> list[np.ndarray]:
    """Each sample takes its turn in each place of the frozen batch, beside its neighbours."""
    results = []
    for index in range(count):
        place = index % frozen.size
        group = [(index - place + offset) % count for offset in range(frozen.size)]
        given = {
            name: inputs[name] if at is None else np.take(inputs[name], group, at) for name, at in frozen.axes.items()
        }
        outputs = zip(session.run(None, given), places, strict=True)
        results.append([y if at["axis"] is None else sample_of(y, at, frozen.size, place) for y, at in outputs])
    joined = []
    for samples, at in zip(zip(*results, strict=True), places, strict=True):
        if at["axis"] is None:
            assert all(np.array_equal(each, samples[0], equal_nan=True) for each in samples), "a shared output varies"
            joined.append(samples[0])
            continue
        whole, axis = np.stack(samples, at["axis"] + 1), at["axis"]
        joined.append(
            whole.reshape(*whole.shape[:axis], np.prod(whole.shape[axis : axis + 3]), *whole.shape[axis + 3 :])
        )
    return joined


def expected_runs(model: onnx.ModelProto, frozen: Frozen, result: onnx.ModelProto, report: Any, seed: int) -> list[Run]:
    session = plain_session(model if seed % 2 else frozen.model)
    runs = []
    for count in BATCHES:
        sizes = frozen.sizes | {report["dimension"]: count}
        inputs = random_inputs(result, sizes, 3 * (seed + count))
        try:
            if seed % 2:
                runs.append((sizes, inputs, session.run(None, inputs)))
            else:
                runs.append((sizes, inputs, sample_by_sample(frozen, session, inputs, count, report["outputs"])))
        except Exception as error:
            if "onnxruntime" not in type(error).__module__:  # else the original does not run on these data
                raise
    return runs


def graphs_of(seed: int) -> tuple[onnx.ModelProto, Frozen | None]:
    model = batched_graph(seed, picks=frozen_size(seed) == 1) if seed % 2 else random_graph(seed)
    names = sorted({dim.dim_param for value in model.graph.input for dim in value.type.tensor_type.shape.dim} - {""})
    return model, freeze(model, BATCH if seed % 2 else random.Random(seed).choice(names), seed) if names else None


def judge(program: Path, folder: Path, seed: int) -> Verdict:
    model, frozen = graphs_of(seed)
    if frozen is None:
        return Verdict()
    source, target = folder / f"{seed}.onnx", folder / f"{seed}.unfrozen.onnx"
    onnx.save(frozen.model, source)
    # Among several axes of size 1, nothing tells which one an output's batch was.
    axes = {model.graph.output[0].name: 0} if seed % 2 else frozen.axes
    flags = [f"--batch-axis={name}={axis}".lower() for name, axis in axes.items()]
    done = subprocess.run([program, "unfreeze", source, "-o", target, "--json", *flags], capture_output=True, text=True)
    if done.returncode != 0:
        reason = done.stderr.strip().partition("can't be unfrozen: ")[2]
        reason = reason if any(known in reason for known in REASONS) else ""
        return Verdict(refusal=reason) if reason and not seed % 2 else Verdict(fault=f"{done.stderr.strip()} {flags}")
    result = onnx.load(target)
    try:
        runs = expected_runs(model, frozen, result, json.loads(done.stdout), seed)
    except (AssertionError, ValueError) as error:
        return Verdict(fault=f"the samples can't be joined as reported: {error} {flags}")
    why = difference(result, runs)
    if why.startswith("other outputs"):  # a kernel may round otherwise on a batch
        why = difference(result, masked_like(runs, result, seed))
    if not why and passes_checker(frozen.model) and not passes_checker(result):
        why = "ONNX's checker refuses the result"
    return Verdict(compared=len(runs) > 1, fault=why and f"{why} {flags}")


def masked_like(runs: Sequence[Run], result: onnx.ModelProto, seed: int) -> list[Run]:
    """Without the elements that a few roundings of the inputs change."""
    session = plain_session(result)
    own = without_unstable(result, [(sizes, inputs, session.run(None, inputs)) for sizes, inputs, _ in runs], seed)
    return [
        (
            sizes,
            inputs,
            [np.ma.masked_array(y, np.ma.getmask(z)) if y.shape == z.shape else y for y, z in zip(ys, zs, strict=True)],
        )
        for (sizes, inputs, ys), (_, _, zs) in zip(runs, own, strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=300, help="how many graphs")
    parser.add_argument("--keep", type=Path, help="a folder for the graphs and their results")
    parser.add_argument("--refusals", action="store_true", help="count the refusals by reason")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        verdicts = isolated(lambda seed: judge(arguments.build / "dimguard", folder, seed), seeds)
        # ONNX Runtime crashes on a few originals. Once there is a result, it has survived the original.
        for seed in seeds:
            if seed not in verdicts and (folder / f"{seed}.onnx").exists():
                verdicts[seed] = Verdict(fault="ONNX Runtime crashes, or time is up")

    faults = {seed: verdict.fault for seed, verdict in sorted(verdicts.items()) if verdict.fault}
    for seed, fault in faults.items():
        print(f"seed {seed}: {fault}")
    refusals = collections.defaultdict(list)
    for seed, verdict in verdicts.items():
        if verdict.refusal:
            refusals[re.sub(r"'[^']*'|\d+", "_", verdict.refusal)].append(seed)
    for reason, refused in sorted(refusals.items()) if arguments.refusals else ():
        print(f"{len(refused):5}, as seed {refused[0]}: {reason}")
    compared = [seed for seed, verdict in verdicts.items() if verdict.compared]
    at_one = sum(frozen_size(seed) == 1 for seed in compared)
    print(f"of {len(seeds)} graphs, {len(compared)} were unfrozen and compared, {at_one} of them frozen at 1")
    print(f"{sum(map(len, refusals.values()))} were refused, {len(faults)} at fault")
    return 1 if faults or 2 * len(compared) < len(seeds) else 0


if __name__ == "__main__":
    sys.exit(main())
