"""Compare every entry of the table of PyTorch's operators with eager PyTorch.

    python compare_with_pytorch.py BUILD_DIR [--archives FOLDER] [--flags FLAGS] [TEXT]...

Each line of pytorch_cases.txt is a program, with TEXT only those that contain one. It is exported with dynamic sizes,
as it is and decomposed. `dimguard optimize` converts both, and ONNX Runtime must give eager PyTorch's results at each
of SIZES at which that runs. Where PyTorch's guards exclude a size, the program is exported again for that size.
Every entry of the table must be reached, and every operator of Core ATen must have one.
"""

import argparse
import hashlib
import io
import json
import logging
import math
import os
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime
import torch
import torch._dynamo
import torch.fx.experimental._config
from torch.utils._pytree import tree_leaves

Array: TypeAlias = Any
Sizes: TypeAlias = dict[str, int]

# The first is the example.
SIZES = [
    dict(zip("nmhw", point, strict=True))
    for point in [(3, 5, 7, 8), (6, 2, 10, 13), (0, 5, 7, 8), (1, 5, 6, 9), (3, 0, 0, 0), (3, 1, 1, 1), (1, 1, 2, 3)]
]
SPECIAL = [math.nan, math.inf, -math.inf, 0, 0, 1, -1, 2.5, -0.5]
CONTENTS: dict[str, Callable[[Any, list[int]], Array]] = {
    "real": lambda random, shape: random.normal(size=shape).astype("f"),
    "double": lambda random, shape: random.normal(size=shape),
    "half": lambda random, shape: random.normal(size=shape).astype("e"),
    "fraction": lambda random, shape: random.uniform(0.05, 0.95, shape).astype("f"),
    "special": lambda random, shape: random.choice(SPECIAL, shape).astype("f"),
    "integer": lambda random, shape: random.integers(-9, 9, shape),
    "divisor": lambda random, shape: random.choice([-4, -3, 1, 2, 5], shape),
    "index": lambda random, shape: random.integers(0, 4, shape),
    "bool": lambda random, shape: random.random(shape) < 0.5,
}
# A program's inputs are those of these names that it mentions.
INPUTS = {
    "x": "real n m",
    "y": "real n m",
    "u": "real n",
    "v": "real m",
    "r": "real n 4",
    "t": "real n m 4",
    "wave": "real n 4 w",
    "img": "real n 4 h w",
    "vol": "real n 2 4 h w",
    "d": "double n m",
    "half": "half n m",
    "p": "fraction n m",
    "z": "special n m",
    "i": "integer n m",
    "j": "divisor n m",
    "k": "index n m",
    "ks": "index n",
    "b": "bool n m",
    "c": "bool n m",
}


def apart(work: Callable[[], Iterable[str] | None]) -> list[str]:
    """The faults that `work` gives or raises, in a process of its own: both peers crash on some empty tensors."""
    with tempfile.TemporaryFile("w+") as answer:
        if (child := os.fork()) == 0:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            try:
                json.dump(list(work() or []), answer)
            except Exception as error:
                json.dump([str(error)[:400]], answer)
            answer.flush()
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            return [f"it ends with the status {status}"]
        answer.seek(0)
        return json.load(answer)


def weight(*shape: int) -> Array:
    return torch.tensor((np.random.default_rng(shape).normal(size=shape) / 2).tolist())


@torch.library.custom_op("transformers::grouped_mm_fallback", mutates_args=())
def grouped_product(rows: torch.Tensor, matrices: torch.Tensor, offs: torch.Tensor) -> torch.Tensor:
    """Hugging Face's name for aten._grouped_mm, which PyTorch exports only in bfloat16."""
    return torch._grouped_mm(rows, matrices, offs).where(torch.arange(len(rows))[:, None] < offs[-1], 0)


@torch.library.custom_op("compare::kept", mutates_args=())
def kept(name: str, tensor: torch.Tensor | None, numbers: Sequence[int]) -> int:
    """Stands in for a call that tracing would evaluate, and becomes that call in the archive."""
    result = eval(name, SCOPE)(*[tensor][: tensor is not None], *numbers)
    return numbers[0] if result is None else result


grouped_product.register_fake(lambda rows, matrices, offs: rows.new_empty(rows.shape[0], matrices.shape[2]))
kept.register_fake(lambda name, tensor, numbers: torch.library.get_ctx().new_dynamic_size())
SCOPE = {"T": torch, "F": torch.nn.functional, "A": torch.ops.aten, "W": weight, "K": kept, "math": math}


