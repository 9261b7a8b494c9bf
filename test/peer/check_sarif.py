"""Checks the SARIF logs of `verify`, `debug` and `optimize`, and replays a saved fault in ONNX Runtime.

Usage: check_sarif.py BUILD_DIR

The logs are validated against schemas/sarif-schema-2.1.0.json of ../shared (or $DIMGUARD_SHARED), where that is there.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import numpy as np
import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = Path(os.environ.get("DIMGUARD_SHARED", ROOT.parent / "shared")) / "schemas" / "sarif-schema-2.1.0.json"

HEADER = '<ir_version: 10, opset_import: ["": 18, "org.example": 1]>\n'
MODELS = {
    "a b.onnxtxt": "g (float[n, n] x) => (float[n, n] y) { r = Relu(x)  t = Softmax<axis = 1>(r)  y = Neg(t) }",
    "b.onnxtxt": "g (float[n, n] x) => (float[n, n] y) { r = Relu(x)  t = Softmax<axis = 0>(r)  y = Neg(t) }",
    "odd.onnxtxt": "g (float[n] x) => (int64[2] y, float[?] z) { y = Shape(x)  z = org.example.Unknown(x) }",
}
FREEZE = ["--policy", "backed", "--example", "n=4", "--passes", "freeze-shapes"]
# The words, the exit status, and the rules of the results.
RUNS: list[tuple[list[str], int, set[str]]] = [
    (["verify", "a b.onnxtxt", "a b.onnxtxt"], 0, set()),
    (["verify", "b.onnxtxt", "a b.onnxtxt", "--save", "faults"], 1, {"result-mismatch"}),
    (["verify", "b.onnxtxt", "odd.onnxtxt"], 1, {"interface-mismatch"}),
    (["debug", "odd.onnxtxt"], 0, {"shape-conflict", "not-checked"}),
    (["optimize", "b.onnxtxt", "-o", "out.onnx", *FREEZE], 0, {"guard", "specialization"}),
]


def check_log(log: dict[str, Any], rules: set[str]) -> Iterator[str]:
    if SCHEMA.exists():
        schema = json.loads(SCHEMA.read_text())
        validator = jsonschema.validators.validator_for(schema)(schema, format_checker=jsonschema.FormatChecker())
        yield from (error.message for error in validator.iter_errors(log))
    (run,) = log["runs"]
    found = {result["ruleId"] for result in run["results"]}
    if found != rules:
        yield f"has the rules {sorted(found)}, not {sorted(rules)}"
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        if rule["id"] != result["ruleId"] or not {"shortDescription", "fullDescription", "help"} <= rule.keys():
            yield f"{result['ruleId']} is not described"
        if "partialFingerprints" not in result or "region" not in result["locations"][0]["physicalLocation"]:
            yield f"{result['ruleId']} lacks what GitHub's code scanning requires"
        if " " in result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]:
            yield "a URI has a space in it"
        if result["ruleId"] == "result-mismatch" and result["properties"] != {"sizes": {"n": 2}, "seed": 0}:
            yield f"has the properties {result['properties']}"


def check_saved_fault(folder: Path) -> Iterator[str]:
    data = folder / "test_data_set_0"
    inputs = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in map(onnx.load_tensor, data.glob("input_*"))}
    expected = onnx.numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb"))
    for name, should_agree in (("model.onnx", True), ("rewritten.onnx", False)):
        model = onnx.load(folder / name)
        onnx.checker.check_model(model, full_check=True)
        if [node.op_type for node in model.graph.node] != ["Softmax"]:
            yield f"{name} is not the one node at fault"
        (actual,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
        if np.allclose(actual, expected) != should_agree:
            yield f"{name} does not show the fault"


def main() -> int:
    program = Path(sys.argv[1]).resolve() / "dimguard"
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in MODELS.items():
            (folder / file).write_text(HEADER + text)
        for number, (words, status, rules) in enumerate(RUNS):
            log = folder / f"{number}.sarif"
            done = subprocess.run([program, *words, "--sarif", log], cwd=folder, capture_output=True, check=False)
            if done.returncode != status:
                faults.append(f"{words}: status {done.returncode}: {done.stderr.decode()}")
                continue
            faults += [f"{words}: {fault}" for fault in check_log(json.loads(log.read_text()), rules)]
        faults += check_saved_fault(folder / "faults" / "1-result-mismatch")
    against = "validated against the schema" if SCHEMA.exists() else "the schema is not there"
    print(*faults, f"{len(RUNS)} logs, {against}, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
