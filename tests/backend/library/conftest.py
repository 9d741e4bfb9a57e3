"""One model with a loop, variables that change size, strings and checks, saved once."""

import numpy as np
import pytest
import tensorflow as tf

WEIGHTS = np.random.default_rng(0).normal(0, 0.1, (300, 200)).astype(np.float32)


def traced(function, **specs):
    signature = [tf.TensorSpec(*spec, name=name) for name, spec in specs.items()]
    return tf.function(function, input_signature=signature, autograph=False)


class Ledger(tf.Module):
    def __init__(self):
        self.total = tf.Variable(0.0)
        self.history = tf.Variable([0.0], shape=[None])
        self.add = traced(self._add, amounts=([None],), pick=([], tf.int32))
        self.project = traced(lambda x: {"y": tf.nn.relu(x @ WEIGHTS), "x": x}, x=([None, 300],))
        self.churn = traced(self._churn, steps=([], tf.int32))
        self.shout = traced(tf.strings.upper, input=([None], tf.string))
        self.remainder = traced(lambda a, b: a % b, a=([2], tf.float64), b=([], tf.float64))
        self.odd = {"*/ int?? é": traced(lambda int: -int, int=([], tf.int64))}
        self.free = traced(lambda: tf.constant([True, False]))

    def _add(self, amounts, pick):
        """The check on `pick` comes after the updates."""
        self.total.assign_add(tf.reduce_sum(amounts))
        self.history.assign(tf.concat([self.history, amounts], 0))
        return self.history[pick]

    def _churn(self, steps):
        """Each step swaps two vectors, and gives one of them another size."""

        def step(n, a, b):
            return n + 1, b, tf.ones([n % 500 + 1]) + a[0] * 0.5

        shapes = tf.TensorShape([]), *[tf.TensorShape([None])] * 2
        start = 0, tf.zeros([1]), tf.ones([2])
        return tf.while_loop(lambda n, *_: n < steps, step, start, shapes)[2]


@pytest.fixture(scope="package")
def ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger")
    tf.saved_model.save(Ledger(), path, signatures={})
    return path
