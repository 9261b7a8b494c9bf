"""Steps for random graphs that are aimed at the optimizer's rules: each builds a pattern, or something just like one."""

import random
from collections.abc import Sequence

import numpy as np
import onnx
from graph_builder import BOOL, DOUBLE, FLOAT, INT8, INT32, INT64, UINT8, Builder, Size, Value
from graph_steps import FAR, STEPS, Step, broadcast_dims, partner, replaced
from onnx import helper
from random_graphs import OPSETS, in_half_precision, is_half

AIMED: list[Step] = []


def aimed(function: Step) -> Step:
    AIMED.append(function)
    return function


def aimed_graph(seed: int) -> onnx.ModelProto:
    """Mostly aimed steps, with a few general ones between them. Some inner values are outputs too."""
    rng = random.Random(seed)
    g = Builder(rng, rng.choice(OPSETS), "")
    general = [step for step, _, since in STEPS if since <= g.opset]
    for step in [
        rng.choice(AIMED),
        *(rng.choice(AIMED if g.chance(0.7) else general) for _ in range(rng.randint(0, 2))),
    ]:
        if (made := step(g)) is not None:
            g.tensors.append(made)
    read = {name for node in g.nodes for name in node.input}
    outputs = [value for value in g.computed if value.name not in read or (value.dtype and g.chance(0.03))]
    declared = [helper.make_tensor_value_info(value.name, value.dtype, None) for value in outputs]
    graph = helper.make_graph(g.nodes, f"aimed_{seed}", g.inputs, declared, g.initializers)
    if is_half(seed):
        in_half_precision(graph)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", g.opset)])


def number(g: Builder, *choices: float) -> Value:
    return g.constant(np.full([1] * g.rng.choice((0, 0, 0, 1, 2)), g.rng.choice(choices)), FLOAT)


def combine(g: Builder, op: str, a: Value, b: Value, dtype: int | None = None) -> Value:
    first, second = (b, a) if g.chance(0.3) else (a, b)
    return g.add(op, first, second, dims=broadcast_dims(a.dims, b.dims), dtype=dtype)


def pointwise(g: Builder, x: Value) -> Value:
    if g.chance(0.5):
        return g.add(g.rng.choice(("Relu", "Neg", "Abs", "Tanh", "Floor", "Sigmoid")), x)
    return combine(g, g.rng.choice(("Add", "Mul", "Sub")), x, number(g, 0, 1, 2, -0.5))


def transpose(g: Builder, x: Value, order: Sequence[int] | None = None) -> Value:
    order = order or g.rng.sample(range(x.rank), x.rank)
    return g.add("Transpose", x, dims=[x.dims[axis] for axis in order], perm=order) if order else x


def unsqueeze(g: Builder, x: Value, axis: int) -> Value:
    return g.with_axes("Unsqueeze", x, [g.spelled(axis, x.rank + 1)], [*x.dims[:axis], 1, *x.dims[axis:]])


def view(g: Builder, x: Value, first: Value) -> Value:
    """Another shape for `x`, which has the elements of `first`."""
    units = [axis for axis, size in enumerate(x.dims) if size == 1]
    axis = g.rng.randint(0, x.rank)
    match g.rng.randrange(7):
        case 0 if units:
            axis = g.rng.choice(units)
            return g.with_axes("Squeeze", x, [axis], replaced(x.dims, axis))
        case 1:
            return g.add("Flatten", x, dims=[None, None], axis=axis)
        case 2:
            return g.add("Reshape", x, g.constant([*[0] * axis, -1]), dims=[*x.dims[:axis], None])
        case 3:
            zero = g.rng.randint(0, 1) if g.opset >= 14 else None
            return g.add("Reshape", x, g.shape(first), dims=first.dims, allowzero=zero)
        case 4:
            return transpose(g, x)
        case 5:
            return g.add("Reshape", x, g.constant([-1, 1]), dims=[None, 1])
    return unsqueeze(g, x, axis)


