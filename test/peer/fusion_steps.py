"""Steps for random graphs that are aimed at the fusions and at layouts: many spellings of each, and near misses."""

import random
from collections.abc import Callable, Sequence

import numpy as np
import onnx
from graph_builder import BOOL, FLOAT, INT8, INT64, UINT8, Builder, Size, Value
from graph_steps import FAR, replaced
from onnx import helper
from random_graphs import in_half_precision, is_half
from rewrite_steps import combine, join, linear, number, pointwise, spelled_gelu, transpose, unsqueeze

LOWEST = float(np.finfo(np.float32).min)


def reshape(g: Builder, x: Value, target: Sequence[int], dims: Sequence[Size]) -> Value:
    return g.add("Reshape", x, g.constant(target), dims=dims)


def cut(g: Builder, x: Value, axis: int, start: int, end: int, size: Size, step: int = 1) -> Value:
    bounds = [g.constant([each]) for each in (start, end, g.spelled(axis, x.rank), step)]
    return g.add("Slice", x, *bounds, dims=replaced(x.dims, axis, size))


def scaled(g: Builder, x: Value, chance: float) -> Value:
    """The result is finite, which fused attention asks of its scores."""
    if not g.chance(chance):
        return x
    size = g.rng.choice((0.5, 0.25, 3, 0.125, 2, -1, 0))
    factor = g.constant(size, FLOAT)
    return g.add("Div", x, factor) if g.chance(0.4) and size != 0 else combine(g, "Mul", x, factor)


def heads(g: Builder, batch: Size, count: int, length: Size, size: int) -> Value:
    """[batch, count, length, size], from one of the ways to store that."""
    if g.chance(0.3):
        return g.input([batch, count, length, size])
    packed = scaled(g, g.input([batch, length, count * size]), 0.1)
    return transpose(g, reshape(g, packed, [0, 0, count, size], [batch, length, count, size]), [0, 2, 1, 3])


def projected(g: Builder, x: Value, count: int, size: int) -> Value:
    rows = linear(g, x, count * size, g.chance(0.7), 0)
    return transpose(g, reshape(g, rows, [0, 0, count, size], [*x.dims[:2], count, size]), [0, 2, 1, 3])


def repeated(g: Builder, x: Value, times: int) -> Value:
    """Each head several times in a row; or, as a near miss, all of them again and again."""
    batch, count, length, size = x.dims
    assert isinstance(count, int) and isinstance(size, int)
    dims = [batch, count * times, length, size]
    if times == 1 or (count == 1 and g.chance(0.5)):
        return x
    if g.chance(0.3):
        picked = (np.repeat if g.chance(0.8) else np.tile)(np.arange(count), times)
        return g.add("Gather", x, g.constant(picked), dims=dims, axis=1)
    axis = 2 if g.chance(0.85) else 1
    x = unsqueeze(g, x, axis)
    copies = g.constant(replaced([1] * 5, axis, times))
    x = g.add(g.rng.choice(("Expand", "Tile")), x, copies, dims=replaced(x.dims, axis, times))
    return reshape(g, x, [0, count * times, -1, size], dims)


def masked(g: Builder, scores: Value) -> Value:
    """Some queries see no key."""
    mask = g.input([g.rng.choice((size, size, 1)) for size in scores.dims[g.rng.choice((0, 0, 1, 2)) :]])
    if g.chance(0.2):
        return combine(g, "Add", scores, mask)
    seen = g.add("Greater", mask, g.constant(0, FLOAT), dtype=BOOL)
    fill = g.constant(g.rng.choice((-np.inf, -np.inf, LOWEST, LOWEST, -1e9, -1e4)), FLOAT)
    if g.chance(0.4):
        return g.add("Where", seen, *g.rng.sample((scores, fill), 2), dims=scores.dims, dtype=FLOAT)
    return combine(g, "Add", scores, g.add("Where", seen, g.constant(0, FLOAT), fill, dtype=FLOAT))


