"""Compile each public header alone, and every body after every header.

The headers at the top of include/dimguard are compiled with their bodies. For the others that would take many
minutes, so it needs --bodies; includes.py checks the order in which their bodies are met. Users include headers in any
order, so a name in one must not capture a name in another's body: the last check lets each body see all of them.
"""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def pkg_config(*words: str) -> str | None:
    done = subprocess.run(["pkg-config", *words], capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    public = [
        path for path in sorted(INCLUDE.glob("dimguard/**/*.hpp")) if "impl" not in path.relative_to(INCLUDE).parts
    ]
    parser.add_argument("headers", nargs="*", type=Path, default=public)
    parser.add_argument("--compiler", default="c++")
    parser.add_argument("--bodies", action="store_true", help="compile every public header with its bodies")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    flags = ["-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", *shlex.split(pkg_config("--cflags", "eigen3") or "")]
    if (onnxruntime := pkg_config("--cflags", "libonnxruntime")) is not None:
        flags += ["-DDIMGUARD_WITH_ONNXRUNTIME", *shlex.split(onnxruntime)]

    def compiles(title: str, files: list[Path], with_bodies: bool) -> bool:
        command = [args.compiler, *flags, *([] if with_bodies else ["-DDIMGUARD_PRECOMPILED"]), "-x", "c++", "-"]
        source = "".join(f"#include <{file.resolve().relative_to(INCLUDE).as_posix()}>\n" for file in files)
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        if done.returncode:
            print(f"{title}:", *done.stderr.splitlines()[:20], sep="\n")
        return done.returncode == 0

    def compiles_alone(header: Path) -> bool:
        parts = header.resolve().relative_to(INCLUDE).parts
        return compiles(str(header), [header], len(parts) == 2 or (args.bodies and "impl" not in parts))

    # One that only includes another is tried with the rest.
    alone = [header for header in args.headers if not header.read_text().startswith("// Another name for")]
    bodies = sorted(INCLUDE.glob("dimguard/**/*.ipp"))
    with ThreadPoolExecutor(args.jobs) as pool:
        together = [
            pool.submit(compiles, "all together", [*args.headers, *order], False) for order in (bodies, bodies[::-1])
        ]
        results = [*pool.map(compiles_alone, alone), *(future.result() for future in together)]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
