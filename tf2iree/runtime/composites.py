"""Ragged and sparse arguments: taking them apart, and checking that the parts agree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.composites import SPARSE, Composite
from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import IndexPath
from tf2iree.errors import ArgumentError
from tf2iree.runtime.conversion import outline


def parts(composite: Composite, value: Any, where: str) -> list[Any]:
    """The components of a dict that has them as keys, or of an object that has such attributes."""
    if isinstance(value, Mapping):
        if value.keys() == set(composite.fields):
            return [value[field] for field in composite.fields]
    elif all(hasattr(value, field) for field in composite.fields):
        return [getattr(value, field) for field in composite.fields]
    raise ArgumentError(
        f"{where} must be a {composite.kind}, or a dict with the keys {list(composite.fields)}, "
        f"not {outline(value)}"
    )


def check(
    composite: Composite, arrays: Mapping[IndexPath, NDArray[Any]], path: IndexPath, where: str
) -> None:
    """Refuses components that do not fit together. The graph takes it for granted that they do."""
    if composite.kind == SPARSE:
        _check_sparse(composite, arrays[*path, 0], arrays[*path, 1], arrays[*path, 2], where)
        return
    values, splits = arrays.get((*path, 0)), arrays[*path, 1]
    count = len(arrays[*path, 0, 1]) - 1 if values is None else (*values.shape, None)[0]
    lengths = np.diff(splits)
    if not len(splits) or splits[0] != 0 or splits[-1] != count or (splits[1:] < splits[:-1]).any():
        raise ArgumentError(
            f"the row_splits of {where} must rise from 0 to the number of its values, {count}"
        )
    if composite.row_length is not None and (lengths != composite.row_length).any():
        raise ArgumentError(f"each row of {where} must have the length {composite.row_length}")


def _check_sparse(
    composite: Composite,
    indices: NDArray[Any],
    values: NDArray[Any],
    shape: NDArray[Any],
    where: str,
) -> None:
    if indices.shape != (len(values), len(shape)):
        raise ArgumentError(
            f"the indices of {where} must have the shape {[len(values), len(shape)]}: a row for "
            f"each value and a column for each axis, not {list(indices.shape)}"
        )
    wanted = TensorType("", composite.sizes or None)
    if (shape < 0).any() or not wanted.admits(shape.tolist()):
        expected = wanted if composite.sizes else "0 or more along each axis"
        raise ArgumentError(f"the dense_shape of {where} must be {expected}, not {shape.tolist()}")
