"""Kernels that give one result, or one row of results, for each string."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size, sizes
from tf2iree.passes.lower.strings.collector import Collector, Writer
from tf2iree.passes.lower.strings.tensor import Strings, Text


def compute(
    collector: Collector, x: Strings, dtype: DTypeLike, element: Callable[[Text], Operand]
) -> Array:
    """Computes one number from each string."""
    flat, results = x.flat(), collector.column(dtype, x.size)
    collector.run_each(x.size, lambda n: results.append(element(flat[n])))
    return results.result.reshape(*x.shape)


def write_each(
    collector: Collector,
    shape: Sequence[Size],
    write: Callable[[Writer, Array], object],
    most_bytes: Size | None = None,
) -> Strings:
    """Makes strings of this shape. `write` takes each one's flat position."""
    count = sizes.product(shape)
    out = collector.writer(count, most_bytes)

    def add(n: Array) -> None:
        write(out, n)
        out.end_string()

    collector.run_each(count, add)
    return out.result.reshape(*shape)


def rewrite(collector: Collector, x: Strings, write: Callable[[Writer, Text], object]) -> Strings:
    """Writes a new string for each old one."""
    flat = x.flat()
    return write_each(collector, x.shape, lambda out, n: write(out, flat[n]))


def broadcast(x: Strings, shape: Sequence[Size]) -> Strings:
    return x.moved(lambda spans: xp.broadcast_to(spans, shape))


def constant_text(x: Strings, what: str) -> bytes:
    if not x.is_constant or x.size != 1:
        xp.refuse(f"{what} must be one constant string")
    return x.as_list()[0]


class SparseRows:
    """The indices and the shape of a sparse matrix that a kernel fills row by row."""

    def __init__(self, collector: Collector, most: Size | None = None) -> None:
        self._indices = collector.column(np.int64, most=None if most is None else 2 * most)
        self._row, self.column, self._width = (collector.variable() for _ in range(3))

    def add(self) -> None:
        row, column = self._row.get(), self.column.get()
        self._indices.extend(2, lambda n: xp.where(n == 0, row, column))
        self.column.add(1)

    def end_row(self) -> None:
        self._width.raise_to(self.column.get())
        self.column.set(0)
        self._row.add(1)

    def tensor(self, values: Array | Strings, height: Size) -> list[Array | Strings]:
        """Gives the indices, the values and the shape, once the collector has run."""
        indices = self._indices.result.reshape(values.size, 2)
        return [indices, values, xp.from_sizes([height, self._width.result])]
