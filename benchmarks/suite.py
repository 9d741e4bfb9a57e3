"""Times every SavedModel in a folder beside the peers, and prints the ratios.

    python -m benchmarks.suite MODELS [--only NAME...] [--threads 1] [--batch 1] [--json FILE]

A ratio is the fastest peer's time over ours, so above 1 we are faster.
"""

from __future__ import annotations

import argparse
import json
import platform
import re
import statistics
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import tf2iree
from tf2iree.pipelines.default import TfToIree
from tf2iree.runtime.calls import select_function
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.files import write_atomically
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking import profile, timing
from tf2iree.tools.benchmarking.peers import PEERS, Workload, limit_tensorflow_threads

RUNNERS = [timing.OURS, *PEERS]
CACHE = Path(tempfile.gettempdir(), "tf2iree-benchmarks")
PACKAGES = ["iree-base-runtime", "tensorflow", "ai-edge-litert", "onnxruntime", "openvino"]


def measure(model: Path, options: argparse.Namespace) -> dict[str, Any]:
    """One model's times. If we fail on it, the peers are still timed."""
    steps = TfToIree(cpu=options.cpu)
    finder = profile.FindLayers(steps.find_target(), options.iree_flag)
    artifact, failures = None, {}
    if timing.OURS in options.runners:
        try:
            artifact = _compile(model, [steps, finder] if options.profile else steps, options)
        except tf2iree.Error as error:
            failures[timing.OURS] = str(error)
    description = Vmfb(artifact).describe() if artifact else describe_model(model)
    call = timing.sample_call(select_function(description.functions, None), options.batch, {})
    loaded = tf2iree.load(artifact, threads=options.threads) if artifact else None
    work = Workload(model, call, options.threads, options.cache)
    race = timing.race(
        loaded, work, [each for each in options.runners if each in PEERS], options.rounds
    )
    if artifact and options.profile:
        kernels = profile.profile(artifact, call, options.threads, finder.layers)
        print(*profile.format_profile(kernels), sep="\n")
    failures |= race.failures
    return {"call": str(call), "seconds": race.seconds, "failures": failures, "ratio": race.ratio}


def _compile(model: Path, pipeline: Any, options: argparse.Namespace) -> bytes:
    if options.artifacts:
        return (options.artifacts / f"{model.name}.vmfb").read_bytes()
    name = select_function(describe_model(model).functions, None)[0].name
    return tf2iree.compile(
        model,
        exported_names=[name],
        cpu=options.cpu,
        pipeline=pipeline,
        iree_flags=options.iree_flag,
    )


def machine(cpu: str | None) -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    installed = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    return {
        "cpu": name[1] if name else platform.processor(),
        "isa": TfToIree(cpu=cpu).find_target().kernel_isa,
        "versions": {name: installed[name] for name in PACKAGES if name in installed},
    }


def row(name: str, result: dict[str, Any], runners: list[str]) -> str:
    seconds = result["seconds"]
    cells = [f"{seconds[each] * 1e3:12.4g}" if each in seconds else "fails" for each in runners]
    ratio = f"{result['ratio']:8.2f}" if result["ratio"] else ""
    reasons = [f"\n    {runner}: {why}" for runner, why in result["failures"].items()]
    return "".join([f"{name:22}", *(cell.rjust(12) for cell in cells), ratio, *reasons])


def summarise(ratios: list[float]) -> str:
    return f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="a folder of SavedModels")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the models; by default, all")
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=RUNNERS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", type=Path, metavar="FILE", help="for benchmarks.report")
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the peers' models")
    parser.add_argument("--artifacts", type=Path, help="a folder of NAME.vmfb, compiled already")
    parser.add_argument("--profile", action="store_true", help="print each kernel's time")
    parser.add_argument("--cpu", help="compile for this processor")
    parser.add_argument("--iree-flag", action="append", default=[], metavar="FLAG")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    if not options.artifacts:
        limit_tensorflow_threads(options.threads)
    found = sorted(path.parent.name for path in options.models.glob("*/saved_model.pb"))
    print(f"{'ms':22}", *(f"{each:>12}" for each in options.runners), f"{'ratio':>8}", sep="")
    results = {}
    for name in options.only or found:
        results[name] = measure(options.models / name, options)
        print(row(name, results[name], options.runners), flush=True)
    if ratios := [each["ratio"] for each in results.values() if each["ratio"]]:
        print(f"{summarise(ratios)}, over {len(ratios)} of {len(results)} models")
    if options.json:
        settings = {"threads": options.threads, "batch": options.batch, "rounds": options.rounds}
        document = {**machine(options.cpu), **settings, "models": results}
        write_atomically(options.json, json.dumps(document, indent=1).encode())


if __name__ == "__main__":
    main()
