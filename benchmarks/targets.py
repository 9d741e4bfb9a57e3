"""Runs the script behind each of the project's speed and memory targets, and compares.

python -m benchmarks.targets MODELS [--untuned DIR...] [--streaming MODEL] [--only ROW...]
"""

from __future__ import annotations

import argparse
import operator
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tf2iree.backend.targets.cpu import find_cpu

SUITE = ["lstm", "encoder", "mobilenet_v2", "efficientnet_b0", "resnet50", "minilm", "distilgpt2"]


@dataclass(frozen=True)
class Target:
    """Bounds on figures, by their words in a script's output. `#` stands for the figure."""

    what: str
    at_least: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)

    def misses(self, output: str) -> list[str]:
        missed = []
        for bounds, holds, words in (
            (self.at_least, operator.ge, "at least"),
            (self.at_most, operator.le, "at most"),
        ):
            for pattern, bound in bounds.items():
                found = list(re.finditer(pattern.replace("#", r"(-?[\d.]*\d)"), output))
                if not found:
                    missed.append(f"no figure for '{pattern}'")
                wrong = [each[0] for each in found if not holds(float(each[1]), bound)]
                missed += [f"'{text}' should be {words} {bound}" for text in wrong]
        return missed


def _has_vnni() -> bool:
    return any(feature.endswith("vnni") for feature in find_cpu("host").kernel_features)


TARGETS = {
    "latency": Target("The suite, one thread, batch 1", {"mean #": 1.25, "least #": 1.0}),
    "throughput": Target("The suite, two threads, batch 8", {"mean #": 1.15, "least #": 0.95}),
    "untuned": Target("Other networks of over 0.5 ms", {"mean #": 1.0, "least #": 0.8}),
    "held-out": Target("Networks that were never profiled", {"mean #": 1.2, "least #": 0.95}),
    "int8": Target(
        "The suite in int8, and the size of its artifacts",
        {
            "peers: geometric mean #": 1.15,
            r"peers: .*least #": 0.95,
            "float32: geometric mean #": 2.0 if _has_vnni() else 1.0,
            r"float32: .*least #": 1.0,
        },
        {"stored # times": 1.1},
    ),
    "accuracy": Target(
        "Pretrained models in int8, with calibration",
        {"calibrated .* top_class_agreement #": 0.97, "calibrated .* cosine #": 0.99},
        {"calibrated .* perplexity_ratio #": 1.03, "loses # times": 1.0},
    ),
    "generation": Target("Tokens a second, beside the memory's bandwidth", {"share #": 0.8}),
    "mixed": Target("Mixed precision, beside float32", {"ratio #": 0.9}),
    "library": Target("The suite through the C library, beside the .vmfb", {"mean #": 1.0}),
    "library-call": Target(
        "A whole call of mlp through it, beside LiteRT", {"LiteRT: ratio #": 1.0}
    ),
    "library-size": Target("MobileNetV2's library", at_most={"# kB of code": 300}),
    "web": Target("WebAssembly in Node, beside onnxruntime-web", {"ratio #": 1.0}),
    "callers": Target("Two callers of one model, beside one", {"ratio #": 1.7}),
    "fleet": Target("A file for three x86 levels", {"speed #": 0.95}, {"size #": 1.1}),
    "serve": Target(
        "The server, under 64 connections for a minute",
        {"share #": 0.8},
        {"# failed": 0, "memory # times": 1.05},
    ),
    "call": Target("A whole call of mlp, beside LiteRT", {"mean #": 0.36}),
    "stateful": Target("A training step, and a block of a streaming model", {"ratio #": 2}),
    "compiling": Target("Compiling ResNet-50", at_most={"time #,": 0.5, "memory #": 0.75}),
    "recompiling-small": Target(
        "Compiling mlp, beside da63abb",
        at_most={"empty cache: .* share #": 0.33, "(?:weights|inspect): .* share #": 0.2},
    ),
    "recompiling-large": Target(
        "Compiling ResNet-50 and generate(), beside da63abb",
        at_most={
            "empty cache: .* share #": 0.5,
            "# of the memory": 1.0,
            "(?:weights|inspect): .* share #": 0.2,
        },
    ),
    "scaling": Target(
        "Ten times the nodes, inputs, outputs, variables or exports",
        at_most={"# times the (?:time|memory)": 12},
    ),
    "simulated": Target(
        "ResNet-50, the encoder and ops on a million elements, on the simulated GPU",
        {"# multiply-adds": 16},
        {"# waits": 2, "# allocations": 0, "at most # elements": 4096},
    ),
    "memory": Target(
        "A loaded model, without its activations", at_most={r"loaded \S+ MB \(# times": 1.25}
    ),
}