def without_blind_rows(g: Builder, scores: Value, weights: Value) -> Value:
    """As PyTorch decomposes it, or nearly."""
    seen = g.add("Equal", scores, g.constant(-np.inf, FLOAT), dtype=BOOL)
    seen = g.add("Not", seen) if g.chance(0.9) else seen
    axis = scores.rank - (1 if g.chance(0.9) else 2)
    count = g.add("Cast", seen, to=FLOAT, dtype=FLOAT)
    count = g.add("ReduceSum", count, g.constant([axis]), dims=replaced(scores.dims, axis, 1))
    choices = (weights, g.constant(0, FLOAT))[:: 1 if g.chance(0.9) else -1]
    return g.add("Where", g.add("Cast", count, to=BOOL, dtype=BOOL), *choices, dims=weights.dims, dtype=FLOAT)


def attention(g: Builder) -> None:
    batch, queries, keys = g.dim(), g.dim(), g.dim()
    groups, times, size = g.rng.choice((1, 2, 3)), g.rng.choice((1, 1, 2)), g.rng.choice((2, 4))
    count, value_size, shared = groups * times, size if g.chance(0.8) else 3, batch if g.chance(0.9) else 1
    q = scaled(g, heads(g, batch, count, queries, size), 0.3)
    k, v = (heads(g, shared, groups, keys, each) for each in (size, value_size))
    if g.chance(0.2):
        x, keys = g.input([batch, queries, 3]), queries
        q, k, v = (projected(g, x, *each) for each in ((count, size), (groups, size), (groups, value_size)))
    elif g.chance(0.3):
        k, v = (join(g, [g.input(replaced(each.dims, 2, "past")), each], 2) for each in (k, v))
        g.outputs += [k, v] if g.chance(0.8) else []
        keys = None
    k, v = scaled(g, repeated(g, k, times), 0.2), repeated(g, v, times)
    merges = k.dims[:2] == q.dims[:2] and g.chance(0.25)
    parts_again, apart = merges and g.chance(0.5), v
    if merges:
        q, k, v = (
            g.add(
                "Reshape",
                x,
                g.join([g.constant([-1]), g.size_of(x, 2), g.constant(x.dims[3:])]),
                dims=[None, *x.dims[2:]],
            )
            for x in (q, k, v)
        )
    einsum = g.opset >= 12 and not merges and g.chance(0.15)
    dims = [*q.dims[:-1], keys]
    if einsum:
        scores = g.add("Einsum", q, k, dims=dims, equation="bhid,bhjd->bhij")
    else:
        k = scaled(g, transpose(g, k, [0, 2, 1] if merges else [0, 1, 3, 2]), 0.2)
        scores = g.add("MatMul", q, k, dims=dims)
    for _ in range(g.rng.randint(0, 3)):
        scores = masked(g, scores) if g.chance(0.5) else scaled(g, scores, 1)
    if parts_again:
        if g.chance(0.5):
            target = g.join([g.constant([-1]), g.size_of(scores, 1), g.constant([1])])
            bias = g.add("Reshape", g.input([batch, count, queries, 1]), target, dims=[None, queries, 1])
            scores = g.add("Add", scores, g.add("Mul", g.input([keys]), bias, dims=dims))
        sizes = [g.size_of(apart, 0), g.constant([count]), g.size_of(scores, 1), g.size_of(scores, 2)]
        v, dims = apart, [batch, count, *dims[1:]]
        scores = g.add("Reshape", scores, g.join(sizes), dims=dims)
        scores = masked(g, scores) if g.chance(0.5) else scores
    weights = g.add("Softmax", scores, axis=g.spelled(scores.rank - (1 if g.chance(0.95) else 2), scores.rank))
    if g.chance(0.3):
        weights = g.add(
            "Where", g.add("IsNaN", weights, dtype=BOOL), g.constant(0, FLOAT), weights, dims=dims, dtype=FLOAT
        )
    elif g.opset >= 13 and g.chance(0.3):
        weights = without_blind_rows(g, scores, weights)
    if einsum:
        g.add("Einsum", weights, v, equation=g.rng.choice(("bhij,bhjd->bihd", "bhij,bhjd->bhid")))
    elif (y := g.add("MatMul", weights, v)).rank == 4 and g.chance(0.7):
        reshape(g, transpose(g, y, [0, 2, 1, 3]), [0, 0, count * value_size], [batch, queries, count * value_size])


