"""The ops that tables become, and those that pack the strings of a variable."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.registry import rule, string_rule
from tf2iree.passes.lower.strings import packing
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.index import index_of
from tf2iree.passes.lower.strings.pools import move
from tf2iree.passes.lower.strings.tensor import (
    SPAN,
    Strings,
    Tensor,
)


@rule("_TableFind")
@string_rule("_TableFind")
def find(keys: Tensor, values: Tensor, wanted: Tensor, default: Tensor) -> Tensor:
    places = index_of(keys, wanted)
    shape = (*wanted.shape, *values.shape[1:])

    def pick(values: Array, default: Array) -> Array:
        flat, found = values.reshape(values.size), places.reshape(places.size)
        width, others = (
            sizes.product(values.shape[1:]),
            xp.broadcast_to(default, shape).reshape(sizes.product(shape)),
        )
        collector = Collector("take_values")
        out = collector.column(values.dtype, others.size)

        def add(n: Array) -> None:
            def item(k: Array) -> Array:
                is_found = found[n] >= 0
                return xp.cond(
                    is_found,
                    lambda: [flat[found[n].astype(np.int64) * width + k]],
                    lambda: [others[n * width + k]],
                )[0]

            out.extend(width, item)

        collector.run_each(places.size, add)
        return out.result.reshape(*shape)

    if not isinstance(values, Strings) or not isinstance(default, Strings):
        return move(pick, values, default)
    # Joining the two pools would copy the whole vocabulary, so only what was found is joined.
    found = values.moved(lambda spans: pick(spans, xp.constant(0, SPAN)))
    is_found = (places >= 0).reshape(*wanted.shape, *[1] * (values.ndim - 1))
    return move(functools.partial(xp.where, is_found), found, default)


@rule("_TableInsert")
@string_rule("_TableInsert")
def insert(keys: Tensor, values: Tensor, new_keys: Tensor, new_values: Tensor) -> list[Tensor]:
    xp.same_shape(
        new_values.shape,
        (*new_keys.shape, *values.shape[1:]),
        message="the values do not fit the keys",
    )
    keys = move(_joined, keys, new_keys.reshape(new_keys.size))
    values = move(_joined, values, new_values.reshape(new_keys.size, *values.shape[1:]))
    return _kept(keys, values, index_of(keys, keys) == xp.arange(keys.size, np.int32))


@rule("_TableRemove")
@string_rule("_TableRemove")
def remove(keys: Tensor, values: Tensor, removed: Tensor) -> list[Tensor]:
    return _kept(keys, values, index_of(removed, keys) < 0)


@string_rule("_PackStrings")
def pack(x: Strings, *, shape: Sequence[int | None]) -> Array:
    if len(shape) != x.ndim:
        xp.refuse(f"{x} does not have its variable's rank")
    declared = [own if size is None else size for size, own in zip(shape, x.shape, strict=True)]
    xp.same_shape(declared, x.shape, message="a value does not have its variable's shape")
    return packing.pack(x)


@string_rule("_UnpackStrings")
def unpack(packed: Array, *, shape: Sequence[int | None]) -> Strings:
    return packing.unpack(packed, shape)


def _joined(*parts: Array) -> Array:
    return xp.concatenate(parts)


def _kept(keys: Tensor, values: Tensor, is_kept: Array) -> list[Tensor]:
    rows = nonzero(is_kept)
    return [move(lambda x: take_unchecked(x, rows), each) for each in (keys, values)]
