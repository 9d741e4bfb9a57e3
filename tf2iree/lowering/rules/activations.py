"""Activation functions."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree import nn
from tf2iree.arrays import Array, elementwise
from tf2iree.lowering.registry import rule

rule("Softmax")(nn.softmax)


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
    return xp.where(x > 0, x, x * alpha)


@rule("Sigmoid")
@elementwise
def sigmoid(x: Array) -> Array:
    return 1 / (1 + xp.exp(-x))