def rotary(g: Builder) -> None:
    batch, length, count, half = g.dim(), g.dim(), g.rng.choice((1, 2, 3)), g.rng.choice((1, 2, 3))
    x = heads(g, batch, count, length, 2 * half + (2 if g.chance(0.2) else 0))
    if x.dims[3] != 2 * half:
        x = cut(g, x, 3, 0, 2 * half, 2 * half)
    dims = [g.rng.choice((batch, 1)), 1 if g.chance(0.9) else count, g.rng.choice((length, length, 1)), half]
    if g.chance(0.2):
        x, dims = transpose(g, x, [0, 2, 1, 3]), [dims[axis] for axis in (0, 2, 1, 3)]
    angles = g.weight(dims[g.rng.choice((0, 0, 1)) :])
    interleaves = g.chance(0.4)

    def paired(first: Value, second: Value, interleaved: bool) -> Value:
        last, dims = first.rank - 1, [*first.dims[:-1], 2 * half]
        if not interleaved:
            return g.add("Concat", first, second, dims=dims, axis=g.spelled(last, first.rank))
        both = join(g, [unsqueeze(g, each, first.rank) for each in (first, second)], first.rank)
        return reshape(g, both, [0] * last + [2 * half], dims)

    bounds = ((0, FAR, half, 2), (1, FAR, half, 2)) if interleaves else ((0, half, half, 1), (half, FAR, half, 1))
    first, second = (cut(g, x, 3, *each) for each in (bounds if g.chance(0.93) else bounds[::-1]))
    if g.chance(0.4):
        cos, sin = g.add("Cos", angles), g.add("Sin", angles)
        left = g.add("Sub" if g.chance(0.9) else "Add", combine(g, "Mul", first, cos), combine(g, "Mul", second, sin))
        right = combine(g, "Add", combine(g, "Mul", second, cos), combine(g, "Mul", first, sin))
        paired(left, right, interleaves ^ g.chance(0.1))
        return
    angles = paired(angles, angles if g.chance(0.9) else g.add("Neg", angles), interleaves ^ g.chance(0.1))
    cos, sin = (scaled(g, g.add(op, angles), 0.2) for op in ("Cos", "Sin"))
    left, right = [g.add("Neg", second), first][:: 1 if g.chance(0.93) else -1]
    turned = paired(left, right, interleaves ^ g.chance(0.05))
    combine(g, "Add", combine(g, "Mul", x, cos), combine(g, "Mul", turned, sin))


def quantized(g: Builder, x: Value, between: Callable[[Value], Value] = lambda x: x) -> Value:
    """Quantizes and dequantizes, mostly with one scale."""
    axis, dtype = g.rng.randrange(x.rank), g.rng.choice((INT8, UINT8))
    size = x.dims[axis]
    sizes = [size] if isinstance(size, int) and g.opset >= 13 and g.chance(0.2) else []
    scale = g.constant(np.reshape([g.rng.choice((0.25, 0.5)) for _ in range(int(np.prod(sizes)))], sizes), FLOAT)
    zero, along = g.constant(np.full(sizes, 3), dtype), axis if sizes else None

    def round_trip(y: Value) -> Value:
        y = g.add("QuantizeLinear", y, scale, zero, dtype=dtype, axis=along)
        return g.add("DequantizeLinear", y, scale, zero, dtype=FLOAT, axis=along)

    return round_trip(between(round_trip(x)))


