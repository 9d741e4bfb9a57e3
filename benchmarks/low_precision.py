"""Times every SavedModel in a folder in `int8`, beside the quantized peers and our own `float32`.

    python -m benchmarks.low_precision MODELS [--only NAME...] [--threads 1] [--batch 1]

Each side counts with its faster form, calibrated or not. Nothing here checks a peer's answer.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tf2iree
from benchmarks.quantized_peers import QUANTIZED_PEERS, prepare
from benchmarks.suite import CACHE, machine, summarise
from tf2iree.runtime.calls import Call, select_function
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.quiet import silenced
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking import timing
from tf2iree.tools.benchmarking.peers import Workload

FORMS: dict[str, dict[str, Any]] = {
    "float32": {},
    "weights_float16": {"weights": "float16"},
    "weights_int8": {"weights": "int8"},
    "weights_int4": {"weights": "int4"},
    "int8": {"precision": "int8"},
    "int8_calibrated": {"precision": "int8"},
}
_CALIBRATING = 100
"""Calls that calibration sees. With fewer, small images would get no fixed range."""
_OURS = ("int8", "int8_calibrated")


def compile_form(model: Path, form: str, samples: Sequence[Call]) -> bytes:
    """Compiles the signature that the samples call."""
    name, options = samples[0].function.name, FORMS[form]
    if form == "int8_calibrated":
        keys = [str(path[0]) for path in samples[0].function.inputs]
        calls = [dict(zip(keys, each.inputs, strict=True)) for each in samples]
        options = options | {"calibration": {name: calls}}
    return tf2iree.compile(model, exported_names=[name], **options)


def measure(model: Path, options: argparse.Namespace) -> dict[str, float]:
    description = describe_model(model)
    call = timing.sample_call(select_function(description.functions, None), options.batch, {})
    count = sum(math.prod(filter(None, each.type.shape or ())) for each in description.variables)
    work, runners = Workload(model, call, options.threads, CACHE), dict[str, Callable[[], object]]()
    for name in options.peers:
        try:
            with silenced():
                runners[name] = prepare(name, work, [call.inputs])
                runners[name]()
        except Exception as error:  # Each peer has exceptions of its own.
            runners.pop(name, None)
            print(f"{model.name}: {name} fails: {' '.join(str(error).split())[:200]}")
    for form in ("float32", *_OURS):
        artifact = compile_form(model, form, [call] * _CALIBRATING)
        runners[form] = call.bind(tf2iree.load(artifact, threads=options.threads))
        stored = Vmfb(artifact).contents.weights / (count * (4 if form == "float32" else 1))
        print(f"{model.name} {form}: {len(artifact) / 1e6:.3g} MB, stored {stored:.3f} times over")
    return timing.median_times(runners, options.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, help="a folder of SavedModels")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the models; by default, all")
    parser.add_argument(
        "--peers", nargs="+", choices=QUANTIZED_PEERS, default=list(QUANTIZED_PEERS)
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    found = sorted(path.parent.name for path in options.models.glob("*/saved_model.pb"))
    print(machine(None)["cpu"])
    against_peers, against_floats = [], []
    for name in options.only or found:
        seconds = measure(options.models / name, options)
        ours = min(seconds[form] for form in _OURS)
        peers = [seconds[peer] for peer in options.peers if peer in seconds]
        against_peers += [min(peers) / ours] if peers else []
        against_floats.append(seconds["float32"] / ours)
        print(name, *(f"{key} {value * 1e3:.4g} ms," for key, value in seconds.items()), flush=True)
    print(f"beside the peers: {summarise(against_peers)}")
    print(f"beside float32: {summarise(against_floats)}")


if __name__ == "__main__":
    main()
