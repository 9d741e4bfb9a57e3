"""Activation functions."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise
from tf2iree.passes.lower.registry import rule

SELU_SCALE = 1.0507009873554805
SELU_FLOOR = 1.7580993408473768
"""SELU tends to the negative of this."""


@rule("Relu")
def relu(x: Array) -> Array:
    return xp.maximum(x, 0)


@rule("Relu6")
@elementwise
def relu6(x: Array) -> Array:
    return xp.clip(x, 0, 6)


@rule("LeakyRelu")
@elementwise
def leaky_relu(x: Array, *, alpha: float = 0.2) -> Array:
    return xp.where(x > 0, x, x * xp.constant(alpha).astype(x.dtype))


@rule("Elu")
@elementwise
def elu(x: Array) -> Array:
    return xp.where(x < 0, xp.exp(x) - 1, x)


@rule("Selu")
@elementwise
def selu(x: Array) -> Array:
    return xp.where(x < 0, SELU_FLOOR * (xp.exp(x) - 1), SELU_SCALE * x)


@rule("Sigmoid")
@elementwise
def sigmoid(x: Array) -> Array:
    return 1 / (1 + xp.exp(-x))


@rule("Softplus")
@elementwise
def softplus(x: Array) -> Array:
    return xp.maximum(x, 0) + xp.log1p(xp.exp(-abs(x)))


@rule("Softsign")
@elementwise
def softsign(x: Array) -> Array:
    return x / (abs(x) + 1)
