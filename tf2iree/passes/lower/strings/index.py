"""Finds keys through a hash table. That of constant keys is built at compile time."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size
from tf2iree.passes.lower.strings.collector import Collector, for_each, when
from tf2iree.passes.lower.strings.tensor import Strings, Tensor, Text

_SPREAD = 4
"""Buckets for each key."""
_UNSETTLED = -2
_FACTOR = 0x9E3779B97F4A7C15


class Index:
    def __init__(self, keys: Tensor) -> None:
        self._keys = keys = keys.reshape(keys.size)
        self._buckets = _SPREAD * keys.size + 1
        chains = _known_chains(keys) if keys.is_constant else _chains(keys, self._buckets)
        self._heads, self._links = chains

    def find(self, key: Array | Text) -> Array:
        """In a kernel, gives the position of the last equal key, or -1, as an `int32`."""

        def differs(at: Array) -> Array:
            return xp.cond(at >= 0, lambda: [~_is_same(self._keys[at], key)], lambda: [False])[0]

        return xp.while_loop(differs, lambda at: [self._links[at]], [self.head(key)])[0]

    def head(self, key: Array | Text) -> Array:
        """In a kernel, gives the position of the first key in this one's bucket, or -1."""
        return self._heads[_bucket(key, self._buckets)]

    def judge(self, key: Array | Text, head: Array) -> Array:
        """Gives what `find` does if the bucket's first key settles that, and else `_UNSETTLED`."""
        at = xp.maximum(head, 0)
        other = self._keys[at]
        assert isinstance(key, Text) and isinstance(other, Text)
        is_alike = (other.length == key.length) & (_first_word(other) == _first_word(key))
        is_settled = (head < 0) | xp.where(is_alike, key.length <= 8, self._links[at] < 0)
        return xp.where(is_settled, xp.where(is_alike, head, -1), _UNSETTLED)


def index_of(keys: Tensor, wanted: Tensor) -> Array:
    """Gives the position of the last key that equals each wanted one, or -1."""
    index, flat, collector = Index(keys), wanted.reshape(wanted.size), Collector("find_keys")
    found = collector.column(np.int32, wanted.size)

    def find_in_sweeps() -> None:
        """No branch of the first two depends on a word, so the processor overlaps their reads."""
        for step in (
            lambda n: found.replace(n, index.head(flat[n])),
            lambda n: found.replace(n, index.judge(flat[n], found[n])),
            lambda n: when(found[n] == _UNSETTLED, lambda: found.replace(n, index.find(flat[n]))),
        ):
            for_each(0, wanted.size, step)

    if isinstance(keys, Strings) and keys.is_constant:
        collector.run(find_in_sweeps)
    else:
        collector.run_each(wanted.size, lambda n: found.append(index.find(flat[n])))
    return found.result.reshape(*wanted.shape)


def _is_same(a: Any, b: Any) -> Array:
    return a.equals(b) if isinstance(a, Text) else a == b


def _first_word(text: Text) -> Array:
    return text.little_endian(0, xp.minimum(text.length, 8))


def _bucket(key: Array | Text, buckets: Size) -> Array:
    if isinstance(key, Text):

        def add(at: Array, total: Array) -> list[Array]:
            return [total * _FACTOR + key.little_endian(at, xp.minimum(key.length - at, 8))]

        start = key.length.astype(np.uint64) * _FACTOR + _first_word(key)
        (number,) = xp.for_loop(8, key.length, add, [start], step=8)
    else:
        number = key.astype(np.uint64)
    return _scaled(number, xp.asarray(buckets, np.int64).astype(np.uint64), _FACTOR)


def _scaled(number: Any, buckets: Any, factor: Any) -> Any:
    """Mixes a hash and maps it to a bucket, in a kernel or in NumPy."""
    mixed = number * factor
    return ((mixed ^ mixed >> 29) * factor >> 32) * buckets >> 32


def _chains(keys: Tensor, buckets: Size) -> tuple[Array, Array]:
    """Gives each bucket's last key, and for each key the one before it in its bucket, or -1."""

    def work(_worker: Array, heads: Buffer, links: Buffer) -> None:
        def insert(n: Array) -> None:
            bucket = _bucket(keys[n], buckets)
            links[n], heads[bucket] = heads[bucket], n

        xp.for_loop(0, keys.size, insert)

    empty = xp.full([buckets], -1, np.int32), xp.empty([keys.size], np.int32)
    heads, links = xp.procedure("hash_keys", work, *empty)
    return heads, links


def _known_chains(keys: Tensor) -> tuple[Array, Array]:
    count = int(keys.size)
    numbers = _hashes(keys) if isinstance(keys, Strings) else keys.as_numpy().astype(np.uint64)
    buckets = _scaled(numbers, np.uint64(_SPREAD * count + 1), np.uint64(_FACTOR))
    # Vocabularies begin with the commonest words, so those head their chains. A repeated key's
    # last place comes first.
    _, earliest, same = np.unique(numbers, return_index=True, return_inverse=True)
    order = np.lexsort((-earliest[same], buckets))
    follows = np.flatnonzero(np.diff(buckets[order]) == 0)
    heads, links = np.full(_SPREAD * count + 1, -1, np.int32), np.full(count, -1, np.int32)
    links[order[follows + 1]] = order[follows]
    lasts = np.delete(order, follows)
    heads[buckets[lasts]] = lasts
    return xp.constant(heads), xp.constant(links)


def _hashes(keys: Strings) -> NDArray[np.uint64]:
    """The polynomial that `_bucket` computes, for all keys at once."""
    starts, lengths = (
        each.astype(np.int64) for each in np.divmod(keys.spans.as_numpy(), np.uint64(2**32))
    )
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(keys.pool.as_numpy(), (0, 8)), 8)
    totals, rows = lengths.astype(np.uint64), np.arange(len(lengths))
    for at in range(0, lengths.max(initial=0), 8):
        rows = rows[lengths[rows] > at]
        words = windows[starts[rows] + at] * (np.arange(at, at + 8) < lengths[rows, None])
        totals[rows] = totals[rows] * np.uint64(_FACTOR) + words.view("<u8")[:, 0]
    return totals
