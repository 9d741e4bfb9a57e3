import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
raw = tf.raw_ops


def forwarding(x):
    for name in ("Identity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst"):
        x = getattr(raw, name)(input=x)
    return tf.identity_n([raw.DeepCopy(x=x), x])


def metadata(x):
    shapes = raw.ShapeN(input=[x, x[0]], out_type=tf.int64)
    return raw.Shape(input=x), raw.Size(input=x), raw.Rank(input=x), shapes, raw.ToBool(input=x)


def sizes_stay_known(x):
    """`unstack` and `squeeze` are refused, or fail, unless the sizes stay known."""
    shape = raw.Shape(input=x)
    joined = tf.concat([tf.gather(shape, [0]), tf.tile([1], [2]), tf.math.cumprod(shape[1:])], 0)
    wanted = tf.tensor_scatter_nd_update(joined[:4], [[3]], [joined[-1]])
    return tf.squeeze(tf.reshape(x, wanted)[0])


def gradients(x, y):
    with tf.GradientTape() as tape:
        tape.watch([x, y])
        loss = tf.reduce_sum(tf.reduce_mean(tf.concat([x * y, y[:, ::2]], 1), 0) ** 2)
    return tape.gradient(loss, [x, y])


def axis_at_run_time(x, axis):
    return tf.concat([x, x], axis), tf.expand_dims(x, axis), tf.reduce_sum(x, axis)


CASES = [
    graph("forwarding", forwarding, r.normal(2)),
    graph("metadata", metadata, r.normal(2, 3)).also(r.normal(1, 0)),
    graph("sizes_stay_known", sizes_stay_known, r.normal(2, 3, 4)).hiding([0]),
    graph(
        "tensordot", lambda x, y: tf.tensordot(x, y, [[1], [0]]), r.normal(2, 3, 2), r.normal(3)
    ).only("unknown"),
    graph("gradients", gradients, r.normal(3, 4), r.normal(3, 4))
    .also(r.normal(1, 4), r.normal(3, 4))
    .also(r.normal(1, 1), r.normal(1, 2))
    .only("unknown"),
    graph("axis_at_run_time", axis_at_run_time, r.normal(2, 3), 0)
    .also(r.normal(2, 3), -1)
    .fails_on(r.normal(2, 3), 2)
    .only("known"),
    op("EnsureShape", r.normal(2, 3), shape=[None, 3]).fails_on(r.normal(2, 4)),
    op("Reshape", r.normal(2, 6), [3, -1])
    .hiding([0, 1], [])
    .also(r.normal(2, 6), [-1, 1])
    .also(r.normal(0, 6), [-1, 2])
    .fails_on(r.normal(2, 6), [5, -1])
    .fails_on(r.normal(2, 6), [-1, -1]),
    op("Squeeze", r.normal(2, 1, 3), axis=[-2]).fails_on(r.normal(2, 2, 3)),
    op("ExpandDims", r.bools(2, 3), fixed(-1)),
    op("Transpose", r.normal(2, 3, 4), [1, 2, 0]).fails_on(r.normal(2, 3, 4), [1, 1, 0]),
    op("ConjugateTranspose", r.normal(2, 3, dtype=np.complex64), fixed([1, 0])),
    op("BroadcastTo", r.normal(1, 3), [2, 4, 3])
    .hiding([0, 1], [])
    .also(r.normal(4, 1), [1, 4, 0])
    .fails_on(r.normal(1, 3), [2, 4, 2]),
    op("BroadcastArgs", [2, 1, 3], [4, 1]).hiding([], []).fails_on([2, 2, 3], [4, 1]),
    op("ConcatOffset", -1, ([2, 3], [2, 5], [2, 1])).hiding([], [], [], []),
    op("InvertPermutation", [2, 0, 3, 1]).fails_on([2, 0, 2, 1]).fails_on([2, 0, 4, 1]),
    op("UnravelIndex", [0, 7, 23], fixed([2, 3, 4])).fails_on([0, 7, 24]),
    op("DataFormatDimMap", [0, -1, 2]),
    op("DataFormatVecPermute", [[1, 2], [3, 4], [5, 6], [7, 8]]).hiding([1]),
    op("Fill", [2, 3], np.uint8(200)).hiding([], []).fails_on([2, -3], np.uint8(1)),
    op("Empty", [2, 3], dtype=tf.float32, init=True).hiding([]),
    op("ZerosLike", r.bools(2, 3)),
    op("OnesLike", r.normal(2, 3, dtype=np.complex64)),
    op("Range", 10, -3, -4).also(2, 2, 1).fails_on(0, 5, 0).fails_on(0, 5, -1),
    op("Range", 0.5, 2.0, 0.4).also(1.0, -1.0, -0.5).fails_on(0.0, 5.0, -1.0),
    op("LinSpace", 1.0, 2.5, 4).also(1.0, 2.5, 1).fails_on(1.0, 2.5, 0),
    op("OneHot", [[0, 3], [-1, 4]], 4, 2.0, -1.0, axis=1),
]
