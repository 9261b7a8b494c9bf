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

MICROSOFT, ML = "com.microsoft", "ai.onnx.ml"


def node(op: str, inputs: Sequence[Any], opset: int = 19, outputs: str = "y", **attributes: Any) -> onnx.ModelProto:
    """A model of one node, whose inputs are initializers. Each letter of `outputs` is one; `_` omits one."""
    domain, _, op_type = op.rpartition(".")
    names = ["" if array is None else f"in{n}" for n, array in enumerate(inputs)]
    stored = [numpy_helper.from_array(np.asarray(a), name) for a, name in zip(inputs, names, strict=True) if name]
    results = [letter.strip("_") for letter in outputs]
    made = helper.make_node(op_type, names, results, domain=domain, **attributes)
    graph = helper.make_graph([made], "g", [], [onnx.ValueInfoProto(name=name) for name in results if name], stored)
    imports = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1), helper.make_opsetid(ML, 3)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def disputed(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime departs from the operator's definition here, so the evaluator must give none."""
    model.doc_string = "disputed"
    return model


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
    yield own("RotaryEmbedding", [x, positions, *d.floats(2, 5, 2)], num_heads=2, rotary_embedding_dim=2)
    yield own("MultiHeadAttention", [x, *d.floats(2, 2, d.one(2, 5), 8)], **heads)
    lowest = float(np.finfo(np.float32).min)
    yield own("MultiHeadAttention", [x, x, x, None, mask[:, ::-1]], mask_filter_value=lowest, **heads)


def grouped_attention(d: Draw) -> Iterator[onnx.ModelProto]:
    # A prompt that may be padded, one more token of sequences of different lengths, and several more of one sequence.
    for length, total, lengths in ((4, 4, [4, d.one(2, 4)]), (1, 6, [6, d.one(1, 3)]), (3, 7, [7])):
        batch, rotary = len(lengths), d.one(0, 1)
        parts = [d.floats(batch, length, width) for width in (64, 32, 32)]
        inputs = [*d.one(parts, [np.concatenate(parts, 2), None, None])]
        inputs += [
            *d.floats(2, batch, 2, d.one(total - length, 9), 16),
            np.array(lengths, np.int32) - 1,
            np.int32(total),
        ]
        inputs += [*d.floats(2, 12, 8), d.one(None, d.array(0, 5, [batch, length]))] if rotary else [None] * 3
        inputs += [d.one(None, d.floats(d.one(1, batch), d.one(1, 4), length, total)), d.one(None, d.floats(4))]
        attributes = {"num_heads": 4, "kv_num_heads": 2, "do_rotary": rotary, "rotary_interleaved": d.one(0, 1)}
        attributes |= {"local_window_size": d.one(-1, 2), "softcap": d.one(0.0, 2.0), "smooth_softmax": d.one(0, 1)}
        yield node(f"{MICROSOFT}.GroupQueryAttention", inputs, 19, "ykv", **attributes)


def quantized(d: Draw) -> Iterator[onnx.ModelProto]:
    dtype, low = d.one((np.uint8, 0), (np.int8, -128))

    def own(op: str, inputs: Sequence[Any], **attributes: Any) -> onnx.ModelProto:
        return node(f"{MICROSOFT}.{op}", inputs, **attributes)

    def scaled(scale: float = 0.05) -> list[Any]:
        return [np.float32(scale * d.random.uniform(1, 2)), d.array(low + 100, low + 150, [], dtype)]

    def given(*sizes: int) -> list[Any]:
        return [d.array(low + 64, low + 191, sizes, dtype), *scaled()]

    yield own("QLinearAdd", [*given(2, 3, 40), *given(*d.one([2, 3, 40], [3, 1])), *scaled()])
    yield own("QLinearMul", [*given(2, 3, 4), *given(3, 1), *scaled(0.2)])
    yield own("QLinearSigmoid", [*given(4, 9), *scaled(0.01)])
    yield own("QLinearLeakyRelu", [*given(4, 9), *scaled()], alpha=0.2)
    peaked = [np.array([[[127], [0]]], np.int8), np.float32(1), np.int8(0), np.float32(1 / 256), np.int8(-128)]
    for inputs in ([*given(2, 3, 4), np.float32(1 / 128), dtype(low)], peaked):
        softmax = own("QLinearSoftmax", inputs, axis=1)
        softmax.graph.node[0].attribute.append(
            helper.make_attribute("opset", 13 if inputs is peaked else d.one(11, 13))
        )
        yield disputed(softmax) if inputs is peaked else softmax
    yield own("QLinearWhere", [d.array(0, 1, [3, 4], np.bool_), *given(3, 4), *given(4), *scaled()])
    yield own("QLinearConcat", [*scaled(), *given(2, 3), *given(2, 1)], axis=-1)
    last = d.one(0, 1)
    yield own("QLinearGlobalAveragePool", [*given(2, 3, 4, 3), *scaled()], channels_last=last)
    window = {"kernel_shape": [3, 2], "pads": d.ints(0, 1, 4), "strides": d.ints(1, 2, 2), "channels_last": last}
    yield own("QLinearAveragePool", [*given(2, 4, 5, 4), *scaled()], count_include_pad=d.one(0, 1), **window)
    yield own("QLinearConv", [*given(2, 4, 5, 4), *given(3, 4, 3, 2), *scaled(0.5)], **window)
    product = [*given(4, 4), *given(4, 4), d.array(-99, 99, [4], np.int32), *d.one([], scaled(0.5))]
    yield own("QGemm", product, alpha=0.5, transA=d.one(0, 1), transB=d.one(0, 1))
    weights = [d.array(-60, 60, [2, size, 12], np.int8) for size in (4, 3)]
    scales = [np.abs(d.floats(*d.one([2], [2, 12]))) / 50 for _ in weights]
    parameters = [each for scale in scales for each in (scale, np.zeros(scale.shape, np.int8))]
    recurrent = [d.floats(3, 2, 4), *weights, d.floats(2, 24), *[None] * 4, *parameters]
    yield own("DynamicQuantizeLSTM", recurrent, outputs="yhc", hidden_size=3, direction="bidirectional")


def trees(d: Draw, leaf: str, targets: int, least: float = -1) -> dict[str, Any]:
    """Two trees, each of two tests and three leaves."""
    modes = [f"BRANCH_{d.one('LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ')}" for _ in range(2)]
    return {
        "nodes_treeids": [0] * 5 + [1] * 5,
        "nodes_nodeids": [0, 1, 2, 3, 4] * 2,
        "nodes_modes": [*modes, "LEAF", "LEAF", "LEAF"] * 2,
        "nodes_featureids": d.ints(0, 2, 10),
        "nodes_values": [float(each) for each in d.ints(-1, 1, 10)],
        "nodes_truenodeids": [1, 3, 0, 0, 0] * 2,
        "nodes_falsenodeids": [2, 4, 0, 0, 0] * 2,
        "nodes_missing_value_tracks_true": d.ints(0, 1, 10),
        f"{leaf}_treeids": [0, 0, 0, 1, 1, 1],
        f"{leaf}_nodeids": [2, 3, 4] * 2,
        f"{leaf}_ids": d.ints(0, targets - 1, 6),
        f"{leaf}_weights": [least, *d.random.uniform(least, 0.5, 5).tolist()],
    }


def classical(d: Draw) -> Iterator[onnx.ModelProto]:
    def own(op: str, inputs: Sequence[Any], outputs: str = "y", **attributes: Any) -> onnx.ModelProto:
        return node(f"{ML}.{op}", inputs, 19, outputs, **attributes)

    def numbers(count: int) -> Any:
        return d.floats(count).tolist()

    x, ids = d.floats(*d.one([5, 3], [3])), d.array(0, 4, [2, 3])
    holed = np.where(d.floats(9, 3) > 1, np.nan, d.array(-1, 1, [9, 3])).astype(np.float32)
    yield own("ArrayFeatureExtractor", [x, d.array(0, 2, [2, 2])])
    yield own("Binarizer", [x], threshold=0.3)
    yield own("Scaler", [d.one(x, ids)], offset=numbers(3), scale=numbers(3))
    yield own("Imputer", [holed], imputed_value_floats=numbers(d.one(1, 3)), replaced_value_float=np.nan)
    yield own("Normalizer", [x], norm=d.one("MAX", "L1", "L2"))
    yield own("FeatureVectorizer", [d.floats(2, 3), d.floats(2, 1)], inputdimensions=[2, 2])
    yield own("CategoryMapper", [ids], cats_int64s=[3, 1], cats_strings=["a", "b"], default_string="c")
    yield own(
        "LabelEncoder", [ids], keys_int64s=[3, 1], **d.one({"values_floats": [0.5, 2.0]}, {"values_int64s": [7, 8]})
    )
    yield own("OneHotEncoder", [ids], cats_int64s=[3, 1, 2])
    transform = {"post_transform": d.one("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO")}
    yield own("LinearRegressor", [x], coefficients=numbers(6), intercepts=numbers(2), targets=2, **transform)
    for planes, labels in ((3, [4, 7, 9]), (2, [4, 7]), (1, [4, 7])):
        linear = {
            "coefficients": numbers(3 * planes),
            "intercepts": numbers(planes),
            **(transform if planes > 1 else {}),
        }
        yield own("LinearClassifier", [x], "yz", classlabels_ints=labels, **linear)
    kernel = {"kernel_type": d.one("LINEAR", "POLY", "RBF", "SIGMOID"), "kernel_params": [0.5, 1.0, 2.0]}
    vectors = {"n_supports": 2, "support_vectors": numbers(6), "coefficients": numbers(2), "rho": numbers(1)}
    yield own("SVMRegressor", [x], one_class=d.one(0, 1), **kernel, **vectors)
    aggregate = {"aggregate_function": d.one("SUM", "AVERAGE", "MIN", "MAX"), **transform}
    yield own("TreeEnsembleRegressor", [holed], n_targets=2, **aggregate, **trees(d, "target", 2))
    based = {"n_targets": 2, "base_values": numbers(2), **aggregate, **trees(d, "target", 2)}
    yield own("TreeEnsembleRegressor", [holed], **(based | {"target_ids": [0, 0, 0, 1, 1, 1]}))
    yield disputed(own("TreeEnsembleRegressor", [holed], **(based | {"target_ids": [1] * 6})))
    three = {"classlabels_strings": ["a", "b", "c"], **d.one({}, {"base_values": numbers(3)}), **transform}
    yield own("TreeEnsembleClassifier", [holed], "yz", **three, **trees(d, "class", 3))
    two = {"classlabels_int64s": [4, 7], **d.one({}, {"base_values": [0.1]})}
    yield disputed(own("TreeEnsembleClassifier", [holed], "yz", **two, **trees(d, "class", 1, 0.01)))
    yield own(
        "TreeEnsembleClassifier",
        [holed],
        "yz",
        post_transform=d.one("NONE", "LOGISTIC"),
        **two,
        **trees(d, "class", 1, -0.5),
    )

    text = np.array([["a big  cat, a dog"], ["x;yy zz"], [""]], object)
    cutting = d.one({"tokenexp": "[a-z]+"}, {"separators": [" ", "[,;]"]})
    yield node(f"{MICROSOFT}.Tokenizer", [text], mark=d.one(0, 1), mincharnum=d.one(1, 2), pad_value="#", **cutting)
    pool = {
        "pool_int64s": [0, 2, 0, 1, 2, 2],
        "ngram_counts": [0, 2],
        "ngram_indexes": [0, 1, 2, 3],
        "weights": numbers(4),
    }
    grams = {"min_gram_length": d.one(1, 2), "max_gram_length": 2, "max_skip_count": d.one(0, 2)}
    yield node("TfIdfVectorizer", [d.array(0, 2, [2, 7])], mode=d.one("TF", "IDF", "TFIDF"), **pool, **grams)
    image = d.floats(1, 2, 6, 7)
    yield node("Crop", [image], 9, border=d.ints(0, 2, 4), **d.one({}, {"scale": [2, 3]}))
    yield node("ImageScaler", [image], 9, scale=0.5, bias=numbers(2))
    yield node("Affine", [image], 9, alpha=0.5, beta=2.0)
    yield node("STFT", [d.floats(2, 20), np.int64(3), d.floats(8)])


def without_padding(model: onnx.ModelProto, y: np.ndarray) -> np.ndarray:
    """Past the end of a prompt, ONNX Runtime's result may come from memory that it never wrote."""
    last = next(numpy_helper.to_array(each) for each in model.graph.initializer if each.name == "in5")
    return y[np.arange(y.shape[1]) <= last[:, None]]


def fault(program: Path, model: onnx.ModelProto, expected: Sequence[np.ndarray]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, f"{scratch}/model.onnx")
        command = [str(program), "run", f"{scratch}/model.onnx", "-o", scratch]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if model.doc_string == "disputed":
            return "" if done.returncode and "there is no kernel for" in done.stderr else "it is not refused"
        if done.returncode:
            return done.stderr.strip()
        for n, want in enumerate(expected):
            got = numpy_helper.to_array(onnx.load_tensor(f"{scratch}/output_{n}.pb"))
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                return f"output {n} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            if model.graph.node[0].op_type == "GroupQueryAttention" and n == 0:
                got, want = (without_padding(model, each) for each in (got, want))
            if not (np.allclose(got, want, 1e-4, 1e-4) if want.dtype.kind == "f" else np.array_equal(got, want)):
                return f"output {n} differs in {np.count_nonzero(got != want)} of {want.size} elements"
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
    kinds = (windows, resampling, recurrences, tensors, contrib, grouped_attention, quantized, classical)
    for seed in range(args.seed, args.seed + args.rounds):
        draw = Draw(seed)
        for model in itertools.chain(*(kind(draw) for kind in kinds)):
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
