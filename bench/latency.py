"""ONNX Runtime's latency on optimized models against the originals.

Without CASES it builds models of realistic width, spelled as exporters spell them. A case is a folder with model.onnx
and test_data_set_N/, of which the largest is timed. The two models take turns on one thread, and the time is the
thread's own, so a busy machine disturbs little. The exit status is 1 if, with ONNX Runtime's default settings, a
model got slower by more than the margin.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

Feeds = dict[str, np.ndarray]
LEVELS = {"default": ort.GraphOptimizationLevel.ORT_ENABLE_ALL, "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL}


class Net:
    """A graph whose first input is `x`, whose sizes are given as name and example, or as a number."""

    def __init__(self, *sizes: tuple[str, int] | int, opset: int = 17) -> None:
        self.rng = np.random.default_rng(0)
        self.opset = opset
        self.declared = [size[0] if isinstance(size, tuple) else size for size in sizes]
        self.example = [size[1] if isinstance(size, tuple) else size for size in sizes]
        self.nodes: list[onnx.NodeProto] = []
        self.stored: list[onnx.TensorProto] = []
        self.inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.declared)]
        self.feeds = {"x": self.rng.standard_normal(self.example, np.float32)}

    def input(self, name: str, declared: Sequence[str | int], example: np.ndarray) -> str:
        self.inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(example.dtype), declared)
        )
        self.feeds[name] = example
        return name

    def constant(self, contents: Any) -> str:
        array = np.asarray(contents)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.stored.append(numpy_helper.from_array(array, f"c{len(self.stored)}"))
        return self.stored[-1].name

    def weight(self, *sizes: int, around: float = 0) -> str:
        return self.constant(around + self.rng.uniform(-0.05, 0.05, sizes))

    def several(self, count: int, op: str, *inputs: Any, **attributes: Any) -> list[str]:
        outputs = [f"v{len(self.nodes)}_{index}" for index in range(count)]
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, op, *inputs, **attributes)[0]

    def finish(self, *outputs: str) -> tuple[onnx.ModelProto, Feeds]:
        declared = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs]
        graph = helper.make_graph(self.nodes, "net", self.inputs, declared, self.stored)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)]), self.feeds

    def view(self, x: str, like: str, *last: int) -> str:
        """Reshapes to the first two sizes of `like`, and then `last`."""
        sizes = [self("Unsqueeze", self("Gather", self("Shape", like), axis), [0]) for axis in (0, 1)]
        return self("Reshape", x, self("Concat", *sizes, last, axis=0))

    def linear(self, x: str, inputs: int, outputs: int, bias: bool = True) -> str:
        product = self("MatMul", x, self("Transpose", self.weight(outputs, inputs), perm=[1, 0]))
        return self("Add", self.weight(outputs), product) if bias else product

    def flat_linear(self, x: str, inputs: int, outputs: int) -> str:
        rows = self("Gemm", self("Reshape", x, [-1, inputs]), self.weight(inputs, outputs), self.weight(outputs))
        return self.view(rows, x, outputs)

    def gelu(self, x: str) -> str:
        return self("Mul", self("Mul", x, self("Add", self("Erf", self("Div", x, 2**0.5)), 1.0)), 0.5)

    def layer_norm(self, x: str, width: int) -> str:
        return self("LayerNormalization", x, self.weight(width, around=1), self.weight(width), axis=-1)

    def mean(self, x: str) -> str:
        return self("ReduceMean", x, [-1]) if self.opset >= 18 else self("ReduceMean", x, axes=[-1])

    def spelled_layer_norm(self, x: str, width: int) -> str:
        centred = self("Sub", x, self.mean(x))
        normal = self("Div", centred, self("Sqrt", self("Add", self.mean(self("Pow", centred, 2.0)), 1e-5)))
        return self("Add", self("Mul", normal, self.weight(width, around=1)), self.weight(width))

    def rms_norm(self, x: str, width: int) -> str:
        inverse = self("Div", 1.0, self("Sqrt", self("Add", self.mean(self("Pow", x, 2.0)), 1e-6)))
        return self("Mul", self.weight(width, around=1), self("Mul", x, inverse))

    def heads(self, x: str) -> str:
        return self("Transpose", self.view(x, x, -1, 64), perm=[0, 2, 1, 3])

    def rotate(self, x: str) -> str:
        halves = self("Neg", self("Slice", x, [32], [2**63 - 1], [3])), self("Slice", x, [0], [32], [3])
        turned = self("Mul", self("Concat", *halves, axis=-1), self.weight(64))
        return self("Add", self("Mul", x, self.weight(64, around=1)), turned)

    def attend(self, x: str, q: str, k: str, v: str) -> str:
        scores = self("Mul", self("MatMul", q, self("Transpose", k, perm=[0, 1, 3, 2])), 0.125)
        mixed = self("MatMul", self("Softmax", scores, axis=-1), v)
        return self.view(self("Transpose", mixed, perm=[0, 2, 1, 3]), x, -1)


def encoder(tokens: int, width: int, opset: int) -> tuple[onnx.ModelProto, Feeds]:
    net, x = Net(("batch", 1), ("seq", tokens), width, opset=opset), "x"
    mixed = net.attend(x, *(net.heads(net.linear(x, width, width)) for _ in range(3)))
    x = net.spelled_layer_norm(net("Add", net.linear(mixed, width, width), x), width)
    hidden = net.gelu(net.linear(x, width, 4 * width))
    return net.finish(net.spelled_layer_norm(net("Add", net.linear(hidden, 4 * width, width), x), width))


def flattening_decoder(tokens: int) -> tuple[onnx.ModelProto, Feeds]:
    net = Net(("batch", 1), ("seq", tokens), 768)
    parts = net.several(3, "Split", net.flat_linear(net.layer_norm("x", 768), 768, 2304), [768] * 3, axis=2)
    x = net("Add", net.flat_linear(net.attend("x", *map(net.heads, parts)), 768, 768), "x")
    hidden = net.gelu(net.flat_linear(net.layer_norm(x, 768), 768, 3072))
    return net.finish(net("Add", x, net.flat_linear(hidden, 3072, 768)))


def rotary_decoder(tokens: int, opset: int) -> tuple[onnx.ModelProto, Feeds]:
    net = Net(("batch", 1), ("seq", tokens), 1024, opset=opset)
    normed = net.rms_norm("x", 1024)
    q, k, v = (net.heads(net.linear(normed, 1024, 1024, bias=False)) for _ in range(3))
    x = net("Add", "x", net.linear(net.attend("x", net.rotate(q), net.rotate(k), v), 1024, 1024, bias=False))
    normed = net.rms_norm(x, 1024)
    gate, up = (net.linear(normed, 1024, 2816, bias=False) for _ in range(2))
    hidden = net("Mul", net("Mul", gate, net("Sigmoid", gate)), up)
    return net.finish(net("Add", x, net.linear(hidden, 2816, 1024, bias=False)))


def lone_rms_norm(opset: int) -> tuple[onnx.ModelProto, Feeds]:
    net = Net(("batch", 1), ("seq", 128), 3072, opset=opset)
    return net.finish(net.rms_norm("x", 3072))


def bottleneck() -> tuple[onnx.ModelProto, Feeds]:
    net, x = Net(("batch", 1), 256, ("height", 56), ("width", 56)), "x"
    for inputs, outputs, size in ((256, 64, 1), (64, 64, 3), (64, 256, 1)):
        x = net("Conv", net("Pad", x, [0, 0, 1, 1] * 2) if size == 3 else x, net.weight(outputs, inputs, size, size))
        x = net("BatchNormalization", x, *(net.weight(outputs, around=mean) for mean in (1, 0, 0, 1)))
        x = net("Relu", net("Add", x, "x") if outputs == 256 else x)
    return net.finish(x)


def recommender(batch: int, field: int) -> tuple[onnx.ModelProto, Feeds]:
    net = Net(("batch", batch), 8 * field)

    def dense(x: str, inputs: int, outputs: int) -> str:
        return net("Gemm", x, net.weight(outputs, inputs), net.weight(outputs), transB=1)

    fields = net.several(8, "Split", "x", [field] * 8, axis=1)
    x = net("Concat", *(net("Tanh", net.layer_norm(dense(each, field, field), field)) for each in fields), axis=1)
    x = net("Concat", *(dense(x, 8 * field, 2 * field) for _ in range(4)), axis=1)
    parts = net.several(4, "Split", x, [2 * field] * 4, axis=1)
    total, *others = (dense(part, 2 * field, field // 2) for part in parts)
    for other in others:
        total = net("Add", total, other)
    return net.finish(total)


WIDE: dict[str, Callable[[], tuple[onnx.ModelProto, Feeds]]] = {
    "encoder 768, 128 tokens": lambda: encoder(128, 768, 17),
    "encoder 768, 128 tokens, opset 23": lambda: encoder(128, 768, 23),
    "encoder 128, 128 tokens": lambda: encoder(128, 128, 17),
    "flattening decoder, 128 tokens": lambda: flattening_decoder(128),
    "flattening decoder, 1 token": lambda: flattening_decoder(1),
    "rotary decoder, 128 tokens": lambda: rotary_decoder(128, 17),
    "rotary decoder, 1 token": lambda: rotary_decoder(1, 17),
    "rotary decoder, 128 tokens, opset 23": lambda: rotary_decoder(128, 23),
    "RMS norm": lambda: lone_rms_norm(17),
    "RMS norm, opset 23": lambda: lone_rms_norm(23),
    "bottleneck": bottleneck,
    "recommender 8 x 128, batch 1": lambda: recommender(1, 128),
    "recommender 8 x 128, batch 256": lambda: recommender(256, 128),
    "recommender 8 x 64, batch 1": lambda: recommender(1, 64),
    "recommender 8 x 64, batch 256": lambda: recommender(256, 64),
    "recommender 8 x 32, batch 1": lambda: recommender(1, 32),
    "recommender 8 x 32, batch 256": lambda: recommender(256, 32),
}


def wide_models(folder: Path, only: str) -> Iterator[tuple[str, Path, Feeds]]:
    for name, build in WIDE.items():
        if only in name:
            model, feeds = build()
            onnx.save(model, folder / "wide.onnx")
            yield name, folder / "wide.onnx", feeds


def stored_models(roots: Sequence[Path], only: str) -> Iterator[tuple[str, Path, Feeds]]:
    for path in (path for root in roots for path in sorted(root.rglob("model.onnx")) if only in path.parent.name):
        names = [each.name for each in onnx.load(path, load_external_data=False).graph.input]
        largest = max(path.parent.glob("test_data_set_*"), key=lambda d: sum(f.stat().st_size for f in d.iterdir()))
        tensors = [onnx.load_tensor(largest / f"input_{n}.pb") for n in range(len(list(largest.glob("input_*.pb"))))]
        yield path.parent.name, path, {t.name or names[n]: numpy_helper.to_array(t) for n, t in enumerate(tensors)}


def compare(paths: Sequence[Path], feeds: Feeds, level: str, seconds: float) -> tuple[float, float]:
    """The original's median time in milliseconds, and the median ratio of the result's time to it."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = LEVELS[level]
    sessions = [ort.InferenceSession(path, options, providers=["CPUExecutionProvider"]) for path in paths]
    for wanted, got in zip(*(session.run(None, feeds) for session in sessions), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-3)

    def timed(session: Any) -> float:
        session.run(None, feeds)  # brings its weights back into the caches
        start = time.thread_time()
        session.run(None, feeds)
        return time.thread_time() - start

    pairs: list[list[float]] = []
    end = time.thread_time() + seconds
    while len(pairs) < 9 or time.thread_time() < end:
        pairs.append([timed(session) for session in sessions])
    return 1000 * statistics.median(old for old, _ in pairs), statistics.median(new / old for old, new in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument("--only", default="", help="only the models with this in their name")
    parser.add_argument("--flags", default="", help="more flags for `dimguard optimize`, as --flags='--skip NAME'")
    parser.add_argument("--seconds", type=float, default=1, help="for each model and level")
    parser.add_argument("--margin", type=float, default=0.05, help="the slowdown that counts as noise")
    arguments = parser.parse_args()
    ort.set_default_logger_severity(3)

    ratios: dict[str, list[float]] = {level: [] for level in LEVELS}
    print(f"{'ONNX Runtime optimizes:':40}", *(f"{level + ', ms':>12} {'ratio':>6}" for level in LEVELS))
    with tempfile.TemporaryDirectory() as scratch:
        folder, only = Path(scratch), arguments.only
        for name, path, feeds in stored_models(arguments.cases, only) if arguments.cases else wide_models(folder, only):
            result = folder / "result.onnx"
            command = [arguments.build / "dimguard", "optimize", path, "-o", result, *shlex.split(arguments.flags)]
            subprocess.run(command, check=True, capture_output=True)
            times = {level: compare([path, result], feeds, level, arguments.seconds) for level in LEVELS}
            print(f"{name:40}", *(f"{ms:12.3f} {ratio:6.2f}" for ms, ratio in times.values()), flush=True)
            for level, (_, ratio) in times.items():
                ratios[level].append(ratio)
    print(f"{'geometric mean':40}", *(f"{statistics.geometric_mean(each):19.2f}" for each in ratios.values()))
    return 1 if max(ratios["default"]) > 1 + arguments.margin else 0


if __name__ == "__main__":
    sys.exit(main())
