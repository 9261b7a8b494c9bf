"""Seeded random graphs that take a batch and keep its samples apart, written as exporters write them.

The batch moves from axis to axis, is merged with other sizes and split off again, and meets computed targets, initial
states and indices. Each axis is a tuple of factors, one of which may be the batch.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import onnx
from graph_builder import BOOL, FLOAT, INT64, Builder, Size, Value
from onnx import helper

BATCH = "n"
Axis = tuple[int | str, ...]


@dataclass(frozen=True)
class Held:
    value: Value
    axes: tuple[Axis, ...]

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def home(self) -> int:
        return next(index for index, axis in enumerate(self.axes) if BATCH in axis)

    @property
    def others(self) -> list[int]:
        return [index for index in range(self.rank) if index != self.home]

    def size(self, axis: int) -> int:
        """For one sample."""
        return per_sample(self.axes[axis])

    def with_axis(self, axis: int, *axes: Axis) -> list[Axis]:
        return [*self.axes[:axis], *axes, *self.axes[axis + 1 :]]


def per_sample(axis: Axis) -> int:
    return math.prod(factor for factor in axis if isinstance(factor, int))


def dims_of(axes: Sequence[Axis]) -> list[Size]:
    return [BATCH if axis == (BATCH,) else None if BATCH in axis else per_sample(axis) for axis in axes]


class BatchBuilder(Builder):
    def __init__(self, rng: random.Random, opset: int) -> None:
        super().__init__(rng, opset, "")
        sizes: list[Axis] = [(rng.choice((1, 2, 2, 3, 4, 6)),) for _ in range(rng.randint(0, 3))]
        self.first = self.samples([(BATCH,), *sizes])

    def samples(self, axes: Sequence[Axis], dtype: int = FLOAT) -> Held:
        return Held(self.input(dims_of(axes), dtype), tuple(axes))

    def apply(
        self, op: str, x: Held, *more: Value | None, axes: Sequence[Axis] | None = None, **attributes: Any
    ) -> Held:
        result = x.axes if axes is None else tuple(axes)
        return Held(self.add(op, x.value, *more, dims=dims_of(result), **attributes), result)

    def size_value(self, axis: Axis) -> Value:
        if BATCH not in axis:
            return self.constant([per_sample(axis)])
        batch = self.size_of(self.first.value, 0)
        return batch if per_sample(axis) == 1 else self.add("Mul", batch, self.constant([per_sample(axis)]))

    def target(self, axes: Sequence[Axis], may_infer: bool = False) -> Value:
        inferred = self.rng.randrange(2 * len(axes)) if may_infer else None
        return self.join([self.constant([-1]) if at == inferred else self.size_value(a) for at, a in enumerate(axes)])

    def reshape(self, x: Held, axes: Sequence[Axis]) -> Held:
        return self.apply("Reshape", x, self.target(axes, may_infer=True), axes=axes)

    def transpose(self, x: Held, order: Sequence[int]) -> Held:
        return self.apply("Transpose", x, axes=[x.axes[axis] for axis in order], perm=order)

    def batch_at(self, x: Held, place: int) -> Held:
        order = x.others
        order.insert(place, x.home)
        return x if place == x.home else self.transpose(x, order)

    def repeated(self, axes: Sequence[Axis]) -> Held:
        """One weight for each sample, as a class token or an initial state is."""
        weight = self.weight([1 if BATCH in axis else per_sample(axis) for axis in axes])
        if self.chance(0.5):
            return Held(self.add("Expand", weight, self.target(axes), dims=dims_of(axes)), tuple(axes))
        counts = self.target([axis if BATCH in axis else (1,) for axis in axes])
        return Held(self.add("Tile", weight, counts, dims=dims_of(axes)), tuple(axes))


# A step gives nothing if it does not suit the tensor.
Step = Callable[[BatchBuilder, Held], Held | None]


def transpose(g: BatchBuilder, x: Held) -> Held:
    return g.transpose(x, g.rng.sample(range(x.rank), x.rank))


def regroup(g: BatchBuilder, x: Held) -> Held:
    """Any other grouping of the same factors."""
    primes = {1: (), 4: (2, 2), 6: g.rng.choice(((2, 3), (3, 2)))}
    factors = [p for axis in x.axes for f in axis for p in (primes.get(f, (f,)) if isinstance(f, int) else (f,))]
    cuts = [0, *sorted(g.rng.choices(range(len(factors) + 1), k=g.rng.randint(0, 3))), len(factors)]
    return g.reshape(x, [tuple(factors[start:end]) or (1,) for start, end in zip(cuts, cuts[1:], strict=False)])


def change_rank(g: BatchBuilder, x: Held) -> Held:
    axis = g.rng.randrange(x.rank)
    if x.axes[axis] == (1,):
        op, axes = "Squeeze", x.with_axis(axis)
    elif g.chance(0.5) and x.rank < 5:
        op, axes = "Unsqueeze", x.with_axis(axis, (1,), x.axes[axis])
    else:
        return g.apply("Flatten", x, axes=[sum(x.axes[:axis], ()) or (1,), sum(x.axes[axis:], ())], axis=axis)
    return Held(g.with_axes(op, x.value, [axis], dims_of(axes)), tuple(axes))


def elementwise(g: BatchBuilder, x: Held) -> Held:
    dims = [1 if axis == x.home or g.chance(0.3) else x.size(axis) for axis in range(x.rank)]
    others: list[Callable[[], Value]] = [
        lambda: g.weight(dims[g.rng.randint(0, x.rank) :]),
        lambda: g.add("Tanh", x.value),
        lambda: g.repeated(x.axes).value,
    ]
    if x.axes[0] == (BATCH,):
        others.append(lambda: g.samples(x.axes).value)
    other = g.rng.choice(others)()
    if g.chance(0.2):
        return Held(g.add("Where", g.add("Less", x.value, other, dtype=BOOL), x.value, other, dtype=FLOAT), x.axes)
    return g.apply(g.rng.choice(("Add", "Sub", "Mul", "Max")), x, other)


def linear(g: BatchBuilder, x: Held) -> Held | None:
    if x.home == x.rank - 1:
        return None
    columns = g.rng.choice((1, 2, 4, 6))
    weight, axes = g.weight([x.size(-1), columns]), x.with_axis(x.rank - 1, (columns,))
    if x.rank == 2 and g.chance(0.7):
        return g.apply("Gemm", x, weight, g.weight([columns]), axes=axes)
    return g.apply("MatMul", x, weight, axes=axes)


def attend(g: BatchBuilder, x: Held) -> Held | None:
    if x.home >= x.rank - 2:
        return None
    keys = g.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])
    scores = g.apply("MatMul", x, keys.value, axes=x.with_axis(x.rank - 1, x.axes[-2]))
    return g.apply("MatMul", g.apply("Softmax", g.apply("Tanh", scores), axis=x.rank - 1), x.value, axes=x.axes)


def along_another_axis(g: BatchBuilder, x: Held) -> Held | None:
    if not x.others:
        return None
    axis = g.rng.choice(x.others)
    size, spelled = x.size(axis), g.spelled(axis, x.rank)

    def reduce() -> Held:
        keep = g.rng.randint(0, 1)
        axes = x.with_axis(axis, *[(1,)] * keep)
        op = g.rng.choice(("ReduceSum", "ReduceMean", "ReduceMax"))
        return Held(g.with_axes(op, x.value, [spelled], dims_of(axes), keepdims=keep), tuple(axes))

    def slice_everywhere() -> Held:
        axes = x.with_axis(axis, (g.rng.randint(1, size),))
        return g.apply("Slice", x, g.constant([0] * x.rank), g.target(axes), axes=axes) if g.opset >= 10 else x

    def concat() -> Held:
        token = g.repeated(x.with_axis(axis, (1,)))
        return g.apply("Concat", token, x.value, axes=x.with_axis(axis, (size + 1,)), axis=spelled)

    def resize() -> Held:
        axes = x.with_axis(axis, (2 * size,))
        return g.apply("Resize", x, None, None, g.target(axes), axes=axes) if g.opset >= 13 else x

    def pad() -> Held:
        pads = g.constant([int(at == axis) for at in range(x.rank)] * 2)
        return g.apply("Pad", x, pads, axes=x.with_axis(axis, (size + 2,)))

    def gather() -> Held:
        return g.apply("Gather", x, g.constant(g.rng.randrange(size)), axes=x.with_axis(axis), axis=spelled)

    return g.rng.choice((reduce, reduce, slice_everywhere, concat, resize, pad, gather))()


def convolve(g: BatchBuilder, x: Held) -> Held | None:
    if x.rank not in (3, 4):
        return None
    x = g.batch_at(x, 0)
    if g.chance(0.3):
        return g.apply("InstanceNormalization", x, g.weight([x.size(1)]), g.weight([x.size(1)]), epsilon=1.0)
    weight = g.weight([2, x.size(1), *[3] * (x.rank - 2)])
    return g.apply("Conv", x, weight, axes=x.with_axis(1, (2,)), pads=[1] * 2 * (x.rank - 2))


def recur(g: BatchBuilder, x: Held) -> Held | None:
    if x.rank != 3:
        return None
    x = g.batch_at(x, 1)
    op, gates, states = g.rng.choice((("RNN", 1, 1), ("GRU", 3, 1), ("LSTM", 4, 2)))
    state: list[Axis] = [(1,), x.axes[1], (2,)]
    weights = [g.weight([1, 2 * gates, x.size(2)]), g.weight([1, 2 * gates, 2])]
    inputs = [x.value, *weights, None, None, *(g.repeated(state).value for _ in range(states))]
    shapes = [(x.axes[0], *state), tuple(state)]
    outputs = g.node(op, inputs, [(FLOAT, dims_of(axes)) for axes in shapes], hidden_size=2)
    return Held(*g.rng.choice(list(zip(outputs, shapes, strict=True))))


def pick_by_sample(g: BatchBuilder, x: Held) -> Held | None:
    """`x[arange(n), index]`, as a model takes the last token of each text."""
    if x.axes[0] != (BATCH,) or x.rank < 2 or g.opset < 11:
        return None
    index = g.samples([(BATCH,)], INT64).value
    rows = g.add("Range", g.constant(0), g.scalar(g.size_value((BATCH,))), g.constant(1), dims=[BATCH])
    if g.chance(0.5):
        pairs = [g.with_axes("Unsqueeze", each, [1], [BATCH, 1]) for each in (rows, index)]
        return g.apply("GatherND", x, g.add("Concat", *pairs, dims=[BATCH, 2], axis=1), axes=x.with_axis(1))
    flat = g.reshape(x, [(BATCH, *x.axes[1]), *x.axes[2:]])
    size = g.constant(x.size(1))
    places = g.add("Add", g.add("Mul", rows, size), g.add("Mod", index, size))
    return g.apply("Gather", flat, places, axes=x.with_axis(1))


STEPS: list[Step] = [transpose, regroup, elementwise, along_another_axis] * 2
STEPS += [change_rank, linear, attend, convolve, recur]


def batched_graph(seed: int, picks: bool) -> onnx.ModelProto:
    """Its inputs and its output have the batch as their first axis. `picks`: it may index by an input."""
    rng = random.Random(seed)
    g = BatchBuilder(rng, rng.randint(9, 23))
    x = g.first
    for step in rng.choices(STEPS + [pick_by_sample] * picks, k=rng.randint(2, 10)):
        x = step(g, x) or x
    place = x.axes[x.home].index(BATCH)
    around = (x.axes[x.home][:place] or (1,), (BATCH,), x.axes[x.home][place + 1 :] or (1,))
    if x.axes[x.home] != (BATCH,):
        x = g.reshape(x, x.with_axis(x.home, *around))
    result = g.apply("Neg", g.batch_at(x, 0)).value
    output = helper.make_tensor_value_info(result.name, FLOAT, list(result.dims))
    graph = helper.make_graph(g.nodes, f"batched_{seed}", g.inputs, [output], g.initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", g.opset)])
