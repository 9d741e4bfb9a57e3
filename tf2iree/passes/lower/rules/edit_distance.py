"""Levenshtein's distance between the rows of two sparse tensors."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms.row_splits import lengths_of, longest_row, splits_from_ids
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.sparse import checked_positions, checked_values


@rule("EditDistance")
def edit_distance(*operands: Array, normalize: bool = True) -> Array:
    guess_indices, guess, guess_shape, truth_indices, truth, truth_shape = operands
    xp.same_shape(guess_shape.shape, truth_shape.shape)
    shape = xp.checked_shape(xp.maximum(guess_shape, truth_shape).as_sizes()[:-1])
    count = sizes.product(shape)

    def splits_of_rows(indices: Array) -> Array:
        rows = checked_positions(indices[:, :-1], shape)
        xp.require(rows[:-1] <= rows[1:], "the indices of a sparse tensor are not in order")
        return splits_from_ids(rows.astype(np.int32), count)

    guess, truth = checked_values(guess, guess_indices), checked_values(truth, truth_indices)
    guess_splits, truth_splits = splits_of_rows(guess_indices), splits_of_rows(truth_indices)
    lengths = lengths_of(truth_splits)

    def compare(n: Array, distances: Buffer) -> None:
        """Computes the distance of one pair of sequences.

        `distances[n, j]` is that between the guess so far and the truth's first `j` items.
        """

        def take_item(i: Array) -> None:
            def step(j: Array, diagonal: Array) -> list[Array]:
                above, differs = distances[n, j + 1], guess[i] != truth[j + truth_splits[n]]
                gap = xp.minimum(above, distances[n, j]) + 1
                distances[n, j + 1] = xp.minimum(gap, diagonal + differs.astype(np.int32))
                return [above]

            corner = distances[n, 0]
            distances[n, 0] = corner + 1
            xp.for_loop(0, lengths[n], step, [corner])

        xp.for_loop(guess_splits[n], guess_splits[n + 1], take_item)

    width = longest_row(truth_splits) + 1
    start = xp.broadcast_to(xp.arange(width, np.int32), [count, width])
    (table,) = xp.procedure("edit_distance", compare, start, workers=count)
    result = take_unchecked(table, lengths, axis=1, batch_dims=1).astype(np.float32)
    if normalize:
        result = xp.where(result == 0, 0, result / lengths.astype(np.float32))
    return result.reshape(*shape)
