"""Writes the full-size SavedModels, with the unknown batch that a plain export gives.

    python -m benchmarks.models OUT [NAME...]

The default ones have seeded weights and need only Keras, as do those that the kernels were not
tuned for (`--untuned`). `minilm` and `distilgpt2` are pretrained models from Hugging Face, built
only when named. They need `tf-keras` and `transformers==4.49.0` (4.57 cannot read their weights
into TensorFlow), best kept in an environment of their own.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def mlp() -> keras.Model:
    x = inputs = keras.Input((784,))
    for width in (256, 128):
        x = layers.Dense(width, "relu")(x)
    return keras.Model(inputs, layers.Dense(10, "softmax")(x))


def lstm() -> keras.Model:
    inputs = keras.Input((100, 64))
    x = layers.LSTM(128)(layers.LSTM(128, return_sequences=True)(inputs))
    return keras.Model(inputs, layers.Dense(10)(x))


def encoder() -> keras.Model:
    inputs = keras.Input((128,), dtype="int32")
    x = layers.LayerNormalization()(layers.Embedding(8000, 384)(inputs))
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(12, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(384)(layers.Dense(1536, "gelu")(x)))
    return keras.Model(inputs, x)


def recurrent(layer: keras.layers.Layer) -> keras.Model:
    inputs = keras.Input((80, 40))
    return keras.Model(inputs, layers.Dense(12)(layer(inputs)))


def application(build: Callable[..., keras.Model]) -> keras.Model:
    """Calibrates batch norm on one batch; otherwise the output is nearly constant."""
    model = build(weights=None, classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    shape = [size or 224 for size in model.input_shape[1:]]
    model(np.random.default_rng(0).random((4, *shape), np.float32), training=True)
    return model


SEEDED: dict[str, Callable[[], keras.Model]] = {
    "mlp": mlp,
    "lstm": lstm,
    "encoder": encoder,
    "mobilenet_v2": lambda: application(keras.applications.MobileNetV2),
    "efficientnet_b0": lambda: application(keras.applications.EfficientNetB0),
    "resnet50": lambda: application(keras.applications.ResNet50),
}
UNTUNED: dict[str, Callable[[], keras.Model]] = {
    "densenet121": lambda: application(keras.applications.DenseNet121),
    "inception_v3": lambda: application(keras.applications.InceptionV3),
    "mobilenet_v3": lambda: application(keras.applications.MobileNetV3Large),
    "xception": lambda: application(keras.applications.Xception),
    "gru": lambda: recurrent(layers.GRU(192)),
    "bidirectional_lstm": lambda: recurrent(layers.Bidirectional(layers.LSTM(96))),
}
PRETRAINED = {
    "minilm": ("TFAutoModel", "sentence-transformers/all-MiniLM-L6-v2"),
    "distilgpt2": ("TFAutoModelForCausalLM", "distilbert/distilgpt2"),
}


def save_pretrained(name: str, path: Path) -> None:
    import transformers

    loader, repository = PRETRAINED[name]
    model = getattr(transformers, loader).from_pretrained(repository)
    serving = model.serving.get_concrete_function(model.input_signature)
    tf.saved_model.save(model, str(path), signatures=serving)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--untuned", action="store_true")
    options = parser.parse_args()

    for name in options.names or (UNTUNED if options.untuned else SEEDED):
        path = options.out / name
        if (path / "saved_model.pb").exists():
            continue
        if name in PRETRAINED:
            save_pretrained(name, path)
        else:
            keras.utils.set_random_seed(0)
            (SEEDED | UNTUNED)[name]().export(str(path), verbose=False)
        print(f"wrote {name}", flush=True)


if __name__ == "__main__":
    main()
