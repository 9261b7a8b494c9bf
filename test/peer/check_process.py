"""Checks what only a whole process shows: ONNX Runtime loaded at run time, archives, pipes and scarce memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

PROGRAM = Path(sys.argv[1]).resolve() / "dimguard"
LIBRARY = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.*"))
HEADER = '<ir_version: 10, opset_import: ["": 20]>\n'

Check = tuple[str, bool]


def run(*words: str, **environment: str) -> subprocess.CompletedProcess[bytes]:
    chosen = {**os.environ, "DIMGUARD_ONNXRUNTIME": str(LIBRARY), **environment}
    return subprocess.run([PROGRAM, *words], env=chosen, capture_output=True, check=False)


def archives() -> Iterator[Check]:
    Path("sub.onnxtxt").write_text(HEADER + "g (float[n] a, float[n] b) => (float[n] y) { y = Sub(a, b) }")
    five, two = np.array([5], np.float32), np.array([2], np.float32)
    np.savez("named.npz", b=two, a=five)
    np.savez_compressed("placed.npz", five, two)
    np.savez("mixed.npz", five, b=two)
    for name in ("named.npz", "placed.npz", "mixed.npz"):
        yield name, b"{3}" in run("run", "sub.onnxtxt", "--inputs", name).stdout
    yield "verify takes an archive", run("verify", "sub.onnxtxt", "sub.onnxtxt", "--inputs", name).returncode == 0
    np.savez("pickled.npz", a=np.array([{}]), b=two)
    Path("cut.npz").write_bytes(Path("named.npz").read_bytes()[:-30])
    Path("flipped.npz").write_bytes(Path("named.npz").read_bytes().replace(five.tobytes(), two.tobytes()))
    for name in ("pickled.npz", "cut.npz", "flipped.npz"):
        done = run("run", "sub.onnxtxt", "--inputs", name)
        yield f"{name} is refused by name", done.returncode == 1 and name.encode() in done.stderr


def standard_output() -> Iterator[Check]:
    for command in ("infer", "optimize"):
        run(command, "sub.onnxtxt", "-o", "file.onnx")
        piped = run(command, "sub.onnxtxt", "-o", "/dev/stdout")
        yield f"{command} pipes the model alone", piped.stdout == Path("file.onnx").read_bytes() and bool(piped.stderr)


def scarce_memory() -> Iterator[Check]:
    weight = numpy_helper.from_array(np.ones((1024, 2048), np.float32), "w")
    model = onnx.parser.parse_model(HEADER + "g (float x) => (float[1024, 2048] y) { e = Exp(w) y = Add(x, e) }")
    model.graph.initializer.append(weight)
    onnx.save(model, "large.onnx")
    run("optimize", "large.onnx", "-o", "ample.onnx")
    outcomes = set()
    for megabytes in (4, 8, 12, 16, 24, 32, 256):
        limited = ["prlimit", f"--data={megabytes << 20}", str(PROGRAM), "optimize", "large.onnx", "-o", "scarce.onnx"]
        done = subprocess.run(limited, capture_output=True, check=False)
        if done.returncode == 0:
            outcomes.add("same" if Path("scarce.onnx").read_bytes() == Path("ample.onnx").read_bytes() else "other")
        else:
            outcomes.add("refused" if b"out of memory" in done.stderr else "crashed")
    yield f"a fold without memory fails, and changes no result: {outcomes}", outcomes == {"same", "refused"}


def runtime() -> Iterator[Check]:
    text = 'g (string[n] x) => (bool[n] y) { t = Identity(x)  y = RegexFullMatch<pattern = "[0-4]">(t) }'
    Path("regex.onnxtxt").write_text(HEADER + text)
    Path("other.onnxtxt").write_text(HEADER + text.replace("0-4", "5-9"))
    words = ("optimize", "regex.onnxtxt", "-o", "out.onnx", "--verify")
    done = run(*words)
    yield "it stands in for a missing kernel", done.returncode == 0 and b"ran on ONNX Runtime" in done.stderr
    yield "it finds a difference", b"[result-mismatch]" in run("verify", "regex.onnxtxt", "other.onnxtxt").stderr
    found = run(*words, "--backend", "onnxruntime", DIMGUARD_ONNXRUNTIME="", PATH=f"{sys.prefix}/bin")
    yield "it is found beside a Python", found.returncode == 0
    missing = run(*words, "--backend", "onnxruntime", DIMGUARD_ONNXRUNTIME="./nowhere.so")
    yield "a missing library is named", missing.returncode == 2 and b"nowhere.so" in missing.stderr
    Path("norm.onnxtxt").write_text(HEADER + "g (float[n, m] x) => (float[n, m] y) { y = LpNormalization(x) }")
    pair = ("verify", "norm.onnxtxt", "norm.onnxtxt", "--backend", "onnxruntime")
    survived = run(*pair, "--sizes", "n=2,m=0", "--sizes", "n=2,m=2")
    yield "its crash costs one run", survived.returncode == 0 and b"ONNX Runtime crashes" in survived.stderr
    for code in (TensorProto.INT2, TensorProto.UINT2):
        stored = numpy_helper.from_array(np.array([0, 1, 1, 0, 1], np.int8), "x")
        cast, y = helper.make_node("Cast", ["x"], ["y"], to=code), helper.make_tensor_value_info("y", code, [5])
        graph = helper.make_graph([cast], "g", [], [y], [stored])
        onnx.save(helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", 25)]), "two.onnx")
        run("run", "two.onnx", "--backend", "onnxruntime", "-o", f"out{code}")
        result = onnx.load_tensor(f"out{code}/output_0.pb")
        yield f"type {code} keeps its two bits", (result.data_type, result.raw_data) == (code, b"\x14\x01")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        checks = [*archives(), *standard_output(), *scarce_memory(), *runtime()]
    failed = [name for name, holds in checks if not holds]
    print(
        *(f"failed: {name}" for name in failed), f"{len(checks) - len(failed)} passed, {len(failed)} failed", sep="\n"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
