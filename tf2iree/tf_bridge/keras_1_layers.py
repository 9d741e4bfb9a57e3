"""The layers of Keras 1 that later versions dropped, for inference.

Each creates its weights in the order in which a file has them.
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf
import tf_keras


class Highway(tf_keras.layers.Layer):
    """A dense layer with a gate, which chooses between its result and its input."""

    def __init__(self, activation: str, use_bias: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.activation, self.use_bias = tf_keras.activations.get(activation), use_bias

    def build(self, shape: Any) -> None:
        units = shape[-1]
        self.kernel = self.add_weight("kernel", [units, units])
        self.gate_kernel = self.add_weight("gate_kernel", [units, units])
        self.bias = self.add_weight("bias", [units]) if self.use_bias else 0.0
        self.gate_bias = self.add_weight("gate_bias", [units]) if self.use_bias else 0.0

    def call(self, x: Any) -> Any:
        gate = tf.sigmoid(x @ self.gate_kernel + self.gate_bias)
        return gate * self.activation(x @ self.kernel + self.bias) + (1 - gate) * x


class MaxoutDense(tf_keras.layers.Layer):
    """The maximum of several dense layers."""

    def __init__(self, units: int, nb_feature: int, use_bias: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.units, self.count, self.use_bias = units, nb_feature, use_bias

    def build(self, shape: Any) -> None:
        self.kernel = self.add_weight("kernel", [self.count, shape[-1], self.units])
        self.bias = self.add_weight("bias", [self.count, self.units]) if self.use_bias else 0.0

    def call(self, x: Any) -> Any:
        return tf.reduce_max(tf.einsum("bi,cio->bco", x, self.kernel) + self.bias, axis=1)


class ParametricSoftplus(tf_keras.layers.Layer):
    """A softplus between two learnt scales."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.supports_masking = True

    def build(self, shape: Any) -> None:
        self.alpha, self.beta = (self.add_weight(name, shape[1:]) for name in ("alpha", "beta"))

    def call(self, x: Any) -> Any:
        return self.alpha * tf.nn.softplus(self.beta * x)


class SReLU(tf_keras.layers.Layer):
    """The identity on a learnt interval, with a learnt slope on either side."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.supports_masking = True

    def build(self, shape: Any) -> None:
        self.start, self.left_slope, self.width, self.right_slope = (
            self.add_weight(name, shape[1:]) for name in ("t_left", "a_left", "t_right", "a_right")
        )

    def call(self, x: Any) -> Any:
        end = self.start + tf.abs(self.width)
        below, above = tf.minimum(x - self.start, 0), tf.maximum(x - end, 0)
        inside = tf.minimum(tf.maximum(x, self.start), end)
        return inside + self.left_slope * below + self.right_slope * above


class MergeProduct(tf_keras.layers.Dot):
    """`Merge` in its modes `dot` and `cos`."""

    def __init__(self, is_cosine: bool, **options: Any) -> None:
        super().__init__(**options)
        self.is_cosine = is_cosine

    def _merge_function(self, inputs: list[Any]) -> Any:
        x, y = inputs
        if max(x.shape.rank, y.shape.rank) > 3:
            raise ValueError("beyond three axes, the product depends on the backend of Keras")
        dot = super()._merge_function
        if not self.is_cosine:
            return dot([x, y])
        lengths = tf.maximum(tf.sqrt(dot([x, x]) * dot([y, y])), 1e-7)
        return tf.expand_dims(dot([x, y]) / lengths, 1)


LAYERS = {
    each.__name__: each for each in (Highway, MaxoutDense, ParametricSoftplus, SReLU, MergeProduct)
}
