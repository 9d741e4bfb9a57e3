"""Shows how the cost of compiling grows when a graph has ten times the nodes.

    python -m benchmarks.scaling [--layers 100]

The cost of a one-layer model, which is mostly that of importing TensorFlow, is taken off both.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import Cost, cost

WIDTH = 32


def compile_residual_network(layers: int, folder: Path) -> Cost:
    module = tf.Module()
    module.kernels = [tf.Variable(tf.random.normal([WIDTH, WIDTH])) for _ in range(layers)]
    module.biases = [tf.Variable(tf.random.normal([WIDTH])) for _ in range(layers)]

    @tf.function(input_signature=[tf.TensorSpec([None, WIDTH])])
    def serve(x: tf.Tensor) -> tf.Tensor:
        for kernel, bias in zip(module.kernels, module.biases, strict=True):
            x += tf.tanh(x @ kernel + bias)
        return x

    module.serve = serve
    tf.saved_model.save(module, str(folder / str(layers)))
    return cost("tf2iree", "compile", folder / str(layers), "-o", folder / "model.vmfb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--layers", type=int, default=100, help="of the smaller graph")
    layers = parser.parse_args().layers
    with tempfile.TemporaryDirectory() as folder:
        counts = (1, layers, 10 * layers)
        base, small, large = (compile_residual_network(each, Path(folder)) for each in counts)
    print(f"1 layer: {base}; {layers} layers: {small}; {10 * layers} layers: {large}")
    time = (large.seconds - base.seconds) / (small.seconds - base.seconds)
    memory = (large.megabytes - base.megabytes) / (small.megabytes - base.megabytes)
    print(f"ten times the nodes: {time:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
