"""IREE confuses the copies of tensors that are computed from sizes alone."""

import numpy as np
import tensorflow as tf

import tf2iree

traced = tf.function(input_signature=[tf.TensorSpec([None])])


class Generating(tf.Module):
    def __init__(self):
        self.counts = [tf.Variable(0.0) for _ in range(3)]

    @traced
    def keeps_sizes(self, x):
        count = tf.cast(tf.size(x), tf.float32)
        values = [count, count * 2, count * 2 + 1]
        for variable, value in zip(self.counts, values, strict=True):
            variable.assign(value)
        return values[::-1]

    @traced
    def updates_a_range(self, x):
        numbers = tf.range(tf.size(x)) + 10
        return numbers, tf.tensor_scatter_nd_update(numbers, [[0]], [7])

    @traced
    def draws_with_a_constant_seed(self, x):
        return tf.random.stateless_uniform(tf.shape(x), [1, 2])


def test_generated_tensors_keep_their_values():
    names = ["keeps_sizes", "updates_a_range", "draws_with_a_constant_seed"]
    calls = {name: [(np.ones(3, np.float32),)] for name in names}
    report = tf2iree.verify(Generating(), inputs=calls)
    assert report, report
