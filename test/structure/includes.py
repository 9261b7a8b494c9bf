"""Check the includes under include/dimguard: the order of the layers, and the order in which bodies are met."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
LAYERS = "support policy symbolic sizes ir onnx infer eval program rewrite passes trace convert".split()
LAYERS += "torch backend verify report matrix check cli".split()
# Layers may include these, so they have a layer too. The other headers at the top are for users alone.
UMBRELLAS = {"dimguard/policy.hpp": "policy", "dimguard/pass.hpp": "rewrite"}
UMBRELLAS |= {"dimguard/sizes.hpp": "sizes"}
UMBRELLAS |= {
    "dimguard/pattern.hpp": "rewrite",
    "dimguard/pipeline.hpp": "rewrite",
    "dimguard/rewriting.hpp": "rewrite",
}
# What makes a header slow to compile, and so must stay out of these.
HEAVY = re.compile(r"dimguard/(eval|onnx|infer/impl/rules)/|Eigen/|nlohmann/|CLI/|fmt/|protozero/")

Tree = dict[str, str]  # each file's text, by the name under which it is included


def includes(text: str) -> list[str]:
    return re.findall(r'^#\s*include [<"](.*?)[>"]', text, re.MULTILINE)


def layer(name: str) -> str | None:
    parts = name.split("/")
    return parts[1] if len(parts) > 2 else UMBRELLAS.get(name)


def is_public(name: str) -> bool:
    return name.endswith(".hpp") and "/impl/" not in name


def layer_faults(tree: Tree) -> Iterator[str]:
    for name, text in tree.items():
        own = layer(name)
        if own is not None and own not in LAYERS:
            yield f"{name}: {own}/ is no layer"
            continue
        for other in re.findall(r'^#\s*include "(.*?)"', text, re.MULTILINE):
            if other not in tree:
                yield f"{name}: {other} is not spelled dimguard/LAYER/FILE, or does not exist"
        for other in filter(tree.__contains__, includes(text)):
            if own is not None and layer(other) not in LAYERS[: LAYERS.index(own) + 1]:
                yield f"{name}: includes {other}, which is not in its layer or an earlier one"


def bodies(tree: Tree, name: str) -> list[str]:
    return includes(tree[name].partition("#ifndef DIMGUARD_PRECOMPILED")[2])


def walk(tree: Tree, name: str, declared: dict[str, bool], faults: list[str]) -> None:
    """Follow the preprocessor. A file that is entered but has not come to its declarations is of no use yet."""
    declared[name] = False
    last = bodies(tree, name)
    for other in includes(tree[name]):
        declared[name] = other in last
        if other in tree and other not in declared:
            walk(tree, other, declared, faults)
        elif other in tree and other not in last and not declared[other]:
            faults.append(f"{name} is met before the declarations of {other}, which it includes")
    declared[name] = True


def order_faults(tree: Tree) -> Iterator[str]:
    reached: set[str] = set()
    for name in filter(is_public, tree):
        declared: dict[str, bool] = {}
        faults: list[str] = []
        walk(tree, name, declared, faults)
        reached |= declared.keys()
        yield from (f"starting from {name}, {fault}" for fault in faults[:1])
        if name in UMBRELLAS:
            for user in declared:
                yield from (
                    f"{name} pulls in {other} through {user}" for other in filter(HEAVY.match, includes(tree[user]))
                )
    yield from (f"{name}: no public header leads to it" for name in tree if name not in reached)


def faults_of(tree: Tree) -> list[str]:
    return [*layer_faults(tree), *order_faults(tree)]


def planted_faults_are_found() -> bool:
    a, body, b = "dimguard/ir/a.hpp", "dimguard/ir/impl/a.ipp", "dimguard/ir/b.hpp"
    upward = {a: '#include "dimguard/cli/c.hpp"', "dimguard/cli/c.hpp": ""}
    cycle = {a: f'#ifndef DIMGUARD_PRECOMPILED\n#include "{body}"', body: f'#include "{b}"', b: f'#include "{a}"'}
    return all(map(faults_of, [upward, cycle, {body: ""}, {"dimguard/pass.hpp": "#include <Eigen/Core>"}]))


def main() -> int:
    files = sorted(INCLUDE.glob("dimguard/**/*.[hi]pp"))
    faults = faults_of({path.relative_to(INCLUDE).as_posix(): path.read_text() for path in files})
    if not planted_faults_are_found():
        faults.append("this check misses a planted fault")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
