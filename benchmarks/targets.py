"""Runs the script behind each of the project's speed and memory targets, under that target.

python -m benchmarks.targets MODELS [--untuned DIR...] [--streaming MODEL] [--only ROW...]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

SUITE = ["lstm", "encoder", "mobilenet_v2", "efficientnet_b0", "resnet50", "minilm", "distilgpt2"]
TARGETS = {
    "latency": "The suite, one thread, batch 1: mean ratio at least 1.15, none under 0.95",
    "throughput": "The suite, two threads, batch 8: mean ratio at least 1.0, none under 0.85",
    "untuned": "Other networks of over 0.5 ms: mean ratio at least 1.0, none under 0.8",
    "call": "A whole call of mlp: at most 2.8 times LiteRT's time, so a ratio of at least 0.36",
    "stateful": "A training step, and a block of a streaming model: ratio at least 2",
    "compiling": "Compiling ResNet-50: at most 0.5 of the official time and 0.75 of the memory",
    "scaling": "Ten times the nodes: about ten times the time and memory at most",
    "memory": "A loaded model: at most 1.25 times the artifact, plus activations; no growth",
}


def commands(options: argparse.Namespace, scratch: Path) -> dict[str, list[list[object]]]:
    models, results = options.models, options.results or scratch
    present = [name for name in SUITE if (models / name).exists()]
    suite = ["benchmarks.suite", models, "--only"]
    large, small = scratch / "resnet50.vmfb", scratch / "mlp.vmfb"
    return {
        "latency": [[*suite, *present, "--json", results / "latency.json"]],
        "throughput": [
            [*suite, *present, "--threads=2", "--batch=8", "--json", results / "throughput.json"]
        ],
        "untuned": [
            ["benchmarks.suite", folder, "--json", results / f"untuned-{folder.name}.json"]
            for folder in options.untuned
        ],
        "call": [[*suite, "mlp", "--runners", "tf2iree", "litert"]],
        "stateful": [["benchmarks.stateful", *options.streaming]],
        "compiling": [["benchmarks.compiling", models / "resnet50"]],
        "scaling": [["benchmarks.scaling"]],
        "memory": [
            ["tf2iree", "compile", models / "resnet50", "-o", large],
            ["benchmarks.memory", large, "--calls=100"],
            ["tf2iree", "compile", models / "mlp", "-o", small],
            ["benchmarks.memory", small],
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="what benchmarks.models wrote")
    parser.add_argument("--untuned", type=Path, nargs="+", default=[], help="folders of models")
    parser.add_argument("--streaming", type=Path, nargs="+", default=[], help="models with state")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--results", type=Path, help="a folder for the suite's JSON")
    options = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for row in options.only:
            print(f"\n## {TARGETS[row]}", flush=True)
            for command in commands(options, Path(scratch))[row]:
                failed |= subprocess.call([sys.executable, "-m", *map(str, command)]) != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
