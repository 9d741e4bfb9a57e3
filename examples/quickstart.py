"""Makes a small Keras model, compiles it, runs it, and shows that it agrees with TensorFlow."""

import tempfile
from pathlib import Path

import keras
import numpy as np

import tf2iree

network = keras.Sequential(
    [keras.Input((16,)), keras.layers.Dense(32, "relu"), keras.layers.Dense(3, "softmax")]
)
x = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)

with tempfile.TemporaryDirectory() as folder:
    saved_model, artifact = Path(folder, "saved_model"), Path(folder, "model.vmfb")
    network.export(saved_model, verbose=False)

    tf2iree.compile(saved_model).save(artifact)
    model = tf2iree.load(artifact)

    print("tf2iree:   ", *model.serve(x))
    print("TensorFlow:", *network(x).numpy())
    report = tf2iree.verify(saved_model, artifact)

print(report)
raise SystemExit(not report)
