"""Shows how the cost of compiling grows with ten times the nodes, inputs, variables or exports.

    python -m benchmarks.scaling [KIND ...] [--rounds 3]

The time of a model with one of the kind, which is mostly that of starting up, is taken off both.
Memory is the whole peak, as the smaller model adds less to it than the noise does.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import cost, median_costs

WIDTH = 32
ROWS = tf.TensorSpec([None, WIDTH])


def _variables(count: int, *shape: int) -> list[tf.Variable]:
    return [tf.Variable(tf.random.normal(shape)) for _ in range(count)]


def residual_network(layers: int) -> tf.Module:
    module = tf.Module()
    module.kernels, module.biases = _variables(layers, WIDTH, WIDTH), _variables(layers, WIDTH)

    @tf.function(input_signature=[ROWS])
    def serve(x: tf.Tensor) -> tf.Tensor:
        for kernel, bias in zip(module.kernels, module.biases, strict=True):
            x += tf.tanh(x @ kernel + bias)
        return x

    module.serve = serve
    return module


def feature_columns(inputs: int) -> tf.Module:
    """Each input has a batch size of its own, as far as the compiler knows."""
    module = tf.Module()
    (module.kernel,) = _variables(1, inputs, WIDTH)
    module.serve = tf.function(
        lambda *columns: tf.concat(columns, 1) @ module.kernel,
        input_signature=[tf.TensorSpec([None, 1])] * inputs,
    )
    return module


def heads(outputs: int) -> tf.Module:
    module = tf.Module()
    module.kernels = _variables(outputs, WIDTH, 4)
    module.serve = tf.function(
        lambda x: [tf.tanh(x @ kernel) for kernel in module.kernels], input_signature=[ROWS]
    )
    return module


def moving_averages(variables: int) -> tf.Module:
    module = tf.Module()
    module.averages = _variables(variables, WIDTH)

    @tf.function(input_signature=[ROWS])
    def update(x: tf.Tensor) -> tf.Tensor:
        mean = tf.reduce_mean(x, 0)
        for average in module.averages:
            average.assign(0.9 * average + 0.1 * mean)
        return mean

    module.update = update
    return module


def layers_apart(exports: int) -> tf.Module:
    module = tf.Module()
    module.kernels = _variables(exports, WIDTH, WIDTH)

    def layer(kernel: tf.Variable) -> object:
        return tf.function(lambda x: tf.tanh(x @ kernel), input_signature=[ROWS])

    for number, kernel in enumerate(module.kernels):
        setattr(module, f"layer_{number}", layer(kernel))
    return module


KINDS: dict[str, tuple[Callable[[int], tf.Module], int]] = {
    "layers": (residual_network, 100),
    "inputs": (feature_columns, 20),
    "outputs": (heads, 20),
    "variables": (moving_averages, 20),
    "exports": (layers_apart, 10),
}
"""What builds each kind of model, and the count in the smaller one."""


def save(kind: str, count: int, folder: Path) -> Path:
    path = folder / f"{kind}_{count}"
    tf.saved_model.save(KINDS[kind][0](count), str(path), signatures={})
    return path


def measure(kind: str, rounds: int) -> None:
    count = KINDS[kind][1]
    with tempfile.TemporaryDirectory() as folder:
        models = [save(kind, each, Path(folder)) for each in (1, count, 10 * count)]
        command = partial(cost, "tf2iree", "compile", TF2IREE_CACHE="off")
        jobs = [partial(command, each, "-o", f"{each}.vmfb") for each in models]
        base, small, large = median_costs(jobs, rounds)
    print(f"1: {base}; {count} {kind}: {small}; {10 * count} {kind}: {large}")
    time = (large.seconds - base.seconds) / (small.seconds - base.seconds)
    memory = large.megabytes / small.megabytes
    print(f"ten times the {kind}: {time:.1f} times the time, {memory:.1f} times the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=[*KINDS], help=", ".join(KINDS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for kind in options.kinds:
        measure(kind, options.rounds)


if __name__ == "__main__":
    main()
