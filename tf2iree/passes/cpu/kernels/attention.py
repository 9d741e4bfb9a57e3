"""Attention in one kernel: the scores, their softmax, and the values that it mixes.

The keys pass by in chunks, and each chunk rescales the sums so far to the new maximum. So the
scores are never stored whole, and keys and values that were joined are read where they lie.
"""

from __future__ import annotations

import functools

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.ir import Rewriter, pattern
from tf2iree.passes.cpu.kernels import functions
from tf2iree.passes.cpu.kernels.attention_ops import Attention, Span
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Evaluator, is_long
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, vectors_of, when
from tf2iree.passes.cpu.kernels.operands import Matrix, Sink
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.rows import always, fold_row
from tf2iree.passes.cpu.kernels.terms import Term
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector, totals_of, transposed
from tf2iree.passes.cpu.kernels.weights import RowMajor

_NARROW_HEAD = 64


@pattern("nn.contract")
def select_attention(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    attention = Attention.of(op, rewriter)
    scores, mix = attention.scores, attention.mix
    name = f"attention_{scores.depth}x{scores.columns}x{mix.columns}"
    with fused(rewriter, mix.op, mix.columns, name, isa) as kernel:
        queries, spans, letters = attention.queries(), attention.spans(), scores.roles.batch
        rows, keys = _chunk(attention)
        grid = [*(scores.extents[c] for c in letters), sizes.ceil_divide(scores.rows, rows)]
        with kernel.workgroups(*grid) as (*batch, number):
            first = number * rows
            block = _Block(
                kernel, attention, batch, first, sizes.minimum(rows, scores.rows - first)
            )
            for span in spans:
                for start in loop(0, span.count, keys):
                    block.add(queries, span, start, sizes.minimum(keys, span.count - start))
            row_at = mix.row_at(letters, batch)
            block.finish(kernel.epilogue().sink.moved(row_at=lambda row: row_at(first + row)))


def _chunk(attention: Attention) -> tuple[int, int]:
    """The most rows and keys whose scores a workgroup holds."""
    is_narrow = max(int(attention.scores.depth), int(attention.mix.columns)) <= _NARROW_HEAD
    rows, keys = (128, 256) if is_narrow else (64, 128)
    return int(max(min(symbolic.bounds(attention.scores.rows)[1], rows), 1)), keys


class _Block:
    """Some rows of one head, with their scores and their sums in scratch memory."""

    def __init__(
        self, kernel: Kernel, attention: Attention, batch: list[Size], first: Size, rows: Size
    ) -> None:
        self._kernel, self._attention, self._batch = kernel, attention, batch
        self._first, self._rows, self._width = first, rows, int(attention.mix.columns)
        self._most_rows, self._most_keys = _chunk(attention)
        lanes = kernel.lanes
        self._keys = kernel.scratch(int(attention.scores.depth) * self._most_keys)
        self._scores = kernel.scratch(self._most_rows * self._most_keys)
        self._sums, self._mixed = (kernel.scratch(self._most_rows * self._width) for _ in range(2))
        """The values that all chunks so far have mixed, and those of the latest."""
        self._peaks, self._totals, self._fadings = (
            kernel.scratch(self._most_rows * lanes.total) for _ in range(3)
        )
        for row in loop(0, rows):
            # A finite start, so that a first chunk of nothing but -inf leaves no NaN.
            (self._peaks + row * lanes.total).store(lanes.splat(float(np.finfo(np.float32).min)))
            (self._totals + row * lanes.total).store(lanes.splat(0.0))
            for column, used in vectors_of(self._width, lanes.total):
                (self._sums + row * self._width + column).store(lanes.splat(0.0), used)

    def add(self, queries: Term, span: Span, start: Size, count: Size) -> None:
        """Takes in `count` keys of a span, from `start` on."""
        kernel, scores = self._kernel, self._attention.scores
        roles, step = scores.roles, queries.stride(scores.roles.rows)
        first = queries.start(kernel, roles.batch, self._batch) + self._first * step
        left = Matrix(first, step, scores.depth, queries.stride(roles.depth))
        keys, values = (
            term.start(kernel, roles.batch, self._batch) + start * term.stride(roles.columns)
            for term in (span.keys, span.values)
        )
        sink, key_step = self._score_sink(span.first + start), span.keys.stride(roles.columns)
        if scores.rows == 1 and queries.is_dense(roles.depth):
            _score_one_row(kernel, left, keys, key_step, count, sink)
        else:
            self._transpose(keys, key_step, count)
            right = RowMajor(self._keys, self._most_keys)
            self._product(scores.depth, count, self._most_keys).emit(kernel, left, right, sink)
        for row in loop(0, self._rows):
            self._exponentiate(row, count)
        right = RowMajor(values, span.values.stride(roles.columns))
        product, sink = (
            self._product(count, self._width, self._width),
            Sink.storing(self._mixed, self._width),
        )
        product.emit(kernel, Matrix(self._scores, self._most_keys, count), right, sink)
        for row in loop(0, self._rows):
            fading = (self._fadings + row * kernel.isa.lanes).load(kernel.lanes)
            for column, lanes in vectors_of(self._width, kernel.isa.lanes):
                sums, mixed = (
                    each + row * self._width + column for each in (self._sums, self._mixed)
                )
                sums.store(sums.load(lanes).fma(fading, mixed.load(lanes)), lanes)

    def finish(self, sink: Sink) -> None:
        lanes = self._kernel.lanes
        for row in loop(0, self._rows):
            total = self._totals + row * lanes.total
            for _ in when(sizes.equal(self._attention.scores.columns, 0)):
                total.store(lanes.splat(1.0))
            scale = lanes.splat(1.0) / total.load(lanes)
            for column, used in vectors_of(self._width, lanes.total):
                sink.put(
                    row, column, used, (self._sums + row * self._width + column).load(used) * scale
                )

    def _transpose(self, keys: Pointer, stride: Size, count: Size) -> None:
        """Copies some keys into scratch memory, as columns."""
        size, depth = self._kernel.isa.lanes, int(self._attention.scores.depth)
        for first in loop(0, count, size):
            rows = [keys + sizes.minimum(first + n, count - 1) * stride for n in range(size)]
            for at, lanes in vectors_of(depth, size):
                columns = transposed([(row + at).load(lanes) for row in rows])
                for n, column in enumerate(columns[: int(lanes.used)]):
                    (self._keys + (at + n) * self._most_keys + first).store(column)

    def _product(self, depth: Size, columns: Size, usual_columns: Size) -> Product:
        usual = columns if isinstance(columns, int) else usual_columns
        tile = Tile.choose(self._kernel.isa, self._most_rows, usual, has_even_rows=False)
        return Product.whole(tile, self._rows, depth, columns)

    def _score_sink(self, first_key: Size) -> Sink:
        scores, groups = self._attention.scores, self._attention.steps
        row_at = scores.row_at(scores.roles.batch, self._batch)
        evaluators = [Evaluator(self._kernel, group) for group in groups]

        def put(row: Size, column: Size, lanes: Lanes, vector: Vector) -> None:
            place = row_at(self._first + row), first_key + column, lanes
            for group, evaluator in zip(groups, evaluators, strict=True):
                given = {next(iter(group.widths)): always(vector)}
                vector = evaluator.evaluate(group.result, *place, given)
            (self._scores + row * self._most_keys + column).store(vector, lanes)

        return Sink(put, any(map(is_long, groups)))

    def _exponentiate(self, row: Size, count: Size) -> None:
        """Turns a row's scores into weights. A NaN passes the maximum by, and spoils the total."""
        kernel, lanes, scores = (
            self._kernel,
            self._kernel.lanes,
            self._scores + row * self._most_keys,
        )
        peaks, totals = (each + row * lanes.total for each in (self._peaks, self._totals))

        def power(column: Size, used: Lanes) -> Vector:
            result = functions.exp((scores + column).load(used) - peak)
            (scores + column).store(result, used)
            return result

        highest = fold_row(
            kernel, count, lambda at, used: (scores + at).load(used), Vector.at_least, -np.inf
        )
        peak = (old_peak := peaks.load(lanes)).at_least(highest)
        fading = functions.exp(old_peak - peak)
        peaks.store(peak)
        totals.store(
            totals.load(lanes).fma(fading, fold_row(kernel, count, power, Vector.__add__, 0.0))
        )
        (self._fadings + row * lanes.total).store(fading)


def _score_one_row(
    kernel: Kernel, query: Matrix, keys: Pointer, stride: Size, count: Size, sink: Sink
) -> None:
    """The lanes run along each key, and a vector's worth of keys is added up together."""
    size, depth = kernel.isa.lanes, query.depth
    whole, zeros = depth // size * size, [kernel.lanes.splat(0.0)] * size

    def advance(rows: list[Pointer], lanes: Lanes, at: Size, sums: list[Vector]) -> list[Vector]:
        x = (query.first + at).load(lanes)
        return [x.fma((row + at).load(lanes), total) for row, total in zip(rows, sums, strict=True)]

    for first, used in vectors_of(count, size):
        rows = [keys + sizes.minimum(first + n, count - 1) * stride for n in range(size)]
        sums = accumulate(0, whole, functools.partial(advance, rows, kernel.lanes), zeros, size)
        rest = functools.partial(advance, rows, Lanes(size, depth % size))
        sink.put(0, first, used, totals_of(accumulate(whole, depth, rest, sums, size)))
