"""Holds dimguard's files against the onnx package's, in both forms of a model.

Usage: check_round_trip.py BUILD_DIR [MODEL...]
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]


def messages(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for item in [value] if hasattr(value, "ListFields") else value:
                yield from messages(item)


def is_anonymous(dim: Any) -> bool:
    """Whether an input's size has no name of the author's. dimguard calls it after its input and axis."""
    return dim.dim_value < 0 or re.fullmatch(r"\?|.*_dim\d+", dim.dim_param) is not None


def essence(model: onnx.ModelProto, as_text: bool = False) -> onnx.ModelProto:
    """A copy without what may change: inferred types, how elements are stored, and what the text syntax lacks."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    for tensor in [m for m in messages(copy) if isinstance(m, TensorProto) and m.data_type != TensorProto.STRING]:
        raw = numpy_helper.from_array(numpy_helper.to_array(tensor)).raw_data
        for name in ("float_data", "int32_data", "int64_data", "double_data", "uint64_data", "external_data"):
            tensor.ClearField(name)
        tensor.raw_data = raw
    for message in list(messages(copy)):
        if isinstance(message, onnx.GraphProto):
            del message.value_info[:]
            for value in [*message.output, *([] if message is copy.graph else message.input)]:
                value.ClearField("type")
        if isinstance(message, onnx.TensorShapeProto.Dimension) and is_anonymous(message):
            message.ClearField("value")
        if as_text and isinstance(message, AttributeProto):
            for held in ("t", "g"):
                if message.HasField(held):
                    getattr(message, held).ClearField("name")
        for field, value in message.ListFields():
            unprinted = as_text and message is not copy and field.name in ("doc_string", "metadata_props", "denotation")
            if unprinted or (value in ("", 0) and not field.containing_oneof):
                message.ClearField(field.name)
    return copy


def every_tensor_type(raw: bool) -> onnx.ModelProto:
    tensors = [helper.make_tensor("string", TensorProto.STRING, [2], ['größe "a" \\', ""])]
    for name, code in TensorProto.DataType.items():
        if code not in (TensorProto.UNDEFINED, TensorProto.STRING):
            values = np.array([1, 0, -2, 1, 4]).astype(helper.tensor_dtype_to_np_dtype(code))
            values = np.array([1, 2, 4, 8, 16]).astype(values.dtype) if code == TensorProto.FLOAT8E8M0 else values
            tensors.append(
                numpy_helper.from_array(values, name) if raw else helper.make_tensor(name, code, [5], values)
            )
    for kind in (np.float32, np.float64):
        limits = np.finfo(kind)
        edges = [limits.max, limits.tiny, limits.smallest_subnormal, limits.tiny / 3, -0.0, -np.inf, np.nan, 0.1]
        tensors.append(numpy_helper.from_array(np.array(edges, kind), f"edges/{limits.bits}"))
    outputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    return helper.make_model(helper.make_graph([], "tensors", [], outputs, tensors))


def documented() -> onnx.ModelProto:
    model = onnx.parser.parse_model((ROOT / "test/fuzz/seeds/control.onnxtxt").read_text())
    for index, message in enumerate(list(messages(model))):
        fields = message.DESCRIPTOR.fields_by_name
        if "doc_string" in fields:
            message.doc_string = f"doc {index}"
        if "denotation" in fields:
            message.denotation = f"meaning {index}"
        if "metadata_props" in fields:
            message.metadata_props.add(key="index", value=str(index))
    return model


def with_sparse_weight() -> onnx.ModelProto:
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> g (float[4] x) => (y) { y = Add(x, w) }')
    values = numpy_helper.from_array(np.array([5, 6], np.float32), "w")
    indices = numpy_helper.from_array(np.array([1, 3]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    return model


def check_model(program: Path, source: Path, scratch: Path) -> Iterator[str]:
    def convert(path: Path, name: str) -> Path:
        subprocess.run([program, "infer", path, "-o", scratch / name], check=True, capture_output=True)
        return scratch / name

    original = onnx.load(source)
    if essence(onnx.load(convert(source, "out.onnx"))) != essence(original):
        yield "the binary form changed"
    if original.graph.sparse_initializer:
        return
    expected = essence(original, as_text=True)
    text = convert(source, "out.onnxtxt")
    if essence(onnx.parser.parse_model(text.read_text()), as_text=True) != expected:
        yield "onnx.parser reads our text as another model"
    if essence(onnx.load(convert(text, "back.onnx")), as_text=True) != expected:
        yield "we read our text as another model"


def sources(scratch: Path) -> Iterator[Path]:
    yield from sorted((ROOT / "test/fixtures").glob("llama*.onnx"))
    models = {path.stem: onnx.parser.parse_model(path.read_text()) for path in sorted(ROOT.glob("test/fuzz/seeds/*"))}
    models |= {"raw": every_tensor_type(raw=True), "typed": every_tensor_type(raw=False)}
    models |= {"documented": documented(), "sparse": with_sparse_weight()}
    models["images"].ir_version = 7
    (scratch / "in").mkdir()
    for name, model in models.items():
        onnx.save(model, scratch / "in" / f"{name}.onnx")
        yield scratch / "in" / f"{name}.onnx"
    external = scratch / "in" / "external.onnx"
    onnx.save(models["raw"], external, save_as_external_data=True, all_tensors_to_one_file=True, size_threshold=0)
    yield external


def main() -> int:
    program = Path(sys.argv[1]) / "dimguard"
    faults: list[str] = []
    count = 0
    with tempfile.TemporaryDirectory() as folder:
        for source in [Path(name) for name in sys.argv[2:]] or sources(Path(folder)):
            count += 1
            try:
                faults += [f"{source}: {fault}" for fault in check_model(program, source, Path(folder))]
            except subprocess.CalledProcessError as error:
                faults.append(f"{source}: {error.stderr.decode().strip()}")
    print(*faults, f"{count} models, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
