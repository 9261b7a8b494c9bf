"""Check that wrong code does not compile, and that the compiler's first error is our sentence.

    python3 test/compile_fail/run.py [--compiler CXX]... [--show] [FILE.cpp]...

Each .cpp file in this folder compiles as it is: that is the twin of its cases. A case is an `#ifdef` of a macro that
starts with FAIL, followed by what to expect:

    #ifdef FAIL_BRANCH_ON_A_SIZE
      // error: a comparison of sizes is not a bool
      if (dim == 1) return;
    #else
      if (rw.proven(dim == 1)) return;
    #endif

    // error: TEXT       the first error holds "dimguard: " and TEXT (required; may be repeated)
    // shows: TEXT       the diagnostic holds TEXT somewhere, as it must hold the sizes at fault
    // quoted in: FILE   that document has the first error's whole sentence

The whole diagnostic must be at most 25 lines. A file may hold many cases, which is cheaper than a file for each. Its
<dimguard/...> includes are precompiled, once for all files that have the same ones.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
MOST_LINES = 25
FLAGS = ["-std=c++20", "-DDIMGUARD_PRECOMPILED", f"-I{ROOT / 'include'}", f"-I{ROOT / 'test'}"]
CASE = re.compile(r"^#\s*ifdef (FAIL\w*)\n((?:\s*// (?:error|shows|quoted in): .*\n)*)", re.MULTILINE)


@dataclass
class Case:
    source: Path
    macro: str | None  # None for the twin
    expectations: list[tuple[str, str]]


def cases_of(source: Path) -> list[Case]:
    found = CASE.findall(source.read_text())
    if not found:
        sys.exit(f"{source}: no case")
    cases = [Case(source, macro, re.findall(r"// ([a-z ]+): (.*)", lines)) for macro, lines in found]
    return [Case(source, None, []), *cases]


def lessons_with_cases() -> list[Path]:
    return [path for path in sorted(ROOT.glob("docs/lessons/*.cpp")) if CASE.search(path.read_text())]


def includes_of(source: Path) -> str:
    return "".join(re.findall(r'^#include [<"]dimguard/.*\n', source.read_text(), re.MULTILINE))


def invoke(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False, env={**os.environ, "LC_ALL": "C"})


def precompile(compiler: str, includes: str, header: Path) -> list[str]:
    """The flags that use the precompiled header."""
    header.write_text(includes)
    extra = ["-fpch-instantiate-templates"] if "clang" in compiler else []
    done = invoke([compiler, *FLAGS, *extra, "-x", "c++-header", str(header), "-o", f"{header}.gch"])
    if done.returncode:
        sys.exit(done.stderr)
    return ["-include", str(header)]


def squeezed(text: str) -> str:
    return " ".join(text.replace("\\'", "'").split())


def fault(case: Case, status: int, diagnostic: str) -> str | None:
    if case.macro is None:
        return "the twin does not compile" if status else None
    if status == 0:
        return "it compiles"
    lines = diagnostic.splitlines()
    first = squeezed(next((line for line in lines if "error: " in line), ""))
    if "dimguard: " not in first:
        return "the first error is not ours"
    if not any(kind == "error" for kind, _ in case.expectations):
        return "the case has no '// error:' line"
    for kind, text in case.expectations:
        if kind == "error" and squeezed(text) not in first:
            return f"the first error lacks: {text}"
        if kind == "shows" and text not in diagnostic:
            return f"the diagnostic lacks: {text}"
        if kind == "quoted in" and first[first.index("dimguard: ") :] not in squeezed((ROOT / text).read_text()):
            return f"{text} does not quote this sentence"
    return f"the diagnostic has {len(lines)} lines" if len(lines) > MOST_LINES else None


def installed_compilers() -> list[str]:
    found = [next(filter(shutil.which, names), None) for names in (["g++-12", "g++"], ["clang++-19", "clang++"])]
    return [name for name in found if name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[*sorted(HERE.glob("*.cpp")), *lessons_with_cases()])
    parser.add_argument("--compiler", action="append", help="default: GCC and Clang")
    parser.add_argument("--show", action="store_true", help="print every diagnostic")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    compilers = args.compiler or installed_compilers()
    if not compilers:
        sys.exit("found neither GCC nor Clang")

    groups: dict[str, list[Case]] = {}
    for source in args.files:
        groups.setdefault(includes_of(source), []).extend(cases_of(source))

    def check(compiler: str, flags: list[str], case: Case) -> bool:
        macro = [f"-D{case.macro}"] if case.macro else []
        done = invoke([compiler, *FLAGS, *flags, *macro, "-fsyntax-only", str(case.source)])
        why = fault(case, done.returncode, done.stderr)
        if why or (args.show and case.macro):
            print(f"{case.source.name} {case.macro or ''} with {compiler}: {why or 'as expected'}\n{done.stderr}")
        return why is None

    results: list[bool] = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for includes, cases in groups.items():
            with tempfile.TemporaryDirectory() as scratch:
                headers = [
                    pool.submit(precompile, compiler, includes, Path(scratch, f"{n}.hpp"))
                    for n, compiler in enumerate(compilers)
                ]
                runs = [
                    pool.submit(check, compiler, header.result(), case)
                    for compiler, header in zip(compilers, headers, strict=True)
                    for case in cases
                ]
                results += [run.result() for run in runs]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
