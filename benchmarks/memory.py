"""Measures the memory of a loaded model over the bare runtime's, and its growth over many calls.

python -m benchmarks.memory MODEL.vmfb [--calls 10000]
"""

from __future__ import annotations

import argparse
from pathlib import Path

import tf2iree
from benchmarks.processes import resident_megabytes
from tf2iree.runtime.calls import select_function
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.tools.benchmarking.timing import sample_call

WARM_UP_CALLS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("artifact", type=Path)
    parser.add_argument("--calls", type=int, default=10_000)
    options = parser.parse_args()

    call = sample_call(select_function(Vmfb(options.artifact).describe().functions, None), 1, {})
    bare = resident_megabytes()
    run = call.bind(tf2iree.load(options.artifact, threads=1))
    loaded = resident_megabytes() - bare
    for _ in range(WARM_UP_CALLS):
        run()
    warm = resident_megabytes() - bare
    for _ in range(options.calls):
        run()
    growth = resident_megabytes() - bare - warm
    size = options.artifact.stat().st_size / 1e6
    print(
        f"{options.artifact.stem}: the artifact is {size:.1f} MB; loaded {loaded:.1f} MB "
        f"({loaded / size:.2f} times); with activations {warm:.1f} MB ({warm / size:.2f} times); "
        f"{growth:+.2f} MB after {options.calls:,} calls"
    )


if __name__ == "__main__":
    main()
