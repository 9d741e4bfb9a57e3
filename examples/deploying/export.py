"""Trains a network that tells stripes apart, and compiles it for the other examples here.

It writes `stripes/`, a C library; `web/`, WebAssembly; and `versions/1/model.vmfb`.
"""

from pathlib import Path

import keras
import numpy as np
from keras import layers

import tf2iree

random = np.random.default_rng(0)
is_vertical = random.integers(0, 2, 256)
horizontal = np.broadcast_to(np.arange(64)[:, None] % 8 < 4, (64, 64))
images = np.where(is_vertical[:, None, None], horizontal.T, horizontal)[..., None]

keras.utils.set_random_seed(0)
network = keras.Sequential(
    [
        keras.Input((64, 64, 1), name="image"),
        layers.Conv2D(16, 5, 2, activation="relu"),
        layers.GlobalAveragePooling2D(),
        layers.Dense(2, "softmax"),
    ]
)
network.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
network.fit(images + random.normal(0, 0.2, images.shape), is_vertical, epochs=5, verbose=0)
network.export("saved_model", verbose=False)

tf2iree.compile("saved_model", "c", exported_names=["serve"]).save("stripes")
tf2iree.compile("saved_model", "wasm", exported_names=["serve"]).save("web")
Path("versions/1").mkdir(parents=True, exist_ok=True)
tf2iree.compile("saved_model").save("versions/1/model.vmfb")
