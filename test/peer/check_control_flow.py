"""Compares the shapes that dimguard infers through random control flow with those that ONNX Runtime computes.

    check_control_flow.py BUILD_DIR [--graphs N] [--seed FIRST] [--show-open]

The graphs nest If, Loop, Scan, SequenceMap, sequences and calls around a few operators on matrices. Conditions and trip
counts come from the sizes, so that branches are taken both ways and loops run 0, 1 and more times. No tensor is empty,
but for the stack of a loop that never runs. Each annotated model must also load in ONNX Runtime and give the same shapes.
"""

import argparse
import collections
import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from check_random_shapes import Observed, Sample, check
from onnx import helper
from random_graphs import isolated

BATCH = 25
HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>'
FUNCTION = (
    '<domain: "local", opset_import: ["": 18]> Join <along>(a, b) => (y) { y = Concat<axis: int = @along>(a, b) }'
)


class Writer:
    """Writes the nodes of one graph in ONNX's text syntax. Every value of `pool` is a float matrix."""

    def __init__(self, rng: random.Random, names: "itertools.count[int]", prefix: str, pool: list[str], depth: int):
        self.rng, self.names, self.prefix, self.pool, self.depth = rng, names, prefix, list(pool), depth
        self.lines: list[str] = []
        self.observed: list[str] = []

    def name(self) -> str:
        return f"{self.prefix}v{next(self.names)}"

    def add(self, call: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {call}")
        return name

    def number(self, value: int | list[int]) -> str:
        return self.add(f"Constant<value_int{'s' * isinstance(value, list)} = {value}>()")

    def pick(self) -> str:
        return self.rng.choice(self.pool[-3:] if self.rng.random() < 0.7 else self.pool)

    def size(self) -> str:
        return self.add(f"Gather({self.add(f'Shape({self.pick()})')}, {self.number(self.rng.randrange(2))})")

    def condition(self) -> str:
        other = self.size() if self.rng.random() < 0.3 else self.number(self.rng.randint(1, 3))
        return self.add(f"{self.rng.choice(['Equal', 'Less', 'Greater'])}({self.size()}, {other})")

    def inner(self, *inputs: str) -> "Writer":
        return Writer(self.rng, self.names, self.prefix, [*self.pool, *inputs], self.depth + 1)

    def result(self) -> str:
        for _ in range(self.rng.randint(0, 2)):
            self.step()
        return self.add(f"Identity({self.pool[-1]})")

    def graph(self, inputs: str, outputs: list[str]) -> str:
        return f"{self.name()} ({inputs}) => ({', '.join(outputs)}) {{ {'  '.join(self.lines)} }}"

    def all_indices(self, x: str) -> str:
        """A size that only the data decides, and that is not 0."""
        positive = self.add(f"Exp({self.add(f'Tanh({x})')})")
        return self.add(f"NonZero({positive})")

    def plain(self) -> str:
        x, y, axis = self.pool[-1] if self.depth else self.pick(), self.pick(), self.rng.randrange(2)
        calls = [
            lambda: f"Add({x}, {y})",
            lambda: f"MatMul({x}, {y})",
            lambda: f"Transpose({x})",
            lambda: f"Concat<axis = {axis}>({x}, {y})",
            lambda: f"local.Join<along = {axis}>({x}, {y})",
            lambda: f"ReduceMax({x}, {self.number([axis])})",
            lambda: f"Slice({x}, {self.number([0])}, {self.number([2])}, {self.number([axis])})",
            lambda: f"Pad({x}, {self.number([axis, 0, 0, 1 - axis])})",
            lambda: f"Cast<to = 1>({self.all_indices(x)})",
        ]
        return self.add(self.rng.choices(calls, [3, 2, 2, 2, 1, 2, 2, 2, 0.3])[0]())

    def branch(self) -> str:
        yes, no = self.inner(), self.inner()
        branches = f"then_branch = {yes.graph('', [yes.result()])}, else_branch = {no.graph('', [no.result()])}"
        return self.add(f"If({self.condition()})<{branches}>")

    def loop_parts(self, body: "Writer", counter: str, flag: str) -> tuple[str, str]:
        """The operands that bound a loop, and the value that tells its body whether to go on."""
        trips = self.number(self.rng.randint(0, 3))
        if self.rng.random() < 0.7:
            trips = self.add(f"Min({self.add(f'Sub({self.size()}, {self.number(1)})')}, {self.number(3)})")
        entered = self.condition() if self.rng.random() < 0.3 else '""'
        exits = [
            lambda: body.add(f"Identity({flag})"),
            body.condition,
            lambda: body.add(f"Less({counter}, {body.number(1)})"),
        ]
        return f"{trips}, {entered}", self.rng.choices(exits, [6, 1, 1])[0]()

    def loop(self) -> str:
        counter, flag, first, second = (self.name() for _ in range(4))
        body = self.inner(second, first)
        carried = [body.result(), body.add(f"Identity({self.rng.choice([first, second])})")]
        stacked = body.add(f"Identity({self.rng.choice([*carried, self.pick()])})")
        bounds, goes_on = self.loop_parts(body, counter, flag)
        # Given no rank, ONNX Runtime makes the stack of a loop that never runs a list.
        outputs = [goes_on, *carried] + [f"float[?, ?] {stacked}"] * (self.depth == 0 and self.rng.random() < 0.5)
        graph = body.graph(f"int64 {counter}, bool {flag}, float[?, ?] {first}, float[?, ?] {second}", outputs)
        results = [self.name() for _ in outputs[1:]]
        self.lines.append(f"{', '.join(results)} = Loop({bounds}, {self.pick()}, {self.pick()})<body = {graph}>")
        self.observed += results[1:]
        return results[0]

    def scan(self) -> str:
        state, item, axis = self.name(), self.name(), self.rng.randrange(2)
        body = self.inner(state)
        body.pool.insert(-1, body.add(f"Unsqueeze({item}, {body.number([axis])})"))
        graph = body.graph(f"float[?, ?] {state}, float[?] {item}", [body.result(), body.add(f"Neg({item})")])
        final, stack = self.name(), self.name()
        axes = f"scan_input_axes = [{axis}], scan_output_axes = [{self.rng.randrange(-2, 2)}]"
        self.lines.append(
            f"{final}, {stack} = Scan({self.pick()}, {self.pick()})<num_scan_inputs = 1, {axes}, body = {graph}>"
        )
        self.observed += [final, stack]
        return self.rng.choice([final, stack])

    def sequence(self) -> str:
        if self.rng.random() < 0.5:
            items = self.add(
                f"SplitToSequence<axis = {self.rng.randrange(2)}>({self.pick()}, {self.number(self.rng.randint(1, 2))})"
            )
        else:
            items = self.add(f"SequenceConstruct({', '.join(self.pick() for _ in range(self.rng.randint(1, 3)))})")
        for edit in self.rng.sample(["insert", "erase", "map", "append"], self.rng.randint(0, 2)):
            place = self.number(self.rng.randint(-1, 1))
            if edit == "insert":
                items = self.add(f"SequenceInsert({items}, {self.pick()}, {place})")
            elif edit == "erase":
                items = self.add(f"SequenceErase({items}, {place})")
            elif edit == "map":
                body = self.inner(item := self.name())
                items = self.add(
                    f"SequenceMap({items})<body = {body.graph(f'float[?, ?] {item}', ['float[?, ?] ' + body.result()])}>"
                )
            else:
                counter, flag, carried = (self.name() for _ in range(3))
                body = self.inner()
                longer = body.add(f"SequenceInsert({carried}, {body.result()})")
                bounds, goes_on = self.loop_parts(body, counter, flag)
                start = self.rng.choice([items, self.add("SequenceEmpty()")])
                graph = body.graph(f"int64 {counter}, bool {flag}, {carried}", [goes_on, longer])
                items = self.add(f"Loop({bounds}, {start})<body = {graph}>")
        if self.rng.random() < 0.5:
            return self.add(f"SequenceAt({items}, {self.number(self.rng.randint(-2, 1))})")
        return self.add(f"ConcatFromSequence<axis = {self.rng.randrange(2)}>({items})")

    def step(self) -> None:
        nested = [2, 2, 0.5, 1] if self.depth == 0 else [0.4, 0.3, 0.1, 0.2] if self.depth < 3 else [0] * 4
        steps = [self.plain, self.branch, self.loop, self.scan, self.sequence]
        self.pool.append(self.rng.choices(steps, [2, *nested])[0]())
        self.observed.append(self.pool[-1])


def shapes_in_runtime(model: onnx.ModelProto, sizes: list[dict[str, int]]) -> list[Observed | None]:
    """None where the model does not run."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception:  # noqa: BLE001  (its errors have no common base)
        return [None] * len(sizes)
    runs: list[Observed | None] = []
    for given in sizes:
        shapes = {x.name: [given[dim.dim_param] for dim in x.type.tensor_type.shape.dim] for x in model.graph.input}
        try:
            arrays = session.run(None, {name: np.ones(shape, np.float32) for name, shape in shapes.items()})
        except Exception:  # noqa: BLE001
            runs.append(None)
            continue
        runs.append(
            {
                y.name: (helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
                for y, a in zip(model.graph.output, arrays, strict=True)
            }
        )
    return runs


def observe(seed: int) -> Sample:
    rng, prefix = random.Random(seed), f"g{seed}_"
    a, b, c = (prefix + name for name in "abc")
    inputs = {f"{prefix}x": f"{a}, {b}", f"{prefix}y": rng.choice([f"{b}, {c}", f"{c}, {b}", f"{a}, {b}"])}
    writer = Writer(rng, itertools.count(), prefix, list(inputs), 0)
    for _ in range(rng.randint(1, 3)):
        writer.step()
    signature = ", ".join(f"float[{shape}] {name}" for name, shape in inputs.items())
    sample = Sample(
        seed, onnx.parser.parse_model(HEADER + writer.graph(signature, sorted(set(writer.observed))) + FUNCTION)
    )
    sizes = [dict(zip((a, b, c), each, strict=True)) for each in itertools.product((1, 2, 3), repeat=3)]
    sample.runs = [
        (given, seen) for given, seen in zip(sizes, shapes_in_runtime(sample.model, sizes), strict=True) if seen
    ]
    return sample


def survives_annotation(sample: Sample, build: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(sample.model, path)
        subprocess.run([build / "dimguard", "infer", path, "-o", path], capture_output=True, check=False)
        runs = shapes_in_runtime(onnx.load(path), [sizes for sizes, _ in sample.runs])

    def filled(seen: Observed) -> Observed:  # ONNX Runtime sizes an empty stack by the body's declarations
        return {name: each for name, each in seen.items() if 0 not in each[1]}

    return all(
        after is not None and filled(after) == filled(before)
        for after, (_, before) in zip(runs, sample.runs, strict=True)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--graphs", type=int, default=200, help="how many graphs are made")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--show-open", action="store_true", help="also print the graphs that have an open shape")
    arguments = parser.parse_args()

    total: collections.Counter[str] = collections.Counter(wrong=0, refused=0, broken=0)
    end = arguments.seed + arguments.graphs
    for first in range(arguments.seed, end, BATCH):
        samples = [
            sample for sample in isolated(observe, range(first, min(first + BATCH, end))).values() if sample.runs
        ]
        if samples:
            check(samples, arguments, total)
        for sample in samples:
            if not survives_annotation(sample, arguments.build):
                total["broken"] += 1
                print(f"seed {sample.seed}: the annotated model does not run as the original does")
    print(json.dumps(total))
    return 1 if total["wrong"] or total["refused"] or total["broken"] or total["graphs"] < arguments.graphs // 2 else 0


if __name__ == "__main__":
    sys.exit(main())