class Program(torch.nn.Module):
    """A line has statements, and then its results, with "; " between them."""

    def __init__(self, line: str) -> None:
        super().__init__()
        line, _, remark = line.partition("  # unless ")
        self.line, self.exempt = line, remark.partition(":")[0] or "False"
        self.names = [name for name in INPUTS if re.search(rf"(?<![\w.'\"]){name}\b(?!=)", line)]
        *statements, results = line.split("; ")
        scope = dict(SCOPE)
        exec("\n ".join([f"def run({', '.join(self.names)}):", *statements, f"return {results}"]), scope)
        self.run: Any = scope["run"]

    def forward(self, *inputs: Array) -> list[Array]:
        return tree_leaves(self.run(*inputs))

    def inputs(self, sizes: Sizes) -> tuple[Array, ...]:
        random = np.random.default_rng(1)
        kinds = [INPUTS[name].split() for name in self.names]
        shaped = [(kind, [sizes[axis] if axis in sizes else int(axis) for axis in axes]) for kind, *axes in kinds]
        arrays = [torch.from_numpy(CONTENTS[kind](random, shape)) for kind, shape in shaped]
        return tuple(array.clone(memory_format=torch.contiguous_format) for array in arrays)

    def archive(self, folder: Path, decomposed: bool, fixed: Sizes | None) -> Path | None:
        """None if PyTorch can't export it. An empty file remembers that."""
        path = folder / (hashlib.sha1(repr((self.line, decomposed, fixed)).encode()).hexdigest() + ".pt2")
        if not path.exists():
            path.write_bytes(b"")
            apart(lambda: self.export(path, decomposed, fixed))
        return path if path.stat().st_size else None

    def export(self, path: Path, decomposed: bool, fixed: Sizes | None) -> None:
        axes = [INPUTS[name].split()[1:] for name in self.names]
        hints = tuple([torch.export.Dim.AUTO if axis.isalpha() else None for axis in each] for each in axes)
        with torch.fx.experimental._config.patch(backed_size_oblivious=fixed is None):
            dynamic = (hints,) if hints and fixed is None else None
            exported = torch.export.export(self, self.inputs(fixed or SIZES[0]), dynamic_shapes=dynamic)
            exported = exported.run_decompositions() if decomposed else exported
        for node in exported.graph.nodes:
            if decomposed and node.target is torch.ops.transformers.grouped_mm_fallback.default:
                node.target = torch.ops.aten._grouped_mm.default
            if node.target is torch.ops.compare.kept.default:
                name, tensor, numbers = node.args
                node.target, node.args = eval(name, SCOPE), (*[tensor][: tensor is not None], *numbers)
                if "constrain" in name:  # it has no result, so its argument stands for one
                    with exported.graph.inserting_before(node):
                        exported.graph.node_copy(node).meta["val"] = None
                    node.target = torch.sym_int
        torch.export.save(exported, buffer := io.BytesIO())
        path.write_bytes(buffer.getvalue())


def targets(archive: Path) -> Iterator[str]:
    """The names under which its calls are looked up."""

    def within(graph: Any) -> Iterator[str]:
        complexes = {name for name, value in graph["tensor_values"].items() if value["dtype"] in (9, 10, 11)}
        for node in graph["nodes"]:
            names = re.findall(r'\{"name": "(\w+)"\}', json.dumps(node))
            yield "complex." * bool(complexes.intersection(names)) + node["target"].removeprefix("torch.ops.")
            for argument in node["inputs"]:
                if "as_graph" in argument["arg"]:
                    yield from within(argument["arg"]["as_graph"]["graph"])

    with zipfile.ZipFile(archive) as contents:
        name = next(name for name in contents.namelist() if name.endswith("models/model.json"))
        yield from within(json.loads(contents.read(name))["graph_module"]["graph"])


def entry_of(target: str, table: set[str]) -> str | None:
    name = target.rpartition(".")[0] if target.removeprefix("complex.").count(".") > 1 else target
    plain = [name, name.replace(".__i", ".__"), name.removesuffix("_"), name.removesuffix("_copy")]
    return next((key for each in plain for key in (each + target[len(name) :], each) if key in table), None)


def admits(model: Any, inputs: tuple[Array, ...]) -> bool:
    sizes: Sizes = {}
    for declared, given in zip(model.graph.input, inputs, strict=True):
        for dim, size in zip(declared.type.tensor_type.shape.dim, given.shape, strict=True):
            if size != (sizes.setdefault(dim.dim_param, size) if dim.dim_param else dim.dim_value):
                return False
    functions = {"select": lambda holds, yes, no: yes if holds else no, "broadcast": lambda a, b: b if a == 1 else a}
    try:
        return all(
            eval(each.value, functions | sizes) for each in model.metadata_props if each.key == "dimguard.ranges"
        )
    except ZeroDivisionError:
        return False


