"""A tensor is read, and then updated in place. With threads, the update must not come first."""

import numpy as np
import tensorflow as tf

import tf2iree
from tests.random_graphs.prelude import listed, trained


@tf.function(input_signature=[tf.TensorSpec([2, 1, 16])], autograph=False)
def two_updates(x):
    y = x * 3
    product = y[0] @ trained(0, [16, 16])
    first, second = listed(y).write(0, tf.zeros([1, 16])), listed(y).write(1, product)
    return second.stack() * 2, tf.tanh(product), first.stack()


def test_every_call_reads_the_old_elements():
    x = trained(1, [2, 1, 16])
    model, expected = tf2iree.compile(two_updates).load(threads=3), two_updates(x)
    for _ in range(2000):
        for ours, wanted in zip(model(x), expected, strict=True):
            np.testing.assert_allclose(ours, wanted, atol=1e-5)


def test_an_update_that_is_joined_to_an_earlier_value_stays_behind_its_readers():
    @tf.function(input_signature=[tf.TensorSpec([4, 3])], autograph=False)
    def run(x):
        early, y = tf.sin(x), tf.cumsum(x)
        read = -y
        return read, tf.concat([tf.tensor_scatter_nd_add(y, [[1]], x[:1]), early], 0)

    x = trained(1, [4, 3])
    for ours, expected in zip(tf2iree.compile(run).load()(x), run(x), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-5)
