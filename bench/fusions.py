"""ONNX Runtime's latency on transformer blocks after our fusions, and after its own transformer optimizer.

Each figure is a ratio to the original, timed as in latency.py with ONNX Runtime's default settings. The exit status is
1 if one of ours is slower by more than the margin.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from latency import Feeds, Net, compare
from onnx import TensorProto
from onnxruntime.transformers import optimizer

Block = tuple[onnx.ModelProto, Feeds]
FLAGS = {
    "default": [],
    "--opset 23": ["--opset", "23", "--dim", "*=1.."],
    "--target": ["--target", "onnxruntime", "--dim", "*=1.."],
}


def padding_mask(net: Net, batch: int, tokens: int, label: str) -> str:
    seen = net.input("mask", ["batch", label], np.ones((batch, tokens), np.int64))
    seen = net("Cast", net("Unsqueeze", net("Unsqueeze", seen, [1]), [2]), to=TensorProto.FLOAT)
    return net("Mul", net("Sub", 1.0, seen), -10000.0)


def attend(net: Net, q: str, keys_last: str, v: str, mask: str | None, width: int) -> str:
    scores = net("Div", net("MatMul", q, keys_last), 8.0)
    weights = net("Softmax", net("Add", scores, mask) if mask else scores, axis=3)
    return net("Reshape", net("Transpose", net("MatMul", weights, v), perm=[0, 2, 1, 3]), [0, 0, width])


def apart(net: Net, x: str, count: int, order: tuple[int, ...] = (0, 2, 1, 3)) -> str:
    return net("Transpose", net("Reshape", x, [0, 0, count, 64]), perm=order)


def encoder(batch: int, tokens: int, masked: bool = True) -> Block:
    """A layer of BERT-base or, without the mask, of ViT-base."""
    net = Net(("batch", batch), ("seq", tokens), 768)

    def linear(x: str, inputs: int, outputs: int) -> str:
        return net("Add", net("MatMul", x, net.weight(inputs, outputs)), net.weight(outputs))

    x = net.layer_norm("x", 768)
    q, k, v = (apart(net, linear(x, 768, 768), 12, order) for order in ((0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)))
    mixed = attend(net, q, k, v, padding_mask(net, batch, tokens, "seq") if masked else None, 768)
    x = net.layer_norm(net("Add", linear(mixed, 768, 768), x), 768)
    return net.finish(net.layer_norm(net("Add", linear(net.gelu(linear(x, 768, 3072)), 3072, 768), x), 768))


def decoder(tokens: int, past: int, groups: int) -> Block:
    """A layer like Llama's, with 16 heads of queries and a cache."""
    net = Net(("batch", 1), ("seq", tokens), 1024)
    angles = net.input("angles", ["batch", 1, "seq", 32], net.rng.standard_normal((1, 1, tokens, 32), np.float32))
    cos, sin = (net(op, net("Concat", angles, angles, axis=-1)) for op in ("Cos", "Sin"))
    causal = np.triu(np.full((1, 1, tokens, past + tokens), -1e4, np.float32), past + 1)
    seen = net.input("mask", ["batch", 1, "seq", "past + seq"], causal == 0)

    def rotated(x: str) -> str:
        halves = net("Neg", net("Slice", x, [32], [2**63 - 1], [3])), net("Slice", x, [0], [32], [3])
        return net("Add", net("Mul", x, cos), net("Mul", net("Concat", *halves, axis=-1), sin))

    def appended(name: str, x: str) -> str:
        example = net.rng.standard_normal((1, groups, past, 64), np.float32)
        return net("Concat", net.input(name, ["batch", groups, "past", 64], example), x, axis=2)

    def repeated(x: str) -> str:
        copies = net("Expand", net("Unsqueeze", x, [2]), [1, 1, 16 // groups, 1, 1])
        return x if groups == 16 else net("Reshape", copies, [0, 16, -1, 64])

    normed = net.rms_norm("x", 1024)
    q, k, v = (apart(net, net.linear(normed, 1024, 64 * count, bias=False), count) for count in (16, groups, groups))
    k, v = appended("keys", rotated(k)), appended("values", v)
    keys_last = net("Transpose", repeated(k), perm=[0, 1, 3, 2])
    mixed = attend(net, rotated(q), keys_last, repeated(v), net("Where", seen, 0.0, -1e4), 1024)
    x = net("Add", "x", net.linear(mixed, 1024, 1024, bias=False))
    normed = net.rms_norm(x, 1024)
    gate, up = (net.linear(normed, 1024, 2816, bias=False) for _ in range(2))
    hidden = net("Mul", net("Mul", gate, net("Sigmoid", gate)), up)
    return net.finish(net("Add", x, net.linear(hidden, 2816, 1024, bias=False)), k, v)


# Each with its number of heads, and the family that ONNX Runtime's optimizer is told.
BLOCKS: dict[str, tuple[Callable[[], Block], int, str]] = {
    "BERT, 128 tokens": (lambda: encoder(1, 128), 12, "bert"),
    "BERT, 512 tokens": (lambda: encoder(1, 512), 12, "bert"),
    "BERT, 8 x 16 tokens": (lambda: encoder(8, 16), 12, "bert"),
    "ViT, 197 tokens": (lambda: encoder(1, 197, masked=False), 12, "vit"),
    "decoder, 256 tokens": (lambda: decoder(256, 1, 16), 16, "gpt2"),
    "decoder, 1 after 1,024": (lambda: decoder(1, 1024, 16), 16, "gpt2"),
    "grouped decoder, 256 tokens": (lambda: decoder(256, 1, 4), 16, "gpt2"),
    "grouped decoder, 1 after 1,024": (lambda: decoder(1, 1024, 4), 16, "gpt2"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", default="", help="only the blocks with this in their name")
    parser.add_argument("--seconds", type=float, default=1, help="for each figure")
    parser.add_argument("--margin", type=float, default=0.05, help="the slowdown that counts as noise")
    arguments = parser.parse_args()
    ort.set_default_logger_severity(3)
    logging.disable(logging.WARNING)

    slowest = 0.0
    print(f"{'':32} original, ms", *(f"{name:>12}" for name in (*FLAGS, "ORT's")))
    with tempfile.TemporaryDirectory() as scratch:
        original, result = Path(scratch) / "original.onnx", Path(scratch) / "result.onnx"
        for name, (build, heads, family) in BLOCKS.items():
            if arguments.only not in name:
                continue
            model, feeds = build()
            onnx.save(model, original)
            times = []
            for flags in FLAGS.values():
                command = [arguments.build / "dimguard", "optimize", original, "-o", result, *flags]
                subprocess.run(command, check=True, capture_output=True)
                times.append(compare([original, result], feeds, "default", arguments.seconds))
            slowest = max(slowest, *(ratio for _, ratio in times))
            # Level 0 leaves out only what the session does anyway.
            theirs = optimizer.optimize_model(
                str(original), family, num_heads=heads, hidden_size=64 * heads, opt_level=0
            )
            theirs.save_model_to_file(str(result))
            times.append(compare([original, result], feeds, "default", arguments.seconds))
            print(f"{name:32} {times[0][0]:12.2f}", *(f"{ratio:12.2f}" for _, ratio in times), flush=True)
    return 1 if slowest > 1 + arguments.margin else 0


if __name__ == "__main__":
    sys.exit(main())
