"""Run every traced operation in ONNX Runtime, and compare it with NumPy.

    python check_traced_operations.py BUILD_DIR [CASE]...

test/trace/operations writes each case at opsets 17 to 23, decomposed to primitives, and optimized. Each must pass
onnx.checker and give the expected values at all combinations of the sizes 0, 1, 2, 5 and 7 within its declared ranges.
"""

import itertools
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime

Array: TypeAlias = Any
SIZES = (0, 1, 2, 5, 7)


class UndefinedError(Exception):
    """The function has no meaning at these sizes."""


class RefusedError(Exception):
    """The model must fail on these inputs."""


def defined(holds: bool) -> bool:
    if not holds:
        raise UndefinedError
    return True


def checked(holds: bool) -> bool:
    if not holds:
        raise RefusedError
    return True


def erf(x: Array) -> Array:
    return np.vectorize(math.erf, otypes=[np.float32])(x)


def softmax(x: Array, axis: int = -1) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


def activations(given: Array) -> list[Array]:
    x = given * 3
    gate, ramp = sigmoid(x), np.clip(x / 6 + 0.5, 0, 1)
    bent = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    smooth = [x * gate, x * (1 + erf(x / math.sqrt(2))) / 2, x * (1 + bent) / 2, x * np.tanh(np.logaddexp(0, x))]
    kinked = [ramp, x * ramp, np.where(x > 0, x, 0.2 * x), np.where(x > 0, x, 2 * np.expm1(x))]
    return [np.maximum(x, 0), gate, *smooth, np.logaddexp(0, x * 20), *kinked]


def functions(x: Array) -> list[Array]:
    p = abs(x) + 1
    roots = [np.log(p), np.sqrt(p), 1 / np.sqrt(p), 1 / p]
    waves = [np.sin(x), np.cos(x), np.tan(x / 8), np.arctan(x), np.tanh(x), erf(x)]
    return [np.floor(x), np.ceil(x), np.round(x), np.exp(x), *roots, *waves, p**x, x**2, 2**x]


def to_bfloat16(x: Array) -> Array:
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)


def sizes_as_scalars(x: Array) -> list[Any]:
    n, m = x.shape
    whole = [n * m, (n - m) // 2, (n - m) % 3, -(-n // 2), min(n, m), max(n, 3)]
    return [x * n, x.sum() / np.float32(n + 1), *whole, n < m or m == 2, np.float32(-n)]


def assigned(x: Array, place: Any, values: Any) -> Array:
    copy = x.copy()
    copy[place] = values
    return copy


def chunks(x: Array, count: int, axis: int) -> list[Array]:
    each = -(-x.shape[axis] // count)
    return np.split(x, [each * i for i in range(1, count)], axis)


def standardized(x: Array, epsilon: float) -> Array:
    if x.size == 0:
        return x
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + epsilon)


def rms(x: Array) -> Array:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)


