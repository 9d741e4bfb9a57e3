"""Shows how the cost of compiling grows when a graph has ten times the nodes.

    python -m benchmarks.scaling [--layers 100] [--rounds 3]

The time of a one-layer model, which is mostly that of starting up, is taken off both.
Memory is the whole peak, as the smaller graph adds less to it than the noise does.
"""

from __future__ import annotations

import argparse
import tempfile
from functools import partial
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import cost, median_costs

WIDTH = 32


def save_residual_network(layers: int, folder: Path) -> Path:
    module = tf.Module()
    module.kernels = [tf.Variable(tf.random.normal([WIDTH, WIDTH])) for _ in range(layers)]
    module.biases = [tf.Variable(tf.random.normal([WIDTH])) for _ in range(layers)]

    @tf.function(input_signature=[tf.TensorSpec([None, WIDTH])])
    def serve(x: tf.Tensor) -> tf.Tensor:
        for kernel, bias in zip(module.kernels, module.biases, strict=True):
            x += tf.tanh(x @ kernel + bias)
        return x

    module.serve = serve
    tf.saved_model.save(module, str(path := folder / str(layers)))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--layers", type=int, default=100, help="of the smaller graph")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    layers = options.layers
    with tempfile.TemporaryDirectory() as folder:
        models = [save_residual_network(each, Path(folder)) for each in (1, layers, 10 * layers)]
        jobs = [partial(cost, "tf2iree", "compile", each, "-o", f"{each}.vmfb") for each in models]
        base, small, large = median_costs(jobs, options.rounds)
    print(f"1 layer: {base}; {layers} layers: {small}; {10 * layers} layers: {large}")
    time = (large.seconds - base.seconds) / (small.seconds - base.seconds)
    memory = large.megabytes / small.megabytes
    print(f"ten times the nodes: {time:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
