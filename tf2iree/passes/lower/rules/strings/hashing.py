"""Hashes of strings, and the distinct ones among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.rules.casts import bitcast
from tf2iree.passes.lower.rules.sets import unique
from tf2iree.passes.lower.strings import hashes
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.index import index_of
from tf2iree.passes.lower.strings.mapping import (
    compute,
    constant_text,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
    Text,
    make_span,
)


@string_rule("StringToHashBucketFast")
def fast_bucket(x: Strings, *, num_buckets: int) -> Array:
    return _buckets(x, hashes.fingerprint, num_buckets)


@string_rule("StringToHashBucketStrong")
def strong_bucket(x: Strings, *, num_buckets: int, key: Sequence[int]) -> Array:
    if len(key) != 2:
        xp.refuse("the key must be two numbers")
    return _buckets(x, lambda text: hashes.sip_hash(text, key), num_buckets)


@string_rule("StringToHashBucket")
def old_bucket(x: Strings, *, num_buckets: int) -> Array:
    return _buckets(x, hashes.murmur, num_buckets)


@string_rule("Fingerprint")
def fingerprint(x: Tensor, method: Strings) -> Array:
    """Gives eight bytes for each item along the first axis."""
    if constant_text(method, "the method") != b"farmhash64" or x.ndim == 0:
        xp.refuse("needs the method 'farmhash64', and a tensor with an axis")
    count, width = x.shape[0], sizes.product(x.shape[1:])
    if isinstance(x, Strings):
        x = compute(Collector("fingerprint"), x, np.uint64, hashes.fingerprint)
        if isinstance(width, int) and width == 1:
            return _bytes(x.reshape(count))
        xp.require(1 - sizes.equal(width, 1), "fix the size of rows of one string with `shapes`")
    length = width * x.dtype.itemsize
    data = _bytes(x)
    spans = make_span(xp.arange(count) * length, xp.full([count], length, np.int64))
    rows = Strings(spans, data.reshape(count * length))
    return _bytes(compute(Collector("fingerprint"), rows, np.uint64, hashes.fingerprint))


@string_rule("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")
def unique_strings(
    x: Strings, axis: Array | None = None, *, result_dtypes: Sequence[DType]
) -> list[Tensor]:
    distinct, *others = unique(index_of(x, x), axis, result_dtypes=result_dtypes)
    return [x.flat().moved(lambda spans: take_unchecked(spans, distinct)), *others]


@string_rule("ListDiff")
def list_diff(x: Strings, y: Strings, *, result_dtypes: Sequence[DType]) -> list[Tensor]:
    positions = nonzero(index_of(y, x) < 0)
    return [
        x.moved(lambda spans: take_unchecked(spans, positions)),
        positions.astype(result_dtypes[1]),
    ]


def _buckets(x: Strings, hash_: Callable[[Text], Array], count: int) -> Array:
    return compute(Collector("hash"), x, np.int64, lambda text: hash_(text) % count)


def _bytes(x: Array) -> Array:
    return x.astype(np.uint8) if x.kind == "b" else bitcast(x, result_dtype=np.dtype(np.uint8))
