"""The steps that `random_graphs` chooses from. Each adds a few nodes, and may return a tensor for later steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from graph_builder import BOOL, DOUBLE, FLOAT, INT8, INT32, INT64, UINT8, Builder, Size, Value
from onnx import numpy_helper

Step = Callable[[Builder], Value | None]
STEPS: list[tuple[Step, int, int]] = []  # each with its weight and its first opset
FAR = 2**63 - 1


def step(weight: int = 1, since: int = 0) -> Callable[[Step], Step]:
    def register(function: Step) -> Step:
        STEPS.append((function, weight, since))
        return function

    return register


def replaced(dims: Sequence[Size], axis: int, *sizes: Size) -> list[Size]:
    return [*dims[:axis], *sizes, *dims[axis + 1 :]]


def some_axes(g: Builder, rank: int) -> list[int]:
    return g.rng.sample(range(rank), g.rng.randint(1, min(rank, 2)))


def broadcast_dims(a: Sequence[Size], b: Sequence[Size]) -> list[Size]:
    rank = max(len(a), len(b))
    pairs = zip([1] * (rank - len(a)) + list(a), [1] * (rank - len(b)) + list(b), strict=True)
    return [x if y in (1, x) else y if x == 1 else None for x, y in pairs]


def partner(g: Builder, x: Value) -> Value:
    """A tensor that broadcasts with `x`, at least at some sizes."""
    if g.chance(0.3):
        return g.tensor()
    dims = [g.rng.choice((size, size, 1, None)) for size in x.dims[g.rng.randint(0, x.rank) :]]
    return g.weight(dims)


# Arithmetic on sizes


@step(8)
def size_arithmetic(g: Builder) -> None:
    newer = [op for op, since in (("Mod", 10), ("Min", 12), ("Max", 12)) if since <= g.opset]
    op = g.rng.choice(["Add", "Sub", "Sub", "Mul", "Div", "Div", *newer])
    operands = [g.size(), g.number(-3, -2, -1, 1, 2, 3, 5)]
    if g.chance(0.25):
        operands.reverse()
    # ONNX Runtime's Mod by zero stops the process.
    if op == "Mod":
        operands[1] = g.constant([g.rng.choice((-3, 2, 3, 4))])
    g.sizes.append(g.add(op, *operands, fmod=1 if op == "Mod" and g.chance(0.4) else None))


@step(2, since=13)
def size_function(g: Builder) -> None:
    op = g.rng.choice(["Neg", "Abs", "Sign", "Clip", "Pow", "Size"])
    if op == "Size":
        g.sizes.append(g.with_axes("Unsqueeze", g.add(op, g.tensor(), dtype=INT64, dims=[]), [0], [1]))
        return
    more = [g.constant(g.rng.randint(0, 3)) for _ in range({"Clip": 2, "Pow": 1}.get(op, 0))]
    g.sizes.append(g.add(op, g.size(), *more))


@step(3, since=9)
def size_choice(g: Builder) -> None:
    def test() -> Value:
        op = g.rng.choice(["Equal", "Less", "Greater", *(["LessOrEqual", "GreaterOrEqual"] if g.opset >= 12 else [])])
        return g.add(op, g.size(), g.number(-1, 0, 1, 2, 4), dtype=BOOL)

    cond = test() if g.chance(0.8) else g.cast(g.size(), BOOL)
    if g.chance(0.3):
        cond = g.add("Not", cond) if g.chance(0.3) else g.add(g.rng.choice(("And", "Or", "Xor")), cond, test())
    chosen = g.add("Where", cond, g.number(-1, 0, 1), g.size(), dtype=INT64) if g.chance(0.8) else g.cast(cond, INT64)
    g.sizes.append(chosen)


@step(3)
def size_through_another_type(g: Builder) -> None:
    dtype = g.rng.choice((FLOAT, FLOAT, FLOAT, DOUBLE, INT32, INT8, UINT8))
    size = g.size()
    if dtype in (INT8, UINT8):
        g.sizes.append(
            g.add("Div", g.cast(g.cast(g.add("Mul", size, g.constant([50])), dtype), INT64), g.constant([50]))
        )
        return
    value = g.cast(size, dtype)
    for _ in range(g.rng.randint(0, 2)):
        number = g.rng.choice((2, 3, -1) if dtype == INT32 else (0.5, 2, 3, 1.5, 0.7, 0.1, 1.3, 1 / 3, -2))
        value = g.add(g.rng.choice(("Mul", "Mul", "Div", "Div", "Add", "Sub")), value, g.constant([number], dtype))
    if dtype == FLOAT and g.chance(0.5):
        value = g.add(g.rng.choice(("Floor", "Ceil", "Round", "Abs", "Neg")), value)
    g.sizes.append(g.cast(value, INT64))


@step(4, since=13)
def size_table(g: Builder) -> None:
    """Moves a small matrix of sizes about, and boils it down to one."""
    table = g.add(
        "Reshape", g.join([g.number(0, 1, 2, 3, computed=0.5) for _ in range(6)]), g.constant([2, 3]), dims=[2, 3]
    )
    moves: list[Callable[[], Value]] = [
        lambda: g.add("Transpose", table),
        lambda: g.add("Tile", table, g.constant([g.rng.randint(1, 2), 2])),
        lambda: g.add("Expand", table, g.constant([2, 1, 1])),
        lambda: g.add("Pad", table, g.constant([g.rng.randint(0, 1), g.rng.randint(-1, 1), 0, 1]), g.constant(2)),
        lambda: g.add(
            "CumSum",
            table,
            g.constant(g.rng.randint(-2, 1)),
            exclusive=g.rng.randint(0, 1),
            reverse=g.rng.randint(0, 1),
        ),
        lambda: g.add("Gather", table, g.constant([[1, -1], [0, 0]]), axis=g.rng.randint(0, 1)),
        lambda: g.add("GatherElements", table, g.constant([[1, -1], [0, 1]]), axis=g.rng.randint(0, 1)),
        lambda: g.add("GatherND", table, g.constant(g.rng.choice(([[1], [0]], [[1, -1], [0, 1]])))),
        lambda: g.add("ScatterND", table, g.constant([[1, g.rng.randint(-3, 2)]]), g.size()),
        lambda: g.add("ScatterElements", table, g.constant([[1, 0]]), g.constant([[4, 5]]), axis=g.rng.randint(0, 1)),
        lambda: g.add(
            "Slice", table, *(g.constant([n]) for n in (g.rng.randint(-4, 3), -FAR, 1, -g.rng.randint(1, 2)))
        ),
        lambda: g.add("Concat", table, g.add("Neg", table), axis=g.rng.randint(0, 1)),
        lambda: g.node("Split", [table, g.constant([1, 2])], [(INT64, [2, 1]), (INT64, [2, 2])], axis=1)[1],
        lambda: g.add("Add", table, g.constant([[1], [2]])),
        lambda: g.with_axes(
            g.rng.choice(("ReduceSum", "ReduceMin", "ReduceProd")), table, [g.rng.randint(0, 1)], [None] * 2
        ),
    ]
    flat = g.add("Reshape", g.rng.choice(moves)(), g.constant([-1]), dims=[None])
    g.sizes.append(
        g.add("ReduceMax", flat, dims=[1]) if g.chance(0.3) else g.add("Gather", flat, g.constant([-1]), dims=[1])
    )


# Operators that take sizes


@step(8)
def reshape(g: Builder) -> Value:
    x = g.tensor(1)
    axes = list(range(x.rank))
    if g.chance(0.5):
        g.rng.shuffle(axes)
    entries = [g.constant([0]) if at == axis and g.chance(0.3) else g.size_of(x, axis) for at, axis in enumerate(axes)]
    if len(entries) > 1 and g.chance(0.4):
        entries[-2:] = [g.add("Mul", *entries[-2:])]
    if g.chance(0.3):
        entries.insert(g.rng.randint(0, len(entries)), g.number(1, 1, 2, computed=0.2))
    if g.chance(0.6):
        entries[g.rng.randrange(len(entries))] = g.number(-1, computed=0.2)
    allow_zero = 1 if g.opset >= 14 and g.chance(0.3) else None
    return g.add("Reshape", x, g.join(entries), dims=[None] * len(entries), allowzero=allow_zero)


@step(2)
def reshape_to_constant(g: Builder) -> Value:
    target = g.rng.choice(([-1], [0, -1], [-1, 2], [1, -1], [0, 2, -1], [0, 0, -1], [-1, 1, 1]))
    return g.add("Reshape", g.tensor(target.count(0)), g.constant(target), dims=[n if n > 0 else None for n in target])


@step(8)
def slice_(g: Builder) -> Value:
    x = g.tensor(1)
    axes = some_axes(g, x.rank)
    starts = g.join([g.number(0, 0, 1, 2, -1, -3, 5, FAR, -FAR - 1, computed=0.3) for _ in axes])
    ends = g.join([g.number(0, 1, 4, -1, -2, -5, FAR, FAR, 2**31 - 1, -FAR, computed=0.3) for _ in axes])
    steps = g.join([g.number(1, 1, 2, 3, -1, -2, computed=0.1) for _ in axes]) if g.chance(0.6) else None
    dims = [None if axis in axes else size for axis, size in enumerate(x.dims)]
    return g.add("Slice", x, starts, ends, g.constant([g.spelled(axis, x.rank) for axis in axes]), steps, dims=dims)


@step(4, since=8)
def expand(g: Builder) -> Value:
    x = g.tensor(0, 3)
    if g.chance(0.4):
        other = partner(g, x)
        return g.add("Expand", x, g.shape(other), dims=broadcast_dims(x.dims, other.dims))
    rank = g.rng.randint(1, x.rank + 1)
    return g.add("Expand", x, g.join([g.number(1) for _ in range(rank)]), dims=[None] * max(rank, x.rank))


@step(2)
def tile(g: Builder) -> Value:
    x = g.tensor(1, 3)
    return g.add("Tile", x, g.join([g.number(0, 1, 1, 2, computed=0.2) for _ in x.dims]), dims=[None] * x.rank)


@step(3, since=9)
def fill(g: Builder) -> Value:
    rank = g.rng.randint(1, 2)
    value = numpy_helper.from_array(np.float32([g.rng.choice((0, 1, 2.5))])) if g.chance(0.7) else None
    sizes = g.join([g.number(0, 1, 3, computed=0.8) for _ in range(rank)])
    return g.add("ConstantOfShape", sizes, dtype=FLOAT, dims=[None] * rank, value=value)


@step(3, since=11)
def range_(g: Builder) -> Value:
    bounds = [
        g.scalar(n)
        for n in (g.number(0, 0, 2, -1), g.number(0, 5, computed=0.8), g.number(1, 1, 2, 3, -1, -2, computed=0.1))
    ]
    if g.chance(0.3):
        return g.add("Range", *(g.cast(bound, FLOAT) for bound in bounds), dims=[None])
    return g.cast(g.add("Range", *bounds, dims=[None]), FLOAT)


@step(3)
def pad(g: Builder) -> Value:
    x = g.tensor(1, 3)
    axes = some_axes(g, x.rank) if g.opset >= 18 and g.chance(0.4) else None
    mode = g.rng.choice(("constant", "constant", "constant", "edge", "reflect"))
    # ONNX Runtime reads out of bounds when it crops by more than there is.
    pads = [
        g.add("Abs", g.size()) if g.chance(0.1) else g.constant([g.rng.choice((0, 0, 1, 2))])
        for _ in range(2 * len(axes or x.dims))
    ]
    if mode == "constant" and g.chance(0.3):
        pads[0] = g.constant([-1])
    return g.add("Pad", x, g.join(pads), None, g.constant(axes) if axes else None, dims=[None] * x.rank, mode=mode)


@step(3)
def split(g: Builder) -> Value:
    x = g.tensor(1)
    axis = g.rng.randrange(x.rank)
    part = (FLOAT, replaced(x.dims, axis, None))
    if g.opset >= 13 and g.chance(0.5):
        first = g.number(0, 1, 2)
        lengths = g.join([first, g.add("Sub", g.size_of(x, axis), first)])
        return g.rng.choice(g.node("Split", [x, lengths], [part] * 2, axis=g.spelled(axis, x.rank)))
    count = g.rng.randint(1, 3)
    return g.rng.choice(g.node("Split", [x], [part] * count, axis=axis, num_outputs=count if g.opset >= 18 else None))


@step(3, since=13)
def resize(g: Builder) -> Value:
    x = g.tensor(1)
    axes = some_axes(g, x.rank) if g.opset >= 18 and g.chance(0.5) else None
    count = len(axes or x.dims)
    if g.chance(0.6):
        scales = [g.rng.choice((1, 1, 2, 0.5, 1.5, 0.7, 0.6, 1.3, 1 / 3, 2.5)) for _ in range(count)]
        return g.add("Resize", x, None, g.constant(scales, FLOAT), dims=[None] * x.rank, axes=axes)
    policy = g.rng.choice(("stretch", "not_larger", "not_smaller")) if axes else None
    sizes = g.join([g.number(1, 2, 5) for _ in range(count)])
    return g.add("Resize", x, None, None, sizes, dims=[None] * x.rank, axes=axes, keep_aspect_ratio_policy=policy)


@step(2)
def old_resize(g: Builder) -> Value | None:
    if g.opset > 10:
        return None
    x = g.image(2, 2)
    scales = [1.0, 1.0, *(g.rng.choice((1.0, 2.0, 1.5, 1.3, 3.0)) for _ in range(2))]
    dims = [*x.dims[:2], None, None]
    if g.opset < 9:
        return g.add("Upsample", x, dims=dims, scales=scales)
    return g.add("Upsample" if g.opset == 9 else "Resize", x, g.constant(scales, FLOAT), dims=dims)


@step(1, since=18)
def center_crop_pad(g: Builder) -> Value:
    x = g.tensor(1)
    axes = some_axes(g, x.rank)
    return g.add(
        "CenterCropPad", x, g.add("Abs", g.join([g.number(1, 3) for _ in axes])), dims=[None] * x.rank, axes=axes
    )


# Layout


@step(3)
def transpose(g: Builder) -> Value:
    x = g.tensor(1)
    for _ in range(g.rng.randint(1, 2)):
        perm = g.rng.sample(range(x.rank), x.rank)
        x = g.add("Transpose", x, dims=[x.dims[axis] for axis in perm], perm=perm)
    return x


@step(2)
def flatten(g: Builder) -> Value:
    x = g.tensor(1)
    return g.add("Flatten", x, dims=[None, None], axis=g.rng.randint(-x.rank if g.opset >= 11 else 0, x.rank))


@step(3)
def unsqueeze_and_squeeze(g: Builder) -> Value | None:
    x = g.tensor(0, 3)
    if x.rank == 0 or g.chance(0.7):
        axis = g.rng.randint(0, x.rank)
        x = g.with_axes("Unsqueeze", x, [g.spelled(axis, x.rank + 1)], [*x.dims[:axis], 1, *x.dims[axis:]])
    if g.chance(0.15):  # of no fixed rank, so nothing builds on it
        squeezed = g.add("Squeeze", x)
        g.shape(squeezed)
        return g.add("Reshape", squeezed, g.constant([-1]), dims=[None])
    ones = [axis for axis, size in enumerate(x.dims) if size == 1 or (not isinstance(size, int) and g.chance(0.2))]
    if not ones or g.chance(0.4):
        return x
    axis = g.rng.choice(ones)
    return g.with_axes("Squeeze", x, [g.spelled(axis, x.rank)], replaced(x.dims, axis))


@step(4)
def concat(g: Builder) -> Value:
    x = g.tensor(1)
    axis = g.rng.randrange(x.rank)
    others = [
        x if g.chance(0.3) else g.weight(replaced(x.dims, axis, g.rng.choice((0, g.dim(), g.dim()))))
        for _ in range(g.rng.randint(0, 2))
    ]
    parts = g.rng.sample([x, *others], len(others) + 1)
    return g.add("Concat", *parts, dims=replaced(x.dims, axis, None), axis=g.spelled(axis, x.rank))


@step()
def blocks(g: Builder) -> Value:
    x = g.image(4, 2)
    op, channels = g.rng.choice((("DepthToSpace", 1), ("SpaceToDepth", 16)))
    return g.add(op, x, dims=[x.dims[0], channels, None, None], blocksize=2)


# Indexing


@step(3)
def gather(g: Builder) -> Value:
    x = g.tensor(1, 3)
    axis = g.rng.randrange(x.rank)
    choices: list[Callable[[], Value]] = [
        lambda: g.constant(g.rng.choice((0, -1, 1, [0], [1, 0, -2], [[0], [2]], []))),
        lambda: g.input([g.dim()], INT64),
        lambda: g.add("Sub", g.size(), g.constant([1])),
    ]
    indices = g.rng.choice(choices)()
    return g.add("Gather", x, indices, dims=replaced(x.dims, axis, *indices.dims), axis=g.spelled(axis, x.rank))


@step(2, since=12)
def gather_or_scatter(g: Builder) -> Value:
    x = g.tensor(1, 3)
    if g.chance(0.5):
        axis = g.rng.randrange(x.rank)
        indices = g.input([g.rng.choice((size, size, 1, None)) for size in replaced(x.dims, axis, 1)], INT64)
        picked = g.add("GatherElements", x, indices, dims=indices.dims, axis=axis)
        return g.add("ScatterElements", x, indices, g.add("Neg", picked), axis=axis) if g.chance(0.4) else picked
    batch = g.rng.randint(0, min(1, x.rank - 1))
    depth = g.rng.randint(1, x.rank - batch)
    indices = g.input([*x.dims[:batch], g.dim(), depth], INT64)
    picked = g.add("GatherND", x, indices, dims=[*indices.dims[:-1], *x.dims[batch + depth :]], batch_dims=batch)
    return g.add("ScatterND", x, indices, picked) if batch == 0 and g.chance(0.4) else picked


@step(3, since=11)
def data_dependent(g: Builder) -> Value:
    x = g.tensor(1, 3)
    axis = g.rng.randrange(x.rank)
    dims = replaced(x.dims, axis, None)
    op = g.rng.choice(("NonZero", "Compress", "TopK", "Unique", "OneHot"))
    if op == "NonZero":
        return g.cast(g.add(op, x, dtype=INT64, dims=[x.rank, None]), FLOAT)
    if op == "TopK":
        return g.node(op, [x, g.number(0, 1, 2)], [(FLOAT, dims), (INT64, dims)], axis=axis)[0]
    if op == "OneHot":
        indices = g.input(x.dims, INT64)
        return g.add(
            op, indices, g.number(1, 3), g.constant([0, 1], FLOAT), dtype=FLOAT, dims=[None] * (x.rank + 1), axis=axis
        )
    along: dict[str, Any] = {"axis": axis} if g.chance(0.5) else {}
    dims = dims if along else [None]
    if op == "Compress":
        return g.add(op, x, g.input([g.dim()], BOOL), dims=dims, **along)
    return g.node(op, [x], [(FLOAT, dims), *[(INT64, [None])] * 3], **along)[0]


# Arithmetic on tensors


@step(6)
def broadcast(g: Builder) -> Value:
    x = g.tensor()
    y = partner(g, x)
    dims = broadcast_dims(x.dims, y.dims)
    op = g.rng.choice(("Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean", "Where"))
    if op == "Where":
        z = partner(g, x)
        return g.add(
            op, g.add("Less", x, y, dtype=BOOL, dims=dims), z, x, dtype=FLOAT, dims=broadcast_dims(dims, z.dims)
        )
    return g.add(op, *g.rng.sample([x, y], 2), dims=dims)


@step(3)
def reduce(g: Builder) -> Value:
    x = g.tensor(1)
    keep = g.rng.randint(0, 1)
    op = g.rng.choice(("ReduceSum", "ReduceMean", "ReduceMax", "ReduceL1", "ArgMax"))
    axes = some_axes(g, x.rank)[: 1 if op == "ArgMax" else 2]
    dims = [1 if axis in axes else size for axis, size in enumerate(x.dims) if keep or axis not in axes]
    if op == "ArgMax":
        return g.cast(g.add(op, x, dtype=INT64, dims=dims, axis=axes[0], keepdims=keep), FLOAT)
    if g.chance(0.15):
        idle = 1 if g.opset >= 18 and g.chance(0.5) else None
        return g.add(op, x, dims=x.dims if idle else [1] * x.rank * keep, keepdims=keep, noop_with_empty_axes=idle)
    return g.with_axes(op, x, [g.spelled(axis, x.rank) for axis in axes], dims, keepdims=keep)


@step(3)
def matmul(g: Builder) -> Value:
    x = g.tensor(1)
    if g.chance(0.2):
        return g.add("MatMul", x, g.weight([x.dims[-1]]), dims=x.dims[:-1])
    batch = [g.rng.choice((size, 1, None)) for size in x.dims[:-2]] if g.chance(0.5) else []
    columns = g.dim()
    dims = [*broadcast_dims(x.dims[:-2], batch), *x.dims[-2:-1], columns]
    product = g.add("MatMul", x, g.weight([*batch, x.dims[-1], columns]), dims=dims)
    return g.add("Add", product, g.weight([columns])) if g.chance(0.5) else product


@step()
def gemm(g: Builder) -> Value:
    x = g.tensor(2, 2)
    trans_a, trans_b = g.rng.randint(0, 1), g.rng.randint(0, 1)
    dims = [x.dims[trans_a], g.dim()]
    weight = g.weight([x.dims[1 - trans_a], dims[1]][:: -1 if trans_b else 1])
    bias = g.weight(g.rng.choice((dims[1:], dims, [None, 1], [])))
    return g.add("Gemm", x, weight, bias, dims=dims, transA=trans_a, transB=trans_b)


@step(1, since=12)
def einsum(g: Builder) -> Value:
    x = g.tensor(2, 3)
    lead = x.rank - 2
    equation, rank = g.rng.choice(
        (("...ij,jk->...ik", 2), ("...ij,jk", 2), ("...ij,jk->k...", 1), ("...ji,ii->...j", 1))
    )
    return g.add("Einsum", x, g.input([x.dims[-1], None]), dims=[None] * (lead + rank), equation=equation)


def window_attributes(g: Builder, kernel: Sequence[int], dilates: bool) -> dict[str, Any]:
    attributes: dict[str, Any] = {"strides": [g.rng.randint(1, 3) for _ in kernel]}
    if g.chance(0.3):
        attributes["auto_pad"] = g.rng.choice(("VALID", "SAME_UPPER", "SAME_LOWER"))
    elif g.chance(0.7):
        attributes["pads"] = [g.rng.randrange(size) for size in [*kernel, *kernel]]
    if dilates and g.chance(0.3):
        attributes["dilations"] = [g.rng.randint(1, 2) for _ in kernel]
    return attributes


@step(4)
def convolution(g: Builder) -> Value:
    kernel = [g.rng.randint(1, 3) for _ in range(g.rng.randint(1, 2))]
    x = g.image(2, len(kernel))
    dims = [x.dims[0], 2, *[None] * len(kernel)]
    if g.opset >= 11 and g.chance(0.3):
        x = g.add(
            "Pad",
            x,
            g.constant([n for _ in range(2) for n in (0, 0, *(g.rng.randint(0, 1) for _ in kernel))]),
            dims=dims,
        )
    group = g.rng.randint(1, 2)
    attributes = window_attributes(g, kernel, dilates=True)
    op = "Conv" if g.chance(0.7) else "ConvTranspose"
    if op == "ConvTranspose" and g.chance(0.4):
        attributes["output_padding"] = [g.rng.randrange(stride) for stride in attributes["strides"]]
    bias = g.weight([2]) if g.chance(0.5) else None
    y = g.add(op, x, g.weight([2, 2 // group, *kernel]), bias, dims=dims, group=group, **attributes)
    if g.chance(0.4):
        y = g.add("BatchNormalization", y, g.weight([2]), g.weight([2]), g.weight([2]), g.weight([2], least=1))
    return y


@step(4)
def pool(g: Builder) -> Value:
    kernel = [g.rng.randint(1, 3) for _ in range(g.rng.randint(1, 2))]
    x = g.image(2, len(kernel))
    op = g.rng.choice(("MaxPool", "MaxPool", "AveragePool", "LpPool", "GlobalAveragePool"))
    if op == "GlobalAveragePool":
        return g.add(op, x, dims=[*x.dims[:2], *[1] * len(kernel)])
    attributes = window_attributes(g, kernel, dilates=g.opset >= (10 if op == "MaxPool" else 19))
    if g.opset >= (18 if op == "LpPool" else 10):
        attributes["ceil_mode"] = g.rng.randint(0, 1)
    return g.add(op, x, dims=[*x.dims[:2], *[None] * len(kernel)], kernel_shape=kernel, **attributes)


@step(2)
def normalize(g: Builder) -> Value:
    x = g.tensor(1)
    if g.opset >= 17 and g.chance(0.5):
        axis = g.rng.randrange(x.rank)
        statistics = (FLOAT, [*x.dims[:axis], *[1] * (x.rank - axis)])
        outputs = [(FLOAT, list(x.dims)), statistics, statistics][: g.rng.randint(1, 3)]
        return g.node("LayerNormalization", [x, g.weight(x.dims[axis:])], outputs, axis=axis)[0]
    return g.add(g.rng.choice(("Softmax", "LogSoftmax")), x, axis=g.spelled(g.rng.randrange(x.rank), x.rank))


@step()
def recurrent(g: Builder) -> Value:
    x = g.tensor(3, 3)
    op, gates = g.rng.choice((("RNN", 1), ("GRU", 3), ("LSTM", 4)))
    ways = g.rng.randint(1, 2)
    weights = [g.weight([ways, 2 * gates, x.dims[2]]), g.weight([ways, 2 * gates, 2])]
    outputs = [(FLOAT, [x.dims[0], ways, x.dims[1], 2]), (FLOAT, [ways, x.dims[1], 2])]
    direction = "bidirectional" if ways == 2 else "forward"
    return g.rng.choice(g.node(op, [x, *weights], outputs, hidden_size=2, direction=direction))


# What tempts an optimizer


@step(4)
def seemingly_idle(g: Builder) -> Value:
    x = g.tensor(1)
    ones = [1] * g.rng.randint(0, x.rank + 1)
    dims = broadcast_dims(x.dims, ones)
    choices: list[Callable[[], Value]] = [
        lambda: g.add(g.rng.choice(("Identity", "Dropout")), x),
        lambda: g.add(g.rng.choice(("Add", "Sub")), x, g.constant(np.zeros(ones), FLOAT), dims=dims),
        lambda: g.add(g.rng.choice(("Mul", "Div")), x, g.constant(np.ones(ones), FLOAT), dims=dims),
        lambda: g.add(g.rng.choice(("Reshape", "Expand")), x, g.shape(x)),
        lambda: g.cast(g.cast(x, g.rng.choice((FLOAT, DOUBLE, INT32, BOOL))), FLOAT),
        lambda: g.add("Slice", x, g.constant([0]), g.number(FAR, 4), dims=replaced(x.dims, 0, None)),
        lambda: g.add("Neg", g.add("Neg", x)),
        lambda: g.add("Relu", g.add("Relu", x)),
        lambda: g.add("Add", g.add("Tanh", x), g.add("Tanh", x)),
        lambda: g.add("Add", x, g.add("ConstantOfShape", g.shape(partner(g, x)), dtype=FLOAT), dims=[None] * x.rank),
        lambda: g.add("Mul", x, g.add("Add", g.weight([1]), g.weight([]))),
    ]
    return g.rng.choice(choices)()
