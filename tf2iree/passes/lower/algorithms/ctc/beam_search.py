"""Prefix beam search. It prunes in TensorFlow's order, on which the result depends.

The prefixes form a tree, whose root is node 0. A node that leaves the beam stays in the tree, since
it may come back and must then find its children.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size
from tf2iree.arrays.transcendental import log_add_exp
from tf2iree.passes.lower.algorithms.linalg.matrices import Matrix, for_each

_NONE = -1
_PARENT, _LABEL, _FIRST_CHILD, _NEXT_SIBLING = range(4)
_OLD_BLANK, _OLD_TOTAL, _NEW_BLANK, _NEW_LABEL, _NEW_TOTAL = range(5)
"""A prefix's log probability ahead of a step and after it, by what its alignments end in."""


class Paths(NamedTuple):
    labels: Array
    """`[batch, path, step]`, with -1 where there is no label."""
    scores: Array
    counts: Array
    """How many prefixes each beam holds in the end."""


def search(logs: Array, lengths: Array, width: int, paths: int, merges_repeats: bool) -> Paths:
    """The best `paths` of each sequence. The blank is the last class."""
    steps, batch, _ = logs.shape

    def decode(labels: Matrix, scores: Matrix, count: Matrix, *scratch: Matrix) -> None:
        beam = _Beam(logs, count, *scratch)
        beam.start()
        xp.for_loop(0, lengths[count.worker], beam.advance)

        def write(path: Array) -> None:
            def climb(node: Array, later: Array, column: Array) -> list[Array]:
                label = beam.links[node, _LABEL]
                labels[path, column] = xp.where((label == later) & merges_repeats, _NONE, label)
                return [beam.links[node, _PARENT], label, column - 1]

            leaf = beam.leaves[path]
            scores[path] = beam.odds[leaf, _NEW_TOTAL]
            xp.while_loop(lambda node, *_: node > 0, climb, [leaf, _int(_NONE), steps - 1])

        xp.for_loop(0, xp.minimum(count[()], paths), write)

    nodes = 1 + steps * width
    found = for_each(
        "ctc_beam_search",
        decode,
        xp.full([batch, paths, steps], _NONE, np.int32),
        xp.zeros([batch, paths], logs.dtype),
        xp.empty([batch], np.int32),
        xp.empty([batch, width], np.int32),
        xp.empty([batch, width], np.int32),
        xp.empty([batch, nodes, 4], np.int32),
        xp.empty([batch, nodes, 5], logs.dtype),
    )
    return Paths(*found[:3])


