"""Ops that only old graphs hold. Most are another op under an earlier name."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes
from tf2iree.passes.lower.algorithms.axes import along_axis
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules import color, diagonals, linear_algebra, sorting
from tf2iree.passes.lower.rules.fake_quantization import quantize_and_dequantize

rule("BatchCholesky")(linear_algebra.cholesky)
rule("BatchCholeskyGrad")(linear_algebra.cholesky_gradient)
rule("BatchMatrixDeterminant")(linear_algebra.determinant)
rule("BatchMatrixInverse")(linear_algebra.inverse)
rule("BatchMatrixSolve")(linear_algebra.solve)
rule("BatchMatrixSolveLs")(linear_algebra.least_squares)
rule("BatchMatrixTriangularSolve")(linear_algebra.triangular_solve)
rule("BatchSelfAdjointEigV2")(linear_algebra.self_adjoint_eig)
rule("BatchSvd")(linear_algebra.svd)
rule("BatchMatrixBandPart")(diagonals.band_part)
rule("BatchMatrixDiag")(diagonals.matrix_diag)
rule("BatchMatrixDiagPart")(diagonals.matrix_diag_part)
rule("BatchMatrixSetDiag")(diagonals.matrix_set_diag)


@rule("SelfAdjointEig", "BatchSelfAdjointEig")
def self_adjoint_eig(x: Array) -> Array:
    """Gives the eigenvalues in the first row, and their vectors in the columns below."""
    values, vectors = linear_algebra.self_adjoint_eig(x)
    return xp.concatenate([xp.expand_dims(values, -2), vectors], -2)


@rule("TopK")
def top_k(x: Array, *, k: int) -> tuple[Array, Array]:
    return sorting.top_k(x, xp.constant(k), result_dtypes=[x.dtype, dtypes.INT32])


@rule("BatchNormWithGlobalNormalization")
def batch_norm(
    x: Array, *vectors: Array, variance_epsilon: float, scale_after_normalization: bool
) -> Array:
    x, (mean, variance, beta, gamma) = along_axis(x, -1, *vectors)
    gain = (gamma if scale_after_normalization else 1) / xp.sqrt(variance + variance_epsilon)
    return (x - mean) * gain + beta


@rule("BatchNormWithGlobalNormalizationGrad")
def batch_norm_gradient(
    x: Array, *others: Array, variance_epsilon: float, scale_after_normalization: bool
) -> list[Array]:
    """Gives the gradients of the input, the mean, the variance, beta and gamma."""
    x, (mean, variance, gamma) = along_axis(x, -1, *others[:-1])
    gradient, axes = xp.with_shape(others[-1], x.shape), range(x.ndim - 1)
    inverse = 1 / xp.sqrt(variance + variance_epsilon)
    gain = inverse * gamma if scale_after_normalization else inverse
    of_beta, along = xp.sum(gradient, axes), xp.sum(gradient * (x - mean), axes)
    of_gamma = along * inverse if scale_after_normalization else xp.zeros(mean.shape, x.dtype)
    of_variance = along * gain * (inverse * inverse * -0.5)
    return [gradient * gain, -of_beta * gain, of_variance, of_beta, of_gamma]


@rule("AdjustContrast")
def adjust_contrast(images: Array, factor: Array, low: Array, high: Array) -> Array:
    adjusted = color.adjust_contrast(images.astype(np.float32), factor)
    return xp.maximum(xp.minimum(adjusted, high.reshape()), low.reshape())


@rule("QuantizeAndDequantize")
def quantize_and_dequantize_v1(
    x: Array,
    *,
    signed_input: bool = True,
    num_bits: int = 8,
    range_given: bool = False,
    input_min: float = 0.0,
    input_max: float = 0.0,
) -> Array:
    low, high = xp.constant(input_min, x.dtype), xp.constant(input_max, x.dtype)
    return quantize_and_dequantize(
        x, low, high, signed_input=signed_input, num_bits=num_bits, range_given=range_given
    )
