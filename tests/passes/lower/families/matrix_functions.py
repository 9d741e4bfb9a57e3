import numpy as np
import tensorflow as tf

from ..table import Random, graph, op, without_folding

r = Random()
REAL, COMPLEX = r.normal(2, 5, 5), r.normal(2, 4, 4, dtype=np.complex64)
EYE = np.eye(5, dtype=np.float32)
CYCLE, DEFECTIVE = np.roll(EYE, 1, 0)[None], (EYE + np.eye(5, k=1, dtype=np.float32))[None]


def eig(x):
    """Gives what does not depend on the values' order and the vectors' phases."""
    values, v = tf.linalg.eig(x)
    residual = tf.cast(x, v.dtype) @ v - v * values[..., None, :]
    return (
        tf.sort(tf.math.real(values)),
        tf.sort(tf.math.imag(values)),
        residual,
        tf.reduce_sum(abs(v) ** 2, -2),
    )


CASES = without_folding(
    graph("Eig", eig, REAL)
    .also(CYCLE)
    .also(DEFECTIVE)
    .also(REAL * 0)
    .also(REAL[:, :1, :1])
    .also(REAL[:, :0, :0])
    .fails_on(REAL * np.nan)
    .fails_on(REAL[:, :2])
    .only("unknown"),
    graph("Eig", lambda x: (*eig(x), tf.linalg.eig(x)[0]), COMPLEX).only("known"),
    graph("Eig", tf.linalg.eigvals, REAL[0].astype(np.float64)).only("known"),
    op("MatrixSquareRoot", REAL + 3 * EYE).also(DEFECTIVE).also(-DEFECTIVE).only("unknown"),
    op("MatrixSquareRoot", COMPLEX[0]).only("known"),
    op("MatrixLogarithm", COMPLEX).hiding([0]).also(COMPLEX * 100),
)
