"""Brings the strings of several tensors into one pool, and carries them through control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.arrays.carried_types import CarriedTensor, CarriedType, carried_type_of
from tf2iree.passes.lower.algorithms.lists.ragged import Ragged, RaggedList, RaggedRows
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList
from tf2iree.passes.lower.strings.collector import Collector
from tf2iree.passes.lower.strings.mapping import rewrite
from tf2iree.passes.lower.strings.tensor import SPAN, Strings, Tensor
from tf2iree.support.packed_strings import MOST_BYTES, TOO_LARGE

NO_BYTES = xp.constant([], np.uint8)
_CARRIED_POOL = CarriedTensor(NO_BYTES.dtype, (None,))


@dataclass(frozen=True, eq=False)
class StringList:
    """A tensor list or a ragged variant of strings. Its items share one pool."""

    spans: Any
    pool: Array

    def __repr__(self) -> str:
        return repr(self.spans)


Pooled = Strings | StringList


def _map_spans(holder: Any, change: Callable[[Array], Array]) -> Any:
    match holder:
        case TensorList():
            return holder if holder.items is None else replace(holder, items=change(holder.items))
        case Ragged():
            return replace(holder, values=change(holder.values))
        case RaggedRows():
            return RaggedRows(_map_spans(holder.whole, change))
        case RaggedList():
            return RaggedList((*holder.columns[:-1], _map_spans(holder.columns[-1], change)))
    return change(holder)


def compacted(x: Pooled) -> Pooled:
    """Gives the same strings in a pool that holds nothing else."""
    pools = [NO_BYTES]

    def compact(spans: Array) -> Array:
        result = _compact(Strings(spans, x.pool))
        pools.append(result.pool)
        return result.spans

    return type(x)(_map_spans(x.spans, compact), pools[-1])


def _compact(x: Strings) -> Strings:
    if x.is_constant:
        return Strings.constant(np.array(x.as_list(), object).reshape(x.spans.as_numpy().shape))
    return rewrite(Collector("compact"), x, lambda out, text: out.write(text))


def share_pool(parts: Sequence[Pooled]) -> tuple[list[Any], Array]:
    """Gives the spans of each part in one pool, and that pool."""
    if len({id(each.pool) for each in parts if each.pool.size != 0}) > 1:
        # A pool may be a whole vocabulary, which must not be copied at each call.
        is_folded = all(each.pool.is_constant for each in parts)
        parts = parts if is_folded else [compacted(each) for each in parts]
    pools = {id(each.pool): each.pool for each in parts if each.pool.size != 0}
    starts: dict[int, Size] = {}
    total: Size = 0
    for key, pool in pools.items():
        starts[key], total = total, total + pool.size
    if len(pools) > 1:
        xp.require(total <= MOST_BYTES, TOO_LARGE)
    spans = [_shifted(each.spans, starts.get(id(each.pool), 0)) for each in parts]
    first, *others = pools.values() or [NO_BYTES]
    return spans, xp.concatenate([first, *others]) if others else first


def _shifted(holder: Any, start: Size) -> Any:
    if start == 0:
        return holder
    return _map_spans(holder, lambda spans: spans + (xp.from_sizes(start).astype(SPAN) << 32))


def move(function: Callable[..., Array], *operands: Tensor) -> Tensor:
    """Applies a function that only moves elements, to numbers or to strings."""
    texts = [each for each in operands if isinstance(each, Strings)]
    if not texts:
        return function(*operands)
    spans, pool = share_pool(texts)
    return Strings(function(*spans), pool)


@dataclass(frozen=True)
class CarriedStrings(CarriedType):
    spans: CarriedType

    def widened(self, value: Any) -> CarriedType:
        return CarriedStrings(self.spans.widened(_pooled(value).spans))

    def types(self) -> list[ir.Type]:
        return [*self.spans.types(), *_CARRIED_POOL.types()]

    def pack(self, value: Any) -> list[ir.Value]:
        value = _pooled(value)
        return [*self.spans.pack(value.spans), *_CARRIED_POOL.pack(value.pool)]

    def unpack(self, values: Iterator[ir.Value]) -> Pooled:
        spans, pool = self.spans.unpack(values), _CARRIED_POOL.unpack(values)
        return Strings(spans, pool) if isinstance(spans, Array) else StringList(spans, pool)


def _pooled(value: Any) -> Pooled:
    """A blank list of variants does not say yet that it will hold strings."""
    return value if isinstance(value, Pooled) else StringList(value, NO_BYTES)


@carried_type_of.register(Strings)
@carried_type_of.register(StringList)
def _carried_strings(value: Pooled) -> CarriedStrings:
    return CarriedStrings(carried_type_of(value.spans))
