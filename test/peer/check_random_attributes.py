"""Compares single operators with ONNX Runtime, over the combinations of their attributes, in each of their versions.

Each combination that ONNX Runtime runs is checked twice. With dynamic input sizes, the inferred shapes must be the real
ones, at several sizes. With constant inputs, what `optimize` folds the node to must be what ONNX Runtime computes.
The attributes come from ONNX's schemas, so one that has no values here is a failure, and every operator that has
attributes is tried unless `LEFT_OUT` lists it.
"""

import argparse
import collections
import itertools
import random
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from check_random_shapes import Sample, check
from onnx import helper, numpy_helper
from random_graphs import departure, isolated, newest_runnable_opset, plain_session

SIZES = [{"a": 2, "b": 3, "c": 4}, {"a": 1, "b": 5, "c": 7}, {"a": 3, "b": 1, "c": 1}, {"a": 2, "b": 6, "c": 5}]
FLAG = [0, 1]
AXIS = [0, 1, 2, -1, -2]
FACTOR = [0.5, 2.0]
VALUES: dict[str, list[Any]] = {
    **dict.fromkeys(["axis", "batch_axis", "time_axis"], AXIS),
    **dict.fromkeys(["alpha", "beta", "gamma", "bias", "lambd", "epsilon", "momentum", "clip", "max"], FACTOR),
    **dict.fromkeys(["spatial_scale", "scale", "softcap", "extrapolation_value", "value", "min", "ratio"], FACTOR),
    **dict.fromkeys(["keepdims", "noop_with_empty_axes", "select_last_index", "ceil_mode", "count_include_pad"], FLAG),
    **dict.fromkeys(["storage_order", "exclusive", "reverse", "largest", "sorted", "transA", "transB", "fmod"], FLAG),
    **dict.fromkeys(["allowzero", "upper", "antialias", "exclude_outside", "align_corners", "inverse"], FLAG),
    **dict.fromkeys(["onesided", "periodic", "layout", "input_forget", "linear_before_reset", "batch_dims"], FLAG),
    **dict.fromkeys(["detect_negative", "detect_positive", "center_point_box", "saturate", "spatial"], FLAG),
    **dict.fromkeys(["interleaved", "is_causal", "new_axis", "training_mode", "ignore_index"], FLAG),
    **dict.fromkeys(["stash_type", "softmax_precision", "precision", "offset_group"], [1]),
    **dict.fromkeys(["group", "p", "num_groups", "output_height", "output_width", "q_num_heads"], [1, 2]),
    **dict.fromkeys(["blocksize", "hidden_size", "num_outputs", "num_heads"], [2]),
    **dict.fromkeys(["strides", "dilations"], [[1, 2], [2, 2], [3, 1]]),
    **dict.fromkeys(["start", "end", "k"], [0, 1, 2, -1, -5, 7]),
    **dict.fromkeys(["to", "dtype", "output_datatype"], [1, 6, 7, 9, 10, 11]),
    **dict.fromkeys(["activation_alpha", "activation_beta"], [[0.5] * 6]),
    **dict.fromkeys(["sampling_ratio", "block_size", "rotary_embedding_dim"], [0, 2]),
    "axes": [[0], [-1], [1, 2], [2, 0]],
    "perm": [[2, 0, 1], [0, 2, 1]],
    "kernel_shape": [[2, 2], [1, 3], [3, 2]],
    "pads": [[1, 0, 0, 1], [1, 1, 1, 1], [0, 1, 0, 0]],
    "auto_pad": ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"],
    "output_padding": [[0, 1], [1, 1]],
    "output_shape": [[4, 5], [7, 8]],
    "pooled_shape": [[2, 1]],
    "size": [1, 3],
    "seed": [1.0],
    "kv_num_heads": [1],
    "qk_matmul_output_mode": [0, 1, 2, 3],
    "output_dtype": [1, 2, 3],
    "round_mode": ["up", "down", "nearest"],
    "approximate": ["none", "tanh"],
    "direction": ["forward", "reverse", "bidirectional"],
    "activations": [["Relu"], ["HardSigmoid", "Tanh"], ["Sigmoid", "LeakyRelu", "Softsign"]],
    "reduction": ["none", "add", "mul", "max", "min", "sum", "mean"],
    "padding_mode": ["zeros", "border", "reflection"],
    "nearest_mode": ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
    "keep_aspect_ratio_policy": ["stretch", "not_larger", "not_smaller"],
    "cubic_coeff_a": [-0.5],
    "coordinate_transformation_mode": [
        *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
        *("tf_half_pixel_for_nn", "tf_crop_and_resize"),
    ],
    "equation": ["ijk,ijk->ik", "...k,...k", "ijk,ljk", "i...,i...->...i"],
    "BitShift.direction": ["LEFT", "RIGHT"],
    "Conv.kernel_shape": [[2, 2]],
    "ConvTranspose.kernel_shape": [[2, 2]],
    "DepthToSpace.mode": ["DCR", "CRD"],
    "GridSample.mode": ["linear", "bilinear", "nearest", "cubic", "bicubic"],
    "Pad.mode": ["constant", "edge", "reflect", "wrap"],
    "Pad.pads": [[0, 1, 0, 1, 0, 2], [0, 0, -1, 0, 1, 1]],
    "Resize.axes": [[2, 3], [3, 2]],
    "Resize.mode": ["nearest", "linear", "cubic"],
    "RoiAlign.coordinate_transformation_mode": ["half_pixel", "output_half_pixel"],
    "RoiAlign.mode": ["avg", "max"],
    "Slice.ends": [[-1], [2**63 - 1]],
    "Slice.starts": [[1], [-2]],
    "Split.split": [[1, 2], [0, 2]],
    "TensorScatter.mode": ["linear", "circular"],
    "Upsample.mode": ["nearest", "linear"],
    "Upsample.scales": [[1.0, 1.0, 2.0, 1.5]],
}


