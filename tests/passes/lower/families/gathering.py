import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
X, ROWS, UPDATES = r.normal(4, 3), [[1], [3], [1]], r.normal(3, 3)
IGNORE = {"bad_indices_policy": "IGNORE"}


def combining_scatters(x, indices, updates):
    names = ["TensorScatterAdd", "TensorScatterSub", "TensorScatterMin", "TensorScatterMax"]
    for name in names:
        x = getattr(tf.raw_ops, name)(tensor=x, indices=indices, updates=updates + x[0])
    return tf.raw_ops.ScatterNdNonAliasingAdd(input=x, indices=indices, updates=updates)


def in_place(x, rows, updates):
    x = tf.raw_ops.DeepCopy(x=x)
    x = tf.raw_ops.InplaceUpdate(x=x, i=rows, v=updates)
    return tf.raw_ops.InplaceSub(
        x=tf.raw_ops.InplaceAdd(x=x, i=rows + 1, v=updates), i=rows - 1, v=updates
    )


CASES = [
    op("Gather", X, [[3, 0], [1, 1]]).fails_on(X, [[3, 0], [1, 4]]).fails_on(X, [[3, 0], [1, -1]]),
    op("GatherV2", r.normal(2, 3, 4), np.int64([[3, 0], [1, 1]]), fixed(-1), batch_dims=1),
    op("GatherNd", r.normal(2, 3, 4), [[1, 2], [0, 0]])
    .hiding([0, 1, 2], [0])
    .also(r.normal(2, 3, 4), np.zeros((0, 2), np.int32))
    .fails_on(r.normal(2, 3, 4), [[0, 3], [0, 0]]),
    graph("from_a_column", lambda x, rows: tf.gather(x[:, 1], rows), X, [3, 0, 2]).only("unknown"),
    op("GatherNd", X, [[4], [1]], **IGNORE).only("known"),
    op("Where", np.complex64([1j, 0, 2])).only("known"),
    op("Where", r.integers(0, 2, 3, 4)).also(np.zeros((3, 4), np.int32)),
    op("DynamicPartition", X, [1, 0, 1, 1], num_partitions=2).fails_on(X, [1, 0, 2, 1]),
    op("DynamicStitch", ([2, 0], [[1, 2]]), (r.normal(2, 3), r.normal(1, 2, 3))),
    op("ParallelDynamicStitch", ([2, 0], [1]), ([5, 6], [7])).fails_on([2, -1], [1], [5, 6], [7]),
    op("TensorScatterUpdate", r.bools(4, 3), [[1, 2], [3, 0]], [True, False]).fails_on(
        r.bools(4, 3), [[1, 3], [3, 0]], [True, False]
    ),
    graph("combining_scatters", combining_scatters, X, ROWS, UPDATES).only("known", "unknown"),
    op("ScatterNd", ROWS, r.normal(3, 300), [4, 300])
    .hiding([0, 1], [0, 1], [])
    .fails_on(ROWS, r.normal(3, 300), [3, 300]),
    op("ScatterNd", [[5], [0]], [1, 2], fixed([3]), **IGNORE).only("known"),
    graph("in_place", in_place, X, [0, -1], r.normal(2, 3)).only("known", "unknown"),
]
