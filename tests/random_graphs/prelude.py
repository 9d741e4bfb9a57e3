"""What the source of a random graph may use, beside `tf`."""

import numpy as np
import tensorflow as tf


def values(seed, shape, dtype, scale=1):
    """Small multiples of a power of two, so that their sums and products are exact."""
    dtype, generator = tf.as_dtype(dtype), np.random.default_rng(seed)
    whole, other = generator.integers(-8, 9, (2, *shape))
    if dtype.is_bool:
        return np.asarray(whole > 0)
    if dtype.is_integer:
        return np.asarray(abs(whole) * 29 if dtype.is_unsigned else whole).astype(dtype.name)
    numbers = whole + 1j * other if dtype.is_complex else whole
    return np.asarray(numbers * scale / 4).astype(dtype.as_numpy_dtype)


def constant(*arguments):
    return tf.constant(values(*arguments))


def cast(x, dtype):
    """What TensorFlow makes of a float beyond a narrow integer's range depends on its position."""
    is_narrow = (
        x.dtype.is_floating and tf.as_dtype(dtype).is_integer and tf.as_dtype(dtype).size < 4
    )
    return tf.cast(tf.cast(x, tf.int32) if is_narrow else x, dtype)


def loop(count, body, x, *, reshapes):
    shapes = [tf.TensorShape([]), tf.TensorShape([None] * x.shape.rank)] if reshapes else None
    return tf.while_loop(
        lambda i, _: i < count, lambda i, x: (i + 1, body(x)), (0, x), shapes and tuple(shapes)
    )[1]


def gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.square(function(x))
    return tf.convert_to_tensor(tape.gradient(y, x, unconnected_gradients="zero"))


def exchange(variable, new):
    old = variable.read_value()
    variable.assign(new)
    return old


def normalized(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 0.25)


def recurrent(x, kernel, recurrent_kernel, *, backwards):
    """A gated cell over axis 1. Gives every state, and the last."""
    steps, units = tf.shape(x)[1], recurrent_kernel.shape[0]
    inputs = tf.TensorArray(x.dtype, steps).unstack(tf.transpose(x, [1, 0, 2]))

    def step(i, state, states):
        row = inputs.read(steps - 1 - i if backwards else i)
        gate, new = tf.split(row @ kernel + state @ recurrent_kernel, 2, 1)
        state = state + tf.sigmoid(gate) * (tf.tanh(new) - state)
        return i + 1, state, states.write(i, state)

    start = (0, tf.zeros([tf.shape(x)[0], units]), tf.TensorArray(x.dtype, steps))
    _, last, states = tf.while_loop(lambda i, *_: i < steps, step, start)
    return tf.transpose(states.stack(), [1, 0, 2]), last


def attend(heads):
    scores = tf.matmul(heads, heads, transpose_b=True) / 8
    return tf.transpose(tf.nn.softmax(scores) @ heads, [0, 2, 1, 3])


def integers(seed, shape, low=-2, high=2):
    """Weights whose products with small integers add up exactly."""
    return np.random.default_rng(seed).integers(low, high + 1, shape).astype(np.float32)


def trained(seed, shape, scale=1):
    """Weights with all their digits."""
    return (scale * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def listed(x):
    """A list of the entries along the first axis."""
    return tf.TensorArray(x.dtype, tf.shape(x)[0], clear_after_read=False).unstack(x)


def blank_list(length, item_shape):
    return tf.TensorArray(tf.float32, length, element_shape=item_shape, clear_after_read=False)


def with_row(x, index, row):
    """An update that IREE may make in place."""
    return tf.ensure_shape(listed(x).write(index, row).stack(), x.shape)


def not_inlined(function):
    if tf.executing_eagerly():
        return function
    return tf.function(function, autograph=False, experimental_attributes={"_noinline": True})
