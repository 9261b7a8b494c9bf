"""Check the catalogue's promises, and that its README has its table.

python3 test/matrix/check_catalogue.py CATALOGUE            a few exporters, in which each choice occurs
python3 test/matrix/check_catalogue.py CATALOGUE --all      all exporters
python3 test/matrix/check_catalogue.py CATALOGUE --update   all exporters; then write the table into the page
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent / "catalogue/README.md"
TABLE = re.compile(r"^\| case \|.*\n(?:\|.*\n)*", re.MULTILINE)
ALL_OK = re.compile(r"^\| \S+ \|(?: ok \|)+\n", re.MULTILINE)
FEW = [
    "oblivious-strict-intact-plain-*",
    "oblivious-lenient-primitive-optimized-[ro]*",
    "backed-lenient-decomposed-plain-evaluator",
    "backed-strict-intact-optimized-[ro]*",
]
REJECTED = "rejected at compile time"
# Where ONNX Runtime fails on a valid model: the case, what the inputs' sizes match, and a part of the error.
RUNTIME_FAULTS = [
    ("bfloat16.arithmetic", "", "Could not find an implementation for Mul"),
    ("leak.cache-attention", r"\[1, 2, 0, 4\]$", "Q sequence length must be greater than 0"),
]

Cell = dict[str, Any]


def run(catalogue: str, patterns: list[str]) -> tuple[list[Cell], str]:
    """The cells, and the table of outcomes without the rows that are all ok."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "matrix.md"
        command = [catalogue, "--json", "-o", str(page), "--exporter", ",".join(patterns)]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode not in (0, 1) or not page.exists():
            sys.exit(f"{catalogue} ended with status {done.returncode}")
        return json.loads(done.stdout)["cells"], ALL_OK.sub("", TABLE.findall(page.read_text())[0])


def is_runtime_fault(cell: Cell, attempt: dict[str, str]) -> bool:
    return cell["exporter"].endswith("onnxruntime") and any(
        cell["case"] == case and re.search(sizes, attempt["inputs"]) and error in attempt.get("error", "")
        for case, sizes, error in RUNTIME_FAULTS
    )


def guards_hold(cell: Cell, attempt: dict[str, str]) -> bool:
    """For the guarded cases, which have one input of `n` elements."""
    (n,) = json.loads(attempt["inputs"])
    relations = {"==": n.__eq__, "!=": n.__ne__, ">=": n.__ge__, "<=": n.__le__}
    return all(relations[relation](int(number)) for _, relation, number in map(str.split, cell["guards"]))


def cell_faults(cell: Cell) -> Iterator[str]:
    form = cell["case"].rpartition(".")[2]
    backed = cell["exporter"].startswith("backed")
    reads_example = form in ("guard", "integer")
    admitted = (backed and cell["hint"] != "DYNAMIC") if reads_example else form != "branch" or cell["hint"] == "STATIC"
    if admitted == (cell["step"] == REJECTED):
        yield "is rejected" if admitted else "is not rejected"
    if not admitted:
        if not cell["error"].startswith("dimguard: this code needs"):
            yield "lacks the sentence"
        return
    if len(cell["runs"]) < 6:
        yield f"{cell['step']}: {cell['error']}"
        return
    guarded = reads_example and cell["hint"] == "AUTO"
    if guarded and not cell["guards"]:
        yield "has no guard"
    if not guarded and cell["step"] == "lost a dynamic dimension":
        yield cell["error"]
    example = cell["runs"][cell["example"]]["inputs"]
    for attempt in cell["runs"]:
        expected = "ok"
        if cell["hint"] == "STATIC" and attempt["inputs"] != example:
            expected = "rightly refused"
        elif guarded and not guards_hold(cell, attempt):
            expected = "run"
        if attempt["outcome"] != expected and not is_runtime_fault(cell, attempt):
            yield f"on {attempt['inputs']}: {attempt['outcome']} instead of {expected}: {attempt.get('error', '')}"


def right_programs(cells: list[Cell]) -> set[str]:
    """Those that have a form that is right at every size under Oblivious, with AUTO and with DYNAMIC."""
    open_cells = [cell for cell in cells if cell["exporter"].startswith("oblivious") and cell["hint"] != "STATIC"]
    forms = {cell["case"] for cell in open_cells} - {cell["case"] for cell in open_cells if not cell["success"]}
    return {form.split(".")[1] for form in forms if form.startswith("leak.")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--update", action="store_true")
    arguments = parser.parse_args()

    listed = subprocess.run([arguments.catalogue, "--list"], stdout=subprocess.PIPE, text=True, check=True).stdout
    names = re.findall(r"^exporter (.*)", listed, re.MULTILINE)
    if not (arguments.all or arguments.update):
        names = [name for name in names if any(fnmatch(name, pattern) for pattern in FEW)]
    # The table leaves ONNX Runtime out, so that it is the same in every build.
    theirs = [name for name in names if name.endswith("onnxruntime")]
    ours, table = run(arguments.catalogue, [name for name in names if name not in theirs])
    cells = ours + (run(arguments.catalogue, theirs)[0] if theirs else [])

    faults = [
        f"{cell['case']}, example {cell['example']}, {cell['exporter']}, {cell['hint']}: {fault}"
        for cell in cells
        for fault in cell_faults(cell)
    ]
    right = right_programs(ours)
    if len(right) != 23:
        faults.append(f"{len(right)} programs, and not 23, have a form that is right everywhere")
    if arguments.update:
        PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text(), count=1))
    if TABLE.findall(PAGE.read_text())[:1] != [table]:
        faults.append("the table in test/matrix/catalogue/README.md is stale; run this with --update")
    runs = sum(len(cell["runs"]) for cell in cells)
    print(*faults, f"{len(names)} exporters, {len(cells)} cells, {runs} runs, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
