"""Updates and variables behave the same across a call of a `_noinline` function."""

import numpy as np
import tensorflow as tf

import tf2iree
from tests.random_graphs.prelude import exchange, not_inlined, trained, with_row

SPEC = tf.TensorSpec([4, 3])


def test_a_loop_does_not_overwrite_what_a_call_hands_through():
    @tf.function(input_signature=[SPEC, tf.TensorSpec([], tf.int32)], autograph=False)
    def run(x, n):
        table = x * 5

        def step(i, total):
            return i + 1, total + with_row(not_inlined(lambda a: a)(table), i, total[0] + 1)

        return tf.while_loop(lambda i, _: i < n, step, (0, x))[1]

    x = trained(1, SPEC.shape)
    np.testing.assert_allclose(tf2iree.compile(run).load()(x, 3), run(x, 3), rtol=1e-5)


def test_an_update_does_not_overtake_a_reader_in_a_call():
    @tf.function(input_signature=[SPEC], autograph=False)
    def run(x):
        y = x * 3
        product = (y[:1] @ trained(0, [3, 3]))[0]
        read = not_inlined(lambda a, b: a * b)(y, with_row(x * 2, 0, x[1] * 3 + (x * 2)[0]))
        return with_row(y, 1, product) * 2, tf.tanh(product), read

    x = trained(1, SPEC.shape)
    model, expected = tf2iree.compile(run).load(threads=3), run(x)
    for _ in range(200):
        for ours, wanted in zip(model(x), expected, strict=True):
            np.testing.assert_allclose(ours, wanted, atol=1e-4)


def test_a_call_within_a_call_can_get_the_old_value_of_a_variable():
    module = tf.Module()
    module.v = tf.Variable(1.0)

    def step(x):
        return not_inlined(lambda old: old * 10 + module.v)(exchange(module.v, x))

    module.run = tf.function(
        lambda x: not_inlined(step)(x), input_signature=[tf.TensorSpec([])], autograph=False
    )
    model = tf2iree.compile(module).load()
    assert [model.run(2.0), model.run(3.0)] == [12, 23]
