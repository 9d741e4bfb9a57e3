"""The layout of generated ragged and sparse inputs, whose components must fit together."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact import composites
from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.artifact.reflection import IndexPath

Planned = dict[IndexPath, TensorType | NDArray[Any]]

_ROW_LENGTHS = (3, 0, 5, 1, 2)
_MOST_ENTRIES = 64


def plan_inputs(function: FunctionDescription, batch: int, length: int) -> Planned:
    """Gives each flat input's array if it is part of a layout, and else the type to draw it in.

    Inputs of one shape get one layout, as ids and their weights need.
    """
    planned: Planned = dict(function.inputs)
    rows: dict[IndexPath, int] = {}

    def set_count(path: IndexPath, count: int) -> None:
        type_ = function.inputs[path]
        planned[path] = dataclasses.replace(type_, shape=(count, *(type_.shape or ())[1:]))

    for path, composite in composites.find(function.convention.inputs):
        if composite.kind == composites.SPARSE:
            sizes = composite.sizes or (None,) * _length(function.inputs[*path, 2], 2)
            shape = [(length if n else batch) if s is None else s for n, s in enumerate(sizes)]
            indices = _indices(shape)
            planned[*path, 0], planned[*path, 2] = indices, np.array(shape, np.int64)
            set_count((*path, 1), len(indices))
            continue
        splits = function.inputs[*path, 1]
        pattern = _ROW_LENGTHS if composite.row_length is None else [composite.row_length]
        lengths = np.resize(pattern, rows.get(path, _length(splits, batch + 1) - 1))
        planned[*path, 1] = np.cumsum([0, *lengths], dtype=splits.dtype)
        rows[*path, 0] = int(lengths.sum())
        if (*path, 0) in planned:
            set_count((*path, 0), rows[*path, 0])
    return planned


def _length(vector: TensorType, default: int) -> int:
    return default if not vector.shape or vector.shape[0] is None else vector.shape[0]


def _indices(shape: list[int]) -> NDArray[np.int64]:
    """Distinct positions in row-major order, as most sparse ops need them."""
    count = min(-(-math.prod(shape) // 3), _MOST_ENTRIES)
    drawn = np.random.default_rng(0).integers(0, np.maximum(shape, 1), (count, len(shape)))
    return np.unique(drawn, axis=0)
