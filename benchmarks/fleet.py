"""Compares a file for three x86 levels with one for the highest of them that this CPU has.

python -m benchmarks.fleet MODEL
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

from benchmarks.compiled import Serving
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.tools.benchmarking import timing

LEVELS = {None: "x86-64-v2", "avx2": "x86-64-v3", "avx512": "x86-64-v4"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    serving, runners, sizes = Serving(options.model), {}, {}
    for name, cpu in (("one", LEVELS[find_cpu("host").kernel_isa]), ("three", [*LEVELS.values()])):
        artifact = serving.compile(cpu=cpu)
        start, sizes[name] = time.perf_counter(), len(artifact)
        runners[name] = serving.call.bind(artifact.load(threads=1))
        print(f"{name}: {sizes[name] / 1e6:.1f} MB, loaded in {time.perf_counter() - start:.3f} s")
    seconds = timing.median_times(runners, options.rounds)
    size, speed = sizes["three"] / sizes["one"], seconds["one"] / seconds["three"]
    print(f"{options.model.name}: size {size:.3f}, speed {speed:.2f}")


if __name__ == "__main__":
    main()
