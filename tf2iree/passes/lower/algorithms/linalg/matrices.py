"""What the factorisations share. Each worker of a procedure takes one matrix of the batch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, dtypes, sizes
from tf2iree.arrays.control import vector_loop
from tf2iree.mlir.types import DType


@dataclass(frozen=True)
class Matrix:
    """One worker's part of a buffer: a matrix, a vector or a scalar."""

    whole: xp.Buffer
    worker: Array

    def __getitem__(self, key: Any) -> Array:
        return self.whole[self._index(key)]

    def __setitem__(self, key: Any, value: Operand) -> None:
        self.whole[self._index(key)] = value

    def add_row(self, target: Array, source: Array, factor: Array, start: Operand = 0) -> None:
        def add(j: Array) -> None:
            self[target, j] += factor * self[source, j]

        vector_loop(start, self.whole.shape[-1], add)

    def clear(self, row: Array, column: Array) -> None:
        self[row, column] = 0

    def swap(self, a: Any, b: Any) -> None:
        self[a], self[b] = self[b], self[a]

    def _index(self, key: Any) -> tuple[Any, ...]:
        return (self.worker, *key) if isinstance(key, tuple) else (self.worker, key)


def for_each(name: str, body: Callable[..., object], *initial: Array) -> tuple[Array, ...]:
    """Runs `body(*matrices)` for each entry of the batch."""
    return xp.procedure(
        name,
        lambda worker, *buffers: body(*(Matrix(buffer, worker) for buffer in buffers)),
        *initial,
        workers=initial[0].shape[0],
    )


def dot(start: Operand, stop: Operand, term: Callable[[Array], Array], like: Array) -> Array:
    """In a kernel, the sum of `term(i)`, which has the dtype of `like`."""
    zero = xp.constant(0, like.dtype)
    return vector_loop(start, stop, lambda i, so_far: [so_far + term(i)], [zero])[0]


def adjoint(x: Array) -> Array:
    return xp.conj(xp.moveaxis(x, -1, -2))


def identity(shape: Shape, dtype: DType) -> Array:
    return xp.tabulate(shape, lambda _, i, j: (i == j).astype(dtype))


def diagonal(x: Array) -> Array:
    return xp.tabulate([x.shape[0], sizes.minimum(*x.shape[1:])], lambda n, i: x[n, i, i])


def squared(x: Array) -> Array:
    """The square of the magnitude, which is real."""
    return xp.real(x) * xp.real(x) + xp.imag(x) * xp.imag(x) if x.kind == "c" else x * x


def phase(x: Array) -> Array:
    """`x / |x|`, and 1 for 0."""
    return xp.where(x == 0, 1, x / abs(x).astype(x.dtype))


def magnitude(x: Array) -> Array:
    """Gives a scale for each matrix.

    Dividing by it keeps squares from overflowing and vanishing.
    """
    largest = xp.max(abs(x), [1, 2], keepdims=True)
    return xp.where(largest <= 0, 1, largest)


def ascending(keys: Array) -> Array:
    """The order that sorts each row. Selection is cheap beside the factorisation."""
    size = keys.shape[1]

    def sort(order: Matrix) -> None:
        def place(k: Array) -> None:
            def less(i: Array, best: Array) -> list[Array]:
                is_less = keys[order.worker, order[i]] < keys[order.worker, order[best]]
                return [xp.where(is_less, i, best)]

            order.swap(k, *xp.for_loop(k + 1, size, less, [k]))

        xp.for_loop(0, size, place)

    return for_each("order", sort, xp.broadcast_to(xp.arange(size, dtypes.INT32), keys.shape))[0]
