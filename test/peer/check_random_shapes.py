"""Compares the shapes that dimguard infers for random graphs with those that ONNX Runtime computes.

    check_random_shapes.py BUILD_DIR [--graphs N] [--seed FIRST] [--show-open]

Each graph is run at a dozen sizes, 0 and 1 among them. A graph counts if it runs at one or more. The check fails on a
wrong shape, element type or followed element, on a reported condition that a run violates, and on a refused graph.

On empty tensors, and in a few other corners, ONNX Runtime departs from the spec in the ways that
`random_graphs.departure` lists. There the spec wins: for a final reduction ONNX's reference evaluator gives the
truth, and the other runs, which the spec forbids or sizes differently, are set aside. The summary counts each kind.
"""

import argparse
import ast
import collections
import functools
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType

import numpy as np
import onnx
import onnx.reference
from onnx import TensorProto, helper
from random_graphs import OPSETS, departure, isolated, random_graph, runs_of

BATCH = 100  # graphs that share one model, and so one launch of dimguard
OFFSET = 1000  # a probe shows an element as a size, and sizes are not negative
FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1)}

Observed = dict[str, tuple[int, tuple[int, ...]]]  # each value's element type and shape


@dataclass
class Sample:
    seed: int
    model: onnx.ModelProto
    runs: list[tuple[dict[str, int], Observed]] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)


def add_probe(graph: onnx.GraphProto, name: str, prefix: str) -> None:
    """Adds `name_probe`, whose shape is max(elements + OFFSET, 0). None of its nodes requires anything."""
    graph.node.extend(
        [
            helper.make_node("Cast", [name], [f"{name}_cast"], to=TensorProto.INT64),
            helper.make_node("Reshape", [f"{name}_cast", f"{prefix}flat"], [f"{name}_flat"]),
            helper.make_node("Add", [f"{name}_flat", f"{prefix}offset"], [f"{name}_raised"]),
            helper.make_node("Less", [f"{name}_raised", f"{prefix}zero"], [f"{name}_negative"]),
            helper.make_node("Where", [f"{name}_negative", f"{prefix}zero", f"{name}_raised"], [f"{name}_sizes"]),
            helper.make_node("ConstantOfShape", [f"{name}_sizes"], [f"{name}_probe"]),
        ]
    )


def by_the_spec(model: onnx.ModelProto, held: Mapping[str, np.ndarray]) -> dict[str, np.ndarray] | None:
    """The run as ONNX's reference evaluator does it, if the graph ends in a reduction and all before that is sound.

    The evaluator is lax in its own ways, so it does not get the say on nodes that would follow.
    """
    before = onnx.ModelProto()
    before.CopyFrom(model)
    last = before.graph.node.pop()
    if not last.op_type.startswith("Reduce") or departure(before, held):
        return None
    inputs = {name: held[name] for name in last.input}
    declared = [[onnx.ValueInfoProto(name=name) for name in names] for names in (last.input, last.output)]
    alone = helper.make_model(
        helper.make_graph([last], "last", declared[0], declared[1]), opset_imports=model.opset_import
    )
    return {**held, last.output[0]: np.asarray(onnx.reference.ReferenceEvaluator(alone).run(None, inputs)[0])}


def observe(opset: int, seed: int) -> Sample:
    prefix = f"g{seed}_"
    sample = Sample(seed, random_graph(seed, opset, prefix))
    graph = sample.model.graph
    runs = []
    for sizes, held in runs_of(sample.model, seed):
        if not (reason := departure(sample.model, held)):
            runs.append((sizes, held))
            continue
        sample.departures.append(reason)
        if corrected := by_the_spec(sample.model, held):
            runs.append((sizes, corrected))

    names = [name for node in graph.node if node.op_type != "Constant" for name in node.output]
    # Sizes that no later node reads are checked through a probe.
    probed = [value.name for value in graph.output if value.type.tensor_type.elem_type == TensorProto.INT64]
    probed = [name for name in probed if opset >= 9 and all(held[name].shape == (1,) for _, held in runs)]
    for sizes, held in runs:
        seen = {name: (helper.np_dtype_to_tensor_dtype(held[name].dtype), held[name].shape) for name in names}
        seen |= {f"{name}_probe": (TensorProto.FLOAT, (max(int(held[name][0]) + OFFSET, 0),)) for name in probed}
        sample.runs.append((sizes, seen))
    for name, number in (("flat", -1), ("offset", OFFSET), ("zero", 0)) if probed else ():
        graph.initializer.append(helper.make_tensor(prefix + name, TensorProto.INT64, [1], [number]))
    for name in probed:
        add_probe(graph, name, prefix)
    return sample


