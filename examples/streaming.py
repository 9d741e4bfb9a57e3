"""Compiles a filter that remembers its past between calls, and saves and restores that state."""

import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf2iree

WINDOW = 4


class MovingAverage(tf.Module):
    def __init__(self):
        self.history = tf.Variable(tf.zeros(WINDOW - 1))

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def feed(self, block):
        samples = tf.concat([self.history, block], axis=0)
        self.history.assign(samples[1 - WINDOW :])
        count = tf.shape(block)[0]
        return tf.add_n([samples[lag : lag + count] for lag in range(WINDOW)]) / WINDOW


artifact = tf2iree.compile(MovingAverage())
signal = np.arange(4, 44, 4, dtype=np.float32)

model = artifact.load()
print("first block: ", model.feed(signal[:6]))

with tempfile.TemporaryDirectory() as folder:
    model.variables.save(Path(folder, "state.npz"))
    resumed = artifact.load()  # Each load has variables of its own.
    resumed.variables.restore(Path(folder, "state.npz"))
print("second block:", resumed.feed(signal[6:]))

model.variables.reset()
print("all at once: ", model.feed(signal))
