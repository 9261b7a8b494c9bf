"""Write test/fixtures/*.pt2. Run it from the project's root, with PyTorch 2.9 or later."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import torch
import torch.fx.experimental._config
from torch import Tensor
from torch.export import Dim, export


class RMSNorm(torch.nn.Module):
    """The normalization of Phi-3."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.arange(1.0, 5.0, dtype=torch.float16))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.to(torch.float32)
        scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)
        return self.weight * (wide * scale).to(x.dtype)


class Stateful(torch.nn.Module):
    """Weights that share one storage, a mutated buffer, changes through views, and a branch."""

    def __init__(self) -> None:
        super().__init__()
        storage = torch.arange(6.0)
        self.whole = torch.nn.Parameter(storage)
        self.columns = torch.nn.Parameter(storage[2:].view(2, 2).t())
        self.register_buffer("calls", torch.ones(()))

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        self.calls.add_(1)
        y = x @ self.columns
        first = y[:, 0]
        y[1:] += self.whole.sum()
        chosen = torch.cond(x.sum() > 0, lambda a: a * 2, lambda a: -a, (x,))
        return {"product": y, "first": first * self.calls, "chosen": chosen, "large": x[x > 1]}


class Guarded(torch.nn.Module):
    def forward(self, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        return a + b[1:], c.view(-1, 3)


@torch.library.custom_op("shop::scale", mutates_args=())
def scale(x: Tensor, factor: float) -> Tensor:
    return x * factor


class Custom(torch.nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        y = scale(x, 3.0)
        return torch.lgamma(y)


def save(name: str, program: Any) -> None:
    """Without the pickled example, and without the folders of the machine."""

    def cleaned(entry: dict[str, Any]) -> dict[str, Any]:
        if "metadata" in entry:
            lines = entry["metadata"].get("stack_trace", "").replace(f"{Path.cwd()}/", "").splitlines()
            entry["metadata"] = {"stack_trace": "\n".join(line for line in lines if '"test/' in line)}
        return entry

    torch.export.save(program, buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as given, zipfile.ZipFile(f"test/fixtures/{name}.pt2", "w") as written:
        for part in given.namelist():
            contents = given.read(part)
            if part.endswith("models/model.json"):
                contents = json.dumps(json.loads(contents, object_hook=cleaned), separators=(",", ":")).encode()
            if "sample_inputs" not in part and "serialization_id" not in part:
                written.writestr(zipfile.ZipInfo(part), contents)


def main() -> None:
    scale.register_fake(lambda x, factor: torch.empty_like(x))
    with torch.fx.experimental._config.patch(backed_size_oblivious=True):
        axes = ({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},)
        program = export(RMSNorm(), (torch.ones(1, 3, 4).half(),), dynamic_shapes=axes)
        save("rms_norm", program)
        save("rms_norm_functional", program.run_decompositions({}))
        save("rms_norm_core", program.run_decompositions())
        save("stateful", export(Stateful(), (torch.ones(3, 2),), dynamic_shapes=({0: Dim.AUTO},)))
    n = Dim("n", min=3, max=64)
    inputs = torch.ones(5), torch.ones(6), torch.ones(9)
    save("guarded", export(Guarded(), inputs, dynamic_shapes=({0: n}, {0: n + 1}, {0: Dim.AUTO})))
    save("custom", export(Custom(), (torch.ones(3),), dynamic_shapes=({0: Dim.AUTO},)))


if __name__ == "__main__":
    main()
