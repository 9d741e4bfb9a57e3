import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
X, SORTED, UNSORTED, ROWS = r.normal(5, 2), [0, 0, 2, 3, 3], [3, 0, -1, 3, 0], [4, 1, 1, 0, 2]
NO_WEIGHTS = np.zeros(0, np.float32)


def each(op_types, *parameters):
    """Calls ops that take the same operands, which lets them share their checks."""
    return lambda *operands: [
        getattr(tf.raw_ops, name)(**dict(zip(parameters, operands, strict=False)))
        for name in op_types
    ]


def named(pattern, kinds):
    return [pattern.format(kind) for kind in kinds.split()]


SPARSE = "data", "indices", "segment_ids", "num_segments"
GRADIENT = "grad", "indices", "segment_ids"
unsorted = each(
    named("UnsortedSegment{}", "Sum Prod Max Min"), "data", "segment_ids", "num_segments"
)
sorted_ = each(named("Segment{}", "Sum Prod Mean Max Min"), "data", "segment_ids")
sparse = each(named("SparseSegment{}", "Sum Mean SqrtN"), *SPARSE)
counted = each(named("SparseSegment{}WithNumSegments", "Sum Mean SqrtN"), *SPARSE)
gradient = each(named("SparseSegment{}Grad", "Sum Mean SqrtN"), *GRADIENT, "output_dim0")
compact = each(named("SparseSegment{}GradV2", "Sum Mean SqrtN"), *GRADIENT, "dense_output_dim0")

CASES = [
    op("Cumsum", r.integers(-5, 9, 3, 4), fixed(-1), exclusive=True, reverse=True),
    op("Cumprod", r.normal(2, 3, 2), fixed(1)).also(r.normal(2, 0, 2)),
    op("CumulativeLogsumexp", [-np.inf, -np.inf, 90.0, 91.0, 0.0], fixed(0), exclusive=True),
    *without_folding(
        graph("unsorted", unsorted, X, UNSORTED, 4).fails_on(X, UNSORTED, 3),
        graph("sorted", sorted_, X, SORTED).fails_on(X, [0, 2, 1, 3, 3]),
        graph("sparse", sparse, X, ROWS, SORTED).fails_on(X, [5, 1, 1, 0, 2], SORTED),
        graph("counted", counted, X, ROWS, SORTED, 6).fails_on(X, ROWS, SORTED, 3),
        graph("gradient", gradient, X[:4], ROWS, SORTED, 6).fails_on(X[:4], ROWS, SORTED, 4),
        graph("compact", compact, X[:4], ROWS, SORTED, 6),
        op("Bincount", ROWS, 4, X[:, 0]).also(ROWS, 6, NO_WEIGHTS).fails_on(UNSORTED, 4, X[:, 0]),
        op("DenseBincount", [[1, 1, 3], [0, 9, 2]], 4, fixed(NO_WEIGHTS), binary_output=True),
        op(
            "SparseBincount",
            np.int64([[0, 0], [2, 1]]),
            [1, 2],
            fixed(np.int64([3, 2])),
            3,
            X[0],
        ),
        op("RaggedBincount", np.int64([0, 2, 2, 5]), ROWS, 4, fixed(NO_WEIGHTS)),
        op("HistogramFixedWidth", [-1.0, 0.3, 0.7, 0.1, 5.0], [0.0, 1.0], fixed(10)),
    ),
]