@aimed
def views(g: Builder) -> Value:
    first = x = g.tensor()
    for _ in range(g.rng.randint(2, 4)):
        x = view(g, pointwise(g, x) if g.chance(0.2) else x, first)
    return x


@aimed
def reduction_and_view(g: Builder) -> Value:
    x = g.tensor(1)
    axis, keeps = g.rng.randrange(x.rank), g.rng.randint(0, 1)
    dims = replaced(x.dims, axis, *[1] * keeps)
    y = g.with_axes(g.rng.choice(("ReduceSum", "ReduceMax", "ReduceL1")), x, [axis], dims, keepdims=keeps)
    if keeps:
        return g.with_axes("Squeeze", y, [axis], replaced(dims, axis))
    return unsqueeze(g, y, axis if g.chance(0.7) else 0)


@aimed
def transposes(g: Builder) -> Value:
    x = g.tensor(2)
    order = g.rng.sample(range(x.rank), x.rank)
    y = transpose(g, x, order)
    for _ in range(g.rng.randint(0, 3)):
        other = g.rng.choice((lambda: transpose(g, g.add("Tanh", x), order), lambda: partner(g, y), lambda: y))()  # noqa: B023
        if other.rank == y.rank and g.chance(0.2):
            axis = g.rng.randrange(y.rank)
            y = g.add("Concat", y, other, dims=replaced(y.dims, axis, None), axis=g.spelled(axis, y.rank))
        else:
            y = combine(g, g.rng.choice(("Add", "Mul")), y, other) if g.chance(0.6) else pointwise(g, y)
    back = np.argsort(order).tolist()
    return y if g.chance(0.2) else transpose(g, y, back if y.rank == x.rank and g.chance(0.7) else None)


def channel_maps(g: Builder, y: Value, axis: int) -> Value:
    """Constant factors and offsets, mostly along the axis of the channels."""
    for _ in range(g.rng.randint(1, 3)):
        along = axis if g.chance(0.8) else g.rng.randrange(y.rank)
        dims = [y.dims[along], *[1] * (y.rank - 1 - along)] if g.chance(0.7) else []
        if g.chance(0.3) and y.rank > 1 and isinstance(y.dims[1], int):
            y = g.add("BatchNormalization", y, *(g.weight([y.dims[1]], least) for least in (-4, -4, -4, 1)))
        else:
            op = g.rng.choice(("Mul", "Div", "Add", "Sub"))
            y = combine(g, op, y, g.weight(dims, least=1 if op == "Div" else -4))
    return y


@aimed
def products(g: Builder) -> Value:
    inner, columns = g.rng.choice((1, 3, 4)), g.rng.choice((1, 2, 4))
    x = g.input([*(g.dim() for _ in range(g.rng.choice((0, 1, 1, 1, 2)))), inner])
    if g.chance(0.3):
        x = combine(g, "Mul", x, g.constant(2, FLOAT))
    dims = [*x.dims[:-1], columns]
    if x.rank == 2 and g.chance(0.5):
        flips, scale = g.rng.randint(0, 1), (1.0, 1.0, 0.5, 0.0)
        weight = g.weight([columns, inner] if flips else [inner, columns])
        bias = g.weight(g.rng.choice(([columns], [], [1, columns], dims))) if g.chance(0.6) else None
        y = g.add("Gemm", x, weight, bias, dims=dims, transB=flips, alpha=g.rng.choice(scale), beta=g.rng.choice(scale))
    else:
        y = g.add("MatMul", x, g.weight([inner, columns]), dims=dims)
    if g.chance(0.3):
        y = combine(g, "Add", y, partner(g, y))
    if g.chance(0.2):
        y = transpose(g, y)
    return channel_maps(g, y, y.rank - 1)


