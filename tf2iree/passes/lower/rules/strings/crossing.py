"""Crosses of features: each row gets an entry for each choice of one feature from every column."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import splits_from_ids
from tf2iree.passes.lower.registry import rule, string_rule
from tf2iree.passes.lower.strings import hashes
from tf2iree.passes.lower.strings.collector import (
    Collector,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    SparseRows,
    compute,
)
from tf2iree.passes.lower.strings.printing import Format, Printer
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
    Text,
)

_LARGEST_HASH = 2**63 - 1


class _Column(NamedTuple):
    values: Tensor
    splits: Array


@rule("SparseCross")
@string_rule("SparseCross")
def cross(
    *operands: Any,
    N: int,  # noqa: N803
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
) -> list[Tensor]:
    columns = _columns(operands, N)
    if hashed_output:
        return _hashed(columns, hashes.fingerprint, hash_key, num_buckets).as_sparse()
    return _joined(columns, Strings.constant(b"_X_")).as_sparse()


@string_rule("SparseCrossV2")
def cross_with_separator(*operands: Any, N: int) -> list[Tensor]:  # noqa: N803
    return _joined(_columns(operands[:-1], N), operands[-1]).as_sparse()


@string_rule("SparseCrossHashed")
def cross_salted(*operands: Any, N: int) -> list[Tensor]:  # noqa: N803
    *features, buckets, is_strong, salt = operands
    columns = _columns(features, N)
    if not all(isinstance(each.values, Strings) for each in columns):
        xp.refuse("only strings are crossed with a salt")
    strong = functools.partial(hashes.sip_hash, key=salt.as_ints())
    return _hashed(
        columns, strong if is_strong else hashes.fingerprint, None, buckets.as_int()
    ).as_sparse()


@rule("RaggedCross")
@string_rule("RaggedCross")
def cross_ragged(
    *operands: Any,
    input_order: str,
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
    result_dtypes: Sequence[DType],
) -> tuple[Tensor, Array]:
    ragged, sparse = input_order.count("R"), input_order.count("S")
    others = _columns(operands[2 * ragged :], sparse)
    pairs = zip(operands[:ragged], operands[ragged : 2 * ragged], strict=True)
    kinds = {
        "R": iter([_Column(values, splits.astype(np.int64)) for values, splits in pairs]),
        "S": iter(others[:sparse]),
        "D": iter(others[sparse:]),
    }
    columns = [next(kinds[kind]) for kind in input_order]
    if hashed_output:
        result = _hashed(columns, hashes.fingerprint, hash_key, num_buckets)
    else:
        result = _joined(columns, Strings.constant(b"_X_"))
    return result.values, result.ends.result.astype(result_dtypes[1])


def _columns(operands: Sequence[Any], sparse: int) -> list[_Column]:
    """The operands are the indices, values and shapes of the sparse columns, then the dense."""
    indices, values, shapes = (operands[n * sparse : (n + 1) * sparse] for n in range(3))
    columns = [
        _Column(items, splits_from_ids(places[:, 0], xp.checked_shape(shape.as_sizes())[0]))
        for places, items, shape in zip(indices, values, shapes, strict=True)
    ]
    for x in operands[3 * sparse :]:
        height, width = x.shape
        columns.append(_Column(x.reshape(x.size), xp.arange(height + 1) * width))
    return columns


class _Cross:
    values: Tensor

    def __init__(self, columns: Sequence[_Column]) -> None:
        self.collector, self._columns = Collector("cross"), columns
        self._height = xp.same_size(*(each.splits.size - 1 for each in columns))
        self._rows = SparseRows(self.collector)
        self.ends, self._total = (
            self.collector.column(np.int64, self._height + 1),
            self.collector.variable(),
        )

    def run(self, combine: Callable[[list[Array]], object]) -> None:
        """`combine` takes a position in each column's values."""

        def choose(row: Array, chosen: list[Array]) -> None:
            if len(chosen) == len(self._columns):
                combine(chosen)
                self._rows.add()
                self._total.add(1)
                return
            values, splits = self._columns[len(chosen)]
            start, stop = (xp.clip(splits[n], 0, values.size) for n in (row, row + 1))
            for_each(start, stop, lambda n: choose(row, [*chosen, n]))

        def add_row(n: Array) -> None:
            when(n > 0, lambda: choose(n - 1, []))
            when(n > 0, self._rows.end_row)
            self.ends.append(self._total.get())

        self.collector.run_each(self._height + 1, add_row)

    def as_sparse(self) -> list[Tensor]:
        return self._rows.tensor(self.values, self._height)


def _hashed(
    columns: Sequence[_Column], hash_: Callable[[Text], Array], key: int | None, buckets: int
) -> _Cross:
    codes = [
        compute(Collector("hash"), x, np.uint64, hash_)
        if isinstance(x, Strings)
        else x.astype(np.uint64)
        for x, _ in columns
    ]
    cross = _Cross(columns)
    out = cross.collector.column(np.int64)

    def combine(chosen: list[Array]) -> None:
        first = [] if key is None else [xp.constant(key % 2**64, np.uint64)]
        items = [*first, *(each[n] for each, n in zip(codes, chosen, strict=True))]
        out.append(functools.reduce(hashes.join_fingerprints, items) % (buckets or _LARGEST_HASH))

    cross.run(combine)
    cross.values = out.result
    return cross


def _joined(columns: Sequence[_Column], separator: Strings) -> _Cross:
    cross = _Cross(columns)
    out, printer = cross.collector.writer(), Printer(cross.collector, Format(), has_floats=False)

    def combine(chosen: list[Array]) -> None:
        for position, (column, n) in enumerate(zip(columns, chosen, strict=True)):
            out.write(separator[()] if position else b"")
            printer.write(out, column.values[n])
        out.end_string()

    cross.run(combine)
    cross.values = out.result
    return cross
