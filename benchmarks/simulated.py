"""Counts what a call does on the simulated CUDA GPU: reuse of loads, waits and allocations.

    python -m tests.cuda_simulator python -m benchmarks.simulated [SAVED_MODEL...]

Each model's `serve` is called with one example. With no model, it counts the most elements that
one thread handles in scatters, sorts and scans of a million, whose number is unknown.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf2iree
from tests.cuda_simulator.counts import counting
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.tools.sampling import Sampler

ELEMENTS = 1_000_000

OPS: dict[str, Callable[[Any, Any], Any]] = {
    "scatter": lambda x, ids: tf.tensor_scatter_nd_update(x, ids[:, None], x),
    "segment_sum": lambda x, ids: tf.math.unsorted_segment_sum(x, ids, 3),
    "where": lambda x, ids: tf.where(x > 0),
    "argmax": lambda x, ids: tf.argmax(x),
    "top_k": lambda x, ids: tf.math.top_k(x, 10).indices,
    "sort": lambda x, ids: tf.sort(x),
    "cumsum": lambda x, ids: tf.cumsum(x),
}


def count_model(folder: Path) -> None:
    artifact = tf2iree.compile(folder, "cuda", exported_names=["serve"])
    function = Vmfb(artifact).describe().functions[0]
    call = Sampler(1, 128).call(function, np.random.default_rng(0)).bind(artifact.load())
    call()
    with counting() as counts:
        call()
    reuse = counts.multiply_adds_of_products / (counts.bytes_loaded_by_products / 4)
    print(
        f"{folder.name}: {reuse:.1f} multiply-adds for each float that products load, "
        f"{counts.waits} waits, {counts.allocations} allocations, {counts.launches} launches"
    )


def count_ops() -> None:
    """The ids are the worst for a scatter: a third of the updates go to each of three rows."""
    random = np.random.default_rng(0)
    inputs = random.integers(-3, 4, ELEMENTS).astype("f4"), random.integers(0, 3, ELEMENTS, "i4")
    signature = [tf.TensorSpec([None], each.dtype) for each in inputs]
    for name, op in OPS.items():
        model = tf2iree.compile(tf.function(op, signature, autograph=False), "cuda").load()
        with counting() as counts:
            result = model(*inputs)
        np.testing.assert_array_equal(result, op(*map(tf.constant, inputs)))
        print(f"{name}: at most {counts.most_accesses_of_a_thread} elements for a thread")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, nargs="*")
    if not (models := parser.parse_args().models):
        count_ops()
    for folder in models:
        count_model(folder)


if __name__ == "__main__":
    main()
