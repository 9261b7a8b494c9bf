"""Print one unit that holds many programs, each in a namespace of its own.

    python3 test/structure/joined_unit.py FILE.cpp|FOLDER...

A folder stands for its *_test.cpp files. clang-tidy spends most of its time in the headers that every program includes,
so it is given a few such units.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include [<"](.*?)[>"]', re.MULTILINE)


def shared_headers(source: Path) -> Iterator[str]:
    """They come first, and their include guards then keep them out of the namespaces. A test's own helpers go inside."""
    for name in INCLUDE.findall(source.read_text()):
        found = [path.resolve() for path in (source.parent / name, TESTS / name) if path.is_file()]
        if found and found[0].parent == source.parent and is_in_suite(source):
            yield from shared_headers(found[0])
        else:
            yield f'"{found[0]}"' if found else f"<{name}>"


def is_in_suite(source: Path) -> bool:
    return any(source.parent.glob("*_test.cpp"))


def main() -> None:
    paths = [Path(name).resolve() for name in sys.argv[1:]]
    programs = [sorted(path.glob("*_test.cpp")) if path.is_dir() else [path] for path in paths]
    for header in dict.fromkeys(header for files in programs for file in files for header in shared_headers(file)):
        print(f"#include {header}")
    for number, files in enumerate(programs):
        print(f"namespace program_{number} {{")
        print(*(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)' for file in files), "}", sep="\n")


if __name__ == "__main__":
    main()
