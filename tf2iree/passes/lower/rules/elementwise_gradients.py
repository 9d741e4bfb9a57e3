"""The gradient ops of activations and of other element-wise functions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.activations import SELU_FLOOR, SELU_SCALE
from tf2iree.passes.lower.rules.arithmetic import mul_no_nan


def _gradient(*op_types: str) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Registers a formula of two operands, which have one shape and do not broadcast."""

    def register(formula: Callable[..., Array]) -> Callable[..., Array]:
        @functools.wraps(formula)
        def lower(a: Array, b: Array, **options: Any) -> Array:
            shape = xp.same_shape(a.shape, b.shape)
            return elementwise(formula)(xp.with_shape(a, shape), xp.with_shape(b, shape), **options)

        return rule(*op_types)(lower)

    return register


@_gradient("ReluGrad")
def relu_grad(dy: Array, x: Array) -> Array:
    return dy * (x > 0).astype(dy.dtype)


@_gradient("Relu6Grad")
def relu6_grad(dy: Array, x: Array) -> Array:
    return dy * ((x > 0) & (x < 6)).astype(dy.dtype)


@_gradient("LeakyReluGrad")
def leaky_relu_grad(dy: Array, x: Array, *, alpha: float = 0.2) -> Array:
    return xp.where(x > 0, dy, dy * xp.constant(alpha).astype(x.dtype))


@_gradient("EluGrad")
def elu_grad(dy: Array, y: Array) -> Array:
    return xp.where(y < 0, (y + 1) * dy, dy)


@_gradient("SeluGrad")
def selu_grad(dy: Array, y: Array) -> Array:
    return dy * xp.where(y >= 0, SELU_SCALE, y + SELU_FLOOR)


@_gradient("SoftplusGrad")
def softplus_grad(dy: Array, x: Array) -> Array:
    return dy / (xp.exp(-x) + 1)


@_gradient("SoftsignGrad")
def softsign_grad(dy: Array, x: Array) -> Array:
    return dy / ((abs(x) + 1) * (abs(x) + 1))


@_gradient("SigmoidGrad")
def sigmoid_grad(y: Array, dy: Array) -> Array:
    return dy * (y * (1 - y))


@_gradient("TanhGrad")
def tanh_grad(y: Array, dy: Array) -> Array:
    return dy * (1 - y * y)


@_gradient("ReciprocalGrad", "InvGrad")
def reciprocal_grad(y: Array, dy: Array) -> Array:
    return mul_no_nan(-xp.conj(y * y), dy)


@_gradient("SqrtGrad")
def sqrt_grad(y: Array, dy: Array) -> Array:
    return mul_no_nan(0.5 / xp.conj(y), dy)


@_gradient("RsqrtGrad")
def rsqrt_grad(y: Array, dy: Array) -> Array:
    return mul_no_nan(-0.5 * xp.conj(y * y), mul_no_nan(xp.conj(y), dy))
