"""Our plain ragged and sparse tensors to and from TensorFlow's."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tf2iree.artifact.composites import SPARSE, Composite


def call(bound: functools.partial[Any]) -> Any:
    """Makes a call with plain arguments, and gives composite results as tuples of components."""
    result = bound.func(*_to_tensorflow(bound.args), **_to_tensorflow(bound.keywords))
    return tf.nest.map_structure(_to_plain, result)


def _to_tensorflow(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _to_tensorflow(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    items = [_to_tensorflow(item) for item in value]
    if (fields := getattr(value, "_fields", None)) is None:
        return type(value)(items)
    composite = Composite.named(type(value).__name__, fields)
    if composite is None:
        return type(value)(*items)
    if composite.kind == SPARSE:
        sparse = tf.SparseTensor(*items)
        sparse.set_shape(composite.sizes or None)
        return sparse
    values, splits = items
    if composite.row_length is None:
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
    length, rows = (
        tf.constant(composite.row_length, splits.dtype),
        tf.size(splits, splits.dtype) - 1,
    )
    return tf.RaggedTensor.from_uniform_row_length(values, length, rows, validate=False)


def _to_plain(value: Any) -> Any:
    if isinstance(value, tf.SparseTensor):
        return value.indices, value.values, value.dense_shape
    if isinstance(value, tf.RaggedTensor):
        return _to_plain(value.values), value.row_splits
    return value
