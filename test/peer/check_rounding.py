"""Runs each rule that may round differently in ONNX Runtime, on ill-conditioned data and constants.

The truth is the original graph in double precision. The result of the default pipeline must be finite wherever the
original is, and its error at most `SLACK` times the larger of the original's error and one rounding of the output.
Every rule that docs/passes.md marks with ≈ must fire somewhere; those that run on request get their pass named.
"""

import argparse
import collections
import itertools
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.reference
from onnx import helper, numpy_helper
from random_graphs import plain_session

SLACK = 32
OPSET = 23
UNSAFE = "fuse-norms"  # fuses layer norms on request only, because they fail this check

MEAN = "m = ReduceMean(x, last) d = Sub(x, m)"
ROOT = "p = Pow(d, two) v = ReduceMean(p, last) e = Add(v, eps) r = Sqrt(e)"
PIECES = "p, q = Split<axis = -1, num_outputs = 2>(x) s = MatMul(p, H1) t = MatMul(q, H2)"
CUBIC = "c = Pow(x, three) d = Mul(c, cubic) e = Add(x, d) f = Mul(e, slope) g = Tanh(f)"
GATE = "h = Add(g, one) i = Mul(x, h) y = Mul(i, half)"
TOWERS = "x1, x2, x3, x4, x5 = Split<axis = 1, num_outputs = 5>(wide) {} y = Concat<axis = 1>(t1, t2, t3, t4, t5)"
INPUTS = {"x": [6, 8], "a": [6, 8], "minus_a": [6, 8], "rows": [2, 3, 8], "image": [2, 8, 5], "wide": [6, 40]}
# Capitals are drawn: weights W, H and K, factors S and F, offsets B, and variances V.
DRAWN = {"W": [8, 8], "H": [4, 8], "K": [8, 8, 2], "S": [8], "F": [], "B": [8], "V": [8]}
NUMBERS = {"one": 1, "two": 2, "three": 3, "half": 0.5, "eps": 1e-5, "cubic": 0.044715}
NUMBERS |= {"root": 2**0.5, "slope": (2 / np.pi) ** 0.5}
LISTS = {"last": [-1], "flat": [6, 8], "unflat": [2, 3, 8]}


def towers(layer: str) -> str:
    return TOWERS.format(" ".join(layer.replace("#", str(i)) for i in range(1, 6)))


GRAPHS = {  # by the passes to run
    "optimize": [
        "c = MatMul(W1, W2) d = Tanh(c) e = Softmax(W3) f = Add(d, e) y = MatMul(x, f)",
        f"{MEAN} {ROOT} y = Div(d, r)",
        f"{MEAN} {ROOT} i = Reciprocal(r) n = Mul(d, i) s = Mul(n, S1) y = Add(s, B1)",
        "n = LayerNormalization(x, ones) s = Mul(n, S1) y = Add(s, B1)",
        f"d = Neg(x) {ROOT} n = Div(d, r) y = Mul(n, S1)",
        "b = Abs(a) r = Sqrt(b) i = Reciprocal(r) y = Mul(x, i)",
        f"d = Div(x, root) g = Erf(d) {GATE}",
        f"{CUBIC} {GATE}",
        "t = Transpose(a) y = MatMul(x, t)",
        "p = MatMul(x, W1) y = Add(p, a)",
        "c = Conv(image, K1, B1) y = BatchNormalization(c, S1, B2, B3, V1)",
        "c = ConvTranspose(image, K1) y = BatchNormalization(c, S1, B2, B3, V1)",
        "p = MatMul(x, W1) y = Mul(p, F1)",
        "p = Gemm(x, W1, B1) y = Div(p, S1)",
        "p = Gemm(x, W1, B1) y = Sub(p, B1)",
        "p = Gemm(x, W1, B1) y = Add(p, B2)",
        "p = MatMul(rows, W1) s = MatMul(p, image) y = Mul(s, F1)",
        "s = Mul(x, F1) y = MatMul(s, W1)",
        f"{PIECES} u = Add(s, t) c = Add(a, minus_a) y = Add(u, c)",
        f"{PIECES} u = Add(s, a) c = Add(u, minus_a) y = Add(c, t)",
        f"{PIECES} u = Add(s, B1) c = Add(t, B2) y = Add(u, c)",
        "p = Gemm(x, W1, B1) q = Gemm(x, W2, B2) r = Gemm(x, W3, B3) y = Concat<axis = 1>(p, q, r)",
    ],
    "fuse-batches": [
        towers("t# = Gemm(x#, W#, B#)"),
        towers("t# = LayerNormalization(x#, S#, B#)"),
        towers("t# = Tanh(x#)"),
    ],
    "unflatten-products": ["f = Reshape(rows, flat) p = Gemm(f, W1, B1) y = Reshape(p, unflat)"],
    "fuse-norms": [f"{MEAN} {ROOT} y = Div(d, r)"],
}

# From standard normal numbers, and a magnitude at which the type has only a few digits to spare.
DATA: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "plain": lambda noise, big: noise,
    "large mean": lambda noise, big: noise + big,
    "constant rows": lambda noise, big: np.broadcast_to(noise[..., :1] * 20, noise.shape),
    "cancelling": lambda noise, big: noise + big * (-1) ** np.arange(noise.shape[-1]),
    "large": lambda noise, big: noise * big,
    "small": lambda noise, big: noise / big,
}
# What the weights, factors and offsets are multiplied by, as powers of that magnitude.
CONSTANTS = {
    "plain": (0, 0, 0),
    "small factors": (-1, -2.2, 0),
    "large factors": (-1, 1, 0),
    "large offsets": (0, 0, 1),
}
BIG = {np.float32: 1e4, np.float16: 100.0}


