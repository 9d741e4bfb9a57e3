import numpy as np
import tensorflow as tf

from ..table import Random, graph, op

r = Random()
Z = np.concatenate([r.normal(6, dtype=np.complex64), np.complex64([0, -2, 3e30 + 4e30j])])


def arithmetic(x, y):
    return (x + y) * x / y - x, tf.sign(x), tf.math.squared_difference(x, y), x == y


CASES = [
    op("Complex", r.normal(2, 1), r.normal(3)),
    *(op(name, Z) for name in ("Real", "Imag", "Conj", "ComplexAbs", "Angle")),
    graph("arithmetic", arithmetic, Z[:8], Z[:3, None]).only("unknown", "constant"),
    graph("doubles", arithmetic, *r.normal(2, 5, dtype=np.complex128)).only("known"),
]
