"""Checks `cost` and `cut` against real runs in ONNX Runtime.

Usage: check_cost_and_cut.py BUILD_DIR [CASE_DIR...]

Every value of a run is made an output. The multiply-adds and the peak memory are counted from those arrays, at three
sizes, and each part of a cut must give the arrays of the whole. Without cases, it checks two small models.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnx.numpy_helper
import onnx.parser
import onnxruntime

Arrays = dict[str, Any]
LLAMA = Path(__file__).resolve().parents[1] / "fixtures" / "llama.onnx"
IMAGES = """<ir_version: 10, opset_import: ["": 18]>
g (float[n, 4, h, w] x, float[6, 2, 3, 3] k, float[6, 3, 2, 2] up, float[5, 3] dense) => (float[n, 5] y, float[n, 3, 3] z)
{
  c = Conv<group = 2, strides = [2, 2], pads = [1, 1, 1, 1]>(x, k)  r = Relu(c)
  t = ConvTranspose<strides = [2, 2]>(r, up)  z = Einsum<equation = "nchw,ndhw->ncd">(t, t)
  p = GlobalAveragePool(t)  f = Flatten(p)  y = Gemm<transB = 1>(f, dense)
}"""
FUNCTIONS = {
    "select": lambda test, yes, no: yes if test else no,
    "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1),
}


def run(model: onnx.ModelProto, arrays: Arrays) -> Arrays:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    results = session.run(None, {given.name: arrays[given.name] for given in session.get_inputs()})
    return {output.name: result for output, result in zip(session.get_outputs(), results, strict=True)}


def all_values(model: onnx.ModelProto, inputs: Arrays) -> Arrays:
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for n in model.graph.node for name in n.output if name)
    weights = {weight.name: onnx.numpy_helper.to_array(weight) for weight in model.graph.initializer}
    return weights | inputs | run(exposed, inputs)


def multiply_adds(node: onnx.NodeProto, values: Arrays) -> int | None:
    """None for a product that this script can't count."""
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    x = [values.get(name, np.zeros(0)) for name in node.input]
    if node.op_type == "Einsum":  # with ones, each product adds 1 to the sum
        ones = [np.ones(operand.shape, np.int64) for operand in x]
        return int(np.einsum(attributes["equation"].decode(), *ones).sum()) if len(x) > 1 else 0
    if node.op_type in ("MatMul", "MatMulInteger", "QLinearMatMul"):
        right = x[3 if node.op_type == "QLinearMatMul" else 1]
        return int((np.ones(x[0].shape) @ np.ones(right.shape)).sum())
    if node.op_type == "Gemm":
        return int(x[0].size * values[node.output[0]].shape[1])
    if node.op_type in ("Conv", "ConvInteger", "QLinearConv", "ConvTranspose"):
        images = x[0] if node.op_type == "ConvTranspose" else values[node.output[0]]
        return int(len(images) * math.prod(images.shape[2:]) * x[3 if node.op_type == "QLinearConv" else 1].size)
    if node.op_type in ("RNN", "GRU", "LSTM"):
        directions, gates, hidden = x[2].shape
        return int(x[0].size * directions * gates + math.prod(x[0].shape[:2]) * directions * gates * hidden)
    return None if node.op_type == "Attention" or node.domain == "com.microsoft" else 0


def peak_memory(graph: onnx.GraphProto, values: Arrays) -> int:
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    weights = {weight.name for weight in graph.initializer}
    born = {given.name: -1 for given in graph.input if given.name not in weights}
    born |= {name: step for step, node in enumerate(nodes) for name in node.output if name}
    last = born | {name: step for step, node in enumerate(nodes) for name in node.input}
    last |= {output.name: len(nodes) for output in graph.output}
    in_use = np.zeros(len(nodes) + 2, np.int64)
    for name, step in born.items():
        tensors = values[name] if isinstance(values[name], list) else [values[name]]
        in_use[step + 1 : last[name] + 2] += sum(tensor.nbytes for tensor in tensors)
    return int(in_use.max())


