"""One small function for each thing that a GPU must get right."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


def _spec(*shape: int | None, dtype: str = "float32") -> Any:
    return tf.TensorSpec(shape, dtype)


def _export(*signature: Any) -> Callable[[Callable[..., Any]], Any]:
    return tf.function(input_signature=signature, autograph=False)


class Features(tf.Module):
    def __init__(self) -> None:
        normal = np.random.default_rng(0).standard_normal
        self.dense = tf.constant(normal((32, 32)) / 6, tf.float32)
        self.filters = tf.constant(normal((3, 3, 4, 4)) / 6, tf.float32)
        self.rows = tf.Variable(normal((100, 8)), dtype=tf.float32)
        self.weights = tf.Variable(normal((32, 8)) / 6, dtype=tf.float32)

    def _convolve(self, images: Any) -> Any:
        hidden = tf.nn.relu(tf.nn.conv2d(images, self.filters, 1, "SAME") + 0.1)
        return tf.reduce_mean(tf.nn.max_pool2d(hidden, 2, 2, "VALID"), [1, 2])

    @_export(_spec(64, 32), _spec(2, 16, 16, 4))
    def known_sizes(self, x: Any, images: Any) -> Any:
        return tf.nn.relu(x @ self.dense + 0.5) @ self.dense, self._convolve(images)

    @_export(_spec(None, None, None, 4))
    def unknown_sizes(self, images: Any) -> Any:
        return self._convolve(images)

    @_export(_spec(None, None, 32))
    def attention(self, x: Any) -> Any:
        scores = tf.nn.softmax(tf.matmul(x @ self.dense, x, transpose_b=True) / 6)
        return tf.concat([scores @ x, x[:, :, ::2]], -1)

    @_export(_spec(None, None, 32))
    def recurrence(self, x: Any) -> Any:
        def step(state: Any, row: Any) -> Any:
            return tf.tanh(state @ self.dense + row)

        return tf.scan(step, tf.transpose(x, [1, 0, 2]), tf.zeros_like(x[:, 0]))

    @_export(_spec(32, 32))
    def constants(self, x: Any) -> Any:
        """The sort needs no argument, so it runs once, as the model loads."""
        return x + tf.sort(self.dense)

    @_export(_spec(None, 3000))
    def reductions(self, x: Any) -> Any:
        return tf.reduce_sum(x * x), tf.reduce_sum(x, 0), tf.reduce_max(x, 1), tf.argmax(x, 1)

    @_export(_spec(None, 9))
    def sizes_from_data(self, x: Any) -> Any:
        return tf.boolean_mask(x, x > 0.5), tf.sort(x), tf.cumsum(x, 1)

    @_export(_spec(None, 5), _spec(None, 5, dtype="int32"))
    def dtypes(self, x: Any, n: Any) -> Any:
        half, wide, z = tf.cast(x, tf.float16), tf.cast(x, tf.float64), tf.complex(x, 1 - x)
        small = [tf.cast(n, dtype) * 77 for dtype in (tf.int8, tf.uint8, tf.int16)]
        large = tf.cast(n, tf.int64) * 2**40 // 7
        return half + half, tf.exp(wide) / 3, z * z, small, large, x > 0

    @_export(_spec(None, dtype="int32"))
    def index_check(self, indices: Any) -> Any:
        """Fails whenever there are three indices or more."""
        return tf.gather(self.dense, indices % 8 + 15 * tf.range(tf.size(indices)) + 2)

    @_export(_spec(None, 32), _spec(None, dtype="int32"))
    def training(self, x: Any, ids: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(x @ self.weights - tf.gather(self.rows, ids)))
        weights, rows = tape.gradient(loss, [self.weights, self.rows])
        self.weights.assign_sub(0.01 * weights)
        self.rows.scatter_sub(tf.IndexedSlices(0.1 * rows.values, rows.indices))
        return loss
