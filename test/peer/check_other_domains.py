"""Compares the shapes of `com.microsoft` and `ai.onnx.ml` operators with those that ONNX Runtime computes.

    check_other_domains.py BUILD_DIR

Each case is one node with dynamic inputs, run at several sizes. Its outputs must be right, and exact.
"""

import argparse
import collections
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime
from check_random_shapes import Sample, check
from onnx import helper, numpy_helper

SIZES = [{"B": 1, "S": 1, "P": 0, "L": 1}, {"B": 2, "S": 1, "P": 5, "L": 7}, {"B": 1, "S": 6, "P": 3, "L": 4}]
MICROSOFT, ML = "com.microsoft", "ai.onnx.ml"


@dataclass
class Input:
    """A graph input of the given axes, filled with one number."""

    axes: str
    dtype: type = np.float32
    fill: Callable[[Mapping[str, int]], int] = lambda _: 1

    def shape(self) -> list[int | str]:
        return [int(axis) if axis.isdigit() else axis for axis in self.axes.split()]

    def array(self, sizes: Mapping[str, int]) -> np.ndarray:
        return np.full(
            [sizes[axis] if isinstance(axis, str) else axis for axis in self.shape()], self.fill(sizes), self.dtype
        )


Operand: TypeAlias = Input | np.ndarray | str | None  # a string names a value that `TOTAL_LENGTH` computes

# How exporters compute GroupQueryAttention's total length: from the shapes of the query and the cache.
TOTAL_LENGTH = """<ir_version: 10, opset_import: ["": 18]> total (float[1] in0, float[1] in3) => (int32 total) {
  new = Shape<start=1, end=2>(in0)  past = Shape<start=2, end=3>(in3)
  sum = Add(new, past)  scalar = Squeeze(sum)  total = Cast<to=6>(scalar) }"""


def ones(*shape: int, dtype: type = np.float32) -> np.ndarray:
    return np.ones(shape, dtype)


