"""Constants as the target of an update, and as what it writes."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tests.random_graphs.prelude import integers, with_row

TABLE = integers(1, [6, 3])
ONES = np.ones(3, np.float32)


def summed(step, x, n):
    return tf.while_loop(lambda i, _: i < n, lambda i, s: (i + 1, s * 2 + step(i, s)), (0, x))[1]


def each_step_updates_a_constant(x, n):
    return summed(lambda i, _: with_row(tf.constant(TABLE), i, ONES), x, n)


def each_step_scatters_into_a_constant(x, n):
    return summed(lambda i, s: tf.tensor_scatter_nd_add(TABLE, [[i]], s[:1]), x, n)


def each_step_updates_what_constants_give(x, n):
    return summed(
        lambda i, s: with_row(tf.cumsum(tf.pad(TABLE[1:], [[1, 0], [0, 0]])), i, s[0]), x, n
    )


def each_step_updates_zeros(x, n):
    return summed(lambda i, s: with_row(tf.zeros_like(x), i, s[0]), x, n)


def each_step_appends_to_a_constant(x, n):
    def step(i, old, older):
        return i + 1, tf.concat([TABLE[:3], old[3:] + older[3:]], 0), old

    return tf.stack(tf.while_loop(lambda i, *_: i < n, step, (0, x, -x * 3))[1:])


def rows_are_filled_backwards(x, n):
    return with_row(with_row(with_row(x * 2, 3, ONES), 2, ONES), 1, ONES)


def rows_are_filled_backwards_from_an_index(x, n):
    return with_row(with_row(x * 2, n + 1, ONES), n, ONES)


def elements_are_set_backwards(x, n):
    size = tf.size(tf.range(n))
    return with_row(with_row(tf.cast(x[:, 0], tf.int32), 2, size), 1, size)


PROGRAMS = [
    each_step_updates_a_constant,
    each_step_scatters_into_a_constant,
    each_step_updates_what_constants_give,
    each_step_updates_zeros,
    each_step_appends_to_a_constant,
    rows_are_filled_backwards,
    rows_are_filled_backwards_from_an_index,
    elements_are_set_backwards,
]


@pytest.fixture(scope="module")
def model():
    module, specs = tf.Module(), [tf.TensorSpec(TABLE.shape), tf.TensorSpec([], tf.int32)]
    for program in PROGRAMS:
        setattr(module, program.__name__, tf.function(program, specs, autograph=False))
    return tf2iree.compile(module).load(threads=3)


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_update_changes_only_its_own_elements(program, model):
    x = integers(0, TABLE.shape)
    for n in (3, 1, 0, 4):
        expected = program(tf.constant(x), n).numpy()
        np.testing.assert_array_equal(model[program.__name__](x, n), expected, strict=True)