@dataclass(frozen=True)
class _Beam:
    """One sequence's search, inside the kernel."""

    logs: Array
    count: Matrix
    leaves: Matrix
    """The first `count` are the nodes in the beam, from the best down."""
    branches: Matrix
    """The leaves as they were ahead of the step."""
    links: Matrix
    odds: Matrix

    @property
    def width(self) -> Size:
        return self.leaves.whole.shape[1]

    def start(self) -> None:
        self._link(_int(0), _NONE, _NONE)
        self._score(_int(0), blank=0, label=-math.inf, total=0)
        self.leaves[0], self.count[()] = 0, 1

    def advance(self, t: Array) -> None:
        count, (first, stop) = self.count[()], self._room_of(t)

        def remember(n: Array) -> None:
            self.branches[n] = node = self.leaves[n]
            self.odds[node, _OLD_BLANK] = self.odds[node, _NEW_BLANK]
            self.odds[node, _OLD_TOTAL] = self.odds[node, _NEW_TOTAL]

        def branch(n: Array) -> None:
            node = self.branches[n]
            may_grow = self._is_candidate(self.odds[node, _OLD_TOTAL])
            labels = xp.where(may_grow, _int(self.logs.shape[2] - 1), 0)
            xp.for_loop(0, labels, lambda label: self._extend(t, node, label.astype(np.int32)))

        def adopt(node: Array) -> None:
            parent = self.links[node, _PARENT]
            self.links[node, _NEXT_SIBLING] = self.links[parent, _FIRST_CHILD]
            self.links[parent, _FIRST_CHILD] = node

        xp.for_loop(first, stop, self._drop)
        xp.for_loop(0, count, remember)
        self.count[()] = 0
        xp.for_loop(0, count, lambda n: self._stay(t, self.branches[n]))
        xp.for_loop(0, count, branch)
        xp.for_loop(first, stop, lambda node: xp.cond(self._is_in_beam(node), lambda: adopt(node)))

    def _stay(self, t: Array, node: Array) -> None:
        """Scores the alignments that end in this prefix after the step too."""
        parent, label = (xp.maximum(self.links[node, link], 0) for link in (_PARENT, _LABEL))
        is_fed = (node > 0) & self._is_in_beam(parent)
        fed = xp.where(is_fed, self._before(parent, label), -math.inf)
        in_label = log_add_exp(self.odds[node, _NEW_LABEL], fed) + self._log(t, label)
        in_blank = self.odds[node, _OLD_TOTAL] + self._log(t, self.logs.shape[2] - 1)
        self._score(node, in_blank, in_label, log_add_exp(in_blank, in_label))
        self._insert(node)

    def _extend(self, t: Array, node: Array, label: Array) -> None:
        """Offers the beam a prefix that is one label longer."""
        (child,) = xp.while_loop(
            lambda child: (child > 0) & (self.links[xp.maximum(child, 0), _LABEL] != label),
            lambda child: [self.links[child, _NEXT_SIBLING]],
            [self.links[node, _FIRST_CHILD]],
        )
        is_new, total = child == _NONE, self._log(t, label) + self._before(node, label)

        def create() -> list[Array]:
            first, _ = self._room_of(t)
            (free,) = xp.while_loop(self._is_in_beam, lambda n: [n + 1], [first.astype(np.int32)])
            self._link(free, node, label)
            return [free]

        def accept() -> None:
            xp.cond(self.count[()] == self.width, lambda: self._drop(self._worst()))
            (entrant,) = xp.cond(is_new, create, lambda: [child])
            self._score(entrant, -math.inf, total, total)
            self._insert(entrant)

        def forget() -> None:
            self.odds[child, _OLD_BLANK] = self.odds[child, _OLD_TOTAL] = -math.inf

        def offer() -> None:
            xp.cond(self._is_candidate(total), accept, lambda: xp.cond(~is_new, forget))

        xp.cond(is_new | ~self._is_in_beam(xp.maximum(child, 0)), offer)

    def _insert(self, node: Array) -> None:
        """Inserts a prefix into the beam. In a full beam, it takes the room of the worst."""
        self.count[()] = count = xp.minimum(self.count[()] + 1, self.width)

        def is_above(place: Array) -> Array:
            other = self.leaves[xp.maximum(place - 1, 0)]
            return self.odds[node, _NEW_TOTAL] > self.odds[other, _NEW_TOTAL]

        def shift(place: Array) -> list[Array]:
            self.leaves[place] = self.leaves[place - 1]
            return [place - 1]

        (place,) = xp.while_loop(lambda place: (place > 0) & is_above(place), shift, [count - 1])
        self.leaves[place] = node

    def _link(self, node: Array, parent: Operand, label: Operand) -> None:
        self.links[node, _PARENT], self.links[node, _LABEL] = parent, label
        self.links[node, _FIRST_CHILD] = _NONE

    def _score(self, node: Array, blank: Operand, label: Operand, total: Operand) -> None:
        self.odds[node, _NEW_BLANK], self.odds[node, _NEW_LABEL] = blank, label
        self.odds[node, _NEW_TOTAL] = total

    def _drop(self, node: Array) -> None:
        self._score(node, -math.inf, -math.inf, -math.inf)

    def _room_of(self, t: Array) -> tuple[Array, Array]:
        """The nodes that a step may make. One that is dropped in the same step is made anew."""
        return 1 + t * self.width, 1 + (t + 1) * self.width

    def _is_in_beam(self, node: Array) -> Array:
        return self.odds[node, _NEW_TOTAL] > -math.inf

    def _before(self, node: Array, label: Array) -> Array:
        """The old probability that the label can follow. A repeat needs a blank in between."""
        is_repeat = label == self.links[node, _LABEL]
        return xp.where(is_repeat, self.odds[node, _OLD_BLANK], self.odds[node, _OLD_TOTAL])

    def _is_candidate(self, total: Array) -> Array:
        has_room = self.count[()] < self.width
        return (total > -math.inf) & (has_room | (total > self.odds[self._worst(), _NEW_TOTAL]))

    def _worst(self) -> Array:
        return self.leaves[self.count[()] - 1]

    def _log(self, t: Array, label: Operand) -> Array:
        return self.logs[t, self.count.worker, label]


def _int(number: Size) -> Array:
    return xp.asarray(number, np.int32)
