"""Loads `tf2iree serve` with many connections, beside direct calls from a thread for each core.

    python -m benchmarks.serving MODEL [--connections 64] [--seconds 60]

Direct calls are timed before and after. The clients share the machine with the server.
"""

from __future__ import annotations

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.compiled import Serving
from tf2iree.runtime.cores import core_count


def repeat(step: Callable[[], bool], seconds: float) -> list[bool]:
    deadline, outcomes = time.perf_counter() + seconds, []
    while time.perf_counter() < deadline:
        outcomes.append(step())
    return outcomes


def rate(steps: list[Callable[[], bool]], seconds: float) -> tuple[float, int]:
    """Repeats each step on a thread. Gives the successes a second, and the failures."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(steps)) as pool:
        outcomes = [x for each in pool.map(repeat, steps, [seconds] * len(steps)) for x in each]
    return sum(outcomes) / (time.perf_counter() - start), outcomes.count(False)


def client(url: urllib.parse.SplitResult, body: bytes) -> Callable[[], bool]:
    connection = http.client.HTTPConnection(url.netloc)

    def ask() -> bool:
        connection.request("POST", f"{url.path}:predict", body)
        response = connection.getresponse()
        return bool(response.read()) and response.status == 200

    return ask


def resident_bytes(url: urllib.parse.SplitResult) -> float:
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("GET", "/metrics")
    metrics = connection.getresponse().read().decode()
    return float(re.findall(r"^process_resident_memory_bytes (.*)", metrics, re.MULTILINE)[0])


def measure(serving: Serving, file: Path, options: argparse.Namespace) -> str:
    (artifact := serving.compile()).save(file)
    run, call = serving.call.bind(artifact.load(threads=1)), serving.call
    callers: list[Callable[[], bool]] = [lambda: run() is not None] * core_count()
    names = (path[0] for path in call.function.inputs)
    inputs = {name: x.tolist() for name, x in zip(names, call.inputs, strict=True)}
    body, command = (
        json.dumps({"inputs": inputs}).encode(),
        [sys.executable, "-m", "tf2iree", "serve"],
    )
    with subprocess.Popen(
        [*command, file, "--port=0"], stderr=subprocess.PIPE, text=True
    ) as server:
        assert server.stderr is not None
        try:
            url = urllib.parse.urlsplit(server.stderr.readline().split()[1])
            before, _ = rate(callers, options.seconds / 10)
            clients = [client(url, body) for _ in range(options.connections)]
            (first, early), warm = rate(clients, options.seconds / 4), resident_bytes(url)
            (rest, late), final = rate(clients, options.seconds * 3 / 4), resident_bytes(url)
            after, _ = rate(callers, options.seconds / 10)
        finally:
            server.terminate()
    served, direct = (first + 3 * rest) / 4, (before + after) / 2
    return (
        f"{served:.1f} requests a second, {early + late} failed, share {served / direct:.2f} of "
        f"{direct:.1f} calls; {final / 1e6:.0f} MB, memory {final / warm:.2f} times the early one"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(measure(Serving(options.model), Path(folder, "model.vmfb"), options))


if __name__ == "__main__":
    main()
