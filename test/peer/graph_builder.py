"""The builder behind `random_graphs`: it adds nodes, and remembers enough about each value to go on validly."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT, DOUBLE, BOOL = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.BOOL
INT8, UINT8, INT32, INT64 = TensorProto.INT8, TensorProto.UINT8, TensorProto.INT32, TensorProto.INT64
SYMBOLS = ("a", "b", "c")

# A number, an input dimension, or None for a size that the builder does not work out.
Size = int | str | None


@dataclass(frozen=True)
class Value:
    name: str
    dtype: int
    dims: tuple[Size, ...]

    @property
    def rank(self) -> int:
        return len(self.dims)


class Builder:
    """One graph under construction. All its names start with `prefix`, so that graphs can share a model."""

    def __init__(self, rng: random.Random, opset: int, prefix: str) -> None:
        self.rng = rng
        self.opset = opset
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.computed: list[Value] = []
        self.outputs: list[Value] = []  # that a step wants, although nodes read them
        self.tensors: list[Value] = []  # of floats: what the next step may work on
        self.sizes: list[Value] = []  # int64[1] values that are computed from shapes
        self._names = 0
        self._contents: dict[str, list[Any]] = {}

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self) -> str:
        self._names += 1
        return f"{self.prefix}v{self._names}"

    def dim(self) -> Size:
        return self.prefix + self.rng.choice(SYMBOLS) if self.chance(0.7) else self.rng.choice((1, 1, 2, 3, 4, 6))

    def input(self, dims: Sequence[Size], dtype: int = FLOAT) -> Value:
        """A new input. A size that is None becomes a random symbol, which fits when the sizes happen to agree."""
        stated = [self.prefix + self.rng.choice(SYMBOLS) if size is None else size for size in dims]
        value = Value(self.name(), dtype, tuple(stated))
        self.inputs.append(helper.make_tensor_value_info(value.name, dtype, stated))
        return value

    def constant(self, contents: Any, dtype: int = INT64) -> Value:
        array = np.asarray(contents, helper.tensor_dtype_to_np_dtype(dtype))
        value = Value(self.name(), dtype, array.shape)
        tensor = numpy_helper.from_array(array, value.name)
        self._contents[value.name] = array.ravel().tolist()
        if self.chance(0.25) and (self.opset >= 9 or dtype == FLOAT):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.initializers.append(tensor)
        return value

    def weight(self, dims: Sequence[Size], least: int = -4) -> Value:
        """Floats in steps of a quarter: a constant if the sizes are numbers, else an input."""
        sizes = [size for size in dims if isinstance(size, int)]
        if len(sizes) < len(dims):
            return self.input(dims)
        quarters = [self.rng.randint(least, 4) / 4 for _ in range(int(np.prod(sizes)))]
        return self.constant(np.reshape(quarters, sizes), FLOAT)

    def node(
        self,
        op: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[tuple[int, Sequence[Size]]],
        **attributes: Any,
    ) -> list[Value]:
        values = [Value(self.name(), dtype, tuple(dims)) for dtype, dims in outputs]
        if op in ("Slice", "Pad", "Clip", "TopK") and self.opset < (10 if op in ("Slice", "TopK") else 11):
            inputs, attributes = inputs[:1], attributes | self._as_attributes(op, inputs[1:])
        names = [value.name if value else "" for value in inputs]
        while names and not names[-1]:
            names.pop()
        self.nodes.append(helper.make_node(op, names, [value.name for value in values], **attributes))
        self.computed += values
        return values

    def _as_attributes(self, op: str, arguments: Sequence[Value | None]) -> dict[str, Any]:
        """What old opsets take as attributes. They can't be computed, so such a one is drawn; Slice has no steps."""
        names = {"Slice": ("starts", "ends", "axes"), "Pad": ("pads", "value"), "Clip": ("min", "max"), "TopK": ("k",)}
        attributes: dict[str, Any] = {}
        for name, value in zip(names[op], arguments, strict=False):
            if value:
                count = value.dims[0] if value.dims and isinstance(value.dims[0], int) else 1
                attributes[name] = self._contents.get(value.name) or [self.rng.randint(0, 2) for _ in range(count)]
                if name in ("value", "min", "max", "k"):
                    attributes[name] = (int if name == "k" else float)(np.ravel(attributes[name])[0])
        return attributes

    def add(
        self,
        op: str,
        *inputs: Value | None,
        dims: Sequence[Size] | None = None,
        dtype: int | None = None,
        **attributes: Any,
    ) -> Value:
        """A node of one output, which is like its first input unless `dims` or `dtype` say otherwise."""
        first = inputs[0]
        assert first is not None
        output = (dtype or first.dtype, first.dims if dims is None else dims)
        return self.node(op, inputs, [output], **attributes)[0]

    def cast(self, value: Value, dtype: int) -> Value:
        return self.add("Cast", value, dtype=dtype, to=dtype)

    def with_axes(self, op: str, x: Value, axes: Sequence[int], dims: Sequence[Size], **attributes: Any) -> Value:
        """A node whose axes are an attribute or an input, as the opset has it."""
        if self.opset >= (18 if op.startswith("Reduce") and op != "ReduceSum" else 13):
            return self.add(op, x, self.constant(axes), dims=dims, **attributes)
        return self.add(op, x, dims=dims, axes=list(axes), **attributes)

    def spelled(self, axis: int, rank: int) -> int:
        """The axis, at times counted from the back."""
        return axis - rank if self.opset >= 11 and self.chance(0.3) else axis

    def tensor(self, least_rank: int = 0, most_rank: int = 4) -> Value:
        """A float tensor to work on: mostly the latest that suits."""
        suitable = [value for value in self.tensors if least_rank <= value.rank <= most_rank]
        if suitable:
            return suitable[-1] if self.chance(0.7) else self.rng.choice(suitable)
        rank = self.rng.randint(max(least_rank, min(1, most_rank)), max(least_rank, min(3, most_rank)))
        self.tensors.append(self.input([self.dim() for _ in range(rank)]))
        return self.tensors[-1]

    def image(self, channels: int, spatial: int) -> Value:
        """A tensor [N, channels, ...] with so many spatial axes."""
        suitable = [value for value in self.tensors if value.rank == spatial + 2 and value.dims[1] == channels]
        return suitable[-1] if suitable else self.input([self.dim(), channels, *(self.dim() for _ in range(spatial))])

    def shape(self, x: Value) -> Value:
        return self.add("Shape", x, dtype=INT64, dims=[x.rank])

    def size_of(self, x: Value, axis: int) -> Value:
        """One size of `x` as int64[1], in one of the spellings of exporters."""
        spelling = self.rng.randrange(4)
        if spelling == 0 and self.opset >= 15:
            return self.add("Shape", x, dtype=INT64, dims=[1], start=self.spelled(axis, x.rank), end=axis + 1)
        if spelling == 1:
            return self.add("Slice", self.shape(x), self.constant([axis]), self.constant([axis + 1]), dims=[1])
        if spelling == 2:
            size = self.add("Gather", self.shape(x), self.constant(self.spelled(axis, x.rank)), dims=[])
            return self.with_axes("Unsqueeze", size, [0], [1])
        return self.add("Gather", self.shape(x), self.constant([axis]), dims=[1])

    def size(self) -> Value:
        """An int64[1] that is computed from shapes."""
        if not self.sizes or self.chance(0.3):
            x = self.tensor(1)
            self.sizes.append(self.size_of(x, self.rng.randrange(x.rank)))
        return self.sizes[-1] if self.chance(0.6) else self.rng.choice(self.sizes)

    def number(self, *constants: int, computed: float = 0.4) -> Value:
        """An int64[1]: computed from shapes, or one of the constants."""
        return self.size() if self.chance(computed) else self.constant([self.rng.choice(constants)])

    def join(self, entries: Sequence[Value]) -> Value:
        if len(entries) == 1 and self.chance(0.7):
            return entries[0]
        return self.add("Concat", *entries, dims=[len(entries)], axis=0)

    def scalar(self, single: Value) -> Value:
        return self.with_axes("Squeeze", single, [0], [])
