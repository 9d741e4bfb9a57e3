import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
TIES = r.integers(0, 5, 2, 19).astype(np.float32)
EDGES = [[0.0, 1, 1, 3], [-5, 0, 2, 9]]
VALUES = [[1.0, -1, 3, 7, np.nan], [0, 2.5, 9, -5, 2]]
SCORES = [[0.1, 0.5, 0.5, 0.2], [0.4, np.inf, 0.1, 0.2], [0.3, 0.2, 0.1, 0.0]]
PAIRS = [[1, 2, 1, 1], [3, 4, 3, 0]]

CASES = [
    op("TopKV2", TIES, 7).also(TIES, 0).also(TIES, 1).also(TIES, 19).fails_on(TIES, 20),
    graph("sort", lambda x: tf.sort(x, 0), r.integers(-99, 99, 40, 2)).only("unknown"),
    op("NthElement", TIES, 3).fails_on(TIES, 19).only("known", "unknown"),
    op("InTopK", SCORES, [2, 0, 4], k=1),
    op("InTopKV2", SCORES, [3, 1, 1], 2),
    op("LowerBound", EDGES, VALUES).only("known", "unknown"),
    op("UpperBound", EDGES, VALUES, out_type=tf.int64).only("known", "unknown"),
    op("Bucketize", r.integers(-2, 5, 2, 4), boundaries=[0.0, 1.0, 2.5]).only("known", "unknown"),
    op("Unique", [2.0, np.nan, 0.0, 2.0, np.nan, -0.0])
    .also(np.zeros(0, np.float32))
    .only("known", "unknown"),
    op("UniqueWithCounts", r.integers(-2, 4, 20), out_idx=tf.int64).only("known", "unknown"),
    op("Unique", r.integers(0, 300, 500).astype(np.int64) << 32).only("unknown"),
    op("Unique", np.zeros(0, np.int32)).only("known"),
    op("UniqueV2", PAIRS, fixed([1])).only("known", "unknown"),
    op("UniqueWithCountsV2", PAIRS, fixed([-1])).only("known", "unknown"),
    op("ListDiff", [1, 5, 2, 5, 9], [5, 0, 2]).also([1, 2], np.zeros(0, np.int32)),
    op(
        "DenseToDenseSetOperation",
        r.integers(0, 6, 2, 2, 4),
        r.integers(0, 6, 2, 2, 3),
        set_operation="a-b",
    ).only("unknown"),
    op(
        "DenseToDenseSetOperation",
        r.integers(-3, 3, 2, 4),
        r.integers(-3, 3, 2, 3),
        set_operation="union",
    ).only("known"),
    graph(
        "search_in_widened",
        lambda x, y: tf.searchsorted(tf.cast(x, "float32"), y),
        np.uint8([1, 4, 9]),
        [5.0, 0.0],
    ).only("unknown"),
]
