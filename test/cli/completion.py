"""completion.py DIMGUARD: types into real shells, and reads the man page, beside each command's --help."""

import os
import pty
import re
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

DIMGUARD = str(Path(sys.argv[1]).resolve())
# What is typed before a Tab, and the line that must come of it.
TYPED = {
    "opt": "optimize",
    "optimize mo": "optimize model.onnx",
    "optimize model.onnx --default-hint dy": "optimize model.onnx --default-hint dynamic",
    "infer --policy=ba": "infer --policy=backed",
    "optimize --passes fold-shapes,fuse-gel": "optimize --passes fold-shapes,fuse-gelu",
    "optimize --dump ": "optimize --dump dumps",
    "cut --strict -o mo": "cut --strict -o model.onnx",
    "completion z": "completion zsh",
}
SHELLS = {
    "bash": (["bash", "--norc", "--noediting", "-i"], "set -o emacs; source ../bash"),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath=(${PWD:h} $fpath); autoload compinit; compinit -u -D"),
}


def output(*words: str) -> str:
    return subprocess.run([DIMGUARD, *words], capture_output=True, text=True, check=True).stdout


def flags_by_command() -> dict[str, list[str]]:
    commands = re.findall(r"^  ([a-z][-a-z]*) ", output("--help").partition("Commands:")[2], re.MULTILINE)
    return {name: re.findall(r"^  (?:-\w,)?(--[-a-z]+)", output(name, "--help"), re.MULTILINE) for name in commands}


def completed(shell: str, folder: Path, lines: list[str]) -> list[str]:
    """The arguments that `dimguard` gets when each line is typed, with a Tab at its end."""
    words, setup = SHELLS[shell]
    terminal, inner = pty.openpty()
    streams = {"stdin": inner, "stdout": inner, "stderr": inner}
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "vt100"}
    with subprocess.Popen(words, cwd=folder / "work", env=environment, start_new_session=True, **streams) as process:  # type: ignore[call-overload]

        def answer(keys: str) -> str:
            os.write(terminal, keys.encode())
            seen = b""
            while not (found := re.search(rb"<<(.*)>>.*ready: ", seen, re.DOTALL)):
                if not select.select([terminal], [], [], 60)[0]:
                    raise TimeoutError(f"{shell} did not answer {keys!r}: {seen!r}")
                seen += os.read(terminal, 65536)
            return found[1].decode().rstrip("/,")

        try:
            answer(f"{setup}; PS1=ready:' '; dimguard() {{ echo '<''<'\"$*\"'>''>'; }}; dimguard\n")
            return [answer(f"dimguard {line}\t\n") for line in lines]
        finally:
            process.kill()


def shell_faults(flags: dict[str, list[str]]) -> Iterator[str]:
    typed = dict(TYPED)
    for command, names in flags.items():
        unique = [name for name in names if sum(other.startswith(name[:-1]) for other in names) == 1]
        typed |= {f"{command} {name[:-1]}": f"{command} {name}" for name in unique}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "work" / "dumps").mkdir(parents=True)
        (folder / "work" / "model.onnx").touch()
        (folder / "bash").write_text(output("completion", "bash"))
        (folder / "_dimguard").write_text(output("completion", "zsh"))
        for shell in SHELLS:
            for (line, wanted), got in zip(typed.items(), completed(shell, folder, list(typed)), strict=True):
                if got.rstrip("=") != wanted:
                    yield f"{shell} completes '{line}' to '{got}', not '{wanted}'"


def man_page_faults(flags: dict[str, list[str]]) -> Iterator[str]:
    words = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"]
    page = subprocess.run(words, input=output("man-page"), capture_output=True, text=True, check=True)
    yield from page.stderr.splitlines()
    shared = page.stdout.partition("SHARED OPTIONS")[2]
    sections = dict(re.findall(r"^   ([-a-z]+)\n(.*?)(?=^ {0,3}\S)", page.stdout, re.MULTILINE | re.DOTALL))
    for command, names in flags.items():
        entries = re.findall(r"^ +(?:-\w, )?(--[-a-z]+)", sections.get(command, "") + shared, re.MULTILINE)
        yield from (f"the man page lacks {command} {name}" for name in names if name not in [*entries, "--help"])


def main() -> int:
    flags = flags_by_command()
    assert "--passes" in flags["optimize"], flags
    faults = [*shell_faults(flags), *man_page_faults(flags)]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
