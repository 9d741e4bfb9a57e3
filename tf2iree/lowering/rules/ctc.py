"""Connectionist temporal classification. Inputs are `[time, batch, classes]`."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.reductions import arg_extreme
from tf2iree.lowering.registry import rule


@rule("CTCGreedyDecoder")
def greedy_decode(
    logits: Array, lengths: Array, *, merge_repeated: bool = False, blank_index: int = -1
) -> list[Array]:
    """The labels as a sparse tensor, and the negative sum of the greatest logits."""
    steps, batch, classes = logits.shape
    blank = blank_index + (classes if blank_index < 0 else 0)
    xp.require((blank >= 0) & (blank < classes), "the blank index is out of range")
    xp.require(steps > 0, "there are no steps to decode")
    lengths = xp.with_shape(lengths, [batch], "each sequence needs a length")
    xp.require(lengths <= steps, "a sequence is longer than the input")
    best = arg_extreme(logits, 2, np.int32, is_max=True, is_last=False)

    def collect(_: Array, indices: xp.Buffer, labels: xp.Buffer, totals: xp.Buffer) -> None:
        def sequence(n: Array, start: Array, longest: Array) -> list[Array]:
            def step(t: Array, count: Array) -> list[Array]:
                at, label = start + count, best[t, n]
                indices[at, 0], indices[at, 1], labels[at] = n, count, label
                is_repeat = (t > 0) & (label == best[xp.maximum(t - 1, 0), n]) & merge_repeated
                return [xp.where((label == blank) | is_repeat, count, count + 1)]

            (count,) = xp.for_loop(0, xp.minimum(lengths[n], steps), step, [0])
            return [start + count, xp.maximum(longest, count)]

        totals[0], totals[1] = xp.for_loop(0, batch, sequence, [0, 0])

    room = [xp.empty(shape, np.int64) for shape in ([steps * batch, 2], [steps * batch], [2])]
    indices, labels, totals = xp.procedure("ctc_greedy_decode", collect, *room)
    count, longest = totals.as_sizes()
    is_used = xp.arange(steps, np.int32).reshape(steps, 1) < lengths
    cost = -xp.sum(xp.where(is_used, xp.max(logits, 2), 0), 0)
    found = [xp.slice_axis(each, 0, 0, count) for each in (indices, labels)]
    return [*found, xp.from_sizes([batch, longest]), cost.reshape(batch, 1)]