@functools.cache
def compiled(formula: str) -> CodeType:
    """`select` becomes a conditional expression, so that the branch not taken may name an unknown size."""

    class Lazy(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            self.generic_visit(node)
            return ast.IfExp(*node.args) if ast.unparse(node.func) == "select" else node

    return compile(ast.fix_missing_locations(Lazy().visit(ast.parse(formula, mode="eval"))), "formula", "eval")


def evaluate(formula: str, sizes: Mapping[str, int]) -> int | None:
    """None if the formula names a size that no input gives."""
    try:
        return int(eval(compiled(formula), {"__builtins__": {}, **FUNCTIONS}, sizes))
    except NameError:
        return None


def faults_of(
    sample: Sample, types: Mapping[str, onnx.TypeProto.Tensor], conditions: Sequence[str]
) -> tuple[list[str], set[str]]:
    """What is wrong, and the values whose shape is open at some size."""
    faults, open_values = [], set()
    for sizes, seen in sample.runs:
        faults += [
            f"it runs at {sizes}, but is said to need {each}" for each in conditions if evaluate(each, sizes) == 0
        ]
        unknowns: dict[str, int] = {}  # one name is one size, even if nobody knows which
        for name, (dtype, shape) in seen.items():
            claim = types.get(name, onnx.TypeProto.Tensor())
            formulas = [str(dim.dim_value) if dim.HasField("dim_value") else dim.dim_param for dim in claim.shape.dim]
            try:
                said = [evaluate(formula, sizes) if formula else None for formula in formulas]
            except ZeroDivisionError:
                faults.append(f"{name}: {formulas} divides by zero at {sizes}")
                continue
            if None in said or not claim.HasField("shape"):
                open_values.add(name)
            wrong = claim.elem_type != dtype or (claim.HasField("shape") and len(said) != len(shape))
            for formula, size, real in zip(formulas, said, shape, strict=False):
                wrong |= real != (size if size is not None else unknowns.setdefault(formula, real) if formula else real)
            if wrong:
                faults.append(f"{name}: type {claim.elem_type} {formulas} is type {dtype} {list(shape)} at {sizes}")
    return faults, open_values


def report(sample: Sample, problem: str) -> None:
    text = onnx.printer.to_text(sample.model.graph)
    heading = f"seed {sample.seed}, opset {sample.model.opset_import[0].version}"
    print(f"{heading}: {problem}\n{text}\n".replace(f"g{sample.seed}_", ""), flush=True)


def check(samples: Sequence[Sample], arguments: argparse.Namespace, total: collections.Counter[str]) -> None:
    """Infers the samples as one model. If dimguard refuses that, its halves are tried."""
    model = onnx.ModelProto()
    model.CopyFrom(samples[0].model)
    for sample in samples[1:]:
        model.graph.MergeFrom(sample.model.graph)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(model, path)
        command = [arguments.build.resolve() / "dimguard", "infer", path, "-o", path, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        graph = onnx.load(path).graph
    if done.returncode != 0:
        if len(samples) == 1:
            total["refused"] += 1
            report(
                samples[0], f"it runs at {samples[0].runs[0][0]}, but exit status is {done.returncode}: {done.stderr}"
            )
        else:
            check(samples[: len(samples) // 2], arguments, total)
            check(samples[len(samples) // 2 :], arguments, total)
        return
    types = {value.name: value.type.tensor_type for value in [*graph.value_info, *graph.output]}
    conditions = [each["condition"] for each in json.loads(done.stdout)["conditions"]]
    for sample in samples:
        own = [each for each in conditions if f"g{sample.seed}_" in each]
        faults, open_values = faults_of(sample, types, own)
        values = {name for _, seen in sample.runs for name in seen}
        total.update(
            graphs=1, runs=len(sample.runs), conditions=len(own), values=len(values), exact=len(values - open_values)
        )
        if faults:
            total["wrong"] += 1
            report(sample, faults[0])
        elif open_values and arguments.show_open:
            report(sample, f"open: {sorted(open_values)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--graphs", type=int, default=2000, help="how many graphs that run are compared, at least")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--show-open", action="store_true", help="also print the graphs that have an open shape")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    total: collections.Counter[str] = collections.Counter(wrong=0, refused=0)
    departures: collections.Counter[str] = collections.Counter()
    seed = arguments.seed
    while total["graphs"] + total["refused"] < arguments.graphs:
        seeds = range(seed, (seed // BATCH + 1) * BATCH)
        samples = isolated(functools.partial(observe, OPSETS[seed // BATCH % len(OPSETS)]), seeds).values()
        running = [sample for sample in samples if sample.runs]
        total.update(never_ran=len(samples) - len(running), runtime_crashed=len(seeds) - len(samples))
        departures.update(reason for sample in samples for reason in sample.departures)
        if running:
            check(running, arguments, total)
        elif len(seeds) == BATCH:
            sys.exit("ONNX Runtime runs none of the graphs")
        seed = seeds.stop
    for reason, count in sorted(departures.items()):
        print(f"the spec wins in {count} runs: in ONNX Runtime, {reason}")
    print(json.dumps(total))
    return 1 if total["wrong"] or total["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
