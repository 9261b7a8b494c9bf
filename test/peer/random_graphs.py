"""Seeded random ONNX graphs with dynamic input sizes, and inputs for them.

A graph mixes shape arithmetic, operators that take computed sizes, ordinary layers and patterns that tempt an
optimizer. It is deterministic, and valid at some sizes but seldom at all: run it to find out. ONNX Runtime crashes on a
few, so run it through `isolated`. Where `departure` names a reason, ONNX Runtime is no witness of the spec.
"""

import functools
import os
import pickle
import random
import resource
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime as ort
from graph_builder import FLOAT, Builder
from graph_steps import STEPS
from onnx import helper, numpy_helper

OPSETS = tuple(range(7, 29))
Arrays = Mapping[str, np.ndarray]
Result = TypeVar("Result")


def random_graph(seed: int, opset: int | None = None, prefix: str = "", most_steps: int = 5) -> onnx.ModelProto:
    """The graph of this seed. Its outputs are the values that nothing reads, and a few more."""
    rng = random.Random(seed)
    builder = Builder(rng, opset or rng.choice(OPSETS), prefix)
    steps, weights = zip(*((step, weight) for step, weight, since in STEPS if since <= builder.opset), strict=False)
    while not builder.computed:
        for step in rng.choices(steps, weights, k=rng.randint(1, most_steps)):
            if (made := step(builder)) is not None:
                builder.tensors.append(made)
    read = {name for node in builder.nodes for name in node.input}
    outputs = [value for value in builder.computed if value.name not in read or rng.random() < 0.05]
    declared = [helper.make_tensor_value_info(value.name, value.dtype, None) for value in outputs]
    graph = helper.make_graph(builder.nodes, f"random_{seed}", builder.inputs, declared, builder.initializers)
    if is_half(seed):
        in_half_precision(graph)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", builder.opset)])


def in_half_precision(graph: onnx.GraphProto) -> None:
    """Makes every float a float16, but for the scales of a Resize, which must be floats."""
    scales = {name for node in graph.node if node.op_type in ("Resize", "Upsample") for name in node.input[1:]}

    def narrow(tensor: onnx.TensorProto, name: str) -> None:
        if tensor.data_type == FLOAT and name not in scales:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), tensor.name))

    for value in [*graph.input, *graph.output]:
        if value.type.tensor_type.elem_type == FLOAT:
            value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT16
    for tensor in graph.initializer:
        narrow(tensor, tensor.name)
    for node in graph.node:
        if node.op_type == "ConstantOfShape" and not node.attribute:
            node.attribute.append(helper.make_attribute("value", numpy_helper.from_array(np.zeros(1, np.float32))))
        for attribute in node.attribute:
            if attribute.HasField("t"):
                narrow(attribute.t, node.output[0])
            if attribute.HasField("g"):
                in_half_precision(attribute.g)
            if attribute.name == "to" and attribute.i == FLOAT:
                attribute.i = onnx.TensorProto.FLOAT16


def is_half(seed: int) -> bool:
    return seed % 5 == 4


def is_ill_conditioned(seed: int) -> bool:
    return seed % 3 == 2


def random_sizes(model: onnx.ModelProto, seed: int, count: int = 12) -> list[dict[str, int]]:
    """Different sizes for the input dimensions: all 0, all 1, all alike, and mixtures."""
    rng = random.Random(seed)
    names = sorted({dim.dim_param for value in model.graph.input for dim in value.type.tensor_type.shape.dim} - {""})
    rows = [(size,) * len(names) for size in (0, 1, 4, 6)]
    rows += [tuple(rng.choice((0, 1, 1, 2, 2, 3, 4, 5, 7, 10)) for _ in names) for _ in range(count - len(rows))]
    return [dict(zip(names, row, strict=False)) for row in dict.fromkeys(rows)]


def random_inputs(model: onnx.ModelProto, sizes: Mapping[str, int], seed: int) -> dict[str, np.ndarray]:
    """Floats are halves with repeats and zeros, or ill-conditioned. Integers serve as indices, so they are 0 or -1."""
    rng = np.random.default_rng(seed)
    inputs = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        numbers = np.asarray(rng.integers(-4, 5, shape) / 2 if dtype.kind == "f" else rng.integers(-1, 1, shape))
        if dtype.kind == "f" and is_ill_conditioned(seed):
            big, noise = 30 if dtype == np.float16 else 3000, np.asarray(rng.standard_normal(shape))
            constant_rows = np.broadcast_to(noise[..., :1] if shape else noise, shape) * 20
            numbers = (noise + big, constant_rows, noise + big * np.sign(numbers), noise / big)[rng.integers(4)]
        inputs[value.name] = np.array(numbers, dtype)
    return inputs


@functools.cache
def newest_runnable_opset() -> int:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    for opset in reversed(OPSETS):
        text = f'<ir_version: 10, opset_import: ["": {opset}]> g (float x) => (float y) {{ y = Neg(x) }}'
        try:
            ort.InferenceSession(onnx.parser.parse_model(text).SerializeToString(), options)
        except Exception:  # ONNX Runtime's errors share no other base
            continue
        return opset
    raise RuntimeError("ONNX Runtime loads no opset")


