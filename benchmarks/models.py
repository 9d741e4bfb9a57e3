"""Writes the full-size SavedModels, with the unknown batch that a plain export gives.

    python -m benchmarks.models OUT [NAME...]

The default ones have seeded weights and need only Keras, as do those that the kernels were not
tuned for (`--untuned`). Those in `PRETRAINED` and `GENERATORS` come from Hugging Face, and are
built only when named. They need `tf-keras` and `transformers==4.49.0` (4.57 cannot read their
weights into TensorFlow), best kept in an environment of their own.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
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


def unet() -> keras.Model:
    """For images of any size."""

    def block(x: keras.KerasTensor, width: int) -> keras.KerasTensor:
        for _ in range(2):
            x = layers.Conv2D(width, 3, padding="same", activation="relu")(x)
        return x

    x = inputs = keras.Input((None, None, 3))
    skips = []
    for width in (16, 32, 64):
        skips.append(block(x, width))
        x = layers.MaxPooling2D()(skips[-1])
    x = block(x, 128)
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 3, 2, "same")(x)
        x = block(layers.Concatenate()([x, skip]), skip.shape[-1])
    return keras.Model(inputs, layers.Conv2D(4, 1, activation="softmax")(x))


def feature_pyramid() -> keras.Model:
    """As a small detector has it: split and joined stages, then upsampling."""

    def conv(x: keras.KerasTensor, width: int, side: int, stride: int = 1) -> keras.KerasTensor:
        x = layers.Conv2D(width, side, stride, "same", use_bias=False)(x)
        return layers.LeakyReLU(0.1)(layers.BatchNormalization()(x))

    inputs = keras.Input((320, 320, 3))
    x, stages = conv(inputs, 16, 3, 2), []
    for width in (32, 64, 128, 256):
        a, b = keras.ops.split(conv(conv(x, width, 3, 2), width, 1), 2, axis=-1)
        c = b + conv(conv(b, width // 2, 3), width // 2, 3)
        stages.append(x := conv(layers.Concatenate()([a, b, c]), width, 1))
    for stage, interpolation in ((stages[2], "nearest"), (stages[1], "bilinear")):
        x = layers.Concatenate()([layers.UpSampling2D(interpolation=interpolation)(x), stage])
        x = conv(conv(x, stage.shape[-1], 1), stage.shape[-1], 3)
    return keras.Model(inputs, layers.Conv2D(85, 1, activation="sigmoid")(x))


def vision_transformer() -> keras.Model:
    inputs = keras.Input((224, 224, 3))
    x = layers.Reshape((196, 192))(layers.Conv2D(192, 16, 16)(inputs))
    for _ in range(6):
        y = layers.LayerNormalization()(x)
        x += layers.MultiHeadAttention(3, 64)(y, y)
        x += layers.Dense(192)(layers.Dense(768, "gelu")(layers.LayerNormalization()(x)))
    return keras.Model(inputs, layers.Dense(100)(layers.GlobalAveragePooling1D()(x)))


def temporal_convolutions() -> keras.Model:
    inputs = keras.Input((1000, 12))
    x = layers.Conv1D(64, 1)(inputs)
    for rate in (1, 2, 4, 8, 16, 32):
        x += layers.Conv1D(64, 3, padding="causal", dilation_rate=rate, activation="relu")(x)
    return keras.Model(inputs, layers.Dense(5)(layers.GlobalMaxPooling1D()(x)))


def style_transfer() -> keras.Model:
    """From image to image, through residual blocks and transposed convolutions."""
    inputs = keras.Input((192, 192, 3))
    x = layers.Conv2D(32, 9, padding="same", activation="relu")(inputs)
    for width in (64, 128):
        x = layers.Conv2D(width, 3, 2, "same", activation="relu")(x)
    for _ in range(3):
        y = layers.Conv2D(128, 3, padding="same", activation="relu")(x)
        x += layers.Conv2D(128, 3, padding="same")(y)
    for width in (64, 32):
        x = layers.Conv2DTranspose(width, 3, 2, "same", activation="relu")(x)
    return keras.Model(inputs, layers.Conv2D(3, 9, padding="same", activation="tanh")(x))


def image_generator() -> keras.Model:
    inputs = keras.Input((100,))
    x = layers.Reshape((4, 4, 512))(layers.Dense(4 * 4 * 512, "relu")(inputs))
    for width in (256, 128, 64):
        x = layers.Conv2DTranspose(width, 4, 2, "same", activation="relu")(x)
    return keras.Model(inputs, layers.Conv2DTranspose(3, 4, 2, "same", activation="tanh")(x))


def super_resolution() -> keras.Model:
    inputs = keras.Input((96, 96, 3))
    x = layers.Conv2D(48, 5, padding="same")(inputs)
    for _ in range(4):
        y = layers.PReLU(shared_axes=[1, 2])(layers.Conv2D(48, 3, padding="same")(x))
        x += layers.Conv2D(48, 3, padding="same")(y)
    x = layers.Conv2D(48, 3, padding="same", activation="relu")(layers.UpSampling2D()(x))
    return keras.Model(inputs, layers.Conv2D(3, 3, padding="same")(x))


def image_translation() -> keras.Model:
    """Strided convolutions down, and transposed ones up, with skips between them."""
    x = inputs = keras.Input((128, 128, 3))
    skips = []
    for width in (32, 64, 128, 256):
        skips.append(x := layers.LeakyReLU(0.2)(layers.Conv2D(width, 4, 2, "same")(x)))
    for skip in reversed(skips[:-1]):
        x = layers.BatchNormalization()(layers.Conv2DTranspose(skip.shape[-1], 4, 2, "same")(x))
        x = layers.Concatenate()([layers.ReLU()(x), skip])
    return keras.Model(inputs, layers.Conv2DTranspose(3, 4, 2, "same", activation="tanh")(x))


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
    "convnext_tiny": lambda: application(keras.applications.ConvNeXtTiny),
    "nasnet_mobile": lambda: keras.applications.NASNetMobile(weights=None),
    "efficientnet_v2_b0": lambda: application(keras.applications.EfficientNetV2B0),
    "unet": unet,
    "feature_pyramid": feature_pyramid,
    "vision_transformer": vision_transformer,
    "temporal_convolutions": temporal_convolutions,
    "gru": lambda: recurrent(layers.GRU(192)),
    "bidirectional_lstm": lambda: recurrent(layers.Bidirectional(layers.LSTM(96))),
    "style_transfer": style_transfer,
    "image_generator": image_generator,
    "mobilenet_v1": lambda: application(keras.applications.MobileNet),
}
HELD_OUT: dict[str, Callable[[], keras.Model]] = {
    "super_resolution": super_resolution,
    "image_translation": image_translation,
    "wide_mobilenet_v2": lambda: application(partial(keras.applications.MobileNetV2, alpha=1.4)),
    "resnet50_v2": lambda: application(keras.applications.ResNet50V2),
}
"""These are timed and never profiled. One that is gets moved to `UNTUNED`."""
PRETRAINED = {
    "minilm": ("TFAutoModel", "sentence-transformers/all-MiniLM-L6-v2"),
    "distilgpt2": ("TFAutoModelForCausalLM", "distilbert/distilgpt2"),
    "hf_resnet50": ("TFAutoModelForImageClassification", "microsoft/resnet-50"),
}
GENERATORS = {
    "gpt2_generate": ("TFAutoModelForCausalLM", "distilbert/distilgpt2"),
    "t5_generate": ("TFAutoModelForSeq2SeqLM", "google-t5/t5-small"),
}
PROMPT_TOKENS, NEW_TOKENS = 16, 128


def save_generator(name: str, path: Path) -> None:
    """Saves greedy decoding that never stops early."""
    import transformers

    loader, repository = GENERATORS[name]
    model, module = getattr(transformers, loader).from_pretrained(repository), tf.Module()
    settings = {
        "max_new_tokens": NEW_TOKENS,
        "eos_token_id": model.config.vocab_size,
        "pad_token_id": 0,
    }

    def generate(input_ids: tf.Tensor, attention_mask: tf.Tensor) -> tf.Tensor:
        return model.generate(input_ids, attention_mask=attention_mask, **settings)

    signature = [tf.TensorSpec([1, PROMPT_TOKENS], tf.int32)] * 2
    module.weights, module.generate = (
        model.variables,
        tf.function(generate, input_signature=signature),
    )
    tf.saved_model.save(module, str(path))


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
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()

    usual = HELD_OUT if options.held_out else UNTUNED if options.untuned else SEEDED
    for name in options.names or usual:
        path = options.out / name
        if (path / "saved_model.pb").exists():
            continue
        if name in PRETRAINED:
            save_pretrained(name, path)
        elif name in GENERATORS:
            save_generator(name, path)
        else:
            keras.utils.set_random_seed(0)
            (SEEDED | UNTUNED | HELD_OUT)[name]().export(str(path), verbose=False)
        print(f"wrote {name}", flush=True)


if __name__ == "__main__":
    main()
