"""Check the built-in passes: they use only what users can, each is in the list, and each rule is tested and documented."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# In `passes::detail` the compiler finds no private name of another layer, unless one of these leads there.
OTHER_LAYERS = re.compile(
    r'dimguard::detail\b|^namespace dimguard \{|#include ["<]dimguard/(?!passes/)\S*impl/', re.MULTILINE
)

Files = dict[str, str]  # each file's text, by its name


def read(*patterns: str) -> Files:
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return {path.relative_to(ROOT).as_posix(): path.read_text() for path in paths}


def rule_names(text: str) -> set[str]:
    """What `rule`, or a function around it, is given first, and every other word with a hyphen that names no finding."""
    code = re.sub(r"//.*|\breport\([^;]*", "", text)
    makers = "|".join(["rule", *re.findall(r"auto (\w+) = \[&?\]\(std::string_view (?:rule_)?name\b", code)])
    return {*re.findall(rf'\b(?:{makers})\(\s*"([a-z-]+)",', code), *re.findall(r'"([a-z]+(?:-[a-z]+)+)"', code)}


def faults(passes: Files, tests: str, manual: str) -> Iterator[str]:
    listed = passes.get("include/dimguard/passes/all.hpp", "")
    for name, text in passes.items():
        yield from (f"{name}: {use!r} leads to another layer's details" for use in OTHER_LAYERS.findall(text))
        if "/impl/" in name:
            for rule in sorted(rule_names(text)):
                if f'{{"{rule}",' not in tests:
                    yield f"{name}: the rule {rule} is in no row of test/passes"
                if f"`{rule}`" not in manual:
                    yield f"{name}: the rule {rule} is not in the manual"
        for struct in re.findall(
            r"^struct (\w+) \{\n(?:  .*\n)*?  static constexpr std::string_view summary", text, re.MULTILINE
        ):
            if struct != "Optimize" and f"visit({struct}{{" not in listed:
                yield f"{name}: {struct} is not in the list in all.hpp"
            if f"{struct}`" not in manual:
                yield f"{name}: {struct} is not in the manual"


def planted_faults_are_found() -> bool:
    planted = [
        "dimguard::detail::concat()",
        '#include "dimguard/ir/impl/a.hpp"',
        'rule("new", x)',
        'rw.try_replace(a, b, "new-rule")',
        'auto make = [](std::string_view name) {}; make("new", x)',
        "struct New {\n  static constexpr std::string_view summary",
    ]
    return all(any(faults({"a/impl/a.ipp": text}, "", "`new` `new-rule` `New`")) for text in planted)


def main() -> int:
    tests = "".join(read("test/passes/*_test.cpp").values())
    found = list(faults(read("include/dimguard/passes/**/*.[hi]pp"), tests, "".join(read("docs/*.md").values())))
    if not planted_faults_are_found():
        found.append("this check misses a planted fault")
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