def layout_step(g: Builder, x: Value, earlier: Sequence[Value]) -> Value:
    axis, kind = g.rng.randrange(x.rank), g.rng.randrange(11)
    open_dims = [None] * x.rank
    if kind == 0:
        pads = g.constant([g.rng.choice((0, 0, 1, 1, -1 if g.chance(0.2) else 2)) for _ in range(2 * x.rank)])
        return g.add("Pad", x, pads, dims=open_dims, mode=g.rng.choice(("constant", "constant", "edge", "reflect")))
    if kind == 1:
        axes, keeps = g.rng.sample(range(x.rank), g.rng.randint(1, 2)), int(g.chance(0.7))
        op = g.rng.choice(("ReduceMean", "ReduceMax", "ReduceSum"))
        y = g.with_axes(op, x, [g.spelled(each, x.rank) for each in axes], open_dims, keepdims=keeps)
        return combine(g, "Mul", x, y) if keeps else x
    if kind == 2:
        return join(g, [x, g.rng.choice(earlier)], axis)
    if kind == 3:
        return cut(g, x, axis, g.rng.choice((0, 1, -2)), g.rng.choice((FAR, 2, -1)), None, g.rng.choice((1, 1, 2)))
    if kind == 4 and x.rank == 4:
        scales = g.constant(g.rng.choice(([1, 2, 2, 1], [1, 2, 1.5, 1], [1, 1, 2, 2])), FLOAT)
        roi = None if g.opset >= 13 else g.constant([], FLOAT)
        return g.add("Resize", x, roi, scales, dims=open_dims, mode=g.rng.choice(("nearest", "linear")))
    if kind == 5:
        return quantized(g, x)
    if kind == 6:
        return g.add(g.rng.choice(("Softmax", "LogSoftmax")), x, axis=g.spelled(axis, x.rank))
    if kind == 7:
        return g.add("Tile", x, g.constant(replaced([1] * x.rank, axis, 2)), dims=replaced(x.dims, axis, None))
    if kind == 8:
        return g.add("Gather", x, g.constant([0, -1, 0]), dims=replaced(x.dims, axis, 3), axis=axis)
    other = g.weight([size or 1 for size in x.dims[axis:]]) if g.chance(0.5) else g.rng.choice(earlier)
    op = g.rng.choice(("Add", "Mul", "Max", "PRelu"))
    return g.add(op, x, other) if kind == 9 else pointwise(g, x)


def layouts(g: Builder) -> None:
    order = g.rng.choice(([0, 2, 3, 1], [0, 2, 3, 1], [0, 2, 1], [2, 0, 1], [3, 1, 0, 2]))
    dims = [g.dim() for _ in order]
    values = [transpose(g, g.input(dims), order) for _ in range(g.rng.randint(1, 2))]
    for _ in range(g.rng.randint(1, 4)):
        values.append(layout_step(g, values[-1] if g.chance(0.8) else g.rng.choice(values), values))
    for value in [values[-1], *g.rng.sample(values, g.rng.randint(0, 1))]:
        transpose(g, value, np.argsort(order).tolist() if g.chance(0.9) else None)


def quantized_views(g: Builder) -> None:
    def view(x: Value) -> Value:
        kind = g.rng.randrange(4)
        if kind == 0:
            return transpose(g, x)
        return cut(g, x, 1, 1, FAR, None) if kind == 1 else unsqueeze(g, x, 0) if kind == 2 else g.add("Flatten", x)

    quantized(g, g.input([g.dim(), 3, g.dim()]) if g.chance(0.7) else g.weight([2, 3, 2]), view)


def assignments(g: Builder) -> None:
    x = g.input([g.dim(), g.rng.choice((6, 6, g.dim())), 4][g.rng.randint(0, 1) :])
    for _ in range(g.rng.randint(1, 2)):
        depth, lists = g.rng.randint(1, x.rank), []
        for axis in range(depth):
            if g.chance(0.5):
                ramp = g.add("Range", g.constant(0), g.scalar(g.size_of(x, axis)), g.constant(1), dims=[None])
                ramp = (
                    cut(g, ramp, 0, g.rng.choice((0, 1, -2)), g.rng.choice((3, FAR)), None) if g.chance(0.4) else ramp
                )
            else:
                ramp = g.constant(g.rng.choice(([0], [1, 2], [0, 1], [-2, -1], [-1], [-1, 0], [2, 0], [0, 2])))
            lists.append(reshape(g, ramp, [-1] + [1] * (depth - axis), [None] + [1] * (depth - axis)))
        grid = lists[0]
        for each in lists[1:]:
            grid = g.add("Add", grid, each)
        sizes = g.shape(grid)
        indices = join(g, [g.add("Expand", each, sizes, dims=grid.dims) for each in lists], depth)
        x = g.add("ScatterND", x, indices, g.add("Exp", g.add("Neg", g.add("Abs", g.add("GatherND", x, indices)))))
    if g.chance(0.5):
        cut(g, x, x.rank - 1, *g.rng.choice(((0, 1), (2, 4), (3, FAR))), None)


