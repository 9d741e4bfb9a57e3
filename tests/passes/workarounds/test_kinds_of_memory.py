"""A tensor is returned, and also handed on or stored, so IREE wants two kinds of memory for it."""

import functools

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tests.random_graphs.prelude import not_inlined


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


TABLE = np.arange(18, dtype=np.float32).reshape(2, 9) % 5
ASSIGNED = {
    "constant": lambda m, x: [m.v.assign(TABLE)],
    "product": lambda m, x: [m.v.assign(tf.matmul(TABLE[:, :2], TABLE))],
    "softmax": lambda m, x: [m.v.assign(tf.nn.softmax(TABLE))],
    "sorted": lambda m, x: [m.v.assign(tf.sort(TABLE))],
    "equal_to_a_result": lambda m, x: [m.v.assign(TABLE) * 2, tf.constant(TABLE)],
    "cancelled": lambda m, x: [m.v.assign(tf.cast(x - x, tf.float32) + TABLE)],
    "from_a_call": lambda m, x: [m.v.assign(not_inlined(lambda: tf.constant(TABLE))())],
    "never_written": lambda m, x: [m.v.assign(m.frozen)],
}


def test_a_constant_may_be_assigned_and_returned():
    module, x = tf.Module(), np.ones((2, 9), np.int32)
    module.v, module.frozen = tf.Variable(TABLE * 0), tf.Variable(-TABLE)
    for name, function in ASSIGNED.items():
        traced = tf.function(
            functools.partial(function, module),
            input_signature=[tf.TensorSpec(x.shape, tf.int32)],
            autograph=False,
        )
        setattr(module, name, traced)
    model = tf2iree.compile(module).load()
    for name in ASSIGNED:
        for ours, expected in zip(model[name](x), getattr(module, name)(x), strict=True):
            np.testing.assert_allclose(ours, expected, rtol=1e-5, err_msg=name)
        np.testing.assert_allclose(model.variables["v"], module.v.numpy(), rtol=1e-5, err_msg=name)


def test_a_part_of_a_returned_variable_may_meet_what_iree_folds_to_a_constant():
    module = tf.Module()
    module.v = tf.Variable(np.zeros((2, 3), np.int32))

    @tf.function(input_signature=[tf.TensorSpec([2, 3], tf.int32), tf.TensorSpec([], tf.int32)])
    def run(x, n):
        new = module.v[:, 1].assign([7, 8]).read_value()
        joined = tf.cond(n > 1, lambda: tf.concat([-x[:1], new[1:]], 0), lambda: x * 3)
        return tf.cond(n > 1, lambda: joined, lambda: joined - joined), new

    module.run = run
    model, x = tf2iree.compile(module).load(), np.ones((2, 3), np.int32)
    for n in (2, 0):
        np.testing.assert_array_equal(model.run(x, n), run(x, n))