def ints(*entries: Any) -> np.ndarray:
    return np.array(entries, np.int64)


def floats(*entries: Any) -> np.ndarray:
    return np.array(entries, np.float32)


# An input is a constant, None if it is omitted, or a shape, perhaps after a type, as in "u1:a,b". The default is X.
X, IMAGE, ZERO, ONE, TWO = "a,b,c", "a,2,b,c", np.array(0), np.array(1), np.array(2)
STEP, POINT = np.array(0.25, np.float32), np.array(3, np.uint8)
BOXES = floats([0, 0, 2, 3], [0.5, 1, 3, 2.5])
INPUTS: dict[str, list[list[Any]]] = {
    "AffineGrid": [["2,2,3", ints(2, 1, 3, 2)]],
    "Attention": [["a,2,b,4", "a,2,c,4", "a,2,c,2"], ["a,b,4", "a,c,2", "a,c,2", "b,c"]],
    "AveragePool GlobalLpPool LRN LpPool MaxPool MeanVarianceNormalization": [[IMAGE]],
    "BatchNormalization": [[IMAGE, "2", "2", "2", floats(0.5, 2)]],
    "BitShift": [["u1:a,b", np.array(2, np.uint8)]],
    "BlackmanWindow HammingWindow HannWindow": [[np.array(5)], [TWO]],
    "CastLike": [[X, ONE]],
    "CenterCropPad": [[X, ints(3)], [X, ints(2, 5)], [X, ints(3, 2, 5)]],
    "Col2Im": [[f"a,4,{blocks}", ints(4, 4), ints(2, 2)] for blocks in (4, 6, 9, 16)],
    "Compress": [[X, np.array([False, True])]],
    "Concat Einsum": [[X, X]],
    "Conv ConvTranspose": [[IMAGE, "2,2,2,2"], [IMAGE, "2,1,2,2", "2"]],
    "ConvInteger": [["u1:a,2,b,c", "u1:2,2,2,2", POINT]],
    "CumProd CumSum": [[X, ONE], [X, np.array(-1)]],
    "DFT": [["a,b,c,1"], ["a,b,c,2", np.array(4)], ["a,b,c,2", None, ONE]],
    "DeformConv": [["a,2,3,3", "2,2,2,2", "a,8,2,2"]],
    "DepthToSpace SpaceToDepth": [["a,8,b,c"], ["a,b,2,4"]],
    "DequantizeLinear": [["u1:a,b,c", STEP, POINT], ["u1:a,2,c", floats(0.5, 2)], ["u1:2,4", "2,2"]],
    "EyeLike": [["b,c"]],
    **{
        op: [["a,b,c", f"{ways},{2 * gates},c", f"{ways},{2 * gates},2", f"{ways},{4 * gates}"] for ways in (1, 2)]
        for op, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4))
    },
    "Gather": [[X, ZERO], [X, ints([0, -1])]],
    "GatherElements": [[X, ints([[0, -1]])]],
    "GatherND": [[X, ints([0], [-1])], [X, ints([[0, 0]], [[0, -1]])]],
    "Gemm": [["b,b", "b,b", "b"], ["a,b", "b,c", "1"], ["a,b", "c,b"]],
    "GridSample": [[IMAGE, "a,2,3,2"]],
    "GroupNormalization InstanceNormalization": [[IMAGE, "2", "2"]],
    "LayerNormalization RMSNormalization": [[X, "c"], [X, "b,c"], [X, "c", "c"]],
    "MaxRoiPool": [[IMAGE, floats([0, 0, 0, 2, 3])]],
    "MaxUnpool": [["1,1,2,2", ints([[[0, 1], [2, 3]]])], ["1,1,2,2", ints([[[0, 1], [2, 3]]]), ints(1, 1, 5, 5)]],
    "MelWeightMatrix": [[TWO, np.array(8), np.array(8000), np.array(0, np.float32), np.array(4000, np.float32)]],
    "Mod": [[X, floats(-0.75)], ["i8:a,b", ints(-3)], ["i8:a,b", ints(2)]],
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss": [["2,3", ints(0, 2)], ["2,3", ints(1, 2), floats(1, 2, 3)]],
    "NonMaxSuppression": [[BOXES[None], "1,a,2", ints(2), floats(0.25)]],
    "OneHot": [["i8:a,b", np.array(3), floats(-1, 2)]],
    "Pad": [[X], [X, ints(0, 1, 0, 1, 0, 2)], [X, ints(0, 0, -1, 0, 1, 1)], [X, ints(2, 1), None, ints(-1)]],
    "QLinearConv": [["u1:a,2,b,c", STEP, POINT, "u1:2,2,2,2", STEP, POINT, STEP, POINT]],
    "QuantizeLinear": [[X, STEP], [X, STEP, POINT], ["a,2,c", floats(0.5, 2)]],
    "Reduce": [[X], [X, ints(1)], [X, ints(-1, 0)], [X, ints()], ["i8:a,b"]],
    "Reshape": [[X, ints(0, -1)], [X, ints(-1, 1)]],
    "Resize": [
        *([IMAGE, floats(1, 1, 2, scale)] for scale in (0.5, 1.5)),
        *([IMAGE, floats(0, 0, 0.25, 0, 1, 1, 1, 0.75), floats(1, 1, 2, scale)] for scale in (0.5, 0.7, 1.5)),
        [IMAGE, None, floats(0.6, 2)],
        [IMAGE, None, None, ints(3, 2)],
        ["2,2,b,c", floats(), floats(), ints(2, 2, 1, 5)],
    ],
    "ReverseSequence": [["2,2,c", ints(2, 1)]],
    "RoiAlign": [[IMAGE, BOXES, ints(0, 0)]],
    "RotaryEmbedding": [["a,2,b,4", "a,b,2", "a,b,2"], ["a,b,8", "a,b,1", "a,b,1"]],
    "STFT": [["a,8,1", TWO, "4"], ["a,8,2", ONE, None, np.array(3)]],
    "Scatter ScatterElements": [[X, ints([[0]]), "1,1,1"]],
    "ScatterND": [[X, ints([0, -1]), "1,c"]],
    "Split": [[X], [X, ints(1, 2)]],
    "SplitToSequence": [[X], [X, ONE], [X, TWO], [X, ints(1, 1)], [X, ints(1, 2)]],
    "Squeeze": [["1,b,1"]],
    "TensorScatter": [["2,3,3,c", "2,3,2,c", ints(1, 0)]],
    "TopK": [[X], [X, ints(1)], [X, ints(2)]],
    "Trilu": [[X], [X, np.array(-1)]],
    "Upsample": [[IMAGE], [IMAGE, floats(1, 1, 2, 1.5)]],
}
LEFT_OUT = {
    "random": "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
    "in check_control_flow.py": "If Loop Scan SequenceMap SequenceEmpty ConcatFromSequence Optional",
    "in the random graphs": "Constant ConstantOfShape",
    "on text and files": "ImageDecoder RegexFullMatch StringNormalizer StringSplit TfIdfVectorizer",
}

