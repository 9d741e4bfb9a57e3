"""Compiles each built-in Keras layer with an unknown batch size, and compares with TensorFlow.

python -m tests.slow.keras_layers [NAME ...]
"""

import argparse
import functools
import inspect
import itertools
import sys
import tempfile

import keras
import numpy as np
import tensorflow as tf

import tf2iree

from .layer_samples import LIMITS, SAMPLES
from .weights import randomize

LAYERS_IN_A_MODULE = 24


def built_in_layers():
    classes = (each for _, each in inspect.getmembers(keras.layers, inspect.isclass))
    return {each.__name__ for each in classes if issubclass(each, keras.Layer)}


def draw(random, given, batch):
    shape = (batch, *given.shape)
    values = random.uniform(0, given.high, shape) if given.high else random.standard_normal(shape)
    return values.astype(given.dtype)


def add_endpoint(archive, name, random):
    sample = SAMPLES[name]
    layer = sample.make()
    inputs = [keras.Input(each.shape, dtype=each.dtype) for each in sample.inputs]
    sample.call(layer, *inputs)
    randomize(layer, random)
    archive.track(layer)
    called = functools.partial(layer, training=True) if sample.is_training else layer
    signature = [tf.TensorSpec(each.shape, each.dtype) for each in inputs]
    archive.add_endpoint(
        name, lambda *arrays: tf.nest.flatten(sample.call(called, *arrays)), signature
    )


def failures(names):
    """Gives the layers that fail, and prints why. A module that cannot compile is halved."""
    random, archive = np.random.default_rng(0), keras.export.ExportArchive()
    for name in names:
        add_endpoint(archive, name, random)
    with tempfile.TemporaryDirectory() as folder:
        archive.write_out(folder, verbose=False)
        try:
            artifact = tf2iree.compile(folder, exported_names=names)
        except tf2iree.Error as error:
            if len(names) > 1:
                return failures(names[::2]) + failures(names[1::2])
            print(f"FAIL {names[0]}: {error}", *getattr(error, "__notes__", ()), flush=True)
            return names
        calls = {
            name: [tuple(draw(random, each, n) for each in SAMPLES[name].inputs) for n in (1, 4)]
            for name in names
        }
        report = tf2iree.verify(folder, artifact, inputs=calls)
    failed = [check for check in report.checks if not check.passed]
    print(*failed, f"{len(report.checks) - len(failed)} calls agree", sep="\n", flush=True)
    return [name for name in names if any(each.call.startswith(f"{name}(") for each in failed)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = parser.parse_args().names or list(SAMPLES)
    if missing := {*built_in_layers(), *names} - SAMPLES.keys() - LIMITS.keys():
        parser.error(f"layer_samples.py has no sample for {', '.join(sorted(missing))}")
    keras.utils.set_random_seed(0)
    starts = range(0, len(names), LAYERS_IN_A_MODULE)
    groups = (names[start : start + LAYERS_IN_A_MODULE] for start in starts)
    failed = list(itertools.chain.from_iterable(map(failures, groups)))
    print(f"{len(names) - len(failed)} of {len(names)} layers agree with TensorFlow")
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
