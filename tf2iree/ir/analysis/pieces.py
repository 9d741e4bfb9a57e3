"""A tensor that is sliced and joined, as boxes of the tensors that hold its elements."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree.arrays import Shape, Size, sizes, symbolic
from tf2iree.ir.matching import Declined, expect
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops

_MOST_PIECES = 8
_DEEPEST = 16


@dataclass(frozen=True)
class Piece:
    """A box of a tensor, and where its elements come from."""

    start: Shape
    shape: Shape
    source: ir.Value
    source_start: Shape
    source_axes: tuple[int | None, ...]
    """For each axis, that of the source, unless it has length 1 and the source lacks it."""

    @property
    def source_shape(self) -> Shape:
        """That of the box in the source."""
        own = dict(zip(self.source_axes, self.shape, strict=True))
        return tuple(own.get(axis, 1) for axis in range(len(self.source_start)))


def pieces_of(value: ir.Value, rewriter: Rewriter, depth: int = _DEEPEST) -> list[Piece]:
    """Gives boxes that do not overlap. What they leave out has never been written."""
    op = ops.producer(value)
    if op is not None and rewriter.is_original(op) and depth:
        with suppress(Declined):
            pieces = _through(op, rewriter, depth - 1)
            expect(len(pieces) <= _MOST_PIECES, "it has many pieces")
            return pieces
    shape = rewriter.shape(value)
    origin = (0,) * len(shape)
    return [Piece(origin, shape, value, origin, tuple(range(len(shape))))]


def are_equal(a: Size, b: Size, rewriter: Rewriter) -> bool:
    """Whether two sizes are equal, once the sums in them are taken apart."""
    return a == b or _expanded(a - b, rewriter) == 0


def _through(op: ir.Operation, rewriter: Rewriter, depth: int) -> list[Piece]:
    if op.name == "tensor.empty":
        return []
    if op.name in ("tensor.expand_shape", "tensor.collapse_shape"):
        old, new = rewriter.shape(op.operands[0]), rewriter.shape(op.result)
        moves = [[axis for axis, n in enumerate(shape) if n != 1] for shape in (new, old)]
        expect(len(moves[0]) == len(moves[1]), "it splits or merges axes")
        axes = dict(zip(*moves, strict=True))
        expect(all(are_equal(new[a], old[b], rewriter) for a, b in axes.items()), "it reshapes")
        order = [axes.get(axis) for axis in range(len(new))]
        pieces = pieces_of(op.operands[0], rewriter, depth)
        is_inside = (
            each.shape[n] == 1 for each in pieces for n, size in enumerate(old) if size == 1
        )
        expect(all(is_inside), "a piece may be empty")
        return [_with_axes(each, order) for each in pieces]
    expect(op.name in ("tensor.extract_slice", "tensor.insert_slice"), "it computes")
    is_plain = set(ops.attribute(op, "static_strides")) == {1}
    expect(
        is_plain and op.operands[0].type.rank == op.result.type.rank, "it skips elements or axes"
    )
    segment = 1 if op.name == "tensor.extract_slice" else 2
    start = rewriter.mixed_sizes(op, "static_offsets", segment)
    shape = rewriter.mixed_sizes(op, "static_sizes", segment + 1)
    inner = pieces_of(op.operands[0], rewriter, depth)
    if op.name == "tensor.extract_slice":
        whole = rewriter.shape(op.operands[0])
        cut = (_cut(each, start, shape, whole, rewriter) for each in inner)
        return [each for each in cut if each]
    kept = pieces_of(op.operands[1], rewriter, depth)
    expect(all(_is_apart(each, start, shape, rewriter) for each in kept), "it overwrites")
    moved = (replace(each, start=_sum(each.start, start)) for each in inner)
    return [*kept, *moved]


def _with_axes(piece: Piece, order: list[int | None]) -> Piece:
    return replace(
        piece,
        start=tuple(0 if axis is None else piece.start[axis] for axis in order),
        shape=tuple(1 if axis is None else piece.shape[axis] for axis in order),
        source_axes=tuple(None if axis is None else piece.source_axes[axis] for axis in order),
    )


def _cut(
    piece: Piece, start: Shape, shape: Shape, whole: Shape, rewriter: Rewriter
) -> Piece | None:
    """The part of a piece that lies in a box, in the coordinates of that box."""
    if _is_apart(piece, start, shape, rewriter):
        return None
    starts, lengths, source_start = [], [], list(piece.source_start)
    for axis, (first, length) in enumerate(zip(start, shape, strict=True)):
        own_first, own_length = piece.start[axis], piece.shape[axis]
        skipped: Size = 0
        if are_equal(length, whole[axis], rewriter):
            first, length = own_first, own_length
        elif are_equal(first, own_first, rewriter) and are_equal(length, own_length, rewriter):
            first = 0
        elif are_equal(own_length, whole[axis], rewriter):
            first, skipped = 0, first
        else:
            ends = first + length, own_first + own_length
            expect(all(isinstance(n, int) for n in (first, own_first, *ends)), "it may cut a piece")
            low, high = sizes.maximum(first, own_first), sizes.minimum(*ends)
            first, length, skipped = low - first, high - low, low - own_first
        if (source_axis := piece.source_axes[axis]) is not None:
            source_start[source_axis] += skipped
        expect(source_axis is not None or length == 1, "it may be empty")
        starts.append(first)
        lengths.append(length)
    return replace(
        piece, start=tuple(starts), shape=tuple(lengths), source_start=tuple(source_start)
    )


def _is_apart(piece: Piece, start: Shape, shape: Shape, rewriter: Rewriter) -> bool:
    def ends_before(first: Size, length: Size, other: Size) -> bool:
        gap = _expanded(other - first - length, rewriter)
        return isinstance(gap, int) and gap >= 0

    axes = zip(piece.start, piece.shape, start, shape, strict=True)
    return any(ends_before(a, n, b) or ends_before(b, m, a) for a, n, b, m in axes)


def _sum(a: Shape, b: Shape) -> Shape:
    return tuple(x + y for x, y in zip(a, b, strict=True))


def _expanded(size: Size, rewriter: Rewriter) -> Size:
    """A size with its sums taken apart. Their terms may be negative, so its bounds mean nothing."""

    def of_index(index: ir.Value) -> Size:
        op = ops.producer(index)
        if op is not None and op.name in ("arith.addi", "arith.muli"):
            combine = sizes.total if op.name == "arith.addi" else sizes.product
            return combine(map(of_index, op.operands))
        return _expanded(rewriter.size(index), rewriter)

    def of_atom(atom: symbolic.Atom) -> Size:
        is_sum = atom.operation == "value" and ops.is_result_of(
            atom.value, "arith.addi", "arith.muli"
        )
        return of_index(atom.value) if is_sum else symbolic.Symbolic({(atom,): 1})

    terms = symbolic.terms(size).items()
    return sizes.total(factor * sizes.product(map(of_atom, atoms)) for atoms, factor in terms)