Case = tuple[str, int, list[Any], dict[str, Any], int]  # operator, opset, inputs, attributes, number of outputs


def cases_of(schema: Any, count: int, rng: random.Random) -> Iterator[Case]:
    op = "Reduce" if schema.name.startswith("Reduce") else schema.name
    lists = next((lists for ops, lists in INPUTS.items() if op in ops.split()), [[X]])
    lists = [inputs for inputs in lists if schema.min_input <= len(inputs) <= schema.max_input]
    options = {
        name: [*(VALUES.get(f"{op}.{name}") or VALUES[name]), *([] if attribute.required else [None])]
        for name, attribute in schema.attributes.items()
    }
    outputs = [2] if op == "Split" else range(max(schema.min_output, 1), schema.max_output + 1)
    if len(lists) * len(outputs) * np.prod([len(each) for each in options.values()]) <= count:
        rows = list(itertools.product(lists, outputs, *options.values()))
    else:  # optional attributes are often left out, or few combinations would be valid
        rows = [
            (
                rng.choice(lists),
                rng.choice(outputs),
                *(
                    each[-1] if each[-1] is None and rng.random() < 0.35 else rng.choice(each)
                    for each in options.values()
                ),
            )
            for _ in range(count)
        ]
    for inputs, output_count, *values in rows:
        yield schema.name, max(schema.since_version, 7), inputs, dict(zip(options, values, strict=True)), output_count