def activations(g: Builder) -> None:
    x = g.tensor()

    def clip(y: Value, high: float) -> Value:
        return g.add("Clip", y, g.constant(0, FLOAT), g.constant(high if g.chance(0.9) else 5, FLOAT))

    def sixth(y: Value) -> Value:
        return g.add("Div", y, number(g, 6)) if g.chance(0.5) else combine(g, "Mul", y, number(g, 1 / 6, 1 / 6, 0.2))

    kind = g.rng.randrange(5)
    if kind == 0:
        x = g.add("Sqrt", x) if g.chance(0.3) else x  # which gives some NaN
        for op in g.rng.sample(("Max", "Min", "Relu"), 2):
            x = g.add(op, x) if op == "Relu" else combine(g, op, x, number(g, -1, 0, 0.5, 1.5, np.inf))
    elif kind == 1:
        clip(combine(g, "Add", combine(g, "Mul", x, number(g, 0.2, 1 / 6, -2)), number(g, 0.5)), 1)
    elif kind == 2:
        combine(g, "Mul", x, g.add("Sigmoid", scaled(g, x, 0.5)))
    else:
        gate = clip(combine(g, "Add", x, number(g, 3, 3, 3, 2)), 6)
        sixth(combine(g, "Mul", x, gate)) if kind == 3 else combine(
            g, "Mul", pointwise(g, x) if g.chance(0.3) else x, sixth(gate)
        )


