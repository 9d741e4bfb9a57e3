"""Seeded weights under which every part of a Keras model matters to its result."""

import math

import keras
import numpy as np


def randomize(model, random):
    """Keras's own initialisers leave biases at 0, and shrink the signal from layer to layer."""
    for weight in model.weights:
        if "float" not in weight.dtype or not (weight.trainable or "moving" in weight.name):
            continue
        if weight.name in ("gamma", "scale", "moving_variance") or "layer_scale" in weight.path:
            weight.assign(random.uniform(0.5, 1.5, weight.shape))
        elif len(weight.shape) > 1:
            inputs = weight.shape[: -2 if "depthwise" in weight.path else -1]
            weight.assign(random.standard_normal(weight.shape) * math.sqrt(2 / math.prod(inputs)))
        else:
            weight.assign(random.standard_normal(weight.shape) * 0.2)


def calibrate(model, inputs):
    """Gives each batch norm the statistics of its input, so that deep models keep their scale."""
    norms = [each for each in model.layers if isinstance(each, keras.layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        model(inputs, training=True)
    for norm in norms:  # A channel that was constant would magnify rounding errors without bound.
        variance = norm.moving_variance.numpy()
        norm.moving_variance.assign(np.maximum(variance, 0.1 * variance.mean()))