def all_cases(arguments: argparse.Namespace) -> list[Case]:
    schemas = [each for each in onnx.defs.get_all_schemas_with_history() if not each.domain and not each.deprecated]
    left_out = " ".join(LEFT_OUT.values()).split()
    cases: list[Case] = []
    for schema in sorted(schemas, key=lambda each: (each.name, each.since_version)):
        opset = max(schema.since_version, 7)
        is_current = onnx.defs.get_schema(schema.name, opset).since_version == schema.since_version
        is_wanted = schema.name in arguments.only if arguments.only else schema.name not in left_out
        if schema.attributes and is_current and is_wanted and opset <= newest_runnable_opset():
            count = arguments.each * len(schema.attributes)
            cases += cases_of(schema, count, random.Random(f"{arguments.seed} {schema.name} {opset}"))
    return cases


def draw(spec: str, sizes: dict[str, int], rng: np.random.Generator) -> np.ndarray:
    """Quarters, with ties."""
    dtype, _, dims = spec.rpartition(":")
    numbers = rng.integers(0 if dtype == "u1" else -6, 7, [sizes.get(dim) or int(dim) for dim in dims.split(",")])
    return numbers.astype(dtype) if dtype else (numbers / 4).astype(np.float32)


def model_of(case: Case, prefix: str) -> onnx.ModelProto:
    op, opset, inputs, attributes, output_count = case
    names = ["" if given is None else f"{prefix}x{index}" for index, given in enumerate(inputs)]
    outputs = [f"{prefix}y{index}" for index in range(output_count)]
    graph = helper.make_graph([helper.make_node(op, names, outputs, **attributes)], "g", [], [])
    if op == "SplitToSequence":
        graph.node[0].output[0] = f"{prefix}items"
        graph.node.append(helper.make_node("SequenceAt", [f"{prefix}items", f"{prefix}at"], outputs))
        graph.initializer.append(numpy_helper.from_array(np.array(-1), f"{prefix}at"))
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    for name, given in zip(names, inputs, strict=True):
        if isinstance(given, str):
            dtype, _, dims = given.rpartition(":")
            shape = [int(dim) if dim.isdigit() else prefix + dim for dim in dims.split(",")]
            code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or "f4"))
            graph.input.append(helper.make_tensor_value_info(name, code, shape))
        elif given is not None:
            graph.initializer.append(numpy_helper.from_array(given, name))
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


