"""Singular values and eigenvalues: reflections leave two diagonals, and rotations then one."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes, sizes
from tf2iree.arrays.floats import negated_where
from tf2iree.passes.lower.algorithms.linalg.bands import Bidiagonal, Tridiagonal
from tf2iree.passes.lower.algorithms.linalg.householder import Reflections
from tf2iree.passes.lower.algorithms.linalg.matrices import (
    Matrix,
    adjoint,
    ascending,
    for_each,
    identity,
    magnitude,
)


def svd(x: Array, is_full: bool) -> tuple[Array, Array, Array]:
    """The singular values from the greatest down, `u` and `v`."""
    batch, rows, columns = x.shape
    values, u, v = _svd_of_tall(_tall(x), is_full, has_vectors=True)
    u, v = xp.cond(rows >= columns, lambda: [u, v], lambda: [v, u])
    u, v = (
        xp.with_shape(each, [batch, size, size if is_full else values.shape[1]])
        for each, size in ((u, rows), (v, columns))
    )
    return values, u, v


def singular_values(x: Array) -> Array:
    return _svd_of_tall(_tall(x), is_full=False, has_vectors=False)[0]


def eigh(x: Array, *, has_vectors: bool = True) -> tuple[Array, Array]:
    """The eigenvalues from the least up, and their vectors. Only the lower triangle is read."""
    batch, size, _ = x.shape
    kept = size if has_vectors else 0

    def mirrored(n: Array, j: Array, i: Array) -> Array:
        above = xp.where(i == j, xp.real(x[n, i, i]).astype(x.dtype), xp.conj(x[n, j, i]))
        return xp.where(i > j, x[n, i, j], above)

    def solve(main: Matrix, side: Matrix, v: Matrix, a: Matrix, *scratch: Matrix) -> None:
        reflections = Reflections(a, scratch[0], offset=1)

        def clear_column(k: Array) -> None:
            side[k + 1] = reflections.find(k)
            reflections.clear(k, a)
            reflections.from_right(k, a, scratch[1])

        def take(k: Array) -> None:
            main[k] = xp.real(a[k, k])

        xp.for_loop(0, size - 1, clear_column)
        xp.for_loop(0, size, take)
        reflections.multiply_out(size - 1, v)
        Tridiagonal(main, side, v).diagonalize()

    whole = xp.tabulate(x.shape, mirrored)
    unit = magnitude(whole)
    start = identity((batch, kept, kept), x.dtype), whole / unit.astype(x.dtype)
    scratch = (xp.empty([batch, size], x.dtype) for _ in range(2))
    values, _, v, *_ = for_each("eigh", solve, *_diagonals(x), *start, *scratch)
    order = ascending(values)
    return (
        xp.tabulate(values.shape, lambda n, k: values[n, order[n, k]] * unit[n, 0, 0]),
        xp.tabulate(v.shape, lambda n, i, k: v[n, order[n, k], i]),
    )


def _tall(x: Array) -> Array:
    """Each matrix, or its adjoint if that has more rows."""
    batch, rows, columns = x.shape
    (tall,) = xp.cond(rows >= columns, lambda: [x], lambda: [adjoint(x)])
    return xp.with_shape(tall, [batch, sizes.maximum(rows, columns), sizes.minimum(rows, columns)])


def _svd_of_tall(x: Array, is_full: bool, *, has_vectors: bool) -> tuple[Array, Array, Array]:
    batch, rows, count = x.shape

    def solve(
        main: Matrix, side: Matrix, u: Matrix, v: Matrix, a: Matrix, *scratch: Matrix
    ) -> None:
        mirrors, left_gains, right_gains, sums = scratch
        left, right = Reflections(a, left_gains), Reflections(mirrors, right_gains, offset=1)

        def clear_row(k: Array) -> None:
            def copy(j: Array) -> None:
                mirrors[k, j] = xp.conj(a[j, k])

            xp.for_loop(k + 1, count, copy)
            side[k + 1] = right.find(k)
            right.from_right(k, a, sums)

        def clear_column_and_row(k: Array) -> None:
            main[k] = left.find(k)
            left.clear(k, a)
            xp.cond(k + 1 < count, lambda: clear_row(k))

        xp.for_loop(0, count, clear_column_and_row)
        left.multiply_out(count, u)
        right.multiply_out(count - 1, v)
        Bidiagonal(main, side, v, u).diagonalize()

    unit, shapes = magnitude(x), [(rows if is_full else count, rows), (count, count)]
    start = (
        *(identity((batch, *(each if has_vectors else (0, 0))), x.dtype) for each in shapes),
        (x / unit.astype(x.dtype)).transpose(0, 2, 1),
        *(xp.empty([batch, *each], x.dtype) for each in ((count, count), [count], [count], [rows])),
    )
    values, _, u, v, *_ = for_each("svd", solve, *_diagonals(x), *start)
    order = ascending(-abs(values))

    def left_vector(n: Array, i: Array, k: Array) -> Array:
        return u[n, xp.where(k < count, order[n, xp.clamp_index(k, count)].astype(k.dtype), k), i]

    def right_vector(n: Array, i: Array, k: Array) -> Array:
        one = xp.constant(1, values.dtype)
        return v[n, order[n, k], i] * negated_where(values[n, order[n, k]] < 0, one).astype(x.dtype)

    return (
        xp.tabulate(values.shape, lambda n, k: abs(values[n, order[n, k]]) * unit[n, 0, 0]),
        xp.tabulate([batch, u.shape[2], u.shape[1]], left_vector),
        xp.tabulate(v.shape, right_vector),
    )


def _diagonals(x: Array) -> tuple[Array, Array]:
    (batch, _, count), dtype = x.shape, dtypes.real_dtype(x.dtype)
    return xp.empty([batch, count], dtype), xp.zeros([batch, count + 1], dtype)
