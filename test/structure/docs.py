"""Check README.md and docs/: C++ blocks are excerpts of files that the tests compile, and links lead somewhere."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def is_excerpt(block: str, source: list[str]) -> bool:
    """Whole lines, in a row, with any indentation that they share left off."""
    wanted = textwrap.dedent(block).splitlines()
    return any(
        textwrap.dedent("\n".join(source[start : start + len(wanted)])).splitlines() == wanted
        for start, line in enumerate(source)
        if wanted and line.strip() == wanted[0].strip()
    )


def faults(page: Path, sources: list[list[str]]) -> Iterator[str]:
    text = page.read_text()
    for block in re.finditer(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        if not any(is_excerpt(block[1], source) for source in sources):
            line = text.count("\n", 0, block.start()) + 1
            yield f"{page.relative_to(ROOT)}:{line}: this block is in no program of docs or test"
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose):
        if not (page.parent / target).exists():
            yield f"{page.relative_to(ROOT)}: the link to {target} leads nowhere"


def version_faults() -> Iterator[str]:
    version = re.findall(r" version: '(.*?)'", (ROOT / "meson.build").read_text())[0]
    macros = re.findall(
        r'#define DIMGUARD_VERSION\w* "?([\d.]+)', (ROOT / "include/dimguard/support/config.hpp").read_text()
    )
    if macros != [*version.split("."), version]:
        yield f"meson.build says {version}, and the version macros {macros}"


def main() -> int:
    files = [*ROOT.glob("docs/**/*.[ch]pp"), *ROOT.glob("test/**/*.[ch]pp")]
    sources = [path.read_text().splitlines() for path in files]
    found = [
        fault for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] for fault in faults(page, sources)
    ]
    readme = (ROOT / "README.md").read_text()
    found += [
        f"README.md has no link to docs/{page.name}"
        for page in ROOT.glob("docs/*.md")
        if f"(docs/{page.name}" not in readme
    ]
    found += version_faults()
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
