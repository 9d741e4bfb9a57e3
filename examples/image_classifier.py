"""Trains a small image classifier, compiles the live Keras model, and classifies new images."""

import keras
import numpy as np
from keras import layers

import tf2iree

CLASSES = ["horizontal", "vertical"]
random = np.random.default_rng(0)


def striped_images(count):
    labels = random.integers(0, 2, count)
    stripes = np.broadcast_to(np.arange(16)[:, None] % 4 < 2, (16, 16))
    images = np.where(labels[:, None, None], stripes.T, stripes) * 160.0
    images += random.uniform(0, 95, images.shape)
    return images[..., None].astype(np.float32), labels


keras.utils.set_random_seed(0)
network = keras.Sequential(
    [
        keras.Input((16, 16, 1)),
        layers.Rescaling(1 / 255),
        layers.Conv2D(16, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dense(len(CLASSES), "softmax"),
    ]
)
network.compile("adam", "sparse_categorical_crossentropy")
network.fit(*striped_images(256), epochs=3, verbose=0)

model = tf2iree.compile(network).load()

images, labels = striped_images(5)  # Any batch size works.
for scores, label in zip(model.serve(images), labels, strict=True):
    print(f"{CLASSES[scores.argmax()]:10} {scores.max():.0%}  (it is {CLASSES[label]})")
