"""Hold the signatures and types of ir/operator_table.hpp against those of the installed onnx."""

import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import onnx

TABLE = Path(__file__).resolve().parents[2] / "include/dimguard/ir/operator_table.hpp"
GROUPS = {r"float8e[45].*": "float8", r"u?int4": "4bit", r"u?int2": "2bit"}


def histories() -> dict[str, list[onnx.defs.OpSchema]]:
    found = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda each: each.since_version):
        if not schema.domain:
            found[schema.name].append(schema)
    return found


def type_name(spelled: str) -> str:
    kind, _, element = spelled.rstrip(")").partition("(")
    if kind != "tensor":
        return kind
    return next((group for pattern, group in GROUPS.items() if re.fullmatch(pattern, element)), element)


def places(schema: onnx.defs.OpSchema) -> dict[str, tuple[str, set[str]]]:
    """The type variable and the types of each input and output."""
    return {
        f"{side}{index}": (formal.type_str, set(map(type_name, formal.types)))
        for side, formals in (("i", schema.inputs), ("o", schema.outputs))
        for index, formal in enumerate(formals)
    }


def gains(old: onnx.defs.OpSchema, new: onnx.defs.OpSchema) -> Iterator[str]:
    before = places(old)
    anywhere = set().union(*(types for _, types in before.values()))
    gained: dict[str, set[str]] = defaultdict(set)
    first_place: dict[str, str] = {}
    for place, (variable, types) in places(new).items():
        had = before.get(place, ("", types))[1]
        names = types - had
        if had <= {"optional", "seq"}:
            names = {name if name in {"optional", "seq"} or "bool" not in names else "tensor" for name in names}
        for name in names:
            gained["@" + first_place.setdefault(variable, place) if name in anywhere else ""].add(name)
    return (f"{new.since_version}{place}:{','.join(sorted(names))}" for place, names in sorted(gained.items()))


def later_types() -> dict[str, str]:
    return {
        name: " ".join(
            gain for old, new in itertools.pairwise(all) if new.since_version > 11 for gain in gains(old, new)
        )
        for name, all in histories().items()
    }


def signature(schema: onnx.defs.OpSchema) -> tuple[str, ...]:
    attributes = [
        f"{name}{'!' if attribute.required else ':'}{'-fistgFISTGzZyY'[attribute.type.value]}"
        for name, attribute in sorted(schema.attributes.items())
    ]
    return (
        "".join("rov"[formal.option.value] for formal in schema.inputs),
        str(schema.min_input),
        str(schema.min_output),
        str(schema.max_output if schema.max_output < 1000 else -1),
        " ".join(attributes),
    )


def faults() -> Iterator[str]:
    text = re.sub(r'" \\\n\s*"', "", TABLE.read_text()).replace("\\\n", "")
    rows = {name: rest for name, *rest in re.findall(r'X\((\w+), [\w |]+,\s*"([^"]*)",([^)]*)\)', text)}
    newest = onnx.defs.onnx_opset_version()
    types = later_types()
    for name, history in histories().items():
        if name not in rows:
            yield f"{name} is missing"
            continue
        stated, signatures = rows[name]
        if [gain for gain in stated.split() if int(gain[:2]) <= newest] != types[name].split():
            yield f"the later types of {name} should be {types[name]!r}"
        found = re.findall(r'\{(\d+), "(\w*)", (\d+), (\d+), (-?\d+),\s*"([^"]*)"\}', signatures)
        for schema in history:
            in_force = [tuple(rest) for since, *rest in found if int(since) <= schema.since_version]
            if (in_force or schema.since_version >= 7) and in_force[-1:] != [signature(schema)]:
                yield f"{name} at opset {schema.since_version} should be {signature(schema)}"


if __name__ == "__main__":
    all_faults = list(faults())
    print(*all_faults, f"{len(histories())} operators, {len(all_faults)} faults", sep="\n")
    sys.exit(1 if all_faults else 0)