def commands(options: argparse.Namespace, scratch: Path) -> dict[str, list[list[object]]]:
    models, results = options.models, options.results or scratch
    present = [name for name in SUITE if (models / name).exists()]
    suite = ["benchmarks.suite", models, "--only"]
    simulated: list[object] = ["tests.cuda_simulator", sys.executable, "-m", "benchmarks.simulated"]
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
        "held-out": [["benchmarks.suite", folder] for folder in options.held_out],
        "int8": [["benchmarks.low_precision", models, "--only", *present]],
        "accuracy": [["benchmarks.accuracy", models, "--json", results / "accuracy.json"]],
        "generation": [["benchmarks.generation", models, f"--threads={n}"] for n in (1, 2)],
        "mixed": [["benchmarks.mixed"]],
        "library": [["benchmarks.library", models, "--only", *present]],
        "library-call": [
            ["benchmarks.library", models, "--only", "mlp", "--threads=1", "--litert"]
        ],
        "library-size": [["benchmarks.library", models, "--only", "mobilenet_v2"]],
        "web": [["benchmarks.web", models / name] for name in ("mobilenet_v2", "minilm")],
        "callers": [["benchmarks.callers", models / "mobilenet_v2"]],
        "fleet": [["benchmarks.fleet", models / name] for name in ("mobilenet_v2", "minilm")],
        "serve": [["benchmarks.serving", models / "minilm"]],
        "call": [[*suite, "mlp", "--runners", "tf2iree", "litert"]],
        "stateful": [["benchmarks.stateful", *options.streaming]],
        "compiling": [["benchmarks.compiling", models / "resnet50"]],
        "recompiling-small": [["benchmarks.recompiling", models / "mlp"]],
        "recompiling-large": [
            ["benchmarks.recompiling", models / name] for name in ("resnet50", "gpt2_generate")
        ],
        "scaling": [["benchmarks.scaling"]],
        "simulated": [[*simulated, models / "resnet50", models / "encoder"], simulated],
        "memory": [
            ["tf2iree", "compile", models / "resnet50", "-o", large],
            ["benchmarks.memory", large, "--calls=100"],
            ["tf2iree", "compile", models / "mlp", "-o", small],
            ["benchmarks.memory", small],
        ],
    }


def run(command: list[object]) -> str:
    """Shows a script's output, and gives it. A script that fails gives no figures."""
    process = subprocess.run(
        [sys.executable, "-m", *map(str, command)], stdout=subprocess.PIPE, text=True
    )
    print(process.stdout, end="", flush=True)
    return "" if process.returncode else process.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="what benchmarks.models wrote")
    parser.add_argument("--untuned", type=Path, nargs="+", default=[], help="folders of models")
    parser.add_argument("--held-out", type=Path, nargs="+", default=[], help="folders of models")
    parser.add_argument("--streaming", type=Path, nargs="+", default=[], help="models with state")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--results", type=Path, help="a folder for the suite's JSON")
    options = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for row in options.only:
            print(f"\n## {TARGETS[row].what}", flush=True)
            outputs = [run(command) for command in commands(options, Path(scratch))[row]]
            if outputs:
                misses = TARGETS[row].misses("".join(outputs))
                print("Missed: " + "; ".join(misses) if misses else "Met.")
                failed |= bool(misses)
    sys.exit(failed)


if __name__ == "__main__":
    main()
