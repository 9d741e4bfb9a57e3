"""Times Keras models in mixed precision beside their `float32` twins, on one thread.

python -m benchmarks.mixed [NAME...]
"""

from __future__ import annotations

import argparse

import keras

import tf2iree
from benchmarks.models import SEEDED
from tf2iree.runtime.calls import select_function
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.tools.benchmarking import timing

_POLICIES = ("float32", "mixed_float16", "mixed_bfloat16")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=["lstm", "encoder", "mobilenet_v2"])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    for name in options.names:
        runners = {}
        for policy in _POLICIES:
            keras.mixed_precision.set_global_policy(policy)
            keras.utils.set_random_seed(0)
            artifact = tf2iree.compile(SEEDED[name](), exported_names=["serve"])
            call = timing.sample_call(
                select_function(Vmfb(artifact).describe().functions, None), 1, {}
            )
            runners[policy] = call.bind(artifact.load(threads=1))
        seconds = timing.median_times(runners, options.rounds)
        for policy in _POLICIES[1:]:
            ratio = seconds["float32"] / seconds[policy]
            print(f"{name} {policy}: {seconds[policy] * 1e3:.3g} ms, ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
