"""The forward-backward algorithm, which sums over all alignments of a target with the steps.

An alignment walks through the target's states: its labels, with a blank around each.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Operand, Size
from tf2iree.arrays.transcendental import log_add_exp
from tf2iree.passes.lower.algorithms.row_splits import longest_row


class Targets(NamedTuple):
    labels: Array
    """Those of all sequences, end to end. None is the blank, which is the last class."""
    splits: Array
    merges_repeats: bool

    def states(self, n: Array) -> Array:
        """In a kernel, the number of states of sequence `n`."""
        return (self.splits[n + 1] - self.splits[n]) * 2 + 1

    def label(self, n: Array, state: Array, blank: Size) -> Array:
        def between_blanks() -> list[Array]:
            return [self.labels[(state >> 1) + self.splits[n]]]

        return xp.cond(state & 1 == 1, between_blanks, lambda: [xp.asarray(blank, np.int32)])[0]


def loss_and_occupancy(logs: Array, lengths: Array, targets: Targets) -> tuple[Array, Array]:
    """Each target's negative log likelihood, and the chance of each class at each step, given it.

    A sequence without steps has a loss of 0. One without an alignment has no chances.
    """
    steps, batch, classes = logs.shape
    shape = [batch, steps, 2 * longest_row(targets.splits) + 1]
    before, after = (_reach(logs, lengths, targets, shape, back) for back in (False, True))

    def add_up(n: Array, loss: Buffer, occupancy: Buffer) -> None:
        def through(t: Operand, state: Array) -> tuple[Array, Array]:
            label = targets.label(n, state, classes - 1)
            return label, before[n, t, state] + logs[t, n, label] + after[n, t, state]

        def add_state(state: Array, total: Array) -> list[Array]:
            return [log_add_exp(total, through(0, state)[1])]

        def fill() -> None:
            (total,) = xp.for_loop(0, targets.states(n), add_state, [_never(logs)])
            loss[n] = -total

            def visit(t: Array, state: Array) -> None:
                label, share = through(t, state)
                occupancy[t, n, label] += xp.where(total > -math.inf, xp.exp(share - total), 0)

            def step(t: Array) -> None:
                xp.for_loop(0, targets.states(n), lambda state: visit(t, state))

            xp.for_loop(0, lengths[n], step)

        xp.cond(lengths[n] > 0, fill)

    zeros = xp.zeros([batch], logs.dtype), xp.zeros(logs.shape, logs.dtype)
    loss, occupancy = xp.procedure("ctc_loss", add_up, *zeros, workers=batch)
    return loss, occupancy


def _reach(
    logs: Array, lengths: Array, targets: Targets, shape: list[Size], is_backward: bool
) -> Array:
    """The log probability of reaching each state at each step, from the start or from the end."""
    blank = logs.shape[2] - 1

    def walk(n: Array, table: Buffer) -> None:
        def time(step: Array) -> Array:
            return lengths[n] - 1 - step if is_backward else step

        def state(place: Array) -> Array:
            return targets.states(n) - 1 - place if is_backward else place

        def arrivals(step: Array, place: Array) -> list[Array]:
            """Sums the ways into a state: from itself, from the one before, and over a blank."""
            last = time(step - 1)
            sources = [state(xp.maximum(place - back, 0)) for back in range(3)]
            labels = [targets.label(n, source, blank) for source in sources]
            is_blank, merges = labels[0] == blank, targets.merges_repeats
            may_skip = (place > 1) & ~is_blank & ~((labels[0] == labels[2]) & merges)
            total = _never(logs)
            ways = zip((is_blank | merges, place > 0, may_skip), sources, labels, strict=True)
            for is_open, source, label in ways:
                way = table[n, last, source] + logs[last, n, label]
                total = log_add_exp(total, xp.where(is_open, way, -math.inf))
            return [total]

        def visit(step: Array, place: Array) -> None:
            first = xp.where(place < 2, 0, _never(logs))
            (found,) = xp.cond(step > 0, lambda: arrivals(step, place), lambda: [first])
            table[n, time(step), state(place)] = found

        def advance(step: Array) -> None:
            xp.for_loop(0, targets.states(n), lambda place: visit(step, place))

        xp.for_loop(0, lengths[n], advance)

    return xp.procedure("ctc_reach", walk, xp.empty(shape, logs.dtype), workers=shape[0])[0]


def _never(like: Array) -> Array:
    return xp.constant(-math.inf, like.dtype)
