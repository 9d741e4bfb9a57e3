"""The second half: runs a bundle on this machine's GPUs, and reports agreement and times.

    python bundle.zip [DEVICE...] [--batches 1 32]

This file is the bundle's `__main__`. It imports the packages that the bundle carries only once
they are unpacked.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

TARGETS = ("vulkan", "cuda")

_TIMING_SECONDS = 0.2
_OPERATIONS = {"resnet50": 7.72e9, "encoder": 2.87e9, "peak": 2 * 2048**3}
"""In the products of one example."""


def median_seconds(run: Callable[[], object]) -> float:
    run()
    times: list[float] = []
    while sum(times) < _TIMING_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def check_model(folder: Path, device: str, batches: Sequence[int]) -> bool:
    import numpy as np

    from tf2iree.runtime.calls import Call
    from tf2iree.runtime.model import Model
    from tf2iree.runtime.vmfb import Vmfb

    vmfb = Vmfb(folder / f"{device.partition(':')[0]}.vmfb")
    model, functions = Model(vmfb, device, None), vmfb.describe().functions
    records, arrays = json.loads((folder / "calls.json").read_text()), np.load(folder / "calls.npz")

    def stored(kind: str, number: int) -> tuple[Any, ...]:
        return tuple(arrays[key] for key in arrays if key.startswith(f"{kind}_{number}_"))

    calls = [Call(functions[r["function"]], stored("input", n)) for n, r in enumerate(records)]
    verdicts = [
        _judge(call, model, None if record["fails"] else stored("result", number))
        for number, (call, record) in enumerate(zip(calls, records, strict=True))
    ]
    for call, record, (agrees, remark) in zip(calls, records, verdicts, strict=True):
        if agrees and "tensorflow_seconds" in record:
            ours, theirs = median_seconds(call.bind(model)), record["tensorflow_seconds"]
            remark += f", {ours * 1e3:.2f} ms (TensorFlow, where bundled: {theirs * 1e3:.2f} ms)"
        print(f"  {'ok  ' if agrees else 'FAIL'} {call}: {remark}", flush=True)
    if not all(agrees for agrees, _ in verdicts):
        return False
    if (folder / "is_timed").exists():
        _time_batches(folder, calls[0], model, batches)
    return True


def _time_batches(folder: Path, call: Any, model: Any, batches: Sequence[int]) -> None:
    """The peak is the faster of our large product and the peer's. `main` checks that first."""
    import numpy as np

    name, file = folder.name.partition("-")[2], folder.parents[1] / "peer.json"
    peer = json.loads(file.read_text())
    is_batched = all(each.shape[:1] == (None,) for each in call.function.inputs.values())
    for batch in batches if is_batched else [1]:
        inputs = tuple(np.repeat(x, batch, 0) if is_batched else x for x in call.inputs)
        seconds = median_seconds(replace(call, inputs=inputs).bind(model))
        line = f"  time at batch {batch}: {seconds * 1e3:.2f} ms"
        if theirs := peer["seconds"].get(f"{name} {batch}"):
            line += f", {theirs / seconds:.2f} of the speed of {peer['name']}"
        rate = _OPERATIONS.get(name, 0) * batch / seconds
        if name == "peak":
            file.write_text(json.dumps(peer := peer | {"peak": max(peer["peak"], rate)}))
        if rate and peer["peak"]:
            line += f", {rate / 1e9:.0f} GFLOP/s, {rate / peer['peak']:.0%} of the measured peak"
        print(line, flush=True)


def _time_peer(scratch: Path, batches: Sequence[int]) -> str:
    """Gives JSON. It runs with this machine's own packages, and not with the bundle's."""
    if any(scratch.glob("models/*/is_timed")):
        command = [sys.executable, str(scratch / "peers.py"), *map(str, batches)]
        process = subprocess.run(command, capture_output=True, text=True)
        if not process.returncode:
            return process.stdout.splitlines()[-1]
        print(f"No peer is timed: {process.stderr.strip().splitlines()[-1:]}")
    return json.dumps({"seconds": {}, "peak": 0})


def _judge(call: Any, model: Any, expected: tuple[Any, ...] | None) -> tuple[bool, str]:
    from tf2iree import Error
    from tf2iree.tools.comparison import compare

    try:
        results = call.results(call.bind(model)())
    except Error as error:
        return expected is None, "fails, as in TensorFlow" if expected is None else str(error)
    if expected is None:
        return False, "it answers where TensorFlow fails"
    differences = [compare(*pair, None) for pair in zip(results, expected, strict=True)]
    for each in differences:
        if not each.is_acceptable:
            return False, each.detail
    return True, f"largest error {max((each.error for each in differences), default=0):.0e}"


def _find_devices() -> list[str]:
    from tf2iree import Error
    from tf2iree.runtime.devices import gpu_names

    devices = []
    for kind in TARGETS:
        try:
            for index, name in enumerate(gpu_names(kind)):
                print(f"{kind}:{index} is {name}")
                devices.append(f"{kind}:{index}")
        except Error as error:
            print(f"{kind} is not checked: {error}")
    return devices


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("devices", nargs="*", help="such as cuda:0; by default, every GPU")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32], help="those to time")
    parser.add_argument("--unpacked-model", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if folder := options.unpacked_model:
        sys.path.insert(0, str(folder.parents[1] / "site"))
        return 0 if check_model(folder, options.devices[0], options.batches) else 1

    bundle, failures = Path(__file__).parent, 0
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(bundle) as archive:
        archive.extractall(scratch)
        sys.path.insert(0, str(Path(scratch, "site")))
        devices = options.devices or _find_devices()
        peer = _time_peer(Path(scratch), options.batches) if devices else ""
        for device in devices:
            Path(scratch, "peer.json").write_text(peer)
            for folder in sorted(Path(scratch, "models").iterdir()):
                print(f"{folder.name} on {device}", flush=True)
                # In a process of its own, so that a driver's crash ends only this model's check.
                command = [sys.executable, "-I", "-S", bundle, device, "--unpacked-model", folder]
                batches = ["--batches", *map(str, options.batches)]
                status = subprocess.run([*command, *batches]).returncode
                failures += status != 0
                if status < 0:
                    print(f"  FAIL the process died of signal {-status}")
    if not devices:
        print("There is no GPU to check.")
    else:
        print(f"{failures} failed." if failures else "Everything agrees with TensorFlow.")
    return 0 if devices and not failures else 1


if __name__ == "__main__":
    sys.exit(main())
