"""A tensor is returned, and a branch hands it on too, so IREE wants two kinds of memory for it."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree


@pytest.mark.parametrize("width", [3, 20_000], ids=["small", "with withheld weights"])
def test_a_branch_may_hand_on_a_returned_tensor(width):
    shift = np.random.default_rng(0).normal(size=width).astype(np.float32)

    @tf.function(input_signature=[tf.TensorSpec([1, width]), tf.TensorSpec([], tf.int32)])
    def choose(x, n):
        _, y = tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, tf.sin(y)), (0, x + shift))
        both = tf.concat([y, -y], 0)
        return y, tf.exp(tf.switch_case(n, [lambda: both, lambda: y, lambda: both * 2]))

    model, x = tf2iree.compile(choose).load(), np.ones((1, width), np.float32)
    for n in range(4):
        for ours, expected in zip(model(x, n), choose(x, n), strict=True):
            np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6, strict=True)