def runnable_bytes(model: onnx.ModelProto) -> bytes:
    """Past ONNX Runtime's newest opset, the model is declared to be of that one: what these graphs use is the same."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for imported in copy.opset_import:
        imported.version = min(imported.version, newest_runnable_opset())
    return bytes(copy.SerializeToString())


def plain_session(model: onnx.ModelProto) -> Any:
    """An ONNX Runtime session that runs the graph as it is written."""
    ort.set_default_logger_severity(4)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = False
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    return ort.InferenceSession(runnable_bytes(model), options, providers=["CPUExecutionProvider"])


def runs_of(model: onnx.ModelProto, seed: int) -> Iterator[tuple[dict[str, int], dict[str, np.ndarray]]]:
    """For each of `random_sizes` at which ONNX Runtime runs the graph: the sizes, and what every value holds."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output]
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    try:
        session = plain_session(probe)
    except Exception:  # ONNX Runtime's errors share no other base
        return
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for sizes in random_sizes(model, seed):
        inputs = random_inputs(model, sizes, seed)
        try:
            outputs = session.run(None, inputs)
        except Exception:  # the graph is not valid at these sizes
            continue
        yield sizes, {**stored, **inputs, **dict(zip(names, outputs, strict=False))}


def _product_shape(a: np.ndarray, b: np.ndarray) -> tuple[int, ...] | None:
    try:
        return np.shape(a @ b)
    except ValueError:
        return None


def _node_departure(node: onnx.NodeProto, held: Arrays) -> str | None:
    op = node.op_type
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    inputs = [held[name] for name in node.input if name]
    x, y = inputs[0], held[node.output[0]]
    if op.endswith("Pool") and "kernel_shape" in attributes and not attributes.get("auto_pad", b"").startswith(b"SAME"):
        count = x.ndim - 2
        pads, dilations = attributes.get("pads", [0] * 2 * count), attributes.get("dilations", [1] * count)
        pads = [0] * 2 * count if attributes.get("auto_pad") == b"VALID" else pads
        extents = [
            (size - 1) * dilation + 1 for size, dilation in zip(attributes["kernel_shape"], dilations, strict=False)
        ]
        if any(x.shape[2 + at] + pads[at] + pads[count + at] < extent for at, extent in enumerate(extents)):
            return "a pool whose window does not fit rounds toward zero, not down"
    if op == "LSTM" and inputs[1].shape[2] != x.shape[2]:
        return "LSTM does not check the width of its weights"
    if op == "Attention" and x.ndim == 3:
        if x.shape[2] * attributes["kv_num_heads"] != inputs[1].shape[2] * attributes["q_num_heads"]:
            return "Attention does not check the size of the keys' heads"
    if op == "Col2Im":
        pads, steps = attributes.get("pads", [0] * 4), attributes.get("strides", [1, 1])
        room = inputs[1] + np.add(pads[:2], pads[2:]) - (inputs[2] - 1) * attributes.get("dilations", [1, 1]) - 1
        if np.prod(room // steps + 1) != x.shape[2]:
            return "Col2Im does not check the number of blocks"
    if op == "DFT" and attributes.get("inverse") and attributes.get("onesided") and y.shape[-1] == 2:
        return "DFT has no inverse of a one-sided transform"
    if all(array.size for array in [*inputs, y]):
        return None
    if op.startswith(("Reduce", "Arg")):
        axes = inputs[1].tolist() if len(inputs) > 1 else attributes.get("axes", [attributes.get("axis", 0)])
        if min(axes, default=0) < 0:
            return "a reduction of an empty tensor ignores negative axes"
        if attributes.get("noop_with_empty_axes"):
            return "a reduction of an empty tensor ignores noop_with_empty_axes"
    if op == "Concat" and len({tuple(np.delete(each.shape, attributes["axis"])) for each in inputs}) > 1:
        return "Concat does not check the sizes of an empty input"
    if op == "MatMul" and _product_shape(*inputs) != y.shape:
        return "MatMul does not broadcast an empty batch as NumPy does"
    return None


def departure(model: onnx.ModelProto, held: Arrays) -> str | None:
    """Why ONNX Runtime's run, in which the values held these arrays, is known not to follow the spec; else None."""
    reasons = (_node_departure(node, held) for node in model.graph.node if node.input)
    return next(filter(None, reasons), None)


def isolated(work: Callable[[int], Result], seeds: Sequence[int]) -> dict[int, Result]:
    """`work(seed)` for each seed, in a child process. A seed on which the child crashes or hangs is left out."""
    results: dict[int, Result] = {}
    pending = list(seeds)
    while pending:
        source, sink = os.pipe()
        if (child := os.fork()) == 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
            with os.fdopen(sink, "wb") as stream:
                for seed in pending:
                    signal.setitimer(signal.ITIMER_PROF, 10)
                    try:
                        pickle.dump((work(seed), None), stream)
                    except Exception as error:  # raised again by the parent
                        pickle.dump((None, f"seed {seed}: {error!r}"), stream)
                    stream.flush()
            os._exit(0)
        os.close(sink)
        failures = []
        with os.fdopen(source, "rb") as answers:
            while pending:
                seed = pending.pop(0)
                try:
                    results[seed], failure = pickle.load(answers)
                except (EOFError, pickle.UnpicklingError):
                    break
                failures += [failure] if failure else []
        os.waitpid(child, 0)
        if failures:
            raise RuntimeError(failures[0])
    return results