def attention(q: Array, k: Array, v: Array, bias: Any = 0, scale: float = 8**-0.5, causal: bool = False) -> Array:
    k, v = (np.repeat(each, q.shape[1] // each.shape[1], 1) for each in (k, v))
    scores = q @ k.swapaxes(2, 3) * scale + bias
    if causal:
        scores = np.where(np.tri(q.shape[2], k.shape[2], k.shape[2] - q.shape[2], bool), scores, -np.inf)
    return (softmax(scores) @ v).astype(np.float32)


Pair = tuple[int, int]


def windows(x: Array, size: Pair, stride: Pair, padding: Pair, dilation: int = 1, fill: float = 0) -> Array:
    padded = np.pad(x, [(0, 0), (0, 0), *((each, each) for each in padding)], constant_values=fill)
    spans = tuple((each - 1) * dilation + 1 for each in size)
    view = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    return view[:, :, :: stride[0], :: stride[1], ::dilation, ::dilation]


def conv(x: Array, w: Array, b: Array) -> list[Array]:
    plain = np.einsum("nchwij,ocij->nohw", windows(x, (3, 3), (1, 1), (1, 1)), w) + b[:, None, None]
    spread = windows(x, (3, 3), (2, 1), (2, 0), 2)
    groups = [np.einsum("nchwij,cij->nhw", spread[:, 2 * g : 2 * g + 2], w[g, :2]) for g in range(2)]
    return [plain, np.stack(groups, 1)]


def conv_transpose(x: Array, w: Array, stride: int = 1, dilation: int = 1) -> Array:
    """Without padding, for windows of 3 by 3."""
    height, width = ((size - 1) * stride + 1 for size in x.shape[2:])
    y = np.zeros((len(x), w.shape[1], height + 2 * dilation, width + 2 * dilation), np.float32)
    for i, j in itertools.product(range(3), repeat=2):
        part = y[:, :, i * dilation :, j * dilation :][:, :, :height:stride, :width:stride]
        part += np.einsum("nchw,co->nohw", x, w[:, :, i, j])
    return y


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def lstm(x: Array, weights: list[Array], hidden: Array, cell: Array) -> list[Array]:
    w, r, b, c = weights
    steps = np.zeros((len(x), *hidden.shape), np.float32)
    for step, item in enumerate(x):
        admit, keep, new, show = np.split(item @ w.T + b + hidden @ r.T + c, 4, 1)
        cell = sigmoid(keep) * cell + sigmoid(admit) * np.tanh(new)
        steps[step] = hidden = sigmoid(show) * np.tanh(cell)
    return [steps, hidden, cell]


def gru(x: Array, weights: list[Array], hidden: Array) -> list[Array]:
    w, r, b, c = weights
    steps = np.zeros((len(x), *hidden.shape), np.float32)
    for step, item in enumerate(x):
        given, held = np.split(item @ w.T + b, 3, 1), np.split(hidden @ r.T + c, 3, 1)
        reset, keep = sigmoid(given[0] + held[0]), sigmoid(given[1] + held[1])
        steps[step] = hidden = (1 - keep) * np.tanh(given[2] + reset * held[2]) + keep * hidden
    return [steps, hidden]


def added(x: Array, columns: Array, values: Any) -> Array:
    copy = x.copy()
    np.add.at(copy, (np.arange(len(x))[:, None], columns), values)
    return copy


def formulas(x: Array, y: Array) -> list[Array]:
    n = len(x)
    padded = np.pad(np.vstack([x, x, y]), [(1, 2), (0, 0)])
    either = np.vstack([x, y] if n > 1 else [y, x])
    tiled = np.tile(y, (n, 3)).reshape(-1, 2)
    grid = np.zeros((n % 3, (n + 1) // 2, n // 2, n * n), np.float32)
    return [padded[1:-1:2], *chunks(x, 2, 0), either + padded[n + 3 :], tiled, np.arange(n, 3 * n + 1, 2), grid]


def resampled(x: Array, source: Callable[[Array, int, int], Array]) -> Array:
    for axis, new in ((2, 2 * x.shape[2]), (3, 3)):
        old = x.shape[axis]
        places = source(np.arange(new), old, new)
        weights = np.stack([np.interp(places, np.arange(old), unit) for unit in np.eye(old)])
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ weights.astype(np.float32), -1, axis)
    return x


def scan(x: Array, y: Array, z: Array) -> list[Array]:
    totals = y + np.cumsum(x * z[:, None], 0)
    return [totals[-1] if len(x) else y, totals, totals.sum(1)]


def squeezed(x: Array) -> Array:
    return x[0] if len(x) == 1 else x


def floats(values: Any) -> Array:
    return np.asarray(values, np.float32)


WEIGHT = floats([[1, 2, 3], [4, 5, 6]])

# fmt: off
EXPECTED: dict[str, Callable[..., Any]] = {
    "operators": lambda x, y: [x + y, x - y, x * y, x / y, x % y, -x, 2 - x, 3 / x, x * 2.5],
    "integer_operators": lambda i: [np.trunc(i / 3).astype(np.int64), i % 3, i % -3, 7 - i, abs(i), np.sign(i)],
    "comparisons": lambda i, j: [i < j, i > j, i <= j, i >= j, i == j, i != j, i > 1, i == 1, i != 1],
    "logic": lambda p, q: [p & q, p | q, p ^ q, ~p, np.where(p, q, ~q)],
    "updates": lambda x, y: [x, ((x + y) * 2 - x) / 4],
    "two_symbols_broadcast": lambda x, y: defined(len(x) == len(y) or 1 in (len(x), len(y))) and x + y,
    "functions": functions,
    "activations": activations,
    "choices": lambda x, y: [
        np.minimum(x, y), np.maximum(x, 0), np.clip(x, -0.5, 0.25), np.where(x > 0, x, y),
        floats(np.where(x > 0, 1, -1)), x * (len(x) > 1), x < 0],
    "casts": lambda x: [(x * 4).astype(np.int32), x > 0, x.astype(np.float64), x.astype(np.float16) * 2, to_bfloat16(x)],
    "sizes_as_scalars": sizes_as_scalars,
    "sums": lambda x: [
        x.sum(1)[:, None], x.sum(0), x.sum(), x.sum(keepdims=True), x.prod(1)[:, None], np.sqrt((x * x).sum(1))[:, None],
        x.cumsum(1), (x > 0).any(1)[:, None], (x > 0).all(0), (x > 1).any()],
    "extremes": lambda x: [x.mean(1)[:, None], x.max(1)[:, None], x.min(1), x.argmax(1)[:, None], x.argmin(1)],
    "softmax": lambda x: [softmax(x * 50), softmax(x, 0), np.log(softmax(x))],
    "fills": lambda x: [
        x * 0, np.ones((len(x) + 1, 2), np.int64), np.full(len(x), x.sum()), np.ones(2, bool),
        np.tile(floats([[1, 2]]), (len(x), 1))],
    "arange": lambda x: [np.arange(len(x)), floats(np.arange(*x.shape)), np.arange(len(x), -1, -2), np.arange(3)],
    "weighted_columns": lambda x: x @ floats(np.arange(x.shape[1]))[:, None],
    "parameter": lambda x: [x @ WEIGHT.T, WEIGHT],
    "derived_sizes": lambda x, y: np.concatenate([x[1::2], y]),
    "any_operator": lambda x: x / (1 + abs(x)),
    "any_outputs": lambda x: [x[:, :2], x[:, 2:], np.minimum(x, 0)],

    "reshape": lambda x: [
        x.reshape(*x.shape[:2], 2, 2), x.reshape(len(x), x.shape[1] * 4), x.reshape(x.shape[1], 2, len(x), 2), x.ravel(),
        x.reshape(-1, 4), x.swapaxes(1, 2).ravel()],
    "pairs": lambda x: defined(len(x) % 2 == 0) and x.reshape(-1, 2),
    "permute": lambda x: [x.swapaxes(0, 2), x.transpose(1, 2, 0)],
    "squeeze": lambda x: [x[:, 0], x[..., None], x.sum(0)[0]],
    "expand": lambda x, y: defined(len(x) in (1, len(y))) and np.broadcast_to(x, (2, len(y))),
    "tile": lambda x: np.tile(x, (2, len(x))),
    "as_strided": lambda x: [x.T, np.stack([x.ravel()[1:-1], x.ravel()[2:]], 1)],
    "slice": lambda x: [x[1:] - x[:-1], x[:, :4], x[:, -3:], x[1:100:2], x[:, len(x) - 3 : len(x)], x[:, ::-1]],
    "at": lambda x: [x[0], x[-1], x[len(x) // 2]],
    "gather": lambda x, i: [x[:, i], np.take_along_axis(x, i, 1)],
    "roll": lambda x: [np.roll(x, 1, 0), np.roll(x, -8, 1), np.roll(x, len(x), 1)],
    "triangles": lambda x: [np.tril(x), np.triu(x, 1), np.tril(x, x.shape[1] - len(x))],
    "nonzero": lambda x: [np.argwhere(x > 0), (x > 0).sum()],
    "masked_select": lambda x: [x[x > 0], x[x.sum(1) > 0]],
    "topk": lambda x: [-np.sort(-x)[:, :3], np.argsort(-x)[:, :3]],
    "sort": lambda x: [
        np.sort(x.round()), np.argsort(x.round(), stable=True), -np.sort(-x.round(), 0),
        np.argsort(-x.round(), 0, stable=True)],
    "one_hot": lambda i: [(i[..., None] == range(3)).astype(np.int64), floats(i[..., None] == range(i.shape[1]))],
    "scatter_add": lambda x, i, y, j: [added(x, i, y), added(x, i, 1), added(x, j, y)],
    "crop_by_content": lambda x, k: [x[:, :k], x[: (x > 1).sum()]],
    "assign_slice": lambda x, y: [
        assigned(x, np.s_[1:-1], y), assigned(x, np.s_[:, -2:], 7), assigned(x, np.s_[:, :9:2], x[:, :9:2] * 2)],
    "assign_at": lambda x, y: [assigned(x, np.s_[:, -1], y), assigned(x, np.s_[:, [2, 0]], y[:, None])],
    "assign_mask": lambda x, y: [np.where(x > 0, y, x), assigned(x, np.s_[:, y > 0], -1)],
    "static_sizes": lambda x: [
        x[:, -5:9:2], *chunks(x, 4, 0), np.pad(x[1:], [(0, 3), (0, 0)]), np.tile(x, (2, 1)), np.arange(7, 0, -3),
        x.reshape(3, -1), x],
    "formulas": formulas,
    "cat": lambda x, y: [np.vstack([x, y]), np.vstack([y, x, y]), np.hstack([x, x * 2])],
    "stack": lambda x: [np.stack([x, -x], -1), np.stack([x, x * 2, x * 3])],
    "split": lambda x: [x[:, :1], x[:, 1:], x[: len(x) // 2], x[len(x) // 2 :]],
    "chunk": lambda x: [*chunks(x, 2, 0), *chunks(x, 4, 1)],
    "pad": lambda x: [np.pad(x, [(1, 2), (0, 0)]), np.pad(x, [(0, 0), (len(x), 0)], constant_values=1.5)],
    "pad_modes": lambda x: [x[:, [0, 0, 0, 1, 2, 3, 3]], x[:, [1, 0, 1, 2, 3, 2, 1]], np.pad(x[:, 1:], [(0, 0), (0, 1)])],

    "matmul": lambda x, y, z: [x @ y, x @ z, z @ y, z @ z, x.swapaxes(1, 2) @ x, y.T @ x.swapaxes(1, 2)],
    "matmul_broadcast": lambda x, y: [x @ y, y.swapaxes(2, 3) @ x.swapaxes(2, 3), x[:, 0].swapaxes(1, 2) @ WEIGHT],
    "linear": lambda x, w, b: [x @ w.T + b, x @ w.T, x.reshape(-1, 4) @ w.T + b],
    "einsum": lambda x, y, z: [(x @ y).transpose(2, 0, 1), x @ z, y.T, ((x * z) @ y).sum(), z * z, x @ z],
    "embedding": lambda w, i: w[i],
    "layer_norm": lambda x, w, b: standardized(x, 1e-5) * w + b,
    "rms_norm": lambda x, w: rms(x) * w,
    "rms_norm_by_hand": rms,
    "batch_norm": lambda x, w, b: ((x.swapaxes(1, 2) + b) / np.sqrt(abs(w) + 1 + 1e-5) * w + b).swapaxes(1, 2),
    "group_norm": lambda x, w, b:
        standardized(x.reshape(len(x), 2, 2 * x.shape[2]), 1e-2).reshape(x.shape) * w[:, None] + b[:, None],
    "attention": lambda x, y: attention(x, y, -y, scale=0.5),
    "causal_attention": lambda x: attention(x, x, x, causal=True),
    "cached_attention": lambda x, y: attention(x, keys := np.concatenate([y, x[:, :2]], 2), keys, causal=True),
    "masked_attention": lambda x, y, z: [
        attention(x, y, y, z), attention(x, y, y, np.where((z > 0) | (np.arange(len(z)) == 0), 0, -np.inf))],
    "conv": conv,
    "conv_transpose": lambda x, w, b: [
        conv_transpose(x, w, stride=2)[:, :, 1:, 1:] + b[:, None, None],
        np.concatenate([conv_transpose(x[:, g : g + 2], w[g : g + 2], dilation=2) for g in (0, 2)], 1)],
    "lstm": lambda x, *w: [*lstm(x, [*w[:4]], w[4], -w[4]), *lstm(x, [*w[:4]], w[4] * 0, w[4] * 0)],
    "gru": lambda x, *w: [*gru(x, [*w[:4]], w[4]), *gru(x, [*w[:4]], w[4] * 0)],
    "pool": lambda x: [
        windows(x, (3, 3), (2, 2), (1, 1), fill=-np.inf).max((4, 5)), windows(x, (3, 2), (3, 2), (1, 0)).mean((4, 5))],
    "interpolate": lambda x: [
        resampled(x, lambda i, old, new: i * old // new), resampled(x, lambda i, old, new: (i + 0.5) * old / new - 0.5),
        resampled(x, lambda i, old, new: i * (old - 1) / (new - 1))],

    "cond_on_size": lambda x: [x[1], x] if len(x) > 1 else [x.sum(0), np.vstack([x, x])],
    "cond_on_data": lambda x: x + (x * x.shape[1] if x.sum() > 0 else -x),
    "with_squeezed": lambda x: (squeezed(x) * len(squeezed(x))).ravel(),
    "unranked": lambda x: squeezed(x) + 1,
    "scan": scan,
    "scan_of_nothing": lambda x, y: [y, x],
    "vmap": lambda x: x[:, :, None] * x[:, None, :],
    "while_loop": lambda x: [len(x), x * 2 ** len(x)],
    "growing_loop": lambda x: np.concatenate([x, floats(np.arange(len(x), 4))]),
    "check_of_inputs": lambda x, y: checked(len(x) == len(y) >= 2) and x * 2,
    "check_of_count": lambda x: checked((x > 0).sum() == 1) and x[x > 0] + x,
    "check_of_data": lambda x: checked(x.sum() > 0) and x,
    "check_of_item": lambda x, k: checked(0 <= k <= len(x)) and x[:k],
    "check_in_branch": lambda x: checked(len(x) % 2 == 1) and x + 1 if len(x) > 1 else x,
    "structures": lambda x, y, z, s: [x * s, z + 3, y, np.int32(3)],
}
# fmt: on


def feeds_for(model: onnx.ModelProto) -> Iterator[dict[str, Array]]:
    """Inputs at each combination of the dimensions n and m that the model's ranges allow."""
    axes = {
        each.name: [d.dim_param or str(d.dim_value) for d in each.type.tensor_type.shape.dim]
        for each in model.graph.input
    }
    ranges = next((entry.value for entry in model.metadata_props if entry.key == "dimguard.ranges"), "True")
    has_m = any("m" in axis for listed in axes.values() for axis in listed)
    random = np.random.default_rng(0)
    for n, m in itertools.product(SIZES, SIZES) if has_m else itertools.product(SIZES * 4, [0]):
        names: dict[str, Any] = {"n": n, "m": m}
        if "dim(" not in ranges and not eval(ranges, names):
            continue
        feeds = {}
        for each in model.graph.input:
            shape = [eval(axis, names) for axis in axes[each.name]]
            kind = onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
            drawn = random.standard_normal(shape) if kind == np.float32 else random.integers(-4, 4, shape)
            feeds[each.name] = np.asarray(drawn > 0 if kind == np.bool_ else drawn, kind)
        yield feeds


def fault_at(session: onnxruntime.InferenceSession, feeds: dict[str, Array], wanted: list[Array] | None) -> str | None:
    try:
        results = session.run(None, feeds)
    except Exception as error:  # ONNX Runtime's errors have no other base
        return None if wanted is None else str(error)[:300]
    if wanted is None:
        return "it runs although its check fails"
    if len(results) != len(wanted):
        return f"{len(results)} outputs, not {len(wanted)}"
    for index, (got, want) in enumerate(zip(results, wanted, strict=True)):
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return f"output {index} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        if not np.allclose(got, want, rtol=1e-4, atol=2e-5):
            return f"output {index} differs"
    return None


def expectations(name: str, model: onnx.ModelProto) -> Iterator[tuple[dict[str, Array], list[Array] | None]]:
    for feeds in feeds_for(model):
        try:
            wanted = EXPECTED[name](*feeds.values())
        except RefusedError:
            yield feeds, None
        except UndefinedError:
            continue
        else:
            yield feeds, [np.asarray(each) for each in (wanted if isinstance(wanted, list) else [wanted])]


def faults_of(name: str, folder: Path) -> Iterator[str]:
    paths = sorted(folder.glob(f"{name}.*.onnx"))
    if len(paths) != 9:
        yield f"{name}: {len(paths)} of 9 forms were written"
        return
    runs = list(expectations(name, onnx.load(folder / f"{name}.23.onnx")))
    if {wanted is None for _, wanted in runs} != {False, name.startswith("check")}:
        yield f"{name}: its inputs miss an outcome"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    for path in paths:
        try:
            if name != "unranked":  # the checker wants a rank for each output
                onnx.checker.check_model(path, full_check=True)
            session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:
            yield f"{path.name}: {str(error)[:300]}"
            continue
        for feeds, wanted in runs:
            if fault := fault_at(session, feeds, wanted):
                yield f"{path.name} at {[each.shape for each in feeds.values()]}: {fault}"
                break


def main() -> int:
    build, *chosen = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        status = subprocess.run([Path(build, "test/trace/traced_operations"), scratch], check=False).returncode
        written = {path.name.partition(".")[0] for path in Path(scratch).iterdir()}
        faults = [f"{name}: nothing is expected of it" for name in written - EXPECTED.keys()]
        for name in chosen or EXPECTED:
            for fault in faults_of(name, Path(scratch)):
                print(fault, flush=True)
                faults.append(fault)
    print(f"{len(chosen or EXPECTED)} cases, {len(faults)} faults")
    return 1 if faults or status else 0


if __name__ == "__main__":
    sys.exit(main())
