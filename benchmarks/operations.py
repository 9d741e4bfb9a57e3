"""Times single ops that have no place in the suite beside `tf.function`, on one thread.

python -m benchmarks.operations [NAME...]
"""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

import tf2iree
from tf2iree.tools.benchmarking import timing
from tf2iree.tools.benchmarking.peers import limit_tensorflow_threads

_RANDOM = np.random.default_rng(0)


def _normal(*shape: int) -> NDArray[Any]:
    return _RANDOM.standard_normal(shape, np.float32)


def _depthwise_filter_gradient(x: tf.Tensor, gradient: tf.Tensor) -> tf.Tensor:
    return tf.nn.depthwise_conv2d_backprop_filter(x, [3, 3, 96, 1], gradient, [1] * 4, "SAME")


CASES: dict[str, tuple[Callable[..., Any], list[NDArray[Any]]]] = {
    "depthwise_filter_gradient": (_depthwise_filter_gradient, [_normal(16, 28, 28, 96)] * 2),
    "unique": (tf.unique, [_RANDOM.integers(50_000, size=200_000)]),
    "svd": (tf.linalg.svd, [_normal(1, 128, 128)]),
    "singular_values": (functools.partial(tf.linalg.svd, compute_uv=False), [_normal(1, 128, 128)]),
    "small_svds": (tf.linalg.svd, [_normal(1000, 3, 3)]),
    "eigh": (tf.linalg.eigh, [_normal(1, 128, 128)]),
}
"""Each function, with its arguments. It is compiled for any size of their first axis."""


def compare(name: str, rounds: int) -> str:
    operation, arrays = CASES[name]
    signature = [tf.TensorSpec([None, *x.shape[1:]], x.dtype) for x in arrays]
    module = tf.Module()
    module.run = tf.function(lambda *xs: operation(*xs), input_signature=signature)
    runners = {
        timing.OURS: functools.partial(tf2iree.compile(module).load(threads=1).run, *arrays),
        "tensorflow": functools.partial(module.run, *map(tf.constant, arrays)),
    }
    ours, theirs = (each * 1e3 for each in timing.median_times(runners, rounds).values())
    return f"{name}: {ours:.3g} ms, tf.function {theirs:.3g} ms, ratio {theirs / ours:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    limit_tensorflow_threads(1)
    for name in options.names:
        print(compare(name, options.rounds), flush=True)


if __name__ == "__main__":
    main()
