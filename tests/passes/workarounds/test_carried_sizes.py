"""Loops and branches hand on tensors whose sizes are constant one way, and unknown another."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

ANY_ROWS = tf.TensorShape([None, None])


def nothing(*shape, dtype=tf.float32):
    return tf.constant(np.zeros(shape, dtype.as_numpy_dtype))


def positives(x):
    kept = tf.boolean_mask(x, x[:, 0] > 0)
    return kept, kept[:, 0] * 2


def detections_or_nothing(x, n):
    return tf.cond(n > 1, lambda: positives(x), lambda: (nothing(0, 4), nothing(0)))


def nothing_or_detections(x, n):
    def found():
        kept, scores = positives(x)
        return kept[None] > 0, tf.cast(scores, tf.int64), tf.cast(kept, tf.float16)

    def empty():
        return (
            nothing(2, 0, 3, dtype=tf.bool),
            nothing(0, dtype=tf.int64),
            nothing(0, 0, dtype=tf.half),
        )

    return tf.cond(n > 1, empty, found)


def small_constants_or_detections(x, n):
    return tf.switch_case(n, [lambda: (tf.ones([1, 1]), tf.ones([1])), lambda: positives(x)])


def arguments_or_results(x, n):
    """The second result lies behind the first in one buffer, on one way only."""
    return tf.cond(n > 1, lambda: (x * 2, tf.transpose(x) + 1), lambda: (x, x))


def collects_from_nothing(x, n):
    def step(i, rows, scores):
        more, more_scores = positives(x + tf.cast(i, tf.float32))
        return i + 1, tf.concat([rows, more[:, :1]], 0), tf.concat([scores, more_scores], 0)

    shapes = (tf.TensorShape([]), ANY_ROWS, tf.TensorShape([None]))
    return tf.while_loop(lambda i, *_: i < n, step, (0, nothing(0, 1), nothing(0)), shapes)[1:]


def ends_with_nothing(x, n):
    def step(i, *_):
        return i + 1, nothing(0, 2), nothing(3, 0)

    shapes = (tf.TensorShape([]), ANY_ROWS, ANY_ROWS)
    return tf.while_loop(lambda i, *_: i < n, step, (0, x * 2, x + 1), shapes)[1:]


def temporaries_grow(x, n):
    """Only a counter is handed on, and the sizes follow from it."""

    def step(i, total):
        ramp = tf.cast(tf.range(i * 40 + 1), tf.float32)
        first, second = tf.cumsum(ramp + x[0, 0]), tf.cumsum(ramp * 2, reverse=True)
        return i + 1, total + tf.reduce_max(tf.reverse(first, [0]) - second)

    return tf.while_loop(lambda i, _: i * i < n * n, step, (0, 0.0))[1]


PROGRAMS = [
    detections_or_nothing,
    nothing_or_detections,
    small_constants_or_detections,
    arguments_or_results,
    collects_from_nothing,
    ends_with_nothing,
    temporaries_grow,
]


@pytest.fixture(scope="module")
def twins():
    module, specs = tf.Module(), [tf.TensorSpec([None, None]), tf.TensorSpec([], tf.int32)]
    for program in PROGRAMS:
        setattr(module, program.__name__, tf.function(program, specs, autograph=False))
    return tf2iree.compile(module).load(), module


@pytest.mark.parametrize("name", [program.__name__ for program in PROGRAMS])
def test_each_way_gives_its_own_sizes_and_values(name, twins):
    x = np.random.default_rng(0).integers(-3, 9, (40, 4)).astype(np.float32)
    for inputs in [(rows, np.int32(n)) for rows in (x, -abs(x)) for n in (0, 1, 3)]:
        ours, theirs = (tf.nest.flatten(getattr(twin, name)(*inputs)) for twin in twins)
        for actual, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(actual, expected.numpy(), strict=True)


def test_the_sides_of_a_branch_may_do_the_same_to_different_tensors():
    @tf.function(input_signature=[tf.TensorSpec([3]), tf.TensorSpec([], tf.int32)], autograph=False)
    def run(x, n):
        y = x * 3
        return tf.cond(n > 1, lambda: x * 2, lambda: y * 2), y * 2

    model, x = tf2iree.compile(run).load(), np.float32([1, 2, 3])
    np.testing.assert_array_equal(model(x, 2), [x * 2, x * 6])
    np.testing.assert_array_equal(model(x, 0), [x * 6, x * 6])