def case(domain: str, name: str, *operands: Operand, outputs: str = "y", opset: int = 16, **attributes: Any) -> Sample:
    """`outputs` lists their names, with `_` for an omitted one."""
    names = [each if isinstance(each, str) else "" if each is None else f"in{i}" for i, each in enumerate(operands)]
    inputs = {name: each for name, each in zip(names, operands, strict=True) if isinstance(each, Input)}
    if name == "QLinearSoftmax":
        attributes["opset"] = opset
    results = [name.strip("_") for name in outputs.split()]
    nodes = list(onnx.parser.parse_model(TOTAL_LENGTH).graph.node) if "total" in names else []
    graph = helper.make_graph(
        [*nodes, helper.make_node(name, names, results, domain=domain, **attributes)],
        name,
        [
            helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(np.dtype(v.dtype)), v.shape())
            for k, v in inputs.items()
        ],
        [onnx.ValueInfoProto(name=result) for result in results if result],
        [
            numpy_helper.from_array(each, name)
            for name, each in zip(names, operands, strict=True)
            if isinstance(each, np.ndarray)
        ],
    )
    versions = {"": opset, MICROSOFT: 1, ML: 3}
    model = helper.make_model(
        graph, ir_version=10, opset_imports=[helper.make_opsetid(*each) for each in versions.items()]
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    sample = Sample(0, model)
    for sizes in SIZES:
        arrays = session.run(None, {name: each.array(sizes) for name, each in inputs.items()})
        seen = {
            out.name: (helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for out, a in zip(graph.output, arrays, strict=True)
        }
        sample.runs.append((sizes, seen))
    return sample


def attention_cases() -> Iterator[Sample]:
    x, cache = Input("B S 16"), Input("B 2 P 8")
    yield case(MICROSOFT, "Attention", x, ones(16, 48), ones(48), num_heads=2, outputs="y present")
    yield case(MICROSOFT, "Attention", x, ones(16, 28), ones(28), num_heads=2, qkv_hidden_sizes=[8, 8, 12])
    yield case(
        MICROSOFT, "Attention", x, ones(16, 48), ones(48), None, Input("2 B 2 P 8"), num_heads=2, outputs="y present"
    )
    packed = (Input("B S 16", np.uint8), ones(16, 48, dtype=np.int8), ones(48), ones(), ones())
    yield case(MICROSOFT, "QAttention", *packed, None, None, None, Input("2 B 2 P 8"), num_heads=2, outputs="y present")

    yield case(MICROSOFT, "MultiHeadAttention", x, Input("B L 16"), Input("B L 24"), num_heads=2)
    yield case(MICROSOFT, "MultiHeadAttention", x, Input("B L 16"), Input("B L 16"), num_heads=2, outputs="y k v")
    yield case(MICROSOFT, "MultiHeadAttention", x, Input("B 2 L 8"), Input("B 2 L 8"), num_heads=2)
    yield case(MICROSOFT, "MultiHeadAttention", x, x, x, None, None, None, cache, cache, num_heads=2, outputs="y k v")

    lengths = Input("B", np.int32, lambda sizes: sizes["P"] + sizes["S"] - 1)
    grouped: dict[str, Any] = {"num_heads": 4, "kv_num_heads": 2, "outputs": "y k v"}
    yield case(MICROSOFT, "GroupQueryAttention", Input("B S 32"), x, x, cache, cache, lengths, "total", **grouped)
    yield case(MICROSOFT, "GroupQueryAttention", Input("B S 64"), None, None, cache, cache, lengths, "total", **grouped)
    buffer, twelve = Input("B 2 16 8"), np.array(12, np.int32)
    in_place = (Input("B S 32"), x, x, buffer, buffer, Input("B", np.int32, lambda _: 11), twelve)
    yield case(MICROSOFT, "GroupQueryAttention", *in_place, **grouped | {"outputs": "y k v qk", "qk_output": 1})
    yield case(MICROSOFT, "RotaryEmbedding", x, Input("B S", np.int64), ones(32, 4), ones(32, 4))
    yield case(
        MICROSOFT,
        "Attention",
        x,
        ones(16, 56),
        ones(56),
        num_heads=2,
        qkv_hidden_sizes=[16, 16, 24],
        outputs="y present",
    )
    for heads in (1, 2, 4):
        linear: dict[str, Any] = {
            "q_num_heads": heads,
            "kv_num_heads": 2,
            "update_rule": "linear",
            "outputs": "y state",
        }
        yield case(MICROSOFT, "LinearAttention", Input(f"B S {4 * heads}"), Input("B S 8"), Input("B S 6"), **linear)
    yield case(MICROSOFT, "CausalConvWithState", Input("B 4 S"), ones(4, 1, 3), outputs="y state")
    token = Input("B 1 16")
    shared: dict[str, Any] = {"num_heads": 2, "past_present_share_buffer": 1, "outputs": "y k v"}
    masked = (token, token, token, None, None, buffer, buffer, np.array([3], np.int32))
    yield case(MICROSOFT, "DecoderMaskedMultiHeadAttention", *masked, **shared)


def fused_cases() -> Iterator[Sample]:
    x, features = Input("B S 8"), ones(8)
    for name in ("Gelu", "QuickGelu", "FastGelu"):
        yield case(MICROSOFT, name, x)
    for name in ("BiasGelu", "FastGelu"):
        yield case(MICROSOFT, name, x, features)
    for name in ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"):
        yield case(MICROSOFT, name, x, x, features, outputs="y _ _ sum")
        yield case(MICROSOFT, name, x, Input("S 8"), features)
    yield case("", "SimplifiedLayerNormalization", x, features, outputs="y scale")
    yield case("", "LayerNormalization", x, features, features, outputs="y mean scale")
    ids, table = Input("B S", np.int32), ones(10, 8)
    yield case(
        MICROSOFT, "EmbedLayerNormalization", ids, ids, table, table, table, features, features, ids, outputs="y n sum"
    )
    yield case(MICROSOFT, "FusedMatMul", Input("B L S"), Input("B 3 L"), transA=1, transB=1)
    yield case(MICROSOFT, "FusedMatMul", Input("S B 2 L"), Input("L B 2 3"), transBatchA=1, transBatchB=1)
    yield case(
        MICROSOFT, "FusedMatMul", Input("L B S"), Input("3 B L"), transBatchA=1, transA=1, transBatchB=1, transB=1
    )
    yield case(MICROSOFT, "FusedMatMul", Input("L"), Input("B L S"), transA=1)
    yield case(MICROSOFT, "FusedGemm", Input("S 8"), ones(3, 8), ones(3), transB=1, activation="Relu")
    yield case(
        MICROSOFT, "FusedConv", Input("B 2 S L"), ones(4, 2, 3, 3), pads=[1] * 4, strides=[2, 1], activation="Relu"
    )
    yield case(MICROSOFT, "CDist", Input("S 3"), Input("L 3"))
    yield case(MICROSOFT, "UnfoldTensor", Input("B 9 S"), dim=1, size=4, step=2)
    yield case(MICROSOFT, "MurmurHash3", Input("B S", np.int32))
    yield case(MICROSOFT, "MatMulInteger16", Input("B S", np.int16), Input("S L", np.int16))


def retired_cases() -> Iterator[Sample]:
    yield case("", "Crop", Input("B 2 9 8"), border=[1, 2, 3, 0], opset=9)
    yield case("", "Crop", Input("B 2 9 8"), border=[1, 2, 3, 0], scale=[3, 6], opset=9)
    yield case("", "DynamicSlice", Input("B S L"), np.array([1, -3]), np.array([4, 2**62]), np.array([1, 2]), opset=9)


def quantized_cases() -> Iterator[Sample]:
    scaled = (ones(), ones(dtype=np.uint8))

    def quantized(axes: str) -> tuple[Operand, ...]:
        return (Input(axes, np.uint8), *scaled)

    yield case(MICROSOFT, "QuantizeLinear", Input("B S"), *scaled)
    yield case(MICROSOFT, "DequantizeLinear", *quantized("B S"))
    for name in ("QLinearAdd", "QLinearMul"):
        yield case(MICROSOFT, name, *quantized("B 1 L"), *quantized("S 1"), *scaled)
    for name in ("QLinearSigmoid", "QLinearLeakyRelu"):
        yield case(MICROSOFT, name, *quantized("B S"), *scaled)
    yield case(MICROSOFT, "QLinearSoftmax", *quantized("B S"), *scaled, opset=13)
    yield case(MICROSOFT, "QLinearWhere", Input("L 1 1", np.bool_), *quantized("B 1"), *quantized("S"), *scaled)
    yield case(MICROSOFT, "QLinearConcat", *scaled, *quantized("B S"), *quantized("B L"), axis=-1)
    window: dict[str, Any] = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [2, 1]}
    for last, axes in enumerate(("B 2 S L", "B S L 2")):
        yield case(MICROSOFT, "QLinearAveragePool", *quantized(axes), *scaled, channels_last=last, **window)
        yield case(MICROSOFT, "QLinearGlobalAveragePool", *quantized(axes), *scaled, channels_last=last)
        weight = ones(4, 2, 3, 3, dtype=np.uint8)
        yield case(MICROSOFT, "QLinearConv", *quantized(axes), weight, *scaled, *scaled, channels_last=last, **window)
    yield case(MICROSOFT, "NhwcMaxPool", Input("B S L 2", np.uint8), **window)
    matrix = ones(8, 3, dtype=np.uint8)
    yield case(MICROSOFT, "QGemm", *quantized("S 8"), matrix, *scaled)
    yield case(MICROSOFT, "QGemm", *quantized("S 8"), matrix, *scaled, None, *scaled)
    yield case(MICROSOFT, "DynamicQuantizeMatMul", Input("B S 8"), matrix, *scaled)
    yield case(MICROSOFT, "MatMulIntegerToFloat", Input("B S 8", np.uint8), matrix, ones(), ones())
    nibbles = ones(5, 2, 8, dtype=np.uint8)
    yield case(MICROSOFT, "MatMulNBits", Input("B S 32"), nibbles, ones(10), K=32, N=5, bits=4, block_size=16)
    yield case(
        MICROSOFT, "MatMulBnb4", Input("B S 32"), nibbles.ravel(), ones(10), K=32, N=5, block_size=16, quant_type=1
    )
    table = ones(6, 16, dtype=np.uint8)
    yield case(MICROSOFT, "GatherBlockQuantized", table, Input("B S", np.int64), ones(6, 2), block_size=16)
    gates, parameters = ones(1, 4, 16, dtype=np.uint8), (ones(1), ones(1, dtype=np.uint8)) * 2
    yield case(
        MICROSOFT,
        "DynamicQuantizeLSTM",
        Input("S B 4"),
        gates,
        gates,
        *[None] * 5,
        *parameters,
        hidden_size=4,
        outputs="y h c",
    )


def ml_cases() -> Iterator[Sample]:
    x, labels = Input("S 2"), Input("B S", np.int64)
    yield case(ML, "ArrayFeatureExtractor", Input("B S 4"), Input("L", np.int64))
    yield case(ML, "Binarizer", x)
    yield case(ML, "Imputer", x, imputed_value_floats=[0.0])
    yield case(ML, "Scaler", Input("S 2", np.int64), scale=[1.0], offset=[0.0])
    yield case(ML, "Normalizer", Input("S 2", np.float64), norm="L1")
    yield case(ML, "CategoryMapper", labels, cats_int64s=[1], cats_strings=["one"])
    yield case(ML, "LabelEncoder", labels, keys_int64s=[1], values_floats=[0.5])
    yield case(ML, "OneHotEncoder", labels, cats_int64s=[1, 2, 3])
    yield case(ML, "FeatureVectorizer", x, Input("S 3"), inputdimensions=[2, 3])
    for features in (x, Input("2")):
        yield case(ML, "LinearRegressor", features, coefficients=[1.0] * 6, intercepts=[0.0] * 3, targets=3)
        for planes, classes in ((1, 2), (2, 2), (3, 3)):
            linear: dict[str, Any] = {"coefficients": [1.0] * 2 * planes, "intercepts": [0.0] * planes}
            yield case(ML, "LinearClassifier", features, classlabels_ints=range(classes), outputs="y z", **linear)
    yield case(ML, "SVMRegressor", x, coefficients=[1.0] * 2, rho=[0.0], kernel_params=[1.0] * 3)
    vectors: dict[str, Any] = {"support_vectors": [1.0] * 4, "vectors_per_class": [1, 1], "kernel_params": [1.0] * 3}
    odds: dict[str, Any] = {"coefficients": [1.0] * 2, "rho": [0.0], "prob_a": [1.0], "prob_b": [1.0]}
    yield case(ML, "SVMClassifier", x, classlabels_strings=["a", "b"], outputs="y z", **vectors, **odds)

    def stump(leaf: str) -> dict[str, Any]:
        zeros = [f"nodes_{part}ids" for part in ("tree", "node", "feature", "truenode", "falsenode")]
        zeros += [f"{leaf}_{part}ids" for part in ("tree", "node", "")]
        return {name: [0] for name in zeros} | {
            "nodes_modes": ["LEAF"],
            "nodes_values": [0.0],
            f"{leaf}_weights": [1.0],
        }

    yield case(ML, "TreeEnsembleRegressor", x, n_targets=2, **stump("target"))
    yield case(ML, "TreeEnsembleClassifier", x, classlabels_int64s=[0, 1], outputs="y z", **stump("class"))


def signature_faults() -> Iterator[str]:
    """The operators of our table for which ONNX Runtime has an attribute or input that the table lacks."""
    table = Path(__file__).resolve().parents[2] / "include/dimguard/ir/impl/other_schemas.hpp"
    rows = re.findall(r'\{"([\w.]*)", "(\w+)", (-?\d+),\s*((?:"[^"]*"\s*)+)[,}]', table.read_text())
    if not rows or [row[:2] for row in rows] != sorted(row[:2] for row in rows):
        yield "the table of signatures is empty or not sorted"
    known = {(domain, name): (int(most), set(re.findall(r"\w+", text))) for domain, name, most, text in rows}
    for schema in onnxruntime.capi.onnxruntime_pybind11_state.get_all_operator_schema():
        if (schema.domain, schema.name) not in known or (not schema.domain and schema.since_version > 1):
            continue
        most, attributes = known[schema.domain, schema.name]
        if set(schema.attributes) - attributes or 0 <= most < schema.max_input:
            yield f"{schema.name} has {schema.max_input} inputs and the attributes {sorted(schema.attributes)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args(namespace=argparse.Namespace(show_open=True))
    total: collections.Counter[str] = collections.Counter(wrong=0, refused=0)
    for family in (attention_cases, fused_cases, retired_cases, quantized_cases, ml_cases):
        for sample in family():
            check([sample], arguments, total)
    for fault in signature_faults():
        print(fault)
        total["wrong"] += 1
    print(json.dumps(total))
    return 1 if total["wrong"] or total["refused"] or total["exact"] < total["values"] else 0


if __name__ == "__main__":
    sys.exit(main())
