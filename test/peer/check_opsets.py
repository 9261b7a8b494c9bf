"""Converts models to other opsets, and compares their results in ONNX Runtime.

    check_opsets.py BUILD_DIR [--opsets 13,17,23] [--optimize] [CASE_FOLDER... | --random N]

By default it takes the samples of opset_samples.txt to each opset. --random takes random graphs of N seeds, and N
single operators with random attributes, in all their versions. A case folder has a model.onnx and
test_data_set_N folders. A conversion is at fault if its results differ, if ONNX's checker or ONNX Runtime rejects it,
or if it is refused on the way up. Where ONNX Runtime runs only the result, the case's stored outputs are the reference.
An opset for which ONNX Runtime lacks a kernel is counted apart.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from check_random_attributes import SIZES, all_cases, draw, model_of
from check_random_rewrites import follows_spec
from onnx import helper, numpy_helper
from random_graphs import is_ill_conditioned, isolated, random_graph, runs_of

Feed = dict[str, Any]
RANDOM = re.compile("Random|Bernoulli|Multinomial")
LAST_IN_RUNTIME = 26


@dataclass
class Case:
    name: str
    path: Path
    feeds: list[Feed]
    stored: list[list[Any]]  # the outputs for each feed; none for a sample
    lowest: int | None = None  # for a sample: it must convert down to this opset, and be refused below
    is_generated: bool = False  # it may be invalid, and counts only if it runs and loads


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def random_feed(graph: onnx.GraphProto, size: int) -> Feed:
    """Every named dimension has the given size. An input with a default keeps it."""
    rng = np.random.default_rng(size)
    feed = {}
    for value in graph.input:
        if all(value.name != stored.name for stored in graph.initializer):
            tensor = value.type.tensor_type
            dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            sizes = [size if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
            whole = rng.integers(0, 2, sizes) if dtype.kind == "b" else rng.integers(-4, 5, sizes)
            feed[value.name] = np.asarray(rng.standard_normal(sizes) if dtype.kind == "f" else whole).astype(dtype)
    return feed


def samples(scratch: Path) -> Iterator[Case]:
    text = re.sub(r"\n +", " ", Path(__file__).with_name("opset_samples.txt").read_text())
    for number, (opset, lowest, body) in enumerate(re.findall(r"^(\d+) (?:to (\d+) )?(.*)$", text, re.MULTILINE)):
        local = f'<domain: "local", opset_import: ["": {opset}, "local": 1]>'
        header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> g '
        model = onnx.parser.parse_model(header + body.replace("function", local))
        onnx.save(model, path := scratch / f"{number}.onnx")
        yield Case(
            f"{opset} {body}", path, [random_feed(model.graph, size) for size in (0, 1, 4, 5)], [], int(lowest or 0)
        )


def random_cases(count: int, scratch: Path) -> list[partial[Case]]:
    """Each is made when it is called, since that may crash ONNX Runtime."""

    def saved(model: onnx.ModelProto, feeds: list[Feed]) -> Case:
        onnx.save(model := onnx.shape_inference.infer_shapes(model), path := scratch / "random.onnx")
        return Case(" ".join(onnx.printer.to_text(model).split()), path, feeds, [], is_generated=True)

    def graph(seed: int) -> Case:
        model = random_graph(seed)
        runs = [held for _, held in runs_of(model, seed) if follows_spec(model, held)]
        return saved(model, [{each.name: held[each.name] for each in model.graph.input} for held in runs])

    def operator(case: Any) -> Case:
        rng, specs = np.random.default_rng(0), [(at, each) for at, each in enumerate(case[2]) if isinstance(each, str)]
        return saved(model_of(case, ""), [{f"x{at}": draw(each, sizes, rng) for at, each in specs} for sizes in SIZES])

    def is_settled(op: str, given: dict[str, Any]) -> bool:
        """ONNX Runtime reads past such a ConvTranspose's input, and ONNX's checker has another default for STFT."""
        if op == "ConvTranspose":
            return not (given["output_shape"] or given["output_padding"])
        return op != "STFT" or given["onesided"] is not None

    operators = [
        each for each in all_cases(argparse.Namespace(only=None, each=8, seed=0)) if is_settled(each[0], each[3])
    ]
    chosen = random.Random(0).sample(operators, min(count, len(operators)))
    # On such data a decomposed LayerNormalization is more exact than ONNX Runtime's own.
    seeds = [seed for seed in range(count) if not is_ill_conditioned(seed)]
    return [partial(graph, seed) for seed in seeds] + [partial(operator, case) for case in chosen]


def stored_value(path: Path, declared: onnx.TypeProto) -> Any:
    if declared.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if declared.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def stored_case(folder: Path) -> Case:
    graph = onnx.load(folder / "model.onnx", load_external_data=False).graph
    inputs = [value for value in graph.input if all(value.name != weight.name for weight in graph.initializer)]
    feeds, stored = [], []
    for data in sorted(folder.glob("test_data_set_*")):
        feed = {}
        for index in range(len(list(data.glob("input_*.pb")))):
            value, path = inputs[index], data / f"input_{index}.pb"
            name = onnx.load_tensor(path).name if value.type.HasField("tensor_type") else ""
            feed[name if any(name == each.name for each in inputs) else value.name] = stored_value(path, value.type)
        feeds.append(feed)
        stored.append(
            [
                stored_value(path, value.type)
                for index, value in enumerate(graph.output)
                if (path := data / f"output_{index}.pb").exists()
            ]
        )
    return Case(folder.name, folder / "model.onnx", feeds, stored)


def agree(wanted: Any, got: Any, tolerance: float | None) -> bool:
    """Without a tolerance, only types and shapes count."""
    if isinstance(wanted, list):
        return len(wanted) == len(got) and all(agree(a, b, tolerance) for a, b in zip(wanted, got, strict=True))
    if not isinstance(wanted, np.ndarray):
        return bool(wanted == got)
    if wanted.shape != got.shape or wanted.dtype != got.dtype:
        return False
    if tolerance is None or wanted.dtype.kind != "f":
        return tolerance is None or np.array_equal(wanted, got)
    tolerance = 4e-3 if wanted.dtype == np.float16 else tolerance
    scale = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    return np.allclose(got, wanted, rtol=tolerance, atol=tolerance * scale / 10, equal_nan=True)


def checker_error(path: Path) -> str:
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return ""


def reference_runs(case: Case) -> list[tuple[Feed, Any]]:
    """The runs of the original that succeed."""
    runs = []
    try:
        original = session(case.path)
    except Exception:
        return []
    for feed in case.feeds:
        try:
            runs.append((feed, original.run(None, feed)))
        except Exception:
            continue
    return runs


def judge(case: Case, command: list[str], opsets: list[int], out: Path) -> Iterator[tuple[int, str, str]]:
    """For each opset, a verdict and its reason. A verdict in capitals is a fault."""
    model = onnx.load(case.path, load_external_data=False)
    own = next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)
    is_random = (
        bool(RANDOM.search(" ".join(node.op_type for node in model.graph.node))) or "training_dropout" in case.name
    )
    runs = reference_runs(case)
    if case.is_generated and (
        not runs or subprocess.run([command[0], "infer", case.path], capture_output=True).returncode
    ):
        return
    for opset in opsets:
        done = subprocess.run([*command, case.path, "-o", out, "--opset", str(opset)], capture_output=True, text=True)
        if case.lowest is not None and not runs:
            yield opset, "NOT COMPARED", "ONNX Runtime does not run the sample"
        elif done.returncode != 0:
            may_refuse = opset < (own if case.lowest is None else case.lowest) and "can't be converted" in done.stderr
            yield opset, "refused" if may_refuse else "REFUSED", done.stderr.strip().rpartition("\n")[2]
        elif opset < (case.lowest or 0):
            yield opset, "NOT REFUSED", ""
        elif {each.domain: each.version for each in onnx.load(out, load_external_data=False).opset_import}[""] != opset:
            yield opset, "NOT CONVERTED", ""
        elif (error := checker_error(out)) and not checker_error(case.path):
            yield opset, "INVALID", error
        elif opset > LAST_IN_RUNTIME:
            yield opset, "valid, not run", ""
        elif not runs:
            verdict = compare(list(zip(case.feeds, case.stored, strict=True)), out, None if is_random else 1e-3)[0]
            yield opset, {"same": "as stored", "WRONG": "NOT AS STORED"}.get(verdict, "valid, not run"), ""
        else:
            yield opset, *compare(runs, out, None if is_random else 1e-4)


def compare(runs: list[tuple[Feed, Any]], converted: Path, tolerance: float | None) -> tuple[str, str]:
    try:
        loaded = session(converted)
        return "same" if all(agree(wanted, loaded.run(None, feed), tolerance) for feed, wanted in runs) else "WRONG", ""
    except Exception as error:
        return "no kernel" if "Could not find an implementation" in str(error) else "DOES NOT RUN", str(error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--opsets", default="11,13,17,23")
    parser.add_argument("--optimize", action="store_true", help="run the default pipeline after converting")
    parser.add_argument("--random", type=int, default=0, metavar="N")
    arguments = parser.parse_intermixed_args()
    opsets = [int(each) for each in arguments.opsets.split(",")]
    command = [str(arguments.build / "dimguard"), "optimize", *([] if arguments.optimize else ["--skip", "optimize"])]
    counts: dict[int, Counter[str]] = {opset: Counter() for opset in opsets}
    with tempfile.TemporaryDirectory() as scratch:

        def verdicts(case: Case) -> tuple[str, list[tuple[int, str, str]]]:
            return case.name, list(judge(case, command, opsets, Path(scratch) / "out.onnx"))

        if makers := random_cases(arguments.random, Path(scratch)) if arguments.random else []:
            results: Iterable[Any] = isolated(lambda index: verdicts(makers[index]()), range(len(makers))).values()
        else:
            results = map(
                verdicts, map(stored_case, arguments.folders) if arguments.folders else samples(Path(scratch))
            )
        for name, found in results:
            for opset, verdict, reason in found:
                counts[opset][verdict] += 1
                if verdict.isupper() or (reason and arguments.folders):
                    print(f"{verdict} at {opset}: {name[:1000]}: {reason[:400]}", flush=True)
    for opset, count in counts.items():
        print(f"opset {opset}:", ", ".join(f"{number} {verdict}" for verdict, number in count.most_common()))
    return int(any(verdict.isupper() for count in counts.values() for verdict in count))


if __name__ == "__main__":
    sys.exit(main())
