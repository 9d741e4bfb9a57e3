import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
SQUARE, RIGHT, TALL = (
    r.normal(2, 4, 4) + 3 * np.eye(4, dtype=np.float32)[::-1],
    r.normal(2, 4, 3),
    r.normal(2, 5, 3),
)
COMPLEX = r.normal(3, 3, dtype=np.complex64)
POSITIVE = SQUARE @ SQUARE.mT
SINGULAR, EMPTY = np.ones((2, 4, 4), np.float32), np.zeros((2, 0, 0), np.float32)
BANDS, DIAGONALS = r.uniform(1, 2, 2, 2, 4), r.normal(2, 3, 4)


def svd(x, is_full=False):
    """The vectors are unique only up to their signs, so these are what they must satisfy."""
    s, u, v = tf.raw_ops.Svd(input=x, full_matrices=is_full)
    count = tf.shape(s)[-1]
    product = tf.matmul(u[..., :count] * s[..., None, :], v[..., :count], adjoint_b=True)
    return s, product, *(tf.matmul(each, each, adjoint_a=True) for each in (u, v))


def lower_factor(x):
    """Where the factorisation fails, TensorFlow leaves the upper triangle uninitialised."""
    return tf.linalg.band_part(tf.linalg.cholesky(x), -1, 0)


def eigh(x):
    values, v = tf.raw_ops.SelfAdjointEigV2(input=x)
    return values, tf.matmul(v * values[..., None, :], v, adjoint_b=True)


CASES = without_folding(
    op("Cholesky", POSITIVE).also(EMPTY).fails_on(TALL),
    graph("NotPositiveDefinite", lower_factor, SQUARE).only("known"),
    op("Cholesky", COMPLEX @ COMPLEX.conj().T).only("known"),
    op("CholeskyGrad", POSITIVE, SQUARE),
    op("Lu", SQUARE).fails_on(SINGULAR),
    op("MatrixDeterminant", SQUARE).also(SINGULAR).also(EMPTY),
    op("LogMatrixDeterminant", SQUARE).also(SINGULAR),
    op("MatrixInverse", SQUARE).fails_on(SINGULAR),
    op("MatrixInverse", COMPLEX, adjoint=True).only("known"),
    op("MatrixSolve", SQUARE, RIGHT).fails_on(SINGULAR, RIGHT).fails_on(SQUARE, TALL),
    op("MatrixTriangularSolve", POSITIVE[:1], RIGHT, adjoint=True).also(POSITIVE, RIGHT[:1]),
    op("BandedTriangularSolve", BANDS, RIGHT),
    op("BandedTriangularSolve", BANDS, RIGHT, adjoint=True).only("known"),
    op("BandedTriangularSolve", BANDS, RIGHT, lower=False, adjoint=True).only("known"),
    op("MatrixSolveLs", TALL, r.normal(2, 5, 2), np.float64(0.1)).hiding([0], [0], ()),
    op("MatrixSolveLs", TALL.mT, r.normal(2, 3, 2), np.float64(0.1)).only("known"),
    op("MatrixSolveLs", SINGULAR, RIGHT, fixed(0.0), fast=False).only("known"),
    op("TridiagonalSolve", DIAGONALS, RIGHT).also(DIAGONALS * 0, RIGHT),
    op("TridiagonalMatMul", *np.split(DIAGONALS, 3, 1), RIGHT),
    op("Qr", TALL).also(TALL.mT).also(np.triu(SQUARE)),
    op("Qr", COMPLEX[:, :2], full_matrices=True).only("known"),
    graph("Svd", svd, TALL).also(TALL.mT).also(SINGULAR).only("known", "unknown"),
    graph("Svd", lambda x: svd(x, is_full=True), COMPLEX[:2]).only("known"),
    graph("SelfAdjointEigV2", eigh, SQUARE).also(SINGULAR).only("known", "unknown"),
)