@aimed
def stacked_products(g: Builder) -> Value:
    stack, rows, inner, columns = [g.dim(), g.dim()], g.dim(), g.dim(), g.dim()

    def operand(*matrix: Size) -> Value:
        dims = [*stack[:: 1 if g.chance(0.8) else -1], *matrix]
        order = g.rng.choice(([0, 1, 2, 3], [0, 2, 1, 3], [1, 2, 0, 3]))
        return transpose(g, g.input([dims[order.index(axis)] for axis in range(4)]), order)

    def reshaped(x: Value, sizes: Sequence[Value]) -> Value:
        zero = g.rng.randint(0, 1) if g.opset >= 14 else None
        return g.add("Reshape", x, g.join(sizes), dims=[None] * len(sizes), allowzero=zero)

    a, b = operand(rows, inner), operand(inner, columns)
    first, second = ([g.size_of(x, axis) for axis in range(4)] for x in (a, b))
    count = g.add("Mul", *first[:2]) if g.chance(0.7) else g.constant([-1])
    y = g.add("MatMul", reshaped(a, [count, *first[2:]]), reshaped(b, [count, *second[2:]]))
    return reshaped(y, [*first[:2], *[first[2], second[3]][:: 1 if g.chance(0.9) else -1]])


@aimed
def transposed_products(g: Builder) -> Value:
    rows, inner, columns = g.dim(), g.dim(), g.dim()
    a, b = (
        transpose(g, g.input(dims[::-1]), [1, 0]) if g.chance(0.6) else g.input(dims)
        for dims in ([rows, inner], [inner, columns])
    )
    y = g.add(g.rng.choice(("MatMul", "Gemm")), a, b, dims=[rows, columns])
    return combine(g, "Add", y, partner(g, y)) if g.chance(0.5) else y


@aimed
def flattened_product(g: Builder) -> Value:
    x = g.input([g.dim(), g.dim(), 4])
    flat = g.add("Reshape", x, g.constant([-1, 4]), dims=[None, 4])
    flips = g.rng.randint(0, 1)
    bias = g.weight([2]) if g.chance(0.7) else None
    y = g.add("Gemm", flat, g.weight([2, 4] if flips else [4, 2]), bias, dims=[None, 2], transB=flips)
    order = g.rng.choice(((0, 1), (0, 1), (1, 0)))
    target = g.join([*(g.size_of(x, axis) for axis in order), g.constant([2])])
    zero = g.rng.randint(0, 1) if g.opset >= 14 else None
    return g.add("Reshape", y, target, dims=[*(x.dims[axis] for axis in order), 2], allowzero=zero)


def pad(g: Builder, x: Value, first_axis: int) -> Value:
    amounts = (0, 0, 1, 1, 2, -1) if g.chance(0.3) else (0, 1)
    pads = [g.rng.choice(amounts) if axis >= first_axis else 0 for axis in [*range(x.rank)] * 2]
    fill = g.constant(g.rng.choice((0, 0, 1)), FLOAT) if g.chance(0.5) else None
    dims = [*x.dims[:first_axis], *[None] * (x.rank - first_axis)]
    return g.add("Pad", x, g.constant(pads), fill, dims=dims, mode="edge" if g.chance(0.1) else None)


@aimed
def pads(g: Builder) -> Value:
    return pad(g, pad(g, g.tensor(1), 0), 0)


