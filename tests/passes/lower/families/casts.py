import numpy as np
import tensorflow as tf

from ..table import Random, graph, op

r = Random()
FLOATS = np.float32([-2.7, -0.3, 0, 0.9, 1.0039063, 100.6, 127, 2049, 65000])
INTEGERS = np.int64([-200, -1, 0, 128, 70000, 2**31, 2**40 + 1])
BEYOND = np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, 1e30, 300.5, -1.5])


def casts(x, *dtypes):
    name = f"from_{x.dtype}"
    return graph(name, lambda x: [tf.cast(x, dtype) for dtype in dtypes], x)


def exactly(case):
    return case.within(rtol=0, atol=0, because="the rounding is the point")


def through(dtype):
    return graph("through", lambda x: tf.cast(tf.cast(x, dtype), tf.float32) + x, FLOATS)


CASES = [
    op("Cast", FLOATS, DstT=tf.int32),
    exactly(casts(FLOATS, tf.bool, tf.int64, tf.half, tf.bfloat16, tf.float64, tf.complex64)),
    casts(BEYOND, tf.int32, tf.int64).only("unknown", "constant"),
    casts(INTEGERS, tf.int8, tf.uint16, tf.uint64, tf.float32, tf.bool).only("unknown", "constant"),
    casts(np.tile(BEYOND, 16), tf.uint8, tf.int16).only("unknown", "constant"),
    casts(BEYOND[-2:], tf.uint8).only("known", "constant"),
    casts(np.uint8([0, 128, 255]), tf.int8, tf.int32, tf.half).only("unknown"),
    casts(np.float64([0.5, 1e19, 3e9]), tf.uint64).only("unknown", "constant"),
    casts(r.bools(5), tf.float32, tf.int8).only("unknown"),
    casts(np.complex64([1j, -2.5, 0]), tf.bool, tf.int32, tf.complex128).only(
        "unknown", "constant"
    ),
    *(exactly(through(dtype)).only("unknown") for dtype in (tf.half, tf.bfloat16)),
    exactly(op("Cast", r.normal(20), DstT=tf.bfloat16, Truncate=True)).only("unknown", "constant"),
    op("Bitcast", FLOATS, type=tf.int32),
    op("Bitcast", FLOATS, type=tf.uint8),
    op("Bitcast", r.integers(-99, 99, 3, 4, dtype=np.int16), type=tf.int64).fails_on(
        np.int16([[1, 2]])
    ),
    op("Bitcast", r.normal(3, 2), type=tf.complex64).only("unknown"),
    op("Bitcast", r.normal(3, dtype=np.complex64), type=tf.int64).only("unknown"),
]
