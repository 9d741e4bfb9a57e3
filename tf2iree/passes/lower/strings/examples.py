"""What an op asks of `tf.Example`s, and the dense, sparse and ragged tensors that it gets."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import locate
from tf2iree.passes.lower.strings import features
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.features import Decoded, Entries, Wanted
from tf2iree.passes.lower.strings.pools import move
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
)

Shapes = Sequence[Sequence[int | None]]
Types = Sequence[Any]


class Spec(NamedTuple):
    """The features that an op asks of one map. Each kind has its keys, and a dtype for each."""

    sparse: Sequence[Wanted]
    dense: Sequence[Wanted]
    dense_shapes: Shapes
    ragged: Sequence[Wanted] = ()
    split_types: Types = ()

    @property
    def all(self) -> list[Wanted]:
        return [*self.sparse, *self.dense, *self.ragged]


def constant_keys(*operands: Strings) -> list[bytes]:
    if not all(each.is_constant for each in operands):
        xp.refuse("the names of the features must be constants")
    return [key for each in operands for key in each.as_list()]


def feature_dtype(type_: Any) -> DType:
    return type_ if isinstance(type_, np.dtype) else np.dtype(object)


def value_count(shape: Sequence[int | None]) -> int:
    return math.prod(size for size in shape if size is not None)


def varying_features(keys: Sequence[bytes], types: Types) -> list[Wanted]:
    return [Wanted(key, feature_dtype(type_)) for key, type_ in zip(keys, types, strict=True)]


def dense_features(
    keys: Sequence[bytes], defaults: Sequence[Tensor], shapes: Shapes
) -> list[Wanted]:
    def wanted(key: bytes, default: Tensor, shape: Sequence[int | None]) -> Wanted:
        dtype = feature_dtype(getattr(default, "dtype", None))
        if None in shape:
            return Wanted(key, dtype, multiple_of=max(value_count(shape), 1))
        return Wanted(key, dtype, value_count(shape), is_required=default.size == 0)

    return list(itertools.starmap(wanted, zip(keys, defaults, shapes, strict=True)))


def parse_features(x: Strings, spec: Spec, defaults: Sequence[Tensor]) -> list[Tensor]:
    if x.ndim > 1:
        xp.refuse("needs one example, or a vector of them")
    if not spec.all:
        return []
    entries = Entries(x.flat(), [each.key for each in spec.all], features.FEATURES)
    decoded = features.decode(entries.values, entries.keys, spec.all, entries.total_length)
    sparse = [
        sparse_tensor(x, decoded[each].values, [decoded[each].splits], [decoded[each].longest])
        for each in spec.sparse
    ]
    dense = map(
        functools.partial(_padded, x),
        map(decoded.__getitem__, spec.dense),
        defaults,
        spec.dense_shapes,
    )
    return [
        *itertools.chain(*zip(*sparse, strict=True)),
        *dense,
        *(decoded[each].values for each in spec.ragged),
        *(
            decoded[each].splits.astype(dtype)
            for each, dtype in zip(spec.ragged, spec.split_types, strict=True)
        ),
    ]


def sparse_tensor(
    x: Strings, values: Tensor, levels: Sequence[Array], widths: Sequence[Size]
) -> list[Tensor]:
    indices, _ = locate(levels, values.size)
    return [indices if x.ndim else indices[:, 1:], values, xp.from_sizes([*x.shape, *widths])]


def _padded(x: Strings, feature: Decoded, default: Tensor, shape: Sequence[Any]) -> Tensor:
    width: Size = value_count(shape)
    if None in shape:
        shape, width = [feature.longest // max(value_count(shape), 1), *shape[1:]], feature.longest
    elif default.size != 0:
        xp.same_size(default.size, width, message="a default does not have its feature's shape")
    return padded_rows(feature.pool, feature.start, x.size, width, default).reshape(
        *x.shape, *shape
    )


def padded_rows(
    pool: Tensor, start: Callable[[Array], Array], height: Size, width: Size, default: Tensor
) -> Tensor:
    """Gives a flat row for each example: its values from the pool, and after them the default's."""

    def fill(values: Array, default: Array) -> Array:
        collector, flat = Collector("pad_feature"), default.reshape(default.size)
        out = collector.column(values.dtype, height * width)

        def item(example: Array, n: Array) -> Array:
            at, other = start(example) + n, flat[xp.minimum(n, flat.size - 1)]
            return xp.cond(at < start(example + 1), lambda: [values[at]], lambda: [other])[0]

        collector.run_each(
            height, lambda example: out.extend(width, functools.partial(item, example))
        )
        return out.result

    return move(fill, pool, default)
