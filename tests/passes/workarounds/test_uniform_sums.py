"""Sums and products of terms that IREE finds to be all equal."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

TERMS = {
    "ones": tf.ones_like,
    "gathered": lambda x: tf.gather(tf.ones([3], x.dtype), tf.cast(x, tf.int32)),
    "selected": lambda x: tf.where(x > 0, tf.constant(2, x.dtype), 2),
    "power": lambda x: x**0,
    "size": lambda x: tf.fill(tf.shape(x), tf.cast(tf.size(x), x.dtype)),
    "in_range": lambda x: tf.cast(tf.cast(tf.cast(x, tf.uint8), tf.int32) >= 0, x.dtype),
}


def reductions(y):
    counts = tf.reduce_sum(tf.cast(y, tf.int32), 0)
    return tf.reduce_sum(y, 1), tf.reduce_prod(y + 1, 1), y @ tf.transpose(y), counts


@pytest.fixture(scope="module")
def models():
    def traced(terms):
        spec = tf.TensorSpec([None, 16], tf.float64)  # No tuned kernel takes this dtype.
        return tf.function(lambda x: reductions(terms(x)), input_signature=[spec])

    module = tf.Module()
    for name, terms in TERMS.items():
        setattr(module, name, traced(terms))
    return tf2iree.compile(module).load(), module


@pytest.mark.parametrize("name", TERMS)
def test_every_term_counts(name, models):
    ours, theirs = (getattr(model, name)(np.full([19, 16], 2.0)) for model in models)
    for actual, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-12)
