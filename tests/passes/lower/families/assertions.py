import numpy as np
import tensorflow as tf

from ..table import graph, op


def guarded(x):
    with tf.control_dependencies([tf.Assert(tf.reduce_all(x > 0), ["x must be positive", x])]):
        return tf.sqrt(x)


CASES = [
    graph("Assert", guarded, [1.0, 4.0]).fails_on([1.0, -4.0]),
    op("CheckNumerics", [1.0, 2.0], message="loss").fails_on([1.0, np.nan]),
    op("CheckNumericsV2", [1.0, 2.0], message="loss").fails_on([-np.inf, 1.0]),
]
