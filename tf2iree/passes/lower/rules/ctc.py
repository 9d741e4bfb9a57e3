"""Connectionist temporal classification. Inputs are `[time, batch, classes]`."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.arrays.reductions import arg_extreme
from tf2iree.passes.lower.algorithms.ctc.alignments import Targets, loss_and_occupancy
from tf2iree.passes.lower.algorithms.ctc.beam_search import search
from tf2iree.passes.lower.algorithms.row_splits import lengths_of, places_in_rows, splits_from_ids
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.softmax import log_softmax
from tf2iree.passes.lower.rules.sparse import checked_values


@rule("CTCGreedyDecoder")
def greedy_decode(
    logits: Array, lengths: Array, *, merge_repeated: bool = False, blank_index: int = -1
) -> list[Array]:
    """The labels as a sparse tensor, and the negative sum of the greatest logits."""
    _, batch, classes = logits.shape
    blank = blank_index + (classes if blank_index < 0 else 0)
    xp.require((blank >= 0) & (blank < classes), "the blank index is out of range")
    is_used = _used_steps(logits, _checked_lengths(logits, lengths))
    best = arg_extreme(logits, 2, np.int32, is_max=True, is_last=False)
    is_kept = is_used & (best != blank)
    if merge_repeated:
        is_kept &= best != xp.pad(best, [(1, 0), (0, 0)], -1)[:-1]
    cost = -xp.sum(xp.where(is_used, xp.max(logits, 2), 0), 0)
    return [*_as_sparse(xp.where(is_kept, best, -1).transpose(1, 0)), cost.reshape(batch, 1)]


@rule("CTCBeamSearchDecoder")
def beam_search(
    logits: Array, lengths: Array, *, beam_width: int, top_paths: int, merge_repeated: bool = True
) -> list[Array]:
    """The indices of each path, then the values, then the shapes, and their log probabilities."""
    xp.require(logits.shape[2] > 0, "there must be at least one class")
    lengths = _checked_lengths(logits, lengths)
    found = search(log_softmax(logits), lengths, beam_width, top_paths, merge_repeated)
    xp.require(found.counts >= top_paths, "the beam holds fewer paths than are asked for")
    paths = [_as_sparse(found.labels[:, n]) for n in range(top_paths)]
    return [*(part for parts in zip(*paths, strict=True) for part in parts), found.scores]


@rule("CTCLoss")
def loss(
    logits: Array,
    indices: Array,
    labels: Array,
    lengths: Array,
    *,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
) -> list[Array]:
    """Each sequence's loss, and its gradient. The blank is the last class."""
    _, batch, classes = logits.shape
    xp.require(classes > 0, "there must be at least one class")
    lengths, labels = _checked_lengths(logits, lengths), checked_values(labels, indices)
    rows = indices[:, 0]
    is_in_order = (rows >= _previous(rows, 0)) & (rows < batch)
    xp.require(is_in_order & (labels >= 0), "the labels are negative, or not in order")

    continues, is_label = rows == _previous(rows, -1), labels < classes - 1
    follows_blank = continues & (_previous(labels, 0) >= classes - 1)
    xp.require(~(is_label & follows_blank), "a label follows the blank, which ends a sequence")
    if preprocess_collapse_repeated:
        is_label &= ~continues | (labels != _previous(labels, 0))
    kept = nonzero(is_label)
    splits = splits_from_ids(take_unchecked(rows, kept).astype(np.int32), batch)

    fits = lengths_of(splits) <= lengths
    if not ignore_longer_outputs_than_inputs:
        xp.require(fits, "a sequence has more labels than steps")
    lengths, logs = xp.where(fits, lengths, 0), log_softmax(logits)
    targets = Targets(take_unchecked(labels, kept), splits, ctc_merge_repeated)
    losses, occupancy = loss_and_occupancy(logs, lengths, targets)
    is_used = _used_steps(logits, lengths)[:, :, None]
    return [losses, xp.where(is_used, xp.exp(logs) - occupancy, 0)]


def _checked_lengths(logits: Array, lengths: Array) -> Array:
    steps, batch, _ = logits.shape
    xp.require(steps > 0, "there are no steps")
    lengths = xp.with_shape(lengths, [batch], "each sequence needs a length")
    xp.require(lengths <= steps, "a sequence is longer than the input")
    return lengths


def _used_steps(logits: Array, lengths: Array) -> Array:
    return xp.arange(logits.shape[0], np.int32)[:, None] < lengths


def _previous(x: Array, first: int) -> Array:
    return xp.pad(x, [(1, 0)], first)[:-1]


def _as_sparse(labels: Array) -> list[Array]:
    """Moves each row's labels up to its start, leaving out those that are -1."""
    batch, steps = labels.shape
    positions = nonzero(labels >= 0)
    rows = positions // steps
    columns, longest = places_in_rows(rows, batch)
    indices = xp.stack([rows, columns], 1)
    values = take_unchecked(labels.reshape(labels.size), positions)
    return [indices.astype(np.int64), values.astype(np.int64), xp.from_sizes([batch, longest])]
