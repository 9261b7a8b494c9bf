"""Compares `dimguard run` with ONNX Runtime on single nodes with seeded random inputs and attributes.

    check_evaluator.py BUILD_DIR [--seed N] [--rounds N]

It covers what ONNX's own operator tests leave out: old opsets, combinations of attributes, and contrib operators.
A node that ONNX Runtime refuses is skipped, but every operator must be compared at least once.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

MICROSOFT = "com.microsoft"


def node(op: str, inputs: Sequence[Any], opset: int = 19, outputs: str = "y", **attributes: Any) -> onnx.ModelProto:
    """A model of one node, whose inputs are initializers. Each letter of `outputs` is one; `_` omits one."""
    domain, _, op_type = op.rpartition(".")
    names = ["" if array is None else f"in{n}" for n, array in enumerate(inputs)]
    stored = [numpy_helper.from_array(np.asarray(a), name) for a, name in zip(inputs, names, strict=True) if name]
    results = [letter.strip("_") for letter in outputs]
    made = helper.make_node(op_type, names, results, domain=domain, **attributes)
    graph = helper.make_graph([made], "g", [], [onnx.ValueInfoProto(name=name) for name in results if name], stored)
    imports = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


class Draw:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def floats(self, *sizes: int) -> np.ndarray:
        return np.asarray(self.random.standard_normal(sizes), np.float32)

    def array(self, low: int, high: int, sizes: Sequence[int], dtype: type = np.int64) -> np.ndarray:
        return np.asarray(self.random.integers(low, high, tuple(sizes), endpoint=True), dtype)

    def ints(self, low: int, high: int, count: int) -> list[int]:
        return [int(each) for each in self.array(low, high, [count])]

    def one(self, *choices: Any) -> Any:
        return choices[self.random.integers(len(choices))]


def windows(d: Draw) -> Iterator[onnx.ModelProto]:
    axes, group = d.one(1, 2, 3), d.one(1, 2)
    x, kernel = d.floats(2, 4, *d.ints(5, 8, axes)), d.ints(2, 3, axes)
    padded = {"pads": d.ints(0, 1, 2 * axes), "dilations": d.ints(1, 2, axes)}
    same = {"auto_pad": d.one("SAME_UPPER", "SAME_LOWER", "VALID")}
    window = {"strides": d.ints(1, 2, axes), **d.one(padded, padded, same)}
    w = d.floats(6, 4 // group, *kernel)
    yield node("Conv", [x, w, d.floats(6)], d.one(7, 11), group=group, **window)
    yield node("Conv", [x, d.floats(3, 4, *[1] * axes)], **window)
    yield node("Conv", [d.floats(1, 48, 40, 30), d.floats(2, 48, 3, 3) / 8], pads=d.ints(0, 2, 4))  # several tiles
    yield node("ConvTranspose", [x, d.floats(4, 3, *kernel), d.floats(3 * group)], group=group, **window)
    yield node(f"{MICROSOFT}.FusedConv", [x, w], activation="Clip", activation_params=[0.0, 1.0], group=group, **window)
    bytes_in = [d.array(0, 255, x.shape, np.uint8), d.array(0, 255, w.shape, np.uint8), np.uint8(3), np.uint8(100)]
    yield node("ConvInteger", bytes_in, group=group, **window)
    pool = {"kernel_shape": kernel, "ceil_mode": d.one(0, 1) if "pads" in window else 0, **window}
    yield node("MaxPool", [x], outputs="yi", storage_order=d.one(0, 1), **pool)
    yield node("AveragePool", [x], count_include_pad=d.one(0, 1), **pool)
    yield node("LpPool", [x], p=d.one(1, 2, 3), **pool)
    yield node("GlobalLpPool", [x], p=3)


def resampling(d: Draw) -> Iterator[onnx.ModelProto]:
    x = d.floats(1, 2, *d.ints(3, 7, 2))
    scales = np.array([1, 1, d.one(0.5, 0.6, 1.5, 2, 3), d.one(0.7, 1, 2.5)], np.float32)
    sizes = np.array([1, 2, *d.ints(2, 11, 2)])
    mapping = d.one("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    yield node("Upsample", [x, np.maximum(scales, 1)], 9, mode=d.one("nearest", "linear"))
    yield node("Resize", [x, scales], 10, mode=d.one("nearest", "linear"))
    yield node("Resize", [x, None, scales], nearest_mode=d.one("floor", "round_prefer_floor", "round_prefer_ceil"))
    yield node("Resize", [x, None, None, sizes], mode=d.one("linear", "cubic"), coordinate_transformation_mode=mapping)
    sampling = {"mode": d.one("linear", "nearest"), "padding_mode": d.one("zeros", "border", "reflection")}
    yield node("GridSample", [x, d.floats(1, 3, 4, 2)], 20, align_corners=d.one(0, 1), **sampling)
    regions = np.array([[0.3, 0.6, 2.7, 2.2], [1, 1, 9.2, 1.4]], np.float32)
    yield node("RoiAlign", [x, regions, [0, 0]], d.one(10, 16), output_height=2, output_width=3)
    yield node("MaxRoiPool", [x, np.pad(regions, [(0, 0), (1, 0)])], pooled_shape=[2, 2])
    yield node("Pad", [x, [0, 0, *d.ints(0, 2, 2), 0, 0, *d.ints(0, 2, 2)]], mode=d.one("reflect", "edge", "wrap"))
    yield node("Pad", [x], 7, pads=d.ints(-1, 2, 8), value=2.0)


def recurrences(d: Draw) -> Iterator[onnx.ModelProto]:
    for op, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
        direction = d.one("forward", "reverse", "bidirectional")
        n = 2 if direction == "bidirectional" else 1
        inputs = [d.floats(4, 3, 2), d.floats(n, gates * 5, 2), d.floats(n, gates * 5, 5), d.floats(n, gates * 10)]
        inputs += [d.array(1, 4, [3], np.int32), d.floats(n, 3, 5)]
        attributes = {"hidden_size": 5, "direction": direction, **d.one({}, {"clip": 1.0})}
        if op == "GRU":
            attributes["linear_before_reset"] = d.one(0, 1)
        if op == "LSTM":
            inputs += [d.floats(n, 3, 5), d.floats(n, 15)]
            attributes["input_forget"] = d.one(0, 1)
        yield node(op, inputs, d.one(7, 14), "yhc" if op == "LSTM" else "yh", **attributes)


def tensors(d: Draw) -> Iterator[onnx.ModelProto]:
    x, axis = d.floats(*d.ints(1, 4, 3)), d.one(0, 1, 2)
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        yield node(op, [x], d.one(7, 11, 13), axis=axis)
    for op in ("L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"):
        yield node(f"Reduce{op}", [x], d.one(7, 11), axes=d.one([0, 2], [1]), keepdims=d.one(0, 1))
    yield node("Slice", [x, d.ints(-5, 5, 2), d.ints(-5, 5, 2), [2, 0], [d.one(-2, -1, 1, 3), d.one(-1, 2)]])
    yield node("TopK", [d.array(0, 2, x.shape), [1]], outputs="yi", axis=axis, largest=d.one(0, 1))
    yield node("Unique", [d.array(0, 1, x.shape)], outputs="yijc", axis=axis, sorted=d.one(0, 1))
    channel = [np.abs(d.floats(x.shape[1])) for _ in range(4)]
    yield node("BatchNormalization", [x, *channel], d.one(7, 9, 15))
    yield node("LayerNormalization", [x, d.floats(*x.shape[axis:])], outputs="ymd", axis=axis, epsilon=0.1)
    yield node("SimplifiedLayerNormalization", [x, d.floats(x.shape[2])], outputs="yd")
    yield node("LRN", [x[..., None]], size=3, alpha=0.5)
    yield node("MatMul", [d.floats(*d.one([3], [2, 1, 4, 3], [0, 3])), d.floats(*d.one([3], [5, 3, 2], [3, 7]))])
    yield node("Einsum", [d.floats(2, 3, 4), d.floats(2, 4, 5), d.floats(5)], equation="...ij,...jk,k->i...")
    yield node("DFT", [d.floats(2, d.one(5, 8, 12), d.one(1, 2))], inverse=d.one(0, 1))


def contrib(d: Draw) -> Iterator[onnx.ModelProto]:
    def own(op: str, inputs: Sequence[Any], outputs: str = "y", **attributes: Any) -> onnx.ModelProto:
        return node(f"{MICROSOFT}.{op}", inputs, 19, outputs, **attributes)

    x, row = d.floats(2, 3, 8), d.floats(8)
    yield from (own("Gelu", [x]), own("QuickGelu", [x]), own("BiasGelu", [x, row]), own("FastGelu", [x, row]))
    flags = {name: d.one(0, 1) for name in ("transA", "transB", "transBatchA", "transBatchB")}
    yield own("FusedMatMul", [d.floats(3, 3, 3, 3), d.floats(3, 3, 3, 3)], alpha=0.5, **flags)
    yield own("FusedGemm", [x[0], x[1], row[:3]], transB=1, activation="LeakyRelu", activation_alpha=0.2)
    yield own("SkipLayerNormalization", [x, d.floats(2, 3, 8), row, d.floats(8), d.floats(8)], "y__s")
    yield own("SkipSimplifiedLayerNormalization", [x, d.floats(2, 3, 8), row, d.floats(8)], "y__s")
    ids, mask = d.array(0, 4, [2, 3], np.int32), np.array([[1, 1, 0], [1, 0, 0]], np.int32)
    yield own("EmbedLayerNormalization", [ids, mask, *d.floats(3, 5, 8), row, d.floats(8), mask], "yms")
    weights, scale = d.array(0, 127, [8, 4], np.uint8), np.abs(d.floats(4))
    yield own("DynamicQuantizeMatMul", [x, weights, scale, weights[0], d.floats(4)])
    yield own("MatMulIntegerToFloat", [weights.T, weights, np.float32(0.1), scale, np.uint8(9), weights[0]])
    packed = [d.array(0, 255, [4, 3, 8], np.uint8), d.floats(12), d.one(None, d.array(0, 255, [8], np.uint8))]
    yield own("MatMulNBits", [d.floats(2, 40), *packed], K=40, N=4, bits=4, block_size=16)
    heads = {"num_heads": 2, "unidirectional": d.one(0, 1)}
    padding = d.one(None, mask, mask.sum(1, dtype=np.int32))
    yield own("Attention", [x, d.floats(8, 12), d.floats(12), padding], **heads)
    yield own("Attention", [x, d.floats(8, 12), d.floats(12), None, d.floats(2, 2, 2, 4, 2)], "yp", **heads)
    yield own("MultiHeadAttention", [*d.floats(3, 2, 3, 8), d.floats(24), padding, d.floats(1, 2, 3, 3)], **heads)
    yield own("MultiHeadAttention", [*d.floats(3, 2, 3, 8), None, None, None, *d.floats(2, 2, 2, 5, 4)], "ykv", **heads)
    positions = d.one(np.array([1]), d.array(0, 4, [2, 3]))
    yield own("RotaryEmbedding", [x, positions, *d.floats(2, 5, 2)], interleaved=d.one(0, 1))


def fault(program: Path, model: onnx.ModelProto, expected: Sequence[np.ndarray]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, f"{scratch}/model.onnx")
        command = [str(program), "run", f"{scratch}/model.onnx", "-o", scratch]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return done.stderr.strip()
        for n, want in enumerate(expected):
            got = numpy_helper.to_array(onnx.load_tensor(f"{scratch}/output_{n}.pb"))
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                return f"output {n} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            if not (np.allclose(got, want, 1e-4, 1e-4) if want.dtype.kind == "f" else np.array_equal(got, want)):
                return f"output {n} differs by {np.abs(got - want).max()}"
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=8)
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    compared: dict[str, int] = {}
    faults = 0
    for seed in range(args.seed, args.seed + args.rounds):
        draw = Draw(seed)
        for model in itertools.chain(*(kind(draw) for kind in (windows, resampling, recurrences, tensors, contrib))):
            tested = model.graph.node[0]
            compared.setdefault(tested.op_type, 0)
            try:
                expected = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {})
            except Exception:
                continue
            compared[tested.op_type] += 1
            if message := fault(args.build / "dimguard", model, expected):
                faults += 1
                print(f"seed {seed}, opset {model.opset_import[0].version}: {helper.printable_node(tested)}: {message}")
    never = [op for op, count in compared.items() if count == 0]
    print(f"{sum(compared.values())} nodes compared, {faults} at fault; never compared: {never}")
    return 1 if faults or never else 0


if __name__ == "__main__":
    sys.exit(main())
