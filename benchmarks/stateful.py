"""Times functions that update variables beside `tf.function`, on one thread.

    python -m benchmarks.stateful [SAVED_MODEL...]

It times a training step of an MLP with Adam, and the serving function of each model given.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import keras
import tensorflow as tf

import tf2iree
from benchmarks.models import mlp
from tf2iree.runtime.calls import Call, select_function
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.tools.benchmarking import timing
from tf2iree.tools.benchmarking.peers import Workload, limit_tensorflow_threads

BATCH = 32
ROUNDS = 7


class Trainer(tf.Module):
    def __init__(self, batch: int | None) -> None:
        signature = [tf.TensorSpec([batch, 784]), tf.TensorSpec([batch], tf.int32)]
        self.train = tf.function(self._train, input_signature=signature)
        keras.utils.set_random_seed(0)
        self.network = mlp()
        self.optimizer = keras.optimizers.Adam()
        self.optimizer.build(self.network.trainable_variables)
        self.state = [each.value for each in self.network.variables + self.optimizer.variables]

    def _train(self, images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        weights = self.network.trainable_variables
        with tf.GradientTape() as tape:
            losses = keras.losses.sparse_categorical_crossentropy(labels, self.network(images))
            loss = tf.reduce_mean(losses)
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss


def compare(model: Path, batch: int, cache: Path) -> str:
    artifact = tf2iree.compile(model)
    traces = select_function(Vmfb(artifact).describe().functions, None)
    call = timing.sample_call(traces, batch, {})
    labelled = tuple(each % 10 if each.dtype.kind == "i" else each for each in call.inputs)
    work = Workload(model, Call(call.function, labelled), 1, cache)
    race = timing.race(artifact.load(threads=1), work, ["tensorflow"], ROUNDS)
    if race.failures:
        return f"{model.name}: {race.failures}"
    ours, theirs = (race.seconds[each] * 1e3 for each in (timing.OURS, "tensorflow"))
    return f"{model.name}: {ours:.3g} ms, tf.function {theirs:.3g} ms, ratio {race.ratio:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path, nargs="*")
    options = parser.parse_args()
    limit_tensorflow_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, batch in (("adam_step", BATCH), ("adam_step_of_any_batch", None)):
            tf.saved_model.save(Trainer(batch), str(Path(folder, name)))
            print(compare(Path(folder, name), BATCH, Path(folder)), flush=True)
        for model in options.models:
            print(compare(model, 1, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