def differences(model: Any, inputs: tuple[Array, ...], expected: list[Array]) -> Iterator[str]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    results = session.run(
        None, {each.name: given.numpy() for each, given in zip(model.graph.input, inputs, strict=True)}
    )
    for position, (got, result) in enumerate(zip(results, expected, strict=True)):
        is_complex = torch.is_tensor(result) and result.is_complex()
        want = np.asarray(torch.view_as_real(result.resolve_conj()) if is_complex else result)
        tolerance = 1e-2 if want.dtype == np.float16 else 2e-4 if want.dtype.kind == "f" else 0
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            yield f"result {position} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        elif not (close := np.isclose(got, want, tolerance, tolerance, equal_nan=True)).all():
            yield f"result {position} has {got[~close][:3]}, not {want[~close][:3]}"


def check(line: str, options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The faults, and the targets that were compared."""
    program = Program(line)
    faults: list[str] = []
    compared: list[str] = []
    models: dict[Path, Any] = {}

    def converted(archive: Path) -> Any:
        if archive not in models:
            with tempfile.NamedTemporaryFile(suffix=".onnx") as out:
                command = [options.build / "dimguard", "optimize", archive, "-o", out.name, *options.flags.split()]
                if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
                    raise RuntimeError(done.stderr.splitlines()[-1:] or done.returncode)
                models[archive] = onnx.load(out.name)
            onnx.checker.check_model(models[archive])
        return models[archive]

    for decomposed in (False, True):
        for sizes in SIZES if program.names else SIZES[:1]:
            if eval(program.exempt, dict(sizes)):
                continue
            place = f"{'decomposed, ' * decomposed}at {list(sizes.values())}"
            try:
                expected = program(*program.inputs(sizes))
            except Exception as error:
                faults += [f"PyTorch can't run it: {error}"] * (sizes is SIZES[0])
                continue
            inputs = program.inputs(sizes)
            archive = program.archive(options.archives, decomposed, None)
            try:
                if not archive or not admits(converted(archive), inputs):
                    archive = program.archive(options.archives, decomposed, sizes)
                if archive:
                    faults += [
                        f"{place}: {fault}"
                        for fault in apart(partial(differences, converted(archive), inputs, expected))
                    ]
                    compared += targets(archive)
            except Exception as error:
                faults.append(f"{place}: {str(error)[:400]} ({archive and archive.name})")
                if sizes is SIZES[0]:
                    break
    return faults if compared or faults else ["PyTorch can't export it"], sorted(set(compared))


def core_aten() -> Iterator[str]:
    for name in torch._C._dispatch_get_all_op_names():
        packet, _, overload = name.removeprefix("aten::").partition(".")
        if name.startswith("aten::"):
            found = getattr(getattr(torch.ops.aten, packet), overload or "default")
            if torch.Tag.core in found.tags:
                yield str(found)


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "--archives", type=Path, default=scratch, help="keep the exported programs here, and reuse them"
    )
    parser.add_argument("--flags", default="", help="more flags for dimguard optimize")
    parser.add_argument("texts", nargs="*")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    logging.disable()
    torch.set_num_threads(1)
    Program("x + 1").export(
        scratch / "first.pt2", True, None
    )  # what the first export imports is then there for every child

    lines = Path(__file__).with_name("pytorch_cases.txt").read_text().splitlines()
    lines = [line for line in lines if line and line[0] != "#" and any(map(line.__contains__, options.texts or [""]))]
    failed, compared = 0, set()
    for line in lines:
        faults, reached = check(line, options)
        compared.update(reached)
        if faults:
            failed += 1
            print(line, *faults[:6], sep="\n    ", flush=True)

    gaps = {}
    if not options.texts:
        table = set(subprocess.check_output([options.build / "test/torch/list_table"], text=True).split())
        gaps["entries that no case reaches"] = sorted(table - {entry_of(target, table) for target in compared})
        gaps["Core ATen without an entry"] = [
            name for name in core_aten() if not entry_of(name, table) and not entry_of("complex." + name, table)
        ]
    for title, names in gaps.items():
        failed += bool(names)
        print(f"{title}: {' '.join(names) or 'none'}")
    print(f"{len(lines) + len(gaps) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
