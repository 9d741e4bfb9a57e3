import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from ..table import Random, fixed, graph, op

r = Random()
WIDTHS = [[1, 2], [2, 0]]


def subscripts(x):
    return x[1:, ::-2], x[..., None, -1], x[-9:9, 3:1], x[:, 3:0:-2]


@tf.function(autograph=False)  # The op exists only in graphs.
def parallel_stack(x):
    row = tf.ensure_shape(x[0], [3])
    return tf.parallel_stack([row, -row])


def with_block(op_type, x, *operands, **attributes):
    return op(op_type, x, *map(fixed, operands), **attributes)


CASES = [
    graph("subscripts", subscripts, r.normal(3, 5)).also(r.normal(1, 1)).fails_on(r.normal(2, 0)),
    op("StridedSlice", r.normal(3, 5), [1, 4], [2, -9], [1, -2], shrink_axis_mask=1)
    .hiding([0, 1], [], [], [])
    .also(r.normal(3, 5), [-1, -4], [0, 9], [1, 3])
    .fails_on(r.normal(3, 5), [3, 0], [4, 5], [1, 1])
    .fails_on(r.normal(3, 5), [0, 0], [1, 5], [1, 0]),
    op("StridedSliceGrad", [3, 5], *map(fixed, ([1, 4], [3, 0], [1, -2])), r.normal(2, 2))
    .hiding([], [0, 1])
    .fails_on([3, 5], r.normal(2, 3)),
    op("TensorStridedSliceUpdate", r.normal(3, 4), *map(fixed, ([1], [3], [1])), r.normal(4)),
    op("Slice", r.normal(3, 5), [1, 2], [-1, 2])
    .also(r.normal(3, 5), [3, 0], [0, 5])
    .fails_on(r.normal(3, 5), [1, 4], [1, 2]),
    op("Concat", fixed(0), (r.bools(2, 3), r.bools(0, 3), r.bools(1, 3))),
    op("ConcatV2", (r.normal(2, 3), r.normal(2, 1)), fixed(-1)).fails_on(
        r.normal(2, 3), r.normal(3, 1)
    ),
    op("Pack", (r.normal(2, 3), r.normal(2, 3)), axis=-2).fails_on(r.normal(2, 3), r.normal(2, 1)),
    graph("parallel_stack", parallel_stack, r.normal(2, 3)),
    op("Unpack", r.normal(3, 2), num=2, axis=1).fails_on(r.normal(3, 3)),
    op("Split", fixed(0), r.normal(4, 2), num_split=2).fails_on(r.normal(3, 2)),
    op("SplitV", r.normal(5, 2), [1, -1, 2], fixed(0), num_split=3)
    .also(r.normal(5, 2), [0, 5, 0])
    .fails_on(r.normal(5, 2), [1, 1, 2]),
    op("Tile", r.normal(2, 3), [2, 3]).also(r.normal(2, 3), [0, 1]),
    op("Pad", r.integers(0, 9, 3, 4), WIDTHS).fails_on(r.integers(0, 9, 3, 4), [[0, -1], [0, 0]]),
    op("PadV2", r.normal(3, 4), fixed(WIDTHS), -7.0).also(r.normal(0, 4), 1.0),
    op("MirrorPad", r.normal(3, 4), fixed(WIDTHS), mode="REFLECT").fails_on(r.normal(2, 4)),
    op("MirrorPad", r.normal(2, 2), WIDTHS, mode="SYMMETRIC").only("known"),
    op("MirrorPadGrad", r.normal(6, 2), fixed([[1, 2], [0, 0]]), mode="REFLECT").only(
        "known", "unknown"
    ),
    op("Reverse", r.normal(2, 3), [False, True]),
    op("ReverseV2", r.normal(2, 3, 9), fixed([0, -1])),
    op("ReverseSequence", r.normal(4, 3), np.int64([4, 0, 2]), seq_dim=0, batch_dim=1).fails_on(
        r.normal(4, 3), np.int64([5, 0, 2])
    ),
    op("Roll", r.normal(3, 5), [1, -7, 1], fixed([0, 1, 0]))
    .hiding([0, 1], [])
    .also(r.normal(3, 5), [0, 5, 0]),
    op("SpaceToDepth", r.normal(1, 4, 2, 3), block_size=2).fails_on(r.normal(1, 3, 2, 3)),
    op("DepthToSpace", r.normal(2, 1, 2, 8), block_size=2).fails_on(r.normal(2, 1, 2, 6)),
    with_block("SpaceToBatch", r.normal(1, 3, 2, 1), WIDTHS, block_size=2).hiding([0]),
    with_block("BatchToSpace", r.normal(4, 2, 2, 1), WIDTHS, block_size=2).hiding([0]),
    with_block("SpaceToBatchND", r.normal(2, 5, 2), [3], [[0, 1]]).fails_on(r.normal(2, 4, 2)),
    with_block("BatchToSpaceND", r.normal(6, 2, 2), [3], [[1, 1]]).fails_on(r.normal(5, 2, 2)),
    graph(
        "XlaDynamicSlice", lambda x, at: xla.dynamic_slice(x, at, [2, 3]), r.normal(4, 5), [1, 4]
    ).like(lambda x, _: x[1:3, 2:]),
    graph(
        "XlaDynamicUpdateSlice", xla.dynamic_update_slice, r.normal(4, 5), r.normal(4, 2), [-1, 2]
    ).like(lambda x, update, _: tf.concat([x[:, :2], update, x[:, 4:]], 1)),
]
