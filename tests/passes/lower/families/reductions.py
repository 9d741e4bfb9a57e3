import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
X, N = r.normal(2, 3, 4), r.integers(-9, 5, 4, 5)
WITH_NAN = np.where(X > 1, np.nan, X)
TIES = r.integers(0, 3, 4, 37).astype(np.float32)


def broadcast_gradients(x, y):
    with tf.GradientTape() as tape:
        tape.watch([x, y])
        product = x * y
    return tape.gradient(product, [x, y])


def older_gradient(grad, x):
    """As older models have it: without `keep_dims`."""
    axes, _ = tf.raw_ops.BroadcastGradientArgs(s0=tf.shape(x), s1=tf.shape(grad))
    return tf.reshape(tf.reduce_sum(grad, axes), tf.shape(x))


CASES = [
    *(
        op(name, X, fixed(axes), keep_dims=keep).also(WITH_NAN).also(X[:, :0]).also(X[:0])
        for name, axes, keep in [
            ("Sum", [0, -1], False),
            ("Mean", 1, True),
            ("Prod", [1], False),
            ("Max", [0, 1, 2], False),
            ("Min", -2, True),
            ("EuclideanNorm", [1, 2], False),
        ]
    ),
    *(op(name, X > -0.5, fixed(1)).also(X[:, :0] > 0) for name in ("All", "Any")),
    op("Sum", X, fixed(np.int32([]))).only("unknown"),
    op("Mean", N, fixed(0)).only("unknown", "constant"),
    op("Max", np.uint8([[200, 3], [100, 255]]), fixed(1)).only("unknown"),
    op("EuclideanNorm", N, fixed(1)).only("unknown"),
    op("Mean", r.normal(3, 4, dtype=np.complex64), fixed(1)).only("unknown"),
    op("Sum", r.normal(3, 40, dtype=tf.bfloat16.as_numpy_dtype), fixed(1)).only("unknown"),
    op("Mean", X, [0, 2])
    .hiding([0, 1], [])
    .also(X, [-2, 0])
    .fails_on(X, [0, 3])
    .fails_on(X, [1, 1]),
    op("Max", X, [1], keep_dims=True).also(X, [2, 0]).also(X, np.int32([])).only("unknown"),
    op("ArgMax", TIES, fixed(1)).fails_on(TIES[:, :0]).also(np.where(TIES == 1, np.nan, TIES)),
    op("ArgMin", TIES, fixed(0), output_type=tf.int32),
    op("ArgMax", TIES > 1, fixed(-1)).only("unknown"),
    op("ArgMax", X, 1).also(X, -1).also(X, 0).fails_on(X, 3).only("unknown"),
    op("BroadcastGradientArgs", [2, 1, 3], [4, 1])
    .hiding([], [])
    .also([1, 1, 1], [1, 1])
    .fails_on([2, 3, 3], [4, 1]),
    op("BroadcastGradientArgs", [1, 3], [1, 3]).also([1, 3], [1, 1]).only("known"),
    graph("broadcast_gradients", broadcast_gradients, X, r.normal(3, 1))
    .also(X, r.normal(3, 4))
    .also(X[:1, :1], r.normal(3, 4))
    .only("unknown"),
    graph("older_gradient", older_gradient, X, r.normal(3, 1)).also(X, X[0]).only("unknown"),
]
