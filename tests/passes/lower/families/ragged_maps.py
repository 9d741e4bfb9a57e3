import numpy as np
import tensorflow as tf

from ..table import Random, graph

r = Random()
VALUES, SPLITS = r.normal(6, 2), np.int64([0, 2, 2, 6])


def ragged(values, splits):
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def to_dense_rows(values, splits):
    return tf.map_fn(
        lambda row: tf.reduce_sum(row, 0), ragged(values, splits), fn_output_signature=tf.float32
    )


def to_ragged_rows(counts):
    spec = tf.RaggedTensorSpec([None], tf.int32, ragged_rank=0)
    rows = tf.map_fn(tf.range, counts, fn_output_signature=spec)
    return rows.values, rows.row_splits


def of_two_levels(values, inner, outer):
    rows = tf.map_fn(lambda row: row * 2, ragged(ragged(values, inner), outer))
    return rows.flat_values, *rows.nested_row_splits


CASES = [
    graph("to_dense_rows", to_dense_rows, VALUES, SPLITS)
    .also(VALUES[:0], np.int64([0, 0]))
    .only("known", "unknown"),
    graph("to_ragged_rows", to_ragged_rows, [2, 0, 3]).also([0]).only("unknown"),
    graph("of_two_levels", of_two_levels, VALUES, SPLITS, np.int64([0, 0, 2, 3]))
    .hiding([0], [0], [0])
    .only("unknown"),
]
