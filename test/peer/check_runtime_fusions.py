"""ONNX Runtime fuses some spellings when it loads a model. It must still do so after the default pipeline.

Each block is opened in ONNX Runtime before and after `dimguard optimize`, at two opsets, and the operators that it was
built for are counted in the session's graph.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

WIDTH = 16


class Net:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.rng = np.random.default_rng(0)
        self.graph = helper.make_graph([], "block", [], [])

    def input(self, *sizes: int | str, dtype: int = TensorProto.FLOAT) -> str:
        self.graph.input.append(helper.make_tensor_value_info(f"x{len(self.graph.input)}", dtype, sizes))
        return self.graph.input[-1].name

    def constant(self, contents: Any) -> str:
        array = np.asarray(contents)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.graph.initializer.append(numpy_helper.from_array(array, f"c{len(self.graph.initializer)}"))
        return self.graph.initializer[-1].name

    def weight(self, *sizes: int) -> np.ndarray:
        return self.rng.uniform(0.5, 1, sizes)

    def several(self, count: int, op: str, *inputs: Any, **attributes: Any) -> list[str]:
        if op == "Unsqueeze" and self.opset >= 13:
            inputs = (*inputs, attributes.pop("axes"))
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = [f"v{len(self.graph.node)}_{index}" for index in range(count)]
        self.graph.node.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, op, *inputs, **attributes)[0]

    def tokens(self) -> str:
        return self.input("batch", "seq", WIDTH)

    def size(self, x: str, axis: int) -> str:
        return self("Unsqueeze", self("Gather", self("Shape", x), axis, axis=0), axes=[0])

    def linear(self, x: str) -> str:
        return self("Add", self("MatMul", x, self.weight(WIDTH, WIDTH)), self.weight(WIDTH))

    def over_root(self, x: str) -> str:
        return self("Div", x, self("Sqrt", self("Add", self("ReduceMean", self("Pow", x, 2.0), axes=[-1]), 1e-5)))

    def layer_norm(self, x: str) -> str:
        if self.opset >= 17:
            return self("LayerNormalization", x, self.weight(WIDTH), self.weight(WIDTH), axis=-1)
        normal = self.over_root(self("Sub", x, self("ReduceMean", x, axes=[-1])))
        return self("Add", self("Mul", normal, self.weight(WIDTH)), self.weight(WIDTH))

    def conv(self, x: str) -> str:
        return self("Conv", x, self.weight(3, 3, 1), self.weight(3))

    def quantized(self, x: str) -> str:
        return self("DequantizeLinear", self("QuantizeLinear", x, 0.1, np.int8(3)), 0.1, np.int8(3))


def bert_attention(net: Net) -> str:
    x, mask = net.layer_norm(net.tokens()), net.input("batch", "seq", dtype=TensorProto.INT64)

    def heads(*order: int) -> str:
        y = net.linear(x)
        return net(
            "Transpose", net("Reshape", y, net("Concat", net.size(y, 0), net.size(y, 1), [2], [8], axis=0)), perm=order
        )

    mask = net("Cast", net("Unsqueeze", net("Unsqueeze", mask, axes=[1]), axes=[2]), to=TensorProto.FLOAT)
    scores = net("Div", net("MatMul", heads(0, 2, 1, 3), heads(0, 2, 3, 1)), 8**0.5)
    weights = net("Softmax", net("Add", scores, net("Mul", net("Sub", 1.0, mask), -10000.0)), axis=3)
    mixed = net("Transpose", net("MatMul", weights, heads(0, 2, 1, 3)), perm=[0, 2, 1, 3])
    return net.layer_norm(net("Add", net.linear(net("Reshape", mixed, [0, 0, WIDTH])), x))


def embeddings(net: Net) -> str:
    ids, segments = (net.input("batch", "seq", dtype=TensorProto.INT64) for _ in range(2))
    length = net("Cast", net("Gather", net("Shape", ids), 1, axis=0), to=TensorProto.INT64)
    positions = net("Expand", net("Unsqueeze", net("Range", 0, length, 1), axes=[0]), net("Shape", ids))
    words, places, kinds = (net("Gather", net.weight(32, WIDTH), each) for each in (ids, positions, segments))
    x = net.layer_norm(net("Add", net("Add", words, places), kinds))
    net.graph.input.append(helper.make_tensor_value_info("mask", TensorProto.INT32, ["batch", "seq"]))
    weights = net.weight(WIDTH, 3 * WIDTH), net.weight(3 * WIDTH)
    return net("Add", net("Attention", x, *weights, "mask", num_heads=2, domain="com.microsoft"), x)


def gelu(net: Net) -> str:
    x = net.linear(net.tokens())
    return net.linear(net("Mul", net("Mul", x, net("Add", net("Erf", net("Div", x, 2**0.5)), 1.0)), 0.5))


def tanh_gelu(net: Net) -> str:
    x = net.linear(net.tokens())
    gate = net("Tanh", net("Mul", net("Add", x, net("Mul", net("Pow", x, 3.0), 0.044715)), (2 / np.pi) ** 0.5))
    return net.linear(net("Mul", net("Mul", x, 0.5), net("Add", gate, 1.0)))


def gelu_between_convolutions(net: Net) -> str:
    x = net.conv(net.input("batch", 3, "length"))
    return net.conv(net("Mul", net("Mul", x, net("Add", net("Erf", net("Div", x, 2**0.5)), 1.0)), 0.5))


def quick_gelu(net: Net) -> str:
    x = net.linear(net.tokens())
    return net.linear(net("Mul", x, net("Sigmoid", net("Mul", x, 1.702))))


def residual_norm(net: Net) -> str:
    x = net.tokens()
    return net.linear(net.layer_norm(net("Add", net.linear(x), x)))


def norm_between_transposes(net: Net) -> str:
    x = net.layer_norm(net("Transpose", net.input("batch", WIDTH, "length"), perm=[0, 2, 1]))
    return net("Transpose", x, perm=[0, 2, 1])


def norm_before_convolution(net: Net) -> str:
    return net("Conv", net("Transpose", net.layer_norm(net.tokens()), perm=[0, 2, 1]), net.weight(3, WIDTH, 1))


def rms_norm(net: Net) -> str:
    return net.linear(net("Mul", net.weight(WIDTH), net.over_root(net.tokens())))


def untrained_rms_norm(net: Net) -> str:
    return net.linear(net("Mul", np.ones(WIDTH), net.over_root(net.tokens())))


def residual_convolution(net: Net) -> str:
    x = net.input(1, 3, 8)
    return net("Relu", net("Add", net.conv(net("Clip", net.conv(x), 0.0, 6.0)), x))


def dynamic_quantization(net: Net) -> str:
    x, scale, zero = net.several(3, "DynamicQuantizeLinear", net.tokens())
    product = net("MatMulInteger", x, (net.weight(WIDTH, WIDTH) * 99).astype(np.int8), zero, np.int8(0))
    y = net("Mul", net("Cast", product, to=TensorProto.FLOAT), net("Mul", scale, 0.01))
    return net("Div", net("Add", y, net.weight(WIDTH)), 2.0)


def quantized_layers(net: Net) -> str:
    def product(x: str) -> str:
        weight = net("DequantizeLinear", (net.weight(WIDTH, WIDTH) * 99).astype(np.int8), 0.01, np.int8(0))
        return net.quantized(net("MatMul", x, weight))

    x = net.quantized(net("Transpose", product(net.quantized(net.input("batch", WIDTH, WIDTH))), perm=[0, 2, 1]))
    return product(net.quantized(net("Transpose", net.quantized(net("Sigmoid", x)), perm=[0, 2, 1])))


GELUS = ("Gelu", "BiasGelu", "FastGelu")
NORMS = ("LayerNormalization", "SkipLayerNormalization")
BLOCKS: dict[Callable[[Net], str], tuple[str, ...]] = {
    bert_attention: ("Attention",),
    embeddings: ("EmbedLayerNormalization",),
    gelu: GELUS,
    tanh_gelu: GELUS,
    gelu_between_convolutions: GELUS,
    quick_gelu: ("QuickGelu",),
    residual_norm: ("SkipLayerNormalization",),
    norm_between_transposes: NORMS,
    norm_before_convolution: NORMS,
    rms_norm: ("SimplifiedLayerNormalization",),
    untrained_rms_norm: ("SimplifiedLayerNormalization",),
    residual_convolution: ("FusedConv",),
    dynamic_quantization: ("DynamicQuantizeMatMul",),
    quantized_layers: ("QLinearMatMul", "QLinearSigmoid"),
}


def fused(path: Path, operators: tuple[str, ...]) -> int:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path.with_name("session.onnx"))
    ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return sum(node.op_type in operators for node in onnx.load(options.optimized_model_filepath).graph.node)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    program = parser.parse_args().build / "dimguard"
    ort.set_default_logger_severity(3)

    faults = []
    with tempfile.TemporaryDirectory() as folder:
        original, result = Path(folder) / "original.onnx", Path(folder) / "result.onnx"
        for block, operators in BLOCKS.items():
            counts = []
            for opset in (12, 17):
                net = Net(opset)
                net.graph.output.append(helper.make_tensor_value_info(block(net), TensorProto.FLOAT, None))
                imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
                onnx.save(helper.make_model(net.graph, ir_version=8, opset_imports=imports), original)
                subprocess.run([program, "optimize", original, "-o", result], check=True, capture_output=True)
                before, after = fused(original, operators), fused(result, operators)
                counts.append(before)
                if after < before:
                    faults.append(f"{block.__name__}, opset {opset}: {before} fusions before, and {after} after")
            if not any(counts):
                faults.append(f"{block.__name__}: ONNX Runtime does not fuse the original")
    print(*faults, f"{len(BLOCKS)} blocks, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
