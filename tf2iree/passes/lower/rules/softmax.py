"""Softmax, and the losses."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.casts import widen
from tf2iree.dialects import nn
from tf2iree.passes.lower.registry import rule

rule("Softmax")(nn.softmax)


@rule("LogSoftmax")
def log_softmax(logits: Array) -> Array:
    wide = widen(logits)
    shifted = wide - xp.max(wide, -1, keepdims=True)
    return (shifted - xp.log(xp.sum(xp.exp(shifted), -1, keepdims=True))).astype(logits.dtype)


@rule("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(logits: Array, labels: Array) -> list[Array]:
    """Gives the loss of each row, and its gradient."""
    wide, labels = xp.broadcast_arrays(widen(logits), widen(labels))
    logs = log_softmax(wide)
    return [x.astype(logits.dtype) for x in (xp.sum(labels * -logs, 1), xp.exp(logs) - labels)]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(logits: Array, labels: Array) -> list[Array]:
    rows, classes = logits.shape
    labels = xp.with_shape(labels, [rows], "there must be one label for each row of logits")
    xp.require(classes > 0, "there must be at least one class")
    logs = log_softmax(widen(xp.with_shape(logits, [*labels.shape, classes])))
    loss = -xp.take(logs, labels, axis=1, batch_dims=1)
    is_label = xp.expand_dims(labels.astype(np.int32), 1) == xp.arange(classes, np.int32)
    return [x.astype(logits.dtype) for x in (loss, xp.exp(logs) - is_label.astype(logs.dtype))]


@rule("L2Loss")
def l2_loss(x: Array) -> Array:
    wide = widen(x)
    return (xp.sum(wide * wide) * 0.5).astype(x.dtype)