def affine_convolution(g: Builder) -> None:
    x, groups, kernel = g.input([g.dim(), 4, g.dim(), 4]), g.rng.choice((1, 2, 4)), g.rng.choice((1, 2))
    for _ in range(g.rng.randint(1, 2)):
        if g.chance(0.25):
            x = g.add("BatchNormalization", x, *(g.weight([4], least) for least in (-4, -4, -4, 1)))
        else:
            operand = g.weight(g.rng.choice(([4, 1, 1], [1, 4, 1, 1], [], [4])))
            x = combine(g, g.rng.choice(("Add", "Sub", "Mul", "Div")), x, operand)
    border = g.rng.choice(({}, {}, {"pads": [0, 1, 0, 0]}, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "VALID"}))
    bias = g.weight([8]) if g.chance(0.5) else None
    g.add("Conv", x, g.weight([8, 4 // groups, kernel, kernel]), bias, group=groups, **border)


def viewed_layer(g: Builder) -> None:
    """Keras adds a bias after the view that follows a layer."""
    if g.chance(0.5):
        y = g.add("MatMul", x := g.input([g.dim(), 3]), g.weight([3, 2]), dims=[x.dims[0], 2])
    else:
        y = g.add(
            "Conv", g.input([g.dim(), 3, g.rng.choice((1, 2, g.dim()))]), g.weight([2, 3, 1]), dims=[None, 2, None]
        )
    y = reshape(
        g, y, target := g.rng.choice(([-1, 1, 2], [-1, 2, 1], [-1, 2, 2], [0, 2, -1], [2, -1])), [None] * len(target)
    )
    for op in g.rng.sample(("Add", "Mul"), g.rng.randint(1, 2)):
        y = combine(g, op, y, g.weight(g.rng.choice(([2], [2, 1], [1, 2, 1], [2, 2]))))


def residual_norm(g: Builder) -> None:
    dims = [*(g.dim() for _ in range(g.rng.randint(1, 3))), 4]
    x = combine(g, "Add", g.input(dims), g.input(dims if g.chance(0.8) else dims[1:]))
    mean = g.with_axes("ReduceMean", g.add("Pow", x, g.constant(2, FLOAT)), [-1], [*dims[:-1], 1])
    root = g.add("Sqrt", g.add("Add", mean, g.constant(1e-5, FLOAT)))
    y = g.add("Div", x, root) if g.chance(0.5) else combine(g, "Mul", x, g.add("Reciprocal", root))
    earlier = g.add("Neg", x) if g.chance(0.5) else None
    y = combine(g, "Mul", y, g.weight(g.rng.choice(([4], [4], [1, 4], []))))
    if earlier:
        combine(g, "Add", y, earlier)


def recurrent_layer(g: Builder) -> None:
    op, gates = g.rng.choice((("LSTM", 4), ("GRU", 3), ("RNN", 1)))
    x = g.input([g.dim(), g.dim(), 2])
    sizes = g.join([g.constant([1]), g.size_of(x, 1), g.constant([2])])
    states = [g.add("Expand", number(g, 0, 0, 0, 1), sizes) for _ in range(2 if op == "LSTM" else 1)]
    weights = (g.weight([1, 2 * gates, 2]) for _ in range(2))
    g.node(op, [x, *weights, None, None, *states], [(FLOAT, [None] * 4), (FLOAT, [None] * 3)], hidden_size=2)


def group_norm(g: Builder) -> None:
    x, groups = g.input([g.dim(), 6, g.dim(), 2]), g.rng.choice((1, 2, 3, 4))
    y = reshape(g, x, [0, groups, -1], [x.dims[0], groups, None])
    plain = g.chance(0.6)
    scale, bias = (g.constant([fill] * groups, FLOAT) if plain else g.weight([groups]) for fill in (1, 0))
    y = g.add("Reshape", g.add("InstanceNormalization", y, scale, bias), g.shape(x), dims=x.dims)
    for op in g.rng.sample(("Mul", "Add"), g.rng.randint(0, 2)):
        y = combine(g, op, y, g.weight(g.rng.choice(([6, 1, 1], [6, 1, 1], [2]))))


def counted_loop(g: Builder) -> None:
    state, trips, scans = g.input([g.dim(), 2]), g.rng.randint(0, 3), g.chance(0.4)
    starts = g.chance(0.9)
    stacks = int(scans or (starts and trips > 0))  # ONNX Runtime shapes a stack of no items by the declarations alone
    outer = g.nodes, g.computed
    g.nodes, g.computed = [], []
    carried, item = Value(g.name(), FLOAT, state.dims), Value(g.name(), FLOAT, state.dims)
    counter, flag = Value(g.name(), INT64, ()), Value(g.name(), BOOL, ())
    total = combine(g, "Add", pointwise(g, carried), item if scans else g.cast(counter, FLOAT))
    inputs, outputs = [carried, item], [total, g.add("Neg", total)][: 1 + stacks]
    if not scans:
        limit = g.constant(g.rng.randint(0, 2)) if g.chance(0.7) else g.scalar(g.size_of(state, 0))
        goes_on = g.add("Identity", flag) if g.chance(0.5) else g.add("Less", counter, limit, dtype=BOOL)
        inputs, outputs = [counter, flag, carried], [goes_on, *outputs]
    declared = (
        [helper.make_tensor_value_info(each.name, each.dtype, [None] * each.rank) for each in values]
        for values in (inputs, outputs)
    )
    body = helper.make_graph(g.nodes, g.name(), *declared)
    g.nodes, g.computed = outer
    results = [(FLOAT, state.dims), (FLOAT, [None] * 3)][: 1 + stacks]
    if scans:
        axis = g.rng.randrange(3)
        items = g.input([*state.dims[:axis], trips + 1, *state.dims[axis:]])
        axes = {"scan_input_axes": [g.spelled(axis, 3)], "scan_output_axes": [g.rng.randint(-3, 2)]}
        directions = {f"scan_{side}_directions": [g.rng.randint(0, 1)] for side in ("input", "output")}
        g.node("Scan", [state, items], results, body=body, num_scan_inputs=1, **axes, **directions)
    else:
        start = g.constant(starts, BOOL) if not starts or g.chance(0.8) else None
        g.node("Loop", [g.constant(trips), start, state], results, body=body)


FUSIONS: dict[Callable[[Builder], object], int] = {
    attention: 8,
    layouts: 6,
    rotary: 4,
    activations: 3,
    assignments: 3,
    affine_convolution: 2,
    counted_loop: 2,
    viewed_layer: 2,
    residual_norm: 2,
    spelled_gelu: 1,
    group_norm: 1,
    quantized_views: 1,
    recurrent_layer: 1,
}


def fusion_graph(seed: int) -> onnx.ModelProto:
    """One step. A few inner values are outputs too."""
    rng = random.Random(seed)
    g = Builder(rng, rng.choice((11, 13, 14, 17, 18, 21, 23, 23, 23, 24, 24)), "")
    rng.choices(list(FUSIONS), list(FUSIONS.values()))[0](g)
    read = {name for node in g.nodes for name in node.input}
    outputs = [value for value in g.computed if value.name not in read or value in g.outputs or g.chance(0.005)]
    declared = [helper.make_tensor_value_info(value.name, value.dtype, None) for value in outputs]
    graph = helper.make_graph(g.nodes, f"fusion_{seed}", g.inputs, declared, g.initializers)
    if is_half(seed) and g.chance(0.3):
        with np.errstate(over="ignore"):
            in_half_precision(graph)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", g.opset)])
