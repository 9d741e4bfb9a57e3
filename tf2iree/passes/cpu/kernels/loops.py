"""Loops in a kernel. An index is a symbolic size, so addresses simplify at compile time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from iree.compiler import ir

from tf2iree.arrays import Size, scopes, sizes, symbolic
from tf2iree.arrays.size_values import condition_value, index_value
from tf2iree.arrays.symbolic import is_known_true
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.vectors import Lanes, Vector


def loop(start: Size, stop: Size, step: Size = 1) -> Iterator[Size]:
    """`for i in loop(...)` emits a loop; Python runs its body once."""
    if is_known_true(stop <= start):
        return
    if is_known_true(stop > start) and is_known_true(stop <= start + step):
        yield start
        return
    op = ops.create("scf.for", [index_value(n) for n in (start, stop, step)], regions=1)
    block = op.regions[0].blocks.append(ir.IndexType.get())
    with _inside(block).entered():
        yield _index(block, start, stop, step)
        ops.create("scf.yield")


def accumulate(
    start: Size,
    stop: Size,
    advance: Callable[[Size, list[Vector]], list[Vector]],
    initial: list[Vector],
    step: int = 1,
) -> list[Vector]:
    """A loop that carries registers."""
    if is_known_true(stop <= start):
        return initial
    if is_known_true(stop > start) and is_known_true(stop <= start + step):
        return advance(start, initial)
    operands = [*map(index_value, (start, stop, step)), *(each.value for each in initial)]
    types = [each.value.type for each in initial]
    op = ops.create("scf.for", operands, types, regions=1)
    block = op.regions[0].blocks.append(ir.IndexType.get(), *types)
    with _inside(block).entered():
        results = advance(_index(block, start, stop, step), list(map(Vector, block.arguments[1:])))
        ops.create("scf.yield", [each.value for each in results])
    return list(map(Vector, op.results))


def when(condition: Size) -> Iterator[None]:
    """`for _ in when(...)` emits a branch, unless the condition is known."""
    if isinstance(condition, int):
        yield from [None] * bool(condition)
        return
    op = ops.create("scf.if", [condition_value(condition)], regions=2)
    with _inside(op.regions[0].blocks.append()).entered():
        yield
        ops.create("scf.yield")


def vectors_of(width: Size, lanes: int) -> Iterator[tuple[Size, Lanes]]:
    """Loops over a row: the first column of each vector, and its lanes."""
    whole = width // lanes * lanes
    for column in loop(0, whole, lanes):
        yield column, Lanes(lanes, lanes)
    for _ in when(width % lanes > 0):
        yield whole, Lanes(lanes, width % lanes)


def panel_lanes(width: Size, vectors: int, lanes: int) -> list[Lanes]:
    """The lanes of up to `vectors` vectors that cover `width` columns."""
    used = [sizes.clamp(width - n * lanes, 0, lanes) for n in range(vectors)]
    return [Lanes(lanes, count) for count in used if count != 0]


def digits(number: Size, radices: Sequence[Size]) -> list[Size]:
    """Unravels a flat index; the highest digit comes first."""
    found = []
    for radix in reversed(radices[1:]):
        found.append(number % radix)
        number //= radix
    return [number, *reversed(found)] if radices else []


def dot(indices: Sequence[Size], strides: Sequence[Size]) -> Size:
    return sizes.total(index * stride for index, stride in zip(indices, strides, strict=True))


def _inside(block: ir.Block) -> scopes.Scope:
    return scopes.Scope(ir.InsertionPoint(block), scopes.current())


def _index(block: ir.Block, start: Size, stop: Size, step: Size) -> Size:
    high = symbolic.bounds(stop)[1] - 1
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        high = range(start, stop, step)[-1]
    return symbolic.of_value(block.arguments[0], symbolic.bounds(start)[0], high)
