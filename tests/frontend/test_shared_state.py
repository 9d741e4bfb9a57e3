"""IREE updates variables in place and lets them share buffers. No other value may then change."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

from .models import assert_same, normal, spec, traced

STARTS = {
    "small": normal(3),
    "cache": np.zeros(300, np.float32),
    "growing": normal(3),
}
"""A few values are inline, and many are a blob. One of unknown size has an initializer."""


class Pair(tf.Module):
    def __init__(self, name):
        shape = [None] if name == "growing" else None
        self.a, self.b = (tf.Variable(STARTS[name], shape=shape) for _ in "ab")

    @traced(spec())
    def update_a(self, x):
        self.a.scatter_nd_add([[0]], [x])

    @traced(spec())
    def update_b(self, x):
        self.b[1:2].assign([x])


class Sharing(Pair):
    @traced(spec())
    def copy(self, x):
        self.b.assign(self.a)

    @traced(spec())
    def copy_in_a_branch(self, x):
        self.b.assign(tf.cond(x > 0, self.a.read_value, lambda: self.b * 2))

    @traced(spec())
    def copy_an_update(self, x):
        self.b.assign(tf.tensor_scatter_nd_update(self.a, [[2]], [x]))

    @traced(spec())
    def update_and_copy(self, x):
        self.b.assign(self.a.scatter_nd_add([[2]], [x]))

    @traced(spec())
    def assign_one_value(self, x):
        self.b.assign(self.a.assign(self.a * x))

    @traced(spec())
    def reset(self, x):
        self.a.assign(STARTS["small"])
        self.b.assign(STARTS["small"])

    @traced(spec())
    def only_read_an_update(self, x):
        return tf.reduce_sum(tf.tensor_scatter_nd_update(self.a, [[2]], [x]))


SHARING = [name for name in vars(Sharing) if not name.startswith("_")]


@pytest.fixture(scope="module")
def models(request):
    root = tf.Module()
    root.small, root.cache, root.growing = Sharing("small"), Pair("cache"), Pair("growing")
    return tf2iree.compile(root, request.config.getoption("--target")).load(), root


def follow(models, pair, calls):
    ours, theirs = (getattr(model, pair) for model in models)
    for x, call in enumerate(calls, start=2):
        assert_same(getattr(ours, call)(float(x)), getattr(theirs, call)(float(x)))
        assert_same([ours.a.numpy(), ours.b.numpy()], [theirs.a.numpy(), theirs.b.numpy()])


@pytest.mark.parametrize("pair", STARTS)
def test_variables_that_start_equal_are_updated_apart(models, pair):
    follow(models, pair, ["update_a", "update_b"])


@pytest.mark.parametrize("call", SHARING)
def test_variables_are_updated_apart_after_a_call(models, call):
    follow(models, "small", [call, "update_a", "update_b"])