def check_cost(dimguard: Path, path: Path, model: onnx.ModelProto, runs: list[Arrays]) -> Iterator[str]:
    cost = json.loads(subprocess.run([dimguard, "cost", path, "--json"], capture_output=True, check=True).stdout)
    if any(attribute.HasField("g") for node in model.graph.node for attribute in node.attribute):
        print(f"{path}: a run does not show what is inside its subgraphs")
        return
    for values in runs:
        sizes = {
            dim.dim_param if dim.dim_param not in ("", "?") else f"{given.name}_dim{axis}": values[given.name].shape[
                axis
            ]
            for given in model.graph.input
            for axis, dim in enumerate(given.type.tensor_type.shape.dim)
        }
        products = [multiply_adds(node, values) for node in model.graph.node]
        real = {"peak_memory": peak_memory(model.graph, values), "multiply_adds": sum(filter(None, products))}
        for name, count in real.items():
            formula = str(cost[name]["counted"])
            said = sizes[formula] if formula in sizes else eval(formula, FUNCTIONS | {"dim": sizes.get} | sizes)
            if name == "multiply_adds" and None in products:
                print(f"{path}: this script can't count all of its products")
            elif cost[name]["total"] is None and said <= count:
                print(f"{path}: {name} is incomplete, and a lower bound")
            elif said != count:
                yield f"{path}: {name} is {count} at {sizes}, but its formula gives {said}"


def check_cuts(dimguard: Path, path: Path, model: onnx.ModelProto, runs: list[Arrays]) -> Iterator[str]:
    needed = {output.name for output in model.graph.output}
    for node in reversed(model.graph.node):
        needed |= set(node.input) if needed & set(node.output) else set()
    inner = sorted((needed - {out.name for out in model.graph.output}) & {n.output[0] for n in model.graph.node})
    for name in random.Random(0).sample(inner, min(len(inner), 2)):
        for flag in ("--to", "--from"):
            with tempfile.TemporaryDirectory() as folder:
                words = [str(dimguard), "cut", str(path), "-o", f"{folder}/part.onnx", flag, name]
                said = subprocess.run(words, capture_output=True, text=True, check=False)
                if said.returncode != 0:
                    yield f"{path}: {flag} {name}: {said.stderr}"
                    continue
                part = onnx.load(f"{folder}/part.onnx")
            if "cut-unknown-rank" not in said.stderr:
                onnx.checker.check_model(part)
            for values in runs:
                for output, result in run(part, values).items():
                    np.testing.assert_equal(result, values[output], err_msg=f"{path}: {flag} {name}: {output}")


def made_inputs(graph: onnx.GraphProto, seed: int) -> Arrays:
    chance = np.random.default_rng(seed)
    sizes = {name: int(chance.integers(1, 4 + 9 * seed)) for name in ("past", "seq")}
    sizes["total"] = sizes["past"] + sizes["seq"]  # the Llama's mask covers both
    inputs = {}
    for given in graph.input:
        tensor = given.type.tensor_type
        shape = [
            d.dim_value or sizes.setdefault(d.dim_param, int(chance.integers(1, 4 + 9 * seed)))
            for d in tensor.shape.dim
        ]
        inputs[given.name] = chance.random(shape).astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return inputs


def stored_inputs(graph: onnx.GraphProto, folder: Path) -> Arrays:
    tensors = [onnx.load_tensor(str(folder / f"input_{i}.pb")) for i in range(len(list(folder.glob("input_*.pb"))))]
    weights = {weight.name for weight in graph.initializer}
    names = [given.name for given in graph.input if given.name not in weights]
    return {tensor.name or names[i]: onnx.numpy_helper.to_array(tensor) for i, tensor in enumerate(tensors)}


def check(dimguard: Path, path: Path) -> list[str]:
    model = onnx.inliner.inline_local_functions(onnx.load(path))
    folders = sorted(path.parent.glob("test_data_set_*"))[:3]
    given = [stored_inputs(model.graph, folder) for folder in folders] or [
        made_inputs(model.graph, s) for s in range(3)
    ]
    runs = [all_values(model, inputs) for inputs in given]
    cuts = [] if onnx.load(path, load_external_data=False).functions else check_cuts(dimguard, path, model, runs)
    return [*check_cost(dimguard, path, model, runs), *cuts]


def main() -> int:
    dimguard = Path(sys.argv[1]).resolve() / "dimguard"
    with tempfile.TemporaryDirectory() as folder:
        images = Path(folder) / "images.onnx"
        onnx.save(onnx.parser.parse_model(IMAGES), images)
        paths = [Path(case) / "model.onnx" for case in sys.argv[2:]] or [LLAMA, images]
        faults = [fault for path in paths for fault in check(dimguard, path)]
    print("\n".join([*faults, f"{len(paths)} models, {len(faults)} faults"]))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