def model_of(body: str, dtype: Any, tensors: dict[str, np.ndarray]) -> onnx.ModelProto:
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes = onnx.parser.parse_graph(f"g () => () {{ {body} }}").node
    read = {name for node in nodes for name in node.input}
    inputs = [helper.make_tensor_value_info(name, code, shape) for name, shape in INPUTS.items() if name in read]
    stored = {name: array.astype(dtype) for name, array in tensors.items()}
    stored |= {name: np.array(entries, np.int64) for name, entries in LISTS.items()}
    constants = [numpy_helper.from_array(array, name) for name, array in stored.items() if name in read]
    graph = helper.make_graph(nodes, "g", inputs, [helper.make_tensor_value_info("y", code, None)], constants)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", OPSET)])


def draw_constants(rng: np.random.Generator, dtype: Any, powers: tuple[float, float, float]) -> dict[str, np.ndarray]:
    tensors = {name: np.array(number, dtype) for name, number in NUMBERS.items()} | {"ones": np.ones(8, dtype)}
    for (letter, shape), index in itertools.product(DRAWN.items(), range(1, 6)):
        power = 0 if letter == "V" else powers[0 if letter in "WHK" else 1 if letter in "SF" else 2]
        signs = 1 if letter == "V" else rng.choice((-1, 1), shape)
        tensors[f"{letter}{index}"] = np.array(signs * rng.uniform(0.5, 1.5, shape) * BIG[dtype] ** power, dtype)
    return tensors


def draw_inputs(rng: np.random.Generator, dtype: Any, kind: str) -> dict[str, np.ndarray]:
    inputs = {name: DATA[kind](rng.standard_normal(shape), BIG[dtype]) for name, shape in INPUTS.items()}
    if kind == "plain":  # terms that dwarf the rest, and cancel
        inputs["a"] = inputs["a"] * BIG[dtype] ** 2
    return {name: array.astype(dtype) for name, array in (inputs | {"minus_a": -inputs["a"]}).items()}


def fault_of(truth: np.ndarray, by_spec: np.ndarray, before: np.ndarray, after: np.ndarray) -> str:
    sound = np.isfinite(truth) & np.isfinite(before)
    if not sound.any():
        return ""
    if not np.isfinite(after[sound]).all():
        return "it is no longer finite"
    limits = np.finfo(before.dtype)
    old, new = (np.abs(each[sound] - truth[sound]).max() for each in (before, after))
    # ONNX Runtime keeps float16 values in float32 between nodes. Rounding each of them, as the spec does, is no fault.
    if before.dtype == np.float16 and np.isfinite(by_spec[sound]).all():
        old = max(old, np.abs(by_spec[sound] - truth[sound]).max())
    rounding = max(float(limits.eps) * np.abs(truth[sound]).max(), float(limits.smallest_subnormal))
    return f"the error grows from {old:.3g} to {new:.3g}" if new > SLACK * max(old, rounding) else ""


def check(program: Path, passes: str, body: str, seed: int, fired: collections.Counter[str]) -> list[str]:
    faults = []
    rng = np.random.default_rng(seed)
    for dtype, (constants, powers) in itertools.product(BIG, CONSTANTS.items()):
        if constants != "plain" and not re.search(r"[A-Z]\d", body):
            continue
        tensors = draw_constants(rng, dtype, powers)
        original = model_of(body, dtype, tensors)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            onnx.save(original, path)
            command: list[str | Path] = [program, "optimize", path, "-o", path, "--json", "--passes", passes]
            report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            sessions = [plain_session(original), plain_session(onnx.load(path))]
        rules = sorted({rule for run in report["passes"] for rule in run["rules"]})
        fired.update(rules)
        exact = onnx.reference.ReferenceEvaluator(model_of(body, np.float64, tensors))
        stepwise = onnx.reference.ReferenceEvaluator(original)
        for kind in DATA if rules else ():
            drawn = draw_inputs(rng, dtype, kind)
            inputs = {each.name: drawn[each.name] for each in original.graph.input}
            truth = np.asarray(exact.run(None, {name: array.astype(np.float64) for name, array in inputs.items()})[0])
            by_spec = np.asarray(stepwise.run(None, inputs)[0])
            if fault := fault_of(truth, by_spec, *(session.run(None, inputs)[0] for session in sessions)):
                faults.append(f"{rules}, {dtype.__name__}, {constants} constants, {kind} data: {fault}\n  {body}")
    return faults


def marked_rules() -> set[str]:
    table = (Path(__file__).parents[2] / "docs/passes.md").read_text()
    return {rule for cell in re.findall(r"\|([^|\n]*)≈", table) for rule in re.findall(r"`([\w-]+)`", cell)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--draws", type=int, default=1, help="how often to draw all constants and data")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    fired: collections.Counter[str] = collections.Counter()
    found: dict[str, list[str]] = {passes: [] for passes in GRAPHS}
    for seed, (passes, bodies) in itertools.product(range(arguments.draws), GRAPHS.items()):
        for body in bodies:
            found[passes] += check(arguments.build / "dimguard", passes, body, seed, fired)
    if not found.pop(UNSAFE):
        print(f"{UNSAFE} passes in this ONNX Runtime, so it could join the default pipeline")
    faults = [fault for each in found.values() for fault in each]
    faults += [f"{rule} never fired" for rule in sorted(marked_rules() - set(fired))]
    print(*faults, f"{len(marked_rules())} rules, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