Folded = tuple[onnx.ModelProto, dict[str, np.ndarray]]  # a model of constants, and its outputs


def observe(case: Case, index: int) -> tuple[Sample, Folded | None]:
    prefix = f"g{index}_"
    sample, folded = Sample(index, model_of(case, prefix)), None
    graph, rng = sample.model.graph, np.random.default_rng(index)
    try:
        session = plain_session(sample.model)
    except Exception:  # ONNX Runtime's errors share no other base
        return sample, None
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for sizes in SIZES:
        inputs = {f"{prefix}x{at}": draw(each, sizes, rng) for at, each in enumerate(case[2]) if isinstance(each, str)}
        try:
            outputs = dict(zip([each.name for each in graph.output], session.run(None, inputs), strict=True))
        except Exception:  # not valid at these sizes
            continue
        if any(array is None for array in outputs.values()):
            continue
        if case[0] != "SplitToSequence" and (reason := departure(sample.model, stored | inputs | outputs)):
            sample.departures.append(reason)
            continue
        seen = {name: (helper.np_dtype_to_tensor_dtype(array.dtype), array.shape) for name, array in outputs.items()}
        sample.runs.append(({prefix + name: size for name, size in sizes.items()}, seen))
        if not folded:
            folded = model_of(case, prefix), outputs
            del folded[0].graph.input[:]
            folded[0].graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in inputs.items())
    return sample, folded


def check_folding(program: Path, batch: Sequence[Folded], total: collections.Counter[str]) -> None:
    """Folds the models as one. If dimguard refuses that, its halves are tried."""
    model = onnx.ModelProto()
    model.CopyFrom(batch[0][0])
    for each, _ in batch[1:]:
        model.graph.MergeFrom(each.graph)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(model, path)
        command: list[str | Path] = [program, "optimize", path, "-o", path, "--passes", "fold-constants"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        results = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    if done.returncode != 0 and len(batch) > 1:
        check_folding(program, batch[: len(batch) // 2], total)
        check_folding(program, batch[len(batch) // 2 :], total)
        return
    for each, outputs in batch:
        known = {name: wanted for name, wanted in outputs.items() if name in results}
        total.update(folded=bool(known))
        wrong = [
            name
            for name, wanted in known.items()
            if results[name].shape != wanted.shape or not np.allclose(results[name], wanted, 2e-3, 1e-4, equal_nan=True)
        ]
        if wrong or done.returncode != 0:
            total["wrong"] += 1
            node = " ".join(onnx.printer.to_text(each.graph.node[0]).split())
            shapes = [list(tensor.dims) for tensor in each.graph.initializer]
            print(f"opset {each.opset_import[0].version}: {node} of {shapes} is folded wrongly: {wrong or done.stderr}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--each", type=int, default=8, help="the most combinations of a version, for each attribute")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="OPERATOR")
    parser.add_argument("--show-open", action="store_true", help="also print the nodes that have an open shape")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    cases = all_cases(arguments)
    observed = isolated(lambda index: observe(cases[index], index), range(len(cases)))
    total = collections.Counter(wrong=0, refused=0, tried=len(cases), runtime_crashed=len(cases) - len(observed))
    by_opset = collections.defaultdict(list)
    for index, (sample, folded) in observed.items():
        if folded:
            by_opset[cases[index][1]].append((sample, folded))
    for group in by_opset.values():
        for start in range(0, len(group), 100):
            check([sample for sample, _ in group[start : start + 100]], arguments, total)
            check_folding(arguments.build / "dimguard", [folded for _, folded in group[start : start + 100]], total)
    ran = {cases[index][0] for index, (_, folded) in observed.items() if folded}
    never_ran = sorted({case[0] for case in cases} - ran)
    print(f"{len(ran)} operators ran" + (f"; ONNX Runtime ran none of {never_ran}" if never_ran else ""))
    print(dict(total))
    return 1 if total["wrong"] or total["refused"] or not total["folded"] else 0


if __name__ == "__main__":
    sys.exit(main())