@aimed
def windows(g: Builder) -> Value:
    spatial, groups = g.rng.randint(1, 2), g.rng.randint(1, 2)
    x = g.image(4, spatial)
    if g.chance(0.2):
        x = g.add("Div", x, g.constant(4, FLOAT))
    if g.chance(0.5):
        x = pad(g, x, 2)
    kernel = [g.rng.randint(1, 3) for _ in range(spatial)]
    own = [g.rng.randrange(size) for size in kernel * 2] if g.chance(0.5) else None
    strides = [g.rng.randint(1, 2) for _ in kernel]
    free: list[Size] = [None] * spatial
    match g.rng.choice(("Conv", "Conv", "ConvTranspose", "AveragePool", "MaxPool", "InstanceNormalization")):
        case "Conv" | "ConvTranspose" as op:
            weight = g.weight([6, 4 // groups, *kernel] if op == "Conv" else [4, 6 // groups, *kernel])
            bias = g.weight([6]) if g.chance(0.5) else None
            y = g.add(op, x, weight, bias, dims=[x.dims[0], 6, *free], group=groups, pads=own, strides=strides)
        case "InstanceNormalization" as op:
            y = g.add(op, x, g.weight([4]), g.weight([4]))
        case op:
            counts = g.rng.randint(0, 1) if op == "AveragePool" else None
            dims = [*x.dims[:2], *free]
            y = g.add(op, x, dims=dims, kernel_shape=kernel, pads=own, strides=strides, count_include_pad=counts)
    return channel_maps(g, y, 1) if g.chance(0.8) else y


@aimed
def layer_norm(g: Builder) -> Value:
    x = g.input([g.dim(), 4, 4])
    if g.opset >= 17:
        x = g.add("LayerNormalization", x, g.weight([4]), g.weight([4]) if g.chance(0.5) else None, axis=-1)
    return channel_maps(g, x, 2)


@aimed
def casts(g: Builder) -> Value:
    x = g.add("Mul", g.tensor(), g.constant(g.rng.choice((1, 61.25, 300)), FLOAT))
    types = (BOOL, INT8, UINT8, INT32, INT64, FLOAT, DOUBLE)
    if g.chance(0.6):
        x = g.cast(x, INT32)
    for dtype in g.rng.choices(types, k=g.rng.randint(1, 3)):
        if x.dtype in (FLOAT, DOUBLE) and dtype in (INT8, UINT8):
            continue  # out of range, which the spec leaves open
        like = g.opset >= 15 and g.chance(0.2)
        x = g.add("CastLike", x, g.constant(0, dtype), dtype=dtype) if like else g.cast(x, dtype)
    return g.cast(x, FLOAT)


def cut(g: Builder, x: Value, axis: int, start: Value, end: Value, step: int = 1) -> Value:
    axes = g.constant([g.spelled(axis, x.rank)])
    return g.add("Slice", x, start, end, axes, g.constant([step]), dims=replaced(x.dims, axis, None))


@aimed
def slices(g: Builder) -> Value:
    x = g.tensor(1)
    for _ in range(g.rng.randint(1, 3)):
        axis = g.rng.randrange(x.rank)
        start, end = (
            g.add("Add", g.size_of(x, axis), g.constant([g.rng.randint(-3, 1)]))
            if g.chance(0.25)
            else g.constant([g.rng.choice(bounds)])
            for bounds in ((0, 0, 1, 2, -2), (1, 3, 5, -1, FAR, FAR))
        )
        x = cut(g, x, axis, start, end, g.rng.choice((1, 1, 1, 2)))
    return x


@aimed
def tiling_slices(g: Builder) -> Value:
    x = g.input([g.dim(), g.rng.choice((6, 6, 7, g.dim()))])
    bounds = [0, *sorted(g.rng.sample(range(7), 2)), g.rng.choice((6, FAR))]
    pieces = [cut(g, x, 1, g.constant([a]), g.constant([b])) for a, b in zip(bounds, bounds[1:], strict=False)]
    parts = [pointwise(g, piece) if g.chance(0.5) else piece for piece in pieces]
    if g.chance(0.5):
        g.rng.shuffle(parts)
    return g.add("Concat", *parts, dims=[x.dims[0], None], axis=1)


@aimed
def concats(g: Builder) -> Value:
    x = g.tensor(1)
    axis = g.rng.randrange(x.rank)
    for _ in range(g.rng.randint(1, 3)):
        parts = [x, g.weight(replaced(x.dims, axis, g.rng.choice((0, 1, 2, g.dim()))))]
        g.rng.shuffle(parts)
        x = g.add("Concat", *parts, dims=replaced(x.dims, axis, None), axis=g.spelled(axis, x.rank))
    if g.chance(0.5):
        return x
    return cut(g, x, axis, g.constant([g.rng.choice((0, 1, 2, -1, -2))]), g.number(1, 2, 4, FAR, computed=0.1))


@aimed
def expands(g: Builder) -> Value:
    x = g.tensor(1)
    wide = x if g.chance(0.7) else partner(g, x)
    if g.chance(0.4):
        fill = helper.make_tensor("value", FLOAT, [1], [g.rng.choice((0.0, 1.0, 2.0))])
        y = g.add("ConstantOfShape", g.shape(wide), dims=wide.dims, dtype=FLOAT, value=fill)
    else:
        y = number(g, 0, 1, 3) if g.chance(0.3) else partner(g, x)
        for _ in range(g.rng.randint(1, 2)):
            y = g.add("Expand", y, g.shape(wide), dims=broadcast_dims(y.dims, wide.dims))
    if g.chance(0.3):
        y = pointwise(g, y)
    other = x if g.chance(0.6) else partner(g, x)
    if g.chance(0.2):
        choice = combine(g, "Less", y, number(g, 1), BOOL)
        return g.add("Where", choice, y, other, dims=broadcast_dims(choice.dims, other.dims), dtype=FLOAT)
    return combine(g, g.rng.choice(("Add", "Mul", "Sub", "Max")), other, y)


@aimed
def expanded_product(g: Builder) -> Value:
    x = g.input([g.dim(), 3, g.dim()])
    target = g.join([g.size_of(x, 0) if g.chance(0.7) else g.size(), g.constant([g.rng.choice((1, 2)), 1])])
    weight = g.add("Expand", g.weight([1, g.rng.choice((1, 2)), 3]), target, dims=[None, None, 3])
    return g.add("MatMul", weight, x, dims=[None, None, x.dims[2]])


@aimed
def algebra(g: Builder) -> Value:
    x = g.tensor()
    y = partner(g, x)
    dims = broadcast_dims(x.dims, y.dims)
    match g.rng.randrange(7):
        case 0:
            return g.add("Reciprocal", combine(g, g.rng.choice(("Add", "Sub")), g.add("Neg", x), number(g, 0)))
        case 1:
            return combine(g, g.rng.choice(("Add", "Sub")), x, g.add("Neg", y))
        case 2:
            root = g.add("Sqrt", y) if g.chance(0.7) else y
            return combine(g, "Mul", x, g.add("Reciprocal", root))
        case 3:
            pair = [g.cast(each, INT64) for each in (x, y)] if g.chance(0.5) else [x, y]
            choice = g.add(g.rng.choice(("Less", "Greater")), *pair, dims=dims, dtype=BOOL)
            for _ in range(g.rng.randint(1, 2)):
                choice = g.add("Not", choice)
            return g.cast(choice, FLOAT) if g.chance(0.5) else g.add("Where", choice, x, y, dtype=FLOAT)
        case 4:
            return g.add("Where", g.constant(g.chance(0.5), BOOL), x, y, dims=dims, dtype=FLOAT)
        case 5:
            whole = g.cast(x, INT32)
            for op in g.rng.choices(("Add", "Mul"), k=2):
                whole = combine(g, op, whole, g.constant(g.rng.choice((0, 1, -3, 2**30)), INT32))
            return g.cast(whole, FLOAT)
    return g.add("Sub", combine(g, "Mul", x, y), combine(g, "Mul", y, x), dims=dims)


def positions(g: Builder, size: Value, axis: int, rank: int) -> Value:
    """Mostly 0 up to `size`, along one of `rank` axes."""
    start, step = (0, 1) if g.chance(0.85) else (g.rng.choice((0, 1, -1)), g.rng.choice((1, 2)))
    grid = g.add("Range", g.constant(start), g.scalar(size), g.constant(step), dims=[None])
    if g.chance(0.2):
        grid = combine(g, g.rng.choice(("Add", "Sub", "Mul")), grid, g.constant(g.rng.choice((0, 1, -1))))
    for other in range(rank):
        grid = grid if other == axis else unsqueeze(g, grid, other)
    return grid


@aimed
def compared_positions(g: Builder) -> Value:
    x = g.tensor(2, 2)
    size = g.size_of(x, 0)
    other = g.rng.choice((lambda: positions(g, g.size_of(x, 1), 1, 2), lambda: size, lambda: g.number(-1, 0, 1)))()
    op = g.rng.choice(("Less", "Greater", "Equal", *(("LessOrEqual", "GreaterOrEqual") if g.opset >= 12 else ())))
    mask = combine(g, op, positions(g, size, 0, 2), other, BOOL)
    if g.chance(0.5):
        mask = combine(g, g.rng.choice(("And", "Or")), mask, g.cast(partner(g, x), BOOL))
    bias = g.add("Where", mask, g.constant(0, FLOAT), g.constant(-9, FLOAT), dtype=FLOAT)
    return combine(g, "Add", x, bias) if g.chance(0.7) else bias


@aimed
def gathered_grid(g: Builder) -> Value:
    x = g.input([g.dim(), g.dim()])
    axes = g.rng.choice(((0, 2), (0, 1), (0, 2), (2, 0)))
    rows, columns = (positions(g, g.size_of(x, at) if g.chance(0.6) else g.size(), axes[at], 3) for at in (0, 1))
    dims = broadcast_dims(rows.dims, columns.dims)
    if g.chance(0.2):
        return g.add("Gather", x, columns, dims=[x.dims[0], *columns.dims], axis=1)
    if g.chance(0.5):
        flat = combine(g, "Add", combine(g, "Mul", rows, g.size_of(x, 1)), columns)
        return g.add("Gather", g.add("Flatten", x, dims=[None, 1], axis=2), flat, dims=[*dims, 1])
    both = g.shape(combine(g, "Add", rows, columns))
    stack = [unsqueeze(g, g.add("Expand", each, both, dims=dims), 3) for each in (rows, columns)]
    return g.add("GatherND", x, g.add("Concat", *stack, dims=[*dims, 2], axis=-1), dims=dims)


@aimed
def sequences(g: Builder) -> Value:
    x = g.input([g.dim(), g.rng.choice((4, 5, g.dim()))])
    lengths = g.rng.choice((lambda: None, lambda: g.constant(2), lambda: g.constant([1, 3])))()
    keeps = 1 if lengths else g.rng.randint(0, 1)
    if not lengths and g.chance(0.5):
        lengths = g.constant(1)
    dims: list[Size] = [x.dims[0], *[None] * keeps]

    def sequence(op: str, *inputs: Value | None, **attributes: int) -> Value:
        return g.node(op, inputs, [(0, [])], **attributes)[0]

    if g.chance(0.7):
        items = sequence("SplitToSequence", x, lengths, axis=g.spelled(1, 2), keepdims=keeps)
    else:
        items, dims = sequence("SequenceConstruct", x, g.add("Neg", x)), list(x.dims)

    def item() -> Value:
        return g.add("SequenceAt", items, g.constant(g.rng.randint(-2, 1)), dims=dims, dtype=FLOAT)

    for _ in range(g.rng.choice((0, 0, 1, 2))):
        position = g.constant(g.rng.randint(-1, 2)) if g.chance(0.5) else None
        erases = g.chance(0.3)
        items = (
            sequence("SequenceErase", items, position)
            if erases
            else sequence("SequenceInsert", items, item(), position)
        )
    if g.chance(0.4):
        stacks = g.rng.randint(0, 1)
        unknown = [None] * (len(dims) + stacks)
        return g.add("ConcatFromSequence", items, dims=unknown, dtype=FLOAT, axis=-1, new_axis=stacks)
    item()
    return item()


def split(g: Builder, x: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    outputs = [(x.dtype, replaced(x.dims, axis, size)) for size in sizes]
    spelled = g.spelled(axis, x.rank)
    if g.chance(0.2):
        ends = np.cumsum(sizes).tolist()
        pieces = [cut(g, x, axis, g.constant([end - n]), g.constant([end])) for n, end in zip(sizes, ends, strict=True)]
        return [Value(piece.name, *output[:1], tuple(output[1])) for piece, output in zip(pieces, outputs, strict=True)]
    if g.opset >= 13:
        return g.node("Split", [x, g.constant(sizes)], outputs, axis=spelled)
    return g.node("Split", [x], outputs, axis=spelled, split=sizes)


def join(g: Builder, parts: Sequence[Value], axis: int) -> Value:
    dims = parts[0].dims
    return g.add("Concat", *parts, dims=replaced(dims, axis, None), axis=g.spelled(axis, len(dims)))


def linear(g: Builder, x: Value, outputs: int, bias: bool, spelling: int) -> Value:
    dims = [*x.dims[:-1], outputs]
    if x.rank == 2 and spelling:
        weight = g.weight([outputs, x.dims[-1]] if spelling == 2 else [x.dims[-1], outputs])
        return g.add("Gemm", x, weight, g.weight([outputs]) if bias else None, dims=dims, transB=spelling - 1)
    y = g.add("MatMul", x, g.weight([x.dims[-1], outputs]), dims=dims)
    return combine(g, "Add", y, g.weight([outputs])) if bias else y


@aimed
def splits(g: Builder) -> Value:
    dims = [g.dim() for _ in range(g.rng.randint(0, 2))]
    axis = g.rng.randint(0, len(dims))
    sizes = g.rng.choice(([1, 1, 1], [2, 2], [2, 2, 2], [1, 3, 2], [0, 4], [2, 1, 1, 2]))
    if g.chance(0.3):
        lengths = [size if g.chance(0.8) else g.dim() for size in (sizes if g.chance(0.7) else sizes[::-1])]
        x = join(g, [g.input([*dims[:axis], length, *dims[axis:]]) for length in lengths], axis)
    else:
        x = g.input([*dims[:axis], sum(sizes), *dims[axis:]])
    parts = split(g, x, axis, sizes)
    if sizes[-1] == 2 and g.chance(0.3):
        parts[-1:] = split(g, parts[-1], axis, [1, 1])
    elif set(sizes) == {1} and dims and g.chance(0.7):
        parts = [g.with_axes("Squeeze", part, [axis], dims) for part in parts]
    if g.chance(0.3):
        place = g.rng.randint(0, parts[0].rank)
        parts = [unsqueeze(g, part, place) for part in parts]
    if g.chance(0.4):
        parts = g.rng.choice(
            (parts[1:], parts[:1], parts[::-1], parts + parts[:2], [g.add("Neg", parts[0]), *parts[1:]])
        )
    return join(g, parts, min(axis, parts[0].rank - 1) if g.chance(0.6) else g.rng.randrange(parts[0].rank))


@aimed
def parallel_linears(g: Builder) -> Value:
    x = g.input([*(g.dim() for _ in range(g.rng.randint(0, 2))), 3])
    bias = g.chance(0.6)
    parts = [
        linear(g, x, g.rng.randint(1, 3), bias ^ g.chance(0.1), g.rng.randrange(3)) for _ in range(g.rng.randint(2, 4))
    ]
    return join(g, parts, x.rank - 1) if g.chance(0.5) else parts[0]


@aimed
def summed_linears(g: Builder) -> Value:
    x = g.input([*(g.dim() for _ in range(g.rng.randint(0, 2))), 6])
    pieces = split(g, x, x.rank - 1, g.rng.choice(([2, 2, 2], [1, 5], [3, 1, 2])))
    terms = [linear(g, piece, 2, g.chance(0.6), g.rng.randrange(3)) for piece in pieces if g.chance(0.95)]
    terms += [g.weight([g.rng.choice((1, 2))])] * g.rng.choice((0, 0, 1) if terms else (1,))
    g.rng.shuffle(terms)
    total = terms.pop()
    for term in terms:
        total = combine(g, g.rng.choice(("Add", "Add", "Add", "Sum", "Sub")), total, term)
    return total


@aimed
def batches(g: Builder) -> Value:
    x = g.input([*(g.dim() for _ in range(g.rng.choice((0, 1, 1, 1, 2)))), 15])
    parts = split(g, x, x.rank - 1, [3] * 5)
    for kind in g.rng.choices(("linear", "norm", "Tanh"), k=g.rng.randint(1, 2)):
        if kind == "linear":
            spelling = g.rng.randrange(3)
            parts = [linear(g, part, 3, g.chance(0.9), spelling) for part in parts]
        elif kind == "norm" and g.opset >= 17:
            parts = [g.add("LayerNormalization", part, g.weight([3]), g.weight([3]), axis=-1) for part in parts]
        else:
            parts = [g.add("Tanh" if g.chance(0.97) else "Relu", part) for part in parts]
    return join(g, parts, x.rank - 1) if g.chance(0.7) else parts[0]


@aimed
def spelled_norm(g: Builder) -> Value:
    x = g.input([g.dim(), g.rng.choice((4, g.dim())), 4])

    def mean(value: Value) -> Value:
        axes = g.rng.choice(([2], [2], [2], [2], [2], [1, 2], [1]))
        return g.with_axes("ReduceMean", value, axes, [1 if at in axes else size for at, size in enumerate(x.dims)])

    if g.chance(0.6):
        x = g.add("Sub", x, mean(x))
    squares = g.add("Mul", x, x) if g.chance(0.3) else g.add("Pow", x, g.constant(2, FLOAT))
    root = g.add("Sqrt", g.add("Add", mean(squares), g.constant(g.rng.choice((1e-5, 0.5)), FLOAT)))
    y = g.add("Div", x, root) if g.chance(0.5) else combine(g, "Mul", x, g.add("Reciprocal", root))
    for op in ("Mul", "Add"):
        y = combine(g, op, y, g.weight(g.rng.choice(([4], [4], [4, 1], [])))) if g.chance(0.7) else y
    return y


@aimed
def spelled_gelu(g: Builder) -> Value:
    def near(value: float) -> Value:
        return g.constant(np.full([1] * g.rng.choice((0, 0, 0, 0, 4)), value * (1 if g.chance(0.95) else 1.01)), FLOAT)

    x = g.tensor()
    if g.chance(0.5):
        gate = g.add("Erf", g.add("Div", x, near(2**0.5)))
    else:
        cubic = combine(g, "Add", x, combine(g, "Mul", g.add("Pow", x, near(3)), near(0.044715)))
        gate = g.add("Tanh", combine(g, "Mul", cubic, near((2 / np.pi) ** 0.5)))
    factors = [x, combine(g, "Add", gate, near(1)), near(0.5)]
    g.rng.shuffle(factors)
    return combine(g, "Mul", combine(g, "Mul", factors[0], factors[1]), factors[2])


@aimed
def branch(g: Builder) -> Value:
    """An If on a size, whose branches hold patterns of their own and read outer values."""
    x = g.tensor()
    condition = combine(g, g.rng.choice(("Less", "Equal")), g.size(), g.constant([g.rng.choice((-1, 0, 1, 3))]), BOOL)
    graphs = []
    for _ in range(2):
        nodes, computed, sizes, tensors = g.nodes, g.computed, g.sizes, g.tensors
        g.nodes, g.computed, g.sizes, g.tensors = [], [], list(sizes), [*tensors, x]
        made = g.rng.choice((views, expands, algebra, slices, transposes))(g)
        assert made is not None
        result = g.add("Reshape", made, g.constant([-1]), dims=[None])
        graphs.append(
            helper.make_graph(g.nodes, g.name(), [], [helper.make_tensor_value_info(result.name, FLOAT, None)])
        )
        g.nodes, g.computed, g.sizes, g.tensors = nodes, computed, sizes, tensors
    return g.add("If", condition, dims=[None], dtype=FLOAT, then_branch=graphs[0], else_branch=graphs[1])
